//! Where logins are kept.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use toolwright_core::internal::lock;

/// Longer than a holder's request to the issuer can take.
const LOCK_TIMEOUT: Duration = Duration::from_secs(45);
const LOCK_INTERVAL: Duration = Duration::from_millis(20);
const SHARING_TIMEOUT: Duration = Duration::from_secs(2);

/// Keeps one login for each server's URL, as text that holds its secrets and its format's version.
///
/// The methods may block.
///
/// ```
/// use std::{collections::HashMap, io, sync::Mutex};
/// use toolwright::client::{OAuth, TokenStore};
///
/// #[derive(Default)]
/// struct Vault(Mutex<HashMap<String, String>>);
///
/// impl TokenStore for Vault {
///     fn load(&self, server: &str) -> io::Result<Option<String>> {
///         Ok(self.0.lock().unwrap().get(server).cloned())
///     }
///
///     fn save(&self, server: &str, login: &str) -> io::Result<()> {
///         self.0.lock().unwrap().insert(server.into(), login.into());
///         Ok(())
///     }
///
///     fn remove(&self, server: &str) -> io::Result<()> {
///         self.0.lock().unwrap().remove(server);
///         Ok(())
///     }
/// }
///
/// let oauth = OAuth::new().store(Vault::default());
/// ```
pub trait TokenStore: Send + Sync + 'static {
    /// What was last saved for the server.
    fn load(&self, server: &str) -> io::Result<Option<String>>;

    /// Replaces the server's login in one step.
    fn save(&self, server: &str, login: &str) -> io::Result<()>;

    /// Forgets the server's login.
    fn remove(&self, server: &str) -> io::Result<()>;

    /// Keeps other processes from changing the server's login until the result is dropped.
    ///
    /// A store that processes share needs it, since a refresh token may work only once.
    fn lock(&self, _server: &str) -> io::Result<Box<dyn Send>> {
        Ok(Box::new(()))
    }
}

#[derive(Default)]
pub(super) struct InMemory(Mutex<HashMap<String, String>>);

impl TokenStore for InMemory {
    fn load(&self, server: &str) -> io::Result<Option<String>> {
        Ok(lock(&self.0).get(server).cloned())
    }

    fn save(&self, server: &str, login: &str) -> io::Result<()> {
        lock(&self.0).insert(server.into(), login.into());
        Ok(())
    }

    fn remove(&self, server: &str) -> io::Result<()> {
        lock(&self.0).remove(server);
        Ok(())
    }
}

/// A folder with one file for each server, which processes may share.
///
/// On Unix only its owner can read a file. On Windows a file has the rights of its folder.
///
/// ```
/// use toolwright::client::{OAuth, TokenFolder};
///
/// let oauth = OAuth::new().store(TokenFolder::new("tokens"));
/// ```
#[derive(Clone, Debug)]
pub struct TokenFolder(PathBuf);

impl TokenFolder {
    /// The folder is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Runs `work` on a server's file, and names that in an error. The URL may hold a secret.
    fn on_file<T>(
        &self,
        server: &str,
        extension: &str,
        work: impl Fn(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let hash = hmac_sha256::Hash::hash(server.as_bytes());
        let name: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        let path = self.0.join(name).with_extension(extension);
        // Windows replaces no file while another process reads it, and a new token must not be lost.
        let start = Instant::now();
        let mut outcome = work(&path);
        while cfg!(windows)
            && matches!(&outcome, Err(error) if error.kind() == ErrorKind::PermissionDenied)
            && start.elapsed() < SHARING_TIMEOUT
        {
            std::thread::sleep(LOCK_INTERVAL);
            outcome = work(&path);
        }
        outcome
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }

    fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)
    }
}

impl TokenStore for TokenFolder {
    fn load(&self, server: &str) -> io::Result<Option<String>> {
        let bytes = if_found(self.on_file(server, "json", |path| fs::read(path)))?;
        Ok(bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    fn save(&self, server: &str, login: &str) -> io::Result<()> {
        self.on_file(server, "json", |path| {
            self.create()?;
            let mut draft = NamedTempFile::new_in(&self.0)?;
            draft.write_all(login.as_bytes())?;
            draft.as_file().sync_all()?;
            draft.persist(path)?;
            Ok(())
        })
    }

    fn remove(&self, server: &str) -> io::Result<()> {
        if_found(self.on_file(server, "json", |path| fs::remove_file(path))).map(drop)
    }

    fn lock(&self, server: &str) -> io::Result<Box<dyn Send>> {
        self.on_file(server, "lock", |path| {
            self.create()?;
            let (file, start) = (File::create(path)?, Instant::now());
            loop {
                match file.try_lock() {
                    Ok(()) => return Ok(Box::new(file) as _),
                    Err(TryLockError::Error(error)) => return Err(error),
                    Err(_) if start.elapsed() < LOCK_TIMEOUT => std::thread::sleep(LOCK_INTERVAL),
                    Err(_) => return Err(io::Error::other("another process keeps it locked")),
                }
            }
        })
    }
}

fn if_found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
