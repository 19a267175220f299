//! Adding or removing one entry of a JSON text, leaving its comments and layout as they are.

use std::borrow::Cow;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;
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
    /// None in a flat file, whose servers are the root's own members.
    holder: Option<CstObjectProp>,
    section: CstObject,
}

impl<'a> Json<'a> {
    /// Makes the section if it is missing. An empty text is an empty object.
    pub fn parse(original: &'a str, section: &str) -> Result<Self, String> {
        let mended = mend_surrogates(original);
        let document = CstRootNode::parse(&mended, &SYNTAX).map_err(|error| {
            let (line, column) = (error.line_display(), error.column_display());
            let fault = syntax_fault(&error, &mended);
            format!("it is not valid JSON at line {line}, column {column}: {fault}")
        })?;
        let root = document
            .object_value_or_create()
            .ok_or("it is not a JSON object")?;
        let holder = member(&root, section).or_else(|| {
            (!is_flat(&root)).then(|| root.append(section, CstInputValue::Object(Vec::new())))
        });
        let section = (holder.as_ref())
            .map_or(Some(root.clone()), CstObjectProp::object_value)
            .ok_or_else(|| format!("its {section:?} is not an object"))?;
        Ok(Self {
            original,
            mended,
            document,
            root,
            holder,
            section,
        })
    }
}

impl Servers for Json<'_> {
    fn names(&self) -> Vec<String> {
        let members = self.section.properties();
        members
            .iter()
            .filter_map(CstObjectProp::decoded_name)
            .collect()
    }

    fn get(&self, name: &str) -> Option<Value> {
        member(&self.section, name)?.value()?.to_serde_value()
    }

    fn set(&mut self, name: &str, entry: &Entry) {
        let members = entry
            .iter()
            .map(|(key, value)| (key.to_string(), input(value)));
        let entry = CstInputValue::Object(members.collect());
        match member(&self.section, name) {
            Some(old) => old.set_value(entry),
            None => _ = self.section.append(name, entry),
        }
    }

    fn remove(&mut self, name: &str) {
        while let Some(entry) = member(&self.section, name) {
            entry.remove();
        }
        let is_blank = |letter: char| letter.is_whitespace() || "{}".contains(letter);
        let Some(holder) = &self.holder else { return };
        if !self.section.to_string().chars().all(is_blank) {
            return;
        }
        // A section that `install` made is the last member. Some hosts refuse a file with none.
        let others = self.root.properties().len() - 1;
        match others > 0 && holder.property_index() == others {
            true => holder.clone().remove(),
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
