//! Prompts: message templates that a user picks.

use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::arguments::Keys;
use crate::arguments::Means;
use crate::completion::{Completers, Partial};
use crate::ctx::Ctx;
use crate::definition::{self, Definition, Handler, builder_setters, listing_setters};
use crate::error::Result;
use crate::schema;
use crate::server::group::{Merged, handler_within};
use crate::values::{IntoMessages, PromptMessage};

/// One entry of a server's prompt table. `#[prompt]` makes one, and so does [`Prompt::builder`].
///
/// ```
/// # use toolwright::prelude::*;
/// #[prompt]
/// async fn greet() -> &'static str {
///     "Say hello."
/// }
///
/// server!().prompt(greet.into_prompt().meta("com.example/team", "sales")).build()?;
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a prompt does nothing until it is added to a server"]
pub struct Prompt {
    pub(crate) definition: Definition,
    pub(crate) completers: Completers,
    pub(crate) handler: Handler<Vec<PromptMessage>>,
}

impl Prompt {
    /// Starts a prompt that is made at run time.
    pub fn builder(name: impl Into<String>) -> PromptBuilder {
        PromptBuilder {
            definition: Definition::named(name.into()),
        }
    }

    /// Suggests values for an argument. Enums and booleans have suggestions without this.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// #[prompt]
    /// async fn checkout(branch: String) -> String {
    ///     format!("Check out {branch}.")
    /// }
    ///
    /// let prompt = checkout.into_prompt().complete("branch", |_, _| async { Ok(vec!["main".into()]) });
    /// let client = TestClient::new(server!().prompt(prompt));
    /// assert_eq!(client.complete("checkout", "branch", "").await?, ["main"]);
    /// # Ok(()) }
    /// ```
    pub fn complete<F>(
        mut self,
        argument: &str,
        suggest: impl Fn(Ctx, Partial) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<String>>> + Send + 'static,
    {
        self.definition
            .problems
            .extend(self.completers.set(argument, suggest).err());
        self
    }

    listing_setters!();

    /// This prompt as an entry of a group.
    pub(crate) fn within(mut self, merged: &Merged) -> Self {
        self.definition.merged = merged.clone();
        self.completers = self.completers.within(merged);
        self.handler = handler_within(merged, self.handler);
        self
    }
}

impl fmt::Debug for Prompt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Prompt")
            .field(&self.definition.name())
            .finish()
    }
}

/// Describes a prompt, and ends with its handler.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::Prompt;
///
/// #[toolwright::data(input)]
/// struct Topic { topic: String }
///
/// let explain = Prompt::builder("explain")
///     .handler(|_, Topic { topic }| async move { Ok(format!("Explain {topic}.")) });
///
/// let client = TestClient::new(server!().prompt(explain));
/// let messages = client.prompt("explain", json!({"topic": "tides"})).await?;
/// assert_eq!(messages, [PromptMessage::user("Explain tides.")]);
/// # Ok(()) }
/// ```
#[must_use = "finish the prompt with `handler`"]
pub struct PromptBuilder {
    definition: Definition,
}

impl PromptBuilder {
    builder_setters!();

    /// Finishes with a handler whose arguments are the fields of `A`, read from their text.
    pub fn handler<A, F, T>(self, handler: impl Fn(Ctx, A) -> F + Send + Sync + 'static) -> Prompt
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<T>> + Send + 'static,
        T: IntoMessages,
    {
        let mut definition = self.definition;
        let (schema, reader) = definition.arguments(schema::describe::<A>(), false, Means::ALL);
        definition.listing["arguments"] =
            listed_arguments(&schema, Keys::of::<A>().names.unwrap_or_default());
        if definition.name().trim().is_empty() {
            definition.problems.push("needs a name".into());
        }
        let handler = definition::handler(reader, move |ctx, arguments| {
            let running = handler(ctx, arguments);
            Box::pin(async move { Ok(running.await?.into_messages()) })
        });
        Prompt {
            definition,
            completers: Completers::of_schema(&schema),
            handler,
        }
    }
}

impl fmt::Debug for PromptBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("PromptBuilder")
            .field(&self.definition.name())
            .finish()
    }
}

/// Hosts fill arguments in by position, so they are listed as declared, the required ones first.
fn listed_arguments(schema: &Value, declared: &[&str]) -> Value {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let is_required = |name: &str| required.iter().any(|key| key == name);
    let mut properties: Vec<_> = schema
        .as_object()
        .into_iter()
        .flat_map(schema::walk::properties)
        .collect();
    properties.sort_by_key(|(name, _)| {
        (
            !is_required(name),
            declared.iter().position(|key| key == name),
        )
    });
    let listed = properties.into_iter().map(|(name, property)| {
        let mut argument = json!({"name": name, "required": is_required(name)});
        if let Some(description) = property.get("description") {
            argument["description"] = description.clone();
        }
        argument
    });
    listed.collect()
}
