//! JSON Schemas of Rust types, in the forms that hosts accept.
//!
//! A type has two schemas. The *exact* one is what schemars says of it. The *published* one is
//! derived from that by rewrites that each keep or widen the set of values that fit, apart from
//! the removal of `null` from inputs.

mod combine;
mod describe;
mod form;
mod generated;
mod inline;
mod limits;
pub mod lint;
pub mod marks;
mod order;
mod portable;
mod root;
#[cfg(test)]
mod tests;
mod unions;
pub(crate) mod walk;

use schemars::generate::{Contract, SchemaSettings};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub(crate) use self::form::form;
use self::inline::Inlined;
use self::unions::Nulls;
pub(crate) use describe::{Describe, describe};
pub(crate) use limits::apply_limits;
pub(crate) use order::InOrder;

/// The type as schemars sees it, with `$defs`, nulls and numeric formats.
pub(crate) fn exact(describe: Describe, contract: Contract) -> Value {
    let generate = |contract| {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.contract = contract);
        let schema = marks::marking(|| describe.root_schema(settings.into_generator()));
        generated::mark_title(schema, &(describe.name)()).to_value()
    };
    let opposite = match contract {
        Contract::Serialize => Contract::Deserialize,
        _ => Contract::Serialize,
    };
    let mut schema = generate(contract);
    generated::correct_flattened_variants(&mut schema, false);
    order::record(&mut schema, || generate(opposite));
    schema
}

/// Closes the schema of some arguments if `T`, which is flattened into them, refuses unknown keys.
/// schemars leaves that to the outer struct, which here is one that the author never sees.
pub fn close_like<T: JsonSchema>(arguments: &mut Schema) {
    close_like_described(arguments, describe::<T>());
}

fn close_like_described(arguments: &mut Schema, flattened: Describe) {
    let flattened = Inlined::new(&exact(flattened, Contract::Deserialize));
    let is_closed = root::one_object(&flattened).is_some_and(|object| walk::is_closed(&object));
    let has = |keywords: &[&str]| keywords.iter().any(|it| arguments.get(*it).is_some());
    // A flattened map takes the other keys.
    if is_closed && !has(&["additionalProperties", "unevaluatedProperties"]) {
        let keyword = match has(&["oneOf", "anyOf", "allOf", "$ref"]) {
            true => "unevaluatedProperties",
            false => "additionalProperties",
        };
        arguments.insert(keyword.into(), false.into());
    }
}

/// The input schema to publish, from the exact one under [`Contract::Deserialize`].
pub(crate) fn input(exact: &Value) -> Result<Value, String> {
    let mut inlined = Inlined::new(exact);
    inlined.root = root::one_object(&inlined).ok_or(
        "the arguments of a tool are a JSON object, which this type can never be: \
         make it a named parameter, or a field of a struct",
    )?;
    Ok(publish(inlined, Nulls::Drop))
}

/// [`input`], in far less code, for a struct whose fields need no reference.
pub(crate) fn plain_input(exact: &Value) -> Result<Value, String> {
    let mut root = walk::into_object(exact.clone());
    generated::tidy(&mut root);
    root.entry("properties").or_insert(json!({}));
    let mut schema = root.into();
    portable::rewrite(&mut schema, Nulls::Drop);
    Ok(schema)
}

/// The output schema to publish.
pub(crate) struct Output {
    pub schema: Value,
    /// Whether a value must be sent as `{"result": value}` to fit the schema.
    pub wrapped: bool,
}

/// The output schema to publish, from the exact one under [`Contract::Serialize`].
pub(crate) fn output(exact: &Value) -> Output {
    let mut inlined = Inlined::new(exact);
    let object = root::is_always_object(&inlined)
        .then(|| root::one_object(&inlined))
        .flatten();
    let wrapped = object.is_none();
    inlined.root = object.unwrap_or_else(|| {
        walk::into_object(json!({
            "type": "object",
            "properties": { "result": inlined.root },
            "required": ["result"],
        }))
    });
    Output {
        schema: publish(inlined, Nulls::Keep),
        wrapped,
    }
}

fn publish(inlined: Inlined, nulls: Nulls) -> Value {
    let mut schema = inlined.into_document();
    portable::rewrite(&mut schema, nulls);
    schema
}
