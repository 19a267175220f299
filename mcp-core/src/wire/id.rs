//! Request ids.

use std::fmt;

use serde_json::Value;

use super::{Raw, Scanner};

/// Ids are kept while their request runs and echoed in errors, so their size is bounded.
pub(super) const MAX_ID_BYTES: usize = 1024;

/// A string or an integer. Progress tokens have the same form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RequestId {
    /// The usual case, which needs no allocation.
    Integer(i64),
    /// The JSON text of a string, or of an integer that `i64` would not echo faithfully.
    Json(Box<str>),
}

impl RequestId {
    /// `None` unless `raw` is a string or an integer, of at most 1 KiB.
    #[inline]
    pub fn parse(raw: Raw<'_>) -> Option<Self> {
        let text = raw.get();
        (text.parse().map(Self::Integer).ok()).or_else(|| Self::parse_other(raw))
    }

    fn parse_other(raw: Raw<'_>) -> Option<Self> {
        let text = Some(raw.get()).filter(|text| text.len() <= MAX_ID_BYTES)?;
        if text.starts_with('"') {
            // Written again, so that two spellings of one string are one id.
            let canonical = Value::from(super::string(raw)?).to_string();
            return Some(Self::Json(canonical.into()));
        }
        let is_whole = text.parse::<f64>().ok()?.fract() == 0.0;
        is_whole.then(|| Self::Json(text.into()))
    }

    /// Like [`Self::parse`], for text that may not be JSON.
    pub fn from_json(text: &str) -> Option<Self> {
        Scanner::new(text, 0).value().and_then(Self::parse)
    }

    /// The id as a JSON value.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Integer(integer) => (*integer).into(),
            Self::Json(text) => serde_json::from_str(text).unwrap_or_default(),
        }
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Json(text) => text.fmt(formatter),
        }
    }
}
