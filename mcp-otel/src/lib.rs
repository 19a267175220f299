//! OpenTelemetry for [Toolwright](https://docs.rs/toolwright).
//!
//! Depend on `toolwright` with its feature `otel`, which re-exports this as `toolwright::otel`.

mod attributes;
mod environment;
mod observation;
mod parent;
mod pipeline;

use std::{fmt, io};

use toolwright_core::internal::stderr;
use tracing::{Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, Registry};

pub use pipeline::Telemetry;

/// Exports traces and metrics as the `OTEL_*` variables say, and logs to stderr as `RUST_LOG` says.
///
/// Call it once, and keep what it returns until the program ends.
///
/// ```no_run
/// use toolwright::prelude::*;
///
/// fn main() -> Result<()> {
///     let _telemetry = toolwright::otel::init()?;
///     server!().run_stdio()?;
///     Ok(())
/// }
/// ```
///
/// # Errors
/// If a variable cannot be honoured, or the program has a `tracing` subscriber: see [`layer`].
pub fn init() -> Result<Telemetry, InitError> {
    let logged = match environment::variable("RUST_LOG") {
        Some(text) => (text.parse()).map_err(|error| InitError(format!("RUST_LOG: {error}")))?,
        None => Targets::new().with_default(Level::WARN),
    };
    let log = tracing_subscriber::fmt::layer().with_writer(|| Stderr);
    let telemetry = Telemetry::start()?;
    let subscriber = (Registry::default().with(export(&telemetry))).with(log.with_filter(logged));
    tracing::subscriber::set_global_default(subscriber).map_err(|_| {
        InitError("the program has a `tracing` subscriber: add `otel::layer()` to that".into())
    })?;
    telemetry.make_global()
}

/// The export of [`init`] alone, as a layer for a `tracing-subscriber` 0.3 of your own.
///
/// ```no_run
/// use tracing_subscriber::prelude::*;
///
/// let (layer, _telemetry) = toolwright::otel::layer()?;
/// let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
/// tracing_subscriber::registry().with(layer).with(log).init();
/// # Ok::<(), toolwright::Error>(())
/// ```
///
/// # Errors
/// If a variable cannot be honoured, or telemetry is set up already.
pub fn layer<S>() -> Result<(impl Layer<S> + Send + Sync, Telemetry), InitError>
where
    S: Subscriber + for<'span> LookupSpan<'span> + Send + Sync,
{
    let telemetry = Telemetry::start()?.make_global()?;
    Ok((export(&telemetry), telemetry))
}

fn export<S>(telemetry: &Telemetry) -> impl Layer<S> + Send + Sync + use<S>
where
    S: Subscriber + for<'span> LookupSpan<'span> + Send + Sync,
{
    let layer = telemetry.tracer().map(|tracer| {
        tracing_opentelemetry::layer()
            .with_tracer(tracer)
            .with_location(false)
            .with_target(false)
            .with_threads(false)
            .with_tracked_inactivity(false)
            // The reply decides whether a request failed, not what was logged on the way.
            .with_error_events_to_status(false)
    });
    let exported = match layer {
        Some(_) => Targets::new().with_default(Level::INFO),
        None => Targets::new(),
    };
    layer.with_filter(exported)
}

/// Reports requests to an OpenTelemetry 0.33 pipeline that the program has set up itself.
///
/// Call it after you have set the global meter provider and propagator. Spans go to your
/// `tracing-opentelemetry` layer. [`init`] and [`layer`] call this themselves.
///
/// ```no_run
/// use opentelemetry_sdk::propagation::TraceContextPropagator;
///
/// opentelemetry::global::set_text_map_propagator(TraceContextPropagator::new());
/// toolwright::otel::instrument()?;
/// # Ok::<(), toolwright::Error>(())
/// ```
///
/// # Errors
/// If telemetry is set up already.
pub fn instrument() -> Result<(), InitError> {
    match observation::install(environment::captures_content()) {
        true => Ok(()),
        false => Err(InitError::set_up_already()),
    }
}

/// Why telemetry could not be set up. The message names the variable at fault.
///
/// ```no_run
/// let _telemetry = toolwright::otel::init()
///     .inspect_err(|error| eprintln!("going on without telemetry: {error}"))
///     .ok();
/// ```
#[derive(Clone, Debug)]
pub struct InitError(String);

impl InitError {
    fn set_up_already() -> Self {
        Self("it is set up already".into())
    }
}

impl fmt::Display for InitError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot set up telemetry: {}", self.0)
    }
}

impl std::error::Error for InitError {}

/// Takes each line of the log in one write, and never waits for a reader.
struct Stderr;

impl io::Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        stderr::write_line(String::from_utf8_lossy(line).trim_end());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
