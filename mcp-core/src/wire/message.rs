//! Reading one message, in one pass and without copying it.

use std::borrow::Cow;
use std::fmt::Display;

use serde::de::IgnoredAny;

use super::skimmer::Skimmer;
use super::{MAX_DEPTH, Raw, RequestId, RpcError, Scanner, TreeBudget, member, string};

/// How many messages a batch may hold.
const MAX_BATCH: usize = 1024;

/// What one line or body holds.
#[allow(
    clippy::large_enum_variant,
    reason = "boxing would cost every call an allocation"
)]
pub enum Incoming<'a> {
    /// A single message.
    One(Message<'a>),
    /// A JSON-RPC batch, never empty.
    Batch(Vec<Message<'a>>),
}

/// One JSON-RPC message, or what stood in its place.
#[allow(missing_docs, reason = "the variants are JSON-RPC's own terms")]
pub enum Message<'a> {
    Request(Request<'a>),
    /// `text` is the whole message.
    Notification {
        method: Cow<'a, str>,
        params: Params<'a>,
        text: &'a str,
    },
    Response(Response<'a>),
    /// To be answered with its error.
    Malformed(Malformed),
    /// A broken notification or response, which must not be answered.
    Unanswerable,
}

/// A message that expects a reply.
#[allow(missing_docs, reason = "the fields are JSON-RPC's own terms")]
pub struct Request<'a> {
    pub id: RequestId,
    pub method: Cow<'a, str>,
    pub params: Params<'a>,
    /// The whole message.
    pub text: &'a str,
    /// How many items and members it has, at any depth.
    pub values: usize,
}

impl<'a> Request<'a> {
    /// A parameter that is not among the [`Params`], which takes another pass. Null reads as absent.
    pub fn param(&self, key: &str) -> Option<Raw<'a>> {
        member(member(self.text, "params")?.get(), key)
    }
}

/// The reply to a request.
pub struct Response<'a> {
    /// Absent when the peer could not read the request.
    pub id: Option<RequestId>,
    /// The result's JSON, or the error.
    pub outcome: Result<Raw<'a>, RpcError>,
    /// Whether the error is ours, in the place of a reply that passed a limit.
    pub is_past_limit: bool,
}

/// Input that is not a message.
#[derive(Debug)]
pub struct Malformed {
    /// The request's id, where it could be made out.
    pub id: Option<RequestId>,
    /// What to answer.
    pub error: RpcError,
}

/// The parameters that frequent messages have. Null reads as absent.
#[derive(Default)]
#[allow(missing_docs, reason = "each field is the key of the same name")]
pub struct Params<'a> {
    pub name: Option<Raw<'a>>,
    pub arguments: Option<Raw<'a>>,
    pub meta: Option<Raw<'a>>,
    pub uri: Option<Raw<'a>>,
    pub input_responses: Option<Raw<'a>>,
    pub request_state: Option<Raw<'a>>,
    pub request_id: Option<Raw<'a>>,
}

impl<'a> Params<'a> {
    #[inline]
    fn place(&mut self, key: &str) -> Option<&mut Option<Raw<'a>>> {
        Some(match key {
            "name" => &mut self.name,
            "arguments" => &mut self.arguments,
            "_meta" => &mut self.meta,
            "uri" => &mut self.uri,
            "inputResponses" => &mut self.input_responses,
            "requestState" => &mut self.request_state,
            "requestId" => &mut self.request_id,
            _ => return None,
        })
    }
}

#[derive(Default)]
struct Envelope<'a> {
    jsonrpc: Option<Raw<'a>>,
    id: Option<Raw<'a>>,
    method: Option<Raw<'a>>,
    params: Params<'a>,
    /// `params` that are no object.
    other_params: Option<Raw<'a>>,
    result: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
}

impl<'a> Envelope<'a> {
    #[inline]
    fn read_member(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Option<()> {
        match key {
            "jsonrpc" => scanner.value_into(Some(&mut self.jsonrpc)),
            "method" => scanner.value_into(Some(&mut self.method)),
            "error" => scanner.value_into(Some(&mut self.error)),
            // In these two, null differs from absence.
            "id" => scanner.value().map(|id| self.id = Some(id)),
            "result" => scanner.value().map(|result| self.result = Some(result)),
            "params" if scanner.peek()? == b'{' => {
                self.params = Params::default();
                scanner.object(|scanner, key| scanner.value_into(self.params.place(key)))
            }
            "params" => scanner.value_into(Some(&mut self.other_params)),
            _ => scanner.value_into(None),
        }
    }
}

/// Reads a line or a body. Never fails: what is no message becomes [`Message::Malformed`].
pub fn parse(bytes: &[u8]) -> Incoming<'_> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}').trim_ascii(),
        Err(error) => return Incoming::One(unparsable(format_args!("not UTF-8: {error}"))),
    };
    if !text.starts_with('[') {
        return Incoming::One(parse_message(text, 1));
    }
    let (mut scanner, mut members) = (Scanner::new(text, MAX_DEPTH + 1), Vec::new());
    let scanned = scanner.array(|member| {
        if members.len() <= MAX_BATCH {
            members.push(member.get());
        }
    });
    Incoming::One(match members.len() {
        _ if scanned.is_none() || scanner.peek().is_some() => explain(text, &scanner),
        0 => invalid(None, "the batch is empty"),
        1..=MAX_BATCH => {
            let messages = members.iter().map(|one| parse_message(one, members.len()));
            return Incoming::Batch(messages.collect());
        }
        _ => invalid(
            None,
            format_args!("a batch holds at most {MAX_BATCH} messages"),
        ),
    })
}

fn parse_message(text: &str, batch_size: usize) -> Message<'_> {
    let (mut scanner, mut envelope) = (Scanner::new(text, MAX_DEPTH), Envelope::default());
    let scanned = scanner.object(|scanner, key| envelope.read_member(scanner, key));
    if scanned.is_none() || scanner.peek().is_some() {
        return explain(text, &scanner);
    }
    let id = envelope.id.and_then(RequestId::parse);

    let Some(method) = envelope.method else {
        let outcome = match (envelope.error, envelope.result) {
            (Some(error), _) => Err(RpcError::read(error, TreeBudget::SMALL.divided(batch_size))),
            (None, Some(result)) => Ok(result),
            (None, None) => return invalid(id, "`method` is missing"),
        };
        return Message::Response(Response {
            id,
            outcome,
            is_past_limit: false,
        });
    };
    let Some(method) = string(method) else {
        return invalid(id, "`method` must be a string");
    };
    let is_ours =
        |raw: Raw<'_>| raw.get() == r#""2.0""# || string(raw).is_some_and(|it| it == "2.0");
    let has_version = envelope.jsonrpc.is_some_and(is_ours);
    let (params, has_bad_params) = (envelope.params, envelope.other_params.is_some());
    match id {
        None if envelope.id.is_some() => invalid(
            None,
            "`id` must be a string or an integer, of at most 1 KiB",
        ),
        None if !has_version || has_bad_params => Message::Unanswerable,
        None => Message::Notification {
            method,
            params,
            text,
        },
        Some(_) if !has_version => invalid(id, r#"`jsonrpc` must be "2.0""#),
        Some(_) if has_bad_params => {
            let error = RpcError::invalid_params("`params` must be an object");
            Message::Malformed(Malformed { id, error })
        }
        Some(id) => Message::Request(Request {
            id,
            method,
            params,
            text,
            values: scanner.values,
        }),
    }
}

/// Finds out why `scanner` stopped short of the end of `text`.
#[cold]
fn explain(text: &str, scanner: &Scanner<'_>) -> Message<'static> {
    if scanner.is_too_deep {
        let mut skimmer = Skimmer::default();
        skimmer.feed(text.as_bytes());
        return skimmer.refuse(format_args!(
            "the message nests deeper than {MAX_DEPTH} levels"
        ));
    }
    match serde_json::from_str(text) {
        Ok(IgnoredAny) => invalid(None, "a message must be a JSON object"),
        Err(error) => unparsable(error),
    }
}

fn unparsable(reason: impl Display) -> Message<'static> {
    let error = RpcError::new(RpcError::PARSE_ERROR, format!("Parse error: {reason}"));
    Message::Malformed(Malformed { id: None, error })
}

fn invalid(id: Option<RequestId>, reason: impl Display) -> Message<'static> {
    let error = RpcError::invalid_request(reason);
    Message::Malformed(Malformed { id, error })
}
