//! A request that is being passed on.

use std::sync::Mutex;

use serde_json::Value;

use crate::ctx::Ctx;
use crate::protocol::Revision;
use crate::protocol::relayed::Origin;
use crate::sync::lock;
use crate::values::{Access, LogLevel};
use crate::wire::{self, RequestId};

/// The JSON of a relayed request's parameters, and the name or URI among them.
pub fn params(ctx: &Ctx) -> (&str, &str) {
    (ctx.raw_arguments(), ctx.target())
}

/// What a client needs to send another client's request as that one's own.
pub struct Onward {
    origin: Ctx,
    /// The request that waits for the outcome. Each round of questions is a new one.
    current: Mutex<Ctx>,
}

impl Onward {
    /// For the request that a relay is serving.
    pub fn new(ctx: &Ctx) -> Self {
        Self {
            origin: ctx.clone(),
            current: Mutex::new(ctx.clone()),
        }
    }

    /// The request that waits for the outcome.
    pub fn ctx(&self) -> Ctx {
        lock(&self.current).clone()
    }

    /// A later round has taken the call up.
    pub fn resume(&self, ctx: &Ctx) {
        *lock(&self.current) = ctx.clone();
    }

    /// What the client has declared.
    pub fn capabilities(&self) -> Value {
        self.origin.client().capabilities().clone()
    }

    /// The least level of the log messages that the client wants, if it wants any.
    pub fn log_level(&self) -> Option<LogLevel> {
        self.origin.context().log_level
    }

    /// Whether the client is the only one, as on stdio.
    pub fn is_local(&self) -> bool {
        matches!(self.origin.context().access, Access::Local)
    }

    /// The message for a server of `revision`. What `own` has, in its `_meta` too, takes precedence.
    pub fn write(&self, id: &RequestId, method: &str, own: &Value, revision: Revision) -> Vec<u8> {
        let context = self.origin.context();
        let handshake = context.handshake.as_ref();
        let origin = Origin {
            revision: context.revision,
            params: context.arguments(),
            handshake: handshake.map(|said| (&*said.info, &*said.capabilities)),
            log_level: context.log_level,
        };
        origin.write((id, method), own, revision)
    }

    /// Passes on a server's whole log message, if the client wants its level and is reading.
    pub fn log(&self, level: LogLevel, message: &str) {
        let ctx = self.ctx();
        if ctx.context().log_level.is_some_and(|least| level >= least) {
            ctx.sink.offer(wire::on_one_line(message.into()).into());
        }
    }
}
