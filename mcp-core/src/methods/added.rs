//! The part of the registry that a server fills as it is built, with the methods of extensions.

use std::any::Any;
use std::sync::Arc;

use super::Method;
use super::request::{Prepared, Request};
use crate::protocol::Era;
use crate::server::Server;
use crate::sync::lock;
use crate::text::clip;
use crate::wire::RpcError;

/// A method's entry: what its line and its file are to a method of the protocol.
pub(crate) trait AddedMethod: Any + Send + Sync {
    /// Finds what the request is for. It changes nothing, since a transport may still refuse.
    fn prepare<'a>(&self, request: &Request<'a>) -> Prepared<'a>;
}

impl<F: for<'a> Fn(&Request<'a>) -> Prepared<'a> + Send + Sync + 'static> AddedMethod for F {
    fn prepare<'a>(&self, request: &Request<'a>) -> Prepared<'a> {
        self(request)
    }
}

pub(crate) struct Added {
    /// The identifier of its extension.
    pub(crate) owner: String,
    /// Absent if both eras have the method.
    pub(crate) only_in: Option<Era>,
    pub(crate) method: Box<dyn AddedMethod>,
}

/// Gives the server a method. The error is the entry that has the name already.
pub(crate) fn add(server: &Server, name: &str, added: Added) -> Result<(), Arc<Added>> {
    if let Some(other) = get(server, name) {
        return Err(other);
    }
    lock(&server.inner.added_methods).push((name.into(), Arc::new(added)));
    Ok(())
}

#[cold]
pub(super) fn find(server: &Server, name: &str) -> Option<Method> {
    let only_in = get(server, name)?.only_in;
    Some(Method { prepare, only_in })
}

/// The refusal of a method that the server does not have, or hides.
pub(crate) fn not_found(name: &str) -> RpcError {
    let problem = format!("Method not found: {:?}", clip(name, 80));
    RpcError::new(RpcError::METHOD_NOT_FOUND, problem)
}

fn prepare<'a>(request: &Request<'a>) -> Prepared<'a> {
    let name = &request.message.method;
    let added = get(&request.session.server, name).ok_or_else(|| not_found(name))?;
    added.method.prepare(request)
}

fn get(server: &Server, name: &str) -> Option<Arc<Added>> {
    let methods = lock(&server.inner.added_methods);
    // A relay has one entry, for every name.
    let (_, added) =
        (methods.iter()).find(|(taken, _)| taken == name || server.relay().is_some())?;
    Arc::clone(added).downcast().ok()
}
