//! Making a tool without the macro.

use std::fmt;

use schemars::JsonSchema;
use schemars::generate::Contract;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{IntoToolOutput, Tool, ToolOutput, name_problem};
use crate::apps;
use crate::arguments::{Means, Reader};
use crate::ctx::Ctx;
use crate::definition::{self, Definition, Handler, builder_setters};
use crate::error::Result;
use crate::protocol::headers::mirrored_arguments;
use crate::schema::{self, Describe};
use crate::server::apps::{LINKED, Linked, has_apps};
use crate::sync::BoxFuture;

/// Describes a tool, and ends with its handler. Whatever is wrong is reported when it is added.
///
/// ```
/// # use toolwright::{prelude::*, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::NoArguments;
///
/// let version = Tool::builder("version")
///     .description("Give the version.")
///     .read_only()
///     .handler(|_, _: NoArguments| async { Ok("1.2") });
///
/// let client = TestClient::new(server!().tool(version));
/// assert_eq!(client.tools().await?[0]["annotations"]["readOnlyHint"], true);
/// # Ok(()) }
/// ```
#[must_use = "finish the tool with `handler`"]
pub struct ToolBuilder {
    pub(crate) definition: Definition,
    scopes: Vec<String>,
    is_strict: bool,
    means: Means,
    linked: Option<&'static Linked>,
    shown_to: Option<fn(&Ctx) -> bool>,
}

impl ToolBuilder {
    pub(crate) fn new(name: String, means: Means) -> Self {
        Self {
            definition: Definition::named(name),
            scopes: Vec::new(),
            is_strict: false,
            means,
            linked: None,
            shown_to: None,
        }
    }

    builder_setters!();

    /// Hints that the tool changes nothing, so that hosts may run it without asking.
    pub fn read_only(self) -> Self {
        self.hint("readOnlyHint", true)
    }

    /// Hints that the tool may delete or overwrite.
    pub fn destructive(self) -> Self {
        self.hint("destructiveHint", true)
    }

    /// Hints that the tool writes, but only ever adds.
    pub fn additive(self) -> Self {
        self.hint("destructiveHint", false)
    }

    /// Hints that repeating a call changes nothing more.
    pub fn idempotent(self) -> Self {
        self.hint("idempotentHint", true)
    }

    /// Hints that the tool reaches nothing outside its own data.
    pub fn closed_world(self) -> Self {
        self.hint("openWorldHint", false)
    }

    /// Takes arguments only exactly as the schema has them, and refuses unknown keys.
    pub fn strict(mut self) -> Self {
        self.is_strict = true;
        self
    }

    /// Requires OAuth scopes, separated by spaces, of callers over HTTP.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::{Caller, NoArguments};
    ///
    /// let purge = Tool::builder("purge")
    ///     .description("Delete everything.")
    ///     .scope("notes:write")
    ///     .handler(|_, _: NoArguments| async { Ok(()) });
    ///
    /// let reader = Caller::new("ann").with_scopes(["notes:read"]);
    /// let client = TestClient::builder().caller(reader).connect(server!().tool(purge));
    /// assert!(client.call("purge", json!({})).await.is_err());
    /// # Ok(()) }
    /// ```
    pub fn scope(mut self, scopes: &str) -> Self {
        let is_legal =
            |byte: u8| byte == b' ' || byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
        if scopes.trim().is_empty() || !scopes.bytes().all(is_legal) {
            self.definition
                .problems
                .push(format!("{scopes:?} is not a list of OAuth scopes"));
        }
        self.scopes
            .extend(scopes.split_whitespace().map(str::to_owned));
        self
    }

    /// Has hosts show the result on the page of an [`App`](crate::App).
    ///
    /// ```
    /// let chart = toolwright::Tool::builder("sales").app("ui://sales/chart");
    /// ```
    pub fn app(mut self, uri: &str) -> Self {
        apps::set_link(&mut self.definition.listing, uri);
        self.linked = Some(&LINKED);
        self
    }

    /// Keeps the tool from the model, for the server's pages to call.
    ///
    /// A host without apps would show it to its model, so there the tool does not exist.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::NoArguments;
    ///
    /// let refresh = Tool::builder("refresh")
    ///     .description("Give the chart new figures.")
    ///     .app_only()
    ///     .handler(|_, _: NoArguments| async { Ok(7) });
    /// assert!(TestClient::new(server!().tool(refresh)).tools().await?.is_empty());
    /// # Ok(()) }
    /// ```
    pub fn app_only(mut self) -> Self {
        self.definition.listing["_meta"]["ui"]["visibility"] = ["app"][..].into();
        self.shown_to = Some(has_apps);
        self
    }

    /// Publishes a hand-written output schema, untouched, instead of the return type's.
    ///
    /// Results are not checked against it.
    pub fn output_schema(mut self, schema: Value) -> Self {
        self.publish("outputSchema", schema);
        self
    }

    /// Finishes with a handler whose arguments are the fields of `A`.
    ///
    /// Use [`NoArguments`](crate::NoArguments) for a tool that takes none.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// #[toolwright::data(input)]
    /// struct Square { side: u8 }
    ///
    /// let area = Tool::builder("area")
    ///     .description("Give the area of a square.")
    ///     .handler(|_, Square { side }| async move { Ok(u32::from(side).pow(2)) });
    ///
    /// let client = TestClient::new(server!().tool(area));
    /// assert_eq!(client.call("area", json!({"side": 3})).await?.text(), "9");
    /// # Ok(()) }
    /// ```
    pub fn handler<A, F, T, Shape>(
        mut self,
        handler: impl Fn(Ctx, A) -> F + Send + Sync + 'static,
    ) -> Tool
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<T>> + Send + 'static,
        T: IntoToolOutput<Shape>,
    {
        let reader = self.describe_input(schema::describe::<A>());
        self.run(reader, handler)
    }

    /// Finishes with a hand-written input schema, which is published untouched and enforced.
    ///
    /// `A` is what the checked arguments are read into, often a `serde_json::Value`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::serde_json::Value;
    ///
    /// let schema = json!({"type": "object", "properties": {"code": {"pattern": "^[A-Z]{3}$"}}});
    /// let echo = Tool::builder("echo")
    ///     .description("Return the arguments.")
    ///     .handler_with_schema(schema, |_, arguments: Value| async { Ok(arguments) });
    ///
    /// let client = TestClient::new(server!().tool(echo));
    /// assert!(client.call("echo", json!({"code": "euro"})).await?.is_error());
    /// # Ok(()) }
    /// ```
    pub fn handler_with_schema<A, F, T, Shape>(
        mut self,
        schema: Value,
        handler: impl Fn(Ctx, A) -> F + Send + Sync + 'static,
    ) -> Tool
    where
        A: DeserializeOwned,
        F: Future<Output = Result<T>> + Send + 'static,
        T: IntoToolOutput<Shape>,
    {
        let reader = self
            .definition
            .accept(Reader::hand_written(&schema, self.is_strict));
        self.publish("inputSchema", schema);
        self.run(reader, handler)
    }

    fn run<A, F, T, Shape>(
        mut self,
        reader: Option<Reader>,
        handler: impl Fn(Ctx, A) -> F + Send + Sync + 'static,
    ) -> Tool
    where
        A: DeserializeOwned,
        F: Future<Output = Result<T>> + Send + 'static,
        T: IntoToolOutput<Shape>,
    {
        let is_wrapped = T::describe().is_some_and(|describe| self.describe_output(describe));
        let starts_task = self
            .definition
            .task
            .is_some_and(|task| !task.starts_by_hand);
        self.finish(definition::handler(reader, move |ctx, arguments| {
            let starter = starts_task.then(|| ctx.clone());
            as_task(starter, into_output(handler(ctx, arguments), is_wrapped))
        }))
    }

    /// Publishes the schema of the arguments, and gives their reader.
    fn describe_input(&mut self, describe: Describe) -> Option<Reader> {
        let (schema, reader) = self
            .definition
            .arguments(describe, self.is_strict, self.means);
        self.definition.listing["inputSchema"] = schema;
        reader
    }

    /// Publishes the return type's schema. Returns whether results need wrapping to fit it.
    fn describe_output(&mut self, describe: Describe) -> bool {
        let exact = schema::exact(describe, Contract::Serialize);
        if exact["title"]
            .as_str()
            .is_some_and(|name| name.contains("Result_of_"))
        {
            let problem = "its value holds a `Result`, whose error would be sent as a success: \
                           return one `Result`, outermost";
            self.definition.problems.push(problem.into());
        }
        let output = schema::output(&exact);
        if self.definition.listing.get("outputSchema").is_none() {
            self.definition.listing["outputSchema"] = output.schema;
        }
        output.wrapped
    }

    fn finish(self, handler: Handler<ToolOutput>) -> Tool {
        let Self {
            mut definition,
            scopes,
            linked,
            shown_to,
            ..
        } = self;
        definition.problems.extend(name_problem(definition.name()));
        let Definition {
            listing, problems, ..
        } = &mut definition;
        if listing["description"]
            .as_str()
            .is_none_or(|text| text.trim().is_empty())
        {
            problems.push("needs a description: some hosts refuse a tool without one".into());
        }
        let hints = &listing["annotations"];
        if hints["readOnlyHint"] == true && hints["destructiveHint"] == true {
            problems.push("cannot be both `read_only` and `destructive`".into());
        }
        let mirrored = mirrored_arguments(&listing["inputSchema"]);
        let mirrored = mirrored
            .map_err(|problem| problems.push(problem))
            .unwrap_or_default();
        Tool {
            definition,
            scopes,
            mirrored,
            home: None,
            linked,
            shown_to,
            layers: Vec::new(),
            handler,
        }
    }

    fn publish(&mut self, key: &str, schema: Value) {
        if schema["type"] != "object" {
            self.definition
                .problems
                .push(format!(r#"its `{key}` needs `"type": "object"`"#));
        }
        self.definition.listing[key] = schema;
    }

    fn hint(mut self, key: &str, value: bool) -> Self {
        self.definition.listing["annotations"][key] = value.into();
        self
    }
}

/// A function of its own, so that all tools under `#[tool]` with one return type share it.
fn into_output<T: IntoToolOutput<Shape>, Shape>(
    running: impl Future<Output = Result<T>> + Send + 'static,
    is_wrapped: bool,
) -> BoxFuture<Result<ToolOutput>> {
    Box::pin(async move { running.await?.into_output(is_wrapped) })
}

/// Polls `running` only once the call of `starter`, if there is one, has become a task.
fn as_task(
    starter: Option<Ctx>,
    running: BoxFuture<Result<ToolOutput>>,
) -> BoxFuture<Result<ToolOutput>> {
    let Some(ctx) = starter else { return running };
    Box::pin(async move {
        ctx.sink.start_task().await?;
        running.await
    })
}

impl fmt::Debug for ToolBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("ToolBuilder")
            .field(&self.definition.name())
            .finish()
    }
}
