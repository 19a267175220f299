//! Telling the log of each refusal, and `on_finished` of each request's end.

use std::time::{Duration, Instant};

use crate::protocol::headers::name_in;
use crate::server::Server;
use crate::text::clip;
use crate::values::{Access, Finished, Outcome};
use crate::wire::{Message, Request, RpcError};

/// What is told of a request when it has ended.
#[derive(Default)]
pub struct Record {
    method: Option<String>,
    name: Option<String>,
    started: Option<Instant>,
}

impl Record {
    /// The record of a request that has just been read.
    pub(super) fn of(request: &Request<'_>) -> Self {
        // A task's id is a secret.
        let name = name_in(request).filter(|_| !request.method.starts_with("tasks/"));
        Self {
            method: Some(clip(&request.method, 128).into()),
            name: name.map(|name| clip(&name, 2048).into()),
            started: Some(Instant::now()),
        }
    }

    /// One for each message that expects a reply.
    pub fn of_each(messages: &[Message<'_>]) -> Vec<Self> {
        let of_message = |message: &Message<'_>| match message {
            Message::Request(request) => Some(Self::of(request)),
            Message::Malformed(_) => Some(Self::default()),
            _ => None,
        };
        messages.iter().filter_map(of_message).collect()
    }

    /// `None` if nobody would be told of a success.
    pub(super) fn if_wanted(server: &Server, request: &Request<'_>) -> Option<Box<Self>> {
        (!server.inner.settings.on_finished.is_empty()).then(|| Box::new(Self::of(request)))
    }

    /// Reports the requests that were turned away together, before any handler ran.
    pub fn refuse(
        records: &[Self],
        server: &Server,
        access: &Access,
        outcome: Outcome,
        error: &RpcError,
    ) {
        let (method, name) = match records {
            [only] => (only.method.as_deref(), only.name.as_deref()),
            _ => (None, None),
        };
        log_refusal(access, method, name, error);
        records
            .iter()
            .for_each(|record| record.finish(server, access, outcome));
    }

    pub(super) fn finish(&self, server: &Server, access: &Access, outcome: Outcome) {
        server.report_finished(&Finished {
            method: self.method.as_deref(),
            name: self.name.as_deref(),
            caller: access.caller(),
            outcome,
            elapsed: self
                .started
                .map_or(Duration::ZERO, |started| started.elapsed()),
        });
    }
}

/// The one log line of a refusal.
pub(super) fn log_refusal(
    access: &Access,
    method: Option<&str>,
    name: Option<&str>,
    reason: &dyn std::fmt::Display,
) {
    let caller = access.caller().map(|caller| caller.subject());
    tracing::warn!(method, name, caller, reason = reason.to_string(), "refused");
}
