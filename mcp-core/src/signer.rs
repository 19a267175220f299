//! Authenticating `requestState`, which the client holds between rounds.
//!
//! The state is `PAYLOAD.TAG` in Base64. The tag is an HMAC-SHA-256 of the payload and of what the
//! request is for, so that neither can be changed. The payload is not secret: it holds only the
//! client's own answers.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac_sha256::{HMAC, Hash};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::wire::{RpcError, TreeBudget};

/// Part of every tag, so that a later format never reads this one's states.
const FORMAT: &str = "toolwright request state 1";
const KEY_BYTES: usize = 32;

pub(crate) struct Signer {
    key: OnceLock<Result<Key, String>>,
    pub(crate) ttl: Duration,
}

impl Default for Signer {
    fn default() -> Self {
        Self {
            key: OnceLock::new(),
            ttl: Duration::from_secs(10 * 60),
        }
    }
}

struct Key {
    secret: Vec<u8>,
    /// A server that never has a key does not link this.
    verify: fn(&Self, &str, &Binding<'_>) -> Option<Value>,
}

impl Key {
    fn new(secret: Vec<u8>) -> Self {
        let verify = |key: &Self, state: &str, binding: &Binding<'_>| {
            let (payload, tag) = state.split_once('.')?;
            let tag = BASE64.decode(tag).ok()?.try_into().ok()?;
            HMAC::verify(binding.message(payload), &key.secret, &tag).then_some(())?;
            serde_json::from_slice(&BASE64.decode(payload).ok()?).ok()
        };
        Self { secret, verify }
    }
}

/// The request that a state belongs to.
pub(crate) struct Binding<'a> {
    pub(crate) server: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) target: &'a str,
    pub(crate) caller: Option<&'a str>,
    pub(crate) arguments: &'a str,
}

impl Binding<'_> {
    fn message(&self, payload: &str) -> String {
        let exact = { TreeBudget::SMALL }.parse(self.arguments).ok();
        let arguments = exact
            .filter(is_exact)
            .unwrap_or_else(|| self.arguments.into());
        let (server, kind, target, caller) = (self.server, self.kind, self.target, self.caller);
        let request = digest(json!([FORMAT, server, kind, target, caller, arguments]));
        format!("{request}.{payload}")
    }
}

/// A `Value` rounds an integer past 64 bits, which a handler may read in full.
fn is_exact(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_exact),
        Value::Object(members) => members.values().all(is_exact),
        Value::Number(number) if number.is_f64() => number
            .as_f64()
            .is_some_and(|float| float.abs() < i64::MAX as f64),
        _ => true,
    }
}

/// Does not depend on spacing or on the order of keys, which a client may change on a retry.
pub(crate) fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    BASE64.encode(Hash::hash(value.to_string().as_bytes()))
}

impl Signer {
    pub(crate) fn set_key(&mut self, key: &[u8]) -> Result<(), String> {
        if key.len() < KEY_BYTES {
            return Err(format!(
                "`request_state_key` has {} bytes, and needs {KEY_BYTES}",
                key.len()
            ));
        }
        self.key = OnceLock::from(Ok(Key::new(key.to_vec())));
        Ok(())
    }

    /// Whether a key was set. Ask before any state is signed, which would make a random one.
    pub(crate) fn has_key(&self) -> bool {
        self.key.get().is_some()
    }

    /// `expires` is in milliseconds since 1970, and is one `ttl` from now if absent.
    pub(crate) fn close(
        &self,
        contents: Value,
        expires: Option<u64>,
        binding: &Binding<'_>,
    ) -> Result<String, String> {
        let expires = expires.unwrap_or_else(|| milliseconds(now().saturating_add(self.ttl)));
        let payload = BASE64.encode(json!({"expires": expires, "contents": contents}).to_string());
        let tag = HMAC::mac(binding.message(&payload), &self.key()?.secret);
        Ok(format!("{payload}.{}", BASE64.encode(tag)))
    }

    /// The contents and the expiry of a state that this server made for this very request.
    pub(crate) fn open(&self, state: &str, binding: &Binding<'_>) -> Result<(Value, u64)> {
        let refused = |reason: &str| {
            let advice = "send the request again without it";
            Error::protocol(RpcError::invalid_params(format!(
                "`requestState` {reason}: {advice}"
            )))
        };
        let key = self.key.get().and_then(|key| key.as_ref().ok());
        let mut payload = key
            .and_then(|key| (key.verify)(key, state, binding))
            .ok_or_else(|| refused("was altered, or belongs to another request or process"))?;
        let expires = payload["expires"]
            .as_u64()
            .filter(|&expires| now_in_milliseconds() < expires);
        Ok((
            payload["contents"].take(),
            expires.ok_or_else(|| refused("has expired"))?,
        ))
    }

    fn key(&self) -> Result<&Key, String> {
        let random = || {
            let mut key = vec![0; KEY_BYTES];
            getrandom::fill(&mut key).map_err(|error| format!("no random key: {error}"))?;
            Ok(Key::new(key))
        };
        self.key.get_or_init(random).as_ref().map_err(String::clone)
    }
}

/// 128 random bits, as 32 hexadecimal digits.
pub fn random_id() -> Result<String, String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| format!("no random id: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Since 1970.
pub(crate) fn now_in_milliseconds() -> u64 {
    milliseconds(now())
}

fn now() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}

fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binding_ignores_the_spelling_of_arguments_but_no_digit() {
        let binding = |arguments| {
            let (server, kind, target, caller) = ("test", "tool", "", None);
            Binding {
                server,
                kind,
                target,
                caller,
                arguments,
            }
            .message("")
        };
        assert_eq!(
            binding(r#"{"a":"é","b":[1]}"#),
            binding(r#"{ "b": [1], "a": "\u00e9" }"#)
        );
        assert_ne!(
            binding(r#"{"id":[36893488147419103232]}"#),
            binding(r#"{"id":[36893488147419103233]}"#)
        );
    }
}
