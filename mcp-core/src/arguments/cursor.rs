//! Stepping through JSON text that is known to be valid, without decoding what nobody asks for.
//!
//! On invalid text a method gives `None` or nonsense, and never panics.

use std::borrow::Cow;

use crate::wire::{end_of_plain, unescape};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub(super) offset: usize,
}

/// A string as it was written, with its quotes and escapes.
#[derive(Clone, Copy)]
pub(super) struct Quoted<'a> {
    text: &'a str,
    /// `false` only where it is known to have no escape.
    maybe_escaped: bool,
}

impl<'a> Quoted<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let maybe_escaped = true;
        Self {
            text,
            maybe_escaped,
        }
    }

    pub(super) fn text(self) -> &'a str {
        self.text
    }

    /// `None` for half of a surrogate pair, which no Rust string can hold.
    #[inline]
    pub(super) fn decode(self) -> Option<Cow<'a, str>> {
        if self.maybe_escaped && memchr::memchr(b'\\', self.text.as_bytes()).is_some() {
            return unescape(self.text).map(Cow::Owned);
        }
        self.text.get(1..self.text.len() - 1).map(Cow::Borrowed)
    }
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    /// The first byte of the next token.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.offset)? {
                ..=b' ' => self.offset += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Steps over the opening bracket that `peek` has just shown.
    pub(super) fn enter(&mut self) {
        self.offset += 1;
    }

    /// Moves to the next item or key and gives `true`, or past the closing bracket.
    #[inline]
    pub(super) fn more(&mut self) -> Option<bool> {
        let byte = self.peek()?;
        self.offset += usize::from(matches!(byte, b',' | b']' | b'}'));
        Some(!matches!(byte, b']' | b'}'))
    }

    /// Steps over `key`, which ends in its colon, if that is next.
    #[inline(always)]
    pub(super) fn take_key(&mut self, key: &str) -> bool {
        let (bytes, end) = (self.text.as_bytes(), self.offset + key.len());
        let is_next =
            bytes.get(end - 1) == Some(&b':') && bytes[self.offset..end] == *key.as_bytes();
        if is_next {
            self.offset = end;
        }
        is_next
    }

    /// A member's key, and the colon after it.
    #[inline]
    pub(super) fn key(&mut self) -> Option<Quoted<'a>> {
        self.peek()?;
        let key = self.string()?;
        self.peek()?;
        self.offset += 1;
        Some(key)
    }

    /// The string that `peek` has just shown.
    #[inline]
    pub(super) fn string(&mut self) -> Option<Quoted<'a>> {
        let (bytes, start) = (self.text.as_bytes(), self.offset);
        let mut end = end_of_plain(bytes, start + 1);
        let maybe_escaped = *bytes.get(end)? != b'"';
        if maybe_escaped {
            end = start + closing_quote(&bytes[start..])?;
        }
        self.offset = end + 1;
        let text = self.text.get(start..end + 1)?;
        Some(Quoted {
            text,
            maybe_escaped,
        })
    }

    /// The number, `true`, `false` or `null` that `peek` has just shown.
    #[inline]
    pub(super) fn word(&mut self) -> Option<&'a str> {
        let rest = self.text.get(self.offset..)?;
        let ends = |byte: u8| matches!(byte, b',' | b']' | b'}' | ..=b' ');
        let length = rest.bytes().position(ends).unwrap_or(rest.len());
        self.offset += length;
        rest.get(..length).filter(|word| !word.is_empty())
    }

    /// The integer that `peek` has just shown, if it has no sign and a float holds it exactly.
    #[inline]
    pub(super) fn small_integer(&mut self) -> Option<u64> {
        let (bytes, mut at, mut integer) = (self.text.as_bytes(), self.offset, 0_u64);
        while let digit @ 0..=9 = bytes.get(at)?.wrapping_sub(b'0') {
            (at, integer) = (at + 1, integer.wrapping_mul(10).wrapping_add(digit.into()));
        }
        let is_whole = !matches!(bytes[at], b'-' | b'.' | b'e' | b'E') && at - self.offset < 16;
        is_whole.then(|| self.offset = at).map(|()| integer)
    }

    /// Steps over a whole value, and gives its text.
    pub(super) fn skip(&mut self) -> Option<&'a str> {
        self.peek()?;
        let (start, mut depth) = (self.offset, 0_usize);
        loop {
            match self.peek()? {
                b'"' => drop(self.string()?),
                b'[' | b'{' => (self.offset, depth) = (self.offset + 1, depth + 1),
                b']' | b'}' => (self.offset, depth) = (self.offset + 1, depth.checked_sub(1)?),
                b',' | b':' => self.offset += 1,
                _ => drop(self.word()?),
            }
            if depth == 0 {
                return self.text.get(start..self.offset);
            }
        }
    }
}

/// Where the string that `bytes` starts with ends.
#[inline(never)]
fn closing_quote(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'"', bytes).skip(1).find(|&quote| {
        let backslashes = bytes[..quote]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b'\\');
        backslashes.count().is_multiple_of(2)
    })
}
