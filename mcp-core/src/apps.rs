//! The words of MCP Apps.

use serde_json::{Value, json};

/// The identifier of the extension.
pub const ID: &str = "io.modelcontextprotocol/ui";
/// The type of a page.
pub const MIME_TYPE: &str = "text/html;profile=mcp-app";
/// What the URI of a page starts with.
pub const SCHEME: &str = "ui://";
/// Where hosts from before the stable specification look for the link.
pub const LEGACY_LINK: &str = "ui/resourceUri";

/// What a server or a client declares under [`ID`].
pub fn settings() -> Value {
    json!({"mimeTypes": [MIME_TYPE]})
}

/// Whether a client that declared these settings shows pages.
pub fn is_supported(settings: &Value) -> bool {
    let mut types = settings["mimeTypes"].as_array().into_iter().flatten();
    types.any(|kind| kind == MIME_TYPE)
}

/// The URI of the page that a tool's listing links to.
pub fn link(tool: &Value) -> Option<&str> {
    let meta = &tool["_meta"];
    (meta["ui"]["resourceUri"].as_str()).or_else(|| meta[LEGACY_LINK].as_str())
}

/// Links a tool's listing to a page. Its `_meta` and `_meta.ui` must be objects, or absent.
pub fn set_link(tool: &mut Value, uri: &str) {
    tool["_meta"]["ui"]["resourceUri"] = uri.into();
    tool["_meta"][LEGACY_LINK] = uri.into();
}

/// Whether a tool's listing says that it is not for the model.
pub fn is_app_only(tool: &Value) -> bool {
    let audience = tool["_meta"]["ui"]["visibility"].as_array();
    audience.is_some_and(|audience| audience.iter().all(|who| who != "model"))
}
