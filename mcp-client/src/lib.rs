//! The client of [Toolwright](https://docs.rs/toolwright), for servers in any language.
//!
//! Depend on `toolwright` with its feature `client`, which re-exports this as `toolwright::client`.

mod authorizer;
mod challenge;
mod client;
mod connection;
mod error;
mod event;
mod host;
mod http;
#[doc(hidden)]
pub mod internal;
mod json;
mod listing;
mod negotiation;
#[cfg(feature = "oauth")]
mod oauth;
mod question;
mod request;
mod roots;
mod session;
mod settings;
mod stdio;
mod task;
mod transport;

pub use client::{Client, ClientBuilder};
pub use error::{ClientError, ErrorKind};
pub use event::{Direction, Event, LogMessage, Progress, Shutdown};
pub use host::{
    Approval, ConfigError, Host, HostBuilder, HostCall, HostConfig, HostError, HostEvent, HostTool,
    ServerStatus,
};
pub use listing::{PromptInfo, ResourceInfo, ToolInfo};
#[cfg(feature = "oauth")]
pub use oauth::{OAuth, TokenFolder, TokenStore};
pub use question::{Question, Reply};
pub use request::Request;
pub use transport::Transport;
