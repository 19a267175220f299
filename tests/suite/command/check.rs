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

fn places(finding: &Value) -> Vec<&str> {
    let all = finding["places"].as_array().unwrap().iter();
    all.map(|one| one["place"].as_str().unwrap()).collect()
}

/// The fault of listing a tool for each of these properties, named `t0`, `t1` and so on.
fn with_properties(properties: &[Value], change: impl Fn(&mut Value)) -> String {
    let tools = properties.iter().enumerate().map(|(index, property)| {
        let schema = json!({"type": "object", "properties": {"a": property}});
        let mut tool =
            json!({"name": format!("t{index}"), "description": "Test.", "inputSchema": schema});
        change(&mut tool);
        tool
    });
    format!("tools={}", tools.collect::<Value>())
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
    finds("lingers", &[], &["keeps running when its stdin closes"]);
    finds("dies-at-end", &[], &["exits with a failure"]);
}

#[test]
fn what_2026_07_28_requires_is_missed_there_alone() {
    let report = finds("no-cache-hints", &["cache hints"], &[]);
    assert_eq!(
        places(&report["errors"][0]),
        ["server/discover", "tools/list"]
    );
    assert_eq!(report["errors"][0]["revisions"], json!(["2026-07-28"]));
    finds("no-result-type", &["does not say that it is complete"], &[]);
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
    let warnings = [
        "notes.find at name",
        "notes.find at description",
        "notes.find at inputSchema.properties.text",
    ];
    finds(
        "bad-schemas",
        &["notes.find at inputSchema.properties.ids"],
        &warnings,
    );
}

#[test]
fn the_report_has_errors_first_and_a_fix_for_each_finding() {
    let report = against("faulty banner bad-schemas no-cache-hints", "check")
        .exits(1)
        .stdout;
    assert!(report.ends_with("\n3 errors, 3 warnings\n"), "{report}");
    assert_eq!(report.matches("\n  fix: ").count(), 6);
    assert_eq!(report.matches("\n  only on: 2026-07-28\n").count(), 1);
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

#[test]
fn a_schema_that_providers_refuse_is_an_error() {
    for (property, error) in [
        (
            json!({"type": "string", "required": true}),
            "a.required: this is not valid JSON Schema",
        ),
        (
            json!({"type": "date-time"}),
            r#""date-time" is not allowed there"#,
        ),
        (
            json!({"type": "integer", "minimum": "1"}),
            r#""1" is not of type "number""#,
        ),
        (
            json!({"type": "number", "exclusiveMinimum": true}),
            "a.exclusiveMinimum: this is not",
        ),
        (
            json!({"type": "object", "properties": {}, "required": ["b"]}),
            "a.required: `required` names",
        ),
        (
            json!({"type": "string", "properties": {}}),
            "a.properties: the keyword belongs",
        ),
        (
            json!({"type": "string", "items": {"type": "string"}}),
            "a.items: the keyword belongs",
        ),
        (
            json!("string"),
            "properties.a: a subschema is not an object",
        ),
    ] {
        finds(&with_properties(&[property], |_| {}), &[error], &[]);
    }
    let output =
        |tool: &mut Value| tool["outputSchema"] = json!({"type": "object", "required": "a"});
    let server = with_properties(&[json!({"type": "string"})], output);
    finds(
        &server,
        &["t0 at outputSchema.required: this is not valid"],
        &[],
    );
}

#[test]
fn a_schema_is_held_against_the_dialect_that_it_names() {
    let old = json!({"type": "number", "minimum": 0, "exclusiveMinimum": true});
    for (dialect, errors) in [
        ("http://json-schema.org/draft-04/schema#", &[][..]),
        ("http://json-schema.org/draft-06/schema#", &["not valid"]),
        ("http://json-schema.org/draft-07/schema#", &["not valid"]),
        (
            "https://json-schema.org/draft/2019-09/schema",
            &["not valid"],
        ),
        ("urn:example:unknown", &["not valid"]),
    ] {
        let name = |tool: &mut Value| tool["inputSchema"]["$schema"] = json!(dialect);
        finds(
            &with_properties(std::slice::from_ref(&old), name),
            errors,
            &["`$schema`"],
        );
    }
}

#[test]
fn required_may_name_a_property_that_is_declared_beside_it() {
    let properties = json!({"b": {"type": "string"}});
    let needs_b = json!({"type": "object", "required": ["b"]});
    let sound = [
        json!({"type": "object", "properties": properties, "anyOf": [needs_b]}),
        json!({"allOf": [{"type": "object", "properties": properties}, needs_b]}),
        json!({"type": "object", "additionalProperties": {"type": "string"}, "required": ["b"]}),
    ];
    finds(&with_properties(&sound, |_| {}), &[], &[]);
}

#[test]
fn one_cause_is_one_finding_and_what_hosts_accept_is_a_warning() {
    let optional = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
    let server = with_properties(&vec![optional; 8], |tool| {
        tool["inputSchema"]["$schema"] = json!("http://json-schema.org/draft-07/schema#");
        // No model is shown this.
        tool["outputSchema"] = json!({"type": "object", "properties": {"b": {"const": 1}}});
    });
    let report = finds(&server, &[], &["`$schema`", "nullable"]);
    assert_eq!(places(&report["warnings"][0]).len(), 8);
    let text = against(&format!("faulty {server}"), "check")
        .exits(0)
        .stdout;
    assert_has(
        &text,
        &[
            "\n    t4 at inputSchema.$schema\n    and 3 more",
            "0 errors, 2 warnings",
        ],
    );
}

#[test]
fn many_warnings_hide_no_error() {
    let fields = (0..150).map(|index| (format!("f{index}"), json!({"type": ["string", "null"]})));
    let mut fields: Value = fields.collect();
    fields["z"] = json!({"type": "array"});
    let server = with_properties(&[json!({"type": "object", "properties": fields})], |_| {});
    finds(&server, &["under `items`"], &["nullable"]);
}

#[test]
fn a_result_that_hosts_cannot_read_is_reported() {
    let check = |fault: &str, code| {
        let mut check = against(
            &format!("faulty {fault}"),
            r#"check --call echo={"zip":"1"}"#,
        );
        check.exits(code).stdout
    };
    assert_has(&check("", 0), &["0 errors, 0 warnings"]);
    assert_has(
        &check("no-content", 1),
        &["echo: the tool's result has no `content`", "42"],
    );
    assert_has(&check("odd-tools/call", 1), &["`resultType`", "partial"]);
    assert_has(&check("odd-tools/list", 1), &["`resultType`", "partial"]);
    assert_has(&check("call-dies", 1), &["echo: a call gets no result"]);
    // Without the option, no tool is called.
    finds("call-dies", &[], &[]);
    against("faulty", "check --call echo=[]").exits(2);
}

#[test]
fn a_cursor_that_repeats_is_reported() {
    finds("empty-cursor", &[], &["tools/list: `nextCursor` is empty"]);
    finds(
        "same-cursor",
        &["tools/list: a page has the `nextCursor`"],
        &[],
    );
}
