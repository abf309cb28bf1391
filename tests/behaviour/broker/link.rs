//! What `NatsLink::new` refuses.

use futures_util::FutureExt;
use purview::ErrorKind;
use purview::cluster::NatsLink;
use purview::cluster::async_nats::{Client, ConnectOptions};
use tokio::runtime::{Builder, Runtime};

use super::server::Broker;
use crate::support::PATIENCE;

/// The client lasts as long as the runtime.
fn connect(broker: &Broker) -> (Runtime, Client) {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let options = ConnectOptions::new().connection_timeout(PATIENCE);
    let client = runtime.block_on(options.connect(broker.url())).unwrap();
    (runtime, client)
}

#[test]
#[ignore = "needs nats-server"]
fn a_subject_must_be_plain_words() {
    let broker = Broker::start();
    let (runtime, client) = connect(&broker);
    let link = |subject| runtime.block_on(NatsLink::new(client.clone(), subject));
    let longest = "a".repeat(128);
    let too_long = "a".repeat(129);

    for subject in ["", ".", "a.", ".a", "a..b", "a.*", "a.>", "a b", "a\r\n", "é", &too_long] {
        let error = link(subject).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidConfig, "{subject:?}");
        assert!(error.to_string().contains("subject"), "{error}");
    }
    for subject in ["a", "my_game.Realm-1", &longest] {
        link(subject).unwrap();
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_broker_must_carry_a_whole_fragment() {
    let broker = Broker::with_config("max_payload: 262143");
    let (runtime, client) = connect(&broker);
    let error = runtime.block_on(NatsLink::new(client, "test")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidConfig);
    assert!(error.to_string().contains("max_payload"), "{error}");
    assert!(error.to_string().contains("262143"), "{error}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_link_needs_a_runtime_and_an_open_client() {
    let broker = Broker::start();
    let (runtime, client) = connect(&broker);
    let outside_a_runtime = NatsLink::new(client.clone(), "test").now_or_never().unwrap();
    assert_eq!(outside_a_runtime.unwrap_err().kind(), ErrorKind::System);

    drop(runtime);
    let (another_runtime, _) = connect(&broker);
    let on_a_closed_client = another_runtime.block_on(NatsLink::new(client, "test"));
    assert_eq!(on_a_closed_client.unwrap_err().kind(), ErrorKind::System);
}
