//! The servers' tools, merged. No I/O.

use std::collections::HashMap;
use std::sync::Arc;

use super::names::Names;
use super::signals::Signals;
use super::{HostConfig, HostError, Link, ServerStatus};
use crate::client::Client;
use crate::listing::ToolInfo;

/// An entry of a host's merged table. Clones are cheap.
///
/// ```no_run
/// # use toolwright::{client::*, serde_json::json};
/// # async fn example(host: Host) -> toolwright::Result<()> {
/// for tool in host.tools() {
///     println!("{} is {} of {}", tool.name(), tool.own_name(), tool.server());
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct HostTool(Arc<Merged>);

#[derive(Debug, PartialEq)]
struct Merged {
    info: ToolInfo,
    written: String,
    own_name: String,
    server: String,
    place: usize,
    needs_approval: bool,
}

impl HostTool {
    /// The name to show the model, and to call.
    pub fn name(&self) -> &str {
        self.0.info.name()
    }

    /// The key of its server.
    pub fn server(&self) -> &str {
        &self.0.server
    }

    /// The name that its server knows it by.
    pub fn own_name(&self) -> &str {
        &self.0.own_name
    }

    /// Its server's listing, whole, under the merged name.
    pub fn info(&self) -> &ToolInfo {
        &self.0.info
    }

    /// Whether a call goes to the approval callback first.
    pub fn needs_approval(&self) -> bool {
        self.0.needs_approval
    }

    /// The JSON of its listing, as its server wrote it.
    #[doc(hidden)]
    pub fn as_written(&self) -> &str {
        &self.0.written
    }

    /// Where its server is in the configuration.
    #[doc(hidden)]
    pub fn place(&self) -> usize {
        self.0.place
    }
}

/// A server's tools, each with its JSON as it was written.
pub(super) type Listed = Vec<(ToolInfo, String)>;

pub(super) struct Table {
    pub(super) servers: Vec<ServerEntry>,
    pub(super) is_closed: bool,
    pub(super) names: Names,
    /// What has yet to be said about names, with each server's key.
    pub(super) warnings: Vec<(String, String)>,
    routes: HashMap<String, HostTool>,
    is_published: bool,
}

pub(super) struct ServerEntry {
    pub(super) status: ServerStatus,
    /// The connection, or `None` while the server is down.
    pub(super) client: Option<Client>,
    /// What a call is told while the server is down.
    pub(super) down_reason: String,
    pub(super) signals: Arc<Signals>,
    always_asks: bool,
    /// A list that waits for its names.
    unnamed: Listed,
    tools: Vec<HostTool>,
}

impl ServerEntry {
    pub(super) fn link(&self) -> Result<Link, HostError> {
        let client = self.client.clone().ok_or_else(|| HostError::Down {
            server: self.status.key().into(),
            cause: self.down_reason.clone(),
        })?;
        let signals = Arc::clone(&self.signals);
        Ok(Link { client, signals })
    }
}

impl Table {
    pub(super) fn new(config: &HostConfig, always_prefix: bool) -> Self {
        let servers = config.servers.iter().map(|server| ServerEntry {
            status: ServerStatus::new(&server.key, server.transport.is_err()),
            client: None,
            down_reason: String::new(),
            signals: Arc::default(),
            always_asks: server.always_asks,
            unnamed: Vec::new(),
            tools: Vec::new(),
        });
        let prefixes = (config.servers.iter()).map(|it| it.prefix.as_deref().unwrap_or(&it.key));
        Self {
            servers: servers.collect(),
            is_closed: false,
            names: Names::new(prefixes, always_prefix),
            warnings: Vec::new(),
            routes: HashMap::new(),
            is_published: false,
        }
    }

    pub(super) fn entry(&self, key: &str) -> Option<&ServerEntry> {
        self.servers.iter().find(|entry| entry.status.key() == key)
    }

    pub(super) fn statuses(&self) -> impl Iterator<Item = &ServerStatus> {
        self.servers.iter().map(|entry| &entry.status)
    }

    pub(super) fn tools(&self) -> impl Iterator<Item = &HostTool> {
        self.servers.iter().flat_map(|entry| &entry.tools)
    }

    pub(super) fn tool(&self, name: &str) -> Option<&HostTool> {
        self.routes.get(name)
    }

    /// Where a call of `name` goes, if it can go there now.
    pub(super) fn route(&self, name: &str) -> Result<(HostTool, Link), HostError> {
        let Some(tool) = self.tool(name) else {
            let candidates = self.tools().filter(|tool| tool.own_name() == name);
            return Err(HostError::UnknownTool {
                name: name.into(),
                candidates: candidates.map(|tool| tool.name().into()).collect(),
            });
        };
        Ok((tool.clone(), self.servers[tool.place()].link()?))
    }

    /// Names the lists that have come so far, all together. Later ones are named as they come.
    pub(super) fn publish(&mut self) {
        self.is_published = true;
        self.merge(0..self.servers.len());
    }

    /// Replaces one server's part. Returns whether the published table changed.
    pub(super) fn set_tools(&mut self, server: usize, tools: Listed) -> bool {
        self.servers[server].unnamed = tools;
        self.is_published && self.merge(server..server + 1)
    }

    fn merge(&mut self, servers: std::ops::Range<usize>) -> bool {
        let own_names = |server: usize| {
            let tools = self.servers[server].unnamed.iter();
            (server, tools.map(|(tool, _)| tool.name()).collect())
        };
        let lists: Vec<_> = servers.clone().map(own_names).collect();
        for (server, warning) in self.names.publish(&lists) {
            (self.warnings).push((self.servers[server].status.key().into(), warning));
        }

        let mut has_changed = false;
        for server in servers {
            let entry = &mut self.servers[server];
            let before = std::mem::take(&mut entry.tools);
            for tool in &before {
                self.routes.remove(tool.name());
            }
            for (mut info, written) in std::mem::take(&mut entry.unnamed) {
                let own_name = info.name().to_owned();
                // Of two tools with one name, the first counts.
                let name = self.names.of(server, &own_name);
                let Some(name) = name.filter(|name| !self.routes.contains_key(*name)) else {
                    continue;
                };
                info.0["name"] = name.into();
                let tool = HostTool(Arc::new(Merged {
                    needs_approval: entry.always_asks || !info.is_read_only(),
                    server: entry.status.key().into(),
                    place: server,
                    own_name,
                    written,
                    info,
                }));
                self.routes.insert(name.into(), tool.clone());
                entry.tools.push(tool);
            }
            has_changed |= entry.tools != before;
        }
        has_changed
    }
}
