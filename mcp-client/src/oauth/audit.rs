//! Going as far as a host would towards signing in, without registering or opening a browser.

use reqwest::Url;

use super::Fallible;
use super::browser::OFFLINE;
use super::discovery::{Issuer, Resource};
use super::registration::{REGISTRATION, TAKES_DOCUMENTS};
use super::web::address;
use crate::challenge::Challenge;
use crate::http::{challenge_of, parse_url};
use crate::transport::Transport;

/// What a protected server showed.
pub struct Audit {
    /// Whether the user has given an `Authorization` header.
    pub has_own_credentials: bool,
    /// What would hinder a host.
    pub flaws: Vec<Flaw>,
}

/// One thing that hinders a host.
pub enum Flaw {
    /// The 401 has no `Bearer` challenge.
    NoChallenge,
    /// There is no metadata at all.
    NoMetadata,
    /// There is only an issuer's, as revision 2025-03-26 had it.
    OldMetadata,
    /// Signing in would stop for this reason.
    Unusable(String),
    /// The issuer knows only clients that were registered beforehand.
    NoRegistration,
    /// The server asks for `offline_access`.
    OfflineScope,
}

/// `None` unless the server refuses a request without a token.
pub async fn audit(server: &Transport) -> Option<Audit> {
    let spec = server.url_spec()?;
    let challenge = challenge_of(spec).await.ok()??;
    let mut flaws = Vec::new();
    if let Err(cause) = follow(&parse_url(&spec.url).ok()?, &challenge, &mut flaws).await {
        flaws.push(Flaw::Unusable(cause));
    }
    let has_own_credentials = spec.has_own_credentials();
    Some(Audit {
        has_own_credentials,
        flaws,
    })
}

async fn follow(server: &Url, challenge: &Challenge, flaws: &mut Vec<Flaw>) -> Fallible<()> {
    let mut resource = Resource::find(server, challenge).await?;
    if resource.is_none() {
        resource = Resource::with_own_issuer(server).await?;
        flaws.push(if resource.is_some() {
            Flaw::OldMetadata
        } else {
            Flaw::NoMetadata
        });
    }
    let Some(resource) = resource else {
        return Ok(());
    };
    if !challenge.is_bearer {
        flaws.push(Flaw::NoChallenge);
    }
    if (challenge.scopes.iter().chain(&resource.scopes)).any(|scope| scope == OFFLINE) {
        flaws.push(Flaw::OfflineScope);
    }
    address(server.as_str(), "a server that takes tokens", server)?;
    // Hosts take the first.
    let first = resource.issuers.first().map_or("", String::as_str);
    let issuer = Issuer::find(first, server).await?;
    issuer.authorization_endpoint()?;
    issuer.endpoint("token_endpoint")?;
    if issuer.has(REGISTRATION) {
        issuer.endpoint(REGISTRATION)?;
    } else if !issuer.has(TAKES_DOCUMENTS) {
        flaws.push(Flaw::NoRegistration);
    }
    Ok(())
}
