//! The link over core NATS.
//!
//! A new subscription can miss the first messages, so a node has only two, and keeps them: one for
//! everyone's beacons, and one of its own. Two tasks move fragments between the client and our own
//! queues, because the client's wait when they are full, and are not limited in bytes.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use async_nats::connection::State;
use async_nats::{Client, Subscriber};
use futures_util::StreamExt;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::fragments::MOST_FRAGMENT_BYTES;
use super::link::Link;
use super::queue::Queue;
use crate::error::{Check, Error, ErrorKind, Result};
use crate::id::NodeId;
use crate::sync::{Arc, Mutex, lock};

const MOST_SUBJECT_BYTES: usize = 128;
/// The client is given no more than this before it has written all that it has.
const MOST_UNFLUSHED_BYTES: usize = 4 << 20;

/// A node's link over core NATS 2.9 or later, on your own client, so TLS and credentials are yours.
///
/// It queues up to 128 MiB each way. What is sent while the client is disconnected is dropped, and
/// the protocol makes up for it. The client's default delay between attempts to reconnect reaches
/// 4 s, which is two leases at 20 ticks a second, so shorten it.
///
/// ```no_run
/// use std::time::Duration;
/// use purview::InterestManager;
/// use purview::cluster::{NatsLink, NodeOptions, async_nats};
///
/// # async fn start() -> Result<(), Box<dyn std::error::Error>> {
/// let client = async_nats::ConnectOptions::new()
///     .reconnect_delay_callback(|_| Duration::from_millis(100))
///     .connect("nats://127.0.0.1:4222")
///     .await?;
/// let (manager, mut resolver) = InterestManager::<u32>::builder().build()?;
/// let link = NatsLink::new(client, "realm-1").await?;
/// let node = resolver.join(link, NodeOptions::new("my game 1").with_name("west"))?;
/// let running = resolver.spawn(Duration::from_millis(50))?;
/// # Ok(())
/// # }
/// ```
pub struct NatsLink {
    id: NodeId,
    queues: Arc<Queues>,
    /// Dropping them stops them, which unsubscribes.
    _tasks: JoinSet<()>,
}

#[derive(Default)]
struct Queues {
    inbox: Mutex<Queue>,
    outbox: Mutex<Queue<Option<NodeId>>>,
    has_outgoing: Notify,
}

impl NatsLink {
    /// Subscribes to `<subject>.beacon` and `<subject>.node.<id>`, under a random id. Nodes with the
    /// same `subject` are one cluster. Its tasks run on the calling Tokio runtime, which must keep
    /// running.
    ///
    /// # Errors
    /// If `subject` is not up to 128 letters, digits, `-` and `_` in words joined by dots, if the
    /// broker's `max_payload` is under 256 KiB, if the client is closed, or outside a Tokio runtime.
    pub async fn new(client: Client, subject: &str) -> Result<Self> {
        let check = Check(ErrorKind::InvalidConfig, "the NATS link");
        check.at_most("the length of the subject", subject.len(), MOST_SUBJECT_BYTES)?;
        let words = "words of letters, digits, - and _, joined by dots";
        check.that(subject.split('.').all(is_plain_word), "the subject", subject, words)?;
        if let Some(broker) = client.try_server_info() {
            let fits = broker.max_payload >= MOST_FRAGMENT_BYTES;
            check.that(fits, "the broker's max_payload", broker.max_payload, "at least 256 KiB")?;
        }
        let runtime = Handle::try_current().map_err(cannot_start)?;

        // The standard library seeds each of these anew from the operating system's randomness.
        let id = NodeId(RandomState::new().hash_one(()));
        let queues = Arc::new(Queues::default());
        let mut tasks = JoinSet::new();
        for to in [None, Some(id)] {
            let subscriber = client.subscribe(address(subject, to)).await.map_err(cannot_start)?;
            tasks.spawn_on(fill_inbox(subscriber, queues.clone()), &runtime);
        }
        tasks.spawn_on(empty_outbox(client, subject.to_owned(), queues.clone()), &runtime);
        Ok(Self { id, queues, _tasks: tasks })
    }
}

/// Anything else could be a wildcard, or could end a line of the NATS protocol.
fn is_plain_word(word: &str) -> bool {
    !word.is_empty()
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

fn cannot_start(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::System, format!("cannot start the NATS link: {cause}"))
}

fn address(subject: &str, to: Option<NodeId>) -> String {
    match to {
        Some(NodeId(id)) => format!("{subject}.node.{id}"),
        None => format!("{subject}.beacon"),
    }
}

async fn fill_inbox(mut subscriber: Subscriber, queues: Arc<Queues>) {
    while let Some(message) = subscriber.next().await {
        // A copy, since the payload would keep all of the client's read buffer alive.
        let fragment = message.payload.to_vec();
        lock(&queues.inbox).push((), fragment);
    }
}

/// A fragment that cannot be published is lost, as any may be.
async fn empty_outbox(client: Client, subject: String, queues: Arc<Queues>) {
    let mut unflushed = 0;
    loop {
        let next = lock(&queues.outbox).pop();
        let Some((to, fragment)) = next else {
            queues.has_outgoing.notified().await;
            continue;
        };
        if client.connection_state() != State::Connected {
            continue;
        }
        unflushed += fragment.len();
        let _ = client.publish(address(&subject, to), fragment.into()).await;
        if unflushed >= MOST_UNFLUSHED_BYTES {
            let _ = client.flush().await;
            unflushed = 0;
        }
    }
}

impl Link for NatsLink {
    fn node_id(&self) -> NodeId {
        self.id
    }

    fn send(&mut self, to: Option<NodeId>, fragment: Vec<u8>) -> bool {
        let is_queued = lock(&self.queues.outbox).push(to, fragment);
        self.queues.has_outgoing.notify_one();
        is_queued
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        let ((), fragment) = lock(&self.queues.inbox).pop()?;
        Some(fragment)
    }
}

impl fmt::Debug for NatsLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NatsLink").field("id", &self.id).finish_non_exhaustive()
    }
}
