//! What a client was set up with, and what one request may have of its own.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::SetOnce;
use toolwright_core::internal::client::ClientIdentity;
use toolwright_core::internal::relay::Onward;
use toolwright_core::internal::wire::TreeBudget;
use toolwright_core::{LogLevel, Revision};

use crate::event::{Direction, Event, Progress};
use crate::question::Handler;
use crate::roots::KeptRoots;

type WireCallback = Arc<dyn Fn(Direction, &str) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) info: Value,
    pub(crate) revision: Option<Revision>,
    pub(crate) capabilities: Option<Value>,
    pub(crate) timeout: Duration,
    pub(crate) connect_timeout: Option<Duration>,
    pub(crate) probe_timeout: Duration,
    pub(crate) shutdown_grace: Duration,
    pub(crate) max_message_bytes: usize,
    pub(crate) log_level: Option<LogLevel>,
    pub(crate) on_question: Option<Handler>,
    pub(crate) on_event: Option<Arc<dyn Fn(Event) + Send + Sync>>,
    pub(crate) on_wire: Option<WireCallback>,
    pub(crate) kept_roots: Option<Arc<KeptRoots>>,
}

#[derive(Clone, Default)]
pub(crate) struct RequestOptions {
    pub(crate) timeout: Option<Duration>,
    pub(crate) on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) on_question: Option<Handler>,
    /// Declared in place of the client's, where the revision has a way to.
    pub(crate) capabilities: Option<Value>,
    /// Another client's request, which this one stands for.
    pub(crate) onward: Option<Arc<Onward>>,
    /// Gets the kinds of notification that a subscription is granted.
    pub(crate) acknowledged: Option<Arc<SetOnce<Value>>>,
}

impl RequestOptions {
    pub(crate) fn within(timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..Self::default()
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            info: json!({"name": "toolwright", "version": env!("CARGO_PKG_VERSION")}),
            revision: None,
            capabilities: None,
            timeout: Duration::from_secs(60),
            connect_timeout: None,
            probe_timeout: Duration::from_secs(5),
            shutdown_grace: Duration::from_secs(2),
            max_message_bytes: 16 << 20,
            log_level: None,
            on_question: None,
            on_event: None,
            on_wire: None,
            kept_roots: None,
        }
    }
}

impl Settings {
    pub(crate) fn connect_timeout(&self) -> Duration {
        self.connect_timeout.unwrap_or(self.timeout)
    }

    /// How long connecting waits for something that a server may never send.
    pub(crate) fn probe_timeout(&self) -> Duration {
        self.probe_timeout.min(self.connect_timeout() / 2)
    }

    pub(crate) fn capabilities(&self, handler: Option<&Handler>) -> Value {
        match (&self.capabilities, handler.or(self.on_question.as_ref())) {
            (Some(declared), _) => declared.clone(),
            (None, Some(_)) => json!({"elicitation": {"form": {}}}),
            (None, None) => json!({}),
        }
    }

    /// The capabilities of a request that states its own.
    pub(crate) fn declared(&self, options: &RequestOptions) -> Value {
        match (&options.capabilities, &options.onward) {
            (Some(own), _) => own.clone(),
            (None, Some(onward)) => onward.capabilities(),
            (None, None) => self.capabilities(options.on_question.as_ref()),
        }
    }

    pub(crate) fn identity(&self, revision: Revision, options: &RequestOptions) -> ClientIdentity {
        ClientIdentity {
            revision,
            info: self.info.clone(),
            capabilities: self.declared(options),
            log_level: self.log_level.map(LogLevel::as_str),
        }
    }

    pub(crate) fn result_budget(&self) -> TreeBudget {
        TreeBudget::for_result(self.max_message_bytes)
    }

    pub(crate) fn emit(&self, event: Event) {
        if let Some(callback) = &self.on_event {
            callback(event);
        }
    }

    pub(crate) fn warn(&self, warning: String) {
        tracing::warn!("{warning}");
        self.emit(Event::Warning(warning));
    }

    pub(crate) fn trace(&self, direction: Direction, message: &[u8]) {
        if let Some(callback) = &self.on_wire {
            callback(direction, String::from_utf8_lossy(message).trim_end());
        }
    }
}
