//! Task tools that a test can hold and watch, and a client's steps with a task.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::watch;
use toolwright::prelude::*;
use toolwright::testing::TestClient;
use toolwright::{Finished, Outcome, RpcError};

use crate::http::served::eventually;

/// What the replicas of one test have in common, besides their store.
#[derive(Clone, Default)]
pub struct Lab {
    is_open: watch::Sender<bool>,
    events: Arc<Mutex<Vec<String>>>,
    outcomes: Arc<Mutex<Vec<Outcome>>>,
}

#[toolwright::data]
pub struct Report {
    pub folder: String,
}

#[toolwright::data]
struct Address {
    street: String,
    city: String,
}

impl Lab {
    pub fn server(&self) -> ServerBuilder {
        let outcomes = Arc::clone(&self.outcomes);
        let server = Server::builder("showcase", "1").toolset(self.clone());
        server.on_finished(move |done: &Finished| {
            if done.method() == Some("tools/call") && !done.name().unwrap().starts_with("task_") {
                outcomes.lock().unwrap().push(done.outcome());
            }
        })
    }

    /// Lets every held tool go on.
    pub fn open(&self) {
        self.is_open.send_replace(true);
    }

    pub fn events(&self) -> Vec<String> {
        self.events.lock().unwrap().clone()
    }

    pub async fn sees(&self, events: &[&str]) {
        eventually(async || self.events().len() >= events.len()).await;
        assert_eq!(self.events(), events);
    }

    /// What `on_finished` is told of calls and tasks.
    pub async fn reports(&self, outcomes: &[Outcome]) {
        eventually(async || self.outcomes.lock().unwrap().len() >= outcomes.len()).await;
        assert_eq!(*self.outcomes.lock().unwrap(), outcomes);
    }

    async fn hold(&self) {
        struct Held<'a>(&'a Lab, &'a str);

        impl Drop for Held<'_> {
            fn drop(&mut self) {
                self.0.events.lock().unwrap().push(self.1.into());
            }
        }

        drop(Held(self, "began"));
        let mut held = Held(self, "dropped");
        _ = self.is_open.subscribe().wait_for(|is_open| *is_open).await;
        held.1 = "ended";
    }
}

#[toolwright::toolset]
impl Lab {
    /// Is held.
    #[tool(task, idempotent)]
    async fn import(&self, ctx: Ctx, folder: String) -> Report {
        ctx.progress(3, Some(10), "").await;
        self.hold().await;
        Report { folder }
    }

    /// Is held, and must not be repeated.
    #[tool(task = "required")]
    async fn pay(&self) -> &'static str {
        self.hold().await;
        "paid"
    }

    /// Ends as it is told.
    #[tool(task, timeout = "50ms")]
    async fn end(&self, how: String) -> Result<String> {
        match &*how {
            "refuse" => Err(Error::tool("No such folder.")),
            "break" => Err(Error::internal("the disk is full")),
            "panic" => panic!("as told"),
            "stall" => std::future::pending().await,
            _ => Ok(how),
        }
    }

    /// Has two questions open at once, and then asks the second again.
    #[tool(task)]
    async fn ship(&self, ctx: Ctx) -> Result<String> {
        let wrap = || ctx.confirm("Wrap it?").key("wrap");
        let (to, first) = tokio::try_join!(ctx.elicit::<Address>("Where to?"), wrap())?;
        let city = to.accepted().map(|it| it.city).unwrap_or_default();
        Ok(format!("{city} {first} {}", wrap().await?))
    }

    /// Stops waiting for its answer when the lab opens.
    #[tool(task)]
    async fn offer(&self, ctx: Ctx) -> Result<bool> {
        tokio::select! {
            answer = ctx.confirm("Now?").key("when") => return Ok(answer?),
            () = self.hold() => {}
        }
        Ok(ctx.confirm("Later?").key("when").await?)
    }

    /// Is confirmed, asks twice, and is held between the two.
    #[tool(task, idempotent, confirm = "Restore?")]
    async fn restore(&self, ctx: Ctx) -> Result<String> {
        let first = ctx.confirm("Overwrite?").await?;
        self.hold().await;
        let caller = ctx
            .caller()
            .map(|it| (it.subject(), it.has_scope("admin"), it.claims()));
        Ok(format!(
            "{first} {} {caller:?}",
            ctx.confirm("Tidy?").await?
        ))
    }

    /// Becomes a task only for a slow case.
    #[tool(task, manual_start)]
    async fn search(&self, ctx: Ctx) -> Result<&'static str> {
        if !ctx.confirm("Search the archive too?").await? {
            return Ok("quick");
        }
        ctx.start_task().await?;
        ctx.start_task().await?;
        Ok("thorough")
    }

    /// Blocks until it is cancelled.
    #[tool(task)]
    fn crunch(&self, ctx: Ctx) {
        self.events.lock().unwrap().push("began".into());
        while !ctx.is_cancelled() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        self.events.lock().unwrap().push("noticed".into());
    }
}

pub trait Tasking {
    /// Calls a tool, with a `folder`, and gives the id of its task.
    async fn begin(&self, tool: &str) -> Value;
    async fn about(&self, method: &str, id: &Value) -> Result<Value, RpcError>;
    async fn until(&self, id: &Value, holds: impl Fn(&Value) -> bool) -> Value;
    async fn reaches(&self, id: &Value, status: &str) -> Value;
    async fn update(&self, id: &Value, answers: Value) -> Result<Value, RpcError>;
}

impl Tasking for TestClient {
    async fn begin(&self, tool: &str) -> Value {
        let mut params = json!({"name": tool, "arguments": {"folder": "杭州"}});
        let mut reply = self
            .request_once("tools/call", params.clone())
            .await
            .unwrap();
        if reply["resultType"] == "input_required" {
            params["requestState"] = reply["requestState"].take();
            params["inputResponses"] = json!({"question-1": yes(true)});
            reply = self.request_once("tools/call", params).await.unwrap();
        }
        assert_eq!(reply["resultType"], "task", "{reply}");
        reply["taskId"].take()
    }

    async fn about(&self, method: &str, id: &Value) -> Result<Value, RpcError> {
        let params = json!({"taskId": id, "inputResponses": {}});
        self.request(&format!("tasks/{method}"), params).await
    }

    async fn until(&self, id: &Value, holds: impl Fn(&Value) -> bool) -> Value {
        let mut task = Value::Null;
        eventually(async || {
            task = self.about("get", id).await.unwrap();
            holds(&task)
        })
        .await;
        task
    }

    async fn reaches(&self, id: &Value, status: &str) -> Value {
        let is_final = |task: &Value| task.get("result").or(task.get("error")).is_some();
        let task = self
            .until(id, |task| task["status"] == status || is_final(task))
            .await;
        assert_eq!(task["status"], status, "{task}");
        task
    }

    async fn update(&self, id: &Value, answers: Value) -> Result<Value, RpcError> {
        let params = json!({"taskId": id, "inputResponses": answers});
        self.request("tasks/update", params).await
    }
}

pub fn yes(confirm: bool) -> Value {
    json!({"action": "accept", "content": {"confirm": confirm}})
}

/// The keys of a task's open questions, sorted.
pub fn keys(task: &Value) -> Vec<&str> {
    let questions = task["inputRequests"].as_object().into_iter().flatten();
    let mut keys: Vec<_> = questions.map(|(key, _)| &**key).collect();
    keys.sort_unstable();
    keys
}
