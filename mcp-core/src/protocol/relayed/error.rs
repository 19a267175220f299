//! A server's error, for a client of the other era.

use crate::protocol::Revision;
use crate::protocol::results::HANDSHAKE_NOT_FOUND;
use crate::wire::RpcError;

/// The error by which a 2025-11-25 server asks for a visit to some pages before it is called again.
pub const URL_REQUIRED: i64 = -32042;

/// What the client is to get.
pub enum RelayedError {
    /// A protocol error.
    Rpc(RpcError),
    /// A message for the model, where the client's revision has no code for the failure.
    ForModel(String),
}

/// The error of a server of the revision `from`, for a client of the revision `to`.
pub fn translate_error(
    error: RpcError,
    method: &str,
    from: Revision,
    to: Revision,
) -> RelayedError {
    let names_uri = error.data().is_some_and(|data| data["uri"].is_string());
    let code = match (error.code(), from.is_stateless(), to.is_stateless()) {
        (HANDSHAKE_NOT_FOUND, _, true) => RpcError::INVALID_PARAMS,
        (RpcError::INVALID_PARAMS, true, false) if names_uri && method == "resources/read" => {
            HANDSHAKE_NOT_FOUND
        }
        (RpcError::MISSING_CAPABILITY, true, false) => {
            return RelayedError::ForModel(error.message().into());
        }
        // These speak of the relay's own request, which the client cannot mend.
        (RpcError::HEADER_MISMATCH | RpcError::UNSUPPORTED_VERSION, true, _)
        // The range is the specification's now, and an old server meant something else.
        | (-32099..=-32020, false, true)
        | (URL_REQUIRED, _, true) => RpcError::INTERNAL_ERROR,
        (code, ..) => code,
    };
    RelayedError::Rpc(error.with_code(code))
}
