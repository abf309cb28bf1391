//! Exports metrics over OTLP, if the environment asks for that.

mod client;
mod variables;

use opentelemetry::InstrumentationScope;
use opentelemetry::metrics::{Meter, MeterProvider};
use opentelemetry_otlp::{MetricExporter, WithHttpConfig};
use opentelemetry_sdk::metrics::SdkMeterProvider;

use self::client::Client;
use crate::Failure;
use crate::session::warn;

/// The SDK exports from a thread of its own, so a dead collector never delays a tick.
pub struct Telemetry(SdkMeterProvider);

impl Telemetry {
    pub fn from_environment() -> Result<Option<Self>, Failure> {
        if !variables::ask_for_metrics() {
            return Ok(None);
        }
        variables::check_transport()?;
        let exporter = MetricExporter::builder()
            .with_http()
            .with_http_client(Client::new(variables::timeout())?)
            .with_headers(variables::headers().collect())
            .build()
            .map_err(|cause| format!("cannot set up OTLP: {cause}"))?;
        let provider = SdkMeterProvider::builder().with_resource(variables::resource());
        Ok(Some(Self(provider.with_periodic_exporter(exporter).build())))
    }

    /// Two managers on one meter overwrite each other's gauges, so each node has a scope of its own.
    pub fn meter(&self, node_name: Option<&str>) -> Meter {
        let scope = match node_name {
            Some(name) => format!("purview.{name}"),
            None => "purview".to_owned(),
        };
        self.0.meter_with_scope(InstrumentationScope::builder(scope).build())
    }

    /// Sends the final values. A failure is worth a warning, but the demo's result stands.
    pub fn finish(self) {
        if self.0.shutdown().is_err() {
            warn(
                "the last metrics were not exported: the collector refused them, or did not answer in time",
            );
        }
    }
}
