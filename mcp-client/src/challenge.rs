//! What a server says it wants when it refuses a request's credentials (RFC 6750).

use std::fmt;

use http_auth::ChallengeParser;
use reqwest::header::WWW_AUTHENTICATE;
use reqwest::{Response, StatusCode};

/// An access token. It has no `Debug`, so that no message can take it in by accident.
#[derive(Clone, PartialEq)]
pub(crate) struct Token(pub(crate) String);

/// A 401, or a 403 that more scopes would mend.
#[derive(Clone, Default)]
#[cfg_attr(not(feature = "oauth"), allow(dead_code))]
pub(crate) struct Challenge {
    /// Whether the response had a `Bearer` challenge that could be read.
    pub(crate) is_bearer: bool,
    /// Whether the token is good, but for its scopes.
    pub(crate) is_step_up: bool,
    pub(crate) scopes: Vec<String>,
    pub(crate) resource_metadata: Option<String>,
    /// The token that the request had.
    pub(crate) refused: Option<Token>,
}

impl Challenge {
    /// The token of the request is taken from the response's extensions.
    pub(crate) fn of(response: &Response) -> Option<Self> {
        let is_step_up = match response.status() {
            StatusCode::UNAUTHORIZED => false,
            StatusCode::FORBIDDEN => true,
            _ => return None,
        };
        let headers = response.headers().get_all(WWW_AUTHENTICATE).into_iter();
        let bearer = (headers.filter_map(|header| header.to_str().ok()))
            .flat_map(|header| ChallengeParser::new(header).map_while(Result::ok))
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |wanted: &str| {
            let mut all = bearer.as_ref()?.params.iter();
            let (_, value) = all.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        if is_step_up && parameter("error")? != "insufficient_scope" {
            return None;
        }
        let scope = parameter("scope").unwrap_or_default();
        Some(Self {
            is_bearer: bearer.is_some(),
            is_step_up,
            scopes: scope.split_whitespace().map(String::from).collect(),
            resource_metadata: parameter("resource_metadata"),
            refused: response.extensions().get().cloned(),
        })
    }
}

impl fmt::Debug for Challenge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Challenge").finish_non_exhaustive()
    }
}
