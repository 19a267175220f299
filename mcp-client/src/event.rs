//! What a client tells its callbacks.

use std::fmt;
use std::process::ExitStatus;

use serde_json::Value;
use toolwright_core::LogLevel;

/// Something that a server did of its own accord.
///
/// The text in it is the server's, unchanged: escape it before it reaches a terminal.
///
/// ```
/// # use toolwright::{client::*, serde_json::json};
/// let builder = Client::builder().on_event(|event| match event {
///     Event::ToolsChanged => eprintln!("list the tools again"),
///     Event::Stderr(line) => eprintln!("the server says {line:?}"),
///     _ => {}
/// });
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The list of tools changed, or may have while the client could not hear.
    ToolsChanged,
    /// The same for resources and their templates.
    ResourcesChanged,
    /// The same for prompts.
    PromptsChanged,
    /// The resource at this URI changed. See [`Client::subscribe`](crate::Client::subscribe).
    ResourceUpdated(String),
    /// A log message. See [`ClientBuilder::log_level`](crate::ClientBuilder::log_level).
    Log(LogMessage),
    /// The start of a line on stdout, or of an HTTP event, that was skipped for being no message.
    Junk(String),
    /// A line of the process's stderr. A very long one comes in pieces.
    Stderr(String),
    /// A fault of the server's that the client has worked around, or a name that may fail in a model.
    Warning(String),
}

impl Event {
    pub(crate) fn from_notification(method: &str, mut params: Value) -> Option<Self> {
        Some(match method.strip_prefix("notifications/")? {
            "tools/list_changed" => Self::ToolsChanged,
            "resources/list_changed" => Self::ResourcesChanged,
            "prompts/list_changed" => Self::PromptsChanged,
            "resources/updated" => Self::ResourceUpdated(params["uri"].as_str()?.into()),
            "message" => Self::Log(LogMessage {
                level: LogLevel::from_name(params["level"].as_str()?)?,
                logger: params["logger"].as_str().map(String::from),
                data: params.get_mut("data")?.take(),
            }),
            _ => return None,
        })
    }
}

/// A log message from a server.
///
/// ```
/// # use toolwright::{client::*, serde_json::json};
/// use toolwright::LogLevel;
///
/// let builder = Client::builder().log_level(LogLevel::Warning).on_event(|event| {
///     if let Event::Log(log) = event {
///         eprintln!("{:?}: {}", log.level(), log.data());
///     }
/// });
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LogMessage {
    level: LogLevel,
    logger: Option<String>,
    data: Value,
}

impl LogMessage {
    /// How severe it is.
    pub fn level(&self) -> LogLevel {
        self.level
    }

    /// The part of the server that wrote it.
    pub fn logger(&self) -> Option<&str> {
        self.logger.as_deref()
    }

    /// What it says: a string, or any JSON.
    pub fn data(&self) -> &Value {
        &self.data
    }
}

/// How far a request has come.
///
/// A call that became a task reports once when it does, and then each new status message.
/// [`done`](Self::done) counts those messages.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// let output = client
///     .call("import", json!({"path": "places.csv"}))
///     .on_progress(|step| eprintln!("{} of {:?}", step.done(), step.total()))
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    done: f64,
    total: Option<f64>,
    message: Option<String>,
    task_id: Option<String>,
}

impl Progress {
    pub(crate) fn read(params: &Value) -> Option<Self> {
        Some(Self {
            done: params["progress"].as_f64()?,
            total: params["total"].as_f64(),
            message: params["message"].as_str().map(String::from),
            task_id: None,
        })
    }

    pub(crate) fn of_task(id: &str, count: u32, status: &str) -> Self {
        Self {
            done: count.into(),
            total: None,
            message: (!status.is_empty()).then(|| status.into()),
            task_id: Some(id.into()),
        }
    }

    /// The id of the task that the call became, if it did.
    ///
    /// ```no_run
    /// # use toolwright::{client::*, serde_json::json};
    /// # async fn example(client: Client) -> toolwright::Result<()> {
    /// let export = client.call("export", json!({})).on_progress(|step| {
    ///     eprintln!("task {:?}: {:?}", step.task_id(), step.message());
    /// });
    /// println!("{}", export.await?.text());
    /// # Ok(()) }
    /// ```
    pub fn task_id(&self) -> Option<&str> {
        self.task_id.as_deref()
    }

    /// The work done so far, in the server's own unit.
    pub fn done(&self) -> f64 {
        self.done
    }

    /// All the work there is, if the server knows.
    pub fn total(&self) -> Option<f64> {
        self.total
    }

    /// What the server is doing.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }
}

/// Which way a message went.
///
/// ```
/// # use toolwright::{client::*, serde_json::json};
/// let builder = Client::builder().on_wire(|direction, message| {
///     if direction == Direction::Received {
///         eprintln!("{} bytes came", message.len());
///     }
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To the server.
    Sent,
    /// From the server.
    Received,
}

/// How a connection was brought to its end.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(client: Client) -> toolwright::Result<()> {
/// if client.close().await == Shutdown::Killed {
///     eprintln!("the server ignored SIGTERM");
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shutdown {
    /// The process ended by itself, at the latest when its stdin was closed.
    Exited(ExitStatus),
    /// It outlived its stdin, and ended on SIGTERM.
    Terminated,
    /// It had to be killed.
    Killed,
    /// The server is at a URL, so there was no process to end.
    Disconnected,
}

impl Shutdown {
    /// Whether the server needed no force and reported no failure.
    pub fn is_clean(self) -> bool {
        match self {
            Self::Exited(status) => status.success(),
            Self::Terminated | Self::Killed => false,
            Self::Disconnected => true,
        }
    }
}

impl fmt::Display for Shutdown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(formatter, "exited ({status})"),
            Self::Terminated => formatter.write_str("had to be terminated"),
            Self::Killed => formatter.write_str("had to be killed"),
            Self::Disconnected => formatter.write_str("was disconnected"),
        }
    }
}
