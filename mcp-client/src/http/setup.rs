//! Checking a URL and its headers. Either may hold a secret, so neither is quoted.

use std::net::IpAddr;
use std::sync::Mutex;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use tokio::sync::watch;
use toolwright_core::internal::{cause_chain, headers};

use super::Endpoint;
use crate::error::{ClientError, ErrorKind};
use crate::transport::UrlSpec;

/// The client sets these itself, so the user's are dropped.
const RESERVED: [&str; 7] = [
    "accept",
    "content-length",
    "content-type",
    headers::METHOD,
    headers::NAME,
    headers::PROTOCOL_VERSION,
    headers::SESSION_ID,
];

impl Endpoint {
    pub(super) fn new(address: &UrlSpec) -> Result<Self, ClientError> {
        Self::check(address).map_err(|fault| ClientError::new(ErrorKind::Connect, fault))
    }

    fn check(address: &UrlSpec) -> Result<Self, String> {
        let url = parse_url(&address.url)?;
        Ok(Self {
            headers: header_map(&address.headers)?,
            authorizer: (address.authorizer.clone()).filter(|_| !address.has_own_credentials()),
            sent_tokens: Mutex::default(),
            retry: Mutex::default(),
            client: client(&url).map_err(|error| cause_chain(&error))?,
            url,
            session: Mutex::default(),
            detached: watch::Sender::new(()),
        })
    }
}

pub(crate) fn parse_url(text: &str) -> Result<Url, String> {
    let no_scheme = "the server's URL must start with http:// or https://";
    if !text.contains("://") {
        return Err(no_scheme.into());
    }
    let url =
        Url::parse(text).map_err(|error| format!("the server's URL is not valid: {error}"))?;
    match url.scheme() {
        "http" => Ok(url),
        "https" if cfg!(feature = "tls") => Ok(url),
        "https" => Err("HTTPS needs the feature `tls` of toolwright-client".into()),
        _ => Err(no_scheme.into()),
    }
}

pub(crate) fn header_map(given: &[(String, String)]) -> Result<HeaderMap, String> {
    let mut map = HeaderMap::new();
    for (position, (name, value)) in (1..).zip(given) {
        // What stands in for a name may be a whole `Name: secret`.
        let name = HeaderName::try_from(name)
            .map_err(|_| format!("the name of header {position} is not a valid one"))?;
        let mut value = HeaderValue::try_from(value.trim())
            .map_err(|_| format!("the value of the header `{name}` holds a control character"))?;
        value.set_sensitive(true);
        if !RESERVED.contains(&name.as_str()) {
            map.try_append(name, value)
                .map_err(|_| "there are too many headers")?;
        }
    }
    Ok(map)
}

/// A client for the origin of `url`. It follows no redirect.
pub(crate) fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("toolwright/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none());
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    // Plain HTTP must work on a machine that has no certificates to load.
    #[cfg(feature = "tls")]
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
