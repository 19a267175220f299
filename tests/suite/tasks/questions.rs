//! Questions before a task, and inside it.

use std::time::Duration;

use super::lab::{keys, yes};
use super::*;

on_both_stores! {
    async fn two_questions_are_open_at_once_and_no_key_comes_twice(store: Store) {
        let (_, [first, second]) = store.clients(|server| server);
        let id = first.begin("ship").await;
        let asking = second.reaches(&id, "input_required").await;
        assert_eq!(keys(&asking), ["question-1", "wrap"]);
        assert!(!asking.to_string().contains("toolwright"), "{asking}");

        let misfit = second.update(&id, json!({"wrap": {"action": "maybe"}})).await;
        assert!(misfit.unwrap_err().message().contains(r#""wrap""#));
        second.update(&id, json!({"wrap": yes(true), "other": 7})).await.unwrap();
        assert_eq!(keys(&first.about("get", &id).await.unwrap()), ["question-1"]);

        let address = json!({"action": "accept", "content": {"street": "a", "city": "杭州"}});
        second.update(&id, json!({"wrap": yes(false), "question-1": address})).await.unwrap();
        second.until(&id, |task| keys(task) == ["wrap-2"]).await;
        first.update(&id, json!({"wrap": yes(true), "wrap-2": yes(false)})).await.unwrap();
        let done = second.reaches(&id, "completed").await;
        assert_eq!(done["result"]["content"][0]["text"], "杭州 true false");
    }

    async fn a_question_that_the_handler_drops_is_taken_down(store: Store) {
        let (lab, [first, second]) = store.clients(|server| server);
        let id = first.begin("offer").await;
        second.until(&id, |task| keys(task) == ["when"]).await;
        lab.open();
        second.until(&id, |task| keys(task) == ["when-2"]).await;
        second.update(&id, json!({"when": yes(false), "when-2": yes(true)})).await.unwrap();
        assert_eq!(second.reaches(&id, "completed").await["result"]["content"][0]["text"], "true");
    }

    async fn a_confirmation_comes_before_the_task(store: Store) {
        let (lab, [client, _]) = store.clients(|server| server);
        lab.open();
        assert!(client.will_decline().call("restore", json!({})).await.unwrap().is_error());
        client.will_confirm().will_confirm().will_decline();
        assert_eq!(client.call("restore", json!({})).await.unwrap().text(), "true false None");
        lab.sees(&["began", "ended"]).await;
        use Outcome::*;
        lab.reports(&[InputRequired, ToolError, InputRequired, TaskStarted, Success]).await;
    }

    async fn a_manual_start_leaves_the_quick_case_a_call(store: Store) {
        let (lab, [client, _]) = store.clients(|server| server);
        client.will_decline().will_confirm();
        for result in ["quick", "thorough"] {
            assert_eq!(client.call("search", json!({})).await.unwrap().text(), result);
        }
        use Outcome::*;
        lab.reports(&[InputRequired, Success, InputRequired, TaskStarted, Success]).await;
    }

    async fn a_question_that_nobody_answers_times_out(store: Store) {
        let (_, [client, _]) = store.clients(|it| it.question_timeout(Duration::from_millis(50)));
        let done = client.reaches(&client.begin("offer").await, "completed").await;
        assert_eq!(done["result"]["content"][0]["text"], "The question was not answered in time.");
    }

    async fn a_client_that_cannot_be_asked_is_told_so_before_and_in_a_task(store: Store) {
        let [server, _] = store.replicas(&Lab::default(), |server| server);
        let only_tasks = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
        let client = TestClient::builder().capabilities(only_tasks).connect(server);
        for tool in ["restore", "offer"] {
            assert_eq!(client.call(tool, json!({})).await.unwrap_err().code(), -32021);
        }
    }
}
