//! Adding or removing one entry of a TOML text, leaving its comments and layout as they are.

use serde::{Deserialize as _, Serialize as _};
use serde_json::Value;
use toml_edit::de::Deserializer;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, RawString, Table, TableLike};

use super::Entry;
use super::settings::Servers;

/// Marks a line that is to go. No TOML text has this character.
const DROP_LINE: &str = "\0";

pub struct Toml<'a> {
    original: &'a str,
    document: DocumentMut,
    section: &'a str,
}

impl<'a> Toml<'a> {
    pub fn parse(original: &'a str, section: &'a str) -> Result<Self, String> {
        let parsed = original.parse::<DocumentMut>();
        // The library's own message quotes the line, which may hold a key.
        let mut document = parsed.map_err(|error| {
            let before = original.get(..error.span().unwrap_or_default().start);
            let line = before.unwrap_or_default().split('\n').count();
            format!("it is not valid TOML at line {line}: {}", error.message())
        })?;
        let mut unwritten = Table::new();
        unwritten.set_implicit(true);
        if !document
            .entry(section)
            .or_insert(unwritten.into())
            .is_table_like()
        {
            return Err(format!("its {section:?} is not a table"));
        }
        Ok(Self {
            original,
            document,
            section,
        })
    }

    fn table(&mut self) -> Option<&mut dyn TableLike> {
        self.document[self.section].as_table_like_mut()
    }
}

impl Servers for Toml<'_> {
    fn names(&self) -> Vec<String> {
        let table = self.document[self.section].as_table_like().into_iter();
        table
            .flat_map(TableLike::iter)
            .map(|(name, _)| name.into())
            .collect()
    }

    fn get(&self, name: &str) -> Option<Value> {
        let all = Value::deserialize(Deserializer::from(self.document.clone())).ok()?;
        all[self.section].get(name).cloned()
    }

    fn set(&mut self, name: &str, entry: &Entry) {
        let Some(servers) = self.table() else { return };
        // An old table keeps its place and the comment above it.
        let old = servers.get(name).and_then(Item::as_table).cloned();
        let mut table = old.unwrap_or_default();
        table.clear();
        for (key, value) in entry {
            table.extend(value.serialize(ValueSerializer::new()).map(|it| (*key, it)));
        }
        servers.insert(name, table.into());
    }

    fn remove(&mut self, name: &str) {
        let Some(servers) = self.table() else { return };
        // The comments above a table may be about more than it, and would go with it.
        let has_comments = |table: &&mut Table| {
            let above = table.decor().prefix().and_then(RawString::as_str);
            above.is_some_and(|text| text.contains('#'))
        };
        match servers
            .get_mut(name)
            .and_then(Item::as_table_mut)
            .filter(has_comments)
        {
            Some(table) => {
                table.clear();
                table.decor_mut().set_suffix(DROP_LINE);
            }
            None => _ = servers.remove(name),
        }
    }

    /// The library ends every line with a line feed, the last one too.
    fn text(&self) -> Result<String, String> {
        let text = self.document.to_string();
        let lines = text.split_inclusive('\n');
        let mut text = String::from_iter(lines.filter(|line| !line.contains(DROP_LINE)));
        if !self.original.is_empty() && !self.original.ends_with('\n') && text.ends_with('\n') {
            text.pop();
        }
        if self.original.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Ok(text)
    }
}
