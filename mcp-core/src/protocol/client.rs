//! The client's half of the protocol, for the test client and the real one.

use serde_json::{Map, Value, json};

use super::{Revision, keys};
use crate::text::{clip, printable};
use crate::values::{Blocks, Capability, Content, PromptMessage, ResourceContents, ToolOutput};
use crate::wire::{self, TreeBudget, for_each_item, for_each_member, on_one_line};

/// How often one request may be answered with questions.
pub const MAX_ROUNDS: usize = 100;

/// What a client says about itself: once in a handshake, or else in every request.
#[derive(Clone, Debug)]
pub struct ClientIdentity {
    /// The revision that it asks for.
    pub revision: Revision,
    /// Its name and version.
    pub info: Value,
    /// Its capabilities.
    pub capabilities: Value,
    /// The name of the least log level that it wants.
    pub log_level: Option<&'static str>,
}

impl ClientIdentity {
    /// The parameters of `initialize`.
    pub fn initialize_params(&self) -> Value {
        json!({
            "protocolVersion": self.revision.as_str(),
            "capabilities": self.capabilities,
            "clientInfo": self.info,
        })
    }

    /// Adds what the revision wants in every request to `params`, keeping keys that are set.
    pub fn add_to(&self, params: &mut Value) {
        if !self.revision.is_stateless() {
            return;
        }
        let version = self.revision.as_str();
        set_meta(params, keys::PROTOCOL_VERSION, version.into());
        set_meta(params, keys::CLIENT_CAPABILITIES, self.capabilities.clone());
        set_meta(params, keys::CLIENT_INFO, self.info.clone());
        if let Some(level) = self.log_level {
            set_meta(params, keys::LOG_LEVEL, level.into());
        }
    }
}

/// Sets a key of the `_meta` in `params`, unless it is set.
pub fn set_meta(params: &mut Value, key: &str, value: Value) {
    if params.is_null() {
        *params = json!({});
    }
    let meta = params
        .as_object_mut()
        .map(|params| params.entry("_meta").or_insert(json!({})));
    if let Some(Value::Object(meta)) = meta {
        meta.entry(key).or_insert(value);
    }
}

/// The parameters of a `subscriptions/listen` for changes to all three lists.
pub fn listen_to_lists() -> Value {
    json!({"notifications": {
        "toolsListChanged": true, "resourcesListChanged": true, "promptsListChanged": true,
    }})
}

/// The parameters of a `subscriptions/listen` for changes to one resource.
pub fn listen_to_resource(uri: &str) -> Value {
    json!({"notifications": {"resourceSubscriptions": [uri]}})
}

/// A request that a server may answer with `input_required`, any number of times.
pub trait MultiRound: Send {
    /// Why sending or answering failed.
    type Error;

    /// Sends the request once, and gives the JSON of its result.
    fn send(
        &mut self,
        params: &mut Value,
    ) -> impl Future<Output = Result<String, Self::Error>> + Send;

    /// Whether a task may stand for the result. Then [`follow_task`](super::client_tasks::follow_task)
    /// comes next.
    fn takes_tasks(&self) -> bool {
        false
    }

    /// The error for a server that did what `fault` says.
    fn fail(&self, fault: String) -> Self::Error;

    /// Answers one round's questions by key. Each has its `method` and `params`.
    fn answer(
        &mut self,
        questions: Map<String, Value>,
    ) -> impl Future<Output = Result<Map<String, Value>, Self::Error>> + Send;
}

/// Repeats `request` with answers until its result is final, and gives the JSON of that.
pub async fn run_rounds<R: MultiRound>(
    request: &mut R,
    mut params: Value,
) -> Result<String, R::Error> {
    for _ in 0..MAX_ROUNDS {
        let json = request.send(&mut params).await?;
        let mut result = match wire::member(&json, "resultType").and_then(wire::string) {
            Some(kind) if kind == "input_required" => ({ TreeBudget::SMALL }.parse(&json))
                .map_err(|fault| request.fail(format!("sent a round of questions that {fault}")))?,
            Some(kind) if kind == "task" && request.takes_tasks() => return Ok(json),
            Some(kind) if kind != "complete" => {
                let kind = printable(&clip(&kind, 80));
                return Err(request.fail(format!("sent a result of the unknown type `{kind}`")));
            }
            _ => return Ok(json),
        };
        drop(json);
        let questions = match result["inputRequests"].take() {
            Value::Object(questions) => questions,
            _ => Map::new(),
        };
        let answers = request.answer(questions).await?;
        let answers = (!answers.is_empty()).then(|| answers.into());
        let state = Some(result["requestState"].take()).filter(Value::is_string);
        let Some(params) = params.as_object_mut() else {
            continue;
        };
        for (key, value) in [("inputResponses", answers), ("requestState", state)] {
            match value {
                Some(value) => params.insert(key.into(), value),
                None => params.remove(key),
            };
        }
    }
    Err(request.fail(format!("still asks after {MAX_ROUNDS} rounds")))
}

/// The kind of a question with this method and these parameters.
pub fn question_kind(method: &str, params: &Value) -> Option<Capability> {
    Capability::needed_for(method, params)
}

/// Whether a client with these capabilities has offered to take this kind of question.
pub fn declares(capabilities: &Value, kind: Capability) -> bool {
    kind.is_declared(capabilities, Revision::LATEST)
}

/// Takes the array under `key` out of a result. Anything else reads as empty.
pub fn take_items(result: &mut Value, key: &str) -> Vec<Value> {
    match result.get_mut(key).map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    }
}

/// Reads the result of `tools/call`. Its structured content stays text.
pub fn tool_output(json: String, mut budget: TreeBudget) -> Result<ToolOutput, String> {
    content_fault(&json).map_or(Ok(()), Err)?;
    let (mut output, mut blocks, mut meta) = (ToolOutput::default(), "[]", "{}");
    for_each_member(&json, |key, value| match (key, value.get()) {
        ("structuredContent", "null") => {}
        ("structuredContent", json) => output.structured = Some(on_one_line(json.into())),
        ("isError", json) => output.is_error = json == "true",
        ("content", json) => blocks = json,
        ("_meta", json) => meta = json,
        _ => {}
    });
    if let Value::Object(mut meta) = budget.parse(meta)? {
        meta.remove(keys::SERVER_INFO);
        output.meta = (!meta.is_empty()).then(|| Box::new(meta));
    }
    let (mut outcome, mut content) = (Ok(()), Vec::new());
    for_each_item(blocks, |json| {
        if outcome.is_ok() {
            outcome = block(json.get(), &mut budget).map(|block| content.push(block));
        }
    });
    output.content = Blocks::Many(content);
    outcome.map(|()| output)
}

fn block(json: &str, budget: &mut TreeBudget) -> Result<Content, String> {
    let before = *budget;
    let block = Content::from_json(budget.parse(json)?);
    // Plain text keeps no tree.
    if block.as_plain_text().is_some() {
        *budget = before;
    }
    budget.charge(3 * size_of::<Content>()).map(|()| block)
}

/// Why a tool's result would pass for an empty success though it is none. It completes a sentence.
pub fn content_fault(json: &str) -> Option<String> {
    let (mut content, mut is_readable, mut stray) = (None, false, None);
    for_each_member(json, |key, value| match (key, value.get()) {
        (_, "null") | ("_meta" | "isError", _) | ("resultType", r#""complete""#) => {}
        ("content", json) => content = Some(json),
        ("structuredContent" | "resultType", _) => is_readable = true,
        _ => _ = stray.get_or_insert_with(|| printable(&clip(key, 80))),
    });
    match content {
        Some(blocks) if blocks.starts_with('[') => None,
        Some(_) => Some("has a `content` that is not an array of blocks".into()),
        None if is_readable => None,
        None => {
            stray.map(|key| format!("has `{key}` but no `content`, so hosts show nothing of it"))
        }
    }
}

/// The JSON of a result's `structuredContent`.
pub fn structured_text(output: &ToolOutput) -> Option<&str> {
    output.structured.as_deref()
}

/// Reads the result of `resources/read`.
pub fn resource_contents(mut result: Value) -> Vec<ResourceContents> {
    take_items(&mut result, "contents")
        .into_iter()
        .filter_map(ResourceContents::from_json)
        .collect()
}

/// Reads the result of `prompts/get`.
pub fn prompt_messages(mut result: Value) -> Vec<PromptMessage> {
    let read = |mut message: Value| PromptMessage {
        is_from_user: message["role"] != "assistant",
        content: Content::from_json(
            message
                .get_mut("content")
                .map(Value::take)
                .unwrap_or_default(),
        ),
    };
    take_items(&mut result, "messages")
        .into_iter()
        .map(read)
        .collect()
}

/// Reads the result of `completion/complete`.
pub fn completions(mut result: Value) -> Vec<String> {
    let values = take_items(&mut result["completion"], "values");
    let texts = values.iter().filter_map(Value::as_str);
    texts.map(String::from).collect()
}
