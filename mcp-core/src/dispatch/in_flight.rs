//! What is in flight on one connection: the client's requests, and the server's questions.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use serde_json::Value;
use tokio::sync::{Notify, oneshot};

use crate::sync::lock;
use crate::wire::{RequestId, RpcError};

type Answer = Result<Value, RpcError>;

pub(super) struct InFlight<T> {
    tables: Mutex<Tables<T>>,
    drained: Notify,
}

struct Tables<T> {
    /// Most requests end before the next begins, and are spared the map.
    first: Option<(RequestId, Arc<T>)>,
    others: HashMap<RequestId, Arc<T>>,
    questions: HashMap<RequestId, oneshot::Sender<Answer>>,
    questions_asked: i64,
    is_input_closed: bool,
}

impl<T> Tables<T> {
    fn get(&self, id: &RequestId) -> Option<&Arc<T>> {
        match &self.first {
            Some((first, request)) if first == id => Some(request),
            _ if self.others.is_empty() => None,
            _ => self.others.get(id),
        }
    }

    fn is_empty(&self) -> bool {
        self.first.is_none() && self.others.is_empty()
    }
}

impl<T> InFlight<T> {
    pub(super) fn new() -> Self {
        let tables = Mutex::new(Tables {
            first: None,
            others: HashMap::default(),
            questions: HashMap::default(),
            questions_asked: 0,
            is_input_closed: false,
        });
        let drained = Notify::new();
        Self { tables, drained }
    }

    /// Returns false, and changes nothing, if the id is taken.
    pub(super) fn insert(&self, id: &RequestId, request: &Arc<T>) -> bool {
        let tables = &mut *lock(&self.tables);
        match (tables.get(id), &tables.first) {
            (Some(_), _) => return false,
            (None, None) => tables.first = Some((id.clone(), Arc::clone(request))),
            (None, Some(_)) => _ = tables.others.insert(id.clone(), Arc::clone(request)),
        }
        true
    }

    pub(super) fn get(&self, id: &RequestId) -> Option<Arc<T>> {
        lock(&self.tables).get(id).cloned()
    }

    pub(super) fn all(&self) -> Vec<Arc<T>> {
        let Tables { first, others, .. } = &*lock(&self.tables);
        (first
            .iter()
            .map(|(_, request)| request)
            .chain(others.values())
            .cloned())
        .collect()
    }

    /// Frees an id and sends its reply as one step, so that the client may reuse the id at once,
    /// and yet the connection is never idle with a reply unsent.
    pub(super) fn remove(&self, id: &RequestId, send_reply: impl FnOnce()) {
        let mut tables = lock(&self.tables);
        let first = tables.first.take_if(|(first, _)| first == id);
        let removed = first.or_else(|| tables.others.remove_entry(id));
        send_reply();
        let is_drained = tables.is_input_closed && tables.is_empty();
        drop((tables, removed));
        if is_drained {
            self.drained.notify_waiters();
        }
    }

    /// Fails the open questions, and those to come.
    pub(super) fn close_input(&self) {
        let mut tables = lock(&self.tables);
        tables.is_input_closed = true;
        tables.questions.clear();
    }

    pub(super) async fn drained(&self) {
        let drained = self.drained.notified();
        if !lock(&self.tables).is_empty() {
            drained.await;
        }
    }

    /// A new question's number, and its answer. `None` once no answer could come.
    pub(super) fn open_question(&self) -> Option<(i64, oneshot::Receiver<Answer>)> {
        let mut tables = Some(lock(&self.tables)).filter(|tables| !tables.is_input_closed)?;
        tables.questions_asked += 1;
        let (serial, (sender, answer)) = (tables.questions_asked, oneshot::channel());
        tables.questions.insert(RequestId::Integer(serial), sender);
        Some((serial, answer))
    }

    pub(super) fn number_questions_after(&self, serial: i64) {
        lock(&self.tables).questions_asked = serial;
    }

    pub(super) fn has_question(&self, id: &RequestId) -> bool {
        lock(&self.tables).questions.contains_key(id)
    }

    /// Where the answer goes, if the question is still open.
    pub(super) fn close_question(&self, id: &RequestId) -> Option<oneshot::Sender<Answer>> {
        lock(&self.tables).questions.remove(id)
    }
}
