//! Tasks: a hash for each, written by compare-and-swap, and an index of what they weigh.

use std::sync::Arc;

use toolwright_core::internal::backend::{Reply, Room, StoreError, TaskRecord, TaskStore, Written};

use crate::script::{millis, script};
use crate::store::RedisStore;

impl TaskStore for RedisStore {
    fn load<'a>(&'a self, id: &'a str) -> Reply<'a, Option<Arc<TaskRecord>>> {
        Box::pin(async move {
            let json: Option<String> = self.link.invoke(script!("load_task"), id).await?;
            let unreadable = || StoreError("holds a task that this server cannot read".into());
            let task = json.map(|json| TaskRecord::from_json(&json).ok_or_else(unreadable));
            Ok(task.transpose()?.map(Arc::new))
        })
    }

    fn write<'a>(
        &'a self,
        task: &'a Arc<TaskRecord>,
        job: Option<String>,
        room: Room,
    ) -> Reply<'a, Written> {
        let arguments = (
            (self.link.replica, &*task.id, task.version, task.to_json()),
            (task.has_ended(), millis(task.lifetime()), task.weight()),
            (room.tasks, room.bytes, millis(self.leases.duration), job),
        );
        let writing = (self.link).invoke::<String>(script!("tasks", "write_task"), arguments);
        Box::pin(async move {
            Ok(match &*writing.await? {
                "stored" => Written::Stored,
                "full" => Written::Full,
                _ => Written::Stale,
            })
        })
    }

    fn release<'a>(&'a self, id: &'a str) -> Reply<'a, ()> {
        (self.link).invoke(script!("tasks", "release_task"), (self.link.replica, id))
    }
}
