//! What a node joins with.

use std::fmt;
use std::hash::Hasher;

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::Config;
use crate::contain::{Contained, contain};
use crate::error::{Check, ErrorKind, Result};

pub(super) const MOST_NAME_BYTES: usize = 64;
/// Meeting a peer takes a few ticks, which must fit in one lease.
const SHORTEST_LEASE: u32 = 8;

/// The options of [`Resolver::join`](crate::Resolver::join).
#[must_use]
pub struct NodeOptions<T = ()> {
    schema: String,
    pub(super) name: String,
    pub(super) lease: u32,
    pub(super) codec: Codec<T>,
}

impl<T: 'static> NodeOptions<T> {
    /// Sends payloads as [postcard](https://docs.rs/postcard), which cannot read back serde's
    /// `untagged`, `flatten` or `skip_serializing_if`.
    ///
    /// `schema` names your payload's layout, as in `"my game 3"`. Nodes whose schema, lease or
    /// `hysteresis` differ refuse each other's messages, so change it along with the payload.
    pub fn new(schema: &str) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        Self::new_with_codec(schema, |payload| postcard::to_allocvec(payload).ok(), decode_exactly)
    }

    /// Sends payloads as your own bytes. Both closures run during a tick.
    ///
    /// An entity for which `encode` gives `None` or panics is not sent. When `decode` does so, its
    /// whole message is refused, and so is every snapshot until that payload is replaced, which may
    /// expire the peer. Each is counted by its [`RefusalCause`](super::RefusalCause).
    pub fn new_with_codec(
        schema: &str,
        encode: impl Fn(&T) -> Option<Vec<u8>> + Send + Sync + 'static,
        decode: impl Fn(&[u8]) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let codec = Codec {
            encode: Contained::new(Box::new(encode)),
            decode: Contained::new(Box::new(decode)),
        };
        Self { schema: schema.into(), name: String::new(), lease: 40, codec }
    }

    /// What peers know this node by, such as its region. Unlike its id, it may be the same after a
    /// restart. The default is `""`, and it may have up to 64 bytes.
    pub fn with_name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// A peer expires when it has acknowledged none of this node's last so many ticks. Default 40,
    /// at least 8. It must be several times a round trip.
    pub fn with_lease(mut self, ticks: u32) -> Self {
        self.lease = ticks;
        self
    }

    pub(super) fn validate(&self) -> Result<()> {
        let check = Check(ErrorKind::InvalidConfig, "the node's options");
        check.at_most("the length of the name", self.name.len(), MOST_NAME_BYTES)?;
        check.that(self.lease >= SHORTEST_LEASE, "lease", self.lease, "at least 8")
    }

    /// A hash of what all nodes must agree on. It is FNV-1a, which no release or platform changes.
    pub(super) fn fingerprint(&self, config: &Config) -> u64 {
        // Adding zero makes a negative zero positive.
        let hysteresis = config.hysteresis() + 0.0;
        let agreed = [self.schema.as_bytes(), &self.lease.to_le_bytes(), &hysteresis.to_le_bytes()];
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&agreed.concat());
        hasher.finish()
    }
}

/// `None` if they are not one value with nothing left over.
pub(super) fn decode_exactly<V: DeserializeOwned>(bytes: &[u8]) -> Option<V> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Some(value),
        _ => None,
    }
}

type Encode<T> = dyn Fn(&T) -> Option<Vec<u8>> + Send + Sync;
type Decode<T> = dyn Fn(&[u8]) -> Option<T> + Send + Sync;

/// Turns payloads into bytes and back.
pub(super) struct Codec<T> {
    encode: Contained<Box<Encode<T>>>,
    decode: Contained<Box<Decode<T>>>,
}

impl<T> Codec<T> {
    pub fn encode(&self, payload: &T) -> Option<Bytes> {
        contain("the codec", || (self.encode)(payload)).ok().flatten().map(Bytes::from)
    }

    pub fn decode(&self, bytes: &[u8]) -> Option<T> {
        contain("the codec", || (self.decode)(bytes)).ok().flatten()
    }
}

impl<T> fmt::Debug for NodeOptions<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NodeOptions")
            .field("schema", &self.schema)
            .field("name", &self.name)
            .field("lease", &self.lease)
            .finish_non_exhaustive()
    }
}
