//! Sending a person to the issuer, and taking the redirect on loopback (RFC 8252).

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use tokio::io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::discovery::Issuer;
use super::login::Login;
use super::{Fallible, base64, random};
use crate::error::excerpt;
use crate::http::setup::is_loopback;

pub(super) const OFFLINE: &str = "offline_access";
const PATIENCE: Duration = Duration::from_secs(600);
/// Browsers open connections that they never use.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: u64 = 64 * 1024;

pub(super) type Opener = Arc<dyn Fn(&str) + Send + Sync>;
type Query = HashMap<String, String>;

pub(super) struct Code {
    pub(super) code: String,
    pub(super) verifier: String,
    pub(super) redirect_uri: String,
}

pub(super) struct Loopback {
    listener: TcpListener,
    url: Url,
    /// As it was registered, since issuers compare the text.
    pub(super) uri: String,
}

impl Loopback {
    pub(super) async fn listen(uri: Option<&str>) -> Fallible<Self> {
        let uri = uri.unwrap_or("http://127.0.0.1:0/callback");
        let url = Url::parse(uri)
            .ok()
            .filter(|url| url.scheme() == "http" && is_loopback(url));
        let mut url =
            url.ok_or("the redirect URI must be on http://127.0.0.1, [::1] or localhost")?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let ip: IpAddr = host.parse().unwrap_or(Ipv4Addr::LOCALHOST.into());
        let port = url.port().unwrap_or(80);
        let failure = |error| format!("cannot listen for the redirect on port {port}: {error}");
        let listener = TcpListener::bind((ip, port)).await.map_err(failure)?;
        _ = url.set_port(Some(listener.local_addr().map_err(failure)?.port()));
        let uri = if port == 0 { url.as_str() } else { uri }.to_owned();
        Ok(Self { listener, url, uri })
    }

    /// Has a person approve what `login` asks for.
    pub(super) async fn authorize(
        self,
        open: &Opener,
        issuer: &Issuer,
        login: &Login,
    ) -> Fallible<Code> {
        let (state, verifier) = (random()?, random()?);
        let challenge = base64(hmac_sha256::Hash::hash(verifier.as_bytes()));
        let mut url = issuer.authorization_endpoint()?;
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &login.client.id),
            ("redirect_uri", &self.uri),
            ("state", &state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("resource", &login.resource),
        ]);
        if !login.scopes.is_empty() {
            url.query_pairs_mut()
                .append_pair("scope", &login.scopes.join(" "));
        }
        // OpenID Connect drops that scope otherwise.
        if login.scopes.iter().any(|scope| scope == OFFLINE) {
            url.query_pairs_mut().append_pair("prompt", "consent");
        }
        open(url.as_str());

        let late = |_| "nobody finished signing in within 10 minutes";
        let (stream, query) = timeout(PATIENCE, self.redirect(&state))
            .await
            .map_err(late)??;
        let code = code(query, issuer);
        let page = match code {
            Ok(_) => "Access is granted. You can close this page.",
            Err(_) => "Signing in has failed. The program that sent you here says why.",
        };
        respond(stream, "200 OK", page).await;
        Ok(Code {
            code: code?,
            verifier,
            redirect_uri: self.uri,
        })
    }

    /// Any program or page can call this port, so only a request with `state` ends the wait.
    async fn redirect(&self, state: &str) -> Fallible<(TcpStream, Query)> {
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if visits.len() < MAX_CONNECTIONS => {
                    let (stream, _) = accepted.map_err(|error| format!("cannot take the redirect: {error}"))?;
                    visits.spawn(timeout(IDLE_TIMEOUT, visit(stream, self.url.clone(), state.into())));
                }
                Some(visit) = visits.join_next() => if let Ok(Ok(Some(redirect))) = visit {
                    return Ok(redirect);
                },
            }
        }
    }
}

async fn visit(mut stream: TcpStream, own: Url, state: String) -> Option<(TcpStream, Query)> {
    let mut lines = BufReader::new((&mut stream).take(MAX_HEAD_BYTES)).lines();
    let first = lines.next_line().await.ok()??;
    // Closing with headers unread would reset the connection before the page is shown.
    while !lines.next_line().await.ok()??.is_empty() {}
    let asked = own.join(first.split(' ').nth(1)?).ok()?;
    let query: Query = asked.query_pairs().into_owned().collect();
    if asked.path() == own.path() && query.get("state") == Some(&state) {
        return Some((stream, query));
    }
    respond(stream, "404 Not Found", "No login is waiting for this.").await;
    None
}

async fn respond(mut stream: TcpStream, status: &str, text: &str) {
    let length = text.len();
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\n\r\n{text}"
    );
    _ = stream.write_all(response.as_bytes()).await;
}

/// The issuer is checked first (RFC 9207): another one's error must not even be shown.
fn code(mut query: Query, issuer: &Issuer) -> Fallible<String> {
    match query.get("iss") {
        Some(named) if *named != issuer.id => {
            let [named, asked] = [named, &issuer.id].map(|id| excerpt(id));
            return Err(format!(
                "the redirect comes from the issuer {named}, not from {asked}"
            ));
        }
        None if issuer.has("authorization_response_iss_parameter_supported") => {
            return Err(
                "the redirect has no `iss`, although the issuer's metadata promises one".into(),
            );
        }
        _ => {}
    }
    if let Some(error) = query.get("error") {
        let detail = query
            .get("error_description")
            .map(|text| format!(": {text}"));
        let reason = excerpt(&format!("{error}{}", detail.unwrap_or_default()));
        return Err(format!("the issuer refused: {reason}"));
    }
    query
        .remove("code")
        .ok_or("the redirect has no `code`".into())
}
