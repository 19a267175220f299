//! Getting the first token.

use std::time::Duration;

use aws_lc_rs::encoding::AsDer as _;
use aws_lc_rs::signature::{self, EcdsaKeyPair, KeyPair as _, RsaKeyPair};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;
use tokio::net::TcpStream;
use toolwright::Revision::{V2025_11_25, V2026_07_28};
use toolwright::client::{Host, HostConfig};
use url::Url;

use super::*;

#[tokio::test]
async fn a_client_signs_in_and_steps_up_once_for_all_its_requests() {
    for revision in [V2025_11_25, V2026_07_28] {
        let site = Site::start();
        let transport = Transport::url(&site.url).oauth(with_browser());
        let client = Client::builder()
            .revision(revision)
            .connect(transport)
            .await
            .unwrap();
        let wipe = || client.call("wipe", json!({})).into_future();
        let (one, two) = tokio::join!(wipe(), wipe());
        assert_eq!([one.unwrap().text(), two.unwrap().text()], ["wiped"; 2]);

        let asked = site.requests("/authorize");
        let scopes: Vec<_> = asked.iter().map(|seen| &seen.form["scope"]).collect();
        assert_eq!(scopes, ["read", "admin read"]);
        assert_eq!(asked[0].form["resource"], site.url);
        assert_eq!(site.requests("/token")[0].form["resource"], site.url);
    }
}

#[tokio::test]
async fn the_time_at_the_browser_counts_towards_no_timeout() {
    const LIMIT: Duration = Duration::from_secs(3);
    let site = Site::start();
    let slow = OAuth::new().browser(|url| {
        let url = url.to_owned();
        tokio::spawn(async move {
            tokio::time::sleep(LIMIT + Duration::from_millis(200)).await;
            visit(url).await
        });
    });
    let connecting = Client::builder()
        .timeout(LIMIT)
        .connect(Transport::url(&site.url).oauth(slow));
    let client = connecting.await.unwrap();
    assert_eq!(
        client.call("wipe", json!({})).await.unwrap().text(),
        "wiped"
    );
}

#[tokio::test]
async fn only_the_redirect_with_the_state_ends_the_wait() {
    let site = Site::start();
    let oauth = OAuth::new().browser(|url| {
        let url = Url::parse(url).unwrap();
        tokio::spawn(async move {
            let (_, back) = url
                .query_pairs()
                .find(|(key, _)| key == "redirect_uri")
                .unwrap();
            let _unused = TcpStream::connect(Url::parse(&back).unwrap().authority()).await;
            for stray in [
                "?code=admin&state=wrong",
                "?error=access_denied",
                "/../favicon.ico",
            ] {
                assert!(visit(format!("{back}{stray}")).await.is_err());
            }
            visit(url.into()).await
        });
    });
    connect(&site, &oauth).await.unwrap();
    assert_eq!(site.requests("/token")[0].form["code"], "read");
}

#[tokio::test]
async fn a_person_who_declines_is_not_asked_without_end() {
    let site = Site::start();
    site.books().is_declined = true;
    let transport = Transport::url(&site.url).oauth(with_browser());
    for cause in ["access_denied", "access_denied", "toolwright login"] {
        assert_fails(Client::connect(transport.clone()).await, cause);
    }
    assert_eq!(site.requests("/authorize").len(), 2);
}

#[tokio::test]
async fn an_issuer_that_is_not_safe_to_use_is_refused_before_the_browser_opens() {
    for (key, value, cause) in [
        ("code_challenge_methods_supported", json!(["plain"]), "PKCE"),
        ("code_challenge_methods_supported", Value::Null, "PKCE"),
        (
            "authorization_endpoint",
            json!("file:///a"),
            "no HTTP(S) URL",
        ),
        ("issuer", json!("urn:example:other"), "must be identical"),
        ("registration_endpoint", Value::Null, "--client-id"),
        ("padding", json!("x".repeat(1 << 20)), "more than 1 MiB"),
    ] {
        let site = Site::start();
        site.set_metadata(key, value);
        assert_fails(connect(&site, &with_browser()).await, cause);
        assert!(site.requests("/authorize").is_empty());
    }
}

#[tokio::test]
async fn a_registered_client_stays_with_its_issuer() {
    let (site, other) = (Site::start(), Site::start());
    let script = OAuth::new()
        .client_id("a b")
        .client_secret("p:ä")
        .client_credentials();
    let pinned = script.clone().issuer(&other.issuer);
    assert_fails(connect(&site, &pinned).await, "does not name the issuer");
    assert!(site.books().requests.is_empty());

    // A server on the issuer's port, whose metadata the test can change.
    let url = format!("{}/mcp", site.issuer);
    let name = |issuer: &str| {
        let metadata = json!({"resource": url, "authorization_servers": [issuer], "scopes_supported": ["read"]});
        site.page(
            "/.well-known/oauth-protected-resource/mcp",
            (200, vec![], metadata),
        );
    };
    name(&site.issuer);
    script.login(&Transport::url(&url)).await.unwrap();
    let basic = format!("Basic {}", STANDARD.encode("a+b:p%3A%C3%A4"));
    assert_eq!(site.requests("/token")[0].authorization, Some(basic));
    name(&other.issuer);
    assert_fails(
        script.login(&Transport::url(&url)).await,
        "is registered with",
    );
    assert!(other.requests("/token").is_empty());
}

#[tokio::test]
async fn a_host_signs_in_to_each_server_as_a_new_client() {
    let sites = [Site::start(), Site::start()];
    let config = HostConfig::new()
        .server("a", Transport::url(&sites[0].url))
        .server("b", Transport::url(&sites[1].url))
        .oauth(with_browser().client_id("mine").client_secret("private"));
    let host = Host::builder().connect(config).await;
    assert!(host.servers().iter().all(|server| server.is_up()));
    for site in &sites {
        let grant = &site.requests("/token")[0];
        assert_eq!(
            (grant.form["client_id"].as_str(), &grant.authorization),
            ("new", &None)
        );
    }
}

#[tokio::test]
async fn each_kind_of_private_key_signs_an_assertion() {
    let on_curve = |curve| {
        let key = EcdsaKeyPair::generate(curve).unwrap();
        (
            key.to_pkcs8v1().unwrap().as_ref().to_vec(),
            DecodingKey::from_ec_der(key.public_key().as_ref()),
        )
    };
    let rsa = RsaKeyPair::generate(aws_lc_rs::rsa::KeySize::Rsa2048).unwrap();
    let rsa = (
        rsa.as_der().unwrap().as_ref().to_vec(),
        DecodingKey::from_rsa_der(rsa.public_key().as_ref()),
    );
    let script = || OAuth::new().client_id("job").client_credentials();
    for (algorithm, (private, public)) in [
        (
            Algorithm::ES256,
            on_curve(&signature::ECDSA_P256_SHA256_FIXED_SIGNING),
        ),
        (
            Algorithm::ES384,
            on_curve(&signature::ECDSA_P384_SHA384_FIXED_SIGNING),
        ),
        (Algorithm::RS256, rsa),
    ] {
        let (site, text) = (Site::start(), STANDARD.encode(private));
        let pem = format!("-----BEGIN PRIVATE KEY-----\r\n{text}\r\n-----END PRIVATE KEY-----");
        connect(&site, &script().private_key(pem)).await.unwrap();
        let mut validation = Validation::new(algorithm);
        validation.set_audience(&[&site.issuer]);
        let assertion = &site.requests("/token")[0].form["client_assertion"];
        let token = jsonwebtoken::decode::<Value>(assertion, &public, &validation);
        assert_eq!(token.unwrap().claims["sub"], "job");
    }
    assert_fails(
        connect(&Site::start(), &script().private_key("none")).await,
        "as PEM",
    );
}
