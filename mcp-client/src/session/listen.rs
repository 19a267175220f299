//! Keeping open the streams on which a server announces changes.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{SetOnce, oneshot};
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout};
use toolwright_core::internal::client::{listen_to_lists, listen_to_resource};
use toolwright_core::internal::lock;

use super::Session;
use crate::error::{ClientError, ErrorKind, excerpt};
use crate::event::Event;
use crate::settings::RequestOptions;

const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(30);

/// Closes its stream when dropped.
pub(super) struct Listener(AbortHandle);

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.abort();
    }
}

enum Stream {
    /// A `subscriptions/listen` with these parameters.
    Subscription(Value),
    /// The GET of a handshake server at a URL, which carries its questions too.
    Standalone,
}

/// The kinds of notification that a stream was granted, or why it did not open.
type Granted = Result<Value, ClientError>;

impl Session {
    /// Listens for as long as the connection lasts, if there is anything to hear.
    pub(crate) async fn listen_to_lists(self: &Arc<Self>) {
        let settings = &self.connection.settings;
        let lists = [
            ("tools", Event::ToolsChanged),
            ("resources", Event::ResourcesChanged),
            ("prompts", Event::PromptsChanged),
        ];
        let changes: Vec<Event> = lists
            .into_iter()
            .filter(|(list, _)| self.server.capabilities[list]["listChanged"] == true)
            .map(|(_, change)| change)
            .collect();
        let has_callback = settings.on_event.is_some();
        let stream = if self.features().listen {
            (has_callback && !changes.is_empty()).then(|| Stream::Subscription(listen_to_lists()))
        } else {
            let is_wanted = has_callback || settings.capabilities(None) != json!({});
            (is_wanted && self.connection.channel.is_http()).then_some(Stream::Standalone)
        };
        if let Some(stream) = stream {
            let (_, opened) = self.listen(stream, changes);
            if let Ok(Ok(Err(error))) = timeout(settings.probe_timeout(), opened).await {
                tracing::debug!(%error, "the server opened no stream for its notifications");
            }
        }
    }

    pub(crate) async fn subscribe(self: &Arc<Self>, uri: &str) -> Result<(), ClientError> {
        let listener = if self.features().listen {
            let params = listen_to_resource(uri);
            let missed = vec![Event::ResourceUpdated(uri.into())];
            let (task, opened) = self.listen(Stream::Subscription(params), missed);
            let (listener, limit) = (Listener(task), self.connection.settings.timeout);
            let granted = match timeout(limit, opened).await {
                Ok(Ok(opened)) => opened?,
                Ok(Err(_)) => return Err(self.connection.ended().await),
                Err(_) => return Err(self.connection.timed_out("`subscriptions/listen`", limit)),
            };
            if granted["resourceSubscriptions"].get(0).is_none() {
                let message = format!("the server does not announce changes to `{}`", excerpt(uri));
                return Err(ClientError::protocol(message));
            }
            Some(listener)
        } else {
            self.send_uri("resources/subscribe", uri).await?;
            None
        };
        lock(&self.subscriptions).insert(uri.into(), listener);
        Ok(())
    }

    pub(crate) async fn unsubscribe(self: &Arc<Self>, uri: &str) -> Result<(), ClientError> {
        let subscription = lock(&self.subscriptions).remove(uri);
        match subscription {
            Some(None) => self.send_uri("resources/unsubscribe", uri).await,
            Some(Some(_)) | None => Ok(()),
        }
    }

    async fn send_uri(self: &Arc<Self>, method: &str, uri: &str) -> Result<(), ClientError> {
        let (mut params, options) = (json!({"uri": uri}), RequestOptions::default());
        self.send(method, &mut params, &options).await.map(drop)
    }

    /// Opens `stream`, and again whenever it ends. After any gap, `missed` is emitted.
    fn listen(
        self: &Arc<Self>,
        stream: Stream,
        missed: Vec<Event>,
    ) -> (AbortHandle, oneshot::Receiver<Granted>) {
        let (report, opened) = oneshot::channel();
        let session = Arc::clone(self);
        let keeping = async move { session.keep_open(&stream, &missed, report).await };
        (self.connection.spawn(keeping), opened)
    }

    async fn keep_open(
        self: &Arc<Self>,
        stream: &Stream,
        missed: &[Event],
        report: oneshot::Sender<Granted>,
    ) {
        let (mut report, mut delay, mut has_opened) = (Some(report), FIRST_DELAY, false);
        loop {
            let (start, generation) =
                (Instant::now(), self.connection.channel.session_generation());
            let opened = Arc::new(SetOnce::new());
            let mut reading = pin!(self.read(stream, &opened));
            let outcome = tokio::select! {
                biased;
                granted = opened.wait() => {
                    let awaited = report.take().map(|report| report.send(Ok(granted.clone())));
                    if !matches!(awaited, Some(Ok(()))) {
                        let settings = &self.connection.settings;
                        missed.iter().for_each(|event| settings.emit(event.clone()));
                    }
                    reading.await
                }
                outcome = &mut reading => outcome,
            };
            has_opened |= opened.initialized();
            if let Err(error) = outcome {
                // Where the stream never opened, a 404 more likely means that there is none.
                let is_expired = has_opened && generation.is_some() && error.is_unknown_session();
                // Somebody may sign in again.
                let is_signed_out = has_opened && error.challenge.is_some();
                let is_final = !is_expired && !is_signed_out && is_refusal(&error);
                if let Some(report) = report.take() {
                    _ = report.send(Err(error));
                }
                if is_final {
                    return;
                }
                if is_expired && let Err(error) = self.renew(generation).await {
                    tracing::debug!(%error, "the session could not be renewed");
                }
            }
            if start.elapsed() > LONGEST_DELAY {
                delay = FIRST_DELAY;
            }
            // Never without a pause, since a server may expire every session at once.
            tokio::time::sleep(FIRST_DELAY).await;
            _ = timeout(delay - FIRST_DELAY, self.renewed.notified()).await;
            delay = LONGEST_DELAY.min(delay * 2);
        }
    }

    async fn read(
        self: &Arc<Self>,
        stream: &Stream,
        opened: &Arc<SetOnce<Value>>,
    ) -> Result<(), ClientError> {
        match stream {
            Stream::Subscription(params) => {
                let options = RequestOptions {
                    acknowledged: Some(Arc::clone(opened)),
                    ..RequestOptions::within(Duration::MAX)
                };
                let mut params = params.clone();
                let listening = self.send("subscriptions/listen", &mut params, &options);
                listening.await.map(drop)
            }
            Stream::Standalone => {
                self.connection
                    .channel
                    .listen(&self.connection, opened)
                    .await
            }
        }
    }
}

/// Whether asking again would get the same answer.
fn is_refusal(error: &ClientError) -> bool {
    match error.http_status() {
        Some(408 | 409 | 429 | 500 | 502..) => false,
        Some(_) => true,
        None => matches!(error.kind(), ErrorKind::Rpc | ErrorKind::Protocol),
    }
}
