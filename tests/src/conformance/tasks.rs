//! The tools of the tasks extension's scenarios.

use std::time::Duration;

use toolwright::prelude::*;
use toolwright::tokio::time::sleep;
use toolwright::tokio::try_join;

pub(super) fn add_to(server: ServerBuilder) -> ServerBuilder {
    server
        .tool(greet)
        .tool(slow_compute)
        .tool(failing_job)
        .tool(protocol_error_job)
        .tool(confirm_delete)
        .tool(multi_input)
        .tool(test_tool_with_task)
}

#[toolwright::data]
struct Name {
    name: String,
}

/// Greets at once.
#[tool(read_only)]
async fn greet(name: String) -> String {
    format!("Hello, {name}!")
}

/// Takes its time.
#[tool(task, read_only)]
async fn slow_compute(seconds: u8, #[arg(default)] label: String) -> String {
    sleep(Duration::from_secs(seconds.into())).await;
    format!("Computed {label} in {seconds} s.")
}

/// Fails after a while, in a way that a model can read.
#[tool(task = "required", read_only)]
async fn failing_job() -> Result<()> {
    sleep(Duration::from_secs(1)).await;
    Err(Error::tool("This job always fails."))
}

/// Fails with a protocol error.
#[tool(task, read_only)]
async fn protocol_error_job() -> Result<()> {
    Err(Error::internal("this job always breaks"))
}

/// Asks inside its task.
#[tool(task, read_only)]
async fn confirm_delete(ctx: Ctx, filename: String) -> Result<String> {
    let is_wanted = ctx.confirm(format!("Delete {filename}?")).await?;
    Ok(format!("Would delete {filename}: {is_wanted}."))
}

/// Has two questions pending at once.
#[tool(task, read_only)]
async fn multi_input(ctx: Ctx) -> Result<String> {
    let (name, is_sure) = try_join!(ctx.elicit::<Name>("Who?"), ctx.confirm("Sure?"))?;
    Ok(format!(
        "{:?}: {is_sure}",
        name.accepted().map(|it| it.name)
    ))
}

/// Asks in a round, and then becomes a task.
#[tool(task = "required", manual_start, read_only)]
async fn test_tool_with_task(ctx: Ctx) -> Result<String> {
    let answer = ctx
        .elicit::<Name>("What is your name?")
        .key("user_name")
        .await?;
    ctx.start_task().await?;
    Ok(format!(
        "Hello, {}!",
        answer.accepted().map_or("stranger".into(), |it| it.name)
    ))
}
