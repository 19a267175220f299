//! Nothing stalls the hub or its shutdown, and nothing that it started outlives it.

use rustix::process::Signal;
use tokio::io::{AsyncBufReadExt as _, BufReader};

use super::piped::Piped;
use super::processes::Lifeline;
use super::*;
use crate::process::call;

/// A hub whose server has run `before` in a shell, and has answered a call.
async fn hub(before: &str, lifeline: &Lifeline) -> Piped {
    let script = format!("{}\n{before}\n\"$0\" member one act", Lifeline::START);
    let (args, env) = (["-c", &script, FIXTURE], json!({"LIFELINE": lifeline.path}));
    let mut hub = Piped::hub(json!({"command": "sh", "args": args, "env": env}));
    hub.write(call(1, "act", json!({}))).await;
    assert_says(&hub.read().await, "one act");
    hub
}

/// Far more than a pipe and the hub's own queue hold.
const FILL_STDERR: &str = r#"yes "$(printf %0999d 0)" | head -n 4000 >&2"#;

#[tokio::test]
async fn a_full_stderr_stalls_neither_calls_nor_any_ending() {
    for signal in [None, Some(Signal::TERM)] {
        let lifeline = Lifeline::new();
        let mut hub = hub(FILL_STDERR, &lifeline).await;
        match signal {
            Some(signal) => hub.signal(signal),
            None => hub.child.stdin = None,
        }
        assert_eq!(hub.exit_code().await, Some(signal.map_or(0, |_| 130)));
        lifeline.assert_all_end().await;
    }
}

#[tokio::test]
async fn lines_that_stderr_had_no_room_for_are_counted() {
    let lifeline = Lifeline::new();
    let mut hub = hub(FILL_STDERR, &lifeline).await;
    let mut lines = BufReader::new(hub.child.stderr.take().unwrap()).lines();
    loop {
        let line = soon(lines.next_line()).await.unwrap().unwrap();
        if line.contains("dropped") {
            break;
        }
    }
    hub.child.stdin = None;
    lifeline.assert_all_end().await;
}

#[tokio::test]
async fn every_signal_to_stop_ends_the_descendants_too() {
    // Under `nohup`, the hub would inherit that SIGHUP is ignored. A handler is not inherited.
    let _handler = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup()).unwrap();
    for signal in [Signal::HUP, Signal::TERM, Signal::INT] {
        let lifeline = Lifeline::new();
        let mut hub = hub("", &lifeline).await;
        hub.signal(signal);
        assert_eq!(hub.exit_code().await, Some(130), "{signal:?}");
        lifeline.assert_all_end().await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_call_under_nohup_outlives_a_hangup() {
    let stage = super::puppet::Stage::new().await;
    let mut nohup = tokio::process::Command::new("nohup");
    nohup.arg(crate::binaries::binary("toolwright"));
    nohup.args(["call", "slow", "--", FIXTURE]);
    let mut command = Piped::start(nohup.args(stage.arguments()));
    let mut puppet = stage.started().await;
    puppet.answer("server/discover", discovered()).await;
    command.signal(Signal::HUP);
    let tools = json!({"tools": [{"name": "slow"}]});
    puppet.answer("tools/list", tools).await;
    puppet.answer("tools/call", text("done")).await;
    assert_eq!(command.read().await, "done\n");
}

#[tokio::test]
async fn every_request_that_is_piped_in_is_answered_before_the_hub_ends() {
    const CALLS: usize = 3000;
    let mut hub = Piped::hub(json!({"command": FIXTURE, "args": ["showcase"]}));
    let line = |id| format!("{}\n", call(id, "add", json!({"a": 2, "b": 40})));
    hub.write((0..CALLS).map(line).collect::<String>()).await;
    hub.child.stdin = None;
    for _ in 0..CALLS {
        assert_says(&hub.read().await, r#""text":"42""#);
    }
    assert_eq!(
        (hub.read().await, hub.exit_code().await),
        (String::new(), Some(0))
    );
}
