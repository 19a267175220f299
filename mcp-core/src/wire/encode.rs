//! Writing messages. None of them contains a line break.

use std::io::Write as _;

use serde::Serialize;
use serde_json::Value;

use super::special::special_bytes;
use super::{RequestId, RpcError};

/// Room for the envelope and a short result, so that most replies allocate once.
const SMALL_MESSAGE: usize = 256;

#[inline]
fn open(id: Option<&RequestId>, extra_capacity: usize) -> Vec<u8> {
    let mut message = Vec::with_capacity(SMALL_MESSAGE + extra_capacity);
    message.extend_from_slice(br#"{"jsonrpc":"2.0""#);
    if let Some(id) = id {
        message.extend_from_slice(br#","id":"#);
        match id {
            RequestId::Integer(integer) => append(&mut message, integer),
            RequestId::Json(text) => message.extend_from_slice(text.as_bytes()),
        }
    }
    message
}

fn append<T: Serialize + ?Sized>(message: &mut Vec<u8>, value: &T) {
    // Only strings, integers and `Value`s come here, and a `Vec` takes every write.
    _ = serde_json::to_writer(message, value);
}

fn close(mut message: Vec<u8>, key: &str, value: &impl Serialize) -> Vec<u8> {
    message.extend_from_slice(format!(r#","{key}":"#).as_bytes());
    append(&mut message, value);
    message.push(b'}');
    message
}

fn call(id: Option<&RequestId>, method: &str, params: &Value) -> Vec<u8> {
    let mut message = open(id, 0);
    message.extend_from_slice(br#","method":"#);
    append(&mut message, method);
    if params.is_null() {
        message.push(b'}');
        return message;
    }
    close(message, "params", params)
}

/// A request. Null `params` are left out.
pub fn request(id: &RequestId, method: &str, params: &Value) -> Vec<u8> {
    call(Some(id), method, params)
}

/// A request whose `params` write themselves.
pub(crate) fn request_with(id: &RequestId, method: &str, params: &impl Serialize) -> Vec<u8> {
    let mut message = request(id, method, &Value::Null);
    message.pop();
    close(message, "params", params)
}

/// A notification. Null `params` are left out.
pub fn notification(method: &str, params: &Value) -> Vec<u8> {
    call(None, method, params)
}

/// A successful reply.
pub fn result_reply(id: &RequestId, result: &Value) -> Vec<u8> {
    close(open(Some(id), 0), "result", result)
}

/// An error reply. An unknown id is left out, since clients refuse `null`.
pub fn error_reply(id: Option<&RequestId>, error: &RpcError) -> Vec<u8> {
    let Some(data) = error.written_data() else {
        return close(open(id, 0), "error", &error.to_value());
    };
    let mut reply = ResultWriter(open(id, data.len()));
    reply
        .raw(r#","error":{"code":"#)
        .value(&error.code().into());
    reply.key("message").string(error.message());
    reply.key("data").raw(data);
    reply.finish()
}

/// Writes a successful reply member by member, straight into its buffer.
pub struct ResultWriter(Vec<u8>);

impl ResultWriter {
    #[inline]
    pub(crate) fn new(id: &RequestId, expected_bytes: usize) -> Self {
        let mut message = open(Some(id), expected_bytes);
        message.extend_from_slice(br#","result":{"#);
        Self(message)
    }

    /// Writes the `params` of a request instead.
    pub(crate) fn request(id: &RequestId, method: &str, expected_bytes: usize) -> Self {
        let mut message = Self(open(Some(id), expected_bytes));
        message.key("method").string(method).key("params").raw("{");
        message
    }

    /// Writes a lone object instead.
    pub(super) fn object() -> Self {
        Self(b"{".into())
    }

    pub(super) fn finish_object(mut self) -> String {
        self.raw("}");
        String::from_utf8(self.0).unwrap_or_default()
    }

    /// Writes an object under `key`, unless `fill` gives it no member.
    pub(crate) fn object_if_any(&mut self, key: &'static str, fill: impl FnOnce(&mut Self)) {
        let before = self.0.len();
        let opened = self.key(key).raw("{").0.len();
        fill(self);
        match self.0.len() == opened {
            true => self.0.truncate(before),
            false => self.0.push(b'}'),
        }
    }

    /// Starts a member, whose name needs no escaping.
    #[inline]
    pub(crate) fn key(&mut self, key: &'static str) -> &mut Self {
        if self.0.last() != Some(&b'{') {
            self.0.push(b',');
        }
        self.raw("\"").raw(key).raw("\":")
    }

    pub(crate) fn member(&mut self, key: &str, value: &Value) {
        self.any_key(key).value(value);
    }

    /// Starts a member whose name may need escaping.
    pub(crate) fn any_key(&mut self, key: &str) -> &mut Self {
        let separator = if self.0.ends_with(b"{") { "" } else { "," };
        self.raw(separator).string(key).raw(":")
    }

    /// Appends text that is JSON already.
    #[inline]
    pub(crate) fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        // Long texts are most of what servers send, and serde_json would go byte by byte.
        let (bytes, mut start) = (text.as_bytes(), 0);
        self.0.push(b'"');
        for end in special_bytes(bytes, 0) {
            self.0.extend_from_slice(&bytes[start..end]);
            match bytes[end] {
                byte @ (b'"' | b'\\') => self.0.extend_from_slice(&[b'\\', byte]),
                b'\n' => self.0.extend_from_slice(br"\n"),
                b'\r' => self.0.extend_from_slice(br"\r"),
                b'\t' => self.0.extend_from_slice(br"\t"),
                byte => _ = write!(self.0, r"\u{byte:04x}"),
            }
            start = end + 1;
        }
        self.0.extend_from_slice(&bytes[start..]);
        self.raw("\"")
    }

    pub(crate) fn value(&mut self, value: &Value) -> &mut Self {
        append(&mut self.0, value);
        self
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.raw("}}");
        self.0
    }

    /// The result in a finished reply to `id`.
    pub(crate) fn without_envelope(mut reply: Vec<u8>, id: &RequestId) -> Vec<u8> {
        reply.pop();
        reply.drain(..Self::new(id, 0).0.len() - 1);
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_written_on_one_line_and_reads_back() {
        let text: String = ('\0'..='\u{100}').chain("\"杭州\"\\".chars()).collect();
        let mut result = ResultWriter::new(&RequestId::Integer(1), 0);
        result.key("text").string(&text);
        let message = result.finish();
        assert!(message.iter().all(|&byte| byte >= b' '));
        let message: Value = serde_json::from_slice(&message).unwrap();
        assert_eq!(message["result"]["text"], text);
    }
}
