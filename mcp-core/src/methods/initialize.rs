//! `initialize`

use super::request::{Action, Prepared, Request};
use crate::backend::SessionEdit;
use crate::protocol::{Output, Revision};
use crate::wire::{self, Raw, RpcError};

/// A session keeps what the client says of itself, so that is bounded.
const MAX_HANDSHAKE_BYTES: usize = 64 * 1024;

pub(super) fn prepare<'a>(_: &Request<'a>) -> Prepared<'a> {
    Ok(Action::Answer(answer))
}

fn answer(request: &Request<'_>) -> Result<Output, RpcError> {
    let param = |key| request.message.param(key);
    let [info, capabilities] =
        ["clientInfo", "capabilities"].map(|key| param(key).map_or("{}", Raw::get));
    if info.len() + capabilities.len() > MAX_HANDSHAKE_BYTES {
        return Err(RpcError::invalid_params(format_args!(
            "`clientInfo` and `capabilities` exceed {MAX_HANDSHAKE_BYTES} bytes together"
        )));
    }
    let requested = param("protocolVersion").and_then(wire::string);
    let revision = Revision::negotiate(requested.as_deref());
    request.session.edit(SessionEdit::Handshake {
        revision,
        info: info.into(),
        capabilities: capabilities.into(),
    })?;
    Ok(Output::Initialized(revision))
}
