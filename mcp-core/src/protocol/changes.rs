//! Changes that a client can follow, and the notifications that tell of them.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{keys, tasks};
use crate::wire::{RequestId, RpcError, notification};

/// How many resources one subscription may follow, and how long their URIs may be together.
const MAX_URIS: usize = 1024;
const MAX_URI_BYTES: usize = 64 * 1024;

/// A list that can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the variants are the protocol's own terms")]
pub enum List {
    Tools,
    Resources,
    Prompts,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    List(List),
    Resource(String),
}

#[derive(Default)]
pub(crate) struct Filter {
    pub(crate) lists: Vec<List>,
    /// The ids of tasks.
    pub(crate) tasks: Vec<String>,
    /// Each URI decoded, which is how changes find it, and as the client spells it. Sorted.
    uris: Vec<(Vec<u8>, String)>,
    uri_bytes: usize,
}

impl Filter {
    pub(crate) fn add_uri(&mut self, uri: &str) -> Result<(), RpcError> {
        let entry = (decoded(uri), uri.to_owned());
        let Err(place) = self.uris.binary_search(&entry) else {
            return Ok(());
        };
        if self.uris.len() == MAX_URIS || self.uri_bytes + uri.len() > MAX_URI_BYTES {
            return Err(RpcError::invalid_params(format_args!(
                "a subscription holds at most {MAX_URIS} URIs, of {MAX_URI_BYTES} bytes together"
            )));
        }
        self.uri_bytes += uri.len();
        self.uris.insert(place, entry);
        Ok(())
    }

    pub(crate) fn remove_uri(&mut self, uri: &str) {
        if let Ok(place) = self.uris.binary_search(&(decoded(uri), uri.into())) {
            self.uri_bytes -= self.uris.remove(place).1.len();
        }
    }

    /// Each way in which the client has spelt a [`decoded`] URI.
    pub(crate) fn spellings<'a>(&'a self, uri: &'a [u8]) -> impl Iterator<Item = &'a String> {
        let first = self.uris.partition_point(|(key, _)| **key < *uri);
        let from_there = self.uris.iter().skip(first);
        from_there.map_while(move |(key, spelling)| (key == uri).then_some(spelling))
    }

    pub(crate) fn uris(&self) -> impl ExactSizeIterator<Item = &str> {
        self.uris.iter().map(|(_, uri)| uri.as_str())
    }
}

pub(crate) fn decoded(uri: &str) -> Vec<u8> {
    percent_decode_str(uri).collect()
}

/// Each list with its switch in a subscription's filter, and its notification.
const LISTS: [(List, &str, &str); 3] = [
    (
        List::Tools,
        "toolsListChanged",
        "notifications/tools/list_changed",
    ),
    (
        List::Resources,
        "resourcesListChanged",
        "notifications/resources/list_changed",
    ),
    (
        List::Prompts,
        "promptsListChanged",
        "notifications/prompts/list_changed",
    ),
];
const URIS: &str = "resourceSubscriptions";

/// Reads the filter of `subscriptions/listen`.
pub(crate) fn read_filter(asked: &Value) -> Result<Filter, RpcError> {
    if !asked.is_object() {
        return Err(RpcError::invalid_params(
            "`notifications` must be an object",
        ));
    }
    let mut filter = Filter::default();
    filter.lists.extend(
        LISTS
            .iter()
            .filter(|list| asked[list.1] == true)
            .map(|list| list.0),
    );
    let not_uris = || RpcError::invalid_params(format!("`{URIS}` must be an array of strings"));
    if !asked[URIS].is_null() {
        for uri in asked[URIS].as_array().ok_or_else(not_uris)? {
            filter.add_uri(uri.as_str().ok_or_else(not_uris)?)?;
        }
    }
    Ok(filter)
}

pub(crate) fn acknowledged(subscription: &RequestId, filter: &Filter) -> Vec<u8> {
    let mut agreed = json!({});
    for (_, switch, _) in LISTS.iter().filter(|list| filter.lists.contains(&list.0)) {
        agreed[switch] = true.into();
    }
    if filter.uris().len() > 0 {
        agreed[URIS] = filter.uris().collect();
    }
    if !filter.tasks.is_empty() {
        agreed[tasks::FILTER] = filter.tasks.clone().into();
    }
    let params = tagged(json!({"notifications": agreed}), Some(subscription));
    notification("notifications/subscriptions/acknowledged", &params)
}

/// `subscription` is absent for a handshake client, which is told without asking.
pub(crate) fn changed(change: &Change, subscription: Option<&RequestId>) -> Vec<u8> {
    let (method, params) = match change {
        Change::List(list) => (LISTS[*list as usize].2, Value::Null),
        Change::Resource(uri) => ("notifications/resources/updated", json!({"uri": uri})),
    };
    notification(method, &tagged(params, subscription))
}

/// Tells of a task that has these JSON members.
pub(crate) fn task_changed(members: &str, subscription: &RequestId) -> Vec<u8> {
    let mut message = notification(
        tasks::NOTIFICATION,
        &tagged(Value::Null, Some(subscription)),
    );
    message.truncate(message.len() - "}}".len());
    message.extend([",", members, "}}"].concat().bytes());
    message
}

fn tagged(mut params: Value, subscription: Option<&RequestId>) -> Value {
    if let Some(id) = subscription {
        params["_meta"] = json!({keys::SUBSCRIPTION_ID: id.to_value()});
    }
    params
}
