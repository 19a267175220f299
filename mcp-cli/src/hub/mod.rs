//! `toolwright hub`: many servers as one.

mod forward;
mod lists;
pub mod log;
mod parked;
#[cfg(unix)]
mod pipes;
mod proxy;
mod rounds;
mod route;
mod servers;
mod subscriptions;
mod uris;

use std::future::pending;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use tokio::net::TcpListener;
use toolwright_client::HostConfig;
use toolwright_http::Http;

pub use proxy::{Options, Proxy};

use crate::failure::{Failure, Outcome, Status};
use crate::session::interruptible;
use crate::target::seconds;
use crate::terminal;

const NAME: &str = "toolwright-hub";
/// The files of the hubs that this process runs behind, as a JSON list.
const HUBS_IN_FRONT: &str = "TOOLWRIGHT_HUBS";

/// Serve many servers as one, on stdio or on HTTP.
///
/// Tools, resources, prompts, apps, skills and tasks are merged, and messages pass as they were
/// written. Approval is left to the host in front.
#[derive(clap::Args)]
pub struct Hub {
    /// The servers, in a host's `mcpServers` or `servers` file.
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Give every tool and prompt its server's prefix, not only those whose names collide.
    #[arg(long)]
    always_prefix: bool,
    /// How long to wait for slow servers before serving. They join the lists when they are ready.
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    startup_wait: Duration,
    /// Serve on HTTP, such as 127.0.0.1:8000. All callers share the servers and their credentials.
    #[arg(long, value_name = "ADDRESS")]
    http: Option<String>,
    /// A name that HTTP answers to, besides those of loopback.
    #[arg(long, value_name = "HOST", requires = "http")]
    allow_host: Vec<String>,
    /// An origin whose pages may call over HTTP.
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    allow_origin: Vec<String>,
    #[command(flatten)]
    options: Options,
}

impl Hub {
    pub async fn run(&self) -> Outcome {
        let config = read(&self.config)?;
        let listener = match &self.http {
            Some(address) => Some(bind(address).await?),
            None => None,
        };
        let options = Options {
            is_shared: listener.is_some(),
            ..self.options
        };
        let proxy = Proxy::new(NAME, options).await?;
        let mut host = proxy.host_builder().startup_wait(self.startup_wait);
        if self.always_prefix {
            host = host.always_prefix();
        }
        interruptible(async { drop(proxy.replace(host.connect(config).await).await) }).await?;
        match listener {
            Some(listener) => self.serve_http(&proxy, listener).await,
            None => proxy.serve().await,
        }
    }

    async fn serve_http(&self, proxy: &Proxy, listener: TcpListener) -> Outcome {
        let mut http = Http::new(proxy.server().clone());
        for host in &self.allow_host {
            http = http.allow_host(host);
        }
        for origin in &self.allow_origin {
            http = http.allow_origin(origin);
        }
        let address = listener.local_addr();
        let address = address.map_err(|error| Failure::new(Status::Unreachable, error))?;
        if !address.ip().is_loopback() {
            terminal::note(format_args!(
                "warning: the hub asks for no token, so whoever can reach {address} can use every server"
            ));
        }
        let mut stopped = Ok(Status::Success);
        let stop = async {
            // Only now, so that whoever waits for this line can send a signal at once.
            let serving = async {
                terminal::note(format_args!("{NAME} is serving http://{address}/mcp"));
                pending().await
            };
            stopped = interruptible(serving).await;
        };
        http.serve_until(listener, stop).await;
        proxy.close().await?;
        stopped
    }
}

async fn bind(address: &str) -> Outcome<TcpListener> {
    TcpListener::bind(address)
        .await
        .map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidInput => Failure::usage(format_args!(
                "--http takes an address such as 127.0.0.1:8000, not {address:?}"
            )),
            _ => Failure::new(
                Status::Unreachable,
                format_args!("cannot listen on {address}: {error}"),
            ),
        })
}

/// A host's own file names the hub too, and each hub would start another without end.
fn read(path: &Path) -> Outcome<HostConfig> {
    let config = HostConfig::read(path).map_err(|error| Failure::new(Status::File, error))?;
    let file = path.canonicalize().unwrap_or_else(|_| path.into());
    let file = file.to_string_lossy().into_owned();
    let in_front = std::env::var(HUBS_IN_FRONT).unwrap_or_default();
    let mut files: Vec<String> = serde_json::from_str(&in_front).unwrap_or_default();
    if files.contains(&file) {
        let cause = "it names a hub that serves this same file: give the hub a file of its own";
        return Err(Failure::file(path, cause));
    }
    files.push(file);
    let config = config.oauth(crate::login::stored());
    Ok(config.with_env(HUBS_IN_FRONT, &json!(files).to_string()))
}
