//! Deciding what a request is: its era, revision, method and entry. Nothing runs or changes here.

use std::borrow::Cow;
use std::sync::Arc;

use super::transport::TransportInfo;
use crate::ctx::{Context, Ctx, Texts};
use crate::methods::{self, Action, Handler, Kind, Method, Request};
use crate::protocol::headers::Mirrored;
use crate::protocol::{Era, RequestMeta, Revision};
use crate::server::limits;
use crate::session::{Negotiated, Session};
use crate::tool::Tool;
use crate::values::Outcome;
use crate::wire::{self, Raw, RpcError};

/// What a handler is taken to hold for each value that it has read, besides its text.
const VALUE_BYTES: usize = 32;
/// Even a lone call must not make a handler hold gigabytes. It grows with the limit on messages.
const MOST_VALUES: usize = 1 << 22;

/// A request that is understood, and that a transport may still refuse by its own rules.
pub struct Prepared<'a> {
    pub(super) request: Request<'a>,
    pub(super) transport: &'a TransportInfo,
    pub(super) era: Era,
    pub(super) progress_token: Option<Raw<'a>>,
    version: Option<Raw<'a>>,
    is_meta_usable: bool,
    negotiated: Negotiated,
    /// What to do, or else the refusal.
    pub(super) action: Result<Action<'a>, RpcError>,
}

/// Why a request is turned away, and what that counts as.
pub(super) struct Refusal(pub(super) Outcome, pub(super) RpcError);

impl From<RpcError> for Refusal {
    fn from(error: RpcError) -> Self {
        Self(Outcome::ProtocolError, error)
    }
}

impl<'a> Prepared<'a> {
    pub(super) fn new(
        session: &'a Session,
        message: &'a wire::Request<'a>,
        transport: &'a TransportInfo,
    ) -> Self {
        let method = methods::find(&session.server, &message.method);
        let (meta, unreadable) = match RequestMeta::parse(message.params.meta.map(Raw::get)) {
            Ok(meta) => (meta, Ok(())),
            Err(error) => (RequestMeta::default(), Err(error)),
        };
        let era = match transport.is_stateless {
            true => Era::Stateless,
            false => meta.era(method.as_ref().and_then(|method| method.only_in)),
        };
        let mut negotiated = Negotiated {
            revision: Revision::LATEST,
            handshake: None,
            log_level: None,
        };
        let settled = unreadable.and_then(|()| {
            match era {
                Era::Stateless => negotiated.revision = meta.stateless_revision()?,
                Era::Handshake => negotiated = session.negotiated().clone(),
            }
            Ok(())
        });
        let is_meta_usable = settled.is_ok();
        let settled = settled.and_then(|()| meta.log_level());
        let log_level = *settled.as_ref().unwrap_or(&None);
        negotiated.log_level = log_level.or(negotiated.log_level);
        let viewer = || viewer(session, &negotiated, transport, message.params.meta);
        let request = Request {
            session,
            message,
            revision: negotiated.revision,
            viewer: session.server.has_rules().then(viewer),
        };
        Self {
            action: settled.and_then(|_| (in_era(method, era, &request)?.prepare)(&request)),
            request,
            transport,
            era,
            progress_token: meta.progress_token,
            version: meta.version,
            is_meta_usable,
            negotiated,
        }
    }

    /// Whether the request stands alone, outside any session.
    pub fn is_stateless(&self) -> bool {
        self.era == Era::Stateless
    }

    /// The version that its `_meta` declares.
    pub fn declared_version(&self) -> Option<Cow<'a, str>> {
        self.version.and_then(wire::string)
    }

    /// The refusal, if it is for a `_meta` that names no revision which can be served.
    pub fn meta_error(&self) -> Option<&RpcError> {
        self.action.as_ref().err().filter(|_| !self.is_meta_usable)
    }

    /// Whether it stays open for change notifications.
    pub fn is_subscription(&self) -> bool {
        matches!(self.action, Ok(Action::Listen(_)))
    }

    /// The OAuth scopes that a remote caller needs, all of them.
    pub fn scopes(&self) -> &[String] {
        self.tool().map_or(&[], |tool| &tool.scopes)
    }

    /// The arguments that HTTP mirrors into headers.
    pub fn mirrored_arguments(&self) -> Cow<'_, [Mirrored]> {
        match (self.request.session.server.relay(), &self.action) {
            (
                Some(relay),
                Ok(Action::Run {
                    handler, target, ..
                }),
            ) if handler.kind() == Kind::Tool => relay.mirrored_arguments(target).into(),
            _ => self.tool().map_or(&[][..], |tool| &tool.mirrored).into(),
        }
    }

    /// Refuses a call that the caller may not make, or whose arguments cannot be served.
    #[inline]
    pub(super) fn check_call(&self, name: &str, arguments: &str) -> Result<(), Refusal> {
        if !self.transport.access.has_scopes(self.scopes()) {
            let scopes = self.scopes().join(" ");
            let reason = format_args!("`{name}` needs a verified token with the scope `{scopes}`");
            return Err(Refusal(Outcome::Refused, RpcError::invalid_request(reason)));
        }
        let most_values =
            MOST_VALUES.max(limits(&self.request.session.server).max_message_bytes / 4);
        if self.request.message.values > most_values {
            let reason = format_args!("a call may have at most {most_values} items and members");
            return Err(Refusal(Outcome::Refused, RpcError::invalid_params(reason)));
        }
        // A string passes, since it may hold the object's JSON.
        match arguments.starts_with(['{', '"']) {
            true => Ok(()),
            false => Err(RpcError::invalid_params("`arguments` must be an object").into()),
        }
    }

    /// Copies what a handler may ask for, since it outlives the line that the request came on.
    #[inline(always)]
    pub(super) fn context(&mut self, target: &str, arguments: &str) -> Context {
        let message = self.request.message;
        Context {
            server: self.request.session.server.clone(),
            revision: self.request.revision,
            texts: Texts::new(target, arguments, message.params.meta.map(Raw::get)),
            handshake: self.negotiated.handshake.take(),
            log_level: self.negotiated.log_level,
            access: self.transport.access.clone(),
            attachment: self.transport.attachment.clone(),
            size: message.text.len() + message.values * VALUE_BYTES,
            status: Default::default(),
        }
    }

    fn tool(&self) -> Option<&Tool> {
        match &self.action {
            Ok(Action::Run {
                handler: Handler::Tool(tool),
                ..
            }) => Some(tool),
            _ => None,
        }
    }
}

/// What the rules of visibility are given. Nothing that is sent through it goes anywhere.
#[cold]
pub(super) fn viewer(
    session: &Session,
    negotiated: &Negotiated,
    transport: &TransportInfo,
    meta: Option<Raw<'_>>,
) -> Ctx {
    /// A session or a subscription keeps its viewer.
    const MAX_META_BYTES: usize = 16 * 1024;
    let meta = meta
        .map(Raw::get)
        .filter(|meta| meta.len() <= MAX_META_BYTES);
    Ctx::new(Arc::new(Context {
        revision: negotiated.revision,
        texts: Texts::new("", "{}", meta),
        handshake: negotiated.handshake.clone(),
        access: transport.access.clone(),
        attachment: transport.attachment.clone(),
        ..Context::new(session.server.clone())
    }))
}

fn in_era(method: Option<Method>, era: Era, request: &Request<'_>) -> Result<Method, RpcError> {
    let (name, revision) = (&request.message.method, request.revision);
    let method = method.ok_or_else(|| methods::not_found(name))?;
    if method.only_in.is_none_or(|only| only == era) {
        return Ok(method);
    }
    let problem = format!("Method not found: revision {revision} has no `{name}`");
    Err(RpcError::new(RpcError::METHOD_NOT_FOUND, problem))
}
