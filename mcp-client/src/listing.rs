//! The entries of a server's lists.

use serde_json::Value;
use toolwright_core::ToolOutput;
use toolwright_core::internal::client::structured_text;
use toolwright_core::internal::{Invalid, validate};

use crate::error::{ClientError, excerpt};

/// A tool, as its server lists it.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// for tool in client.tools().await?.iter().filter(|tool| tool.is_read_only()) {
///     println!("{} takes {}", tool.name(), tool.input_schema());
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ToolInfo(pub(crate) Value);

/// A resource or a template of resources, as its server lists it.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// for resource in client.resources().await? {
///     let contents = client.read(resource.uri()).await?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceInfo(pub(crate) Value);

/// A prompt, as its server lists it.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// for prompt in client.prompts().await? {
///     println!("{} has {} arguments", prompt.name(), prompt.arguments().len());
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PromptInfo(pub(crate) Value);

macro_rules! described {
    ($($entry:ident),*) => {$(
        impl $entry {
            /// The name for programs. Empty if the server gave none.
            pub fn name(&self) -> &str {
                self.0["name"].as_str().unwrap_or_default()
            }

            /// The name for people.
            pub fn title(&self) -> Option<&str> {
                self.0["title"].as_str().or(self.0["annotations"]["title"].as_str())
            }

            /// What it is for.
            pub fn description(&self) -> Option<&str> {
                self.0["description"].as_str()
            }

            /// The whole entry, as it came.
            pub fn as_json(&self) -> &Value {
                &self.0
            }

            /// Takes the whole entry.
            pub fn into_json(self) -> Value {
                self.0
            }
        }
    )*};
}
described!(ToolInfo, ResourceInfo, PromptInfo);

impl ToolInfo {
    /// The JSON Schema of its arguments. Null if the server gave none.
    pub fn input_schema(&self) -> &Value {
        &self.0["inputSchema"]
    }

    /// The JSON Schema of its structured result.
    pub fn output_schema(&self) -> Option<&Value> {
        Some(&self.0["outputSchema"]).filter(|schema| !schema.is_null())
    }

    /// Holds a result against the output schema. A tool error passes, as does a tool without one.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client, tool: ToolInfo) -> toolwright::Result<()> {
    /// let output = client.call(tool.name(), json!({"city": "Oslo"})).await?;
    /// tool.check_output(&output)?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If `structuredContent` is missing or does not fit, with each place that does not. Also if
    /// there is no verdict, as for a schema that refers to another document: nothing is fetched.
    pub fn check_output(&self, output: &ToolOutput) -> Result<(), ClientError> {
        let Some(schema) = self.output_schema().filter(|_| !output.is_error()) else {
            return Ok(());
        };
        // The client reads a null as absent.
        let json = structured_text(output);
        let fault = match (json, validate(schema, json.unwrap_or("null"))) {
            (_, Ok(())) => return Ok(()),
            (None, _) => "has no `structuredContent`, which its output schema promises".into(),
            (_, Err(Invalid::Faults(faults))) => {
                format!("does not fit its output schema:\n{faults}")
            }
            (_, Err(Invalid::Unchecked(why))) => {
                format!(
                    "cannot be held against its output schema: {}",
                    excerpt(&why)
                )
            }
        };
        let tool = excerpt(self.name());
        Err(ClientError::bad_result(format!("of `{tool}` {fault}")))
    }

    /// Whether it is marked as changing nothing. That is only the server's word.
    pub fn is_read_only(&self) -> bool {
        self.0["annotations"]["readOnlyHint"] == true
    }

    /// Whether it may destroy something, as any write may that is not marked otherwise.
    pub fn is_destructive(&self) -> bool {
        !self.is_read_only() && self.0["annotations"]["destructiveHint"] != false
    }
}

impl ResourceInfo {
    /// Its URI, or for a template the pattern of its URIs.
    pub fn uri(&self) -> &str {
        let uri = self.0["uri"].as_str().or(self.0["uriTemplate"].as_str());
        uri.unwrap_or_default()
    }

    /// The type of its contents.
    pub fn mime_type(&self) -> Option<&str> {
        self.0["mimeType"].as_str()
    }
}

impl PromptInfo {
    /// Its arguments, each with a `name`, and perhaps a `description` and `required`.
    pub fn arguments(&self) -> &[Value] {
        self.0["arguments"].as_array().map_or(&[], Vec::as_slice)
    }
}
