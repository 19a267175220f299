use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::num::NonZeroI32;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Holder, Kind, Shape, Tree, as_sent, incoming};
use crate::schema::{input, marks, plain_input};

fn published<T: JsonSchema>() -> Value {
    as_sent(&input(&incoming::<T>()).unwrap())
}

fn property<T: JsonSchema>() -> Value {
    published::<Holder<T>>()["properties"]["x"].take()
}

#[test]
fn plain_parameters_are_published_as_any_others_are() {
    #[derive(JsonSchema)]
    struct Empty {}
    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Plain {
        /// How many.
        #[serde(default)]
        #[schemars(range(max = 9), transform = marks::field)]
        count: u8,
        #[schemars(transform = marks::optional_field)]
        grid: Option<Vec<Vec<Option<f32>>>>,
        #[schemars(transform = marks::clearable_field)]
        note: Option<Option<String>>,
    }

    for exact in [incoming::<Empty>(), incoming::<Plain>()] {
        assert_eq!(plain_input(&exact).unwrap(), input(&exact).unwrap());
    }
}

#[test]
fn the_root_is_a_bare_object() {
    #[derive(JsonSchema)]
    struct Empty {}
    #[derive(JsonSchema)]
    #[schemars(title = "Mine")]
    struct Titled {}

    let bare = json!({"type": "object", "properties": {}});
    assert_eq!(published::<Empty>(), bare);
    assert_eq!(published::<Value>(), bare);
    assert_eq!(published::<Option<Empty>>(), bare);
    assert_eq!(published::<Titled>()["title"], "Mine");
}

#[test]
fn what_cannot_be_an_object_is_refused() {
    for exact in [incoming::<Vec<u8>>(), incoming::<Kind>(), incoming::<()>()] {
        assert!(input(&exact).unwrap_err().contains("named parameter"));
    }
}

#[test]
fn an_option_is_its_plain_type() {
    assert_eq!(property::<Option<String>>(), json!({"type": "string"}));
    assert_eq!(property::<Option<Kind>>(), property::<Kind>());
    assert_eq!(property::<Option<Shape>>(), property::<Shape>());
    assert_eq!(property::<Vec<Option<u8>>>(), property::<Vec<u8>>());
    assert_eq!(published::<Holder<Option<u8>>>().get("required"), None);
}

#[test]
fn defaults_hold_no_null() {
    #[derive(Default, Serialize, JsonSchema)]
    struct Inner {
        a: Option<u8>,
        b: u8,
    }
    #[derive(Default, JsonSchema)]
    #[serde(default)]
    struct Arguments {
        name: Option<String>,
        inner: Inner,
    }
    let schema = published::<Arguments>();
    assert_eq!(schema["properties"]["name"], json!({"type": "string"}));
    assert_eq!(schema["properties"]["inner"]["default"], json!({"b": 0}));
}

#[test]
fn variant_docs_follow_the_docs_of_the_field() {
    #[derive(JsonSchema)]
    struct Arguments {
        /// Only these.
        kind: Option<Kind>,
    }
    let expected = json!({
        "type": "string",
        "enum": ["park", "museum"],
        "description": "Only these.\n\n- museum: Has things on show.",
    });
    assert_eq!(published::<Arguments>()["properties"]["kind"], expected);
}

#[test]
fn formats_that_clients_do_not_know_go() {
    assert_eq!(property::<u32>(), json!({"type": "integer", "minimum": 0}));
    assert_eq!(property::<f32>(), json!({"type": "number"}));
    assert_eq!(property::<std::net::Ipv4Addr>()["format"], "ipv4");
    let described = json!({"type": "string", "description": "An IPv4 or IPv6 address."});
    assert_eq!(property::<IpAddr>(), described);
    let not_zero = json!({"type": "integer", "not": {"type": "integer", "enum": [0]}});
    assert_eq!(property::<NonZeroI32>(), not_zero);
}

#[test]
fn every_array_has_one_items() {
    assert_eq!(
        property::<Vec<Value>>(),
        json!({"type": "array", "items": {}})
    );
    assert_eq!(property::<[u8; 0]>()["items"], json!({}));
    assert_eq!(property::<(f64, f64)>(), property::<[f64; 2]>());
    assert_eq!(property::<BTreeSet<bool>>()["uniqueItems"], true);
    let mixed = json!({
        "type": "array",
        "items": {"anyOf": [{"type": "string"}, {"type": "boolean"}]},
        "minItems": 3,
        "maxItems": 3,
        "description": "In order: string, boolean, string.",
    });
    assert_eq!(property::<(String, bool, String)>(), mixed);
}

#[test]
fn objects_are_closed_only_by_their_author() {
    #[derive(JsonSchema)]
    enum Key {
        A,
        B,
    }
    #[derive(JsonSchema)]
    enum External {
        A(bool),
        B { b: bool },
    }
    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Closed {
        a: Option<bool>,
    }
    let by_integer = json!({
        "type": "object",
        "additionalProperties": {"type": "boolean"},
        "description": "Each key is an integer.",
    });
    assert_eq!(property::<BTreeMap<i32, bool>>(), by_integer);
    assert_eq!(
        property::<BTreeMap<Key, bool>>().get("additionalProperties"),
        None
    );
    assert!(
        !property::<External>()
            .to_string()
            .contains("additionalProperties")
    );
    assert_eq!(published::<External>().get("additionalProperties"), None);
    assert_eq!(property::<Closed>()["additionalProperties"], false);
}

#[test]
fn names_and_data_are_not_taken_for_keywords() {
    let data = json!({"$ref": "#", "const": 1, "format": "uint8", "type": ["a", "null"]});
    let schema = json!({"type": "object", "properties": {
        "$schema": {"type": "string", "x-mcp-header": "Region"},
        "$ref": {"type": "object", "default": data, "examples": [data]},
        "const": {"type": "string", "title": "Mine"},
        "format": {"type": "string"},
    }});
    assert_eq!(input(&schema).unwrap(), schema);
}

#[test]
fn a_union_at_the_root_becomes_one_object() {
    #[derive(JsonSchema)]
    struct Arguments {
        id: bool,
        #[serde(flatten)]
        shape: Shape,
    }
    let expected = json!({
        "type": "object",
        "properties": {
            "id": {"type": "boolean"},
            "shape": {
                "type": "string",
                "enum": ["circle", "label"],
                "description": "- circle: Round.\n- label: Takes text (optional).",
            },
            "size": {"anyOf": [
                {"type": "number"},
                {"type": "integer", "minimum": 0, "maximum": 255},
            ]},
            "text": {"type": "string"},
        },
        "required": ["id", "shape", "size"],
    });
    assert_eq!(published::<Arguments>(), expected);
}

#[test]
fn only_a_recursive_type_keeps_its_reference() {
    #[derive(JsonSchema)]
    struct Ping(Option<Box<Pong>>);
    #[derive(JsonSchema)]
    struct Pong {
        ping: Ping,
        kind: Kind,
    }
    #[derive(JsonSchema)]
    #[serde(untagged)]
    enum Endless {
        Again(Box<Endless>),
        Done { a: bool },
    }

    let tree = published::<Tree>();
    let children = json!({"type": "array", "items": {"$ref": "#/$defs/Root"}});
    assert_eq!(tree["properties"]["children"], children);
    assert_eq!(tree["$defs"]["Root"]["properties"]["children"], children);

    let mutual = published::<Holder<Pong>>();
    assert_eq!(mutual["$defs"].as_object().unwrap().len(), 1);
    let pong = &mutual["$defs"]["Pong"]["properties"];
    assert_eq!(pong["ping"], json!({"$ref": "#/$defs/Pong"}));
    assert_eq!(pong["kind"], property::<Kind>());

    assert_eq!(published::<Endless>()["required"], json!(["a"]));
}

#[test]
fn inlining_does_not_multiply_without_end() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        json!({"type": "object", "properties": {"left": next, "right": next}})
    };
    let mut exact = level(0);
    exact["$defs"] = (1..40).map(|n| (n.to_string(), level(n))).collect();
    exact["$defs"]["40"] = json!({"type": "string"});
    assert!(input(&exact).unwrap().to_string().len() < 200_000);
}
