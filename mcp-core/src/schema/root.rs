//! The root of a tool's schema, which hosts want as one plain object.

use std::collections::HashMap;

use serde_json::Value;

use super::combine::{absorb, either, extend_distinct, note, summary};
use super::inline::Inlined;
use super::walk::{self, ORDER, Object};

/// Whether every value that fits is an object.
pub(super) fn is_always_object(schema: &Inlined) -> bool {
    fn judge<'a>(schema: &'a Object, all: &'a Inlined, seen: &mut HashMap<&'a str, bool>) -> bool {
        if walk::text(schema, "type") == Some("object") {
            return true;
        }
        if let Some(reference) = walk::text(schema, "$ref") {
            if !seen.contains_key(reference) {
                // A cycle adds no values of its own.
                seen.insert(reference, true);
                let target = all.definition(reference);
                let verdict = target.is_some_and(|target| judge(target, all, seen));
                seen.insert(reference, verdict);
            }
            return seen[reference];
        }
        let mut part = |part: &'a Value| part.as_object().is_some_and(|it| judge(it, all, seen));
        walk::list(schema, "allOf").iter().any(&mut part)
            || walk::UNIONS.iter().any(|keyword| {
                let alternatives = walk::list(schema, keyword);
                !alternatives.is_empty() && alternatives.iter().all(&mut part)
            })
    }
    judge(&schema.root, schema, &mut HashMap::new())
}

/// The objects that fit the root, as one schema with no union; `None` if no object does.
pub(super) fn one_object(schema: &Inlined) -> Option<Object> {
    let mut merger = Merger {
        schema,
        merged: HashMap::new(),
    };
    let mut root = merger.merge(schema.root.clone())?;
    root.entry("properties").or_insert(Object::new().into());
    Some(root)
}

struct Merger<'a> {
    schema: &'a Inlined,
    /// By reference. `None` also while that type is being merged, which ends a cycle.
    merged: HashMap<String, Option<Object>>,
}

impl Merger<'_> {
    fn merge(&mut self, mut schema: Object) -> Option<Object> {
        let is_other_type = schema.contains_key("type") && !walk::has_type(&schema, "object");
        let is_impossible = schema.get("not") == Some(&Object::new().into());
        let lists_values = schema.contains_key("enum") || schema.contains_key("const");
        if is_other_type || is_impossible || lists_values {
            return None;
        }
        schema.insert("type".into(), "object".into());

        if let Some(Value::String(reference)) = schema.remove("$ref") {
            absorb(&mut schema, self.merge_definition(reference)?);
        }
        for part in walk::take_list(&mut schema, "allOf").unwrap_or_default() {
            absorb_part(&mut schema, self.merge(walk::into_object(part))?);
        }
        for keyword in walk::UNIONS {
            if let Some(variants) = walk::take_list(&mut schema, keyword) {
                let variants = variants.into_iter().map(walk::into_object);
                let variants = variants.filter_map(|variant| self.merge(variant));
                absorb_part(&mut schema, merge_variants(variants.collect())?);
            }
        }
        // Left by a clash between parts. To drop it only widens the schema.
        schema.remove("allOf");
        // Every property is in sight now, so the better-known keyword means the same.
        if let Some(rest) = schema.remove("unevaluatedProperties") {
            schema.entry("additionalProperties").or_insert(rest);
        }
        Some(schema)
    }

    fn merge_definition(&mut self, reference: String) -> Option<Object> {
        if !self.merged.contains_key(&reference) {
            self.merged.insert(reference.clone(), None);
            let definition = self.schema.definition(&reference).cloned();
            let merged = self.merge(definition.unwrap_or_default());
            self.merged.insert(reference.clone(), merged);
        }
        self.merged[&reference].clone()
    }
}

fn absorb_part(schema: &mut Object, mut part: Object) {
    if let Some(Value::String(description)) = part.remove("description") {
        note(schema, &description);
    }
    absorb(schema, part);
}

/// One object with the properties of all the variants, requiring what all of them require.
fn merge_variants(mut variants: Vec<Object>) -> Option<Object> {
    if variants.len() <= 1 {
        return variants.pop();
    }
    let required: Vec<Value> = walk::list(&variants[0], "required")
        .iter()
        .filter(|name| {
            let requires = |variant| walk::list(variant, "required").contains(name);
            variants.iter().all(requires)
        })
        .cloned()
        .collect();
    let choices: Vec<String> = variants
        .iter_mut()
        .filter_map(|variant| explain(variant, &required))
        .collect();

    let mut order = Vec::new();
    let names = variants.iter().flat_map(walk::properties);
    extend_distinct(&mut order, names.map(|(name, _)| name.as_str().into()));
    let names = order.iter().filter_map(Value::as_str);
    let mut properties = Object::new();
    properties.extend(names.map(|name| (name.into(), merge_property(&variants, name))));

    let mut merged = walk::with("properties", properties);
    merged.insert(ORDER.into(), order.into());
    if !required.is_empty() {
        merged.insert("required".into(), required.into());
    }
    if variants
        .iter()
        .all(|it| it.contains_key("additionalProperties"))
    {
        let others: Vec<Value> = variants.iter().flat_map(other_values).collect();
        let others = if others.is_empty() {
            false.into()
        } else {
            either(others)
        };
        merged.insert("additionalProperties".into(), others);
    }
    if !choices.is_empty() {
        note(&mut merged, &format!("One of:\n{}", choices.join("\n")));
    }
    Some(merged)
}

/// One property, as all the variants have it. What they only document differently is one schema.
fn merge_property(variants: &[Object], name: &str) -> Value {
    let (mut schemas, mut docs) = (Vec::new(), Vec::new());
    for variant in variants {
        match variant.get("properties").and_then(|all| all.get(name)) {
            Some(schema) => {
                schemas.push(walk::into_object(schema.clone()));
                docs.extend(
                    schemas
                        .last()
                        .and_then(summary)
                        .map(|doc| (tag_of(variant), doc)),
                );
            }
            None => schemas.extend(other_values(variant).into_iter().map(walk::into_object)),
        }
    }
    // A tag's descriptions are those of its variants, and are gathered with its values.
    let is_tag = schemas.iter().any(|schema| schema.contains_key("const"));
    if is_tag || schemas.windows(2).all(|pair| pair[0] == pair[1]) {
        return either(schemas.into_iter().map(Value::from));
    }
    let mut common = schemas[0].clone();
    common.retain(|keyword, value| {
        let agrees = |schema: &Object| schema.get(keyword) == Some(value);
        walk::is_annotation(keyword) && keyword != ORDER && schemas.iter().all(agrees)
    });
    for schema in &mut schemas {
        schema.retain(|keyword, _| !walk::is_annotation(keyword) || keyword == ORDER);
    }
    let mut merged = walk::into_object(either(schemas.into_iter().map(Value::from)));
    merged.extend(common);
    if let [(_, first), ..] = &docs[..]
        && !merged.contains_key("description")
    {
        let line = |(tag, doc): &(Option<&str>, String)| match tag {
            Some(tag) => format!("- {tag}: {doc}"),
            None => format!("- {doc}"),
        };
        match docs.iter().all(|(_, doc)| doc == first) {
            true => note(&mut merged, first),
            false => note(
                &mut merged,
                &docs.iter().map(line).collect::<Vec<_>>().join("\n"),
            ),
        }
    }
    merged.into()
}

fn tag_of(variant: &Object) -> Option<&str> {
    walk::properties(variant).find_map(|(_, schema)| schema["const"].as_str())
}

/// The schemas that a variant gives to keys that it does not name.
fn other_values(variant: &Object) -> Vec<Value> {
    let by_pattern = variant.get("patternProperties").and_then(Value::as_object);
    let rest = variant.get("additionalProperties");
    let rest = rest.filter(|_| !walk::is_closed(variant));
    let by_pattern = by_pattern.into_iter().flat_map(Object::values);
    by_pattern.chain(rest).cloned().collect()
}

/// Says in words what merging loses: a variant's docs, and which properties are its own. They go
/// on the variant's tag if it has one, and are otherwise returned as a line of a list.
fn explain(variant: &mut Object, always_required: &[Value]) -> Option<String> {
    let is_shared = |name: &str| always_required.iter().any(|shared| shared == name);
    let tag = walk::properties(variant)
        .find(|(name, schema)| is_shared(name) && schema.get("const").is_some())
        .map(|(name, _)| name.clone());
    let own: Vec<String> = walk::properties(variant)
        .filter(|(name, _)| !is_shared(name))
        .map(|(name, _)| match walk::requires(variant, name) {
            true => name.clone(),
            false => format!("{name} (optional)"),
        })
        .collect();
    let own = (!own.is_empty()).then(|| own.join(", "));
    let doc = summary(variant);
    let Some(tag) = tag else {
        let doc = doc.map(|doc| format!(": {doc}")).unwrap_or_default();
        return Some(format!("- {}{doc}", own?));
    };
    let sentences: Vec<String> = doc
        .into_iter()
        .chain(own.map(|own| format!("Takes {own}.")))
        .collect();
    if !sentences.is_empty() {
        variant["properties"][&tag]["description"] = sentences.join(" ").into();
    }
    None
}
