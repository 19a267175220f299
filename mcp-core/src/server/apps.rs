//! Tools that have a page: checking their links, and carrying their pages to a server that mounts them.

use super::{Server, ServerBuilder};
use crate::apps;
use crate::ctx::Ctx;
use crate::error::BuildError;
use crate::protocol::has_meta_in_lists;
use crate::resource::App;
use crate::tool::Tool;

/// What a server does for a tool with a page. Only the option `app` names it, so a server without
/// one holds none of this code.
pub(crate) struct Linked {
    /// Declares the extension, or else says what is wrong with the link.
    pub(super) admit: fn(&Tool, &Server) -> Option<String>,
    /// Gives the parent the page of a tool that it mounts, and the tool the URI that it has there.
    pub(super) carry: fn(&mut Tool, &mut Vec<CarriedPage>, parent: &Server, home: &Server),
}

pub(crate) static LINKED: Linked = Linked { admit, carry };

/// A page that a mount has given its parent, which loses it with the last tool that shows it.
pub(crate) struct CarriedPage {
    at_home: String,
    uri: String,
    tools: Vec<String>,
}

impl CarriedPage {
    /// Takes the page from the parent, unless another tool still shows it.
    pub(super) fn is_shown_without(&mut self, tool: &str, parent: &Server) -> bool {
        self.tools.retain(|name| name != tool);
        if self.tools.is_empty() {
            parent.resources().remove(&self.uri);
        }
        !self.tools.is_empty()
    }
}

impl ServerBuilder {
    /// Adds the page that tools name with `#[tool(app = "ui://...")]`. See [`App`].
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use toolwright::App;
    ///
    /// /// Tell the time.
    /// #[tool(read_only, app = "ui://clock/face")]
    /// async fn now() {}
    ///
    /// assert!(server!().tool(now).build().is_err());
    /// server!().tool(now).app(App::new("ui://clock/face", "<!doctype html>")).build()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn app(mut self, app: App) -> Self {
        let add = |server: &Server| {
            declare(server);
            server.resources().add(app)
        };
        // First, so that the page of a mounted server cannot take its URI.
        self.additions.insert(0, Box::new(add));
        self
    }
}

/// Whether the viewer's host shows apps, and so knows to keep their tools from its model.
pub fn has_apps(viewer: &Ctx) -> bool {
    let client = viewer.client();
    has_meta_in_lists(viewer.revision())
        && client.extension(apps::ID).is_some_and(apps::is_supported)
}

impl Tool {
    pub(super) fn link_problem(&self, server: &Server) -> Option<String> {
        (self.linked?.admit)(self, server)
    }
}

pub(super) fn check_links(server: &Server) -> Result<(), BuildError> {
    let mut problems = Vec::new();
    for tool in server.inner.tools.entries() {
        problems.extend(tool.link_problem(server));
    }
    BuildError::unless_empty(problems)
}

fn declare(server: &Server) {
    (server.inner.identity).declare_extension(apps::ID, &apps::settings());
}

fn admit(tool: &Tool, server: &Server) -> Option<String> {
    let uri = apps::link(&tool.definition.listing)?;
    let problem = match server.resource_at(uri, None) {
        _ if !uri.starts_with(apps::SCHEME) => "does not start with `ui://`".into(),
        None => format!("is not on the server: add `.app(App::new({uri:?}, html))`"),
        Some((page, _)) if page.default_mime_type() != Some(apps::MIME_TYPE) => {
            format!("is a resource whose type is not `{}`", apps::MIME_TYPE)
        }
        Some(_) => {
            declare(server);
            return None;
        }
    };
    Some(format!("tool `{}`: its app `{uri}` {problem}", tool.name()))
}

fn carry(tool: &mut Tool, pages: &mut Vec<CarriedPage>, parent: &Server, home: &Server) {
    let Some(at_home) = apps::link(&tool.definition.listing).map(str::to_owned) else {
        return;
    };
    if pages.iter().all(|page| page.at_home != at_home) {
        pages.extend(add_page(&at_home, parent, home));
    }
    if let Some(page) = pages.iter_mut().find(|page| page.at_home == at_home) {
        page.tools.push(tool.name().into());
        let listing = &mut tool.definition.listing;
        // The author's own `meta` may have put anything there.
        if listing["_meta"]["ui"].is_object() {
            apps::set_link(listing, &page.uri);
        }
        declare(parent);
    }
}

fn add_page(at_home: &str, parent: &Server, home: &Server) -> Option<CarriedPage> {
    // A page keeps its URI if it can. Two servers may well both have a `ui://app/main`.
    let numbered = (2..).map(|number| format!("{at_home}-{number}"));
    let mut spellings = std::iter::once(at_home.to_owned()).chain(numbered);
    let uri = spellings.find(|uri| parent.inner.resources.get(uri).is_none())?;
    let (page, _) = home.resource_at(at_home, None)?;
    parent
        .resources()
        .add(page.mounted(&uri, at_home, home))
        .ok()?;
    Some(CarriedPage {
        at_home: at_home.into(),
        uri,
        tools: Vec::new(),
    })
}
