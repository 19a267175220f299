//! The servers that the tests drive: in process, and as modes of the `fixture` binary.

pub mod client;
pub mod conformance;
pub mod errors;
pub mod faulty;
pub mod http;
pub mod hungry;
pub mod jobs;
pub mod member;
pub mod ordered;
pub mod pretend_cargo;
pub mod runaway;
pub mod showcase;
pub mod unruly;
#[cfg(windows)]
pub mod windows;
pub mod zoo;
