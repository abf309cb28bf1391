//! Rules on a plain slice.

use purview::conditions::*;
use purview::*;

use super::Kind::{Rock, Ship, Shot};
use super::{Hits, Thing, both_die, thing};

fn hits(rules: &Interactions<Thing, Hits>, things: &mut [Thing]) -> Hits {
    let mut hits = Hits::new();
    assert_eq!(rules.resolve(things, &mut hits), hits.len());
    hits
}

#[test]
fn a_dead_actor_stops_counting_at_once() {
    let rules = Interactions::new().on(Shot, Rock, both_die);
    assert_eq!(
        hits(&rules, &mut [thing(1, Shot, 0.0), thing(2, Rock, 2.0), thing(3, Rock, -1.0)]),
        [(1, 2)]
    );
    let mut things = [thing(1, Shot, 0.0), thing(2, Shot, 0.0), thing(3, Rock, 1.0)];
    assert_eq!((hits(&rules, &mut things), things[1].alive), (vec![(1, 3)], true));
}

#[test]
fn a_swept_shot_hits_the_first_rock_on_its_path() {
    let rules = Interactions::new().on(Shot, Rock, |rule| both_die(rule.swept()));
    let mut things = [
        Thing { from: [0.0; 3], ..thing(1, Shot, 100.0) },
        thing(30, Rock, 30.0),
        thing(60, Rock, 60.0),
    ];
    for _ in 0..2 {
        assert_eq!(hits(&rules, &mut things.clone()), [(1, 30)]);
        things.reverse();
    }
}

#[test]
fn only_a_swept_rule_is_told_its_time_of_impact() {
    let note_time = |rule: Interaction<Thing, Vec<Option<f32>>>| {
        rule.effect_in_list(|_, _, times, meeting| times.push(meeting.impact_time()))
    };
    let rules = Interactions::new()
        .on(Shot, Rock, |rule| note_time(rule.swept()))
        .on(Shot, Ship, note_time)
        .on(Shot, Rock, |rule| note_time(rule.swept().verb("ram")));
    let shot = Thing { from: [0.0; 3], ..thing(1, Shot, 100.0) };
    let mut things = [shot, thing(2, Rock, 27.0), thing(3, Rock, 1.0), thing(4, Ship, 100.0)];

    let mut times = Vec::new();
    rules.resolve(&mut things, &mut times);
    assert!(rules.perform(&mut things, 0, 1, "ram", &mut times));
    assert_eq!(times, [Some(0.0), Some(0.25), None, Some(0.25)]);
}

#[test]
fn a_bad_actor_is_reported_and_hides_no_other_pair() {
    let rules = Interactions::<Thing, Vec<String>>::new()
        .on(Shot, Rock, |rule| rule)
        .on_fault(|error, log| log.push(error.to_string()));
    let mut things: Vec<_> = (0..600)
        .map(|n| thing(n, if n % 2 == 0 { Shot } else { Rock }, (n / 2) as f32 * 10.0))
        .collect();
    things[0].at[1] = f32::NAN;
    things[3].radius = -1.0;
    things[4].from[0] = f32::INFINITY;
    let mut log = Vec::new();
    assert_eq!((rules.resolve(&mut things, &mut log), rules.faults()), (297, 3));
    let causes = [
        "actor 0: position is (0.0, NaN, 0.0)",
        "actor 3: radius is -1.0",
        "actor 4: previous_position is (inf",
    ];
    assert!(log.iter().zip(causes).all(|(line, cause)| line.starts_with(cause)), "{log:?}");
}

#[test]
fn edits_that_a_slice_cannot_take_are_reported() {
    let rules = Interactions::<Thing>::new().on(Shot, Rock, |rule| {
        rule.effect_in_list(|_, _, _, meeting| meeting.kill(meeting.ids().1))
    });
    assert_eq!(
        (rules.resolve(&mut [thing(1, Shot, 0.0), thing(2, Rock, 0.0)], &mut ()), rules.faults()),
        (1, 1)
    );
}

#[test]
fn a_verb_takes_the_nearest_match_and_is_checked_again() {
    let rules = Interactions::<Thing, Hits>::new()
        .on(Ship, Rock, |rule| {
            both_die(rule.verb("mine").reach(10.0).when(|_, rock, _| rock.name != 2))
        })
        .on(Ship, Rock, |rule| {
            rule.verb("mine")
                .reach(5.0)
                .when(|_, rock, _| rock.name != 2)
                .effect(|_, _, _| panic!("only the first fires"))
        });
    let mut things = [
        thing(0, Ship, 0.0),
        thing(1, Rock, 9.0),
        thing(2, Rock, 1.0),
        thing(3, Rock, 4.0),
        thing(4, Rock, -4.0),
        thing(5, Ship, 0.0),
    ];
    let mut done = hits(&rules, &mut things);
    assert_eq!(["mine", "hail"].map(|verb| rules.target(&things, 0, verb, &done)), [Some(3), None]);
    let performed = [(0, 3), (5, 3), (5, 5), (5, 99)]
        .map(|(actor, target)| rules.perform(&mut things, actor, target, "mine", &mut done));
    assert_eq!(
        (performed, rules.target(&things, 5, "mine", &done)),
        ([true, false, false, false], Some(4))
    );
    assert_eq!(done, [(0, 3)]);
}

impl HasLane for Thing {
    fn lane(&self) -> f32 {
        self.at[1]
    }
}

impl HasPlane for Thing {
    fn plane(&self) -> f32 {
        self.at[2]
    }
}

impl HasHeading for Thing {
    fn heading(&self) -> [f32; 3] {
        [3.0, 0.0, 0.0]
    }
}

impl HasOwner for Thing {
    type Owner = u64;

    fn owner(&self) -> Option<u64> {
        self.name.checked_sub(1)
    }
}

#[test]
fn the_ready_made_conditions_include_their_edges_and_combine() {
    let others = [(0, [5.0, 5.0, 0.0]), (1, [5.0, 5.5, 1.0]), (2, [-1.0, 0.5, 2.0]), (3, [0.0; 3])]
        .map(|(name, at)| Thing { at, ..thing(name, Rock, 0.0) });
    let passing = |holds: &dyn Fn(&Thing, &Thing, &()) -> bool| {
        others
            .iter()
            .filter(|other| holds(&thing(1, Ship, 0.0), other, &()))
            .map(|other| other.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(passing(&same_lane(0.5)), [2, 3]);
    assert_eq!(passing(&same_plane(1.0)), [0, 1, 3]);
    assert_eq!(passing(&facing(90.0)), [0, 3]);
    assert_eq!(passing(&not_own()), [0, 2, 3]);
    assert_eq!(passing(&not_own().and(facing(90.0).not()).or(same_lane(0.0))), [2, 3]);
    assert!(not_own()(&others[0], &others[0], &()));
}

#[test]
fn the_table_prints_for_a_designer() {
    let rules = Interactions::<Thing>::new()
        .on(Shot, Rock, |rule| rule.swept().when(not_own()).named("splits it"))
        .on(Ship, Rock, |rule| rule.verb("tow").reach(12.5))
        .on(Rock, Ship, |rule| rule.any_range().named("pulls it"));
    let expected = "\
from  to    fires      reach            conditions  does
Shot  Rock  by itself  touching, swept  1           splits it
Ship  Rock  on \"tow\"   within 12.5      0
Rock  Ship  by itself  any range        0           pulls it
";
    assert_eq!(rules.to_string(), expected);
}

#[test]
#[should_panic(expected = "a rule's reach is NaN")]
fn a_bad_reach_is_caught_when_the_table_is_built() {
    let _ = Interactions::<Thing>::new().on(Shot, Rock, |rule| rule.reach(f32::NAN));
}

#[test]
fn a_swept_rule_that_is_added_after_a_sweep_goes_by_impact_time() {
    let shot = Thing { from: [-5.0, 0.0, 0.0], radius: 2.0, ..thing(1, Shot, 5.0) };
    let mut things = [shot, thing(40, Rock, 4.0), thing(10, Rock, -1.0)];
    let rules = Interactions::new().on(Shot, Rock, |rule| rule);
    assert_eq!(rules.resolve(&mut things, &mut Vec::new()), 1);
    let rules = rules.on(Shot, Rock, |rule| both_die(rule.swept()));
    assert_eq!(hits(&rules, &mut things), [(1, 10)]);
}
