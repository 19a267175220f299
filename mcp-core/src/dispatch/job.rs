//! A request that takes time: its wait for a slot, its call, and the reply to the outcome.

use std::sync::Arc;
use std::time::Instant;

use tracing::{Instrument as _, Span};

use super::conclude::conclude_request;
use super::responder::Responder;
use super::rounds::Retry;
use super::started::Started;
use crate::call;
use crate::ctx::Ctx;
use crate::methods::Handler;
use crate::protocol::changes;
use crate::server::Admission;
use crate::sync::{BoxFuture, contain, unless};
use crate::values::Outcome;

/// A request that has yet to start. Dropping it, or its task, cancels the request.
pub struct Job {
    guard: Guard,
    /// Absent for a subscription.
    handler: Option<Handler>,
    retry: Option<Box<Retry>>,
    span: Span,
}

/// Runs a request and sends its reply. It must be polled in a tokio task, and never panics.
pub type Task = BoxFuture<()>;

/// Dropping it gives back what the request was admitted with, and cancels it unless it is over.
struct Guard {
    responder: Arc<Responder>,
    is_admitted: bool,
}

impl Guard {
    fn release_slot(&mut self) {
        if std::mem::take(&mut self.is_admitted) {
            self.responder.context.release_slot();
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.release_slot();
        if !self.responder.context.is_over() {
            self.responder.cancel();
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
        Self {
            guard: Guard {
                responder,
                is_admitted: false,
            },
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
            mut guard,
            handler,
            retry,
            span,
        } = self;
        // Subscriptions have a limit of their own, or they would crowd out the calls.
        let Some(handler) = handler else {
            return Some(Box::pin(listen(guard).instrument(span)));
        };
        let context = &guard.responder.context;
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
                    span.in_scope(|| guard.responder.refuse(error));
                    return None;
                }
            }
        };
        context.set_admitted();
        guard.is_admitted = true;
        if is_running {
            context.set_running();
            return Some(Box::pin(respond(guard, handler, retry).instrument(span)));
        }
        let in_line = async move {
            let context = &guard.responder.context;
            match unless(context.ended(), context.server.inner.slots.acquire()).await {
                Some(Ok(())) => context.set_running(),
                Some(Err(error)) => return guard.responder.refuse(error),
                None => return,
            }
            // Boxed, so that a long line holds little.
            Box::pin(respond(guard, handler, retry)).await;
        };
        Some(Box::pin(in_line.instrument(span)))
    }
}

async fn listen(guard: Guard) {
    let responder = &guard.responder;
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

async fn respond(mut guard: Guard, handler: Handler, retry: Option<Box<Retry>>) {
    let (responder, kind, is_retry) = (&guard.responder, handler.kind(), retry.is_some());
    let context = &responder.context;
    let mut rest = None;
    let start = || match (retry, &mut rest) {
        (None, rest) => Started::new(handler, responder, rest),
        (Some(retry), rest) => Started::resuming(handler, responder, *retry, rest),
    };
    let outcome = call::run(context, start).await;
    let Some((outcome, reply)) = conclude_request(outcome, responder, kind, is_retry) else {
        return;
    };
    if let Some(due) = responder.settle_progress() {
        Box::pin(tokio::time::sleep_until(due)).await;
    }
    // First, or a caller at their limit who calls again at once would be refused.
    guard.release_slot();
    let responder = &guard.responder;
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
