//! The roots of a handshake server that asks for them outside any call, and keeps them.
//!
//! A relay connects before its own client can be asked. So it refuses the first such question, and
//! says that the roots have changed once it knows them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use tokio::sync::Notify;
use toolwright_core::internal::lock;

#[derive(Default)]
pub(crate) struct KeptRoots {
    is_wanted: AtomicBool,
    /// The result of `roots/list`.
    known: Mutex<Option<Value>>,
    pub(crate) answered: Notify,
    /// Held until the server has taken new roots in, so that no call overtakes them.
    pub(crate) updating: tokio::sync::Mutex<()>,
}

impl KeptRoots {
    /// The answer to `roots/list`, unless it is for the call's own handler to give.
    pub(crate) fn answer(&self, is_in_call: bool) -> Option<Value> {
        self.is_wanted.fetch_or(!is_in_call, Ordering::Relaxed);
        lock(&self.known).clone()
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    /// Returns whether they differ from those before.
    pub(crate) fn set(&self, roots: &Value) -> bool {
        lock(&self.known).replace(roots.clone()).as_ref() != Some(roots)
    }
}
