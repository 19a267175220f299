//! The protocol, schemas and dispatch behind [Toolwright](https://docs.rs/toolwright).
//!
//! Depend on `toolwright`, which re-exports what authors need. This crate does no I/O.

mod annotated;
mod apps;
mod arguments;
mod ask;
mod backend;
mod call;
mod completion;
mod ctx;
mod definition;
mod dispatch;
mod error;
mod extension;
mod methods;
mod prompt;
mod protocol;
mod relay;
mod report;
mod resource;
mod schema;
mod sealed;
mod server;
mod session;
mod signer;
mod sort;
mod spelling;
mod state;
mod stderr;
mod sync;
mod tasks;
mod telemetry;
pub mod testing;
mod text;
mod tool;
mod values;
mod wire;

#[doc(hidden)]
pub mod internal;
#[doc(hidden)]
pub mod macro_support;

pub use annotated::{
    IntoPrompt, IntoResource, IntoTool, PromptFuture, ResourceFuture, ToolFuture, Toolset,
};
pub use ask::{Answer, Question, Root, Sampled, Sampling};
pub use completion::Partial;
pub use ctx::{Amount, ClientInfo, Ctx, TraceContext};
pub use definition::NoArguments;
pub use error::{BuildError, Error, InternalErrors, OrToolError, Result, ServeError, ToolError};
pub use extension::ProtocolExtension;
pub use prompt::{Prompt, PromptBuilder};
pub use protocol::Revision;
pub use resource::{App, AppPermission, IntoResourceContents, Resource, ResourceBuilder};
pub use schema::lint;
pub use server::{IntoServer, Prompts, Resources, Server, ServerBuilder, Tools};
pub use state::State;
pub use tasks::NoTasks;
pub use tool::{Call, IntoToolOutput, Middleware, RateLimit, TimedOut, Timeout, Tool, ToolBuilder};
pub use values::{
    AskError, Cache, Caller, Capability, Content, Entry, EntryKind, Finished, Icon, IntoMessages,
    LogLevel, Outcome, PromptMessage, ResourceContents, ResourceLink, ToolOutput, Unconfirmed,
};
pub use wire::RpcError;
