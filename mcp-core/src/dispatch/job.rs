//! A request that takes time: its wait for a slot, its call, and the reply to the outcome.

use std::sync::Arc;
use std::time::Instant;

use tracing::{Instrument as _, Span};

use super::conclude::conclude_request;
use super::responder::Responder;
use super::rounds::Retry;
use super::started::Started;
use crate::call;
use crate::ctx::{Ctx, SlotGuard};
use crate::methods::Handler;
use crate::protocol::changes;
use crate::server::Admission;
use crate::sync::{BoxFuture, contain, unless};
use crate::values::Outcome;

/// A request that has yet to start. Dropping it, or its task, cancels the request.
pub struct Job {
    responder: CancelOnDrop,
    /// Absent for a subscription.
    handler: Option<Handler>,
    retry: Option<Box<Retry>>,
    span: Span,
}

/// Runs a request and sends its reply. It must be polled in a tokio task, and never panics.
pub type Task = BoxFuture<()>;

struct CancelOnDrop(Arc<Responder>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if !self.0.context.is_over() {
            self.0.cancel();
        }
    }
}

impl Job {
    pub(super) fn new(
        responder: Arc<Responder>,
        handler: Option<Handler>,
        retry: Option<Box<Retry>>,
        span: Span,
    ) -> Self {
        let responder = CancelOnDrop(responder);
        Self {
            responder,
            handler,
            retry,
            span,
        }
    }

    /// Runs the request to its end.
    pub async fn run(self) {
        if let Some(task) = self.start().await {
            task.await;
        }
    }

    /// Waits until the server has room. `None` if it is too busy, which the client has been told.
    pub fn start(self) -> impl Future<Output = Option<Task>> {
        // Boxed, so that every request does not carry the size of a timer.
        self.start_with(|freed, deadline| Box::pin(tokio::time::timeout_at(deadline.into(), freed)))
    }

    /// [`Self::start`] without the runtime's timers: `wait` waits for a future, up to a deadline.
    pub async fn start_with<F: Future>(
        self,
        wait: impl Fn(BoxFuture<()>, Instant) -> F,
    ) -> Option<Task> {
        let Self {
            responder,
            handler,
            retry,
            span,
        } = self;
        // Subscriptions have a limit of their own, or they would crowd out the calls.
        let Some(handler) = handler else {
            return Some(Box::pin(listen(responder).instrument(span)));
        };
        let context = &responder.0.context;
        let (slots, mut first_try) = (&context.server.inner.slots, None);
        let is_running = loop {
            match slots.admit(&context.access, context.size, &mut first_try) {
                Admission::Running => break true,
                Admission::InLine => break false,
                Admission::NoRoom(until) => {
                    let server = context.server.clone();
                    let room = Box::pin(async move { server.inner.slots.room_made().await });
                    wait(room, until.into_std()).await;
                }
                Admission::Refused(error) => {
                    span.in_scope(|| responder.0.refuse(error));
                    return None;
                }
            }
        };
        let slot = SlotGuard::first(responder.0.clone());
        if is_running {
            slot.set_running();
            return Some(Box::pin(
                respond(responder, handler, retry, slot).instrument(span),
            ));
        }
        let in_line = async move {
            let context = &responder.0.context;
            match unless(context.ended(), context.server.inner.slots.acquire()).await {
                Some(Ok(())) => slot.set_running(),
                Some(Err(error)) => return responder.0.refuse(error),
                None => return,
            }
            // Boxed, so that a long line holds little.
            Box::pin(respond(responder, handler, retry, slot)).await;
        };
        Some(Box::pin(in_line.instrument(span)))
    }
}

async fn listen(guard: CancelOnDrop) {
    let responder = &guard.0;
    let Some(watch) = &responder.subscription else {
        return;
    };
    let changes = async {
        loop {
            watch.changed().await;
            responder.room().await;
            responder.flush_changes();
        }
    };
    let ids = watch.take_tasks();
    let tasks = responder.context.server.inner.tasks.get();
    let tasks = match tasks.filter(|_| !ids.is_empty()) {
        Some(tasks) => {
            let (viewer, responder) = (watch.viewer(), Arc::clone(responder));
            let viewer = viewer.unwrap_or_else(|| Ctx::new(responder.clone()));
            let tell = move |members: String| -> BoxFuture<()> {
                let responder = Arc::clone(&responder);
                Box::pin(async move {
                    responder.room().await;
                    responder.send(changes::task_changed(&members, &responder.id));
                })
            };
            Arc::clone(tasks).follow(viewer, ids, Box::new(tell))
        }
        None => Box::pin(std::future::pending()),
    };
    unless::<Option<()>>(responder.context.ended(), unless(tasks, changes)).await;
}

async fn respond(
    guard: CancelOnDrop,
    handler: Handler,
    retry: Option<Box<Retry>>,
    slot: SlotGuard,
) {
    let (responder, kind, is_retry) = (&guard.0, handler.kind(), retry.is_some());
    let context = &responder.context;
    let start = || match retry {
        None => Started::new(handler, responder),
        Some(retry) => Started::resuming(handler, responder, *retry),
    };
    let mut rest = None;
    let outcome = call::run(context, start).await.map(|begun| {
        rest = begun.1;
        begun.0
    });
    let Some((outcome, reply)) = conclude_request(outcome, responder, kind, is_retry) else {
        return;
    };
    if let Some(due) = responder.settle_progress() {
        Box::pin(tokio::time::sleep_until(due)).await;
    }
    // First, or a caller at their limit who calls again at once would be refused.
    drop(slot);
    let Some(rest) = rest else {
        return responder.reply(outcome, reply);
    };
    if !responder.end(Outcome::TaskStarted, Some(reply)) {
        // The client has not got the id, so nobody could ever ask for the task.
        contain(|| drop(rest));
        return;
    }
    drop(guard);
    // In the same tokio task, the work stays under whatever the transport does for its calls.
    rest.await;
}
