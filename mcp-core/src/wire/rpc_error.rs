//! The `error` member of a reply.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Raw, TreeBudget, for_each_member, on_one_line, string};

/// A protocol error as it travels: a code, a message, and perhaps data.
#[derive(Clone, Debug, PartialEq)]
pub struct RpcError(Box<Parts>);

#[derive(Clone)]
struct Parts {
    code: i64,
    message: String,
    data: Option<Value>,
    /// The JSON of a peer's `data`, so that it is passed on as it was written.
    written_data: Option<Arc<str>>,
}

impl PartialEq for Parts {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.message, &self.data) == (other.code, &other.message, &other.data)
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Parts").field("code", &self.code))
            .field("message", &self.message)
            .field("data", &self.data)
            .finish()
    }
}

impl RpcError {
    /// The message was not JSON.
    pub const PARSE_ERROR: i64 = -32700;
    /// The message was JSON, but not a request that can be served.
    pub const INVALID_REQUEST: i64 = -32600;
    /// The method is unknown in this revision.
    pub const METHOD_NOT_FOUND: i64 = -32601;
    /// The parameters do not fit, or name something that does not exist.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The handler failed.
    pub const INTERNAL_ERROR: i64 = -32603;
    /// HTTP headers are missing, or disagree with the body.
    pub const HEADER_MISMATCH: i64 = -32020;
    /// The request needs a capability that the client did not declare.
    pub const MISSING_CAPABILITY: i64 = -32021;
    /// The server does not speak the requested revision.
    pub const UNSUPPORTED_VERSION: i64 = -32022;

    /// An error without data.
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Parts {
            code,
            message,
            data: None,
            written_data: None,
        }))
    }

    /// Sets the `data` member.
    #[must_use]
    pub fn with_data(mut self, data: impl Into<Value>) -> Self {
        (self.0.data, self.0.written_data) = (Some(data.into()), None);
        self
    }

    pub(crate) fn with_code(mut self, code: i64) -> Self {
        self.0.code = code;
        self
    }

    pub(super) fn written_data(&self) -> Option<&str> {
        self.0.written_data.as_deref()
    }

    /// The code, such as [`RpcError::INTERNAL_ERROR`].
    pub fn code(&self) -> i64 {
        self.0.code
    }

    /// The short description.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The details. For a failed handler, its cause.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    pub(crate) fn invalid_request(reason: impl fmt::Display) -> Self {
        Self::new(Self::INVALID_REQUEST, format!("Invalid request: {reason}"))
    }

    pub(crate) fn invalid_params(reason: impl fmt::Display) -> Self {
        Self::new(Self::INVALID_PARAMS, format!("Invalid params: {reason}"))
    }

    pub(crate) fn busy(reason: impl fmt::Display) -> Self {
        Self::new(Self::INTERNAL_ERROR, format!("Server busy: {reason}"))
    }

    pub(crate) fn internal() -> Self {
        Self::new(Self::INTERNAL_ERROR, "Internal error")
    }

    /// Reads a peer's error, however loosely it was written.
    ///
    /// `data` that is too large for a tree is kept as its JSON, in a string.
    #[cold]
    pub(crate) fn read(error: Raw<'_>, mut budget: TreeBudget) -> Self {
        let (mut code, mut message, mut data) = (None, None, None);
        for_each_member(error.get(), |key, value| match key {
            "code" => code = value.get().parse().ok(),
            "message" => message = string(value),
            "data" => data = Some(value.get()),
            _ => {}
        });
        Self(Box::new(Parts {
            code: code.unwrap_or(Self::INTERNAL_ERROR),
            message: message.unwrap_or(error.get().into()).into_owned(),
            data: data.map(|json| budget.parse(json).unwrap_or_else(|_| json.into())),
            written_data: data.map(|json| on_one_line(json.into()).into()),
        }))
    }

    pub(crate) fn to_value(&self) -> Value {
        let mut error = json!({"code": self.code(), "message": self.message()});
        if let Some(data) = self.data() {
            error["data"] = data.clone();
        }
        error
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.message(), self.code())?;
        match self.data() {
            Some(Value::String(cause)) => write!(formatter, ": {cause}"),
            Some(data) => write!(formatter, ": {data}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for RpcError {}
