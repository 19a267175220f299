//! Asking one connection what a host asks on connecting, and judging the answers.

use std::collections::HashSet;

use serde_json::{Value, json};
use toolwright_client::{Client, ClientError, ErrorKind, ToolInfo};
use toolwright_core::internal::headers::mirrored_arguments;
use toolwright_core::internal::{Features, clip, printable};
use toolwright_core::{RpcError, lint};

use super::report::Finding;
use super::{apps, faults, schemas};
use crate::schema::array;

/// As many as the lint gives of its own errors.
const MOST_INVALID: usize = 10_000;

#[derive(Default)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    pub tool_count: usize,
    /// A request timed out.
    pub has_hung: bool,
}

impl Inspection {
    pub async fn of(client: &Client) -> Self {
        let mut inspection = Self::default();
        let declares = |capability: &str| client.server_capabilities()[capability].is_object();
        let tools = client.tools().await;
        let lists = [
            (
                "server/discover",
                !Features::of(client.revision()).handshake,
            ),
            ("tools/list", declares("tools") && tools.is_ok()),
            ("prompts/list", declares("prompts")),
            ("resources/list", declares("resources")),
            ("resources/templates/list", declares("resources")),
        ];
        match tools {
            Ok(tools) => {
                inspection.tool_count = tools.len();
                let tools: Vec<_> = tools.into_iter().map(ToolInfo::into_json).collect();
                inspection.findings = of_tools(client, &tools);
                match apps::of_links(client, &tools).await {
                    Ok(findings) => inspection.findings.extend(findings),
                    Err(error) => inspection.failed("resources/read", &error),
                }
            }
            Err(error) => inspection.failed("tools/list", &error),
        }
        for (method, is_offered) in lists {
            // After a hang or an exit, the rest would fail for that same cause.
            if is_offered && !inspection.has_hung && !client.is_closed() {
                inspection.first_page(client, method).await;
            }
        }
        inspection
    }

    /// Looks at what the client would smooth over.
    async fn first_page(&mut self, client: &Client, method: &str) {
        let page = match client.request(method, json!({})).await {
            Ok(page) => page,
            Err(error) => return self.failed(method, &error),
        };
        let paging = of_cursor(client, method, &page["nextCursor"]).await;
        self.findings.extend(paging);
        if Features::of(client.revision()).cache_hints {
            self.findings.extend(of_stateless_page(method, &page));
        }
    }

    fn failed(&mut self, method: &str, error: &ClientError) {
        self.has_hung |= error.kind() == ErrorKind::Timeout;
        // Templates have no capability, so this is how a server says that it has none.
        let is_unknown = error.rpc().map(RpcError::code) == Some(RpcError::METHOD_NOT_FOUND);
        if !(is_unknown && method == "resources/templates/list") {
            self.findings
                .push(faults::LIST_FAILS.seen(error).at(method));
        }
    }
}

async fn of_cursor(client: &Client, method: &str, cursor: &Value) -> Option<Finding> {
    if cursor.as_str()?.is_empty() {
        return Some(faults::EMPTY_CURSOR.found().at(method));
    }
    match client.request(method, json!({"cursor": cursor})).await {
        Ok(next) if next["nextCursor"] == *cursor => Some(faults::ENDLESS_LIST.found().at(method)),
        _ => (method == "tools/list").then(|| faults::PAGED.found()),
    }
}

fn of_stateless_page(method: &str, page: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    let has_lifetime = page["ttlMs"]
        .as_f64()
        .is_some_and(|ttl| ttl >= 0.0 && ttl.fract() == 0.0);
    if !has_lifetime || !matches!(page["cacheScope"].as_str(), Some("public" | "private")) {
        findings.push(faults::NO_CACHE_HINTS.found().at(method));
    }
    match &page["resultType"] {
        kind if kind == "complete" => {}
        Value::Null => findings.push(faults::NO_RESULT_TYPE.found().at(method)),
        kind => findings.push(
            faults::UNKNOWN_RESULT_TYPE
                .seen(quote(&kind.to_string()))
                .at(method),
        ),
    }
    for tool in array(&page["tools"]) {
        if let Err(mistake) = mirrored_arguments(&tool["inputSchema"]) {
            let name = quote(tool["name"].as_str().unwrap_or_default());
            findings.push(faults::BAD_HEADER_MARK.seen(quote(&mistake)).at(name));
        }
    }
    findings
}

fn of_tools(client: &Client, tools: &[Value]) -> Vec<Finding> {
    let mut findings = Vec::new();
    if tools.is_empty() {
        findings.push(faults::NO_TOOLS.found());
    } else if !client.server_capabilities()["tools"].is_object() {
        findings.push(faults::UNDECLARED_TOOLS.found());
    }
    // A server may show a newer host what only older ones refuse.
    let features = Features::of(client.revision());
    let is_older = |host: &&str| features.any_output_schema && host.ends_with("before 2026-07-28");
    let linted = lint::check_for_current_hosts(tools);
    let applying = linted
        .iter()
        .filter(|found| !found.hosts().iter().all(is_older));
    findings.extend(applying.map(Finding::from));
    // A place that the lint has refused needs no second reason.
    let refused: HashSet<_> = findings.iter().filter_map(Finding::refused_place).collect();
    let invalid = tools.iter().flat_map(schemas::of_tool);
    let is_new = |found: &Finding| !found.refused_place().is_some_and(|it| refused.contains(it));
    let invalid: Vec<_> = invalid.filter(is_new).take(MOST_INVALID).collect();
    findings.extend(invalid);
    findings
}

/// A server's text, for one line of the report.
pub fn quote(text: &str) -> String {
    printable(&clip(text, 200))
}
