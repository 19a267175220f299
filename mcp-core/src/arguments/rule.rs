//! A schema compiled for checking: one rule for each subschema.

use std::ops::Index;
use std::sync::Arc;

use super::case::same_but_for_case;
use super::json::{Json, quote};
use super::means::Means;
use super::number::Decimal;
use super::pattern::Pattern;
use super::types::Types;
use crate::sort::sort_by_key;
use crate::spelling::Spelling;

pub(super) type RuleId = usize;

pub(super) const ROOT: RuleId = 0;

/// How many rules may apply one within another, which bounds the stack.
pub(super) const DEEPEST_RULES: usize = 768;

/// `serde_json` reads an object with such a key as the JSON inside its value, which no check saw.
pub(super) const RESERVED_KEYS: &str = "$serde_json::private::";

#[derive(Clone)]
pub(super) struct Rules {
    pub(super) all: Vec<Rule>,
    /// Made by schemars, so it describes all that serde will read.
    pub(super) generated: bool,
    pub(super) strict: bool,
    /// Some string has a format that its Rust type checks.
    pub(super) has_formats: bool,
    pub(super) means: Means,
}

impl Index<RuleId> for Rules {
    type Output = Rule;

    fn index(&self, id: RuleId) -> &Rule {
        &self.all[id]
    }
}

#[derive(Clone, Default)]
pub(super) struct Rule {
    /// What `type` allows. The schema `false` allows none.
    pub(super) types: Types,
    /// What is left of `types` after `choices`, `all_of` and `unions`.
    pub(super) possible: Types,
    /// `enum` or `const`.
    pub(super) choices: Option<Vec<Json>>,
    pub(super) number: NumberRule,
    pub(super) string: StringRule,
    pub(super) array: ArrayRule,
    pub(super) object: ObjectRule,
    /// `$ref` and `allOf`.
    pub(super) all_of: Vec<RuleId>,
    pub(super) unions: Vec<Union>,
    pub(super) not: Option<RuleId>,
    /// `if`, and the dependencies of keys.
    pub(super) conditions: Vec<Condition>,
    /// It says nothing of a value itself, and only refers to other rules.
    pub(super) only_refers: bool,
    /// Its schema is `{}`.
    pub(super) empty: bool,
    /// It has a limit that its Rust type does not imply, so that serde would read a value past it.
    pub(super) has_limit: bool,
    /// It, or a rule within it at any depth, has such a limit.
    pub(super) contains_limit: bool,
    /// It is the schema of a named type, whose `Deserialize` may itself check its limits.
    pub(super) named: bool,
    /// It is the schema of an enum of which serde may know more variants.
    pub(super) hides_variants: bool,
    pub(super) fast_path: FastPath,
    /// Several places refer to it, so its results must be remembered to keep time linear.
    pub(super) shared: bool,
}

/// The least that the fast path must do for a rule.
#[derive(Clone, Copy, Default)]
pub(super) enum FastPath {
    /// Look at its own keywords, for it refers to no other rule.
    Direct,
    /// Follow the reference that is all it holds.
    As(RuleId),
    InParts,
    /// Leave it to the full check.
    #[default]
    Never,
}

/// Inclusive limits on a count.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub(super) least: usize,
    pub(super) most: usize,
}

impl Size {
    pub(super) const ANY: Self = Self {
        least: 0,
        most: usize::MAX,
    };

    pub(super) fn admits(self, count: usize) -> bool {
        (self.least..=self.most).contains(&count)
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::ANY
    }
}

#[derive(Clone, Default)]
pub(super) struct NumberRule {
    pub(super) minimum: Option<Decimal>,
    pub(super) maximum: Option<Decimal>,
    pub(super) above: Option<Decimal>,
    pub(super) below: Option<Decimal>,
    pub(super) step: Option<Decimal>,
    /// The range of the Rust type.
    pub(super) type_range: Option<(Decimal, Decimal)>,
    /// The Rust type is `f32`.
    pub(super) single: bool,
    /// Every number of the right type that is strictly between these two fits.
    pub(super) interior: Option<(f64, f64)>,
}

#[derive(Clone, Default)]
pub(super) struct StringRule {
    pub(super) length: Size,
    pub(super) pattern: Option<Pattern>,
    pub(super) format: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct ArrayRule {
    pub(super) size: Size,
    pub(super) prefix: Vec<RuleId>,
    pub(super) rest: Option<RuleId>,
    pub(super) unique: bool,
    pub(super) contains: Option<(RuleId, Size)>,
}

impl ArrayRule {
    pub(super) fn item(&self, index: usize) -> Option<RuleId> {
        self.prefix.get(index).copied().or(self.rest)
    }
}

#[derive(Clone, Default)]
pub(super) struct ObjectRule {
    pub(super) size: Size,
    /// Sorted by name.
    pub(super) properties: Vec<Property>,
    pub(super) required: Vec<Arc<str>>,
    /// The same, sorted.
    pub(super) sorted_required: Vec<Arc<str>>,
    /// Keys that it must not have.
    pub(super) excluded: Vec<Arc<str>>,
    pub(super) patterned: Vec<(Pattern, RuleId)>,
    pub(super) additional: Option<RuleId>,
    pub(super) unevaluated: Option<RuleId>,
    pub(super) names: Option<RuleId>,
    /// It lists its keys, so that another key is unknown. A free-form object does not.
    pub(super) lists_keys: bool,
    /// Its one property is the name of an enum's variant.
    pub(super) variant: bool,
}

impl ObjectRule {
    pub(super) fn position(&self, key: &str) -> Option<usize> {
        (self.properties)
            .binary_search_by(|property| (*property.name).cmp(key))
            .ok()
    }

    pub(super) fn property(&self, key: &str) -> Option<&Property> {
        self.position(key)
            .map(|position| &self.properties[position])
    }

    pub(super) fn requires(&self, key: &str) -> bool {
        (self.sorted_required)
            .binary_search_by(|name| (**name).cmp(key))
            .is_ok()
    }

    /// A rule that only requires these keys.
    pub(super) fn requiring(required: Vec<Arc<str>>) -> Self {
        let mut sorted_required = required.clone();
        sort_by_key(&mut sorted_required, Arc::clone);
        Self {
            required,
            sorted_required,
            ..Self::default()
        }
    }

    /// Whether it has a rule for keys that are not its properties.
    pub(super) fn has_entries(&self) -> bool {
        self.additional.is_some() || !self.patterned.is_empty()
    }

    pub(super) fn excludes(&self, key: &str) -> bool {
        self.excluded
            .iter()
            .any(|excluded| same_but_for_case(excluded, key))
    }

    /// The rules that `properties` and `patternProperties` give a member.
    pub(super) fn declared(&self, key: &str) -> impl Iterator<Item = RuleId> {
        let patterned = self
            .patterned
            .iter()
            .filter(move |(pattern, _)| pattern.matches(key));
        let named = self.property(key).map(|property| property.rule);
        named.into_iter().chain(patterned.map(|(_, rule)| *rule))
    }

    /// The declared rules of a member, or else `additionalProperties`.
    pub(super) fn member(&self, key: &str) -> impl Iterator<Item = RuleId> {
        let mut declared = self.declared(key).fuse();
        declared
            .next()
            .or(self.additional)
            .into_iter()
            .chain(declared)
    }
}

#[derive(Clone)]
pub(super) struct Property {
    pub(super) name: Arc<str>,
    /// The name as most clients write it, with its quotes and its colon.
    pub(super) key: Box<str>,
    pub(super) spelling: Spelling,
    pub(super) rule: RuleId,
    pub(super) required: bool,
    /// It has a default other than null.
    pub(super) defaulted: bool,
    /// Null is not a value of it, though serde would take one.
    pub(super) refuses_null: bool,
    /// Null may mean something else than leaving it out, such as clearing a field.
    pub(super) takes_null: bool,
}

impl Property {
    pub(super) fn new(name: &str, rule: RuleId, required: bool) -> Self {
        Self {
            name: name.into(),
            key: (quote(name) + ":").into(),
            spelling: Spelling::of(name),
            rule,
            required,
            defaulted: false,
            refuses_null: false,
            takes_null: false,
        }
    }
}

#[derive(Clone)]
pub(super) struct Union {
    pub(super) branches: Vec<RuleId>,
    /// `oneOf`, not `anyOf`.
    pub(super) exclusive: bool,
    pub(super) tag: Option<Tag>,
    /// The variants of an untagged enum that serde may read a later variant's value as.
    pub(super) shadowing: Vec<RuleId>,
}

/// A required key whose value tells the branches of a union apart.
#[derive(Clone)]
pub(super) struct Tag {
    pub(super) key: Arc<str>,
    /// One for each branch.
    pub(super) values: Vec<Json>,
}

#[derive(Clone)]
pub(super) struct Condition {
    pub(super) test: RuleId,
    pub(super) then: Option<RuleId>,
    pub(super) otherwise: Option<RuleId>,
}

impl Rule {
    /// The rules that may apply to the same value as this one.
    pub(super) fn in_place_rules(&self) -> impl Iterator<Item = RuleId> {
        let branches = self.unions.iter().flat_map(|union| &union.branches);
        let conditions = self
            .conditions
            .iter()
            .flat_map(|c| [Some(c.test), c.then, c.otherwise]);
        self.all_of
            .iter()
            .chain(branches)
            .copied()
            .chain(self.not)
            .chain(conditions.flatten())
    }
}

/// Whether a model may have meant "nothing" by this string.
pub(super) fn is_blank(text: &str) -> bool {
    matches!(text, "" | "null")
}
