//! Following on the servers behind whatever any host in front follows.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use toolwright_client::Client;
use toolwright_core::Server;
use toolwright_core::internal::{clip, lock, relay};

use super::log::say;
use super::proxy::State;
use super::servers::Servers;

const MAX_FOLLOWED: usize = 4096;
/// How long a request waits for the subscriptions that came before it, and one of those for its server.
const PATIENCE: Duration = Duration::from_secs(2);

/// A server's key, and its own name for a resource.
type Source = (String, String);

#[derive(Default)]
pub struct Subscriptions {
    /// How many changes there have been, and how many of them the servers have been told of.
    changes: watch::Sender<u64>,
    told: watch::Sender<u64>,
    /// The names that the hosts in front follow each by.
    names: Mutex<BTreeMap<Source, Vec<String>>>,
}

impl Subscriptions {
    pub fn changed(&self) {
        self.changes.send_modify(|count| *count += 1);
    }

    /// Keeps a request from overtaking a subscription, whose host would miss what it changes.
    pub async fn settled(&self) {
        let wanted = *self.changes.borrow();
        if *self.told.borrow() < wanted {
            let mut told = self.told.subscribe();
            _ = Box::pin(timeout(PATIENCE, told.wait_for(|told| *told >= wanted))).await;
        }
    }

    /// Passes on that the server with this key has changed a resource.
    pub fn tell(&self, front: &Server, key: &str, uri: &str) {
        let names = lock(&self.names).get(&(key.into(), uri.into())).cloned();
        (names.iter().flatten()).for_each(|name| front.resources().updated(name));
    }

    pub async fn keep_up(state: Arc<State>) {
        let this = &state.subscriptions;
        let mut changes = this.changes.subscribe();
        let mut held = BTreeMap::<Source, Client>::new();
        loop {
            let count = *changes.borrow_and_update();
            let wanted = this.find_sources(&state.server, &state.servers());
            for ((_, uri), client) in
                Vec::from_iter(held.extract_if(.., |it, _| !wanted.contains_key(it)))
            {
                _ = timeout(PATIENCE, client.unsubscribe(&uri)).await;
            }
            for (source, client) in wanted {
                let before = held.insert(source.clone(), client.clone());
                if before.as_ref().is_some_and(|it| it.is_same(&client)) {
                    continue;
                }
                let (key, uri) = source;
                let subscribing = tokio::spawn(subscribe(client, key.clone(), uri.clone()));
                _ = timeout(PATIENCE, subscribing).await;
                // The server has been started again, and nobody heard what changed meanwhile.
                before.inspect(|_| this.tell(&state.server, &key, &uri));
            }
            this.told.send_replace(count);
            _ = changes.changed().await;
        }
    }

    fn find_sources(&self, front: &Server, servers: &Servers) -> BTreeMap<Source, Client> {
        let (mut names, mut clients) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        let able: BTreeMap<_, _> = servers.offering("/resources/subscribe").collect();
        for name in relay::followed_uris(front).into_iter().take(MAX_FOLLOWED) {
            for (server, uri) in servers.holders_of(&name) {
                if let Some(client) = able.get(&server) {
                    let source = (servers.keys[server].clone(), uri);
                    clients.insert(source.clone(), client.clone());
                    names.entry(source).or_default().push(name.clone());
                }
            }
        }
        *lock(&self.names) = names;
        clients
    }
}

async fn subscribe(client: Client, key: String, uri: String) {
    if let Err(error) = client.subscribe(&uri).await {
        say(&key, &format!("cannot follow {}: {error}", clip(&uri, 200)));
    }
}
