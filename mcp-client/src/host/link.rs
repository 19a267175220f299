//! A host's servers by their place in the configuration, for the hub. None of it is stable.

use std::sync::Arc;

use super::names::Names;
use super::signals::Signals;
use super::{Host, HostError};
use crate::client::Client;
use crate::error::{ClientError, ErrorKind};
use crate::request::Request;

/// The connection to a server that is up.
#[derive(Clone)]
pub struct Link {
    /// Requests through it pass no approval.
    pub client: Client,
    pub(super) signals: Arc<Signals>,
}

impl Link {
    /// Awaits a request. If it goes unanswered, the host checks whether the server is alive.
    pub async fn watch<T: Send + 'static>(&self, request: Request<T>) -> Result<T, ClientError> {
        let guard = self.signals.track_call();
        let outcome = request.await;
        if (outcome.as_ref().err()).is_none_or(|error| error.kind() == ErrorKind::Rpc) {
            guard.answered();
        }
        outcome
    }
}

impl Host {
    /// The connection to the server at this place.
    #[doc(hidden)]
    pub fn link(&self, server: usize) -> Result<Link, HostError> {
        self.shared.table.borrow().servers[server].link()
    }

    /// What names the entries of another list as the tools are named.
    #[doc(hidden)]
    pub fn fresh_names(&self) -> Names {
        self.shared.table.borrow().names.fresh()
    }
}
