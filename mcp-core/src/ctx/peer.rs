//! Who is at the other end of a request.

use serde_json::Value;

use crate::protocol::Revision;
use crate::values::Capability;
use crate::wire;

/// What a client says about itself. Nothing verifies it, so do not base security on it.
///
/// ```
/// # use toolwright::prelude::*;
/// use toolwright::Capability;
///
/// /// Tidy up.
/// #[tool]
/// async fn tidy(ctx: Ctx) -> Result<&'static str> {
///     let can_ask = ctx.client().supports(Capability::Forms);
///     let is_thorough = can_ask && ctx.confirm("Empty the bin too?").await?;
///     Ok(if is_thorough { "tidied and emptied" } else { "tidied" })
/// }
/// ```
#[derive(Clone, Debug)]
pub struct ClientInfo {
    pub(super) info: Value,
    pub(super) capabilities: Value,
    pub(super) revision: Revision,
}

impl ClientInfo {
    /// The client's name.
    pub fn name(&self) -> Option<&str> {
        self.info["name"].as_str()
    }

    /// The client's version.
    pub fn version(&self) -> Option<&str> {
        self.info["version"].as_str()
    }

    /// Whether the client can be asked this kind of question.
    pub fn supports(&self, capability: Capability) -> bool {
        capability.is_declared(&self.capabilities, self.revision)
    }

    /// The settings with which the client declared an extension, if it did.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// let client = Ctx::detached().client();
    /// assert_eq!(client.extension("io.modelcontextprotocol/ui"), None);
    /// ```
    pub fn extension(&self, id: &str) -> Option<&Value> {
        Some(&self.capabilities["extensions"][id]).filter(|settings| settings.is_object())
    }

    /// The capabilities as the client declared them, extensions included.
    pub fn capabilities(&self) -> &Value {
        &self.capabilities
    }
}

/// The W3C trace context of a request, to continue the client's trace.
///
/// ```
/// # use toolwright::prelude::*;
/// /// The header that continues the client's trace in a request of our own.
/// fn trace_header(ctx: &Ctx) -> Option<(&'static str, String)> {
///     Some(("traceparent", ctx.trace_context()?.traceparent().to_owned()))
/// }
///
/// assert_eq!(trace_header(&Ctx::detached()), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceContext {
    parent: String,
    state: Option<String>,
    baggage: Option<String>,
}

impl TraceContext {
    pub(super) fn of(meta: &str) -> Option<Self> {
        // These are made to be passed on as headers, so what could not be one is left out.
        let is_header =
            |text: &String| text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'));
        let text = |key| Some(wire::string(wire::member(meta, key)?)?.into()).filter(is_header);
        Some(Self {
            parent: text("traceparent").filter(|parent| is_traceparent(parent))?,
            state: text("tracestate"),
            baggage: text("baggage"),
        })
    }

    /// The `traceparent`.
    pub fn traceparent(&self) -> &str {
        &self.parent
    }

    /// The `tracestate`.
    pub fn tracestate(&self) -> Option<&str> {
        self.state.as_deref()
    }

    /// The `baggage`.
    pub fn baggage(&self) -> Option<&str> {
        self.baggage.as_deref()
    }
}

/// A version, a trace, a span and flags. Later versions may add fields.
fn is_traceparent(text: &str) -> bool {
    let is_hex = |field: &str| field.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut fields = text.split('-');
    [2, 32, 16, 2].into_iter().all(|length| {
        fields
            .next()
            .is_some_and(|field| field.len() == length && is_hex(field))
    })
}
