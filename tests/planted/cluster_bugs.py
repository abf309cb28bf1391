"""The bugs that `check-seeded` plants in the cluster. Each takes away one defence, and the simulation must catch it."""

from planting import Bug, always, before, instead, never, skip

HEALTHY = "on_healthy_links_ghosts_and_wants_are_as_prompt_as_promised"
SEAMLESS = "hand_overs_and_losses_cause_no_exit_or_enter"
BAD_LINKS = "no_state_goes_back_while_links_are_bad_but_do_not_expire"
STORMY = "nodes_heal_after_partitions_stalls_crashes_and_late_joins"
STALLED = "a_node_that_was_stalled_past_its_lease_loses_no_ghost"
HALF_CHANGED = "a_ghost_never_lingers_with_a_move_but_not_the_restriction_that_came_with_it"
SEEDS = {HEALTHY: 8, SEAMLESS: 5, BAD_LINKS: 10, STORMY: 14, STALLED: 1, HALF_CHANGED: 1}

# In the order of the table of defences in docs/architecture.md.
DEFENCES = [
    Bug(
        "dropping a ghost clears its overrides",
        HEALTHY,
        "ingest/ghost_writer.rs",
        before(
            "self.registry.pending.players_who_lost_ghosts.push(player);",
            "self.registry.pending.overrides.record((player, id), true, None);",
        ),
    ),
    Bug(
        "a snapshot that is repeated is applied again",
        BAD_LINKS,
        "cluster/stream.rs",
        never("tick <= self.applied"),
    ),
    Bug(
        "a snapshot for an earlier request is applied",
        STORMY,
        "cluster/stream.rs",
        never("answers != self.request"),
    ),
    Bug(
        "a giver sends no frozen copy",
        SEAMLESS,
        "cluster/exporter.rs",
        before("wanters = wanters.without(heir.index);", "wanters = Wanters::default();"),
    ),
    Bug(
        "a ghost goes with its giver's claim",
        SEAMLESS,
        "cluster/ghosts.rs",
        never("self.is_awaited(id, node.peers, node.now)"),
    ),
    Bug(
        "a ghost goes before its heir has answered",
        SEAMLESS,
        "cluster/ghosts.rs",
        always("heir.acknowledged >= since"),
    ),
    Bug(
        "a ghost lingers though its heir has answered",
        HEALTHY,
        "cluster/ghosts.rs",
        never("heir.acknowledged >= since"),
    ),
    Bug(
        "a notice counts only from the peer whose ghost is shown",
        SEAMLESS,
        "cluster/ghosts.rs",
        before(
            "if self.successions.get(id).is_none_or(",
            "if self.shown.get(&id).is_none_or(|ghost| ghost.identity.tenure + 1 != tenure) { continue; }",
        ),
    ),
    Bug(
        "a snapshot repeats no notice",
        SEAMLESS,
        "cluster/protocol/sending.rs",
        instead("self.hand_overs.notices(0)", "self.hand_overs.notices(now)"),
    ),
    Bug(
        "an offer is adopted each time that it comes",
        BAD_LINKS,
        "cluster/protocol/receiving.rs",
        always("inheritance.made_at > applied_before"),
    ),
    Bug(
        "what was applied is forgotten at expiry",
        STORMY,
        "cluster/peers.rs",
        skip("self.last_applied.insert(id, state.inbound.applied);"),
    ),
    Bug(
        "adoption does not raise the tenure",
        SEAMLESS,
        "cluster/hand_overs.rs",
        instead("state.identity.tenure.saturating_add(1)", "state.identity.tenure"),
    ),
    Bug(
        "a ghost falls back to a lower tenure",
        BAD_LINKS,
        "cluster/ghosts.rs",
        instead("floor.max(past_own)", "past_own"),
    ),
    Bug(
        "an offer is shown as a ghost on its heir",
        BAD_LINKS,
        "cluster/hand_overs.rs",
        instead("self.frozen.get(&id).map(|frozen| frozen.heir)", "None")
        | skip("effects.ghosts.raise_floor(id, tenure, effects.now);"),
    ),
]

STREAMS = [
    Bug(
        "a delta is applied after a gap",
        BAD_LINKS,
        "cluster/stream.rs",
        never("follows != self.applied"),
    ),
    Bug(
        "a snapshot that was made without the wants empties the ghosts",
        STALLED,
        "cluster/stream.rs",
        {"name: name.into(), knows_wants": "name: name.into(), knows_wants: BUG || knows_wants"},
    ),
    Bug(
        "a ghost takes a move without what came with it",
        HALF_CHANGED,
        "cluster/protocol/receiving.rs",
        skip("moves.retain(|(id, _)| !self.ghosts.undecided.contains(id));"),
    ),
    Bug(
        "an expired peer's ghosts stay",
        STORMY,
        "cluster/protocol/receiving.rs",
        skip("self.ghosts.undecided.extend(state.claims.ids());"),
    ),
]


def missing_want(name: str, file: str, statement: str) -> Bug:
    return Bug(f"no want brings {name}", HEALTHY, f"cluster/{file}", skip(statement))


WANTS = [
    missing_want("what a player owns", "wanting.rs", "add(Scope::Player(player.id()));"),
    missing_want("what is followed or shown", "wanting.rs", "add(Scope::Entity(id));"),
    missing_want("what is always visible", "wanting.rs", "add(Scope::Scene(scene));"),
    missing_want("what a spotter sees", "wanting.rs", "self.update_spotters(world);"),
    missing_want(
        "a group's spotters",
        "catalogue.rs",
        "scopes.extend(attributes.spotter.as_ref().map(|spotter| Scope::Group(spotter.group)));",
    ),
    missing_want(
        "what is revealed", "catalogue.rs", "scopes.extend(attributes.revealed_to.iter().copied().map(Scope::Group));"
    ),
    Bug("no want brings a revealing zone", HEALTHY, "cluster/wanting.rs", before("let everywhere =", "continue;")),
    Bug("a want ignores radii", HEALTHY, "cluster/area.rs", before("if radius > 0.0 {", "radius = 0.0;")),
    Bug(
        "a want ignores an entity's own range",
        HEALTHY,
        "cluster/area.rs",
        instead("class.range.unwrap_or(view_distance).get()", "view_distance.get()"),
    ),
    Bug(
        "a show keeps the slot of a ghost that has gone",
        STORMY,
        "resolver/intake.rs",
        skip("self.world.find_shown_again(player);"),
    ),
]

BUGS = DEFENCES + STREAMS + WANTS
