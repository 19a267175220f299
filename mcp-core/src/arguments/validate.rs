//! Holding any JSON against a schema, with none of the leniency that arguments get.

use serde_json::Value;

use super::check::Checker;
use super::compile::compile;
use super::memory::Memory;
use super::parse::{DEEPEST, parse};
use super::rule::ROOT;

/// Why a value did not pass.
pub enum Invalid {
    /// Where it breaks the schema, a line for each place.
    Faults(String),
    /// Why there is no verdict.
    Unchecked(String),
}

/// Checks valid JSON text.
pub fn validate(schema: &Value, json: &str) -> Result<(), Invalid> {
    let rules = compile(schema, false, false, super::Means::ALL);
    let rules = rules.map_err(|problems| Invalid::Unchecked(problems.join("; ")))?;
    let memory = Memory::for_text(json.len());
    let too_deep = || Invalid::Unchecked(format!("it nests more than {DEEPEST} levels deep"));
    let value = parse(json, DEEPEST, &memory).ok_or_else(too_deep)?;
    let mut checker = Checker::new(&rules, json.len());
    checker.explain(ROOT, &value);
    if checker.effort.exceeded.is_some() || memory.is_exhausted() {
        return Err(Invalid::Unchecked("it is too large".into()));
    }
    if checker.faults.is_empty() {
        return Ok(());
    }
    let faults = checker.faults.to_string();
    Err(Invalid::Faults(faults.replace("- arguments: ", "- ")))
}
