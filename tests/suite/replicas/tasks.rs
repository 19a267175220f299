//! Tasks whose replica dies, stalls or shuts down, and tasks during an outage of the store.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use toolwright::http::Http;
use toolwright::prelude::*;
use toolwright::testing::TestClient;
use toolwright::{Caller, NoTasks, Outcome, RateLimit};

use super::{KEY, Valkey};
use crate::http::served::eventually;
use crate::tasks::lab::{Lab, Tasking as _, keys, yes};

const SHORT_LEASE: Duration = Duration::from_millis(500);
const LONG_LEASE: Duration = Duration::from_secs(3600);

/// A replica that runs only while the test runs something on it. Dropping it is a crash.
struct Stepped {
    client: TestClient,
    runtime: Runtime,
}

impl Stepped {
    fn start(store: &Valkey, server: ServerBuilder, lease: Duration) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = runtime.unwrap();
        let server = server
            .backend(store.backend().lease(lease))
            .request_state_key(KEY);
        let ann = Caller::new("ann")
            .with_scopes(["admin"])
            .with_claims(json!("secret"));
        let client = runtime.block_on(async { TestClient::builder().caller(ann).connect(server) });
        Self { client, runtime }
    }

    fn run<T>(&self, steps: impl AsyncFnOnce(&TestClient) -> T) -> T {
        self.runtime.block_on(steps(&self.client))
    }
}

fn text(task: &Value) -> &str {
    task["result"]["content"][0]["text"].as_str().unwrap()
}

#[test]
#[ignore = "needs valkey-server"]
fn a_repeatable_task_runs_again_with_its_answers_and_no_second_charge() {
    let (store, lab) = (Valkey::start(), Lab::default());
    let once = || RateLimit::new(1, LONG_LEASE).shared("calls");
    let start = || Stepped::start(&store, lab.server().middleware(once()), SHORT_LEASE);
    let id = start().run(async |client| {
        let id = client.begin("restore").await;
        client.until(&id, |task| keys(task) == ["question-1"]).await;
        client
            .update(&id, json!({"question-1": yes(true)}))
            .await
            .unwrap();
        lab.sees(&["began"]).await;
        id
    });
    assert!(
        !store
            .ask(&[
                "HGETALL",
                &format!("showcase:1:task:{}", id.as_str().unwrap())
            ])
            .contains("secret")
    );
    start().run(async |client| {
        lab.sees(&["began", "dropped", "began"]).await;
        lab.open();
        client.until(&id, |task| keys(task) == ["question-2"]).await;
    });
    start().run(async |client| {
        // It is the same question, so a user who is answering it is not asked again.
        eventually(async || lab.events().len() == 6).await;
        assert_eq!(
            keys(&client.about("get", &id).await.unwrap()),
            ["question-2"]
        );
        client
            .update(&id, json!({"question-2": yes(false)}))
            .await
            .unwrap();
        let done = client.reaches(&id, "completed").await;
        assert_eq!(text(&done), r#"true false Some(("ann", true, Null))"#);
        lab.reports(&[
            Outcome::InputRequired,
            Outcome::TaskStarted,
            Outcome::Success,
        ])
        .await;
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn a_write_is_not_repeated_and_a_replica_that_lost_its_lease_stores_nothing() {
    let (store, lab) = (Valkey::start(), Lab::default());
    let [stalled, other] = [(); 2].map(|()| Stepped::start(&store, lab.server(), SHORT_LEASE));
    let id = stalled.run(async |client| (client.begin("pay").await, lab.sees(&["began"]).await).0);
    let failed = other.run(async |client| client.reaches(&id, "failed").await);
    let message = failed["error"]["message"].as_str().unwrap();
    assert!(
        message.ends_with("Its work may or may not have happened."),
        "{message}"
    );

    lab.open();
    stalled.run(async |client| {
        eventually(async || lab.events().len() == 2).await;
        Http::new(client.server().clone()).shutdown().await;
        assert_eq!(
            client.about("get", &id).await.unwrap()["error"],
            failed["error"]
        );
        lab.reports(&[Outcome::TaskStarted, Outcome::ProtocolError])
            .await;
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn a_stalled_run_cannot_end_a_task_that_runs_elsewhere() {
    let (store, [first, second]) = (Valkey::start(), [(); 2].map(|()| Lab::default()));
    let stalled = Stepped::start(&store, first.server(), SHORT_LEASE);
    let other = Stepped::start(&store, second.server(), Duration::from_secs(5));
    let id =
        stalled.run(async |client| (client.begin("import").await, first.sees(&["began"]).await).0);
    other.run(async |_| second.sees(&["began"]).await);
    first.open();
    stalled.run(async |client| {
        eventually(async || first.events().len() == 2).await;
        Http::new(client.server().clone()).shutdown().await;
        client.reaches(&id, "working").await;
    });
    second.open();
    other.run(async |client| client.reaches(&id, "completed").await);
}

#[test]
#[ignore = "needs valkey-server"]
fn a_claim_that_another_replica_has_overtaken_runs_nothing() {
    let (store, [dead, slow, quick]) = (Valkey::start(), [(); 3].map(|()| Lab::default()));
    let start = |lab: &Lab| Stepped::start(&store, lab.server(), LONG_LEASE);
    let id = start(&dead).run(async |client| client.begin("import").await);
    let lapse = || store.load(&format!("ZADD showcase:1:leases 0 {id}"));

    // The store grants the claim while its replica stands still.
    lapse();
    store.ask(&["CLIENT", "PAUSE", "3600000", "WRITE"]);
    let stalled = start(&slow);
    let is_claiming = async || store.ask(&["INFO"]).contains("blocked_clients:1");
    stalled.run(async |_| eventually(is_claiming).await);
    store.ask(&["CLIENT", "UNPAUSE"]);
    assert_eq!(store.ask(&["ZCOUNT", "showcase:1:leases", "0", "0"]), "0");

    lapse();
    let other = start(&quick);
    other.run(async |_| quick.sees(&["began"]).await);
    stalled.run(async |client| {
        // More trips to the store than a takeover makes, on the same connection.
        for _ in 0..10 {
            client.reaches(&id, "working").await;
        }
    });
    assert_eq!(slow.events(), [""; 0]);
    quick.open();
    other.run(async |client| client.reaches(&id, "completed").await);
}

#[test]
#[ignore = "needs valkey-server"]
fn a_task_that_no_client_knows_is_removed_once_the_store_allows() {
    let (store, lab) = (Valkey::start(), Lab::default());
    let server = lab.server().when_no_tasks(NoTasks::Poll(LONG_LEASE));
    let tasks = || store.ask(&["ZCARD", "showcase:1:tasks"]);
    Stepped::start(&store, server, LONG_LEASE).run(async |client| {
        let plain = TestClient::builder().capabilities(json!({}));
        let plain = plain.connect(client.server());
        let (paid, ()) = tokio::join!(plain.call("pay", json!({})), async {
            lab.sees(&["began"]).await;
            store.load("ACL SETUSER default -evalsha");
            lab.open();
        });
        assert_eq!(paid.unwrap().text(), "paid");

        let refusals = || {
            let report = store.ask(&["INFO", "errorstats"]);
            let count = (report.lines()).find_map(|it| it.strip_prefix("errorstat_NOPERM:count="));
            count.map_or(0, |count| count.parse().unwrap())
        };
        // One try comes before the reply, and one just after.
        eventually(async || refusals() >= 2).await;
        assert_eq!(tasks(), "1");
        store.load("ACL SETUSER default +evalsha");
        eventually(async || tasks() == "0").await;
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn a_task_that_outlives_three_replicas_fails() {
    let (store, lab) = (Valkey::start(), Lab::default());
    let start = || Stepped::start(&store, lab.server(), SHORT_LEASE);
    let has_begun =
        async |runs: usize| eventually(async || lab.events().len() == 2 * runs - 1).await;
    let id = start().run(async |client| (client.begin("import").await, has_begun(1).await).0);
    (2..=3).for_each(|runs| start().run(async |_| has_begun(runs).await));
    let failed = start().run(async |client| client.reaches(&id, "failed").await);
    assert!(
        failed["statusMessage"]
            .as_str()
            .unwrap()
            .contains("each replica"),
        "{failed}"
    );
    assert_eq!(lab.events().len(), 6);
}

#[test]
#[ignore = "needs valkey-server"]
fn a_shutdown_hands_over_what_may_be_repeated_any_number_of_times() {
    let (store, lab) = (Valkey::start(), Lab::default());
    let start = || Stepped::start(&store, lab.server().grace_period(SHORT_LEASE), LONG_LEASE);
    let runs = || {
        lab.events()
            .iter()
            .filter(|event| *event == "began")
            .count()
    };
    let (mut ids, mut expected) = (None, 2);
    for _ in 0..5 {
        start().run(async |client| {
            if ids.is_none() {
                ids = Some([client.begin("import").await, client.begin("pay").await]);
            }
            eventually(async || runs() == expected).await;
            Http::new(client.server().clone()).shutdown().await;
        });
        expected += 1;
    }
    let [import, pay] = ids.unwrap();
    lab.open();
    start().run(async |client| {
        client.reaches(&import, "completed").await;
        let failed = client.about("get", &pay).await.unwrap();
        assert!(
            failed["statusMessage"]
                .as_str()
                .unwrap()
                .contains("shut down"),
            "{failed}"
        );
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn during_an_outage_no_task_begins_and_a_running_one_keeps_its_result() {
    let (mut store, lab) = (Valkey::persistent(), Lab::default());
    let replica = Stepped::start(&store, lab.server(), SHORT_LEASE);
    replica.run(async |client| {
        let id = client.begin("pay").await;
        lab.sees(&["began"]).await;
        store.kill();
        for error in [
            client.call("pay", json!({})).await.unwrap_err(),
            client.about("get", &id).await.unwrap_err(),
        ] {
            assert!(
                error
                    .message()
                    .starts_with("Tasks are unavailable: the store"),
                "{error}"
            );
        }
        lab.open();
        lab.sees(&["began", "ended"]).await;
        tokio::time::sleep(2 * SHORT_LEASE).await;
        store.restart();
        eventually(async || client.about("get", &id).await.is_ok()).await;
        assert_eq!(text(&client.reaches(&id, "completed").await), "paid");
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn a_store_without_persistence_loses_the_task_and_its_handler_stops() {
    let (mut store, lab) = (Valkey::start(), Lab::default());
    Stepped::start(&store, lab.server(), LONG_LEASE).run(async |client| {
        let id = client.begin("pay").await;
        store.restart();
        lab.sees(&["began", "dropped"]).await;
        assert_eq!(client.about("get", &id).await.unwrap_err().code(), -32602);
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn a_call_that_is_no_task_makes_no_trip_to_the_store() {
    let (store, lab) = (Valkey::start(), Lab::default());
    let scripts = || {
        let statistics = store.ask(&["INFO", "commandstats"]);
        let lines = statistics
            .lines()
            .filter(|line| line.starts_with("cmdstat_eval"));
        lines.collect::<String>()
    };
    Stepped::start(&store, lab.server(), LONG_LEASE).run(async |client| {
        client.call("end", json!({"how": "well"})).await.unwrap();
        let (before, plain) = (scripts(), TestClient::builder().capabilities(json!({})));
        let plain = plain.connect(client.server());
        for _ in 0..100 {
            plain.tools().await.unwrap();
            plain.call("end", json!({"how": "well"})).await.unwrap();
        }
        assert_eq!(scripts(), before);
        client.call("end", json!({"how": "well"})).await.unwrap();
        assert_ne!(scripts(), before);
    });
}

#[test]
#[ignore = "needs valkey-server"]
fn the_tasks_of_format_1_open() {
    let (store, lab) = (Valkey::start(), Lab::default());
    store.load(include_str!("format-1.txt"));
    lab.open();
    let [done, failed, cancelled, orphan] = ["a", "b", "c", "d"].map(|it| json!(it.repeat(32)));
    Stepped::start(&store, lab.server(), SHORT_LEASE).run(async |client| {
        let done = client.about("get", &done).await.unwrap();
        assert_eq!(
            (text(&done), &done["createdAt"]),
            ("paid", &json!("2026-12-31T23:59:59.000Z"))
        );
        assert_eq!(
            client.about("get", &failed).await.unwrap()["error"]["code"],
            4001
        );
        client.reaches(&cancelled, "cancelled").await;
        // The confirmation and the first answer are found again, so only the last question is put.
        client
            .until(&orphan, |task| keys(task) == ["question-3"])
            .await;
        client
            .update(&orphan, json!({"question-3": yes(true)}))
            .await
            .unwrap();
        let restored = client.reaches(&orphan, "completed").await;
        assert_eq!(text(&restored), r#"true true Some(("ann", true, Null))"#);
    });
}
