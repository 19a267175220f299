//! `--live`, against a mock of Open-Meteo on loopback. Its data are made up.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::routing::{MethodRouter, get};
use reqwest::Url;
use toolwright::serde_json::{Value, from_str, json};
use toolwright::testing::TestClient;
use toolwright::{RpcError, ToolOutput, tokio};
use weather::{OpenMeteo, Source};

fn query(uri: &Uri) -> HashMap<String, String> {
    let url = Url::parse(&format!("http://mock{uri}")).unwrap();
    url.query_pairs().into_owned().collect()
}

async fn search(uri: Uri) -> String {
    let query = query(&uri);
    let reply = match (&*query["name"], &*query["language"]) {
        ("杭州", "zh") => json!({"results": [
            {"name": "杭州", "admin1": "浙江", "country": "中国", "latitude": 30.25, "longitude": 120.5},
        ]}),
        ("Paris", "en") => json!({"results": [
            {"name": "Paris", "country": "France", "latitude": 48.75, "longitude": 2.25},
            {"name": "Paris", "admin1": "Texas", "latitude": 33.5, "longitude": -95.5},
        ]}),
        // The service leaves out a number that is zero.
        ("London", "en") => json!({"results": [
            {"name": "London", "admin1": "Ontario", "country": "Canada", "country_code": "CA", "latitude": 43, "longitude": -81},
            {"name": "London", "admin1": "England", "country": "United Kingdom", "country_code": "GB", "latitude": 51.5},
        ]}),
        ("Austin", "en") => json!({"results": [
            {"name": "Austin", "admin1": "Minnesota", "country": "United States", "country_code": "US", "longitude": -93},
            {"name": "Austin", "admin1": "Texas", "country": "United States", "country_code": "US", "latitude": 30, "longitude": -98},
        ]}),
        _ => json!({"generationtime_ms": 0.5}),
    };
    reply.to_string()
}

/// Tomorrow's low and high are the position that was asked for. The third day has no values.
async fn forecast(uri: Uri) -> String {
    let query = query(&uri);
    assert_eq!(query["timezone"], "auto");
    let number = |key: &str| query[key].parse::<f64>().unwrap();
    let mut daily = json!({"time": ["2030-05-01", "2030-05-02", "2030-05-03"]});
    for variable in query["daily"].split(',') {
        let days = match variable {
            "weather_code" => [json!(0), json!(61), Value::Null],
            "temperature_2m_min" => [json!(1), json!(number("latitude")), Value::Null],
            "temperature_2m_max" => [json!(2), json!(number("longitude")), Value::Null],
            other => panic!("no such variable: {other}"),
        };
        daily[variable] = (days.into_iter().take(number("forecast_days") as usize)).collect();
    }
    json!({"daily": daily}).to_string()
}

async fn mock(forecast: MethodRouter) -> Url {
    let routes = Router::new()
        .route("/meteo/v1/search", get(search))
        .route("/meteo/v1/forecast", forecast);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/meteo/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url.parse().unwrap()
}

async fn client(forecast: MethodRouter) -> TestClient {
    let http = reqwest::Client::builder()
        .no_proxy()
        .timeout(Duration::from_secs(60));
    let api = OpenMeteo::new(http.build().unwrap(), Some(mock(forecast).await)).unwrap();
    let apps = json!({"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}});
    TestClient::builder()
        .capabilities(json!({"extensions": apps}))
        .connect(weather::server(Source::Live(api)))
}

async fn ask(client: &TestClient, city: &str, day: &str) -> Result<ToolOutput, RpcError> {
    client
        .call("forecast", json!({"city": city, "day": day}))
        .await
}

#[tokio::test]
async fn a_forecast_is_for_the_right_place_and_day_and_gives_credit() {
    let client = client(get(forecast)).await;
    let mut found = ask(&client, "杭州", "明天")
        .await
        .unwrap()
        .structured()
        .unwrap();
    let source = found["source"].take().to_string();
    assert!(source.contains("https://open-meteo.com/") && source.contains("CC BY 4.0"));
    let expected = json!({
        "city": "杭州, 浙江, 中国", "weather": "小雨", "wet": true, "low": 30.25, "high": 120.5,
        "source": null,
    });
    assert_eq!(found, expected);

    let today = ask(&client, "Paris", "today")
        .await
        .unwrap()
        .structured()
        .unwrap();
    assert_eq!(
        (&today["weather"], &today["wet"]),
        (&json!("clear"), &json!(false))
    );
}

#[tokio::test]
async fn the_page_gets_each_day_that_has_a_forecast() {
    let client = client(get(forecast)).await;
    let output = client.call("outlook", json!({"city": "杭州"})).await;
    let expected = json!({"days": [
        {"days_ahead": 0, "date": "2030-05-01", "code": 0, "low": 1.0, "high": 2.0, "en": "clear", "zh": "晴"},
        {"days_ahead": 1, "date": "2030-05-02", "code": 61, "low": 30.25, "high": 120.5, "en": "light rain", "zh": "小雨"},
    ]});
    assert_eq!(output.unwrap().structured(), Some(expected));
}

#[tokio::test]
async fn a_name_from_search_picks_that_city() {
    let client = client(get(forecast)).await;
    let found = client
        .call("search", json!({"city": "Paris"}))
        .await
        .unwrap();
    assert_eq!(
        found.structured().unwrap()["cities"],
        json!(["Paris, France", "Paris, Texas"])
    );
    let texas = ask(&client, "Paris, Texas", "tomorrow").await.unwrap();
    assert_eq!(texas.structured().unwrap()["low"], 33.5);
}

#[tokio::test]
async fn a_place_on_the_equator_or_the_meridian_has_a_forecast() {
    let client = client(get(forecast)).await;
    for (city, zero) in [("London, England", "high"), ("Austin, Minnesota", "low")] {
        let found = ask(&client, city, "tomorrow").await.unwrap();
        assert_eq!(found.structured().unwrap()[zero], 0.0, "{city}");
    }
}

#[tokio::test]
async fn a_region_or_country_may_be_abbreviated() {
    let client = client(get(forecast)).await;
    let (england, texas) = (
        ["London, England, United Kingdom"],
        ["Austin, Texas, United States"],
    );
    for (city, expected) in [
        ("London, UK", json!(england)),
        ("London, u.k.", json!(england)),
        ("London, GB", json!(england)),
        ("London, ON, CA", json!(["London, Ontario, Canada"])),
        ("Austin, TX", json!(texas)),
        ("Austin, Tex, USA", json!(texas)),
        // That is Michigan, though Minnesota starts with it.
        ("Austin, MI", json!([])),
    ] {
        let found = client.call("search", json!({"city": city})).await.unwrap();
        assert_eq!(found.structured().unwrap()["cities"], expected, "{city}");
    }
}

#[tokio::test]
async fn an_unknown_city_is_an_error_for_the_model() {
    let client = client(get(forecast)).await;
    // The last two would find Paris if the name were not escaped in the URL.
    for city in ["Atlantis", "x&name=Paris", "Paris&language=en#"] {
        let output = ask(&client, city, "today").await.unwrap();
        assert!(
            output.is_error() && output.text().contains("No city matches"),
            "{city}"
        );
    }
}

#[tokio::test]
async fn a_failure_of_the_service_is_an_internal_error_with_its_cause() {
    let refusal = (
        StatusCode::BAD_REQUEST,
        r#"{"error": true, "reason": "Bad latitude"}"#,
    );
    for (route, cause) in [
        (get(forecast), "no forecast for that day"),
        (get(refusal), "400 Bad Request: Bad latitude"),
        (get((StatusCode::BAD_GATEWAY, "<html>")), "502 Bad Gateway"),
        (get("<html>"), "cannot read Open-Meteo's reply"),
        (get(async || " ".repeat(2 << 20)), "over 1 MiB"),
    ] {
        let error = ask(&client(route).await, "杭州", "后天").await.unwrap_err();
        assert_eq!(error.code(), RpcError::INTERNAL_ERROR);
        assert!(
            error.data().unwrap().to_string().contains(cause),
            "{error:?}"
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_real_process_reports_a_timeout_as_an_internal_error() {
    let url = mock(get(std::future::pending::<()>)).await;
    let mut server = Command::new(env!("CARGO_BIN_EXE_weather"))
        .args(["--live", "--timeout", "1", "--base-url", url.as_str()])
        .env("NO_PROXY", "127.0.0.1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let params = json!({"name": "forecast", "arguments": {"city": "杭州", "day": "明天"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let reply: Value = from_str(&lines.next().unwrap().unwrap()).unwrap();
    assert!(server.wait().unwrap().success());

    assert_eq!(reply["error"]["code"], -32603);
    let cause = reply["error"]["data"].as_str().unwrap();
    assert!(
        cause.contains(url.as_str()) && cause.contains("timed out"),
        "{cause}"
    );
}

#[test]
fn a_base_url_needs_its_scheme() {
    let api = OpenMeteo::new(reqwest::Client::new(), "localhost:8080".parse().ok());
    assert!(api.is_err_and(|error| error.to_string().contains("must start with http://")));
}
