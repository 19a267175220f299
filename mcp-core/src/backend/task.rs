//! All that is known of a task, apart from its running handler.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::values::Capability;

/// One version of a task. Times are in milliseconds, and dates count from 1970.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskRecord {
    /// 32 hexadecimal digits.
    pub id: Arc<str>,
    /// 1 when the task is created, and one more with each write.
    pub version: u64,
    pub(crate) tool: Box<str>,
    /// The subject of the caller.
    pub(crate) owner: Option<Box<str>>,
    pub(crate) created: u64,
    pub(crate) updated: u64,
    /// How long it may run, and how long it is then kept.
    pub(crate) ttl: u64,
    /// Which run may write. A replica that takes the task over raises it.
    pub(crate) attempt: u64,
    /// How many of the earlier runs were handed over, and did not die.
    pub(crate) handovers: u64,
    pub(crate) request_bytes: u64,
    pub(crate) message: Box<str>,
    /// All that it has asked, so that no key comes twice and a later run finds the answers.
    pub(crate) questions: Vec<TaskQuestion>,
    pub(crate) end: Option<TaskEnd>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TaskQuestion {
    pub(crate) key: String,
    /// The same in each run that asks the same.
    pub(crate) identity: String,
    pub(crate) state: QuestionState,
}

/// The texts are JSON.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum QuestionState {
    /// The request's `method` and `params`.
    Open(Arc<str>),
    Answered(Arc<str>),
    Withdrawn,
}

/// The texts are JSON.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TaskEnd {
    Completed(Arc<str>),
    Failed(Arc<str>),
    Cancelled,
}

impl TaskRecord {
    /// Whether its state is final, so that it needs no lease and no job.
    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// How long after its writing this version is forgotten. Zero removes the task.
    pub fn lifetime(&self) -> Duration {
        // A running task is stopped after one `ttl`, and must still be there to say so.
        Duration::from_millis(self.ttl) * if self.has_ended() { 1 } else { 2 }
    }

    /// What it counts for against the bound on stored bytes.
    pub fn weight(&self) -> usize {
        let of_question = |question: &TaskQuestion| match &question.state {
            QuestionState::Open(json) | QuestionState::Answered(json) => json.len(),
            QuestionState::Withdrawn => 0,
        } + question.key.len() + question.identity.len();
        match &self.end {
            Some(TaskEnd::Completed(json) | TaskEnd::Failed(json)) => json.len(),
            Some(TaskEnd::Cancelled) => 0,
            None => {
                self.request_bytes as usize + self.questions.iter().map(of_question).sum::<usize>()
            }
        }
    }

    /// Makes its state final, and lets go of what only a running task needs.
    pub(crate) fn end_with(&mut self, end: TaskEnd) {
        (self.end, self.message, self.questions) = (Some(end), Box::default(), Vec::new());
    }

    /// The key, the kind and the params of each question that waits for its answer.
    pub(crate) fn open_questions(&self) -> impl Iterator<Item = (&str, Capability, Value)> {
        self.questions.iter().filter_map(|question| {
            let QuestionState::Open(json) = &question.state else {
                return None;
            };
            let mut request: Value = json.parse().ok()?;
            let kind = Capability::needed_for(request["method"].as_str()?, &request["params"])?;
            Some((&*question.key, kind, request["params"].take()))
        })
    }

    pub(crate) fn answer_to(&self, identity: &str) -> Option<Value> {
        (self.questions.iter()).find_map(|question| match &question.state {
            QuestionState::Answered(json) if question.identity == identity => json.parse().ok(),
            _ => None,
        })
    }

    /// The record as a store outside the process keeps it.
    pub fn to_json(&self) -> String {
        let question = |question: &TaskQuestion| {
            let mut json = json!({"key": question.key, "identity": question.identity});
            match &question.state {
                QuestionState::Open(request) => json["request"] = (**request).into(),
                QuestionState::Answered(answer) => json["answer"] = (**answer).into(),
                QuestionState::Withdrawn => {}
            }
            json
        };
        let mut json = json!({
            "id": *self.id, "version": self.version, "tool": self.tool, "owner": self.owner,
            "created": self.created, "updated": self.updated, "ttl": self.ttl,
            "attempt": self.attempt, "handovers": self.handovers,
            "requestBytes": self.request_bytes, "message": self.message,
            "questions": Value::from_iter(self.questions.iter().map(question)),
        });
        match &self.end {
            Some(TaskEnd::Completed(result)) => json["result"] = (**result).into(),
            Some(TaskEnd::Failed(error)) => json["error"] = (**error).into(),
            Some(TaskEnd::Cancelled) => json["cancelled"] = true.into(),
            None => {}
        }
        json.to_string()
    }

    /// Reads what [`Self::to_json`] wrote.
    pub fn from_json(json: &str) -> Option<Self> {
        let json: Value = json.parse().ok()?;
        let text = |value: &Value| value.as_str().map(Arc::from);
        let question = |json: &Value| {
            let open = text(&json["request"]).map(QuestionState::Open);
            let answered = text(&json["answer"]).map(QuestionState::Answered);
            Some(TaskQuestion {
                key: json["key"].as_str()?.into(),
                identity: json["identity"].as_str()?.into(),
                state: open.or(answered).unwrap_or(QuestionState::Withdrawn),
            })
        };
        let questions = json["questions"].as_array()?.iter().map(question);
        Some(Self {
            id: text(&json["id"])?,
            version: json["version"].as_u64()?,
            tool: json["tool"].as_str()?.into(),
            owner: json["owner"].as_str().map(Into::into),
            created: json["created"].as_u64()?,
            updated: json["updated"].as_u64()?,
            ttl: json["ttl"].as_u64()?,
            attempt: json["attempt"].as_u64()?,
            handovers: json["handovers"].as_u64()?,
            request_bytes: json["requestBytes"].as_u64()?,
            message: json["message"].as_str()?.into(),
            questions: questions.collect::<Option<_>>()?,
            end: (text(&json["result"]).map(TaskEnd::Completed))
                .or(text(&json["error"]).map(TaskEnd::Failed))
                .or((json["cancelled"] == true).then_some(TaskEnd::Cancelled)),
        })
    }
}
