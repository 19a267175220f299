//! Finding the subschemas of a schema, and what its references point to.
//!
//! Only the keywords named here hold schemas. `default`, `enum` and the like hold data, and the
//! keys of `properties` are names, however much either looks like a keyword.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ptr;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::sort::sort_by_key;

/// A schema in its object form.
pub(crate) type Object = Map<String, Value>;

/// Our own keyword, which is never published: the names of `properties` in declared order.
pub(crate) const ORDER: &str = "x-toolwright-order";

/// The keywords whose value is a list of alternatives.
pub(super) const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

fn holds_named_schemas(keyword: &str) -> bool {
    matches!(
        keyword,
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions"
    )
}

/// Whether the keyword holds one schema, or a list of them.
fn holds_schemas(keyword: &str) -> bool {
    matches!(
        keyword,
        "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "if"
            | "then"
            | "else"
            | "items"
            | "prefixItems"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames"
            | "contentSchema"
    )
}

/// Whether hosts expect `true` or `false` under this keyword.
pub(super) fn takes_boolean(keyword: &str) -> bool {
    matches!(
        keyword,
        "additionalProperties" | "unevaluatedProperties" | "additionalItems" | "unevaluatedItems"
    )
}

/// Whether the keyword only tells about a value, and never refuses one.
pub(super) fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with("x-")
        || matches!(
            keyword,
            "title"
                | "description"
                | "default"
                | "examples"
                | "deprecated"
                | "readOnly"
                | "writeOnly"
                | "$comment"
        )
}

/// Where a subschema sits under its keyword.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// It is the keyword's value.
    Only,
    /// It is in a list.
    Index(usize),
    /// It is in an object.
    Name(&'a str),
}

/// Visits each direct subschema.
pub fn each<'a>(schema: &'a Object, mut visit: impl FnMut(&'a str, Step<'a>, &'a Value)) {
    each_possible(schema, &mut |keyword, step, child| {
        if holds_named_schemas(keyword) || holds_schemas(keyword) {
            visit(keyword, step, child);
        }
    });
}

/// Visits each direct subschema, and what unknown keywords hold, since a `$ref` may point there.
pub(crate) fn each_possible<'a>(
    schema: &'a Object,
    visit: &mut dyn FnMut(&'a str, Step<'a>, &'a Value),
) {
    for (keyword, value) in schema {
        match value {
            _ if matches!(keyword.as_str(), "default" | "const" | "enum" | "examples") => {}
            Value::Object(named) if holds_named_schemas(keyword) => {
                for (name, child) in named {
                    visit(keyword, Step::Name(name), child);
                }
            }
            _ if holds_named_schemas(keyword) => {}
            Value::Array(list) => {
                for (index, child) in list.iter().enumerate() {
                    visit(keyword, Step::Index(index), child);
                }
            }
            _ => visit(keyword, Step::Only, value),
        }
    }
}

/// Visits each direct subschema, to change it.
pub(super) fn each_mut(schema: &mut Object, visit: &mut dyn FnMut(&str, Step<'_>, &mut Value)) {
    for (keyword, value) in schema {
        match value {
            Value::Object(named) if holds_named_schemas(keyword) => {
                for (name, child) in named {
                    visit(keyword, Step::Name(name), child);
                }
            }
            Value::Array(list) if holds_schemas(keyword) => {
                for (index, child) in list.iter_mut().enumerate() {
                    visit(keyword, Step::Index(index), child);
                }
            }
            _ if holds_schemas(keyword) => visit(keyword, Step::Only, value),
            _ => {}
        }
    }
}

/// The schema, and every possible subschema in it at any depth.
pub(super) fn descendants(schema: &Value) -> impl Iterator<Item = &Value> {
    let mut pending = vec![schema];
    std::iter::from_fn(move || {
        let schema = pending.pop()?;
        if let Value::Object(keywords) = schema {
            each_possible(keywords, &mut |_, _, child| pending.push(child));
        }
        Some(schema)
    })
}

/// Every `$ref` in the schema, at any depth.
pub(crate) fn references(schema: &Value) -> impl Iterator<Item = &str> {
    descendants(schema).filter_map(|schema| schema["$ref"].as_str())
}

/// Finds what the references of one document point to.
pub struct Resolver<'a> {
    document: &'a Value,
    anchors: OnceCell<HashMap<&'a str, &'a Value>>,
}

impl<'a> Resolver<'a> {
    /// A resolver for the schema whose root is `document`.
    pub fn new(document: &'a Value) -> Self {
        let anchors = OnceCell::new();
        Self { document, anchors }
    }

    /// What a JSON pointer or an anchor names, if that is within the document.
    pub(crate) fn resolve(&self, reference: &str) -> Option<&'a Value> {
        let (uri, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let own_uri = self.document["$id"].as_str().unwrap_or_default();
        if !uri.is_empty() && uri != own_uri.trim_end_matches('#') {
            return None;
        }
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        if fragment.is_empty() || fragment.starts_with('/') {
            return self.document.pointer(&fragment);
        }
        let anchors = self.anchors.get_or_init(|| {
            let anchors = |schema: &'a Value| {
                let old_style = schema["$id"].as_str().and_then(|id| id.strip_prefix('#'));
                let names = schema["$anchor"].as_str().into_iter().chain(old_style);
                names.map(move |name| (name, schema))
            };
            descendants(self.document).flat_map(anchors).collect()
        });
        anchors.get(&*fragment).copied()
    }
}

/// These schemas, and those that their references, unions and `allOf` apply to the same value.
pub fn alternatives<'a>(resolver: &Resolver<'a>, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
    /// How many are looked into, since the document may be a peer's.
    const MOST: usize = 256;

    let mut seen: HashSet<_> = schemas.iter().copied().map(ptr::from_ref).collect();
    for index in 0..MOST {
        let Some(&schema) = schemas.get(index) else {
            break;
        };
        let target = schema["$ref"].as_str().and_then(|to| resolver.resolve(to));
        let lists = ["anyOf", "oneOf", "allOf"].map(|keyword| schema[keyword].as_array());
        let found = target
            .into_iter()
            .chain(lists.into_iter().flatten().flatten());
        schemas.extend(found.filter(|&found| seen.insert(ptr::from_ref(found))));
    }
    schemas
}

/// The object form of any schema: `true` is `{}`, and `false` is `{"not": {}}`.
pub(super) fn into_object(schema: Value) -> Object {
    match schema {
        Value::Object(object) => object,
        Value::Bool(false) => with("not", Object::new()),
        _ => Object::new(),
    }
}

/// A schema of one keyword.
pub(super) fn with(keyword: &str, value: impl Into<Value>) -> Object {
    let mut object = Object::new();
    object.insert(keyword.into(), value.into());
    object
}

pub(super) fn text<'a>(schema: &'a Object, keyword: &str) -> Option<&'a str> {
    schema.get(keyword)?.as_str()
}

/// The list under a keyword; empty when there is none.
pub(super) fn list<'a>(schema: &'a Object, keyword: &str) -> &'a [Value] {
    match schema.get(keyword) {
        Some(Value::Array(list)) => list,
        _ => &[],
    }
}

/// Removes the list under a keyword.
pub(super) fn take_list(schema: &mut Object, keyword: &str) -> Option<Vec<Value>> {
    match schema.remove(keyword)? {
        Value::Array(list) => Some(list),
        _ => None,
    }
}

/// The schema's `properties`, in declared order where that is known.
pub(crate) fn properties(schema: &Object) -> impl Iterator<Item = (&String, &Value)> {
    let properties = schema.get("properties").and_then(Value::as_object);
    let names = list(schema, ORDER).iter().filter_map(Value::as_str);
    let positions: HashMap<_, _> = names.zip(0_usize..).collect();
    let mut properties: Vec<_> = properties.into_iter().flatten().collect();
    let position = |name: &str| positions.get(name).copied().unwrap_or(usize::MAX);
    sort_by_key(&mut properties, |(name, _)| position(name));
    properties.into_iter()
}

pub(super) fn requires(schema: &Object, name: &str) -> bool {
    list(schema, "required").iter().any(|key| key == name)
}

/// Whether `type` is this type, or a list with it.
pub(super) fn has_type(schema: &Object, name: &str) -> bool {
    text(schema, "type") == Some(name) || list(schema, "type").iter().any(|each| each == name)
}

pub(super) fn is_closed(schema: &Object) -> bool {
    schema.get("additionalProperties") == Some(&Value::Bool(false))
}
