//! Servers that babble, stall, or send too much.

use toolwright::Revision;
use toolwright::client::{ErrorKind, Event};

use super::puppet::{Puppet, Stage};
use super::*;

async fn connected(builder: ClientBuilder) -> (Client, Puppet) {
    Puppet::connected(builder, Revision::LATEST).await
}

async fn assert_still_works(client: &Client, server: &mut Puppet) {
    let call = start(client.call("next", json!({})));
    server.answer("tools/call", text("fine")).await;
    assert_eq!(finish(call).await.unwrap().text(), "fine");
}

fn listing(client: &Client) -> JoinHandle<Result<usize, toolwright::client::ClientError>> {
    let client = client.clone();
    start(async move { Ok(client.tools().await?.len()) })
}

#[tokio::test]
async fn half_an_emoji_does_not_cost_the_whole_reply() {
    let (client, mut server) = connected(patient()).await;
    let cut = |reply: Value| format!("{reply}\n").replace('@', r"\ud83d");

    let call = start(client.call("a", json!({})));
    let request = server.expect("tools/call").await;
    server.write(cut(result(&request, text("cut @")))).await;
    assert_eq!(finish(call).await.unwrap().text(), "cut \u{fffd}");

    let call = start(client.call("a", json!({})));
    let request = server.expect("tools/call").await;
    server.write(cut(error(&request, 4711, json!("@")))).await;
    let error = finish(call).await.unwrap_err();
    assert_eq!(error.rpc().unwrap().data(), Some(&json!("\u{fffd}")));
}

#[tokio::test]
async fn junk_is_reported_and_skipped() {
    let (hear, mut events) = recorder();
    let (client, mut server) = connected(patient().on_event(hear)).await;
    let call = start(client.call("a", json!({})));
    let request = server.expect("tools/call").await;
    let junk = [
        "Listening on stdio",
        "[INFO] ready",
        "[1, 2]",
        r#"{"level":"error","error":"no database"}"#,
        r#"{"jsonrpc":"2.0","id":999,"result":{}}"#,
        r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#,
    ];
    server.write(junk.join("\r\n\n")).await;
    server.write(b"\n\xff\n").await;
    server
        .write(format!("\u{feff}{}\r\n", result(&request, text("fine"))))
        .await;
    assert_eq!(finish(call).await.unwrap().text(), "fine");
    let expected = junk
        .into_iter()
        .chain(["\u{fffd}"])
        .map(|line| Event::Junk(line.into()));
    assert_eq!(events.so_far(), expected.collect::<Vec<_>>());
}

#[tokio::test]
async fn a_timeout_cancels_and_shows_the_junk_that_may_explain_it() {
    let (hear, mut events) = recorder();
    let (client, mut server) = connected(patient().on_event(hear)).await;
    server.write("\x1b[2JLoading...\n").await;
    events.next().await;
    let error = client
        .call("slow", json!({}))
        .timeout(MOMENT)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_says(&error, "did not answer `tools/call` within 0.05 s");
    assert_says(&error, r"\u{1b}[2JLoading...");

    let request = server.expect("tools/call").await;
    let cancellation = server.expect("notifications/cancelled").await;
    assert_eq!(cancellation["params"]["requestId"], request["id"]);
    server.send(result(&request, text("late"))).await;
    assert_still_works(&client, &mut server).await;
    assert_eq!(events.so_far(), []);
}

#[tokio::test]
async fn a_reply_that_is_too_long_or_misshapen_fails_only_its_own_call() {
    let (client, mut server) = connected(patient().max_message_bytes(1000)).await;
    let deep = (0..200).fold(json!([]), |inner, _| json!([inner]));
    for (reply, complaint) in [
        (text(&"x".repeat(300_000)), "limit of 1000 bytes"),
        (json!("text"), "not an object"),
        (json!({"structuredContent": deep}), "cannot be read"),
        (json!({"resultType": "task"}), "without a `taskId`"),
    ] {
        let call = start(client.call("a", json!({})));
        server.answer("tools/call", reply).await;
        let error = finish(call).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Protocol);
        assert_says(&error, complaint);
        assert_still_works(&client, &mut server).await;
    }
}

#[tokio::test]
async fn results_of_any_shape_are_read_without_a_panic() {
    let (client, mut server) = connected(patient()).await;
    for odd in [
        json!(null),
        json!(7),
        json!("text"),
        json!([null, 7, [], {"content": 7}]),
    ] {
        let reply = json!({
            "content": odd, "contents": odd, "messages": odd, "completion": odd, "_meta": odd,
        });
        let call = start(client.call("a", json!({})));
        server.answer("tools/call", reply.clone()).await;
        let count = odd.as_array().map_or(0, Vec::len);
        let blocks = finish(call).await.map(|output| output.content().len());
        assert_eq!(
            blocks.ok(),
            (odd.is_array() || odd.is_null()).then_some(count)
        );
        let read = start(client.read("a://b"));
        server.answer("resources/read", reply.clone()).await;
        assert!(finish(read).await.unwrap().is_empty());
        let prompt = start(client.prompt("a", json!({})));
        server.answer("prompts/get", reply.clone()).await;
        assert_eq!(finish(prompt).await.unwrap().len(), count);
        let completion = start(client.complete_resource("a://{b}", "b", ""));
        server.answer("completion/complete", reply).await;
        assert!(finish(completion).await.unwrap().is_empty());
    }
}

#[tokio::test]
async fn pages_are_followed_even_past_an_empty_cursor() {
    let (client, mut server) = connected(patient()).await;
    let tools = listing(&client);
    let mut cursor = json!(null);
    for next in [json!(""), json!("二"), json!(null)] {
        let page = json!({"tools": [{"name": "a"}], "nextCursor": next});
        assert_eq!(
            server.answer("tools/list", page).await["params"]["cursor"],
            cursor
        );
        cursor = next;
    }
    assert_eq!(finish(tools).await.unwrap(), 3);
}

#[tokio::test]
async fn a_list_without_end_is_given_up() {
    let large = json!([{"name": "x".repeat(4000)}]);
    for (entries, pages, complaint) in [(json!([]), 1000, "1000 pages"), (large, 3, "10000 bytes")]
    {
        let (client, mut server) = connected(patient().max_message_bytes(10_000)).await;
        let tools = listing(&client);
        for page in 0..pages {
            server
                .answer(
                    "tools/list",
                    json!({"tools": entries, "nextCursor": page.to_string()}),
                )
                .await;
        }
        assert_says(&finish(tools).await.unwrap_err(), complaint);
    }
}

#[tokio::test]
async fn only_a_list_that_was_never_offered_may_be_missing() {
    let (client, mut server) = connected(patient()).await;
    let lists = start(async move { (client.prompts().await, client.tools().await) });
    for method in ["prompts/list", "tools/list"] {
        let request = server.expect(method).await;
        server.send(error(&request, -32601, json!(null))).await;
    }
    let (prompts, tools) = finish(lists).await;
    assert_eq!(prompts.unwrap(), []);
    assert_eq!(tools.unwrap_err().kind(), ErrorKind::Rpc);
}

#[tokio::test]
async fn the_end_of_the_process_fails_open_and_later_calls() {
    let (client, mut server) = connected(patient()).await;
    let (answered, open) = (
        start(client.call("a", json!({}))),
        start(client.call("b", json!({}))),
    );
    let request = server.expect("tools/call").await;
    server.expect("tools/call").await;
    server
        .write(result(&request, text("last words")).to_string())
        .await;
    drop(server);
    assert_eq!(finish(answered).await.unwrap().text(), "last words");
    assert_eq!(finish(open).await.unwrap_err().kind(), ErrorKind::Closed);
    assert_says(&soon(client.closed()).await, "exited");
    assert_eq!(client.tools().await.unwrap_err().kind(), ErrorKind::Closed);
}

#[tokio::test]
async fn closing_fails_open_calls_and_still_delivers_a_cancellation() {
    let (client, mut server) = connected(patient()).await;
    let (dropped, open) = (
        start(client.call("a", json!({}))),
        start(client.call("b", json!({}))),
    );
    server.expect("tools/call").await;
    server.expect("tools/call").await;
    dropped.abort();
    assert!(dropped.await.is_err());
    let (shutdown, ()) = tokio::join!(client.close(), async {
        server.expect("notifications/cancelled").await;
        server.leave().await;
    });
    assert!(shutdown.is_clean() && client.is_closed());
    assert_says(&finish(open).await.unwrap_err(), "was closed");
}

#[tokio::test]
async fn a_subscription_that_the_server_ends_is_opened_again() {
    let (stage, (hear, mut events)) = (Stage::new().await, recorder());
    let connecting = start(patient().on_event(hear).connect(stage.transport()));
    let mut server = stage.started().await;
    let mut description = discovered();
    description["capabilities"]["tools"]["listChanged"] = json!(true);
    server.answer("server/discover", description).await;
    let acknowledge = async |server: &mut Puppet| {
        let id = server.expect("subscriptions/listen").await["id"].take();
        let params = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": id}});
        server
            .send(notification("subscriptions/acknowledged", params))
            .await;
        id
    };
    let id = acknowledge(&mut server).await;
    let _client = finish(connecting).await.unwrap();
    assert_eq!(events.so_far(), []);
    server
        .send(notification("cancelled", json!({"requestId": id})))
        .await;
    acknowledge(&mut server).await;
    assert_eq!(events.next().await, Event::ToolsChanged);
}

#[tokio::test]
async fn a_subscription_that_is_not_granted_fails_and_is_closed() {
    let (client, mut server) = connected(patient()).await;
    let subscribing = start(async move { (client.subscribe("a://b").await, client) });
    let id = server.expect("subscriptions/listen").await["id"].take();
    let params =
        json!({"notifications": {}, "_meta": {"io.modelcontextprotocol/subscriptionId": id}});
    server
        .send(notification("subscriptions/acknowledged", params))
        .await;
    let (refusal, _client) = finish(subscribing).await;
    assert_says(
        &refusal.unwrap_err(),
        "does not announce changes to `a://b`",
    );
    assert_eq!(
        server.expect("notifications/cancelled").await["params"]["requestId"],
        id
    );
}

#[tokio::test]
async fn a_callback_that_panics_ends_the_connection_and_says_so() {
    let (client, mut server) = connected(patient().on_event(|_| panic!("on purpose"))).await;
    server.write("junk\n").await;
    assert_says(
        &soon(client.closed()).await,
        "callback of the client panicked",
    );
    server.leave().await;
}
