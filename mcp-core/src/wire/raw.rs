//! JSON that is kept as text, and looking into it.

use std::borrow::Cow;

use super::Scanner;

/// How deep a message may nest, counting its envelope.
pub const MAX_DEPTH: usize = 128;

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(pub(super) &'a str);

impl<'a> Raw<'a> {
    /// The JSON.
    pub fn get(self) -> &'a str {
        self.0
    }
}

/// The text of a JSON string, borrowed unless it holds escapes.
#[inline]
pub fn string(raw: Raw<'_>) -> Option<Cow<'_, str>> {
    let inside = raw.0.strip_prefix('"')?.strip_suffix('"')?;
    match inside.bytes().any(|byte| byte == b'\\') {
        true => unescape(raw.0).map(Cow::Owned),
        false => Some(Cow::Borrowed(inside)),
    }
}

/// `None` for half of a surrogate pair, which no Rust string can hold.
#[inline(never)]
pub(crate) fn unescape(quoted: &str) -> Option<String> {
    serde_json::from_str(quoted).ok()
}

/// Whether `raw` is a JSON object.
pub fn is_object(raw: Raw<'_>) -> bool {
    raw.0.starts_with('{')
}

/// The value under `key`, if `json` is an object that has one other than null.
pub fn member<'a>(json: &'a str, key: &str) -> Option<Raw<'a>> {
    let mut found = None;
    Scanner::new(json, MAX_DEPTH)
        .object(|scanner, name| scanner.value_into((name == key).then_some(&mut found)))?;
    found
}

/// Gives `visit` each member of `json`, if that is an object.
pub fn for_each_member<'a>(json: &'a str, mut visit: impl FnMut(&str, Raw<'a>)) {
    Scanner::new(json, MAX_DEPTH).object(|scanner, key| scanner.value().map(|it| visit(key, it)));
}

/// Gives `visit` each item of `json`, if that is an array.
pub fn for_each_item<'a>(json: &'a str, visit: impl FnMut(Raw<'a>)) {
    Scanner::new(json, MAX_DEPTH).array(visit);
}

/// The same JSON without line breaks, which would split a message.
pub fn on_one_line(json: String) -> String {
    match memchr::memchr2(b'\n', b'\r', json.as_bytes()) {
        Some(_) => json.replace(['\n', '\r'], " "),
        None => json,
    }
}
