//! An HTTP client that says why an export failed. The SDK drops the cause.

use std::error::Error;
use std::sync::Mutex;
use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use prost::Message;

use crate::session::warn;

/// So many characters of a collector's answer are shown.
const LONGEST_CAUSE: usize = 300;

/// What a collector answers a refused export with: `google.rpc.Status`.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

/// What it answers any other with: `ExportMetricsServiceResponse`.
#[derive(Message)]
struct Receipt {
    #[prost(message, tag = "1")]
    partial_success: Option<PartialSuccess>,
}

#[derive(Message)]
struct PartialSuccess {
    #[prost(int64, tag = "1")]
    rejected_data_points: i64,
    #[prost(string, tag = "2")]
    error_message: String,
}

#[derive(Debug)]
pub struct Client {
    http: reqwest::blocking::Client,
    /// Kept so that a trouble which lasts is told once.
    last_trouble: Mutex<Option<String>>,
}

impl Client {
    pub fn new(timeout: Option<Duration>) -> reqwest::Result<Self> {
        let http = reqwest::blocking::Client::builder().timeout(timeout).build()?;
        Ok(Self { http, last_trouble: Mutex::default() })
    }
}

#[async_trait::async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let outcome = self.http.send_bytes(request).await;
        let trouble = match &outcome {
            Ok(response) => refusal(response),
            Err(error) => {
                Some(format!("the collector cannot be reached: {}", with_causes(&**error)))
            }
        };
        let mut last_trouble = self.last_trouble.lock().expect("no holder panics");
        if let Some(new) = trouble.as_ref().filter(|_| trouble != *last_trouble) {
            warn(new);
        }
        *last_trouble = trouble;
        outcome
    }
}

fn refusal(response: &Response<Bytes>) -> Option<String> {
    let body = &response.body()[..];
    if response.status().is_success() {
        let partial = Receipt::decode(body).ok()?.partial_success?;
        let count = partial.rejected_data_points;
        let cause = quoted(&partial.error_message);
        return (count > 0).then(|| format!("the collector refused {count} data points: {cause}"));
    }
    let content_type = response.headers().get("content-type");
    let cause = match Status::decode(body) {
        Ok(status) if content_type.is_some_and(|kind| kind == "application/x-protobuf") => {
            status.message
        }
        // A proxy in front of the collector answers in plain text.
        _ => String::from_utf8_lossy(body).into_owned(),
    };
    Some(format!(
        "the collector refused the metrics with {}: {}",
        response.status(),
        quoted(&cause)
    ))
}

/// Escaped, so that another program's words cannot drive the terminal.
fn quoted(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(LONGEST_CAUSE).collect::<String>())
}

fn with_causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
