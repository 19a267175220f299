//! Writing a request, and reporting it to the process's observer.

use serde_json::Value;
use toolwright_core::internal::client::set_meta;
use toolwright_core::internal::telemetry::{self, Ending, Observation, Operation, Side};
use toolwright_core::internal::wire::{self, Raw, RequestId};

use super::pending::Outcome;
use super::{Connection, OutgoingRequest};
use crate::error::ErrorKind;
use crate::settings::RequestOptions;

impl Connection {
    /// The message, and its observation if the process has an observer.
    pub(super) fn encode(
        &self,
        id: i64,
        request: &OutgoingRequest<'_>,
        options: &RequestOptions,
    ) -> (Vec<u8>, Option<Box<dyn Observation>>) {
        let id = RequestId::Integer(id);
        let write = |params: &Value| match &options.onward {
            Some(onward) => onward.write(&id, request.method, params, request.revision),
            None => wire::request(&id, request.method, params),
        };
        let message = write(request.params);
        let Some(observer) = telemetry::observer() else {
            return (message, None);
        };
        let params = wire::member(str::from_utf8(&message).unwrap_or_default(), "params");
        let observation = observer(&Operation {
            side: Side::Client(self.channel.address()),
            method: Some(request.method),
            id: &id,
            revision: Some(request.revision.as_str()),
            params: params.map_or("{}", Raw::get),
        });
        drop(message);

        // On a copy, or this round's span would pass for the parent of the next round's.
        let mut params = request.params.clone();
        for (key, value) in observation.trace_context() {
            if let Some(Value::Object(meta)) = params.get_mut("_meta") {
                meta.remove(&key);
            }
            set_meta(&mut params, &key, value.into());
        }
        (write(&params), Some(observation))
    }
}

pub(super) fn ending(outcome: &Outcome) -> Ending<'_> {
    match outcome
        .as_ref()
        .map_err(|error| (error.rpc(), error.kind()))
    {
        Ok(result) => Ending::Result(result),
        Err((Some(error), _)) => Ending::Error(error),
        Err((_, ErrorKind::Connect)) => Ending::Failure("connect"),
        Err((_, ErrorKind::Closed)) => Ending::Failure("closed"),
        Err((_, ErrorKind::Timeout)) => Ending::Failure("timeout"),
        Err((_, ErrorKind::Http)) => Ending::Failure("http"),
        Err((_, ErrorKind::SignIn)) => Ending::Failure("sign_in"),
        Err(_) => Ending::Failure("protocol"),
    }
}
