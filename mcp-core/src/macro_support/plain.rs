//! Telling the parameters that need only the least of the reader.

use super::Probe;
use crate::arguments::Means;
use crate::tool::ToolBuilder;

/// A type whose schema has no pattern, enum or reference.
pub trait Plain {}

macro_rules! plain {
    ($($kind:ty)*) => {$(impl Plain for $kind {})*};
}
plain!(bool String f32 f64 u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl<T: Plain> Plain for Option<T> {}
impl<T: Plain> Plain for Vec<T> {}

impl<T: Plain> Probe<T> {
    /// Shadows [`NotArgument::IS_PLAIN`](super::NotArgument::IS_PLAIN) where the bound holds.
    pub const IS_PLAIN: bool = true;
}

/// [`Tool::builder`](crate::Tool::builder), for a tool that may need less.
pub fn tool_builder(name: &str, means: Means) -> ToolBuilder {
    ToolBuilder::new(name.into(), means)
}
