//! Those who wait for tasks to change: subscriptions, and calls of `task_result`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use tokio::sync::Notify;

use super::{RETRY_PAUSE, Tasks, wire};
use crate::ctx::Ctx;
use crate::server::Tell;
use crate::sync::lock;

#[derive(Default)]
pub(super) struct Followers(Mutex<HashMap<String, Vec<Arc<Follower>>>>);

#[derive(Default)]
struct Follower {
    /// The tasks to look at again.
    due: Mutex<BTreeSet<String>>,
    wake: Notify,
}

/// An interest in some tasks, until it is dropped. At first all of them are due.
pub(super) struct Following<'a> {
    followers: &'a Followers,
    ids: BTreeSet<String>,
    follower: Arc<Follower>,
}

impl Followers {
    pub(super) fn follow(&self, ids: BTreeSet<String>) -> Following<'_> {
        let (follower, mut by_id) = (Arc::<Follower>::default(), lock(&self.0));
        for id in &ids {
            follower.make_due(id);
            (by_id.entry(id.clone()).or_default()).push(Arc::clone(&follower));
        }
        Following {
            followers: self,
            ids,
            follower,
        }
    }

    /// This task has changed, or else any may have.
    pub(super) fn tell(&self, id: Option<&str>) {
        let tell = |(id, followers): (&String, &Vec<Arc<Follower>>)| {
            followers.iter().for_each(|follower| follower.make_due(id));
        };
        let by_id = lock(&self.0);
        match id {
            Some(id) => by_id.get_key_value(id).into_iter().for_each(tell),
            None => by_id.iter().for_each(tell),
        }
    }
}

impl Follower {
    fn make_due(&self, id: &str) {
        lock(&self.due).insert(id.into());
        self.wake.notify_one();
    }
}

impl Following<'_> {
    /// The id of a task that may have changed.
    pub(super) async fn next(&self) -> String {
        loop {
            if let Some(id) = lock(&self.follower.due).pop_first() {
                return id;
            }
            self.follower.wake.notified().await;
        }
    }
}

impl Drop for Following<'_> {
    fn drop(&mut self) {
        let mut by_id = lock(&self.followers.0);
        for id in &self.ids {
            let followers = by_id.entry(id.clone()).or_default();
            followers.retain(|other| !Arc::ptr_eq(other, &self.follower));
            if followers.is_empty() {
                by_id.remove(id);
            }
        }
    }
}

/// Tells a subscriber of each new version that they may see. Versions that come quickly are merged.
pub(super) async fn notify(tasks: &Tasks, viewer: &Ctx, ids: Vec<String>, tell: Tell) {
    let following = tasks.followers.follow(ids.into_iter().collect());
    let mut told = HashMap::default();
    loop {
        let id = following.next().await;
        match tasks.find(viewer, &id).await {
            Ok(Some(task)) if told.insert(id.clone(), task.version) != Some(task.version) => {
                tell(wire::detailed(&task)).await;
            }
            Ok(_) => {}
            Err(_) => {
                following.follower.make_due(&id);
                tokio::time::sleep(RETRY_PAUSE).await;
            }
        }
    }
}
