//! A server behind a host: `fixture member NAME TOOL...`. Each tool does what its `act` says.
//!
//! A tool whose name ends in `add` is a write. The environment sets the rest:
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `JOURNAL` | a file that gets a line for each thing that the server does |
//! | `AFTER` | the server says nothing until the journal has this line |
//! | `BROKEN` | the server fails to start while this file exists |
//! | `ERA` | `handshake`: the server does not know `server/discover` |

use std::io::Write as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader};
use toolwright::prelude::*;
use toolwright::{RpcError, Sampling};

/// While this is set, the server reads nothing more.
static IS_DEAF: AtomicBool = AtomicBool::new(false);

#[toolwright::data(input)]
struct Order {
    #[serde(default)]
    act: String,
    /// A tool's name, or a line of the journal.
    #[serde(default)]
    with: String,
}

/// Serves on stdio.
pub fn run(mut arguments: impl Iterator<Item = String>) -> Result<()> {
    let name = arguments.next().unwrap_or_default();
    record(&format!("{name} started"));
    record(&format!("process {}", std::process::id()));
    if std::env::var("BROKEN").is_ok_and(|file| std::path::Path::new(&file).exists()) {
        return Err(Error::internal("the database is missing"));
    }
    let server = arguments.fold(Server::builder(name, "1.2.3"), |server, name| {
        server.tool(tool(&name))
    });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let served = runtime.block_on(async {
        if let Ok(line) = std::env::var("AFTER") {
            recorded(&line).await;
        }
        let (input, feed) = tokio::io::duplex(1 << 16);
        tokio::spawn(pass_input(feed));
        let (output, drain) = tokio::io::duplex(1 << 16);
        tokio::join!(server.serve_streams(input, output), pass_output(drain)).0
    });
    runtime.shutdown_background();
    Ok(served?)
}

async fn pass_input(mut feed: tokio::io::DuplexStream) -> std::io::Result<()> {
    let is_old = std::env::var("ERA").is_ok_and(|era| era == "handshake");
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(mut line) = lines.next_line().await? {
        while IS_DEAF.load(Ordering::SeqCst) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        if is_old {
            line = line.replace("server/discover", "server/unknown");
        }
        feed.write_all(format!("{line}\n").as_bytes()).await?;
    }
    Ok(())
}

async fn pass_output(drain: tokio::io::DuplexStream) -> Result<()> {
    let mut lines = BufReader::new(drain).lines();
    while let Some(line) = lines.next_line().await? {
        let mut message: Value = line.parse()?;
        if let Some(Value::Array(tools)) = message.pointer_mut("/result/tools") {
            let odd = tools.iter_mut().filter(|tool| tool["name"] == "odd");
            odd.for_each(|tool| *tool = odd_listing());
        }
        writeln!(std::io::stdout(), "{message}")?;
    }
    Ok(())
}

fn tool(name: &str) -> Tool {
    let own_name = name.to_owned();
    if name == "odd" {
        let builder = Tool::builder(name).description("Is listed as `odd_listing` has it.");
        return builder.handler_with_schema(
            json!({"type": "object"}),
            |_, arguments: Value| async move {
                let output =
                    ToolOutput::new([Content::text("odd")]).with_meta("example.com/cost", 3);
                Ok(output.with_structured(&arguments["echo"])?)
            },
        );
    }
    let builder = Tool::builder(name).description("Do what `act` says.");
    let builder = match name.ends_with("add") {
        true => builder.additive(),
        false => builder.read_only(),
    };
    builder.handler(move |ctx, order| act(ctx, own_name.clone(), order))
}

/// A listing that is legal, though Toolwright would not let an author write it.
pub fn odd_listing() -> Value {
    json!({
        "name": "odd",
        "title": "Odd",
        "inputSchema": {"type": "object", "properties": {"echo": {"pattern": "(?=x)"}}},
        "outputSchema": {"type": "array"},
        "annotations": {"readOnlyHint": true, "destructiveHint": true},
        "icons": [{"src": "data:,"}],
        "_meta": {"example.com/team": "maps"},
    })
}

async fn act(ctx: Ctx, tool: String, Order { act, with }: Order) -> Result<String> {
    let server = ctx.server().name().to_owned();
    record(&format!("{server} {tool} {act}"));
    match act.as_str() {
        "fail" => return Err(Error::internal("上游超时")),
        "refuse" => return Err(Error::tool("no such city")),
        "odd error" => {
            let error = RpcError::new(4711, "Over quota").with_data(json!({"retry": [1, "分"]}));
            return Err(Error::protocol(error));
        }
        "crash" => {
            eprintln!("out of luck");
            std::process::exit(3);
        }
        "hang" => {
            IS_DEAF.store(true, Ordering::SeqCst);
            std::future::pending().await
        }
        "be busy" => {
            IS_DEAF.store(true, Ordering::SeqCst);
            recorded(&with).await;
            IS_DEAF.store(false, Ordering::SeqCst);
        }
        "babble" => (0..2000).for_each(|line| println!("\x1b[2J{{debug {line}")),
        "wait" => until_done(recorded(&with)).await,
        "offer" => ctx.tools().add(self::tool(&with))?,
        "withdraw" => _ = ctx.tools().remove(&with),
        "count" => {
            for done in 1..=3 {
                ctx.progress(done, Some(3), "counting").await;
            }
        }
        "ask" => return until_done(ask_twice(&ctx, &with)).await,
        "ask briefly" => tokio::select! {
            answer = ctx.confirm("Quick?") => drop(answer),
            () = recorded(&with) => {}
        },
        "ask all" => {
            let page = ctx.elicit_url("Sign in", "https://example.com/in").await?;
            let model = ctx.sample(Sampling::new("Say hello", 10)).await?;
            let roots = ctx.roots().await?;
            return Ok(format!("{page:?} {} {}", model.text(), roots.len()));
        }
        "describe" => {
            let forms = ctx.client().supports(toolwright::Capability::Forms);
            let trace = ctx.meta("traceparent").unwrap_or_default();
            return Ok(format!("{} {forms} {trace}", ctx.revision()));
        }
        _ => {}
    }
    Ok(format!("{server} {tool}"))
}

/// Asks the same question twice, and then writes.
async fn ask_twice(ctx: &Ctx, subject: &str) -> Result<String> {
    let first = ctx.confirm(format!("Sure of {subject}?")).await?;
    let second = ctx.confirm(format!("Sure of {subject}?")).await?;
    ctx.progress(1, Some(1), "writing").await;
    record("wrote");
    Ok(format!("{subject} {first} {second}"))
}

/// Records it if `work` is dropped before its end.
async fn until_done<T>(work: impl Future<Output = T>) -> T {
    struct Unfinished;

    impl Drop for Unfinished {
        fn drop(&mut self) {
            record("dropped");
        }
    }

    let unfinished = Unfinished;
    let done = work.await;
    std::mem::forget(unfinished);
    done
}

fn record(line: &str) {
    if let Ok(path) = std::env::var("JOURNAL") {
        let file = std::fs::File::options()
            .create(true)
            .append(true)
            .open(path);
        _ = file.and_then(|mut file| file.write_all(format!("{}\n", line.trim()).as_bytes()));
    }
}

async fn recorded(line: &str) {
    let path = std::env::var("JOURNAL").unwrap_or_default();
    while !(std::fs::read_to_string(&path).unwrap_or_default().lines()).any(|one| one == line) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
