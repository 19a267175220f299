//! Where a server is.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::Url;
use tokio::io::DuplexStream;

use crate::authorizer::Authorizer;

/// How to reach a server: a command to start, or a URL.
///
/// Mistakes in it are reported on connecting. Its `Debug` leaves out whatever may be a secret.
///
/// ```
/// use toolwright::client::Transport;
///
/// # let token = "";
/// let local = Transport::command("uvx").arg("weather-server").env("UNITS", "metric");
/// let remote = Transport::url("https://notes.example.com/mcp")
///     .header("Authorization", format!("Bearer {token}"));
/// ```
#[derive(Clone)]
#[must_use = "pass it to `connect`"]
pub struct Transport {
    target: Target,
    /// A setting that only the other kind of transport has.
    misplaced: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Target {
    Command(CommandSpec),
    Url(UrlSpec),
    Memory(Arc<dyn Fn() -> DuplexStream + Send + Sync>),
}

#[derive(Clone, Default)]
pub(crate) struct CommandSpec {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) is_env_cleared: bool,
    pub(crate) cwd: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub(crate) struct UrlSpec {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) is_sse: bool,
    pub(crate) authorizer: Option<Arc<dyn Authorizer>>,
}

impl UrlSpec {
    /// Whether the user has given the `Authorization` header, which no token then replaces.
    pub(crate) fn has_own_credentials(&self) -> bool {
        (self.headers.iter()).any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
            || Url::parse(&self.url).is_ok_and(|url| url.authority().contains('@'))
    }
}

impl Transport {
    /// A child process that speaks on its standard streams. No shell is involved.
    pub fn command(program: impl Into<OsString>) -> Self {
        Self::to(Target::Command(CommandSpec {
            program: program.into(),
            ..CommandSpec::default()
        }))
    }

    /// A Streamable HTTP endpoint. If it takes no POST, the deprecated HTTP+SSE is tried.
    pub fn url(url: impl Into<String>) -> Self {
        Self::to(Target::Url(UrlSpec {
            url: url.into(),
            ..UrlSpec::default()
        }))
    }

    /// The stream of a server that is known to speak the deprecated HTTP+SSE transport.
    ///
    /// ```
    /// let old = toolwright::client::Transport::sse("https://notes.example.com/sse");
    /// ```
    pub fn sse(url: impl Into<String>) -> Self {
        Self::url(url).with_url("", |spec| spec.is_sse = true)
    }

    /// Lines on a stream that `connect` makes, for fuzzing without a process.
    #[doc(hidden)]
    pub fn in_memory(connect: impl Fn() -> DuplexStream + Send + Sync + 'static) -> Self {
        Self::to(Target::Memory(Arc::new(connect)))
    }

    /// Adds an argument to the command.
    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    /// Adds arguments to the command.
    pub fn args(self, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let args = args.into_iter().map(Into::into);
        self.with_command("`args` is for a command", |spec| spec.args.extend(args))
    }

    /// Sets a variable for the command, on top of those that it inherits.
    pub fn env(self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        let variable = (name.into(), value.into());
        self.with_command("`env` is for a command", |spec| spec.env.push(variable))
    }

    /// Lets the command inherit no variables: it has only those given to [`env`](Self::env).
    pub fn env_clear(self) -> Self {
        self.with_command("`env_clear` is for a command", |spec| {
            spec.is_env_cleared = true;
        })
    }

    /// Sets the command's working directory.
    pub fn cwd(self, directory: impl Into<PathBuf>) -> Self {
        self.with_command("`cwd` is for a command", |spec| {
            spec.cwd = Some(directory.into());
        })
    }

    /// Sends a header, such as `Authorization`, with every request to the URL.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let header = (name.into(), value.into());
        self.with_url("`header` is for a URL", |spec| spec.headers.push(header))
    }

    fn to(target: Target) -> Self {
        let misplaced = None;
        Self { target, misplaced }
    }

    fn with_command(mut self, rule: &'static str, change: impl FnOnce(&mut CommandSpec)) -> Self {
        match &mut self.target {
            Target::Command(spec) => change(spec),
            _ => self.misplaced = Some(rule),
        }
        self
    }

    pub(crate) fn with_url(
        mut self,
        rule: &'static str,
        change: impl FnOnce(&mut UrlSpec),
    ) -> Self {
        match &mut self.target {
            Target::Url(spec) => change(spec),
            _ => self.misplaced = Some(rule),
        }
        self
    }

    #[cfg(feature = "oauth")]
    pub(crate) fn url_spec(&self) -> Option<&UrlSpec> {
        match &self.target {
            Target::Url(spec) => Some(spec),
            _ => None,
        }
    }

    pub(crate) fn into_target(self) -> Result<Target, &'static str> {
        self.misplaced.map_or(Ok(self.target), Err)
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = formatter.debug_struct("Transport");
        match &self.target {
            Target::Command(spec) => shown.field("command", &spec.program),
            Target::Url(address) => shown.field("origin", &origin(&address.url)),
            Target::Memory(_) => &mut shown,
        };
        shown.finish_non_exhaustive()
    }
}

/// The part of a URL that holds no secret.
fn origin(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}
