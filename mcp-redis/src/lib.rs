//! What the replicas of a [Toolwright](https://docs.rs/toolwright) server share, on Redis or Valkey.
//! Depend on `toolwright`, with its feature `redis`.

mod announcements;
mod leases;
mod link;
mod script;
mod sessions;
mod store;
mod tasks;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use redis::IntoConnectionInfo as _;
use redis::io::tcp::TcpSettings;
use toolwright_core::internal::backend::{Backend, Store};

use crate::link::Link;
use crate::store::RedisStore;

/// A Redis or Valkey server, as the [backend](toolwright_core::ServerBuilder::backend) of replicas.
///
/// It connects when serving starts, and again whenever the connection is lost.
///
/// ```
/// # use toolwright::prelude::*;
/// use toolwright::redis::Redis;
///
/// # let key = [7; 32];
/// let redis = Redis::new("rediss://notes:secret@cache.example.com:6380/2")?;
/// let server = server!().backend(redis).request_state_key(key).build()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a backend does nothing until a server is given it"]
pub struct Redis {
    client: redis::Client,
    prefix: Option<String>,
    timeout: Duration,
    lease: Duration,
}

impl Redis {
    /// Reads a URL: `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`, the same with `rediss` for
    /// TLS, or `redis+unix:///PATH`. `valkey` may stand for `redis`.
    ///
    /// # Errors
    /// If it is not such a URL. The error never repeats the URL, which may hold a password.
    pub fn new(url: impl AsRef<str>) -> Result<Self, UrlError> {
        let info = url.as_ref().into_connection_info().map_err(UrlError::of)?;
        let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        Ok(Self {
            client: redis::Client::open(info).map_err(UrlError::of)?,
            prefix: None,
            timeout: Duration::from_secs(2),
            lease: Duration::from_secs(15),
        })
    }

    /// Sets what every key begins with. The default is the server's name.
    ///
    /// ```
    /// let staging = toolwright::redis::Redis::new("redis://127.0.0.1")?.prefix("notes-staging");
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = Some(prefix.into());
        self
    }

    /// Sets how long the store may take to connect or to answer. The default is 2 s.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let far = toolwright::redis::Redis::new("redis://127.0.0.1")?.timeout(Duration::from_secs(5));
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets how long a replica may be silent before others take over its tasks. The default is
    /// 15 s, and the least is 100 ms.
    ///
    /// A replica that is only stalled for this long loses its tasks too.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let patient = toolwright::redis::Redis::new("redis://127.0.0.1")?.lease(Duration::from_secs(60));
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    pub fn lease(mut self, lease: Duration) -> Self {
        self.lease = lease.max(Duration::from_millis(100));
        self
    }
}

impl Backend for Redis {
    fn open(self, server_name: &str) -> Arc<dyn Store> {
        let prefix = self.prefix.as_deref().unwrap_or(server_name);
        let link = Link::new(self.client, prefix, self.timeout);
        Arc::new(RedisStore::new(link, self.lease))
    }
}

impl fmt::Debug for Redis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.client.get_connection_info().addr().to_string();
        formatter.debug_tuple("Redis").field(&address).finish()
    }
}

/// Why [`Redis::new`] could not use a URL.
///
/// ```
/// let error = toolwright::redis::Redis::new("127.0.0.1:6379").unwrap_err();
/// assert!(error.to_string().contains("redis://"));
/// ```
#[derive(Clone, Debug)]
pub struct UrlError(String);

impl UrlError {
    fn of(error: redis::RedisError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for UrlError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "no URL such as redis://127.0.0.1:6379: {}",
            self.0
        )
    }
}

impl std::error::Error for UrlError {}
