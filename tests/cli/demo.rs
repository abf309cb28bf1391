use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::metrics::v1::{metric::Data, number_data_point};
use prost::Message;
use serde_json::Value;

use crate::watchdog::Watchdog;
use crate::{assert_refused, printed, purview};

const SMALL: &str = "demo --bots 12 --entities 500 --json";

fn collector() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    (listener, endpoint)
}

fn settled(json: &str) -> Value {
    let report: Value = serde_json::from_str(json).unwrap();
    assert_eq!((&report["bots"], &report["mismatches"]), (&12.into(), &0.into()));
    report
}

fn receive_export(listener: &TcpListener) -> ExportMetricsServiceRequest {
    let mut socket = BufReader::new(listener.accept().unwrap().0);
    let head: Vec<_> = socket
        .by_ref()
        .lines()
        .map(|line| line.unwrap().to_lowercase())
        .take_while(|line| !line.is_empty())
        .collect();
    assert_eq!(head[0], "post /v1/metrics http/1.1");
    let mut body = vec![
        0;
        head.iter()
            .find_map(|line| line.strip_prefix("content-length: "))
            .unwrap()
            .parse()
            .unwrap()
    ];
    socket.read_exact(&mut body).unwrap();
    socket.get_mut().write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
    ExportMetricsServiceRequest::decode(&body[..]).unwrap()
}

#[test]
fn the_otlp_export_has_both_instruments_with_the_right_counts() {
    let _watchdog = Watchdog::start();
    let (listener, endpoint) = collector();
    let export = std::thread::spawn(move || receive_export(&listener));
    let output = purview(&format!("{SMALL} --seconds 1"))
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
        .output()
        .unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("not exported"));
    let ticks = settled(&printed(output))["ticks"].as_u64().unwrap();

    let export = export.join().unwrap();
    let metrics = &export.resource_metrics[0].scope_metrics[0].metrics;
    let data = |name: &str| {
        metrics
            .iter()
            .find(|metric| metric.name == format!("game_server.interest.{name}"))
            .unwrap()
            .data
            .clone()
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
fn a_collector_that_never_answers_stops_no_tick() {
    let _watchdog = Watchdog::start();
    let (_silent, endpoint) = collector();
    let variables = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &*endpoint),
        ("OTEL_METRIC_EXPORT_INTERVAL", "10"),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000"),
    ];
    let output = purview(&format!("{SMALL} --seconds 1")).envs(variables).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("metrics were not exported"));
    settled(&printed(output));
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_it_cleanly() {
    let _watchdog = Watchdog::start();
    let mut child = purview(SMALL).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut announcement = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut announcement).unwrap();
    assert!(announcement.starts_with("inspector: http://127.0.0.1:"));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    settled(&printed(child.wait_with_output().unwrap()));
}

#[test]
fn what_it_cannot_do_gets_a_clear_message() {
    let _watchdog = Watchdog::start();
    let (taken, _) = collector();
    assert_refused(
        &mut purview(&format!("{SMALL} --listen {}", taken.local_addr().unwrap())),
        "cannot listen on 127.0.0.1:",
    );
    assert_refused(purview(SMALL).env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"), "only http/protobuf");
    assert_refused(&mut purview("demo --seconds NaN"), "--seconds");
    if cfg!(unix) {
        let script =
            format!("ulimit -n 100 && exec '{}' demo --bots 500", env!("CARGO_BIN_EXE_purview"));
        assert_refused(
            Command::new("sh").args(["-c", &script]),
            "500 bots need 1064 open files, but the limit is 100",
        );
    }
}
