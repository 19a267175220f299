//! From the bytes of a stream of server-sent events to the messages in it. No I/O.

use std::num::NonZeroUsize;
use std::time::Duration;

use sse_core::{MessageEvent, SseDecoder, SseEvent};

use crate::error::ClientError;

/// The wait before resuming, where the server names none.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);
/// A server that names no wait at all must not make the client spin.
const SHORTEST_RETRY: Duration = Duration::from_millis(50);

/// Reads one stream, across its interruptions.
pub struct EventReader {
    decoder: SseDecoder,
    limit: usize,
    retry: Option<Duration>,
}

impl EventReader {
    /// A reader that refuses messages of more than `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self {
            decoder: SseDecoder::with_limit(NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MIN)),
            limit,
            retry: None,
        }
    }

    /// Consumes `bytes` up to the end of the next message. `None` when they are used up.
    pub fn next_message(&mut self, bytes: &mut &[u8]) -> Option<Result<String, ClientError>> {
        loop {
            match self.next_event(bytes)? {
                Ok(event) if event.event != "message" => {}
                event => return Some(event.map(|event| event.data)),
            }
        }
    }

    /// The same for an event of any type.
    pub(super) fn next_event(
        &mut self,
        bytes: &mut &[u8],
    ) -> Option<Result<MessageEvent, ClientError>> {
        loop {
            match self.decoder.next(bytes)? {
                Ok(SseEvent::Retry(ms)) => self.retry = Some(Duration::from_millis(ms.into())),
                // An empty event only hands out an id to resume from.
                Ok(SseEvent::Message(event)) if event.data.trim().is_empty() => {}
                // Bytes that are not UTF-8 have grown in decoding.
                Ok(SseEvent::Message(event))
                    if event.data.len() <= self.limit || event.event != "message" =>
                {
                    return Some(Ok(event));
                }
                _ => return Some(Err(ClientError::too_long(self.limit))),
            }
        }
    }

    /// The wait that the server has asked for before its stream is opened again.
    pub(super) fn retry(&self) -> Option<Duration> {
        self.retry
    }

    /// Forgets any unfinished event, and gives the id to resume from and the time to wait first.
    pub fn resume(&mut self) -> Option<(String, Duration)> {
        self.decoder.reconnect();
        let id = self.decoder.last_event_id()?;
        let wait = self.retry.unwrap_or(DEFAULT_RETRY);
        Some((id.to_string(), wait.max(SHORTEST_RETRY)))
    }
}
