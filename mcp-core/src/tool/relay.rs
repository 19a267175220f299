//! A tool that stands for another server's.

use serde_json::Value;

use super::{Tool, ToolOutput};
use crate::apps;
use crate::ctx::Ctx;
use crate::definition::Definition;
use crate::error::Result;
use crate::protocol::headers::mirrored_arguments;
use crate::server::apps::has_apps;

/// Makes a tool of another server's listing, whose arguments that server will check.
///
/// The rules for authors are stricter than the protocol, so another's tool is spared them.
pub fn relay_tool<F>(
    name: &str,
    listing: &Value,
    handler: impl Fn(Ctx) -> F + Send + Sync + 'static,
) -> Tool
where
    F: Future<Output = Result<ToolOutput>> + Send + 'static,
{
    let mut definition = Definition::named(name.into());
    for (key, value) in listing.as_object().into_iter().flatten() {
        // `execution` promises tasks, which are not relayed.
        if !value.is_null() && key != "name" && key != "execution" {
            definition.listing[key] = value.clone();
        }
    }
    if listing["inputSchema"]["type"] != "object" {
        let problem = r#"its `inputSchema` needs `"type": "object"`"#;
        definition.problems.push(problem.into());
    }
    Tool {
        definition,
        scopes: Vec::new(),
        mirrored: mirrored_arguments(&listing["inputSchema"]).unwrap_or_default(),
        home: None,
        linked: None,
        shown_to: apps::is_app_only(listing).then_some(has_apps),
        layers: Vec::new(),
        handler: Box::new(move |ctx| Box::pin(handler(ctx))),
    }
}

/// The JSON of a call's arguments and of its `_meta`, as the client wrote them.
pub fn relay_request(ctx: &Ctx) -> (&str, &str) {
    let meta = ctx.context().meta.as_deref();
    (ctx.raw_arguments(), meta.unwrap_or("{}"))
}
