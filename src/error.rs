//! Why a call was refused.

use std::fmt;

use crate::geometry::{MAX_COORDINATE, Position};
use crate::id::{EntityId, PlayerId};

/// A result whose error is an [`Error`] unless stated.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad setting, for the manager or for one player.
    InvalidConfig,
    /// A NaN, a coordinate beyond ±1e9, a negative size, or bad geometry.
    InvalidValue,
    /// An empty zone id or a bad shape.
    InvalidZone,
    /// The entity does not exist.
    UnknownEntity,
    /// The player is not registered.
    UnknownPlayer,
    /// The zone is not registered.
    UnknownZone,
    /// A player with this id is registered already.
    AlreadyRegistered,
    /// The registration of a [`Writer`](crate::Writer), or one given to
    /// [`Batch::only_if`](crate::Batch::only_if), has ended.
    StaleRegistration,
    /// A limit would be passed, or a queue is full.
    LimitExceeded,
    /// The manager was disposed of, the resolver's thread has stopped, or the list was closed.
    Closed,
    /// The call would wait for the very thread that made it.
    WouldDeadlock,
    /// The closure given to [`Caller::call`](crate::Caller::call) panicked.
    Panicked,
    /// The operating system refused a thread or a socket.
    System,
    /// The occluder does not exist.
    UnknownOccluder,
    /// Another node of the cluster owns the entity.
    NotOwner,
    /// The node is not a live peer.
    UnknownPeer,
}

/// A refused call. Its text names the id or field and the bad value. A refused write changed
/// nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    batch_index: Option<usize>,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The class as text that stays the same in every release, for logs and other languages.
    pub fn code(&self) -> &'static str {
        match self.kind() {
            ErrorKind::InvalidConfig => "GAME_SERVER.INVALID_INTEREST_CONFIG",
            ErrorKind::InvalidValue => "GAME_SERVER.INTEREST_VALUE_INVALID",
            ErrorKind::InvalidZone => "GAME_SERVER.INTEREST_REGION_INVALID",
            ErrorKind::UnknownEntity => "GAME_SERVER.INTEREST_ENTITY_NOT_FOUND",
            ErrorKind::UnknownPlayer => "GAME_SERVER.INTEREST_PLAYER_NOT_REGISTERED",
            ErrorKind::UnknownZone => "GAME_SERVER.INTEREST_REGION_NOT_FOUND",
            ErrorKind::AlreadyRegistered => "GAME_SERVER.INTEREST_PLAYER_ALREADY_REGISTERED",
            ErrorKind::StaleRegistration => "GAME_SERVER.INTEREST_REGISTRATION_STALE",
            ErrorKind::LimitExceeded => "GAME_SERVER.INTEREST_LIMIT_EXCEEDED",
            ErrorKind::Closed => "GAME_SERVER.INTEREST_CLOSED",
            ErrorKind::WouldDeadlock => "GAME_SERVER.INTEREST_WOULD_DEADLOCK",
            ErrorKind::Panicked => "GAME_SERVER.INTEREST_PANICKED",
            ErrorKind::System => "GAME_SERVER.INTEREST_SYSTEM",
            ErrorKind::UnknownOccluder => "GAME_SERVER.INTEREST_OCCLUDER_NOT_FOUND",
            ErrorKind::NotOwner => "GAME_SERVER.INTEREST_NOT_OWNER",
            ErrorKind::UnknownPeer => "GAME_SERVER.INTEREST_PEER_NOT_FOUND",
        }
    }

    /// For a refused [`Batch`](crate::Batch), which of its writes failed, counting from 0.
    pub fn batch_index(&self) -> Option<usize> {
        self.0.batch_index
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), batch_index: None }))
    }

    pub(crate) fn in_batch(mut self, index: usize) -> Self {
        self.0.batch_index = Some(index);
        self
    }

    pub(crate) fn unknown_entity(id: EntityId) -> Self {
        Self::new(ErrorKind::UnknownEntity, format!("{id} does not exist"))
    }

    pub(crate) fn unknown_player(id: PlayerId) -> Self {
        Self::new(ErrorKind::UnknownPlayer, format!("{id} is not registered"))
    }

    pub(crate) fn disposed() -> Self {
        Self::new(ErrorKind::Closed, "the manager was disposed of")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(index) = self.0.batch_index {
            write!(f, "write {index} of the batch: ")?;
        }
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.code())
    }
}

impl std::error::Error for Error {}

/// An [`Error`] that hands back the value which the refused call would have consumed.
pub struct Refused<V> {
    error: Error,
    value: Box<V>,
}

impl<V> Refused<V> {
    pub(crate) fn new(error: Error, value: V) -> Self {
        Self { error, value: Box::new(value) }
    }

    /// Why the call was refused.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The value, untouched.
    pub fn into_inner(self) -> V {
        *self.value
    }
}

impl<V> From<Refused<V>> for Error {
    fn from(refused: Refused<V>) -> Self {
        refused.error
    }
}

impl<V> fmt::Display for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<V> fmt::Debug for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Refused").field(&self.error).finish()
    }
}

impl<V> std::error::Error for Refused<V> {}

/// Checks the fields of one subject, so that every refusal is worded alike.
pub(crate) struct Check<S>(pub ErrorKind, pub S);

impl<S: fmt::Display> Check<S> {
    #[inline]
    pub fn that(&self, holds: bool, field: &str, value: impl fmt::Debug, must: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.refuse(field, &value, must)) }
    }

    #[cold]
    fn refuse(&self, field: &str, value: &dyn fmt::Debug, must: &str) -> Error {
        Error::new(self.0, format!("{}: {field} is {value:?}, but must be {must}", self.1))
    }

    #[inline]
    pub fn position(&self, field: &str, position: Position) -> Result<()> {
        self.that(position.is_valid(), field, position, "within ±1e9 on every axis")
    }

    /// A size that may be infinite.
    pub fn size(&self, field: &str, value: f32) -> Result<()> {
        self.that(value >= 0.0, field, value, "0 or more")
    }

    pub fn finite_size(&self, field: &str, value: f32) -> Result<()> {
        self.that(value >= 0.0 && value.is_finite(), field, value, "finite and 0 or more")
    }

    /// A size that is added to a coordinate.
    pub fn length(&self, field: &str, value: f32) -> Result<()> {
        self.that(is_length(value), field, value, "from 0 to 1e9")
    }

    pub fn half_size(&self, field: &str, value: [f32; 3]) -> Result<()> {
        self.that(value.into_iter().all(is_length), field, value, "from 0 to 1e9 on every axis")
    }

    pub fn count(&self, field: &str, value: usize, most: usize) -> Result<()> {
        self.that(value >= 1, field, value, "at least 1")?;
        self.at_most(field, value, most)
    }

    pub fn at_most(&self, field: &str, value: usize, most: usize) -> Result<()> {
        if value <= most {
            Ok(())
        } else {
            Err(self.refuse(field, &value, &format!("at most {most}")))
        }
    }
}

fn is_length(value: f32) -> bool {
    (0.0..=MAX_COORDINATE).contains(&value)
}
