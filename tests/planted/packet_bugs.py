"""The bugs that `check-seeded` plants. Each takes away one defence of replication over datagrams."""

from planting import Bug, always, instead, never, skip


def bug(name: str, file: str, edits: dict[str, str]) -> Bug:
    return Bug(name, "the_promises_hold_while_a_few_entities_keep_changing", file, edits)


ORDER = [
    bug(
        "a life enters again while its exit may be repeated",
        "replication/removals.rs",
        {".chain([life])": ".chain((!BUG).then_some(life))"},
    ),
    bug(
        "a link is made again while its detachment may be repeated",
        "replication/removals.rs",
        {".chain(link)": ".chain(link.filter(|_| !BUG))"},
    ),
    bug(
        "an id enters before its last life has exited",
        "replication/removals.rs",
        {"line.map(|slot|": "line.skip(usize::from(BUG)).map(|slot|"},
    ),
    bug(
        "a link is made below an entity that is still to be detached",
        "replication/removals.rs",
        {"|&slot| table.lineages[slot].parent()": "|&slot| table.lineages[slot].parent().filter(|_| !BUG)"},
    ),
    bug(
        "a parent exits before its child",
        "replication/removals.rs",
        never("self.set.contains(&Barrier::ExitOf(exit.id()))"),
    ),
    bug(
        "an update overtakes its entity's detachment",
        "replication/removals.rs",
        never("self.set.contains(&Barrier::Entity(id()))"),
    ),
    bug(
        "an enter counts as arrived once it is sent",
        "replication/record.rs",
        {"self.advance(new, Progress::Sent);": "self.advance(new, Progress::Sent);"
         "if BUG { self.advance(new & Fields::PRESENCE, Progress::Arrived); }"},
    ),
    bug(
        "a child enters while its parent's enter may be lost",
        "replication/filling.rs",
        {"self.records[parent].is_present()": "self.records[parent].is_present()"
         "|| BUG && self.records[parent].enter == Progress::Sent"},
    ),
    bug(
        "an update goes while its entity's attachment may be lost",
        "replication/record.rs",
        always("self.link != Progress::Sent"),
    ),
    bug(
        "an unacknowledged enter needs no exit",
        "replication/client.rs",
        {"record.enter != Progress::Unsent": "if BUG { record.enter == Progress::Arrived }"
         "else { record.enter != Progress::Unsent }"},
    ),
    bug(
        "an unacknowledged link needs no detachment",
        "replication/client.rs",
        {"record.link != Progress::Unsent": "if BUG { record.link == Progress::Arrived }"
         "else { record.link != Progress::Unsent }"},
    ),
]

LOSS = [
    bug("a packet with none after it is never lost", "replication/acks.rs", never("waited >= resend_after")),
    bug("a lost exit is not sent again", "replication/client.rs", skip("self.removals.find_losses(is_lost);")),
    bug(
        "an acknowledgement that comes after a resend does not count",
        "replication/acks.rs",
        never("packet == earlier"),
    ),
    bug(
        "an acknowledgement of an old value counts for a new one",
        "replication/record.rs",
        {"only.carriers = Carriers::only(packet)": "only.carriers = if BUG { only.carriers.and(packet, acks) }"
         "else { Carriers::only(packet) }"},
    ),
    bug(
        "an acknowledgement of a future packet counts",
        "replication/acks.rs",
        always("(oldest..=latest.0).contains(&packet.0)"),
    ),
    bug(
        "a client is settled while an update is in flight",
        "replication/client.rs",
        skip("has_flights |= record.has_flights();"),
    ),
]

LIMITS = [
    bug(
        "exits are not charged",
        "replication/filling.rs",
        {"flow = self.room.charge_small(exit_size);": "flow = self.room.charge_small(exit_size.filter(|_| !BUG));"},
    ),
    bug(
        "attachments are not charged",
        "replication/filling.rs",
        skip("self.room.charge_small(self.limits.exit_size)?;"),
    ),
    bug(
        "enters go on while exits pile up",
        "replication/client.rs",
        always("self.removals.len() <= self.largest_view"),
    ),
]

PARTS = [
    bug(
        "a change to a private part is sent to everyone",
        "replication/record.rs",
        instead("change.parts.intersection(self.readable)", "change.parts"),
    ),
    bug(
        "a part that was lost is still sent again",
        "replication/record.rs",
        skip("self.forget(Fields::of_parts(old.without(readable)));"),
    ),
    bug(
        "a part that was gained is not sent",
        "replication/record.rs",
        instead("readable.without(old)", "Parts::NONE"),
    ),
    bug(
        "a player that leaves a group keeps its parts",
        "replication/client.rs",
        {"self.access = access.cloned();": "self.access = access.cloned(); if BUG { return true; }"},
    ),
    bug("a change of owner is not noticed", "replication/client.rs", never("change.is_described")),
    bug(
        "the last write of a tick hides the parts of the others",
        "ingest.rs",
        never("earlier.has_known_parts()"),
    ),
    bug("a change of parts hides the move before it", "world/history.rs", skip("self.moved = version;")),
]

REPLICA = [
    bug("a replica takes an old packet", "replication/replica.rs", never("packet <= self.last_packet")),
    bug(
        "a replica applies the exit of another life",
        "replication/replica.rs",
        {".filter(|held| held.life == life)": ".filter(|held| BUG || held.life == life)"},
    ),
    bug(
        "a replica drops the state of a repeated enter",
        "replication/replica.rs",
        instead("self.apply_entry(PacketEntry::Update { id }, index)", "Ok(())"),
    ),
]

BUGS = ORDER + LOSS + LIMITS + PARTS + REPLICA
