//! Checking JSON text and finding its members in the same pass.
//!
//! serde_json can borrow a member only by reading it twice, and cannot tell how deep a skipped
//! value nests. This is the one loop that every byte of every message goes through, so it is ours;
//! tests hold it to serde_json's verdicts.

use std::borrow::Cow;

/// How deep a message may nest, counting its envelope.
pub const MAX_DEPTH: usize = 128;

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    /// The JSON.
    pub fn get(self) -> &'a str {
        self.0
    }
}

/// The text of a JSON string, borrowed unless it holds escapes.
pub fn string(raw: Raw<'_>) -> Option<Cow<'_, str>> {
    let inside = raw.0.strip_prefix('"')?.strip_suffix('"')?;
    if inside.bytes().any(|byte| byte == b'\\') {
        serde_json::from_str(raw.0).ok().map(Cow::Owned)
    } else {
        Some(Cow::Borrowed(inside))
    }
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

/// How many bytes at the start of `bytes` stand for themselves in a JSON string.
#[inline]
pub(super) fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Sets the top bit of the first byte that is less than `limit`, and of none before it.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);

    let (words, tail) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let special = (below(word, b' ') | equal(word, b'"') | equal(word, b'\\')) & (ONES << 7);
        if special != 0 {
            return 8 * index + special.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, ..b' ' | b'"' | b'\\');
    8 * words.len() + tail.iter().take_while(is_plain).count()
}

/// A place in a text. Each method passes what it names, or gives `None` if that is not there.
pub(crate) struct Scanner<'a> {
    text: &'a str,
    offset: usize,
    levels_left: usize,
    /// Whether it stopped for the depth, at what may well be JSON.
    pub(super) is_too_deep: bool,
    /// How many items and members it has passed.
    pub(super) values: usize,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str, max_depth: usize) -> Self {
        Self {
            text,
            offset: 0,
            levels_left: max_depth,
            is_too_deep: false,
            values: 0,
        }
    }

    /// The first byte of the next token.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        while let b' ' | b'\t' | b'\n' | b'\r' = self.byte()? {
            self.offset += 1;
        }
        self.byte()
    }

    /// Passes any value.
    #[inline(always)]
    pub(crate) fn value(&mut self) -> Option<Raw<'a>> {
        let first = self.peek()?;
        let start = self.offset;
        match first {
            b'"' => _ = self.quoted()?,
            b'-' | b'0'..=b'9' => self.number()?,
            _ => self.other_value(first)?,
        }
        self.text.get(start..self.offset).map(Raw)
    }

    /// Apart, so that strings and numbers do not pay for the recursion.
    #[inline(never)]
    fn other_value(&mut self, first: u8) -> Option<()> {
        match first {
            b'{' => self.object(|scanner, _| scanner.value().map(drop)),
            b'[' => self.array(|_| {}),
            b't' => self.word("true"),
            b'f' => self.word("false"),
            _ => self.word("null"),
        }
    }

    /// Passes a member's value and puts it in `place`, if it has one. Null reads as absent.
    #[inline]
    pub(crate) fn value_into(&mut self, place: Option<&mut Option<Raw<'a>>>) -> Option<()> {
        let value = self.value()?;
        if let Some(place) = place {
            *place = (value.0 != "null").then_some(value);
        }
        Some(())
    }

    /// Passes an object. `member` is given each key, and must pass its value.
    pub(crate) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> Option<()>,
    ) -> Option<()> {
        self.list(*b"{}", |scanner| {
            scanner.peek().filter(|&byte| byte == b'"')?;
            let start = scanner.offset;
            let is_escaped = scanner.quoted()?;
            let key = match is_escaped {
                true => string(Raw(scanner.text.get(start..scanner.offset)?)).unwrap_or_default(),
                false => scanner.text.get(start + 1..scanner.offset - 1)?.into(),
            };
            scanner.token(b':').then_some(())?;
            member(scanner, &key)
        })
    }

    /// Passes an array, and gives `item` each of its values.
    pub(super) fn array(&mut self, mut item: impl FnMut(Raw<'a>)) -> Option<()> {
        self.list(*b"[]", |scanner| scanner.value().map(&mut item))
    }

    #[inline]
    pub(super) fn list(
        &mut self,
        [open, close]: [u8; 2],
        mut entry: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.token(open).then_some(())?;
        self.is_too_deep = self.levels_left == 0;
        self.levels_left = self.levels_left.checked_sub(1)?;
        if !self.token(close) {
            loop {
                self.values += 1;
                entry(self)?;
                if !self.token(b',') {
                    break;
                }
            }
            self.token(close).then_some(())?;
        }
        self.levels_left += 1;
        Some(())
    }

    /// Passes the string whose opening quote is next, and says whether it has escapes.
    fn quoted(&mut self) -> Option<bool> {
        let inside = self.rest().get(1..)?;
        let plain = plain_run(inside);
        if inside.get(plain) != Some(&b'"') {
            return self.escaped(&inside[plain..]).map(|()| true);
        }
        self.offset += plain + 2;
        Some(false)
    }

    /// Passes the rest of a string.
    #[inline(never)]
    fn escaped(&mut self, mut rest: &[u8]) -> Option<()> {
        loop {
            rest = match &rest[plain_run(rest)..] {
                [b'"', after @ ..] => {
                    self.offset = self.text.len() - after.len();
                    return Some(());
                }
                [b'\\', b'u', after @ ..] => {
                    let (digits, after) = after.split_at_checked(4)?;
                    digits.iter().all(u8::is_ascii_hexdigit).then_some(after)?
                }
                [b'\\', escape, after @ ..] if br#""\/bfnrt"#.contains(escape) => after,
                _ => return None,
            };
        }
    }

    fn number(&mut self) -> Option<()> {
        self.take(b'-');
        if !self.take(b'0') {
            self.digits()?;
        }
        if self.take(b'.') {
            self.digits()?;
        }
        if self.take(b'e') || self.take(b'E') {
            _ = self.take(b'+') || self.take(b'-');
            self.digits()?;
        }
        Some(())
    }

    fn digits(&mut self) -> Option<()> {
        let digits = self.rest().iter().take_while(|byte| byte.is_ascii_digit());
        let count = digits.count();
        self.offset += count;
        (count > 0).then_some(())
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let is_next = self.rest().starts_with(word.as_bytes());
        is_next.then(|| self.offset += word.len())
    }

    /// Passes white space, and then `byte` if it is next.
    #[inline]
    fn token(&mut self, byte: u8) -> bool {
        self.take(byte) || self.peek() == Some(byte) && self.take(byte)
    }

    #[inline]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.byte() == Some(byte);
        self.offset += usize::from(is_next);
        is_next
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.offset..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;

    fn accepts(text: &str) -> bool {
        let mut scanner = Scanner::new(text, MAX_DEPTH);
        scanner.value().is_some() && scanner.peek().is_none()
    }

    #[test]
    fn every_small_change_to_a_text_gets_the_verdict_of_serde_json() {
        let text = r#" {"a\u00e9\n": [-0.5e+10, 10, 0E1, true, false, null, {}, []], "杭州 is long": "\"\\"}"#;
        let mut verdicts = [0, 0];
        for (offset, original) in text.char_indices() {
            let (before, after) = (&text[..offset], &text[offset + original.len_utf8()..]);
            for other in ('\0'..='\u{80}').chain(['州']) {
                for changed in [
                    format!("{before}{other}{after}"),
                    format!("{before}{other}{original}{after}"),
                    format!("{before}{after}"),
                    format!("{before}{other}"),
                ] {
                    let is_json = serde_json::from_str::<IgnoredAny>(&changed).is_ok();
                    assert_eq!(accepts(&changed), is_json, "{changed:?}");
                    verdicts[usize::from(is_json)] += 1;
                }
            }
        }
        assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
    }

    #[test]
    fn a_plain_run_ends_at_the_first_special_byte_wherever_it_is() {
        for filler in [b' ', b'!', b'#', b']', 0x80, 0xff] {
            for position in 0..20 {
                for byte in 0..=u8::MAX {
                    let mut bytes = [filler; 20];
                    bytes[position] = byte;
                    let is_special = byte < b' ' || byte == b'"' || byte == b'\\';
                    assert_eq!(plain_run(&bytes), if is_special { position } else { 20 });
                }
            }
        }
    }
}
