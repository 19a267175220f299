//! Long jobs, for clients that lack tasks and for replicas that are killed.

use std::io::Write as _;
use std::time::Duration;

use toolwright::NoTasks;
use toolwright::prelude::*;
use toolwright::tokio::time::sleep;

/// A client without tasks waits a second at a time.
pub fn server() -> ServerBuilder {
    Server::builder("jobs", "1.0.0")
        .tool(survey)
        .tool(charge)
        .tool(pack)
        .when_no_tasks(NoTasks::Poll(Duration::from_secs(1)))
}

#[toolwright::data]
struct Done {
    number: u32,
}

/// Works for a while, and may be repeated.
#[tool(task, read_only)]
async fn survey(ctx: Ctx, number: u32, milliseconds: u64) -> Result<Done> {
    work(&ctx, number, milliseconds).await
}

/// Works for a while, and must not be repeated.
#[tool(task)]
async fn charge(ctx: Ctx, number: u32, milliseconds: u64) -> Result<Done> {
    work(&ctx, number, milliseconds).await
}

/// Asks once its first wait is over.
#[tool(task, read_only)]
async fn pack(ctx: Ctx) -> Result<String> {
    ctx.progress(0, None, "packing").await;
    sleep(Duration::from_millis(1500)).await;
    Ok(format!("wrapped: {}", ctx.confirm("Wrap it?").await?))
}

async fn work(ctx: &Ctx, number: u32, milliseconds: u64) -> Result<Done> {
    note(format!("{number}\n"))?;
    for done in 0..4 {
        ctx.progress(done, Some(4), "").await;
        sleep(Duration::from_millis(milliseconds / 4)).await;
    }
    note(format!("{number} done\n"))?;
    Ok(Done { number })
}

/// Adds to the file `TOOLWRIGHT_LEDGER`, if there is one.
fn note(line: String) -> std::io::Result<()> {
    let Some(path) = std::env::var_os("TOOLWRIGHT_LEDGER") else {
        return Ok(());
    };
    (std::fs::File::options().append(true).open(path)?).write_all(line.as_bytes())
}
