//! What generated code calls. Each piece exists to choose by type, or to fail with one clear error.

mod callbacks;
mod fields;
mod parameters;
mod plain;
mod returned;
mod running;
mod supplied;

pub use callbacks::{Completes, Lists};
pub use fields::{Slot, read_fields};
pub use parameters::{
    Argument, Carrier, Carries, Field, FromLiteral, HasDefault, NotArgument, Probe,
};
pub use plain::tool_builder;
pub use returned::{HandlerError, ReturnKind};
pub use running::{after_confirmation, after_start, blocking, drop_what_is_not_send_before_await};
pub use supplied::Supplied;

pub use crate::annotated::{Annotated, Define, StandIn};
pub use crate::arguments::{Flattened, Keys, Means};
pub use crate::schema::{close_like, marks};
