//! Keeps one peer's messages in order, over a link that loses, repeats and reorders them.
//!
//! A receiver *requests* a snapshot, and names that request in all its messages. The sender answers
//! each new request once, with a snapshot and then a delta in every tick. Nothing is ever sent
//! again: after a gap, the receiver keeps what it has and makes a new request.

use super::wire::Sequence;

/// The most ticks between two requests. With a round trip, it fits in the 10 that healing may take.
const LONGEST_BACK_OFF: u64 = 6;

/// The receiving end.
pub(super) struct Inbound {
    pub request: u64,
    /// The tick of the last message that was applied, or 0. It only ever rises.
    pub applied: u64,
    /// The ticks that must pass between this request and the next.
    back_off: u64,
}

impl Inbound {
    pub fn new(now: u64, applied: u64) -> Self {
        Self { request: now, applied, back_off: 1 }
    }

    /// Whether the message of `tick` may be applied now. If it shows a gap, this makes a request.
    pub fn admits(&mut self, tick: u64, sequence: &Sequence, now: u64) -> bool {
        let (answers, follows) = match *sequence {
            Sequence::Idle => return false,
            Sequence::Snapshot { answers, .. } => (answers, None),
            Sequence::Delta { answers, follows } => (answers, Some(follows)),
        };
        let is_for_another_request = answers != self.request;
        let is_old = tick <= self.applied;
        if is_for_another_request || is_old {
            return false;
        }
        let is_after_gap = follows.is_some_and(|follows| follows != self.applied);
        if is_after_gap {
            self.request_again(now);
        }
        !is_after_gap
    }

    /// Snapshots are large, so a link that keeps losing them is asked less and less often.
    fn request_again(&mut self, now: u64) {
        let waited = now - self.request;
        if waited < self.back_off {
            return;
        }
        let was_working = waited > 2 * LONGEST_BACK_OFF;
        self.back_off = if was_working { 1 } else { (2 * self.back_off).min(LONGEST_BACK_OFF) };
        self.request = now;
    }
}

/// The sending end.
#[derive(Default)]
pub(super) struct Outbound {
    /// The latest request, or 0.
    request: u64,
    /// The tick of the last message, unless a snapshot is due.
    last_sent: Option<u64>,
}

impl Outbound {
    pub fn hear_request(&mut self, request: u64) {
        if request > self.request {
            *self = Self { request, last_sent: None };
        }
    }

    /// Makes the next message a snapshot, although none was requested.
    pub fn restart(&mut self) {
        self.last_sent = None;
    }

    pub fn is_next_a_delta(&self) -> bool {
        self.last_sent.is_some()
    }

    /// The place of this tick's message in the stream.
    pub fn next(&mut self, now: u64, name: &str, knows_wants: bool) -> Sequence {
        let answers = self.request;
        if answers == 0 {
            return Sequence::Idle;
        }
        match self.last_sent.replace(now) {
            Some(follows) => Sequence::Delta { answers, follows },
            None => Sequence::Snapshot { answers, name: name.into(), knows_wants },
        }
    }
}
