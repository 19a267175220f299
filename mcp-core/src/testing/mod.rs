//! Testing a server in process, through the real dispatch.

mod builder;
mod inbox;
mod methods;
mod script;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::dispatch::{Connection, Outbox, TransportInfo};
use crate::protocol::client::{self, ClientIdentity};
use crate::protocol::{Features, keys};
use crate::server::{IntoServer, Server};
use crate::sync::lock;
use crate::wire::{self, RequestId, RpcError};
pub use builder::TestClientBuilder;
use inbox::Inbox;
use script::Scripted;

/// How long [`TestClient::notification`] waits.
const NOTIFICATION_TIMEOUT: Duration = Duration::from_secs(30);

/// A client for tests. It needs a tokio runtime, such as `#[tokio::test]`'s.
///
/// It asks for progress, for every log level, and for changes to the lists. It takes every kind
/// of question, and answers from a script; past the script's end, the user cancels.
///
/// It follows a task to its result. Each new `statusMessage` is among its notifications, in a
/// `notifications/tasks`.
///
/// The `Err` of each request is the protocol error that the server replied with.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// /// Greet someone.
/// #[tool(read_only)]
/// async fn greet(name: String) -> String {
///     format!("Hello, {name}!")
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
/// let client = TestClient::new(server!().tool(greet));
/// let output = client.call("greet", json!({"name": "Ada"})).await?;
/// assert_eq!(output.text(), "Hello, Ada!");
/// # Ok(()) }
/// ```
pub struct TestClient {
    connection: Connection,
    transport: TransportInfo,
    inbox: Arc<Inbox>,
    identity: ClientIdentity,
    is_quiet: bool,
    last_id: AtomicI64,
    notifier: tokio::task::AbortHandle,
}

impl TestClient {
    /// Connects at the newest revision.
    ///
    /// # Panics
    /// If the server does not build, or there is no runtime.
    #[track_caller]
    pub fn new(server: impl IntoServer) -> Self {
        Self::builder().connect(server)
    }

    /// Starts a client with another revision, other capabilities, or a caller.
    pub fn builder() -> TestClientBuilder {
        TestClientBuilder::new()
    }

    /// The server, to change its tables or read its state.
    pub fn server(&self) -> &Server {
        self.connection.server()
    }

    /// Sends any request, answers its questions from the script, and gives its result.
    ///
    /// Dropping the future cancels the request, or the task that it has become.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// use toolwright::RpcError;
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::new(server!());
    /// let refusal = client.request("index/rebuild", json!({})).await.unwrap_err();
    /// assert_eq!(refusal.code(), RpcError::METHOD_NOT_FOUND);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    /// If the handler still asks after 100 rounds.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let json = Scripted(self, method).result(params).await?;
        Ok(json.parse().unwrap_or_default())
    }

    /// Like [`request`](Self::request), but gives a round of questions, or a task, as it is.
    pub async fn request_once(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let json = self.exchange(method, params).await?;
        Ok(json.parse().unwrap_or_default())
    }

    /// Sends a request, answers the server's own requests meanwhile, and gives the result's JSON.
    async fn exchange(&self, method: &str, params: Value) -> Result<String, RpcError> {
        struct Cancel<'a>(&'a TestClient, RequestId);

        impl Drop for Cancel<'_> {
            fn drop(&mut self) {
                self.0
                    .deliver(&crate::protocol::notifications::cancelled(&self.1));
            }
        }

        let sent = Cancel(self, self.send(method, params));
        loop {
            let changed = self.inbox.changed.notified();
            for reply in self.inbox.answer_open_questions() {
                self.deliver(&reply);
            }
            if let Some(outcome) = lock(&self.inbox.received).replies.remove(&sent.1) {
                return outcome;
            }
            changed.await;
        }
    }

    /// Takes the notifications so far, each with its `method` and `params`.
    pub fn notifications(&self) -> Vec<Value> {
        self.connection.flush_notifications(&*self.inbox);
        std::mem::take(&mut lock(&self.inbox.received).notifications)
    }

    /// Waits for a notification with this method, takes it, and gives its `params`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// /// Touch the notes.
    /// #[tool]
    /// async fn touch(ctx: Ctx) {
    ///     ctx.resources().updated("note://all");
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::new(server!().tool(touch));
    /// client.subscribe("note://all");
    /// client.call("touch", json!({})).await?;
    /// let update = client.notification("notifications/resources/updated").await;
    /// assert_eq!(update["uri"], "note://all");
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    /// If none comes in 30 seconds.
    pub async fn notification(&self, method: &str) -> Value {
        let arrival = async {
            loop {
                let changed = self.inbox.changed.notified();
                if let Some(mut found) = self.inbox.take_notification(method) {
                    return found["params"].take();
                }
                changed.await;
            }
        };
        let arrived = tokio::time::timeout(NOTIFICATION_TIMEOUT, arrival).await;
        arrived.unwrap_or_else(|_| panic!("no `{method}` came, only {:?}", self.notifications()))
    }

    fn open(server: &Server, builder: TestClientBuilder) -> Self {
        let (connection, inbox) = (Connection::new(server), Arc::new(Inbox::default()));
        let notifying = (connection.clone(), Arc::clone(&inbox));
        let notifier =
            tokio::spawn(async move { notifying.0.notify(&*notifying.1).await }).abort_handle();
        let client = Self {
            connection,
            transport: builder.transport(),
            inbox,
            identity: builder.identity,
            is_quiet: builder.is_quiet,
            last_id: AtomicI64::new(0),
            notifier,
        };
        let features = Features::of(client.identity.revision);
        if features.handshake {
            client.send("initialize", client.identity.initialize_params());
        }
        if features.listen {
            client.send("subscriptions/listen", client::listen_to_lists());
        }
        if let Some(level) = client.identity.log_level.filter(|_| features.set_level) {
            client.send("logging/setLevel", json!({"level": level}));
        }
        crate::server::start(server);
        client
    }

    fn send(&self, method: &str, mut params: Value) -> RequestId {
        let id = RequestId::Integer(self.last_id.fetch_add(1, Ordering::Relaxed) + 1);
        self.identity.add_to(&mut params);
        if !self.is_quiet {
            client::set_meta(&mut params, keys::PROGRESS_TOKEN, id.to_value());
        }
        self.deliver(&wire::request(&id, method, &params));
        id
    }

    fn deliver(&self, message: &[u8]) {
        let (outbox, mut jobs): (Arc<dyn Outbox>, _) = (self.inbox.clone(), Vec::new());
        (self.connection).receive(&wire::parse(message), &self.transport, &outbox, &mut jobs);
        for job in jobs {
            tokio::spawn(job.run());
        }
    }
}

impl Drop for TestClient {
    fn drop(&mut self) {
        self.notifier.abort();
        self.connection.close_input();
        self.connection.abort();
        crate::stderr::flush();
    }
}

impl std::fmt::Debug for TestClient {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_tuple("TestClient")
            .field(self.server())
            .finish()
    }
}
