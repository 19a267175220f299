//! Signing in from the start: from a server's challenge to its first token.

use reqwest::Url;

use super::browser::{Loopback, OFFLINE};
use super::discovery::{Issuer, Resource};
use super::grant::{Grant, redeem};
use super::login::Login;
use super::web::{address, origin};
use super::{Fallible, OAuth, registration};
use crate::challenge::Challenge;
use crate::error::excerpt;

pub(super) async fn sign_in(
    oauth: &OAuth,
    server: &Url,
    challenge: &Challenge,
    last: Option<&Login>,
) -> Fallible<Login> {
    address(server.as_str(), "a server that takes tokens", server)?;
    let resource = match Resource::find(server, challenge).await? {
        None => Resource::with_own_issuer(server).await?,
        found => found,
    };
    let resource = resource.ok_or_else(|| {
        let origin = origin(server);
        format!(
            "{origin} offers no way to sign in: it has no /.well-known/oauth-protected-resource"
        )
    })?;
    let issuer = Issuer::find(choose_issuer(oauth, &resource, last)?, server).await?;
    let given = registration::given(oauth, &issuer, last)?;
    let last = last.filter(|last| last.issuer == issuer.id);
    let scopes = scopes(oauth, challenge, &resource, &issuer, last);
    let (token_endpoint, is_unattended) = (
        issuer.endpoint("token_endpoint")?,
        oauth.given.is_unattended,
    );
    let blank = |client| Login {
        issuer: issuer.id.clone(),
        resource: resource.id.clone(),
        token_endpoint,
        revocation_endpoint: issuer.endpoint("revocation_endpoint").ok(),
        client,
        is_unattended,
        scopes: scopes.clone(),
        access_token: String::new(),
        refresh_token: None,
        renew_at: None,
    };
    let (mut login, code) = match (given, &oauth.browser) {
        (Some(client), _) if is_unattended => (blank(client), None),
        (given, Some(open)) => {
            issuer.authorization_endpoint()?;
            let registered = given.as_ref().and_then(|it| it.redirect_uri.as_deref());
            let loopback = Loopback::listen(oauth.redirect_uri.as_deref().or(registered)).await?;
            let login = blank(match given {
                Some(client) => client,
                None => registration::obtain(oauth, &issuer, &loopback.uri, &scopes).await?,
            });
            let code = loopback.authorize(open, &issuer, &login).await?;
            (login, Some(code))
        }
        (_, None) => return Err("signing in needs a `browser`, or `client_credentials`".into()),
    };
    let grant = code.as_ref().map_or(Grant::ClientCredentials, Grant::Code);
    redeem(&mut login, grant)
        .await
        .map_err(|refusal| refusal.message)?;
    Ok(login)
}

fn choose_issuer<'a>(
    oauth: &OAuth,
    resource: &'a Resource,
    last: Option<&Login>,
) -> Fallible<&'a str> {
    let listed = |id: &str| resource.issuers.iter().find(|one| *one == id);
    let chosen = match &oauth.given.issuer {
        Some(wanted) => listed(wanted),
        None => last
            .and_then(|last| listed(&last.issuer))
            .or(resource.issuers.first()),
    };
    chosen.map(String::as_str).ok_or_else(|| {
        let named = excerpt(&resource.issuers.join(", "));
        format!("the server does not name the issuer that you gave, but {named}")
    })
}

/// Earlier scopes are kept, so that gaining one loses no other.
fn scopes(
    oauth: &OAuth,
    challenge: &Challenge,
    resource: &Resource,
    issuer: &Issuer,
    last: Option<&Login>,
) -> Vec<String> {
    let mut wanted = [&challenge.scopes[..], &oauth.given.scopes].concat();
    if wanted.is_empty() {
        wanted.clone_from(&resource.scopes);
    }
    let last = last.filter(|last| last.is_unattended == oauth.given.is_unattended);
    wanted.extend(last.into_iter().flat_map(|last| last.scopes.clone()));
    // Alone, it would take the place of the issuer's default scopes.
    let may_refresh = issuer.lists("scopes_supported", OFFLINE) == Some(true);
    if may_refresh && !wanted.is_empty() && !oauth.given.is_unattended {
        wanted.push(OFFLINE.into());
    }
    wanted.sort();
    wanted.dedup();
    wanted
}
