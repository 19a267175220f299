//! From a call's outcome to its reply.

use super::failure;
use super::record::log_refusal;
use super::responder::Responder;
use crate::call;
use crate::ctx::Context;
use crate::error::{Error, Failure, Result};
use crate::methods::Kind;
use crate::protocol::Output;
use crate::sync::contain;
use crate::values::{Cache, Outcome};
use crate::wire::RpcError;

/// What `on_finished` is told, and the reply.
type Conclusion = (Outcome, Result<Vec<u8>, RpcError>);

/// `None` if the request has ended by other means.
#[inline]
pub(super) fn conclude_request(
    outcome: call::Outcome<Output>,
    responder: &Responder,
    kind: Kind,
    is_retry: bool,
) -> Option<Conclusion> {
    let context = &responder.context;
    let result = match outcome {
        // What depends on the user's answers is not the same next time.
        call::Outcome::Returned(Ok(Output::Resource(contents, _))) if is_retry => {
            Some(Ok(Output::Resource(contents, Cache::default())))
        }
        call::Outcome::Returned(result) => Some(result),
        call::Outcome::Panicked => None,
        call::Outcome::Suspended if kind == Kind::Other => Some(Err(Error::internal(
            "only tools, prompts and reads can ask questions",
        ))),
        call::Outcome::Suspended => {
            let rounds = responder.with_rounds(std::mem::take);
            Some(rounds.suspend(context, kind.as_str()))
        }
        call::Outcome::Cancelled => return None,
    };
    Some(conclude(result, context, kind, |it| responder.encode(it)))
}

/// A handler that has panicked has no `result`.
pub(crate) fn conclude(
    result: Option<Result<Output>>,
    context: &Context,
    kind: Kind,
    encode: impl Fn(Output) -> Vec<u8>,
) -> Conclusion {
    let has_panicked = result.is_none();
    let result = match result {
        Some(Ok(Output::Tool(output))) if output.is_error => {
            failure::missing_capability(context).map_or(Ok(Output::Tool(output)), Err)
        }
        Some(result) => result,
        None => Err(Error::internal(
            failure::subject(context, kind) + " panicked",
        )),
    };
    // A task's result was held against the limit when it was stored.
    let limit = (context.server.inner.settings.max_result_bytes)
        .filter(|_| !matches!(result, Ok(Output::Task(_))));
    let mut is_refused = false;
    let reply = result.or_else(|error| {
        is_refused = context.is_refused() && !matches!(error.0, Failure::Internal(_));
        if is_refused {
            log_refusal(&context.access, None, Some(context.target()), &error);
        }
        contain(|| failure::explain(context, kind, error)).unwrap_or(Err(RpcError::internal()))
    });
    let judge = |reply: Result<Output, RpcError>| {
        let outcome = match &reply {
            _ if has_panicked => Outcome::Panicked,
            _ if is_refused => Outcome::Refused,
            Ok(Output::Tool(output)) if output.is_error => Outcome::ToolError,
            Ok(Output::InputRequired(..)) => Outcome::InputRequired,
            Ok(_) => Outcome::Success,
            Err(_) => Outcome::ProtocolError,
        };
        (outcome, reply.map(&encode))
    };
    let (outcome, reply) = judge(reply);
    match (&reply, limit) {
        (Ok(json), Some(limit)) if json.len() > limit => {
            judge(failure::too_large(context, kind, json.len(), limit))
        }
        _ => (outcome, reply),
    }
}
