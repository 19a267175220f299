//! A host's settings, opened at their servers, whatever their format.

use std::fmt::Display;
use std::path::PathBuf;

use serde_json::Value;

use super::Entry;
use super::file::SettingsFile;
use super::hosts::HostApp;
use super::json::Json;
use super::toml::Toml;
use crate::failure::{Failure, Outcome};

pub trait Servers {
    fn names(&self) -> Vec<String>;
    fn get(&self, name: &str) -> Option<Value>;
    fn set(&mut self, name: &str, entry: &Entry);
    fn remove(&mut self, name: &str);
    /// The whole file as it now stands.
    fn text(&self) -> Result<String, String>;
}

/// The options that say which file to edit.
#[derive(clap::Args)]
pub struct Place {
    /// The host whose settings to edit.
    pub host: HostApp,
    /// Edit this file, such as a project's, instead of the user's settings.
    #[arg(long)]
    file: Option<PathBuf>,
    /// Show the change and its place, and neither start nor write anything.
    #[arg(long)]
    pub dry_run: bool,
}

pub struct Settings {
    pub path: PathBuf,
    host: HostApp,
    file: SettingsFile,
    text: String,
}

impl Place {
    pub fn read(&self) -> Outcome<Settings> {
        let path = self.file.clone().or_else(|| self.host.user_file());
        let path = path.ok_or_else(|| Failure::usage("there is no home folder; use --file"))?;
        let read = SettingsFile::read(&path).and_then(|file| Ok((file.text()?, file)));
        let (text, file) = read.map_err(|error| untouched(&path, error))?;
        Ok(Settings {
            path,
            host: self.host,
            file,
            text,
        })
    }
}

impl Settings {
    pub fn servers(&self) -> Outcome<Box<dyn Servers + '_>> {
        let (text, section) = (&self.text, self.host.section());
        let refuse = |cause| untouched(&self.path, cause);
        Ok(match self.host {
            HostApp::Codex => Box::new(Toml::parse(text, section).map_err(refuse)?),
            _ => Box::new(Json::parse(text, section).map_err(refuse)?),
        })
    }

    pub fn text_of(&self, servers: &dyn Servers) -> Outcome<String> {
        servers.text().map_err(|cause| untouched(&self.path, cause))
    }

    pub fn write(&self, text: &str) -> Outcome<()> {
        (self.file.replace(text)).map_err(|error| untouched(&self.path, error))
    }
}

fn untouched(path: &std::path::Path, cause: impl Display) -> Failure {
    Failure::file(path, format_args!("{cause}. Nothing was changed."))
}
