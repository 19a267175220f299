//! From an HTTP request to its response: who may ask, and what each HTTP method does.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use http::header::{ALLOW, AUTHORIZATION};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use tokio::time::timeout;
use toolwright_core::internal::backend::store;
use toolwright_core::internal::headers::SESSION_ID;
use toolwright_core::internal::serve::{Access, TransportInfo};
use toolwright_core::internal::serve::{DESTRUCTOR_TIME, Stopping, limits, stop_tasks};
use toolwright_core::{Caller, Revision, Server};

use crate::allowed::{self, Allowed};
use crate::auth::{self, Authorization};
use crate::body::{self, Body};
use crate::buffers::Buffers;
use crate::calls::Calls;
use crate::refusal::Refusal;
use crate::sessions::{SessionGuard, Sessions};
use crate::{mailbox, media, mirror, post, upload};

/// Each plain field is the setting of the same name on [`Http`](crate::Http).
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub(crate) server: Server,
    /// Without a slash at either end.
    pub(crate) path: String,
    pub(crate) allowed: Allowed,
    pub(crate) authorization: Option<Authorization>,
    pub(crate) has_sessions: bool,
    pub(crate) max_sessions: usize,
    pub(crate) max_connections: usize,
    pub(crate) session_timeout: Duration,
    pub(crate) subscription_timeout: Duration,
    pub(crate) client_timeout: Duration,
    pub(crate) keep_alive: Duration,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) buffers: Arc<Buffers>,
}

impl Endpoint {
    pub(crate) fn new(server: Server) -> Self {
        Self {
            path: "mcp".into(),
            allowed: Allowed::default(),
            authorization: None,
            has_sessions: true,
            max_sessions: 4096,
            max_connections: 10_000,
            session_timeout: Duration::from_secs(30 * 60),
            subscription_timeout: Duration::from_secs(24 * 60 * 60),
            client_timeout: Duration::from_secs(30),
            keep_alive: Duration::from_secs(15),
            sessions: Arc::default(),
            calls: Arc::default(),
            buffers: Buffers::of(&server),
            server,
        }
    }

    /// The path is ours to check only when the connection is. Otherwise someone's router chose it.
    pub(crate) async fn respond<B: http_body::Body<Error: Display>>(
        &self,
        request: Request<B>,
        checks_path: bool,
    ) -> Response<Body> {
        let (head, body) = request.into_parts();
        let (mut access, is_post) = (Access::Anonymous, head.method == Method::POST);
        let listed_origin = match self.allowed.check(&head) {
            Ok(listed_origin) => listed_origin,
            Err(refusal) => return refusal.report(&self.server, &access, is_post),
        };
        let outcome = self.route(head, body, checks_path, &mut access).await;
        let mut response =
            outcome.unwrap_or_else(|refusal| refusal.report(&self.server, &access, is_post));
        if let Some(origin) = listed_origin {
            allowed::share_with(origin, response.headers_mut());
        }
        response
    }

    pub(crate) async fn shut_down(&self) {
        self.calls.close();
        self.sessions.close();
        let grace_period = limits(&self.server).grace_period;
        let handed_over = stop_tasks(&self.server, Stopping::Repeatable);
        _ = tokio::join!(
            self.calls.finish(grace_period),
            timeout(grace_period, handed_over)
        );
        _ = timeout(DESTRUCTOR_TIME, stop_tasks(&self.server, Stopping::All)).await;
        if let Some(store) = store(&self.server) {
            // The store has reported its outage, and nothing more can be done about it.
            _ = store.flush().await;
        }
    }

    /// Whether a request, which states this revision, says that it belongs to a session.
    pub(crate) fn names_session(&self, head: &Parts, stated: Option<Revision>) -> bool {
        self.has_sessions && !mirror::is_stateless(stated) && head.headers.contains_key(SESSION_ID)
    }

    /// Sets `access` as soon as the caller is known.
    async fn route<B: http_body::Body<Error: Display>>(
        &self,
        mut head: Parts,
        body: B,
        checks_path: bool,
        access: &mut Access,
    ) -> Result<Response<Body>, Refusal> {
        if allowed::is_preflight(&head) {
            return Ok(allowed::preflight(&head));
        }
        let path = head.uri.path();
        if path.starts_with(auth::METADATA_PATH) {
            return self.metadata(&head);
        }
        if checks_path && path.trim_matches('/') != self.path {
            let reason = format_args!("the MCP endpoint is /{}", self.path);
            return Err(Refusal::new(StatusCode::NOT_FOUND, reason));
        }
        let vouched_for = head.extensions.get::<Caller>().cloned();
        let caller = match &self.authorization {
            Some(authorization) => Some(authorization.identify(vouched_for, &head.headers).await?),
            None => vouched_for,
        };
        *access = caller.map_or(Access::Anonymous, |caller| {
            Access::Verified(Arc::new(caller))
        });
        if let Some(authorization) = &self.authorization {
            authorization.require(access, &[])?;
        }
        // So that a handler which logs its headers does not log the token.
        if let Some(token) = head.headers.get_mut(AUTHORIZATION) {
            token.set_sensitive(true);
        }
        if head.method == Method::POST {
            media::require_json(&head.headers)?;
            let (room, max_bytes) = (
                self.buffers.reservation(),
                limits(&self.server).max_message_bytes,
            );
            let upload = upload::read(body, room, max_bytes, self.client_timeout).await?;
            return post::respond(self, head, upload, access).await;
        }

        let in_session = self.names_session(&head, mirror::revision(&head.headers)?);
        match head.method {
            Method::GET if in_session => {
                let session = self.sessions.enter(&head, access, self).await?;
                Box::pin(self.notify(session, head, access)).await
            }
            Method::DELETE if in_session => {
                let session = self.sessions.enter(&head, access, self).await?;
                self.sessions.end(&session).await?;
                Ok(body::empty(StatusCode::OK))
            }
            _ if in_session => Err(not_allowed("GET, POST, DELETE")),
            _ => Err(not_allowed("POST")),
        }
    }

    fn metadata(&self, head: &Parts) -> Result<Response<Body>, Refusal> {
        let absent = || Refusal::new(StatusCode::NOT_FOUND, "this server needs no authorization");
        let authorization = self.authorization.as_ref().ok_or_else(absent)?;
        match head.method {
            Method::GET | Method::HEAD => Ok(body::json(StatusCode::OK, authorization.metadata())),
            _ => Err(not_allowed("GET, HEAD")),
        }
    }

    /// Opens a session's stream of change notifications, in place of any earlier one.
    async fn notify(
        &self,
        session: SessionGuard,
        head: Parts,
        access: &Access,
    ) -> Result<Response<Body>, Refusal> {
        self.calls.require_open()?;
        let (sender, mut receiver) = mailbox::open(true, &self.buffers);
        let connection = session.connection().clone();
        connection.listen_as(&TransportInfo {
            access: access.clone(),
            is_stateless: false,
            attachment: Some(Arc::new(head)),
        });
        let replaced = session.take_stream().await?;
        let expired = tokio::time::sleep(access.lifetime(self.subscription_timeout));
        let task = tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = replaced => {}
                () = expired => {}
                () = connection.notify(&*sender) => {}
            }
        });
        receiver.on_drop(move || {
            task.abort();
            drop(session);
        });
        Ok(body::listening(receiver, self.keep_alive))
    }
}

fn not_allowed(methods: &'static str) -> Refusal {
    let reason = format_args!("this request can only use {methods}");
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, reason)
        .with_header(ALLOW, HeaderValue::from_static(methods))
}
