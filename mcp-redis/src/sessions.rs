//! Sessions: a hash for each, and an index of when they expire.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use toolwright_core::internal::backend::{
    Edited, Reply, SessionEdit, SessionEvent, SessionStore, StoredSession, Visit,
};
use toolwright_core::internal::{LATEST_HANDSHAKE, lock};
use toolwright_core::{LogLevel, Revision};

use crate::script::{millis, script};
use crate::store::RedisStore;

pub(crate) const CHANNEL: &str = "sessions";

/// The fields of a session's hash. In an edit, `None` removes one.
type Fields = BTreeMap<String, Option<String>>;
type Watcher = Box<dyn Fn(&SessionEvent) -> bool + Send + Sync>;

#[derive(Default)]
pub(crate) struct SessionWatchers(Mutex<Vec<Watcher>>);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Edited(String, u64, Fields),
    Ended(String),
    Relayed(String, String),
}

impl SessionWatchers {
    pub(crate) fn tell(&self, event: &SessionEvent) {
        lock(&self.0).retain(|hear| hear(event));
    }

    pub(crate) fn receive(&self, message: &[u8]) {
        self.tell(&match serde_json::from_slice(message) {
            Ok(Message::Edited(name, version, fields)) => {
                SessionEvent::Edited(name, version, edits_of(&fields))
            }
            Ok(Message::Ended(name)) => SessionEvent::Ended(name),
            Ok(Message::Relayed(name, body)) => SessionEvent::Relayed(name, body),
            Err(_) => SessionEvent::Gap,
        });
    }
}

impl SessionStore for RedisStore {
    fn watch_sessions(&self, hear: Watcher) {
        lock(&self.session_watchers.0).push(hear);
    }

    fn open_session<'a>(
        &'a self,
        name: &'a str,
        edits: Vec<SessionEdit>,
        timeout: Duration,
        max_sessions: usize,
    ) -> Reply<'a, bool> {
        let arguments = (name, fields_of(edits), millis(timeout), max_sessions);
        (self.link).invoke(script!("sessions", "open_session"), arguments)
    }

    fn visit_sessions<'a>(
        &'a self,
        visits: &'a [Visit<'a>],
        timeout: Duration,
    ) -> Reply<'a, Vec<Option<StoredSession>>> {
        let visits = Vec::from_iter(visits.iter().map(|visit| {
            let lifetime = (visit.in_use_for).map_or(0, |time| millis(time + timeout));
            (visit.name, visit.version, lifetime)
        }));
        let visiting = (self.link).invoke(script!("sessions", "visit_sessions"), visits);
        Box::pin(async move {
            let found: Vec<Fields> = visiting.await?;
            Ok(found.iter().map(session_of).collect())
        })
    }

    fn edit_session<'a>(
        &'a self,
        name: &'a str,
        edits: Vec<SessionEdit>,
    ) -> Reply<'a, Option<Edited>> {
        let arguments = (name, fields_of(edits));
        let editing = (self.link).invoke(script!("sessions", "edit_session"), arguments);
        Box::pin(async move {
            let (fields, has_changes_since_last_listener) = editing.await?;
            Ok(session_of(&fields).map(|session| Edited {
                session,
                has_changes_since_last_listener,
            }))
        })
    }

    fn end_session<'a>(&'a self, name: &'a str) -> Reply<'a, ()> {
        self.link.invoke(script!("sessions", "end_session"), name)
    }

    fn relay<'a>(&'a self, name: &'a str, body: &'a [u8]) -> Reply<'a, ()> {
        let message = serde_json::json!({"relayed": [name, String::from_utf8_lossy(body)]});
        (self.link).invoke(script!("publish"), (CHANNEL, message.to_string()))
    }
}

/// The [`Fields`] that `edits` set or remove, as JSON.
fn fields_of(edits: Vec<SessionEdit>) -> String {
    let mut fields = Fields::new();
    let mut set = |field: &str, value| _ = fields.insert(field.into(), value);
    for edit in edits {
        match edit {
            SessionEdit::Handshake {
                revision,
                info,
                capabilities,
            } => {
                set("revision", Some(revision.to_string()));
                set("client", Some(info));
                set("capabilities", Some(capabilities));
            }
            SessionEdit::LogLevel(level) => set("level", Some(level.as_str().into())),
            SessionEdit::Subscribe(uri) => set(&format!("uri:{uri}"), Some(String::new())),
            SessionEdit::Unsubscribe(uri) => set(&format!("uri:{uri}"), None),
            SessionEdit::Listener(copy) => set("listener", Some(copy.to_string())),
        }
    }
    serde_json::json!(fields).to_string()
}

fn edits_of(fields: &Fields) -> Vec<SessionEdit> {
    let json = |field| {
        fields
            .get(field)
            .cloned()
            .flatten()
            .unwrap_or_else(|| "{}".into())
    };
    let edit = |(field, value): (&String, &Option<String>)| {
        Some(match (field.as_str(), field.strip_prefix("uri:"), value) {
            (_, Some(uri), Some(_)) => SessionEdit::Subscribe(uri.into()),
            (_, Some(uri), None) => SessionEdit::Unsubscribe(uri.into()),
            ("level", _, Some(level)) => SessionEdit::LogLevel(LogLevel::from_name(level)?),
            ("listener", _, Some(copy)) => SessionEdit::Listener(copy.parse().ok()?),
            ("revision", _, Some(revision)) => SessionEdit::Handshake {
                revision: Revision::from_name(revision).unwrap_or(LATEST_HANDSHAKE),
                info: json("client"),
                capabilities: json("capabilities"),
            },
            _ => return None,
        })
    };
    fields.iter().filter_map(edit).collect()
}

fn session_of(fields: &Fields) -> Option<StoredSession> {
    Some(StoredSession {
        version: fields.get("version")?.as_ref()?.parse().ok()?,
        edits: edits_of(fields),
    })
}
