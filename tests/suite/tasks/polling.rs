//! Tasks for clients that lack the extension.

use std::time::Duration;

use toolwright::{Caller, NoTasks};

use super::lab::Report;
use super::*;

const ERAS: [Revision; 2] = [Revision::V2025_11_25, Revision::LATEST];

fn polled(store: &Store, revision: Revision, milliseconds: u64) -> (Lab, [TestClient; 2]) {
    let (lab, wait) = (
        Lab::default(),
        NoTasks::Poll(Duration::from_millis(milliseconds)),
    );
    let replicas = store.replicas(&lab, |server| server.when_no_tasks(wait).max_tasks(4));
    (lab, replicas.map(|it| without_tasks(revision).connect(it)))
}

/// The arguments that an interim result tells the model to use.
fn told(output: ToolOutput) -> Value {
    let text = output.text();
    assert!(
        !output.is_error() && text.contains("`task_result`"),
        "{text}"
    );
    text[text.find('{').unwrap()..=text.find('}').unwrap()]
        .parse()
        .unwrap()
}

on_both_stores! {
    async fn a_result_that_comes_in_time_leaves_no_task(store: Store) {
        for revision in ERAS {
            let (lab, [client, _]) = polled(&store, revision, 60_000);
            lab.open();
            for _ in 0..5 {
                assert_eq!(client.call("pay", json!({})).await.unwrap().text(), "paid");
            }
            assert_eq!(client.call("end", json!({"how": "panic"})).await.unwrap_err().code(), -32603);
            lab.reports(&[&[Outcome::Success; 5][..], &[Outcome::Panicked]].concat()).await;
        }
    }

    async fn a_late_result_is_fetched_with_task_result(store: Store) {
        for revision in ERAS {
            let (lab, [first, second]) = polled(&store, revision, 30);
            let id = told(first.call("import", json!({"folder": "a"})).await.unwrap());
            assert_eq!(first.notification("notifications/progress").await["progress"], 3);
            let again = async || second.call("task_result", id.clone()).await.unwrap();
            eventually(async || again().await.text().ends_with("Its status: 3 of 10")).await;
            assert_eq!(told(again().await), id);
            lab.open();
            lab.reports(&[Outcome::TaskStarted, Outcome::Success]).await;
            assert_eq!(again().await.parse::<Report>().unwrap().folder, "a");
            let late = second.call("task_cancel", id).await.unwrap();
            assert!(late.text().contains("had ended already"));
        }
    }

    async fn task_result_asks_the_questions_and_then_waits_for_the_result(store: Store) {
        for revision in ERAS {
            let (_, [first, second]) = polled(&store, revision, 60_000);
            let id = told(first.call("ship", json!({})).await.unwrap());
            second.will_accept(json!({"street": "a", "city": "b"})).will_confirm().will_decline();
            assert_eq!(second.call("task_result", id).await.unwrap().text(), "b true false");
            assert_eq!((first.questions().len(), second.questions().len()), (0, 3));
        }
    }

    async fn task_cancel_stops_it_and_only_for_its_owner(store: Store) {
        let (lab, [first, second]) = polled(&store, ERAS[0], 0);
        let id = told(first.call("pay", json!({})).await.unwrap());
        lab.sees(&["began"]).await;
        let other = without_tasks(ERAS[0]).caller(Caller::new("bob")).connect(second.server());
        for tool in ["task_result", "task_cancel"] {
            assert!(other.call(tool, id.clone()).await.unwrap().text().starts_with("Unknown task"));
        }
        assert_eq!(second.call("task_cancel", id.clone()).await.unwrap().text(), "The task is cancelled.");
        lab.sees(&["began", "dropped"]).await;
        assert!(first.call("task_result", id).await.unwrap().is_error());
    }

    async fn a_failure_reaches_the_model(store: Store) {
        let (lab, [client, _]) = polled(&store, ERAS[0], 0);
        let id = told(client.call("end", json!({"how": "stall"})).await.unwrap());
        lab.reports(&[Outcome::TaskStarted, Outcome::ProtocolError]).await;
        let output = client.call("task_result", id).await.unwrap();
        assert!(output.is_error() && output.text().ends_with("timed out after 50ms"), "{output:?}");
    }

    async fn a_call_that_is_cancelled_before_it_has_an_id_leaves_nothing(store: Store) {
        let (lab, [client, _]) = polled(&store, ERAS[0], 60_000);
        for calls in 1..=6 {
            tokio::select! {
                ended = client.call("pay", json!({})) => panic!("{ended:?}"),
                () = eventually(async || lab.events().len() == 2 * calls - 1) => {}
            }
            eventually(async || lab.events().len() == 2 * calls).await;
        }
        lab.reports(&[Outcome::Cancelled; 6]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_task_whose_reply_is_never_sent_is_dropped_and_leaves_its_room() {
    let (lab, [client, _]) = polled(&Store::Memory, ERAS[0], 5);
    for calls in 1..=6 {
        // The reply is ready by then, but in this era it waits 20 ms behind the report of progress.
        let call = client.call("import", json!({"folder": "a"}));
        let cancelled = tokio::time::timeout(Duration::from_millis(10), call).await;
        assert!(cancelled.is_err(), "{cancelled:?}");
        lab.sees(&["began", "dropped"].repeat(calls)).await;
    }
    lab.reports(&[Outcome::Cancelled; 6]).await;
}

#[tokio::test]
async fn only_under_poll_do_task_tools_lack_an_output_schema() {
    for (policy, has_schema) in [(NoTasks::Wait, true), (NoTasks::Poll(Duration::MAX), false)] {
        let client = TestClient::new(Lab::default().server().when_no_tasks(policy));
        let tools = client.tools().await.unwrap();
        assert_eq!(tools[0].get("outputSchema").is_some(), has_schema);
        assert_eq!(client.server().tools().contains("task_result"), !has_schema);
        // A client with the extension gets a task at once all the same.
        client.begin("import").await;
    }
}

#[test]
fn an_author_s_tool_cannot_have_the_name_of_ours() {
    /// Is in the way.
    #[tool]
    async fn task_cancel() {}

    let server = server!().when_no_tasks(NoTasks::Poll(Duration::ZERO));
    let error = server.tool(task_cancel).build().unwrap_err().to_string();
    assert!(
        error.contains("`task_cancel`: `NoTasks::Poll` needs this name"),
        "{error}"
    );
}
