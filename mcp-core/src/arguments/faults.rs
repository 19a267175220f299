//! What is wrong with some arguments, worded for the model that will mend them.

use std::fmt::{self, Write};
use std::sync::Arc;

use super::json::{Json, quote};
use crate::text::clip;

const MOST_LISTED: usize = 20;
const LONGEST_VALUE: usize = 60;
const LONGEST_KEY: usize = 40;
const LONGEST_PATH: usize = 12;

/// One step on the way to a value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Key(Arc<str>),
    Index(usize),
}

/// Every fault of one call, a line for each.
#[derive(Debug, Default)]
pub(crate) struct Faults {
    lines: Vec<String>,
    unlisted: usize,
    /// Where the listed faults are.
    pub(super) paths: Vec<Vec<Step>>,
}

impl Faults {
    /// A fault of the arguments as a whole.
    pub(super) fn whole(text: impl Into<String>) -> Self {
        let mut faults = Self::default();
        faults.add(&[], || text.into());
        faults
    }

    pub(super) fn add(&mut self, path: &[Step], text: impl FnOnce() -> String) {
        match self.is_full() {
            true => self.unlisted += 1,
            false => self.list(path, text()),
        }
    }

    fn list(&mut self, path: &[Step], text: String) {
        let line = format!("- {}: {text}", show_path(path));
        if !self.lines.contains(&line) {
            self.lines.push(line);
            self.paths.push(path.to_vec());
        }
    }

    /// Adds the faults of `other`, and leaves it empty.
    pub(super) fn append(&mut self, other: &mut Self) {
        let other = std::mem::take(other);
        self.unlisted += other.unlisted;
        for (line, path) in other.lines.into_iter().zip(other.paths) {
            if self.is_full() {
                self.unlisted += 1;
            } else if !self.paths.contains(&path) {
                self.lines.push(line);
                self.paths.push(path);
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.lines.len() == MOST_LISTED
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))?;
        match self.unlisted {
            0 => Ok(()),
            more => write!(f, "\n- and {more} more"),
        }
    }
}

/// Such as `near.lat`, `stops[2]` or `labels["two words"]`.
pub(super) fn show_path(path: &[Step]) -> String {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '$');
    let mut shown = String::new();
    let hidden = LONGEST_PATH / 2..path.len().saturating_sub(LONGEST_PATH / 2);
    for (position, step) in path.iter().enumerate() {
        match step {
            _ if hidden.contains(&position) => {
                shown.extend((position == hidden.start).then_some('…'))
            }
            Step::Index(index) => shown += &format!("[{index}]"),
            Step::Key(key) => {
                let key = clip(key, LONGEST_KEY);
                if !key.is_empty() && key.chars().all(is_word) {
                    shown.extend([if position == 0 { "" } else { "." }, &key]);
                } else {
                    shown += &format!("[{}]", show_text(&quote(&key)));
                }
            }
        }
    }
    if path.is_empty() {
        "arguments".to_owned()
    } else {
        shown
    }
}

/// The start of a value's JSON.
pub(super) fn show(value: &Json) -> String {
    struct Start(String);

    impl Write for Start {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.extend(text.chars().take(LONGEST_VALUE + 1));
            if self.0.chars().count() > LONGEST_VALUE {
                Err(fmt::Error)
            } else {
                Ok(())
            }
        }
    }

    let mut start = Start(String::new());
    // The error only says that enough was written.
    let _ = write!(start, "{value}");
    show_text(&start.0)
}

pub(super) fn show_text(json: &str) -> String {
    printable(json, LONGEST_VALUE)
}

/// A peer's text, cut short, with nothing left that could break a line or steer a terminal.
pub(super) fn printable(text: &str, limit: usize) -> String {
    let mut shown = String::new();
    for c in clip(text, limit).chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}
