//! Keeping one server up, and its part of the table true.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use toolwright_core::internal::lock;

use super::signals::Signals;
use super::table::{Listed, ServerEntry};
use super::{HostEvent, Shared};
use crate::client::Client;
use crate::connection::Connection;
use crate::error::{ClientError, ErrorKind};
use crate::event::Event;
use crate::transport::Transport;

const MAX_TOOLS: usize = 4096;
/// Twice what the specification recommends. Names are remembered, so their size needs a bound.
const MAX_NAME_BYTES: usize = 256;
/// The pause between two listings. It grows while they show nothing new.
const MIN_PAUSE: Duration = Duration::from_millis(20);
const MAX_PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Supervisor {
    shared: Arc<Shared>,
    index: usize,
    key: String,
    signals: Arc<Signals>,
}

impl Supervisor {
    pub(super) fn new(shared: &Arc<Shared>, index: usize) -> Self {
        let entry = &shared.table.borrow().servers[index];
        Self {
            shared: Arc::clone(shared),
            index,
            key: entry.status.key().into(),
            signals: Arc::clone(&entry.signals),
        }
    }

    pub(super) async fn run(self, transport: Transport) {
        let mut closing = self.shared.is_closing.subscribe();
        let mut current = None;
        tokio::select! {
            () = self.supervise(&transport, &mut current) => {}
            _ = closing.wait_for(|is_closing| *is_closing) => {}
        }
        self.report_stopped("the host is closed");
        if let Some(connection) = current {
            connection.close().await;
        }
    }

    /// `current` outlives this future, so that a host which closes can wait for the process.
    async fn supervise(&self, transport: &Transport, current: &mut Option<Arc<Connection>>) {
        let settings = &self.shared.settings;
        let mut delay = settings.first_delay;
        loop {
            let mut up_since = None;
            let failure = tokio::select! {
                failure = self.serve(transport, current, &mut up_since) => Some(failure),
                () = self.signals.restart.notified() => None,
            };
            match &failure {
                Some(failure) => self.report_down(failure.to_string()),
                None => self.report_stopped("it is being restarted"),
            }
            // Two processes of one server never run side by side.
            if let Some(connection) = current {
                connection.close().await;
            }
            *current = None;

            if up_since.is_some_and(|since| since.elapsed() >= settings.longest_delay) {
                delay = settings.first_delay;
            }
            if failure.is_some() {
                tokio::select! {
                    () = sleep(delay), if settings.restarts => {}
                    () = self.signals.restart.notified() => {}
                }
                delay = delay.saturating_mul(2).min(settings.longest_delay);
            }
        }
    }

    /// Opens the server and follows it until it fails.
    async fn serve(
        &self,
        transport: &Transport,
        current: &mut Option<Arc<Connection>>,
        up_since: &mut Option<Instant>,
    ) -> ClientError {
        let client = &match self.connect(transport, current).await {
            Ok(client) => client,
            Err(error) => return error,
        };
        match list(client).await {
            Ok(tools) => self.report_up(client, tools),
            Err(error) => return error,
        }
        *up_since = Some(Instant::now());
        tokio::select! {
            biased;
            close_reason = client.closed() => close_reason,
            failure = self.follow(client) => failure,
        }
    }

    async fn connect(
        &self,
        transport: &Transport,
        started: &mut Option<Arc<Connection>>,
    ) -> Result<Client, ClientError> {
        let settings = &self.shared.settings;
        let (key, signals, callback) = (
            self.key.clone(),
            self.signals.clone(),
            settings.on_event.clone(),
        );
        let builder = (settings.client)(&self.key).on_event(move |event| match event {
            Event::ToolsChanged => {
                signals.is_announced.store(true, Ordering::Relaxed);
                signals.refresh.notify_one();
            }
            event => callback(HostEvent::Server {
                server: key.clone(),
                event,
            }),
        });
        builder.connect_tracked(transport.clone(), started).await
    }

    async fn follow(&self, client: &Client) -> ClientError {
        let mut pause = MIN_PAUSE;
        loop {
            self.signals.refresh.notified().await;
            pause = (pause * 2).min(MAX_PAUSE);
            let is_announced = self.signals.is_announced.swap(false, Ordering::Relaxed);
            match self.refresh(client).await {
                Ok(tools) => {
                    if self.report_tools(tools) {
                        pause = MIN_PAUSE;
                    } else if is_announced && self.shared.settings.repeats_changes {
                        (self.shared.settings.on_event)(HostEvent::ToolsChanged);
                    }
                }
                Err(error) if is_reply(&error) => {
                    let cause = format!("its tools could not be listed again: {error}");
                    self.change(|entry| entry.status.last_error = Some(cause));
                }
                Err(error) => return error,
            }
            sleep(pause).await;
        }
    }

    /// A server that does one thing at a time may be silent because it is at an earlier call.
    /// It is not given up, perhaps in the middle of a write, while somebody still waits for that.
    async fn refresh(&self, client: &Client) -> Result<Listed, ClientError> {
        let earlier_calls = std::mem::take(&mut *lock(&self.signals.calls));
        match list(client).await {
            Err(error) if !is_reply(&error) && !earlier_calls.is_closed() => {
                earlier_calls.closed().await;
                list(client).await
            }
            outcome => outcome,
        }
    }

    fn report_up(&self, client: &Client, tools: Listed) {
        let mut has_changed = false;
        self.shared.table.send_modify(|table| {
            has_changed = table.set_tools(self.index, tools);
            let entry = &mut table.servers[self.index];
            entry.client = Some(client.clone());
            entry.status.set_up(client);
        });
        self.announce(HostEvent::Up);
        self.shared.report_long_names();
        if has_changed {
            (self.shared.settings.on_event)(HostEvent::ToolsChanged);
        }
    }

    fn report_tools(&self, tools: Listed) -> bool {
        let table = &self.shared.table;
        let has_changed = table.send_if_modified(|table| table.set_tools(self.index, tools));
        self.shared.report_long_names();
        if has_changed {
            (self.shared.settings.on_event)(HostEvent::ToolsChanged);
        }
        has_changed
    }

    pub(super) fn report_down(&self, cause: String) {
        self.change(|entry| {
            entry.client = None;
            entry.down_reason.clone_from(&cause);
            entry.status.set_down(cause);
        });
        self.announce(HostEvent::Down);
    }

    fn report_stopped(&self, reason: &str) {
        self.change(|entry| {
            entry.client = None;
            entry.down_reason = reason.into();
            entry.status.set_stopped();
        });
    }

    fn change(&self, change: impl FnOnce(&mut ServerEntry)) {
        (self.shared.table).send_modify(|table| change(&mut table.servers[self.index]));
    }

    fn announce(&self, event: fn(super::ServerStatus) -> HostEvent) {
        let status = self.shared.table.borrow().servers[self.index]
            .status
            .clone();
        (self.shared.settings.on_event)(event(status));
    }
}

/// Whether the server answered, however badly.
fn is_reply(error: &ClientError) -> bool {
    matches!(error.kind(), ErrorKind::Rpc | ErrorKind::Protocol)
}

async fn list(client: &Client) -> Result<Listed, ClientError> {
    let mut tools = client.tools_as_written().await?;
    if tools.len() > MAX_TOOLS {
        let message = format!("the server lists more than {MAX_TOOLS} tools");
        return Err(ClientError::protocol(message));
    }
    tools.retain(|(tool, _)| {
        let has_name = (1..=MAX_NAME_BYTES).contains(&tool.name().len());
        if !has_name {
            tracing::warn!(
                "a tool is left out: its name is missing, or over {MAX_NAME_BYTES} bytes"
            );
        }
        has_name
    });
    Ok(tools)
}
