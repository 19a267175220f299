//! Finding out what a server asks of a caller who has no token.

use reqwest::header::ACCEPT;
use reqwest::{Method, StatusCode};

use super::{EVENTS, Endpoint, SEND_TIMEOUT};
use crate::challenge::Challenge;
use crate::error::ClientError;
use crate::transport::UrlSpec;

/// It opens no session, and a server that lets anybody connect may still guard it.
const PROBE: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;

pub(crate) async fn challenge_of(spec: &UrlSpec) -> Result<Option<Challenge>, ClientError> {
    let mut endpoint = Endpoint::new(spec)?;
    endpoint.authorizer = None;
    endpoint.headers.remove("authorization");
    _ = endpoint.url.set_username("");
    _ = endpoint.url.set_password(None);
    let post = endpoint.post(None, PROBE.into());
    let mut response = endpoint.execute(post.timeout(SEND_TIMEOUT)).await?;
    if let StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED = response.status() {
        let stream = endpoint.sessionless(Method::GET).header(ACCEPT, EVENTS);
        response = endpoint.execute(stream.timeout(SEND_TIMEOUT)).await?;
    }
    Ok(Challenge::of(&response))
}
