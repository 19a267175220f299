//! Reading the arguments of a call: as models send them, and never outside their schema.
//!
//! A schema is compiled once into rules. Arguments that the [`fast_path`] finds plainly fine go
//! straight to serde, and so do all of a tool whose types are all that its schema says. Any others are parsed, coerced, stripped of unknown keys and checked,
//! within the limits in [`effort`]. serde is then given their new text, so it reads exactly what was checked.
//!
//! `docs/tools.md` lists the keywords that are enforced, and what a schema cannot say.

mod admit;
mod alias;
mod branch;
mod case;
mod check;
mod coerce;
mod compile;
mod cursor;
mod deserialize;
mod effort;
mod expectation;
mod fast_path;
mod faults;
mod flatten;
mod format;
mod json;
mod link;
mod lookup;
mod means;
mod memo;
mod memory;
mod number;
mod parse;
mod pattern;
mod rule;
mod runs;
#[cfg(test)]
mod tests;
mod types;
mod unchecked_limits;
mod unique;
mod unknown;
mod validate;
mod variant_alias;

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use alias::Aliases;
use check::Checker;
use coerce::Coercer;
use deserialize::{NUMBERS_ARE_TEXT, Parse, deserialize};
use effort::Limit;
pub(crate) use faults::Faults;
pub use flatten::{Flattened, Keys};
pub use means::Means;
use memory::Memory;
use parse::DEEPEST;
use rule::{ROOT, Rule, Rules};
use unknown::UnknownKeys;
pub use validate::{Invalid, validate};
use variant_alias::VariantAliases;

/// Reads arguments by one schema.
#[derive(Clone)]
pub(crate) struct Reader {
    rules: Arc<Rules>,
    /// Whether serde refuses all that the fast path would doubt.
    needs_no_scan: bool,
}

impl Reader {
    /// A reader for the schema that schemars gives a type, with its `$defs`, nulls and formats.
    ///
    /// Each sentence of the error names a place that cannot be enforced, and the fix.
    pub(crate) fn generated(
        exact: &Value,
        strict: bool,
        means: Means,
    ) -> Result<Self, Vec<String>> {
        compile::compile(exact, true, strict, means).map(Self::new)
    }

    /// A reader for an author's own schema. Unknown keys that it allows are passed on.
    pub(crate) fn hand_written(schema: &Value, strict: bool) -> Result<Self, Vec<String>> {
        compile::compile(schema, false, strict, Means::ALL).map(Self::new)
    }

    fn new(rules: Rules) -> Self {
        // serde rounds what is too large for an `f32`, and takes a null for any `Option`.
        let is_beyond_serde = |rule: &Rule| {
            rule.number.single || (rule.object.properties.iter()).any(|it| it.refuses_null)
        };
        Self {
            needs_no_scan: rules.means.are_types_enough
                && !rules[ROOT].object.properties.is_empty()
                && !NUMBERS_ARE_TEXT
                && !rules.all.iter().any(is_beyond_serde),
            rules: rules.into(),
        }
    }

    /// Reads valid JSON text: an object, or a string that holds one.
    pub(crate) fn read<T: DeserializeOwned>(&self, raw: &str) -> Result<T, Faults> {
        let mut read = None;
        self.read_with(raw, &mut |text| {
            // An earlier reading goes first, so that two are never held.
            read = None;
            read = Some(deserialize(text)?);
            Ok(())
        })?;
        Ok(read.expect("`read_with` succeeds only when its last parse did"))
    }

    /// Succeeds if the last text that `parse` was given is valid, and was taken.
    fn read_with(&self, raw: &str, parse: Parse<'_>) -> Result<(), Faults> {
        if (self.needs_no_scan || fast_path::is_plain(&self.rules, raw)) && parse(raw).is_ok() {
            return Ok(());
        }
        self.read_slowly(raw, parse)
    }

    #[cold]
    fn read_slowly(&self, raw: &str, parse: Parse<'_>) -> Result<(), Faults> {
        let (mut current, memory) = (Cow::Borrowed(&*self.rules), Memory::for_text(raw.len()));
        let past = |limit: Limit| Faults::whole(limit.fault());
        let mut aliases = Aliases::new(&self.rules, raw.len());
        let mut variant_aliases = VariantAliases::new(&self.rules, raw.len());
        loop {
            let rules = &*current;
            let mut checker = Checker::new(rules, raw.len());
            let mut value = parse::parse(raw, DEEPEST, &memory).ok_or_else(|| {
                Faults::whole(format!(
                    "expected at most {DEEPEST} levels of nesting, and no half of a surrogate pair"
                ))
            })?;
            let sent = faults::show(&value);
            if !rules.strict {
                value = Coercer::new(&mut checker, &aliases.found, raw.len()).coerce(ROOT, &value);
            }
            if !value.is_object() && !memory.is_exhausted() {
                return Err(Faults::whole(format!("expected an object, got {sent}")));
            }
            let mut unknown = UnknownKeys::default();
            let stripped = unknown.strip(&mut checker, &[ROOT], &value);
            if aliases.discover(rules, &unknown.candidates, &value, parse) {
                continue;
            }
            if !unknown.entries.is_empty()
                && let Some(field) = aliases.among_entries(rules, &value, parse)
            {
                if aliases.discover(rules, &unknown.entries, &value, parse) {
                    continue;
                }
                let fault = || format!("another key stands for \"{field}\": use that name");
                checker.faults.add(&[], fault);
            }
            checker.explain(ROOT, &stripped);
            let Checker {
                mut faults,
                malformed,
                effort,
                ..
            } = checker;
            let discover = rules.means.discover_variants;
            let places = (&faults.paths[..], &unknown.candidates[..]);
            if let Some(widened) = discover(&mut variant_aliases, rules, &value, places, parse) {
                current = Cow::Owned(widened);
                continue;
            }
            unknown.log();
            drop((unknown, value));
            if let Some(limit) = effort.exceeded {
                return Err(past(limit));
            } else if effort.has_skipped_keys && faults.is_empty() {
                return Err(past(Limit::UnknownKeys));
            }
            let read =
                deserialize::read_valid_parts(rules, stripped, &mut faults, malformed, parse);
            return match faults.is_empty() {
                true => read.ok_or_else(|| past(Limit::Memory)),
                false => Err(faults),
            };
        }
    }
}
