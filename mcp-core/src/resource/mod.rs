//! Resources: data that a client reads by URI.

mod app;
mod part;
mod returned;
mod template;
mod variables;

use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use app::{App, AppPermission};
pub use returned::IntoResourceContents;
pub(crate) use template::{MAX_URI_BYTES, Template};
use variables::Variables;

use crate::arguments::Means;
use crate::arguments::Reader;
use crate::completion::{Completers, Partial};
use crate::ctx::Ctx;
use crate::definition::{self, Definition, Handler, builder_setters, listing_setters};
use crate::error::Result;
use crate::schema;
use crate::server::group::{Merged, handler_within};
use crate::server::{Listed as _, rules_allow};
use crate::values::Entry;
use crate::values::{Cache, ResourceContents, ResourceLink};

type Audience = Box<dyn Fn(&Ctx) -> bool + Send + Sync>;

/// A fixed resource or a template. `#[resource]` makes one, and so does [`Resource::builder`].
///
/// ```
/// # use toolwright::prelude::*;
/// /// A map of the city.
/// #[resource(uri = "map://city")]
/// async fn map() -> Vec<u8> {
///     Vec::new()
/// }
///
/// server!().resource(map.into_resource().meta("com.example/team", "maps")).build()?;
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a resource does nothing until it is added to a server"]
pub struct Resource {
    pub(crate) definition: Definition,
    pub(crate) uri: String,
    /// Absent for a fixed URI.
    pub(crate) template: Option<Box<dyn Variables>>,
    pub(crate) cache: Cache,
    pub(crate) completers: Completers,
    pub(crate) lister: Option<Handler<Vec<ResourceLink>>>,
    /// Whom it is for, besides what the rules of its own group say.
    shown_to: Option<Audience>,
    /// No contents means not found.
    pub(crate) handler: Handler<Vec<ResourceContents>>,
}

impl Resource {
    /// Starts a resource at a fixed URI, or at a template such as `note://{id}`.
    ///
    /// `{name}` matches within one path segment, `{+name}` across segments, and a closing
    /// `{?a,b}` matches optional query parameters. In a `file:` template, a value that would lead
    /// out of its folder does not match.
    pub fn builder(uri: impl Into<String>, name: impl Into<String>) -> ResourceBuilder {
        ResourceBuilder {
            definition: Definition::named(name.into()),
            uri: uri.into(),
        }
    }

    /// Lets clients cache what they read.
    pub fn cache(mut self, cache: Cache) -> Self {
        self.cache = cache;
        self
    }

    /// Lists the resources behind a template, each time that a client asks for the list.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::ResourceLink;
    ///
    /// #[resource(uri = "day://{name}")]
    /// async fn day(name: String) -> String {
    ///     name
    /// }
    ///
    /// let today = || ResourceLink::new("day://today", "Today");
    /// let days = day.into_resource().list(move |_| async move { Ok(vec![today()]) });
    /// let client = TestClient::new(server!().resource(days));
    /// assert_eq!(client.resources().await?[0]["uri"], "day://today");
    /// # Ok(()) }
    /// ```
    pub fn list<F>(mut self, list: impl Fn(Ctx) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<ResourceLink>>> + Send + 'static,
    {
        if self.template.is_none() {
            self.definition
                .problems
                .push("has a fixed URI, which is listed without `list`".into());
        }
        self.lister = Some(Box::new(move |ctx| Box::pin(list(ctx))));
        self
    }

    /// Suggests values for a variable. Enums and booleans have suggestions without this.
    pub fn complete<F>(
        mut self,
        variable: &str,
        suggest: impl Fn(Ctx, Partial) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<String>>> + Send + 'static,
    {
        self.definition
            .problems
            .extend(self.completers.set(variable, suggest).err());
        self
    }

    listing_setters!();

    /// This resource as an entry of a group.
    pub(crate) fn within(mut self, merged: &Merged) -> Self {
        self.definition.merged = merged.clone();
        self.completers = self.completers.within(merged);
        self.lister = self.lister.map(|lister| handler_within(merged, lister));
        self.handler = handler_within(merged, self.handler);
        self
    }

    /// The variables of `uri`, as an object of strings, if this serves it.
    pub(crate) fn variables(&self, uri: &str) -> Option<Value> {
        match &self.template {
            Some(template) => template.find_in(uri),
            None => (self.uri == uri).then(|| json!({})),
        }
    }

    pub(crate) fn is_visible_at(&self, viewer: &Ctx, uri: Option<&str>, variables: &Value) -> bool {
        let variables = (self.template.as_ref()).map_or(Value::Null, |it| it.as_read(variables));
        self.is_visible_as(
            viewer,
            &Entry {
                uri,
                variables: &variables,
                ..self.entry()
            },
        )
    }

    pub(crate) fn is_visible_as(&self, viewer: &Ctx, entry: &Entry<'_>) -> bool {
        rules_allow(viewer, &self.definition.merged, entry)
            && self.shown_to.iter().all(|is_shown_to| is_shown_to(viewer))
    }

    /// The media type of the parts and links that name none.
    pub(crate) fn default_mime_type(&self) -> Option<&str> {
        self.definition.listing["mimeType"].as_str()
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Resource").field(&self.uri).finish()
    }
}

/// Describes a resource, and ends with its handler.
///
/// ```
/// # use toolwright::{prelude::*, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::Resource;
///
/// #[toolwright::data(input)]
/// struct Page { number: u32 }
///
/// let pages = Resource::builder("book://{number}", "page")
///     .mime_type("text/plain")
///     .handler(|_, Page { number }| async move { Ok(format!("Page {number}")) });
///
/// let client = TestClient::new(server!().resource(pages));
/// assert_eq!(client.read("book://7").await?[0].as_text(), Some("Page 7"));
/// # Ok(()) }
/// ```
#[must_use = "finish the resource with `handler`"]
pub struct ResourceBuilder {
    definition: Definition,
    uri: String,
}

impl ResourceBuilder {
    builder_setters!();

    /// Sets the media type, such as `text/plain`.
    pub fn mime_type(mut self, mime_type: &str) -> Self {
        self.definition.listing["mimeType"] = mime_type.into();
        self
    }

    /// Says how many bytes it has, before any encoding.
    ///
    /// ```
    /// let logo = toolwright::Resource::builder("brand://logo", "logo").size(2048);
    /// ```
    pub fn size(mut self, bytes: u64) -> Self {
        self.definition.listing["size"] = bytes.into();
        self
    }

    /// Finishes with a handler that gets the URI's variables as the fields of `A`.
    ///
    /// Use [`NoArguments`](crate::NoArguments) for a fixed URI.
    pub fn handler<A, F, T>(self, handler: impl Fn(Ctx, A) -> F + Send + Sync + 'static) -> Resource
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<T>> + Send + 'static,
        T: IntoResourceContents,
    {
        let Self {
            mut definition,
            uri,
        } = self;
        let (schema, reader) = definition.arguments(schema::describe::<A>(), false, Means::ALL);
        let handler = definition::handler(reader.clone(), move |ctx: Ctx, arguments| {
            let running = handler(ctx.clone(), arguments);
            Box::pin(async move { Ok(running.await?.into_contents(ctx.target())) })
        });
        assemble(definition, uri, &schema, reader, handler)
    }
}

impl fmt::Debug for ResourceBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("ResourceBuilder")
            .field(&self.uri)
            .finish()
    }
}

fn assemble(
    mut definition: Definition,
    uri: String,
    schema: &Value,
    reader: Option<Reader>,
    handler: Handler<Vec<ResourceContents>>,
) -> Resource {
    let template = match Template::parse(&uri) {
        Ok(template) => {
            definition
                .problems
                .extend(mismatches(template.as_ref(), schema));
            template
        }
        Err(problem) => {
            definition.problems.push(problem);
            None
        }
    };
    definition.listing[if template.is_some() {
        "uriTemplate"
    } else {
        "uri"
    }] = uri.clone().into();
    let completers = Completers::of_schema(schema);
    Resource {
        definition,
        uri,
        template: template.map(|template| Box::new((template, reader)) as _),
        cache: Cache::default(),
        completers,
        lister: None,
        shown_to: None,
        handler,
    }
}

/// The URI's variables and the handler's parameters must be the same names.
fn mismatches(template: Option<&Template>, schema: &Value) -> Vec<String> {
    let variables: Vec<&str> = template.into_iter().flat_map(Template::variables).collect();
    let parameters = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name);
    let unused = variables
        .iter()
        .filter(|&&name| schema["properties"].get(name).is_none());
    let unset = parameters.filter(|name| !variables.contains(&name.as_str()));
    unused
        .map(|name| format!("its URI has `{{{name}}}`, so it needs a parameter of that name"))
        .chain(
            unset.map(|name| format!("has the parameter `{name}`, so its URI needs `{{{name}}}`")),
        )
        .collect()
}
