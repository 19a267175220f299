//! A server at a URL, over Streamable HTTP.

#[cfg(feature = "oauth")]
mod anonymous;
mod events;
pub(crate) mod execute;
mod mirror;
mod refusal;
pub(crate) mod setup;
pub(crate) mod sse;
mod stream;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::Value;
use tokio::sync::{SetOnce, watch};
use tokio::time::Instant;
use toolwright_core::Revision;
use toolwright_core::internal::{Features, cause_chain, headers, lock, wire};

use crate::authorizer::Authorizer;
use crate::challenge::Token;
use crate::connection::{
    Channel, Connection, ConnectionGuard, OutgoingRequest, Sending, ShutdownGuard,
};
use crate::error::{ClientError, ErrorKind};
use crate::settings::Settings;
use crate::transport::UrlSpec;
#[cfg(feature = "oauth")]
pub(crate) use anonymous::challenge_of;
pub use events::EventReader;
use mirror::mirrored_headers;
pub(crate) use setup::{header_map, parse_url};
use stream::EventStream;

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";
/// How long a server may take to accept a notification or a reply.
const SEND_TIMEOUT: Duration = Duration::from_secs(30);

struct Endpoint {
    client: reqwest::Client,
    url: Url,
    /// The user's own, all marked as sensitive.
    headers: HeaderMap,
    authorizer: Option<Arc<dyn Authorizer>>,
    /// The newest first.
    sent_tokens: Mutex<Vec<Token>>,
    /// The `retry` of the stream that belongs to no request, and when that stream last ended.
    retry: Mutex<Option<(Duration, Instant)>>,
    /// A handshake server's session id, and how many it has issued.
    session: Mutex<(Option<HeaderValue>, u64)>,
    /// Has a receiver for each message that is on its way out with nobody waiting for it.
    detached: watch::Sender<()>,
}

pub(crate) fn connect(
    settings: &Arc<Settings>,
    spec: &UrlSpec,
) -> Result<ConnectionGuard, ClientError> {
    let endpoint = Arc::new(Endpoint::new(spec)?);
    Ok(endpoint.open(settings, Arc::clone(&endpoint)))
}

impl Channel for Arc<Endpoint> {
    fn request<'a>(
        &'a self,
        connection: &'a Arc<Connection>,
        id: i64,
        request: &'a OutgoingRequest<'a>,
        message: Vec<u8>,
        needs_cancel: &'a mut bool,
    ) -> Sending<'a> {
        Box::pin(async move {
            *needs_cancel = Features::of(request.revision).resumable_streams;
            let outcome = self.exchange(connection, id, request, message).await;
            let is_refused = |error: &ClientError| {
                error.http_status().is_some()
                    || matches!(error.kind(), ErrorKind::Connect | ErrorKind::SignIn)
            };
            *needs_cancel &= !outcome.as_ref().is_err_and(is_refused);
            outcome
        })
    }

    fn send<'a>(&'a self, connection: &'a Connection, message: Vec<u8>) -> Sending<'a> {
        Box::pin(self.notify(self.post(connection.revision(), message)))
    }

    fn send_detached(&self, connection: &Connection, message: Vec<u8>) {
        self.notify_detached(connection, self.post(connection.revision(), message));
    }

    fn listen<'a>(
        &'a self,
        connection: &'a Arc<Connection>,
        opened: &'a SetOnce<Value>,
    ) -> Sending<'a> {
        Box::pin(async move {
            let last = *lock(&self.retry);
            if let Some((wait, ended)) = last {
                tokio::time::sleep(wait.saturating_sub(ended.elapsed())).await;
            }
            let response = self.get(connection.revision(), None).await?;
            _ = opened.set(Value::Null);
            let mut stream = EventStream::new(self, connection, None, true);
            let outcome = stream.follow(response).await;
            let wait = stream.reader.retry().or(last.map(|(wait, _)| wait));
            *lock(&self.retry) = wait.map(|wait| (wait, Instant::now()));
            outcome
        })
    }

    fn address(&self) -> Option<(&str, u16)> {
        let host = self.url.host_str()?.trim_matches(['[', ']']);
        Some((host, self.url.port_or_known_default()?))
    }

    fn authorizer(&self) -> Option<&Arc<dyn Authorizer>> {
        self.authorizer.as_ref()
    }

    fn session_generation(&self) -> Option<u64> {
        let (id, generation) = &*lock(&self.session);
        id.as_ref().map(|_| *generation)
    }
}

impl Endpoint {
    /// A connection over `channel`, which ends the session when it closes.
    fn open(
        self: &Arc<Self>,
        settings: &Arc<Settings>,
        channel: impl Channel + 'static,
    ) -> ConnectionGuard {
        let connection = Connection::open(settings, self.origin(), channel);
        let (guard, grace) = (ShutdownGuard(connection.clone()), settings.shutdown_grace);
        let endpoint = Arc::clone(self);
        tokio::spawn(async move {
            guard.0.ended().await;
            _ = tokio::time::timeout(grace, endpoint.end_session(guard.0.revision())).await;
            drop(guard);
        });
        connection
    }

    /// Sends a notification or a reply.
    async fn notify(&self, request: RequestBuilder) -> Result<(), ClientError> {
        let response = self.execute(request.timeout(SEND_TIMEOUT)).await?;
        if response.status().is_success() {
            return Ok(());
        }
        Err(self.refusal(response, None).await)
    }

    fn notify_detached(self: &Arc<Self>, connection: &Connection, request: RequestBuilder) {
        let (endpoint, in_flight) = (Arc::clone(self), self.detached.subscribe());
        connection.runtime.spawn(async move {
            _ = endpoint.notify(request).await;
            drop(in_flight);
        });
    }

    fn deliver(&self, connection: &Arc<Connection>, message: &[u8], origin: Option<i64>) {
        let message = self.without_tokens(message);
        connection.receive(&message, wire::parse(&message), origin);
    }

    fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// Posts request `id`, and passes what comes back to `connection` until it has its reply.
    async fn exchange(
        &self,
        connection: &Arc<Connection>,
        id: i64,
        outgoing: &OutgoingRequest<'_>,
        message: Vec<u8>,
    ) -> Result<(), ClientError> {
        let is_handshake = outgoing.method == "initialize";
        let features = Features::of(outgoing.revision);
        let mirrored = (features.mirrored_headers).then(|| mirrored_headers(outgoing, &message));
        let mut request = match is_handshake {
            true => with_message(self.sessionless(Method::POST), message),
            false => self.post(Some(outgoing.revision), message),
        };
        for (name, value) in mirrored.into_iter().flatten() {
            request = request.header(name, value);
        }
        let response = self.execute(request).await?;
        if !response.status().is_success() {
            return Err(self.refusal(response, Some(connection)).await);
        }
        if is_handshake {
            let mut id = response.headers().get(headers::SESSION_ID).cloned();
            id.iter_mut().for_each(|id| id.set_sensitive(true));
            let mut session = lock(&self.session);
            // If this is a refusal, the old id must stay, to be found expired again.
            *session = (id.or(session.0.take()), session.1 + 1);
        }
        if has_type(&response, EVENTS) {
            let mut stream =
                EventStream::new(self, connection, Some(id), features.resumable_streams);
            return stream.follow(response).await;
        }
        let (status, is_json) = (response.status(), has_type(&response, JSON));
        let label = response.headers().get(CONTENT_TYPE).cloned();
        let body = self
            .body(response, connection.settings.max_message_bytes)
            .await?;
        if is_json {
            self.deliver(connection, &body, Some(id));
        }
        if connection.is_waiting_for(id) {
            let (origin, body) = (self.origin(), self.quote(&body));
            let label = match label.map(|label| self.quote(label.as_bytes())) {
                _ if is_json => String::new(),
                Some(label) => format!(" (`Content-Type{label}`, not {JSON} or {EVENTS})"),
                None => " (no `Content-Type`)".into(),
            };
            return Err(ClientError::protocol(format!(
                "{origin} answered {status}{label}, but with no JSON-RPC reply{body}"
            )));
        }
        Ok(())
    }

    /// Ends the session, if there is one. A server is free to refuse.
    async fn end_session(&self, revision: Option<Revision>) {
        self.detached.closed().await;
        if lock(&self.session).0.is_some() {
            _ = self.execute(self.builder(Method::DELETE, revision)).await;
        }
    }

    fn sessionless(&self, method: Method) -> RequestBuilder {
        let request = self.client.request(method, self.url.clone());
        request.headers(self.headers.clone())
    }

    /// A session begins with the head of the reply to `initialize`, before `revision` is known.
    fn builder(&self, method: Method, revision: Option<Revision>) -> RequestBuilder {
        let mut request = self.sessionless(method);
        if let Some(revision) = revision {
            request = request.header(headers::PROTOCOL_VERSION, revision.as_str());
        }
        if let Some(session) = lock(&self.session).0.clone() {
            request = request.header(headers::SESSION_ID, session);
        }
        request
    }

    fn post(&self, revision: Option<Revision>, message: Vec<u8>) -> RequestBuilder {
        with_message(self.builder(Method::POST, revision), message)
    }

    async fn get(
        &self,
        revision: Option<Revision>,
        last_event: Option<&str>,
    ) -> Result<Response, ClientError> {
        let mut request = self.builder(Method::GET, revision).header(ACCEPT, EVENTS);
        if let Some(id) = last_event {
            request = request.header("last-event-id", id);
        }
        let response = self.execute(request).await?;
        if response.status().is_success() && has_type(&response, EVENTS) {
            return Ok(response);
        }
        Err(self.refusal(response, None).await)
    }

    async fn body(&self, mut response: Response, limit: usize) -> Result<Vec<u8>, ClientError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|e| self.failure(e))? {
            if body.len() + chunk.len() > limit {
                return Err(ClientError::too_long(limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    fn failure(&self, error: reqwest::Error) -> ClientError {
        let (kind, what) = if error.is_connect() || error.is_builder() {
            (ErrorKind::Connect, "cannot reach")
        } else {
            (ErrorKind::Closed, "lost the connection to")
        };
        let (origin, cause) = (self.origin(), cause_chain(&error.without_url()));
        ClientError::new(kind, format!("{what} {origin}: {cause}"))
    }
}

fn with_message(request: RequestBuilder, message: Vec<u8>) -> RequestBuilder {
    let request = request.header(ACCEPT, format!("{JSON}, {EVENTS}"));
    request.header(CONTENT_TYPE, JSON).body(message)
}

fn has_type(response: &Response, expected: &str) -> bool {
    let declared = response.headers().get(CONTENT_TYPE);
    let essence = declared.and_then(|value| value.to_str().ok()?.split(';').next());
    essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case(expected))
}
