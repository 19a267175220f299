//! JSON-RPC with one server, over either transport.

mod channel;
mod diagnostics;
mod encode;
mod pending;
mod receive;
mod send;
mod sign_in;

use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{SetOnce, watch};
use tokio::task::AbortHandle;
use tokio::time::Instant;
use toolwright_core::Revision;
use toolwright_core::internal::lock;

use crate::error::{ClientError, ErrorKind};
use crate::event::Shutdown;
use crate::settings::Settings;
pub(crate) use channel::{Channel, OutgoingRequest, Sending};
use diagnostics::Diagnostics;
use pending::Pending;

/// How many questions a server may have waiting for an answer.
pub(crate) const MAX_OPEN_QUESTIONS: usize = 32;

pub(crate) struct Connection {
    pub(crate) settings: Arc<Settings>,
    /// The program or origin, for messages.
    label: String,
    pub(crate) channel: Box<dyn Channel>,
    /// Kept so that a future which is dropped outside the runtime can still cancel.
    pub(crate) runtime: Handle,
    revision: Mutex<Option<Revision>>,
    pending: Mutex<Pending>,
    diagnostics: Mutex<Diagnostics>,
    last_sign_in: Mutex<Option<Range<Instant>>>,
    /// Whoever has a last request to make before the connection is closed holds a receiver.
    closing: watch::Sender<()>,
    close_reason: SetOnce<ClientError>,
    shutdown: SetOnce<Shutdown>,
}

/// Ends its connection when dropped. Background tasks hold the connection, never this.
pub(crate) struct ConnectionGuard(Arc<Connection>);

impl Deref for ConnectionGuard {
    type Target = Arc<Connection>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        self.0.mark_closed();
    }
}

impl Connection {
    pub(crate) fn open(
        settings: &Arc<Settings>,
        label: String,
        channel: impl Channel + 'static,
    ) -> ConnectionGuard {
        ConnectionGuard(Arc::new(Self {
            settings: Arc::clone(settings),
            label,
            channel: Box::new(channel),
            runtime: Handle::current(),
            revision: Mutex::default(),
            pending: Mutex::default(),
            diagnostics: Mutex::default(),
            last_sign_in: Mutex::default(),
            closing: watch::Sender::default(),
            close_reason: SetOnce::new(),
            shutdown: SetOnce::new(),
        }))
    }

    pub(crate) fn set_revision(&self, revision: Revision) {
        *lock(&self.revision) = Some(revision);
    }

    pub(crate) fn revision(&self) -> Option<Revision> {
        *lock(&self.revision)
    }

    /// Runs `work` until the connection ends.
    pub(crate) fn spawn(
        self: &Arc<Self>,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> AbortHandle {
        let connection = Arc::clone(self);
        let task = self.runtime.spawn(async move {
            tokio::select! {
                biased;
                _ = connection.ended() => {}
                () = work => {}
            }
        });
        task.abort_handle()
    }

    /// Fails every request, now and later, with `error`, unless the connection has ended already.
    pub(crate) fn end(&self, error: ClientError) {
        _ = self.close_reason.set(error);
    }

    /// Ends the connection because the server did what `cause` says.
    pub(crate) fn fail(&self, cause: impl std::fmt::Display) {
        let message = format!("{} {cause}{}", self.label, lock(&self.diagnostics));
        self.end(ClientError::new(ErrorKind::Closed, message));
    }

    fn mark_closed(&self) {
        let message = format!("the connection to {} was closed", self.label);
        self.end(ClientError::new(ErrorKind::Closed, message));
    }

    pub(crate) fn close_reason(&self) -> Option<ClientError> {
        self.close_reason.get().cloned()
    }

    pub(crate) async fn ended(&self) -> ClientError {
        self.close_reason.wait().await.clone()
    }

    /// Changes when [`Self::close`] is called, which then waits a little for this to be dropped.
    pub(crate) fn closing(&self) -> watch::Receiver<()> {
        self.closing.subscribe()
    }

    pub(crate) async fn close(&self) -> Shutdown {
        if self.closing.send(()).is_ok() {
            _ = tokio::time::timeout(self.settings.shutdown_grace, self.closing.closed()).await;
        }
        self.mark_closed();
        *self.shutdown.wait().await
    }

    pub(crate) fn timed_out(&self, request: &str, limit: Duration) -> ClientError {
        // A page's share of a timeout is a little less than what the user chose.
        let seconds = (limit.as_secs_f64() * 100.0).round() / 100.0;
        let (label, diagnostics) = (&self.label, lock(&self.diagnostics));
        let message = format!("{label} did not answer {request} within {seconds} s{diagnostics}");
        ClientError::new(ErrorKind::Timeout, message)
    }
}

/// Held by the task that winds a connection up, so that nobody waits on if its runtime stops.
pub(crate) struct ShutdownGuard(pub(crate) Arc<Connection>);

impl ShutdownGuard {
    pub(crate) fn finish(self, shutdown: Shutdown) {
        _ = self.0.shutdown.set(shutdown);
    }
}

impl Drop for ShutdownGuard {
    fn drop(&mut self) {
        self.0.mark_closed();
        let forced = match self.0.channel.is_http() {
            true => Shutdown::Disconnected,
            false => Shutdown::Killed,
        };
        _ = self.0.shutdown.set(forced);
    }
}
