//! A call through a host, and its approval.

use std::fmt;
use std::time::Duration;

use serde_json::Value;
use toolwright_core::ToolOutput;
use toolwright_core::internal::BoxFuture;

use super::{Host, HostError, HostTool};
use crate::event::Progress;
use crate::question::{Question, Reply};
use crate::request::Request;

/// A call that waits for a yes or a no.
///
/// ```
/// # use toolwright::{client::*, serde_json::json};
/// let builder = Host::builder().on_approval(|call: Approval| async move {
///     call.tool().server() == "note" && call.arguments()["force"] != true
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Approval {
    tool: HostTool,
    arguments: Value,
}

impl Approval {
    /// The tool, with its server and its marks.
    pub fn tool(&self) -> &HostTool {
        &self.tool
    }

    /// The arguments, as they will be sent.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }
}

type Configure = Box<dyn FnOnce(Request<ToolOutput>) -> Request<ToolOutput> + Send>;

/// A call that is made when it is awaited. Dropping its future cancels it on the server.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(host: Host) -> toolwright::Result<()> {
/// let output = host
///     .call("poi__search", json!({"city": "Oslo"}))
///     .timeout(std::time::Duration::from_secs(5))
///     .await?;
/// # Ok(()) }
/// ```
#[must_use = "a call is made only when it is awaited"]
pub struct HostCall {
    host: Host,
    name: String,
    arguments: Value,
    /// Kept until the call is approved, since its server may be restarted meanwhile.
    settings: Vec<Configure>,
}

impl HostCall {
    pub(super) fn new(host: &Host, name: &str, arguments: Value) -> Self {
        Self {
            host: host.clone(),
            name: name.into(),
            arguments,
            settings: Vec::new(),
        }
    }

    /// How long the server may take, in place of its client's timeout. Approval is not counted.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(Box::new(move |request| request.timeout(timeout)))
    }

    /// Asks for progress. The callback must not block.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.with(Box::new(|request| request.on_progress(report)))
    }

    /// Answers this call's questions, as [`Request::on_question`] does.
    pub fn on_question<F>(self, ask: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        self.with(Box::new(|request| request.on_question(ask)))
    }

    /// Adds a key to the call's `_meta`, such as `traceparent`.
    pub fn meta(self, key: &str, value: impl Into<Value>) -> Self {
        let (key, value) = (key.to_owned(), value.into());
        self.with(Box::new(move |request| request.meta(&key, value)))
    }

    fn with(mut self, configure: Configure) -> Self {
        self.settings.push(configure);
        self
    }

    async fn run(self) -> Result<ToolOutput, HostError> {
        let (shared, name) = (&self.host.shared, self.name);
        let mut route = shared.table.borrow().route(&name)?;
        if route.0.needs_approval() {
            let Some(approve) = &shared.settings.approve else {
                return Err(HostError::NeedsApproval { name });
            };
            let (tool, arguments) = (route.0, self.arguments.clone());
            if !approve(Approval { tool, arguments }).await {
                return Err(HostError::Declined { name });
            }
            route = shared.table.borrow().route(&name)?;
        }

        let (tool, link) = route;
        let mut request = link.client.call(tool.own_name(), self.arguments);
        for configure in self.settings {
            request = configure(request);
        }
        let outcome = link.watch(request).await;
        outcome.map_err(|error| HostError::Failed {
            server: tool.server().into(),
            error,
        })
    }
}

impl IntoFuture for HostCall {
    type Output = Result<ToolOutput, HostError>;
    type IntoFuture = BoxFuture<Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl fmt::Debug for HostCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("HostCall")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
