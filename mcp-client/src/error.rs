//! Why a connection or a request failed.

use std::fmt;

use toolwright_core::RpcError;
use toolwright_core::internal::{clip, printable};

use crate::challenge::Challenge;

const SHOWN_RPC_CHARACTERS: usize = 4096;

/// Why a connection or a request failed.
///
/// Its message is safe to print, and where a process ended or hung it closes with the last lines
/// of that process's stderr.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// if let Err(error) = client.read("note://1").await {
///     match error.rpc() {
///         Some(refusal) => eprintln!("the server answered with code {}", refusal.code()),
///         None => eprintln!("{error}"),
///     }
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct ClientError {
    kind: ErrorKind,
    message: String,
    rpc: Option<RpcError>,
    http_status: Option<u16>,
    /// Set only where the request was refused whole, so that it may be sent again.
    pub(crate) challenge: Option<Box<Challenge>>,
}

/// The class of a [`ClientError`].
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// match client.call("reserve", json!({"table": 4})).await {
///     Ok(output) => println!("{}", output.text()),
///     Err(error) if error.kind() == ErrorKind::Connect => eprintln!("safe to try again"),
///     Err(error) => eprintln!("it may have run: {error}"),
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The server could not be started or reached, so the request did not run.
    Connect,
    /// The connection ended before the reply. The request may have run.
    Closed,
    /// No reply came in time, and the request was cancelled. It may have run.
    Timeout,
    /// The server replied with an error: see [`ClientError::rpc`].
    Rpc,
    /// The server, or something in front of it, refused: see [`ClientError::http_status`].
    Http,
    /// The server broke the protocol, passed a limit of the client's, or granted no subscription.
    Protocol,
    /// The server asked a question that no handler answered.
    Unanswered,
    /// The call became a task, which the server or another client cancelled. It may have run in part.
    Cancelled,
    /// Signing in or refreshing a token failed, so the request did not run.
    SignIn,
}

impl ClientError {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            rpc: None,
            http_status: None,
            challenge: None,
        }
    }

    pub(crate) fn protocol(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Protocol, message)
    }

    /// `fault` completes a sentence about the result.
    pub(crate) fn bad_result(fault: String) -> Self {
        Self::protocol(format!("the result {fault}"))
    }

    pub(crate) fn too_long(limit: usize) -> Self {
        Self::protocol(format!(
            "the server's message is longer than the limit of {limit} bytes (`max_message_bytes`)"
        ))
    }

    pub(crate) fn with_http_status(mut self, status: u16) -> Self {
        self.http_status = Some(status);
        self
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The server's own error, whole, if it replied with one.
    pub fn rpc(&self) -> Option<&RpcError> {
        self.rpc.as_ref()
    }

    /// The status of an HTTP response that was not a success.
    pub fn http_status(&self) -> Option<u16> {
        self.http_status
    }

    /// Whether this is how a server refuses a session that it does not know.
    pub(crate) fn is_unknown_session(&self) -> bool {
        match self.http_status {
            Some(404) => true,
            // Not as specified, but as many servers that were copied from the SDKs' examples do.
            Some(400) => self.message.to_lowercase().contains("session"),
            _ => false,
        }
    }

    pub(crate) fn has_code(&self, code: i64) -> bool {
        self.rpc().is_some_and(|error| error.code() == code)
    }
}

impl From<RpcError> for ClientError {
    fn from(error: RpcError) -> Self {
        let message = printable(&clip(&error.to_string(), SHOWN_RPC_CHARACTERS));
        Self {
            rpc: Some(error),
            ..Self::new(ErrorKind::Rpc, message)
        }
    }
}

impl fmt::Display for ClientError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ClientError {}

/// A server's text, made short and safe enough to go into a message.
pub(crate) fn excerpt(text: &str) -> String {
    printable(&clip(text.trim_end(), 300))
}
