//! [Model Context Protocol](https://modelcontextprotocol.io) servers from annotated async
//! functions. This is a whole server:
//!
//! ```no_run
//! use toolwright::prelude::*;
//!
//! /// Add two numbers.
//! #[tool(read_only)]
//! async fn add(a: f64, b: f64) -> f64 {
//!     a + b
//! }
//!
//! fn main() -> Result<()> {
//!     server!().tool(add).run_stdio()?;
//!     Ok(())
//! }
//! ```
//!
//! | To | Use | Read |
//! | --- | --- | --- |
//! | Write a tool | [`#[tool]`](tool), [`#[data]`](data), [`State`] | [Tools](guide::tools) |
//! | Serve methods, group entries | [`#[toolset]`](toolset), [`ServerBuilder::merge`] | [Toolsets and groups](guide::toolsets) |
//! | Build and serve | [`server!`], [`ServerBuilder`], [`stdio`] | [Serving](guide::serving) |
//! | Fail | [`Error`], [`ToolError`], [`ServerBuilder::map_error`] | [Errors](guide::errors) |
//! | Offer data and templates | [`#[resource]`](resource), [`#[prompt]`](prompt) | [Resources and prompts](guide::resources_and_prompts) |
//! | Ask the user | [`Ctx::confirm`], [`Ctx::elicit`] | [Questions](guide::questions) |
//! | Report progress, wrap calls | [`Ctx`], [`Middleware`] | [Context](guide::context) |
//! | Run a long job | `#[tool(task)]`, [`NoTasks`] | [Long jobs](guide::tasks) |
//! | Show a result on a page | [`App`] | [Apps](guide::apps) |
//! | Give agents instructions | `Skill`, with the feature `skills` | [Skills](guide::skills) |
//! | Add to the protocol | [`ProtocolExtension`] | [Extensions](guide::extensions) |
//! | Test | [`testing::TestClient`], [`lint`] | [Testing](guide::testing) |
//! | Tell users apart | [`Caller`], [`RateLimit`] | [Callers](guide::callers) |
//! | Serve remotely | `http`, with the feature `http`, or `jwt` to verify tokens too | [HTTP](guide::http) |
//! | Serve from many replicas | `redis`, with the feature `redis` | [Replicas](guide::replicas) |
//! | Export traces and metrics | `otel`, with the feature `otel` | [Telemetry](guide::telemetry) |
//! | Call other servers | `client`, with the feature `client` | [Client](guide::client), [host](guide::host) |
//! | Sign in to them | `client::OAuth`, with the feature `oauth` | [Signing in](guide::signing_in) |
//!
//! The whole manual is in [`guide`].

pub mod guide;

#[doc(hidden)]
pub use toolwright_core::macro_support as __private;
pub use toolwright_core::{
    Amount, Answer, App, AppPermission, AskError, BuildError, Cache, Call, Caller, Capability,
    ClientInfo, Content, Ctx, Entry, EntryKind, Error, Finished, Icon, InternalErrors,
    IntoMessages, IntoPrompt, IntoResource, IntoResourceContents, IntoServer, IntoTool,
    IntoToolOutput, LogLevel, Middleware, NoArguments, NoTasks, OrToolError, Outcome, Partial,
    Prompt, PromptBuilder, PromptFuture, PromptMessage, Prompts, ProtocolExtension, Question,
    RateLimit, Resource, ResourceBuilder, ResourceContents, ResourceFuture, ResourceLink,
    Resources, Result, Revision, Root, RpcError, Sampled, Sampling, ServeError, Server,
    ServerBuilder, State, TimedOut, Timeout, Tool, ToolBuilder, ToolError, ToolFuture, ToolOutput,
    Tools, Toolset, TraceContext, Unconfirmed, lint, testing,
};
pub use toolwright_macros::{data, prompt, resource, tool, toolset};
#[cfg(feature = "skills")]
pub use toolwright_skills::{Skill, SkillError};
pub use {schemars, serde, serde_json, tokio};

/// Calling servers: one connection, or many merged. Needs the feature `client`, and `OAuth` the feature `oauth`.
#[cfg(feature = "client")]
pub mod client {
    pub use toolwright_client::{
        Approval, Client, ClientBuilder, ClientError, ConfigError, Direction, ErrorKind, Event,
        Host, HostBuilder, HostCall, HostConfig, HostError, HostEvent, HostTool, LogMessage,
        Progress, PromptInfo, Question, Reply, Request, ResourceInfo, ServerStatus, Shutdown,
        ToolInfo, Transport,
    };
    #[cfg(feature = "oauth")]
    pub use toolwright_client::{OAuth, TokenFolder, TokenStore};
}

/// Serving on Streamable HTTP. Needs the feature `http`, and `Jwt` the feature `jwt`.
#[cfg(feature = "http")]
pub mod http {
    #[cfg(feature = "jwt")]
    pub use toolwright_http::Jwt;
    pub use toolwright_http::{
        Authorization, Body, Http, HttpCtx, ServeHttp, SetupError, TokenError, Verifier,
    };
}

/// Traces and metrics for OpenTelemetry. Needs the feature `otel`. See [the guide](guide::telemetry).
#[cfg(feature = "otel")]
pub mod otel {
    pub use toolwright_otel::{InitError, Telemetry, init, instrument, layer};
}

/// Replicas that act as one server, on Redis or Valkey. Needs the feature `redis`.
#[cfg(feature = "redis")]
pub mod redis {
    pub use toolwright_redis::{Redis, UrlError};
}

/// Serving on standard streams.
pub mod stdio {
    pub use toolwright_stdio::{ServeStdio, claim};
}

/// What most servers need: `use toolwright::prelude::*;`
pub mod prelude {
    #[cfg(feature = "http")]
    pub use crate::http::{HttpCtx as _, ServeHttp as _};
    pub use crate::stdio::ServeStdio as _;
    pub use crate::{
        Answer, Content, Ctx, Error, IntoPrompt as _, IntoResource as _, IntoTool as _,
        OrToolError as _, PromptMessage, Result, Server, ServerBuilder, State, Tool, ToolOutput,
        prompt, resource, server, tool,
    };
}

/// Starts a [`ServerBuilder`] with the name and version of your package.
///
/// ```
/// # use toolwright::prelude::*;
/// let server = server!().build()?;
/// assert_eq!(server.name(), env!("CARGO_PKG_NAME"));
/// # Ok::<(), Error>(())
/// ```
#[macro_export]
macro_rules! server {
    () => {
        $crate::Server::builder(
            ::core::env!("CARGO_PKG_NAME"),
            ::core::env!("CARGO_PKG_VERSION"),
        )
    };
}
