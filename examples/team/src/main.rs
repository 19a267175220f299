use std::path::PathBuf;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use team::Store;
use tokio::net::TcpListener;
use toolwright::Result;
use toolwright::http::Http;
use toolwright::redis::Redis;

/// An MCP server on HTTP for a team's notes.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The SQLite file, created if need be.
    #[arg(long, global = true, default_value = "team.db", value_name = "PATH")]
    db: PathBuf,
    /// Where to listen.
    #[arg(long, default_value = "127.0.0.1:8000", value_name = "ADDRESS")]
    listen: String,
    /// A name to answer to, besides loopback.
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// How many tool calls each user may make in a minute.
    #[arg(long, default_value = "120", value_name = "CALLS")]
    calls_per_minute: u32,
    /// Be one of the replicas that share this Redis or Valkey. Each needs the same TEAM_STATE_KEY.
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Add a user, or replace their key and their role, and print the new key.
    Key {
        user: String,
        /// Let them list and remove users.
        #[arg(long)]
        admin: bool,
    },
}

fn main() -> Result<()> {
    let options = Options::parse();
    let store = Arc::new(Store::open(&options.db)?);
    if let Some(Command::Key { user, admin }) = &options.command {
        println!("{}", store.issue_key(user, *admin)?);
        return Ok(());
    }
    // It follows `RUST_LOG` and the `OTEL_*` variables, and sends what is left when it is dropped.
    let _telemetry = toolwright::otel::init()?;
    serve(store, options)
}

#[tokio::main]
async fn serve(store: Arc<Store>, options: Options) -> Result<()> {
    let mut server = team::server(Arc::clone(&store), options.calls_per_minute);
    if let Some(url) = &options.redis {
        let advice =
            "--redis needs TEAM_STATE_KEY: the same 32 or more random bytes for each replica";
        let key = std::env::var("TEAM_STATE_KEY").or(Err(advice))?;
        server = server.backend(Redis::new(url)?).request_state_key(key);
    }
    let server = server.build()?;
    let hosts = options.allow_host.iter();
    let mcp = hosts.fold(Http::new(server), |mcp, host| mcp.allow_host(host));
    let listener = TcpListener::bind(&options.listen).await;
    let listener =
        listener.map_err(|error| format!("cannot listen on {}: {error}", options.listen))?;
    let signal = stop_signal()?;
    eprintln!("team is serving http://{}/mcp", listener.local_addr()?);
    // Or the `on_start` work would wait for the first request.
    mcp.start();

    let app = team::app(store, mcp.clone());
    let stop = async move {
        signal.await;
        // axum waits for every connection, so the open streams have to end first.
        mcp.shutdown().await;
    };
    Ok(axum::serve(listener, app)
        .with_graceful_shutdown(stop)
        .await?)
}

/// Completes at Ctrl-C, or at the SIGTERM of a service manager.
#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Completes at Ctrl-C or Ctrl-Break, or when the console closes or Windows shuts down.
#[cfg(windows)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

    let mut signals = (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = signals.0.recv() => {}
            _ = signals.1.recv() => {}
            _ = signals.2.recv() => {}
            _ = signals.3.recv() => {}
        }
    })
}
