//! A client's request on its way to a server, and a server's question on its way to the client.

use serde_json::Value;

use crate::protocol::{Revision, keys};
use crate::values::{Capability, LogLevel};
use crate::wire::{self, RequestId, ResultWriter, for_each_member, with_member};

/// A request as its client made it.
pub(crate) struct Origin<'a> {
    pub(crate) revision: Revision,
    pub(crate) params: &'a str,
    /// What the client said in its handshake: its name and its capabilities.
    pub(crate) handshake: Option<(&'a str, &'a str)>,
    pub(crate) log_level: Option<LogLevel>,
}

impl Origin<'_> {
    /// The message for a server of `revision`. What `own` has, in its `_meta` too, takes precedence.
    pub(crate) fn write(
        &self,
        (id, method): (&RequestId, &str),
        own: &Value,
        revision: Revision,
    ) -> Vec<u8> {
        let mut message = ResultWriter::request(id, method, self.params.len());
        let shares_rounds = self.revision.is_stateless() && revision.is_stateless();
        write_members(&mut message, own, |key| key != "_meta");
        let mut meta = "";
        for_each_member(self.params, |key, value| match key {
            "_meta" => meta = value.get(),
            "inputResponses" | "requestState" if !shares_rounds => {}
            // The tasks of 2025-11-25 are not offered, and whoever does not offer them ignores this.
            "task" if method == "tools/call" => {}
            _ if own.get(key).is_some() => {}
            _ => _ = message.any_key(key).raw(value.get()),
        });
        message.object_if_any("_meta", |message| {
            self.write_meta(message, meta, &own["_meta"], revision);
        });
        let mut message = message.finish();
        // A body on HTTP may have line breaks, which would split a message on stdio.
        if memchr::memchr2(b'\n', b'\r', &message).is_some() {
            message.retain(|byte| !matches!(byte, b'\n' | b'\r'));
        }
        message
    }

    fn write_meta(&self, message: &mut ResultWriter, meta: &str, own: &Value, revision: Revision) {
        write_members(message, own, |_| true);
        let mut write = |key: &str, json: &str| {
            if own.get(key).is_none() {
                message.any_key(key).raw(json);
            }
        };
        for_each_member(meta, |key, value| match key {
            keys::PROGRESS_TOKEN | keys::PROTOCOL_VERSION => {}
            keys::CLIENT_CAPABILITIES | keys::CLIENT_INFO | keys::LOG_LEVEL
                if !(revision.is_stateless() && self.revision.is_stateless()) => {}
            _ => write(key, value.get()),
        });
        if !revision.is_stateless() {
            return;
        }
        write(keys::PROTOCOL_VERSION, &format!("\"{revision}\""));
        if self.revision.is_stateless() {
            return;
        }
        let (info, capabilities) = self.handshake.unwrap_or_default();
        let capabilities = Some(capabilities).filter(|json| json.starts_with('{'));
        write(keys::CLIENT_CAPABILITIES, capabilities.unwrap_or("{}"));
        if wire::member(info, "name")
            .and(wire::member(info, "version"))
            .is_some()
        {
            write(keys::CLIENT_INFO, info);
        }
        if let Some(level) = self.log_level {
            write(keys::LOG_LEVEL, &format!("\"{}\"", level.as_str()));
        }
    }
}

fn write_members(message: &mut ResultWriter, object: &Value, is_wanted: impl Fn(&str) -> bool) {
    let members = object.as_object().into_iter().flatten();
    for (key, value) in members.filter(|(key, _)| is_wanted(key)) {
        message.member(key, value);
    }
}

/// A handshake server's question, as an entry of `inputRequests`.
pub fn in_round(kind: Capability, params: &str) -> String {
    let params = with_member(params, "elicitationId", None);
    format!(r#"{{"method":"{}","params":{params}}}"#, kind.method())
}

/// Whether a client of this revision can be sent the error that asks for a visit to some pages.
pub fn has_url_errors(revision: Revision) -> bool {
    revision == Revision::V2025_11_25
}
