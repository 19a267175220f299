//! Putting a server together.

use std::fmt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::group::Group;
use super::{Inner, IntoServer, Server, Settings, Starter, mount};
use crate::annotated::{IntoPrompt, IntoResource, IntoTool, Toolset};
use crate::ctx::Ctx;
use crate::error::{BuildError, Error};
use crate::protocol::Identity;
use crate::signer::Signer;
use crate::state::StateType;
use crate::sync::lock;
use crate::tool::{Middleware, layer};
use crate::values::Entry;

type Addition = Box<dyn FnOnce(&Server) -> Result<(), BuildError> + Send>;

/// Collects a server's parts, in any order. [`build`](Self::build) reports every problem at once.
///
/// ```
/// # use toolwright::prelude::*;
/// /// Add two numbers.
/// #[tool(read_only)]
/// async fn add(a: f64, b: f64) -> f64 {
///     a + b
/// }
///
/// let server = server!().instructions("Does sums.").tool(add).build()?;
/// assert_eq!(server.tools().names(), ["add"]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a builder does nothing until it is built or served"]
pub struct ServerBuilder {
    pub(super) info: Value,
    pub(super) instructions: Option<String>,
    pub(crate) settings: Settings,
    /// The names of the settings that were made, none of which a merged builder may have.
    pub(crate) settings_made: Vec<&'static str>,
    group: Group,
    pub(super) signer: Signer,
    pub(super) additions: Vec<Addition>,
    /// Made after all of the author's own.
    pub(crate) last_addition: Option<Addition>,
    starters: Vec<Starter>,
    pub(super) problems: Vec<String>,
}

impl ServerBuilder {
    pub(super) fn new(name: String, version: String) -> Self {
        Self {
            info: json!({"name": name, "version": version}),
            instructions: None,
            settings: Settings::default(),
            settings_made: Vec::new(),
            group: Group::default(),
            signer: Signer::default(),
            additions: Vec::new(),
            last_addition: None,
            starters: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// Shares a value with every handler that takes a [`State<T>`](crate::State): one of each type.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// struct Greeting(&'static str);
    ///
    /// /// Greet someone.
    /// #[tool(read_only)]
    /// async fn greet(greeting: State<Greeting>, name: String) -> String {
    ///     format!("{}, {name}", greeting.0)
    /// }
    ///
    /// let client = TestClient::new(server!().state(Greeting("你好")).tool(greet));
    /// assert_eq!(client.call("greet", json!({"name": "Ann"})).await?.text(), "你好, Ann");
    /// # Ok(()) }
    /// ```
    pub fn state<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.state_arc(Arc::new(value))
    }

    /// [`state`](Self::state), for a value that you keep a handle to, or for a trait object.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use std::sync::Arc;
    ///
    /// trait Clock: Send + Sync {
    ///     fn hour(&self) -> u8;
    /// }
    /// # struct Noon;
    /// # impl Clock for Noon { fn hour(&self) -> u8 { 12 } }
    ///
    /// /// Tell the hour.
    /// #[tool(read_only)]
    /// async fn hour(clock: State<dyn Clock>) -> u8 {
    ///     clock.hour()
    /// }
    ///
    /// server!().state_arc::<dyn Clock>(Arc::new(Noon)).tool(hour).build()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn state_arc<T: ?Sized + Send + Sync + 'static>(mut self, value: Arc<T>) -> Self {
        let kind = StateType::of::<T>();
        if self.group.states.contains(kind) {
            let name = kind.name;
            self.problems.push(format!(
                "two states are `{name}`: wrap one in a type of its own"
            ));
        }
        self.group.states.insert(value);
        self
    }

    /// Adds a tool. Tools are listed in the order that they were added.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Do nothing.
    /// #[tool(name = "rest")]
    /// async fn do_nothing() {}
    ///
    /// let server = server!().tool(do_nothing).build()?;
    /// assert!(server.tools().contains("rest"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn tool<Shape>(self, tool: impl IntoTool<Shape>) -> Self {
        self.with_tool(tool.into_tool())
    }

    /// Adds a resource or a template. The first template that matches a URI serves it.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// How to write a note.
    /// #[resource(uri = "note://help", mime_type = "text/markdown")]
    /// async fn help() -> &'static str {
    ///     "# One thought a note"
    /// }
    ///
    /// let client = TestClient::new(server!().resource(help));
    /// assert_eq!(client.resources().await?[0]["uri"], "note://help");
    /// # Ok(()) }
    /// ```
    pub fn resource<Shape>(self, resource: impl IntoResource<Shape>) -> Self {
        let resource = resource.into_resource();
        self.with(Box::new(|server| server.resources().add(resource)))
    }

    /// Adds a prompt.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// Review the last change.
    /// #[prompt]
    /// async fn review() -> &'static str {
    ///     "Review my last commit."
    /// }
    ///
    /// let client = TestClient::new(server!().prompt(review));
    /// assert_eq!(client.prompts().await?[0]["name"], "review");
    /// # Ok(()) }
    /// ```
    pub fn prompt<Shape>(self, prompt: impl IntoPrompt<Shape>) -> Self {
        let prompt = prompt.into_prompt();
        self.with(Box::new(|server| server.prompts().add(prompt)))
    }

    /// Adds the methods of a value whose impl is under `#[toolset]`, in the order written.
    ///
    /// Pass an `Arc` to keep a handle to the value.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// struct Rate(f64);
    ///
    /// #[toolwright::toolset]
    /// impl Rate {
    ///     /// Convert euros to yuan.
    ///     #[tool(read_only)]
    ///     async fn convert(&self, euros: f64) -> f64 {
    ///         euros * self.0
    ///     }
    /// }
    ///
    /// let client = TestClient::new(server!().toolset(Rate(8.0)));
    /// assert_eq!(client.call("convert", json!({"euros": 2})).await?.text(), "16");
    /// # Ok(()) }
    /// ```
    pub fn toolset(self, toolset: impl Toolset) -> Self {
        Toolset::add_entries(Arc::new(toolset), self)
    }

    /// Adds the tools, resources and prompts of another builder, under their own names.
    ///
    /// They keep the state, middleware and error maps of `other`, inside those of this builder, and
    /// get from this builder the state that `other` lacks. The `on_start` work of `other` runs too.
    /// Its name is not used, and a setting of the whole server on it is a build error.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use std::time::Duration;
    /// use toolwright::RateLimit;
    ///
    /// /// Rebuild the index.
    /// #[tool]
    /// async fn reindex(folder: State<String>) {}
    ///
    /// let admin = server!().tool(reindex).middleware(RateLimit::new(1, Duration::from_secs(60)));
    /// let server = server!().state(String::from("notes")).merge(admin).build()?;
    /// assert_eq!(server.tools().names(), ["reindex"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn merge(mut self, other: Self) -> Self {
        self.problems.extend(other.problems);
        self.problems.extend(other.settings_made.iter().map(|name| {
            format!("`{name}` is a setting of the whole server: move it out of the merged builder")
        }));
        let (group, additions, starters) = (other.group, other.additions, other.starters);
        self.with(Box::new(|server| {
            let server = server.with_group(group);
            lock(&server.inner.starters).extend(starters.into_iter().map(|starter| -> Starter {
                let merged = server.merged.clone();
                Box::new(move |server| starter(server.within(&merged)))
            }));
            add_all(&server, additions, Vec::new())
        }))
    }

    /// Serves the tools of `other` as `{prefix}__{name}`, and follows its changes.
    ///
    /// They keep the state and middleware of `other`, whose `on_start` work runs too. Every
    /// setting, such as [`when_cannot_confirm`](Self::when_cannot_confirm), is this server's. The
    /// pages of their [apps](Self::app) come with them, and no other resource does.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Find a city.
    /// #[tool(read_only)]
    /// async fn search(cities: State<Vec<&'static str>>, name: String) -> bool {
    ///     cities.contains(&name.as_str())
    /// }
    ///
    /// let weather = Server::builder("weather", "1.0.0").state(vec!["杭州"]).tool(search);
    /// let server = server!().mount("weather", weather).build()?;
    /// assert_eq!(server.tools().names(), ["weather__search"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn mount(mut self, prefix: &str, other: impl IntoServer) -> Self {
        let (prefix, other) = (format!("{prefix}__"), other.into_server());
        if let Ok(other) = &other {
            let other = other.clone();
            self = self.on_start(|_| async move { super::start(&other) });
        }
        self.with(Box::new(|server| {
            mount::mount(server, prefix, &other?.within(&None))
        }))
    }

    /// Wraps every tool call. The first added is outermost.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::Call;
    ///
    /// /// Do nothing.
    /// #[tool]
    /// async fn rest() {}
    ///
    /// let server = server!().tool(rest).middleware(|call: Call| async move {
    ///     Ok(call.run().await?.with_meta("com.example/region", "eu"))
    /// });
    /// let output = TestClient::new(server).call("rest", json!({})).await?;
    /// assert_eq!(output.meta("com.example/region").unwrap(), "eu");
    /// # Ok(()) }
    /// ```
    pub fn middleware(mut self, middleware: impl Middleware) -> Self {
        self.group.layers.push(layer(middleware));
        self
    }

    /// Says what becomes of an internal error that has an `E` anywhere in its cause chain.
    ///
    /// Return `Some(Error::tool(...))` for a failure that the model can act on, and `None` for one
    /// that stays internal. An error is mapped as it leaves a handler or a middleware, before the
    /// next one sees it. Maps are tried in the order that they were added, and the first `Some` wins.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use std::io;
    ///
    /// /// Read a file.
    /// #[tool(read_only)]
    /// fn read(name: String) -> io::Result<String> {
    ///     std::fs::read_to_string(name)
    /// }
    ///
    /// let server = server!().tool(read).map_error(|error: &io::Error| {
    ///     (error.kind() == io::ErrorKind::NotFound).then(|| Error::tool("There is no such file."))
    /// });
    /// let output = TestClient::new(server).call("read", json!({"name": "absent"})).await?;
    /// assert_eq!(output.text(), "There is no such file.");
    /// # Ok(()) }
    /// ```
    pub fn map_error<E: std::error::Error + 'static>(
        mut self,
        map: impl Fn(&E) -> Option<Error> + Send + Sync + 'static,
    ) -> Self {
        let maps = &mut self.group.error_maps;
        maps.push(Arc::new(move |cause| map(cause.downcast_ref()?)));
        self
    }

    /// Hides this builder's entries, merged and mounted ones too, wherever `rule` says no.
    ///
    /// A caller cannot tell what is hidden from what does not exist. Every rule that covers an entry
    /// must agree, and one that panics says no. Rules run for each request and each notification, so
    /// keep them quick.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::{Caller, Entry};
    ///
    /// /// Erase everything.
    /// #[tool(destructive)]
    /// async fn erase() {}
    ///
    /// let is_admin = |ctx: &Ctx| ctx.caller().is_some_and(|caller| caller.has_scope("admin"));
    /// let server = server!()
    ///     .tool(erase)
    ///     .visible(move |ctx: &Ctx, entry: &Entry| entry.is_read_only() || is_admin(ctx));
    ///
    /// let guest = TestClient::builder().caller(Caller::new("guest")).connect(server);
    /// assert!(guest.call("erase", json!({})).await.unwrap_err().message().starts_with("Unknown tool"));
    /// # Ok(()) }
    /// ```
    pub fn visible(
        mut self,
        rule: impl Fn(&Ctx, &Entry<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.group.rules.push(Box::new(rule));
        self
    }

    /// Starts background work on the serving runtime. It never keeps the server from ending.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use std::time::Duration;
    /// use toolwright::tokio::time::sleep;
    ///
    /// let server = server!().on_start(|server| async move {
    ///     loop {
    ///         sleep(Duration::from_secs(60)).await;
    ///         server.resources().updated("clock://minute");
    ///     }
    /// });
    /// ```
    pub fn on_start<F>(mut self, work: impl FnOnce(Server) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.starters
            .push(Box::new(|server| Box::pin(work(server))));
        self
    }

    /// Makes the server.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Count the visits.
    /// #[tool]
    /// async fn visits(count: State<u32>) -> u32 {
    ///     *count
    /// }
    ///
    /// let error = server!().tool(visits).page_size(0).build().unwrap_err();
    /// assert_eq!(error.problems().count(), 2);
    /// ```
    ///
    /// # Errors
    /// With every problem at once: a name or URI that is illegal or taken, a state that is missing
    /// or given twice, a schema that cannot be enforced, an app that nobody added, a setting out of
    /// its range.
    pub fn build(mut self) -> Result<Server, BuildError> {
        let problems = std::mem::take(&mut self.problems);
        let mut additions = std::mem::take(&mut self.additions);
        additions.extend(self.last_addition.take());
        // Last, since a page may be added after its tool.
        additions.push(Box::new(super::apps::check_links));
        let server = self.without_entries();
        add_all(&server, additions, problems).map(|()| server)
    }

    pub(crate) fn without_entries(self) -> Server {
        let inner = Inner {
            identity: Identity::new(self.info, self.instructions),
            slots: super::slots::Slots::new(self.settings.limits),
            settings: self.settings,
            has_rules: (!self.group.rules.is_empty()).into(),
            group: self.group,
            signer: self.signer,
            tools: Default::default(),
            resources: Default::default(),
            templates: Default::default(),
            prompts: Default::default(),
            added_methods: Default::default(),
            tasks: Default::default(),
            batched_bytes: Default::default(),
            watchers: Default::default(),
            relay: Default::default(),
            mounts: Default::default(),
            starters: Mutex::new(self.starters),
        };
        Server {
            inner: Arc::new(inner),
            merged: None,
        }
    }

    /// Not generic, so that it is compiled once and not for each tool.
    fn with_tool(self, tool: crate::Tool) -> Self {
        self.with(Box::new(|server| server.tools().insert(tool).map(drop)))
    }

    pub(crate) fn with(mut self, addition: Addition) -> Self {
        self.additions.push(addition);
        self
    }
}

/// Makes every addition, and reports their problems after the earlier `problems`.
fn add_all(
    server: &Server,
    additions: Vec<Addition>,
    mut problems: Vec<String>,
) -> Result<(), BuildError> {
    for error in additions.into_iter().filter_map(|add| add(server).err()) {
        problems.extend(error.problems().map(str::to_owned));
    }
    BuildError::unless_empty(problems)
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.info["name"].as_str().unwrap_or_default();
        formatter.debug_tuple("ServerBuilder").field(&name).finish()
    }
}
