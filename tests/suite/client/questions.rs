//! Questions that are slow, many, unwanted or taken back.

use tokio::sync::oneshot;
use toolwright::Revision::{V2025_11_25, V2026_07_28};
use toolwright::client::{ErrorKind, Question, Reply};

use super::puppet::Puppet;
use super::*;

type Asked = (Question, oneshot::Sender<Reply>);
type Replying = std::pin::Pin<Box<dyn Future<Output = Reply> + Send>>;

/// A handler that hands each question to the test.
fn user() -> (impl Fn(Question) -> Replying + Send + Sync, Heard<Asked>) {
    let (hand_over, asked) = recorder();
    let handler = move |question| {
        let (sender, reply) = oneshot::channel();
        hand_over((question, sender));
        Box::pin(async { reply.await.expect("the handler panics") }) as _
    };
    (handler, asked)
}

fn form(id: impl Into<Value>) -> Value {
    let fields = json!({"name": {"type": "string"}, "age": {"type": "integer", "default": 30}});
    let params = json!({"message": "Who?", "requestedSchema": {"properties": fields}});
    json!({"jsonrpc": "2.0", "id": id.into(), "method": "elicitation/create", "params": params})
}

fn ping(id: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "ping"})
}

/// A paused clock does not run by itself on Windows, where a thread waits on each pipe of a child.
async fn skip_ahead(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
    tokio::time::sleep(MOMENT).await;
}

#[tokio::test]
async fn the_time_that_a_user_takes_does_not_count() {
    for revision in [V2025_11_25, V2026_07_28] {
        let (handler, mut asked) = user();
        let (client, mut server) =
            Puppet::connected(patient().on_question(handler), revision).await;
        let call = start(client.call("a", json!({})));
        let mut request = server.expect("tools/call").await;
        let round = json!({"resultType": "input_required", "inputRequests": {"who": form(1)}});
        let asking = if revision.is_stateless() {
            result(&request, round)
        } else {
            form(1)
        };
        server.send(asking).await;
        let (question, reply) = asked.next().await;
        assert_eq!(question.message(), "Who?");

        skip_ahead(10 * PATIENCE).await;
        reply.send(Reply::accept(json!({"name": "Li"}))).unwrap();

        let mut answer = server.next().await.unwrap();
        if revision.is_stateless() {
            request = answer.clone();
            answer["result"] = request["params"]["inputResponses"]["who"].clone();
        }
        let filled = json!({"action": "accept", "content": {"name": "Li", "age": 30}});
        assert_eq!(answer["result"], filled);
        server.send(result(&request, text("done"))).await;
        assert_eq!(finish(call).await.unwrap().text(), "done");
    }
}

#[tokio::test]
async fn the_clock_runs_again_after_an_answer() {
    let builder = patient().on_question(|_| async { Reply::decline() });
    let (client, mut server) = Puppet::connected(builder, V2025_11_25).await;
    let call = start(client.call("a", json!({})));
    server.expect("tools/call").await;
    server.send(form(1)).await;
    server.next().await;
    for _ in 0..10 {
        skip_ahead(PATIENCE).await;
    }
    assert!(call.is_finished());
    assert_eq!(finish(call).await.unwrap_err().kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn a_question_ends_with_its_call_or_when_it_is_taken_back() {
    let (handler, mut asked) = user();
    let (client, mut server) = Puppet::connected(patient().on_question(handler), V2025_11_25).await;
    let call = start(client.call("a", json!({})));
    server.expect("tools/call").await;

    server.send(form("first")).await;
    let (_, mut reply) = asked.next().await;
    server
        .send(notification("cancelled", json!({"requestId": "first"})))
        .await;
    soon(reply.closed()).await;

    server.send(form("second")).await;
    let (_, mut reply) = asked.next().await;
    call.abort();
    soon(reply.closed()).await;
    server.expect("notifications/cancelled").await;
    assert_eq!(server.next().await.unwrap()["id"], "second");
}

#[tokio::test]
async fn a_handler_that_panics_leaves_no_server_waiting() {
    let (handler, mut asked) = user();
    let (_client, mut server) =
        Puppet::connected(patient().on_question(handler), V2025_11_25).await;
    server.send(form(1)).await;
    drop(asked.next().await);
    assert_eq!(server.next().await.unwrap()["error"]["code"], -32603);
}

#[tokio::test]
async fn a_kind_that_was_not_declared_never_reaches_the_handler() {
    let (handler, mut asked) = user();
    let (_client, mut server) =
        Puppet::connected(patient().on_question(handler), V2025_11_25).await;
    for (id, method, params) in [
        (1, "sampling/createMessage", json!({})),
        (2, "elicitation/create", json!({"mode": "url"})),
        (3, "unheard/of", json!({})),
    ] {
        server
            .send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
            .await;
        assert_eq!(server.next().await.unwrap()["error"]["code"], -32601);
    }
    assert!(asked.so_far().is_empty());
}

#[tokio::test]
async fn declared_kinds_are_answered_in_raw_json() {
    let roots = json!({"roots": [{"uri": "file:///a"}]});
    let given = Reply::raw(roots.clone());
    let builder = patient().capabilities(json!({"roots": {}}));
    let builder = builder.on_question(move |_| std::future::ready(given.clone()));
    let (_client, mut server) = Puppet::connected(builder, V2025_11_25).await;
    server
        .send(json!({"jsonrpc": "2.0", "id": 1, "method": "roots/list"}))
        .await;
    assert_eq!(server.next().await.unwrap()["result"], roots);
}

#[tokio::test]
async fn questions_past_the_limit_are_refused_while_pings_are_answered() {
    let (handler, mut asked) = user();
    let (_client, mut server) =
        Puppet::connected(patient().on_question(handler), V2025_11_25).await;
    for id in 1..=33 {
        server.send(form(id)).await;
    }
    let refusal = server.next().await.unwrap();
    assert_eq!(
        (&refusal["id"], &refusal["error"]["code"]),
        (&json!(33), &json!(-32603))
    );
    server.send(ping("p")).await;
    assert_eq!(server.next().await.unwrap(), result(&ping("p"), json!({})));
    assert_eq!(asked.so_far().len(), 32);
}

#[tokio::test]
async fn calls_side_by_side_on_stdio_each_get_one_question() {
    let builder = patient().capabilities(json!({"elicitation": {}}));
    let (client, mut server) = Puppet::connected(builder, V2025_11_25).await;
    let ((older, mut of_older), (newer, mut of_newer)) = (user(), user());
    start(client.call("a", json!({})).on_question(older));
    server.expect("tools/call").await;
    start(client.call("b", json!({})).on_question(newer));
    server.expect("tools/call").await;
    server.send(form(1)).await;
    let _open = of_newer.next().await;
    server.send(form(2)).await;
    let _open = of_older.next().await;
    assert!(of_newer.so_far().is_empty());
}

#[tokio::test]
async fn rounds_without_end_or_too_wide_are_given_up() {
    let builder = patient().on_question(|_| async { Reply::decline() });
    let (client, mut server) = Puppet::connected(builder, V2026_07_28).await;
    for (width, rounds, complaint) in [(1, 100, "100 rounds"), (33, 1, "32 questions")] {
        let questions: Value = (0..width).map(|key| (key.to_string(), form(key))).collect();
        let call = start(client.call("a", json!({})));
        for _ in 0..rounds {
            let round = json!({"resultType": "input_required", "inputRequests": questions});
            server.answer("tools/call", round).await;
        }
        assert_says(&finish(call).await.unwrap_err(), complaint);
    }
}

#[tokio::test]
async fn taking_a_question_back_and_using_its_id_again_gets_round_no_limit() {
    let (handler, mut asked) = user();
    let (_client, mut server) =
        Puppet::connected(patient().on_question(handler), V2025_11_25).await;
    for id in 0..100 {
        let cancellation = notification("cancelled", json!({"requestId": id}));
        server
            .write(format!(
                "{0}\n{cancellation}\n{0}\n{cancellation}\n{0}\n",
                form(id)
            ))
            .await;
        server.send(ping(&format!("ping {id}"))).await;
        while !server.next().await.unwrap()["id"].is_string() {}
    }
    let open = asked
        .so_far()
        .into_iter()
        .filter(|(_, reply)| !reply.is_closed());
    assert!(open.count() <= 32);
}

#[tokio::test]
async fn the_rounds_of_a_request_share_its_timeout() {
    let builder = patient().on_question(|_| async { Reply::decline() });
    let (client, mut server) = Puppet::connected(builder, V2026_07_28).await;
    let call = start(client.call("a", json!({})).timeout(10 * MOMENT));
    let question = json!({"method": "elicitation/create", "params": {"message": "Again?"}});
    let again = json!({"resultType": "input_required", "inputRequests": {"q": question}});
    while let Some(request) = server.next().await
        && request["method"] == "tools/call"
    {
        tokio::time::sleep(MOMENT).await;
        server.send(result(&request, again.clone())).await;
    }
    assert_says(&finish(call).await.unwrap_err(), "within 0.5 s");
}
