//! Checking that the headers which gateways route on say what the body says.

use std::borrow::Cow;
use std::fmt::Display;

use http::header::{AsHeaderName, HeaderMap, HeaderName};
use toolwright_core::internal::clip;
use toolwright_core::internal::serve::{Prepared, unsupported_version};
use toolwright_core::internal::wire::{self, Raw, Request};
use toolwright_core::internal::{Features, headers};
use toolwright_core::{Revision, RpcError};

use crate::refusal::Refusal;

static VERSION: HeaderName = HeaderName::from_static(headers::PROTOCOL_VERSION);
static METHOD: HeaderName = HeaderName::from_static(headers::METHOD);
static NAME: HeaderName = HeaderName::from_static(headers::NAME);

/// The revision in the version header, if there is one.
pub(crate) fn revision(map: &HeaderMap) -> Result<Option<Revision>, Refusal> {
    stated_revision(map).map_err(|error| Refusal::bad_request(None, &error))
}

pub(crate) fn stated_revision(map: &HeaderMap) -> Result<Option<Revision>, RpcError> {
    let known = |name| Revision::from_name(name).ok_or_else(|| unsupported_version(name));
    single(map, &VERSION)?.map(known).transpose()
}

/// Whether the version header names a revision that has no sessions.
pub(crate) fn is_stateless(stated: Option<Revision>) -> bool {
    stated.is_some_and(|revision| !Features::of(revision).handshake)
}

/// Checks a stateless request.
pub(crate) fn check(
    map: &HeaderMap,
    request: &Request<'_>,
    prepared: &Prepared<'_>,
) -> Result<(), RpcError> {
    let version = single(map, &VERSION)?;
    // A disagreement is reported first, even if what the body declares could not be served.
    if let Some(declared) = prepared.declared_version() {
        agree(headers::PROTOCOL_VERSION, version, Some(&declared))?;
    }
    prepared.meta_error().cloned().map_or(Ok(()), Err)?;

    let method = single(map, &METHOD)?;
    agree(headers::METHOD, method, Some(&request.method))?;
    if let Some(name) = headers::name_in(request) {
        let stated = decoded(map, &NAME)?;
        agree(headers::NAME, stated.as_deref(), Some(&name))?;
    }

    for mirrored in &*prepared.mirrored_arguments() {
        let stated = decoded(map, &mirrored.header)?;
        let argument = (request.params.arguments).and_then(|all| find(all, &mirrored.path));
        match (stated.as_deref(), argument) {
            (Some(stated), Some((number, true))) if is_same_integer(stated, &number) => {}
            (stated, argument) => agree(&mirrored.header, stated, argument.unzip().0.as_deref())?,
        }
    }
    Ok(())
}

/// Looks inside JSON that came as a string too, as the reader of arguments will.
fn find(value: Raw<'_>, path: &[String]) -> Option<(String, bool)> {
    let Some((key, rest)) = path.split_first() else {
        return primitive(value);
    };
    let json = wire::string(value).unwrap_or(value.get().into());
    find(wire::member(&json, key)?, rest)
}

/// A value's text, and whether it is a number. Others are left to the reader of arguments.
fn primitive(value: Raw<'_>) -> Option<(String, bool)> {
    match value.get().as_bytes().first()? {
        b'"' => Some((wire::string(value)?.into(), false)),
        b't' | b'f' => Some((value.get().into(), false)),
        b'n' | b'[' | b'{' => None,
        _ => Some((value.get().into(), true)),
    }
}

/// `42.0` is `42`, within the range where floats tell integers apart.
fn is_same_integer(stated: &str, number: &str) -> bool {
    const EXACT_BELOW: f64 = (1u64 << 53) as f64;
    let read = |text| serde_json::from_str::<f64>(text).ok();
    read(number).is_some_and(|number| number.abs() < EXACT_BELOW && read(stated) == Some(number))
}

/// Two values are refused, since a gateway may have read the other.
fn single(
    map: &HeaderMap,
    name: impl AsHeaderName + Display + Copy,
) -> Result<Option<&str>, RpcError> {
    let mut values = map.get_all(name).into_iter();
    match (values.next().map(|value| value.to_str()), values.next()) {
        (None, _) => Ok(None),
        (Some(Ok(value)), None) => Ok(Some(value.trim_ascii())),
        (Some(Err(_)), None) => Err(mismatch(name, "is not visible ASCII")),
        (Some(_), Some(_)) => Err(mismatch(name, "is given twice")),
    }
}

fn decoded(
    map: &HeaderMap,
    name: impl AsHeaderName + Display + Copy,
) -> Result<Option<Cow<'_, str>>, RpcError> {
    let broken = || mismatch(name, "is not UTF-8 in padded Base64");
    let decode = |value| headers::decode_value(value).ok_or_else(broken);
    single(map, name)?.map(decode).transpose()
}

fn agree(name: &str, in_header: Option<&str>, in_body: Option<&str>) -> Result<(), RpcError> {
    if in_header == in_body {
        return Ok(());
    }
    let show = |text: Option<&str>| text.map(|text| format!("{:?}", clip(text, 80)));
    let in_header = show(in_header).unwrap_or("missing".into());
    let in_body = show(in_body).unwrap_or("no such value".into());
    let fault = format!("is {in_header}, but the body has {in_body}");
    Err(mismatch(name, &fault))
}

fn mismatch(name: impl Display, fault: &str) -> RpcError {
    let message = format!("Header mismatch: `{name}` {fault}");
    RpcError::new(RpcError::HEADER_MISMATCH, message)
}
