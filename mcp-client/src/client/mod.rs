//! The handle to one server.

mod builder;
mod relay;

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_core::internal::client::{
    completions, prompt_messages, resource_contents, tool_output,
};
use toolwright_core::{PromptMessage, ResourceContents, Revision, ToolOutput};

pub use builder::ClientBuilder;

use crate::connection::{Connection, ConnectionGuard};
use crate::error::ClientError;
use crate::event::Shutdown;
use crate::listing::{PromptInfo, ResourceInfo, ToolInfo};
use crate::negotiation;
use crate::request::{Reader, Request};
use crate::session::Session;
use crate::settings::Settings;
use crate::transport::{Target, Transport};

/// A connection to one server. Clones share it, and their requests run side by side.
///
/// Dropping the last clone ends the connection in the background; [`close`](Self::close) waits.
///
/// Any request can fail with a [`ClientError`], whose kind tells whether it may have run.
///
/// ```no_run
/// use toolwright::client::{Client, Transport};
/// use toolwright::serde_json::json;
///
/// # async fn example() -> toolwright::Result<()> {
/// let client = Client::connect(Transport::command("weather")).await?;
/// let forecast = client.call("forecast", json!({"city": "Oslo"})).await?;
/// println!("{}", forecast.text());
/// client.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client {
    session: Arc<Session>,
    guard: Arc<ConnectionGuard>,
}

impl Client {
    /// Connects with the default settings.
    pub async fn connect(transport: Transport) -> Result<Self, ClientError> {
        Self::builder().connect(transport).await
    }

    /// Starts a client with callbacks, limits or a fixed revision.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::new()
    }

    async fn open(
        settings: Arc<Settings>,
        target: &Target,
        started: &mut Option<Arc<Connection>>,
    ) -> Result<Self, ClientError> {
        let (guard, server) = negotiation::open(&settings, target, started).await?;
        let session = Arc::new(Session::new(Arc::clone(&guard), server));
        tokio::join!(session.set_log_level(), session.listen_to_lists());
        let guard = Arc::new(guard);
        Ok(Self { session, guard })
    }

    /// The revision that was agreed on.
    pub fn revision(&self) -> Revision {
        self.session.server.revision
    }

    /// What the server calls itself. Empty if it does not say.
    pub fn server_name(&self) -> &str {
        let name = self.session.server.info["name"].as_str();
        name.unwrap_or_default()
    }

    /// The server's own version. Empty if it does not say.
    pub fn server_version(&self) -> &str {
        let version = self.session.server.info["version"].as_str();
        version.unwrap_or_default()
    }

    /// The capabilities that the server declared.
    pub fn server_capabilities(&self) -> &Value {
        &self.session.server.capabilities
    }

    /// The server's advice to a model on how to use it.
    pub fn instructions(&self) -> Option<&str> {
        self.session.server.instructions.as_deref()
    }

    /// The id of the process that was started, if the server is one.
    pub fn process_id(&self) -> Option<u32> {
        self.session.connection.channel.process_id()
    }

    /// Every tool, from all pages.
    ///
    /// Over HTTP on 2026-07-28, tools with invalid `x-mcp-header` marks are logged and left out.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// for tool in client.tools().await? {
    ///     println!("{}: {}", tool.name(), tool.description().unwrap_or_default());
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn tools(&self) -> Result<Vec<ToolInfo>, ClientError> {
        let tools = self.tools_as_written().await?;
        Ok(tools.into_iter().map(|(tool, _)| tool).collect())
    }

    pub(crate) async fn tools_as_written(&self) -> Result<Vec<(ToolInfo, String)>, ClientError> {
        self.session.tools(None).await
    }

    /// Every resource, from all pages.
    pub async fn resources(&self) -> Result<Vec<ResourceInfo>, ClientError> {
        let entries = self.session.list("resources/list", "resources").await?;
        Ok(entries.into_iter().map(ResourceInfo).collect())
    }

    /// Every template of resources, from all pages.
    pub async fn resource_templates(&self) -> Result<Vec<ResourceInfo>, ClientError> {
        let (method, key) = ("resources/templates/list", "resourceTemplates");
        let entries = self.session.list(method, key).await?;
        Ok(entries.into_iter().map(ResourceInfo).collect())
    }

    /// Every prompt, from all pages.
    pub async fn prompts(&self) -> Result<Vec<PromptInfo>, ClientError> {
        let entries = self.session.list("prompts/list", "prompts").await?;
        Ok(entries.into_iter().map(PromptInfo).collect())
    }

    /// Calls a tool. A failure for the model is an output whose `is_error()` is true.
    ///
    /// A call that the server makes a task is followed to its result, and dropping it cancels the task.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// let output = client.call("add", json!({"a": 2, "b": 40})).await?;
    /// match output.is_error() {
    ///     true => eprintln!("the tool refused: {}", output.text()),
    ///     false => println!("{}", output.parse::<f64>()?),
    /// }
    /// # Ok(()) }
    /// ```
    pub fn call(&self, tool: &str, arguments: Value) -> Request<ToolOutput> {
        self.new_request("tools/call", named(tool, arguments), tool_output)
    }

    /// Reads a resource.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// for part in client.read("note://1").await? {
    ///     println!("{}", part.as_text().unwrap_or("(bytes)"));
    /// }
    /// # Ok(()) }
    /// ```
    pub fn read(&self, uri: &str) -> Request<Vec<ResourceContents>> {
        let params = json!({"uri": uri});
        self.new_request("resources/read", params, |json, mut budget| {
            budget.parse(&json).map(resource_contents)
        })
    }

    /// Gets a prompt. The protocol wants each of its arguments as a string.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// let messages = client.prompt("plan", json!({"city": "Oslo", "days": "2"})).await?;
    /// # Ok(()) }
    /// ```
    pub fn prompt(&self, name: &str, arguments: Value) -> Request<Vec<PromptMessage>> {
        self.new_request("prompts/get", named(name, arguments), |json, mut budget| {
            budget.parse(&json).map(prompt_messages)
        })
    }

    /// Suggests values for an argument of a prompt, given what has been typed of it.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// let cities = client
    ///     .complete_prompt("plan", "city", "Os")
    ///     .given(json!({"country": "Norway"}))
    ///     .await?;
    /// # Ok(()) }
    /// ```
    pub fn complete_prompt(&self, name: &str, argument: &str, typed: &str) -> Request<Vec<String>> {
        self.complete(json!({"type": "ref/prompt", "name": name}), argument, typed)
    }

    /// Suggests values for a variable of a resource template, given what has been typed of it.
    pub fn complete_resource(
        &self,
        template: &str,
        variable: &str,
        typed: &str,
    ) -> Request<Vec<String>> {
        let reference = json!({"type": "ref/resource", "uri": template});
        self.complete(reference, variable, typed)
    }

    fn complete(&self, reference: Value, name: &str, typed: &str) -> Request<Vec<String>> {
        let params = json!({"ref": reference, "argument": {"name": name, "value": typed}});
        self.new_request("completion/complete", params, |json, mut budget| {
            budget.parse(&json).map(completions)
        })
    }

    fn new_request<T>(&self, method: &str, params: Value, read: Reader<T>) -> Request<T> {
        Request::new(&self.session, &self.guard, method, params, read)
    }

    /// Asks for [`Event::ResourceUpdated`](crate::Event::ResourceUpdated) when `uri` changes.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example() -> toolwright::Result<()> {
    /// let client = Client::builder()
    ///     .on_event(|event| {
    ///         if let Event::ResourceUpdated(uri) = event {
    ///             eprintln!("read {uri:?} again");
    ///         }
    ///     })
    ///     .connect(Transport::command("note"))
    ///     .await?;
    /// client.subscribe("note://1").await?;
    /// # Ok(()) }
    /// ```
    pub async fn subscribe(&self, uri: &str) -> Result<(), ClientError> {
        self.session.subscribe(uri).await
    }

    /// Undoes [`subscribe`](Self::subscribe).
    pub async fn unsubscribe(&self, uri: &str) -> Result<(), ClientError> {
        self.session.unsubscribe(uri).await
    }

    /// Sends any request once, and gives its result as it is, `input_required` included.
    ///
    /// This is how to call the method of an extension. Keys that `params` already has in its
    /// `_meta` are kept, but for the progress token.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// if client.server_capabilities()["extensions"]["com.example/index"].is_object() {
    ///     let rebuilt = client.request("index/rebuild", json!({"folder": "docs"})).await?;
    /// }
    /// # Ok(()) }
    /// ```
    pub fn request(&self, method: &str, params: Value) -> Request<Value> {
        self.new_request(method, params, |json, mut budget| budget.parse(&json))
            .without_rounds()
    }

    /// Whether the connection has ended, so that every request fails.
    pub fn is_closed(&self) -> bool {
        self.session.connection.close_reason().is_some()
    }

    /// Waits until the connection ends, and says why it did.
    ///
    /// A process ends it by exiting. Only the client ends a connection to a URL.
    pub async fn closed(&self) -> ClientError {
        self.session.connection.ended().await
    }

    /// Ends the connection for every clone, fails its open requests, and waits for the process.
    ///
    /// Its stdin is closed; if it stays, it gets SIGTERM and then SIGKILL, as do its descendants.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// let shutdown = client.close().await;
    /// if !shutdown.is_clean() {
    ///     eprintln!("the server {shutdown}");
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn close(&self) -> Shutdown {
        self.session.connection.close().await
    }
}

fn named(name: &str, arguments: Value) -> Value {
    let mut params = json!({"name": name, "arguments": {}});
    if !arguments.is_null() {
        params["arguments"] = arguments;
    }
    params
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Client")
            .field("server", &self.server_name())
            .field("revision", &self.revision())
            .finish_non_exhaustive()
    }
}
