//! Questions to the client, as each revision has them.

use serde_json::{Map, Value, json};

use super::Revision::{self, V2025_06_18, V2025_11_25};
use super::adapt::without_resources;
use super::results::message_json;
use crate::signer::random_id;
use crate::values::{AskError, Capability, Content, PromptMessage};
use crate::wire::RpcError;

impl Capability {
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::Forms | Self::Urls => "elicitation/create",
            Self::Sampling => "sampling/createMessage",
            Self::Roots => "roots/list",
        }
    }

    /// The capability that a question with this method and these parameters needs.
    pub(crate) fn needed_for(method: &str, params: &Value) -> Option<Self> {
        let elicitation = if params["mode"] == "url" {
            Self::Urls
        } else {
            Self::Forms
        };
        [elicitation, Self::Sampling, Self::Roots]
            .into_iter()
            .find(|kind| kind.method() == method)
    }

    /// Whether a client with these capabilities takes such a question.
    pub(crate) fn is_declared(self, capabilities: &Value, revision: Revision) -> bool {
        let elicitation = &capabilities["elicitation"];
        let has_mode = |mode| elicitation[mode].is_object();
        match self {
            // A declaration that names no mode means forms.
            Self::Forms => {
                revision >= V2025_06_18
                    && elicitation.is_object()
                    && (has_mode("form") || !has_mode("url"))
            }
            Self::Urls => revision >= V2025_11_25 && has_mode("url"),
            Self::Sampling => capabilities["sampling"].is_object(),
            Self::Roots => capabilities["roots"].is_object(),
        }
    }

    /// Whether `reply` has the form of an answer to such a question.
    pub(crate) fn is_answered_by(self, reply: &Value) -> bool {
        match self {
            Self::Forms | Self::Urls => {
                matches!(
                    reply["action"].as_str(),
                    Some("accept" | "decline" | "cancel")
                )
            }
            Self::Sampling => {
                let content = &reply["content"];
                reply["role"].is_string() && (content.is_object() || content.is_array())
            }
            Self::Roots => reply["roots"].is_array(),
        }
    }

    /// The error for a call that failed for want of this, where the revision has one.
    pub(crate) fn missing_error(self, revision: Revision) -> Option<RpcError> {
        let required = match self {
            Self::Forms => json!({"elicitation": {"form": {}}}),
            Self::Urls => json!({"elicitation": {"url": {}}}),
            Self::Sampling => json!({"sampling": {}}),
            Self::Roots => json!({"roots": {}}),
        };
        revision.is_stateless().then(|| {
            RpcError::new(
                RpcError::MISSING_CAPABILITY,
                AskError::Unsupported(self).to_string(),
            )
            .with_data(json!({"requiredCapabilities": required}))
        })
    }
}

pub(crate) fn sampling_messages(messages: Vec<PromptMessage>, revision: Revision) -> Value {
    messages
        .into_iter()
        .map(|mut message| {
            message.content = Content::from_json(without_resources(message.content.into_json()));
            message_json(message, revision)
        })
        .collect()
}

/// Rewrites a question's parameters for a handshake revision.
pub(crate) fn adapt_question(
    kind: Capability,
    params: &mut Value,
    revision: Revision,
) -> Result<(), AskError> {
    let Some(params) = params.as_object_mut() else {
        return Ok(());
    };
    if kind == Capability::Urls {
        // Random, since it must be unique among all sessions and replicas.
        let id = random_id().map_err(AskError::InvalidQuestion)?;
        params.entry("elicitationId").or_insert(id.into());
    } else if kind == Capability::Forms && revision == V2025_06_18 {
        params.remove("mode");
        if let Some(form) = params.get_mut("requestedSchema") {
            simplify_form(form)?;
        }
    }
    Ok(())
}

/// The first forms have no multiple choice, no titled options, and defaults for booleans only.
fn simplify_form(form: &mut Value) -> Result<(), AskError> {
    let required = form["required"].as_array().cloned().unwrap_or_default();
    let Some(fields) = form.get_mut("properties").and_then(Value::as_object_mut) else {
        return Ok(());
    };
    let is_multiple_choice = |field: &Value| field["type"] == "array";
    let mut needed = fields
        .iter()
        .filter(|(name, _)| required.iter().any(|key| key == *name));
    if let Some((name, _)) = needed.find(|(_, field)| is_multiple_choice(field)) {
        return Err(AskError::InvalidQuestion(format!(
            "`{name}` is a required multiple choice, which a {V2025_06_18} client cannot show"
        )));
    }
    fields.retain(|_, field| !is_multiple_choice(field));
    fields
        .values_mut()
        .filter_map(Value::as_object_mut)
        .for_each(simplify_field);
    Ok(())
}

fn simplify_field(field: &mut Map<String, Value>) {
    if field.get("type").is_none_or(|kind| kind != "boolean") {
        field.remove("default");
    }
    if let Some(Value::Array(options)) = field.remove("oneOf") {
        let column = |key: &str| options.iter().map(|option| option[key].clone()).collect();
        field.insert("enum".into(), column("const"));
        field.insert("enumNames".into(), column("title"));
    }
}
