//! The deprecated HTTP+SSE transport.

use toolwright::Revision::{V2024_11_05, V2026_07_28};
use toolwright::client::{ErrorKind, Event, OAuth};

use super::mock::{Exchange, Mock};
use super::*;
use crate::sign_in::site::{Site, TOKEN_MARK};

/// Takes a POST of this method, and gives its message.
async fn accept(mock: &Mock, method: &str) -> Value {
    let posted = mock.expect(method).await;
    assert_eq!(posted.target, "POST /messages?session=1");
    assert_eq!(posted.header("x-key"), Some("k"));
    let message = posted.body.clone();
    posted.respond("202 Accepted", "Accepted").await;
    message
}

/// Plays a server from its GET to the end of the handshake, and gives its stream.
async fn open(mock: &Mock) -> Exchange {
    let mut stream = mock.next().await.open_stream().await;
    assert_eq!(stream.target, "GET /mcp");
    let endpoint = "event: endpoint\ndata: /messages?session=1\n\n";
    stream.write(endpoint).await;
    let opening = accept(mock, "initialize").await;
    let reply = result(&opening, initialized("2024-11-05"));
    stream.event(reply).await;
    accept(mock, "notifications/initialized").await;
    stream
}

#[tokio::test]
async fn replies_notifications_and_the_end_all_come_on_one_stream() {
    let (mock, (hear, mut events)) = (Mock::new().await, recorder());
    let transport = Transport::sse(mock.url()).header("X-Key", "k");
    let connecting = start(patient().on_event(hear).connect(transport));
    let mut stream = open(&mock).await;
    let client = finish(connecting).await.unwrap();
    assert_eq!(client.revision(), V2024_11_05);

    let call = start(client.call("a", json!({})));
    let request = accept(&mock, "tools/call").await;
    let change = notification("tools/list_changed", json!({}));
    stream.event(change).await;
    stream.event(result(&request, text("fine"))).await;
    assert_eq!(finish(call).await.unwrap().text(), "fine");
    assert_eq!(events.next().await, Event::ToolsChanged);

    let given_up = start(client.call("a", json!({})));
    let request = accept(&mock, "tools/call").await;
    given_up.abort();
    let cancellation = accept(&mock, "notifications/cancelled").await;
    assert_eq!(cancellation["params"]["requestId"], request["id"]);

    let cut_off = start(client.call("a", json!({})));
    accept(&mock, "tools/call").await;
    drop(stream);
    assert_eq!(finish(cut_off).await.unwrap_err().kind(), ErrorKind::Closed);
    assert!(client.is_closed());
}

#[tokio::test]
async fn a_url_that_takes_no_post_is_tried_as_a_stream() {
    for is_sse in [true, false] {
        let mock = Mock::new().await;
        let connecting = start(patient().connect(mock.transport().header("X-Key", "k")));
        for method in ["server/discover", "initialize"] {
            let posted = mock.expect(method).await;
            posted.respond("405 Method Not Allowed", "no POST").await;
        }
        if is_sse {
            let _stream = open(&mock).await;
            assert_eq!(finish(connecting).await.unwrap().revision(), V2024_11_05);
        } else {
            mock.next().await.respond("404 Not Found", "no GET").await;
            assert_says(&finish(connecting).await.unwrap_err(), "no POST");
        }
    }
}

#[tokio::test]
async fn nothing_is_posted_to_another_origin() {
    let (mock, other) = (Mock::new().await, Mock::new().await);
    let connecting = start(patient().connect(Transport::sse(mock.url())));
    let mut stream = mock.next().await.open_stream().await;
    let endpoint = format!("event: endpoint\ndata: {}\n\n", other.url());
    stream.write(&endpoint).await;
    assert_says(&finish(connecting).await.unwrap_err(), "outside its origin");
    assert!(!other.has_visitor());

    let stateless = patient().revision(V2026_07_28);
    let refusal = stateless.connect(Transport::sse(mock.url())).await;
    assert_says(&refusal.unwrap_err(), "begin with `initialize`");
}

#[tokio::test]
async fn a_stream_that_is_refused_leads_to_signing_in() {
    let (mock, site) = (Mock::new().await, Site::start());
    let metadata = json!({"resource": mock.url(), "authorization_servers": [site.issuer]});
    site.page("/meta", (200, vec![], metadata));
    let oauth = OAuth::new()
        .client_id("job")
        .client_secret("shared")
        .client_credentials();
    let transport = Transport::sse(mock.url()).header("X-Key", "k").oauth(oauth);
    let connecting = start(patient().connect(transport));
    let challenge = format!(
        r#"Bearer scope="read", resource_metadata="{}/meta""#,
        site.issuer
    );
    let head = format!("401 Unauthorized\r\nWWW-Authenticate: {challenge}");
    mock.next().await.respond(&head, "").await;

    let stream = open(&mock).await;
    let _call = start(finish(connecting).await.unwrap().call("a", json!({})));
    for request in [stream, mock.expect("tools/call").await] {
        assert_says(&request.header("authorization").unwrap(), TOKEN_MARK);
    }
}
