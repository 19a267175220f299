//! What the lint can say.

use std::fmt;

use Severity::{Error, Warning};

/// How much a [`Finding`](super::Finding) matters.
///
/// ```
/// use toolwright::lint::{self, Severity};
/// # let tools = [];
///
/// // Fail a test for errors only.
/// let findings = lint::check(&tools);
/// assert!(findings.iter().all(|finding| finding.severity() != Severity::Error));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Some host rejects this, and there is a form that all accept.
    Error,
    /// Some host may reject this, but it can be what the author means.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Rule {
    pub severity: Severity,
    pub problem: &'static str,
    pub hosts: &'static [&'static str],
    pub fix: &'static str,
}

const EVERY_HOST: &[&str] = &["every host"];
const SHOW_APPS: &[&str] = &["every host with apps"];
const WANT_PLAIN_ROOT: &[&str] = &["OpenAI", "Anthropic", "Bedrock", "VS Code"];
const REFUSE_NULL: &[&str] = &["Gemini", "Cursor", "Claude Desktop"];
const REFUSE_REFERENCES: &[&str] = &["Gemini", "Copilot CLI", "n8n", "Claude Desktop"];
const WANT_PLAIN_ENUMS: &[&str] = &["Gemini", "Claude Desktop"];

pub(super) const NOT_A_TOOL: Rule = Rule {
    severity: Error,
    problem: "this entry is not a JSON object",
    hosts: EVERY_HOST,
    fix: "list each tool as an object with `name`, `description` and `inputSchema`",
};

pub(super) const NO_NAME: Rule = Rule {
    severity: Error,
    problem: "the tool has no name",
    hosts: EVERY_HOST,
    fix: "set `name` to a string that is not empty",
};

pub(super) const DUPLICATE_NAME: Rule = Rule {
    severity: Error,
    problem: "an earlier tool has the same name",
    hosts: EVERY_HOST,
    fix: "rename one of them",
};

pub(super) const ODD_NAME: Rule = Rule {
    severity: Warning,
    problem: "the name does not match [A-Za-z0-9_-]{1,64}",
    hosts: &["Claude", "OpenAI"],
    fix: "use at most 64 ASCII letters, digits, `_` and `-`",
};

pub(super) const NO_DESCRIPTION: Rule = Rule {
    severity: Error,
    problem: "the description is missing or empty",
    hosts: &["Bedrock", "Amazon Q"],
    fix: "say in a sentence what the tool does",
};

pub(super) const INPUT_NOT_OBJECT: Rule = Rule {
    severity: Error,
    problem: r#"the root is not `"type": "object"`"#,
    hosts: WANT_PLAIN_ROOT,
    fix: r#"publish `{"type": "object", "properties": {...}}`, even with no arguments"#,
};

pub(super) const OUTPUT_NOT_OBJECT: Rule = Rule {
    severity: Error,
    problem: r#"the root is not `"type": "object"`, which loses the whole tool list"#,
    hosts: &[
        "Python clients before 2026-07-28",
        "TypeScript clients before 2026-07-28",
    ],
    fix: r#"wrap the value as `{"result": ...}`, or leave `outputSchema` out"#,
};

pub(super) const NO_PROPERTIES: Rule = Rule {
    severity: Error,
    problem: "the root has no `properties` object",
    hosts: WANT_PLAIN_ROOT,
    fix: r#"add `"properties": {}`"#,
};

pub(super) const ROOT_COMBINATOR: Rule = Rule {
    severity: Error,
    problem: "the root combines several schemas",
    hosts: WANT_PLAIN_ROOT,
    fix: "merge their properties into one object, or move them under a property",
};

pub(super) const NULLABLE: Rule = Rule {
    severity: Error,
    problem: "an argument is marked as nullable",
    hosts: REFUSE_NULL,
    fix: "give the plain type, and leave the property out of `required`",
};

pub(super) const NULL_DEFAULT: Rule = Rule {
    severity: Error,
    problem: "the default is null",
    hosts: REFUSE_NULL,
    fix: "remove `default`",
};

pub(super) const TYPE_LIST: Rule = Rule {
    severity: Error,
    problem: "`type` is a list",
    hosts: REFUSE_NULL,
    fix: "give one type, or an `anyOf` with one type in each alternative",
};

pub(super) const REFERENCE: Rule = Rule {
    severity: Error,
    problem: "a `$ref` to a type that is not recursive",
    hosts: REFUSE_REFERENCES,
    fix: "write the subschema in its place",
};

pub(super) const BROKEN_REFERENCE: Rule = Rule {
    severity: Error,
    problem: "the `$ref` is no JSON pointer to a part of this schema",
    hosts: EVERY_HOST,
    fix: "write the subschema in its place, or point to an entry of `$defs`",
};

pub(super) const RECURSIVE: Rule = Rule {
    severity: Warning,
    problem: "the type is recursive, so it needs `$ref`",
    hosts: REFUSE_REFERENCES,
    fix: "use a flat list whose items name their parent, or a fixed number of levels",
};

pub(super) const DIALECT: Rule = Rule {
    severity: Error,
    problem: "`$schema` names a dialect, and hosts disagree on which they take",
    hosts: &["Claude", "VS Code"],
    fix: "remove `$schema`",
};

pub(super) const GENERATED_TITLE: Rule = Rule {
    severity: Warning,
    problem: "the title looks like the name of a type, written by a generator",
    hosts: &["Claude", "VS Code"],
    fix: "remove `title`, or write one for people",
};

pub(super) const NOT_A_SCHEMA: Rule = Rule {
    severity: Error,
    problem: "a subschema is not an object, which can lose the whole tool list",
    hosts: &["Claude Code", "TypeScript SDK 1.x"],
    fix: r#"write `{}` for `true`, and `{"not": {}}` for `false`"#,
};

pub(super) const CONSTANT: Rule = Rule {
    severity: Error,
    problem: "a value is fixed with `const`",
    hosts: WANT_PLAIN_ENUMS,
    fix: "list the values in one `enum` beside a `type`, and their docs in the description",
};

pub(super) const UNTYPED_ENUM: Rule = Rule {
    severity: Error,
    problem: "an `enum` has no `type`",
    hosts: WANT_PLAIN_ENUMS,
    fix: r#"add the type of its values, such as `"type": "string"`"#,
};

pub(super) const NO_ITEMS: Rule = Rule {
    severity: Error,
    problem: "an array does not have one schema under `items`",
    hosts: &["VS Code", "OpenAI", "Gemini"],
    fix: "set `items` to one object that every element fits, for a tuple too",
};

pub(super) const NUMERIC_FORMAT: Rule = Rule {
    severity: Error,
    problem: "a number has a `format`",
    hosts: &["TypeScript clients"],
    fix: "remove `format`, and give `minimum` and `maximum` where they matter",
};

pub(super) const UNKNOWN_FORMAT: Rule = Rule {
    severity: Warning,
    problem: "validators do not know this `format`",
    hosts: &["TypeScript clients"],
    fix: "remove `format`, and explain the form in the description",
};

pub(super) const CLOSED: Rule = Rule {
    severity: Warning,
    problem: "`additionalProperties` is false",
    hosts: &["Gemini"],
    fix: "remove it, unless unknown keys must be refused",
};

pub(super) const ODD_KEY: Rule = Rule {
    severity: Warning,
    problem: "the property's key does not match [A-Za-z0-9_.-]{1,64}",
    hosts: &["Claude"],
    fix: "rename it to at most 64 ASCII letters, digits, `_`, `.` and `-`",
};

pub(super) const UNTYPED: Rule = Rule {
    severity: Warning,
    problem: "the value has no type",
    hosts: &["Gemini"],
    fix: "declare its type, or take its JSON as a string",
};

pub(super) const UNION: Rule = Rule {
    severity: Warning,
    problem: "the value is a union of several schemas",
    hosts: &["Gemini"],
    fix: "use one object with optional properties, or one tool for each alternative",
};

pub(super) const LOOKAROUND: Rule = Rule {
    severity: Warning,
    problem: "the pattern uses lookahead or lookbehind",
    hosts: &["OpenAI"],
    fix: "write it without lookaround, and check the rest in the tool",
};

pub(super) const TOO_DEEP: Rule = Rule {
    severity: Warning,
    problem: "the schema nests more than 32 levels deep, and was not checked below this",
    hosts: EVERY_HOST,
    fix: "use a flatter type",
};

pub(super) const APP_SCHEME: Rule = Rule {
    severity: Error,
    problem: "the link to its page does not start with `ui://`",
    hosts: SHOW_APPS,
    fix: "serve the page as a resource at a `ui://` URI, and link to that",
};

pub(super) const APP_MISSING: Rule = Rule {
    severity: Error,
    problem: "it links to a page that the server does not have",
    hosts: SHOW_APPS,
    fix: "serve the page at that very URI, or remove the link",
};

pub(super) const APP_TYPE: Rule = Rule {
    severity: Error,
    problem: "it links to a resource whose type is not that of a page",
    hosts: SHOW_APPS,
    fix: "set the resource's `mimeType` to `text/html;profile=mcp-app`",
};
