//! Getting a client id: one that was given, a metadata document's address, or a new one (RFC 7591).

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;

use super::discovery::Issuer;
use super::login::{Client, Login, Proof};
use super::web::{self, origin};
use super::{Fallible, OAuth};
use crate::error::excerpt;

const METHODS: &str = "token_endpoint_auth_methods_supported";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";
pub(super) const TAKES_DOCUMENTS: &str = "client_id_metadata_document_supported";
pub(super) const REGISTRATION: &str = "registration_endpoint";

/// The client that the user has named, now or for the `last` login.
pub(super) fn given(
    oauth: &OAuth,
    issuer: &Issuer,
    last: Option<&Login>,
) -> Fallible<Option<Client>> {
    let given = &oauth.given;
    let is_same = |last: &&Login| (given.client_id.as_ref()).is_none_or(|id| *id == last.client.id);
    let last = last.filter(|last| last.client.is_given).filter(is_same);
    if let Some(last) = last.filter(|last| last.issuer != issuer.id && given.issuer.is_none()) {
        let [id, old, new] = [&last.client.id, &last.issuer, &issuer.id].map(|it| excerpt(it));
        return Err(format!(
            "the client {id} is registered with {old}, but the server now names {new}: \
             log out first if that is as it should be"
        ));
    }
    let Some(id) = given.client_id.clone() else {
        if given.client_secret.is_some() || given.private_key.is_some() || given.is_unattended {
            return Err(
                "a secret, a private key and client credentials each need a client id".into(),
            );
        }
        return Ok(last
            .filter(|last| last.issuer == issuer.id)
            .map(|last| last.client.clone()));
    };
    let proof = match (&given.private_key, &given.client_secret) {
        (Some(pem), _) => Proof::PrivateKeyJwt(pem.clone()),
        (None, Some(secret)) => proof(method_for_secret(issuer), secret),
        (None, None) if given.is_unattended => {
            return Err("client credentials need the client's secret or its private key".into());
        }
        (None, None) => Proof::None,
    };
    Ok(Some(Client {
        id,
        proof,
        is_given: true,
        redirect_uri: oauth.redirect_uri.clone(),
    }))
}

/// Registers for each login: the redirect's port changes, and issuers forget clients unannounced.
pub(super) async fn obtain(
    oauth: &OAuth,
    issuer: &Issuer,
    redirect_uri: &str,
    scopes: &[String],
) -> Fallible<Client> {
    let client = |id: &str, proof| Client {
        id: id.into(),
        proof,
        is_given: false,
        redirect_uri: None,
    };
    if let Some(url) = oauth
        .metadata_url
        .as_ref()
        .filter(|_| issuer.has(TAKES_DOCUMENTS))
    {
        return match reqwest::Url::parse(url) {
            Ok(parsed) if parsed.scheme() == "https" && parsed.path() != "/" => {
                Ok(client(url, Proof::None))
            }
            _ => Err("the address of a client's metadata must be an HTTPS URL with a path".into()),
        };
    }
    if !issuer.has(REGISTRATION) {
        let or_document = match issuer.has(TAKES_DOCUMENTS) {
            true => ", or the address of its metadata (`--client-metadata-url`)",
            false => "",
        };
        return Err(format!(
            "the issuer registers no new clients: register one there, and give its id (`--client-id`){or_document}"
        ));
    }
    let method = match issuer.lists(METHODS, "none") {
        Some(false) => method_for_secret(issuer),
        _ => "none",
    };
    let mut grants = vec!["authorization_code"];
    if issuer.lists("grant_types_supported", "refresh_token") != Some(false) {
        grants.push("refresh_token");
    }
    let mut metadata = json!({
        "client_name": "Toolwright",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": grants,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    // Some issuers grant only what was registered, and some register only what they list.
    let is_listed = |scope: &String| issuer.lists("scopes_supported", scope) == Some(true);
    if !scopes.is_empty() && scopes.iter().all(is_listed) {
        metadata["scope"] = scopes.join(" ").into();
    }
    let endpoint = issuer.endpoint(REGISTRATION)?;
    let answer = web::send(Method::POST, &endpoint, |request| {
        request
            .header(CONTENT_TYPE, "application/json")
            .body(metadata.to_string())
    });
    let answer = answer.await?;
    let text = |key: &str| answer.body[key].as_str();
    let Some(id) = text("client_id").filter(|_| answer.status.is_success()) else {
        let (origin, reason) = (origin(&endpoint), answer.reason(&[]));
        return Err(format!("{origin} registered no client: {reason}"));
    };
    let method = text("token_endpoint_auth_method").unwrap_or(method_for_secret(issuer));
    Ok(client(
        id,
        text("client_secret").map_or(Proof::None, |secret| proof(method, secret)),
    ))
}

fn method_for_secret(issuer: &Issuer) -> &'static str {
    let mut known = [BASIC, POST, "none"].into_iter();
    known
        .find(|method| issuer.lists(METHODS, method) == Some(true))
        .unwrap_or(BASIC)
}

fn proof(method: &str, secret: &str) -> Proof {
    match method {
        "none" => Proof::None,
        POST => Proof::ClientSecretPost(secret.into()),
        _ => Proof::ClientSecretBasic(secret.into()),
    }
}
