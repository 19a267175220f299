//! The rules of the HTTP binding, which a posted message must keep before it is dispatched.

use http::{HeaderMap, StatusCode};
use toolwright_core::internal::serve::{Access, Connection, Prepared, TransportInfo};
use toolwright_core::internal::wire::{Incoming, Malformed, Message, Request};
use toolwright_core::{Revision, RpcError};

use crate::endpoint::Endpoint;
use crate::mirror;
use crate::refusal::Refusal;
use crate::sessions::{SessionGuard, Sessions};

/// The session that a message belongs to.
pub(crate) enum Membership {
    None,
    /// An `initialize`, which opens a session if it succeeds.
    Opening,
    In(SessionGuard),
}

/// The request, if the body is one. Refuses a body that nothing could be done with.
pub(crate) fn lone_request<'a>(
    incoming: &'a Incoming<'a>,
    is_stateless: bool,
) -> Result<Option<&'a Request<'a>>, Refusal> {
    match incoming {
        Incoming::One(Message::Request(request)) => Ok(Some(request)),
        Incoming::One(Message::Malformed(Malformed { id, error })) => {
            Err(Refusal::bad_request(id.as_ref(), error))
        }
        Incoming::One(Message::Unanswerable) => {
            Err(invalid("the body is no valid JSON-RPC 2.0 message"))
        }
        Incoming::One(Message::Notification { .. }) => Ok(None),
        _ if is_stateless => Err(invalid("the body must be one request")),
        _ => Ok(None),
    }
}

/// The connection that the headers ask for. If they ask in vain, a stand-in and the refusal.
pub(crate) fn connect(
    endpoint: &Endpoint,
    stated: Option<Revision>,
    request: Option<&Request<'_>>,
    named: Option<Result<SessionGuard, Refusal>>,
) -> (Connection, Result<Membership, Refusal>) {
    let membership = if mirror::is_stateless(stated) || !endpoint.has_sessions {
        Ok(Membership::None)
    } else if request.is_some_and(|request| request.method == "initialize") {
        Ok(Membership::Opening)
    } else if let Some(session) = named {
        session.map(Membership::In)
    } else {
        Err(invalid(
            "`Mcp-Session-Id` is missing: start with `initialize`, or use revision 2026-07-28",
        ))
    };
    let connection = match &membership {
        Ok(Membership::Opening) => Sessions::connect(&endpoint.server),
        Ok(Membership::In(session)) => session.connection().clone(),
        // The header came after 2025-03-26, so its absence means that revision.
        _ => Connection::for_one_message(&endpoint.server, stated.unwrap_or(Revision::V2025_03_26)),
    };
    (connection, membership)
}

pub(crate) fn check_request(
    endpoint: &Endpoint,
    map: &HeaderMap,
    (request, prepared): (&Request<'_>, &Prepared<'_>),
    stated: &Result<Option<Revision>, RpcError>,
    access: &Access,
) -> Result<(), Refusal> {
    let refuse = |error: &RpcError| Refusal::bad_request(Some(&request.id), error);
    if prepared.is_stateless() {
        mirror::check(map, request, prepared).map_err(|error| refuse(&error))?;
    }
    stated.as_ref().map_err(refuse)?;
    require_scopes(endpoint, prepared, access)
}

/// Checks every member of a batch, so that none is dispatched if one breaks a rule.
pub(crate) fn check_batch(
    endpoint: &Endpoint,
    connection: &Connection,
    incoming: &Incoming<'_>,
    transport: &TransportInfo,
) -> Result<(), Refusal> {
    for message in messages(incoming) {
        let Message::Request(request) = message else {
            continue;
        };
        let prepared = connection.prepare(request, transport);
        // Headers cannot mirror a batch, so it would be a way round their check.
        if prepared.is_stateless() {
            return Err(invalid("a batch cannot hold a stateless request"));
        }
        require_scopes(endpoint, &prepared, &transport.access)?;
    }
    Ok(())
}

pub(crate) fn messages<'a>(incoming: &'a Incoming<'a>) -> &'a [Message<'a>] {
    match incoming {
        Incoming::One(message) => std::slice::from_ref(message),
        Incoming::Batch(messages) => messages,
    }
}

/// Dispatch enforces scopes too. Here the refusal becomes a challenge that a client can meet.
fn require_scopes(
    endpoint: &Endpoint,
    prepared: &Prepared<'_>,
    access: &Access,
) -> Result<(), Refusal> {
    let require =
        |authorization: &crate::Authorization| authorization.require(access, prepared.scopes());
    endpoint.authorization.as_ref().map_or(Ok(()), require)
}

fn invalid(reason: &str) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, reason)
}
