//! Noticing a save.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;
use tokio::time::timeout;
use toolwright_core::internal::lock;

use crate::failure::{Failure, Outcome};
use crate::terminal;

/// An editor saves in several steps, and a formatter or `git checkout` writes many files.
const QUIET_TIME: Duration = Duration::from_millis(150);
/// A file that is written without a pause must not hold up every reload.
const MOST_WAITS: usize = 20;

/// Not data or logs: a server that wrote one as it started would be restarted without end.
const CODE: &str = "c cc cjs clj cpp cs css dart ex exs go h html java js jsx kt lua mjs mts php pl ps1 py \
                    rb rs scala sh swift toml ts tsx zig";

/// Which files under a path count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Any that a build may read. The build shows whether the server has changed.
    Inputs,
    /// Those in a programming language.
    Code,
    /// All.
    Named,
}

pub struct Watch {
    watcher: RecommendedWatcher,
    shared: Arc<(Mutex<Rules>, Notify)>,
}

#[derive(Default)]
struct Rules {
    roots: BTreeSet<(PathBuf, Scope)>,
    skipped: Option<PathBuf>,
    must_restart: bool,
}

impl Watch {
    pub fn new(named: &[PathBuf]) -> Outcome<Self> {
        let shared = Arc::new((Mutex::<Rules>::default(), Notify::new()));
        let heard = Arc::clone(&shared);
        let hear = move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| lock(&heard.0).counts(&event)) {
                heard.1.notify_one();
            }
        };
        // Reading is no change, and the compiler reads every file.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(hear, config.with_follow_symlinks(false));
        let mut watch = Self {
            watcher: watcher.map_err(|error| unwatchable(".".as_ref(), error))?,
            shared,
        };
        for path in named {
            let found = fs::metadata(path).and_then(|_| path::absolute(path));
            watch.add(
                &found.map_err(|error| Failure::file(path, error))?,
                Scope::Named,
            );
        }
        Ok(watch)
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.shared.0).roots.is_empty()
    }

    /// Leaves out the folder that the build writes to.
    pub fn skip(&self, folder: &Path) {
        lock(&self.shared.0).skipped = Some(folder.into());
    }

    /// Watches a file or a folder. Adding a folder again takes in the folders that it has gained.
    pub fn add(&mut self, path: &Path, scope: Scope) {
        lock(&self.shared.0).roots.insert((path.into(), scope));
        // A file is watched through its folder, since editors save by replacing it.
        let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(path);
        let mut folders = vec![(folder.to_owned(), RecursiveMode::NonRecursive)];
        // One by one, since Linux spends a watch on every folder below, such as those of `target`.
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let inner = entry.path();
            if inner.is_dir() && !lock(&self.shared.0).is_generated(&inner) {
                folders.push((inner, RecursiveMode::Recursive));
            }
        }
        let watched = self.watcher.watched_paths().unwrap_or_default();
        for (folder, mode) in folders {
            let is_covered = watched.iter().any(|it| match it.recursive_mode {
                RecursiveMode::Recursive => folder.starts_with(&it.path),
                RecursiveMode::NonRecursive => it.path == folder && it.recursive_mode == mode,
            });
            if !is_covered && let Err(error) = self.watcher.watch(&folder, mode) {
                // Such as a database's volume, which is another user's.
                terminal::note(format_args!("dev: {}", unwatchable(&folder, error)));
            }
        }
    }

    /// Waits for a change and the quiet after it. Gives whether even an unchanged build must restart.
    pub async fn next_change(&mut self) -> bool {
        let (rules, changed) = &*self.shared;
        changed.notified().await;
        for _ in 0..MOST_WAITS {
            if timeout(QUIET_TIME, changed.notified()).await.is_err() {
                break;
            }
        }
        let roots = lock(rules).roots.clone();
        let must_restart = std::mem::take(&mut lock(rules).must_restart);
        for (path, scope) in roots.iter().filter(|(_, scope)| *scope == Scope::Named) {
            self.add(path, *scope);
        }
        must_restart
    }
}

impl Rules {
    fn counts(&mut self, event: &Event) -> bool {
        let widest = event
            .paths
            .iter()
            .filter_map(|path| self.scope_of(path))
            .max();
        self.must_restart |= widest > Some(Scope::Inputs);
        widest.is_some() || event.need_rescan()
    }

    fn scope_of(&self, path: &Path) -> Option<Scope> {
        let covering = self.roots.iter().filter(|(root, _)| {
            let mut below = path.ancestors().take_while(|it| it != root);
            path.starts_with(root) && !below.any(|it| self.is_generated(it))
        });
        let scopes = covering.filter_map(|&(_, scope)| match scope {
            // A new folder needs watching, and no restart.
            Scope::Code if !is_code(path) => path.is_dir().then_some(Scope::Inputs),
            scope => Some(scope),
        });
        scopes.max()
    }

    /// What tools write for themselves: hidden files, backups, caches and installed packages.
    fn is_generated(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(['.', '#'])
            || name.ends_with('~')
            || ["node_modules", "__pycache__"].contains(&&*name)
            || self.skipped.as_deref() == Some(path)
            || ["CACHEDIR.TAG", "pyvenv.cfg"]
                .iter()
                .any(|mark| path.join(mark).exists())
    }
}

fn is_code(path: &Path) -> bool {
    (path.extension()).is_some_and(|ending| CODE.split_whitespace().any(|known| ending == known))
}

fn unwatchable(path: &Path, error: notify::Error) -> Failure {
    Failure::file(path, format_args!("it cannot be watched: {error}"))
}
