//! Telling one question from another.

use serde_json::json;

use crate::signer;
use crate::values::Ask;

impl Ask {
    /// The same for the same question, so that an answer counts for no other.
    pub(crate) fn digest(&self) -> String {
        let method = self.kind.method();
        signer::digest(json!([method, self.params, self.key, self.is_confirmation]))
    }
}

/// A key for `inputRequests`: the one that the author wants, or else a numbered one.
pub(crate) fn free_key(wanted: Option<&str>, is_taken: impl Fn(&str) -> bool) -> String {
    let base = wanted.unwrap_or("question");
    let mut numbered = (1..).map(|number| match number {
        1 if wanted.is_some() => base.to_owned(),
        _ => format!("{base}-{number}"),
    });
    numbered.find(|key| !is_taken(key)).unwrap_or_default()
}
