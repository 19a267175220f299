//! The end of a request, as `on_finished` sees it.

use std::time::Duration;

use super::Caller;

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It got its result.
    Success,
    /// The tool's result is marked `isError`, as it is for arguments that do not fit.
    ToolError,
    /// It got a JSON-RPC error: it was malformed or named something unknown, or its handler failed.
    ProtocolError,
    /// It was turned away by authorization, a limit, or a rule of HTTP.
    Refused,
    /// Its handler panicked.
    Panicked,
    /// The client cancelled it, or left.
    Cancelled,
    /// It got questions in place of a result, and the client may send it again with the answers.
    InputRequired,
    /// It got a task in place of a result. The end of that is reported too.
    TaskStarted,
}

/// A request that has ended. See [`ServerBuilder::on_finished`](crate::ServerBuilder::on_finished).
#[derive(Debug)]
pub struct Finished<'a> {
    pub(crate) method: Option<&'a str>,
    pub(crate) name: Option<&'a str>,
    pub(crate) caller: Option<&'a Caller>,
    pub(crate) outcome: Outcome,
    pub(crate) elapsed: Duration,
}

impl<'a> Finished<'a> {
    /// The method as the client wrote it, unless the request was turned away unread.
    pub fn method(&self) -> Option<&'a str> {
        self.method
    }

    /// The tool's or the prompt's name, or the resource's URI, as the client wrote it.
    pub fn name(&self) -> Option<&'a str> {
        self.name
    }

    /// Who sent it, if that is known.
    pub fn caller(&self) -> Option<&'a Caller> {
        self.caller
    }

    /// How it ended.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The time from its being read to its end, with any wait for a slot.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
