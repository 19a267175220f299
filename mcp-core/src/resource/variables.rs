//! The variables of a template, as handlers and rules get them.

use serde_json::Value;

use super::Template;
use crate::arguments::Reader;

/// A trait, so that a server without templates links none of their code.
pub(crate) trait Variables: Send + Sync {
    /// An object of strings, if the template matches `uri`.
    fn find_in(&self, uri: &str) -> Option<Value>;

    /// `7.0` is the number 7 to the handler, so it must be to a rule.
    fn as_read(&self, variables: &Value) -> Value;
}

impl Variables for (Template, Option<Reader>) {
    fn find_in(&self, uri: &str) -> Option<Value> {
        self.0.matches(uri)
    }

    fn as_read(&self, variables: &Value) -> Value {
        let read = (self.1.as_ref()).and_then(|reader| reader.read(&variables.to_string()).ok());
        let mut variables: Value = read.unwrap_or_else(|| variables.clone());
        let values = (variables.as_object_mut().into_iter()).flat_map(|all| all.values_mut());
        for value in values.filter(|value| !value.is_string() && !value.is_null()) {
            *value = value.to_string().into();
        }
        variables
    }
}
