//! Keeping, refreshing and guarding tokens.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tempfile::tempdir;
use toolwright::client::{ErrorKind, TokenFolder, TokenStore as _};

use super::site::TOKEN_MARK;
use super::*;

#[tokio::test]
async fn requests_that_are_refused_together_share_one_refresh() {
    let (site, oauth) = (Site::start(), with_browser());
    let (one, other) = (
        connect(&site, &oauth).await.unwrap(),
        connect(&site, &oauth).await.unwrap(),
    );
    site.books().access_tokens.clear();
    site.books().delay = Duration::from_millis(200);
    tokio::try_join!(echo(&one), echo(&one), echo(&other)).unwrap();
    assert_eq!(site.grants(), ["authorization_code", "refresh_token"]);
}

#[tokio::test]
async fn a_request_that_is_given_up_still_finishes_its_refresh() {
    let site = Site::start();
    let client = connect(&site, &with_browser()).await.unwrap();
    site.books().access_tokens.clear();
    site.books().delay = Duration::from_millis(500);
    let is_refreshing = async {
        while site.grants().len() < 2 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        () = is_refreshing => {}
        _ = echo(&client) => {}
    }
    echo(&client).await.unwrap();
    assert_eq!(site.grants(), ["authorization_code", "refresh_token"]);
}

#[tokio::test]
async fn an_issuer_that_is_down_costs_no_token_and_shows_none() {
    let site = Site::start();
    let client = connect(&site, &with_browser()).await.unwrap();
    site.books().access_tokens.clear();
    let token = site.books().refresh_tokens.keys().next().unwrap().clone();
    site.page(
        "/token",
        (
            503,
            vec![],
            json!({"error": "busy", "error_description": token}),
        ),
    );
    let refusal = echo(&client).await;
    assert_eq!(refusal.as_ref().unwrap_err().kind(), ErrorKind::SignIn);
    assert_fails(refusal, "503 Service Unavailable: busy: ***");

    site.books().pages.remove("/token");
    echo(&client).await.unwrap();
    assert_eq!(site.requests("/authorize").len(), 1);
}

#[tokio::test]
async fn a_login_that_the_issuer_has_ended_is_made_again() {
    let site = Site::start();
    let client = connect(&site, &with_browser()).await.unwrap();
    site.books().access_tokens.clear();
    site.books().refresh_tokens.clear();
    echo(&client).await.unwrap();
    assert_eq!(
        site.grants(),
        ["authorization_code", "refresh_token", "authorization_code"]
    );
}

#[tokio::test]
async fn a_token_that_the_server_repeats_is_hidden() {
    let (site, wire) = (Site::start(), Arc::new(Mutex::new(String::new())));
    let seen = Arc::clone(&wire);
    let builder = Client::builder().on_wire(move |_, text| seen.lock().unwrap().push_str(text));
    let client = builder
        .connect(Transport::url(&site.url).oauth(with_browser()))
        .await
        .unwrap();
    assert_eq!(echo(&client).await.unwrap(), "Bearer ***");
    assert!(!wire.lock().unwrap().contains(TOKEN_MARK));
}

#[tokio::test]
async fn a_token_goes_to_its_own_url_and_no_further() {
    let (site, folder) = (Site::start(), tempdir().unwrap());
    let store = TokenFolder::new(folder.path());
    connect(&site, &with_browser().store(store.clone()))
        .await
        .unwrap();
    let (oauth, own) = (
        OAuth::new().store(store.clone()),
        format!("{}/own", site.issuer),
    );
    store
        .save(&own, &store.load(&site.url).unwrap().unwrap())
        .unwrap();

    site.page(
        "/own",
        (307, vec![("location", "/next".into())], Value::Null),
    );
    let redirected = Client::connect(Transport::url(&own).oauth(oauth.clone())).await;
    assert_fails(redirected, "a token follows no redirect");
    assert!(site.requests("/own")[0].authorization.is_some());
    assert!(site.requests("/next").is_empty());

    let beside = Transport::url(format!("{own}/beside")).oauth(oauth.clone());
    assert_fails(Client::connect(beside).await, "404");
    assert_eq!(site.requests("/own/beside")[0].authorization, None);

    // Nor does a refresh token follow one.
    site.books().access_tokens.clear();
    site.page(
        "/token",
        (307, vec![("location", "/next".into())], Value::Null),
    );
    assert_fails(connect(&site, &oauth).await, "307");
    assert!(site.requests("/next").is_empty());
}

#[tokio::test]
async fn a_header_of_the_user_s_own_is_never_replaced() {
    let site = Site::start();
    let transport = Transport::url(&site.url).oauth(with_browser());
    assert_fails(
        Client::connect(transport.header("Authorization", "Bearer mine")).await,
        "401",
    );
    assert!(site.books().requests.is_empty());
}

#[tokio::test]
async fn a_login_of_format_1_opens_whole() {
    let (site, folder) = (Site::start(), tempdir().unwrap());
    let stored = include_str!("format-1.json")
        .replace("ISSUER", &site.issuer)
        .replace("SERVER", &site.url);
    let hash = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, site.url.as_bytes());
    let name: String = hash
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let file = folder.path().join(name + ".json");
    std::fs::write(&file, &stored).unwrap();
    site.books()
        .refresh_tokens
        .insert("secret-token-kept".into(), "read".into());

    let oauth = with_browser().store(TokenFolder::new(folder.path()));
    connect(&site, &oauth).await.unwrap();
    assert_eq!(site.grants(), ["refresh_token"]);
    let form = &site.requests("/token")[0].form;
    assert_eq!(
        ["client_id", "client_secret", "resource"].map(|key| &form[key]),
        ["desk", "shared", &site.url]
    );

    let server = Transport::url(&site.url);
    oauth.login(&server).await.unwrap();
    let form = &site.requests("/authorize")[0].form;
    assert_eq!([&form["client_id"], &form["scope"]], ["desk", "admin read"]);
    assert!(form["redirect_uri"].ends_with("/back"));

    for (text, cause) in [
        (
            stored.replace(r#""version": 1"#, r#""version": 2"#),
            "format 2",
        ),
        (stored.replace("false", r#""secret-token""#), "damaged"),
        (stored[..100].into(), "damaged"),
    ] {
        std::fs::write(&file, &text).unwrap();
        assert_fails(connect(&site, &oauth).await, cause);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    }
    assert!(oauth.logout(&server).await.unwrap() && !file.exists());
}
