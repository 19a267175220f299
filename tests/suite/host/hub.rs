use std::sync::{Arc, Mutex};

use toolwright::Revision;
use toolwright::client::{Client, ClientBuilder, Event, Transport};
use toolwright_tests::member::odd_listing;

use super::*;
use crate::binaries::binary;

/// A revision of each era, for the host in front.
pub const FRONTS: [Revision; 2] = [Revision::V2025_11_25, Revision::V2026_07_28];
/// The keys of a server of each era behind.
pub const BEHIND: [&str; 2] = ["old", "new"];

pub fn pairings() -> impl Iterator<Item = (Revision, &'static str)> {
    (FRONTS.into_iter()).flat_map(|front| BEHIND.map(|key| (front, key)))
}

pub fn hub(config: PathBuf) -> Transport {
    Transport::command(binary("toolwright"))
        .args(["hub", "--startup-wait", "90", "--config"])
        .arg(config)
}

/// A hub of the servers `old` and `new`, each with the tools `add` and `odd`.
pub fn hub_of_both_eras(scene: &Scene) -> Transport {
    hub(scene.save(&[
        ("old", scene.member_with("old add odd", "ERA", "handshake")),
        ("new", scene.member("new add odd")),
    ]))
}

pub fn front(revision: Revision) -> ClientBuilder {
    Client::builder().revision(revision).timeout(PATIENCE)
}

async fn listed(client: &Client) -> Vec<String> {
    let tools = client.tools().await.unwrap();
    tools.iter().map(|tool| tool.name().into()).collect()
}

#[tokio::test]
async fn the_hub_serves_the_merged_table_in_every_revision() {
    for &revision in Revision::ALL {
        let scene = Scene::new();
        let client = front(revision)
            .connect(hub(scene.save(&scene.trip())))
            .await
            .unwrap();
        assert_eq!(
            listed(&client).await,
            ["weather__search", "forecast", "poi__search", "note.add"]
        );
        for (tool, answer) in [("poi__search", "poi search"), ("note.add", "note note.add")] {
            assert_eq!(client.call(tool, json!({})).await.unwrap().text(), answer);
        }
        assert!(client.close().await.is_clean(), "{revision}");
    }
}

#[tokio::test]
async fn listings_and_results_pass_whole() {
    for revision in FRONTS {
        let scene = Scene::new();
        let client = front(revision)
            .connect(hub_of_both_eras(&scene))
            .await
            .unwrap();
        let mut expected = odd_listing();
        expected["name"] = "new__odd".into();
        expected["description"] = "odd of new".into();
        // Before 2026-07-28, clients lose the whole list over an output that is no object.
        if !revision.is_stateless() {
            expected.as_object_mut().unwrap().remove("outputSchema");
        }
        assert_eq!(client.tools().await.unwrap()[3].as_json(), &expected);

        for tool in ["old__odd", "new__odd"] {
            let echo = json!({"城市": [1.5, null]});
            let output = client.call(tool, json!({"echo": echo})).await.unwrap();
            assert_eq!(
                (output.text(), output.structured()),
                ("odd".into(), Some(echo))
            );
            assert_eq!(output.meta("example.com/cost"), Some(&json!(3)));
        }
        client.close().await;
    }
}

#[tokio::test]
async fn errors_progress_and_cancellation_pass_in_every_pairing() {
    for (revision, key) in pairings() {
        let scene = Scene::new();
        let client = front(revision)
            .connect(hub_of_both_eras(&scene))
            .await
            .unwrap();
        let call = |act| client.call(&format!("{key}__add"), order(act, "never"));

        let described = call("describe")
            .meta("traceparent", "00-1")
            .await
            .unwrap()
            .text();
        let behind = FRONTS[usize::from(key == "new")];
        let forms = key == "old";
        assert_eq!(described, format!("{behind} {forms} \"00-1\""));

        for (act, code, message, data) in [
            ("fail", -32603, "Internal error", json!("上游超时")),
            ("odd error", 4711, "Over quota", json!({"retry": [1, "分"]})),
        ] {
            let error = call(act).await.unwrap_err();
            let rpc = error.rpc().unwrap();
            assert_eq!(
                (rpc.code(), rpc.message(), rpc.data()),
                (code, message, Some(&data))
            );
        }
        let refused = call("refuse").await.unwrap();
        assert_eq!(
            (refused.is_error(), refused.text()),
            (true, "no such city".into())
        );

        let reports = Arc::new(Mutex::new(Vec::new()));
        let heard = reports.clone();
        let counting = call("count").on_progress(move |report| heard.lock().unwrap().push(report));
        counting.await.unwrap();
        let reports = reports.lock().unwrap().clone();
        let last = reports.last().unwrap();
        assert_eq!(reports[0].done(), 1.0);
        assert_eq!(
            (last.done(), last.total(), last.message()),
            (3.0, Some(3.0), Some("counting"))
        );

        let waiting = tokio::spawn(call("wait").into_future());
        scene.recorded(&format!("{key} add wait")).await;
        waiting.abort();
        scene.recorded("dropped").await;
        client.close().await;
    }
}

#[tokio::test]
async fn list_changes_pass_in_every_pairing() {
    for revision in FRONTS {
        let scene = Scene::new();
        let (changed, mut changes) = tokio::sync::mpsc::unbounded_channel();
        let builder = front(revision).on_event(move |event| {
            if event == Event::ToolsChanged {
                _ = changed.send(());
            }
        });
        let client = builder.connect(hub_of_both_eras(&scene)).await.unwrap();
        for (tool, act, extra) in [
            ("old__add", "offer", &["more"][..]),
            ("new__add", "offer", &["more", "new__more"]),
            ("old__add", "withdraw", &["new__more"]),
            ("new__add", "withdraw", &[]),
        ] {
            client.call(tool, order(act, "more")).await.unwrap();
            soon(changes.recv()).await;
            let mut more = listed(&client).await;
            more.retain(|name| name.ends_with("more"));
            assert_eq!(more, *extra, "{revision} {tool} {act}");
        }
        client.close().await;
    }
}

#[tokio::test]
async fn a_crash_behind_the_hub_fails_one_call_with_its_cause() {
    let scene = Scene::new();
    let client = front(Revision::LATEST)
        .connect(hub_of_both_eras(&scene))
        .await
        .unwrap();
    let error = client
        .call("old__add", order("crash", ""))
        .await
        .unwrap_err();
    let rpc = error.rpc().unwrap();
    let cause = rpc.data().unwrap().as_str().unwrap();
    assert_eq!(rpc.code(), -32603);
    assert!(
        cause.starts_with("server `old`: ") && cause.contains("out of luck"),
        "{cause}"
    );
    assert_eq!(
        client.call("new__add", json!({})).await.unwrap().text(),
        "new add"
    );
    until(|| scene.count("old started") == 2).await;
    assert_eq!(scene.count("old add crash"), 1);
    client.close().await;
}

#[tokio::test]
async fn a_hub_named_in_its_own_file_does_not_multiply() {
    let scene = Arc::new(Scene::new());
    let args = json!(["hub", "--config", scene.path("servers.json")]);
    let itself = json!({"command": binary("toolwright"), "args": args});
    let config = scene.save(&[("hub", itself), ("a", scene.member("a run"))]);
    let journal = scene.clone();
    let builder = front(Revision::LATEST).on_event(move |event| {
        if matches!(event, Event::Stderr(line) if line.contains("a file of its own")) {
            journal.record("explained");
        }
    });
    let client = builder.connect(hub(config)).await.unwrap();
    assert_eq!(listed(&client).await, ["run"]);
    scene.recorded("explained").await;
    assert_eq!(scene.count("a started"), 1);
    client.close().await;
}

#[test]
fn a_file_that_cannot_be_understood_stops_the_hub() {
    let scene = Scene::new();
    std::fs::write(scene.path("bad.json"), "{\n  \"mcpServers\": {").unwrap();
    let mut command = std::process::Command::new(binary("toolwright"));
    let ended = command
        .args(["hub", "--config"])
        .arg(scene.path("bad.json"))
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&ended.stderr);
    assert_eq!((ended.status.code(), ended.stdout.len()), (Some(5), 0));
    assert!(stderr.contains("bad.json:2:"), "{stderr}");
}
