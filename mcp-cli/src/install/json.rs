//! Adding or removing one entry of a JSON text, leaving its comments and layout as they are.

use std::borrow::Cow;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Value, json};
use toolwright_client::internal::{mend_surrogates, syntax_fault};

use super::Entry;
use super::settings::Servers;

/// JSON with comments and trailing commas: the most that any host reads.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Json<'a> {
    original: &'a str,
    /// What was parsed. It is as long as the original.
    mended: Cow<'a, str>,
    document: CstRootNode,
    root: CstObject,
    key: &'a str,
    /// The object that holds the servers, if there is one yet. In a flat file it is the root.
    section: Option<CstObject>,
}

impl<'a> Json<'a> {
    /// An empty text is an empty object.
    pub fn parse(original: &'a str, key: &'a str) -> Result<Self, String> {
        let mended = mend_surrogates(original);
        let document = CstRootNode::parse(&mended, &SYNTAX).map_err(|error| {
            let (line, column) = (error.line_display(), error.column_display());
            let fault = syntax_fault(&error, &mended);
            format!("it is not valid JSON at line {line}, column {column}: {fault}")
        })?;
        let root = document
            .object_value_or_create()
            .ok_or("it is not a JSON object")?;
        let section = match member(&root, key).map(|holder| holder.object_value()) {
            Some(None) => return Err(format!("its {key:?} is not an object")),
            Some(section) => section,
            None => is_flat(&root).then(|| root.clone()),
        };
        Ok(Self {
            original,
            mended,
            document,
            root,
            key,
            section,
        })
    }
}

impl Servers for Json<'_> {
    fn names(&self) -> Vec<String> {
        let members = self.section.iter().flat_map(CstObject::properties);
        members.filter_map(|entry| entry.decoded_name()).collect()
    }

    fn get(&self, name: &str) -> Option<Value> {
        member(self.section.as_ref()?, name)?
            .value()?
            .to_serde_value()
    }

    fn set(&mut self, name: &str, entry: &Entry) {
        let members = entry
            .iter()
            .map(|(key, value)| (key.to_string(), input(value)));
        let ordered = CstInputValue::Object(members.collect());
        let entry = Value::from_iter(entry.clone());
        let Some(section) = &self.section else {
            let ordered = CstInputValue::Object(vec![(name.into(), ordered)]);
            return append(&self.root, self.key, ordered, &json!({name: entry}));
        };
        match member(section, name) {
            Some(old) => old.set_value(ordered),
            None => append(section, name, ordered, &entry),
        }
    }

    fn remove(&mut self, name: &str) {
        let Some(section) = &self.section else { return };
        while let Some(entry) = member(section, name) {
            entry.remove();
        }
        let is_blank = |letter: char| letter.is_whitespace() || "{}".contains(letter);
        let holder = member(&self.root, self.key);
        let Some(holder) = holder.filter(|_| section.to_string().chars().all(is_blank)) else {
            return;
        };
        // A section that `install` made is the last member. Some hosts refuse a file with none.
        let others = self.root.properties().len() - 1;
        match others > 0 && holder.property_index() == others {
            true => holder.remove(),
            false => holder.set_value(CstInputValue::Object(Vec::new())),
        }
    }

    /// The original, with the part that has changed put into it.
    fn text(&self) -> Result<String, String> {
        let edited = self.document.to_string();
        let start = shared_bytes(self.mended.chars(), edited.chars());
        let (old, new) = (&self.mended[start..], &edited[start..]);
        let tail = shared_bytes(old.chars().rev(), new.chars().rev());
        let (before, rest) = self.original.split_at(start);
        let (replaced, after) = rest.split_at(old.len() - tail);
        if !old.starts_with(replaced) {
            return Err("the part to rewrite has half of a surrogate pair in a string".into());
        }
        Ok([before, &new[..new.len() - tail], after].concat())
    }
}

/// The library would spread an object on one line over several, which could not be undone. So there
/// the member is written as part of the last value, in the one form that it copies as it is.
fn append(object: &CstObject, name: &str, ordered: CstInputValue, value: &Value) {
    let last = object.properties().pop();
    match last.filter(|_| !object.to_string().contains('\n')) {
        Some(last) if let Some(old) = last.value() => {
            last.set_value(CstInputValue::Number(format!(
                "{old},{}:{value}",
                json!(name)
            )));
        }
        _ => _ = object.append(name, ordered),
    }
}

/// Claude Code also reads a `.mcp.json` of nothing but entries.
fn is_flat(root: &CstObject) -> bool {
    let is_entry = |entry: &CstObjectProp| {
        let entry = entry.object_value();
        entry.is_some_and(|it| ["command", "url"].iter().any(|key| it.get(key).is_some()))
    };
    let members = root.properties();
    !members.is_empty() && members.iter().all(is_entry)
}

fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    let shared = one.zip(other).take_while(|(one, other)| one == other);
    shared.map(|(letter, _)| letter.len_utf8()).sum()
}

/// Where a key is written twice, hosts read the last.
fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    let mut members = object.properties().into_iter();
    members.rfind(|member| member.decoded_name().as_deref() == Some(name))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| (key.clone(), input(value)));
            CstInputValue::Object(members.collect())
        }
    }
}
