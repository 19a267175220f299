//! What a connection needs of its transport.

use std::pin::Pin;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::SetOnce;
use toolwright_core::Revision;
use toolwright_core::internal::headers::Mirrored;

use super::Connection;
use crate::authorizer::Authorizer;
use crate::error::ClientError;

pub(crate) type Sending<'a> = Pin<Box<dyn Future<Output = Result<(), ClientError>> + Send + 'a>>;

pub(crate) struct OutgoingRequest<'a> {
    pub(crate) revision: Revision,
    pub(crate) method: &'a str,
    pub(crate) params: &'a mut Value,
    /// The arguments that HTTP repeats in headers.
    pub(crate) mirrored: &'a [Mirrored],
}

/// The way to a server. What comes back is passed to [`Connection::receive`].
pub(crate) trait Channel: Send + Sync {
    /// Sends request `id`. Completes, if at all, only when that has been answered or lost.
    ///
    /// `needs_cancel` is kept true while giving up would have to be announced to the server.
    fn request<'a>(
        &'a self,
        connection: &'a Arc<Connection>,
        id: i64,
        request: &'a OutgoingRequest<'a>,
        message: Vec<u8>,
        needs_cancel: &'a mut bool,
    ) -> Sending<'a>;

    /// Sends a notification or a reply, waiting while the server is not taking any.
    fn send<'a>(&'a self, connection: &'a Connection, message: Vec<u8>) -> Sending<'a>;

    /// The same without waiting. The message goes out before the connection closes.
    fn send_detached(&self, connection: &Connection, message: Vec<u8>);

    /// Opens a stream for the messages that belong to no request, and reads it to its end.
    fn listen<'a>(&'a self, _: &'a Arc<Connection>, _opened: &'a SetOnce<Value>) -> Sending<'a> {
        Box::pin(std::future::pending())
    }

    /// The host and port of a server at a URL.
    fn address(&self) -> Option<(&str, u16)> {
        None
    }

    /// Whether each request has headers and a stream of its own.
    fn is_http(&self) -> bool {
        self.address().is_some()
    }

    /// Tells one HTTP session from the next. `None` where there is none.
    fn session_generation(&self) -> Option<u64> {
        None
    }

    fn authorizer(&self) -> Option<&Arc<dyn Authorizer>> {
        None
    }

    fn process_id(&self) -> Option<u32> {
        None
    }
}
