//! The order in which properties were declared: models write, and people read, in that order.
//!
//! A `serde_json::Map` sorts its keys, unless `preserve_order` is on for the whole program. So each
//! object's schema lists its properties under [`ORDER`], and [`InOrder`] writes them that way.

use std::collections::HashSet;
use std::fmt;

use serde::ser::{Serialize, SerializeMap as _, Serializer};
use serde_json::{Value, json};

use super::marks::POSITION;
use super::walk::{self, ORDER, Object, Step};
use crate::sort::sort_by_key;

/// Writes down the order of each object in a schema that schemars has just made.
///
/// Fields that a macro of ours has seen have a position. For others, `required` is in declared
/// order, and what is optional in one direction is mostly required in the `opposite` one.
pub(super) fn record(schema: &mut Value, opposite: impl FnOnce() -> Value) {
    let keeps_order = json!({"b": 0, "a": 0}).to_string().starts_with(r#"{"b""#);
    let is_unsettled = |schema: &Object| {
        let properties = || walk::properties(schema);
        properties().count() > walk::list(schema, "required").len().max(1)
            && properties().any(|(_, property)| property.get(POSITION).is_none())
    };
    let needs_opposite = !keeps_order
        && walk::descendants(schema)
            .filter_map(Value::as_object)
            .any(is_unsettled);
    let opposite = needs_opposite.then(opposite).unwrap_or_default();
    record_at(schema, &opposite, keeps_order);
}

/// Names of properties, with the position of the first that has one.
type Run = (Option<u64>, Vec<Value>);

/// Gives the properties of the schema, and of those that it applies to the same value.
fn record_at(schema: &mut Value, opposite: &Value, keeps_order: bool) -> Run {
    let Value::Object(schema) = schema else {
        return Run::default();
    };
    let (mut runs, mut own) = (Vec::new(), Vec::new());
    // The variants of a flattened enum stay together, where the enum was declared.
    let mut variants = Run::default();
    walk::each_mut(schema, &mut |keyword, step, child| {
        let opposite = match step {
            Step::Only => &opposite[keyword],
            Step::Index(index) => &opposite[keyword][index],
            Step::Name(name) => &opposite[keyword][name],
        };
        let position = child
            .as_object_mut()
            .and_then(|child| child.remove(POSITION));
        let inner = record_at(child, opposite, keeps_order);
        if let ("properties", Step::Name(name)) = (keyword, step) {
            own.push(Value::from(name));
            runs.push((position.and_then(|it| it.as_u64()), vec![name.into()]));
        } else if matches!(keyword, "oneOf" | "anyOf" | "allOf") {
            variants.0 = variants.0.or(inner.0);
            variants.1.extend(inner.1);
        }
    });
    let unplaced = variants.0.is_none().then(|| variants.1.clone());
    runs.push(variants);
    runs.retain(|(position, _)| position.is_some());
    sort_by_key(&mut runs, |(position, _)| *position);
    let first = runs.first().and_then(|(position, _)| *position);

    let mut order: Vec<_> = runs.into_iter().flat_map(|(_, names)| names).collect();
    let opposite = opposite["required"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let mut hints = [opposite, walk::list(schema, "required")];
    if hints[0].len() < hints[1].len() {
        hints.reverse();
    }
    for hint in keeps_order.then_some(&own[..]).into_iter().chain(hints) {
        weave(&mut order, hint.iter().filter(|name| own.contains(name)));
    }
    let mut seen = HashSet::new();
    order.extend(own.iter().cloned().chain(unplaced.into_iter().flatten()));
    order.retain(|name| seen.insert(name.clone()));
    if !own.is_empty() {
        schema.insert(ORDER.into(), order.clone().into());
    }
    (first, order)
}

/// Adds the names that `order` lacks, each after the name that it follows in `hint`.
fn weave<'a>(order: &mut Vec<Value>, hint: impl Iterator<Item = &'a Value>) {
    let mut next = 0;
    for name in hint {
        let position = order.iter().position(|placed| placed == name);
        if position.is_none() {
            order.insert(next, name.clone());
        }
        next = position.unwrap_or(next) + 1;
    }
}

/// JSON that may hold schemas, written with their properties in declared order.
pub(crate) struct InOrder<'a>(pub &'a Value);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Properties<'a>(&'a Object);

        impl Serialize for Properties<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let properties = walk::properties(self.0);
                serializer.collect_map(properties.map(|(name, schema)| (name, InOrder(schema))))
            }
        }

        let members = match self.0 {
            Value::Object(members) => members,
            Value::Array(items) => return serializer.collect_seq(items.iter().map(InOrder)),
            scalar => return scalar.serialize(serializer),
        };
        let has_order = members.get(ORDER).is_some_and(Value::is_array);
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in members {
            match key.as_str() {
                ORDER if has_order => {}
                "properties" if has_order => map.serialize_entry(key, &Properties(members))?,
                _ => map.serialize_entry(key, &InOrder(value))?,
            }
        }
        map.end()
    }
}

impl fmt::Display for InOrder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
