//! The demo's metrics, as a collector on loopback gets them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use opentelemetry_proto::tonic::collector::metrics::v1::{
    ExportMetricsPartialSuccess, ExportMetricsServiceRequest, ExportMetricsServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::metrics::v1::{metric::Data, number_data_point};
use prost::Message;

use crate::demo::{SMALL, settled};
use crate::watchdog::Watchdog;
use crate::{printed, purview};

/// A status, a content type and a body.
type Answer<'a> = (&'a str, &'a str, &'a [u8]);
const PROTOBUF: &str = "application/x-protobuf";
const ACCEPTED: Answer = ("200 OK", PROTOBUF, b"");
const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT={}";

struct Export {
    /// In lower case.
    head: Vec<String>,
    request: ExportMetricsServiceRequest,
}

impl Export {
    fn has_header(&self, line: &str) -> bool {
        self.head.iter().any(|header| header == line)
    }
}

struct Run {
    exports: Vec<Export>,
    ticks: u64,
    warnings: String,
}

/// `None` for a connection that sends nothing.
fn receive(socket: TcpStream, (status, kind, answer): Answer) -> Option<Export> {
    let mut socket = BufReader::new(socket);
    let lines = socket.by_ref().lines().map(|line| line.unwrap().to_lowercase());
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    assert_eq!(head.first()?, "post /v1/metrics http/1.1");
    let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; len.parse().unwrap()];
    socket.read_exact(&mut body).unwrap();
    if head.iter().any(|line| line == "content-encoding: gzip") {
        let packed = std::mem::take(&mut body);
        flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut body).unwrap();
    }

    let len = answer.len();
    let reply = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len}\r\nConnection: close\r\n\r\n"
    );
    socket.get_mut().write_all(&[reply.as_bytes(), answer].concat()).unwrap();
    Some(Export { head, request: ExportMetricsServiceRequest::decode(&body[..]).unwrap() })
}

/// Each variable is `NAME=value`, where `{}` stands for the collector's address.
fn run_against(listener: &TcpListener, flags: &str, variables: &[&str]) -> (u64, String) {
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let mut command = purview(&format!("{SMALL} --seconds 0.2 {flags}"));
    for variable in variables {
        let (name, value) = variable.split_once('=').unwrap();
        command.env(name, value.replace("{}", &endpoint));
    }
    let output = command.output().unwrap();
    let warnings = String::from_utf8_lossy(&output.stderr).into_owned();
    (settled(&printed(output))["ticks"].as_u64().unwrap(), warnings)
}

fn run(variables: &[&str], answer: Answer) -> Run {
    run_with_flags("", variables, answer)
}

fn run_with_flags(flags: &str, variables: &[&str], answer: Answer) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    std::thread::scope(|scope| {
        let exports = listener.incoming().map_while(|socket| receive(socket.unwrap(), answer));
        let collector = scope.spawn(|| exports.collect());
        let (ticks, warnings) = run_against(&listener, flags, variables);
        // An empty connection ends the collector.
        TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Run { exports: collector.join().unwrap(), ticks, warnings }
    })
}

#[test]
fn the_otlp_export_has_both_instruments_with_the_right_counts() {
    let _watchdog = Watchdog::start();
    let Run { exports, ticks, warnings } = run(&[ENDPOINT], ACCEPTED);
    assert!(!warnings.contains("warning"), "{warnings}");

    let metrics = &exports[0].request.resource_metrics[0].scope_metrics[0].metrics;
    let data = |name: &str| {
        let name = format!("game_server.interest.{name}");
        metrics.iter().find(|metric| metric.name == name).unwrap().data.clone()
    };
    let (Some(Data::Sum(total)), Some(Data::Histogram(times))) =
        (data("visibility_calc_total"), data("visibility_calc_duration_ms"))
    else {
        panic!("{metrics:?}")
    };
    assert_eq!(
        total.data_points[0].value,
        Some(number_data_point::Value::AsInt(12 * ticks as i64))
    );
    assert_eq!(times.data_points[0].count, ticks);
}

#[test]
fn each_node_exports_under_a_scope_of_its_own() {
    let _watchdog = Watchdog::start();
    let Run { exports, .. } = run_with_flags("--nodes 2", &[ENDPOINT], ACCEPTED);
    let scopes = exports[0].request.resource_metrics[0].scope_metrics.iter();
    let mut names = Vec::from_iter(scopes.map(|metrics| metrics.scope.clone().unwrap().name));
    names.sort();
    assert_eq!(names, ["purview.region-1", "purview.region-2"]);
}

#[test]
fn metrics_go_out_only_if_the_variables_ask() {
    let _watchdog = Watchdog::start();
    // Through this proxy, an export to the default address would reach the collector too.
    let spy = ["HTTP_PROXY={}", "http_proxy={}", "NO_PROXY=", "no_proxy="];
    for variables in [
        &[ENDPOINT, "OTEL_METRICS_EXPORTER=None"][..],
        &[ENDPOINT, "OTEL_METRICS_EXPORTER=prometheus"],
        &[ENDPOINT, "OTEL_SDK_DISABLED=TRUE"],
        &["OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_METRICS_EXPORTER="],
        &["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={}", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"],
        &["OTEL_EXPORTER_OTLP_LOGS_HEADERS=a=b"],
    ] {
        assert!(run(&[variables, &spy].concat(), ACCEPTED).exports.is_empty(), "{variables:?}");
    }
    for variables in [
        &[ENDPOINT, "OTEL_METRICS_EXPORTER=console, OTLP"][..],
        &[ENDPOINT, "OTEL_METRICS_EXPORTER=", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT="],
        &["OTEL_EXPORTER_OTLP_METRICS_ENDPOINT={}/v1/metrics", "OTEL_EXPORTER_OTLP_PROTOCOL="],
    ] {
        assert_eq!(run(variables, ACCEPTED).exports.len(), 1, "{variables:?}");
    }
}

#[test]
fn the_service_is_named_by_its_variable_or_else_by_the_attributes() {
    let _watchdog = Watchdog::start();
    for (name, attributes, expected) in [
        ("", "team=a", "purview-demo"),
        ("", "team=a,service.name=my%20game", "my game"),
        ("lobby", "service.name=game", "lobby"),
    ] {
        let name = format!("OTEL_SERVICE_NAME={name}");
        let attributes = format!("OTEL_RESOURCE_ATTRIBUTES={attributes}");
        let mut export = run(&[ENDPOINT, &name, &attributes], ACCEPTED).exports.remove(0);
        let attributes = export.request.resource_metrics.remove(0).resource.unwrap().attributes;
        let service = attributes.into_iter().find(|pair| pair.key == "service.name").unwrap();
        assert_eq!(service.value.unwrap().value, Some(Value::StringValue(expected.into())));
    }
}

#[test]
fn headers_and_gzip_are_honoured_and_other_compression_is_warned_of() {
    let _watchdog = Watchdog::start();
    let variables = [
        ENDPOINT,
        "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
        "OTEL_EXPORTER_OTLP_METRICS_COMPRESSION=",
        "OTEL_EXPORTER_OTLP_HEADERS=x-key=a%20b",
        "OTEL_EXPORTER_OTLP_METRICS_HEADERS=",
    ];
    let export = run(&variables, ACCEPTED).exports.remove(0);
    assert!(export.has_header("content-encoding: gzip") && export.has_header("x-key: a b"));

    let plain = run(
        &[
            ENDPOINT,
            "OTEL_EXPORTER_OTLP_COMPRESSION=zstd",
            "OTEL_EXPORTER_OTLP_HEADERS=Key: secret",
        ],
        ACCEPTED,
    );
    assert!(
        plain.warnings.contains("OTLP headers is ignored") && !plain.warnings.contains("secret")
    );
    assert!(plain.warnings.contains("compression \"zstd\" is ignored") && plain.exports.len() == 1);
}

#[test]
fn a_collectors_refusal_is_shown_once_with_its_cause() {
    let _watchdog = Watchdog::start();
    let partial =
        ExportMetricsPartialSuccess { rejected_data_points: 3, error_message: "too old".into() };
    let partial = ExportMetricsServiceResponse { partial_success: Some(partial) }.encode_to_vec();
    for (answer, words) in [
        (
            ("401 Unauthorized", "text/plain", &b"bad\x1bkey\n"[..]),
            "with 401 Unauthorized: \"bad\\u{1b}key\"",
        ),
        (
            ("400 Bad Request", PROTOBUF, b"\x08\x03\x12\x08no quota"),
            "with 400 Bad Request: \"no quota\"",
        ),
        (("200 OK", PROTOBUF, &partial), "refused 3 data points: \"too old\""),
    ] {
        let warnings = run(&[ENDPOINT, "OTEL_METRIC_EXPORT_INTERVAL=20"], answer).warnings;
        assert_eq!(warnings.matches(words).count(), 1, "{warnings}");
    }
}

#[test]
fn a_collector_that_never_answers_stops_no_tick() {
    let _watchdog = Watchdog::start();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let patient =
        [ENDPOINT, "OTEL_METRIC_EXPORT_INTERVAL=10", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000"];
    assert!(run_against(&silent, "", &patient).1.contains("metrics were not exported"));
    let (_, warnings) = run_against(&silent, "", &[ENDPOINT, "OTEL_EXPORTER_OTLP_TIMEOUT=50"]);
    assert!(warnings.contains("cannot be reached") && warnings.contains("timed out"), "{warnings}");
}
