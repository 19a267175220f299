//! The fast path: one look over the text that asks only whether serde may read it as it is.
//!
//! It builds no tree, and jumps over strings that have no constraint. It may doubt good arguments,
//! which then take the slow path, but never passes any that the slow path would mend or refuse.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use super::cursor::Cursor;
use super::json::Json;
use super::number::is_integer_literal;
use super::rule::{
    ArrayRule, DEEPEST_RULES, FastPath, ObjectRule, Property, RESERVED_KEYS, ROOT, Rule, RuleId,
    Rules, Size, Union, is_blank,
};
use super::types::Types;

pub(super) fn is_plain(rules: &Rules, text: &str) -> bool {
    let mut scan = Scan {
        rules,
        cursor: Cursor::new(text),
        rereading: text.len().saturating_mul(16).saturating_add(4096),
        depth: 0,
    };
    scan.cursor.peek() == Some(b'{') && scan.value(ROOT).is_some()
}

/// Which members of an object no rule has spoken for, as a bit for each position.
/// `None` until some rule speaks of keys at all.
#[derive(Clone, Copy)]
struct Unknown(Option<u64>);

impl Unknown {
    const UNASKED: Self = Self(None);

    fn and(self, other: Self) -> Self {
        match (self.0, other.0) {
            (Some(a), Some(b)) => Self(Some(a & b)),
            (a, b) => Self(a.or(b)),
        }
    }
}

/// Each method reads one value, and gives `None` at the first doubt.
struct Scan<'a> {
    rules: &'a Rules,
    cursor: Cursor<'a>,
    /// How many more bytes may be read again, for another branch or another rule. Each try costs
    /// one more, since a branch may fail without reading anything.
    rereading: usize,
    depth: usize,
}

fn ensure(holds: bool) -> Option<()> {
    holds.then_some(())
}

impl<'a> Scan<'a> {
    fn value(&mut self, id: RuleId) -> Option<()> {
        ensure(self.apply(id)?.0.unwrap_or(0) == 0)
    }

    fn rewind(&mut self, start: usize) -> Option<()> {
        self.rereading = self
            .rereading
            .saturating_sub(1 + self.cursor.offset - start);
        self.cursor.offset = start;
        ensure(self.rereading > 0)
    }

    fn apply(&mut self, id: RuleId) -> Option<Unknown> {
        let mut rule = &self.rules[id];
        while let FastPath::As(target) = rule.fast_path {
            rule = &self.rules[target];
        }
        let first = self.cursor.peek()?;
        ensure(self.depth < DEEPEST_RULES)?;
        self.depth += 1;
        let unknown = match rule.fast_path {
            FastPath::Direct => self.direct(rule, first),
            FastPath::InParts => self.apply_parts(rule, first),
            _ => None,
        };
        self.depth -= 1;
        unknown
    }

    #[inline(never)]
    fn apply_parts(&mut self, rule: &Rule, first: u8) -> Option<Unknown> {
        let start = self.cursor.offset;
        let mut unknown = Unknown::UNASKED;
        if !rule.only_refers {
            unknown = self.direct(rule, first)?;
        }
        for &id in &rule.all_of {
            self.rewind(start)?;
            unknown = unknown.and(self.apply(id)?);
        }
        for union in &rule.unions {
            unknown = unknown.and(self.any_branch(union, start)?);
        }
        if self.cursor.offset == start {
            self.cursor.skip()?;
        }
        if rule.object.unevaluated.is_some() && first == b'{' {
            ensure(unknown.0 == Some(0))?;
        }
        Some(unknown)
    }

    fn any_branch(&mut self, union: &Union, start: usize) -> Option<Unknown> {
        self.rewind(start)?;
        if let Some(tag) = &union.tag
            && self.cursor.peek()? == b'{'
        {
            let name = self.string_member(&tag.key)?;
            let named = |value: &Json| value.is_the_string(&name);
            let branch = union.branches[tag.values.iter().position(named)?];
            self.rewind(start)?;
            return self.apply(branch);
        }
        for &branch in &union.branches {
            if let Some(unknown) = self.apply(branch) {
                return Some(unknown);
            }
            ensure(!union.shadowing.contains(&branch))?;
            self.rewind(start)?;
        }
        None
    }

    #[inline(always)]
    fn direct(&mut self, rule: &Rule, first: u8) -> Option<Unknown> {
        let free = rule.choices.is_none();
        match first {
            b'{' => {
                ensure(free && rule.types.intersects(Types::OBJECT))?;
                return self.object(&rule.object);
            }
            b'[' => {
                ensure(free && rule.types.intersects(Types::ARRAY))?;
                self.array(&rule.array)?;
            }
            b'"' => {
                ensure(rule.types.intersects(Types::STRING))?;
                let (quoted, string) = (self.cursor.string()?, &rule.string);
                let formatted = string.format.is_some();
                if !free || formatted || string.length != Size::ANY || string.pattern.is_some() {
                    let text = quoted.decode()?;
                    ensure(rule.admits_string(&text) && !(formatted && is_blank(&text)))?;
                }
            }
            b'n' | b't' | b'f' => {
                let kind = if first == b'n' {
                    Types::NULL
                } else {
                    Types::BOOLEAN
                };
                let word = self.cursor.word()?;
                ensure(rule.types.intersects(kind) && rule.offers(|choice| choice.text() == word))?;
            }
            _ => {
                let start = self.cursor.offset;
                let integer = self.cursor.small_integer();
                if !integer.is_some_and(|integer| is_well_within(rule, integer as f64)) {
                    self.cursor.offset = start;
                    ensure(fits_number(rule, self.cursor.word()?))?;
                }
            }
        }
        Some(Unknown::UNASKED)
    }

    #[inline(never)]
    fn array(&mut self, array: &ArrayRule) -> Option<()> {
        let mut start = self.cursor;
        let mut count = 0;
        self.cursor.enter();
        while self.cursor.more()? {
            match array.item(count) {
                Some(id) => self.value(id)?,
                None => drop(self.cursor.skip()?),
            }
            count += 1;
        }
        ensure(array.size.admits(count))?;
        if array.unique && count > 1 {
            // Hashes take less memory than the items, and a collision only raises a doubt.
            let (key, mut seen) = (RandomState::new(), HashSet::new());
            start.enter();
            while start.more()? {
                let item = start.skip()?;
                ensure(has_one_spelling(item) && seen.insert(key.hash_one(item)))?;
            }
        }
        Some(())
    }

    #[inline(never)]
    fn object(&mut self, object: &ObjectRule) -> Option<Unknown> {
        let (mut seen, mut required, mut unknown, mut position) = (0_u128, 0, 0, 0_u32);
        let properties = &object.properties;
        self.cursor.enter();
        while self.cursor.more()? {
            self.cursor.peek()?;
            let (key, index) = match properties
                .iter()
                .position(|it| self.cursor.take_key(&it.key))
            {
                Some(index) => (Cow::Borrowed(&*properties[index].name), Some(index)),
                None => {
                    let key = self.cursor.key()?.decode()?;
                    let index = object.position(&key);
                    (key, index)
                }
            };
            let null = self.cursor.peek()? == b'n';
            let start = self.cursor.offset;
            if let Some(index) = index {
                let property = &properties[index];
                ensure(seen & (1 << index) == 0 && !(null && property.refuses_null))?;
                seen |= 1 << index;
                required += usize::from(property.required);
                self.value(property.rule)?;
            }
            for (_, id) in object
                .patterned
                .iter()
                .filter(|(pattern, _)| pattern.matches(&key))
            {
                self.rewind(start)?;
                self.value(*id)?;
            }
            if self.cursor.offset == start {
                ensure(!key.starts_with(RESERVED_KEYS) && !object.excludes(&key))?;
                if let Some(id) = object.additional {
                    self.value(id)?;
                } else {
                    unknown |= 1_u64.checked_shl(position)?;
                    self.cursor.skip()?;
                }
            }
            position = position.saturating_add(1);
        }
        ensure(required == object.required.len())?;
        // An entry of a flattened map may be an alias of a property that did not come.
        let is_exposed = |(index, property): (usize, &Property)| {
            seen & (1 << index) == 0 && self.rules[property.rule].contains_limit
        };
        let has_entries = object.has_entries() && position > seen.count_ones();
        ensure(!(has_entries && object.properties.iter().enumerate().any(is_exposed)))?;
        let speaks = object.lists_keys || object.additional.is_some();
        Some(Unknown(speaks.then_some(unknown)))
    }

    /// The string under `key` in the object at the cursor.
    fn string_member(&mut self, key: &str) -> Option<Cow<'a, str>> {
        self.cursor.enter();
        while self.cursor.more()? {
            if self.cursor.key()?.decode()? == key {
                ensure(self.cursor.peek()? == b'"')?;
                return self.cursor.string()?.decode();
            }
            self.cursor.skip()?;
        }
        None
    }
}

/// Whether a number is well inside its limits, which a float can tell sooner than a decimal:
/// rounding may make two numbers equal, but never turns their order round.
fn is_well_within(rule: &Rule, number: f64) -> bool {
    (rule.number.interior).is_some_and(|(low, high)| low < number && number < high)
}

#[inline(never)]
fn fits_number(rule: &Rule, text: &str) -> bool {
    let number = match rule.possible.intersects(Types::FRACTION) {
        true => text.parse().ok(),
        false => (text.parse::<i64>().ok().filter(|_| text != "-0")).map(|integer| integer as f64),
    };
    number.is_some_and(|number| is_well_within(rule, number)) || rule.admits_number(text, true)
}

/// Whether comparing this value's text with that of another such value tells if they are equal.
fn has_one_spelling(text: &str) -> bool {
    match text.as_bytes().first() {
        Some(b'"') => !text.contains('\\'),
        Some(b'-' | b'0'..=b'9') => is_integer_literal(text),
        _ => false,
    }
}
