//! From a message to its reply: the part of serving that every transport shares.
//!
//! A transport parses bytes, hands each message to a [`Connection`], and starts the [`Job`]s that
//! come back. Everything that the server says leaves through an [`Outbox`].

mod accept;
mod batch;
mod conclude;
mod connection;
mod failure;
mod in_flight;
mod job;
mod observed;
mod prepare;
mod progress;
mod questions;
mod record;
mod replicated;
mod responder;
mod rounds;
mod started;
mod transport;

pub(crate) use conclude::conclude;
pub use connection::Connection;
pub use job::{Job, Task};
pub use prepare::Prepared;
pub(crate) use questions::put;
pub use record::Record;
pub use transport::{Outbox, Reply, TransportInfo};
