//! The questions and answers of a stateless call, carried from round to round by the client.

use serde_json::{Map, Value, json};

use crate::ctx::Context;
use crate::error::{Error, Result};
use crate::protocol::{Features, Output, Revision, free_key};
use crate::signer::Binding;
use crate::values::{Ask, Capability};
use crate::wire::{self, Params, RpcError};

/// What a retried request brings, unchecked.
pub(super) struct Retry {
    answers: Box<str>,
    state: Option<String>,
}

impl Retry {
    pub(super) fn of(
        params: &Params<'_>,
        revision: Revision,
    ) -> Result<Option<Box<Self>>, RpcError> {
        let (answers, state) = (params.input_responses, params.request_state);
        if Features::of(revision).server_requests || answers.or(state).is_none() {
            return Ok(None);
        }
        if answers.is_some_and(|answers| !wire::is_object(answers)) {
            return Err(RpcError::invalid_params(
                "`inputResponses` must be an object",
            ));
        }
        let not_text = || RpcError::invalid_params("`requestState` must be a string");
        let state = state
            .map(|state| wire::string(state).ok_or_else(not_text))
            .transpose()?;
        let answers = answers.map_or("{}", |answers| answers.get()).into();
        Ok(Some(Box::new(Self {
            answers,
            state: state.map(Into::into),
        })))
    }
}

#[derive(Default)]
pub(super) struct Rounds {
    asked: Vec<Asked>,
    /// Answers that came without a state. Only questions with an author's key may take them.
    unsigned: Map<String, Value>,
    /// The questions that this run has met and has no answer for.
    unanswered: Map<String, Value>,
    /// Kept from the last round if that brought no answer, so that waiting renews nothing.
    expires: Option<u64>,
    /// How many rounds of this call have brought an answer. The client cannot forge this.
    pub(super) answered: usize,
    /// Set by a question, so that a server that asks none links no signing.
    sign: Option<Sign>,
}

type Sign = fn(Rounds, &Context, &str) -> Result<Output>;

struct Asked {
    key: String,
    kind: Capability,
    /// Identifies the question, so that its answer counts for no other.
    digest: String,
    answer: Option<Value>,
    /// Whether this run has reached it. The same question asked twice has two answers.
    is_met: bool,
}

impl Asked {
    fn into_json(self) -> Value {
        json!({"key": self.key, "method": self.kind.method(), "digest": self.digest, "answer": self.answer})
    }

    fn from_json(entry: &mut Value) -> Option<Self> {
        Some(Self {
            key: entry["key"].as_str()?.into(),
            kind: Capability::needed_for(entry["method"].as_str()?, &Value::Null)?,
            digest: entry["digest"].as_str()?.into(),
            answer: Some(entry["answer"].take()).filter(|answer| !answer.is_null()),
            is_met: false,
        })
    }
}

impl Rounds {
    /// Checks the retry's state, and files its answers under the questions that were asked.
    pub(super) fn resume(retry: Retry, context: &Context, kind: &str) -> Result<Self> {
        let answers = wire::small_tree("`inputResponses`", &retry.answers);
        let mut answers = match answers.map_err(Error::protocol)? {
            Value::Object(answers) => answers,
            _ => Map::new(),
        };
        let Some(state) = retry.state else {
            return Ok(Self {
                unsigned: answers,
                ..Self::default()
            });
        };
        let signer = &context.server.inner.signer;
        let (mut contents, expires) = signer.open(&state, &binding(context, kind))?;

        let entries = contents["asked"].as_array_mut().into_iter().flatten();
        let mut asked: Vec<Asked> = entries.filter_map(Asked::from_json).collect();
        let mut has_news = false;
        for open in asked.iter_mut().filter(|asked| asked.answer.is_none()) {
            open.answer = answers
                .remove(&open.key)
                .filter(|answer| open.kind.is_answered_by(answer));
            has_news |= open.answer.is_some();
        }
        asked.retain(|asked| asked.answer.is_some());
        Ok(Self {
            asked,
            expires: (!has_news).then_some(expires),
            answered: contents["answered"].as_u64().unwrap_or_default() as usize
                + usize::from(has_news),
            ..Self::default()
        })
    }

    /// The answer to `ask` if the client has given it. Otherwise it is noted for the next round.
    pub(super) fn answer_or_note(&mut self, ask: Ask) -> Option<Value> {
        let digest = ask.digest();
        let same = |asked: &&mut Asked| !asked.is_met && asked.digest == digest;
        if let Some(asked) = self.asked.iter_mut().find(same) {
            asked.is_met = true;
            return asked.answer.clone();
        }

        let unsigned_key = ask.key.as_ref().filter(|_| !ask.is_confirmation);
        let answer = unsigned_key
            .and_then(|key| self.unsigned.remove(key))
            .filter(|answer| ask.kind.is_answered_by(answer));
        let is_taken = |key: &str| self.asked.iter().any(|asked| asked.key == key);
        let key = free_key(ask.key.as_deref(), is_taken);
        if answer.is_none() {
            let question = json!({"method": ask.kind.method(), "params": ask.params});
            self.unanswered.insert(key.clone(), question);
            self.sign = Some(Self::sign);
        }
        self.asked.push(Asked {
            key,
            kind: ask.kind,
            digest,
            answer: answer.clone(),
            is_met: true,
        });
        answer
    }

    /// The `inputRequests` and the `requestState` that end this round.
    pub(super) fn suspend(self, context: &Context, kind: &str) -> Result<Output> {
        let sign = (self.sign).ok_or_else(|| Error::internal("no question is open"))?;
        sign(self, context, kind)
    }

    fn sign(self, context: &Context, kind: &str) -> Result<Output> {
        let asked: Value = self.asked.into_iter().map(Asked::into_json).collect();
        let contents = json!({"asked": asked, "answered": self.answered});
        let signer = &context.server.inner.signer;
        let state = signer.close(contents, self.expires, &binding(context, kind));
        Ok(Output::InputRequired(
            self.unanswered.into(),
            state.map_err(Error::internal)?,
        ))
    }
}

fn binding<'a>(context: &'a Context, kind: &'a str) -> Binding<'a> {
    Binding {
        server: context.server.name(),
        kind,
        target: context.target(),
        caller: context.access.caller().map(|caller| caller.subject()),
        arguments: context.arguments(),
    }
}
