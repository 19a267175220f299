//! The store of a server that has no backend.

use std::collections::BTreeSet;
use std::future::ready;
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use tokio::time::Instant;

use crate::backend::{Reply, Room, TaskRecord, TaskStore, Written};
use crate::sync::lock;

#[derive(Default)]
pub(super) struct Memory(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    by_id: HashMap<Arc<str>, (Instant, Arc<TaskRecord>)>,
    by_expiry: BTreeSet<(Instant, Arc<str>)>,
    bytes: usize,
}

impl Memory {
    fn unexpired(&self) -> MutexGuard<'_, Contents> {
        let (mut contents, now) = (lock(&self.0), Instant::now());
        while let Some((_, id)) = (contents.by_expiry.first()).filter(|(at, _)| *at <= now) {
            let id = Arc::clone(id);
            contents.remove(&id);
        }
        contents
    }
}

impl Contents {
    fn remove(&mut self, id: &str) {
        if let Some((id, (expiry, task))) = self.by_id.remove_entry(id) {
            self.by_expiry.remove(&(expiry, id));
            self.bytes -= task.weight();
        }
    }

    fn write(&mut self, task: &Arc<TaskRecord>, room: Room) -> Written {
        let stored = self.by_id.get(&task.id);
        let (version, weight) = stored.map_or((0, 0), |(_, it)| (it.version, it.weight()));
        if task.version != version + 1 {
            return Written::Stale;
        }
        let others = self.by_id.len() - usize::from(stored.is_some());
        let added = task.weight().saturating_sub(weight);
        let is_one_too_many = stored.is_none() && others >= room.tasks;
        if others > 0 && (is_one_too_many || added > 0 && self.bytes + added > room.bytes) {
            return Written::Full;
        }
        self.remove(&task.id);
        let expiry = Instant::now() + task.lifetime();
        self.by_expiry.insert((expiry, Arc::clone(&task.id)));
        (self.by_id).insert(Arc::clone(&task.id), (expiry, Arc::clone(task)));
        self.bytes += task.weight();
        Written::Stored
    }
}

impl TaskStore for Memory {
    fn load<'a>(&'a self, id: &'a str) -> Reply<'a, Option<Arc<TaskRecord>>> {
        let task = self.unexpired().by_id.get(id).map(|it| Arc::clone(&it.1));
        Box::pin(ready(Ok(task)))
    }

    fn write<'a>(
        &'a self,
        task: &'a Arc<TaskRecord>,
        _: Option<String>,
        room: Room,
    ) -> Reply<'a, Written> {
        Box::pin(ready(Ok(self.unexpired().write(task, room))))
    }
}
