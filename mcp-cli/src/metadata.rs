//! `[package.metadata.toolwright]`: what a server's Cargo.toml says beyond Cargo's own fields.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

const TABLE: &str = "package.metadata.toolwright";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Metadata {
    pub registry_name: Option<String>,
    pub title: Option<String>,
    /// With these the program serves on stdio.
    pub args: Vec<String>,
    /// By the name of their environment variable.
    pub settings: BTreeMap<String, Setting>,
}

/// A value that the server's user supplies.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub description: String,
    pub title: Option<String>,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    #[serde(default)]
    pub secret: bool,
    required: Option<bool>,
    pub default: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    String,
    Number,
    Boolean,
    File,
    Directory,
}

impl Metadata {
    /// Takes all of `package.metadata`.
    pub fn read(metadata: &Value) -> Result<Self, String> {
        let Some(ours) = metadata.get("toolwright") else {
            return Ok(Self::default());
        };
        let refuse = |name: &str, cause: &str| format!("[{TABLE}.settings.{name}]: {cause}");
        // One by one first, since serde's message does not say where a mistake is.
        for (name, setting) in ours["settings"].as_object().into_iter().flatten() {
            let setting = Setting::deserialize(setting);
            let setting = setting.map_err(|error| refuse(name, &error.to_string()))?;
            setting.check(name).map_err(|cause| refuse(name, cause))?;
        }
        Self::deserialize(ours).map_err(|error| format!("[{TABLE}]: {error}"))
    }
}

impl Setting {
    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or(match self.default {
            Some(Value::Number(_)) => Kind::Number,
            Some(Value::Bool(_)) => Kind::Boolean,
            _ => Kind::String,
        })
    }

    pub fn is_required(&self) -> bool {
        self.required.unwrap_or(self.default.is_none())
    }

    /// The default as the variable holds it.
    pub fn default_text(&self) -> Option<String> {
        self.default.as_ref().map(|value| match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        })
    }

    fn check(&self, name: &str) -> Result<(), &'static str> {
        let fits = |default: &Value| match self.kind() {
            Kind::Number => default.is_number(),
            Kind::Boolean => default.is_boolean(),
            _ => default.is_string(),
        };
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        if name.is_empty() || !name.chars().all(is_plain) {
            Err("a setting is named as its variable is, with ASCII letters, digits and `_`")
        } else if self.secret && self.default.is_some() {
            Err("a secret can have no `default`, since that would be published")
        } else if !self.default.iter().all(fits) {
            Err("its `default` is not of its `type`")
        } else {
            Ok(())
        }
    }
}
