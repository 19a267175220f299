//! Turning a request away before it is dispatched.

use std::fmt::Display;

use http::header::RETRY_AFTER;
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use toolwright_core::internal::backend::StoreError;
use toolwright_core::internal::serve::{Access, Record};
use toolwright_core::internal::wire::{self, Message, RequestId};
use toolwright_core::{Outcome, RpcError, Server};

use crate::body::{self, Body};

/// An HTTP error, whose body is a JSON-RPC error that says why.
pub(crate) struct Refusal(Box<Parts>);

struct Parts {
    status: StatusCode,
    headers: HeaderMap,
    id: Option<RequestId>,
    error: RpcError,
    /// The requests that are refused. An unread body counts as one.
    records: Vec<Record>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, reason: impl Display) -> Self {
        let code = match status.is_server_error() {
            true => RpcError::INTERNAL_ERROR,
            false => RpcError::INVALID_REQUEST,
        };
        let title = status.canonical_reason().unwrap_or_default();
        Self::with_status(
            status,
            None,
            RpcError::new(code, format!("{title}: {reason}")),
        )
    }

    pub(crate) fn bad_request(id: Option<&RequestId>, error: &RpcError) -> Self {
        Self::with_status(StatusCode::BAD_REQUEST, id.cloned(), error.clone())
    }

    pub(crate) fn unavailable(reason: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, reason)
            .with_header(RETRY_AFTER, HeaderValue::from_static("1"))
    }

    pub(crate) fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.0.headers.insert(name, value);
        self
    }

    /// Names the requests in the report, once they have been read.
    pub(crate) fn of(mut self, messages: &[Message<'_>]) -> Self {
        self.0.records = Record::of_each(messages);
        self
    }

    /// Logs the refusal, tells `on_finished` if a message was posted, and gives the response.
    #[cold]
    pub(crate) fn report(self, server: &Server, access: &Access, is_post: bool) -> Response<Body> {
        let Parts {
            status,
            headers,
            id,
            error,
            records,
        } = *self.0;
        let outcome = match status {
            StatusCode::BAD_REQUEST => Outcome::ProtocolError,
            _ => Outcome::Refused,
        };
        let records = if is_post { &records[..] } else { &[] };
        Record::refuse(records, server, access, outcome, &error);
        let mut response = body::json(status, wire::error_reply(id.as_ref(), &error));
        response.headers_mut().extend(headers);
        response
    }

    #[cold]
    fn with_status(status: StatusCode, id: Option<RequestId>, error: RpcError) -> Self {
        let (headers, records) = (HeaderMap::new(), vec![Record::default()]);
        Self(Box::new(Parts {
            status,
            headers,
            id,
            error,
            records,
        }))
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self::unavailable(error)
    }
}
