//! Requests to a server whose revision is known.

mod listen;
mod lists;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::{Notify, RwLock, oneshot};
use tokio::time::timeout;
use toolwright_core::internal::headers::Mirrored;
use toolwright_core::internal::{Features, lock};
use toolwright_core::{LogLevel, RpcError};

use crate::connection::{Connection, OutgoingRequest};
use crate::error::{ClientError, ErrorKind};
use crate::negotiation::{self, ServerInfo};
use crate::settings::RequestOptions;
use listen::Listener;

pub(crate) struct Session {
    pub(crate) connection: Arc<Connection>,
    pub(crate) server: ServerInfo,
    /// The subscribed URIs. On 2026-07-28 each has a stream of its own.
    subscriptions: Mutex<HashMap<String, Option<Listener>>>,
    /// Notified when an expired HTTP session has been replaced.
    renewed: Notify,
    renewing: RwLock<()>,
    /// The arguments that go into headers, by tool. `None` until the tools have been listed.
    mirrored: Mutex<Option<HashMap<String, Vec<Mirrored>>>>,
    /// Whether a relayed request has had the server's log level lowered to `Debug`.
    is_verbose: AtomicBool,
}

impl Session {
    pub(crate) fn new(connection: Arc<Connection>, server: ServerInfo) -> Self {
        Self {
            connection,
            server,
            subscriptions: Mutex::default(),
            renewed: Notify::new(),
            renewing: RwLock::default(),
            mirrored: Mutex::default(),
            is_verbose: AtomicBool::new(false),
        }
    }

    /// Sends a request. It is sent again only after a refusal which proves that it did not run.
    pub(crate) async fn send(
        self: &Arc<Self>,
        method: &str,
        params: &mut Value,
        options: &RequestOptions,
    ) -> Result<String, ClientError> {
        let level = options.onward.as_ref().and_then(|it| it.log_level());
        if level == Some(LogLevel::Debug) && !self.is_verbose.swap(true, Ordering::Relaxed) {
            Box::pin(self.set_log_level()).await;
        }
        if method != "tools/call" || !self.mirrors_arguments() {
            return self.send_in_session(method, params, options).await;
        }
        if lock(&self.mirrored).is_none() {
            // A tool can be callable on a server that cannot list it.
            let listed = self.tools(options.timeout).await;
            if let Some(late) = listed.err().filter(|e| e.kind() == ErrorKind::Timeout) {
                return Err(late);
            }
        }
        match self.send_once(method, params, options).await {
            Err(error) if error.has_code(RpcError::HEADER_MISMATCH) => {
                self.tools(options.timeout).await.map_err(|_| error)?;
                self.send_once(method, params, options).await
            }
            outcome => outcome,
        }
    }

    async fn send_in_session(
        self: &Arc<Self>,
        method: &str,
        params: &mut Value,
        options: &RequestOptions,
    ) -> Result<String, ClientError> {
        let limit = options.timeout.unwrap_or(self.connection.settings.timeout);
        let late = |_| self.connection.timed_out("`initialize`", limit);
        // A new session takes no requests until its handshake is over.
        drop(timeout(limit, self.renewing.read()).await.map_err(late)?);
        let used = self.connection.channel.session_generation();
        match self.send_once(method, params, options).await {
            Err(error) if used.is_some() && error.is_unknown_session() => {
                // On a task of its own, so that a caller who gives up leaves no half of a handshake.
                let (session, (report, renewed)) = (Arc::clone(self), oneshot::channel());
                (self.connection).spawn(async move { _ = report.send(session.renew(used).await) });
                // It goes unreported only if the connection has ended, which the request will find.
                timeout(limit, renewed)
                    .await
                    .map_err(late)?
                    .unwrap_or(Ok(()))?;
                self.send_once(method, params, options).await
            }
            outcome => outcome,
        }
    }

    async fn send_once(
        &self,
        method: &str,
        params: &mut Value,
        options: &RequestOptions,
    ) -> Result<String, ClientError> {
        let (settings, revision) = (&self.connection.settings, self.server.revision);
        // A relayed request says who its own client is.
        if options.onward.is_none() || options.capabilities.is_some() {
            settings.identity(revision, options).add_to(params);
        }
        let tool = params["name"].as_str().filter(|_| method == "tools/call");
        let mirrored = tool.and_then(|tool| lock(&self.mirrored).as_ref()?.get(tool).cloned());
        let outgoing = OutgoingRequest {
            revision,
            method,
            params,
            mirrored: &mirrored.unwrap_or_default(),
        };
        self.connection.request(outgoing, options).await
    }

    /// Replaces the HTTP session `expired`, unless another request has done so.
    async fn renew(&self, expired: Option<u64>) -> Result<(), ClientError> {
        let _alone = self.renewing.write().await;
        if self.connection.channel.session_generation() != expired {
            return Ok(());
        }
        let (was, limit) = (self.server.revision, self.connection.settings.timeout);
        let now = timeout(limit, negotiation::initialize(&self.connection, was)).await;
        let now = now.map_err(|_| self.connection.timed_out("`initialize`", limit))??;
        if now.revision != was {
            let message = format!("the server came back with {} for {was}", now.revision);
            let error = ClientError::new(ErrorKind::Closed, message);
            self.connection.end(error.clone());
            return Err(error);
        }
        self.set_log_level().await;
        let uris: Vec<String> = lock(&self.subscriptions).keys().cloned().collect();
        for uri in uris {
            let params = json!({"uri": uri});
            self.send_optional("resources/subscribe", params).await;
        }
        self.renewed.notify_one();
        Ok(())
    }

    pub(crate) async fn set_log_level(&self) {
        let is_settable =
            self.features().set_level && self.server.capabilities["logging"].is_object();
        let verbose = self
            .is_verbose
            .load(Ordering::Relaxed)
            .then_some(LogLevel::Debug);
        let level = verbose.or(self.connection.settings.log_level);
        if let Some(level) = level.filter(|_| is_settable) {
            let params = json!({"level": level.as_str()});
            self.send_optional("logging/setLevel", params).await;
        }
    }

    /// Sends a request whose failure leaves the connection useful.
    pub(crate) async fn send_optional(&self, method: &str, mut params: Value) {
        let options = RequestOptions::within(self.connection.settings.probe_timeout());
        if let Err(error) = self.send_once(method, &mut params, &options).await {
            tracing::warn!(%error, "`{method}` failed");
        }
    }

    /// Whether a result may be a task. What 2025-11-25 calls tasks is another protocol.
    pub(crate) fn has_tasks(&self) -> bool {
        !self.features().handshake
    }

    fn mirrors_arguments(&self) -> bool {
        self.features().mirrored_headers && self.connection.channel.is_http()
    }

    fn features(&self) -> Features {
        Features::of(self.server.revision)
    }
}
