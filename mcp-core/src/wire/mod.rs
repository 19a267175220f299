//! JSON-RPC 2.0 and its framing in lines. Nothing here knows about revisions.

mod edit;
mod encode;
mod id;
mod lines;
mod message;
mod raw;
mod rpc_error;
mod scanner;
mod skimmer;
mod special;
mod tree;

pub use edit::{for_each_at, replace_strings, with_member};
pub(crate) use encode::request_with;
pub use encode::{ResultWriter, error_reply, notification, request, result_reply};
pub use id::RequestId;
pub use lines::LineBuffer;
pub use message::{Incoming, Malformed, Message, Params, Request, Response, parse};
pub(crate) use raw::unescape;
pub use raw::{
    MAX_DEPTH, Raw, for_each_item, for_each_member, is_object, member, on_one_line, string,
};
pub use rpc_error::RpcError;
pub(crate) use scanner::{Scanner, end_of_plain};
pub use tree::TreeBudget;
pub(crate) use tree::small_tree;
