//! Which trace a request belongs to.

use std::collections::HashMap;

use opentelemetry::trace::TraceContextExt as _;
use opentelemetry::{Context, global};
use toolwright_core::internal::telemetry::{Operation, Side};
use toolwright_core::internal::wire;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt as _;

use crate::attributes::http_request;

/// W3C's limit for `baggage`, the longest of the values. What is longer is ignored.
const MAX_VALUE_BYTES: usize = 8192;

/// The parent of the request's span, and a context to link it to.
pub(crate) fn of(operation: &Operation<'_>) -> (Context, Option<Context>) {
    let meta = wire::member(operation.params, "_meta");
    let in_meta = extract(|key| Some(wire::string(wire::member(meta?.get(), key)?)?.into()));
    let current = Span::current().context();
    if let Side::Client(_) = operation.side {
        return (nearest(current, in_meta), None);
    }
    let headers = http_request(operation).map(|request| &request.headers);
    let in_headers = extract(|key| Some(headers?.get(key)?.to_str().ok()?.into()));
    let of_transport = nearest(current, in_headers);
    match in_meta {
        Some(parent) => (parent, Some(of_transport)),
        None => (of_transport, None),
    }
}

/// `given`, unless `current` is a later span of the same trace.
fn nearest(current: Context, given: Option<Context>) -> Context {
    let trace = |context: &Context| context.span().span_context().trace_id();
    (given.filter(|given| trace(given) != trace(&current))).unwrap_or(current)
}

/// The context in the values that `get` has, if it names a span.
fn extract(get: impl Fn(&str) -> Option<String>) -> Option<Context> {
    let context = global::get_text_map_propagator(|propagator| {
        let values: HashMap<String, String> = (propagator.fields())
            .filter_map(|key| Some((key.into(), get(key)?)))
            .filter(|(_, value)| value.len() <= MAX_VALUE_BYTES)
            .collect();
        propagator.extract_with_context(&Context::new(), &values)
    });
    let is_valid = context.span().span_context().is_valid();
    is_valid.then_some(context)
}

/// The values that make `span` the parent of another process's.
pub(crate) fn inject(span: &Span) -> Vec<(String, String)> {
    let mut values = HashMap::new();
    global::get_text_map_propagator(|it| it.inject_context(&span.context(), &mut values));
    values.retain(|_, value: &mut String| !value.is_empty());
    values.into_iter().collect()
}
