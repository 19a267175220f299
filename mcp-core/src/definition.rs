//! What tools, resources and prompts have in common.

use std::panic::{RefUnwindSafe, UnwindSafe};

use schemars::generate::Contract;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::arguments::{Faults, Means, Reader};
use crate::ctx::Ctx;
use crate::error::{Error, Result};
use crate::schema::{self, Describe};
use crate::server::TaskSupport;
use crate::server::group::Merged;
use crate::state::{StateType, States};
use crate::sync::BoxFuture;
use crate::text::clip;
use crate::values::{Entry, EntryKind};

/// Runs an author's function on the request that the `Ctx` stands for.
pub(crate) type Handler<T> = Box<dyn Fn(Ctx) -> BoxFuture<Result<T>> + Send + Sync>;

/// The published description of a table entry, and what must hold before it is added.
#[derive(Clone)]
pub(crate) struct Definition {
    /// The entry as the newest revision lists it.
    pub(crate) listing: Value,
    pub(crate) needs: Vec<StateType>,
    /// The merged builder that it came from, once it is on a server.
    pub(crate) merged: Merged,
    pub(crate) task: Option<TaskSupport>,
    /// Whether it belongs to a setting, which a server that mounts this one has for itself.
    pub(crate) stays_at_home: bool,
    /// Faults found while it was made, kept so that `build()` can report them all at once.
    pub(crate) problems: Vec<String>,
}

// The builders hold one and have these traits. It joins a group only after it has left them.
impl UnwindSafe for Definition {}
impl RefUnwindSafe for Definition {}

impl Definition {
    pub(crate) fn named(name: String) -> Self {
        Self {
            listing: json!({"name": name}),
            needs: Vec::new(),
            merged: None,
            task: None,
            stays_at_home: false,
            problems: Vec::new(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.listing["name"].as_str().unwrap_or_default()
    }

    pub(crate) fn entry(&self, kind: EntryKind) -> Entry<'_> {
        Entry {
            kind,
            listing: &self.listing,
            scopes: &[],
            uri: None,
            variables: &Value::Null,
        }
    }

    /// Every reason why a server with these states cannot take the entry.
    pub(crate) fn check(&self, states: &States) -> Vec<String> {
        let missing = self.needs.iter().filter(|&&need| !states.contains(need));
        self.problems
            .iter()
            .cloned()
            .chain(missing.map(|need| need.missing()))
            .collect()
    }

    /// The published schema of a type of arguments, and their reader unless a problem was noted.
    pub(crate) fn arguments(
        &mut self,
        describe: Describe,
        strict: bool,
        means: Means,
    ) -> (Value, Option<Reader>) {
        let mut exact = schema::exact(describe, Contract::Deserialize);
        self.problems.extend((means.apply_limits)(&mut exact));
        let published = (means.publish)(&exact).map_err(|problem| self.problems.push(problem));
        (
            published.unwrap_or_default(),
            self.accept(Reader::generated(&exact, strict, means)),
        )
    }

    /// schemars and serde both compile a flattened number, text or list, and then every call fails.
    pub(crate) fn check_flattened(&mut self, describe: Describe) {
        let exact = schema::exact(describe, Contract::Deserialize);
        let kind = exact["type"].get(0).unwrap_or(&exact["type"]).as_str();
        if let Some(kind) = kind.filter(|&kind| kind != "object" && exact.get("enum").is_none()) {
            self.problems.push(format!(
                "`flatten` is for a struct or a map, not a value of type {kind}: remove it"
            ));
        }
    }

    pub(crate) fn accept(&mut self, reader: Result<Reader, Vec<String>>) -> Option<Reader> {
        reader
            .map_err(|problems| self.problems.extend(problems))
            .ok()
    }
}

/// A handler that reads the arguments, then runs `run` on them.
pub(crate) fn handler<A, T>(
    reader: Option<Reader>,
    run: impl Fn(Ctx, A) -> BoxFuture<Result<T>> + Send + Sync + 'static,
) -> Handler<T>
where
    A: DeserializeOwned,
    T: Send + 'static,
{
    // This is compiled for each function of a server, so all that can be is left to others.
    let Some(reader) = reader else {
        return unusable();
    };
    Box::new(move |ctx| match reader.read(ctx.raw_arguments()) {
        Ok(arguments) => run(ctx, arguments),
        Err(faults) => refusal(ctx, faults),
    })
}

fn refusal<T: Send + 'static>(ctx: Ctx, faults: Faults) -> BoxFuture<Result<T>> {
    let target = clip(ctx.target(), 200);
    let error = Error::tool(format_args!("Invalid arguments for {target}:\n{faults}"));
    Box::pin(std::future::ready(Err(error)))
}

/// The handler of an entry whose schema has a problem, and which no server takes.
fn unusable<T: Send + 'static>() -> Handler<T> {
    Box::new(|_| {
        Box::pin(std::future::ready(Err(Error::internal(
            "it has no usable schema",
        ))))
    })
}

/// The arguments of a handler that takes none.
///
/// ```
/// use toolwright::{NoArguments, Tool};
///
/// let version = Tool::builder("version")
///     .description("The version of this server.")
///     .handler(|_, _: NoArguments| async { Ok("1.2.0") });
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct NoArguments;

impl<'de> serde::Deserialize<'de> for NoArguments {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        serde::de::IgnoredAny::deserialize(input).map(|_| Self)
    }
}

impl schemars::JsonSchema for NoArguments {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "NoArguments".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "object", "properties": {}})
    }
}

/// The setters that the builders of tools, resources and prompts share.
macro_rules! builder_setters {
    () => {
        /// Sets the name that people see.
        pub fn title(mut self, title: impl Into<String>) -> Self {
            self.definition.listing["title"] = title.into().into();
            self
        }

        /// Says what it is for. This is what a model chooses by.
        pub fn description(mut self, description: impl Into<String>) -> Self {
            self.definition.listing["description"] = description.into().into();
            self
        }

        /// Declares that the handler calls [`Ctx::state`](crate::Ctx::state) for a `T`, so that a
        /// server without one is refused when this is added, not when it is called.
        pub fn needs_state<T: ?Sized + Send + Sync + 'static>(mut self) -> Self {
            self.definition
                .needs
                .push(crate::state::StateType::of::<T>());
            self
        }

        /// Declares that the fields of `T` are among the arguments, to refuse a type with none.
        #[doc(hidden)]
        pub fn flattens<T: schemars::JsonSchema>(mut self) -> Self {
            self.definition
                .check_flattened(crate::schema::describe::<T>());
            self
        }
    };
}
pub(crate) use builder_setters;

/// The setters that finished tools, resources and prompts share.
macro_rules! listing_setters {
    () => {
        /// Adds an icon.
        pub fn icon(mut self, icon: crate::Icon) -> Self {
            icon.add_to(&mut self.definition.listing);
            self
        }

        /// Sets a key of the listing's `_meta`, such as `com.example/team`.
        pub fn meta(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
            self.definition.listing["_meta"][key] = value.into();
            self
        }
    };
}
pub(crate) use listing_setters;
