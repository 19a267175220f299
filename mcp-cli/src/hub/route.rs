//! Finding the server that a request is for, and what it calls the thing that the request names.

use std::sync::Arc;

use serde_json::{Value, json};
use toolwright_client::HostTool;
use toolwright_core::internal::relay::{self, Relayed};
use toolwright_core::internal::wire::{self, TreeBudget};
use toolwright_core::internal::{Features, Spelling, clip, lock, tasks};
use toolwright_core::{Ctx, Error, Result, RpcError};

use super::forward::{Failed, Forward};
use super::lists::{self, List};
use super::proxy::State;
use super::servers::Servers;

/// A server, and the parameters that it gets in place of those of the same name.
type Destination = (usize, Value);

pub async fn serve(state: Arc<State>, ctx: Ctx, method: Arc<str>) -> Result<Relayed> {
    state.subscriptions.settled().await;
    if let Some(ticket) = state.rounds.ticket_of(&ctx) {
        let resumed = state.rounds.resume(&ctx, &method, ticket).await;
        return resumed.map_err(|failed| failed.explain(&ctx, &method));
    }
    let servers = state.servers();
    if let Some(list) = own_list(&servers, &ctx, &method).await? {
        return Ok(list);
    }
    let mut first_failure = None;
    for (server, own) in destinations(&servers, &ctx, &method).await? {
        let forward = Forward::new(&state, &servers, server, &ctx, &method, own);
        match async { forward?.run().await }.await {
            Ok(result) => return Ok(result),
            // Only a request that did nothing may go on to the next server.
            Err(failed) if failed.is_unknown_method() || is_about_resource(&method) => {
                first_failure.get_or_insert(failed);
            }
            Err(failed) => return Err(failed.explain(&ctx, &method)),
        }
    }
    match first_failure {
        // The hub has promised completions, whether or not this server has.
        Some(failed) if failed.is_unknown_method() && &*method == "completion/complete" => {
            Ok(Relayed::own(r#"{"completion":{"values":[]}}"#))
        }
        Some(failed) => Err(failed.explain(&ctx, &method)),
        None if is_about_resource(&method) => {
            let uri = clip(&parameter(&ctx, "uri")?, 2048).into_owned();
            let error = RpcError::new(RpcError::INVALID_PARAMS, "Resource not found");
            Err(Failed::in_newest(error.with_data(json!({"uri": uri}))).explain(&ctx, &method))
        }
        None => {
            let message = format!("Method not found: {:?}", clip(&method, 80));
            Err(Error::protocol(RpcError::new(
                RpcError::METHOD_NOT_FOUND,
                message,
            )))
        }
    }
}

fn is_about_resource(method: &str) -> bool {
    matches!(
        method,
        "resources/read" | "resources/directory/read" | "skills/get"
    )
}

/// The list that the hub puts together, unless the request is for none, or one server has it all.
async fn own_list(servers: &Servers, ctx: &Ctx, method: &str) -> Result<Option<Relayed>> {
    let list = List::of(method);
    let is_offered = |list: &List| servers.offering(list.capability).next().is_some();
    match list {
        None if method != "tools/list" => return Ok(None),
        Some(list) if servers.is_lone && is_offered(list) => return Ok(None),
        // Only the lists of the protocol itself are promised by every server of ours.
        Some(list) if list.capability.starts_with("/extensions") && !is_offered(list) => {
            return Ok(None);
        }
        _ => {}
    }
    if wire::member(relay::params(ctx).0, "cursor").is_some_and(|cursor| cursor.get() != r#""""#) {
        return Err(invalid("this server did not give out that `cursor`"));
    }
    Ok(Some(match list {
        Some(list) => list.merged(servers).await,
        None => lists::tools(servers, ctx),
    }))
}

/// The servers to try, in order.
async fn destinations(servers: &Servers, ctx: &Ctx, method: &str) -> Result<Vec<Destination>> {
    let name = relay::params(ctx).1;
    let one = |server, own| Ok(vec![(server, own)]);
    match method {
        "tools/call" => match servers.host.tool(name) {
            Some(tool) => one(tool.place(), json!({"name": tool.own_name()})),
            None if servers.is_lone => one(0, json!({"name": name})),
            None => Err(unknown(
                "tool",
                name,
                servers.host.tools().iter().map(HostTool::name),
            )),
        },
        "prompts/get" => {
            let (server, name) = prompt(servers, name).await?;
            one(server, json!({"name": name}))
        }
        _ if is_about_resource(method) => {
            let holders = holders(servers, &parameter(ctx, "uri")?).await.into_iter();
            Ok(holders.map(|(at, uri)| (at, json!({"uri": uri}))).collect())
        }
        "completion/complete" => completers(servers, ctx).await,
        // Those of 2025-11-25 are another protocol, which the hub does not offer.
        _ if method.starts_with("tasks/") && Features::of(ctx.revision()).handshake => {
            Ok(Vec::new())
        }
        "tasks/get" | "tasks/update" | "tasks/cancel" => {
            if ctx.client().extension(tasks::EXTENSION).is_none() {
                return Err(Error::protocol(tasks::undeclared()));
            }
            let id = parameter(ctx, "taskId")?;
            let found = match servers.is_lone {
                true => Some((0, &*id)),
                false => servers.task_inward(&id),
            };
            let (server, id) = found.ok_or_else(|| invalid("there is no such task"))?;
            one(server, json!({"taskId": id}))
        }
        _ if servers.is_lone => one(0, json!({})),
        // Nothing says which extension a method belongs to.
        _ => Ok(servers
            .offering("/extensions")
            .map(|(at, _)| (at, json!({})))
            .collect()),
    }
}

async fn prompt(servers: &Servers, name: &str) -> Result<(usize, String)> {
    if servers.is_lone {
        return Ok((0, name.into()));
    }
    let find = || lock(&servers.prompts).routes.get(name).cloned();
    if find().is_none() {
        lists::PROMPTS.merged(servers).await;
    }
    find().ok_or_else(|| {
        let prompts = lock(&servers.prompts);
        unknown("prompt", name, prompts.routes.keys().map(String::as_str))
    })
}

async fn holders(servers: &Servers, uri: &str) -> Vec<(usize, String)> {
    if servers.is_lone {
        return Vec::from_iter(
            // One that is down is tried too, for the error that says so.
            (servers.host.link(0).is_err() || servers.offering("/resources").next().is_some())
                .then(|| (0, uri.into())),
        );
    }
    if servers.holders_of(uri).len() > 1 {
        lists::survey(servers).await;
    }
    servers.holders_of(uri)
}

async fn completers(servers: &Servers, ctx: &Ctx) -> Result<Vec<Destination>> {
    let reference = wire::member(relay::params(ctx).0, "ref");
    let reference = reference.and_then(|json| { TreeBudget::SMALL }.parse(json.get()).ok());
    let reference = reference.unwrap_or_default();
    let key = if reference["type"] == "ref/prompt" {
        "name"
    } else {
        "uri"
    };
    let name = reference[key].as_str();
    let name = name.ok_or_else(|| invalid(&format!("`ref.{key}` must be a string")))?;
    let found = match key {
        "name" => vec![prompt(servers, name).await?],
        _ => holders(servers, name).await,
    };
    if found.is_empty() {
        return Err(unknown("resource", name, []));
    }
    let renamed = found.into_iter().map(|(server, name)| {
        let mut own = json!({"ref": reference});
        own["ref"][key] = name.into();
        (server, own)
    });
    Ok(renamed.collect())
}

fn parameter(ctx: &Ctx, key: &str) -> Result<String> {
    let text = wire::member(relay::params(ctx).0, key).and_then(wire::string);
    Ok(text
        .ok_or_else(|| invalid(&format!("`{key}` must be a string")))?
        .into())
}

fn invalid(reason: &str) -> Error {
    let message = format!("Invalid params: {reason}");
    Error::protocol(RpcError::new(RpcError::INVALID_PARAMS, message))
}

fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    Error::protocol(Spelling::unknown(kind, name, &mut known.into_iter()))
}
