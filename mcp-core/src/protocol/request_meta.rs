//! A request's `_meta`, and the era that it puts the request in.

use serde_json::json;

use super::{Era, Revision};
use crate::text::clip;
use crate::values::LogLevel;
use crate::wire::{MAX_DEPTH, Raw, RpcError, Scanner, is_object, string};

/// The keys of `_meta` that the protocol reserves.
#[allow(missing_docs, reason = "each constant is the key of the same name")]
pub mod keys {
    pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
    pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
    pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
    pub const PROGRESS_TOKEN: &str = "progressToken";
}

#[derive(Default)]
pub(crate) struct RequestMeta<'a> {
    pub(crate) version: Option<Raw<'a>>,
    pub(crate) capabilities: Option<Raw<'a>>,
    pub(crate) client_info: Option<Raw<'a>>,
    log_level: Option<Raw<'a>>,
    pub(crate) progress_token: Option<Raw<'a>>,
}

impl<'a> RequestMeta<'a> {
    #[inline]
    pub(crate) fn parse(text: Option<&'a str>) -> Result<Self, RpcError> {
        let mut meta = Self::default();
        if let Some(text) = text {
            Scanner::new(text, MAX_DEPTH)
                .object(|scanner, key| scanner.value_into(meta.place(key)))
                .ok_or_else(|| RpcError::invalid_params("`_meta` must be an object"))?;
        }
        Ok(meta)
    }

    fn place(&mut self, key: &str) -> Option<&mut Option<Raw<'a>>> {
        Some(match key {
            keys::PROTOCOL_VERSION => &mut self.version,
            keys::CLIENT_CAPABILITIES => &mut self.capabilities,
            keys::CLIENT_INFO => &mut self.client_info,
            keys::LOG_LEVEL => &mut self.log_level,
            keys::PROGRESS_TOKEN => &mut self.progress_token,
            _ => return None,
        })
    }

    /// Each request decides its own era: by its keys, or by a method that only one era has.
    pub(crate) fn era(&self, of_method: Option<Era>) -> Era {
        let keys = [
            self.version,
            self.capabilities,
            self.client_info,
            self.log_level,
        ];
        match keys.iter().any(Option::is_some) || of_method == Some(Era::Stateless) {
            true => Era::Stateless,
            false => Era::Handshake,
        }
    }

    /// The revision of a stateless request, once its required keys are in order.
    pub(crate) fn stateless_revision(&self) -> Result<Revision, RpcError> {
        let required =
            |key, kind| RpcError::invalid_params(format!("`_meta` needs `{key}`, {kind}"));
        let version = self.version.and_then(string);
        let version = version.ok_or_else(|| required(keys::PROTOCOL_VERSION, "a string"))?;
        let revision = Revision::from_name(&version).filter(|revision| revision.is_stateless());
        let revision = revision.ok_or_else(|| unsupported_version(&version))?;
        if !self.capabilities.is_some_and(is_object) {
            return Err(required(keys::CLIENT_CAPABILITIES, "an object"));
        }
        Ok(revision)
    }

    /// The least level that a stateless request wants to be sent, if it wants any.
    pub(crate) fn log_level(&self) -> Result<Option<LogLevel>, RpcError> {
        (self.log_level.map(|raw| LogLevel::parse(Some(raw)))).transpose()
    }
}

/// The refusal of a request in a version that cannot be served request by request.
pub fn unsupported_version(requested: &str) -> RpcError {
    // A handshake revision is not offered back to one who just asked for it: they would loop.
    let needs_handshake = Revision::from_name(requested).is_some();
    let offered = Revision::ALL
        .iter()
        .rev()
        .filter(|known| known.is_stateless() || !needs_handshake);
    let supported: Vec<&str> = offered.map(|revision| revision.as_str()).collect();
    let hint = if needs_handshake {
        ": that revision starts with `initialize`"
    } else {
        ""
    };
    RpcError::new(
        RpcError::UNSUPPORTED_VERSION,
        format!("Unsupported protocol version{hint}"),
    )
    .with_data(json!({"supported": supported, "requested": clip(requested, 80)}))
}
