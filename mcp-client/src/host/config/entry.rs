//! One server's entry in a configuration file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::variables::Variables;
use super::{env_file, text};
use crate::http;
use crate::json::BACKSLASH_ADVICE;

pub(super) const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

/// What is wrong, and at which byte of the text.
pub(super) struct SpannedError {
    pub(super) offset: usize,
    pub(super) message: String,
}

impl SpannedError {
    pub(super) fn at(node: &impl Ranged, message: impl Into<String>) -> Self {
        Self {
            offset: node.start(),
            message: message.into(),
        }
    }
}

/// How to reach a server, with every variable filled in.
#[derive(Debug, PartialEq)]
pub(super) enum Launch {
    Command {
        program: PathBuf,
        args: Vec<String>,
        env: Vec<(String, String)>,
        cwd: Option<PathBuf>,
    },
    Url {
        url: String,
        headers: Vec<(String, String)>,
        is_sse: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Stdio,
    Http,
    Sse,
}

pub(super) struct Entry<'a> {
    pub(super) object: &'a Object<'a>,
    pub(super) variables: &'a Variables<'a>,
    /// Whether the file belongs to a project, whose servers hosts start in its folder.
    pub(super) is_in_project: bool,
}

impl<'a> Entry<'a> {
    pub(super) fn is_disabled(&self) -> Result<bool, SpannedError> {
        Ok(self.flag("disabled")? == Some(true) || self.flag("enabled")? == Some(false))
    }

    pub(super) fn always_asks(&self) -> Result<bool, SpannedError> {
        Ok(self.flag("alwaysAsk")? == Some(true))
    }

    pub(super) fn launch(&self) -> Result<Launch, SpannedError> {
        refuse_repeats(self.object)?;
        let command = self.member("command");
        let url = URL_KEYS.into_iter().find_map(|key| self.member(key));
        let needs = |message: &str| Err(SpannedError::at(self.object, message));
        match (self.kind()?, command, url) {
            (Some(Kind::Stdio), Some(command), _) | (None, Some(command), None) => {
                self.command(command)
            }
            (Some(Kind::Stdio), None, _) => needs("its `type` needs a `command`"),
            (Some(kind), _, Some(url)) => self.remote(url, kind == Kind::Sse),
            (None, None, Some(url)) => self.remote(url, false),
            (Some(_), _, None) => needs("its `type` needs a `url`"),
            (None, None, None) => needs("it needs a `command` or a `url`"),
            (None, Some(_), Some(_)) => needs("it has both a `command` and a `url`: keep one"),
        }
    }

    fn kind(&self) -> Result<Option<Kind>, SpannedError> {
        let Some(member) = self.member("type") else {
            return Ok(None);
        };
        let kind = self.filled(member)?;
        match kind.to_lowercase().replace(['-', '_'], "").as_str() {
            "stdio" | "local" => Ok(Some(Kind::Stdio)),
            "http" | "streamablehttp" => Ok(Some(Kind::Http)),
            "sse" => Ok(Some(Kind::Sse)),
            _ => {
                let message =
                    format!("`type` must be \"stdio\", \"http\" or \"sse\", not {kind:?}");
                Err(SpannedError::at(&member.value, message))
            }
        }
    }

    fn remote(&self, member: &ObjectProp<'_>, is_sse: bool) -> Result<Launch, SpannedError> {
        let (url, headers) = (self.filled(member)?, self.pairs("headers")?);
        http::parse_url(&url).map_err(|fault| SpannedError::at(&member.value, fault))?;
        if let Some(member) = self.member("headers") {
            http::header_map(&headers).map_err(|fault| SpannedError::at(&member.value, fault))?;
        }
        Ok(Launch::Url {
            url,
            headers,
            is_sse,
        })
    }

    fn command(&self, command: &ObjectProp<'_>) -> Result<Launch, SpannedError> {
        // Unlike other hosts' keys, this one cannot be ignored without harm.
        if let Some(sandbox) = self.member("sandboxEnabled")
            && self.flag("sandboxEnabled")? == Some(true)
        {
            let message = "there is no sandbox here: remove `sandboxEnabled` to run without one";
            return Err(SpannedError::at(sandbox, message));
        }

        let workspace = self.variables.workspace;
        let cwd = match self.member("cwd").filter(|cwd| !is_blank(&cwd.value)) {
            Some(cwd) => Some(workspace.join(self.path(cwd)?)),
            None => self.is_in_project.then(|| workspace.to_owned()),
        };
        let program = match (self.path(command)?, &cwd) {
            // Systems differ on which folder a relative program is looked for in.
            (program, Some(cwd)) if program.components().count() > 1 => cwd.join(program),
            (program, _) => program,
        };
        let env = [self.env_file()?, self.pairs("env")?].concat();
        let variables = &Variables {
            own: &env,
            ..*self.variables
        };
        let args = Entry { variables, ..*self }.args()?;
        Ok(Launch::Command {
            program,
            args,
            env,
            cwd,
        })
    }

    fn env_file(&self) -> Result<Vec<(String, String)>, SpannedError> {
        let Some(member) = self.member("envFile").filter(|it| !is_blank(&it.value)) else {
            return Ok(Vec::new());
        };
        let path = self.variables.workspace.join(self.path(member)?);
        let cause = match text::read(&path) {
            Ok((text, None)) => return Ok(env_file::parse(&text)),
            Ok(_) => text::NOT_TEXT.into(),
            Err(error) => error.to_string(),
        };
        let message = format!("the `envFile` {}: {cause}", path.display());
        Err(SpannedError::at(&member.value, message))
    }

    fn args(&self) -> Result<Vec<String>, SpannedError> {
        match self.member("args").map(|args| &args.value) {
            None => Ok(Vec::new()),
            Some(Value::Array(args)) => (args.elements.iter())
                .map(|arg| self.scalar(arg, "each of `args`"))
                .collect(),
            Some(other) => Err(wrong_kind(other, "`args`", "a list of strings")),
        }
    }

    fn pairs(&self, key: &str) -> Result<Vec<(String, String)>, SpannedError> {
        let object = match self.member(key).map(|member| &member.value) {
            None => return Ok(Vec::new()),
            Some(Value::Object(object)) => object,
            Some(other) => return Err(wrong_kind(other, &format!("`{key}`"), "an object")),
        };
        refuse_repeats(object)?;
        let pair = |member: &ObjectProp<'_>| {
            let name = member.name.as_str();
            let value = self.scalar(&member.value, &format!("`{name}`"))?;
            Ok((name.to_owned(), value))
        };
        present(object).map(pair).collect()
    }

    fn path(&self, member: &ObjectProp<'_>) -> Result<PathBuf, SpannedError> {
        let path = self.filled(member)?;
        // `"C:\tools\new"` is valid JSON, with a tab and a line break in it.
        if path.contains(char::is_control) {
            let message = format!("{path:?} has a control character: {BACKSLASH_ADVICE}");
            return Err(SpannedError::at(&member.value, message));
        }
        Ok(
            match (Path::new(&path).strip_prefix("~"), self.variables.home) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => path.into(),
            },
        )
    }

    /// A string that is not blank, without the spaces that pasting leaves around it.
    fn filled(&self, member: &ObjectProp<'_>) -> Result<String, SpannedError> {
        let (value, subject) = (&member.value, format!("`{}`", member.name.as_str()));
        if value.as_string_lit().is_none() {
            return Err(wrong_kind(value, &subject, "a string"));
        }
        match self.scalar(value, &subject)?.trim() {
            "" => Err(SpannedError::at(value, format!("{subject} is empty"))),
            text => Ok(text.to_owned()),
        }
    }

    /// A number stays as it was written: `3.10` is not `3.1`.
    fn scalar(&self, value: &Value<'_>, subject: &str) -> Result<String, SpannedError> {
        match value {
            Value::StringLit(text) => (self.variables.expand(&text.value))
                .map_err(|message| SpannedError::at(text, message)),
            Value::NumberLit(number) => Ok(number.value.to_owned()),
            Value::BooleanLit(flag) => Ok(flag.value.to_string()),
            other => Err(wrong_kind(other, subject, "a string")),
        }
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, SpannedError> {
        match self.member(key).map(|member| &member.value) {
            None => Ok(None),
            Some(Value::BooleanLit(flag)) => Ok(Some(flag.value)),
            Some(other) => Err(wrong_kind(other, &format!("`{key}`"), "true or false")),
        }
    }

    fn member(&self, key: &str) -> Option<&'a ObjectProp<'a>> {
        present(self.object).find(|member| member.name.as_str() == key)
    }
}

/// The members of an object that are not `null`.
pub(super) fn present<'a>(object: &'a Object<'a>) -> impl Iterator<Item = &'a ObjectProp<'a>> {
    (object.properties.iter()).filter(|member| member.value.as_null_keyword().is_none())
}

pub(super) fn wrong_kind(value: &Value<'_>, subject: &str, expected: &str) -> SpannedError {
    let found = match value {
        Value::StringLit(_) => "a string",
        Value::NumberLit(_) => "a number",
        Value::BooleanLit(_) => "a boolean",
        Value::Object(_) => "an object",
        Value::Array(_) => "a list",
        Value::NullKeyword(_) => "null",
    };
    SpannedError::at(value, format!("{subject} must be {expected}, not {found}"))
}

fn is_blank(value: &Value<'_>) -> bool {
    (value.as_string_lit()).is_some_and(|text| text.value.trim().is_empty())
}

fn refuse_repeats(object: &Object<'_>) -> Result<(), SpannedError> {
    let mut seen = HashSet::new();
    // People write comments as members named `//` or `_comment`, often several.
    let is_repeat = |member: &&ObjectProp<'_>| {
        let name = member.name.as_str();
        !name.starts_with(['/', '_']) && !seen.insert(name.to_owned())
    };
    match object.properties.iter().find(is_repeat) {
        Some(member) => {
            let message = format!("`{}` is given twice: keep one", member.name.as_str());
            Err(SpannedError::at(member, message))
        }
        None => Ok(()),
    }
}
