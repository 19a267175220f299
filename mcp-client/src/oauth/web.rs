//! The HTTP requests of signing in. Servers choose their addresses, so each is checked.

use std::time::Duration;

use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde_json::Value;
use toolwright_core::internal::cause_chain;
use toolwright_core::internal::wire::TreeBudget;

use super::Fallible;
use crate::error::excerpt;
use crate::http::execute::{MAX_REDIRECTS, location};
use crate::http::parse_url;
use crate::http::setup::{client, is_loopback};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 1 << 20;

pub(super) struct Answer {
    pub(super) status: StatusCode,
    /// Null if it is not JSON.
    pub(super) body: Value,
    redirect: Option<Url>,
}

impl Answer {
    /// The issuer's reason for a refusal, less the `secrets` that it may repeat.
    pub(super) fn reason(&self, secrets: &[&str]) -> String {
        let words = ["error", "error_description"].map(|key| self.body[key].as_str());
        let mut reason = self.status.to_string();
        for word in words.into_iter().flatten() {
            reason = format!("{reason}: {word}");
        }
        for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
            reason = reason.replace(secret, "***");
        }
        excerpt(&reason)
    }
}

pub(super) fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// An address that `source` gave for `what`. Only this machine may point to this machine.
pub(super) fn address(text: &str, what: &str, source: &Url) -> Fallible<Url> {
    let url =
        parse_url(text).map_err(|_| format!("{what} is no HTTP(S) URL: {}", excerpt(text)))?;
    let fault = match (is_loopback(&url), is_loopback(source)) {
        (true, false) => "is on this machine, although the server is not",
        (false, _) if url.scheme() != "https" => "must use HTTPS",
        _ => return Ok(url),
    };
    Err(format!("{what}, {}, {fault}", origin(&url)))
}

/// Follows no redirect.
pub(super) async fn send(
    method: Method,
    url: &Url,
    finish: impl FnOnce(RequestBuilder) -> RequestBuilder,
) -> Fallible<Answer> {
    let failure = |error: reqwest::Error| {
        format!(
            "cannot reach {}: {}",
            origin(url),
            cause_chain(&error.without_url())
        )
    };
    let request = client(url).map_err(failure)?.request(method, url.clone());
    let request = finish(request.timeout(TIMEOUT).header(ACCEPT, "application/json"));
    let mut response = request.send().await.map_err(failure)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failure)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_BODY_BYTES {
            return Err(format!("{} answered with more than 1 MiB", origin(url)));
        }
    }
    let body = { TreeBudget::SMALL }.parse(&String::from_utf8_lossy(&bytes));
    Ok(Answer {
        status: response.status(),
        body: body.unwrap_or_default(),
        redirect: location(&response),
    })
}

/// The first of these documents that exists and has the member `key`.
pub(super) async fn first_document(urls: Vec<Url>, key: &str) -> Fallible<Option<Value>> {
    let mut outage = None;
    for mut url in urls {
        for _ in 0..=MAX_REDIRECTS {
            let answer = send(Method::GET, &url, |request| request).await?;
            if answer.status.is_success() && answer.body[key].is_string() {
                return Ok(Some(answer.body));
            } else if answer.status.is_server_error() {
                outage = Some(format!(
                    "{} answered {} for its metadata",
                    origin(&url),
                    answer.status
                ));
            }
            let Some(next) = answer.redirect else { break };
            // A site that sends unknown paths anywhere at all just has no such document.
            let Ok(next) = address(next.as_str(), "", &url) else {
                break;
            };
            url = next;
        }
    }
    outage.map_or(Ok(None), Err)
}
