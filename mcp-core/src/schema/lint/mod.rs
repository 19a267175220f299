//! Finds what real hosts refuse in a list of tools, whichever server it came from.
//!
//! The specification allows more than hosts accept, and one schema that a host dislikes often
//! hides the whole server. Most of the rules come from public bug reports against those hosts.
//!
//! To keep your own server clean, run the lint in a test:
//!
//! ```
//! use toolwright::{lint, prelude::*, testing::TestClient, tokio};
//!
//! /// Add two numbers.
//! #[tool]
//! async fn add(a: i64, b: i64) -> i64 { a + b }
//!
//! # #[tokio::main] async fn main() -> Result<()> {
//! let tools = TestClient::new(server!().tool(add)).tools().await?;
//! assert_eq!(lint::check(&tools), []);
//! # Ok(()) }
//! ```

mod apps;
mod current_hosts;
mod references;
mod report;
mod rules;
mod schemas;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde_json::Value;

pub use self::apps::check_apps;
pub use self::report::Finding;
use self::report::{Report, quote};
pub use self::rules::Severity;
use self::schemas::{Side, is_portable_name};

/// Checks the `tools` array of a `tools/list` result.
///
/// Any JSON is safe to pass. Findings come in the order of the tools. At most 100 errors and 100
/// warnings are reported for a tool, and 10,000 of each for the list.
///
/// ```
/// use toolwright::lint::{self, Severity};
/// use toolwright::serde_json::json;
///
/// let findings = lint::check(&[json!({
///     "name": "search",
///     "description": "Find places.",
///     "inputSchema": {"type": "object", "properties": {"limit": {"type": "integer", "format": "uint32"}}},
/// })]);
/// assert_eq!(findings[0].place(), "inputSchema.properties.limit.format");
/// assert_eq!(findings[0].severity(), Severity::Error);
/// ```
pub fn check(tools: &[Value]) -> Vec<Finding> {
    check_into(Report::default(), tools)
}

/// [`check`], where only what fails in a current host is an error.
#[doc(hidden)]
pub fn check_for_current_hosts(tools: &[Value]) -> Vec<Finding> {
    check_into(Report::for_current_hosts(), tools)
}

fn check_into(mut report: Report, tools: &[Value]) -> Vec<Finding> {
    let mut names = HashSet::new();
    for (index, tool) in tools.iter().enumerate() {
        let name = tool["name"].as_str().filter(|name| !name.is_empty());
        report.begin(name.map_or_else(|| format!("#{index}"), quote));
        if report.is_full(Severity::Error) {
            break;
        }
        if !tool.is_object() {
            report.add(&rules::NOT_A_TOOL, "");
            continue;
        }
        match name {
            None => report.add(&rules::NO_NAME, "name"),
            Some(name) if !names.insert(name) => report.add(&rules::DUPLICATE_NAME, "name"),
            Some(name) if !is_portable_name(name, "_-") => report.add(&rules::ODD_NAME, "name"),
            Some(_) => {}
        }
        if tool["description"]
            .as_str()
            .is_none_or(|text| text.trim().is_empty())
        {
            report.add(&rules::NO_DESCRIPTION, "description");
        }
        schemas::check(&tool["inputSchema"], Side::Input, &mut report);
        if let Some(schema) = tool.get("outputSchema") {
            schemas::check(schema, Side::Output, &mut report);
        }
    }
    report.findings
}
