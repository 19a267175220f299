//! What a transport, a test client or a mount takes for a server.

use super::{Server, ServerBuilder};
use crate::error::BuildError;
use crate::sealed::Sealed;

/// A [`Server`], or a [`ServerBuilder`] that is built on the way.
///
/// ```
/// # use toolwright::prelude::*;
/// use toolwright::IntoServer;
///
/// fn tool_count(server: impl IntoServer) -> Result<usize> {
///     Ok(server.into_server()?.tools().names().len())
/// }
///
/// assert_eq!(tool_count(server!())?, tool_count(server!().build()?)?);
/// # Ok::<(), Error>(())
/// ```
pub trait IntoServer: Sealed {
    /// The server, [built](ServerBuilder::build) if it was not.
    fn into_server(self) -> Result<Server, BuildError>;
}

impl Sealed for ServerBuilder {}
impl Sealed for Server {}
impl Sealed for &Server {}

impl IntoServer for ServerBuilder {
    fn into_server(self) -> Result<Server, BuildError> {
        self.build()
    }
}

impl IntoServer for Server {
    fn into_server(self) -> Result<Server, BuildError> {
        Ok(self)
    }
}

impl IntoServer for &Server {
    fn into_server(self) -> Result<Server, BuildError> {
        Ok(self.clone())
    }
}
