//! The parts of a request that Streamable HTTP mirrors into headers, for both of its ends.

use std::borrow::Cow;
use std::collections::VecDeque;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::schema::walk::{self, Step};
use crate::wire;

/// The header that carries the revision.
pub const PROTOCOL_VERSION: &str = "mcp-protocol-version";
/// The header that carries a handshake client's session.
pub const SESSION_ID: &str = "mcp-session-id";
/// The header that mirrors the method.
pub const METHOD: &str = "mcp-method";
/// The header that mirrors the name, the URI or the task's id.
pub const NAME: &str = "mcp-name";
/// What the header of a mirrored argument starts with.
pub const ARGUMENT_PREFIX: &str = "mcp-param-";

const ANNOTATION: &str = "x-mcp-header";
const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// The parameter that [`NAME`] mirrors for `method`.
pub fn name_parameter(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => Some("taskId"),
        _ => None,
    }
}

/// The value of the request's [`name_parameter`], if that is a string.
pub fn name_in<'a>(request: &wire::Request<'a>) -> Option<Cow<'a, str>> {
    wire::string(match name_parameter(&request.method)? {
        "name" => request.params.name?,
        "uri" => request.params.uri?,
        key => request.param(key)?,
    })
}

/// An argument that is mirrored into a header.
#[derive(Clone, Debug)]
pub struct Mirrored {
    /// The whole header name, in lower case.
    pub header: String,
    /// The keys that lead to the argument.
    pub path: Vec<String>,
}

impl Mirrored {
    /// The argument's value, unless it is absent or null.
    pub fn find<'a>(&self, arguments: &'a Value) -> Option<&'a Value> {
        self.path
            .iter()
            .try_fold(arguments, |value, key| value.get(key))
            .filter(|v| !v.is_null())
    }
}

/// The mirrored arguments of an input schema, or why its annotations make the tool invalid.
pub fn mirrored_arguments(schema: &Value) -> Result<Vec<Mirrored>, String> {
    let mut found = Vec::new();
    // A path is `None` once a keyword other than `properties` has been passed.
    let mut pending = VecDeque::from([(schema, Some(Vec::new()))]);
    while let Some((schema, path)) = pending.pop_front() {
        let Value::Object(keywords) = schema else {
            continue;
        };
        if let Some(name) = keywords.get(ANNOTATION) {
            found.push(annotated(schema, name, path.as_deref(), &found)?);
        }
        walk::each_possible(keywords, &mut |keyword, step, child| {
            let path = match (keyword, step, &path) {
                _ if !child.is_object() => return,
                ("properties", Step::Name(key), Some(path)) => Some([path, &[key][..]].concat()),
                _ => None,
            };
            pending.push_back((child, path));
        });
    }
    Ok(found)
}

fn annotated(
    schema: &Value,
    name: &Value,
    path: Option<&[&str]>,
    earlier: &[Mirrored],
) -> Result<Mirrored, String> {
    let fault = |rule| format!("the header {name} {rule}");
    let is_token_byte =
        |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    let token = name
        .as_str()
        .filter(|name| !name.is_empty() && name.bytes().all(is_token_byte));
    let token = token.ok_or_else(|| fault("is not a valid HTTP header name"))?;
    let path = path.filter(|path| !path.is_empty());
    let path =
        path.ok_or_else(|| fault("must be on a property outside arrays, unions and `$ref`"))?;
    if !matches!(
        schema["type"].as_str(),
        Some("string" | "integer" | "boolean")
    ) {
        return Err(fault("must be on a string, an integer or a boolean"));
    }
    let header = format!("{ARGUMENT_PREFIX}{}", token.to_ascii_lowercase());
    if earlier.iter().any(|other| other.header == header) {
        return Err(fault("is used twice"));
    }
    Ok(Mirrored {
        header,
        path: path.iter().map(|&key| key.into()).collect(),
    })
}

fn encoded_part(value: &str) -> Option<&str> {
    value.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}

/// `text` as a header value: itself where that is safe, and otherwise in Base64.
pub fn encode_value(text: &str) -> Cow<'_, str> {
    let is_visible = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    if is_visible && text.trim() == text && encoded_part(text).is_none() {
        return text.into();
    }
    format!("{}{}{}", ENCODED.0, STANDARD.encode(text), ENCODED.1).into()
}

/// The text that a header value stands for. `None` if its Base64 or UTF-8 is broken.
pub fn decode_value(value: &str) -> Option<Cow<'_, str>> {
    match encoded_part(value) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?)
            .ok()
            .map(Cow::Owned),
        None => Some(value.into()),
    }
}
