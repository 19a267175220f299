//! A client's settings.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolwright_core::{LogLevel, Revision};

use super::Client;
use crate::connection::Connection;
use crate::error::{ClientError, ErrorKind};
use crate::event::{Direction, Event};
use crate::question::{self, Question, Reply};
use crate::settings::Settings;
use crate::transport::Transport;

/// Sets up a [`Client`]. Clone it to connect to several servers alike.
///
/// The callbacks that are not async run on the task that reads from the server, in the order of
/// its messages, and must not block.
///
/// ```no_run
/// use std::time::Duration;
/// use toolwright::client::{Client, Transport};
///
/// # async fn example() -> toolwright::Result<()> {
/// let client = Client::builder()
///     .info("planner", "1.0.0")
///     .timeout(Duration::from_secs(20))
///     .connect(Transport::command("weather"))
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "finish with `connect`"]
pub struct ClientBuilder(pub(super) Settings);

impl ClientBuilder {
    pub(super) fn new() -> Self {
        Self(Settings::default())
    }

    /// Sets the name and version that servers are told.
    pub fn info(mut self, name: &str, version: &str) -> Self {
        self.0.info = json!({"name": name, "version": version});
        self
    }

    /// Asks for this revision instead of finding the server's era.
    ///
    /// A server may answer a handshake with another one: see [`Client::revision`].
    pub fn revision(mut self, revision: Revision) -> Self {
        self.0.revision = Some(revision);
        self
    }

    /// Sets how long a request may take, not counting its questions. The default is 60 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout = timeout;
        self
    }

    /// Sets how long a server may take to start and say what it is. The default is the timeout.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.0.connect_timeout = Some(timeout);
        self
    }

    /// Sets how long `server/discover` may go unanswered before `initialize` is tried too.
    ///
    /// The default is 5 s. It is never more than half of the time to connect.
    pub fn probe_timeout(mut self, timeout: Duration) -> Self {
        self.0.probe_timeout = timeout;
        self
    }

    /// Sets how long a process has to exit after its stdin closes, and again after SIGTERM.
    /// The default is 2 s.
    pub fn shutdown_grace(mut self, grace: Duration) -> Self {
        self.0.shutdown_grace = grace;
        self
    }

    /// Sets the size of the longest message, and of all pages of a list. The default is 16 MiB.
    pub fn max_message_bytes(mut self, bytes: usize) -> Self {
        self.0.max_message_bytes = bytes;
        self
    }

    /// Declares these capabilities, such as `json!({"elicitation": {}, "sampling": {}})`.
    ///
    /// Otherwise the client declares forms if it has a question handler, and else nothing.
    /// A question of a kind that was not declared never reaches a handler. Calls declare tasks
    /// too, where the server has them, unless this names its own `extensions`.
    pub fn capabilities(mut self, capabilities: Value) -> Self {
        self.0.capabilities = Some(capabilities);
        self
    }

    /// Asks for log messages of this level and above. They come as [`Event::Log`].
    pub fn log_level(mut self, level: LogLevel) -> Self {
        self.0.log_level = Some(level);
        self
    }

    /// Answers the server's questions, in either era, for requests with no handler of their own.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example() -> toolwright::Result<()> {
    /// # async fn user_agrees(_: &str) -> bool { false }
    /// let client = Client::builder()
    ///     .on_question(|question: Question| async move {
    ///         match user_agrees(question.message()).await {
    ///             true => Reply::confirm(),
    ///             false => Reply::decline(),
    ///         }
    ///     })
    ///     .connect(Transport::command("poi"))
    ///     .await?;
    /// # Ok(()) }
    /// ```
    pub fn on_question<F>(mut self, ask: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        self.0.on_question = Some(question::handler(ask));
        self
    }

    /// Receives every [`Event`]. With this set, the client listens for changes to the lists.
    pub fn on_event(mut self, callback: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.0.on_event = Some(Arc::new(callback));
        self
    }

    /// Sees every message as it is sent or received, junk included. Headers are not shown.
    ///
    /// ```
    /// # use toolwright::{client::*, serde_json::json};
    /// let traced = Client::builder().on_wire(|direction, message| match direction {
    ///     Direction::Sent => eprintln!("-> {message:?}"),
    ///     Direction::Received => eprintln!("<- {message:?}"),
    /// });
    /// ```
    pub fn on_wire(mut self, callback: impl Fn(Direction, &str) + Send + Sync + 'static) -> Self {
        self.0.on_wire = Some(Arc::new(callback));
        self
    }

    /// Starts or reaches the server, and agrees on a revision.
    ///
    /// It needs a tokio runtime with I/O and time enabled.
    ///
    /// # Errors
    /// If the server cannot be started or reached, does not answer in time, or shares no revision.
    pub async fn connect(self, transport: Transport) -> Result<Client, ClientError> {
        self.connect_tracked(transport, &mut None).await
    }

    /// Leaves the connection in `started`, for whoever drops this future and must await its end.
    pub(crate) async fn connect_tracked(
        self,
        transport: Transport,
        started: &mut Option<Arc<Connection>>,
    ) -> Result<Client, ClientError> {
        let target = transport
            .into_target()
            .map_err(|rule| ClientError::new(ErrorKind::Connect, rule))?;
        Box::pin(Client::open(Arc::new(self.0), &target, started)).await
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ClientBuilder")
            .field("revision", &self.0.revision)
            .field("timeout", &self.0.timeout)
            .finish_non_exhaustive()
    }
}
