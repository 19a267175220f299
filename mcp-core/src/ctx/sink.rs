//! Where a call's events go.

use std::any::Any;
use std::future::ready;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::Semaphore;

use super::Context;
use crate::error::Result;
use crate::sync::BoxFuture;
use crate::values::{Ask, AskError, LogLevel};

/// Takes what a handler says while it runs. A `Ctx` is a handle to one.
///
/// It owns the call's context, so that the two are one allocation. By default nobody listens.
pub(crate) trait Sink: Any + Send + Sync {
    fn context(&self) -> &Context;

    fn progress(self: Arc<Self>, _done: f64, _total: Option<f64>, _message: &str) {}

    fn log(self: Arc<Self>, _level: LogLevel, _data: Value) -> BoxFuture<()> {
        Box::pin(ready(()))
    }

    /// Call `dispatch::put`, which knows the one sink that answers without this.
    fn ask(self: Arc<Self>, _ask: Ask) -> BoxFuture<Result<Value, AskError>> {
        Box::pin(ready(Err(AskError::Closed)))
    }

    /// Lets the call outlive its request, if it is to.
    fn start_task(self: Arc<Self>) -> BoxFuture<Result<()>> {
        Box::pin(ready(Ok(())))
    }

    /// What bounds its blocking work, if no slot does.
    fn threads(&self) -> Option<Arc<Semaphore>> {
        None
    }

    /// Whether this repeats a run that the rate limits have let in.
    fn is_admitted_already(&self) -> bool {
        false
    }

    /// How many earlier runs of this call have ended in a question that was then answered.
    fn rounds_answered(&self) -> usize {
        0
    }

    /// Sends a whole notification, unless the client is behind with its reading.
    fn offer(&self, _message: Vec<u8>) {}
}

impl Sink for Context {
    fn context(&self) -> &Context {
        self
    }
}
