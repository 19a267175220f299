//! A request on its way: through its rounds of questions, and through the task that it may become.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::Instant;
use toolwright_core::RpcError;
use toolwright_core::internal::client::{MultiRound, run_rounds};
use toolwright_core::internal::client_tasks::{TaskClient, follow_task};
use toolwright_core::internal::wire::{self, Raw};

use crate::connection::{ConnectionGuard, MAX_OPEN_QUESTIONS};
use crate::error::{ClientError, ErrorKind, excerpt};
use crate::event::Progress;
use crate::question::{self, Asked};
use crate::session::Session;
use crate::settings::RequestOptions;
use crate::task::{self, Cancellation};

/// The wait before a retry that carries no answer, by which a server says "not yet".
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Rounds<'a> {
    session: &'a Arc<Session>,
    guard: &'a Arc<ConnectionGuard>,
    method: &'a str,
    options: &'a RequestOptions,
    /// How much of the timeout earlier rounds have used.
    elapsed: Duration,
    /// The `inputRequests` that came last, as they were written.
    asked: String,
    /// Whether the result that came last begins a task.
    is_task: bool,
    task: Option<Task>,
}

struct Task {
    id: String,
    options: RequestOptions,
    is_asking: watch::Sender<bool>,
    statuses_shown: u32,
    cancellation: Option<Cancellation>,
}

impl<'a> Rounds<'a> {
    pub(super) fn new(
        (session, guard): (&'a Arc<Session>, &'a Arc<ConnectionGuard>),
        method: &'a str,
        options: &'a RequestOptions,
    ) -> Self {
        Self {
            session,
            guard,
            method,
            options,
            elapsed: Duration::ZERO,
            asked: String::new(),
            is_task: false,
            task: None,
        }
    }

    /// The JSON of the final result.
    pub(super) async fn run(mut self, params: Value) -> Result<String, ClientError> {
        let json = run_rounds(&mut self, params).await?;
        match self.is_task {
            true => Box::pin(self.follow(json)).await,
            false => Ok(json),
        }
    }

    async fn follow(mut self, created: String) -> Result<String, ClientError> {
        let (connection, limit) = (&self.session.connection, self.limit());
        let id = wire::member(&created, "taskId").and_then(wire::string);
        let nameless = || self.fail("began a task without a `taskId`".into());
        let id = id.ok_or_else(nameless)?.into_owned();
        let mut capabilities = connection.settings.declared(self.options);
        task::declare(&mut capabilities);
        let options = RequestOptions {
            capabilities: Some(capabilities),
            ..RequestOptions::default()
        };
        let (is_asking, asking) = watch::channel(false);
        let late = task::run_out(limit.saturating_sub(self.elapsed), asking);
        let cancellation = Cancellation::arm((self.session, self.guard), &id, options.clone());
        self.task = Some(Task {
            cancellation: Some(cancellation),
            id,
            options,
            is_asking,
            statuses_shown: 0,
        });
        self.show_status("");
        tokio::select! {
            biased;
            outcome = follow_task(&mut self, created) => outcome,
            reason = connection.ended() => Err(reason),
            () = late => Err(connection.timed_out("`tools/call`, which became a task,", limit)),
        }
    }

    fn limit(&self) -> Duration {
        (self.options.timeout).unwrap_or(self.session.connection.settings.timeout)
    }

    /// In one pass, since a result may be long.
    fn note(&mut self, result: &Result<String, ClientError>) {
        self.asked.clear();
        wire::for_each_member(
            result.as_deref().unwrap_or_default(),
            |key, value| match key {
                "inputRequests" => self.asked = value.get().into(),
                "resultType" => self.is_task = wire::string(value).as_deref() == Some("task"),
                _ => {}
            },
        );
    }

    async fn answer_each(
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
        let handler = (self.options.on_question.as_ref()).or(settings.on_question.as_ref());
        let capabilities = settings.declared(self.options);
        let mut answers = Map::new();
        for (key, entry) in questions {
            let written = wire::member(&self.asked, &key);
            let written = written.and_then(|entry| wire::member(entry.get(), "params"));
            let asked = Asked {
                method: entry["method"].as_str().unwrap_or_default().into(),
                params: entry["params"].clone(),
                written: written.map_or("{}", Raw::get).into(),
            };
            let answer = question::answer(handler, &capabilities, asked).await;
            let answer = answer.map_err(|error| {
                let reason = excerpt(error.message());
                let message = format!("the server's question went unanswered: {reason}");
                ClientError::new(ErrorKind::Unanswered, message)
            })?;
            answers.insert(key, answer);
        }
        Ok(answers)
    }

    fn set_asking(&self, is_asking: bool) {
        (self.task.as_ref()).map(|task| task.is_asking.send_replace(is_asking));
    }
}

impl MultiRound for Rounds<'_> {
    type Error = ClientError;

    fn fail(&self, fault: String) -> ClientError {
        ClientError::protocol(format!("the server {fault}"))
    }

    fn takes_tasks(&self) -> bool {
        self.method == "tools/call" && self.session.has_tasks()
    }

    async fn send(&mut self, params: &mut Value) -> Result<String, ClientError> {
        let (connection, method) = (&self.session.connection, self.method);
        let (start, limit) = (Instant::now(), self.limit());
        let options = RequestOptions {
            timeout: Some(limit.saturating_sub(self.elapsed)),
            ..self.options.clone()
        };
        let sent = self.session.send(method, params, &options).await;
        let result = sent.map_err(|error| match error.kind() {
            // The user chose the whole limit, not this round's share of it.
            ErrorKind::Timeout if !self.elapsed.is_zero() => {
                connection.timed_out(&format!("`{method}`"), limit)
            }
            _ => error,
        });
        self.elapsed += connection.elapsed(start);
        self.note(&result);
        result
    }

    async fn answer(
        &mut self,
        questions: Map<String, Value>,
    ) -> Result<Map<String, Value>, ClientError> {
        self.set_asking(true);
        let answers = tokio::select! {
            answers = self.answer_each(questions) => answers,
            reason = self.session.connection.ended() => Err(reason),
        };
        self.set_asking(false);
        answers
    }
}

impl TaskClient for Rounds<'_> {
    async fn ask_about(
        &mut self,
        method: &'static str,
        params: Value,
    ) -> Result<String, ClientError> {
        let options = (self.task.as_ref()).map_or(self.options, |task| &task.options);
        let result = task::ask_about(self.session, method, params, options).await;
        self.note(&result);
        result
    }

    fn show_status(&mut self, message: &str) {
        if let (Some(task), Some(report)) = (&mut self.task, &self.options.on_progress) {
            report(Progress::of_task(&task.id, task.statuses_shown, message));
            task.statuses_shown = task.statuses_shown.saturating_add(1);
        }
    }

    fn ended(&self, error: Option<RpcError>) -> ClientError {
        let cancelled = || ClientError::new(ErrorKind::Cancelled, "the task was cancelled");
        error.map_or_else(cancelled, ClientError::from)
    }

    fn abandon(&mut self, _: Value) {
        let cancellation = self.task.as_mut().and_then(|task| task.cancellation.take());
        cancellation.into_iter().for_each(Cancellation::cancel);
    }
}
