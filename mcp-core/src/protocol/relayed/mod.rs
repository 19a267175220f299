//! Messages between two other parties, passed on as they were written but for what a revision lacks.
//!
//! No tree is built, so numbers and the order of keys are kept, and memory follows the text.

mod error;
mod request;
mod result;

pub use error::{RelayedError, URL_REQUIRED, translate_error};
pub(crate) use request::Origin;
pub use request::{has_url_errors, in_round};
pub use result::Relayed;
