//! Finding a server's era, and agreeing on a revision.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use toolwright_core::internal::wire::TreeBudget;
use toolwright_core::internal::{Features, LATEST_HANDSHAKE, keys, wire};
use toolwright_core::{Revision, RpcError};

use crate::authorizer::MAX_SIGN_INS;
use crate::connection::{Connection, ConnectionGuard, OutgoingRequest};
use crate::error::{ClientError, ErrorKind, excerpt};
use crate::settings::{RequestOptions, Settings};
use crate::transport::Target;
use crate::{http, stdio};

/// What a server says about itself.
pub(crate) struct ServerInfo {
    pub(crate) revision: Revision,
    pub(crate) info: Value,
    pub(crate) capabilities: Value,
    pub(crate) instructions: Option<String>,
}

impl ServerInfo {
    fn read(revision: Revision, result: &Value) -> Self {
        let info = result["_meta"].get(keys::SERVER_INFO);
        Self {
            revision,
            info: info.unwrap_or(&result["serverInfo"]).clone(),
            capabilities: result["capabilities"].clone(),
            instructions: result["instructions"].as_str().map(String::from),
        }
    }
}

/// What `server/discover` showed.
enum Probed {
    Stateless(ServerInfo),
    /// The server wants a handshake at this revision, as the error shows.
    Handshake(Revision, ClientError),
}

enum Outcome {
    Open(ServerInfo),
    /// The connection is spoilt, but showed what to ask for on the next.
    StartAgain(Revision),
}

/// Connects, and signs in first if the server asks for that.
pub(crate) async fn open(
    settings: &Arc<Settings>,
    target: &Target,
    started: &mut Option<Arc<Connection>>,
) -> Result<(ConnectionGuard, ServerInfo), ClientError> {
    for _ in 0..MAX_SIGN_INS {
        match (open_either(settings, target, started).await, &*started) {
            (Err(error), Some(refused)) if refused.can_mend(&error) => {
                refused.sign_in(error).await?;
            }
            (outcome, _) => return outcome,
        }
    }
    open_either(settings, target, started).await
}

/// Tries HTTP+SSE at a URL that takes no POST.
async fn open_either(
    settings: &Arc<Settings>,
    target: &Target,
    started: &mut Option<Arc<Connection>>,
) -> Result<(ConnectionGuard, ServerInfo), ClientError> {
    let has_handshake = (settings.revision).is_none_or(|asked| Features::of(asked).handshake);
    let sse = async |spec, patience, started| {
        let revision = settings.revision.unwrap_or(LATEST_HANDSHAKE);
        let connect = || http::sse::connect(settings, spec, patience);
        negotiate(settings, Some(revision), connect, started).await
    };
    let spec = match target {
        Target::Command(spec) => {
            let connect = || stdio::connect(settings, spec);
            return negotiate(settings, settings.revision, connect, started).await;
        }
        Target::Memory(stream) => {
            let connect = || Ok(stdio::connect_in_memory(settings, stream()));
            return negotiate(settings, settings.revision, connect, started).await;
        }
        Target::Url(spec) if !spec.is_sse => spec,
        Target::Url(spec) if has_handshake => return sse(spec, Duration::MAX, started).await,
        Target::Url(_) => {
            let message = "HTTP+SSE carries only the revisions that begin with `initialize`";
            return Err(ClientError::new(ErrorKind::Connect, message));
        }
    };
    let connect = || http::connect(settings, spec);
    let refusal = match negotiate(settings, settings.revision, connect, started).await {
        Err(error) if has_handshake && takes_no_post(&error) => error,
        outcome => return outcome,
    };
    let outcome = sse(spec, settings.probe_timeout(), started).await;
    outcome.map_err(|error| match error.kind() {
        ErrorKind::Http | ErrorKind::Connect | ErrorKind::Closed if error.challenge.is_none() => {
            refusal
        }
        _ => error,
    })
}

fn takes_no_post(error: &ClientError) -> bool {
    error.rpc().is_none() && matches!(error.http_status(), Some(400 | 404 | 405))
}

/// Agrees on a revision, starting the server a second time if finding its era used up the first.
async fn negotiate(
    settings: &Settings,
    mut revision: Option<Revision>,
    connect: impl Fn() -> Result<ConnectionGuard, ClientError>,
    started: &mut Option<Arc<Connection>>,
) -> Result<(ConnectionGuard, ServerInfo), ClientError> {
    let (start, limit) = (Instant::now(), settings.connect_timeout());
    loop {
        let connection = connect()?;
        *started = Some(Arc::clone(&connection));
        let attempt = async {
            match revision {
                Some(revision) => ask_for(&connection, revision).await.map(Outcome::Open),
                None => detect(&connection).await,
            }
        };
        let outcome = timeout(limit.saturating_sub(start.elapsed()), attempt).await;
        match outcome.unwrap_or_else(|_| Err(connection.timed_out("the first request", limit))) {
            Ok(Outcome::Open(server)) => {
                connection.set_revision(server.revision);
                return Ok((connection, server));
            }
            Ok(Outcome::StartAgain(known)) => {
                connection.close().await;
                revision = Some(known);
            }
            Err(error) => {
                connection.close().await;
                return Err(error);
            }
        }
    }
}

async fn ask_for(
    connection: &Arc<Connection>,
    revision: Revision,
) -> Result<ServerInfo, ClientError> {
    if Features::of(revision).handshake {
        return initialize(connection, revision).await;
    }
    match probe(connection, revision).await? {
        Probed::Stateless(server) => Ok(server),
        Probed::Handshake(_, refusal) => Err(refusal),
    }
}

async fn detect(connection: &Arc<Connection>) -> Result<Outcome, ClientError> {
    let mut probing = pin!(probe(connection, Revision::LATEST));
    let outcome = match timeout(connection.settings.probe_timeout(), &mut probing).await {
        Ok(Ok(Probed::Stateless(server))) => Ok(Outcome::Open(server)),
        Ok(Ok(Probed::Handshake(revision, refusal))) => {
            let initialized = initialize(connection, revision).await;
            // Wanting a token explains more than whatever became of `initialize`.
            let cause = |error| match refusal.challenge {
                Some(_) => refusal,
                None => error,
            };
            initialized.map(Outcome::Open).map_err(cause)
        }
        Ok(Err(error)) => Err(error),
        Err(_) => after_silence(connection, probing).await,
    };
    match outcome {
        // Some old servers crash on a method that they do not know, at once or at the next line.
        Err(error) if error.kind() == ErrorKind::Closed => {
            Ok(Outcome::StartAgain(LATEST_HANDSHAKE))
        }
        outcome => outcome,
    }
}

/// A silent server is an old one, or one that is still starting: so the probe stays open.
async fn after_silence(
    connection: &Arc<Connection>,
    probing: impl Future<Output = Result<Probed, ClientError>>,
) -> Result<Outcome, ClientError> {
    let mut probing = pin!(probing);
    let mut initializing = pin!(initialize(connection, LATEST_HANDSHAKE));
    let (probed, initialized) = tokio::select! {
        biased;
        probed = &mut probing => (probed, initializing.await),
        initialized = &mut initializing => match initialized {
            Err(refusal) if refusal.has_code(RpcError::UNSUPPORTED_VERSION) => {
                (probing.await, Err(refusal))
            }
            initialized => return initialized.map(Outcome::Open),
        },
    };
    match (probed, initialized) {
        // Having seen both openings, it may now hold the connection to be of either era.
        (Ok(Probed::Stateless(server)), Ok(_)) => Ok(Outcome::StartAgain(server.revision)),
        (Ok(Probed::Stateless(server)), Err(_)) => Ok(Outcome::Open(server)),
        (_, initialized) => initialized.map(Outcome::Open),
    }
}

async fn probe(connection: &Arc<Connection>, mut asked: Revision) -> Result<Probed, ClientError> {
    let mut may_retry = true;
    loop {
        let mut params = json!({});
        let mut identity = (connection.settings).identity(asked, &RequestOptions::default());
        identity.log_level = None;
        identity.add_to(&mut params);
        let error = match send(connection, asked, "server/discover", params).await {
            Ok(result) => return discovered(&result),
            Err(error) => error,
        };
        let Some(refusal) = error.rpc().filter(|refusal| is_stateless_error(refusal)) else {
            return match error.kind() {
                ErrorKind::Connect | ErrorKind::Closed | ErrorKind::SignIn => Err(error),
                _ if connection.can_mend(&error) => Err(error),
                _ => Ok(Probed::Handshake(LATEST_HANDSHAKE, error)),
            };
        };
        let offered = refusal.data().map(|data| &data["supported"]);
        match offered.and_then(newest_known) {
            Some(revision) if Features::of(revision).handshake => {
                return Ok(Probed::Handshake(revision, error));
            }
            Some(revision) if may_retry => (asked, may_retry) = (revision, false),
            _ => return Err(error),
        }
    }
}

/// Whether only a server of the stateless era would send this.
fn is_stateless_error(error: &RpcError) -> bool {
    matches!(
        error.code(),
        RpcError::UNSUPPORTED_VERSION | RpcError::MISSING_CAPABILITY | RpcError::HEADER_MISMATCH
    )
}

fn discovered(result: &Value) -> Result<Probed, ClientError> {
    let offered = &result["supportedVersions"];
    match newest_known(offered) {
        Some(revision) if !Features::of(revision).handshake => {
            Ok(Probed::Stateless(ServerInfo::read(revision, result)))
        }
        Some(revision) => Ok(Probed::Handshake(revision, no_common_revision(offered))),
        None if offered.is_array() => Err(no_common_revision(offered)),
        // Some old servers answer whatever they do not know with an empty result.
        None => Ok(Probed::Handshake(
            LATEST_HANDSHAKE,
            ClientError::protocol("the result of `server/discover` has no `supportedVersions`"),
        )),
    }
}

fn newest_known(offered: &Value) -> Option<Revision> {
    let names = offered.as_array()?.iter().filter_map(Value::as_str);
    names.filter_map(Revision::from_name).max()
}

fn no_common_revision(offered: &Value) -> ClientError {
    let offered = excerpt(&offered.to_string());
    ClientError::protocol(format!(
        "no revision in common: the server offers {offered}"
    ))
}

/// Runs the handshake, with no timeout of its own.
pub(crate) async fn initialize(
    connection: &Arc<Connection>,
    asked: Revision,
) -> Result<ServerInfo, ClientError> {
    let identity = connection
        .settings
        .identity(asked, &RequestOptions::default());
    let params = identity.initialize_params();
    let result = send(connection, asked, "initialize", params).await?;
    let offered = &result["protocolVersion"];
    let revision = offered.as_str().and_then(Revision::from_name);
    let revision = revision.filter(|&revision| Features::of(revision).handshake);
    let revision = revision.ok_or_else(|| no_common_revision(offered))?;
    connection.set_revision(revision);
    let initialized = wire::notification("notifications/initialized", &Value::Null);
    connection.send(initialized).await?;
    Ok(ServerInfo::read(revision, &result))
}

async fn send(
    connection: &Arc<Connection>,
    revision: Revision,
    method: &str,
    mut params: Value,
) -> Result<Value, ClientError> {
    let outgoing = OutgoingRequest {
        revision,
        method,
        params: &mut params,
        mirrored: &[],
    };
    let options = RequestOptions::within(Duration::MAX);
    let json = connection.request(outgoing, &options).await?;
    { TreeBudget::SMALL }
        .parse(&json)
        .map_err(ClientError::bad_result)
}
