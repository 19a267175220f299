//! The two connections to the engine, one for commands and one for events, and their repair.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::{BuildHasher as _, RandomState};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use futures_util::StreamExt as _;
use redis::aio::{MultiplexedConnection, PubSubSink, PubSubStream};
use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, RedisError, Script, ToRedisArgs, Value, cmd,
};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use toolwright_core::internal::backend::{Reply, StoreError};
use toolwright_core::internal::{lock, report_failure};

/// The version of the keys, of their values and of the events.
const FORMAT: u32 = 1;
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// A store that refuses one command, as a full one does, is likely to refuse them all.
const REFUSALS_ARE_REPORTED_EVERY: Duration = Duration::from_secs(10);

pub(crate) struct Link {
    /// A random number, which tells this replica from the others.
    pub(crate) replica: u64,
    client: Client,
    timeout: Duration,
    format_key: String,
    /// What every other key begins with.
    keys: String,
    /// What every channel begins with. It names the database, since channels belong to none.
    channels: String,
    /// Absent until the first attempt to connect has ended.
    connection: watch::Sender<Option<Result<MultiplexedConnection, StoreError>>>,
    next_report: Mutex<Instant>,
}

/// What the link tells its owner.
pub(crate) enum Signal<'a> {
    /// It is connected. Whatever was published before has been missed.
    Connected {
        is_first_attempt: bool,
    },
    Published {
        channel: &'a str,
        message: &'a [u8],
    },
}

/// What clients are told, and what the log says besides, which may name hosts.
struct Outage(StoreError, String);

impl Outage {
    fn new(reason: impl Into<String>) -> Self {
        Self(StoreError(reason.into()), String::new())
    }

    fn report(&self) {
        report_failure("the backend", &format!("{}{}", self.0, self.1));
    }
}

impl From<RedisError> for Outage {
    fn from(error: RedisError) -> Self {
        let reason = match error.code() {
            Some(code) => format!("has refused a command ({code})"),
            None if error.kind() == redis::ErrorKind::AuthenticationFailed => {
                "has refused the password".into()
            }
            None if error.is_timeout() => NO_ANSWER.into(),
            None if error.is_io_error() => UNREACHABLE.into(),
            None => "cannot be used".into(),
        };
        Self(StoreError(reason), format!(": {error}"))
    }
}

const NO_ANSWER: &str = "does not answer";
const UNREACHABLE: &str = "cannot be reached";

impl Link {
    pub(crate) fn new(client: Client, prefix: &str, timeout: Duration) -> Self {
        let database = client.get_connection_info().redis_settings().db();
        Self {
            replica: RandomState::new().hash_one(()),
            client,
            timeout,
            format_key: format!("{prefix}:format"),
            keys: format!("{prefix}:{FORMAT}:"),
            channels: format!("{prefix}:{FORMAT}:{database}:"),
            connection: watch::Sender::new(None),
            next_report: Mutex::new(Instant::now()),
        }
    }

    pub(crate) fn require_available(&self) -> Result<(), StoreError> {
        match &*self.connection.borrow() {
            Some(Err(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Fails at once during an outage. A script that times out may have run all the same.
    pub(crate) fn invoke<'a, T: FromRedisValue + Send + 'a>(
        &'a self,
        script: &'a Script,
        arguments: impl ToRedisArgs,
    ) -> Reply<'a, T> {
        let script = script.arg((&self.keys, &self.channels, arguments));
        let invoking = async move {
            let mut state = self.connection.subscribe();
            let state = (state.wait_for(Option::is_some).await).map_or(None, |it| it.clone());
            let mut connection = state.ok_or_else(|| StoreError(UNREACHABLE.into()))??;
            script.invoke_async(&mut connection).await.map_err(|error| {
                // An outage is reported once, by `run`.
                let (is_outage, outage) = (error.is_io_error(), Outage::from(error));
                if !is_outage && self.may_report() {
                    outage.report();
                }
                outage.0
            })
        };
        Box::pin(async move {
            let in_time = timeout(self.timeout, invoking).await;
            in_time.unwrap_or_else(|_| Err(StoreError(NO_ANSWER.into())))
        })
    }

    /// Keeps the link up, and subscribed to `channels`.
    pub(crate) async fn run(&self, channels: &[&str], signal: impl Fn(Signal<'_>)) -> Infallible {
        loop {
            let Err(outage) = self.serve(channels, &signal).await;
            let earlier = self.connection.send_replace(Some(Err(outage.0.clone())));
            if earlier.and_then(Result::err).as_ref() != Some(&outage.0) {
                outage.report();
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn serve(
        &self,
        channels: &[&str],
        signal: &impl Fn(Signal<'_>),
    ) -> Result<Infallible, Outage> {
        let (mut commands, mut subscriber, mut events) =
            self.in_time(self.connect(channels)).await?;
        let earlier = self.connection.send_replace(Some(Ok(commands.clone())));
        let is_first_attempt = earlier.is_none();
        tracing::info!(is_first_attempt, "connected to the store");
        signal(Signal::Connected { is_first_attempt });
        let hearing = async {
            while let Some(event) = events.next().await {
                let channel = event.get_channel_name().strip_prefix(&self.channels);
                let (channel, message) = (channel.unwrap_or_default(), event.get_payload_bytes());
                signal(Signal::Published { channel, message });
            }
            Err(Outage::new(UNREACHABLE))
        };
        // A peer that has vanished closes nothing, so silence must be found by asking.
        let checking = async {
            loop {
                sleep(CHECK_INTERVAL).await;
                self.in_time(self.check(&mut commands)).await?;
                self.in_time(async { Ok(subscriber.ping::<Value>().await?) })
                    .await?;
            }
        };
        tokio::select! {
            outage = hearing => outage,
            outage = checking => outage,
        }
    }

    async fn connect(
        &self,
        channels: &[&str],
    ) -> Result<(MultiplexedConnection, PubSubSink, PubSubStream), Outage> {
        // Rustls panics unless exactly one provider is compiled in, or one has been chosen.
        #[cfg(feature = "tls")]
        if let redis::ConnectionAddr::TcpTls { .. } = self.client.get_connection_info().addr() {
            _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        }
        let untimed =
            (AsyncConnectionConfig::new().set_connection_timeout(None)).set_response_timeout(None);
        let mut commands = (self.client)
            .get_multiplexed_async_connection_with_config(&untimed)
            .await?;
        self.check(&mut commands).await?;
        let (mut subscriber, events) = self.client.get_async_pubsub().await?.split();
        let channels = channels
            .iter()
            .map(|name| format!("{}{name}", self.channels));
        subscriber.subscribe(Vec::from_iter(channels)).await?;
        Ok((commands, subscriber, events))
    }

    /// Refuses a store that cannot serve us, and marks an unmarked one with our format.
    async fn check(&self, commands: &mut MultiplexedConnection) -> Result<(), Outage> {
        let hello: HashMap<String, Value> = cmd("HELLO").query_async(commands).await?;
        let says = |field, text: &str| hello.get(field) == Some(&Value::BulkString(text.into()));
        if says("mode", "cluster") {
            return Err(Outage::new("is a Redis Cluster, which is not supported"));
        }
        // After a failover, connecting again finds the new primary.
        if says("role", "replica") {
            return Err(Outage::new("is a read-only replica"));
        }
        let key = &self.format_key;
        match cmd("GET")
            .arg(key)
            .query_async::<Option<String>>(commands)
            .await?
        {
            None => Ok(cmd("SET")
                .arg((key, FORMAT, "NX"))
                .exec_async(commands)
                .await?),
            Some(format) if format.parse() == Ok(FORMAT) => Ok(()),
            Some(format) => Err(Outage(
                StoreError("has a format that this server cannot read".into()),
                format!(": `{key}` is {format:?}, not {FORMAT}; upgrade, or choose another prefix"),
            )),
        }
    }

    fn may_report(&self) -> bool {
        let (mut next, now) = (lock(&self.next_report), Instant::now());
        (now >= *next)
            .then(|| *next = now + REFUSALS_ARE_REPORTED_EVERY)
            .is_some()
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Outage>>) -> Result<T, Outage> {
        (timeout(self.timeout, work).await).unwrap_or_else(|_| Err(Outage::new(NO_ANSWER)))
    }
}
