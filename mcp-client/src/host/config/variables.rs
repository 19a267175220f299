//! The `${...}` forms of Claude Code, Cursor and VS Code.

use std::path::{MAIN_SEPARATOR_STR, Path};

use jsonc_parser::ast::{Object, Value};

/// How deep defaults may hold further variables.
const DEEPEST: usize = 8;

/// What the variables of one file stand for.
#[derive(Clone, Copy)]
pub(super) struct Variables<'a> {
    pub(super) workspace: &'a Path,
    pub(super) home: Option<&'a Path>,
    pub(super) environment: &'a dyn Fn(&str) -> Option<String>,
    /// VS Code's `inputs`, for which it would ask the user.
    pub(super) inputs: &'a [Value<'a>],
    /// The variables that the server's process is given.
    pub(super) own: &'a [(String, String)],
}

impl Variables<'_> {
    /// Replaces each variable once: a value is never searched for more of them.
    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        self.expand_within(text, DEEPEST)
    }

    fn expand_within(&self, mut text: &str, depth: usize) -> Result<String, String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((inside, after)) = split_at_closing_brace(rest)
        {
            let too_deep = || format!("variables may nest at most {DEEPEST} deep");
            expanded += before;
            match self.value(inside, depth.checked_sub(1).ok_or_else(too_deep)?)? {
                Some(value) => expanded += &value,
                None => expanded.extend(["${", inside, "}"]),
            }
            text = after;
        }
        Ok(expanded + text)
    }

    /// `None` for what is left to the server's command, such as a shell's `${1}`.
    fn value(&self, inside: &str, depth: usize) -> Result<Option<String>, String> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Ok(Some(match inside {
            "workspaceFolder" | "workspaceRoot" => text(self.workspace),
            "workspaceFolderBasename" => {
                text(self.workspace.file_name().unwrap_or_default().as_ref())
            }
            "userHome" => text(
                self.home
                    .ok_or("there is no home folder for `${userHome}`")?,
            ),
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.into(),
            _ => match inside.strip_prefix("input:") {
                Some(id) => self.input(id, depth)?,
                None => return self.of_environment(inside, depth),
            },
        }))
    }

    fn of_environment(&self, inside: &str, depth: usize) -> Result<Option<String>, String> {
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        let name = match name.split_once(':') {
            Some(("env", name)) => name,
            Some(("command" | "config" | "file" | "workspaceFolder", _)) => {
                return Err(format!(
                    "only an editor can fill in `${{{inside}}}`: \
                     put the value in an environment variable, and write `${{env:NAME}}`"
                ));
            }
            None if is_identifier(name) => name,
            _ => return Ok(None),
        };
        match ((self.environment)(name), default) {
            (Some(value), _) => Ok(Some(value)),
            (None, Some(default)) => self.expand_within(default, depth).map(Some),
            // Hosts pass it on, and `mcp-remote` or a shell fills it in.
            (None, None) if self.own.iter().any(|(own, _)| own == inside) => Ok(None),
            (None, None) => Err(format!(
                "the environment variable `{name}` is not set: \
                 set it, or give a default as in `${{{name}:-default}}`"
            )),
        }
    }

    /// Nobody can be asked here, so the answer comes from a variable, or is the input's default.
    fn input(&self, id: &str, depth: usize) -> Result<String, String> {
        let name = id.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let name = format!("TOOLWRIGHT_INPUT_{}", name.to_uppercase());
        let mut inputs = self.inputs.iter().filter_map(Value::as_object);
        let input = inputs.find(|input| string(input, "id") == Some(id));
        match (
            (self.environment)(&name),
            input.and_then(|it| string(it, "default")),
        ) {
            (Some(answer), _) => Ok(answer),
            // Inputs that named each other could multiply without bound.
            (None, Some(default)) => Self {
                inputs: &[],
                ..*self
            }
            .expand_within(default, depth),
            (None, None) => Err(format!(
                "an editor would ask for `${{input:{id}}}`: give the answer in the environment variable `{name}`"
            )),
        }
    }
}

fn string<'a>(object: &'a Object<'a>, key: &str) -> Option<&'a str> {
    Some(&object.get(key)?.value.as_string_lit()?.value)
}

fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut open = 0_usize;
    for (at, brace) in text.match_indices(['{', '}']) {
        match brace {
            "{" => open += usize::from(text[..at].ends_with('$')),
            _ if open == 0 => return Some((&text[..at], &text[at + 1..])),
            _ => open -= 1,
        }
    }
    None
}

fn is_identifier(name: &str) -> bool {
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_legal)
}
