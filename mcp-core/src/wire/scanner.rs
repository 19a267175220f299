//! Checking JSON text and finding its members in the same pass.
//!
//! serde_json can borrow a member only by reading it twice, and cannot tell how deep a skipped
//! value nests. This is the one loop that every byte of every message goes through, so it is ours;
//! tests hold it to serde_json's verdicts.

use super::special::special_bytes;
use super::{Raw, string};

const ONES: u64 = u64::MAX / 255;

/// The place of the first byte from `at` on that `mark` marks, or else the end.
///
/// `mark` is given eight bytes, and sets the top bit of the first that counts and of none before it.
/// A call of `memchr` would cost more than most tokens do, and could not look for a range.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, mark: impl Fn(u64) -> u64) -> usize {
    loop {
        let word = match bytes.get(at..at + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().unwrap_or_default()),
            None => last_word(bytes, at),
        };
        match mark(word) & (ONES << 7) {
            0 => at += 8,
            marks => return at + marks.trailing_zeros() as usize / 8,
        }
    }
}

/// The fewer than eight bytes from `at` on, and then zeros, which end every run.
#[inline(never)]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    match bytes.last_chunk() {
        Some(&last) => u64::from_le_bytes(last).unbounded_shr(64 - 8 * rest.len() as u32),
        None => (rest.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Where the bytes that stand for themselves in a JSON string end, from `at` on.
#[inline(always)]
pub(crate) fn end_of_plain(bytes: &[u8], at: usize) -> usize {
    // With one bit flipped, a quote comes just after the control characters.
    let below = |word: u64, flipped: u8, limit: u8| {
        (word ^ (ONES * u64::from(flipped))).wrapping_sub(ONES * u64::from(limit))
    };
    find(bytes, at, |word| {
        (below(word, 2, b'!') | below(word, b'\\', 1)) & !word
    })
}

/// A place in a text. Each method passes what it names, or gives `None` if that is not there.
pub(crate) struct Scanner<'a> {
    text: &'a str,
    at: usize,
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
            at: 0,
            levels_left: max_depth,
            is_too_deep: false,
            values: 0,
        }
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Option<u8> {
        let byte;
        (byte, self.at) = token(self.text.as_bytes(), self.at)?;
        Some(byte)
    }

    /// Passes any value.
    pub(crate) fn value(&mut self) -> Option<Raw<'a>> {
        let bytes = self.text.as_bytes();
        let (first, start) = token(bytes, self.at)?;
        self.at = match first {
            b'{' | b'[' => self.nested(first, start)?,
            _ => scalar(bytes, first, start)?,
        };
        self.text.get(start..self.at).map(Raw)
    }

    /// Where the object or the array at `at` ends. Positions are passed by value, since the compiler
    /// would keep a field in memory.
    #[inline(never)]
    fn nested(&mut self, open: u8, at: usize) -> Option<usize> {
        // In ASCII each closing bracket stands two after its opening one.
        let (bytes, close) = (self.text.as_bytes(), open + 2);
        self.descend()?;
        let (mut next, mut at) = token(bytes, at + 1)?;
        while next != close {
            if open == b'{' {
                (next == b'"').then_some(())?;
                (next, at) = token(bytes, past(bytes, quoted(bytes, at)?.0, b':')?)?;
            }
            self.values += 1;
            let end = match next {
                b'{' | b'[' => self.nested(next, at)?,
                _ => scalar(bytes, next, at)?,
            };
            (next, at) = match token(bytes, end)? {
                (b',', comma) => token(bytes, comma + 1).filter(|&(next, _)| next != close)?,
                (next, at) => (next == close).then_some((next, at))?,
            };
        }
        self.levels_left += 1;
        Some(at + 1)
    }

    /// Passes a member's value and puts it in `place`, if it has one. Null reads as absent.
    #[inline(always)]
    pub(crate) fn value_into(&mut self, place: Option<&mut Option<Raw<'a>>>) -> Option<()> {
        let value = self.value()?;
        if let Some(place) = place {
            *place = (value.0 != "null").then_some(value);
        }
        Some(())
    }

    /// Passes an object. `member` is given each key, and must pass its value.
    #[inline]
    pub(crate) fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> Option<()>,
    ) -> Option<()> {
        self.list(*b"{}", |scanner| {
            let bytes = scanner.text.as_bytes();
            let inside = past(bytes, scanner.at, b'"')?;
            let (end, is_escaped) = quoted(bytes, inside - 1)?;
            scanner.at = past(bytes, end, b':')?;
            let unescaped;
            let key = match is_escaped {
                true => {
                    unescaped = string(Raw(scanner.text.get(inside - 1..end)?));
                    unescaped.as_deref().unwrap_or_default()
                }
                false => scanner.text.get(inside..end - 1)?,
            };
            member(scanner, key)
        })
    }

    /// Passes an array, and gives `item` each of its values.
    pub(super) fn array(&mut self, mut item: impl FnMut(Raw<'a>)) -> Option<()> {
        self.list(*b"[]", |scanner| scanner.value().map(&mut item))
    }

    #[inline(always)]
    pub(super) fn list(
        &mut self,
        [open, close]: [u8; 2],
        mut entry: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.at = past(self.text.as_bytes(), self.at, open)?;
        self.descend()?;
        if self.peek()? != close {
            loop {
                self.values += 1;
                entry(self)?;
                match self.peek()? {
                    b',' => self.at += 1,
                    next => break (next == close).then_some(())?,
                }
            }
        }
        (self.at, self.levels_left) = (self.at + 1, self.levels_left + 1);
        Some(())
    }

    #[inline(always)]
    fn descend(&mut self) -> Option<()> {
        self.is_too_deep = self.levels_left == 0;
        self.levels_left = self.levels_left.checked_sub(1)?;
        Some(())
    }
}

/// The first byte that is no white space, and its place.
#[inline(always)]
fn token(bytes: &[u8], at: usize) -> Option<(u8, usize)> {
    match *bytes.get(at)? {
        ..=b' ' => after_space(bytes, at),
        byte => Some((byte, at)),
    }
}

#[cold]
fn after_space(bytes: &[u8], at: usize) -> Option<(u8, usize)> {
    let mut rest = bytes.iter().copied().zip(0..).skip(at);
    rest.find(|(byte, _)| !matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
}

/// The place after `byte`, if that is the next token.
#[inline(always)]
fn past(bytes: &[u8], at: usize, byte: u8) -> Option<usize> {
    match *bytes.get(at)? == byte {
        true => Some(at + 1),
        false => after_space(bytes, at).and_then(|(next, at)| (next == byte).then_some(at + 1)),
    }
}

/// The end of the string, the number or the word that begins with `first`.
#[inline(always)]
fn scalar(bytes: &[u8], first: u8, at: usize) -> Option<usize> {
    match first {
        b'"' => Some(quoted(bytes, at)?.0),
        b'1'..=b'9' => match digits(bytes, at) {
            end if matches!(bytes.get(end), Some(b'.' | b'e' | b'E')) => fraction(bytes, end),
            end => Some(end),
        },
        _ => other_scalar(bytes, at),
    }
}

#[inline(never)]
fn other_scalar(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes.get(at..)? {
        [b'0', ..] => fraction(bytes, at + 1),
        [b'-', b'0', ..] => fraction(bytes, at + 2),
        [b'-', b'1'..=b'9', ..] => fraction(bytes, digits(bytes, at + 1)),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(at + 5),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(at + 4),
        _ => None,
    }
}

/// The end of a number whose whole part ends at `at`.
#[inline(never)]
fn fraction(bytes: &[u8], mut at: usize) -> Option<usize> {
    let some_digits = |at| Some(digits(bytes, at)).filter(|&end| end > at);
    if bytes.get(at) == Some(&b'.') {
        at = some_digits(at + 1)?;
    }
    match bytes.get(at..)? {
        [b'e' | b'E', b'+' | b'-', ..] => some_digits(at + 2),
        [b'e' | b'E', ..] => some_digits(at + 1),
        _ => Some(at),
    }
}

#[inline(always)]
fn digits(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, |word| {
        (word ^ (ONES * 0x30)).wrapping_add(ONES * 0x76) | word
    })
}

/// The end of the string whose opening quote is at `at`, and whether it has escapes.
#[inline(always)]
fn quoted(bytes: &[u8], at: usize) -> Option<(usize, bool)> {
    let end = end_of_plain(bytes, at + 1);
    match bytes.get(end)? {
        b'"' => Some((end + 1, false)),
        _ => Some((escaped(bytes, end)?, true)),
    }
}

#[inline(never)]
fn escaped(bytes: &[u8], mut passed: usize) -> Option<usize> {
    for at in special_bytes(bytes, passed) {
        let length = match bytes.get(at..)? {
            _ if at < passed => continue,
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'u', code @ ..] if code.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
            [
                b'\\',
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                ..,
            ] => 2,
            _ => return None,
        };
        passed = at + length;
    }
    None
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;
    use crate::wire::MAX_DEPTH;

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
                    assert_eq!(
                        end_of_plain(&bytes, 0),
                        if is_special { position } else { 20 }
                    );
                }
            }
        }
    }
}
