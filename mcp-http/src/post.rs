//! A POST: dispatching its message, and choosing the form of the answer.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use http::{HeaderValue, Response, StatusCode};
use toolwright_core::internal::headers;
use toolwright_core::internal::serve::{Access, Connection, Job, Outbox, TransportInfo};
use toolwright_core::internal::wire::{self, Incoming, Message};
use toolwright_core::{Revision, RpcError};

use crate::admit::{self, Membership};
use crate::body::{self, Body};
use crate::endpoint::Endpoint;
use crate::mailbox::{self, Opening, Receiver, Reply};
use crate::media::Accept;
use crate::mirror;
use crate::refusal::Refusal;
use crate::sessions::SessionGuard;
use crate::upload::Upload;

/// A message that has passed the binding's rules and has been handed to its connection.
struct Dispatched {
    connection: Connection,
    membership: Membership,
    new_session: Option<HeaderValue>,
    jobs: Vec<Job>,
    receiver: Receiver,
    expects_reply: bool,
    is_batch: bool,
    is_stateless: bool,
    is_subscription: bool,
    must_relay: bool,
}

fn dispatch(
    endpoint: &Endpoint,
    head: Parts,
    incoming: &Incoming<'_>,
    access: &Access,
    accept: Accept,
    stated: Result<Option<Revision>, RpcError>,
    named: Option<Result<SessionGuard, Refusal>>,
) -> Result<Dispatched, Refusal> {
    let head = Arc::new(head);
    let map = &head.headers;
    let revision = *stated.as_ref().unwrap_or(&None);
    let transport = TransportInfo {
        access: access.clone(),
        is_stateless: mirror::is_stateless(revision),
        attachment: Some(head.clone()),
    };
    let request = admit::lone_request(incoming, transport.is_stateless)?;
    let (connection, membership) = admit::connect(endpoint, revision, request, named);
    let prepared = request.map(|request| connection.prepare(request, &transport));
    if let Some(request) = request.zip(prepared.as_ref()) {
        admit::check_request(endpoint, map, request, &stated, access)?;
    } else {
        stated.map_err(|error| Refusal::bad_request(None, &error))?;
        admit::check_batch(endpoint, &connection, incoming, &transport)?;
    }
    let membership = membership?;
    let must_relay = matches!(&membership, Membership::In(session) if session.must_relay(incoming));
    let is_opening = matches!(membership, Membership::Opening);
    let new_session = is_opening
        .then(|| endpoint.sessions.new_id(endpoint))
        .transpose()?;

    let is_subscription = prepared.as_ref().is_some_and(|it| it.is_subscription());
    let (outbox, receiver) = mailbox::open(
        is_subscription || accept != Accept::OnlyJson,
        &endpoint.buffers,
    );
    let (outbox, mut jobs): (Arc<dyn Outbox>, _) = (outbox, Vec::new());
    match prepared {
        Some(prepared) => jobs.extend(connection.accept(prepared, &outbox)),
        None => connection.receive(incoming, &transport, &outbox, &mut jobs),
    }
    let is_answerable = |message| matches!(message, &Message::Request(_) | Message::Malformed(_));
    Ok(Dispatched {
        expects_reply: admit::messages(incoming).iter().any(is_answerable),
        is_batch: matches!(incoming, Incoming::Batch(_)),
        is_stateless: transport.is_stateless,
        connection,
        membership,
        new_session,
        jobs,
        receiver,
        is_subscription,
        must_relay,
    })
}

pub(crate) async fn respond(
    endpoint: &Endpoint,
    head: Parts,
    upload: Upload,
    access: &Access,
) -> Result<Response<Body>, Refusal> {
    endpoint.calls.require_open()?;
    let accept = Accept::of(&head.headers);
    let stated = mirror::stated_revision(&head.headers);
    let named = match endpoint.names_session(&head, *stated.as_ref().unwrap_or(&None)) {
        true => Some(endpoint.sessions.enter(&head, access, endpoint).await),
        false => None,
    };
    let dispatched = {
        let incoming = wire::parse(&upload.bytes);
        dispatch(endpoint, head, &incoming, access, accept, stated, named)
            .map_err(|refusal| refusal.of(admit::messages(&incoming)))
    };
    let Dispatched {
        connection,
        membership,
        new_session,
        jobs,
        mut receiver,
        expects_reply,
        is_batch,
        is_stateless,
        is_subscription,
        must_relay,
    } = dispatched?;

    // In a session, a client cancels by saying so. Elsewhere it can only disconnect.
    if let Membership::In(session) = membership {
        let relayed = must_relay.then_some(&upload.bytes[..]);
        session.share(relayed).await.map_err(already_reported)?;
        receiver.on_drop(move || drop(session));
    } else if !jobs.is_empty() {
        let connection = connection.clone();
        receiver.on_drop(move || connection.cancel());
    }
    let lifetime = is_subscription.then(|| access.lifetime(endpoint.subscription_timeout));
    for job in jobs {
        endpoint.calls.start(job, &connection, lifetime).await;
    }
    drop(upload);

    // Proxies cut a response that stays silent, and only a stream can carry comments.
    let (keep_alive, opening) = (
        endpoint.keep_alive,
        poll_fn(|context| receiver.poll_opening(context)),
    );
    let opening = match accept {
        Accept::OnlyJson => Ok(opening.await),
        _ => tokio::time::timeout(keep_alive, opening).await,
    };
    let Ok(opening) = opening else {
        return Ok(body::stream(receiver, Duration::ZERO, keep_alive));
    };
    let reply = match opening {
        Opening::Reply(reply) => reply,
        Opening::Stream if is_subscription => return Ok(body::listening(receiver, keep_alive)),
        Opening::Stream => return Ok(body::stream(receiver, keep_alive, keep_alive)),
        // A cancelled request gets no reply, and only a stream can hold none.
        Opening::Silence if expects_reply => return Ok(body::events(Default::default())),
        Opening::Silence => return Ok(body::empty(StatusCode::ACCEPTED)),
    };
    let new_session = new_session.filter(|_| reply.error_code.is_none());
    let status = match (is_stateless, is_batch && reply.is_invalid_request()) {
        (true, _) => stateless_status(&reply),
        (false, true) => StatusCode::BAD_REQUEST,
        (false, false) => StatusCode::OK,
    };
    let mut response = whole(status, reply, accept, &receiver);
    if let Some(id) = new_session {
        let opening = endpoint.sessions.open(&id, connection, access, endpoint);
        opening.await.map_err(already_reported)?;
        response.headers_mut().insert(headers::SESSION_ID, id);
    }
    Ok(response)
}

/// For a refusal that follows dispatch, which has told `on_finished` of the requests.
fn already_reported(refusal: Refusal) -> Refusal {
    refusal.of(&[])
}

fn stateless_status(reply: &Reply) -> StatusCode {
    match reply.error_code {
        Some(RpcError::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(RpcError::MISSING_CAPABILITY) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

fn whole(status: StatusCode, reply: Reply, accept: Accept, receiver: &Receiver) -> Response<Body> {
    if accept == Accept::OnlyStream && status == StatusCode::OK {
        let mut events = Vec::new();
        mailbox::append_event(&mut events, &reply.json);
        return body::events(receiver.count(events));
    }
    body::json(status, reply.json)
}
