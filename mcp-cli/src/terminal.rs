//! The only way to stdout and stderr, so that no server's text can drive a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal as _, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use toolwright_core::internal::{printable, stderr};

use crate::failure::{Failure, Outcome};

static NEVER_WAITS: AtomicBool = AtomicBool::new(false);

/// Writes lines to stdout. A reader that has left, such as `head`, is no failure.
pub fn print(text: impl Display) -> Outcome<()> {
    write_out(&escape_controls(&text.to_string()))
}

/// Writes JSON to stdout, on one line.
pub fn print_json(value: &Value) -> Outcome<()> {
    print_json_text(&value.to_string())
}

/// The same for JSON that is text already.
pub fn print_json_text(json: &str) -> Outcome<()> {
    // JSON allows DEL and the C1 controls unescaped, and terminals act on them.
    let mut text = String::new();
    for character in json.chars() {
        match character {
            // In JSON these stand only between tokens.
            '\t' | '\n' | '\r' => {}
            control if control.is_control() => text += &format!("\\u{:04x}", u32::from(control)),
            plain => text.push(plain),
        }
    }
    write_out(&text)
}

/// Writes lines to stderr.
pub fn note(text: impl Display) {
    let lines = escape_controls(&text.to_string());
    match NEVER_WAITS.load(Ordering::Relaxed) {
        true => stderr::write_line(&lines),
        false => _ = writeln!(io::stderr().lock(), "{lines}"),
    }
}

/// From now on, lines that stderr has no room for are dropped and counted.
pub fn never_wait_for_stderr() {
    NEVER_WAITS.store(true, Ordering::Relaxed);
}

/// Whether there is a person to see a prompt and to type an answer.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Shows a prompt and waits for a whole line. Text that the end of input cuts off is no answer.
pub fn ask(prompt: &str) -> Option<String> {
    io::stderr()
        .write_all(escape_controls(prompt).as_bytes())
        .ok()?;
    let mut line = String::new();
    io::stdin().read_line(&mut line).ok()?;
    let Some(line) = line.strip_suffix('\n') else {
        note("");
        return None;
    };
    Some(line.trim_end_matches('\r').into())
}

/// Each line of `text` after this many spaces, and with its line break.
pub fn indented(spaces: usize, text: &str) -> String {
    let line = |line| format!("{:spaces$}{line}", "").trim_end().to_owned() + "\n";
    text.trim().lines().map(line).collect()
}

fn write_out(text: &str) -> Outcome<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::file("stdout".as_ref(), error))
        }
        _ => Ok(()),
    }
}

/// Keeps line breaks and tabs, and escapes every other control character.
fn escape_controls(text: &str) -> String {
    let line = |line: &str| {
        line.split('\t')
            .map(printable)
            .collect::<Vec<_>>()
            .join("\t")
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
