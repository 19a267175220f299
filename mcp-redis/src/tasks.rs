//! Tasks: a hash for each, written by compare-and-swap, and an index of what they weigh.

use std::sync::Arc;

use toolwright_core::internal::backend::{Reply, Room, StoreError, TaskRecord, TaskStore, Written};

use crate::script::{millis, script};
use crate::store::RedisStore;

impl RedisStore {
    async fn write(
        &self,
        task: &TaskRecord,
        job: Option<String>,
        room: Room,
    ) -> Result<Written, StoreError> {
        let mut script = self.link.prepare(script!("tasks", "write_task"));
        script.arg((self.link.replica, &*task.id, task.version, task.to_json()));
        script.arg((task.has_ended(), millis(task.lifetime()), task.weight()));
        script.arg((room.tasks, room.bytes, millis(self.leases.duration), job));
        Ok(match &*self.link.invoke::<String>(&script).await? {
            "stored" => Written::Stored,
            "full" => Written::Full,
            _ => Written::Stale,
        })
    }
}

impl TaskStore for RedisStore {
    fn load<'a>(&'a self, id: &'a str) -> Reply<'a, Option<Arc<TaskRecord>>> {
        let mut script = self.link.prepare(script!("load_task"));
        script.arg(id);
        Box::pin(async move {
            let unreadable = || StoreError("holds a task that this server cannot read".into());
            let read = |json: String| {
                TaskRecord::from_json(&json)
                    .map(Arc::new)
                    .ok_or_else(unreadable)
            };
            let json: Option<String> = self.link.invoke(&script).await?;
            json.map(read).transpose()
        })
    }

    fn create<'a>(
        &'a self,
        task: &'a Arc<TaskRecord>,
        job: Option<String>,
        room: Room,
    ) -> Reply<'a, Written> {
        Box::pin(self.write(task, job, room))
    }

    fn replace<'a>(&'a self, task: &'a Arc<TaskRecord>, room: Room) -> Reply<'a, Written> {
        Box::pin(self.write(task, None, room))
    }

    fn release<'a>(&'a self, id: &'a str) -> Reply<'a, ()> {
        let mut script = self.link.prepare(script!("tasks", "release_task"));
        script.arg((self.link.replica, id));
        Box::pin(async move { self.link.invoke(&script).await })
    }
}
