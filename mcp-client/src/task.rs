//! What following a task takes beside the polls: its clock, and its cancellation.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep, timeout};
use toolwright_core::RpcError;
use toolwright_core::internal::tasks::EXTENSION as TASKS;

use crate::connection::ConnectionGuard;
use crate::error::{ClientError, ErrorKind};
use crate::session::Session;
use crate::settings::RequestOptions;

/// The pause before a request about a task is sent again.
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// Adds the extension to a client's capabilities.
pub(crate) fn declare(capabilities: &mut Value) {
    if !capabilities.is_object() {
        *capabilities = json!({});
    }
    if !capabilities["extensions"].is_object() {
        capabilities["extensions"] = json!({});
    }
    capabilities["extensions"][TASKS] = json!({});
}

/// Completes when `limit` has passed, not counting the time for which `is_asking` is true.
pub(crate) async fn run_out(mut left: Duration, mut is_asking: watch::Receiver<bool>) {
    loop {
        let start = Instant::now();
        let asked = timeout(left, is_asking.wait_for(|is_asking| *is_asking));
        if !asked.await.is_ok_and(|asked| asked.is_ok()) {
            return;
        }
        left = left.saturating_sub(start.elapsed());
        _ = is_asking.wait_for(|is_asking| !is_asking).await;
    }
}

/// Sends a request about a task until it is answered. A task outlives a connection, and perhaps
/// the replica that began it; and none of these requests does harm a second time.
pub(crate) async fn ask_about(
    session: &Arc<Session>,
    method: &str,
    mut params: Value,
    options: &RequestOptions,
) -> Result<String, ClientError> {
    let is_passing = |error: &ClientError| match error.kind() {
        ErrorKind::Connect | ErrorKind::Closed | ErrorKind::Timeout => true,
        // A task's own failure comes in a result, so this is the server's: it is busy, or its store is down.
        _ if error.rpc().map(RpcError::code) == Some(RpcError::INTERNAL_ERROR) => true,
        _ => matches!(error.http_status(), Some(408 | 429 | 502..=504)),
    };
    loop {
        match session.send(method, &mut params, options).await {
            Err(error) if is_passing(&error) && session.connection.close_reason().is_none() => {
                tracing::debug!(%error, "`{method}` will be sent again");
                sleep(RETRY_PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}

/// Cancels a task when it is told to, or when the client is closed. Dropping it does nothing.
pub(crate) struct Cancellation(oneshot::Sender<()>);

impl Cancellation {
    pub(crate) fn arm(
        (session, guard): (&Arc<Session>, &Arc<ConnectionGuard>),
        id: &str,
        mut options: RequestOptions,
    ) -> Self {
        let (connection, session) = (&session.connection, Arc::clone(session));
        let (mut params, (cancel, cancelled)) = (json!({"taskId": id}), oneshot::channel());
        options.timeout = Some(connection.settings.shutdown_grace);
        // Each of these two keeps the connection open until the server has been told.
        let (guard, mut closing) = (Arc::clone(guard), connection.closing());
        connection.spawn(async move {
            let is_wanted = tokio::select! {
                biased;
                cancelled = cancelled => cancelled.is_ok(),
                _ = closing.changed() => true,
            };
            if is_wanted
                && let Err(error) = session.send("tasks/cancel", &mut params, &options).await
            {
                tracing::debug!(%error, "a task could not be cancelled");
            }
            drop((guard, closing));
        });
        Self(cancel)
    }

    pub(crate) fn cancel(self) {
        _ = self.0.send(());
    }
}
