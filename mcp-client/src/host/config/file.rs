//! Finding the servers in the text of a configuration file.

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::entry::{Entry, Launch, SpannedError, URL_KEYS, present, wrong_kind};
use super::variables::Variables;
use crate::json::{mend_surrogates, syntax_fault};

/// Each server is a process or a connection, and all are opened at once.
const MAX_SERVERS: usize = 1024;

/// A server that is not disabled. A mistake in its entry is its own.
pub(super) struct Listed {
    pub(super) key: String,
    pub(super) launch: Result<Launch, SpannedError>,
    pub(super) always_asks: bool,
    pub(super) prefix: Option<String>,
}

/// The servers, in the order of the text. Those of the `current` folder's project come last.
pub(super) fn servers(
    text: &str,
    variables: &Variables<'_>,
    is_in_project: bool,
    current: &Path,
) -> Result<Vec<Listed>, SpannedError> {
    let text = mend_surrogates(text);
    let root = parse(&text)?;
    let inputs = root.get_object("mcp").unwrap_or(&root).get_array("inputs");
    let inputs = inputs.or(root.get_array("inputs"));
    let inputs = inputs.map_or(&[][..], |inputs| &inputs.elements);
    let variables = &Variables {
        inputs,
        ..*variables
    };

    let (folder, project) = project(&root, current).unzip();
    let of_project = &Variables {
        workspace: folder.unwrap_or(current),
        ..*variables
    };
    let local = project.and_then(|project| project.get_object("mcpServers"));
    let local: Vec<_> = local.into_iter().flat_map(present).collect();
    let shared = entries(&root, !local.is_empty())?;
    let replaced: HashSet<_> = local.iter().map(|member| member.name.as_str()).collect();
    let shared = (shared.into_iter()).filter(|member| !replaced.contains(member.name.as_str()));
    let all = (shared.map(|member| (member, variables, is_in_project)))
        .chain(local.iter().map(|&member| (member, of_project, true)));
    let disabled = project.and_then(|project| project.get_array("disabledMcpServers"));
    let disabled = disabled.into_iter().flat_map(|list| &list.elements);
    let disabled: HashSet<_> = disabled
        .filter_map(|key| Some(&*key.as_string_lit()?.value))
        .collect();

    let mut servers = Vec::<Listed>::new();
    for (member, variables, is_in_project) in all {
        if disabled.contains(member.name.as_str()) {
            continue;
        }
        let Some(server) = listed(member, variables, is_in_project) else {
            continue;
        };
        if let Some(first) = servers.iter_mut().find(|first| first.key == server.key) {
            // A file for several hosts has the same entry in each one's section.
            if first.launch.as_ref().ok() != server.launch.as_ref().ok() {
                let message = "a second server has this key: rename or remove one";
                first.launch = Err(SpannedError::at(member, message));
            }
            first.always_asks |= server.always_asks;
        } else if servers.len() == MAX_SERVERS {
            let message = format!("a file may name at most {MAX_SERVERS} servers");
            return Err(SpannedError::at(member, message));
        } else {
            servers.push(server);
        }
    }
    Ok(servers)
}

fn parse(text: &str) -> Result<Object<'_>, SpannedError> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    };
    let parsed =
        parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| SpannedError {
            offset: error.range().start,
            message: syntax_fault(&error, text),
        })?;
    match parsed.value {
        Some(Value::Object(root)) => Ok(root),
        Some(other) => Err(wrong_kind(&other, "the configuration", "an object")),
        None => Err(SpannedError {
            offset: 0,
            message: "the configuration is empty: it needs an `mcpServers` object".into(),
        }),
    }
}

/// Claude Code's settings for this folder, or else for its repository.
fn project<'a>(root: &'a Object<'a>, current: &'a Path) -> Option<(&'a Path, &'a Object<'a>)> {
    let projects = root.get_object("projects")?;
    let repository = current.ancestors().find(|it| it.join(".git").exists());
    [current].into_iter().chain(repository).find_map(|folder| {
        let found = present(projects).find(|member| Path::new(member.name.as_str()) == folder)?;
        Some((folder, found.value.as_object()?))
    })
}

/// Those of every `mcpServers` and `servers`, and of the `mcp.servers` of VS Code's `settings.json`.
/// Without any of these, the entries may stand in the root, as Claude Code allows.
fn entries<'a>(
    root: &'a Object<'a>,
    may_be_none: bool,
) -> Result<Vec<&'a ObjectProp<'a>>, SpannedError> {
    let section = |member: &'a ObjectProp<'a>| match member.name.as_str() {
        "mcpServers" | "servers" => Some(member),
        "mcp" => member.value.as_object()?.get("servers"),
        _ => None,
    };
    let object = |member: &'a ObjectProp<'a>| {
        let subject = format!("`{}`", member.name.as_str());
        let expected = "an object with a member for each server";
        (member.value.as_object()).ok_or_else(|| wrong_kind(&member.value, &subject, expected))
    };
    let sections = present(root).filter_map(section).map(object);
    let sections = sections.collect::<Result<Vec<_>, _>>()?;
    if may_be_none || !sections.is_empty() {
        return Ok(sections.into_iter().flat_map(present).collect());
    }
    let names_a_server = |entry: &Object<'_>| {
        let mut keys = URL_KEYS.iter().chain(&["command"]);
        keys.any(|key| entry.get_string(key).is_some())
    };
    let objects: Vec<_> = present(root)
        .filter(|it| it.value.as_object().is_some())
        .collect();
    if (objects.iter().filter_map(|it| it.value.as_object())).any(names_a_server) {
        return Ok(objects);
    }
    let message = match root.get("projects") {
        Some(_) => "there is no `mcpServers` here, nor under `projects` for the current folder",
        None => "there is no `mcpServers` or `servers` object here",
    };
    Err(SpannedError::at(root, message))
}

fn listed(
    member: &ObjectProp<'_>,
    variables: &Variables<'_>,
    is_in_project: bool,
) -> Option<Listed> {
    let key = member.name.as_str();
    let read = || {
        let object = match &member.value {
            Value::Object(object) => object,
            Value::StringLit(_) if key.starts_with(['/', '_']) => return Ok(None),
            other => return Err(wrong_kind(other, "a server's entry", "an object")),
        };
        let entry = Entry {
            object,
            variables,
            is_in_project,
        };
        match entry.is_disabled()? {
            true => Ok(None),
            false => Ok(Some((entry.launch()?, entry.always_asks()?))),
        }
    };
    let read = read().transpose()?;
    Some(Listed {
        key: key.to_owned(),
        prefix: prefix(&member.value),
        always_asks: matches!(read, Ok((_, true))),
        launch: read.map(|(launch, _)| launch),
    })
}

/// Another host may have this key too, so one that is no text is ignored.
fn prefix(entry: &Value<'_>) -> Option<String> {
    let prefix = &entry.as_object()?.get_string("prefix")?.value;
    (!prefix.is_empty()).then(|| prefix.to_string())
}
