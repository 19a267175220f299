//! What the command and the fuzz checks use of this crate, beyond its API. None of it is stable.

pub use crate::host::{Link, Names};
pub use crate::http::EventReader;
pub use crate::json::{mend_surrogates, syntax_fault};
#[cfg(feature = "oauth")]
pub use crate::oauth::audit::{Audit, Flaw, audit};
