//! The YAML at the top of a `SKILL.md`, as the Agent Skills specification defines it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use serde_saphyr::{MergeKeyPolicy, Spanned, UserMessageFormatter};

/// A line, and what is wrong on it.
type Mistake = (u64, String);
type Fields = BTreeMap<String, Spanned<Value>>;

#[derive(Clone)]
pub(crate) struct Frontmatter {
    pub(crate) name: String,
    pub(crate) description: String,
    /// Every field, as the author wrote it.
    pub(crate) fields: Map<String, Value>,
}

impl Frontmatter {
    /// The skill's name must be one of `folder_names`, if there are any.
    pub(crate) fn read(text: &str, folder_names: &[String]) -> Result<Self, Mistake> {
        let fields = parse(yaml(text)?)?;
        let (line, name) = text_field(&fields, "name", 64)?;
        let is_legal = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        if !(name.split('-')).all(|word| !word.is_empty() && word.bytes().all(is_legal)) {
            let rule = "`name` must be words of a-z and 0-9, joined by single hyphens";
            return Err((line, format!("{rule}, which {name:?} is not")));
        }
        if let Some(folder) = folder_names.first()
            && !folder_names.contains(&name)
        {
            let problem = format!("`name` is {name:?}, and the folder is {folder:?}: rename one");
            return Err((line, problem));
        }
        let (_, description) = text_field(&fields, "description", 1024)?;
        if fields.contains_key("compatibility") {
            text_field(&fields, "compatibility", 500)?;
        }
        if let Some(metadata) = fields.get("metadata").filter(|it| !it.value.is_object()) {
            let problem = "`metadata` must be a mapping, with a `key: value` on each line";
            return Err((metadata.referenced.line(), problem.into()));
        }
        let fields = fields.into_iter().map(|(key, field)| (key, field.value));
        Ok(Self {
            name,
            description,
            fields: fields.collect(),
        })
    }
}

/// The text up to the second `---`. The first is YAML too, and keeps the lines' numbers.
fn yaml(text: &str) -> Result<&str, Mistake> {
    let is_fence = |line: &str| line.trim_end_matches([' ', '\t', '\n']) == "---";
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| is_fence(line)) else {
        return Err((1, "must be `---`, which begins the frontmatter".into()));
    };
    let inside = lines.take_while(|line| !is_fence(line));
    match text.split_at(first.len() + inside.map(str::len).sum::<usize>()) {
        (_, "") => Err((1, "no second `---` ends the frontmatter".into())),
        (yaml, _) => Ok(yaml),
    }
}

fn parse(yaml: &str) -> Result<Fields, Mistake> {
    // YAML 1.2, since a host refuses the skill if its own reading differs: `no` is text.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        allow_numeric_underscores: false,
        lowercase_radix_prefixes_only: true,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        with_snippet: false,
    };
    let fields = serde_saphyr::from_str_with_options(yaml, options);
    fields.map(Option::unwrap_or_default).map_err(|error| {
        let line = error.location().map_or(1, |place| place.line());
        let cause = error.render_with_formatter(&UserMessageFormatter);
        (line, format!("the frontmatter is not valid: {cause}"))
    })
}

/// A field's line and its text.
fn text_field(fields: &Fields, key: &str, longest: usize) -> Result<(u64, String), Mistake> {
    let field = (fields.get(key)).ok_or_else(|| (1, format!("the frontmatter has no `{key}`")))?;
    let line = field.referenced.line();
    let problem = match &field.value {
        Value::String(text) if text.chars().count() > longest => {
            let length = text.chars().count();
            format!("has {length} characters, and the limit is {longest}")
        }
        Value::String(text) if !text.trim().is_empty() => return Ok((line, text.clone())),
        Value::String(_) | Value::Null => "is empty".into(),
        _ => "must be text: put it in quotes".into(),
    };
    Err((line, format!("`{key}` {problem}")))
}
