//! The findings of one run of the lint.

use std::fmt;

use super::current_hosts::regrade;
use super::rules::{Rule, Severity};
use crate::text::clip;

/// Of each severity, so that a flood of warnings hides no error.
pub(super) const MOST_PER_TOOL: usize = 100;
const MOST_IN_ALL: usize = 10_000;
const LONGEST_QUOTE: usize = 80;

/// A server's text, cut short and safe to print on a terminal.
pub(super) fn quote(text: &str) -> String {
    clip(text, LONGEST_QUOTE).escape_debug().to_string()
}

/// One thing in a tool's definition that some host does not accept.
///
/// Text taken from the server is cut short, and its control characters are escaped.
///
/// ```
/// use toolwright::{lint, serde_json::json};
///
/// let tool = json!({"name": "now", "inputSchema": {"type": "object", "properties": {}}});
/// let finding = &lint::check(&[tool])[0];
/// assert_eq!(finding.problem(), "the description is missing or empty");
/// assert_eq!(finding.fix(), "say in a sentence what the tool does");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    tool: String,
    place: String,
    pub(super) rule: &'static Rule,
    severity: Severity,
}

impl Finding {
    /// The tool's name; for a tool without one, `#` and its index in the list.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The path within the tool's definition, such as `inputSchema.properties.limit.format`.
    /// Empty for the definition as a whole.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What is wrong.
    pub fn problem(&self) -> &str {
        self.rule.problem
    }

    /// The hosts, clients and model providers that are affected.
    pub fn hosts(&self) -> &[&str] {
        self.rule.hosts
    }

    /// What to change.
    pub fn fix(&self) -> &str {
        self.rule.fix
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.tool)?;
        if !self.place.is_empty() {
            write!(f, " at {}", self.place)?;
        }
        let hosts = self.hosts().join(", ");
        write!(
            f,
            ": {} (affects {hosts}). Fix: {}.",
            self.problem(),
            self.fix()
        )
    }
}

#[derive(Default)]
pub(super) struct Report {
    pub(super) findings: Vec<Finding>,
    tool: String,
    /// Counts, by severity.
    in_tool: [usize; 2],
    in_all: [usize; 2],
    is_regraded: bool,
}

impl Report {
    pub(super) fn for_current_hosts() -> Self {
        Self {
            is_regraded: true,
            ..Self::default()
        }
    }

    pub(super) fn begin(&mut self, tool: String) {
        self.tool = tool;
        self.in_tool = [0; 2];
    }

    pub(super) fn is_full(&self, severity: Severity) -> bool {
        self.in_tool[severity as usize] >= MOST_PER_TOOL
            || self.in_all[severity as usize] >= MOST_IN_ALL
    }

    pub(super) fn add(&mut self, rule: &'static Rule, place: &str) {
        self.add_as(rule.severity, rule, place);
    }

    pub(super) fn add_as(&mut self, severity: Severity, rule: &'static Rule, place: &str) {
        let graded = match self.is_regraded {
            true => regrade(severity, rule, place),
            false => Some(severity),
        };
        let Some(severity) = graded.filter(|&severity| !self.is_full(severity)) else {
            return;
        };
        self.in_tool[severity as usize] += 1;
        self.in_all[severity as usize] += 1;
        self.findings.push(Finding {
            tool: self.tool.clone(),
            place: place.to_owned(),
            rule,
            severity,
        });
    }
}
