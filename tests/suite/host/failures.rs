use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use toolwright::client::{Client, ErrorKind, Event, HostBuilder, HostError, HostEvent};

use super::*;

/// One tool of each server of the trip: its key, its merged name, and what it answers.
const TOOLS: [(&str, &str, &str); 3] = [
    ("weather", "weather__search", "weather search"),
    ("poi", "poi__search", "poi search"),
    ("note", "note.add", "note note.add"),
];
const MOMENT: Duration = Duration::from_millis(200);

fn approving() -> HostBuilder {
    Host::builder().on_approval(|_| async { true })
}

/// A host that takes a few seconds of silence from this server for a hang.
fn impatient_with(server: &'static str) -> HostBuilder {
    approving().client(move |key| {
        let client = Client::builder().connect_timeout(PATIENCE);
        let client = client.shutdown_grace(MOMENT);
        client.timeout(if key == server { 20 * MOMENT } else { PATIENCE })
    })
}

async fn assert_the_others_answer(host: &Host, failing: &str) {
    for (_, tool, answer) in TOOLS.into_iter().filter(|(key, ..)| *key != failing) {
        assert_eq!(who(host, tool).await, answer, "while {failing} fails");
    }
}

#[track_caller]
fn kind(error: &HostError) -> ErrorKind {
    match error {
        HostError::Failed { error, .. } => error.kind(),
        other => panic!("the call was not made: {other}"),
    }
}

#[tokio::test]
async fn an_internal_error_reaches_the_caller_whole() {
    let scene = Scene::new();
    let host = approving().connect(scene.config(&scene.trip())).await;
    for (key, tool, answer) in TOOLS {
        let error = act(&host, tool, "fail").await.unwrap_err();
        let rpc = error.rpc().unwrap();
        assert_eq!(
            (rpc.code(), rpc.message(), rpc.data()),
            (-32603, "Internal error", Some(&json!("上游超时")))
        );
        assert_the_others_answer(&host, key).await;
        assert_eq!(who(&host, tool).await, answer);
        assert_eq!(scene.count(&format!("{answer} fail")), 1);
        assert_eq!(host.server(key).unwrap().restarts(), 0);
    }
    host.close().await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_killed_server_fails_only_its_own_calls() {
    let scene = Scene::new();
    let builder = approving().without_restarts();
    let host = builder.connect(scene.config(&scene.trip())).await;
    let table = names(&host);
    for (key, tool, answer) in TOOLS {
        let process = host.server(key).unwrap().process_id().unwrap();
        rustix::process::kill_process(pid(process), rustix::process::Signal::KILL).unwrap();
        let down = status(&host, key, |status| !status.is_up()).await;
        assert_eq!(down.process_id(), None);

        let error = act(&host, tool, "").await.unwrap_err().to_string();
        let expected = format!("server `{key}` is down: ");
        assert!(
            error.starts_with(&expected) && error.contains("SIGKILL"),
            "{error}"
        );
        assert_the_others_answer(&host, key).await;
        assert_eq!(names(&host), table);
        assert_eq!(scene.count(&format!("{key} started")), 1);

        let up = soon(host.restart(key)).await.unwrap();
        assert_ne!(up.process_id().unwrap(), process);
        assert_eq!(who(&host, tool).await, answer);
    }
    host.close().await;
}

async fn hang((key, tool, answer): (&'static str, &str, &str)) {
    let scene = Scene::new();
    let host = impatient_with(key)
        .connect(scene.config(&scene.trip()))
        .await;
    let before = status(&host, key, ServerStatus::is_up).await;
    let call = tokio::spawn(act(&host, tool, "hang").into_future());
    scene.recorded(&format!("{answer} hang")).await;
    assert_the_others_answer(&host, key).await;
    assert_eq!(
        kind(&soon(call).await.unwrap().unwrap_err()),
        ErrorKind::Timeout
    );
    assert_the_others_answer(&host, key).await;

    let is_back = |now: &ServerStatus| now.is_up() && now.restarts() > before.restarts();
    let after = status(&host, key, is_back).await;
    assert!(
        after.last_error().unwrap().contains("did not answer"),
        "{after:?}"
    );
    #[cfg(unix)]
    assert!(!is_running(before.process_id().unwrap()));
    assert_eq!(
        act(&host, tool, "").timeout(PATIENCE).await.unwrap().text(),
        answer
    );
    assert_eq!(scene.count(&format!("{answer} hang")), 1);
    host.close().await;
}

#[tokio::test]
async fn a_hung_server_fails_only_its_own_calls_and_is_restarted() {
    tokio::join!(hang(TOOLS[0]), hang(TOOLS[1]), hang(TOOLS[2]));
}

#[tokio::test]
async fn a_slow_tool_does_not_cost_its_server_its_life() {
    let scene = Scene::new();
    let host = Host::connect(scene.config(&[("a", scene.member("a run"))])).await;
    let slow = host.call("run", order("wait", "never")).timeout(MOMENT);
    assert_eq!(kind(&slow.await.unwrap_err()), ErrorKind::Timeout);
    host.call("run", order("offer", "more")).await.unwrap();
    until(|| host.tool("more").is_some()).await;
    assert_eq!(scene.count("a started"), 1);
    host.close().await;
}

#[tokio::test]
async fn a_busy_server_is_spared_while_its_caller_still_waits() {
    let scene = Arc::new(Scene::new());
    let (journal, cancellations) = (scene.clone(), Arc::new(AtomicUsize::new(0)));
    let builder = approving().client(move |_| {
        let (journal, cancellations) = (journal.clone(), cancellations.clone());
        let client = Client::builder()
            .connect_timeout(PATIENCE)
            .timeout(20 * MOMENT);
        // The first is of the impatient call, and the second of the host's own look.
        client.on_wire(move |_, message| {
            if message.contains("cancelled") && cancellations.fetch_add(1, Ordering::SeqCst) == 1 {
                journal.record("looked dead");
            }
        })
    });
    let member = scene.member_with("note list add", "ERA", "handshake");
    let host = builder.connect(scene.config(&[("note", member)])).await;
    let write = host
        .call("add", order("be busy", "looked dead"))
        .timeout(PATIENCE);
    let write = tokio::spawn(write.into_future());
    scene.recorded("note add be busy").await;
    act(&host, "list", "").timeout(MOMENT).await.unwrap_err();
    assert_eq!(soon(write).await.unwrap().unwrap().text(), "note add");
    assert_eq!(host.server("note").unwrap().last_error(), None);
    host.close().await;
}

#[tokio::test]
async fn a_write_that_crashes_its_server_is_not_retried() {
    let scene = Scene::new();
    let host = approving().connect(scene.config(&scene.trip())).await;
    let error = act(&host, "note.add", "crash").await.unwrap_err();
    assert_eq!(kind(&error), ErrorKind::Closed);
    assert!(error.to_string().contains("out of luck"), "{error}");
    status(&host, "note", |now| now.is_up() && now.restarts() == 1).await;
    assert_eq!(who(&host, "note.add").await, "note note.add");
    assert_eq!(scene.count("note note.add crash"), 1);
    host.close().await;
}

#[tokio::test]
async fn babble_is_skipped_and_reported() {
    let scene = Scene::new();
    let builder = approving();
    let junk = Arc::new(AtomicUsize::new(0));
    let counted = junk.clone();
    let builder = builder.on_event(move |event| {
        if matches!(event, HostEvent::Server { server, event: Event::Junk(_), .. } if server == "poi") {
            counted.fetch_add(1, Ordering::SeqCst);
        }
    });
    let host = builder.connect(scene.config(&scene.trip())).await;
    let output = act(&host, "poi__search", "babble").await.unwrap();
    assert_eq!(output.text(), "poi search");
    assert_eq!(junk.load(Ordering::SeqCst), 2000);
    assert_the_others_answer(&host, "poi").await;
    host.close().await;
}

#[tokio::test]
async fn servers_that_cannot_start_say_why_and_leave_the_others_alone() {
    let scene = Scene::new();
    let config = scene.config(&[
        ("old", json!({"type": "gopher", "command": "old"})),
        ("absent", json!({"command": scene.path("no-such-program")})),
        ("mute", scene.member_with("mute search", "AFTER", "never")),
        ("fine", scene.member("fine search")),
    ]);
    let builder = Host::builder().client(|key| match key {
        "mute" => Client::builder().timeout(MOMENT).shutdown_grace(MOMENT),
        _ => Client::builder(),
    });
    let host = soon(builder.connect(config)).await;
    assert_eq!(who(&host, "search").await, "fine search");
    for (key, cause) in [
        ("old", "servers.json:2:"),
        ("absent", "cannot start"),
        ("mute", "did not answer"),
    ] {
        let status = host.server(key).unwrap();
        assert!(
            !status.is_up() && status.last_error().unwrap().contains(cause),
            "{status:?}"
        );
    }
    assert!(!soon(host.restart("old")).await.unwrap().is_up());
    host.close().await;
}

#[tokio::test]
async fn restarts_back_off_until_the_server_is_mended() {
    let scene = Scene::new();
    std::fs::write(scene.path("broken"), "").unwrap();
    let config = scene.config(&[
        (
            "flaky",
            scene.member_with("flaky search", "BROKEN", json!(scene.path("broken"))),
        ),
        ("fine", scene.member("fine search")),
    ]);
    let attempts = Arc::new(Mutex::new(Vec::new()));
    let noted = attempts.clone();
    let builder = Host::builder()
        .backoff(MOMENT, PATIENCE)
        .client(move |key| {
            noted
                .lock()
                .unwrap()
                .extend((key == "flaky").then(Instant::now));
            Client::builder()
        });
    let host = builder.connect(config).await;
    let down = status(&host, "flaky", |status| status.restarts() >= 3).await;
    assert!(
        down.last_error()
            .unwrap()
            .contains("the database is missing"),
        "{down:?}"
    );
    let attempts = attempts.lock().unwrap().clone();
    for (pair, factor) in attempts.windows(2).zip([1, 2, 4]) {
        assert!(pair[1] - pair[0] >= MOMENT * factor, "{attempts:?}");
    }

    std::fs::remove_file(scene.path("broken")).unwrap();
    status(&host, "flaky", ServerStatus::is_up).await;
    assert_eq!(names(&host), ["flaky__search", "search"]);
    host.close().await;
}

#[tokio::test]
async fn a_server_at_a_url_is_found_down_when_a_call_fails() {
    use tokio::io::AsyncBufReadExt as _;

    let mut command = tokio::process::Command::from(crate::process::fixture("showcase-http"));
    let mut remote = command.kill_on_drop(true).spawn().unwrap();
    let mut lines = tokio::io::BufReader::new(remote.stdout.take().unwrap()).lines();
    let url = soon(lines.next_line()).await.unwrap().unwrap();
    let scene = Scene::new();
    let config = scene.config(&[
        ("remote", json!({"url": url})),
        ("a", scene.member("a run")),
    ]);
    let host = Host::builder().without_restarts().connect(config).await;
    let add = || host.call("add", json!({"a": 2, "b": 40}));
    assert_eq!(add().await.unwrap().text(), "42");

    remote.kill().await.unwrap();
    add().await.unwrap_err();
    status(&host, "remote", |status| !status.is_up()).await;
    assert!(matches!(add().await, Err(HostError::Down { .. })));
    assert_eq!(who(&host, "run").await, "a run");
    host.close().await;
}

#[cfg(unix)]
#[tokio::test]
async fn no_process_outlives_a_host_that_is_closed_or_dropped() {
    let scene = Scene::new();
    let processes = |host: &Host| -> Vec<u32> {
        host.servers()
            .iter()
            .map(|status| status.process_id().unwrap())
            .collect()
    };
    let host = Host::connect(scene.config(&scene.trip())).await;
    let closed = processes(&host);
    host.close().await;
    assert!(!closed.into_iter().any(is_running));
    let error = act(&host, "forecast", "").await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "server `weather` is down: the host is closed"
    );
    assert_eq!(soon(host.restart("weather")).await, None);

    let dropped = processes(&Host::connect(scene.config(&scene.trip())).await);
    until(|| !dropped.iter().copied().any(is_running)).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_is_still_starting_is_waited_for_on_a_restart_and_at_the_end() {
    let scene = Scene::new();
    let processes = || -> Vec<u32> {
        let journal = std::fs::read_to_string(scene.path("journal")).unwrap_or_default();
        let id = |line: &str| line.strip_prefix("process ")?.parse().ok();
        journal.lines().filter_map(id).collect()
    };
    let config = scene.config(&[("mute", scene.member_with("mute a", "AFTER", "never"))]);
    let builder = Host::builder().client(|_| Client::builder().shutdown_grace(4 * MOMENT));
    let host = builder.startup_wait(MOMENT).connect(config).await;
    until(|| processes().len() == 1).await;

    tokio::select! {
        outcome = host.restart("mute") => panic!("{outcome:?}"),
        () = until(|| processes().len() == 2) => assert!(!is_running(processes()[0])),
    }
    host.close().await;
    assert!(!is_running(processes()[1]));
}
