//! `tasks/get`, `tasks/update` and `tasks/cancel`.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::ending::report;
use super::{Tasks, Unstored, unknown, wire};
use crate::backend::{QuestionState, TaskEnd, TaskRecord};
use crate::ctx::Ctx;
use crate::error::{Error, Result};
use crate::methods::{self, Action, Added, AddedMethod, Handler, Kind, Prepared, Request};
use crate::protocol::tasks::{EXTENSION, are_declared, undeclared};
use crate::protocol::{Era, Output, headers};
use crate::server::Server;
use crate::values::Outcome;
use crate::wire::{Raw, RpcError};

#[derive(Clone, Copy)]
enum Method {
    Get,
    Update,
    Cancel,
}

pub(super) fn add_to(server: &Server) {
    for (name, method) in [
        ("tasks/get", Method::Get),
        ("tasks/update", Method::Update),
        ("tasks/cancel", Method::Cancel),
    ] {
        let added = Added {
            owner: EXTENSION.into(),
            only_in: Some(Era::Stateless),
            method: Box::new(method),
        };
        // No extension of an author's can have these names.
        _ = methods::add(server, name, added);
    }
}

impl AddedMethod for Method {
    fn prepare<'a>(&self, request: &Request<'a>) -> Prepared<'a> {
        let (method, message) = (*self, request.message);
        if !are_declared(request.revision, message.params.meta.map(Raw::get)) {
            return Err(undeclared());
        }
        let id = headers::name_in(message).map(String::from);
        let id = id.ok_or_else(|| RpcError::invalid_params("`taskId` must be a string"))?;
        let answers = match method {
            Self::Update => match request.params()?["inputResponses"].take() {
                Value::Object(answers) => answers,
                _ => {
                    return Err(RpcError::invalid_params(
                        "`inputResponses` must be an object",
                    ));
                }
            },
            _ => Map::new(),
        };
        let run = move |ctx: Ctx| async move {
            let tasks = Tasks::of(&ctx.context().server);
            let absent = || Error::protocol(RpcError::new(RpcError::INVALID_PARAMS, unknown(&id)));
            let task = tasks.find(&ctx, &id).await?.ok_or_else(absent)?;
            match method {
                Self::Get => return Ok(Output::Task(wire::got(&task))),
                Self::Update => tasks.answer(task, &answers).await?,
                Self::Cancel => _ = tasks.cancel(&ctx, task).await?,
            }
            Ok(Output::EMPTY)
        };
        Ok(Action::Run {
            handler: Handler::new(Kind::Other, run),
            target: message.method.clone(),
            arguments: "{}".into(),
        })
    }
}

impl Tasks {
    /// Files answers under the questions that are open. Any other key is ignored.
    pub(super) async fn answer(
        &self,
        task: Arc<TaskRecord>,
        answers: &Map<String, Value>,
    ) -> Result<()> {
        let mut given = Map::new();
        for (key, kind, _) in task.open_questions() {
            match answers.get(key) {
                Some(answer) if !kind.is_answered_by(answer) => {
                    return Err(Error::protocol(RpcError::invalid_params(format_args!(
                        "the answer to {key:?} is not a result of `{}`",
                        kind.method()
                    ))));
                }
                answer => given.extend(answer.map(|answer| (key.into(), answer.clone()))),
            }
        }
        let file = |task: &mut TaskRecord| {
            for question in &mut task.questions {
                if let (QuestionState::Open(_), Some(answer)) =
                    (&question.state, given.get(&question.key))
                {
                    question.state = QuestionState::Answered(answer.to_string().into());
                }
            }
        };
        let id = Arc::clone(&task.id);
        let updated = self.update(&id, Some(task), file).await;
        self.wake(Some(&id));
        updated.map(drop).map_err(Unstored::into_error)
    }

    /// Returns false if the task had ended already.
    pub(super) async fn cancel(&self, ctx: &Ctx, task: Arc<TaskRecord>) -> Result<bool> {
        let (id, edit) = (Arc::clone(&task.id), |task: &mut TaskRecord| {
            task.end_with(TaskEnd::Cancelled);
        });
        let updated = self.update(&id, Some(task), edit).await;
        self.wake(Some(&id));
        let updated = updated.map_err(Unstored::into_error)?;
        let Some(cancelled) = updated.filter(|updated| updated.is_written) else {
            return Ok(false);
        };
        let server = &ctx.context().server;
        report(server, &cancelled.task, ctx.caller(), Outcome::Cancelled);
        Ok(true)
    }
}
