//! `traced stdio`, `traced http`, `traced subscribed`, or `traced client REVISION TOOL (URL | COMMAND...)`.

use std::net::TcpListener;
use std::time::Duration;

use toolwright::client::{Client, Reply, Transport};
use toolwright::http::Http;
use toolwright::prelude::*;
use toolwright::serde_json::json;
use toolwright::{Revision, tokio};
use tracing::Instrument as _;
use tracing::subscriber::NoSubscriber;

/// Repeat a text.
#[tool(read_only)]
fn echo(text: String) -> String {
    tracing::info_span!("own work").in_scope(|| text)
}

/// Repeat a text, if the user agrees.
#[tool(confirm = "Sure?")]
async fn careful(text: String) -> String {
    text
}

/// Fail, for the model or not.
#[tool(read_only)]
async fn fail(is_internal: bool) -> Result<()> {
    Err(match is_internal {
        true => Error::internal("the disk is gone"),
        false => Error::tool("no such city"),
    })
}

/// Fail in a task, after some work.
#[tool(task, read_only)]
fn job() -> Result<()> {
    tracing::info_span!("own work").in_scope(|| Err(Error::tool("no such folder")))
}

/// Never end.
#[tool(read_only)]
async fn hang() {
    std::future::pending().await
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments == ["subscribed"] {
        tracing::subscriber::set_global_default(NoSubscriber::new())?;
        println!("{:?}", toolwright::otel::init().err());
        return Ok(toolwright::otel::instrument()?);
    }
    let _telemetry = toolwright::otel::init()?;
    let server = server!()
        .tool(echo)
        .tool(careful)
        .tool(fail)
        .tool(hang)
        .tool(job);
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["stdio"] => server.run_stdio()?,
        ["http"] => {
            let listener = TcpListener::bind("127.0.0.1:0")?;
            println!("http://{}/mcp", listener.local_addr()?);
            Http::new(server.build()?).run_on(listener)?;
        }
        ["client", revision, tool, place, rest @ ..] => {
            let transport = match place.starts_with("http://") {
                true => Transport::url(*place),
                false => Transport::command(place).args(rest),
            };
            let revision = Revision::from_name(revision).ok_or("no such revision")?;
            call(revision, tool, transport)?;
        }
        _ => return Err(Error::internal("unknown mode")),
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread", crate = "toolwright::tokio")]
async fn call(revision: Revision, tool: &str, transport: Transport) -> Result<()> {
    let client = Client::builder()
        .revision(revision)
        .shutdown_grace(Duration::from_secs(60))
        .on_question(|_| async { Reply::confirm() })
        .connect(transport)
        .await?;
    let limit = Duration::from_secs(if tool == "hang" { 1 } else { 60 });
    let call = client
        .call(tool, json!({"text": "a secret"}))
        .timeout(limit);
    match (call.into_future().instrument(tracing::info_span!("turn"))).await {
        Ok(output) => println!("{}", output.text()),
        Err(error) => println!("{error}"),
    }
    client.close().await;
    Ok(())
}
