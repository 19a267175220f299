//! A server's result on its way to a client.

use crate::protocol::Revision::{self, V2025_03_26, V2025_06_18, V2025_11_25};
use crate::protocol::adapt::{is_newer_member, stand_in, takes_structured};
use crate::protocol::{Identity, keys};
use crate::wire::{self, Raw, RequestId, ResultWriter, for_each_item, for_each_member};

/// The methods whose results say how long they may be kept.
const CACHEABLE: [&str; 8] = [
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
    "resources/directory/read",
    "skills/list",
    "skills/get",
];

/// A result that is passed on.
pub struct Relayed {
    /// An object.
    pub json: String,
    /// The revision that it is written in.
    pub revision: Revision,
}

type Write = fn(&mut ResultWriter, &str, Revision);

impl Relayed {
    /// A result that the relay has put together itself.
    pub fn own(json: impl Into<String>) -> Self {
        Self {
            json: json.into(),
            revision: Revision::LATEST,
        }
    }

    /// The whole reply to `method`, for a client of `revision`. It names the relay as its server.
    pub(crate) fn encode(
        self,
        (id, method): (&RequestId, &str),
        revision: Revision,
        identity: &Identity,
    ) -> Vec<u8> {
        let json = wire::on_one_line(self.json);
        let mut result = ResultWriter::new(id, json.len());
        let (mut kind, mut meta) = (None, "");
        let (mut has_content, mut has_ttl, mut has_scope) = (false, false, false);
        for_each_member(&json, |key, value| {
            has_content |= key == "content";
            has_ttl |= key == "ttlMs";
            has_scope |= key == "cacheScope";
            match (key, value.get()) {
                ("resultType", json) => kind = Some(json),
                ("_meta", json) => meta = json,
                ("ttlMs" | "cacheScope", _) if !revision.is_stateless() => {}
                ("structuredContent", json)
                    if !takes_structured(revision, json)
                        && takes_structured(self.revision, json) => {}
                (key, json) => match item_writer(method, key, revision) {
                    Some(write) if json.starts_with('[') => {
                        write_items(result.any_key(key), json, revision, write);
                    }
                    _ => _ = result.any_key(key).raw(json),
                },
            }
        });
        const COMPLETE: &str = r#""complete""#;
        let kind = kind.unwrap_or(COMPLETE);
        if method == "tools/call" && kind == COMPLETE && !has_content {
            result.key("content").raw("[]");
        }
        if revision.is_stateless() {
            let is_cacheable = kind == COMPLETE && CACHEABLE.contains(&method);
            if is_cacheable && !has_ttl {
                result.key("ttlMs").raw("0");
            }
            if is_cacheable && !has_scope {
                result.key("cacheScope").string("private");
            }
            result.key("resultType").raw(kind);
        }
        result.object_if_any("_meta", |result| {
            copy_members(result, meta, |key| key != keys::SERVER_INFO);
            if revision.is_stateless() {
                copy_members(result, identity.signature(), |_| true);
            }
        });
        result.finish()
    }
}

/// What writes each item under `key`, unless the revision takes them as they are.
fn item_writer(method: &str, key: &str, revision: Revision) -> Option<Write> {
    Some(match (method, key) {
        ("tools/list", "tools") => write_tool,
        _ if revision >= V2025_11_25 => return None,
        ("tools/call", "content") => write_block,
        ("prompts/get", "messages") => write_message,
        ("prompts/list", "prompts")
        | ("resources/list", "resources")
        | ("resources/templates/list", "resourceTemplates")
        | ("resources/read", "contents") => write_older,
        _ => return None,
    })
}

fn write_items(result: &mut ResultWriter, items: &str, revision: Revision, write: Write) {
    let mut separator = "";
    result.raw("[");
    for_each_item(items, |item| {
        result.raw(std::mem::replace(&mut separator, ","));
        match item.get() {
            object if object.starts_with('{') => write(result, object, revision),
            other => _ = result.raw(other),
        }
    });
    result.raw("]");
}

fn copy_members(result: &mut ResultWriter, json: &str, is_kept: impl Fn(&str) -> bool) {
    for_each_member(json, |key, value| {
        if is_kept(key) {
            result.any_key(key).raw(value.get());
        }
    });
}

/// Writes an object without the members that came after `revision`.
fn write_older(result: &mut ResultWriter, json: &str, revision: Revision) {
    copy_members(result.raw("{"), json, |key| !is_newer_member(key, revision));
    result.raw("}");
}

/// The same, with `write` for the object under `inner`.
fn write_around(
    result: &mut ResultWriter,
    json: &str,
    revision: Revision,
    (inner, write): (&str, Write),
) {
    result.raw("{");
    for_each_member(json, |key, value| match value.get() {
        _ if is_newer_member(key, revision) => {}
        json if key == inner && json.starts_with('{') => write(result.any_key(key), json, revision),
        json => _ = result.any_key(key).raw(json),
    });
    result.raw("}");
}

fn write_block(result: &mut ResultWriter, json: &str, revision: Revision) {
    let member = |key: &str| wire::member(json, key).and_then(wire::string);
    match stand_in(|key| member(key).unwrap_or_default(), revision) {
        Some(text) => _ = (result.raw(r#"{"type":"text","text":"#).string(&text)).raw("}"),
        None => write_around(result, json, revision, ("resource", write_older)),
    }
}

fn write_message(result: &mut ResultWriter, json: &str, revision: Revision) {
    write_around(result, json, revision, ("content", write_block));
}

fn write_tool(result: &mut ResultWriter, json: &str, revision: Revision) {
    let is_of_object = |schema| {
        wire::member(schema, "type")
            .and_then(wire::string)
            .as_deref()
            == Some("object")
    };
    let title = wire::member(json, "title").filter(|_| revision == V2025_03_26);
    result.raw("{");
    for_each_member(json, |key, value| match (key, value.get()) {
        // One null would cost a strict host the whole list.
        (_, "null") => {}
        _ if is_newer_member(key, revision) => {}
        ("outputSchema", schema) if !revision.is_stateless() && !is_of_object(schema) => {}
        ("annotations", _) if revision < V2025_03_26 || title.is_some() => {}
        ("execution", _) if revision <= V2025_06_18 => {}
        (key, json) => _ = result.any_key(key).raw(json),
    });
    if let Some(title) = title {
        let hints = wire::member(json, "annotations").map_or("{}", Raw::get);
        let hints = wire::with_member(hints, "title", Some(title.get()));
        result.key("annotations").raw(&hints);
    }
    result.raw("}");
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::protocol::adapt::adapt_listing;
    use crate::protocol::{Output, client};
    use crate::wire::TreeBudget;

    const ID: RequestId = RequestId::Integer(1);

    fn identity() -> Identity {
        Identity::new(json!({"name": "hub", "version": "1"}), None)
    }

    fn relayed(method: &str, result: &Value, revision: Revision) -> Value {
        let reply =
            Relayed::own(format!("{result:#}")).encode((&ID, method), revision, &identity());
        assert!(!reply.contains(&b'\n'));
        serde_json::from_slice(&reply).unwrap()
    }

    #[test]
    fn a_relayed_result_says_what_a_parsed_one_does_in_every_revision() {
        let content = json!([
            {"type": "text", "text": "a\n\"b\"", "_meta": {"k": 1}},
            {"type": "audio", "data": "", "mimeType": "audio/wav"},
            {"type": "resource_link", "name": "杭\t州", "uri": "a:b", "title": "T", "icons": []},
            {"type": "resource", "resource": {"uri": "a:b", "text": "", "_meta": {}}},
        ]);
        let meta = json!({"k": 2, "io.modelcontextprotocol/serverInfo": {"name": "behind"}});
        let blocks = content.as_array().unwrap().iter();
        let messages = blocks.map(|block| json!({"role": "user", "content": block}));
        let prompt = json!({"messages": messages.collect::<Value>()});
        let results = [
            json!({"content": content, "structuredContent": {"a": 1}, "isError": false, "_meta": meta}),
            json!({"structuredContent": [1], "isError": true, "resultType": "complete"}),
        ];
        for &revision in Revision::ALL {
            let parsed = |output: Output| -> Value {
                serde_json::from_slice(&output.encode(&ID, revision, &identity())).unwrap()
            };
            for result in &results {
                let output = client::tool_output(result.to_string(), TreeBudget::SMALL).unwrap();
                let expected = parsed(Output::Tool(output));
                assert_eq!(relayed("tools/call", result, revision), expected);
            }
            let messages = client::prompt_messages(prompt.clone());
            let expected = parsed(Output::Prompt(Value::Null, messages));
            assert_eq!(relayed("prompts/get", &prompt, revision), expected);
        }
    }

    #[test]
    fn a_relayed_tool_is_listed_as_our_own_would_be() {
        for kind in ["object", "array"] {
            let tool = json!({
                "name": "a", "title": "A", "icons": [], "_meta": {}, "inputSchema": {},
                "outputSchema": {"type": kind}, "annotations": {"readOnlyHint": true},
            });
            for &revision in Revision::ALL {
                let reply = relayed("tools/list", &json!({"tools": [tool]}), revision);
                assert_eq!(reply["result"]["tools"][0], adapt_listing(&tool, revision));
                assert_eq!(reply["result"]["ttlMs"] == 0, revision.is_stateless());
            }
        }
    }
}
