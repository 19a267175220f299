//! The plain values that handlers take and give, the same in every revision.

mod blocks;
mod cache;
mod caller;
mod content;
mod entry;
mod finished;
pub(crate) mod finite;
mod icon;
mod log;
mod message;
mod output;
mod question;

pub(crate) use blocks::Blocks;
pub use cache::Cache;
pub use caller::{Access, Caller};
pub use content::{Content, ResourceContents, ResourceLink};
pub use entry::{Entry, EntryKind};
pub use finished::{Finished, Outcome};
pub use icon::Icon;
pub use log::LogLevel;
pub use message::{IntoMessages, PromptMessage};
pub use output::ToolOutput;
pub(crate) use question::Ask;
pub use question::{AskError, Capability, Unconfirmed};
