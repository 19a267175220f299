//! What is stored for one server. None of it has `Debug`, since all of it holds secrets.

use std::time::{SystemTime, UNIX_EPOCH};

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fallible;
use crate::challenge::Token;

const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Login {
    pub(super) issuer: String,
    pub(super) resource: String,
    pub(super) token_endpoint: Url,
    pub(super) revocation_endpoint: Option<Url>,
    pub(super) client: Client,
    /// Whether the client signs in as itself.
    pub(super) is_unattended: bool,
    /// Those that were asked for.
    pub(super) scopes: Vec<String>,
    pub(super) access_token: String,
    pub(super) refresh_token: Option<String>,
    /// A little before the access token expires, in seconds since 1970.
    pub(super) renew_at: Option<u64>,
}

/// Who the issuer takes this program for.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub(super) id: String,
    pub(super) proof: Proof,
    /// Whether the user has named it, so that it serves for the next login too.
    pub(super) is_given: bool,
    pub(super) redirect_uri: Option<String>,
}

/// A `token_endpoint_auth_method`, with its secret or key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Proof {
    None,
    ClientSecretBasic(String),
    ClientSecretPost(String),
    PrivateKeyJwt(String),
}

impl Login {
    pub(super) fn parse(text: &str) -> Fallible<Self> {
        let stored: Value = text.parse().unwrap_or_default();
        if let Some(version) = stored["version"].as_u64().filter(|&it| it > VERSION) {
            return Err(format!(
                "the stored login has format {version}, and this release reads only {VERSION}"
            ));
        }
        // Serde's message could quote a token.
        serde_json::from_value(stored).map_err(|_| {
            "the stored login is damaged: remove it with `toolwright logout --url URL`".into()
        })
    }

    pub(super) fn to_text(&self) -> String {
        let mut stored = serde_json::json!(self);
        stored["version"] = VERSION.into();
        format!("{stored:#}\n")
    }

    pub(super) fn token(&self) -> Token {
        Token(self.access_token.clone())
    }

    pub(super) fn is_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= now())
    }

    pub(super) fn is_renewable(&self) -> bool {
        self.is_unattended || self.refresh_token.is_some()
    }
}

pub(super) fn now() -> u64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    since.unwrap_or_default().as_secs()
}
