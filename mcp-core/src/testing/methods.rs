//! A test client's methods for tools, resources and prompts.

use serde_json::{Value, json};

use super::TestClient;
use super::script::Scripted;
use crate::protocol::{Features, client};
use crate::values::PromptMessage;
use crate::values::ResourceContents;
use crate::values::ToolOutput;
use crate::wire::{RpcError, TreeBudget};

impl TestClient {
    /// Calls a tool. A failure for the model is an output whose `is_error()` is true.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// /// Halve a number.
    /// #[tool(read_only)]
    /// async fn halve(number: f64) -> f64 {
    ///     number / 2.0
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::new(server!().tool(halve));
    /// assert_eq!(client.call("halve", json!({"number": 5})).await?.parse::<f64>()?, 2.5);
    /// assert!(client.call("halve", json!({"number": "five"})).await?.is_error());
    /// # Ok(()) }
    /// ```
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<ToolOutput, RpcError> {
        let params = json!({"name": tool, "arguments": arguments});
        let json = Scripted(self, "tools/call").result(params).await?;
        client::tool_output(json, TreeBudget::new(usize::MAX))
            .map_err(|fault| RpcError::new(RpcError::PARSE_ERROR, format!("the result {fault}")))
    }

    /// Reads a resource.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// /// One note.
    /// #[resource(uri = "note://{id}")]
    /// async fn note(id: u64) -> String {
    ///     format!("note {id}")
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::new(server!().resource(note));
    /// assert_eq!(client.read("note://7").await?[0].as_text(), Some("note 7"));
    /// # Ok(()) }
    /// ```
    pub async fn read(&self, uri: &str) -> Result<Vec<ResourceContents>, RpcError> {
        self.request("resources/read", json!({"uri": uri}))
            .await
            .map(client::resource_contents)
    }

    /// Gets a prompt.
    pub async fn prompt(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<Vec<PromptMessage>, RpcError> {
        let params = json!({"name": name, "arguments": arguments});
        self.request("prompts/get", params)
            .await
            .map(client::prompt_messages)
    }

    /// Every tool as it is listed, from all pages.
    pub async fn tools(&self) -> Result<Vec<Value>, RpcError> {
        self.list("tools/list", "tools").await
    }

    /// Every resource as it is listed, from all pages.
    pub async fn resources(&self) -> Result<Vec<Value>, RpcError> {
        self.list("resources/list", "resources").await
    }

    /// Every resource template as it is listed, from all pages.
    pub async fn resource_templates(&self) -> Result<Vec<Value>, RpcError> {
        self.list("resources/templates/list", "resourceTemplates")
            .await
    }

    /// Every prompt as it is listed, from all pages.
    pub async fn prompts(&self) -> Result<Vec<Value>, RpcError> {
        self.list("prompts/list", "prompts").await
    }

    /// The suggestions for an argument of a prompt or a template, named as it is listed.
    pub async fn complete(
        &self,
        target: &str,
        argument: &str,
        typed: &str,
    ) -> Result<Vec<String>, RpcError> {
        let reference = match self.server().inner.templates.get(target) {
            Some(_) => json!({"type": "ref/resource", "uri": target}),
            None => json!({"type": "ref/prompt", "name": target}),
        };
        let params = json!({"ref": reference, "argument": {"name": argument, "value": typed}});
        self.request("completion/complete", params)
            .await
            .map(client::completions)
    }

    /// Asks to be notified when the resource at `uri` changes.
    pub fn subscribe(&self, uri: &str) {
        if Features::of(self.identity.revision).listen {
            self.send("subscriptions/listen", client::listen_to_resource(uri));
        } else {
            self.send("resources/subscribe", json!({"uri": uri}));
        }
    }

    async fn list(&self, method: &str, key: &str) -> Result<Vec<Value>, RpcError> {
        let (mut entries, mut params) = (Vec::new(), json!({}));
        loop {
            let mut page = self.request(method, params).await?;
            entries.extend(client::take_items(&mut page, key));
            let Some(cursor) = page.get("nextCursor") else {
                return Ok(entries);
            };
            params = json!({"cursor": cursor});
        }
    }
}
