//! What a handler knows about its request, and how it talks back.

mod context;
mod events;
mod peer;
mod sink;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use context::SlotGuard;
pub(crate) use context::{Context, Handshake, Texts};
pub use events::Amount;
pub use peer::{ClientInfo, TraceContext};
pub(crate) use sink::Sink;

use crate::error::BuildError;
use crate::protocol::{RequestMeta, Revision};
use crate::server::{Prompts, Resources, Server, Tools};
use crate::state::{State, StateType};
use crate::values::Caller;
use crate::wire::{self, Raw, TreeBudget};

/// The request that a handler is serving. Take it as a parameter; it is not part of the schema.
///
/// Clones are cheap. Once the request has ended, nothing more is sent through any of them.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// /// Remove this tool, which is meant to run once.
/// #[tool]
/// async fn set_up(ctx: Ctx) {
///     ctx.tools().remove("set_up");
/// }
///
/// let client = TestClient::new(server!().tool(set_up));
/// client.call("set_up", json!({})).await?;
/// assert!(client.tools().await?.is_empty());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Ctx {
    pub(crate) sink: Arc<dyn Sink>,
    overrides: Option<Arc<Overrides>>,
}

/// What a handler sees differently from its request. Most calls have none, and carry one pointer.
#[derive(Clone, Default)]
struct Overrides {
    /// The server that a mounted tool comes from, or the server within a merged entry's group.
    home: Option<Server>,
    /// The arguments that middleware has put in place of the caller's.
    arguments: Option<Arc<str>>,
}

impl Ctx {
    /// A context with no client, to call a handler directly in a test.
    ///
    /// Progress and log messages go nowhere, and questions fail as unsupported.
    ///
    /// ```
    /// # use toolwright::{prelude::*, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// Count some words.
    /// #[tool(read_only)]
    /// async fn count(ctx: Ctx, text: String) -> usize {
    ///     ctx.progress(0, None, "counting").await;
    ///     text.split_whitespace().count()
    /// }
    ///
    /// assert_eq!(count(Ctx::detached(), "two words".into()).await, 2);
    /// # Ok(()) }
    /// ```
    pub fn detached() -> Self {
        let server = Server::builder("detached", "0").without_entries();
        Self::new(Arc::new(Context::new(server)))
    }

    /// The server that the handler belongs to.
    pub fn server(&self) -> &Server {
        let home = self.overrides.as_ref().and_then(|all| all.home.as_ref());
        home.unwrap_or_else(|| &self.context().server)
    }

    /// The server's tool table.
    pub fn tools(&self) -> Tools<'_> {
        self.server().tools()
    }

    /// The server's resource table.
    pub fn resources(&self) -> Resources<'_> {
        self.server().resources()
    }

    /// The server's prompt table.
    pub fn prompts(&self) -> Prompts<'_> {
        self.server().prompts()
    }

    /// The server's state of this type, for handlers that cannot take it as a parameter.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::NoArguments;
    ///
    /// let answer = Tool::builder("answer")
    ///     .description("Give the answer.")
    ///     .needs_state::<u8>()
    ///     .handler(|ctx, _: NoArguments| async move { Ok(*ctx.state::<u8>()?) });
    ///
    /// let client = TestClient::new(server!().state(42_u8).tool(answer));
    /// assert_eq!(client.call("answer", json!({})).await?.text(), "42");
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the server was given none.
    pub fn state<T: ?Sized + Send + Sync + 'static>(&self) -> Result<State<T>, BuildError> {
        let missing = || BuildError::new(format!("the handler {}", StateType::of::<T>().missing()));
        self.server().state().ok_or_else(missing)
    }

    /// Whether nobody waits for the result any more: the call was cancelled, timed out or ended.
    ///
    /// An async handler is simply dropped then. Blocking work should check this now and again.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Add up the numbers below a limit.
    /// #[tool(read_only)]
    /// fn sum(ctx: Ctx, below: u32) -> u64 {
    ///     (0..below).take_while(|_| !ctx.is_cancelled()).map(u64::from).sum()
    /// }
    /// ```
    pub fn is_cancelled(&self) -> bool {
        self.context().is_over()
    }

    /// Completes when [`is_cancelled`](Self::is_cancelled) becomes true, for spawned work.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use toolwright::tokio;
    ///
    /// /// Build the project.
    /// #[tool]
    /// async fn build(ctx: Ctx) {
    ///     tokio::spawn(async move {
    ///         ctx.cancelled().await;
    ///         eprintln!("the call is over, so its files can go");
    ///     });
    /// }
    /// ```
    pub async fn cancelled(&self) {
        self.context().ended().await;
    }

    /// The revision that this request is served in.
    pub fn revision(&self) -> Revision {
        self.context().revision
    }

    /// What the client says about itself.
    pub fn client(&self) -> ClientInfo {
        let context = self.context();
        let meta = RequestMeta::parse(context.meta()).unwrap_or_default();
        let (info, capabilities) = match &context.handshake {
            Some(handshake) => (Some(&*handshake.info), Some(&*handshake.capabilities)),
            None => (
                meta.client_info.map(Raw::get),
                meta.capabilities.map(Raw::get),
            ),
        };
        let mut budget = TreeBudget::SMALL;
        let mut read =
            |json: Option<&str>| budget.parse(json.unwrap_or("null")).unwrap_or_default();
        ClientInfo {
            info: read(info),
            capabilities: read(capabilities),
            revision: self.revision(),
        }
    }

    /// Who is calling, if the transport verified a token.
    pub fn caller(&self) -> Option<&Caller> {
        self.context().access.caller()
    }

    /// A key of the request's `_meta`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// Say which job this call is for.
    /// #[tool(read_only)]
    /// async fn job(ctx: Ctx) -> String {
    ///     ctx.meta("com.example/job").unwrap_or_default().to_string()
    /// }
    ///
    /// let params = json!({"name": "job", "_meta": {"com.example/job": 12}});
    /// let result = TestClient::new(server!().tool(job)).request("tools/call", params).await?;
    /// assert_eq!(result["content"][0]["text"], "12");
    /// # Ok(()) }
    /// ```
    pub fn meta(&self, key: &str) -> Option<Value> {
        let value = wire::member(self.context().meta()?, key)?;
        { TreeBudget::SMALL }.parse(value.get()).ok()
    }

    /// The W3C trace context that the client sent, unless its `traceparent` is malformed.
    pub fn trace_context(&self) -> Option<TraceContext> {
        TraceContext::of(self.context().meta()?)
    }

    /// Runs `work` on the blocking pool, and passes on its panic if it has one.
    ///
    /// The call keeps its slot until the work returns, even if it is cancelled.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Measure the log.
    /// #[tool(read_only)]
    /// async fn log_size(ctx: Ctx) -> Result<u64> {
    ///     Ok(ctx.blocking(|| std::fs::metadata("app.log")).await?.len())
    /// }
    /// ```
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let slot = SlotGuard::share(&self.sink);
        let thread = match self.sink.threads() {
            Some(threads) => threads.acquire_owned().await.ok(),
            None => None,
        };
        on_blocking_pool(move || {
            let _held = (slot, thread);
            work()
        })
        .await
    }

    pub(crate) fn new(sink: Arc<dyn Sink>) -> Self {
        Self {
            sink,
            overrides: None,
        }
    }

    pub(crate) fn context(&self) -> &Context {
        self.sink.context()
    }

    pub(crate) fn on(mut self, home: Server) -> Self {
        Arc::make_mut(self.overrides.get_or_insert_default()).home = Some(home);
        self
    }

    pub(crate) fn with_arguments(mut self, arguments: Arc<str>) -> Self {
        Arc::make_mut(self.overrides.get_or_insert_default()).arguments = Some(arguments);
        self
    }

    pub(crate) fn target(&self) -> &str {
        self.context().target()
    }

    #[inline]
    pub(crate) fn raw_arguments(&self) -> &str {
        let replaced = self
            .overrides
            .as_ref()
            .and_then(|all| all.arguments.as_deref());
        replaced.unwrap_or_else(|| self.context().arguments())
    }
}

impl fmt::Debug for Ctx {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Ctx")
            .field("target", &self.target())
            .finish_non_exhaustive()
    }
}

/// What the transport attached to the request.
pub fn attachment<T: Any>(ctx: &Ctx) -> Option<&T> {
    ctx.context().attachment.as_ref()?.downcast_ref()
}

/// Runs `work` on the blocking pool, unless the future is dropped before its turn.
pub async fn on_blocking_pool<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    struct AbortOnDrop<T>(tokio::task::JoinHandle<T>);

    impl<T> Drop for AbortOnDrop<T> {
        fn drop(&mut self) {
            self.0.abort();
        }
    }

    let span = tracing::Span::current();
    let mut task = AbortOnDrop(tokio::task::spawn_blocking(move || span.in_scope(work)));
    match (&mut task.0)
        .await
        .map_err(tokio::task::JoinError::try_into_panic)
    {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future.
        Err(Err(_)) => std::future::pending().await,
    }
}
