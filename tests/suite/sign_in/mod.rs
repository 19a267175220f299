//! The client's OAuth, where the conformance suite does not look.

mod flow;
pub mod site;
mod tokens;

use serde_json::json;
use toolwright::client::{Client, ClientError, OAuth, Transport};
use toolwright_tests::client::browser::visit;

use site::Site;

fn with_browser() -> OAuth {
    OAuth::new().browser(|url| _ = tokio::spawn(visit(url.into())))
}

async fn connect(site: &Site, oauth: &OAuth) -> Result<Client, ClientError> {
    Client::connect(Transport::url(&site.url).oauth(oauth.clone())).await
}

async fn echo(client: &Client) -> Result<String, ClientError> {
    Ok(client.call("echo", json!({})).await?.text())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, ClientError>, cause: &str) {
    let error = outcome.unwrap_err();
    let shown = format!("{error} {error:?}");
    assert!(shown.contains(cause), "{cause:?} is not in {shown}");
    assert!(!shown.contains(site::TOKEN_MARK), "{shown}");
}
