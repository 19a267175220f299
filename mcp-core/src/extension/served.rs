//! Serving a method of an extension.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::ctx::Ctx;
use crate::definition::{self, Definition};
use crate::error::{Error, Result};
use crate::methods::{self, Action, AddedMethod, Handler, Kind, Prepared, Request};
use crate::protocol::{Listing, Output};
use crate::server::group::{Merged, run_within};
use crate::server::rules_allow;
use crate::values::EntryKind;
use crate::wire::{self, Raw};

pub(super) struct Method {
    pub(super) definition: Definition,
    /// The member of the result that holds the items, if it gives a list.
    pub(super) list: Option<&'static str>,
    pub(super) handler: definition::Handler<Value>,
}

/// A method on one server.
pub(super) struct Served {
    pub(super) method: Arc<Method>,
    pub(super) merged: Merged,
    pub(super) is_always_visible: bool,
}

impl AddedMethod for Served {
    fn prepare<'a>(&self, request: &Request<'a>) -> Prepared<'a> {
        let entry = self.method.definition.entry(EntryKind::Method);
        let viewer = request.viewer.as_ref().filter(|_| !self.is_always_visible);
        if viewer.is_some_and(|viewer| !rules_allow(viewer, &self.merged, &entry)) {
            return Err(methods::not_found(entry.name()));
        }
        let cursor = match self.method.list {
            Some(_) => request.cursor()?.map(Cow::into_owned),
            None => None,
        };
        let (method, merged) = (Arc::clone(&self.method), self.merged.clone());
        let run = |ctx: Ctx| async move {
            let result = run_within(&merged, ctx.clone(), &method.handler).await?;
            match (method.list, result) {
                (Some(key), Value::Array(items)) => page(&ctx, key, &items, cursor.as_deref()),
                (_, Value::Object(members)) => Ok(Output::Extension(members)),
                (_, Value::Null) => Ok(Output::EMPTY),
                _ => Err(Error::internal(
                    "a method must return a struct, a map or `()`",
                )),
            }
        };
        Ok(Action::Run {
            handler: Handler::new(Kind::Other, run),
            target: request.message.method.clone(),
            arguments: self.method.own_params(request).into(),
        })
    }
}

impl Method {
    /// The JSON of the params, without those that are the protocol's.
    fn own_params(&self, request: &Request<'_>) -> String {
        let params = wire::member(request.message.text, "params").map_or("{}", Raw::get);
        let mut own = String::from("{");
        wire::for_each_member(params, |key, value| {
            if key != "_meta" && (key != "cursor" || self.list.is_none()) {
                let separator = if own.len() == 1 { "" } else { "," };
                own.extend([separator, &json!(key).to_string(), ":", value.get()]);
            }
        });
        own + "}"
    }
}

fn page(ctx: &Ctx, key: &'static str, items: &[Value], cursor: Option<&str>) -> Result<Output> {
    let (settings, mut listing) = (&ctx.server().inner.settings, Listing::default());
    items.iter().for_each(|item| listing.push_as_it_is(item));
    let page = Arc::new(listing).page(cursor, settings.page_size);
    // The author's code saw who is calling, so this list may be theirs alone.
    let cache = settings.list_cache.private_if(true);
    Ok(Output::List(key, page.map_err(Error::protocol)?, cache))
}
