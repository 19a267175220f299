//! Openings, sessions, headers and refusals over HTTP.

use toolwright::Revision::{V2025_11_25, V2026_07_28};
use toolwright::client::{ErrorKind, Shutdown};

use super::mock::Mock;
use super::*;

#[tokio::test]
async fn a_refusal_that_is_not_modern_leads_to_a_handshake() {
    let old = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No session"}}"#;
    for (status, body) in [
        ("400 Bad Request", old),
        ("400 Bad Request", ""),
        ("404 Not Found", "<h1>Not found</h1>"),
        ("500 Internal Server Error", ""),
        ("200 OK\r\nContent-Type: application/json", old),
        ("202 Accepted", ""),
    ] {
        let mock = Mock::new().await;
        let connecting = start(patient().connect(mock.transport()));
        let probe = mock.expect("server/discover").await;
        assert_eq!(probe.header("mcp-protocol-version"), Some("2026-07-28"));
        assert_eq!(probe.header("mcp-method"), Some("server/discover"));
        probe.respond(status, body).await;
        mock.shake_hands("one").await;
        assert_eq!(finish(connecting).await.unwrap().revision(), V2025_11_25);
    }
}

#[tokio::test]
async fn a_modern_refusal_is_never_followed_by_a_handshake() {
    for code in [-32020, -32021, -32022] {
        let mock = Mock::new().await;
        let connecting = start(patient().connect(mock.transport()));
        let data = json!({"supported": ["2099-01-01"]});
        mock.next()
            .await
            .refuse("400 Bad Request", code, data)
            .await;
        let error = finish(connecting).await.unwrap_err();
        assert_eq!(
            (error.rpc().unwrap().code(), error.http_status()),
            (code, Some(400))
        );
        assert!(!mock.has_visitor());
    }
}

#[tokio::test]
async fn an_expired_session_is_replaced_with_its_subscriptions_and_deleted_at_the_end() {
    let (client, mock) = Mock::connected(patient(), V2025_11_25).await;
    let (subscribed, ()) = tokio::join!(client.subscribe("a://b"), async {
        mock.expect("resources/subscribe")
            .await
            .answer(json!({}))
            .await;
    });
    subscribed.unwrap();

    let calls = [(); 2].map(|()| start(client.call("a", json!({}))));
    for expired in [
        mock.expect("tools/call").await,
        mock.expect("tools/call").await,
    ] {
        expired.respond("404 Not Found", "").await;
    }
    mock.shake_hands("two").await;
    mock.expect("resources/subscribe")
        .await
        .answer(json!({}))
        .await;
    for _ in &calls {
        let again = mock.expect("tools/call").await;
        assert_eq!(again.header("mcp-session-id"), Some("two"));
        again.answer(text("fine")).await;
    }
    for call in calls {
        assert_eq!(finish(call).await.unwrap().text(), "fine");
    }

    let (shutdown, ()) = tokio::join!(client.close(), async {
        let last = mock.next().await;
        assert_eq!(
            (&*last.target, last.header("mcp-session-id")),
            ("DELETE /mcp", Some("two"))
        );
        last.respond("405 Method Not Allowed", "").await;
    });
    assert_eq!(shutdown, Shutdown::Disconnected);
}

#[tokio::test]
async fn a_call_that_may_have_run_is_not_sent_again() {
    for (status, kind) in [
        (Some("503 Unavailable"), ErrorKind::Http),
        (None, ErrorKind::Closed),
    ] {
        let (client, mock) = Mock::connected(patient(), V2026_07_28).await;
        let call = start(client.call("a", json!({})));
        mock.expect("tools/list")
            .await
            .answer(json!({"tools": []}))
            .await;
        let exchange = mock.expect("tools/call").await;
        match status {
            Some(status) => exchange.respond(status, r#"{"error": "busy"}"#).await,
            None => drop(exchange),
        }
        assert_eq!(finish(call).await.unwrap_err().kind(), kind);
        assert!(!client.is_closed() && !mock.has_visitor());
    }
}

#[tokio::test]
async fn arguments_are_mirrored_by_the_newest_schema() {
    let listing = |header| {
        let region = json!({"type": "string", "x-mcp-header": header});
        json!({"tools": [{"name": "查", "inputSchema": {"properties": {"region": region}}}]})
    };
    let (client, mock) = Mock::connected(patient(), V2026_07_28).await;
    let call = start(client.call("查", json!({"region": "a\r\nb"})));
    mock.expect("tools/list").await.answer(listing("Old")).await;
    let first = mock.expect("tools/call").await;
    assert_eq!(first.header("mcp-name"), Some("=?base64?5p+l?="));
    assert_eq!(first.header("mcp-param-old"), Some("=?base64?YQ0KYg==?="));
    first.refuse("400 Bad Request", -32020, json!(null)).await;

    mock.expect("tools/list").await.answer(listing("New")).await;
    let second = mock.expect("tools/call").await;
    assert!(second.header("mcp-param-new").is_some() && second.header("mcp-param-old").is_none());
    second.answer(text("fine")).await;
    assert_eq!(finish(call).await.unwrap().text(), "fine");
}

#[tokio::test]
async fn secrets_reach_the_server_and_no_message() {
    let mock = Mock::new().await;
    let transport = Transport::url(format!("{}/SECRET-path?key=SECRET-query", mock.url()))
        .header("Authorization", "Bearer SECRET-token\n");
    let mut shown = format!("{transport:?} {:?}", fixture("SECRET").env("KEY", "SECRET"));
    let connect = || patient().revision(V2026_07_28).connect(transport.clone());

    let connecting = start(connect());
    let exchange = mock.next().await;
    assert_eq!(
        exchange.header("authorization"),
        Some("Bearer SECRET-token")
    );
    let echo = format!("SECRET-token is no good for {}", exchange.target);
    exchange.respond("401 Unauthorized", &echo).await;
    let refusal = finish(connecting).await.unwrap_err();
    assert_eq!(
        (refusal.kind(), refusal.http_status()),
        (ErrorKind::Http, Some(401))
    );
    assert_says(&refusal, "*** is no good");

    let connecting = start(connect());
    drop(mock.next().await);
    shown += &format!("{refusal:?} {:?}", finish(connecting).await.unwrap_err());
    for (mistaken, complaint) in [
        (
            transport.clone().header("Key", "SECRET\r\nOther: a"),
            "header `key`",
        ),
        (transport.clone().header("Key: SECRET", ""), "header 2"),
        (Transport::url("http://[SECRET"), "URL is not valid"),
        (
            Transport::url("127.0.0.1/SECRET"),
            "must start with http://",
        ),
        (
            Transport::url("localhost:8000/SECRET"),
            "must start with http://",
        ),
    ] {
        let error = Client::connect(mistaken).await.unwrap_err();
        assert_says(&error, complaint);
        shown += &format!("{error:?}");
    }
    assert!(!shown.contains("SECRET"), "{shown}");
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_the_origin() {
    let (mock, other) = (Mock::new().await, Mock::new().await);
    let transport = mock.transport().header("X-Key", "k");
    let connecting = start(patient().revision(V2026_07_28).connect(transport));
    mock.next()
        .await
        .respond("307 Temporary Redirect\r\nLocation: /mcp/", "")
        .await;
    let followed = mock.expect("server/discover").await;
    assert_eq!(
        (&*followed.target, followed.header("x-key")),
        ("POST /mcp/", Some("k"))
    );
    followed
        .respond(
            &format!("307 Temporary Redirect\r\nLocation: {}", other.url()),
            "",
        )
        .await;
    let error = finish(connecting).await.unwrap_err();
    assert_eq!(error.http_status(), Some(307));
    assert_says(&error, other.url().trim_end_matches("/mcp"));
    assert!(!other.has_visitor());
}

#[tokio::test]
async fn a_web_page_is_told_from_a_server() {
    let mock = Mock::new().await;
    let connecting = start(patient().connect(mock.transport()));
    for _ in 0..2 {
        mock.next()
            .await
            .respond("200 OK\r\nContent-Type: text/html", "<h1>Welcome</h1>")
            .await;
    }
    assert_says(
        &finish(connecting).await.unwrap_err(),
        "no JSON-RPC reply: <h1>Welcome</h1>",
    );
}

#[tokio::test]
async fn a_new_session_is_set_up_whole_although_its_caller_gives_up() {
    let (client, mock) = Mock::connected(patient(), V2025_11_25).await;
    let impatient = start(client.call("a", json!({})));
    let expired = mock.expect("tools/call").await;
    expired
        .respond("400 Bad Request", "No valid session ID provided")
        .await;
    let opening = mock.expect("initialize").await;
    impatient.abort();
    let next = start(client.call("b", json!({})));

    let reply = result(&opening.body, initialized("2025-11-25"));
    opening.json("200 OK\r\nMcp-Session-Id: two", reply).await;
    mock.expect("notifications/initialized")
        .await
        .respond("202 Accepted", "")
        .await;
    let call = mock.expect("tools/call").await;
    assert_eq!(
        (&call.body["params"]["name"], call.header("mcp-session-id")),
        (&json!("b"), Some("two"))
    );
    call.answer(text("fine")).await;
    assert_eq!(finish(next).await.unwrap().text(), "fine");
}

#[tokio::test]
async fn a_reply_with_the_wrong_label_is_refused_for_that() {
    let (client, mock) = Mock::connected(patient(), V2026_07_28).await;
    for (head, cause) in [
        ("200 OK\r\nContent-Type: text/plain", "text/plain"),
        ("200 OK", "no `Content-Type`"),
    ] {
        let read = start(client.read("a://b"));
        let exchange = mock.next().await;
        let reply = result(&exchange.body, json!({"contents": []}));
        exchange.respond(head, &reply.to_string()).await;
        assert_says(&finish(read).await.unwrap_err(), cause);
    }
}
