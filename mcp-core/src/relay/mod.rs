//! A server that passes its requests on to other servers, as the hub does.

mod method;
mod onward;
mod questions;

use std::collections::BTreeSet;

use serde_json::Value;

pub use method::install;
pub use onward::{Onward, params};
pub use questions::{ask, is_answer, require};

pub use crate::protocol::changes::List;
pub use crate::protocol::relayed::{
    Relayed, RelayedError, URL_REQUIRED, has_url_errors, in_round, translate_error,
};
pub use crate::server::Relay;

use crate::protocol::changes::Change;
use crate::server::Server;

/// Sets what the server tells the clients that open from now on. `extensions` may be null.
pub fn introduce(server: &Server, instructions: Option<String>, extensions: Value) {
    server.inner.identity.replace(instructions, extensions);
}

/// Tells clients that a list has changed.
pub fn list_changed(server: &Server, list: List) {
    (server.inner.watchers).announce(&Change::List(list), &|_| true);
}

/// The resources that any client follows.
pub fn followed_uris(server: &Server) -> BTreeSet<String> {
    server.inner.watchers.uris()
}
