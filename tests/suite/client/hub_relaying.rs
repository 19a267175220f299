//! The hub between a host and a server whose every line the test writes.

use super::piped::Piped;
use super::puppet::{Puppet, Stage};
use super::*;
use crate::process::{call, request, stateless};

const EXACT: &str = r#"{"z":25000000000000000001,"a":1.10}"#;
const TOOL: &str = r#"{"name":"act","description":"Acts.","inputSchema":{"type":"object"}}"#;

/// Replies with this text beside the id.
async fn reply(server: &mut Puppet, request: &Value, member: &str) {
    let id = &request["id"];
    (server.write(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{member}}}\n"))).await;
}

/// A hub, and the server behind it, which has opened and not yet listed its tools.
async fn opened(is_old: bool) -> (Piped, Puppet) {
    let stage = Stage::new().await;
    let hub = Piped::hub(json!({"command": FIXTURE, "args": stage.arguments()}));
    let mut server = stage.started().await;
    let capabilities = json!({"tools": {}, "resources": {}, "logging": {}});
    if is_old {
        server.answer("server/discover", json!({})).await;
        let opening = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities});
        server.answer("initialize", opening).await;
        server.expect("notifications/initialized").await;
    } else {
        let opening = json!({"supportedVersions": ["2026-07-28"], "capabilities": capabilities});
        server.answer("server/discover", opening).await;
    }
    (hub, server)
}

async fn list(server: &mut Puppet, tools: &str) {
    let asked = server.expect("tools/list").await;
    reply(
        server,
        &asked,
        &format!(r#""result":{{"tools":[{tools}]}}"#),
    )
    .await;
}

async fn hub_of(is_old: bool, tools: &str) -> (Piped, Puppet) {
    let (hub, mut server) = opened(is_old).await;
    list(&mut server, tools).await;
    (hub, server)
}

async fn message(hub: &mut Piped) -> Value {
    hub.read().await.parse().unwrap()
}

async fn shake_hands(hub: &mut Piped, revision: &str, capabilities: Value) {
    let params = json!({"protocolVersion": revision, "capabilities": capabilities});
    hub.write(request(0, "initialize", params)).await;
    hub.read().await;
}

/// A call on 2026-07-28, which answers the only question of the round `before` if there was one.
fn round(capabilities: Value, before: Option<(&Value, Value)>) -> Value {
    let mut line = stateless(call(1, "act", json!({})));
    line["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities;
    if let Some((before, answer)) = before {
        let questions = before["result"]["inputRequests"].as_object().unwrap();
        line["params"]["inputResponses"] = json!({questions.keys().next().unwrap(): answer});
        line["params"]["requestState"] = before["result"]["requestState"].clone();
    }
    line
}

#[tokio::test]
async fn listings_requests_results_and_errors_pass_as_written_in_every_pairing() {
    for (is_old, is_front_old) in [(true, true), (true, false), (false, true), (false, false)] {
        let in_era = |line: Value| match is_front_old {
            true => line.to_string(),
            false => stateless(line).to_string(),
        };
        let tool = format!(
            r#"{{"name":"act","inputSchema":{{"type":"object","default":{EXACT}}},"execution":{{"taskSupport":"optional"}},"description":"Acts."}}"#
        );
        let (mut hub, mut server) = hub_of(is_old, &tool).await;
        hub.write(in_era(request(1, "tools/list", json!({})))).await;
        assert_says(&hub.read().await, &tool);

        let null = if is_old || !is_front_old {
            r#","structuredContent":null"#
        } else {
            ""
        };
        for (method, members) in [
            ("tools/call", format!(r#""z":{EXACT},"content":[]{null}"#)),
            ("prompts/get", format!(r#""messages":[],"a":{EXACT}"#)),
            (
                "resources/read",
                format!(r#""contents":[{{"uri":"a:b","_meta":{EXACT}}}]"#),
            ),
            (
                "resources/list",
                format!(r#""resources":[{EXACT}],"nextCursor":"2""#),
            ),
            ("index/rebuild", format!(r#""files":{EXACT}"#)),
        ] {
            let params = json!({"name": "act", "uri": "a:b", "more": "@", "_meta": {"a.b/c": "@"}});
            hub.write(in_era(request(1, method, params)).replace(r#""@""#, EXACT))
                .await;
            let sent = server.next_line().await;
            assert_says(&sent, &format!(r#""more":{EXACT}"#));
            assert_says(&sent, &format!(r#""a.b/c":{EXACT}"#));
            assert_eq!(sent.contains("protocolVersion"), !is_old, "{sent}");
            let meta = format!(r#""_meta":{{"a.b/d":{EXACT}"#);
            reply(
                &mut server,
                &sent.parse().unwrap(),
                &format!(r#""result":{{{members},{meta}}}}}"#),
            )
            .await;
            let relayed = hub.read().await;
            assert_says(&relayed, &members);
            assert_says(&relayed, &meta);
        }

        hub.write(in_era(call(1, "act", json!({})))).await;
        let error = format!(r#""error":{{"code":7,"message":"No","data":{EXACT}}}"#);
        let asked = server.expect("tools/call").await;
        reply(&mut server, &asked, &error).await;
        assert_says(&hub.read().await, &error);
    }
}

#[tokio::test]
async fn a_form_keeps_the_order_of_its_fields() {
    const FIELDS: &str = r#"{"z":{"type":"string"},"a":{"type":"string"}}"#;
    let params =
        format!(r#"{{"message":"?","requestedSchema":{{"type":"object","properties":{FIELDS}}}}}"#);
    let question = format!(r#""method":"elicitation/create","params":{params}"#);
    for (is_old, is_front_old) in [(true, true), (true, false), (false, true)] {
        let (mut hub, mut server) = hub_of(is_old, TOOL).await;
        let forms = json!({"elicitation": {}});
        if is_front_old {
            shake_hands(&mut hub, "2025-11-25", forms).await;
            hub.write(call(1, "act", json!({}))).await;
        } else {
            hub.write(round(forms, None)).await;
        }
        let asked = server.expect("tools/call").await;
        let round = format!(
            r#""result":{{"resultType":"input_required","inputRequests":{{"q":{{{question}}}}}}}"#
        );
        match is_old {
            true => reply(&mut server, &json!({"id": "q"}), &question).await,
            false => reply(&mut server, &asked, &round).await,
        }
        assert_says(&hub.read().await, FIELDS);
    }
}

#[tokio::test]
async fn errors_are_written_as_the_hosts_revision_has_them() {
    for (is_old, sent, is_front_old, received) in [
        (true, -32002, false, -32602),
        (true, -32002, true, -32002),
        (false, -32602, true, -32002),
        (false, -32602, false, -32602),
        (true, -32042, false, -32603),
        (true, -32021, false, -32603),
        (false, -32022, false, -32603),
    ] {
        let (mut hub, mut server) = hub_of(is_old, TOOL).await;
        let read = request(1, "resources/read", json!({"uri": "a:b"}));
        hub.write(if is_front_old { read } else { stateless(read) })
            .await;
        let asked = server.expect("resources/read").await;
        server
            .send(error(&asked, sent, json!({"uri": "a:b"})))
            .await;
        let expected = error(&json!({"id": 1}), received, json!({"uri": "a:b"}));
        assert_eq!(message(&mut hub).await, expected, "{sent}");
    }
}

#[tokio::test]
async fn an_error_that_asks_for_a_visit_becomes_a_question_on_2026_07_28() {
    let page = json!({"mode": "url", "url": "https://example.com/in", "message": "Sign in."});
    let mut data = json!({"elicitations": [page]});
    data["elicitations"][0]["elicitationId"] = "1".into();
    let urls = || json!({"elicitation": {"url": {}}});
    let (mut hub, mut server) = hub_of(true, TOOL).await;
    let mut refused = async |hub: &mut Piped, line: Value| {
        hub.write(line).await;
        let asked = server.expect("tools/call").await;
        server.send(error(&asked, -32042, data.clone())).await;
        message(hub).await
    };
    let lacking = refused(&mut hub, round(json!({}), None)).await;
    assert_eq!(lacking["error"]["code"], -32021);

    let first = refused(&mut hub, round(urls(), None)).await;
    hub.write(round(urls(), Some((&first, json!({"action": "decline"})))))
        .await;
    assert_eq!(message(&mut hub).await["result"]["isError"], true);

    let first = refused(&mut hub, round(urls(), None)).await;
    assert_eq!(
        first["result"]["inputRequests"]["question-1"]["params"],
        page
    );
    let same_era = refused(&mut hub, call(1, "act", json!({}))).await;
    assert_eq!(same_era, error(&json!({"id": 1}), -32042, data.clone()));

    hub.write(round(urls(), Some((&first, json!({"action": "accept"})))))
        .await;
    server.answer("tools/call", text("signed in")).await;
    assert_says(&hub.read().await, "signed in");
}

#[tokio::test]
async fn a_server_that_asks_for_roots_as_it_starts_has_them_before_each_call() {
    let roots = |folder: &str| json!({"roots": [{"uri": format!("file:///{folder}")}]});
    let declared = || json!({"roots": {"listChanged": true}});
    for is_front_old in [true, false] {
        let (mut hub, mut server) = opened(true).await;
        let listing = server.expect("tools/list").await;
        server.send(request("r", "roots/list", json!({}))).await;
        assert!(server.next().await.unwrap()["error"].is_object());
        reply(
            &mut server,
            &listing,
            &format!(r#""result":{{"tools":[{TOOL}]}}"#),
        )
        .await;
        if is_front_old {
            shake_hands(&mut hub, "2025-11-25", declared()).await;
        }
        for (folder, is_new) in [("a", true), ("a", false), ("b", true)] {
            if !is_front_old {
                hub.write(round(declared(), None)).await;
                let first = message(&mut hub).await;
                hub.write(round(declared(), Some((&first, roots(folder)))))
                    .await;
            } else if is_new {
                hub.write(notification("roots/list_changed", json!({})))
                    .await;
                hub.write(call(1, "act", json!({}))).await;
                let asked = message(&mut hub).await;
                hub.write(result(&asked, roots(folder))).await;
            } else {
                hub.write(call(1, "act", json!({}))).await;
            }
            if is_new {
                server.expect("notifications/roots/list_changed").await;
                server.send(request(folder, "roots/list", json!({}))).await;
                assert_eq!(server.next().await.unwrap()["result"], roots(folder));
                server.answer("ping", json!({})).await;
            }
            server.answer("tools/call", text("allowed")).await;
            assert_says(&hub.read().await, "allowed");
        }
    }
}

#[tokio::test]
async fn a_tool_whose_description_keeps_changing_is_never_missing_and_keeps_its_place() {
    let other = TOOL.replace("act", "rest");
    let (mut hub, mut server) = hub_of(true, &format!("{TOOL},{other}")).await;
    shake_hands(&mut hub, "2025-11-25", json!({})).await;
    for change in 0..20 {
        server
            .send(notification("tools/list_changed", json!({})))
            .await;
        let tools = format!("{},{other}", TOOL.replace("Acts.", &change.to_string()));
        list(&mut server, &tools).await;
        // These race with the change.
        for id in 0..10 {
            hub.write(call(id, "act", json!({}))).await;
        }
        for _ in 0..10 {
            server.answer("tools/call", text("done")).await;
        }
        let mut lines = String::new();
        for _ in 0..11 {
            lines += &hub.read().await;
        }
        assert_eq!(lines.matches("done").count(), 10, "{lines}");
        hub.write(request(1, "tools/list", json!({}))).await;
        assert_says(&hub.read().await, &tools);
    }
}

#[tokio::test]
async fn log_messages_reach_the_call_that_wants_their_level() {
    let (mut hub, mut server) = hub_of(true, TOOL).await;
    let log = |level| {
        notification(
            "message",
            json!({"level": level, "logger": "db", "data": 1}),
        )
    };
    for (wanted, heard) in [
        (None, &[][..]),
        (Some("error"), &["error"]),
        (Some("debug"), &["debug", "error"]),
    ] {
        let mut line = round(json!({}), None);
        line["params"]["_meta"]["io.modelcontextprotocol/logLevel"] = json!(wanted);
        hub.write(line).await;
        if wanted == Some("debug") {
            server.answer("logging/setLevel", json!({})).await;
        }
        let asked = server.expect("tools/call").await;
        for line in [log("debug"), log("error"), result(&asked, text("done"))] {
            server.send(line).await;
        }
        for &level in heard {
            assert_eq!(message(&mut hub).await, log(level));
        }
        assert_says(&hub.read().await, "done");
    }
}

#[tokio::test]
async fn a_repeated_cursor_and_a_result_without_content_are_named_in_the_log() {
    let (mut hub, mut server) = opened(true).await;
    let page = json!({"tools": [TOOL.parse::<Value>().unwrap()], "nextCursor": ""});
    server.answer("tools/list", page.clone()).await;
    server.answer("tools/list", page).await;
    hub.write(call(1, "act", json!({}))).await;
    server.answer("tools/call", json!({"answer": 42})).await;
    assert_eq!(message(&mut hub).await["result"]["answer"], 42);
    hub.child.stdin = None;
    server.leave().await;
    let log = soon(hub.child.wait_with_output()).await.unwrap().stderr;
    let log = String::from_utf8(log).unwrap();
    assert_says(
        &log,
        r#"[one] warning: `tools/list` gave the cursor "" twice"#,
    );
    assert_says(
        &log,
        "[one] warning: the result of `act` has `answer` but no `content`",
    );
}

#[tokio::test]
async fn a_task_that_the_hub_follows_shows_its_status_and_is_cancelled_on_an_interrupt() {
    let (mut hub, mut server) = hub_of(false, TOOL).await;
    let mut line = call(1, "act", json!({}));
    line["params"]["_meta"] = json!({"progressToken": "p"});
    hub.write(line).await;
    let tasks = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let plain = server.expect("tools/call").await;
    (server.send(error(
        &plain,
        -32021,
        json!({"requiredCapabilities": tasks}),
    )))
    .await;
    let mut task = json!({"resultType": "task", "taskId": "t", "status": "working"});
    let again = server.answer("tools/call", task.clone()).await;
    assert_eq!(
        again["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"],
        tasks
    );
    (task["statusMessage"], task["pollIntervalMs"]) = ("packing".into(), 30_000.into());
    server.answer("tasks/get", task).await;
    while message(&mut hub).await["params"]["message"] != "packing" {}

    hub.signal(rustix::process::Signal::INT);
    assert_eq!(
        server.answer("tasks/cancel", json!({})).await["params"]["taskId"],
        "t"
    );
    server.leave().await;
    assert_eq!(hub.exit_code().await, Some(130));
}

#[tokio::test]
async fn a_subscription_is_renewed_when_its_server_restarts_and_ended_with_its_last_follower() {
    let stage = Stage::new().await;
    let mut hub = Piped::hub(json!({"command": FIXTURE, "args": stage.arguments()}));
    let started = async || {
        let mut server = stage.started().await;
        server.answer("server/discover", json!({})).await;
        let capabilities = json!({"tools": {}, "resources": {"subscribe": true}});
        let opening = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities});
        server.answer("initialize", opening).await;
        server.expect("notifications/initialized").await;
        list(&mut server, TOOL).await;
        server
    };
    let mut server = started().await;
    hub.write(request(1, "resources/subscribe", json!({"uri": "a:b"})))
        .await;
    server.answer("resources/subscribe", json!({})).await;

    drop(server);
    let mut server = started().await;
    server.answer("resources/subscribe", json!({})).await;
    while message(&mut hub).await["params"]["uri"] != "a:b" {}
    hub.write(request(2, "resources/unsubscribe", json!({"uri": "a:b"})))
        .await;
    server.expect("resources/unsubscribe").await;
}
