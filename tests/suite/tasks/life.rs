//! A task from its creation to its end.

use super::*;

on_both_stores! {
    async fn a_task_outlives_its_client_and_any_replica_has_its_result(store: Store) {
        let (lab, [first, second]) = store.clients(|server| server);
        let (id, _running) = (first.begin("import").await, first.server().clone());
        drop(first);
        let working = second.until(&id, |task| task["statusMessage"] == "3 of 10").await;
        assert_eq!((&working["status"], &working["ttlMs"]), (&json!("working"), &json!(3_600_000)));

        lab.open();
        let done = second.reaches(&id, "completed").await;
        assert_eq!(done["result"]["structuredContent"], json!({"folder": "杭州"}));
        assert_eq!(done["createdAt"], working["createdAt"]);
        lab.reports(&[Outcome::TaskStarted, Outcome::Success]).await;

        second.about("cancel", &id).await.unwrap();
        assert_eq!(second.about("get", &id).await.unwrap()["result"], done["result"]);
    }

    async fn each_kind_of_failure_ends_as_it_would_in_a_call(store: Store) {
        let (lab, [client, _]) = store.clients(|server| server);
        let end = async |how| client.call("end", json!({"how": how})).await;
        assert_eq!(end("refuse").await.unwrap().text(), "No such folder.");
        for (how, cause) in [("break", "the disk is full"), ("panic", "panicked"), ("stall", "timed out")] {
            let error = end(how).await.unwrap_err();
            assert_eq!(error.code(), -32603);
            assert!(error.to_string().contains(cause), "{error}");
        }
        let ends = [Outcome::ToolError, Outcome::ProtocolError, Outcome::Panicked, Outcome::ProtocolError];
        lab.reports(&ends.map(|end| [Outcome::TaskStarted, end]).concat()).await;
    }

    async fn bad_arguments_make_no_task(store: Store) {
        let (lab, [client, _]) = store.clients(|server| server);
        let reply = client.request_once("tools/call", json!({"name": "import"})).await.unwrap();
        assert_eq!((&reply["resultType"], &reply["isError"]), (&json!("complete"), &json!(true)));
        lab.reports(&[Outcome::ToolError]).await;
    }

    async fn cancelling_on_any_replica_drops_the_handler(store: Store) {
        let (lab, [first, second]) = store.clients(|server| server);
        let id = first.begin("import").await;
        lab.sees(&["began"]).await;
        for _ in 0..2 {
            second.about("cancel", &id).await.unwrap();
        }
        assert_eq!(first.about("get", &id).await.unwrap()["status"], "cancelled");
        lab.sees(&["began", "dropped"]).await;
        lab.reports(&[Outcome::TaskStarted, Outcome::Cancelled]).await;
    }

    async fn a_blocking_tool_notices_its_cancellation(store: Store) {
        let (lab, [first, second]) = store.clients(|server| server);
        let id = first.begin("crunch").await;
        lab.sees(&["began"]).await;
        second.about("cancel", &id).await.unwrap();
        lab.sees(&["began", "noticed"]).await;
    }

    async fn the_test_client_shows_the_status_and_cancels_what_it_drops(store: Store) {
        let (lab, [client, _]) = store.clients(|server| server);
        tokio::select! {
            _ = client.call("import", json!({"folder": "a"})) => panic!("it is held"),
            task = client.notification("notifications/tasks") => assert_eq!(task["statusMessage"], "3 of 10"),
        }
        lab.sees(&["began", "dropped"]).await;
        assert_eq!(client.notifications(), [] as [Value; 0]);
    }

    async fn a_subscriber_hears_the_present_state_and_then_each_change(store: Store) {
        let (lab, [first, second]) = store.clients(|server| server);
        let id = first.begin("pay").await;
        let filter = json!({"notifications": {"taskIds": [id, "no id"]}});
        let hearing = async {
            let now = second.notification("notifications/tasks").await;
            assert_eq!((&now["taskId"], &now["status"]), (&id, &json!("working")));
            assert!(now["_meta"]["io.modelcontextprotocol/subscriptionId"].is_number());
            lab.open();
            second.notification("notifications/tasks").await
        };
        tokio::select! {
            ended = second.request("subscriptions/listen", filter) => panic!("{ended:?}"),
            done = hearing => assert_eq!(done["result"]["content"][0]["text"], "paid"),
        }
    }

    async fn a_client_without_the_extension_gets_a_call_or_a_refusal(store: Store) {
        let lab = Lab::default();
        let [server, _] = store.replicas(&lab, |server| server);
        lab.open();
        for &revision in Revision::ALL {
            let client = without_tasks(revision).connect(&server);
            let params = json!({"name": "import", "arguments": {"folder": "a"}, "task": {}});
            let reply = client.request_once("tools/call", params).await.unwrap();
            assert_eq!(reply["content"][0]["text"], r#"{"folder":"a"}"#);
            assert_eq!(client.call("pay", json!({})).await.unwrap_err().code(), -32021);
        }
        let client = without_tasks(Revision::LATEST).connect(&server);
        let params = json!({"taskId": "a", "notifications": {"taskIds": []}});
        for method in ["tasks/get", "tasks/update", "tasks/cancel", "subscriptions/listen"] {
            let error = client.request(method, params.clone()).await.unwrap_err();
            let needed = &error.data().unwrap()["requiredCapabilities"]["extensions"];
            assert_eq!(*needed, json!({"io.modelcontextprotocol/tasks": {}}), "{method}");
        }
    }

    async fn params_that_name_no_task_are_refused(store: Store) {
        let (_, [client, _]) = store.clients(|server| server);
        for id in [json!("0".repeat(32)), json!("*"), json!("杭".repeat(9999)), json!(7), Value::Null] {
            for method in ["get", "update", "cancel"] {
                let error = client.about(method, &id).await.unwrap_err();
                assert!(error.code() == -32602 && error.message().len() < 300, "{error}");
            }
        }
        for ids in [json!("a"), json!([7]), json!(vec!["a"; 1025])] {
            let filter = json!({"notifications": {"taskIds": ids}});
            assert_eq!(client.request("subscriptions/listen", filter).await.unwrap_err().code(), -32602);
        }
    }
}

#[tokio::test]
async fn only_a_server_with_a_task_tool_has_the_extension() {
    let client = TestClient::new(server!());
    let declared = async || {
        let mut found = client.request("server/discover", json!({})).await.unwrap();
        found["capabilities"]["extensions"].take()
    };
    assert_eq!(declared().await, Value::Null);
    assert_eq!(
        client.about("get", &json!("a")).await.unwrap_err().code(),
        -32601
    );

    let late = Tool::builder("late").description("Comes late.").task();
    let late = late.handler(|_, _: toolwright::NoArguments| async { Ok("done") });
    client.server().tools().add(late).unwrap();
    assert_eq!(
        declared().await,
        json!({"io.modelcontextprotocol/tasks": {}})
    );
    client
        .reaches(&client.begin("late").await, "completed")
        .await;
}
