//! An entry of a server's tables, as rules and middleware see it.

use serde_json::Value;

/// Which table an [`Entry`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryKind {
    /// A tool.
    Tool,
    /// A resource at a fixed URI, or a template.
    Resource,
    /// A prompt.
    Prompt,
    /// A method of a [`ProtocolExtension`](crate::ProtocolExtension).
    Method,
}

/// A tool, resource or prompt that a request is about. See
/// [`ServerBuilder::visible`](crate::ServerBuilder::visible).
///
/// ```
/// use toolwright::{Caller, Ctx, Entry};
///
/// /// Guards `notes://{user}`, and leaves every other entry alone.
/// fn is_own(ctx: &Ctx, entry: &Entry) -> bool {
///     let caller = ctx.caller().map(Caller::subject);
///     entry.variable("user").is_none_or(|user| Some(user) == caller)
/// }
/// # toolwright::server!().visible(is_own);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub(crate) kind: EntryKind,
    pub(crate) listing: &'a Value,
    pub(crate) scopes: &'a [String],
    /// The URI that a template is asked for.
    pub(crate) uri: Option<&'a str>,
    /// An object of strings, or null.
    pub(crate) variables: &'a Value,
}

impl<'a> Entry<'a> {
    /// Whether it is a tool, a resource, a prompt or the method of an extension.
    pub fn kind(&self) -> EntryKind {
        self.kind
    }

    /// Its name, as the server that has the rule lists it.
    pub fn name(&self) -> &'a str {
        self.listing["name"].as_str().unwrap_or_default()
    }

    /// A resource's URI, as the client spelt it. A template in a list has none.
    pub fn uri(&self) -> Option<&'a str> {
        self.uri.or_else(|| self.listing["uri"].as_str())
    }

    /// A template, such as `notes://{user}`.
    pub fn uri_template(&self) -> Option<&'a str> {
        self.listing["uriTemplate"].as_str()
    }

    /// A variable of the URI, decoded as the handler gets it. A template in a list has none.
    pub fn variable(&self, name: &str) -> Option<&'a str> {
        self.variables[name].as_str()
    }

    /// The OAuth scopes that a tool requires.
    pub fn scopes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.scopes.iter().map(String::as_str)
    }

    /// Whether it is a `read_only` tool, a resource or a prompt.
    pub fn is_read_only(&self) -> bool {
        matches!(self.kind, EntryKind::Resource | EntryKind::Prompt)
            || self.listing["annotations"]["readOnlyHint"] == true
    }
}
