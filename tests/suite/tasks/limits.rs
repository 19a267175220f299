//! The bounds on tasks.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use toolwright::Caller;

use super::*;

on_both_stores! {
    async fn past_max_tasks_a_new_one_is_refused_and_the_rest_go_on(store: Store) {
        let (lab, [first, second]) = store.clients(|server| server.max_tasks(2));
        let ids = [first.begin("pay").await, second.begin("pay").await];
        let refusal = first.call("pay", json!({})).await.unwrap_err();
        assert!(refusal.message().contains("`max_tasks`"), "{refusal}");
        lab.reports(&[Outcome::TaskStarted, Outcome::TaskStarted, Outcome::Refused]).await;
        lab.open();
        for id in ids {
            first.reaches(&id, "completed").await;
        }
        assert_eq!(lab.events().len(), 4);
    }

    async fn requests_and_results_count_against_the_bytes(store: Store) {
        let (_, [client, _]) = store.clients(|server| server.max_task_bytes(20_000));
        let echo = async |bytes| client.call("end", json!({"how": "a".repeat(bytes)})).await;
        assert_eq!(echo(12_000).await.unwrap().text().len(), 12_000);
        assert!(echo(12_000).await.unwrap_err().message().contains("`max_task_bytes`"));
        assert_eq!(echo(10).await.unwrap().text().len(), 10);
    }

    async fn a_result_past_the_reserve_fails_its_task_and_says_that_it_ran(store: Store) {
        let huge = || Tool::builder("huge").description("Says much.").task()
            .handler(|_, _: toolwright::NoArguments| async { Ok("a".repeat(50_000)) });
        let (_, [client, _]) = store.clients(|server| server.max_task_bytes(20_000).tool(huge()));
        client.begin("pay").await;
        let error = client.call("huge", json!({})).await.unwrap_err();
        assert!(error.message().starts_with("The task has run, but"), "{error}");
    }

    async fn a_task_is_stopped_at_its_ttl_and_forgotten_after_another(store: Store) {
        let (lab, [first, second]) = store.clients(|it| it.task_ttl(Duration::from_secs(2)).max_tasks(1));
        let id = first.begin("pay").await;
        let failed = second.reaches(&id, "failed").await;
        assert!(failed["statusMessage"].as_str().unwrap().contains("`task_ttl`"), "{failed}");
        assert!(failed["ttlMs"].as_u64().unwrap() >= 3999);
        lab.sees(&["began", "dropped"]).await;
        eventually(async || second.about("get", &id).await.is_err()).await;
        second.begin("pay").await;
    }

    async fn one_caller_cannot_run_all_the_tasks(store: Store) {
        let [server, _] = store.replicas(&Lab::default(), |server| server.max_calls_per_caller(2));
        let [ann, bob] = ["ann", "bob"].map(|it| TestClient::builder().caller(Caller::new(it)).connect(&server));
        let [id, _] = [ann.begin("pay").await, ann.begin("pay").await];
        assert!(ann.call("pay", json!({})).await.unwrap_err().message().contains("2 tasks running"));
        bob.begin("pay").await;
        ann.about("cancel", &id).await.unwrap();
        eventually(async || ann.request_once("tools/call", json!({"name": "pay"})).await.is_ok()).await;
    }

    async fn running_tasks_hold_no_slot(store: Store) {
        let (_, [client, _]) = store.clients(|server| server.max_calls_in_flight(1));
        for id in [client.begin("pay").await, client.begin("pay").await] {
            client.reaches(&id, "working").await;
        }
    }

    async fn max_result_bytes_judges_the_result_and_not_its_wrapping(store: Store) {
        let (_, [client, _]) = store.clients(|server| server.max_result_bytes(250));
        let echo = async |bytes| client.call("end", json!({"how": "a".repeat(bytes)})).await.unwrap();
        assert!(!echo(10).await.is_error());
        assert!(echo(250).await.text().contains("`max_result_bytes`"));
    }
}

#[tokio::test]
async fn tasks_that_block_leave_threads_for_requests() {
    static BLOCKING: AtomicUsize = AtomicUsize::new(0);

    /// Holds a thread until it is cancelled.
    #[tool(task)]
    fn hold(ctx: Ctx) {
        BLOCKING.fetch_add(1, Ordering::SeqCst);
        while !ctx.is_cancelled() {
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    /// Counts the threads that are held.
    #[tool]
    fn count() -> usize {
        BLOCKING.load(Ordering::SeqCst)
    }

    let client = TestClient::new(server!().tool(hold).tool(count));
    for _ in 0..600 {
        client.begin("hold").await;
    }
    eventually(async || BLOCKING.load(Ordering::SeqCst) >= 256).await;
    let counted = crate::http::client::in_time(client.call("count", json!({}))).await;
    assert_eq!(counted.unwrap().text(), "256");
}
