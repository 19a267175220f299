use serde_json::{Value, json};
use tempfile::tempdir;

use super::{Exits, Remote, against, assert_has, at_home, toolwright};
use crate::binaries::binary;

/// Each finding of one severity, as `place: problem evidence`.
fn lines(findings: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let [place, problem, evidence, fix] =
            ["place", "problem", "evidence", "fix"].map(|key| finding[key].as_str().unwrap());
        assert!(!fix.is_empty());
        format!("{place}: {problem} {evidence}")
    };
    findings.as_array().unwrap().iter().map(line).collect()
}

/// Checks that the server with these faults has exactly these errors and warnings.
#[track_caller]
fn finds(faults: &str, errors: &[&str], warnings: &[&str]) -> Value {
    let code = i32::from(!errors.is_empty());
    let report = against(&format!("faulty {faults}"), "check --json")
        .exits(code)
        .json();
    for (found, expected) in [(&report["errors"], errors), (&report["warnings"], warnings)] {
        let found = lines(found);
        assert_eq!(found.len(), expected.len(), "{faults}: {found:#?}");
        assert_has(&found.join("\n"), expected);
    }
    report
}

#[test]
fn the_examples_have_no_error() {
    let home = tempdir().unwrap();
    for (example, options) in [
        ("mini", ""),
        ("weather", ""),
        ("poi", "--bookings bookings.json"),
        ("note", "--db notes.db"),
    ] {
        let mut check = at_home(home.path(), "check --");
        let printed = check
            .arg(binary(example))
            .args(options.split_whitespace())
            .exits(0);
        assert_eq!(
            printed.stdout.matches("  spoken\n").count(),
            5,
            "{}",
            printed.stdout
        );
        assert_has(&printed.stdout, &["\n0 errors"]);
    }
}

#[test]
fn a_sound_server_has_no_finding() {
    finds("", &[], &[]);
    let remote = Remote::start();
    let printed = toolwright("check --url").arg(&remote.url).exits(0);
    assert_has(
        &printed.stdout,
        &["showcase 1.0.0 has 6 tools.", "\n0 errors, 0 warnings\n"],
    );
}

#[test]
fn junk_on_stdout_is_quoted() {
    finds("banner", &["Server listening on stdio"], &[]);
    finds("json-log", &[r#""msg":"ready""#], &[]);
    finds("farewell", &["Goodbye"], &[]);
}

#[test]
fn a_link_to_a_page_is_followed() {
    finds("no-page", &["a page that the server does not have"], &[]);
    finds("plain-page", &["whose type is not that of a page"], &[]);
}

#[test]
fn a_bad_shutdown_is_found() {
    finds("lingers", &["keeps running when its stdin closes"], &[]);
    finds("dies-at-end", &[], &["exits with a failure"]);
}

#[test]
fn what_2026_07_28_requires_is_missed_there_alone() {
    let places = ["server/discover: the result", "tools/list: the result"];
    let report = finds("no-cache-hints", &places, &[]);
    assert_has(&lines(&report["errors"])[0], &["cache hints"]);
    assert_eq!(report["errors"][0]["revisions"], json!(["2026-07-28"]));
    finds("no-result-type", &places, &[]);
}

#[test]
fn each_revision_is_tried() {
    let report = finds(
        "old-only one-handshake",
        &[],
        &["does not speak 2026-07-28"],
    );
    assert_eq!(
        report["revisions"]["2024-11-05"],
        json!({"agreed": "2025-06-18"})
    );
    assert_eq!(
        report["revisions"]["2026-07-28"],
        json!({"refused": "No (-32601)"})
    );
    finds("new-only", &["refuses every `initialize`"], &[]);
    finds(
        "old-only dies-when-puzzled",
        &["exits when a host opens"],
        &[],
    );
    finds("picky", &[], &["fails an `initialize` for its version"]);

    let one = against(
        "faulty no-cache-hints",
        "check --json --revision 2025-03-26",
    )
    .exits(0);
    assert_eq!(
        one.json()["revisions"],
        json!({"2025-03-26": {"agreed": "2025-03-26"}})
    );
}

#[test]
fn tools_that_a_host_would_not_see_are_explained() {
    finds("undeclared-tools", &["does not declare them"], &[]);
    finds(
        "list-fails",
        &["tools/list: a request that hosts make"],
        &[],
    );
    finds("no-tools", &[], &["lists no tools"]);
    finds("paged", &[], &["come in pages"]);
    finds(
        "bad-header-mark",
        &["echo: an `x-mcp-header` is invalid"],
        &[],
    );
    let errors = [
        "notes.find at description",
        "notes.find at inputSchema.properties.ids",
        "notes.find at inputSchema.properties.text",
    ];
    finds("bad-schemas", &errors, &["notes.find at name"]);
}

#[test]
fn the_report_has_errors_first_and_a_fix_for_each_finding() {
    let report = against("faulty banner bad-schemas no-cache-hints", "check")
        .exits(1)
        .stdout;
    assert!(report.ends_with("\n6 errors, 1 warning\n"), "{report}");
    assert_eq!(report.matches("\n  fix: ").count(), 7);
    assert_eq!(report.matches("\n  only on: 2026-07-28\n").count(), 2);
    assert!(report.rfind("\nerror: ") < report.find("\nwarning: "));
}

#[test]
fn a_server_that_does_not_start_is_reported_with_its_last_words() {
    let printed = against("faulty dies-at-start", "check").exits(4);
    assert_has(
        &printed.stdout,
        &["not reached", "API_KEY is not set", "1 error"],
    );
}
