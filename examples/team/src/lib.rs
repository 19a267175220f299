//! Each user's notes, for a team that signs in with API keys.
//!
//! The application's own layer, in `keys`, says who is calling. From there on Toolwright keeps the
//! callers apart: their sessions, what they can see, and how much they may call.

mod admin;
mod export;
mod keys;
mod notes;
mod store;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use toolwright::http::Http;
use toolwright::prelude::*;
use toolwright::{Finished, NoTasks, RateLimit};

pub use store::{Store, TeamError};

/// The scope that the sign-in gives to administrators.
const ADMIN: &str = "admin";

/// The MCP server.
pub fn server(store: Arc<Store>, calls_per_minute: u32) -> ServerBuilder {
    let admin = Store::admin(Arc::clone(&store))
        .visible(|ctx, _| ctx.caller().is_some_and(|caller| caller.has_scope(ADMIN)));
    let limit = RateLimit::new(calls_per_minute, Duration::from_secs(60));
    server!()
        .toolset(Arc::clone(&store))
        .merge(Store::export(Arc::clone(&store)))
        // A host that cannot follow a task is told to come back, before it would give up.
        .when_no_tasks(NoTasks::Poll(Duration::from_secs(20)))
        .merge(admin)
        // This one rule guards both reading `notes://{user}` and subscribing to it.
        .visible(|ctx, entry| {
            let owner = entry.variable("user");
            ctx.caller()
                .is_some_and(|caller| owner.is_none_or(|owner| owner == caller.subject()))
        })
        .middleware(limit.per_caller().shared("calls"))
        .max_calls_per_caller(8)
        .map_error(|error: &TeamError| Some(Error::tool(error)))
        .on_finished(audit)
        .on_start(|_| store.keep_optimized())
}

/// The web application: `/mcp` for those with a key, and `/health` for anyone.
pub fn app(store: Arc<Store>, mcp: Http) -> Router {
    Router::new()
        .route_service("/mcp", mcp)
        .route_layer(from_fn_with_state(store, keys::sign_in))
        .route("/health", get(async || "ok"))
}

/// The name of the user who is calling.
fn user(ctx: &Ctx) -> Result<&str> {
    Ok(ctx.caller().ok_or("nobody is signed in")?.subject())
}

/// Logs who did what. The arguments are left out, since they hold the notes.
fn audit(done: &Finished) {
    let user = done.caller().map(|caller| caller.subject());
    tracing::info!(user, method = done.method(), name = done.name(), outcome = ?done.outcome(), "finished");
}
