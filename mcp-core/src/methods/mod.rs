//! The methods that a server takes. Each is one file with a `prepare`, and one line below.

mod added;
mod request;

pub(crate) use added::{Added, AddedMethod, add, not_found};
pub(crate) use request::{Action, Handler, Kind, Prepared, Request};

use crate::protocol::Era;
use crate::server::Server;
use crate::wire::RpcError;

pub(crate) struct Method {
    /// Finds what the request is for. It changes nothing, since a transport may still refuse.
    pub(crate) prepare: for<'a> fn(&Request<'a>) -> Result<Action<'a>, RpcError>,
    /// Absent if both eras have the method.
    pub(crate) only_in: Option<Era>,
}

/// A method of the protocol, or else one that was added to this server.
///
/// A relay keeps those of one era alone, which open, follow or configure a connection.
#[inline]
pub(crate) fn find(server: &Server, name: &str) -> Option<Method> {
    let is_own = |method: &Method| server.relay().is_none() || method.only_in.is_some();
    (built_in(name).filter(is_own)).or_else(|| added::find(server, name))
}

macro_rules! registry {
    ($($name:literal => $module:ident $(in $era:ident)?,)*) => {
        $(mod $module;)*

        pub(crate) fn built_in(name: &str) -> Option<Method> {
            let (prepare, only_in): (for<'a> fn(&Request<'a>) -> Result<Action<'a>, _>, _) = match name {
                $($name => ($module::prepare, None $(.or(Some(Era::$era)))?),)*
                _ => return None,
            };
            Some(Method { prepare, only_in })
        }
    };
}

registry! {
    "tools/call" => call_tool,
    "tools/list" => list_tools,
    "resources/read" => read_resource,
    "resources/list" => list_resources,
    "resources/templates/list" => list_templates,
    "prompts/get" => get_prompt,
    "prompts/list" => list_prompts,
    "completion/complete" => complete,
    "initialize" => initialize in Handshake,
    "ping" => ping in Handshake,
    "logging/setLevel" => set_level in Handshake,
    "resources/subscribe" => subscribe in Handshake,
    "resources/unsubscribe" => unsubscribe in Handshake,
    "server/discover" => discover in Stateless,
    "subscriptions/listen" => listen in Stateless,
}
