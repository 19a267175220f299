//! The result of each method, as each revision has it.

use std::sync::Mutex;

use serde_json::{Map, Value, json};

use super::adapt::{adapt_content, adapt_listing, takes_structured};
use super::{Page, Revision, keys};
use crate::schema::InOrder;
use crate::sync::lock;
use crate::text::clip;
use crate::values::{Blocks, Cache, Content, PromptMessage, ResourceContents, ToolOutput};
use crate::wire::{RequestId, ResultWriter, RpcError};

/// How a server introduces itself.
pub(crate) struct Identity {
    info: Value,
    instructions: Mutex<Option<String>>,
    /// The `_meta` of every stateless result: name and version alone, serialized once.
    signature: String,
    /// The settings of each extension, by its identifier. Null while there is none.
    extensions: Mutex<Value>,
}

impl Identity {
    pub(crate) fn new(info: Value, instructions: Option<String>) -> Self {
        let brief = json!({"name": info["name"], "version": info["version"]});
        let signature = json!({keys::SERVER_INFO: brief}).to_string();
        Self {
            info,
            instructions: Mutex::new(instructions),
            signature,
            extensions: Mutex::default(),
        }
    }

    /// Returns false, and changes nothing, if it has been declared with other settings.
    pub(crate) fn declare_extension(&self, id: &str, settings: &Value) -> bool {
        let declared = &mut lock(&self.extensions)[id];
        if declared.is_null() {
            *declared = settings.clone();
        }
        declared == settings
    }

    /// For a relay, whose servers come and go.
    pub(crate) fn replace(&self, instructions: Option<String>, extensions: Value) {
        *lock(&self.instructions) = instructions;
        *lock(&self.extensions) = extensions;
    }

    pub(super) fn signature(&self) -> &str {
        &self.signature
    }

    pub(crate) fn name(&self) -> &str {
        self.info["name"].as_str().unwrap_or_default()
    }

    fn brief(&self) -> Value {
        json!({"name": self.info["name"], "version": self.info["version"]})
    }
}

type Encode = dyn FnOnce(&RequestId, Revision, &Identity) -> Vec<u8> + Send;

/// What a method gives when it succeeds.
pub(crate) enum Output {
    /// A result that is the same in every revision.
    Object(Value),
    /// The members that the method of an extension has returned.
    Extension(Map<String, Value>),
    /// Written in the revision that was agreed.
    Initialized(Revision),
    Discovered(Cache),
    List(&'static str, Page, Cache),
    Tool(ToolOutput),
    Resource(Vec<ResourceContents>, Cache),
    /// Its description, if it has one, and its messages.
    Prompt(Value, Vec<PromptMessage>),
    SubscriptionEnded,
    /// What writes another server's result. Only a relay holds that code.
    Relayed(Box<Encode>),
    /// The questions, and the state to send back with their answers.
    InputRequired(Value, String),
    /// The members of a task, as JSON text.
    Task(String),
}

impl Output {
    pub(crate) const EMPTY: Self = Self::Object(Value::Null);

    /// The whole reply.
    pub(crate) fn encode(self, id: &RequestId, revision: Revision, identity: &Identity) -> Vec<u8> {
        let encoder = Encoder {
            id,
            revision,
            identity,
        };
        match self {
            Self::Tool(output) => encoder.tool(output),
            Self::Object(members) => encoder.object(&members),
            Self::Extension(members) => encoder.extension(members),
            Self::Initialized(revision) => Encoder {
                revision,
                ..encoder
            }
            .initialize(),
            Self::Discovered(cache) => encoder.discover(cache),
            Self::List(key, page, cache) => encoder.list(key, &page, cache),
            Self::Resource(contents, cache) => encoder.resource(&contents, cache),
            Self::Prompt(description, messages) => encoder.prompt(&description, messages),
            Self::Relayed(encode) => encode(id, revision, identity),
            Self::SubscriptionEnded => encoder.subscription_ended(),
            Self::InputRequired(questions, state) => encoder.input_required(&questions, &state),
            Self::Task(members) => encoder.task(&members),
        }
    }

    /// The result alone, in the newest revision.
    pub(crate) fn encode_alone(self, identity: &Identity) -> Vec<u8> {
        let id = RequestId::Integer(0);
        ResultWriter::without_envelope(self.encode(&id, Revision::LATEST, identity), &id)
    }
}

#[derive(Clone, Copy)]
struct Encoder<'a> {
    id: &'a RequestId,
    revision: Revision,
    identity: &'a Identity,
}

impl Encoder<'_> {
    fn object(self, members: &Value) -> Vec<u8> {
        let mut result = self.open(0);
        for (key, value) in members.as_object().into_iter().flatten() {
            result.member(key, value);
        }
        self.complete(result, None)
    }

    fn extension(self, members: Map<String, Value>) -> Vec<u8> {
        let (mut result, mut meta) = (self.open(0), None);
        for (key, value) in members {
            match (&*key, value) {
                ("_meta", Value::Object(members)) => meta = Some(members),
                ("_meta" | "resultType", _) => {}
                ("ttlMs" | "cacheScope", _) if !self.revision.is_stateless() => {}
                (key, value) => result.member(key, &value),
            }
        }
        self.complete(result, meta)
    }

    fn initialize(self) -> Vec<u8> {
        let mut result = self.introduction();
        result.key("protocolVersion").string(self.revision.as_str());
        result
            .key("serverInfo")
            .value(&adapt_listing(&self.identity.info, self.revision));
        result.finish()
    }

    fn discover(self, cache: Cache) -> Vec<u8> {
        let mut result = self.introduction();
        let versions = Revision::ALL.iter().rev().map(|revision| revision.as_str());
        result.key("supportedVersions").value(&versions.collect());
        self.cache_hints(&mut result, cache);
        let mut meta = Map::new();
        meta.insert(keys::SERVER_INFO.into(), self.identity.info.clone());
        self.complete(result, Some(meta))
    }

    fn list(self, key: &'static str, page: &Page, cache: Cache) -> Vec<u8> {
        let mut result = self.open(page.items().len());
        result.any_key(key).raw("[").raw(page.items()).raw("]");
        if let Some(cursor) = &page.next_cursor {
            result.key("nextCursor").string(cursor);
        }
        self.cache_hints(&mut result, cache);
        self.complete(result, None)
    }

    fn tool(self, output: ToolOutput) -> Vec<u8> {
        let ToolOutput {
            content,
            structured,
            is_error,
            meta,
        } = output;
        let structured = structured.filter(|json| takes_structured(self.revision, json));
        let text_bytes: usize = content
            .iter()
            .filter_map(|block| block.as_text())
            .map(str::len)
            .sum();
        let structured_bytes = structured.as_ref().map_or(0, String::len);
        let mut result = self.open(text_bytes + text_bytes / 8 + structured_bytes);

        result.raw(r#""content":["#);
        match content {
            Blocks::One(block) => self.block(&mut result, block),
            Blocks::Many(blocks) => {
                for (index, block) in blocks.into_iter().enumerate() {
                    self.block(result.raw(if index == 0 { "" } else { "," }), block);
                }
            }
        }
        result.raw("]");
        if let Some(json) = &structured {
            result.key("structuredContent").raw(json);
        }
        match is_error {
            true => result.raw(r#","isError":true"#),
            false => result.raw(r#","isError":false"#),
        };
        self.complete(result, meta.map(|meta| *meta))
    }

    #[inline]
    fn block(self, result: &mut ResultWriter, block: Content) {
        match block.as_plain_text() {
            Some(text) => (result.raw(r#"{"type":"text","text":"#).string(text)).raw("}"),
            None => result.value(&adapt_content(block.into_json(), self.revision)),
        };
    }

    fn resource(self, contents: &[ResourceContents], cache: Cache) -> Vec<u8> {
        let mut result = self.open(0);
        let adapted = contents
            .iter()
            .map(|part| adapt_listing(part.as_json(), self.revision));
        result.key("contents").value(&adapted.collect());
        self.cache_hints(&mut result, cache);
        self.complete(result, None)
    }

    fn prompt(self, description: &Value, messages: Vec<PromptMessage>) -> Vec<u8> {
        let mut result = self.open(0);
        if description.is_string() {
            result.key("description").value(description);
        }
        let adapted = messages
            .into_iter()
            .map(|message| message_json(message, self.revision));
        result.key("messages").value(&adapted.collect());
        self.complete(result, None)
    }

    fn subscription_ended(self) -> Vec<u8> {
        let mut meta = Map::new();
        meta.insert(keys::SUBSCRIPTION_ID.into(), self.id.to_value());
        self.complete(self.open(0), Some(meta))
    }

    fn input_required(self, questions: &Value, state: &str) -> Vec<u8> {
        let mut result = self.open(state.len());
        result.key("resultType").string("input_required");
        result
            .key("inputRequests")
            .raw(&InOrder(questions).to_string())
            .key("requestState")
            .string(state);
        result.key("_meta").raw(&self.identity.signature);
        result.finish()
    }

    fn task(self, members: &str) -> Vec<u8> {
        let mut result = self.open(members.len());
        result
            .raw(members)
            .key("_meta")
            .raw(&self.identity.signature);
        result.finish()
    }

    fn open(self, expected_bytes: usize) -> ResultWriter {
        ResultWriter::new(self.id, expected_bytes)
    }

    /// Everything is advertised, since an empty table may fill later.
    fn introduction(self) -> ResultWriter {
        let mut capabilities = json!({
            "tools": {"listChanged": true},
            "resources": {"listChanged": true, "subscribe": true},
            "prompts": {"listChanged": true},
            "logging": {},
        });
        if self.revision >= Revision::V2025_03_26 {
            capabilities["completions"] = json!({});
        }
        let mut extensions = lock(&self.identity.extensions).clone();
        if let Some(declared) = extensions.as_object_mut()
            && !self.revision.is_stateless()
        {
            declared.remove(super::tasks::EXTENSION);
        }
        if extensions.as_object().is_some_and(|it| !it.is_empty()) {
            capabilities["extensions"] = extensions;
        }
        let mut result = self.open(0);
        result.key("capabilities").value(&capabilities);
        if let Some(instructions) = &*lock(&self.identity.instructions) {
            result.key("instructions").string(instructions);
        }
        result
    }

    fn cache_hints(self, result: &mut ResultWriter, cache: Cache) {
        if self.revision.is_stateless() {
            result.key("ttlMs").value(&cache.ttl_ms.into());
            result
                .key("cacheScope")
                .string(if cache.is_public { "public" } else { "private" });
        }
    }

    fn complete(self, mut result: ResultWriter, meta: Option<Map<String, Value>>) -> Vec<u8> {
        let is_stateless = self.revision.is_stateless();
        if is_stateless {
            result.key("resultType").raw(r#""complete""#);
        }
        if let Some(mut meta) = meta {
            if is_stateless {
                meta.entry(keys::SERVER_INFO)
                    .or_insert_with(|| self.identity.brief());
            }
            result.key("_meta").value(&meta.into());
        } else if is_stateless {
            result.key("_meta").raw(&self.identity.signature);
        }
        result.finish()
    }
}

pub(super) fn message_json(message: PromptMessage, revision: Revision) -> Value {
    let role = if message.is_from_user {
        "user"
    } else {
        "assistant"
    };
    json!({"role": role, "content": adapt_content(message.content.into_json(), revision)})
}

pub(super) const HANDSHAKE_NOT_FOUND: i64 = -32002;

pub(crate) fn resource_not_found(uri: &str, revision: Revision) -> RpcError {
    let code = if revision.is_stateless() {
        RpcError::INVALID_PARAMS
    } else {
        HANDSHAKE_NOT_FOUND
    };
    RpcError::new(code, "Resource not found").with_data(json!({"uri": clip(uri, 2048)}))
}
