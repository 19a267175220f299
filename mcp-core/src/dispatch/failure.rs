//! What a caller learns of a handler's failure.

use crate::ctx::Context;
use crate::error::{Error, Failure, InternalErrors};
use crate::methods::Kind;
use crate::protocol::Output;
use crate::report;
use crate::text::clip;
use crate::values::{Access, AskError, Content, ToolOutput};
use crate::wire::RpcError;

/// Names a call in a message: tool `add`.
pub(super) fn subject(context: &Context, kind: Kind) -> String {
    format!("{} `{}`", kind.as_str(), clip(context.target(), 200))
}

/// The failure of a handler that needed what the client lacks, however it passed that on.
pub(super) fn missing_capability(context: &Context) -> Option<Error> {
    let capability = context.questions().missing?;
    let error = capability.missing_error(context.revision);
    Some(error.map_or_else(
        || Error::tool(AskError::Unsupported(capability)),
        Error::protocol,
    ))
}

/// Turns a handler's error into what the caller gets.
pub(super) fn explain(context: &Context, kind: Kind, error: Error) -> Result<Output, RpcError> {
    let for_model = |message: String| match kind {
        Kind::Tool => Ok(Output::Tool(ToolOutput::error([Content::text(message)]))),
        _ => Err(RpcError::new(RpcError::INVALID_PARAMS, message)),
    };
    if let Failure::Internal(_) = error.0 {
        report::failure(&subject(context, kind), &error.to_string());
    }
    let error = missing_capability(context).unwrap_or(error);
    match error.0 {
        Failure::ForModel(message, _) => for_model(message),
        Failure::Protocol(error) => Err(error),
        Failure::Internal(_) => match internal_errors(context) {
            InternalErrors::Masked => Err(RpcError::internal()),
            InternalErrors::AsToolResult if kind == Kind::Tool => {
                for_model(format!("Internal error: {error}"))
            }
            _ => Err(RpcError::internal().with_data(error.to_string())),
        },
    }
}

fn internal_errors(context: &Context) -> InternalErrors {
    let chosen = context.server.inner.settings.internal_errors;
    chosen.unwrap_or(match context.access {
        Access::Local => InternalErrors::Detailed,
        Access::Anonymous | Access::Verified(_) => InternalErrors::Masked,
    })
}

/// What the caller gets in place of a reply of `size` bytes. A model can ask for less.
pub(super) fn too_large(
    context: &Context,
    kind: Kind,
    size: usize,
    limit: usize,
) -> Result<Output, RpcError> {
    let subject = subject(context, kind);
    let message = format!(
        "The result of {subject} has {size} bytes, and the limit is {limit} (`max_result_bytes`). Ask for less."
    );
    tracing::warn!(subject, size, limit, "withheld a result");
    match kind {
        Kind::Tool => Ok(Output::Tool(ToolOutput::error([Content::text(message)]))),
        _ => Err(RpcError::new(RpcError::INTERNAL_ERROR, message)),
    }
}
