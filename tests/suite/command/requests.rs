//! `read` and `prompt`, answers from the command line, tasks, and completions.

use serde_json::json;

use super::{Exits, FIXTURE, against, assert_has, toolwright};

const ERAS: [&str; 2] = ["--revision 2025-11-25", "--revision 2026-07-28"];

#[test]
fn read_prints_text_describes_bytes_and_saves_either() {
    let folder = tempfile::tempdir().unwrap();
    for era in ERAS {
        let read = |words: &str| against("everything", &format!("read {words} {era}"));
        assert_eq!(
            read("test://watched-resource").exits(0).stdout,
            "Watched.\n"
        );
        assert_has(
            &read("test://static-binary").exits(0).stdout,
            &["image/png", " bytes"],
        );
        let json = read("test://watched-resource --json").exits(0).json();
        assert_eq!(json["contents"][0]["text"], "Watched.");
        assert_has(
            &read("test://nowhere").exits(3).stderr,
            &["Resource not found"],
        );

        read("test://static-binary --output saved")
            .current_dir(&folder)
            .exits(0);
        assert!(
            std::fs::read(folder.path().join("saved"))
                .unwrap()
                .starts_with(b"\x89PNG\r\n")
        );
        read("test://static-binary --output absent/saved")
            .current_dir(&folder)
            .exits(5);
    }
}

#[test]
fn prompt_prints_each_message_with_its_role() {
    let prompt = |words: &str| against("everything", &format!("prompt {words}"));
    let printed = prompt("code_review code=007 tone=kind").exits(0);
    assert_eq!(printed.stdout, "user: Review this plain code:\n007\n");
    assert_has(
        &printed.stderr,
        &["no argument \"tone\"; the prompt takes: code, "],
    );
    assert_has(
        &prompt("show_every_block").exits(0).stdout,
        &["assistant: [image, image/png"],
    );
    assert_eq!(
        prompt("code_review code=1 --json").exits(0).json()["messages"][0]["role"],
        "user"
    );
    assert_has(
        &prompt("code_reveiw").exits(2).stderr,
        &["the prompts are: code_review, "],
    );
    assert_has(
        &prompt("code_review code=1 code=2").exits(2).stderr,
        &["twice"],
    );
    assert_has(&prompt("code_review").exits(3).stderr, &["code"]);
}

#[test]
fn a_file_of_several_servers_needs_one_to_be_chosen() {
    let (folder, entry) = (
        tempfile::tempdir().unwrap(),
        json!({"command": FIXTURE, "args": ["everything"]}),
    );
    std::fs::write(
        folder.path().join("two.json"),
        json!({"servers": {"a": entry, "b": entry}}).to_string(),
    )
    .unwrap();
    let read = |more| toolwright(&format!("read test://static-text --config two.json {more}"));
    assert_has(
        &read("").current_dir(&folder).exits(2).stderr,
        &["--server: a, b"],
    );
    read("--server b").current_dir(&folder).exits(0);
}

#[test]
fn a_script_confirms_with_yes_and_fills_in_forms_in_any_order() {
    for era in ERAS {
        let call = |words: &str| against("everything", &format!("call {words} {era}"));
        let booked = against(
            "showcase",
            &format!("call reserve restaurant=x --yes {era}"),
        )
        .exits(0);
        assert_has(&booked.stderr, &["answered: Book x for 2?"]);

        let rounds = "test_input_required_result_multi_round";
        let answers = r#"--answer {"size":1} --answer {"color":"red"} --answer {"name":"Ada"}"#;
        let printed = call(&format!("{rounds} {answers}")).exits(0);
        assert_eq!(printed.stdout, "Hello, Ada! Your color: red.\n");
        assert_has(&printed.stderr, &["no form took the --answer with: size"]);

        let printed = call(&format!("{rounds} --yes")).exits(0);
        assert_has(
            &printed.stderr,
            &["cancelled", "--answer takes a JSON object with: name"],
        );
        assert_eq!(call("open_page --yes").exits(0).stdout, "false\n");
        assert_eq!(call("open_page --answer {}").exits(0).stdout, "true\n");

        let both = call(r#"multi_input --yes --answer {"name":"Ada"}"#).exits(0);
        assert_eq!(both.stdout, "Some(\"Ada\"): true\n");
    }
    assert_has(
        &against("showcase", "call add --answer yes").exits(2).stderr,
        &["a JSON object"],
    );
}

#[test]
fn json_has_the_whole_result_and_a_broken_output_schema_is_warned_of() {
    let json = against("everything", "call every_block --json")
        .exits(0)
        .json();
    assert_eq!(json["_meta"], json!({"com.example/team": "blocks"}));
    let printed = against("misdescribed", "call count").exits(0);
    assert_has(
        &printed.stderr,
        &["does not fit its output schema", "count: expected a number"],
    );
}

#[test]
fn a_task_shows_its_status_and_a_timeout_names_its_option() {
    let printed = against("jobs", "call pack --yes").exits(0);
    assert_eq!(printed.stdout, "wrapped: true\n");
    assert_has(&printed.stderr, &["has begun", "status: packing"]);

    // On a busy machine, the time may run out while it is still starting.
    let late = against("everything", "call slow_compute seconds=200 --timeout 1")
        .output()
        .unwrap();
    assert_has(
        &String::from_utf8_lossy(&late.stderr),
        &["within 1 s", "--timeout SECONDS"],
    );
}

#[cfg(unix)]
#[test]
fn an_interrupt_cancels_the_task() {
    use std::io::{BufRead as _, BufReader};

    let mut call = against("everything", "call slow_compute seconds=200 --trace");
    let mut child = call.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut trace = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    trace.find(|line| line.contains("has begun")).unwrap();
    let id = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(id, rustix::process::Signal::INT).unwrap();
    assert_has(&trace.collect::<String>(), &["tasks/cancel", "interrupted"]);
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = toolwright(&format!("completions {shell}")).exits(0).stdout;
        assert_has(&script, &["prompt", "answer-wait"]);
    }
    toolwright("completions cmd").exits(2);
}
