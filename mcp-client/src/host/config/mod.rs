//! Which servers a host connects to.

mod entry;
mod env_file;
mod file;
#[cfg(test)]
mod tests;
mod text;
mod variables;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use toolwright_core::internal::{clip, printable};

use crate::transport::{Target, Transport};
use entry::{Launch, SpannedError};
use variables::Variables;

/// The servers of a [`Host`](super::Host), each under a key, in order.
///
/// Read one from a file, parse one from a string, or build one with [`server`](Self::server).
///
/// ```
/// use toolwright::client::{HostConfig, Transport};
///
/// let config = HostConfig::new()
///     .server("weather", Transport::command("weather").arg("--metric"))
///     .server("poi", Transport::url("https://poi.example.com/mcp"))
///     .always_ask("poi")?;
/// assert_eq!(config.servers().count(), 2);
/// # Ok::<(), toolwright::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct HostConfig {
    pub(super) servers: Vec<Configured>,
}

#[derive(Clone, Debug)]
pub(super) struct Configured {
    pub(super) key: String,
    pub(super) transport: Result<Transport, ConfigError>,
    pub(super) always_asks: bool,
    /// What stands for the key in the names of its tools.
    pub(super) prefix: Option<String>,
}

impl HostConfig {
    /// A configuration with no servers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a desktop host's `mcpServers` file, or VS Code's `servers` file.
    ///
    /// # Errors
    /// If the file as a whole cannot be read or understood. A mistake within one entry fails
    /// that server alone: see [`servers`](Self::servers).
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let unreadable = |error: io::Error| ConfigError {
            path: Some(path.into()),
            place: None,
            message: error.to_string(),
        };
        let (text, stray) = text::read(path).map_err(unreadable)?;
        let source = Source {
            text: &text,
            path: Some(path),
        };
        if let Some(offset) = stray {
            let message = text::NOT_TEXT.into();
            return Err(source.error(SpannedError { offset, message }));
        }
        let (workspace, is_in_project) = workspace(&std::path::absolute(path).map_err(unreadable)?);
        source.config(&workspace, is_in_project)
    }

    /// Adds a server at the end, or replaces the one that has this key.
    #[must_use]
    pub fn server(mut self, key: impl Into<String>, transport: Transport) -> Self {
        let (key, transport) = (key.into(), Ok(transport));
        match self.servers.iter_mut().find(|server| server.key == key) {
            Some(server) => server.transport = transport,
            None => self.servers.push(Configured {
                key,
                transport,
                always_asks: false,
                prefix: None,
            }),
        }
        self
    }

    /// Sends every call to this server for approval, even of a tool that it marks read-only.
    ///
    /// In a file, this is `"alwaysAsk": true`.
    ///
    /// # Errors
    /// If no server has this key.
    pub fn always_ask(mut self, key: &str) -> Result<Self, ConfigError> {
        let server = self.servers.iter_mut().find(|server| server.key == key);
        let unknown = || ConfigError {
            path: None,
            place: None,
            message: format!("no server has the key `{key}`"),
        };
        server.ok_or_else(unknown)?.always_asks = true;
        Ok(self)
    }

    /// Gives [`Transport::oauth`] to every server at a URL that has none. Needs the feature `oauth`.
    ///
    /// An issuer, scopes and a registered client are left out, since they belong to one server.
    ///
    /// ```no_run
    /// use toolwright::client::{HostConfig, OAuth, TokenFolder};
    ///
    /// let oauth = OAuth::new().store(TokenFolder::new("tokens"));
    /// let config = HostConfig::read("servers.json")?.oauth(oauth);
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    #[cfg(feature = "oauth")]
    #[must_use]
    pub fn oauth(mut self, oauth: crate::OAuth) -> Self {
        let oauth = oauth.for_any_server();
        for server in &mut self.servers {
            if let Ok(transport) = &mut server.transport
                && transport
                    .url_spec()
                    .is_some_and(|it| it.authorizer.is_none())
            {
                *transport = transport.clone().oauth(oauth.clone());
            }
        }
        self
    }

    /// Sets a variable for every server that is a command.
    #[doc(hidden)]
    #[must_use]
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        for server in &mut self.servers {
            if let Ok(transport) = &mut server.transport
                && let Ok(Target::Command(_)) = transport.clone().into_target()
            {
                *transport = transport.clone().env(name, value);
            }
        }
        self
    }

    /// Each key, with the way to its server or the mistake in its entry.
    pub fn servers(&self) -> impl Iterator<Item = (&str, Result<&Transport, &ConfigError>)> {
        (self.servers.iter()).map(|server| (server.key.as_str(), server.transport.as_ref()))
    }
}

impl FromStr for HostConfig {
    type Err = ConfigError;

    /// Parses the text of a file, as if it were in the current folder.
    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let source = Source {
            text: text.trim_start_matches('\u{FEFF}'),
            path: None,
        };
        source.config(&std::env::current_dir().unwrap_or_default(), false)
    }
}

/// A mistake in a configuration. It reads as `FILE:LINE:COLUMN: what is wrong`.
///
/// ```
/// # use toolwright::{client::*, serde_json::json};
/// let config: HostConfig = r#"{"servers": {"poi": {"command": "poi", "args": "-v"}}}"#.parse()?;
/// let (_, poi) = config.servers().next().unwrap();
/// assert_eq!(
///     poi.unwrap_err().to_string(),
///     "line 1, column 48: `args` must be a list of strings, not a string"
/// );
/// # Ok::<(), toolwright::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ConfigError {
    path: Option<PathBuf>,
    place: Option<(usize, usize)>,
    message: String,
}

impl ConfigError {
    /// The line and the column, counted in characters from 1, if the mistake is in a text.
    pub fn place(&self) -> Option<(usize, usize)> {
        self.place
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = (self.path.as_ref()).map(|path| printable(&path.to_string_lossy()));
        match (path, self.place) {
            (Some(path), Some((line, column))) => write!(formatter, "{path}:{line}:{column}: ")?,
            (Some(path), None) => write!(formatter, "{path}: ")?,
            (None, Some((line, column))) => write!(formatter, "line {line}, column {column}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&printable(&clip(&self.message, 400)))
    }
}

impl fmt::Debug for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for ConfigError {}

struct Source<'a> {
    text: &'a str,
    path: Option<&'a Path>,
}

impl Source<'_> {
    fn config(&self, workspace: &Path, is_in_project: bool) -> Result<HostConfig, ConfigError> {
        let home = std::env::home_dir();
        let variables = Variables {
            workspace,
            home: home.as_deref(),
            environment: &|name| std::env::var(name).ok(),
            inputs: &[],
            own: &[],
        };
        let current = std::env::current_dir().unwrap_or_default();
        let listed = file::servers(self.text, &variables, is_in_project, &current);
        let located = |error| self.error(error);
        let servers = listed
            .map_err(located)?
            .into_iter()
            .map(|server| Configured {
                key: server.key,
                transport: server.launch.map(transport).map_err(located),
                always_asks: server.always_asks,
                prefix: server.prefix,
            });
        let servers = servers.collect();
        Ok(HostConfig { servers })
    }

    fn error(&self, SpannedError { offset, message }: SpannedError) -> ConfigError {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        ConfigError {
            path: self.path.map(Into::into),
            place: Some((breaks + 1, line.chars().count() + 1)),
            message,
        }
    }
}

fn transport(launch: Launch) -> Transport {
    match launch {
        Launch::Command {
            program,
            args,
            env,
            cwd,
        } => {
            let mut command = Transport::command(program).args(args);
            for (name, value) in env {
                command = command.env(name, value);
            }
            match cwd {
                Some(cwd) => command.cwd(cwd),
                None => command,
            }
        }
        Launch::Url {
            url,
            headers,
            is_sse,
        } => {
            let bare = if is_sse {
                Transport::sse(url)
            } else {
                Transport::url(url)
            };
            (headers.into_iter()).fold(bare, |url, (name, value)| url.header(name, value))
        }
    }
}

/// The folder that a file speaks of, and whether it is where hosts keep a project's servers.
fn workspace(file: &Path) -> (PathBuf, bool) {
    let folder = file.parent().unwrap_or(file);
    match folder.parent() {
        Some(project) if folder.ends_with(".vscode") || folder.ends_with(".cursor") => {
            (project.into(), true)
        }
        _ => (folder.into(), file.ends_with(".mcp.json")),
    }
}
