//! The messages, and their bytes. Each begins with a tag, and numbers are little-endian.
//!
//! A client says `Hello` until it is given a key, and `Join` until packets come. Only someone who
//! can receive at an address learns its key, so nobody can aim the server's packets at another. A
//! real game would also ask its accounts, and would encrypt the datagrams.

use purview::{EntityId, Packet, PacketEntry, PacketId, Part, Parts, Seen, Sending};

/// Everyone may read it.
pub const COLOUR: Part = Part(0);
/// For the party.
pub const STAMINA: Part = Part(1);
/// For the owner.
pub const GOLD: Part = Part(2);
pub const PARTS: [Part; 3] = [COLOUR, STAMINA, GOLD];

/// A number for each part.
pub type Payload = [u32; PARTS.len()];

/// It is small so that the check fills it. About 1,200 suits the internet.
pub const LONGEST_DATAGRAM: usize = 300;
/// A tag, a key, an avatar and a packet's id.
pub const PACKET_HEADER: usize = 1 + 3 * 8;
/// The longest of an exit, a detachment and an attachment.
pub const EXIT_SIZE: usize = 1 + 2 * 8;

#[derive(Clone, Copy)]
pub enum ToServer {
    /// The nonce tells this attempt from any earlier one at the same address.
    Hello {
        nonce: u64,
    },
    Join {
        nonce: u64,
        key: u64,
    },
    /// A client sends one in every frame. `number` counts them, so that an old one moves nobody.
    Input {
        key: u64,
        number: u64,
        position: [f32; 2],
        applied: Applied,
    },
    Logout {
        key: u64,
    },
}

pub enum ToClient {
    Key { nonce: u64, key: u64 },
    Packet { key: u64, avatar: EntityId, id: PacketId, entries: Vec<(PacketEntry, State)> },
}

/// The last packets that a client applied. Each is acknowledged many times, as any input may be lost.
#[derive(Clone, Copy, Default)]
pub struct Applied {
    pub newest: u64,
    /// Bit `n` stands for the packet `newest - n`.
    pub bits: u32,
}

impl Applied {
    /// `packet` is newer than all before it.
    pub fn add(&mut self, packet: PacketId) {
        let shift = u32::try_from(packet.0 - self.newest).unwrap_or(u32::MAX);
        self.bits = self.bits.checked_shl(shift).unwrap_or(0) | 1;
        self.newest = packet.0;
    }

    pub fn iter(self) -> impl Iterator<Item = PacketId> {
        let ages = (0..u32::BITS).filter(move |age| self.bits >> age & 1 == 1);
        ages.filter_map(move |age| self.newest.checked_sub(age.into()).map(PacketId))
    }
}

/// What an enter or an update tells. The other entries have the default.
#[derive(Default)]
pub struct State {
    pub position: Option<[f32; 2]>,
    pub readable: Parts,
    pub parts: [Option<u32>; PARTS.len()],
}

/// The length of what `write_entry` writes for an enter or an update.
pub fn size_of(seen: Seen<'_, Payload>, sending: Sending) -> usize {
    let mut size = 1 + 8 + 3;
    if sending == Sending::Enter {
        size += 4 + 1 + 8 * usize::from(seen.parent().is_some());
    }
    let parts = PARTS.iter().filter(|&&part| seen.parts().contains(part)).count();
    size + 8 * usize::from(seen.has_moved()) + 4 * parts
}

impl ToServer {
    pub fn encode(self) -> Vec<u8> {
        match self {
            // It is padded to the length of its answer, so that it cannot amplify a flood.
            Self::Hello { nonce } => tagged(0, &[nonce, 0]),
            Self::Join { nonce, key } => tagged(1, &[nonce, key]),
            Self::Input { key, number, position, applied } => {
                let mut bytes = tagged(2, &[key, number, applied.newest]);
                bytes.extend(applied.bits.to_le_bytes());
                bytes.extend(position.iter().flat_map(|axis| axis.to_le_bytes()));
                bytes
            }
            Self::Logout { key } => tagged(3, &[key]),
        }
    }

    /// `None` if it is rubbish, or has anything left over.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut input = Input(bytes);
        let message = match input.byte()? {
            0 => {
                let nonce = input.long()?;
                input.long()?;
                Self::Hello { nonce }
            }
            1 => Self::Join { nonce: input.long()?, key: input.long()? },
            2 => Self::Input {
                key: input.long()?,
                number: input.long()?,
                applied: Applied { newest: input.long()?, bits: input.word()? },
                position: input.position()?,
            },
            3 => Self::Logout { key: input.long()? },
            _ => return None,
        };
        input.0.is_empty().then_some(message)
    }
}

impl ToClient {
    pub fn encode_key(nonce: u64, key: u64) -> Vec<u8> {
        tagged(0, &[nonce, key])
    }

    pub fn encode_packet(key: u64, avatar: EntityId, packet: &Packet<'_, Payload>) -> Vec<u8> {
        let mut bytes = tagged(1, &[key, avatar.0, packet.id().0]);
        for (entry, seen) in packet.entries() {
            write_entry(entry, &mut bytes);
            if let Some(seen) = seen {
                write_state(seen, &mut bytes);
            }
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut input = Input(bytes);
        match input.byte()? {
            0 => Some(Self::Key { nonce: input.long()?, key: input.long()? }),
            1 => {
                let (key, avatar, id) = (input.long()?, input.id()?, PacketId(input.long()?));
                let mut entries = Vec::new();
                while !input.0.is_empty() {
                    entries.push(input.entry()?);
                }
                Some(Self::Packet { key, avatar, id, entries })
            }
            _ => None,
        }
    }
}

fn tagged(tag: u8, numbers: &[u64]) -> Vec<u8> {
    std::iter::once(tag).chain(numbers.iter().flat_map(|number| number.to_le_bytes())).collect()
}

fn write_entry(entry: PacketEntry, bytes: &mut Vec<u8>) {
    match entry {
        PacketEntry::Detach { child, parent } => bytes.extend(tagged(0, &[child.0, parent.0])),
        PacketEntry::Exit { id, life } => {
            bytes.extend(tagged(1, &[id.0]));
            bytes.extend(life.to_le_bytes());
        }
        PacketEntry::Enter { id, life, parent } => {
            bytes.extend(tagged(2, &[id.0]));
            bytes.extend(life.to_le_bytes());
            bytes.push(parent.is_some().into());
            bytes.extend(parent.iter().flat_map(|parent| parent.0.to_le_bytes()));
        }
        PacketEntry::Attach { child, parent } => bytes.extend(tagged(3, &[child.0, parent.0])),
        PacketEntry::Update { id } => bytes.extend(tagged(4, &[id.0])),
        _ => unreachable!("a replicator makes no other kind of entry unless it is asked to"),
    }
}

/// `data()` is the whole payload, so it is this function that keeps private parts private.
fn write_state(seen: Seen<'_, Payload>, bytes: &mut Vec<u8>) {
    // This game's parts all fit in the lowest byte of a set.
    bytes.extend([seen.readable_parts().bits() as u8, seen.parts().bits() as u8]);
    bytes.push(seen.has_moved().into());
    if seen.has_moved() {
        bytes.extend(seen.position().x().to_le_bytes());
        bytes.extend(seen.position().y().to_le_bytes());
    }
    for (&part, value) in PARTS.iter().zip(seen.data()) {
        if seen.parts().contains(part) {
            bytes.extend(value.to_le_bytes());
        }
    }
}

/// The bytes that are still to be read. Each method gives `None` if there are too few.
struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn byte(&mut self) -> Option<u8> {
        self.take().map(u8::from_le_bytes)
    }

    fn word(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn long(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes)
    }

    fn id(&mut self) -> Option<EntityId> {
        self.long().map(EntityId)
    }

    fn position(&mut self) -> Option<[f32; 2]> {
        Some([self.word()?, self.word()?].map(f32::from_bits))
    }

    fn entry(&mut self) -> Option<(PacketEntry, State)> {
        let (tag, id) = (self.byte()?, self.id()?);
        Some(match tag {
            0 => (PacketEntry::Detach { child: id, parent: self.id()? }, State::default()),
            1 => (PacketEntry::Exit { id, life: self.word()? }, State::default()),
            2 => {
                let life = self.word()?;
                let parent = if self.byte()? == 1 { Some(self.id()?) } else { None };
                (PacketEntry::Enter { id, life, parent }, self.state()?)
            }
            3 => (PacketEntry::Attach { child: id, parent: self.id()? }, State::default()),
            4 => (PacketEntry::Update { id }, self.state()?),
            _ => return None,
        })
    }

    fn state(&mut self) -> Option<State> {
        let readable = Parts::from_bits(self.byte()?.into());
        let written = Parts::from_bits(self.byte()?.into());
        let mut state = State { readable, ..State::default() };
        if self.byte()? == 1 {
            state.position = Some(self.position()?);
        }
        for (&part, value) in PARTS.iter().zip(&mut state.parts) {
            if written.contains(part) {
                *value = Some(self.word()?);
            }
        }
        Some(state)
    }
}
