//! A server's questions, and the replies to them.

use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_core::internal::BoxFuture;
use toolwright_core::internal::client::{declares, question_kind};
use toolwright_core::{Capability, RpcError};

use crate::error::excerpt;

/// What a server wants to know before it can finish a request.
///
/// ```
/// # use toolwright::{client::*, serde_json::json};
/// use toolwright::Capability;
///
/// let builder = Client::builder()
///     .capabilities(json!({"elicitation": {"form": {}}, "roots": {}}))
///     .on_question(|question: Question| async move {
///         match question.kind() {
///             Capability::Roots => Reply::raw(json!({"roots": [{"uri": "file:///srv/notes"}]})),
///             _ => Reply::cancel(),
///         }
///     });
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    kind: Capability,
    params: Value,
    written: String,
}

impl Question {
    /// Whether this is a form, a URL to visit, or a request for sampling or roots.
    pub fn kind(&self) -> Capability {
        self.kind
    }

    /// What to show the user. Empty for sampling and roots.
    pub fn message(&self) -> &str {
        self.params["message"].as_str().unwrap_or_default()
    }

    /// The JSON Schema of a form.
    pub fn schema(&self) -> Option<&Value> {
        self.params.get("requestedSchema")
    }

    /// The URL that the user is asked to visit.
    pub fn url(&self) -> Option<&str> {
        self.params["url"].as_str()
    }

    /// All of the parameters, as they came.
    pub fn params(&self) -> &Value {
        &self.params
    }

    /// The JSON of the parameters, as it was written.
    #[doc(hidden)]
    pub fn as_written(&self) -> &str {
        &self.written
    }
}

/// The answer to a [`Question`].
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// let output = client
///     .call("reserve", json!({"restaurant": "Kaia"}))
///     .on_question(|_| async { Reply::accept(json!({"guests": 2})) })
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Reply(Answer);

#[derive(Clone, Debug, PartialEq)]
enum Answer {
    Accepted(Value),
    Raw(Result<Value, RpcError>),
}

impl Reply {
    /// A filled-in form, in which absent fields take their defaults; or consent to visit a URL.
    pub fn accept(content: Value) -> Self {
        Self(Answer::Accepted(content))
    }

    /// A yes to a Toolwright server's confirmation.
    pub fn confirm() -> Self {
        Self::accept(json!({"confirm": true}))
    }

    /// The user said no.
    pub fn decline() -> Self {
        Self::raw(json!({"action": "decline"}))
    }

    /// The user dismissed the question without choosing.
    pub fn cancel() -> Self {
        Self::raw(json!({"action": "cancel"}))
    }

    /// The whole result, sent as it is. This is how sampling and roots are answered.
    pub fn raw(result: Value) -> Self {
        Self(Answer::Raw(Ok(result)))
    }

    /// A failure to answer.
    ///
    /// A handshake server is sent the error. 2026-07-28 has no way to send one, so there the
    /// request fails as [`ErrorKind::Unanswered`](crate::ErrorKind::Unanswered).
    pub fn error(error: RpcError) -> Self {
        Self(Answer::Raw(Err(error)))
    }

    fn into_result(self, form: Option<&Value>) -> Result<Value, RpcError> {
        match (self.0, form) {
            (Answer::Raw(result), _) => result,
            (Answer::Accepted(_), None) => Ok(json!({"action": "accept"})),
            (Answer::Accepted(content), Some(form)) => {
                Ok(json!({"action": "accept", "content": with_defaults(content, form)}))
            }
        }
    }
}

fn with_defaults(content: Value, form: &Value) -> Value {
    let mut content = match content {
        Value::Null => serde_json::Map::new(),
        Value::Object(content) => content,
        other => return other,
    };
    for (name, field) in form["properties"].as_object().into_iter().flatten() {
        if !field["default"].is_null() {
            content.entry(name).or_insert(field["default"].clone());
        }
    }
    content.into()
}

pub(crate) type Handler = Arc<dyn Fn(Question) -> BoxFuture<Reply> + Send + Sync>;

pub(crate) fn handler<F>(ask: impl Fn(Question) -> F + Send + Sync + 'static) -> Handler
where
    F: Future<Output = Reply> + Send + 'static,
{
    Arc::new(move |question| Box::pin(ask(question)))
}

/// A server's request, before anything is known of it.
pub(crate) struct Asked {
    pub(crate) method: String,
    pub(crate) params: Value,
    /// The JSON of `params`.
    pub(crate) written: String,
}

/// Puts a question to `handler`, unless it is of a kind that the client never offered to take.
pub(crate) async fn answer(
    handler: Option<&Handler>,
    capabilities: &Value,
    Asked {
        method,
        params,
        written,
    }: Asked,
) -> Result<Value, RpcError> {
    let refusal = |reason| {
        let message = format!("the client {reason} `{}`", excerpt(&method));
        RpcError::new(RpcError::METHOD_NOT_FOUND, message)
    };
    let kind = question_kind(&method, &params).ok_or_else(|| refusal("does not know"))?;
    let handler = handler.ok_or_else(|| refusal("has no question handler for"))?;
    if !declares(capabilities, kind) {
        return Err(refusal("declared no capability for this"));
    }
    let question = Question {
        kind,
        params,
        written,
    };
    let form = question.schema().cloned();
    handler(question).await.into_result(form.as_ref())
}
