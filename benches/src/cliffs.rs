//! Inputs that could cost far more than their like, and how much more each may cost.
//!
//! Unless its description says otherwise, a case times the tick alone, by thread CPU time, in turns
//! with what it is compared with.

mod crowds;
mod gameplay;
mod one_change;
mod readers;
mod stage;
pub mod sweeps;
mod turns;
mod upkeep;
mod zones;

pub struct Case {
    pub name: &'static str,
    /// The case, and what it is compared with.
    pub description: &'static str,
    pub unit: &'static str,
    /// The highest ratio that meets it.
    pub target: f64,
    /// Gives the case's value, and that of what it is compared with.
    pub measure: fn() -> (f64, f64),
}

pub const CASES: &[Case] = &[
    Case {
        name: "boosts-equal",
        description: "a crowd with equal boosts, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::equal_boosts,
    },
    Case {
        name: "boosts-varied",
        description: "a crowd with varied boosts, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::varied_boosts,
    },
    Case {
        name: "ranges-equal",
        description: "a crowd with equal `visible_within`, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::equal_ranges,
    },
    Case {
        name: "ranges-varied",
        description: "a crowd with varied `visible_within`, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::varied_ranges,
    },
    Case {
        name: "radii-varied",
        description: "a crowd with varied radii, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::varied_radii,
    },
    Case {
        name: "owner-only",
        description: "a crowd that is `owner_only`, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::owner_only,
    },
    Case {
        name: "parties",
        description: "a crowd that is `only_for` parties of 5, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::parties,
    },
    Case {
        name: "revealed",
        description: "a crowd `revealed_to` everyone's group, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::revealed,
    },
    Case {
        name: "far-zones",
        description: "a crowd subscribed to 20 far, empty zones, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::far_zones,
    },
    Case {
        name: "inside-zones",
        description: "a crowd inside 20 subscribed zones, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::inside_zones,
    },
    Case {
        name: "revealing-zone",
        description: "a crowd inside one revealing zone, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::revealing_zone,
    },
    Case {
        name: "one-point",
        description: "a crowd on exactly one point, against the plain crowd",
        unit: "ms",
        target: 3.0,
        measure: crowds::one_point,
    },
    Case {
        name: "always-visible",
        description: "10,000 `always_visible` and 1,000 players, against none that is",
        unit: "ms",
        target: 5.0,
        measure: crowds::always_visible,
    },
    Case {
        name: "zones-and-scenes",
        description: "5,000 zones and 5,000 scenes, against no zones",
        unit: "ms",
        target: 3.0,
        measure: zones::with_scenes,
    },
    Case {
        name: "zone-moves",
        description: "one zone moves among 100,000, against 1,000",
        unit: "ms",
        target: 3.0,
        measure: zones::one_moves,
    },
    Case {
        name: "zones-at",
        description: "`zones_at` among 100,000 zones, against a scan of a `Vec` of them",
        unit: "ms",
        target: 3.0,
        measure: zones::zones_at,
    },
    Case {
        name: "move",
        description: "one move among 1,000,000 entities, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::moved,
    },
    Case {
        name: "spawn",
        description: "one spawn among 1,000,000 entities, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::spawned,
    },
    Case {
        name: "hide",
        description: "one `hide` among 1,000,000 entities, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::hidden,
    },
    Case {
        name: "move-overrides",
        description: "one move among 1,000,000 overrides, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::moved_among_overrides,
    },
    Case {
        name: "spawn-overrides",
        description: "one spawn among 1,000,000 overrides, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::spawned_among_overrides,
    },
    Case {
        name: "hide-overrides",
        description: "one `hide` among 1,000,000 overrides, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::hidden_among_overrides,
    },
    Case {
        name: "first-observer",
        description: "one spawn with a `FirstObserver` listener among 1,000,000, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::first_observer,
    },
    Case {
        name: "observers",
        description: "`observers` after a spawn among 1,000,000, against 10,000",
        unit: "ms",
        target: 3.0,
        measure: one_change::observers,
    },
    Case {
        name: "join",
        description: "one player joins 50,000 still ones, against 500",
        unit: "ms",
        target: 3.0,
        measure: one_change::joined,
    },
    Case {
        name: "listeners",
        description: "10,000 listeners of a kind that never fires, against none",
        unit: "ms",
        target: 1.1,
        measure: readers::idle_listeners,
    },
    Case {
        name: "held-view",
        description: "a tick of `scenery` with a view held for two ticks, against none held",
        unit: "ms",
        target: 1.25,
        measure: readers::held_view,
    },
    Case {
        name: "held-view-drop",
        description: "dropping a view of `scenery` held for two ticks, against a tick",
        unit: "ms",
        target: 0.05,
        measure: readers::dropped_view,
    },
    Case {
        name: "strayed",
        description: "`million` with every entity far from its slot's neighbours, against `million`",
        unit: "ms",
        target: 3.0,
        measure: upkeep::strayed,
    },
    Case {
        name: "renumbering",
        description: "the tick that renumbers 1,000,000 entities, against a tick of `scenery`",
        unit: "ms",
        target: 2.0,
        measure: upkeep::renumbering,
    },
    Case {
        name: "long-shot",
        description: "swept shots of length 1,000 among 100,000 actors, against length 100",
        unit: "ms",
        target: 10.0,
        measure: sweeps::long_shot,
    },
    Case {
        name: "presses",
        description: "a step of 100,000 actors with 1,000 presses, against none",
        unit: "ms",
        target: 2.0,
        measure: sweeps::presses,
    },
    Case {
        name: "sizes",
        description: "`uniform` with mixed radii and one of 100,000, against none",
        unit: "ms",
        target: 2.0,
        measure: gameplay::sizes,
    },
    Case {
        name: "spectators",
        description: "`uniform` with 100 players who see all, against none",
        unit: "ms",
        target: 1.1,
        measure: gameplay::spectators,
    },
    Case {
        name: "remounts",
        description: "`uniform` as 1,000 players mount or dismount each tick, against none",
        unit: "ms",
        target: 2.0,
        measure: gameplay::remounts,
    },
    Case {
        name: "queried-uniform",
        description: "`uniform` once it has been queried, against never",
        unit: "ms",
        target: 1.25,
        measure: gameplay::queried_uniform,
    },
    Case {
        name: "queried-spawns",
        description: "`spawns` once it has been queried, against never",
        unit: "ms",
        target: 1.25,
        measure: gameplay::queried_spawns,
    },
    Case {
        name: "first-query",
        description: "the first `entity` and `within` on a table of `scenery`, against a tick",
        unit: "ms",
        target: 2.0,
        measure: gameplay::first_query,
    },
    Case {
        name: "first-chat",
        description: "the first `players_within` after a tick of `uniform`, against that tick",
        unit: "ms",
        target: 0.25,
        measure: gameplay::first_chat,
    },
    Case {
        name: "worst-uniform",
        description: "the worst of 3,000 ticks of `uniform`, against the median",
        unit: "ms",
        target: 2.0,
        measure: upkeep::uniform,
    },
    Case {
        name: "worst-scenery",
        description: "the worst of 3,000 ticks of `scenery`, against the median",
        unit: "ms",
        target: 2.0,
        measure: upkeep::scenery,
    },
    Case {
        name: "worst-million",
        description: "the worst of 3,000 ticks as 1,000 of 1,000,000 move, against the median",
        unit: "ms",
        target: 2.0,
        measure: upkeep::million,
    },
];
