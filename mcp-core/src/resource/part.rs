//! Resources that follow another: a part of it, or its stand-in on another server.

use super::Resource;
use crate::completion::Completers;
use crate::ctx::Ctx;
use crate::definition::Definition;
use crate::server::{Listed as _, Server, rules_allow};

impl Resource {
    /// Hides this resource from whomever the rules of [`visible`](crate::ServerBuilder::visible)
    /// keep from the fixed resource at `uri`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// #[resource(uri = "report://may")]
    /// async fn report() -> &'static str { "Sales rose." }
    ///
    /// #[resource(uri = "report://may/figures")]
    /// async fn figures() -> &'static str { "3, 5, 8" }
    ///
    /// let server = server!()
    ///     .resource(report)
    ///     .resource(figures.into_resource().part_of("report://may"))
    ///     .visible(|_, entry| entry.name() != "report");
    /// assert!(TestClient::new(server).resources().await?.is_empty());
    /// # Ok(()) }
    /// ```
    pub fn part_of(mut self, uri: impl Into<String>) -> Self {
        let uri = uri.into();
        self.shown_to = Some(Box::new(move |viewer| {
            let whole = viewer.server().inner.resources.get(&uri);
            whole.is_some_and(|it| rules_allow(viewer, &it.definition.merged, &it.entry()))
        }));
        self
    }

    /// What `home` serves at `at_home`, under the URI `uri`. It keeps the state and rules of `home`.
    pub(crate) fn mounted(&self, uri: &str, at_home: &str, home: &Server) -> Self {
        let mut definition = Definition::named(String::new());
        definition.listing = self.definition.listing.clone();
        definition.listing["uri"] = uri.into();
        if let Some(listing) = definition.listing.as_object_mut() {
            listing.remove("uriTemplate");
        }
        // Looked up each time, since `home` may replace it.
        let (at_home, home) = (at_home.to_owned(), home.clone());
        let find = move |ctx: &Ctx| {
            let ctx = ctx.clone().on(home.clone());
            let (resource, variables) = home.resource_at(&at_home, Some(&ctx))?;
            Some((resource, ctx.with_arguments(variables.to_string().into())))
        };
        let find_for_viewer = find.clone();
        Self {
            definition,
            uri: uri.into(),
            template: None,
            cache: self.cache,
            completers: Completers::of_schema(&serde_json::Value::Null),
            lister: None,
            shown_to: Some(Box::new(move |viewer| find_for_viewer(viewer).is_some())),
            handler: Box::new(move |ctx| match find(&ctx) {
                Some((resource, ctx)) => (resource.handler)(ctx),
                None => Box::pin(std::future::ready(Ok(Vec::new()))),
            }),
        }
    }
}
