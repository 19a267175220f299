//! A request's handler, once it runs.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::responder::Responder;
use super::rounds::{Retry, Rounds};
use crate::ctx::Ctx;
use crate::error::Result;
use crate::methods::Handler;
use crate::protocol::Output;
use crate::server::Begun;
use crate::sync::BoxFuture;
use crate::tool::Call;
use crate::values::ToolOutput;

/// Written by hand, since an `async` block would make every request carry the size of all cases.
pub(super) enum Started {
    Tool(BoxFuture<Result<ToolOutput>>),
    Other(BoxFuture<Result<Output>>),
    MayGoOn(BoxFuture<Result<Begun>>),
}

impl Started {
    #[inline]
    pub(super) fn new(handler: Handler, responder: &Arc<Responder>) -> Self {
        let (ctx, tasks) = (
            Ctx::new(responder.clone()),
            &responder.context.server.inner.tasks,
        );
        match handler {
            Handler::Tool(tool) => match tool.definition.task.and_then(|_| tasks.get()) {
                None => Self::Tool(Call::start(ctx, tool)),
                Some(tasks) => Self::MayGoOn(Arc::clone(tasks).call(ctx, tool)),
            },
            Handler::Other(_, run) => Self::Other(run(ctx)),
        }
    }

    /// With the answers that a retried request has brought, if its state is in order.
    #[cold]
    pub(super) fn resuming(handler: Handler, responder: &Arc<Responder>, retry: Retry) -> Self {
        match Rounds::resume(retry, &responder.context, handler.kind().as_str()) {
            Ok(resumed) => responder.with_rounds(|rounds| *rounds = resumed),
            Err(error) => return Self::Other(Box::pin(std::future::ready(Err(error)))),
        }
        Self::new(handler, responder)
    }
}

impl Future for Started {
    type Output = Result<Begun>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<Begun>> {
        match &mut *self {
            Self::Tool(running) => {
                (running.as_mut().poll(task)).map_ok(|it| (Output::Tool(it), None))
            }
            Self::Other(running) => running.as_mut().poll(task).map_ok(|it| (it, None)),
            Self::MayGoOn(running) => running.as_mut().poll(task),
        }
    }
}
