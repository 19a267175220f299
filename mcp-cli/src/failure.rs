//! How a run ends.

use std::fmt;
use std::path::Path;

use serde_json::{Value, json};
use toolwright_client::{ClientError, ErrorKind, HostError};
use toolwright_core::RpcError;

pub const EXIT_CODES: &str = "\
Exit codes:
    0  success
    1  the tool reported an error, or `check` found one
    2  the command line is wrong
    3  the server answered with a protocol error, or not at all
    4  the server could not be started, reached or signed in to
    5  a file could not be read, understood or written
  130  interrupted";

const INTERNAL_ERROR_ADVICE: &str = "
note: most hosts show the model only this error's message, usually \"Internal error\", and not its cause.
  If the model could act on the cause, make it a tool error: a result with `isError: true`.
  In Toolwright, return `Error::tool(...)` or a `ToolError`, or mark the error's type once with
  `server!().map_error(...)`.";

/// The exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Faulty = 1,
    /// Also what clap exits with.
    Usage = 2,
    Protocol = 3,
    Unreachable = 4,
    File = 5,
    Interrupted = 130,
}

/// What every subcommand returns. `Ok` means that it has said all there is to say.
pub type Outcome<T = Status> = Result<T, Failure>;

/// Why a subcommand stopped early.
#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    message: String,
    rpc: Option<RpcError>,
}

impl Failure {
    pub fn new(status: Status, message: impl fmt::Display) -> Self {
        Self {
            status,
            message: message.to_string(),
            rpc: None,
        }
    }

    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(Status::File, format_args!("{}: {cause}", path.display()))
    }

    /// Any failure before a revision is agreed on.
    pub fn unreachable(error: ClientError) -> Self {
        Self {
            status: Status::Unreachable,
            ..error.into()
        }
    }

    /// Adds what a host would make of this failure of a tool, if its author should know.
    pub fn of_tool(error: impl Into<Self>) -> Self {
        let mut failure: Self = error.into();
        if failure.rpc.as_ref().map(RpcError::code) == Some(RpcError::INTERNAL_ERROR) {
            failure.message += INTERNAL_ERROR_ADVICE;
        }
        failure
    }

    /// The server's own error where there is one, and else just a message.
    pub fn to_json(&self) -> Value {
        let Some(rpc) = &self.rpc else {
            return json!({"error": {"message": self.message}});
        };
        let mut error = json!({"code": rpc.code(), "message": rpc.message()});
        if let Some(data) = rpc.data() {
            error["data"] = data.clone();
        }
        json!({"error": error})
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        let status = match error.kind() {
            ErrorKind::Connect | ErrorKind::SignIn => Status::Unreachable,
            _ => Status::Protocol,
        };
        let advice = match error.kind() {
            ErrorKind::Timeout => "\nnote: --timeout SECONDS gives the server longer",
            _ => "",
        };
        Self {
            rpc: error.rpc().cloned(),
            ..Self::new(status, format_args!("{error}{advice}"))
        }
    }
}

impl From<HostError> for Failure {
    fn from(error: HostError) -> Self {
        match error {
            HostError::Failed { error, .. } => error.into(),
            down => Self::new(Status::Unreachable, down),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}
