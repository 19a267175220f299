//! Schemas that are wrong in themselves, which the lint leaves aside.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::LocationSegment;
use jsonschema::{Draft, Validator};
use serde_json::{Map, Value, json};
use toolwright_core::internal::lint::{Step, each_subschema};

use super::faults;
use super::inspect::quote;
use super::report::Finding;
use crate::schema::array;

const MOST_PER_SCHEMA: usize = 100;
/// The first is the protocol's default.
const DIALECTS: [(Draft, &str); 5] = [
    (
        Draft::Draft202012,
        "https://json-schema.org/draft/2020-12/schema",
    ),
    (
        Draft::Draft201909,
        "https://json-schema.org/draft/2019-09/schema",
    ),
    (Draft::Draft7, "http://json-schema.org/draft-07/schema"),
    (Draft::Draft6, "http://json-schema.org/draft-06/schema"),
    (Draft::Draft4, "http://json-schema.org/draft-04/schema"),
];
/// Keywords by which an object can have properties that its `properties` does not name.
const OTHER_SOURCES: [&str; 6] = ["$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties"];

pub fn of_tool(tool: &Value) -> Vec<Finding> {
    let name = quote(tool["name"].as_str().unwrap_or_default());
    let mut findings = Vec::new();
    for side in ["inputSchema", "outputSchema"] {
        // The lint reports any other root.
        if tool[side].is_object() {
            findings.extend(invalid(&tool[side], &format!("{name} at {side}")));
        }
    }
    let place = format!("{name} at inputSchema");
    contradictions(&tool["inputSchema"], &place, false, &mut findings);
    findings
}

/// What the schema's own meta-schema refuses.
fn invalid(schema: &Value, root: &str) -> Vec<Finding> {
    let errors = meta_validator(schema).iter_errors(schema);
    let findings = errors.take(MOST_PER_SCHEMA).map(|error| {
        let steps = error.instance_path().segments().map(|step| match step {
            LocationSegment::Property(name) => format!(".{}", quote(&name)),
            LocationSegment::Index(index) => format!("[{index}]"),
        });
        let value = quote(&error.instance().to_string());
        let evidence = match error.kind() {
            // The validator would speak of the meta-schema's `anyOf`, which the author never wrote.
            ValidationErrorKind::AnyOf { .. } => format!("{value} is not allowed there"),
            _ => quote(&error.masked_with(value).to_string()),
        };
        let place = root.to_owned() + &steps.collect::<String>();
        faults::INVALID_SCHEMA.seen(evidence).at(place)
    });
    findings.collect()
}

fn meta_validator(schema: &Value) -> &'static Validator {
    static VALIDATORS: [OnceLock<Validator>; DIALECTS.len()] = [const { OnceLock::new() }; _];

    let declared = Draft::Draft202012.detect(schema);
    let index = DIALECTS.iter().position(|(draft, _)| *draft == declared);
    let index = index.unwrap_or_default();
    VALIDATORS[index].get_or_init(|| {
        let (draft, uri) = DIALECTS[index];
        // Hosts take a `$ref` or a `pattern` that is not strictly of its format.
        let options = jsonschema::options().should_validate_formats(false);
        let built = options.with_draft(draft).build(&json!({"$ref": uri}));
        built.expect("the validator has the meta-schemas built in")
    })
}

/// Valid JSON Schema that providers refuse. A `is_partial` schema adds to another of the same value.
fn contradictions(schema: &Value, place: &str, is_partial: bool, findings: &mut Vec<Finding>) {
    let Some(keywords) = schema.as_object() else {
        return;
    };
    if findings.len() >= 3 * MOST_PER_SCHEMA {
        return;
    }
    let owners = [
        ("properties", "object"),
        ("required", "object"),
        ("items", "array"),
    ];
    for (keyword, owner) in owners {
        // Any other value is the meta-schema's to refuse.
        let is_given = schema[keyword].is_object() || schema[keyword].is_array();
        if let Some(kind) = schema["type"]
            .as_str()
            .filter(|&kind| is_given && kind != owner)
        {
            let evidence = format!("the type is {:?}, not {owner:?}", quote(kind));
            findings.push(
                faults::MISPLACED_KEYWORD
                    .seen(evidence)
                    .at(format!("{place}.{keyword}")),
            );
        }
    }
    if !is_partial && schema["type"] == "object" && names_all_properties(keywords) {
        let required = array(&schema["required"]).iter().filter_map(Value::as_str);
        let unknown: Vec<_> = required
            .filter(|name| schema["properties"].get(name).is_none())
            .collect();
        if !unknown.is_empty() {
            let finding = faults::UNKNOWN_REQUIRED.seen(quote(&format!("{unknown:?}")));
            findings.push(finding.at(format!("{place}.required")));
        }
    }
    each_subschema(keywords, |keyword, step, child| {
        let place = match step {
            Step::Only => format!("{place}.{keyword}"),
            Step::Index(index) => format!("{place}.{keyword}[{index}]"),
            Step::Name(name) => format!("{place}.{keyword}.{}", quote(name)),
        };
        let is_partial = match keyword {
            "anyOf" | "oneOf" => is_partial || keywords.contains_key("properties"),
            "allOf" | "not" | "if" | "then" | "else" | "dependentSchemas" => true,
            _ => false,
        };
        contradictions(child, &place, is_partial, findings);
    });
}

fn names_all_properties(schema: &Map<String, Value>) -> bool {
    let is_map = schema.contains_key("additionalProperties") && !schema.contains_key("properties");
    !is_map && !OTHER_SOURCES.iter().any(|key| schema.contains_key(*key))
}
