//! Changing a server's tables while it serves.

#![expect(clippy::should_implement_trait, reason = "to add to a table is no sum")]

use std::sync::Arc;

use super::table::{Listed, Table};
use super::{Server, store};
use crate::Tool;
use crate::annotated::{IntoPrompt, IntoResource, IntoTool};
use crate::backend::Announcement;
use crate::ctx::Ctx;
use crate::error::BuildError;
use crate::protocol::changes::{Change, List};
use crate::sync::lock;

/// A server's tools. Clients of every revision are told of each change.
///
/// ```
/// # use toolwright::prelude::*;
/// /// Do nothing.
/// #[tool]
/// async fn rest() {}
///
/// let server = server!().build()?;
/// server.tools().add(rest)?;
/// assert!(server.tools().add(rest).is_err());
/// assert!(server.tools().remove("rest"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tools<'a>(pub(super) &'a Server);

impl Tools<'_> {
    /// Adds a tool at the end of the list.
    ///
    /// # Errors
    /// If its name is taken, its state or its app is missing, or its definition has a mistake.
    pub fn add<Shape>(self, tool: impl IntoTool<Shape>) -> Result<(), BuildError> {
        let tool = tool.into_tool();
        match tool.link_problem(self.0) {
            Some(problem) => Err(BuildError::new(problem)),
            None => self.insert(tool).map(drop),
        }
    }

    /// Removes a tool, and says whether it was there. Its calls in flight go on.
    pub fn remove(self, name: &str) -> bool {
        let mut mounts = lock(&self.0.inner.mounts);
        let removed = self.0.remove_from(&self.0.inner.tools, name, List::Tools);
        mounts.retain_mut(|mount| mount.follow_removal(name));
        drop(mounts);
        removed.is_some()
    }

    /// Whether there is a tool of this name.
    pub fn contains(self, name: &str) -> bool {
        self.0.inner.tools.get(name).is_some()
    }

    /// The names, in the order of the list.
    pub fn names(self) -> Vec<String> {
        self.0.inner.tools.keys()
    }

    pub(super) fn insert(self, mut tool: Tool) -> Result<Arc<Tool>, BuildError> {
        if let Some(task) = tool.definition.task {
            (task.install)(self.0, &mut tool);
        }
        self.0.note_rules(tool.shown_to.is_some());
        let tool = Arc::new(tool.within(&self.0.merged));
        let mut mounts = lock(&self.0.inner.mounts);
        self.0.add_to(&self.0.inner.tools, &tool, List::Tools)?;
        mounts.retain_mut(|mount| mount.follow_addition(&tool, &self.0.within(&None)));
        Ok(tool)
    }
}

/// A server's resources and templates. Clients of every revision are told of each change.
///
/// ```
/// # use toolwright::prelude::*;
/// /// The plan for today.
/// #[resource(uri = "plan://today")]
/// async fn today() -> &'static str {
///     "Rest."
/// }
///
/// let server = server!().build()?;
/// server.resources().add(today)?;
/// assert!(server.resources().remove("plan://today"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Resources<'a>(pub(super) &'a Server);

impl Resources<'_> {
    /// Adds a resource or a template.
    ///
    /// # Errors
    /// If its URI is taken, its state is missing, or its definition has a mistake.
    pub fn add<Shape>(self, resource: impl IntoResource<Shape>) -> Result<(), BuildError> {
        let resource = Arc::new(resource.into_resource().within(&self.0.merged));
        let tables = &self.0.inner;
        let table = if resource.template.is_some() {
            &tables.templates
        } else {
            &tables.resources
        };
        self.0.add_to(table, &resource, List::Resources)
    }

    /// Removes the resource or template with this URI, and says whether it was there.
    pub fn remove(self, uri: &str) -> bool {
        let tables = [&self.0.inner.resources, &self.0.inner.templates];
        tables
            .into_iter()
            .any(|table| self.0.remove_from(table, uri, List::Resources).is_some())
    }

    /// The listings of the fixed resources whose URIs start with `prefix`, and that the caller of
    /// `ctx` may see.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Count the maps.
    /// #[tool(read_only)]
    /// async fn count_maps(ctx: Ctx) -> usize {
    ///     ctx.resources().visible_to(&ctx, "map://").len()
    /// }
    /// ```
    pub fn visible_to(self, ctx: &Ctx, prefix: &str) -> Vec<serde_json::Value> {
        let viewer = (self.0.has_rules()).then(|| ctx.clone().on(self.0.within(&None)));
        let all = self.0.inner.resources.entries().into_iter();
        all.filter(|resource| resource.uri.starts_with(prefix))
            .filter(|resource| viewer.iter().all(|viewer| resource.is_visible(viewer)))
            .map(|resource| resource.definition.listing.clone())
            .collect()
    }

    /// Tells those who subscribed to `uri` that its contents have changed.
    ///
    /// Percent-encoding makes no difference: each hears of the URI as they spelt it.
    ///
    /// ```
    /// # use toolwright::{prelude::*, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// let client = TestClient::new(server!());
    /// client.subscribe("plan://today");
    ///
    /// client.server().resources().updated("plan://today");
    /// let update = client.notification("notifications/resources/updated").await;
    /// assert_eq!(update["uri"], "plan://today");
    /// # Ok(()) }
    /// ```
    pub fn updated(self, uri: &str) {
        // The author's spelling decides, since a client's may match another template.
        let may_know = |viewer: &Ctx| self.0.shows(viewer, uri);
        (self.0.inner.watchers).announce(&Change::Resource(uri.into()), &may_know);
        store(self.0).inspect(|store| store.announce(Announcement::Resource(uri.into())));
    }

    /// Tells clients that a list computed at run time has changed.
    pub fn list_changed(self) {
        self.0
            .inner
            .watchers
            .announce(&Change::List(List::Resources), &|_| true);
        store(self.0).inspect(|store| store.announce(Announcement::List(List::Resources, None)));
    }
}

/// A server's prompts. Clients of every revision are told of each change.
///
/// ```
/// # use toolwright::prelude::*;
/// #[prompt]
/// async fn greet() -> &'static str {
///     "Say hello."
/// }
///
/// let server = server!().build()?;
/// server.prompts().add(greet)?;
/// assert!(server.prompts().remove("greet"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Prompts<'a>(pub(super) &'a Server);

impl Prompts<'_> {
    /// Adds a prompt at the end of the list.
    ///
    /// # Errors
    /// If its name is taken, its state is missing, or its definition has a mistake.
    pub fn add<Shape>(self, prompt: impl IntoPrompt<Shape>) -> Result<(), BuildError> {
        let prompt = Arc::new(prompt.into_prompt().within(&self.0.merged));
        self.0.add_to(&self.0.inner.prompts, &prompt, List::Prompts)
    }

    /// Removes a prompt, and says whether it was there.
    pub fn remove(self, name: &str) -> bool {
        self.0
            .remove_from(&self.0.inner.prompts, name, List::Prompts)
            .is_some()
    }
}

impl Server {
    fn add_to<T: Listed>(
        &self,
        table: &Table<T>,
        entry: &Arc<T>,
        list: List,
    ) -> Result<(), BuildError> {
        let mut problems = entry.definition().check(&self.group().states);
        let is_taken = match problems.is_empty() {
            true => !table.insert(entry),
            false => table.get(entry.key()).is_some(),
        };
        if is_taken {
            problems.push("is on the server already: rename one, or remove the other first".into());
        }
        let named = |problem| format!("{} `{}`: {problem}", T::KIND, entry.key());
        BuildError::unless_empty(problems.iter().map(named).collect())?;
        self.announce(list, &**entry);
        Ok(())
    }

    fn remove_from<T: Listed>(&self, table: &Table<T>, key: &str, list: List) -> Option<Arc<T>> {
        table
            .remove(key)
            .inspect(|entry| self.announce(list, &**entry))
    }

    fn announce(&self, list: List, entry: &impl Listed) {
        let may_know = |viewer: &Ctx| entry.is_visible(viewer);
        self.inner.watchers.announce(&Change::List(list), &may_know);
        store(self).inspect(|it| it.announce(Announcement::List(list, Some(entry.key().into()))));
    }
}
