//! Rewriting keywords that some host refuses into ones that all accept.

use serde_json::Value;

use super::combine::{absorb, either, note, summary};
use super::unions::{self, Nulls};
use super::walk::{self, Object};

/// Rewrites an inlined schema, at every depth.
pub(super) fn rewrite(schema: &mut Value, nulls: Nulls) {
    let mut object = walk::into_object(schema.take());
    if let [_] = walk::list(&object, "allOf") {
        let only = walk::take_list(&mut object, "allOf").into_iter().flatten();
        only.for_each(|only| absorb(&mut object, walk::into_object(only)));
    }
    unions::simplify(&mut object, nulls);
    unions::gather_unit_variants(&mut object);
    replace_const(&mut object);
    replace_format(&mut object);
    unions::split_types(&mut object);
    replace_tuple(&mut object);
    replace_key_patterns(&mut object);
    drop_null_default(&mut object);

    let is_object = walk::text(&object, "type") == Some("object");
    walk::each_mut(
        &mut object,
        &mut |keyword, _, child| match (keyword, child) {
            // To widen what is under these would narrow the whole.
            ("not" | "if", child) => respell(child),
            (_, Value::Bool(_)) if walk::takes_boolean(keyword) => {}
            (_, child) => {
                rewrite(child, nulls);
                if child.as_object().is_some_and(Object::is_empty) {
                    if walk::takes_boolean(keyword) {
                        *child = true.into();
                    } else if keyword == "anyOf" && is_object {
                        *child = walk::with("type", "object").into();
                    }
                }
            }
        },
    );
    *schema = object.into();
}

/// Makes only the rewrites that change no meaning.
fn respell(schema: &mut Value) {
    let mut object = walk::into_object(schema.take());
    replace_const(&mut object);
    walk::each_mut(&mut object, &mut |keyword, _, child| {
        if !(child.is_boolean() && walk::takes_boolean(keyword)) {
            respell(child);
        }
    });
    *schema = object.into();
}

fn replace_const(schema: &mut Object) {
    if let Some(only) = schema.remove("const") {
        schema
            .entry("type")
            .or_insert(unions::type_of(&only).into());
        schema.insert("enum".into(), vec![only].into());
    }
}

/// Whether the validators in clients know this format of strings. They warn of any other.
pub(super) fn is_known_format(format: &str) -> bool {
    matches!(
        format,
        "date-time"
            | "date"
            | "time"
            | "duration"
            | "email"
            | "hostname"
            | "ipv4"
            | "ipv6"
            | "uri"
            | "uri-reference"
            | "uri-template"
            | "uuid"
            | "regex"
            | "json-pointer"
            | "relative-json-pointer"
            | "byte"
            | "binary"
            | "password"
    )
}

fn replace_format(schema: &mut Object) {
    if !walk::has_type(schema, "string") {
        schema.remove("format");
    }
    let hint = match walk::text(schema, "format") {
        Some("partial-date-time") => "A date and time with no offset: YYYY-MM-DDThh:mm:ss.".into(),
        Some("partial-time") => "A time with no offset: hh:mm:ss.".into(),
        Some("ip") => "An IPv4 or IPv6 address.".into(),
        Some(other) if !is_known_format(other) => format!("Format: {other}."),
        _ => return,
    };
    schema.remove("format");
    note(schema, &hint);
}

/// Gives every array one `items`. A tuple's order moves into the description.
fn replace_tuple(schema: &mut Object) {
    let mut positions = walk::take_list(schema, "prefixItems").unwrap_or_default();
    if positions.is_empty() {
        if walk::has_type(schema, "array") {
            schema.entry("items").or_insert(Object::new().into());
        }
        return;
    }
    let count = positions.len() as u64;
    if positions.iter().any(|position| *position != positions[0]) {
        let order: Vec<String> = positions.iter().map(describe_position).collect();
        note(schema, &format!("In order: {}.", order.join(", ")));
        for position in positions.iter_mut().filter_map(Value::as_object_mut) {
            position.retain(|keyword, _| keyword != "title" && keyword != "description");
        }
    }
    let most = schema.get("maxItems").and_then(Value::as_u64);
    match schema.remove("items") {
        _ if most.is_some_and(|most| most <= count) => {}
        Some(Value::Bool(false)) => absorb(schema, walk::with("maxItems", count)),
        rest => positions.push(rest.unwrap_or(true.into())),
    }
    schema.insert("items".into(), either(positions));
}

fn describe_position(position: &Value) -> String {
    let mut position = walk::into_object(position.clone());
    unions::simplify(&mut position, Nulls::Drop);
    unions::gather_unit_variants(&mut position);
    let kind = walk::text(&position, "type").unwrap_or("value");
    match summary(&position) {
        Some(doc) => format!("{kind} ({})", doc.trim_end_matches('.')),
        None => kind.to_owned(),
    }
}

/// Makes a plain map of one whose keys are integers or follow a pattern.
fn replace_key_patterns(schema: &mut Object) {
    if !walk::is_closed(schema) {
        return;
    }
    let Some(Value::Object(by_pattern)) = schema.remove("patternProperties") else {
        return;
    };
    let keys = by_pattern.keys().map(|pattern| match pattern.as_str() {
        r"^\d+$" => "a non-negative integer".to_owned(),
        r"^-?\d+$" => "an integer".to_owned(),
        other => format!("a match of {other}"),
    });
    let keys: Vec<String> = keys.collect();
    if !keys.is_empty() {
        note(schema, &format!("Each key is {}.", keys.join(" or ")));
        schema["additionalProperties"] = either(by_pattern.into_values());
    }
}

fn drop_null_default(schema: &mut Object) {
    if let Some(mut default) = schema.remove("default").filter(|value| !value.is_null()) {
        drop_absent_fields(&mut default, schema);
        schema.insert("default".into(), default);
    }
}

/// A struct's default spells each `None` as `null`, which its published schema may not allow.
fn drop_absent_fields(value: &mut Value, schema: &Object) {
    let Value::Object(fields) = value else { return };
    for (name, property) in walk::properties(schema) {
        match (fields.get_mut(name), property) {
            (Some(Value::Null), _) if !walk::requires(schema, name) => {
                fields.retain(|key, _| key != name);
            }
            (Some(field), Value::Object(property)) => drop_absent_fields(field, property),
            _ => {}
        }
    }
}
