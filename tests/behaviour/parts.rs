//! Who is sent which parts, and when. The oracle checks that no more is readable than should be.

use purview::*;

use crate::support::*;

const NAME: Part = Part(0);
const HEALTH: Part = Part(1);
const GOLD: Part = Part(31);
const PARTY: GroupId = GroupId(4);
const RIDER: EntityId = EntityId(11);

/// Whether an update has the position, and its parts.
type Sent = (bool, Vec<Part>);

/// V is a stranger to `E`, whose health is for its party and its owner, and whose gold is for its
/// owner. The client holds all that it sees.
struct Game {
    manager: InterestManager,
    resolver: Resolver,
    replicator: Replicator,
    last_packet: PacketId,
}

fn hero() -> Entity {
    let hero = on_x(1.0).owned_by(W).with_part_for_owner(GOLD);
    hero.with_part_for_owner(HEALTH).with_part_for_group(HEALTH, PARTY)
}

fn only_three(parts: Parts) -> Vec<Part> {
    [NAME, HEALTH, GOLD].into_iter().filter(|&part| parts.contains(part)).collect()
}

impl Game {
    fn new() -> Self {
        let (manager, resolver, v) = with_v(builder());
        manager.update_entity(E, hero()).unwrap();
        manager.update_entity(RIDER, on_x(0.0).child_of(E)).unwrap();
        let replicator = Replicator::new(v.viewer);
        let mut game = Self { manager, resolver, replicator, last_packet: PacketId(0) };
        game.updates();
        game
    }

    /// Ticks, and returns the next packet's updates of `E` and of its rider.
    fn updates(&mut self) -> [Option<Sent>; 2] {
        self.resolver.tick();
        let describe = |seen: Seen<'_>| (seen.has_moved(), only_three(seen.parts()));
        let mut sized = Vec::new();
        let packet = self.replicator.next_packet(usize::MAX, |seen, _| {
            sized.push(describe(seen));
            1
        });
        assert_eq!(sized, Vec::from_iter(packet.enters().chain(packet.updates()).map(describe)));
        self.last_packet = packet.id();
        [E, RIDER].map(|id| packet.updates().find(|seen| seen.id() == id).map(describe))
    }

    fn set(&self, parts: &[Part]) {
        self.manager.set_entity_parts(E, (), parts.iter().copied()).unwrap();
    }

    fn readable(&self) -> Vec<Part> {
        only_three(self.replicator.view().get(E).unwrap().readable_parts())
    }
}

fn sent(has_moved: bool, parts: &[Part]) -> Option<Sent> {
    Some((has_moved, parts.to_vec()))
}

#[test]
fn a_step_sends_no_part_and_a_part_no_position() {
    let mut game = Game::new();
    game.manager.move_entity(E, [2.0, 0.0]).unwrap();
    assert_eq!(game.updates(), [sent(true, &[]), sent(true, &[])]);
    game.set(&[NAME]);
    assert_eq!(game.updates(), [sent(false, &[NAME]), None]);
    game.manager.modify_entity(E, |hero| hero.with_boost(1.0)).unwrap();
    assert_eq!(game.updates(), [sent(false, &[]), sent(false, &[])]);
}

#[test]
fn any_other_write_of_a_payload_changes_all_parts() {
    let writes: [fn(&InterestManager); 4] = [
        |manager| manager.set_entity_data(E, ()).unwrap(),
        |manager| manager.update_entity(E, hero()).unwrap(),
        |manager| manager.modify_entity(E, |hero| hero.with_data(())).unwrap(),
        |manager| _ = manager.apply(Batch::new().update_entity(E, hero())).unwrap(),
    ];
    for write in writes {
        let mut game = Game::new();
        game.set(&[GOLD]);
        write(&game.manager);
        game.set(&[GOLD]);
        assert_eq!(game.updates()[0], sent(false, &[NAME]));
    }
}

#[test]
fn putting_back_an_entity_that_was_kept_changes_all_parts() {
    let mut game = Game::new();
    game.set(&[GOLD]);
    let kept = game.manager.entity(E).unwrap();
    game.set(&[NAME]);
    game.updates();
    game.manager.update_entity(E, kept).unwrap();
    assert_eq!(game.updates()[0], sent(false, &[NAME]));
}

#[test]
fn a_change_that_may_not_be_read_costs_no_update_but_has_a_version() {
    let mut game = Game::new();
    let versions = |game: &Game| game.replicator.view().iter().map(|seen| seen.version()).collect();
    let before: Vec<u64> = versions(&game);
    game.set(&[GOLD, HEALTH]);
    assert_eq!(game.updates(), [None, None]);
    assert!(versions(&game).iter().zip(before).all(|(now, before)| *now != before));
}

#[test]
fn changes_add_up_within_a_tick_and_over_ticks_that_were_skipped() {
    let mut game = Game::new();
    game.manager.join_group(V, PARTY).unwrap();
    game.updates();
    let writer = game.manager.writer(&game.replicator.registration());
    writer.set_entity_parts(E, (), [NAME]).unwrap();
    game.manager.modify_entity(E, |hero| hero.with_boost(1.0)).unwrap();
    game.manager.apply(Batch::new().set_entity_parts(E, (), [GOLD])).unwrap();
    assert_eq!(game.updates()[0], sent(false, &[NAME]));

    game.manager.move_entity(E, [2.0, 0.0]).unwrap();
    game.resolver.tick();
    game.set(&[HEALTH]);
    game.resolver.tick();
    game.set(&[GOLD]);
    assert_eq!(game.updates(), [sent(true, &[HEALTH]), sent(true, &[])]);
}

#[test]
fn a_move_counts_though_it_was_made_while_the_entity_was_an_orphan() {
    const PASSENGER: EntityId = EntityId(12);
    let mut game = Game::new();
    game.manager.update_entity(PASSENGER, on_x(1.0)).unwrap();
    game.manager.attach(PASSENGER, RIDER).unwrap();
    game.updates();
    game.manager.move_entity(E, [9.0, 0.0]).unwrap();
    game.manager.remove_entity(E).unwrap();
    game.resolver.tick();
    game.manager.remove_entity(RIDER).unwrap();
    game.resolver.tick();

    let packet = game.replicator.next_packet(usize::MAX, |_, _| 1);
    let updates = packet.updates().map(|seen| (seen.id(), seen.position().x(), seen.has_moved()));
    assert_eq!(Vec::from_iter(updates), [(PASSENGER, 9.0, true)]);
}

#[test]
fn gaining_a_part_sends_it_and_losing_one_sends_an_update_without_it() {
    type SetAccess = fn(&InterestManager, bool);
    let ways: [(SetAccess, &[Part]); 4] = [
        (
            |manager, gains| match gains {
                true => manager.join_group(V, PARTY).unwrap(),
                false => _ = manager.leave_group(V, PARTY).unwrap(),
            },
            &[HEALTH],
        ),
        (
            |manager, gains| {
                let viewpoint =
                    if gains { Viewpoint::Following(E) } else { Viewpoint::at([0.0, 0.0]) };
                manager.set_viewpoints(V, [viewpoint]).unwrap();
            },
            &[HEALTH, GOLD],
        ),
        (
            |manager, gains| {
                manager.modify_entity(E, |hero| hero.owned_by(gains.then_some(V))).unwrap()
            },
            &[HEALTH, GOLD],
        ),
        (
            |manager, gains| {
                let edit =
                    if gains { Entity::with_public_part } else { Entity::with_part_for_owner };
                manager.modify_entity(E, |hero| edit(hero, GOLD)).unwrap();
            },
            &[GOLD],
        ),
    ];
    for (set_access, gained) in ways {
        let mut game = Game::new();
        set_access(&game.manager, true);
        assert_eq!(game.updates()[0], sent(false, gained));
        assert_eq!(game.readable(), [&[NAME], gained].concat());

        // Not even the loss of the packet that had it brings it back.
        game.replicator.report_lost(game.last_packet);
        set_access(&game.manager, false);
        assert_eq!(game.updates()[0], sent(false, &[]));
        assert_eq!(game.readable(), [NAME]);
        assert_eq!(game.updates(), [None, None]);
    }
}

#[test]
fn loss_is_tracked_by_part() {
    let mut game = Game::new();
    game.manager.join_group(V, PARTY).unwrap();
    game.set(&[NAME]);
    game.manager.move_entity(E, [2.0, 0.0]).unwrap();
    assert_eq!(game.updates()[0], sent(true, &[NAME, HEALTH]));
    let lost = game.last_packet;
    game.set(&[NAME]);
    game.manager.move_entity(E, [3.0, 0.0]).unwrap();
    game.updates();
    game.replicator.report_lost(lost);
    assert_eq!(game.updates(), [sent(false, &[HEALTH]), None]);
}

#[test]
fn neither_seeing_all_nor_a_reset_of_visibility_reads_more() {
    let mut game = Game::new();
    game.manager.set_sees_all(V, true).unwrap();
    game.manager.modify_entity(E, Entity::reset_visibility).unwrap();
    game.updates();
    assert_eq!(game.readable(), [NAME]);
}

#[test]
fn a_held_or_compacted_view_keeps_what_could_be_read_in_its_tick() {
    let mut game = Game::new();
    game.manager.join_group(V, PARTY).unwrap();
    game.updates();
    let view = game.replicator.view();
    game.manager.leave_group(V, PARTY).unwrap();
    game.updates();
    for view in [view.compact(), view] {
        assert_eq!(only_three(view.get(E).unwrap().readable_parts()), [NAME, HEALTH]);
    }
}

#[test]
fn a_part_above_31_is_refused_by_every_write() {
    let mut game = Game::new();
    let manager = &game.manager;
    let writer = manager.writer(&game.replicator.registration());
    let parts = [NAME, Part(32)];
    for result in [
        manager.set_entity_parts(E, (), parts),
        writer.set_entity_parts(E, (), parts),
        manager.apply(Batch::new().set_entity_parts(E, (), parts)).map(drop),
        manager.update_entity(E, hero().with_part_for_owner(Part(32))),
        manager.modify_entity(E, |hero| hero.with_part_for_group(Part(32), PARTY)),
    ] {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LimitExceeded);
        assert!(
            error.to_string().ends_with("entity 10: a part's number is 32, but must be at most 31")
        );
    }
    assert_eq!(game.updates(), [None, None]);
    assert!(!Parts::from_bits(u32::MAX).contains(Part(32)));
}

#[test]
fn a_set_lists_its_parts_from_the_lowest_up() {
    assert!(Parts::default().iter().eq([]));
    assert!(Parts::from_bits(1 << 31 | 0b101).iter().eq([0, 2, 31].map(Part)));
    assert!(Parts::from_bits(u32::MAX).iter().eq((0..32).map(Part)));
}
