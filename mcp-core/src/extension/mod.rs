//! Extensions of the protocol: a capability, and methods with typed params.

mod served;
mod skill;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::arguments::Means;
use crate::ctx::Ctx;
use crate::definition::{self, Definition};
use crate::error::{BuildError, Result};
use crate::methods::{self, Added};
use crate::protocol::{is_extension_id, is_reserved_method};
use crate::schema;
use crate::server::{Server, ServerBuilder};
use crate::values::finite;
use served::{Method, Served};
pub use skill::IntoSkill;

/// An extension of the protocol: a capability that the server declares, and its methods.
///
/// A method answers any client, whether or not it declared the extension. It runs as a tool does,
/// with a [`Ctx`], within the server's limits, until it ends or is cancelled.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::ProtocolExtension;
///
/// #[toolwright::data]
/// struct Rebuild { folder: String }
///
/// let index = ProtocolExtension::new("com.example/index")
///     .settings(json!({"incremental": true}))
///     .method("index/rebuild", |_, params: Rebuild| async move {
///         Ok(json!({"folder": params.folder, "files": 3}))
///     });
///
/// let client = TestClient::new(server!().extension(index));
/// assert_eq!(client.request("index/rebuild", json!({"folder": "docs"})).await?["files"], 3);
/// assert_eq!(client.request("index/rebuild", json!({})).await.unwrap_err().code(), -32602);
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "an extension does nothing until it is added to a server"]
pub struct ProtocolExtension {
    id: String,
    settings: Value,
    methods: Vec<Arc<Method>>,
    is_always_visible: bool,
}

impl ProtocolExtension {
    /// Starts an extension. Its identifier has a vendor's prefix, as in `com.example/index`.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            settings: json!({}),
            methods: Vec::new(),
            is_always_visible: false,
        }
    }

    /// Sets the object that stands under the identifier in the server's capabilities.
    pub fn settings(mut self, settings: Value) -> Self {
        self.settings = settings;
        self
    }

    /// Adds a method whose params are the fields of `P`, and whose result is the fields of `T`.
    ///
    /// Params are checked as a tool's arguments are. Those that do not fit are refused with -32602,
    /// which is also what [`Error::tool`](crate::Error::tool) becomes. Return `()` for an empty result.
    pub fn method<P, F, T>(
        self,
        name: &str,
        handler: impl Fn(Ctx, P) -> F + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<T>> + Send + 'static,
        T: Serialize,
    {
        self.with(name, None, handler)
    }

    /// Adds a method that gives a list under the member `key`, as `tools/list` does under `tools`.
    ///
    /// The handler returns every item. The server cuts them into pages by its
    /// [`page_size`](ServerBuilder::page_size), and adds the cache hints.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::{NoArguments, ProtocolExtension};
    ///
    /// let index = ProtocolExtension::new("com.example/index")
    ///     .list("index/list", "files", |_, _: NoArguments| async { Ok(vec!["a.md", "b.md"]) });
    ///
    /// let client = TestClient::new(server!().extension(index).page_size(1));
    /// assert_eq!(client.request("index/list", json!({})).await?["files"], json!(["a.md"]));
    /// # Ok(()) }
    /// ```
    pub fn list<P, F, T>(
        self,
        name: &str,
        key: &'static str,
        handler: impl Fn(Ctx, P) -> F + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<Vec<T>>> + Send + 'static,
        T: Serialize,
    {
        self.with(name, Some(key), handler)
    }

    /// Keeps [`visible`](ServerBuilder::visible) from hiding the methods, since they only tell each
    /// caller of [what that caller may see](crate::Resources::visible_to).
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::{NoArguments, ProtocolExtension};
    ///
    /// let maps = ProtocolExtension::new("com.example/maps").always_visible().list(
    ///     "maps/list",
    ///     "maps",
    ///     |ctx, _: NoArguments| async move { Ok(ctx.resources().visible_to(&ctx, "map://")) },
    /// );
    ///
    /// let client = TestClient::new(server!().extension(maps).visible(|_, _| false));
    /// assert_eq!(client.request("maps/list", json!({})).await?["maps"], json!([]));
    /// # Ok(()) }
    /// ```
    pub fn always_visible(mut self) -> Self {
        self.is_always_visible = true;
        self
    }

    fn with<P, F, T>(
        mut self,
        name: &str,
        list: Option<&'static str>,
        handler: impl Fn(Ctx, P) -> F + Send + Sync + 'static,
    ) -> Self
    where
        P: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<T>> + Send + 'static,
        T: Serialize,
    {
        let mut definition = Definition::named(name.into());
        let (_, reader) = definition.arguments(schema::describe::<P>(), false, Means::ALL);
        let handler = definition::handler(reader, move |ctx, params| {
            let running = handler(ctx, params);
            Box::pin(async move { Ok(finite::to_json(&running.await?)?.parse()?) })
        });
        self.methods.push(Arc::new(Method {
            definition,
            list,
            handler,
        }));
        self
    }

    fn add_to(self, server: &Server) -> Result<(), BuildError> {
        let (id, mut problems) = (&self.id, Vec::new());
        if !is_extension_id(id) {
            problems.push("an identifier is a prefix and a name, as in `com.example/index`".into());
        }
        if !self.settings.is_object() {
            problems.push("its settings must be a JSON object".into());
        }
        if !server.inner.identity.declare_extension(id, &self.settings) {
            problems.push("is on the server already, with other settings".into());
        }
        for method in &self.methods {
            let name = method.definition.name();
            let mut own = method.definition.problems.clone();
            own.extend(self.register(method, server).err());
            problems.extend((own.iter()).map(|problem| format!("method `{name}`: {problem}")));
        }
        let named = |problem| format!("extension `{id}`: {problem}");
        BuildError::unless_empty(problems.iter().map(named).collect())
    }

    fn register(&self, method: &Arc<Method>, server: &Server) -> Result<(), String> {
        let name = method.definition.name();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("needs a name of visible ASCII characters, which fits in a header".into());
        }
        if methods::built_in(name).is_some() || is_reserved_method(name) {
            return Err("belongs to the protocol".into());
        }
        let served = Served {
            method: Arc::clone(method),
            merged: server.merged.clone(),
            is_always_visible: self.is_always_visible,
        };
        let added = Added {
            owner: self.id.clone(),
            only_in: None,
            method: Box::new(served),
        };
        methods::add(server, name, added).or_else(|other| {
            // The methods of a clone are the very same.
            match (&*other.method as &dyn Any).downcast_ref::<Served>() {
                Some(served) if Arc::ptr_eq(&served.method, method) => Ok(()),
                _ => Err(format!("belongs to the extension `{}`", other.owner)),
            }
        })
    }
}

impl ServerBuilder {
    /// Declares an extension of the protocol, and serves its methods. See [`ProtocolExtension`].
    ///
    /// Adding a clone of it again changes nothing, so a library may add its extension with each part
    /// that needs it.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use toolwright::{NoArguments, ProtocolExtension};
    ///
    /// let taken = ProtocolExtension::new("com.example/health")
    ///     .method("ping", |_, _: NoArguments| async { Ok(()) });
    /// let error = server!().extension(taken).build().unwrap_err();
    /// assert!(error.to_string().ends_with("method `ping`: belongs to the protocol"));
    /// ```
    pub fn extension(self, extension: ProtocolExtension) -> Self {
        self.with(Box::new(|server| extension.add_to(server)))
    }
}

impl fmt::Debug for ProtocolExtension {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("ProtocolExtension")
            .field(&self.id)
            .finish()
    }
}
