//! Explaining an HTTP response that is no success.

use reqwest::{Response, StatusCode};
use toolwright_core::internal::lock;
use toolwright_core::internal::wire::{self, Incoming, Message};

use super::Endpoint;
use super::execute::location;
use crate::challenge::{Challenge, Token};
use crate::connection::Connection;
use crate::error::{ClientError, ErrorKind, excerpt};
use crate::event::Direction;

/// Words shorter than this, such as `Bearer`, are not taken for secrets.
const SHORTEST_SECRET: usize = 7;
/// How much is read of a body that can only be quoted.
const QUOTED_BODY_BYTES: usize = 64 * 1024;

impl Endpoint {
    /// The JSON-RPC error in the body of the answer to a request `on` a connection, or the status.
    pub(super) async fn refusal(&self, response: Response, on: Option<&Connection>) -> ClientError {
        let status = response.status();
        let challenge = Challenge::of(&response);
        let advice = self.advice(&response, challenge.as_ref());
        let limit = on.map_or(QUOTED_BODY_BYTES, |on| on.settings.max_message_bytes);
        let body = self.body(response, limit).await.unwrap_or_default();
        let body = self.without_tokens(&body);

        // A refusal of credentials is about HTTP whatever its body, which may repeat them.
        let is_about_access = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        if let Some(connection) = on.filter(|_| !is_about_access)
            && let Incoming::One(Message::Response(reply)) = wire::parse(&body)
            && let Err(error) = reply.outcome
            && is_json_rpc(&body)
        {
            connection.settings.trace(Direction::Received, &body);
            return ClientError::from(error).with_http_status(status.as_u16());
        }
        let (origin, body) = (self.origin(), self.quote(&body));
        let advice = advice.map_or(String::new(), |advice| format!(" ({advice})"));
        let message = format!("{origin} answered {status}{advice}{body}");
        let mut error = ClientError::new(ErrorKind::Http, message);
        error.challenge = challenge.map(Box::new);
        error.with_http_status(status.as_u16())
    }

    fn advice(&self, response: &Response, challenge: Option<&Challenge>) -> Option<String> {
        let has_token = response.extensions().get::<Token>().is_some();
        if let Some(target) = location(response) {
            let rule = match has_token {
                true => "a token follows no redirect, so give the URL that this one leads to",
                false => "only a 307 or 308 within the origin is followed",
            };
            let target = target.origin().ascii_serialization();
            return Some(format!("to {target}; {rule}"));
        }
        let login = "`toolwright login --url URL`";
        Some(match (response.status(), challenge) {
            (_, Some(challenge)) if challenge.is_step_up => {
                let scopes = self.quote(challenge.scopes.join(" ").as_bytes());
                format!("sign in with {login} and `--scope`, for the scopes that it wants{scopes}")
            }
            (_, Some(_)) if has_token => {
                format!("it refuses the token: sign in again with {login}")
            }
            (_, Some(_)) => {
                format!("it wants a valid `Authorization` header: sign in with {login}")
            }
            (StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED, _) => {
                "is this the path of a Streamable HTTP endpoint?".into()
            }
            _ => return None,
        })
    }

    /// The start of a body as the end of a message, less whatever it repeats of headers and URL.
    pub(super) fn quote(&self, body: &[u8]) -> String {
        let mut text = String::from_utf8_lossy(body).trim().to_owned();
        for Token(token) in lock(&self.sent_tokens).iter() {
            text = text.replace(token, "***");
        }
        let values = self.headers.values().filter_map(|one| one.to_str().ok());
        let of_url = [Some(self.url.path()), self.url.query(), self.url.password()];
        let words = (values.chain(of_url.into_iter().flatten()))
            .flat_map(|value| value.split([' ', '/', '&', '=', ';']));
        for secret in words.filter(|word| word.len() >= SHORTEST_SECRET) {
            text = text.replace(secret, "***");
        }
        if text.is_empty() {
            return text;
        }
        format!(": {}", excerpt(&text))
    }
}

/// Many a gateway's JSON has an `error` too.
fn is_json_rpc(body: &[u8]) -> bool {
    let body = str::from_utf8(body).unwrap_or_default();
    let code = wire::member(body, "error").and_then(|error| wire::member(error.get(), "code"));
    wire::member(body, "jsonrpc")
        .and_then(wire::string)
        .as_deref()
        == Some("2.0")
        && code.is_some_and(|code| code.get().parse::<i64>().is_ok())
}
