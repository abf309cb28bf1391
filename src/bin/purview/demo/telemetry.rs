//! Exports metrics over OTLP, if the environment asks for that.

use std::env;
use std::io::{self, Write};

use opentelemetry::metrics::{Meter, MeterProvider};
use opentelemetry_otlp::MetricExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::metrics::SdkMeterProvider;

use crate::Failure;

const PREFIX: &str = "OTEL_EXPORTER_OTLP_";

/// The SDK exports from a thread of its own, so a dead collector never delays a tick.
pub struct Telemetry(SdkMeterProvider);

impl Telemetry {
    pub fn from_environment() -> Result<Option<Self>, Failure> {
        let is_asked = env::vars_os()
            .any(|(name, value)| name.to_string_lossy().starts_with(PREFIX) && !value.is_empty());
        if !is_asked
            || env::var("OTEL_SDK_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true"))
        {
            return Ok(None);
        }
        let setting = |name| {
            [format!("{PREFIX}METRICS_{name}"), format!("{PREFIX}{name}")]
                .into_iter()
                .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
        };
        if let Some(protocol) = setting("PROTOCOL").filter(|protocol| protocol != "http/protobuf") {
            return Err(format!(
                "the OTLP protocol is {protocol:?}, but the demo speaks only http/protobuf"
            )
            .into());
        }
        if let Some(endpoint) =
            setting("ENDPOINT").filter(|endpoint| !endpoint.starts_with("http://"))
        {
            return Err(format!("the OTLP endpoint is {endpoint:?}, but the demo has no TLS and needs an http:// address").into());
        }
        let exporter = MetricExporter::builder()
            .with_http()
            .build()
            .map_err(|cause| format!("cannot set up OTLP: {cause}"))?;
        let resource = Resource::builder()
            .with_service_name(env::var("OTEL_SERVICE_NAME").unwrap_or("purview-demo".into()))
            .build();
        Ok(Some(Self(
            SdkMeterProvider::builder()
                .with_resource(resource)
                .with_periodic_exporter(exporter)
                .build(),
        )))
    }

    pub fn meter(&self) -> Meter {
        self.0.meter("purview")
    }

    /// Sends the final values. A failure is worth a warning, but the demo's result stands.
    pub fn finish(self) {
        if let Err(cause) = self.0.shutdown() {
            let _ = writeln!(io::stderr(), "purview: metrics were not exported: {cause}");
        }
    }
}
