//! The grades that the command gives, where an error must mean that the server fails.

use super::rules::{self, Rule, Severity};

/// What only some models refuse. Servers in wide use have these, and work in the common hosts.
const TOLERATED: [&Rule; 9] = [
    &rules::CONSTANT,
    &rules::DIALECT,
    &rules::NO_DESCRIPTION,
    &rules::NULLABLE,
    &rules::NULL_DEFAULT,
    &rules::NUMERIC_FORMAT,
    &rules::REFERENCE,
    &rules::TYPE_LIST,
    &rules::UNTYPED_ENUM,
];

/// What matters in an output schema too, which clients read and models are not shown.
const ABOUT_CLIENTS: [&Rule; 7] = [
    &rules::BROKEN_REFERENCE,
    &rules::DIALECT,
    &rules::NOT_A_SCHEMA,
    &rules::NUMERIC_FORMAT,
    &rules::OUTPUT_NOT_OBJECT,
    &rules::TOO_DEEP,
    &rules::UNKNOWN_FORMAT,
];

/// `None` for what is not worth saying.
pub(super) fn regrade(severity: Severity, rule: &Rule, place: &str) -> Option<Severity> {
    if place.starts_with("outputSchema") && !ABOUT_CLIENTS.contains(&rule) {
        return None;
    }
    Some(match TOLERATED.contains(&rule) {
        true => Severity::Warning,
        false => severity,
    })
}
