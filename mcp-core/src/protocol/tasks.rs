//! The tasks extension, as far as the rest of the protocol meets it.

use serde_json::json;

use super::{RequestMeta, Revision};
use crate::wire::{self, RpcError};

/// The extension's identifier.
pub const EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// The member of a subscription's filter that names tasks.
pub const FILTER: &str = "taskIds";
/// The notification of a task's new state.
pub const NOTIFICATION: &str = "notifications/tasks";

/// Whether a request with this `_meta` takes a task. What 2025-11-25 calls tasks is another protocol.
pub fn are_declared(revision: Revision, meta: Option<&str>) -> bool {
    let settings = || {
        let capabilities = RequestMeta::parse(meta).ok()?.capabilities?;
        let extensions = wire::member(capabilities.get(), "extensions")?;
        wire::member(extensions.get(), EXTENSION)
    };
    revision.is_stateless() && settings().is_some_and(wire::is_object)
}

/// The refusal of a request that needs the extension, and does not declare it.
pub fn undeclared() -> RpcError {
    let message = format!("This needs a client that supports tasks (the extension `{EXTENSION}`).");
    RpcError::new(RpcError::MISSING_CAPABILITY, message)
        .with_data(json!({"requiredCapabilities": {"extensions": {EXTENSION: {}}}}))
}
