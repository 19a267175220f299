//! From JSON text that is known to be valid to a [`Json`].

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;

use super::cursor::{Cursor, Quoted};
use super::json::{Chunk, Json, LARGE, quote};
use super::memory::Memory;

pub(super) const DEEPEST: usize = 128;

/// Of two members with one key, the later is kept.
///
/// `None` if the text nests deeper than `levels`, or holds half of a surrogate pair.
pub(super) fn parse(text: &str, levels: usize, memory: &Arc<Memory>) -> Option<Json> {
    let mut parser = Parser {
        cursor: Cursor::new(text),
        memory,
        hasher: RandomState::default(),
    };
    match parser.cursor.peek()? {
        b'[' | b'{' => parser.container(levels),
        _ => Some(Chunk::new(memory, &parser.scalar()?).finish("")),
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    memory: &'a Arc<Memory>,
    hasher: RandomState,
}

impl<'a> Parser<'a> {
    fn scalar(&mut self) -> Option<Cow<'a, str>> {
        match self.cursor.peek()? {
            b'"' => respelt(self.cursor.string()?),
            _ => self.cursor.word().map(Cow::Borrowed),
        }
    }

    fn container(&mut self, levels: usize) -> Option<Json> {
        let (levels, has_keys) = (levels.checked_sub(1)?, self.cursor.peek()? == b'{');
        let (opening, closing) = if has_keys { ("{", "}") } else { ("[", "]") };
        let (mut chunk, mut keys) = (Chunk::new(self.memory, opening), Vec::new());
        self.cursor.enter();
        while self.cursor.more()? {
            if has_keys {
                let key = respelt(self.cursor.key()?)?;
                let offset = u32::try_from(chunk.start_entry(&key)).ok()?;
                keys.push((self.hasher.hash_one(&key) as u32, offset));
            } else {
                chunk.start_entry("");
            }
            if let b'[' | b'{' = self.cursor.peek()? {
                chunk.push(&self.container(levels)?);
                continue;
            }
            match self.scalar()? {
                short if short.len() < LARGE => chunk.push_text(&short),
                long => chunk.push(&Chunk::new(self.memory, &long).finish("")),
            }
        }
        Some(without_repeated_keys(chunk.finish(closing), keys))
    }
}

fn respelt(string: Quoted<'_>) -> Option<Cow<'_, str>> {
    Some(match string.decode()? {
        Cow::Borrowed(_) => string.text().into(),
        Cow::Owned(unescaped) => quote(&unescaped).into(),
    })
}

/// A key's hash, and its offset.
type Key = (u32, u32);

/// Sorting the `keys` takes a fraction of the memory that a set of them would.
fn without_repeated_keys(object: Json, mut keys: Vec<Key>) -> Json {
    let key_at = |offset: u32| Cursor::new(&object.text()[offset as usize..]).skip();
    let by_key = |a: &Key, b: &Key| a.0.cmp(&b.0).then_with(|| key_at(a.1).cmp(&key_at(b.1)));
    sort(&mut keys, &|a, b| by_key(a, b).then(a.cmp(b)));
    if keys
        .windows(2)
        .all(|pair| by_key(&pair[0], &pair[1]).is_ne())
    {
        return object;
    }
    // Each hash makes way for whether its key comes again.
    for index in 0..keys.len() {
        let is_same = |next| by_key(&keys[index], next).is_eq();
        keys[index].0 = keys.get(index + 1).is_some_and(is_same).into();
    }
    sort(&mut keys, &|a, b| a.1.cmp(&b.1));
    object.rewrite(|index, _, value| (keys[index].0 == 0).then(|| value.clone()))
}

/// Not generic, since each copy of the standard sort is ten kilobytes.
fn sort(keys: &mut [Key], compare: &dyn Fn(&Key, &Key) -> Ordering) {
    keys.sort_unstable_by(compare);
}
