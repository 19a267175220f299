//! Passing one request on to one server, whatever the eras in front and behind.
//!
//! | In front | Behind | Questions | Tasks |
//! | --- | --- | --- | --- |
//! | 2026-07-28 | 2026-07-28 | pass in the results | pass |
//! | handshake | either | become requests to the host | are followed, where a tool insists on one |
//! | 2026-07-28 | handshake | become [rounds](super::rounds) | |

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::oneshot;
use toolwright_client::internal::Link;
use toolwright_client::{ClientError, HostError, Reply};
use toolwright_core::internal::client::content_fault;
use toolwright_core::internal::relay::{self, Onward, Relayed, RelayedError};
use toolwright_core::internal::tasks::EXTENSION as TASKS;
use toolwright_core::internal::{Features, keys, lock, wire};
use toolwright_core::{AskError, Capability, Ctx, Error, Revision, RpcError};

use super::log::say;
use super::proxy::State;
use super::rounds::Asker;
use super::servers::Servers;

/// How often one call may send the user to a server's pages.
const MAX_VISITS: usize = 8;

pub struct Forward {
    state: Arc<State>,
    servers: Arc<Servers>,
    server: usize,
    link: Link,
    pub method: Arc<str>,
    own: Value,
    pub onward: Arc<Onward>,
}

pub enum Failed {
    /// An error, and the revision that it is written in.
    Rpc(RpcError, Revision),
    Other(Error),
}

impl Forward {
    pub fn new(
        state: &Arc<State>,
        servers: &Arc<Servers>,
        server: usize,
        ctx: &Ctx,
        method: &Arc<str>,
        own: Value,
    ) -> Result<Self, Failed> {
        let link = servers.host.link(server);
        Ok(Self {
            link: link.map_err(|down: HostError| Failed::Other(Error::internal(down)))?,
            state: Arc::clone(state),
            servers: Arc::clone(servers),
            server,
            method: Arc::clone(method),
            own,
            onward: Arc::new(Onward::new(ctx)),
        })
    }

    pub async fn run(self) -> Result<Relayed, Failed> {
        let ctx = self.onward.ctx();
        let may_ask = matches!(
            &*self.method,
            "tools/call" | "prompts/get" | "resources/read"
        );
        let takes_requests = |revision| Features::of(revision).server_requests;
        match (
            takes_requests(ctx.revision()),
            takes_requests(self.revision()),
        ) {
            (true, _) => self.exchange(may_ask.then_some(Asker::Direct(ctx))).await,
            (false, true) if may_ask => Arc::clone(&self.state).rounds.start(self).await,
            (false, _) => self.exchange(None).await,
        }
    }

    /// Without an `asker`, questions and tasks are left to the host in front.
    pub async fn exchange(self, asker: Option<Asker>) -> Result<Relayed, Failed> {
        if let Some(asker) = asker.as_ref().filter(|_| self.link.client.wants_roots()) {
            Box::pin(self.share_roots(asker)).await;
        }
        let (mut as_task, mut visits) = (false, 0);
        // A request is sent again only after a refusal that says how to do that.
        loop {
            let error = match self.send(asker.as_ref(), as_task).await {
                Ok(json) => return Ok(self.outward(json)),
                Err(error) => error,
            };
            let Some(refusal) = error.rpc() else {
                let cause = format!("server `{}`: {error}", self.key());
                return Err(Failed::Other(Error::internal(cause)));
            };
            match &asker {
                Some(_) if !as_task && needs_tasks(refusal) => as_task = true,
                Some(asker) if visits < MAX_VISITS && self.needs_visits(refusal) => {
                    Box::pin(visit(asker, refusal)).await?;
                    visits += 1;
                }
                _ => return Err(Failed::Rpc(refusal.clone(), self.revision())),
            }
        }
    }

    async fn send(&self, asker: Option<&Asker>, as_task: bool) -> Result<String, ClientError> {
        let request = (self.link.client).relay(&self.method, self.own.clone(), &self.onward);
        let mut request = request.timeout(self.state.timeout);
        if self.onward.ctx().meta(keys::PROGRESS_TOKEN).is_some() {
            let onward = Arc::clone(&self.onward);
            request = request.on_progress(move |progress| {
                let message = progress.message().unwrap_or_default();
                (onward.ctx()).blocking_progress(progress.done(), progress.total(), message);
            });
        }
        let Some(asker) = asker.cloned() else {
            return self.link.watch(request.without_rounds()).await;
        };
        if as_task {
            request = request.with_tasks();
        }
        let (in_use, released) = oneshot::channel::<()>();
        let request = request.on_question(move |question| {
            let (asker, _in_use) = (asker.clone(), &in_use);
            async move {
                let answer = asker.ask(question.kind(), question.as_written()).await;
                answer.map_or_else(refusal, Reply::raw)
            }
        });
        let outcome = self.link.watch(request).await;
        // A handshake server's question may be for another of its calls, and must not end with this.
        if outcome.as_ref().err().is_none_or(|it| it.rpc().is_some()) {
            _ = released.await;
        }
        outcome
    }

    /// Only a request gives the hub a way to ask the host, so this comes before the call that needs it.
    async fn share_roots(&self, asker: &Asker) {
        let ctx = self.onward.ctx();
        if !ctx.client().supports(Capability::Roots) {
            return;
        }
        let tells_of_changes = Features::of(ctx.revision()).handshake;
        let known = lock(&self.state.roots).clone().filter(|_| tells_of_changes);
        let roots = match known {
            Some(roots) => roots,
            None => match asker.ask(Capability::Roots, "{}").await {
                Ok(roots) => lock(&self.state.roots).insert(roots).clone(),
                Err(error) => return say(self.key(), &format!("gets no roots: {error}")),
            },
        };
        self.link.client.share_roots(roots).await;
    }

    fn needs_visits(&self, refusal: &RpcError) -> bool {
        refusal.code() == relay::URL_REQUIRED
            && !pages(refusal).is_empty()
            && !relay::has_url_errors(self.onward.ctx().revision())
    }

    /// The result, with its URIs and its task as the host in front is to know them.
    fn outward(&self, json: String) -> Relayed {
        let (servers, server) = (&self.servers, self.server);
        if &*self.method == "tools/call"
            && let Some(fault) = content_fault(&json)
        {
            let tool = self.own["name"].as_str().unwrap_or_default();
            say(
                self.key(),
                &format!("warning: the result of `{tool}` {fault}"),
            );
        }
        let mut json = servers.outward(server, json, uris_in(&self.method));
        if !servers.is_lone && matches!(&*self.method, "tools/call" | "tasks/get") {
            let kind = wire::member(&json, "resultType").and_then(wire::string);
            if &*self.method == "tasks/get" || kind.as_deref() == Some("task") {
                let mut rename = |id: &str| Some(servers.task_outward(server, id));
                json = wire::replace_strings(json, &["taskId"], &mut rename);
            }
        }
        let revision = self.revision();
        Relayed { json, revision }
    }

    fn key(&self) -> &str {
        &self.servers.keys[self.server]
    }

    fn revision(&self) -> Revision {
        self.link.client.revision()
    }
}

/// Where the result of `method` has URIs. Those in a text or in structured content are not found.
fn uris_in(method: &str) -> &'static [&'static [&'static str]] {
    match method {
        "tools/call" => &[
            &["content", "*", "uri"],
            &["content", "*", "resource", "uri"],
        ],
        "tasks/get" => &[
            &["result", "content", "*", "uri"],
            &["result", "content", "*", "resource", "uri"],
        ],
        "prompts/get" => &[
            &["messages", "*", "content", "uri"],
            &["messages", "*", "content", "resource", "uri"],
        ],
        "resources/read" => &[&["contents", "*", "uri"]],
        "resources/directory/read" => &[&["resources", "*", "uri"]],
        "skills/get" => &[&["skill", "uri"], &["skill", "resources", "*", "uri"]],
        _ => &[],
    }
}

fn needs_tasks(refusal: &RpcError) -> bool {
    let is_named = |data: &Value| data["requiredCapabilities"]["extensions"][TASKS].is_object();
    refusal.code() == RpcError::MISSING_CAPABILITY && refusal.data().is_some_and(is_named)
}

fn pages(refusal: &RpcError) -> &[Value] {
    let pages = refusal.data().and_then(|it| it["elicitations"].as_array());
    pages.map_or(&[], Vec::as_slice)
}

/// Sends the user to the pages that a server's refusal names.
async fn visit(asker: &Asker, refusal: &RpcError) -> Result<(), Failed> {
    for page in pages(refusal) {
        let answer = asker.ask(Capability::Urls, &page.to_string()).await;
        if answer.map_err(|error| Failed::Other(error.into()))?["action"] != "accept" {
            let message = format!("The user did not open the page. {}", refusal.message());
            return Err(Failed::Other(Error::tool(message)));
        }
    }
    Ok(())
}

fn refusal(error: AskError) -> Reply {
    Reply::error(match error {
        AskError::Client(error) => error,
        AskError::Unsupported(_) => RpcError::new(RpcError::METHOD_NOT_FOUND, error.to_string()),
        _ => RpcError::new(RpcError::INTERNAL_ERROR, error.to_string()),
    })
}

impl Failed {
    pub fn in_newest(error: RpcError) -> Self {
        Self::Rpc(error, Revision::LATEST)
    }

    pub fn is_unknown_method(&self) -> bool {
        matches!(self, Self::Rpc(error, _) if error.code() == RpcError::METHOD_NOT_FOUND)
    }

    /// What the host in front gets.
    pub fn explain(self, ctx: &Ctx, method: &str) -> Error {
        match self {
            Self::Other(error) => error,
            Self::Rpc(error, from) => {
                match relay::translate_error(error, method, from, ctx.revision()) {
                    RelayedError::Rpc(error) => Error::protocol(error),
                    RelayedError::ForModel(message) => Error::tool(message),
                }
            }
        }
    }
}
