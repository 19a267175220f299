//! Replacing each `$ref` by what it points to.

use std::collections::HashMap;

use serde_json::Value;

use super::combine::absorb;
use super::generated;
use super::walk::{self, Object, Resolver};

/// A type with more subschemas than this is not copied to several places. Without a limit,
/// thirty types that each hold the next one twice would make a billion copies.
const LARGEST_COPY: usize = 500;

const DEFINITIONS: &str = "#/$defs/";

/// A schema whose only references are to types that hold themselves or are too large to copy.
pub(super) struct Inlined {
    pub root: Object,
    definitions: Object,
}

impl Inlined {
    pub fn new(exact: &Value) -> Self {
        let mut uses = HashMap::new();
        for reference in walk::references(exact) {
            *uses.entry(reference).or_default() += 1;
        }
        let mut inliner = Inliner {
            resolver: Resolver::new(exact),
            uses,
            expanded: HashMap::new(),
            kept: HashMap::new(),
        };
        inliner.replacement("#");
        let body = |reference: &str| inliner.expanded[reference].clone().unwrap_or_default();
        let (root, mut definitions) = (body("#"), Object::new());
        for (reference, name) in &inliner.kept {
            definitions.insert(name.clone(), body(reference).into());
        }
        Self { root, definitions }
    }

    /// What a remaining `$ref` points to.
    pub fn definition(&self, reference: &str) -> Option<&Object> {
        let name = reference.strip_prefix(DEFINITIONS)?;
        self.definitions.get(name)?.as_object()
    }

    /// The root, with the definitions that it still needs under `$defs`.
    pub fn into_document(self) -> Value {
        let (mut root, mut needed) = (Value::from(self.root), Object::new());
        let mut pending: Vec<_> = walk::references(&root).collect();
        while let Some(reference) = pending.pop() {
            if let Some(name) = reference.strip_prefix(DEFINITIONS)
                && let Some(definition) = self.definitions.get(name)
                && !needed.contains_key(name)
            {
                needed.insert(name.to_owned(), definition.clone());
                pending.extend(walk::references(definition));
            }
        }
        if !needed.is_empty() {
            root["$defs"] = needed.into();
        }
        root
    }
}

struct Inliner<'a> {
    resolver: Resolver<'a>,
    uses: HashMap<&'a str, usize>,
    /// By reference. `None` while that type is still being expanded.
    expanded: HashMap<String, Option<Object>>,
    /// The name under `$defs` of each reference that stays. The root gets one too, so that it
    /// can be wrapped or merged without changing what `#` meant.
    kept: HashMap<String, String>,
}

impl Inliner<'_> {
    /// What to write in place of a reference; `None` if it leads out of the document.
    fn replacement(&mut self, reference: &str) -> Option<Object> {
        if !self.expanded.contains_key(reference) {
            let mut body = walk::into_object(self.resolver.resolve(reference)?.clone());
            if reference == "#" {
                body.remove("$defs");
            }
            // Now, while what schemars closed by itself can still be told by its shape.
            generated::tidy(&mut body);
            self.expanded.insert(reference.to_owned(), None);
            self.expand(&mut body);
            self.expanded.insert(reference.to_owned(), Some(body));
        }
        let shared = self.uses.get(reference).is_some_and(|&uses| uses > 1);
        if let Some(body) = &self.expanded[reference]
            && !self.kept.contains_key(reference)
            && !(shared && size(body) > LARGEST_COPY)
        {
            return Some(body.clone());
        }
        let name = self.keep(reference);
        Some(walk::with("$ref", format!("{DEFINITIONS}{name}")))
    }

    fn expand(&mut self, schema: &mut Object) {
        walk::each_mut(schema, &mut |_, _, child| {
            if let Value::Object(child) = child {
                self.expand(child);
            }
        });
        if let Some(target) = walk::text(schema, "$ref").and_then(|to| self.replacement(to)) {
            schema.remove("$ref");
            absorb(schema, target);
        }
    }

    /// Names a definition, in characters that need no escape in a reference.
    fn keep(&mut self, reference: &str) -> &str {
        if !self.kept.contains_key(reference) {
            let last = reference.rsplit_once('/').map_or("Root", |(_, last)| last);
            let mut name = last.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            while self.kept.values().any(|taken| *taken == name) {
                name.push('_');
            }
            self.kept.insert(reference.to_owned(), name);
        }
        &self.kept[reference]
    }
}

fn size(schema: &Object) -> usize {
    let mut total = 1;
    walk::each(schema, |_, _, child| {
        total += child.as_object().map_or(1, size);
    });
    total
}
