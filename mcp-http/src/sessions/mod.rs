//! The sessions of handshake clients: capped, expiring, and each its opener's alone.

mod shared;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use http::request::Parts;
use http::{HeaderValue, StatusCode};
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;
use toolwright_core::Server;
use toolwright_core::internal::backend::store;
use toolwright_core::internal::headers::SESSION_ID;
use toolwright_core::internal::lock;
use toolwright_core::internal::serve::{Access, Connection};

use crate::endpoint::Endpoint;
use crate::refusal::Refusal;

/// An expired session is refused at once, but its memory may wait this long.
const LONGEST_SWEEP_INTERVAL: Duration = Duration::from_secs(60);
/// The share of a full table that is cleared to make room.
const EVICTS_ONE_IN: usize = 32;
const ID_LENGTH: usize = 32;

#[derive(Default)]
pub(crate) struct Sessions {
    table: Mutex<Table>,
    /// Set once the copies of shared sessions follow the store.
    following: OnceLock<()>,
    /// Has every copy compared with the store now.
    out_of_step: Arc<Notify>,
}

#[derive(Default)]
struct Table {
    by_id: HashMap<HeaderValue, Arc<Session>>,
    has_sweeper: bool,
}

struct Session {
    id: HeaderValue,
    connection: Connection,
    /// The subject of the caller who opened it.
    owner: Option<String>,
    timeout: Duration,
    activity: Mutex<Activity>,
    /// Present if this is a copy of a session that replicas share.
    shared: Option<Box<shared::Shared>>,
}

struct Activity {
    guards: usize,
    last_left: Instant,
    /// Dropping it ends the GET stream.
    stream: Option<oneshot::Sender<()>>,
}

/// Keeps a session from expiring while one of its requests or streams is open.
pub(crate) struct SessionGuard(Arc<Session>);

impl Sessions {
    /// The connection for an `initialize`.
    pub(crate) fn connect(server: &Server) -> Connection {
        match store(server) {
            Some(_) => Connection::copy(server, shared::FIRST_COPY),
            None => Connection::new(server),
        }
    }

    /// The id for one more session, if there is room for it or an idle one could make some.
    pub(crate) fn new_id(&self, endpoint: &Endpoint) -> Result<HeaderValue, Refusal> {
        store(&endpoint.server).map_or(Ok(()), |store| store.require_available())?;
        let sessions = &lock(&self.table).by_id;
        if sessions.len() >= endpoint.max_sessions
            && sessions
                .values()
                .all(|session| session.idle_since().is_none())
        {
            return Err(all_in_use());
        }
        random_id().ok_or_else(|| Refusal::unavailable("no session id could be made"))
    }

    /// Keeps a connection whose handshake has succeeded.
    pub(crate) async fn open(
        self: &Arc<Self>,
        id: &HeaderValue,
        connection: Connection,
        access: &Access,
        endpoint: &Endpoint,
    ) -> Result<(), Refusal> {
        let session = Session::new(id, connection, access, endpoint);
        if let Some(store) = store(&endpoint.server) {
            return Box::pin(self.open_shared(session, store, endpoint)).await;
        }
        self.insert(session, endpoint);
        if !std::mem::replace(&mut lock(&self.table).has_sweeper, true) {
            let interval = endpoint.session_timeout.min(LONGEST_SWEEP_INTERVAL);
            tokio::spawn(sweep(Arc::downgrade(self), interval));
        }
        Ok(())
    }

    /// Another caller's session is refused like one that does not exist.
    pub(crate) async fn enter(
        self: &Arc<Self>,
        head: &Parts,
        access: &Access,
        endpoint: &Endpoint,
    ) -> Result<SessionGuard, Refusal> {
        let id = head.headers.get(SESSION_ID).ok_or_else(unknown)?;
        if let Some(store) = store(&endpoint.server) {
            return Box::pin(self.enter_shared(id, (head, access), store, endpoint)).await;
        }
        let table = lock(&self.table);
        let session = (table.by_id.get(id))
            .filter(|session| session.owner.as_deref() == owner(access) && !session.is_expired());
        session.cloned().map(SessionGuard::of).ok_or_else(unknown)
    }

    pub(crate) async fn end(&self, SessionGuard(session): &SessionGuard) -> Result<(), Refusal> {
        if let Some(shared) = &session.shared {
            shared.end().await?;
        }
        self.forget(session);
        Ok(())
    }

    /// Forgets every session and ends its GET stream, but lets its calls finish.
    pub(crate) fn close(&self) {
        let sessions = std::mem::take(&mut lock(&self.table).by_id);
        sessions.values().for_each(|session| session.close());
    }

    /// Makes room for a session and enters it, or else the one that has its id already.
    fn insert(&self, session: Session, endpoint: &Endpoint) -> SessionGuard {
        let mut table = lock(&self.table);
        let evicted = (table.by_id.len() >= endpoint.max_sessions).then(|| table.evict());
        let entry = table.by_id.entry(session.id.clone());
        let guard = SessionGuard::of(Arc::clone(entry.or_insert_with(|| Arc::new(session))));
        drop(table);
        evicted.iter().flatten().for_each(|session| session.end());
        guard
    }

    fn forget(&self, session: &Session) {
        lock(&self.table).by_id.remove(&session.id);
        session.end();
    }
}

impl Table {
    /// Removes idle sessions, the oldest of the callers who have the most, so that none can push
    /// out the others'. Several at once, so that a flood of handshakes does not sort for each.
    fn evict(&mut self) -> Vec<Arc<Session>> {
        let mut sessions: Vec<_> = self.by_id.values().map(|s| (s.idle_since(), s)).collect();
        // Those in use first, then the newest.
        sessions.sort_unstable_by_key(|(idle_since, _)| idle_since.map(Reverse));
        let mut held: HashMap<Option<&str>, usize> = HashMap::new();
        let mut idle = Vec::new();
        for (idle_since, session) in sessions {
            let nth = held.entry(session.owner.as_deref()).or_default();
            *nth += 1;
            idle.extend(idle_since.map(|since| ((Reverse(*nth), since), session)));
        }
        idle.sort_unstable_by_key(|(rank, _)| *rank);
        idle.truncate(self.by_id.len().div_ceil(EVICTS_ONE_IN));
        let evicted: Vec<_> = idle.into_iter().map(|(_, s)| Arc::clone(s)).collect();
        for session in &evicted {
            self.by_id.remove(&session.id);
        }
        evicted
    }
}

impl Session {
    fn new(id: &HeaderValue, connection: Connection, access: &Access, endpoint: &Endpoint) -> Self {
        Self {
            // A header's value would keep the whole of its request's buffer.
            id: HeaderValue::from_bytes(id.as_bytes()).unwrap_or_else(|_| id.clone()),
            connection,
            owner: owner(access).map(str::to_owned),
            timeout: endpoint.session_timeout,
            activity: Mutex::new(Activity {
                guards: 0,
                last_left: Instant::now(),
                stream: None,
            }),
            shared: None,
        }
    }

    fn idle_since(&self) -> Option<Instant> {
        let activity = lock(&self.activity);
        (activity.guards == 0).then_some(activity.last_left)
    }

    fn is_expired(&self) -> bool {
        (self.idle_since()).is_some_and(|since| since.elapsed() >= self.timeout)
    }

    fn close(&self) {
        lock(&self.activity).stream = None;
        self.connection.close_input();
    }

    fn end(&self) {
        self.close();
        self.connection.abort();
    }
}

impl SessionGuard {
    fn of(session: Arc<Session>) -> Self {
        lock(&session.activity).guards += 1;
        Self(session)
    }

    pub(crate) fn connection(&self) -> &Connection {
        &self.0.connection
    }

    /// Ends the session's GET stream. What it gives completes when the next one's turn comes.
    pub(crate) async fn take_stream(&self) -> Result<oneshot::Receiver<()>, Refusal> {
        if let Some(shared) = &self.0.shared {
            return Box::pin(self.take_shared_stream(shared)).await;
        }
        let (stream, replaced) = oneshot::channel();
        lock(&self.0.activity).stream = Some(stream);
        Ok(replaced)
    }
}

impl Drop for SessionGuard {
    fn drop(&mut self) {
        let mut activity = lock(&self.0.activity);
        activity.guards -= 1;
        activity.last_left = Instant::now();
    }
}

/// Ends expired sessions, for as long as there are any sessions.
async fn sweep(sessions: Weak<Sessions>, interval: Duration) {
    loop {
        tokio::time::sleep(interval).await;
        let Some(sessions) = sessions.upgrade() else {
            return;
        };
        let mut table = lock(&sessions.table);
        let expired: Vec<_> = table.by_id.extract_if(|_, s| s.is_expired()).collect();
        let goes_on = !table.by_id.is_empty();
        table.has_sweeper = goes_on;
        drop(table);
        expired.iter().for_each(|(_, session)| session.end());
        if !goes_on {
            return;
        }
    }
}

fn unknown() -> Refusal {
    let reason = "the session is unknown or has ended: send `initialize` again";
    Refusal::new(StatusCode::NOT_FOUND, reason)
}

fn all_in_use() -> Refusal {
    Refusal::unavailable("every session is in use (`Http::max_sessions`)")
}

fn owner(access: &Access) -> Option<&str> {
    access.caller().map(|caller| caller.subject())
}

fn random_id() -> Option<HeaderValue> {
    HeaderValue::try_from(toolwright_core::internal::random_id().ok()?).ok()
}
