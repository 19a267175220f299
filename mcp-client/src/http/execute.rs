//! Sending one HTTP request: its token, and the redirects that it may follow.

use std::borrow::Cow;
use std::sync::Arc;

use reqwest::header::{AUTHORIZATION, HeaderValue, LOCATION};
use reqwest::{Request, RequestBuilder, Response, StatusCode, Url};
use toolwright_core::internal::lock;

use super::Endpoint;
use crate::challenge::{Challenge, Token};
use crate::error::ClientError;

pub(crate) const MAX_REDIRECTS: usize = 5;
/// Replies to earlier tokens can still be on their way.
const REMEMBERED_TOKENS: usize = 4;
/// A shorter token could be a part of a message by chance.
const SHORTEST_HIDDEN_TOKEN: usize = 16;

impl Endpoint {
    /// If its token is refused, the request is sent once more with a new one.
    pub(super) async fn execute(&self, request: RequestBuilder) -> Result<Response, ClientError> {
        let request = request.build().map_err(|error| self.failure(error))?;
        let Some(authorizer) = &self.authorizer else {
            return self.send(&request, None).await;
        };
        let token = Arc::clone(authorizer).token().await;
        let mut response = self.send(&request, token).await?;
        if let Some(challenge) = Challenge::of(&response)
            && let Some(token) = Arc::clone(authorizer).renew(challenge).await?
        {
            response = self.send(&request, Some(token)).await?;
        }
        if response.status().is_success() && response.extensions().get::<Token>().is_some() {
            authorizer.accepted();
        }
        Ok(response)
    }

    /// Follows only what keeps the request whole and its headers at their origin. With a token it
    /// follows nothing, since another path can be another server.
    async fn send(&self, request: &Request, token: Option<Token>) -> Result<Response, ClientError> {
        let Some(token) = token else {
            let mut response = self.send_to(request.url(), request, None).await?;
            for _ in 0..MAX_REDIRECTS {
                let keeps_body = matches!(
                    response.status(),
                    StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
                );
                match location(&response) {
                    Some(next) if keeps_body && next.origin() == self.url.origin() => {
                        response = self.send_to(&next, request, None).await?;
                    }
                    _ => break,
                }
            }
            return Ok(response);
        };
        self.remember(&token);
        let mut response = self.send_to(request.url(), request, Some(&token)).await?;
        response.extensions_mut().insert(token);
        Ok(response)
    }

    async fn send_to(
        &self,
        url: &Url,
        request: &Request,
        token: Option<&Token>,
    ) -> Result<Response, ClientError> {
        let mut copy = request.try_clone().expect("its body is no stream");
        copy.url_mut().clone_from(url);
        let bearer = token.map(|Token(token)| HeaderValue::try_from(format!("Bearer {token}")));
        if let Some(Ok(mut bearer)) = bearer {
            bearer.set_sensitive(true);
            copy.headers_mut().insert(AUTHORIZATION, bearer);
        }
        let response = self.client.execute(copy).await;
        response.map_err(|error| self.failure(error))
    }

    fn remember(&self, token: &Token) {
        let mut tokens = lock(&self.sent_tokens);
        if !tokens.contains(token) {
            tokens.truncate(REMEMBERED_TOKENS - 1);
            tokens.insert(0, token.clone());
        }
    }

    /// A server's message without the tokens that it repeats, which a trace or a log would show.
    pub(super) fn without_tokens<'a>(&self, message: &'a [u8]) -> Cow<'a, [u8]> {
        let mut message = Cow::Borrowed(message);
        for Token(token) in lock(&self.sent_tokens).iter() {
            if token.len() >= SHORTEST_HIDDEN_TOKEN
                && let Ok(text) = str::from_utf8(&message)
                && text.contains(token)
            {
                message = Cow::Owned(text.replace(token, "***").into_bytes());
            }
        }
        message
    }
}

/// Where a redirect leads.
pub(crate) fn location(response: &Response) -> Option<Url> {
    let to = response.headers().get(LOCATION)?.to_str().ok()?;
    (response.url().join(to).ok()).filter(|_| response.status().is_redirection())
}
