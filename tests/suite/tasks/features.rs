//! Tasks where they meet callers, middleware and other servers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use toolwright::{Call, Caller, RateLimit, TimedOut};

use super::*;

on_both_stores! {
    async fn another_caller_s_task_looks_absent(store: Store) {
        let lab = Lab::default();
        let [first, second] = store.replicas(&lab, |server| server);
        let as_user = |name, server| TestClient::builder().caller(Caller::new(name)).connect(server);
        let (ann, id) = (as_user("ann", &second), as_user("ann", &first).begin("pay").await);
        let never = json!("0".repeat(32));
        for other in [as_user("bob", &second), TestClient::new(&second)] {
            for method in ["get", "update", "cancel"] {
                let [theirs, none] = [other.about(method, &id).await, other.about(method, &never).await];
                let theirs = theirs.unwrap_err().to_string().replace(&id.to_string(), &never.to_string());
                assert_eq!(theirs, none.unwrap_err().to_string());
            }
            // Ids are looked at in order, so the first word would be of the lower one.
            let mut own = other.begin("pay").await;
            while own.as_str() < id.as_str() {
                own = other.begin("pay").await;
            }
            let filter = json!({"notifications": {"taskIds": [id, own]}});
            tokio::select! {
                ended = other.request("subscriptions/listen", filter) => panic!("{ended:?}"),
                heard = other.notification("notifications/tasks") => assert_eq!(heard["taskId"], own),
            }
        }
        lab.open();
        ann.reaches(&id, "completed").await;
    }

    async fn a_task_is_hidden_with_its_tool(store: Store) {
        let is_shown = Arc::new(AtomicBool::new(true));
        let (_, [first, second]) = store.clients(|server| {
            let is_shown = Arc::clone(&is_shown);
            server.visible(move |_, _| is_shown.load(Ordering::Relaxed))
        });
        let id = first.begin("pay").await;
        second.reaches(&id, "working").await;
        is_shown.store(false, Ordering::Relaxed);
        assert!(second.about("get", &id).await.unwrap_err().message().starts_with("Unknown task"));
    }

    async fn a_caller_who_has_lost_the_scope_cannot_read_the_result(store: Store) {
        let audit = || Tool::builder("audit").description("Audits.").scope("admin").task()
            .handler(|_, _: toolwright::NoArguments| async { Ok("secret") });
        let [server, _] = store.replicas(&Lab::default(), |server| server.tool(audit()));
        let [admin, demoted] = [Caller::new("ann").with_scopes(["admin"]), Caller::new("ann")]
            .map(|caller| TestClient::builder().caller(caller).connect(&server));
        let id = admin.begin("audit").await;
        admin.reaches(&id, "completed").await;
        assert_eq!(demoted.about("get", &id).await.unwrap_err().code(), -32602);
    }

    async fn middleware_and_error_maps_wrap_the_whole_task(store: Store) {
        let (_, [client, _]) = store.clients(|server| {
            server
                .middleware(RateLimit::new(2, Duration::from_secs(3600)))
                .middleware(|call: Call| async { Ok(call.run().await?.with_meta("seen", true)) })
                .map_error(|late: &TimedOut| Some(Error::tool(late)))
        });
        let end = async |how| client.call("end", json!({"how": how})).await.unwrap();
        assert_eq!(end("well").await.meta("seen").unwrap(), true);
        assert_eq!(end("stall").await.text(), "`end` timed out after 50ms");
        assert!(end("well").await.text().starts_with("Rate limit reached"));
    }

    async fn internal_errors_are_masked_for_a_remote_caller(store: Store) {
        let [server, _] = store.replicas(&Lab::default(), |server| server);
        let client = TestClient::builder().caller(Caller::new("ann")).connect(server);
        let params = json!({"name": "end", "arguments": {"how": "break"}});
        let id = &client.request_once("tools/call", params).await.unwrap()["taskId"];
        let failed = client.reaches(id, "failed").await;
        assert_eq!(failed["error"], json!({"code": -32603, "message": "Internal error"}));
        assert_eq!(failed["statusMessage"], "Internal error");
    }

    async fn a_mounted_tool_is_a_task_of_the_server_that_mounts_it(store: Store) {
        let inner = Lab::default();
        let polled = || inner.server().when_no_tasks(toolwright::NoTasks::Poll(Duration::ZERO));
        let (_, [first, second]) = store.clients(|server| server.mount("old", polled()));
        assert!(!first.server().tools().names().concat().contains("task_"));
        let id = first.begin("old__pay").await;
        inner.open();
        second.reaches(&id, "completed").await;
    }
}

#[test]
fn the_settings_of_tasks_belong_to_the_whole_server() {
    let merged = server!()
        .when_no_tasks(Default::default())
        .task_ttl(Duration::MAX);
    let merged = merged
        .max_tasks(1)
        .max_task_bytes(1)
        .max_calls_per_caller(1);
    assert_eq!(
        server!()
            .merge(merged)
            .build()
            .unwrap_err()
            .problems()
            .count(),
        5
    );
}
