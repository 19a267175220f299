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

/// The rest of a call's work, once it has become a task.
type Rest = Option<BoxFuture<()>>;

/// Written by hand, since an `async` block would make every request carry the size of all cases.
pub(super) enum Started<'a> {
    Tool(BoxFuture<Result<ToolOutput>>),
    Other(BoxFuture<Result<Output>>),
    MayGoOn(BoxFuture<Result<Begun>>, &'a mut Rest),
}

impl<'a> Started<'a> {
    #[inline]
    pub(super) fn new(handler: Handler, responder: &Arc<Responder>, rest: &'a mut Rest) -> Self {
        let (ctx, tasks) = (
            Ctx::new(responder.clone()),
            &responder.context.server.inner.tasks,
        );
        match handler {
            Handler::Tool(tool) => match tool.definition.task.and_then(|_| tasks.get()) {
                None => Self::Tool(Call::start(ctx, tool)),
                Some(tasks) => Self::MayGoOn(Arc::clone(tasks).call(ctx, tool), rest),
            },
            Handler::Other(_, run) => Self::Other(run(ctx)),
        }
    }

    /// With the answers that a retried request has brought, if its state is in order.
    #[cold]
    pub(super) fn resuming(
        handler: Handler,
        responder: &Arc<Responder>,
        retry: Retry,
        rest: &'a mut Rest,
    ) -> Self {
        match Rounds::resume(retry, &responder.context, handler.kind().as_str()) {
            Ok(resumed) => responder.with_rounds(|rounds| *rounds = resumed),
            Err(error) => return Self::Other(Box::pin(std::future::ready(Err(error)))),
        }
        Self::new(handler, responder, rest)
    }
}

impl Future for Started<'_> {
    type Output = Result<Output>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Result<Output>> {
        match &mut *self {
            Self::Tool(running) => running.as_mut().poll(task).map_ok(Output::Tool),
            Self::Other(running) => running.as_mut().poll(task),
            Self::MayGoOn(running, rest) => running.as_mut().poll(task).map_ok(|begun| {
                **rest = begun.1;
                begun.0
            }),
        }
    }
}
