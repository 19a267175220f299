//! Streams of events over HTTP: their framing, their limits and their ends.

use toolwright::Revision::{V2025_11_25, V2026_07_28};
use toolwright::client::{ErrorKind, Event, Reply};

use super::mock::Mock;
use super::*;

#[tokio::test]
async fn events_are_read_however_they_are_framed() {
    let (client, mock) = Mock::connected(patient(), V2026_07_28).await;
    let (report, mut steps) = recorder();
    let read = start(client.read("a://b").on_progress(report));
    let mut stream = mock.next().await.open_stream().await;
    let token = &stream.body["params"]["_meta"]["progressToken"];
    let step = notification("progress", json!({"progressToken": token, "progress": 1}));
    let reply = result(
        &stream.body,
        json!({"contents": [{"uri": "a://b", "text": "杭州"}]}),
    );
    let reply = format!("{reply:#}").replace('\n', "\r\ndata:");
    let events = format!(
        "\u{feff}: alive\r\n\r\ndata:\n\nevent: other\ndata: {step}\n\ndata: junk\n\n\
         event: message\rdata: {step}\r\rdata: {reply}\r\n\r\n"
    );
    for piece in events.split_inclusive([':', '\r']) {
        stream.write(piece).await;
    }
    assert_eq!(finish(read).await.unwrap()[0].as_text(), Some("杭州"));
    assert_eq!(steps.so_far().len(), 1);
}

#[tokio::test]
async fn a_body_or_an_event_past_the_limit_is_refused_before_it_ends() {
    let (client, mock) = Mock::connected(patient().max_message_bytes(1000), V2026_07_28).await;
    for kind in ["application/json", "text/event-stream"] {
        let read = start(client.read("a://b"));
        let (mut exchange, ballast) = (mock.next().await, "x".repeat(2000));
        let start = format!("HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\n\r\ndata: {ballast}");
        exchange.write(&start).await;
        assert_says(&finish(read).await.unwrap_err(), "limit of 1000 bytes");
        exchange.hung_up().await;
    }
}

#[tokio::test]
async fn cancelling_closes_the_stream_and_tells_only_a_handshake_server() {
    for revision in [V2025_11_25, V2026_07_28] {
        let (client, mock) = Mock::connected(patient(), revision).await;
        let read = start(client.read("a://b"));
        let stream = mock.next().await.open_stream().await;
        let id = stream.body["id"].clone();
        read.abort();
        stream.hung_up().await;
        if revision.is_stateless() {
            client.close().await;
            assert!(!mock.has_visitor());
        } else {
            let cancellation = mock.expect("notifications/cancelled").await;
            assert_eq!(cancellation.body["params"]["requestId"], id);
            assert_eq!(cancellation.header("mcp-session-id"), Some("one"));
        }
    }
}

#[tokio::test]
async fn a_broken_stream_is_resumed_only_where_there_is_a_handshake() {
    for revision in [V2025_11_25, V2026_07_28] {
        let (client, mock) = Mock::connected(patient(), revision).await;
        let read = start(client.read("a://b"));
        let mut stream = mock.next().await.open_stream().await;
        let reply = result(&stream.body, json!({"contents": []}));
        stream
            .write("id: 7\nretry: 1\ndata:\n\nid: 8\ndata: {\"half")
            .await;
        drop(stream);
        if revision.is_stateless() {
            assert_eq!(finish(read).await.unwrap_err().kind(), ErrorKind::Closed);
        } else {
            let resumed = mock.next().await;
            assert_eq!(
                (&*resumed.target, resumed.header("last-event-id")),
                ("GET /mcp", Some("7"))
            );
            resumed.open_stream().await.event(reply).await;
            finish(read).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_session_that_expires_under_a_running_call_does_not_repeat_it() {
    let (client, mock) = Mock::connected(patient(), V2025_11_25).await;
    let call = start(client.call("a", json!({})));
    mock.next()
        .await
        .open_stream()
        .await
        .write("id: 7\nretry: 1\ndata:\n\n")
        .await;
    mock.next().await.respond("404 Not Found", "").await;
    assert_eq!(finish(call).await.unwrap_err().kind(), ErrorKind::Closed);
}

#[tokio::test]
async fn a_question_goes_to_the_call_on_whose_stream_it_came() {
    let (client, mock) = Mock::connected(patient(), V2025_11_25).await;
    let call = |name: &'static str| {
        let handler = move |_| async move { Reply::raw(json!({"by": name})) };
        start(client.call(name, json!({})).on_question(handler))
    };
    call("older");
    let mut older = mock.next().await.open_stream().await;
    call("newer");
    let _newer = mock.next().await.open_stream().await;
    older
        .event(json!({"jsonrpc": "2.0", "id": "q", "method": "elicitation/create"}))
        .await;
    assert_eq!(mock.next().await.body["result"], json!({"by": "older"}));
}

#[tokio::test]
async fn the_standalone_stream_outlives_a_restart_of_the_server() {
    let (mock, (hear, mut events)) = (Mock::new().await, recorder());
    let connecting = start(
        patient()
            .revision(V2025_11_25)
            .on_event(hear)
            .connect(mock.transport()),
    );
    mock.shake_hands("one").await;
    let mut stream = mock.next().await.open_stream().await;
    let _client = finish(connecting).await.unwrap();
    stream
        .event(notification("prompts/list_changed", json!({})))
        .await;
    assert_eq!(events.next().await, Event::PromptsChanged);

    drop(stream);
    mock.next().await.respond("404 Not Found", "").await;
    mock.shake_hands("two").await;
    let stream = mock.next().await.open_stream().await;
    assert_eq!(
        (&*stream.target, stream.header("mcp-session-id")),
        ("GET /mcp", Some("two"))
    );
    assert_eq!(events.next().await, Event::ToolsChanged);
}

#[tokio::test]
async fn a_flood_of_short_events_does_not_put_off_the_timeout() {
    let (client, mock) = Mock::connected(patient(), V2026_07_28).await;
    let read = start(client.read("a://b").timeout(20 * MOMENT));
    let mut stream = mock.next().await.open_stream().await;
    let events = "data:1\n\n".repeat(100_000);
    let flood = start(async move {
        loop {
            stream.write(&events).await;
            tokio::task::yield_now().await;
        }
    });
    assert_eq!(finish(read).await.unwrap_err().kind(), ErrorKind::Timeout);
    flood.abort();
}

#[tokio::test]
async fn the_standalone_stream_is_opened_again_only_after_its_retry() {
    let mock = Mock::new().await;
    let builder = patient().revision(V2025_11_25).on_event(drop);
    let connecting = start(builder.connect(mock.transport()));
    mock.shake_hands("one").await;
    let mut stream = mock.next().await.open_stream().await;
    let _client = finish(connecting).await.unwrap();
    stream.write("retry: 1500\n\n").await;
    // The wait holds for later streams too, which do not repeat it.
    for _ in 0..2 {
        let ended = std::time::Instant::now();
        drop(stream);
        stream = mock.next().await.open_stream().await;
        assert!(ended.elapsed() >= Duration::from_millis(1500));
    }
}

#[tokio::test]
async fn the_stream_of_the_handshake_is_resumed_in_its_session() {
    let mock = Mock::new().await;
    let connecting = start(patient().revision(V2025_11_25).connect(mock.transport()));
    let opening = mock.expect("initialize").await;
    let reply = result(&opening.body, initialized("2025-11-25"));
    let head = "200 OK\r\nContent-Type: text/event-stream\r\nMcp-Session-Id: one";
    opening.respond(head, "id: 7\nretry: 1\ndata:\n\n").await;

    let resumed = mock.next().await;
    let headers = ["last-event-id", "mcp-session-id"].map(|name| resumed.header(name));
    assert_eq!(headers, [Some("7"), Some("one")]);
    resumed.open_stream().await.event(reply).await;
    mock.next().await.respond("202 Accepted", "").await;
    finish(connecting).await.unwrap();
}
