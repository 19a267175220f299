//! What OpenTelemetry's conventions for MCP say of a request.

use http::Version;
use http::request::Parts;
use opentelemetry::KeyValue;
use toolwright_core::internal::telemetry::{Ending, Operation, Side};
use toolwright_core::internal::{clip, wire};

/// A peer chooses these texts, and thousands of spans may be waiting for a collector.
const MAX_NAME: usize = 256;
const MAX_TEXT: usize = 4096;

pub(crate) struct Described {
    pub(crate) span_name: String,
    /// For both the span and the histogram, so each has few values.
    pub(crate) common: Vec<KeyValue>,
    pub(crate) span_only: Vec<KeyValue>,
}

pub(crate) fn describe(operation: &Operation<'_>, captures_content: bool) -> Described {
    let method = operation.method.unwrap_or("_OTHER");
    let param = |key| wire::member(operation.params, key);
    let mut span_name = method.to_owned();
    let (mut common, mut span_only) = (vec![text("mcp.method.name", method)], Vec::new());

    let name_key = match method {
        "tools/call" => Some("gen_ai.tool.name"),
        "prompts/get" => Some("gen_ai.prompt.name"),
        _ => None,
    };
    if let Some((key, name)) = name_key.zip(param("name").and_then(wire::string)) {
        let name = clip(&name, MAX_NAME);
        // A caller must not be able to make a new series with each request.
        if let Side::Server {
            is_refused: true, ..
        } = operation.side
        {
            span_only.push(text(key, &name));
        } else {
            span_name = format!("{method} {name}");
            common.push(text(key, &name));
        }
    }
    if method == "tools/call" {
        common.push(KeyValue::new("gen_ai.operation.name", "execute_tool"));
        let arguments = captures_content.then(|| param("arguments")).flatten();
        span_only.extend(arguments.map(|json| text("gen_ai.tool.call.arguments", json.get())));
    }
    if method.starts_with("resources/") {
        let uri = param("uri").and_then(wire::string);
        span_only.extend(uri.map(|uri| text("mcp.resource.uri", &uri)));
    }
    let id = operation.id.to_string();
    span_only.push(text("jsonrpc.request.id", id.trim_matches('"')));
    common.extend((operation.revision).map(|name| KeyValue::new("mcp.protocol.version", name)));
    common.extend(network(operation));
    Described {
        span_name,
        common,
        span_only,
    }
}

fn network(operation: &Operation<'_>) -> Vec<KeyValue> {
    let on = |transport| KeyValue::new("network.transport", transport);
    let http = KeyValue::new("network.protocol.name", "http");
    if let Side::Client(Some((host, port))) = operation.side {
        let port = KeyValue::new("server.port", i64::from(port));
        return vec![on("tcp"), http, text("server.address", host), port];
    }
    let (transport, version) = match http_request(operation).map(|request| request.version) {
        None => return vec![on("pipe")],
        Some(Version::HTTP_3) => ("quic", "3"),
        Some(Version::HTTP_2) => ("tcp", "2"),
        Some(Version::HTTP_11) => ("tcp", "1.1"),
        Some(_) => ("tcp", "1.0"),
    };
    vec![
        on(transport),
        http,
        KeyValue::new("network.protocol.version", version),
    ]
}

pub(crate) fn http_request<'a>(operation: &Operation<'a>) -> Option<&'a Parts> {
    match operation.side {
        Side::Server { attachment, .. } => attachment?.downcast_ref(),
        Side::Client(_) => None,
    }
}

/// The attributes of a failure, and its description. `None` for a success.
pub(crate) fn failure(ending: &Ending<'_>, is_tool: bool) -> Option<(Vec<KeyValue>, String)> {
    let kind = match *ending {
        Ending::Error(error) => {
            let keys = ["error.type", "rpc.response.status_code"];
            let attributes = keys.map(|key| KeyValue::new(key, error.code().to_string()));
            return Some((attributes.into(), clip(error.message(), MAX_TEXT).into()));
        }
        Ending::Failure(kind) => kind,
        Ending::Result(json) if is_tool && wire::member(json, "isError")?.get() == "true" => {
            "tool_error"
        }
        Ending::Result(_) => return None,
    };
    Some((vec![KeyValue::new("error.type", kind)], String::new()))
}

/// What a tool returned: its structured content, or else its blocks.
pub(crate) fn result(json: &str) -> Option<KeyValue> {
    let result = wire::member(json, "structuredContent").or_else(|| wire::member(json, "content"));
    Some(text("gen_ai.tool.call.result", result?.get()))
}

fn text(key: &'static str, value: &str) -> KeyValue {
    KeyValue::new(key, clip(value, MAX_TEXT).into_owned())
}
