//! The inspector over HTTP. `tests/browser` drives its page.

use std::io::ErrorKind::WouldBlock;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use purview::*;
use serde_json::{Value, json};

use crate::support::*;

const PERIOD: Duration = Duration::from_millis(2);
const LOCAL: &str = "Host: localhost:1";

fn send(inspector: &Inspector, request: &str, headers: &str) -> TcpStream {
    let mut socket = TcpStream::connect(inspector.address()).unwrap();
    socket
        .write_all(
            format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").as_bytes(),
        )
        .unwrap();
    socket
}

fn fetch(inspector: &Inspector, request: &str, headers: &str) -> (u16, String) {
    receive(send(inspector, request, headers))
}

fn receive(mut socket: TcpStream) -> (u16, String) {
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

fn world(inspector: &Inspector, query: &str) -> Value {
    serde_json::from_str(&fetch(inspector, &format!("GET /api/world?{query}"), LOCAL).1).unwrap()
}

#[test]
fn a_large_world_is_sent_as_its_viewport_or_as_density() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, _v) = with_v(builder());
    (0..100_000).for_each(|n| {
        manager
            .update_entity(
                EntityId(u64::MAX - n),
                Entity::at([(n % 400) as f32 * 30.0, 7.0, (n / 400) as f32 * 30.0]),
            )
            .unwrap()
    });
    let running = resolver.spawn(PERIOD).unwrap();
    let inspector = running.inspect(InspectorOptions::default()).unwrap();

    let all = world(&inspector, "plane=xz&left=-1&bottom=-1&right=2e4&top=2e4");
    let counts = all["map"]["density"][1].as_array().unwrap();
    assert_eq!(counts.iter().map(|count| count.as_u64().unwrap()).sum::<u64>(), 100_000);
    assert!(all["map"]["entities"] == json!([]) && all.to_string().len() < 64 << 10);

    let near = world(
        &inspector,
        &format!("plane=xz&left=-1&bottom=-1&right=1&top=1&player=1&entity={}", u64::MAX),
    );
    assert_eq!(near["map"]["entities"], json!([[u64::MAX.to_string(), [0.0, 0.0], 0]]));
    assert_eq!(
        (
            &near["player"]["visible"],
            &near["entity"]["observers"],
            &near["entity"]["explanation"][0]
        ),
        (&json!(4), &json!(["1"]), &json!(true))
    );
    manager.remove_entity(EntityId(u64::MAX)).unwrap();
    let change = &world(&inspector, "player=1")["changes"];
    let change = if change[0].is_null() {
        world(&inspector, "player=1")["changes"][0].take()
    } else {
        change[0].clone()
    };
    assert_eq!((&change["id"], &change["entered"]), (&json!(u64::MAX.to_string()), &json!(false)));
}

#[test]
fn other_sites_are_refused_and_nothing_can_be_written() {
    let _watchdog = Watchdog::start();
    let (_manager, resolver, _v) = with_v(builder());
    let running = resolver.spawn(PERIOD).unwrap();
    let inspector = running.inspect(InspectorOptions::default()).unwrap();
    assert!(inspector.address().ip().is_loopback());
    for (request, headers, status) in [
        ("GET /", "Host: 127.0.0.1:9", 200),
        ("GET /api/world", "Host: [::1]:9\r\nOrigin: http://[::1]:9", 200),
        ("GET /api/world", "Host: localhost.example.test", 403),
        ("GET /api/world", "Host: localhost:9\r\nOrigin: http://localhost:8", 403),
        ("GET /api/world", "Host: localhost:9\r\nOrigin: null", 403),
        ("GET /api/world?player=seven", LOCAL, 400),
        ("GET /api/world?left=NaN&right=inf&top=-inf", LOCAL, 200),
        ("POST /api/world", LOCAL, 405),
        ("GET /elsewhere", LOCAL, 404),
    ] {
        assert_eq!(fetch(&inspector, request, headers).0, status, "{request} {headers}");
    }
}

#[test]
fn any_other_address_needs_a_token_and_a_busy_one_is_named() {
    let _watchdog = Watchdog::start();
    let (_manager, mut resolver, _v) = with_v(builder());
    let mut refusal = |options| resolver.inspect(options).unwrap_err().to_string();
    assert!(
        refusal(InspectorOptions::default().with_address((Ipv4Addr::UNSPECIFIED, 0)))
            .contains("needs a token")
    );
    assert!(refusal(InspectorOptions::default().with_token("short")).contains("at least 16"));
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert!(
        refusal(InspectorOptions::default().with_address(taken.local_addr().unwrap()))
            .contains("cannot listen on 127.0.0.1:")
    );

    let inspector = resolver
        .inspect(InspectorOptions::default().with_token("sixteen-or-more-letters"))
        .unwrap();
    let _running = resolver.spawn(PERIOD).unwrap();
    let status = |token| {
        fetch(
            &inspector,
            "GET /api/world",
            &format!("Host: game.example.test\r\nAuthorization: Bearer {token}"),
        )
        .0
    };
    assert_eq!(
        ["", "sixteen-or-more-letterz", "sixteen-or-more-letters"].map(status),
        [401, 401, 200]
    );
    assert!(inspector.url().ends_with("/#token=sixteen-or-more-letters"));
}

#[test]
fn ticks_go_on_past_stalled_browsers_and_keep_no_history_unwatched() {
    let _watchdog = Watchdog::start();
    let (_manager, mut resolver, _v) = with_v(builder());
    let inspector = resolver.inspect(InspectorOptions::default()).unwrap();
    (0..50).for_each(|_| _ = resolver.tick());
    let first = with_page(|| world(&inspector, ""), || _ = resolver.tick());
    assert_eq!(first["history"], json!([]));

    let _stalled: Vec<_> = (0..40).map(|_| send(&inspector, "GET /api/world", LOCAL)).collect();
    let before = resolver.world().tick();
    assert_eq!((0..1000).map(|_| resolver.tick().tick()).last(), Some(before + 1000));
    let address = inspector.address();
    drop(inspector);
    assert!(std::net::TcpListener::bind(address).is_ok());
}

#[test]
fn an_id_that_is_added_again_is_listed_as_an_exit_and_an_enter() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, Client { viewer, .. }) = with_v(builder());
    manager.update_entity(EntityId(7), Entity::at([1.0, 0.0])).unwrap();
    let running = resolver.spawn(PERIOD).unwrap();
    let inspector = running.inspect(InspectorOptions::default()).unwrap();
    assert_eq!(viewer.deltas().recv().unwrap().entered().len(), 1);
    assert_eq!(world(&inspector, "player=1")["changes"], json!([]));

    let mut respawn = Batch::new();
    respawn.remove_entity(EntityId(7)).update_entity(EntityId(7), Entity::at([1.0, 0.0]));
    manager.apply(respawn).unwrap();
    let tick = viewer.deltas().recv().unwrap().tick();
    let change = |entered| json!({ "tick": tick, "id": "7", "entered": entered });
    assert_eq!(world(&inspector, "player=1")["changes"], json!([change(true), change(false)]));
}

#[test]
fn idle_connections_are_limited_and_time_out_and_keep_no_page_out() {
    let _watchdog = Watchdog::start();
    let (_manager, resolver, _v) = with_v(builder());
    let running = resolver.spawn(PERIOD).unwrap();
    let inspector = running.inspect(InspectorOptions::default()).unwrap();
    let connect = |_| TcpStream::connect(inspector.address()).unwrap();
    let mut idle: Vec<_> = (0..300).map(connect).collect();
    idle[299].write_all(b"GET / HTTP/1.1\r\nHost: local").unwrap();
    assert_eq!(world(&inspector, "")["players"], 1);

    // Connections are accepted in order, so the limit has dealt with all of them by now.
    let is_open = |socket: &&TcpStream| {
        socket.set_nonblocking(true).unwrap();
        let is_waiting = socket.peek(&mut [0]).is_err_and(|error| error.kind() == WouldBlock);
        socket.set_nonblocking(false).unwrap();
        is_waiting
    };
    assert!(idle.iter().filter(is_open).count() < 64);
    // Each read ends only when the server closes the connection.
    for mut socket in idle {
        let _ = socket.read_to_end(&mut Vec::new());
    }
}

fn command(inspector: &Inspector, body: &str) -> (u16, String) {
    let len = body.len();
    let headers = format!("{LOCAL}\r\nContent-Type: application/json\r\nContent-Length: {len}");
    let mut socket = send(inspector, "POST /api/playback", &headers);
    socket.write_all(body.as_bytes()).unwrap();
    receive(socket)
}

/// Runs `page` on another thread, and calls `turn` until that is over.
fn with_page<R: Send>(page: impl FnOnce() -> R + Send, mut turn: impl FnMut()) -> R {
    std::thread::scope(|scope| {
        let page = scope.spawn(page);
        while !page.is_finished() {
            turn();
        }
        page.join().unwrap()
    })
}

#[test]
fn a_resolver_that_is_ticked_by_hand_pauses_and_steps_but_cannot_seek() {
    let _watchdog = Watchdog::start();
    let (_manager, mut resolver, _v) = with_v(builder());
    let inspector = resolver.inspect(InspectorOptions::default()).unwrap();
    assert_eq!(command(&inspector, r#"{"step": true}"#).0, 400);
    assert!(inspector.is_tick_due(&mut resolver, Duration::ZERO));

    assert_eq!(command(&inspector, r#"{"seek": 0}"#), (400, "only a recording can seek".into()));
    assert_eq!(command(&inspector, r#"{"step": true}"#).0, 200);
    assert_eq!(
        [(); 2].map(|()| inspector.is_tick_due(&mut resolver, Duration::ZERO)),
        [true, false]
    );
}

#[test]
fn a_recording_goes_where_it_is_sent_and_stops_at_its_end() {
    let _watchdog = Watchdog::start();
    let (_manager, mut resolver, _v) = with_v(builder());
    let options =
        InspectorOptions::default().with_timeline(["dawn", "noon", "dusk"].map(String::from));
    let inspector = resolver.inspect(options).unwrap();
    let mut shown = 0;
    for (body, positions) in [
        ("{}", [0, 0, 0]),
        (r#"{"step_back": true}"#, [0, 0, 0]),
        (r#"{"paused": false}"#, [1, 2, 2]),
        (r#"{"step_back": true}"#, [1, 1, 1]),
        (r#"{"seek": 18446744073709551615}"#, [2, 2, 2]),
        (r#"{"paused": false}"#, [0, 1, 2]),
        (r#"{"seek_tick": "noon", "paused": true}"#, [1, 1, 1]),
    ] {
        assert_eq!(command(&inspector, body).0, 200);
        for position in positions {
            shown = inspector.wanted_position(&mut resolver, shown, Duration::ZERO);
            assert_eq!(shown, position, "{body}");
        }
    }
    let turn = || _ = inspector.wanted_position(&mut resolver, shown, PERIOD);
    let answer = with_page(|| world(&inspector, ""), turn);
    assert_eq!(answer["timeline"], json!({"position": 1, "tick": "noon", "wanted": 1, "last": 2}));
}

#[test]
fn a_named_id_is_found_only_by_its_name_and_others_by_their_numbers() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, _v) = with_v(builder());
    manager.update_entity(EntityId(7), Entity::at([1.0, 0.0])).unwrap();
    manager.update_entity(EntityId(8), Entity::at([0.0, 0.0]).child_of(EntityId(7))).unwrap();
    let running = resolver.spawn(PERIOD).unwrap();
    let inspector =
        running.inspect(InspectorOptions::default().with_names([(7, "boss".into())])).unwrap();

    let found = ["boss", "7", "008.0", "8.5"]
        .map(|name| world(&inspector, &format!("entity_name={name}"))["entity_id"].take());
    assert_eq!(found, [json!("7"), Value::Null, json!("8"), Value::Null]);
    let child = world(&inspector, "player=1&entity=8");
    assert_eq!(child["names"], json!({"7": "boss"}));
    assert!(
        child["entity"]["explanation"][1].as_str().unwrap().contains("its parent, entity boss,")
    );
}
