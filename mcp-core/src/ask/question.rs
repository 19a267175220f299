//! One question, until it is awaited.

use std::fmt;
use std::pin::Pin;

use serde_json::Value;

use crate::ctx::Ctx;
use crate::dispatch;
use crate::values::{Ask, AskError, Capability};

type Read<T> = Box<dyn FnOnce(Value) -> Result<T, AskError> + Send>;

/// A question to the client. Await it for the answer, or an [`AskError`].
///
/// On 2026-07-28 an unanswered question ends the call, and the client's retry runs the handler
/// again from the top with the answers so far. So ask first, then act; and word the question the
/// same on each run, since an answer counts only for the very question that was asked.
///
/// ```
/// # use toolwright::prelude::*;
/// /// Send an invitation.
/// #[tool]
/// async fn invite(ctx: Ctx) -> Result<String> {
///     // Questions that are awaited together go out in one round.
///     let (post, gift) = toolwright::tokio::try_join!(
///         ctx.confirm("By post?").key("post"),
///         ctx.confirm("With a gift?").key("gift"),
///     )?;
///     Ok(format!("By post: {post}. With a gift: {gift}."))
/// }
/// ```
#[must_use = "a question is put only when it is awaited"]
pub struct Question<T> {
    ctx: Ctx,
    ask: Ask,
    /// Holds the reason instead, if the question could not be made.
    read: Result<Read<T>, AskError>,
}

impl<T> Question<T> {
    pub(super) fn new(
        ctx: &Ctx,
        kind: Capability,
        params: Value,
        read: impl FnOnce(Value) -> Result<T, AskError> + Send + 'static,
    ) -> Self {
        let ask = Ask {
            kind,
            params,
            key: None,
            is_confirmation: false,
        };
        Self {
            ctx: ctx.clone(),
            ask,
            read: Ok(Box::new(read)),
        }
    }

    pub(super) fn invalid(ctx: &Ctx, kind: Capability, reason: String) -> Self {
        let read = Err(AskError::InvalidQuestion(reason));
        Self {
            read,
            ..Self::new(ctx, kind, Value::Null, |_| Err(AskError::Closed))
        }
    }

    pub(super) fn confirmation(mut self) -> Self {
        self.ask.is_confirmation = true;
        self
    }

    /// Names the question in `inputRequests`.
    ///
    /// A client may then send the answer with its first request, unless this is a confirmation.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.ask.key = Some(key.into());
        self
    }
}

impl<T: 'static> IntoFuture for Question<T> {
    type Output = Result<T, AskError>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let read = self.read?;
            read(self.ctx.ask(self.ask).await?)
        })
    }
}

impl Ctx {
    pub(crate) async fn ask(&self, ask: Ask) -> Result<Value, AskError> {
        self.require(ask.kind)?;
        let _waiting = self.context().wait_for_answer();
        dispatch::put(&self.sink, ask).await
    }
}

impl<T> fmt::Debug for Question<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Question")
            .field(&self.ask.params)
            .finish()
    }
}
