//! An issuer that rotates its refresh tokens, and a Toolwright server that it protects.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse as _, Response};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use toolwright::Caller;
use toolwright::http::{Authorization, Http, HttpCtx as _, TokenError, Verifier};
use toolwright::prelude::*;
use url::{Url, form_urlencoded};

/// Every token starts with this, so that one search finds a leak of any.
pub const TOKEN_MARK: &str = "secret-token";
pub const METADATA: &str = "/.well-known/oauth-authorization-server";

type Form = HashMap<String, String>;
/// A status, headers and a body.
pub type Page = (u16, Vec<(&'static str, String)>, Value);

pub struct Site {
    pub url: String,
    pub issuer: String,
    books: Shared,
    runtime: Option<Runtime>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Books>>);

#[derive(Default)]
pub struct Books {
    /// What the issuer answers at a path, in place of its own logic.
    pub pages: HashMap<String, Page>,
    pub requests: Vec<Seen>,
    /// The scopes of each valid token.
    pub access_tokens: HashMap<String, String>,
    pub refresh_tokens: HashMap<String, String>,
    pub lifetime: u64,
    /// How long an answer with tokens is on its way.
    pub delay: Duration,
    pub is_declined: bool,
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub path: String,
    pub form: Form,
    pub authorization: Option<String>,
}

/// Repeat the request's `Authorization` header.
#[tool]
async fn echo(ctx: Ctx) -> String {
    ctx.headers().unwrap()["authorization"]
        .to_str()
        .unwrap()
        .into()
}

/// Need a further scope.
#[tool(scope = "admin")]
async fn wipe() -> &'static str {
    "wiped"
}

impl Site {
    pub fn start() -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [issuer, origin] =
            (listeners.each_ref()).map(|it| format!("http://{}", it.local_addr().unwrap()));
        let (url, books) = (format!("{origin}/mcp"), Shared::default());
        let metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "registration_endpoint": format!("{issuer}/register"),
            "revocation_endpoint": format!("{issuer}/revoke"),
            "code_challenge_methods_supported": ["S256"],
        });
        books
            .0
            .lock()
            .unwrap()
            .pages
            .insert(METADATA.into(), (200, vec![], metadata));

        let guard = Authorization::new(&url, &issuer, books.clone()).unwrap();
        let server = Server::builder("guarded", "1").tool(echo).tool(wipe);
        let http = Http::new(server.build().unwrap()).authorization(guard.scope("read"));
        let shared = books.clone();
        let routers = [
            Router::new()
                .fallback(move |uri, headers, body| shared.clone().answer(uri, headers, body)),
            Router::new().fallback_service(http),
        ];
        let runtime = Runtime::new().unwrap();
        for (listener, router) in listeners.into_iter().zip(routers) {
            listener.set_nonblocking(true).unwrap();
            runtime.spawn(async {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
            });
        }
        let runtime = Some(runtime);
        Self {
            url,
            issuer,
            books,
            runtime,
        }
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.0.lock().unwrap()
    }

    pub fn page(&self, path: &str, page: Page) {
        self.books().pages.insert(path.into(), page);
    }

    pub fn set_metadata(&self, key: &str, value: Value) {
        self.books().pages.get_mut(METADATA).unwrap().2[key] = value;
    }

    pub fn requests(&self, path: &str) -> Vec<Seen> {
        let all = self.books().requests.clone();
        all.into_iter().filter(|seen| seen.path == path).collect()
    }

    pub fn grants(&self) -> Vec<String> {
        let requests = self.requests("/token").into_iter();
        requests
            .map(|seen| seen.form["grant_type"].clone())
            .collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

impl Verifier for Shared {
    async fn verify(&self, token: &str) -> Result<Caller, TokenError> {
        let books = self.0.lock().unwrap();
        let unknown = || TokenError::invalid(format!("{token} is unknown"));
        let scopes = books.access_tokens.get(token).ok_or_else(unknown)?;
        Ok(Caller::new("ann").with_scopes(scopes.split(' ')))
    }
}

impl Shared {
    async fn answer(self, uri: Uri, headers: HeaderMap, body: String) -> Response {
        let form = form_urlencoded::parse(uri.query().unwrap_or(&body).as_bytes());
        let seen = Seen {
            path: uri.path().into(),
            form: form.into_owned().collect(),
            authorization: headers
                .get("authorization")
                .map(|it| it.to_str().unwrap().into()),
        };
        let (status, headers, body) = self.0.lock().unwrap().answer(seen);
        if uri.path() == "/token" {
            let delay = self.0.lock().unwrap().delay;
            tokio::time::sleep(delay).await;
        }
        let status = StatusCode::from_u16(status).unwrap();
        (
            status,
            axum::response::AppendHeaders(headers),
            body.to_string(),
        )
            .into_response()
    }
}

impl Books {
    fn answer(&mut self, seen: Seen) -> Page {
        self.requests.push(seen.clone());
        let form = &seen.form;
        match seen.path.as_str() {
            path if self.pages.contains_key(path) => self.pages[path].clone(),
            "/register" => (201, vec![], json!({"client_id": "new"})),
            "/authorize" => {
                let outcome = match self.is_declined {
                    true => ("error", "access_denied"),
                    // The code is the scopes.
                    false => ("code", form.get("scope").map_or("none", String::as_str)),
                };
                let back = Url::parse_with_params(
                    &form["redirect_uri"],
                    [outcome, ("state", &form["state"])],
                );
                (302, vec![("location", back.unwrap().into())], Value::Null)
            }
            "/token" => self.grant(form),
            "/revoke" => {
                self.refresh_tokens.remove(&form["token"]);
                (200, vec![], Value::Null)
            }
            _ => (404, vec![], Value::Null),
        }
    }

    fn grant(&mut self, form: &Form) -> Page {
        let scopes = match form.get("refresh_token") {
            Some(token) => self.refresh_tokens.remove(token),
            None => form.get("code").or(form.get("scope")).cloned(),
        };
        let Some(scopes) = scopes else {
            return (400, vec![], json!({"error": "invalid_grant"}));
        };
        let [access, refresh] = ["access", "refresh"]
            .map(|kind| format!("{TOKEN_MARK}-{kind}-{:04}", self.requests.len()));
        let mut body =
            json!({"access_token": access, "token_type": "Bearer", "expires_in": self.lifetime});
        self.access_tokens.insert(access, scopes.clone());
        if form["grant_type"] != "client_credentials" {
            body["refresh_token"] = json!(refresh);
            self.refresh_tokens.insert(refresh, scopes);
        }
        (200, vec![], body)
    }
}
