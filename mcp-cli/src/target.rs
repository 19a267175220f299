//! The options that name a server, and say how to talk to it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgGroup;
use clap::builder::StyledStr;
use toolwright_client::{
    Client, ClientBuilder, Event, Host, HostBuilder, HostConfig, HostEvent, Transport,
};
use toolwright_core::Revision;

use crate::diagnostics::{self, label, trace};
use crate::failure::{Failure, Outcome, Status};
use crate::login;

#[derive(clap::Args, Default)]
#[command(group = ArgGroup::new("place").required(true).args(["command", "url", "config"]))]
pub struct Target {
    /// A server on Streamable HTTP, or on HTTP+SSE.
    #[arg(long)]
    url: Option<String>,
    /// A header for every request to the URL.
    #[arg(long, value_name = "'NAME: VALUE'", conflicts_with_all = ["command", "config"])]
    header: Vec<String>,
    /// The servers in a host's `mcpServers` or `servers` file.
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Only the server with this key in the file.
    #[arg(long, value_name = "KEY", conflicts_with_all = ["command", "url"])]
    server: Option<String>,
    /// Speak this revision of the protocol, such as 2025-11-25.
    #[arg(long, value_parser = revision)]
    pub revision: Option<Revision>,
    /// How long the server may take to start, and to answer each request.
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// Print one line of JSON, for scripts.
    #[arg(long)]
    pub json: bool,
    /// Show every message, and the server's stderr, on stderr.
    #[arg(long)]
    trace: bool,
    /// A server on stdio: its program and arguments.
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// What the options name.
pub enum Servers {
    One(Transport),
    Many(HostConfig),
}

impl Target {
    /// The options of a run that names its server in another way.
    pub fn with_timeout(timeout: Duration) -> Self {
        Self {
            timeout,
            ..Self::default()
        }
    }

    pub fn servers(&self) -> Outcome<Servers> {
        let Some(path) = &self.config else {
            return self.transport().map(Servers::One);
        };
        let config = HostConfig::read(path).map_err(|error| Failure::new(Status::File, error))?;
        let config = config.oauth(login::stored());
        let keys: Vec<_> = config.servers().map(|(key, _)| key).collect();
        if keys.is_empty() {
            return Err(Failure::file(path, "it has no server that is enabled"));
        }
        let Some(wanted) = &self.server else {
            return Ok(Servers::Many(config));
        };
        match config.servers().find(|(key, _)| key == wanted) {
            Some((_, Ok(transport))) => Ok(Servers::One(transport.clone())),
            Some((_, Err(mistake))) => Err(Failure::new(Status::File, mistake)),
            None => Err(Failure::usage(format_args!(
                "{} has no server {wanted:?}; it has {}",
                path.display(),
                keys.join(", ")
            ))),
        }
    }

    fn transport(&self) -> Outcome<Transport> {
        if let Some((program, arguments)) = self.command.split_first() {
            return Ok(Transport::command(program).args(arguments));
        }
        let url = self.url.as_deref().unwrap_or_default();
        Ok(remote(url, &self.header)?.oauth(login::stored()))
    }

    /// A client that passes to `hear` what the server does of its own accord.
    pub fn client(&self, on_event: impl Fn(Event) + Send + Sync + 'static) -> ClientBuilder {
        let is_traced = self.trace;
        self.clients()("").on_event(move |event| match event {
            Event::Stderr(line) if is_traced => trace("", "!!", &line),
            event => on_event(event),
        })
    }

    /// A host for one run, whose clients are finished by `finish`.
    pub fn host(
        &self,
        finish: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> HostBuilder {
        let (clients, is_traced) = (self.clients(), self.trace);
        let on_event = move |event| match event {
            HostEvent::Server {
                server,
                event: Event::Stderr(line),
                ..
            } if is_traced => {
                trace(&label(&server), "!!", &line);
            }
            HostEvent::Server { server, event, .. } => diagnostics::show(&label(&server), event),
            _ => {}
        };
        (Host::builder().without_restarts().on_event(on_event))
            .client(move |key| finish(clients(&label(key))))
    }

    /// Makes a client whose trace has this label.
    fn clients(&self) -> impl Fn(&str) -> ClientBuilder + Send + Sync + use<> {
        let (timeout, revision, is_traced) = (self.timeout, self.revision, self.trace);
        move |label| {
            let mut builder = Client::builder().timeout(timeout);
            if let Some(revision) = revision {
                builder = builder.revision(revision);
            }
            if is_traced {
                builder = diagnostics::traced(builder, label.into());
            }
            builder
        }
    }
}

/// The server of `--url` and `--header`.
pub fn remote(url: &str, headers: &[String]) -> Outcome<Transport> {
    let mut transport = Transport::url(url);
    for header in headers {
        let (name, value) = crate::pair::header(header)?;
        transport = transport.header(name, value);
    }
    Ok(transport)
}

/// The three forms of a subcommand. Clap's own line would leave out the `--`.
pub fn usage(subcommand: &str) -> StyledStr {
    let form = |server| format!("toolwright {subcommand} [OPTIONS] {server}");
    let forms = ["-- <COMMAND>...", "--url <URL>", "--config <FILE>"].map(form);
    forms.join("\n       ").into()
}

fn revision(name: &str) -> Result<Revision, String> {
    Revision::from_name(name).ok_or_else(|| {
        let names: Vec<_> = Revision::ALL.iter().map(|known| known.as_str()).collect();
        format!("expected one of {}", names.join(", "))
    })
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=YEAR).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number of seconds, from 0.001 to a year")
}
