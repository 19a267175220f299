//! The servers behind the hub, and what keeps their names apart.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::oneshot;
use toolwright_client::internal::Names;
use toolwright_client::{Client, Host};
use toolwright_core::internal::{lock, wire};

use super::uris::Uris;

/// A server is known by its place in the configuration.
pub struct Servers {
    pub host: Host,
    pub keys: Vec<String>,
    /// Whether there is one server, whose names all stay. Then nothing needs to be looked up.
    pub is_lone: bool,
    pub prompts: Mutex<Prompts>,
    pub uris: Mutex<Uris>,
    /// What stands for each in a URI or a task's id. No two are the same.
    labels: Vec<String>,
    _in_use: oneshot::Sender<()>,
}

pub struct Prompts {
    pub names: Names,
    /// From a merged name to the server and its own name.
    pub routes: HashMap<String, (usize, String)>,
}

impl Servers {
    /// Also gives what completes when the last clone is dropped.
    pub fn new(host: Host) -> (Arc<Self>, oneshot::Receiver<()>) {
        let (names, (in_use, released)) = (host.fresh_names(), oneshot::channel());
        let keys: Vec<String> = host.servers().iter().map(|it| it.key().into()).collect();
        let mut labels = Vec::new();
        for server in 0..keys.len() {
            let mut label = names.prefix(server).to_lowercase().replace('_', "-");
            while labels.contains(&label) {
                label += &format!("-{}", server + 1);
            }
            labels.push(label);
        }
        let servers = Self {
            is_lone: keys.len() == 1 && !names.always_prefixes(),
            prompts: Mutex::new(Prompts {
                names,
                routes: HashMap::new(),
            }),
            uris: Mutex::new(Uris::new(&labels)),
            host,
            keys,
            labels,
            _in_use: in_use,
        };
        (Arc::new(servers), released)
    }

    /// The servers that are up.
    pub fn clients(&self) -> impl Iterator<Item = (usize, Client)> {
        (0..self.keys.len())
            .filter_map(|server| Some((server, self.host.link(server).ok()?.client)))
    }

    /// Those of them that declare the capability at this JSON pointer.
    pub fn offering(&self, capability: &str) -> impl Iterator<Item = (usize, Client)> {
        self.clients().filter(move |(_, client)| {
            let declared = client.server_capabilities().pointer(capability);
            declared.is_some_and(|declared| declared.is_object() || declared == true)
        })
    }

    /// Where the resource that the host calls `uri` may be: each server, with its own name for it.
    pub fn holders_of(&self, uri: &str) -> Vec<(usize, String)> {
        match lock(&self.uris).inward(uri) {
            Some(owner) => vec![owner],
            None => Vec::from_iter(self.offering("/resources").map(|(at, _)| (at, uri.into()))),
        }
    }

    /// `json`, with each URI at these paths as the host in front is to know it.
    pub fn outward(&self, server: usize, mut json: String, paths: &[&[&str]]) -> String {
        for path in paths.iter().filter(|_| self.keys.len() > 1) {
            let mut uris = lock(&self.uris);
            json = wire::replace_strings(json, path, &mut |uri| uris.outward(server, uri));
        }
        json
    }

    /// A task's id says whose it is, so that it outlives the hub as it does a connection.
    pub fn task_outward(&self, server: usize, id: &str) -> String {
        format!("{}:{id}", self.labels[server])
    }

    pub fn task_inward<'a>(&self, id: &'a str) -> Option<(usize, &'a str)> {
        let (label, id) = id.split_once(':')?;
        Some((self.labels.iter().position(|known| known == label)?, id))
    }

    /// Each server's, under its key if there are several servers.
    pub fn instructions(&self) -> Option<String> {
        let part = |(server, client): (usize, Client)| {
            let text = client.instructions()?;
            match self.keys.len() {
                1 => Some(text.to_owned()),
                _ if text.trim().is_empty() => None,
                _ => Some(format!("# {}\n\n{}", self.keys[server], text.trim())),
            }
        };
        let parts: Vec<_> = self.clients().filter_map(part).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    /// Every extension that any server declares, with every setting that any has turned on.
    pub fn extensions(&self) -> Value {
        let mut merged = Value::Null;
        for (_, client) in self.clients() {
            let declared = client.server_capabilities()["extensions"].as_object();
            for (id, settings) in declared.into_iter().flatten() {
                let kept = &mut merged[id];
                if kept.is_null() {
                    *kept = json!({});
                }
                for (key, value) in settings.as_object().into_iter().flatten() {
                    if kept[key].is_null() || kept[key] == false {
                        kept[key] = value.clone();
                    }
                }
            }
        }
        merged
    }
}
