//! What calls and callbacks tell a server's supervisor.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use tokio::sync::{Notify, watch};
use toolwright_core::internal::lock;

#[derive(Default)]
pub(super) struct Signals {
    pub(super) restart: Notify,
    /// The tools have changed, or a call went unanswered. Listing them settles either.
    pub(super) refresh: Notify,
    /// Whether the server has said that its tools have changed since the last refresh.
    pub(super) is_announced: AtomicBool,
    /// Each call that has begun since the last refresh holds a receiver.
    pub(super) calls: Mutex<watch::Sender<()>>,
}

/// A call in flight. If it ends unanswered, the supervisor checks whether the server is alive.
pub(super) struct CallGuard<'a> {
    unanswered: Option<&'a Signals>,
    _counted: watch::Receiver<()>,
}

impl Signals {
    pub(super) fn track_call(&self) -> CallGuard<'_> {
        CallGuard {
            unanswered: Some(self),
            _counted: lock(&self.calls).subscribe(),
        }
    }
}

impl CallGuard<'_> {
    pub(super) fn answered(mut self) {
        self.unanswered = None;
    }
}

impl Drop for CallGuard<'_> {
    fn drop(&mut self) {
        if let Some(signals) = self.unanswered {
            signals.refresh.notify_one();
        }
    }
}
