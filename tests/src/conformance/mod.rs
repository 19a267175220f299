//! The server that the official conformance suite asks for, written with the public API alone.
//!
//! The suite fixes the names. Each scenario describes what it expects of them.

mod extras;
mod media;
mod prompts;
mod questions;
mod resources;
mod tasks;
mod tools;

use toolwright::NoArguments;
use toolwright::prelude::*;
use toolwright::serde_json::json;

/// The server under test.
pub fn server() -> ServerBuilder {
    let parts = [
        tools::add_to,
        questions::add_to,
        resources::add_to,
        prompts::add_to,
        tasks::add_to,
    ];
    let empty = Server::builder("conformance", "1.0.0");
    parts.iter().fold(empty, |server, add_to| add_to(server))
}

/// [`server()`], with whatever else it takes to send every kind of message and every optional field.
pub fn everything() -> ServerBuilder {
    extras::add_to(server())
}

/// A server whose one tool breaks its own output schema, to show that a client checks results.
pub fn misdescribed() -> ServerBuilder {
    let tool = Tool::builder("count")
        .description("Promises a number, and returns text.")
        .output_schema(json!({"type": "object", "properties": {"count": {"type": "number"}}}))
        .handler(|_, _: NoArguments| async { Ok(json!({"count": "many"})) });
    Server::builder("misdescribed", "1.0.0").tool(tool)
}
