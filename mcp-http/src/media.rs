//! `Content-Type`, read strictly, and `Accept`, read leniently.

use http::header::{ACCEPT, CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, StatusCode};

use crate::refusal::Refusal;

pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

/// Any other type is one that a web page could post without a preflight.
pub(crate) fn require_json(headers: &HeaderMap) -> Result<(), Refusal> {
    let declared = headers.get(CONTENT_TYPE);
    let encoding = headers.get(CONTENT_ENCODING);
    let reason = if !declared.is_some_and(|declared| is(declared.as_bytes(), JSON)) {
        "`Content-Type` must be application/json"
    } else if encoding.is_some_and(|encoding| encoding != "identity") {
        "the body must not have a `Content-Encoding`"
    } else {
        return Ok(());
    };
    Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason))
}

/// The forms of reply that a client reads. One that names neither is taken to read both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Accept {
    Both,
    OnlyJson,
    OnlyStream,
}

impl Accept {
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let (mut json, mut stream) = (false, false);
        let values = headers.get_all(ACCEPT).iter();
        for range in values.flat_map(|value| value.as_bytes().split(|&byte| byte == b',')) {
            match range.trim_ascii_start().first() {
                Some(b'a' | b'A') => json |= is(range, JSON) || is(range, "application/*"),
                Some(b't' | b'T') => stream |= is(range, EVENT_STREAM) || is(range, "text/*"),
                _ if is(range, "*/*") => return Self::Both,
                _ => {}
            }
        }
        match (json, stream) {
            (true, false) => Self::OnlyJson,
            (false, true) => Self::OnlyStream,
            _ => Self::Both,
        }
    }
}

/// Whether `value` is `media_type`, whatever its parameters.
fn is(value: &[u8], media_type: &str) -> bool {
    let media_type = media_type.as_bytes();
    let parts = value.trim_ascii_start().split_at_checked(media_type.len());
    parts.is_some_and(|(start, rest)| {
        (start == media_type || start.eq_ignore_ascii_case(media_type))
            && matches!(rest.trim_ascii_start().first(), None | Some(b';'))
    })
}
