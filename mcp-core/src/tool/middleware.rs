//! Code that runs around tool calls.

use std::sync::Arc;

use serde_json::Value;

use super::{Tool, ToolOutput};
use crate::ctx::Ctx;
use crate::error::Result;
use crate::server::Listed as _;
use crate::server::group::{Group, map_error};
use crate::sync::BoxFuture;
use crate::values::Entry;

/// Runs around tool calls: for a whole server, or for one tool.
///
/// Any `async fn(Call) -> Result<ToolOutput>` is one.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::{Call, Middleware};
///
/// struct Closed { until: &'static str }
///
/// impl Middleware for Closed {
///     async fn handle(&self, call: Call) -> Result<ToolOutput> {
///         Err(Error::tool(format!("`{}` is off until {}.", call.name(), self.until)))
///     }
/// }
///
/// # /// Do nothing.
/// # #[tool] async fn rest() {}
/// let client = TestClient::new(server!().tool(rest).middleware(Closed { until: "noon" }));
/// assert_eq!(client.call("rest", json!({})).await?.text(), "`rest` is off until noon.");
/// # Ok(()) }
/// ```
pub trait Middleware: Send + Sync + 'static {
    /// Handles one call, usually by awaiting [`Call::run`].
    fn handle(&self, call: Call) -> impl Future<Output = Result<ToolOutput>> + Send;
}

impl<Function, Running> Middleware for Function
where
    Function: Fn(Call) -> Running + Send + Sync + 'static,
    Running: Future<Output = Result<ToolOutput>> + Send,
{
    fn handle(&self, call: Call) -> impl Future<Output = Result<ToolOutput>> + Send {
        self(call)
    }
}

pub(crate) type Layer = Arc<dyn Fn(Call) -> BoxFuture<Result<ToolOutput>> + Send + Sync>;

pub(crate) fn layer(middleware: impl Middleware) -> Layer {
    let middleware = Arc::new(middleware);
    Arc::new(move |call| {
        let middleware = Arc::clone(&middleware);
        Box::pin(async move { middleware.handle(call).await })
    })
}

/// A layer after which a call has the state and the error maps of `group`.
pub(super) fn entering(group: Arc<Group>) -> Layer {
    let merged = Some(group);
    Arc::new(move |mut call| {
        let server = call.ctx.server().within(&merged);
        call.ctx = call.ctx.on(server);
        call.advance()
    })
}

/// A tool call on its way through the middleware. Run a clone to try it more than once.
///
/// ```
/// # use toolwright::prelude::*;
/// use toolwright::Call;
///
/// async fn retry_once(call: Call) -> Result<ToolOutput> {
///     match call.clone().run().await {
///         Err(error) if !error.is_tool_error() => call.run().await,
///         outcome => outcome,
///     }
/// }
///
/// let server = server!().middleware(retry_once);
/// ```
#[derive(Clone, Debug)]
pub struct Call {
    ctx: Ctx,
    pub(super) tool: Arc<Tool>,
    layers_passed: usize,
}

impl Call {
    #[inline]
    pub(crate) fn start(ctx: Ctx, tool: Arc<Tool>) -> BoxFuture<Result<ToolOutput>> {
        Self {
            ctx,
            tool,
            layers_passed: 0,
        }
        .advance()
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// The tool as a rule of visibility sees it, with its hints and scopes.
    ///
    /// ```
    /// # use toolwright::{Call, prelude::*};
    /// async fn read_only_mode(call: Call) -> Result<ToolOutput> {
    ///     match call.entry().is_read_only() {
    ///         true => call.run().await,
    ///         false => Err(Error::tool("The notes cannot be changed just now.")),
    ///     }
    /// }
    /// # server!().middleware(read_only_mode);
    /// ```
    pub fn entry(&self) -> Entry<'_> {
        self.tool.entry()
    }

    /// The arguments as they arrived, or as middleware replaced them, before any coercion or check.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use toolwright::Call;
    ///
    /// async fn keep_out(call: Call) -> Result<ToolOutput> {
    ///     if call.arguments()["table"] == "salaries" {
    ///         return Err(Error::tool("That table is not for you."));
    ///     }
    ///     call.run().await
    /// }
    /// ```
    pub fn arguments(&self) -> Value {
        // A tool reads an object out of a string, so a guard must see into it too.
        match self.ctx.raw_arguments().parse().unwrap_or_default() {
            Value::String(text) => text.parse().unwrap_or(Value::String(text)),
            arguments => arguments,
        }
    }

    /// Replaces the arguments, for the remaining middleware and the tool.
    ///
    /// They are coerced and checked as if the caller had sent them, and a confirmation shows them.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::Call;
    ///
    /// async fn default_to_paris(call: Call) -> Result<ToolOutput> {
    ///     let mut arguments = call.arguments();
    ///     if let Some(arguments) = arguments.as_object_mut() {
    ///         arguments.entry("city").or_insert("Paris".into());
    ///     }
    ///     call.with_arguments(arguments).run().await
    /// }
    ///
    /// # /// Name a city.
    /// # #[tool] async fn locate(city: String) -> String { city }
    /// let client = TestClient::new(server!().tool(locate).middleware(default_to_paris));
    /// assert_eq!(client.call("locate", json!({})).await?.text(), "Paris");
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn with_arguments(mut self, arguments: Value) -> Self {
        self.ctx = self.ctx.with_arguments(arguments.to_string().into());
        self
    }

    /// The request's context.
    pub fn ctx(&self) -> &Ctx {
        &self.ctx
    }

    /// Runs the remaining middleware, then the tool.
    ///
    /// # Errors
    /// Whatever they fail with. A refusal of the arguments is a [tool error](crate::Error::tool) too.
    pub async fn run(self) -> Result<ToolOutput> {
        self.advance().await
    }

    #[inline]
    fn advance(self) -> BoxFuture<Result<ToolOutput>> {
        let server = self.ctx.server();
        match server.group().error_maps.is_empty() {
            true => self.run_next(),
            false => map_error(server.clone(), self.run_next()),
        }
    }

    #[inline]
    fn run_next(mut self) -> BoxFuture<Result<ToolOutput>> {
        let server = &self.ctx.server().inner;
        let mut layers = server.group.layers.iter().chain(&self.tool.layers);
        match layers.nth(self.layers_passed).cloned() {
            Some(layer) => {
                self.layers_passed += 1;
                layer(self)
            }
            None => (self.tool.handler)(self.ctx),
        }
    }
}
