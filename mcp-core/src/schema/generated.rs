//! Telling what schemars wrote by itself from what an author asked for.

use schemars::Schema;
use serde_json::{Value, json};

use super::marks;
use super::walk::{self, Object};

const TITLE_IS_GENERATED: &str = "x-title-is-generated";

/// schemars titles a root with its type's name, which would later look like an author's title.
pub(super) fn mark_title(mut schema: Schema, type_name: &str) -> Schema {
    if schema.get("title").is_some_and(|title| title == type_name) {
        schema.insert(TITLE_IS_GENERATED.into(), true.into());
    }
    schema
}

/// Removes, at every depth, what nobody asked to have published.
pub(super) fn tidy(schema: &mut Object) {
    if schema.remove(TITLE_IS_GENERATED).is_some() {
        schema.remove("title");
    }
    for keyword in ["$schema", marks::TAKES_NULL, marks::HIDES_VARIANTS] {
        schema.remove(keyword);
    }
    open(schema);
    walk::each_mut(schema, &mut |_, _, child| {
        if let Value::Object(child) = child {
            tidy(child);
        }
    });
}

/// serde spells a flattened unit variant `{"Name": null}`. schemars knows, but not of a variant
/// with docs, which it leaves as a string that no object can fit.
pub(super) fn correct_flattened_variants(schema: &mut Value, is_part_of_object: bool) {
    let Value::Object(schema) = schema else {
        return;
    };
    if is_part_of_object
        && walk::text(schema, "type") == Some("string")
        && let Some(name) = walk::text(schema, "const").map(str::to_owned)
    {
        schema.remove("const");
        schema.extend(walk::into_object(json!({
            "type": "object",
            "properties": { &name: { "type": "null" } },
            "required": [name],
        })));
    }
    let is_object = is_part_of_object || walk::text(schema, "type") == Some("object");
    walk::each_mut(schema, &mut |keyword, _, child| {
        let is_same_value = matches!(keyword, "oneOf" | "anyOf" | "allOf");
        correct_flattened_variants(child, is_object && is_same_value);
    });
}

/// Removes the `additionalProperties: false` that schemars writes unasked: on the variants of an
/// externally tagged enum, and on a map whose keys are an enum.
fn open(schema: &mut Object) {
    if walk::is_closed(schema) && is_map_from_enum(schema) {
        schema.remove("additionalProperties");
    }
    walk::each_mut(schema, &mut |keyword, _, child| {
        if let Value::Object(variant) = child
            && walk::UNIONS.contains(&keyword)
            && walk::is_closed(variant)
            && is_externally_tagged(variant)
        {
            variant.remove("additionalProperties");
        }
    });
}

/// In a struct that requires nothing, every field is nullable or has a default.
fn is_map_from_enum(schema: &Object) -> bool {
    let mut values = walk::properties(schema).map(|(_, value)| value);
    let Some(first) = values.next() else {
        return false;
    };
    let is_optional_field = first.as_object().is_some_and(|field| {
        let alternatives = walk::list(field, "anyOf");
        field.contains_key("default")
            || walk::has_type(field, "null")
            || alternatives.iter().any(|each| each["type"] == "null")
    });
    !is_optional_field
        && values.all(|value| value == first)
        && !schema.contains_key("required")
        && !schema.contains_key("patternProperties")
}

/// One required property, which is not the tag of an internally tagged variant.
fn is_externally_tagged(variant: &Object) -> bool {
    let mut properties = walk::properties(variant);
    matches!(
        (properties.next(), properties.next()),
        (Some((name, content)), None)
            if walk::requires(variant, name) && content.get("const").is_none()
    )
}
