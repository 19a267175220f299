//! A server on the deprecated HTTP+SSE transport: one stream from it, and a URL to post to.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Url};
use serde_json::Value;
use tokio::sync::SetOnce;

use super::{Endpoint, EventReader, JSON};
use crate::authorizer::Authorizer;
use crate::connection::{Channel, Connection, ConnectionGuard, OutgoingRequest, Sending};
use crate::error::{ClientError, ErrorKind};
use crate::settings::Settings;
use crate::transport::UrlSpec;

#[derive(Clone)]
struct Sse {
    endpoint: Arc<Endpoint>,
    /// Where messages are posted, which the stream's first event says.
    messages: Arc<SetOnce<Url>>,
}

/// `patience` is how long the server may take to say where messages are posted.
pub(crate) fn connect(
    settings: &Arc<Settings>,
    spec: &UrlSpec,
    patience: Duration,
) -> Result<ConnectionGuard, ClientError> {
    let sse = Sse {
        endpoint: Arc::new(Endpoint::new(spec)?),
        messages: Arc::default(),
    };
    let guard = sse.endpoint.open(settings, sse.clone());
    let connection = Arc::clone(&guard);
    guard.spawn(async move {
        let is_late = async { tokio::time::timeout(patience, sse.messages.wait()).await };
        let outcome = tokio::select! {
            outcome = sse.read(&connection) => outcome,
            Err(_) = is_late => Ok(()),
        };
        match outcome {
            Err(error) => connection.end(error),
            Ok(()) if sse.messages.initialized() => connection.fail("closed its stream"),
            Ok(()) => connection.end(sse.unusable("sent no `endpoint` event")),
        }
    });
    Ok(guard)
}

impl Sse {
    /// Passes messages on until the stream ends, which ends the session too.
    async fn read(&self, connection: &Arc<Connection>) -> Result<(), ClientError> {
        let endpoint = &self.endpoint;
        let mut response = endpoint.get(None, None).await?;
        let mut reader = EventReader::new(connection.settings.max_message_bytes);
        while let Some(chunk) = response.chunk().await.map_err(|e| endpoint.failure(e))? {
            let mut bytes = &*chunk;
            while let Some(event) = reader.next_event(&mut bytes) {
                // After an error, there is no telling which request has lost its reply.
                let event = event?;
                if event.event == "message" {
                    endpoint.deliver(connection, event.data.trim().as_bytes(), None);
                } else if event.event == "endpoint" {
                    // Headers and tokens are for the origin that the user named.
                    let url = response.url().join(event.data.trim()).ok();
                    let url = url.filter(|url| url.origin() == endpoint.url.origin());
                    let elsewhere = || self.unusable("named an `endpoint` outside its origin");
                    _ = self.messages.set(url.ok_or_else(elsewhere)?);
                }
                tokio::task::coop::consume_budget().await;
            }
        }
        Ok(())
    }

    fn unusable(&self, cause: &str) -> ClientError {
        let message = format!("{} {cause} on its HTTP+SSE stream", self.endpoint.origin());
        ClientError::new(ErrorKind::Connect, message)
    }

    fn post(&self, url: &Url, message: Vec<u8>) -> RequestBuilder {
        let Endpoint { client, .. } = &*self.endpoint;
        let mut url = url.clone();
        _ = url.set_username(self.endpoint.url.username());
        _ = url.set_password(self.endpoint.url.password());
        let request = client.post(url).headers(self.endpoint.headers.clone());
        request.header(CONTENT_TYPE, JSON).body(message)
    }
}

impl Channel for Sse {
    fn request<'a>(
        &'a self,
        connection: &'a Arc<Connection>,
        _: i64,
        _: &'a OutgoingRequest<'a>,
        message: Vec<u8>,
        needs_cancel: &'a mut bool,
    ) -> Sending<'a> {
        Box::pin(async move {
            let request = self.post(self.messages.wait().await, message);
            *needs_cancel = true;
            let response = self.endpoint.execute(request).await?;
            if !response.status().is_success() {
                *needs_cancel = false;
                return Err(self.endpoint.refusal(response, Some(connection)).await);
            }
            drop(response);
            pending().await
        })
    }

    fn send<'a>(&'a self, _: &'a Connection, message: Vec<u8>) -> Sending<'a> {
        Box::pin(async move {
            let request = self.post(self.messages.wait().await, message);
            self.endpoint.notify(request).await
        })
    }

    fn send_detached(&self, connection: &Connection, message: Vec<u8>) {
        if let Some(url) = self.messages.get() {
            (self.endpoint).notify_detached(connection, self.post(url, message));
        }
    }

    fn listen<'a>(&'a self, _: &'a Arc<Connection>, opened: &'a SetOnce<Value>) -> Sending<'a> {
        _ = opened.set(Value::Null);
        Box::pin(pending())
    }

    fn address(&self) -> Option<(&str, u16)> {
        self.endpoint.address()
    }

    fn authorizer(&self) -> Option<&Arc<dyn Authorizer>> {
        self.endpoint.authorizer()
    }
}
