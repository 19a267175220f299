//! From a JSON Schema to its rules.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::format;
use super::json::Json;
use super::link;
use super::means::Means;
use super::memory::Memory;
use super::number::{Decimal, range_of_format};
use super::parse::{DEEPEST, parse};
use super::pattern::Pattern;
use super::rule::{
    ArrayRule, Condition, NumberRule, ObjectRule, Property, ROOT, Rule, RuleId, Rules, Size,
    StringRule, Union,
};
use super::types::Types;
use crate::schema::marks;
use crate::schema::walk::{self, Resolver};
use crate::sort::sort_by_key;

/// `serde_json` copies and writes a schema by recursion.
const DEEPEST_SCHEMA: usize = 2 * DEEPEST;

const UNSUPPORTED: [&str; 3] = ["$dynamicRef", "$recursiveRef", "unevaluatedItems"];

/// The keywords that speak of a value itself, not through another schema for the same value.
const DIRECT: &str = "type enum const format minimum maximum exclusiveMinimum exclusiveMaximum \
    multipleOf minLength maxLength pattern items prefixItems minItems maxItems uniqueItems \
    contains properties required patternProperties additionalProperties propertyNames \
    minProperties maxProperties";

pub(super) fn compile(
    root: &Value,
    generated: bool,
    strict: bool,
    means: Means,
) -> Result<Rules, Vec<String>> {
    if nests_deeper_than(root, DEEPEST_SCHEMA) {
        return Err(vec![format!(
            "the schema nests more than {DEEPEST_SCHEMA} levels deep; move its parts under `$defs`"
        )]);
    }
    let mut compiler = Compiler {
        resolver: Resolver::new(root),
        rules: Rules {
            all: Vec::new(),
            generated,
            strict,
            has_formats: false,
            means,
        },
        places: Vec::new(),
        known: HashMap::new(),
        waiting: VecDeque::new(),
        current: ROOT,
        problems: Vec::new(),
    };
    // A queue, since a chain of references may be longer than the stack is deep.
    compiler.rule(root, "#".to_owned());
    while let Some((id, schema)) = compiler.waiting.pop_front() {
        compiler.current = id;
        let rule = compiler.keywords(schema);
        let shared = compiler.rules[id].shared;
        compiler.rules.all[id] = Rule { shared, ..rule };
    }
    let Compiler {
        mut rules,
        places,
        mut problems,
        ..
    } = compiler;
    if let Err((id, problem)) = link::link(&mut rules) {
        problems.push(format!("the schema at {} {problem}", places[id]));
    }
    if problems.is_empty() {
        Ok(rules)
    } else {
        Err(problems)
    }
}

struct Compiler<'s> {
    resolver: Resolver<'s>,
    rules: Rules,
    /// Where each rule's schema is, as a JSON pointer.
    places: Vec<String>,
    known: HashMap<*const Value, RuleId>,
    waiting: VecDeque<(RuleId, &'s Value)>,
    current: RuleId,
    problems: Vec<String>,
}

impl<'s> Compiler<'s> {
    fn rule(&mut self, schema: &'s Value, place: String) -> RuleId {
        if let Some(&id) = self.known.get(&std::ptr::from_ref(schema)) {
            self.rules.all[id].shared = true;
            return id;
        }
        let id = self.add(Rule::default(), place);
        self.known.insert(schema, id);
        self.waiting.push_back((id, schema));
        id
    }

    fn add(&mut self, rule: Rule, place: String) -> RuleId {
        self.rules.all.push(rule);
        self.places.push(place);
        self.places.len() - 1
    }

    fn place(&self) -> &str {
        &self.places[self.current]
    }

    fn problem(&mut self, text: &str) {
        self.problems
            .push(format!("the schema at {} {text}", self.place()));
    }

    fn child(&mut self, schema: &'s Value, step: &str) -> RuleId {
        self.rule(schema, format!("{}/{step}", self.place()))
    }

    /// A keyword's value as `read` takes it. One that it does not take is a problem.
    fn keyword<T>(
        &mut self,
        schema: &'s Value,
        keyword: &str,
        expected: &str,
        read: impl FnOnce(&'s Value) -> Option<T>,
    ) -> Option<T> {
        let value = read(schema.get(keyword)?);
        if value.is_none() {
            self.problem(&format!("has an invalid `{keyword}`; make it {expected}"));
        }
        value
    }

    fn subschema(&mut self, schema: &'s Value, keyword: &str) -> Option<RuleId> {
        Some(self.child(schema.get(keyword)?, keyword))
    }

    fn subschemas(&mut self, schema: &'s Value, keyword: &str) -> Option<Vec<RuleId>> {
        let list = self.keyword(schema, keyword, "an array of schemas", Value::as_array)?;
        let child = |(index, item)| self.child(item, &format!("{keyword}/{index}"));
        Some(list.iter().enumerate().map(child).collect())
    }

    fn entries(&mut self, schema: &'s Value, keyword: &str) -> Vec<(&'s String, &'s Value)> {
        let map = self.keyword(schema, keyword, "an object", Value::as_object);
        map.into_iter().flatten().collect()
    }

    fn size(&mut self, schema: &'s Value, least: &str, most: &str) -> Size {
        let count = |value: &Value| value.as_f64().filter(|n| *n >= 0.0 && n.fract() == 0.0);
        let mut limit = |name| {
            self.keyword(schema, name, "a count", count)
                .map(|n| n as usize)
        };
        Size {
            least: limit(least).unwrap_or(0),
            most: limit(most).unwrap_or(usize::MAX),
        }
    }

    fn pattern(&mut self, source: &str) -> Option<Pattern> {
        let made = (self.rules.means.make_pattern)(source);
        let explain = |reason| {
            self.problem(&format!(
                "has the pattern `{source}`, which cannot be enforced: {reason}; rewrite the \
                 pattern, or remove it and check the value in the function"
            ));
        };
        made.map_err(explain).ok()
    }

    fn keywords(&mut self, schema: &'s Value) -> Rule {
        let Some(keywords) = schema.as_object() else {
            return match schema.as_bool() {
                Some(false) => Rule {
                    types: Types::NONE,
                    ..Rule::default()
                },
                Some(true) => Rule {
                    only_refers: true,
                    ..Rule::default()
                },
                None => {
                    self.problem("is not a schema; make it an object, true or false");
                    Rule::default()
                }
            };
        };
        for keyword in UNSUPPORTED
            .into_iter()
            .filter(|keyword| keywords.contains_key(*keyword))
        {
            self.problem(&format!(
                "uses `{keyword}`, which is not enforced; say it another way"
            ));
        }
        let rebases = schema["$id"]
            .as_str()
            .is_some_and(|id| !id.starts_with('#'));
        if rebases && self.current != ROOT && walk::references(schema).next().is_some() {
            self.problem("has its own `$id`, which changes what a `$ref` means; remove the `$id`");
        }
        let types = self.keyword(schema, "type", "a JSON type or an array of them", types);
        Rule {
            types: types.unwrap_or_default(),
            choices: self.choices(schema),
            number: self.number(schema),
            string: self.string(schema),
            array: self.array(schema),
            object: self.object(schema),
            all_of: self.all_of(schema),
            unions: self.unions(schema),
            not: self.subschema(schema, "not"),
            conditions: self.conditions(schema),
            hides_variants: keywords.contains_key(marks::HIDES_VARIANTS),
            empty: keywords.is_empty(),
            only_refers: !DIRECT
                .split(' ')
                .any(|keyword| keywords.contains_key(keyword)),
            ..Rule::default()
        }
    }

    fn choices(&mut self, schema: &'s Value) -> Option<Vec<Json>> {
        let json = |value: &Value| parse(&value.to_string(), DEEPEST, &Arc::<Memory>::default());
        let list = |value: &Value| value.as_array()?.iter().map(json).collect();
        let listed: Option<Vec<Json>> = self.keyword(schema, "enum", "an array", list);
        let Some(only) = self.keyword(schema, "const", "a shallower value", json) else {
            return listed;
        };
        let allowed = listed.is_none_or(|listed| listed.iter().any(|value| value.equals(&only)));
        Some(allowed.then_some(only).into_iter().collect())
    }

    fn number(&mut self, schema: &'s Value) -> NumberRule {
        let decimal = |value: &Value| value.as_number().map(Decimal::of);
        let positive = |value: &Value| decimal(value).filter(|step| step.is_positive());
        let step = self.keyword(schema, "multipleOf", "a number above 0", positive);
        let [minimum, maximum, above, below] =
            ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
                .map(|keyword| self.keyword(schema, keyword, "a number", decimal));
        NumberRule {
            minimum,
            maximum,
            above,
            below,
            step,
            type_range: schema["format"].as_str().and_then(range_of_format),
            single: schema["format"] == "float",
            interior: None,
        }
    }

    fn string(&mut self, schema: &'s Value) -> StringRule {
        let source = self.keyword(schema, "pattern", "a string", Value::as_str);
        let format = schema["format"]
            .as_str()
            .filter(|format| range_of_format(format).is_none());
        self.rules.has_formats |= self.rules.generated && format.and_then(format::named).is_some();
        StringRule {
            length: self.size(schema, "minLength", "maxLength"),
            pattern: source.and_then(|source| self.pattern(source)),
            format: format.map(str::to_owned),
        }
    }

    fn array(&mut self, schema: &'s Value) -> ArrayRule {
        let (prefix, rest) = match schema["items"] {
            Value::Array(_) => ("items", "additionalItems"),
            _ => ("prefixItems", "items"),
        };
        let mut matches = self.size(schema, "minContains", "maxContains");
        if schema.get("minContains").is_none() {
            matches.least = 1;
        }
        ArrayRule {
            size: self.size(schema, "minItems", "maxItems"),
            prefix: self.subschemas(schema, prefix).unwrap_or_default(),
            rest: self.subschema(schema, rest),
            unique: self.keyword(schema, "uniqueItems", "a boolean", Value::as_bool) == Some(true),
            contains: self
                .subschema(schema, "contains")
                .map(|rule| (rule, matches)),
        }
    }

    fn object(&mut self, schema: &'s Value) -> ObjectRule {
        let required = self.keyword(schema, "required", "an array of keys", keys);
        let mut object = ObjectRule {
            size: self.size(schema, "minProperties", "maxProperties"),
            additional: self.subschema(schema, "additionalProperties"),
            unevaluated: self.subschema(schema, "unevaluatedProperties"),
            names: self.subschema(schema, "propertyNames"),
            // schemars leaves `properties` out for a tool with no parameters.
            lists_keys: schema.get("properties").is_some()
                || (self.rules.generated && self.current == ROOT && schema["type"] == "object"),
            ..ObjectRule::requiring(required.unwrap_or_default())
        };
        for (name, property) in self.entries(schema, "properties") {
            let rule = self.child(property, &format!("properties/{name}"));
            // Where no macro of ours saw the field, a default of null is the only sign.
            let has_null_default = property.get("default").is_some_and(Value::is_null);
            object.properties.push(Property {
                defaulted: !property["default"].is_null(),
                takes_null: property[marks::TAKES_NULL]
                    .as_bool()
                    .unwrap_or(has_null_default),
                ..Property::new(name, rule, object.requires(name))
            });
        }
        sort_by_key(&mut object.properties, |it| Arc::clone(&it.name));
        for (source, member) in self.entries(schema, "patternProperties") {
            let rule = self.child(member, &format!("patternProperties/{source}"));
            object
                .patterned
                .extend(self.pattern(source).map(|pattern| (pattern, rule)));
        }
        object
    }

    fn all_of(&mut self, schema: &'s Value) -> Vec<RuleId> {
        let mut also = Vec::new();
        if let Some(reference) = self.keyword(schema, "$ref", "a string", Value::as_str) {
            match self.resolver.resolve(reference) {
                Some(target) => also.push(self.rule(target, reference.to_owned())),
                None => self.problem(&format!(
                    "refers to `{reference}`, which is not in this schema; put it under `$defs` \
                     and refer to it as `#/$defs/NAME`"
                )),
            }
        }
        also.extend(self.subschemas(schema, "allOf").unwrap_or_default());
        also
    }

    fn unions(&mut self, schema: &'s Value) -> Vec<Union> {
        let union = |(keyword, exclusive)| {
            Some(Union {
                branches: self.subschemas(schema, keyword)?,
                exclusive,
                tag: None,
                shadowing: Vec::new(),
            })
        };
        [("oneOf", true), ("anyOf", false)]
            .into_iter()
            .filter_map(union)
            .collect()
    }

    fn conditions(&mut self, schema: &'s Value) -> Vec<Condition> {
        let mut conditions = Vec::new();
        if let Some(test) = self.subschema(schema, "if") {
            let (then, otherwise) = (
                self.subschema(schema, "then"),
                self.subschema(schema, "else"),
            );
            conditions.push(Condition {
                test,
                then,
                otherwise,
            });
        }
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (key, dependent) in self.entries(schema, keyword) {
                let test = self.requiring(vec![key.as_str().into()]);
                let then = match keys(dependent) {
                    Some(required) => self.requiring(required),
                    None => self.child(dependent, &format!("{keyword}/{key}")),
                };
                conditions.push(Condition {
                    test,
                    then: Some(then),
                    otherwise: None,
                });
            }
        }
        conditions
    }

    /// A rule for objects that have these keys.
    fn requiring(&mut self, required: Vec<Arc<str>>) -> RuleId {
        let rule = Rule {
            types: Types::OBJECT,
            object: ObjectRule::requiring(required),
            ..Rule::default()
        };
        self.add(rule, self.place().to_owned())
    }
}

fn nests_deeper_than(value: &Value, levels: usize) -> bool {
    let is_deeper = |inner| levels == 0 || nests_deeper_than(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().any(is_deeper),
        Value::Object(members) => members.values().any(is_deeper),
        _ => false,
    }
}

fn keys(list: &Value) -> Option<Vec<Arc<str>>> {
    list.as_array()?
        .iter()
        .map(|key| key.as_str().map(Arc::from))
        .collect()
}

fn types(names: &Value) -> Option<Types> {
    if let Value::Array(names) = names {
        return names
            .iter()
            .try_fold(Types::NONE, |all, name| Some(all | types(name)?));
    }
    Some(match names.as_str()? {
        "null" => Types::NULL,
        "boolean" => Types::BOOLEAN,
        "integer" => Types::INTEGER,
        "number" => Types::NUMBER,
        "string" => Types::STRING,
        "array" => Types::ARRAY,
        "object" => Types::OBJECT,
        _ => return None,
    })
}
