//! Tools: functions that a model may call.

mod builder;
mod middleware;
mod rate_limit;
mod returned;
mod timeout;

use std::fmt;
use std::sync::Arc;

pub use builder::ToolBuilder;
pub use middleware::{Call, Middleware};
pub(crate) use middleware::{Layer, layer};
pub use rate_limit::RateLimit;
pub use returned::IntoToolOutput;
pub use timeout::{TimedOut, Timeout};

use crate::arguments::Means;
use crate::ctx::Ctx;
use crate::definition::{Definition, Handler, listing_setters};
use crate::protocol::headers::Mirrored;
use crate::server::Server;
use crate::server::apps::Linked;
use crate::server::group::Merged;
use crate::values::ToolOutput;

/// One entry of a server's tool table. `#[tool]` makes one, and so does [`Tool::builder`].
///
/// ```
/// # use toolwright::prelude::*;
/// use toolwright::Icon;
///
/// /// Do nothing.
/// #[tool]
/// async fn rest() {}
///
/// let tool: Tool = rest.into_tool().icon(Icon::new("https://example.com/bed.png"));
/// assert_eq!(tool.name(), "rest");
/// ```
#[must_use = "a tool does nothing until it is added to a server"]
pub struct Tool {
    pub(crate) definition: Definition,
    pub(crate) scopes: Vec<String>,
    /// The arguments that HTTP mirrors into headers.
    pub(crate) mirrored: Vec<Mirrored>,
    /// The server that a mounted tool comes from, and the tool there.
    pub(crate) home: Option<(Server, Arc<Self>)>,
    /// Present if it has a page.
    pub(crate) linked: Option<&'static Linked>,
    /// The clients that it is for, if it is not for all.
    pub(crate) shown_to: Option<fn(&Ctx) -> bool>,
    layers: Vec<Layer>,
    handler: Handler<ToolOutput>,
}

impl Tool {
    /// Starts a tool that is made at run time.
    pub fn builder(name: impl Into<String>) -> ToolBuilder {
        ToolBuilder::new(name.into(), Means::ALL)
    }

    /// The name that callers use.
    pub fn name(&self) -> &str {
        self.definition.name()
    }

    /// Wraps this tool's calls, inside the server's middleware. The first added is outermost.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// use std::time::Duration;
    /// use toolwright::Timeout;
    ///
    /// /// Rebuild the index.
    /// #[tool]
    /// async fn reindex() {}
    ///
    /// let limit = Timeout::new(Duration::from_secs(300));
    /// server!().tool(reindex.into_tool().middleware(limit)).build()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn middleware(mut self, middleware: impl Middleware) -> Self {
        self.layers.push(layer(middleware));
        self
    }

    listing_setters!();

    /// This tool as an entry of a group, inside the middleware of each merged builder around it.
    pub(crate) fn within(mut self, merged: &Merged) -> Self {
        for group in std::iter::successors(merged.as_ref(), |group| group.outer.as_ref()) {
            let entering = std::iter::once(middleware::entering(Arc::clone(group)));
            self.layers
                .splice(..0, entering.chain(group.layers.iter().cloned()));
        }
        self.definition.merged = merged.clone();
        self
    }

    /// This tool of `home` under another name. It keeps the state and middleware of `home`.
    pub(crate) fn mounted(self: &Arc<Self>, name: &str, home: &Server) -> Self {
        let mut definition = Definition::named(name.into());
        definition.listing = self.definition.listing.clone();
        definition.listing["name"] = name.into();
        definition.task = self.definition.task;
        definition.problems.extend(name_problem(name));
        let (tool, home) = (Arc::clone(self), home.clone());
        Self {
            definition,
            scopes: self.scopes.clone(),
            mirrored: self.mirrored.clone(),
            home: Some((home.clone(), Arc::clone(self))),
            linked: self.linked,
            shown_to: self.shown_to,
            layers: Vec::new(),
            handler: Box::new(move |ctx| Call::start(ctx.on(home.clone()), Arc::clone(&tool))),
        }
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Tool").field(&self.name()).finish()
    }
}

fn name_problem(name: &str) -> Option<String> {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let fits = (1..=128).contains(&name.len()) && name.bytes().all(is_legal);
    (!fits).then(|| "a name is 1 to 128 ASCII letters, digits, `_`, `-` or `.`".into())
}
