//! A request that is being set up.

mod rounds;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolwright_core::internal::BoxFuture;
use toolwright_core::internal::client::set_meta;
use toolwright_core::internal::relay::Onward;
use toolwright_core::internal::tasks::EXTENSION as TASKS;
use toolwright_core::internal::wire::TreeBudget;

use crate::connection::ConnectionGuard;
use crate::error::ClientError;
use crate::event::Progress;
use crate::question::{self, Question, Reply};
use crate::session::Session;
use crate::settings::RequestOptions;
use crate::task;
use rounds::Rounds;

/// Reads the JSON of a result. The error completes a sentence about it.
pub(crate) type Reader<T> = fn(String, TreeBudget) -> Result<T, String>;

/// A request that is sent when it is awaited. Dropping its future cancels it on the server.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// # use std::time::Duration;
/// let output = client
///     .call("import", json!({"path": "places.csv"}))
///     .timeout(Duration::from_secs(600))
///     .meta("example.com/batch", 7)
///     .await?;
/// # Ok(()) }
/// ```
#[must_use = "a request is sent only when it is awaited"]
pub struct Request<T> {
    session: Arc<Session>,
    /// A request keeps its connection open, as a clone of the client would.
    guard: Arc<ConnectionGuard>,
    method: String,
    params: Value,
    options: RequestOptions,
    has_rounds: bool,
    read: Reader<T>,
}

impl<T> Request<T> {
    pub(crate) fn new(
        session: &Arc<Session>,
        guard: &Arc<ConnectionGuard>,
        method: &str,
        params: Value,
        read: Reader<T>,
    ) -> Self {
        Self {
            session: Arc::clone(session),
            guard: Arc::clone(guard),
            method: method.into(),
            params,
            options: RequestOptions::default(),
            has_rounds: true,
            read,
        }
    }

    pub(crate) fn on_behalf(mut self, onward: Arc<Onward>) -> Self {
        self.options.onward = Some(onward);
        self
    }

    /// Declares tasks, whatever else is declared.
    #[doc(hidden)]
    pub fn with_tasks(mut self) -> Self {
        let mut capabilities = self.session.connection.settings.declared(&self.options);
        task::declare(&mut capabilities);
        self.options.capabilities = Some(capabilities);
        self
    }

    /// Takes the first result as it is, though it asks or begins a task.
    #[doc(hidden)]
    pub fn without_rounds(mut self) -> Self {
        self.has_rounds = false;
        self
    }

    /// How long this request may take, in place of the client's timeout.
    ///
    /// A task that it becomes counts too, and is cancelled when the time runs out.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// Asks for progress. The callback must not block.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.options.on_progress = Some(Arc::new(report));
        self
    }

    /// Answers this request's questions, in place of the client's handler.
    ///
    /// A handshake server asks only what the client declared on connecting, so give the builder
    /// a handler or [`capabilities`](crate::ClientBuilder::capabilities) too. On stdio it does not
    /// say which request a question is for: while several run, the client's handler is asked, or
    /// if there is none, that of the newest request which is not answering one already.
    pub fn on_question<F>(mut self, ask: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Reply> + Send + 'static,
    {
        self.options.on_question = Some(question::handler(ask));
        self
    }

    /// Adds a key to the request's `_meta`, such as `traceparent`.
    pub fn meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        set_meta(&mut self.params, key, value.into());
        self
    }

    /// Whether to declare tasks: the server has them, and the client has not chosen its extensions.
    fn wants_tasks(&self) -> bool {
        let chosen = self.session.connection.settings.capabilities.as_ref();
        (self.has_rounds && self.method == "tools/call" && self.options.onward.is_none())
            && self.session.server.capabilities["extensions"][TASKS].is_object()
            && chosen.is_none_or(|chosen| chosen.get("extensions").is_none())
    }

    async fn run(mut self) -> Result<T, ClientError> {
        if self.wants_tasks() {
            self = self.with_tasks();
        }
        let (session, mut params) = (&self.session, self.params.take());
        let (method, options) = (&self.method, &self.options);
        let json = match self.has_rounds {
            true => {
                Rounds::new((session, &self.guard), method, options)
                    .run(params)
                    .await?
            }
            false => session.send(method, &mut params, options).await?,
        };
        let budget = session.connection.settings.result_budget();
        (self.read)(json, budget).map_err(ClientError::bad_result)
    }
}

impl Request<Vec<String>> {
    /// Tells a completion the arguments that are already filled in, as an object of strings.
    pub fn given(mut self, arguments: Value) -> Self {
        self.params["context"] = json!({"arguments": arguments});
        self
    }
}

impl<T: Send + 'static> IntoFuture for Request<T> {
    type Output = Result<T, ClientError>;
    type IntoFuture = BoxFuture<Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl<T> fmt::Debug for Request<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Request")
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
