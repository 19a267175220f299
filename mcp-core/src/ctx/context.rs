//! What a call knows, and whether anyone still waits for it.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::Sink;
use crate::protocol::Revision;
use crate::server::Server;
use crate::sync::lock;
use crate::values::{Access, Capability, LogLevel};

pub(crate) struct Context {
    /// The server that faces the client.
    pub(crate) server: Server,
    pub(crate) revision: Revision,
    pub(crate) texts: Texts,
    pub(crate) handshake: Option<Arc<Handshake>>,
    /// The least level that the client wants, if it wants any.
    pub(crate) log_level: Option<LogLevel>,
    pub(crate) access: Access,
    pub(crate) attachment: Option<Arc<dyn Any + Send + Sync>>,
    /// What the call weighs against the limit on bytes in flight.
    pub(crate) size: usize,
    pub(crate) status: Status,
}

/// A call's target, arguments and `_meta`, in one allocation.
#[derive(Clone)]
pub(crate) struct Texts {
    all: Box<str>,
    arguments: Range<usize>,
}

impl Texts {
    #[inline]
    pub(crate) fn new(target: &str, arguments: &str, meta: Option<&str>) -> Self {
        let meta = meta.unwrap_or_default();
        let mut all = String::with_capacity(target.len() + arguments.len() + meta.len());
        [target, arguments, meta]
            .into_iter()
            .for_each(|text| all.push_str(text));
        Self {
            all: all.into(),
            arguments: target.len()..target.len() + arguments.len(),
        }
    }
}

/// What a client said of itself in `initialize`, as JSON text.
pub(crate) struct Handshake {
    pub(crate) info: Box<str>,
    pub(crate) capabilities: Box<str>,
}

const OVER: u8 = 1;
const SUSPENDED: u8 = 2;
/// Someone has waited for one of the others. For most calls nobody does.
const WATCHED: u8 = 4;

#[derive(Default)]
pub(crate) struct Status {
    flags: AtomicU8,
    changed: Notify,
    slot_holders: AtomicUsize,
    has_slot: AtomicBool,
    is_refused: AtomicBool,
    questions: Mutex<Questions>,
}

#[derive(Default)]
pub(crate) struct Questions {
    /// What the handler asked for and the client lacks.
    pub(crate) missing: Option<Capability>,
    /// How many are open, and since when any has been.
    open: Option<(usize, Instant)>,
    waited_earlier: Duration,
}

impl Context {
    /// A call from the local user, with no arguments.
    pub(crate) fn new(server: Server) -> Self {
        Self {
            server,
            revision: Revision::LATEST,
            texts: Texts::new("", "{}", None),
            handshake: None,
            log_level: None,
            access: Access::Local,
            attachment: None,
            size: 0,
            status: Status::default(),
        }
    }

    /// The name or URI that the call is for.
    pub(crate) fn target(&self) -> &str {
        &self.texts.all[..self.texts.arguments.start]
    }

    /// JSON text.
    pub(crate) fn arguments(&self) -> &str {
        &self.texts.all[self.texts.arguments.clone()]
    }

    /// JSON text.
    pub(crate) fn meta(&self) -> Option<&str> {
        Some(&self.texts.all[self.texts.arguments.end..]).filter(|meta| !meta.is_empty())
    }

    /// The same call, with a life of its own.
    pub(crate) fn for_another_run(&self) -> Self {
        Self {
            server: self.server.clone(),
            texts: self.texts.clone(),
            handshake: self.handshake.clone(),
            access: self.access.clone(),
            attachment: self.attachment.clone(),
            status: Status::default(),
            ..*self
        }
    }

    /// Learns why `run`, whose result this call is to give, was refused or could not ask.
    pub(crate) fn copy_verdicts(&self, run: &Self) {
        self.questions().missing = run.questions().missing;
        (self.status.is_refused).store(run.is_refused(), Ordering::Release);
    }

    pub(crate) fn is_over(&self) -> bool {
        self.status.flags.load(Ordering::Acquire) & OVER != 0
    }

    /// Nobody waits for the call any more.
    pub(crate) fn end(&self) {
        self.signal(OVER);
    }

    /// Stops the handler at its next wait, to run it again later.
    pub(crate) fn suspend(&self) {
        self.signal(SUSPENDED);
    }

    /// A limit of ours has turned the call away, with an error that says so.
    pub(crate) fn set_refused(&self) {
        self.status.is_refused.store(true, Ordering::Release);
    }

    pub(crate) fn is_refused(&self) -> bool {
        self.status.is_refused.load(Ordering::Acquire)
    }

    pub(crate) async fn ended(&self) {
        self.until(OVER).await;
    }

    /// Completes once the call has ended or is suspended.
    pub(crate) async fn interrupted(&self) {
        self.until(OVER | SUSPENDED).await;
    }

    pub(crate) fn questions(&self) -> MutexGuard<'_, Questions> {
        lock(&self.status.questions)
    }

    /// The time spent waiting for answers, which is not the handler's own.
    pub(crate) fn time_waited(&self) -> Duration {
        let questions = self.questions();
        let current = questions.open.map(|(_, since)| since.elapsed());
        questions.waited_earlier + current.unwrap_or_default()
    }

    /// Adds to [`Self::time_waited`] until the guard is dropped.
    pub(crate) fn wait_for_answer(&self) -> impl Drop {
        struct Waiting<'a>(&'a Context);

        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                let mut questions = self.0.questions();
                match questions.open.take() {
                    Some((open @ 2.., since)) => questions.open = Some((open - 1, since)),
                    Some((_, since)) => questions.waited_earlier += since.elapsed(),
                    None => {}
                }
            }
        }

        self.questions().open.get_or_insert((0, Instant::now())).0 += 1;
        Waiting(self)
    }

    /// The call has been admitted, and holds its bytes.
    pub(crate) fn set_admitted(&self) {
        self.status.slot_holders.store(1, Ordering::Release);
    }

    /// The call has acquired its slot.
    pub(crate) fn set_running(&self) {
        self.status.has_slot.store(true, Ordering::Release);
    }

    /// Gives back the call's bytes and slot, unless a [`SlotGuard`] still holds them.
    pub(crate) fn release_slot(&self) {
        if self.status.slot_holders.fetch_sub(1, Ordering::AcqRel) == 1 {
            let has_slot = self.status.has_slot.load(Ordering::Acquire);
            (self.server.inner.slots).release(&self.access, self.size, has_slot);
        }
    }

    fn signal(&self, flag: u8) {
        if self.status.flags.fetch_or(flag, Ordering::AcqRel) & WATCHED != 0 {
            self.status.changed.notify_waiters();
        }
    }

    async fn until(&self, any_of: u8) {
        loop {
            let changed = self.status.changed.notified();
            if self.status.flags.fetch_or(WATCHED, Ordering::AcqRel) & any_of != 0 {
                return;
            }
            changed.await;
        }
    }
}

/// Keeps a call's bytes and slot taken for blocking work, which outlives a cancellation.
pub(super) struct SlotGuard(Arc<dyn Sink>);

impl SlotGuard {
    pub(super) fn share(sink: &Arc<dyn Sink>) -> Option<Self> {
        let one_more = |holders| (holders > 0).then_some(holders + 1);
        let holders = &sink.context().status.slot_holders;
        let held = holders.fetch_update(Ordering::AcqRel, Ordering::Acquire, one_more);
        held.ok().map(|_| Self(Arc::clone(sink)))
    }
}

impl Drop for SlotGuard {
    fn drop(&mut self) {
        self.0.context().release_slot();
    }
}
