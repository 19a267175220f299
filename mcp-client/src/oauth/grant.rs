//! Asking the issuer for tokens, and giving them back.

use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Url};
use url::form_urlencoded::{Serializer, byte_serialize};

use super::Fallible;
#[cfg(feature = "tls")]
use super::assertion::sign;
use super::browser::Code;
use super::login::{Login, Proof, now};
use super::web::{self, Answer, origin};

/// How long before its end a token is replaced, unless that is most of its life.
const MARGIN_SECONDS: u64 = 30;
const ASSERTION_TYPE: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
const SECRET_FIELDS: [&str; 6] = [
    "client_assertion",
    "client_secret",
    "code",
    "code_verifier",
    "refresh_token",
    "token",
];

pub(super) enum Grant<'a> {
    Code(&'a Code),
    Refresh(&'a str),
    ClientCredentials,
}

pub(super) struct Refusal {
    pub(super) message: String,
    /// Whether asking again with the same grant is pointless.
    pub(super) is_final: bool,
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        let is_final = false;
        Self { message, is_final }
    }
}

/// Puts new tokens into `login`.
pub(super) async fn redeem(login: &mut Login, grant: Grant<'_>) -> Result<(), Refusal> {
    let scope = login.scopes.join(" ");
    let mut form = vec![("resource", login.resource.as_str())];
    match grant {
        Grant::Code(code) => form.extend([
            ("grant_type", "authorization_code"),
            ("code", &code.code),
            ("code_verifier", &code.verifier),
            ("redirect_uri", &code.redirect_uri),
        ]),
        Grant::Refresh(token) => {
            form.extend([("grant_type", "refresh_token"), ("refresh_token", token)])
        }
        Grant::ClientCredentials => {
            form.push(("grant_type", "client_credentials"));
            form.extend((!scope.is_empty()).then_some(("scope", scope.as_str())));
        }
    }
    let (Answer { status, body, .. }, reason) = post(login, &login.token_endpoint, form).await?;
    let text = |key: &str| body[key].as_str().filter(|text| !text.is_empty());
    let Some(token) = text("access_token").filter(|_| status.is_success()) else {
        return Err(Refusal {
            message: format!("{} gave no token: {reason}", origin(&login.token_endpoint)),
            is_final: matches!(text("error"), Some("invalid_grant" | "invalid_client")),
        });
    };
    let is_bound = text("token_type").is_some_and(|kind| kind.eq_ignore_ascii_case("dpop"));
    if is_bound || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("the issuer's token cannot be sent as a bearer token"
            .to_owned()
            .into());
    }
    login.access_token = token.into();
    // An issuer that does not rotate the refresh token leaves it out.
    if let Some(next) = text("refresh_token") {
        login.refresh_token = Some(next.into());
    }
    let lifetime = body["expires_in"]
        .as_u64()
        .or_else(|| text("expires_in")?.parse().ok());
    login.renew_at = (lifetime.filter(|&seconds| seconds > 0))
        .map(|seconds| now().saturating_add(seconds - MARGIN_SECONDS.min(seconds / 2)));
    Ok(())
}

/// RFC 7009. With a refresh token, an issuer revokes what it can of the access tokens too.
pub(super) async fn revoke(login: &Login) -> Fallible<()> {
    let Some(endpoint) = &login.revocation_endpoint else {
        return Ok(());
    };
    let (hint, token) = match &login.refresh_token {
        Some(token) => ("refresh_token", token),
        None => ("access_token", &login.access_token),
    };
    let form = vec![("token", token.as_str()), ("token_type_hint", hint)];
    let (answer, reason) = post(login, endpoint, form).await?;
    match answer.status.is_success() || answer.body["error"] == "unsupported_token_type" {
        true => Ok(()),
        false => Err(format!("{} answered {reason}", origin(endpoint))),
    }
}

/// Posts a form as the client. Gives the answer, and what to show of it if it is a refusal.
async fn post(login: &Login, url: &Url, form: Vec<(&str, &str)>) -> Fallible<(Answer, String)> {
    let (id, assertion) = (login.client.id.as_str(), assertion(login)?);
    let (mut form, mut basic) = (form, None);
    match &login.client.proof {
        Proof::None => form.push(("client_id", id)),
        Proof::ClientSecretBasic(secret) => basic = Some(secret.as_str()),
        Proof::ClientSecretPost(secret) => {
            form.extend([("client_id", id), ("client_secret", secret)])
        }
        Proof::PrivateKeyJwt(_) => form.extend([
            ("client_id", id),
            ("client_assertion_type", ASSERTION_TYPE),
            ("client_assertion", &assertion),
        ]),
    }
    let body = Serializer::new(String::new()).extend_pairs(&form).finish();
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    let answer = web::send(Method::POST, url, |mut request| {
        if let Some(secret) = basic {
            request = request.basic_auth(encoded(id), Some(encoded(secret)));
        }
        request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(body)
    });
    let answer = answer.await?;
    let secrets = form.iter().filter(|(name, _)| SECRET_FIELDS.contains(name));
    let secrets: Vec<_> = secrets.map(|(_, value)| *value).chain(basic).collect();
    let reason = answer.reason(&secrets);
    Ok((answer, reason))
}

/// Empty for a client that has no key.
fn assertion(login: &Login) -> Fallible<String> {
    match &login.client.proof {
        #[cfg(feature = "tls")]
        Proof::PrivateKeyJwt(pem) => sign(pem, &login.client.id, &login.issuer),
        #[cfg(not(feature = "tls"))]
        Proof::PrivateKeyJwt(_) => Err("a private key needs the feature `tls`".into()),
        _ => Ok(String::new()),
    }
}
