//! The official exporters, each on a thread of its own, and their flush at exit.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use opentelemetry::global;
use opentelemetry::propagation::TextMapCompositePropagator;
use opentelemetry::trace::TracerProvider as _;
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, SpanExporter};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use toolwright_core::internal::telemetry::observer;

use crate::observation::scope;
use crate::{InitError, environment};

/// How long an exit waits for a collector.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

/// Keeps the export running. Dropping it sends what is left, and waits at most 3 seconds for that.
///
/// ```no_run
/// let telemetry = toolwright::otel::init()?;
/// // `exit` runs no destructors.
/// drop(telemetry);
/// std::process::exit(0);
/// # Ok::<(), toolwright::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the export ends when this is dropped: bind it to a name such as `_telemetry`"]
pub struct Telemetry {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
    /// Until it is made global.
    propagator: Option<TextMapCompositePropagator>,
}

impl Telemetry {
    /// Changes nothing in the process, so that a failure leaves the program's own telemetry whole.
    pub(crate) fn start() -> Result<Self, InitError> {
        let failed = |error: ExporterBuildError| InitError(error.to_string());
        let mut telemetry = Self {
            traces: None,
            metrics: None,
            propagator: None,
        };
        if environment::exports("TRACES")? {
            telemetry.propagator = Some(environment::propagator()?);
            let exporter = SpanExporter::builder()
                .with_http()
                .build()
                .map_err(failed)?;
            let provider = SdkTracerProvider::builder().with_batch_exporter(exporter);
            telemetry.traces = Some(provider.build());
        }
        if environment::exports("METRICS")? {
            let exporter = MetricExporter::builder()
                .with_http()
                .build()
                .map_err(failed)?;
            let provider = SdkMeterProvider::builder().with_periodic_exporter(exporter);
            telemetry.metrics = Some(provider.build());
        }
        match telemetry.is_exporting() && observer().is_some() {
            true => Err(InitError::set_up_already()),
            false => Ok(telemetry),
        }
    }

    pub(crate) fn make_global(mut self) -> Result<Self, InitError> {
        if let Some(propagator) = self.propagator.take() {
            global::set_text_map_propagator(propagator);
        }
        if let Some(traces) = &self.traces {
            global::set_tracer_provider(traces.clone());
        }
        if let Some(metrics) = &self.metrics {
            global::set_meter_provider(metrics.clone());
        }
        if self.is_exporting() {
            crate::instrument()?;
        }
        Ok(self)
    }

    pub(crate) fn tracer(&self) -> Option<SdkTracer> {
        Some(self.traces.as_ref()?.tracer_with_scope(scope()))
    }

    fn is_exporting(&self) -> bool {
        self.traces.is_some() || self.metrics.is_some()
    }
}

impl Drop for Telemetry {
    /// Both flush side by side, so that one which hangs does not use up the other's time.
    fn drop(&mut self) {
        let (running, all_ended) = mpsc::channel::<()>();
        if let Some(traces) = self.traces.take() {
            let running = running.clone();
            _ = thread::Builder::new().spawn(move || drop((traces.shutdown(), running)));
        }
        if let Some(metrics) = self.metrics.take() {
            let running = running.clone();
            _ = thread::Builder::new().spawn(move || drop((metrics.shutdown(), running)));
        }
        drop(running);
        if all_ended.recv_timeout(FLUSH_TIMEOUT) == Err(mpsc::RecvTimeoutError::Timeout) {
            tracing::warn!("telemetry is lost: the collector did not take it in time");
        }
        toolwright_core::internal::stderr::flush();
    }
}
