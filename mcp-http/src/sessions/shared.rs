//! Sessions that replicas share. The store has the truth, and the table holds copies.
//!
//! Each request looks at the store first, so it sees what any earlier one has settled. Events keep
//! a copy up to date in between, for its stream and its calls.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use http::request::Parts;
use http::{HeaderValue, Method};
use tokio::sync::oneshot;
use tokio::time::Instant;
use toolwright_core::internal::backend::{SessionEdit, SessionEvent, Store, StoredSession, Visit};
use toolwright_core::internal::serve::{Access, Connection, TransportInfo};
use toolwright_core::internal::{lock, wire};

use super::{ID_LENGTH, Session, SessionGuard, Sessions, owner, unknown};
use crate::endpoint::Endpoint;
use crate::refusal::Refusal;

/// The number of the copy that served `initialize`. The others have random ones.
pub(super) const FIRST_COPY: u64 = 0;
/// Question ids count up from a copy's number, and every JSON library reads 13 digits exactly.
const COPY_NUMBERS: u64 = 1 << 40;
const LONGEST_RENEWAL_INTERVAL: Duration = Duration::from_secs(20);
const VISITS_AT_ONCE: usize = 256;

/// What a copy knows of its place among the others.
pub(super) struct Shared {
    store: Arc<dyn Store>,
    name: String,
    number: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    version: u64,
    /// Whether the copy has edits that the store may lack.
    is_ahead: bool,
    /// Whether it is the one that tells the client of changes.
    is_listener: bool,
}

impl Sessions {
    /// Stores a session whose handshake has succeeded, and keeps its first copy.
    pub(super) async fn open_shared(
        self: &Arc<Self>,
        mut session: Session,
        store: &Arc<dyn Store>,
        endpoint: &Endpoint,
    ) -> Result<(), Refusal> {
        self.follow(store, endpoint);
        let name = name(&session.id, session.owner.as_deref()).ok_or_else(unknown)?;
        let mut edits = session.connection.take_edits();
        edits.push(SessionEdit::Listener(FIRST_COPY));
        let opening = store.open_session(&name, edits, session.timeout, endpoint.max_sessions);
        if !opening.await? {
            return Err(super::all_in_use());
        }
        let state = State {
            version: 1,
            is_ahead: false,
            is_listener: true,
        };
        session.shared = Some(Shared::new(store, name, FIRST_COPY, state));
        self.insert(session, endpoint);
        Ok(())
    }

    /// Enters this replica's copy of a session, once that is as the store has it.
    pub(super) async fn enter_shared(
        self: &Arc<Self>,
        id: &HeaderValue,
        (head, access): (&Parts, &Access),
        store: &Arc<dyn Store>,
        endpoint: &Endpoint,
    ) -> Result<SessionGuard, Refusal> {
        self.follow(store, endpoint);
        let name = name(id, owner(access)).ok_or_else(unknown)?;
        let (held, timeout) = (
            self.named(&name).map(SessionGuard::of),
            endpoint.session_timeout,
        );
        let is_stream = head.method == Method::GET;
        let visit = Visit {
            name: &name,
            version: held.as_ref().map_or(0, |held| held.0.known_version()),
            in_use_for: Some(in_use_for(is_stream, timeout)),
        };
        let Some(stored) = store
            .visit_sessions(&[visit], timeout)
            .await?
            .pop()
            .flatten()
        else {
            held.inspect(|held| self.forget(&held.0));
            return Err(unknown());
        };
        let guard = match held {
            Some(held) => held,
            None => {
                let random = getrandom::u64().map_err(Refusal::unavailable)?;
                let number = random % COPY_NUMBERS + 1;
                let connection = Connection::copy(&endpoint.server, number);
                // Or the copy would gather changes that the caller must not hear of.
                connection.listen_as(&TransportInfo {
                    access: access.clone(),
                    is_stateless: false,
                    attachment: Some(Arc::new(head.clone())),
                });
                let mut copy = Session::new(id, connection, access, endpoint);
                copy.shared = Some(Shared::new(store, name, number, State::default()));
                self.insert(copy, endpoint)
            }
        };
        guard.0.restore(&stored);
        Ok(guard)
    }

    /// From the first call on, keeps the copies in step with the store.
    fn follow(self: &Arc<Self>, store: &Arc<dyn Store>, endpoint: &Endpoint) {
        self.following.get_or_init(|| {
            let sessions = Arc::downgrade(self);
            tokio::spawn(renew(
                sessions.clone(),
                Arc::clone(store),
                endpoint.session_timeout,
            ));
            store.watch_sessions(Box::new(move |event| {
                sessions.upgrade().inspect(|it| it.hear(event)).is_some()
            }));
        });
    }

    fn hear(&self, event: &SessionEvent) {
        match event {
            SessionEvent::Edited(name, version, edits) => {
                if self
                    .named(name)
                    .is_some_and(|copy| !copy.advance(*version, edits))
                {
                    self.out_of_step.notify_one();
                }
            }
            SessionEvent::Ended(name) => _ = self.named(name).inspect(|copy| self.forget(copy)),
            SessionEvent::Relayed(name, body) => {
                if let Some(copy) = self.named(name) {
                    copy.connection
                        .receive_relayed(&wire::parse(body.as_bytes()));
                }
            }
            SessionEvent::Gap => {
                // A store that has restarted may have gone back to an earlier version.
                for shared in self.all().iter().filter_map(|copy| copy.shared.as_ref()) {
                    lock(&shared.state).version = 0;
                }
                self.out_of_step.notify_one();
            }
        }
    }

    fn named(&self, name: &str) -> Option<Arc<Session>> {
        let id = HeaderValue::from_str(name.get(..ID_LENGTH)?).ok()?;
        let copy = lock(&self.table).by_id.get(&id).cloned();
        copy.filter(|copy| copy.shared.as_ref().is_some_and(|it| it.name == name))
    }

    fn all(&self) -> Vec<Arc<Session>> {
        lock(&self.table).by_id.values().cloned().collect()
    }
}

impl Shared {
    fn new(store: &Arc<dyn Store>, name: String, number: u64, state: State) -> Box<Self> {
        Box::new(Self {
            store: Arc::clone(store),
            name,
            number,
            state: Mutex::new(state),
        })
    }

    pub(super) async fn end(&self) -> Result<(), Refusal> {
        Ok(self.store.end_session(&self.name).await?)
    }
}

impl Session {
    fn known_version(&self) -> u64 {
        let state = self.shared.as_ref().map(|shared| lock(&shared.state));
        state
            .filter(|state| !state.is_ahead)
            .map_or(0, |state| state.version)
    }

    /// Becomes the stored session, unless a later version has overtaken that.
    fn restore(&self, StoredSession { version, edits }: &StoredSession) {
        let Some(shared) = &self.shared else { return };
        let state = &mut *lock(&shared.state);
        if !edits.is_empty() && *version >= state.version {
            self.connection.restore(edits);
            self.reach(*version, edits, shared.number, state);
            state.is_ahead = false;
        }
    }

    /// Applies the edits that made `version`. False if some before them are missing.
    fn advance(&self, version: u64, edits: &[SessionEdit]) -> bool {
        let Some(shared) = &self.shared else {
            return true;
        };
        let state = &mut *lock(&shared.state);
        if version == state.version + 1 {
            self.connection.apply(edits);
            self.reach(version, edits, shared.number, state);
        }
        version <= state.version
    }

    fn reach(&self, version: u64, edits: &[SessionEdit], number: u64, state: &mut State) {
        state.version = version;
        for edit in edits {
            if let SessionEdit::Listener(listener) = edit {
                state.is_listener = *listener == number;
            }
        }
        if !state.is_listener {
            lock(&self.activity).stream = None;
        }
    }

    /// Stores edits. Says whether anything has changed since the last listener came.
    async fn save(&self, shared: &Shared, edits: Vec<SessionEdit>) -> Result<bool, Refusal> {
        lock(&shared.state).is_ahead = true;
        let edited = shared.store.edit_session(&shared.name, edits).await?;
        let edited = edited.ok_or_else(unknown)?;
        self.restore(&edited.session);
        Ok(edited.has_changes_since_last_listener)
    }
}

impl SessionGuard {
    /// Whether a body must be [shared](Self::share) with the other copies. Ask before dispatching it.
    pub(crate) fn must_relay(&self, incoming: &wire::Incoming<'_>) -> bool {
        self.0.shared.is_some() && self.0.connection.concerns_another_copy(incoming)
    }

    /// Stores what a request has settled, and hands the other copies a body that concerns them.
    pub(crate) async fn share(&self, relayed: Option<&[u8]>) -> Result<(), Refusal> {
        let Some(shared) = &self.0.shared else {
            return Ok(());
        };
        let edits = self.0.connection.take_edits();
        if !edits.is_empty() {
            self.0.save(shared, edits).await?;
        }
        if let Some(body) = relayed {
            shared.store.relay(&shared.name, body).await?;
        }
        Ok(())
    }

    /// [`Self::take_stream`], which also ends a stream on any other replica.
    pub(super) async fn take_shared_stream(
        &self,
        shared: &Shared,
    ) -> Result<oneshot::Receiver<()>, Refusal> {
        let was_listener = lock(&shared.state).is_listener;
        let edits = vec![SessionEdit::Listener(shared.number)];
        // Only the last listener knew what the client had yet to be told.
        if self.0.save(shared, edits).await? && !was_listener {
            self.0.connection.notify_of_everything();
        }
        let state = lock(&shared.state);
        let (stream, replaced) = oneshot::channel();
        lock(&self.0.activity).stream = state.is_listener.then_some(stream);
        Ok(replaced)
    }
}

/// Keeps the sessions that are in use here from expiring, and drops the copies of those that have.
async fn renew(sessions: Weak<Sessions>, store: Arc<dyn Store>, timeout: Duration) {
    let Some(out_of_step) = sessions.upgrade().map(|it| Arc::clone(&it.out_of_step)) else {
        return;
    };
    let mut last_renewal = Instant::now();
    loop {
        _ = tokio::time::timeout(renewal_interval(timeout), out_of_step.notified()).await;
        let Some(sessions) = sessions.upgrade() else {
            return;
        };
        let since = std::mem::replace(&mut last_renewal, Instant::now());
        for copies in sessions.all().chunks(VISITS_AT_ONCE) {
            let visits = Vec::from_iter(copies.iter().map(|copy| Visit {
                name: copy.shared.as_ref().map_or("", |shared| &shared.name),
                version: copy.known_version(),
                in_use_for: match copy.idle_since() {
                    Some(idle_since) if idle_since < since => None,
                    idle_since => Some(in_use_for(idle_since.is_none(), timeout)),
                },
            }));
            let Ok(found) = store.visit_sessions(&visits, timeout).await else {
                break;
            };
            for (copy, stored) in copies.iter().zip(found) {
                match stored {
                    Some(stored) => copy.restore(&stored),
                    None => sessions.forget(copy),
                }
            }
        }
    }
}

fn renewal_interval(timeout: Duration) -> Duration {
    (timeout / 3).min(LONGEST_RENEWAL_INTERVAL)
}

/// What stays open is in use until the next renewal, with one to spare.
fn in_use_for(stays_open: bool, timeout: Duration) -> Duration {
    renewal_interval(timeout) * if stays_open { 2 } else { 0 }
}

/// With the owner in the name, another caller's session does not exist. `None` for no id of ours.
fn name(id: &HeaderValue, owner: Option<&str>) -> Option<String> {
    let id = id.to_str().ok().filter(|id| id.len() == ID_LENGTH)?;
    Some(owner.map_or_else(|| id.into(), |owner| format!("{id}:{owner}")))
}
