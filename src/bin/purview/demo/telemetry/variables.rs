//! OpenTelemetry's environment variables, wherever the SDK leaves them to the program or departs
//! from their specification. An empty one counts as unset.

use std::env;
use std::time::Duration;

use opentelemetry::KeyValue;
use opentelemetry_otlp::OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT;
use opentelemetry_sdk::Resource;
use percent_encoding::percent_decode_str;

use crate::session::warn;

const PREFIX: &str = "OTEL_EXPORTER_OTLP_";
const OTHER_SIGNALS: [&str; 3] = ["TRACES_", "LOGS_", "PROFILES_"];

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The exporter's setting for metrics, or else that for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("{PREFIX}METRICS_{name}")).or_else(|| variable(&format!("{PREFIX}{name}")))
}

pub fn ask_for_metrics() -> bool {
    if variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return false;
    }
    if let Some(is_chosen) = is_otlp_chosen() {
        return is_chosen;
    }
    if setting("ENDPOINT").is_some() {
        return true;
    }
    // The shared settings beside another signal's endpoint are meant for that signal.
    if OTHER_SIGNALS.iter().any(|signal| variable(&format!("{PREFIX}{signal}ENDPOINT")).is_some()) {
        return false;
    }
    env::vars_os().any(|(name, value)| {
        let name = name.to_string_lossy();
        let is_for_metrics =
            |rest: &str| !OTHER_SIGNALS.iter().any(|signal| rest.starts_with(signal));
        !value.is_empty() && name.strip_prefix(PREFIX).is_some_and(is_for_metrics)
    })
}

/// `None` if `OTEL_METRICS_EXPORTER` names no exporter that the specification knows.
fn is_otlp_chosen() -> Option<bool> {
    let mut is_chosen = None;
    for exporter in variable("OTEL_METRICS_EXPORTER")?.to_lowercase().split(',').map(str::trim) {
        match exporter {
            "none" => return Some(false),
            "otlp" => is_chosen = Some(true),
            "console" | "logging" | "prometheus" | "otlp/stdout" => {
                warn(format_args!(
                    "OTEL_METRICS_EXPORTER asks for {exporter:?}, but the demo has only otlp"
                ));
                is_chosen.get_or_insert(false);
            }
            _ => warn(format_args!(
                "OTEL_METRICS_EXPORTER has the unknown {exporter:?}, which is ignored"
            )),
        }
    }
    is_chosen
}

/// Refuses what no export could get through with, and warns of what is only left undone.
pub fn check_transport() -> Result<(), String> {
    if let Some(protocol) = setting("PROTOCOL")
        && !protocol.eq_ignore_ascii_case("http/protobuf")
    {
        return Err(format!(
            "the OTLP protocol is {protocol:?}, but the demo speaks only http/protobuf"
        ));
    }
    if let Some(endpoint) = setting("ENDPOINT")
        && !endpoint.starts_with("http://")
    {
        return Err(format!(
            "the OTLP endpoint is {endpoint:?}, but the demo has no TLS and needs an http:// address"
        ));
    }
    if let Some(compression) = setting("COMPRESSION")
        && !["gzip", "none"].contains(&compression.to_lowercase().as_str())
    {
        warn(format_args!(
            "the OTLP compression {compression:?} is ignored, since the demo has only gzip"
        ));
    }
    Ok(())
}

/// `None` is no limit, which is what 0 means.
pub fn timeout() -> Option<Duration> {
    let Some(text) = setting("TIMEOUT") else { return Some(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT) };
    match text.parse() {
        Ok(0) => None,
        Ok(milliseconds) => Some(Duration::from_millis(milliseconds)),
        Err(_) => {
            warn(format_args!(
                "the OTLP timeout {text:?} is ignored, since it is no number of milliseconds"
            ));
            Some(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT)
        }
    }
}

/// Left to itself, the exporter lets empty headers for metrics hide those for all signals.
pub fn headers() -> impl Iterator<Item = (String, String)> {
    pairs(setting("HEADERS"), "the OTLP headers").into_iter()
}

/// The service's name is `OTEL_SERVICE_NAME`, or else that in the attributes, or else the demo's.
pub fn resource() -> Resource {
    let attributes = pairs(variable("OTEL_RESOURCE_ATTRIBUTES"), "the resource attributes");
    let mut resource = Resource::builder()
        .with_service_name("purview-demo")
        .with_attributes(attributes.into_iter().map(|(key, value)| KeyValue::new(key, value)));
    if let Some(name) = variable("OTEL_SERVICE_NAME") {
        resource = resource.with_service_name(name);
    }
    resource.build()
}

/// Reads `a=1,b=2`, whose values are percent-encoded. An empty value counts as unset here too.
fn pairs(list: Option<String>, what: &str) -> Vec<(String, String)> {
    let list = list.unwrap_or_default();
    // The item is not shown, since it may hold a secret.
    if list.split(',').any(|item| !item.trim().is_empty() && !item.contains('=')) {
        warn(format_args!("an item of {what} is ignored, since it is not of the form key=value"));
    }
    let pairs = list.split(',').filter_map(|pair| pair.split_once('='));
    let decode = |value: &str| percent_decode_str(value.trim()).decode_utf8_lossy().into_owned();
    let decoded = pairs.map(|(key, value)| (key.trim().to_owned(), decode(value)));
    decoded.filter(|(_, value)| !value.is_empty()).collect()
}
