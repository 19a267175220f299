//! What a server remembers of a handshake client between its requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::backend::SessionEdit;
use crate::ctx::Handshake;
use crate::protocol::Revision;
use crate::server::{Server, Watch};
use crate::sync::lock;
use crate::values::LogLevel;
use crate::wire::RpcError;

pub(crate) const DEFAULT_LOG_LEVEL: LogLevel = LogLevel::Info;

pub(crate) struct Session {
    pub(crate) server: Server,
    /// Absent where nothing lasts long enough to be told of changes.
    pub(crate) watch: Option<Watch>,
    negotiated: Mutex<Negotiated>,
    /// The edits that the store has yet to get, if replicas share the session.
    pub(crate) unsaved: Option<Mutex<Vec<SessionEdit>>>,
    is_following_lists: AtomicBool,
}

#[derive(Clone)]
pub(crate) struct Negotiated {
    pub(crate) revision: Revision,
    pub(crate) handshake: Option<Arc<Handshake>>,
    pub(crate) log_level: Option<LogLevel>,
}

impl Session {
    pub(crate) fn new(server: &Server, revision: Revision, watch: Option<Watch>) -> Self {
        Self {
            server: server.clone(),
            watch,
            negotiated: Mutex::new(Negotiated {
                revision,
                handshake: None,
                log_level: Some(DEFAULT_LOG_LEVEL),
            }),
            unsaved: None,
            is_following_lists: AtomicBool::new(false),
        }
    }

    pub(crate) fn negotiated(&self) -> MutexGuard<'_, Negotiated> {
        lock(&self.negotiated)
    }

    /// Remembers what the client has asked this replica for.
    pub(crate) fn edit(&self, edit: SessionEdit) -> Result<(), RpcError> {
        self.apply(&edit)?;
        (self.unsaved.as_ref()).inspect(|unsaved| lock(unsaved).push(edit));
        Ok(())
    }

    pub(crate) fn apply(&self, edit: &SessionEdit) -> Result<(), RpcError> {
        match (edit, &self.watch) {
            (
                SessionEdit::Handshake {
                    revision,
                    info,
                    capabilities,
                },
                _,
            ) => {
                let mut negotiated = self.negotiated();
                negotiated.revision = *revision;
                negotiated.handshake = Some(Arc::new(Handshake {
                    info: info.as_str().into(),
                    capabilities: capabilities.as_str().into(),
                }));
            }
            (SessionEdit::LogLevel(level), _) => self.negotiated().log_level = Some(*level),
            (SessionEdit::Subscribe(uri), Some(watch)) => watch.follow(uri)?,
            (SessionEdit::Unsubscribe(uri), Some(watch)) => watch.unfollow(uri),
            _ => {}
        }
        Ok(())
    }

    /// From now on the client hears of changes to the lists.
    pub(crate) fn follow_lists(&self) {
        if let Some(watch) = &self.watch
            && !self.is_following_lists.load(Ordering::Acquire)
        {
            watch.follow_all_lists();
            self.is_following_lists.store(true, Ordering::Release);
        }
    }
}
