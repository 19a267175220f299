//! Reading a stream of server-sent events, and resuming it where that is allowed.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Response;

use super::{Endpoint, EventReader};
use crate::connection::Connection;
use crate::error::{ClientError, ErrorKind};

/// How long a stream may take to end after its reply, for its connection to be used again.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct EventStream<'a> {
    endpoint: &'a Endpoint,
    connection: &'a Arc<Connection>,
    /// The request whose reply ends the stream.
    request: Option<i64>,
    is_resumable: bool,
    pub(super) reader: EventReader,
}

impl<'a> EventStream<'a> {
    pub(super) fn new(
        endpoint: &'a Endpoint,
        connection: &'a Arc<Connection>,
        request: Option<i64>,
        is_resumable: bool,
    ) -> Self {
        Self {
            endpoint,
            connection,
            request,
            is_resumable,
            reader: EventReader::new(connection.settings.max_message_bytes),
        }
    }

    /// Passes messages on until the request has its reply. Any other end is an error.
    pub(super) async fn follow(&mut self, mut response: Response) -> Result<(), ClientError> {
        loop {
            let Err(interruption) = self.read(&mut response).await else {
                let rest = async move { response.chunk().await.map(drop) };
                tokio::spawn(tokio::time::timeout(LINGER, rest));
                return Ok(());
            };
            let may_resume = self.is_resumable && interruption.kind() == ErrorKind::Closed;
            let resume = self.reader.resume().filter(|_| may_resume);
            let (last_event, wait) = resume.ok_or(interruption)?;
            tokio::time::sleep(wait).await;
            let revision = self.connection.revision();
            let resumed = self.endpoint.get(revision, Some(&last_event)).await;
            // The request has reached the server, so this must not pass for a refusal of it.
            response = resumed.map_err(|error| {
                let message = format!("the stream broke off and could not be resumed: {error}");
                ClientError::new(ErrorKind::Closed, message)
            })?;
        }
    }

    async fn read(&mut self, response: &mut Response) -> Result<(), ClientError> {
        let (endpoint, connection) = (self.endpoint, self.connection);
        while let Some(chunk) = response.chunk().await.map_err(|e| endpoint.failure(e))? {
            let mut bytes = &*chunk;
            while let Some(message) = self.reader.next_message(&mut bytes) {
                match (message, self.request) {
                    (Ok(message), request) => {
                        endpoint.deliver(connection, message.trim().as_bytes(), request);
                    }
                    (Err(error), Some(_)) => return Err(error),
                    (Err(error), None) => connection.report_junk(format!("({error})").as_bytes()),
                }
                if (self.request).is_some_and(|id| !connection.is_waiting_for(id)) {
                    return Ok(());
                }
                tokio::task::coop::consume_budget().await;
            }
        }
        let message = format!("{} closed the stream before its reply", endpoint.origin());
        Err(ClientError::new(ErrorKind::Closed, message))
    }
}
