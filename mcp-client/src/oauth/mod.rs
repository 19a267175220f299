//! Signing in to a server, as the protocol's chapter on authorization has it.

mod account;
#[cfg(feature = "tls")]
mod assertion;
pub mod audit;
mod browser;
mod discovery;
mod flow;
mod grant;
mod login;
mod registration;
mod store;
mod web;

use std::fmt;
use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::error::{ClientError, ErrorKind};
use crate::transport::Transport;
use account::Account;
use store::InMemory;
pub use store::{TokenFolder, TokenStore};

/// An error is a message that holds no secret, and is safe to print.
type Fallible<T> = Result<T, String>;

/// How to get tokens for a server, and where to keep them. Give it to [`Transport::oauth`].
///
/// Stored tokens are always used and refreshed. With a [`browser`](Self::browser) or
/// [`client_credentials`](Self::client_credentials), the client also signs in when a server asks.
/// Clones share their store.
///
/// ```no_run
/// use toolwright::client::{Client, OAuth, TokenFolder, Transport};
///
/// # async fn example() -> toolwright::Result<()> {
/// let oauth = OAuth::new()
///     .store(TokenFolder::new("tokens"))
///     .browser(|url| eprintln!("Sign in at {url}"));
/// let notes = Transport::url("https://notes.example.com/mcp").oauth(oauth);
/// let client = Client::connect(notes).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "pass it to `Transport::oauth`"]
pub struct OAuth {
    store: Arc<dyn TokenStore>,
    browser: Option<browser::Opener>,
    metadata_url: Option<String>,
    redirect_uri: Option<String>,
    given: Given,
}

/// The settings that hold for one server only.
#[derive(Clone, Default)]
struct Given {
    issuer: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
    private_key: Option<String>,
    is_unattended: bool,
    scopes: Vec<String>,
}

impl OAuth {
    /// Keeps tokens in memory, and has no way to sign in yet.
    pub fn new() -> Self {
        Self {
            store: Arc::new(InMemory::default()),
            browser: None,
            metadata_url: None,
            redirect_uri: None,
            given: Given::default(),
        }
    }

    /// Keeps tokens here, so that they outlive the program.
    pub fn store(mut self, store: impl TokenStore) -> Self {
        self.store = Arc::new(store);
        self
    }

    /// Shows a person the address at which to sign in. It must not block.
    ///
    /// The browser must run on this machine, since the client takes its redirect on loopback.
    pub fn browser(mut self, open: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.browser = Some(Arc::new(open));
        self
    }

    /// Asks for this scope, beside those that the server's challenge names.
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        let scope = scope.into();
        (self.given.scopes).extend(scope.split_whitespace().map(String::from));
        self
    }

    /// The HTTPS address of your client's metadata document, for the issuers that read one.
    ///
    /// ```
    /// let oauth = toolwright::client::OAuth::new()
    ///     .client_metadata_url("https://app.example.com/client.json")
    ///     .redirect_uri("http://127.0.0.1:3000/callback");
    /// ```
    pub fn client_metadata_url(mut self, url: impl Into<String>) -> Self {
        self.metadata_url = Some(url.into());
        self
    }

    /// The loopback address that the browser is sent back to, if the client's registration fixes
    /// one. By default it is `http://127.0.0.1:PORT/callback`, with a free port.
    pub fn redirect_uri(mut self, uri: impl Into<String>) -> Self {
        self.redirect_uri = Some(uri.into());
        self
    }

    /// Signs in as a client that was registered beforehand.
    pub fn client_id(mut self, id: impl Into<String>) -> Self {
        self.given.client_id = Some(id.into());
        self
    }

    /// That client's secret. It is stored with the tokens, which cannot be refreshed without it.
    pub fn client_secret(mut self, secret: impl Into<String>) -> Self {
        self.given.client_secret = Some(secret.into());
        self
    }

    /// That client's RSA, P-256 or P-384 key as PEM, in place of a secret. It is stored likewise.
    pub fn private_key(mut self, pem: impl Into<String>) -> Self {
        self.given.private_key = Some(pem.into());
        self
    }

    /// Signs in only at this issuer. Without it, the server chooses who first gets your secret.
    pub fn issuer(mut self, issuer: impl Into<String>) -> Self {
        self.given.issuer = Some(issuer.into());
        self
    }

    /// Signs in as the registered client itself, with no person and no browser.
    ///
    /// ```
    /// # let secret = "";
    /// let oauth = toolwright::client::OAuth::new()
    ///     .issuer("https://auth.example.com")
    ///     .client_id("nightly-import")
    ///     .client_secret(secret)
    ///     .client_credentials();
    /// ```
    pub fn client_credentials(mut self) -> Self {
        self.given.is_unattended = true;
        self
    }

    /// Signs in to a server now, even if a token is stored, and stores the new tokens.
    ///
    /// ```no_run
    /// # use toolwright::client::*;
    /// # async fn example(oauth: OAuth) -> toolwright::Result<()> {
    /// let notes = Transport::url("https://notes.example.com/mcp");
    /// oauth.login(&notes).await?;
    /// assert!(oauth.logout(&notes).await?);
    /// # Ok(()) }
    /// ```
    pub async fn login(&self, server: &Transport) -> Result<(), ClientError> {
        let spec = server.url_spec().ok_or_else(|| failed(NO_URL.into()))?;
        let account = Account::new(self.clone(), &spec.url).map_err(failed)?;
        let challenge = crate::http::challenge_of(spec).await?;
        let signing_in = account.sign_in_afresh(challenge.unwrap_or_default());
        signing_in.await.map_err(failed)
    }

    /// Forgets a server's tokens, and asks their issuer to revoke them. Tells whether there were any.
    ///
    /// # Errors
    /// Of the kind [`Http`](ErrorKind::Http) if they are forgotten, but the issuer has not revoked them.
    pub async fn logout(&self, server: &Transport) -> Result<bool, ClientError> {
        let spec = server.url_spec().ok_or_else(|| failed(NO_URL.into()))?;
        let account = Account::new(self.clone(), &spec.url).map_err(failed)?;
        let Some(stored) = account.forget().await.map_err(failed)? else {
            return Ok(false);
        };
        if let Ok(login) = login::Login::parse(&stored) {
            grant::revoke(&login).await.map_err(|cause| {
                let message = format!("the tokens are forgotten, but not revoked: {cause}");
                ClientError::new(ErrorKind::Http, message)
            })?;
        }
        Ok(true)
    }

    /// Without what one server must not learn of another.
    pub(crate) fn for_any_server(mut self) -> Self {
        self.given = Given::default();
        self
    }
}

impl Default for OAuth {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for OAuth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = formatter.debug_struct("OAuth");
        shown
            .field("client_id", &self.given.client_id)
            .finish_non_exhaustive()
    }
}

impl Transport {
    /// Sends tokens to the URL, unless you give it an `Authorization` header. Needs the feature `oauth`.
    pub fn oauth(self, oauth: OAuth) -> Self {
        self.with_url("`oauth` is for a URL", |spec| {
            // A mistake in the URL is reported on connecting.
            if let Ok(account) = Account::new(oauth, &spec.url) {
                spec.authorizer = Some(account);
            }
        })
    }
}

const NO_URL: &str = "only a server at a URL can be signed in to";

fn failed(message: String) -> ClientError {
    ClientError::new(ErrorKind::SignIn, message)
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// 256 bits that nobody can guess.
fn random() -> Fallible<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| format!("no random numbers: {error}"))?;
    Ok(base64(bytes))
}
