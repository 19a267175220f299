//! What takes the place of the tables in a server that stands for other servers.

use std::sync::Arc;

use super::Server;
use crate::ctx::Ctx;
use crate::error::Result;
use crate::protocol::headers::Mirrored;
use crate::protocol::relayed::Relayed;
use crate::sync::BoxFuture;

/// Serves every method but those that open, follow or configure a connection.
pub trait Relay: Send + Sync + 'static {
    /// Answers a request. Nothing of its parameters has been checked, and no round is resumed.
    fn serve(self: Arc<Self>, ctx: Ctx, method: Arc<str>) -> BoxFuture<Result<Relayed>>;

    /// The arguments of a tool that HTTP mirrors into headers.
    fn mirrored_arguments(&self, tool: &str) -> Vec<Mirrored>;

    /// Some client has begun or ceased to follow a resource. It must not block.
    fn subscriptions_changed(&self);

    /// A client has sent this notification. It must not block.
    fn notified(&self, method: &str);
}

impl Server {
    pub(crate) fn relay(&self) -> Option<&Arc<dyn Relay>> {
        self.inner.relay.get()
    }
}
