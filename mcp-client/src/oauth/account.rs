//! One server's tokens over time: which to send, and when to get another.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use reqwest::Url;
use tokio::sync::Mutex as AsyncMutex;
use toolwright_core::internal::{BoxFuture, lock, printable};

use super::grant::{Grant, redeem};
use super::login::Login;
use super::{Fallible, OAuth, TokenStore, failed, flow};
use crate::authorizer::{Authorizer, MAX_SIGN_INS};
use crate::challenge::{Challenge, Token};
use crate::error::ClientError;
use crate::http::parse_url;

/// If a server refuses a token as new as this, it would refuse the next too.
const FRESH: Duration = Duration::from_secs(10);

pub(super) struct Account {
    oauth: OAuth,
    server: Url,
    state: Mutex<State>,
    /// One person signs in once, however many requests were refused.
    signing_in: AsyncMutex<()>,
    changing: Arc<AsyncMutex<()>>,
}

#[derive(Default)]
struct State {
    is_loaded: bool,
    login: Option<Arc<Login>>,
    /// When this process got the token, until the server has taken it.
    untried_since: Option<Instant>,
    /// Those since the server last took a token.
    sign_ins: usize,
}

impl Account {
    pub(super) fn new(oauth: OAuth, url: &str) -> Fallible<Arc<Self>> {
        let mut server = parse_url(url)?;
        server.set_fragment(None);
        Ok(Arc::new(Self {
            oauth,
            changing: turn_for(&server),
            server,
            state: Mutex::default(),
            signing_in: AsyncMutex::default(),
        }))
    }

    pub(super) async fn sign_in_afresh(&self, challenge: Challenge) -> Fallible<()> {
        let last = self.load().await?;
        let login = flow::sign_in(&self.oauth, &self.server, &challenge, last.as_deref()).await?;
        let _alone = self.alone().await?;
        self.save(login).await.map(drop)
    }

    /// Gives what was stored, which need not be readable.
    pub(super) async fn forget(&self) -> Fallible<Option<String>> {
        if self.in_store(TokenStore::load).await?.is_none() {
            return Ok(None);
        }
        let _alone = self.alone().await?;
        let stored = self.in_store(TokenStore::load).await?;
        self.in_store(TokenStore::remove).await?;
        Ok(stored)
    }

    /// A token in place of `old`, which another process may have got already.
    ///
    /// On a task of its own: given up halfway, it would lose the only refresh token that works.
    async fn replace(self: Arc<Self>, old: Option<Token>) -> Fallible<Option<Token>> {
        let task = tokio::spawn(async move {
            let is_spent = |login: &Arc<Login>| {
                login.is_renewable() && (login.is_due() || Some(login.token()) == old)
            };
            let mut login = self.load().await?;
            if login.as_ref().is_some_and(is_spent) {
                let _alone = self.alone().await?;
                login = self.load().await?;
                if let Some(spent) = login.take_if(|login| is_spent(login)) {
                    login = Some(self.refresh(Login::clone(&spent)).await?);
                }
            }
            Ok(other_token(login, old))
        });
        task.await.map_err(|error| error.to_string())?
    }

    async fn refresh(&self, mut login: Login) -> Fallible<Arc<Login>> {
        let token = login.refresh_token.clone().filter(|_| !login.is_unattended);
        let grant = token
            .as_deref()
            .map_or(Grant::ClientCredentials, Grant::Refresh);
        match redeem(&mut login, grant).await {
            Ok(()) => {}
            Err(refusal) if refusal.is_final && token.is_some() => login.refresh_token = None,
            Err(refusal) => return Err(format!("cannot renew the token: {}", refusal.message)),
        }
        self.save(login).await
    }

    fn current(&self) -> Option<Token> {
        lock(&self.state).login.as_deref().map(Login::token)
    }

    async fn load(&self) -> Fallible<Option<Arc<Login>>> {
        let stored = self.in_store(TokenStore::load).await;
        let login = stored.and_then(|text| text.as_deref().map(Login::parse).transpose());
        let mut state = lock(&self.state);
        state.is_loaded = true;
        state.login = login?.map(Arc::new);
        Ok(state.login.clone())
    }

    async fn save(&self, login: Login) -> Fallible<Arc<Login>> {
        let (text, login) = (login.to_text(), Arc::new(login));
        self.in_store(move |store, server| store.save(server, &text))
            .await?;
        let mut state = lock(&self.state);
        (state.login, state.untried_since) = (Some(Arc::clone(&login)), Some(Instant::now()));
        Ok(login)
    }

    /// Keeps this process and others from changing the login.
    async fn alone(&self) -> Fallible<impl Send + use<'_>> {
        let here = self.changing.lock().await;
        Ok((here, self.in_store(TokenStore::lock).await?))
    }

    async fn in_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn TokenStore, &str) -> io::Result<T> + Send + 'static,
    ) -> Fallible<T> {
        let (store, server) = (Arc::clone(&self.oauth.store), self.server.clone());
        let done = tokio::task::spawn_blocking(move || work(&*store, server.as_str())).await;
        let done = done.unwrap_or_else(|panic| Err(io::Error::other(panic)));
        done.map_err(|error| printable(&format!("the store of tokens failed: {error}")))
    }
}

impl Authorizer for Account {
    fn token(self: Arc<Self>) -> BoxFuture<Option<Token>> {
        Box::pin(async move {
            // A failure here is reported by `renew`, if the server turns out to mind.
            if !lock(&self.state).is_loaded {
                _ = self.load().await;
            }
            let login = lock(&self.state).login.clone()?;
            if login.is_due() && login.is_renewable() {
                _ = Arc::clone(&self).replace(Some(login.token())).await;
            }
            self.current()
        })
    }

    fn accepted(&self) {
        let mut state = lock(&self.state);
        (state.untried_since, state.sign_ins) = (None, 0);
    }

    fn renew(
        self: Arc<Self>,
        challenge: Challenge,
    ) -> BoxFuture<Result<Option<Token>, ClientError>> {
        Box::pin(async move {
            let is_fresh = (lock(&self.state).untried_since).is_some_and(|it| it.elapsed() < FRESH);
            if !is_fresh && !challenge.is_step_up {
                return self.replace(challenge.refused).await.map_err(failed);
            }
            // A refresh would not help, but somebody may have signed in meanwhile.
            Ok(other_token(
                self.load().await.map_err(failed)?,
                challenge.refused,
            ))
        })
    }

    fn can_sign_in(&self) -> bool {
        self.oauth.browser.is_some() || self.oauth.given.is_unattended
    }

    fn sign_in(self: Arc<Self>, challenge: Challenge) -> BoxFuture<Result<bool, ClientError>> {
        Box::pin(async move {
            let _turn = self.signing_in.lock().await;
            {
                let mut state = lock(&self.state);
                let login = state.login.as_deref();
                if login.is_some_and(|login| Some(login.token()) != challenge.refused) {
                    return Ok(true);
                }
                let has_asked =
                    |login: &Login| challenge.scopes.iter().all(|it| login.scopes.contains(it));
                let is_futile = challenge.is_step_up && login.is_some_and(has_asked);
                // A person who keeps declining is left alone. A script's issuer may just be down.
                if is_futile || state.sign_ins >= MAX_SIGN_INS && !self.oauth.given.is_unattended {
                    return Ok(false);
                }
                state.sign_ins += 1;
            }
            self.sign_in_afresh(challenge).await.map_err(failed)?;
            Ok(true)
        })
    }
}

fn other_token(login: Option<Arc<Login>>, old: Option<Token>) -> Option<Token> {
    Some(login?.token()).filter(|token| Some(token) != old.as_ref())
}

/// One lock for all of this process's accounts at a server, since they may share a store.
fn turn_for(server: &Url) -> Arc<AsyncMutex<()>> {
    static TURNS: Mutex<BTreeMap<Url, Weak<AsyncMutex<()>>>> = Mutex::new(BTreeMap::new());

    let mut turns = lock(&TURNS);
    turns.retain(|_, turn| turn.strong_count() > 0);
    let turn = turns
        .get(server)
        .and_then(Weak::upgrade)
        .unwrap_or_default();
    turns.insert(server.clone(), Arc::downgrade(&turn));
    turn
}
