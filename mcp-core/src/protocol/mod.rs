//! The only module that knows how the revisions differ.
//!
//! Everything else works with the newest form of each object, and hands it here to be sent.

mod adapt;
pub(crate) mod changes;
pub mod client;
pub mod client_tasks;
mod extensions;
mod features;
pub mod headers;
mod listing;
pub(crate) mod notifications;
mod question_keys;
pub(crate) mod questions;
pub(crate) mod relayed;
mod request_meta;
mod results;
mod revision;
pub mod tasks;

pub(crate) use extensions::{has_meta_in_lists, is_extension_id, is_reserved_method};
pub use features::Features;
pub(crate) use listing::{Listing, Page};
pub(crate) use question_keys::free_key;
pub(crate) use request_meta::RequestMeta;
pub use request_meta::{keys, unsupported_version};
pub(crate) use results::{Identity, Output, resource_not_found};
pub use revision::{Era, LATEST_HANDSHAKE, Revision};
