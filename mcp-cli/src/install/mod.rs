//! `toolwright install`

mod edit;
mod file;
mod hosts;

use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};

use self::edit::{Entry, Servers};
use self::file::SettingsFile;
use self::hosts::HostApp;
pub use self::hosts::settings_folder;
use crate::failure::{Failure, Outcome, Status};
use crate::{pair, terminal};

/// Add a server to a host's settings.
#[derive(clap::Args)]
pub struct Install {
    /// The host to add it to.
    host: HostApp,
    /// The entry's name [default: the program's].
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// A variable that the host sets for the server.
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair::parse)]
    env: Vec<(String, String)>,
    /// Edit this file, such as a project's, instead of the user's settings.
    #[arg(long)]
    file: Option<PathBuf>,
    /// Replace a different entry that has the same name.
    #[arg(long)]
    replace: bool,
    /// Show the entry and its place, and write nothing.
    #[arg(long)]
    dry_run: bool,
    /// The server's program and its arguments.
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Install {
    pub fn run(self) -> Outcome {
        let (name, entry) = (self.entry_name(), self.entry()?);
        let path = self.file.clone().or_else(|| self.host.user_file());
        let path = path.ok_or_else(|| Failure::usage("there is no home folder; use --file"))?;
        let untouched = |cause: String| Failure::file(&path, cause + ". Nothing was changed.");

        let file = SettingsFile::read(&path).map_err(|error| untouched(error.to_string()))?;
        let text = file.text().map_err(|error| untouched(error.to_string()))?;
        let servers = Servers::parse(&text, self.host.section()).map_err(untouched)?;
        let place = path.display();
        match servers.get(&name) {
            Some(old) if self.is_satisfied_by(&old, &entry) => {
                terminal::print(format_args!("{name:?} is already in {place}."))?;
                return Ok(Status::Success);
            }
            Some(_) if !self.replace => {
                return Err(Failure::usage(format_args!(
                    "{place} has a different server named {name:?}; use --name or --replace"
                )));
            }
            _ => servers.set(&name, &entry),
        }

        let (text, host) = (servers.text().map_err(untouched)?, self.host.title());
        if self.host.needs_strict_json() && !is_strict_json(&text) {
            terminal::note(format_args!(
                "warning: {place} has comments or trailing commas, which {host} does not read"
            ));
        }
        if self.dry_run {
            let entry = Value::from_iter(entry);
            terminal::print(format_args!("Would add to {place}:\n{name:?}: {entry:#}"))?;
        } else {
            file.replace(&text)
                .map_err(|error| untouched(error.to_string()))?;
            terminal::print(format_args!(
                "Added {name:?} to {place}. Restart {host} to use it."
            ))?;
        }
        Ok(Status::Success)
    }

    fn entry_name(&self) -> String {
        let program = Path::new(&self.command[0]).file_stem().unwrap_or_default();
        self.name
            .clone()
            .unwrap_or_else(|| program.display().to_string())
    }

    fn entry(&self) -> Outcome<Entry> {
        let mut entry = Entry::new();
        if self.host.names_the_transport() {
            entry.push(("type", "stdio".into()));
        }
        entry.push(("command", locate(&self.command[0])?.into()));
        entry.push((
            "args",
            self.command[1..].iter().map(|word| anchor(word)).collect(),
        ));
        if !self.env.is_empty() {
            entry.push(("env", self.env.iter().cloned().collect()));
        }
        Ok(entry)
    }

    /// What the user has added to an entry by hand is no difference, unless it is to be replaced.
    fn is_satisfied_by(&self, old: &Value, entry: &Entry) -> bool {
        if self.replace {
            return *old == Value::from_iter(entry.clone());
        }
        entry.iter().all(|(key, value)| match old.get(key) {
            Some(old) => old == value,
            // Hosts take these for granted.
            None => *value == "stdio" || *value == json!([]),
        })
    }
}

/// Hosts have a `PATH` of their own. Links are not resolved: a virtual environment's `python` is one.
fn locate(program: &str) -> Outcome<String> {
    let found = which::which(program)
        .ok()
        .and_then(|found| absolute(&found));
    found.ok_or_else(|| Failure::usage(format_args!("there is no program {program:?}")))
}

/// Hosts start servers in a folder of their own, so a relative path would point nowhere. A bare
/// word, such as `serve`, stays as it is even when a file has that name.
fn anchor(word: &str) -> String {
    let start = word
        .find('=')
        .filter(|_| word.starts_with('-'))
        .map_or(0, |equals| equals + 1);
    let (option, value) = word.split_at(start);
    let path = Path::new(value);
    let is_path = value.contains('.') || value.contains(path::is_separator);
    match absolute(path) {
        Some(absolute) if is_path && path.is_relative() && path.exists() => {
            terminal::note(format_args!("note: {value} is written as {absolute}"));
            format!("{option}{absolute}")
        }
        _ => word.into(),
    }
}

fn absolute(path: &Path) -> Option<String> {
    path::absolute(path)
        .ok()?
        .into_os_string()
        .into_string()
        .ok()
}

fn is_strict_json(text: &str) -> bool {
    serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok()
}
