//! Cutting a byte stream into messages, one a line, in bounded memory.

use memchr::memchr;

use super::skimmer::Skimmer;
use super::{Incoming, parse};

/// How much the first read asks for. Many peers never send more at once.
const FIRST_READ_SIZE: usize = 4 * 1024;
/// The most that one read asks for, which is what a Linux pipe holds.
const READ_SIZE: usize = 64 * 1024;
/// A buffer that a long line grew past this is given back afterwards.
const KEPT_SIZE: usize = 4 * 1024 * 1024;

/// Takes bytes as they arrive and yields messages.
///
/// Read into [`spare`](Self::spare), report the count to [`filled`](Self::filled), then call
/// [`next_message`](Self::next_message) until it gives `None`.
pub struct LineBuffer {
    bytes: Vec<u8>,
    /// `start..end` is unconsumed, and `start..searched` holds no line break.
    start: usize,
    searched: usize,
    end: usize,
    limit: usize,
    /// Set while the rest of an overlong line is being thrown away.
    overlong: Option<Skimmer>,
    is_ended: bool,
}

impl LineBuffer {
    /// A buffer that refuses lines of more than `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let bytes = vec![0; FIRST_READ_SIZE];
        Self {
            bytes,
            start: 0,
            searched: 0,
            end: 0,
            limit,
            overlong: None,
            is_ended: false,
        }
    }

    /// Where the next read goes. Never empty.
    pub fn spare(&mut self) -> &mut [u8] {
        let is_enough = self.bytes.len() == FIRST_READ_SIZE && self.end < FIRST_READ_SIZE;
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            self.searched -= self.start;
            self.end -= self.start;
            self.start = 0;
            if self.bytes.len() > KEPT_SIZE && self.end < READ_SIZE {
                self.bytes.truncate(READ_SIZE);
                self.bytes.shrink_to_fit();
            }
        }
        if !is_enough && self.bytes.len() - self.end < READ_SIZE / 2 {
            self.bytes.resize(self.end + READ_SIZE, 0);
        }
        let stop = self.bytes.len().min(self.end + READ_SIZE);
        &mut self.bytes[self.end..stop]
    }

    /// Records a read of `count` bytes. Zero is the end of input, which ends the last line.
    pub fn filled(&mut self, count: usize) {
        self.end += count;
        self.is_ended = count == 0;
    }

    /// Whether the input has ended.
    pub fn is_ended(&self) -> bool {
        self.is_ended
    }

    /// The next message, or `None` when more input is needed. Blank lines are passed over.
    #[inline]
    pub fn next_message(&mut self) -> Option<Incoming<'_>> {
        self.next_line().map(|(_, message)| message)
    }

    /// The next message with the line that it was read from, which is `None` if it was too long.
    #[inline]
    pub fn next_line(&mut self) -> Option<(Option<&[u8]>, Incoming<'_>)> {
        loop {
            let line_break = memchr(b'\n', &self.bytes[self.searched..self.end]);
            let line = self.start..line_break.map_or(self.end, |offset| self.searched + offset);
            self.searched = line.end + usize::from(line_break.is_some());
            let is_whole = line_break.is_some() || self.is_ended;

            let text = &self.bytes[line.clone()];
            let length = text.strip_suffix(b"\r").unwrap_or(text).len();
            if self.overlong.is_some() || length > self.limit {
                self.overlong.get_or_insert_default().feed(text);
                self.start = self.searched;
                let skimmed = self.overlong.take_if(|_| is_whole)?;
                let limit = self.limit;
                let reason = format_args!("the message is longer than the limit of {limit} bytes");
                return Some((None, Incoming::One(skimmed.refuse(reason))));
            }
            if !is_whole {
                return None;
            }
            self.start = self.searched;
            if !text
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(text)
                .trim_ascii()
                .is_empty()
            {
                let line = &self.bytes[line];
                return Some((Some(line), parse(line)));
            }
            line_break?;
        }
    }
}
