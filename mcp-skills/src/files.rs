//! The files of one skill, within the limits that every host supports.

use std::collections::BTreeMap;
use std::sync::Arc;

/// The file that makes a folder a skill.
pub(crate) const MAIN: &str = "SKILL.md";
pub(crate) const MAX_BYTES: usize = 16 << 20;
const MAX_FILES: usize = 512;

#[derive(Clone, Default)]
pub(crate) struct Files {
    by_path: BTreeMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl Files {
    /// The error completes a sentence about the file.
    pub(crate) fn add(&mut self, path: &str, bytes: &[u8]) -> Result<(), &'static str> {
        let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains(['\\', ':']);
        if !path.split('/').all(is_plain) {
            return Err("must be a path within the skill, such as `references/forms.md`");
        }
        let is_within = |inner: &str, outer: &str| {
            (inner.strip_prefix(outer)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        if (self.by_path.keys()).any(|other| is_within(other, path) || is_within(path, other)) {
            return Err("clashes with the path of another file");
        }
        if self.by_path.len() == MAX_FILES {
            return Err("is one file too many: hosts take 512 in a skill");
        }
        self.bytes += bytes.len();
        if self.bytes > MAX_BYTES {
            return Err("takes the skill past 16 MiB, which is all that hosts take");
        }
        let bytes = match path {
            MAIN => clean_text(bytes)?.into_bytes().into(),
            _ => bytes.into(),
        };
        self.by_path.insert(path.into(), bytes);
        Ok(())
    }

    pub(crate) fn main(&self) -> Option<&str> {
        str::from_utf8(self.by_path.get(MAIN)?).ok()
    }

    /// Each path with its contents, [`MAIN`] first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Arc<[u8]>)> {
        let others = self.by_path.iter().filter(|(path, _)| *path != MAIN);
        self.by_path.get_key_value(MAIN).into_iter().chain(others)
    }
}

/// Hosts parse this file again, and some find no frontmatter behind a byte-order mark.
fn clean_text(bytes: &[u8]) -> Result<String, &'static str> {
    match encoding_rs::UTF_8.decode(bytes) {
        (_, _, true) => Err("is not Unicode text: save it as UTF-8"),
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}
