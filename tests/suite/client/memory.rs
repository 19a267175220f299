//! The client and the hub hold at most 8 times a message, however many small values it has.

use tokio::process::Command;

use super::piped::Piped;
use super::puppet::{Puppet, Stage};
use super::*;
use crate::process::{call, peak_memory, request, stateless};

/// The size of the hub's messages, in MiB. Its limit is 16.
const LARGE: usize = 15;
/// The size of the client's, whose limit is a little more.
const SMALL: usize = 4;

/// An array of `item` that takes this many MiB.
fn many(item: &str, mebibytes: usize) -> String {
    let count = (mebibytes << 20) / (item.len() + 1);
    format!("[{}{item}]", format!("{item},").repeat(count))
}

fn peak(process: &Piped) -> usize {
    peak_memory(process.child.id().unwrap())
}

#[track_caller]
fn assert_bounded(process: &Piped, bound: usize, case: &str) {
    let peak = peak(process);
    println!("{peak} MiB after {case}");
    assert!(peak <= bound, "{peak} MiB is over {bound}");
}

/// Replies to `request` with these members, which no `Value` should have to hold.
async fn reply(puppet: &mut Puppet, request: &Value, members: &str) {
    let id = &request["id"];
    let line = format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{members}}}\n");
    puppet.write(line).await;
}

/// A hub, and the server behind it, whose one tool is `big`.
async fn hub() -> (Piped, Puppet) {
    let stage = Stage::new().await;
    let hub = Piped::hub(json!({"command": FIXTURE, "args": stage.arguments()}));
    let mut puppet = stage.started().await;
    puppet.answer("server/discover", discovered()).await;
    let tools = json!({"tools": [{"name": "big", "inputSchema": {"type": "object"}}]});
    puppet.answer("tools/list", tools).await;
    (hub, puppet)
}

#[tokio::test]
async fn the_hub_relays_results_of_many_small_values() {
    let (mut hub, mut puppet) = hub().await;
    let values = many(r#"{"a":1}"#, LARGE);
    for (case, result) in [
        ("structure", r#"{"content":[],"structuredContent":{"a":@}}"#),
        ("`_meta`", r#"{"content":[],"_meta":{"a":@}}"#),
    ] {
        hub.write(stateless(call(1, "big", json!({})))).await;
        let asked = puppet.expect("tools/call").await;
        let members = format!(r#""result":{}"#, result.replace('@', &values));
        reply(&mut puppet, &asked, &members).await;
        assert!(hub.read().await.contains(&values), "{case}");
        assert_bounded(&hub, 8 * LARGE, case);
    }

    // For the oldest revision, each block is rewritten.
    let oldest = json!({"protocolVersion": "2024-11-05"});
    hub.write(request(1, "initialize", oldest)).await;
    hub.read().await;
    hub.write(call(2, "big", json!({}))).await;
    let asked = puppet.expect("tools/call").await;
    let links = many(r#"{"type":"resource_link","name":"a","uri":"b:c"}"#, LARGE);
    let members = format!(r#""result":{{"content":{links}}}"#);
    reply(&mut puppet, &asked, &members).await;
    let texts = hub.read().await.matches("a: b:c").count();
    assert_eq!(texts, links.matches("b:c").count());
    assert_bounded(&hub, 8 * LARGE, "blocks");
}

#[tokio::test]
async fn the_hub_relays_arguments_and_errors_of_many_small_values() {
    let (mut hub, mut puppet) = hub().await;
    let values = many(r#"{"a":1}"#, LARGE);
    let line = call(1, "big", json!({"a": "@"})).to_string();
    hub.write(line.replace(r#""@""#, &values)).await;
    let sent = puppet.next_line().await;
    assert!(sent.contains(&values));
    assert_bounded(&hub, 8 * LARGE, "arguments");

    let asked = sent.replace(&values, "0").parse().unwrap();
    let error = format!(r#""error":{{"code":7,"message":"No","data":{values}}}"#);
    reply(&mut puppet, &asked, &error).await;
    assert!(hub.read().await.contains(&error));
    assert_bounded(&hub, 8 * LARGE, "an error");

    let mut line = call(2, "big", json!({}));
    line["params"]["_meta"] = json!({"traceparent": "@"});
    hub.write(line.to_string().replace(r#""@""#, &values)).await;
    puppet.answer("tools/call", text("done")).await;
    assert_says(&hub.read().await, "done");
    assert_bounded(&hub, 8 * LARGE, "a request's `_meta`");
}

#[tokio::test]
async fn abandoned_calls_do_not_pile_up_for_a_server_that_does_not_read() {
    let builder = patient().max_message_bytes(4 << 20);
    let (client, mut puppet) = Puppet::connected(builder, toolwright::Revision::LATEST).await;
    for _ in 0..30 {
        let call = client.call("big", json!({"a": "x".repeat(2 << 20)}));
        call.timeout(Duration::from_millis(1)).await.unwrap_err();
    }
    let _last = start(client.read("the://end"));
    let mut bytes = 0;
    loop {
        match puppet.next_line().await {
            line if line.contains("the://end") => break,
            line => bytes += line.len(),
        }
    }
    // Most of what passes was held by the system, in the socket to the puppet.
    assert!(bytes <= 8 * (4 << 20), "{bytes} bytes were kept");
}

#[tokio::test]
async fn the_client_reads_or_refuses_messages_of_many_small_values() {
    let stage = Stage::new().await;
    let address = &stage.arguments()[2];
    let mut client = Piped::start(Command::new(FIXTURE).args(["client", "repeat", address]));
    let mut puppet = stage.started().await;
    puppet.shake_hands("2025-11-25").await;
    let bound = peak(&client) + 8 * SMALL;

    let (values, too_many) = (many(r#"{"type":"a"}"#, SMALL), "too many values");
    for (method, result, outcome) in [
        ("tools/call", r#"{"structuredContent":{"a":@}}"#, "0 items"),
        ("tools/call", r#"{"content":@}"#, too_many),
        ("tools/call", r#"{"_meta":{"a":@}}"#, too_many),
        ("tools/list", r#"{"tools":@}"#, too_many),
        ("resources/read", r#"{"contents":@}"#, too_many),
    ] {
        client.write(method).await;
        let asked = puppet.expect(method).await;
        let members = format!(r#""result":{}"#, result.replace('@', &values));
        reply(&mut puppet, &asked, &members).await;
        assert_says(&client.read().await, outcome);
        assert_bounded(&client, bound, result);
    }

    let log = notification("message", json!({"level": "error", "data": "@"}));
    let question = request(1, "elicitation/create", json!({"message": "@"}));
    for message in [log, question] {
        let line = format!("{message}\n").replace(r#""@""#, &values);
        puppet.write(line).await;
    }
    assert_says(&puppet.next_line().await, too_many);
    assert_bounded(&client, bound, "a notification and a question");

    client.write("tools/call").await;
    let asked = puppet.expect("tools/call").await;
    let texts = many(r#"{"type":"text","text":"1"}"#, SMALL);
    let members = format!(r#""result":{{"content":{texts}}}"#);
    reply(&mut puppet, &asked, &members).await;
    let count = texts.matches('1').count();
    assert_says(&client.read().await, &format!("{count} items"));
    assert_bounded(&client, bound, "blocks of text");
}
