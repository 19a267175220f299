//! The builder's settings, which hold for a server as a whole.
//!
//! Each one notes its name, so that `merge` can refuse a builder whose setting would be lost.

use std::time::Duration;

use super::{CENTURY, ServerBuilder};
use crate::error::InternalErrors;
use crate::values::{Cache, Finished, Icon, Unconfirmed};

impl ServerBuilder {
    /// Sets the name that people see.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.settings_made.push("title");
        self.info["title"] = title.into().into();
        self
    }

    /// Adds an icon.
    pub fn icon(mut self, icon: Icon) -> Self {
        self.settings_made.push("icon");
        icon.add_to(&mut self.info);
        self
    }

    /// Tells the model how to use the server as a whole.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.settings_made.push("instructions");
        self.instructions = Some(instructions.into());
        self
    }

    /// Chooses what callers learn of an internal error.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::InternalErrors;
    ///
    /// /// Fail.
    /// #[tool]
    /// async fn fail() -> Result<()> {
    ///     Err(Error::internal("the disk is full"))
    /// }
    ///
    /// let server = server!().tool(fail).internal_errors(InternalErrors::AsToolResult);
    /// let output = TestClient::new(server).call("fail", json!({})).await?;
    /// assert_eq!(output.text(), "Internal error: the disk is full");
    /// # Ok(()) }
    /// ```
    pub fn internal_errors(mut self, policy: InternalErrors) -> Self {
        self.settings_made.push("internal_errors");
        self.settings.internal_errors = Some(policy);
        self
    }

    /// Chooses what a `#[tool(confirm)]` does when the client cannot be asked.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::Unconfirmed;
    ///
    /// /// Empty the bin.
    /// #[tool(confirm = "Empty the bin?")]
    /// async fn empty() {}
    ///
    /// let server = server!().tool(empty).when_cannot_confirm(Unconfirmed::TrustHost);
    /// let cannot_be_asked = TestClient::builder().capabilities(json!({})).connect(server);
    /// assert!(!cannot_be_asked.call("empty", json!({})).await?.is_error());
    /// # Ok(()) }
    /// ```
    pub fn when_cannot_confirm(mut self, policy: Unconfirmed) -> Self {
        self.settings_made.push("when_cannot_confirm");
        self.settings.unconfirmed = policy;
        self
    }

    /// Sets the secret, of at least 32 bytes, that signs answers between the rounds of a call.
    ///
    /// It is random for each process otherwise. Replicas must share one.
    ///
    /// ```no_run
    /// # use toolwright::prelude::*;
    /// let server = server!().request_state_key(std::env::var("STATE_KEY")?);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn request_state_key(mut self, key: impl AsRef<[u8]>) -> Self {
        self.settings_made.push("request_state_key");
        self.problems
            .extend(self.signer.set_key(key.as_ref()).err());
        self
    }

    /// Sets how long a client has to answer a question. The default is 10 minutes.
    ///
    /// It is the lifetime of `requestState` on 2026-07-28, and the longest wait before that and in a
    /// task.
    pub fn question_timeout(mut self, limit: Duration) -> Self {
        self.settings_made.push("question_timeout");
        self.signer.ttl = limit;
        self
    }

    /// Lets clients cache the lists of tools, resources and prompts.
    pub fn list_cache(mut self, cache: Cache) -> Self {
        self.settings_made.push("list_cache");
        self.settings.list_cache = cache;
        self
    }

    /// Sends lists in pages. By default they are whole, since some hosts read only the first page.
    pub fn page_size(mut self, entries: usize) -> Self {
        self.settings_made.push("page_size");
        self.settings.page_size = Some(self.positive("page_size", entries));
        self
    }

    /// Sets the size of the longest message that is read. The default is 16 MiB.
    pub fn max_message_bytes(mut self, bytes: usize) -> Self {
        self.settings_made.push("max_message_bytes");
        self.settings.limits.max_message_bytes = self.positive("max_message_bytes", bytes);
        self
    }

    /// Calls `hook` exactly once for each request, as it ends. It must not block.
    ///
    /// Unlike middleware it sees every method, and the requests that are refused or cancelled. A
    /// call that becomes a task is reported once more, when the task ends.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::{Finished, Outcome};
    ///
    /// let (sender, ends) = std::sync::mpsc::channel();
    /// let server = server!().on_finished(move |done: &Finished| {
    ///     _ = sender.send((done.name().map(String::from), done.outcome()));
    /// });
    ///
    /// _ = TestClient::new(server).call("absent", json!({})).await;
    /// assert_eq!(ends.recv()?, (Some("absent".into()), Outcome::ProtocolError));
    /// # Ok(()) }
    /// ```
    pub fn on_finished(mut self, hook: impl Fn(&Finished<'_>) + Send + Sync + 'static) -> Self {
        self.settings_made.push("on_finished");
        self.settings.on_finished.push(Box::new(hook));
        self
    }

    /// Sets how many calls one remote caller may have in flight. More are refused at once.
    ///
    /// It bounds the caller's subscriptions and running tasks too, and gives each at most half of
    /// [`max_bytes_in_flight`](Self::max_bytes_in_flight). All who have not signed in count as one.
    ///
    /// ```
    /// let server = toolwright::server!().max_calls_per_caller(32);
    /// ```
    pub fn max_calls_per_caller(mut self, calls: usize) -> Self {
        self.settings_made.push("max_calls_per_caller");
        self.settings.limits.max_calls_per_caller =
            Some(self.positive("max_calls_per_caller", calls));
        self
    }

    /// Sets how many calls may run at once, for all clients together. The default is 1,024.
    pub fn max_calls_in_flight(mut self, calls: usize) -> Self {
        self.settings_made.push("max_calls_in_flight");
        self.settings.limits.max_calls_in_flight = self.positive("max_calls_in_flight", calls);
        self
    }

    /// Sets how large the requests of the running calls may be together. The default is 64 MiB.
    pub fn max_bytes_in_flight(mut self, bytes: usize) -> Self {
        self.settings_made.push("max_bytes_in_flight");
        self.settings.limits.max_bytes_in_flight = self.positive("max_bytes_in_flight", bytes);
        self
    }

    /// Bounds the reply to a call, a read or a prompt. By default there is no bound.
    ///
    /// In place of a larger one the caller gets an error that names the tool and the size.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// let server = server!().max_result_bytes(1 << 20);
    /// ```
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.settings_made.push("max_result_bytes");
        self.settings.max_result_bytes = Some(self.positive("max_result_bytes", bytes));
        self
    }

    /// Sets how many `subscriptions/listen` streams may be open at once. The default is 1,024.
    pub fn max_subscriptions(mut self, subscriptions: usize) -> Self {
        self.settings_made.push("max_subscriptions");
        self.settings.limits.max_subscriptions = subscriptions;
        self
    }

    /// Sets how long calls in flight may go on once the server is ending. The default is 5 s.
    pub fn grace_period(mut self, period: Duration) -> Self {
        self.settings_made.push("grace_period");
        self.settings.limits.grace_period = period.min(CENTURY);
        self
    }

    pub(crate) fn positive(&mut self, setting: &str, value: usize) -> usize {
        if value == 0 {
            self.problems
                .push(format!("`{setting}` must be at least 1"));
        }
        value
    }
}
