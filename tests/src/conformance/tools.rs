//! The tools that ask the client nothing.

use std::time::Duration;

use toolwright::prelude::*;
use toolwright::serde_json::{Value, json};
use toolwright::tokio::time::sleep;
use toolwright::{LogLevel, ResourceContents};

use super::media::{PNG, WAV};

/// Longer than the interval within which progress reports are merged.
const PAUSE: Duration = Duration::from_millis(50);

pub(super) fn add_to(server: ServerBuilder) -> ServerBuilder {
    server
        .tool(test_simple_text)
        .tool(test_image_content)
        .tool(test_audio_content)
        .tool(test_embedded_resource)
        .tool(test_multiple_content_types)
        .tool(test_error_handling)
        .tool(test_tool_with_logging)
        .tool(test_logging_tool)
        .tool(test_tool_with_progress)
        .tool(test_trigger_tool_change)
        .tool(test_trigger_prompt_change)
        .tool(test_custom_header)
        .tool(json_schema_2020_12_tool())
}

/// Returns text.
#[tool(read_only)]
async fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Returns an image.
#[tool(read_only)]
async fn test_image_content() -> Content {
    Content::image(PNG, "image/png")
}

/// Returns a sound.
#[tool(read_only)]
async fn test_audio_content() -> Content {
    Content::audio(WAV, "audio/wav")
}

/// Returns a resource.
#[tool(read_only)]
async fn test_embedded_resource() -> Content {
    let contents = ResourceContents::text("test://embedded-resource", "Embedded text.");
    Content::resource(contents.with_mime_type("text/plain"))
}

/// Returns text, an image and a resource.
#[tool(read_only)]
async fn test_multiple_content_types() -> Vec<Content> {
    vec![
        Content::text("Three kinds of content:"),
        test_image_content().await,
        test_embedded_resource().await,
    ]
}

/// Fails.
#[tool(read_only)]
async fn test_error_handling() -> Result<()> {
    Err(Error::tool("This tool always fails."))
}

/// Logs three times as it works.
#[tool(read_only)]
async fn test_tool_with_logging(ctx: Ctx) -> &'static str {
    for stage in ["started", "processing", "completed"] {
        ctx.log(LogLevel::Info, stage).await;
        sleep(PAUSE).await;
    }
    "Logged."
}

/// Logs once.
#[tool(read_only)]
async fn test_logging_tool(ctx: Ctx) -> &'static str {
    ctx.log(LogLevel::Error, json!({"stage": "only"})).await;
    "Logged."
}

/// Reports progress three times.
#[tool(read_only)]
async fn test_tool_with_progress(ctx: Ctx) -> &'static str {
    for done in [0, 50, 100] {
        ctx.progress(done, Some(100), "working").await;
        sleep(PAUSE).await;
    }
    "Done."
}

/// Adds a tool and removes it again, which leaves all replicas with the same list.
#[tool]
async fn test_trigger_tool_change(ctx: Ctx) -> Result<()> {
    /// Comes and goes.
    #[tool(read_only)]
    async fn transient() {}

    ctx.tools().add(transient)?;
    ctx.tools().remove("transient");
    Ok(())
}

/// Adds a prompt and removes it again.
#[tool]
async fn test_trigger_prompt_change(ctx: Ctx) -> Result<()> {
    /// Comes and goes.
    #[prompt]
    async fn transient() -> &'static str {
        "Be brief."
    }

    ctx.prompts().add(transient)?;
    ctx.prompts().remove("transient");
    Ok(())
}

/// Returns an argument that is mirrored into a header.
#[tool(read_only)]
async fn test_custom_header(#[arg(header = "Region")] region: String) -> String {
    region
}

/// The suite compares this schema, keyword by keyword, with what is published.
fn json_schema_2020_12_tool() -> Tool {
    let text = json!({"type": "string"});
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {
            "$anchor": "addressDef",
            "type": "object",
            "properties": {"street": text, "city": text},
        }},
        "properties": {
            "name": text,
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"type": "string", "enum": ["phone", "email"]},
            "phone": text,
            "email": text,
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    Tool::builder("json_schema_2020_12_tool")
        .description("Returns the contact that it is given.")
        .read_only()
        .handler_with_schema(schema, |_, contact: Value| async move { Ok(contact) })
}
