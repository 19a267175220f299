//! Calling the tools that the user names, since only a call shows what a result is like.

use serde_json::{Map, Value, json};
use toolwright_client::Client;

use super::faults;
use super::inspect::quote;
use super::report::Finding;

#[derive(Clone)]
pub struct Call {
    tool: String,
    arguments: Map<String, Value>,
}

impl Call {
    /// Reads `TOOL`, or `TOOL=JSON`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (tool, arguments) = text.split_once('=').unwrap_or((text, "{}"));
        let arguments = serde_json::from_str(arguments)
            .map_err(|error| format!("the arguments must be a JSON object: {error}"))?;
        let tool = tool.into();
        Ok(Self { tool, arguments })
    }

    pub async fn judge(&self, client: &Client) -> Option<Finding> {
        let params = json!({"name": self.tool, "arguments": self.arguments});
        let finding = match client.request("tools/call", params).await {
            Err(error) => faults::CALL_FAILS.seen(error),
            Ok(result) => match result["resultType"].as_str() {
                Some("input_required" | "task") => return None,
                None | Some("complete") if result["content"].is_array() => return None,
                None | Some("complete") => faults::NO_CONTENT.seen(quote(&result.to_string())),
                Some(_) => {
                    faults::UNKNOWN_RESULT_TYPE.seen(quote(&result["resultType"].to_string()))
                }
            },
        };
        Some(finding.at(quote(&self.tool)))
    }
}
