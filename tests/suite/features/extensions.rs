use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use toolwright::client::{Client, Transport};
use toolwright::{Caller, EntryKind, NoArguments, Outcome, ProtocolExtension};

use super::*;
use crate::http::served::serve;

const ID: &str = "com.example/index";

#[toolwright::data]
struct Rebuild {
    folder: String,
    #[schemars(range(min = 1, max = 9))]
    depth: Option<u8>,
}

fn index() -> ProtocolExtension {
    ProtocolExtension::new(ID)
        .settings(json!({"incremental": true}))
        .method("index/rebuild", |_, params: Rebuild| async { Ok(params) })
}

fn problems(server: ServerBuilder) -> Vec<String> {
    let error = server.build().unwrap_err();
    error.problems().map(String::from).collect()
}

#[tokio::test]
async fn it_is_declared_and_answers_any_client_on_http() {
    let served = serve(server!().extension(index()));
    for &revision in Revision::ALL {
        let url = Transport::url(format!("http://{}/mcp", served.address));
        let client = Client::builder().revision(revision).connect(url);
        let client = client.await.unwrap();
        assert_eq!(
            client.server_capabilities()["extensions"],
            json!({ID: {"incremental": true}})
        );
        let result = client.request("index/rebuild", json!({"folder": "文档"}));
        let result = result.await.unwrap();
        assert_eq!(result["folder"], "文档");
        assert_eq!(result["resultType"] == "complete", revision == V2026_07_28);

        for (method, code) in [("index/rebuild", -32602), ("index/drop", -32601)] {
            let error = client.request(method, json!({})).await.unwrap_err();
            assert_eq!(error.rpc().unwrap().code(), code);
        }
    }
}

#[tokio::test]
async fn a_server_without_extensions_declares_none() {
    let client = TestClient::new(server!());
    let found = client.request("server/discover", json!({})).await.unwrap();
    assert_eq!(found["capabilities"].get("extensions"), None);
}

#[tokio::test]
async fn params_are_checked_as_arguments_are() {
    for revision in BOTH_ERAS {
        let client = connect(revision, server!().extension(index()));
        let rebuild = async |params| client.request("index/rebuild", params).await;
        let coerced = rebuild(json!({"folder": "a", "depth": "5"})).await.unwrap();
        assert_eq!(coerced["depth"], 5);

        let refusal = rebuild(json!({"depth": 10})).await.unwrap_err();
        assert_eq!(refusal.code(), RpcError::INVALID_PARAMS);
        for fault in ["folder: required", "depth: expected an integer from 1 to 9"] {
            assert!(refusal.message().contains(fault), "{refusal}");
        }
    }
}

#[tokio::test]
async fn params_may_have_the_names_that_the_protocol_uses_and_never_hold_its_meta() {
    let echo = |_, params: BTreeMap<String, Value>| async move { Ok(json!({"got": params})) };
    let server = server!().extension(ProtocolExtension::new(ID).method("index/echo", echo));
    let params = json!({"name": 1, "uri": [], "arguments": "a", "cursor": {}, "\"": null});
    let client = TestClient::new(server);
    let result = client.request("index/echo", params.clone()).await.unwrap();
    assert_eq!(result["got"], params);
}

#[tokio::test]
async fn a_result_is_an_object_whatever_the_handler_does() {
    #[toolwright::data]
    struct Give {
        result: Value,
    }
    let extension = ProtocolExtension::new(ID)
        .method("index/give", |_, Give { result }| async { Ok(result) })
        .method("index/rest", |_, _: NoArguments| async { Ok(()) })
        .method("index/panic", |_, _: NoArguments| async {
            None::<()>.map(Ok).expect("a mistake")
        });
    for revision in BOTH_ERAS {
        let client = connect(revision, server!().extension(extension.clone()));
        let give = async |result| {
            client
                .request("index/give", json!({"result": result}))
                .await
        };
        let panicked = client.request("index/panic", json!({})).await;
        assert_eq!(panicked.unwrap_err().code(), RpcError::INTERNAL_ERROR);
        let listed = give(json!([1])).await;
        assert_eq!(listed.unwrap_err().code(), RpcError::INTERNAL_ERROR);
        let rested = client.request("index/rest", json!({})).await;
        assert!(rested.unwrap().is_object());

        let own = json!({"resultType": "task", "ttlMs": 5, "_meta": {"com.example/a": 1}});
        let result = give(own).await.unwrap();
        let expected = match revision {
            V2026_07_28 => json!(["complete", 5, 1]),
            _ => json!([null, null, 1]),
        };
        let meta = &result["_meta"]["com.example/a"];
        assert_eq!(
            json!([result["resultType"], result["ttlMs"], meta]),
            expected
        );
    }
}

#[tokio::test]
async fn a_list_comes_in_pages() {
    let files = |_, _: NoArguments| async { Ok(vec!["a", "b", "c"]) };
    let extension = ProtocolExtension::new(ID).list("index/list", "files", files);
    for revision in BOTH_ERAS {
        let server = server!().extension(extension.clone()).page_size(2);
        let client = connect(revision, server);
        let list = async |params| client.request("index/list", params).await;
        let first = list(json!({})).await.unwrap();
        assert_eq!(first["files"], json!(["a", "b"]));
        assert_eq!(first["cacheScope"] == "private", revision == V2026_07_28);
        let last = list(json!({"cursor": first["nextCursor"]})).await.unwrap();
        assert_eq!(
            (&last["files"], last.get("nextCursor")),
            (&json!(["c"]), None)
        );
        let refusal = list(json!({"cursor": "made up"})).await.unwrap_err();
        assert_eq!(refusal.code(), RpcError::INVALID_PARAMS);
    }
}

#[tokio::test(start_paused = true)]
async fn a_method_holds_a_slot_until_it_is_cancelled_and_each_end_is_reported() {
    for revision in BOTH_ERAS {
        let ((start, mut started), (end, mut ended)) = (unbounded_channel(), unbounded_channel());
        let wait = |ctx: Ctx, _: NoArguments| async move {
            ctx.state::<UnboundedSender<()>>()?.send(())?;
            std::future::pending::<Result<()>>().await
        };
        let server = server!()
            .state::<UnboundedSender<()>>(start)
            .extension(index().method("index/wait", wait))
            .max_calls_in_flight(1)
            .on_finished(move |done| {
                if let Some(method) = done.method().and_then(|it| it.strip_prefix("index/")) {
                    _ = end.send((method.to_owned(), done.outcome()));
                }
            });
        let client = connect(revision, server);
        let rebuild = || client.request("index/rebuild", json!({"folder": "a"}));
        tokio::select! {
            _ = client.request("index/wait", json!({})) => unreachable!(),
            refused = async { started.recv().await; rebuild().await } => {
                assert!(refused.unwrap_err().message().starts_with("Server busy"));
            }
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
        rebuild().await.unwrap();
        for (method, outcome) in [
            ("rebuild", Outcome::Refused),
            ("wait", Outcome::Cancelled),
            ("rebuild", Outcome::Success),
        ] {
            assert_eq!(ended.recv().await.unwrap(), (method.into(), outcome));
        }
    }
}

#[tokio::test]
async fn a_merged_extension_has_the_state_error_maps_and_rules_of_its_group() {
    let parse = |ctx: Ctx, _: NoArguments| async move {
        Ok(json!({"number": ctx.state::<&str>()?.parse::<u8>()?}))
    };
    let group = server!()
        .state("inner")
        .extension(ProtocolExtension::new(ID).method("index/parse", parse))
        .map_error(|_: &std::num::ParseIntError| Some(Error::tool("No number.")))
        .visible(|ctx, entry| {
            assert!(entry.kind() == EntryKind::Method && !entry.is_read_only());
            ctx.caller().is_some()
        });
    let server = server!().state("7").merge(group).build().unwrap();
    let ask = async |client: TestClient| client.request("index/parse", json!({})).await;

    let ann = TestClient::builder().caller(Caller::new("ann"));
    let refusal = ask(ann.connect(&server)).await.unwrap_err();
    assert_eq!((refusal.code(), refusal.message()), (-32602, "No number."));
    let hidden = ask(TestClient::new(&server)).await.unwrap_err();
    let absent = ask(TestClient::new(server!())).await.unwrap_err();
    assert_eq!(hidden.to_string(), absent.to_string());
}

#[test]
fn the_build_names_every_mistake() {
    let adding = |id: &str, method: &str| {
        ProtocolExtension::new(id).method(method, |_, _: NoArguments| async { Ok(()) })
    };
    for (extension, problem) in [
        (
            adding("index", "a/b"),
            "an identifier is a prefix and a name",
        ),
        (adding("a.b/c", "tools/call"), "belongs to the protocol"),
        (adding("a.b/c", "tasks/get"), "belongs to the protocol"),
        (
            adding("a.b/c", "notifications/x"),
            "belongs to the protocol",
        ),
        (adding("a.b/c", "a b"), "visible ASCII"),
        (
            adding("a.b/c", "index/rebuild"),
            "the extension `com.example/index`",
        ),
        (adding("a.b/c", "a/b").settings(json!(1)), "a JSON object"),
        (adding(ID, "a/b"), "with other settings"),
    ] {
        let found = problems(server!().extension(index()).extension(extension));
        assert!(found.len() == 1 && found[0].contains(problem), "{found:?}");
    }

    let shared = index();
    let twice = server!().extension(shared.clone()).extension(shared);
    twice.build().unwrap();
}
