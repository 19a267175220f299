//! The one entry of a relay's registry, which takes a request for any method.

use std::sync::Arc;

use super::Relay;
use crate::ctx::Ctx;
use crate::error::{Error, Result};
use crate::methods::{self, Action, Added, AddedMethod, Handler, Kind, Prepared, Request};
use crate::protocol::Output;
use crate::server::Server;
use crate::values::AskError;
use crate::wire::{self, Raw};

struct AnyMethod(Arc<dyn Relay>);

/// Hands the requests of a server without entries or extensions to `relay`.
pub fn install(server: &Server, relay: Arc<dyn Relay>) {
    let added = Added {
        owner: String::new(),
        only_in: None,
        method: Box::new(AnyMethod(Arc::clone(&relay))),
    };
    _ = methods::add(server, "", added);
    _ = server.inner.relay.set(relay);
}

impl AddedMethod for AnyMethod {
    fn prepare<'a>(&self, request: &Request<'a>) -> Prepared<'a> {
        let message = request.message;
        let (kind, target) = match &*message.method {
            "tools/call" => (Kind::Tool, request.name()?),
            "prompts/get" => (Kind::Prompt, request.name()?),
            "resources/read" => (Kind::Resource, request.uri()?),
            _ => (Kind::Other, message.method.clone()),
        };
        let (relay, method) = (Arc::clone(&self.0), Arc::from(&*message.method));
        let params = wire::member(message.text, "params").map_or("{}", Raw::get);
        Ok(Action::Run {
            handler: Handler::new(kind, |ctx| serve(relay, ctx, method)),
            target,
            arguments: params.into(),
        })
    }
}

async fn serve(relay: Arc<dyn Relay>, ctx: Ctx, method: Arc<str>) -> Result<Output> {
    let result = relay.serve(ctx.clone(), Arc::clone(&method)).await?;
    // As for our own tools: a failure for want of a capability says so, however it was passed on.
    let missing = ctx.context().questions().missing;
    let is_error = || wire::member(&result.json, "isError").is_some_and(|it| it.get() == "true");
    if let Some(capability) = missing.filter(|_| is_error()) {
        return Err(Error::tool(AskError::Unsupported(capability)));
    }
    Ok(Output::Relayed(Box::new(move |id, revision, identity| {
        result.encode((id, &method), revision, identity)
    })))
}
