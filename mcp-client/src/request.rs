//! A request that is being set up, and its rounds of questions.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::Instant;
use toolwright_core::internal::BoxFuture;
use toolwright_core::internal::client::{MultiRound, run_rounds, set_meta};
use toolwright_core::internal::wire::TreeBudget;

use crate::connection::{ConnectionGuard, MAX_OPEN_QUESTIONS};
use crate::error::{ClientError, ErrorKind, excerpt};
use crate::event::Progress;
use crate::question::{self, Question, Reply};
use crate::session::Session;
use crate::settings::RequestOptions;

/// The wait before a retry that carries no answer, by which a server says "not yet".
const POLL_INTERVAL: Duration = Duration::from_millis(250);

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
    _guard: Arc<ConnectionGuard>,
    method: String,
    params: Value,
    options: RequestOptions,
    /// How much of the timeout earlier rounds have used.
    elapsed: Duration,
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
            _guard: Arc::clone(guard),
            method: method.into(),
            params,
            options: RequestOptions::default(),
            elapsed: Duration::ZERO,
            has_rounds: true,
            read,
        }
    }

    /// Makes this a call for another client, with that one's arguments and capabilities.
    pub(crate) fn on_behalf(mut self, arguments: Arc<str>, capabilities: Value) -> Self {
        self.options.raw_arguments = Some(arguments);
        self.options.capabilities = Some(capabilities);
        self
    }

    pub(crate) fn without_rounds(mut self) -> Self {
        self.has_rounds = false;
        self
    }

    /// How long this request may take, in place of the client's timeout.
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

    async fn run(mut self) -> Result<T, ClientError> {
        let mut params = self.params.take();
        let json = match self.has_rounds {
            true => run_rounds(&mut Rounds(&mut self), params).await?,
            false => Rounds(&mut self).send(&mut params).await?,
        };
        let budget = self.session.connection.settings.result_budget();
        (self.read)(json, budget).map_err(ClientError::bad_result)
    }

    async fn answer(
        &self,
        questions: Map<String, Value>,
    ) -> Result<Map<String, Value>, ClientError> {
        if questions.len() > MAX_OPEN_QUESTIONS {
            return Err(ClientError::protocol(format!(
                "the server asks more than {MAX_OPEN_QUESTIONS} questions at once"
            )));
        }
        if questions.is_empty() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let settings = &self.session.connection.settings;
        let own = self.options.on_question.as_ref();
        let (handler, capabilities) = (
            own.or(settings.on_question.as_ref()),
            settings.capabilities(own),
        );
        let mut answers = Map::new();
        for (key, asked) in questions {
            let method = asked["method"].as_str().unwrap_or_default();
            let answer = question::answer(handler, &capabilities, method, asked["params"].clone());
            let answer = answer.await.map_err(|error| {
                let reason = excerpt(error.message());
                let message = format!("the server's question went unanswered: {reason}");
                ClientError::new(ErrorKind::Unanswered, message)
            })?;
            answers.insert(key, answer);
        }
        Ok(answers)
    }
}

/// Keeps the trait out of the public interface of [`Request`].
struct Rounds<'a, T>(&'a mut Request<T>);

impl<T> MultiRound for Rounds<'_, T> {
    type Error = ClientError;

    fn fail(&self, fault: String) -> ClientError {
        ClientError::protocol(format!("the server {fault}"))
    }

    async fn send(&mut self, params: &mut Value) -> Result<String, ClientError> {
        let (request, start) = (&mut *self.0, Instant::now());
        let (session, method) = (&request.session, &request.method);
        let limit = (request.options.timeout).unwrap_or(session.connection.settings.timeout);
        let options = RequestOptions {
            timeout: Some(limit.saturating_sub(request.elapsed)),
            ..request.options.clone()
        };
        let sent = session.send(method, params, &options).await;
        let result = sent.map_err(|error| match error.kind() {
            // The user chose the whole limit, not this round's share of it.
            ErrorKind::Timeout if !request.elapsed.is_zero() => {
                session.connection.timed_out(&format!("`{method}`"), limit)
            }
            _ => error,
        });
        request.elapsed += session.connection.elapsed(start);
        result
    }

    async fn answer(
        &mut self,
        questions: Map<String, Value>,
    ) -> Result<Map<String, Value>, ClientError> {
        tokio::select! {
            answers = self.0.answer(questions) => answers,
            reason = self.0.session.connection.ended() => Err(reason),
        }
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
