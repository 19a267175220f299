//! Lists and results that are not what they should be.

use toolwright::Revision;
use toolwright::client::Event;

use super::puppet::Puppet;
use super::*;

#[tokio::test]
async fn a_list_ends_at_a_repeated_cursor_and_keeps_each_entry_once() {
    for (pages, kept) in [
        (&[("a", ""), ("a", "")][..], "a"),
        (&[("a", "1"), ("b", "2"), ("c", "1")], "abc"),
    ] {
        let (hear, mut heard) = recorder();
        let (client, mut server) =
            Puppet::connected(patient().on_event(hear), Revision::LATEST).await;
        let listing = start(async move { client.tools().await });
        for (name, cursor) in pages {
            let page = json!({"tools": [{"name": name}], "nextCursor": cursor});
            server.answer("tools/list", page).await;
        }
        let tools = finish(listing).await.unwrap();
        assert_eq!(
            tools.iter().map(|tool| tool.name()).collect::<String>(),
            kept
        );
        assert!(matches!(heard.next().await, Event::Warning(text) if text.contains("twice")));
    }
}

#[tokio::test]
async fn what_would_pass_for_an_empty_success_is_an_error_with_its_cause() {
    let (client, mut server) = Puppet::connected(patient(), Revision::LATEST).await;
    for (reply, cause) in [
        (json!({"answer": 42}), Some("has `answer` but no `content`")),
        (json!({"content": "42"}), Some("not an array")),
        (
            json!({"resultType": "later", "content": []}),
            Some("unknown type `later`"),
        ),
        (json!({"resultType": "complete"}), None),
        (json!({"structuredContent": {}, "answer": 42}), None),
    ] {
        let call = start(client.call("a", json!({})));
        server.answer("tools/call", reply).await;
        match (finish(call).await, cause) {
            (Err(error), Some(cause)) => assert_says(&error, cause),
            (outcome, cause) => assert!(outcome.is_ok() && cause.is_none(), "{outcome:?}"),
        }
    }
    let listing = start(async move { client.prompts().await });
    (server.answer(
        "prompts/list",
        json!({"resultType": "later", "prompts": []}),
    ))
    .await;
    assert_says(
        &finish(listing).await.unwrap_err(),
        "unknown `resultType` `later`",
    );
}

#[tokio::test]
async fn a_result_is_held_against_its_output_schema() {
    let (client, mut server) = Puppet::connected(patient(), Revision::LATEST).await;
    let count = json!({
        "type": "object", "required": ["count"], "additionalProperties": false,
        "properties": {"count": {"$ref": "#/$defs/count"}}, "$defs": {"count": {"type": "integer"}},
    });
    let with = |structured| json!({"content": [], "structuredContent": structured});
    for (schema, reply, fault) in [
        (&count, with(json!({"count": 5.0})), None),
        (
            &count,
            with(json!({"count": "5"})),
            Some("- count: expected an integer"),
        ),
        (&count, with(json!({"count": 5, "more": 1})), Some("more")),
        (&count, with(json!({})), Some("- count: required")),
        (
            &count,
            with(json!([])),
            Some("schema:\n- expected an object"),
        ),
        (&count, text("5"), Some("has no `structuredContent`")),
        (&count, json!({"content": [], "isError": true}), None),
        (
            &json!({"type": ["string", "null"]}),
            with(json!(null)),
            None,
        ),
        (
            &json!({"$ref": "other.json"}),
            with(json!({})),
            Some("cannot be held against"),
        ),
        (&json!(null), with(json!(1)), None),
    ] {
        let client = client.clone();
        let checked = start(async move {
            let tools = client.tools().await?;
            tools[0].check_output(&client.call("a", json!({})).await?)
        });
        let tools = json!({"tools": [{"name": "a", "outputSchema": schema}]});
        server.answer("tools/list", tools).await;
        server.answer("tools/call", reply).await;
        match (finish(checked).await, fault) {
            (Err(error), Some(fault)) => assert_says(&error, fault),
            (outcome, fault) => {
                assert!(outcome.is_ok() && fault.is_none(), "{outcome:?} {fault:?}")
            }
        }
    }
}
