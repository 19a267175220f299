//! JSON that takes little more memory than its text, and whose copies share their large parts.
//!
//! A tree with a node for each value would take thirty times the length of `[0,0,0]`, and
//! `serde_json::Value` would also round large integers. So a value is its compact text, in which a
//! large part is replaced by `@` and kept beside it. Stepping over any part is then quick.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, Quoted};
use super::memory::{Charge, Memory};
use super::number::Decimal;

/// A part whose text is this long is kept apart.
pub(super) const LARGE: usize = 256;

/// One value. A string has the one spelling that `serde_json` gives it, and no key comes twice.
#[derive(Clone)]
pub(super) struct Json {
    chunk: Arc<Chunk>,
    range: Range<usize>,
}

/// The text of a value, while it is written and afterwards.
pub(super) struct Chunk {
    text: String,
    /// By the offset of the `@` that stands for each.
    large_parts: Vec<(usize, Json)>,
    charge: Charge,
}

/// Tells a value from every other of the same call. Copies share it.
pub(super) type Identity = (u64, usize);

impl Json {
    /// A number, a string or a word, to be used with `self`.
    pub(super) fn scalar(&self, text: &str) -> Self {
        Chunk::new(self.memory(), text).finish("")
    }

    /// An object of these members, to be used with `self`.
    pub(super) fn object<K: AsRef<str>>(
        &self,
        members: impl IntoIterator<Item = (K, Self)>,
    ) -> Self {
        let mut object = Chunk::new(self.memory(), "{");
        for (key, value) in members {
            object.start_entry(&quote(key.as_ref()));
            object.push(&value);
        }
        object.finish("}")
    }

    pub(super) fn memory(&self) -> &Arc<Memory> {
        &self.chunk.charge.memory
    }

    /// The whole text of a scalar. That of an array or an object lacks its large parts.
    pub(super) fn text(&self) -> &str {
        &self.chunk.text[self.range.clone()]
    }

    pub(super) fn is_null(&self) -> bool {
        self.text() == "null"
    }

    pub(super) fn is_string(&self) -> bool {
        self.text().starts_with('"')
    }

    pub(super) fn is_array(&self) -> bool {
        self.text().starts_with('[')
    }

    pub(super) fn is_object(&self) -> bool {
        self.text().starts_with('{')
    }

    pub(super) fn as_number(&self) -> Option<&str> {
        Some(self.text()).filter(|text| matches!(text.as_bytes(), [b'-' | b'0'..=b'9', ..]))
    }

    pub(super) fn as_str(&self) -> Option<Cow<'_, str>> {
        self.is_string()
            .then(|| Quoted::new(self.text()).decode())?
    }

    pub(super) fn is_the_string(&self, text: &str) -> bool {
        self.as_str().is_some_and(|own| own == text)
    }

    /// The items of an array, or the values of an object.
    pub(super) fn values(&self) -> impl Iterator<Item = Self> {
        self.entries().map(|(_, value)| value)
    }

    /// The members of an object. Anything else has none.
    pub(super) fn members(&self) -> impl Iterator<Item = (Cow<'_, str>, Self)> {
        self.entries()
            .map_while(|(key, value)| Some((key?.decode()?, value)))
    }

    pub(super) fn get(&self, key: &str) -> Option<Self> {
        let member = self.members().find(|(name, _)| name == key);
        member.map(|(_, value)| value)
    }

    fn entries(&self) -> impl Iterator<Item = (Option<Quoted<'_>>, Self)> {
        let (has_keys, mut cursor) = (self.is_object(), Cursor::new(self.text()));
        cursor.offset = if has_keys || self.is_array() {
            1
        } else {
            self.range.len()
        };
        std::iter::from_fn(move || {
            cursor.more()?.then_some(())?;
            let key = if has_keys { Some(cursor.key()?) } else { None };
            let start = self.range.start + cursor.offset;
            let mut part = Self {
                chunk: Arc::clone(&self.chunk),
                range: start..start + cursor.skip()?.len(),
            };
            if part.text() == "@" {
                part = part.large_parts().first()?.1.clone();
            }
            Some((key, part))
        })
    }

    fn large_parts(&self) -> &[(usize, Self)] {
        let all = &self.chunk.large_parts;
        let before = |offset| all.partition_point(|(at, _)| *at < offset);
        &all[before(self.range.start)..before(self.range.end)]
    }

    pub(super) fn identity(&self) -> Identity {
        (self.chunk.charge.id, self.range.start)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// Equality as JSON Schema has it: `1` is `1.0`, and members have no order.
    pub(super) fn equals(&self, other: &Self) -> bool {
        let are_as_long = || self.values().count() == other.values().count();
        if let (Some(a), Some(b)) = (self.as_number(), other.as_number()) {
            Decimal::parse(a) == Decimal::parse(b)
        } else if self.is_array() && other.is_array() {
            are_as_long() && self.values().zip(other.values()).all(|(a, b)| a.equals(&b))
        } else if self.is_object() && other.is_object() {
            let is_shared =
                |(key, a): (Cow<str>, Self)| other.get(&key).is_some_and(|b| a.equals(&b));
            are_as_long() && self.members().all(is_shared)
        } else {
            self.text() == other.text()
        }
    }

    /// This array or object with each value replaced, or left out for `None`. `replace` is given
    /// the position and the key, which is empty for an item. If nothing changes, nothing is copied.
    pub(super) fn rewrite(
        &self,
        mut replace: impl FnMut(usize, &str, &Self) -> Option<Self>,
    ) -> Self {
        self.rewrite_with(&mut replace)
    }

    /// Not generic, so that it is compiled once.
    fn rewrite_with(&self, replace: &mut dyn FnMut(usize, &str, &Self) -> Option<Self>) -> Self {
        let (text, mut copy) = (self.text(), None::<Chunk>);
        let add = |copy: &mut Chunk, key: Option<Quoted>, value: &Self| {
            copy.start_entry(key.map_or("", Quoted::text));
            copy.push(value);
        };
        for (index, (key, old)) in self.entries().enumerate() {
            let name = key.and_then(Quoted::decode).unwrap_or_default();
            let new = replace(index, &name, &old);
            if copy.is_none() && new.as_ref().is_some_and(|new| new.is(&old)) {
                continue;
            }
            if !self.memory().allows(0) {
                return self.clone();
            }
            let copy = copy.get_or_insert_with(|| {
                let mut copy = Chunk::new(self.memory(), &text[..1]);
                (self.entries().take(index)).for_each(|(key, old)| add(&mut copy, key, &old));
                copy
            });
            new.inspect(|new| add(copy, key, new));
        }
        copy.map_or_else(|| self.clone(), |copy| copy.finish(&text[text.len() - 1..]))
    }

    /// The whole text, unless there is no memory for it and for one copy that its reader makes.
    pub(super) fn into_text(self) -> Option<String> {
        let (memory, length) = (Arc::clone(self.memory()), self.length());
        let mut text = String::with_capacity(memory.allows(length).then_some(length)?);
        write!(text, "{self}").ok()?;
        drop(self);
        memory.allows(2 * length).then_some(text)
    }

    fn length(&self) -> usize {
        let beyond_its_mark = |(_, part): &(usize, Self)| part.length() - 1;
        self.range.len()
            + self
                .large_parts()
                .iter()
                .map(beyond_its_mark)
                .sum::<usize>()
    }
}

/// Compact JSON text, on one line.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut written = self.range.start;
        for (at, part) in self.large_parts() {
            f.write_str(&self.chunk.text[written..*at])?;
            part.fmt(f)?;
            written = at + 1;
        }
        f.write_str(&self.chunk.text[written..self.range.end])
    }
}

impl Chunk {
    pub(super) fn new(memory: &Arc<Memory>, opening: &str) -> Self {
        Self {
            text: opening.to_owned(),
            large_parts: Vec::new(),
            charge: Charge::new(memory),
        }
    }

    /// Starts a member with this quoted key, or an item with none. Gives where it starts.
    pub(super) fn start_entry(&mut self, key: &str) -> usize {
        self.text.extend((self.text.len() > 1).then_some(','));
        let start = self.text.len();
        self.text.push_str(key);
        self.text.extend((!key.is_empty()).then_some(':'));
        start
    }

    pub(super) fn push_text(&mut self, text: &str) {
        self.text.push_str(text);
        // Beside the text: this struct, and what the allocator adds to its three allocations.
        let overhead = size_of::<Self>() + 64 + size_of_val(&*self.large_parts);
        self.charge.raise_to(self.text.len() + overhead);
    }

    pub(super) fn push(&mut self, value: &Json) {
        let start = self.text.len();
        if value.range.len() >= LARGE {
            self.large_parts.push((start, value.clone()));
            return self.push_text("@");
        }
        let moved = |(at, part): &(usize, Json)| (start + at - value.range.start, part.clone());
        self.large_parts
            .extend(value.large_parts().iter().map(moved));
        self.push_text(value.text());
    }

    pub(super) fn finish(mut self, closing: &str) -> Json {
        self.push_text(closing);
        if self.text.len() >= LARGE {
            self.text.shrink_to_fit();
            self.large_parts.shrink_to_fit();
        }
        Json {
            range: 0..self.text.len(),
            chunk: Arc::new(self),
        }
    }
}

/// `text` as a JSON string.
pub(super) fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
