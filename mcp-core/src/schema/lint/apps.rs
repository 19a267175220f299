//! The links from tools to the pages of their apps.

use std::collections::HashMap;

use serde_json::Value;

use super::report::{Finding, Report, quote};
use super::rules;
use crate::apps::{MIME_TYPE, SCHEME, link};

/// Checks that each tool with an app links to a page that hosts can show.
///
/// `resources` are the server's listings. A server need not list its pages, so the contents that
/// `resources/read` gives may stand among them.
///
/// ```
/// use toolwright::{lint, serde_json::json};
///
/// let tools = [json!({"name": "sales", "_meta": {"ui": {"resourceUri": "ui://chart"}}})];
/// let page = json!({"uri": "ui://chart", "mimeType": "text/html;profile=mcp-app"});
/// assert_eq!(lint::check_apps(&tools, &[page]), []);
/// assert_eq!(lint::check_apps(&tools, &[])[0].place(), "_meta.ui.resourceUri");
/// ```
pub fn check_apps(tools: &[Value], resources: &[Value]) -> Vec<Finding> {
    let types: HashMap<_, _> = (resources.iter())
        .map(|resource| (resource["uri"].as_str(), &resource["mimeType"]))
        .collect();
    let mut report = Report::default();
    for tool in tools {
        let Some(uri) = link(tool) else { continue };
        let rule = match types.get(&Some(uri)) {
            _ if !uri.starts_with(SCHEME) => &rules::APP_SCHEME,
            None => &rules::APP_MISSING,
            Some(&kind) if kind != MIME_TYPE => &rules::APP_TYPE,
            Some(_) => continue,
        };
        report.begin(quote(tool["name"].as_str().unwrap_or_default()));
        report.add(rule, "_meta.ui.resourceUri");
    }
    report.findings
}
