//! `toolwright install`

mod file;
mod hosts;
mod json;
mod launch;
mod settings;
mod toml;
mod trial;
mod uninstall;

use clap::ArgGroup;
use serde_json::{Value, json};
use url::Url;

pub use self::hosts::settings_folder;
use self::launch::Launch;
pub use self::launch::stem;
use self::settings::Place;
pub use self::uninstall::Uninstall;
use crate::cargo::Selection;
use crate::failure::{Failure, Outcome, Status};
use crate::{pair, terminal};

/// The members of a server's entry, in the order to write them.
type Entry = Vec<(&'static str, Value)>;

/// Add a server to a host's settings.
#[derive(clap::Args)]
#[command(override_usage = "toolwright install <HOST> [OPTIONS] -- <COMMAND>...
       toolwright install <HOST> [OPTIONS] --url <URL>
       toolwright install <HOST> [OPTIONS] --dev [-- <COMMAND>...]")]
#[command(group = ArgGroup::new("server").required(true).multiple(true).args(["command", "url", "dev"]))]
pub struct Install {
    #[command(flatten)]
    place: Place,
    /// The entry's name [default: the program's].
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// A variable that the host sets for the server.
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair::parse)]
    env: Vec<(String, String)>,
    /// Replace a different entry that has the same name.
    #[arg(long)]
    replace: bool,
    /// Do not start the server to try the entry.
    #[arg(long)]
    no_check: bool,
    /// A server on Streamable HTTP, instead of a command.
    #[arg(long, conflicts_with_all = ["command", "dev", "env", "selection"])]
    url: Option<String>,
    /// A header for every request to the URL.
    #[arg(long, value_name = "'NAME: VALUE'", conflicts_with_all = ["command", "dev"])]
    header: Vec<String>,
    /// Have the host run `toolwright dev` here, on the package or the command.
    #[arg(long)]
    dev: bool,
    #[command(flatten)]
    selection: Selection,
    /// The server's program and its arguments.
    #[arg(last = true, conflicts_with = "selection")]
    command: Vec<String>,
}

impl Install {
    pub async fn run(&self) -> Outcome {
        // The trial may be slow, so a bad file is refused before it, and a good one is read after.
        self.place.read()?.servers()?;
        let (name, entry) = match &self.url {
            Some(url) => self.remote_entry(url)?,
            None => self.local_entry().await?,
        };
        let name = self.name.as_ref().unwrap_or(&name);

        let settings = self.place.read()?;
        let (mut servers, place) = (settings.servers()?, settings.path.display());
        match servers.get(name) {
            Some(old) if self.is_satisfied_by(&old, &entry) => {
                terminal::print(format_args!("{name:?} is already in {place}."))?;
                return Ok(Status::Success);
            }
            Some(_) if !self.replace => {
                return Err(Failure::usage(format_args!(
                    "{place} has a different server named {name:?}; use --name or --replace"
                )));
            }
            _ => servers.set(name, &entry),
        }

        let (text, host) = (settings.text_of(&*servers)?, self.place.host.title());
        if self.place.host.needs_strict_json() && !is_strict_json(&text) {
            terminal::note(format_args!(
                "warning: {place} has comments or trailing commas, which {host} does not read"
            ));
        }
        if self.place.dry_run {
            let entry = Value::from_iter(entry);
            terminal::print(format_args!("Would add to {place}:\n{name:?}: {entry:#}"))?;
        } else {
            settings.write(&text)?;
            terminal::print(format_args!(
                "Added {name:?} to {place}. Restart {host} to use it."
            ))?;
        }
        Ok(Status::Success)
    }

    async fn local_entry(&self) -> Outcome<(String, Entry)> {
        let tries = !self.no_check && !self.place.dry_run;
        let mut launch = match self.command.split_first() {
            Some((program, args)) if !self.dev => Launch::of(program, args, &self.env)?,
            _ => Launch::dev(&self.selection, &self.command, &self.env, tries).await?,
        };
        if tries
            && let Some(own_name) = trial::make_it_start(&mut launch).await?
            && launch.has_generic_name()
        {
            launch.name = plain_name(&own_name).unwrap_or(launch.name);
        }
        let is_typed = self.place.host.names_the_transport();
        let mut entry = Entry::from_iter(is_typed.then(|| ("type", "stdio".into())));
        entry.push(("command", launch.program.into()));
        entry.push(("args", launch.args.into()));
        if !launch.env.is_empty() {
            entry.push(("env", launch.env.into_iter().collect()));
        }
        Ok((launch.name, entry))
    }

    fn remote_entry(&self, url: &str) -> Outcome<(String, Entry)> {
        let parsed = Url::parse(url)
            .ok()
            .filter(|it| ["http", "https"].contains(&it.scheme()));
        let name = parsed.and_then(|url| plain_name(url.host_str()?));
        let name = name.ok_or_else(|| {
            Failure::usage("--url takes an address such as https://example.com/mcp")
        })?;
        let headers = self.header.iter().map(|header| pair::header(header));
        let headers: Value = headers.collect::<Outcome<_>>()?;
        let (host, headers) = (
            self.place.host,
            (!self.header.is_empty()).then_some(headers),
        );
        let entry = host.remote_entry(url, headers).ok_or_else(|| {
            Failure::usage(format_args!(
                "{}'s file holds no URLs; add the server in its settings, as a custom connector",
                host.title()
            ))
        })?;
        Ok((name, entry))
    }

    /// What the user has added to an entry by hand is no difference, unless it is to be replaced.
    fn is_satisfied_by(&self, old: &Value, entry: &Entry) -> bool {
        if self.replace {
            return *old == Value::from_iter(entry.clone());
        }
        // Each shell may have its own `PATH`.
        let is_chosen = |name: &String| name != "PATH" || self.env.iter().any(|(it, _)| it == name);
        entry
            .iter()
            .all(|(key, value)| match (old.get(key), value) {
                (Some(Value::Object(old)), Value::Object(new)) => {
                    new.iter().all(|(name, value)| {
                        old.get(name)
                            .is_some_and(|old| old == value || !is_chosen(name))
                    })
                }
                (Some(old), _) => old == value,
                // Hosts take these for granted.
                (None, _) => *value == "stdio" || *value == json!([]),
            })
    }
}

/// Hosts put an entry's name into those of its tools, where few signs are allowed.
fn plain_name(text: &str) -> Option<String> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    (!name.is_empty()).then_some(name)
}

fn is_strict_json(text: &str) -> bool {
    serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok()
}
