//! The result of a tool.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Blocks, Content};
use crate::wire::on_one_line;

/// A tool's whole result. Return one for full control; clients and middleware receive one.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json};
/// let output = ToolOutput::new([Content::text("3 rooms are free.")])
///     .with_structured(&json!({"free": 3}))?;
/// assert_eq!(output.text(), "3 rooms are free.");
/// assert_eq!(output.structured(), Some(json!({"free": 3})));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolOutput {
    pub(crate) content: Blocks,
    /// JSON text on one line, serialized once for both of its places in the reply.
    pub(crate) structured: Option<String>,
    pub(crate) is_error: bool,
    pub(crate) meta: Option<Box<Map<String, Value>>>,
}

impl ToolOutput {
    /// A success with these blocks.
    pub fn new(content: impl IntoIterator<Item = Content>) -> Self {
        Self {
            content: Blocks::Many(content.into_iter().collect()),
            ..Self::default()
        }
    }

    /// A failure for the model, with these blocks.
    pub fn error(content: impl IntoIterator<Item = Content>) -> Self {
        Self {
            is_error: true,
            ..Self::new(content)
        }
    }

    /// Sets `structuredContent`. Only an object reaches clients before 2026-07-28.
    ///
    /// # Errors
    /// If `value` has no JSON form, as when it holds a NaN or an infinity.
    pub fn with_structured(mut self, value: &impl Serialize) -> serde_json::Result<Self> {
        self.structured = Some(on_one_line(super::finite::to_json(value)?));
        Ok(self)
    }

    /// Sets a key of the result's `_meta`.
    #[must_use]
    pub fn with_meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.meta
            .get_or_insert_default()
            .insert(key.into(), value.into());
        self
    }

    /// The blocks.
    pub fn content(&self) -> &[Content] {
        &self.content
    }

    /// The text blocks, joined by line breaks.
    pub fn text(&self) -> String {
        Content::joined_text(&self.content)
    }

    /// The `structuredContent`.
    pub fn structured(&self) -> Option<Value> {
        serde_json::from_str(self.structured.as_ref()?).ok()
    }

    /// Reads the `structuredContent`, or the text where there is none, as a `T`.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// #[toolwright::data]
    /// struct Rooms { free: u8 }
    ///
    /// let output = ToolOutput::default().with_structured(&Rooms { free: 3 })?;
    /// assert_eq!(output.parse::<Rooms>()?.free, 3);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If that is not the JSON of a `T`. A list or an option arrives inside `{"result": ...}`.
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        match &self.structured {
            Some(json) => serde_json::from_str(json),
            None => serde_json::from_str(&self.text()),
        }
    }

    /// Whether the tool reported a failure for the model.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// A key of the result's `_meta`.
    pub fn meta(&self, key: &str) -> Option<&Value> {
        self.meta.as_ref()?.get(key)
    }

    pub(crate) fn of_text(text: String) -> Self {
        Self {
            content: Blocks::One(Content::text(text)),
            ..Self::default()
        }
    }

    /// The JSON as a text block, and an object as structured content too.
    pub(crate) fn of_json(json: String) -> Self {
        let json = on_one_line(json);
        Self {
            structured: json.starts_with('{').then(|| json.clone()),
            ..Self::of_text(json)
        }
    }
}
