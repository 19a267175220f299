//! What a method takes, and what it gives.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use crate::ctx::Ctx;
use crate::error::Result;
use crate::protocol::changes::Filter;
use crate::protocol::{Output, Revision};
use crate::server::{Inner, Listed, Table};
use crate::session::Session;
use crate::sync::BoxFuture;
use crate::tool::Tool;
use crate::wire::{self, Raw, RpcError};

pub(crate) struct Request<'a> {
    pub(crate) session: &'a Session,
    pub(crate) message: &'a wire::Request<'a>,
    pub(crate) revision: Revision,
    /// What the rules of visibility are given, if the server has any.
    pub(crate) viewer: Option<Ctx>,
}

pub(crate) type Prepared<'a> = Result<Action<'a>, RpcError>;

/// What serving a request takes.
pub(crate) enum Action<'a> {
    /// None of the author's code, so it needs no slot and is answered at once.
    Answer(fn(&Request<'_>) -> Result<Output, RpcError>),
    Run {
        handler: Handler,
        /// The name or URI that the request is for.
        target: Cow<'a, str>,
        /// JSON text.
        arguments: Cow<'a, str>,
    },
    /// Change notifications, until the request is ended.
    Listen(Box<Filter>),
}

pub(crate) enum Handler {
    /// The most frequent, which is spared a box.
    Tool(Arc<Tool>),
    Other(
        Kind,
        Box<dyn FnOnce(Ctx) -> BoxFuture<Result<Output>> + Send>,
    ),
}

/// What a handler belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Tool,
    Prompt,
    Resource,
    /// A method that the protocol does not allow to ask questions.
    Other,
}

impl Handler {
    pub(crate) fn new<F>(kind: Kind, run: impl FnOnce(Ctx) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Output>> + Send + 'static,
    {
        Self::Other(kind, Box::new(|ctx| Box::pin(run(ctx))))
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Tool(_) => Kind::Tool,
            Self::Other(kind, _) => *kind,
        }
    }
}

impl Kind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Prompt => "prompt",
            Self::Resource => "resource",
            Self::Other => "request for",
        }
    }
}

impl<'a> Request<'a> {
    pub(super) fn server(&self) -> &'a Inner {
        &self.session.server.inner
    }

    pub(crate) fn name(&self) -> Result<Cow<'a, str>, RpcError> {
        text(self.message.params.name, "name")
    }

    pub(crate) fn uri(&self) -> Result<Cow<'a, str>, RpcError> {
        text(self.message.params.uri, "uri")
    }

    pub(super) fn arguments(&self) -> Cow<'a, str> {
        self.message.params.arguments.map_or("{}", Raw::get).into()
    }

    /// All of the parameters, for a method off the fast path.
    pub(crate) fn params(&self) -> Result<Value, RpcError> {
        let params = wire::member(self.message.text, "params");
        wire::small_tree("`params`", params.map_or("null", Raw::get))
    }

    pub(crate) fn cursor(&self) -> Result<Option<Cow<'a, str>>, RpcError> {
        let cursor = self.message.param("cursor");
        cursor.map(|raw| text(Some(raw), "cursor")).transpose()
    }

    /// The entry that the request names, if the caller may see it.
    pub(super) fn find<T: Listed>(&self, table: &Table<T>, key: &str) -> Result<Arc<T>, RpcError> {
        let viewer = self.viewer.as_ref();
        table
            .find(key, viewer)
            .ok_or_else(|| table.unknown(key, viewer))
    }

    /// The page that the cursor names.
    pub(super) fn list<T: Listed>(
        &self,
        key: &'static str,
        table: &Table<T>,
    ) -> Result<Output, RpcError> {
        let (settings, all) = (
            &self.server().settings,
            table.listing(self.revision, self.viewer.as_ref()),
        );
        let page = all.page(self.cursor()?.as_deref(), settings.page_size)?;
        Ok(Output::List(
            key,
            page,
            settings.list_cache.private_if(self.viewer.is_some()),
        ))
    }
}

#[inline]
fn text<'a>(raw: Option<Raw<'a>>, key: &str) -> Result<Cow<'a, str>, RpcError> {
    raw.and_then(wire::string)
        .ok_or_else(|| RpcError::invalid_params(format!("`{key}` must be a string")))
}
