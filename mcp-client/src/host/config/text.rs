//! Reading a file that a user has saved.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

/// Claude Code keeps its history in the same file as its servers.
pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;
pub(super) const NOT_TEXT: &str = "this is not UTF-8 text: save the file as UTF-8";

/// The text, and the offset of the first thing in it that is none.
pub(super) fn read(path: &Path) -> io::Result<(String, Option<usize>)> {
    let mut bytes = Vec::new();
    (File::open(path)?.take(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let mebibytes = MAX_FILE_BYTES >> 20;
        let message = format!("a configuration may be at most {mebibytes} MiB");
        return Err(io::Error::other(message));
    }
    // A byte order mark overrides the UTF-8.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let stray = text.find(|letter| letter == '\0' || is_malformed && letter == '\u{FFFD}');
    Ok((text.into_owned(), stray))
}
