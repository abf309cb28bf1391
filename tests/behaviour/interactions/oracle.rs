//! Random tables and crowds, against a plain double loop.

use fastrand::Rng;
use purview::*;

use super::{Kind, Thing};
use crate::oracle::seeds;

const KINDS: [Kind; 3] = [Kind::Shot, Kind::Rock, Kind::Ship];

#[derive(Clone, Copy)]
struct Row {
    number: usize,
    from: Kind,
    to: Kind,
    reach: Option<f32>,
    swept: bool,
    is_verb: bool,
    /// Lets one firing in this many through.
    rarity: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Game {
    firings: Vec<(u64, u64, usize)>,
    spawns: Vec<Thing>,
}

impl Row {
    fn holds(self, a: &Thing, b: &Thing, game: &Game) -> bool {
        (a.name * 31 + b.name + game.firings.len() as u64).is_multiple_of(self.rarity)
    }

    fn fire(self, a: &mut Thing, b: &mut Thing, game: &mut Game) {
        game.firings.push((a.name, b.name, self.number));
        match game.firings.len() % 11 {
            0 => a.alive = false,
            1 => b.alive = false,
            2 => a.at[0] += 3.0,
            3 => b.at = a.at,
            4 => b.kind = KINDS[self.number % 3],
            5 => a.radius *= 0.5,
            6 => game.spawns.push(Thing { name: 10_000 + game.firings.len() as u64, ..b.clone() }),
            _ => {}
        }
    }

    /// The textbook quadratic. Whole-number coordinates keep it exact until the square root.
    fn impact(self, a: &Thing, b: &Thing) -> Option<f32> {
        let reach = self.reach.unwrap_or(a.radius + b.radius);
        let is_within = |p: [f32; 3], q: [f32; 3]| {
            (0..3).map(|n| (p[n] - q[n]) * (p[n] - q[n])).sum::<f32>().sqrt() <= reach
        };
        if !(a.alive && b.alive && a.kind == self.from && b.kind == self.to) {
            return None;
        } else if !self.swept {
            return is_within(a.at, b.at).then_some(f32::INFINITY);
        } else if is_within(a.from, b.from) {
            return Some(0.0);
        }
        let (mut qa, mut qb, mut qc) = (0.0, 0.0, -f64::from(reach).powi(2));
        for n in 0..3 {
            let start = f64::from(b.from[n] - a.from[n]);
            let speed = f64::from(b.at[n] - a.at[n]) - start;
            (qa, qb, qc) = (qa + speed * speed, qb + 2.0 * speed * start, qc + start * start);
        }
        let time = (-qb - (qb * qb - 4.0 * qa * qc).sqrt()) / (2.0 * qa);
        if (0.0..=1.0).contains(&time) {
            Some(time as f32)
        } else {
            is_within(a.at, b.at).then_some(1.0)
        }
    }
}

/// With a `split`, rules run only from before it to after it.
fn double_loop(rows: &[Row], things: &mut [Thing], split: Option<usize>, game: &mut Game) {
    let start = things.to_vec();
    for i in 0..split.unwrap_or(start.len()) {
        let mut candidates = Vec::new();
        for row in rows.iter().filter(|row| !row.is_verb && row.from == start[i].kind) {
            for j in (split.unwrap_or(0)..start.len()).filter(|&j| j != i) {
                if let Some(time) = row.impact(&start[i], &start[j]) {
                    candidates.push((time, j, row.number));
                }
            }
        }
        candidates.sort_by(|a, b| a.partial_cmp(b).unwrap());
        for (_, j, row) in candidates {
            let [a, b] = things.get_disjoint_mut([i, j]).unwrap();
            if rows[row].impact(a, b).is_some() && rows[row].holds(a, b, game) {
                rows[row].fire(a, b, game);
            }
        }
    }
}

fn table_of(rows: &[Row], level: VectorLevel) -> Interactions<Thing, Game> {
    rows.iter().fold(Interactions::new().vector_level(level), |table, &row| {
        table.on(row.from, row.to, |mut rule| {
            rule = if let Some(reach) = row.reach { rule.reach(reach) } else { rule };
            rule = if row.swept { rule.swept() } else { rule };
            rule = if row.is_verb { rule.verb("use") } else { rule };
            rule.when(move |a, b, game| row.holds(a, b, game))
                .effect(move |a, b, game| row.fire(a, b, game))
        })
    })
}

fn random_world(
    seed: u64,
    level: VectorLevel,
) -> (Vec<Row>, Interactions<Thing, Game>, Vec<Thing>) {
    let mut rng = Rng::with_seed(seed);
    let row = |number| {
        let reach = [None, None, None, Some(0.0), Some(6.1), Some(f32::INFINITY)][rng.usize(..6)];
        let (from, to, rarity) = (
            KINDS[rng.usize(..3)],
            KINDS[rng.usize(..3)],
            if reach == Some(f32::INFINITY) { 997 } else { rng.u64(1..3) },
        );
        Row {
            number,
            from,
            to,
            reach,
            swept: rng.u8(..3) == 0 && reach != Some(0.0),
            is_verb: rng.u8(..8) == 0,
            rarity,
        }
    };
    let rows: Vec<Row> = (0..1 + seed as usize % 7).map(row).collect();
    let table = table_of(&rows, level);

    let count = [3, 40, 200, 1100][seed as usize % 4];
    let (side, flat, offset) =
        (4 * (count as f32).sqrt() as i32, rng.usize(..4), [0, -900_000][rng.usize(..2)]);
    let things = (0..count).map(|name| {
        let at = [0, 1, 2].map(|axis| {
            if axis == flat {
                0.0
            } else {
                (offset + rng.i32(..).rem_euclid(if flat == 3 { side / 3 } else { side })) as f32
            }
        });
        let speed = [0, 0, 2, 40][rng.usize(..4)];
        let radius = if rng.u8(..200) == 0 {
            90.3
        } else {
            [0.13, 1.01, 1.01, 1.01, 1.01, 3.7][rng.usize(..6)]
        };
        Thing {
            name,
            kind: KINDS[rng.usize(..3)],
            at,
            from: at.map(|at| at + rng.i32(-speed..=speed) as f32),
            radius,
            alive: rng.u8(..20) > 0,
        }
    });
    let things = things.collect();
    (rows, table, things)
}

#[test]
fn resolve_and_pair_fire_as_the_double_loop_does_at_every_vector_level() {
    let mut total = 0;
    for seed in seeds(112) {
        let (rows, _, mut things) = random_world(seed, VectorLevel::best());
        let tables =
            VectorLevel::available().into_iter().map(|level| (level, random_world(seed, level).1));
        let tables: Vec<_> = tables.collect();
        for split in [None, Some(things.len() / 3), None] {
            let (start, mut expected) = (things.clone(), Game::default());
            double_loop(&rows, &mut things, split, &mut expected);
            for (level, table) in &tables {
                let (mut swept, mut game) = (start.clone(), Game::default());
                let fired = match split.map(|split| swept.split_at_mut(split)) {
                    Some((from, to)) => table.pair(from, to, &mut game),
                    None => table.resolve(&mut swept, &mut game),
                };
                assert_eq!(
                    (fired, &game, &swept),
                    (expected.firings.len(), &expected, &things),
                    "{level}"
                );
            }
            total += expected.firings.len();
            things.extend(expected.spawns.into_iter().take(100));
        }
    }
    assert!(total > 20_000, "{total}");
}

#[test]
fn a_list_steps_as_the_double_loop_does_and_its_reports_mirror_it() {
    for seed in seeds(56) {
        let levels = VectorLevel::available();
        // The seed's remainder by 4 chooses the size, so each level must get every remainder.
        let (rows, table, mut spawns) =
            random_world(seed, levels[seed as usize / 4 % levels.len()]);
        let (list, mut sweeper) = ActorList::new(4096).unwrap();
        let (mut things, mut mirror, mut history) =
            (Vec::new(), std::collections::BTreeMap::new(), Vec::new());
        for step in 0..5 {
            for (number, mut spawn) in spawns.into_iter().take(1100).enumerate() {
                spawn.name = step * 10_000 + number as u64;
                list.spawn(EntityId(spawn.name), spawn.clone()).unwrap();
                things.push(spawn);
            }
            // The cull leaves enough holes for the list to be packed.
            for thing in things.iter_mut().filter(|thing| step == 2 && thing.name % 4 != 0) {
                list.kill(EntityId(thing.name)).unwrap();
                thing.alive = false;
            }
            let (drifts, drift) = (
                |thing: &Thing| thing.name.is_multiple_of(3),
                |thing: &mut Thing| thing.at[1] += 1.0,
            );
            things.iter_mut().filter(|thing| drifts(thing)).for_each(drift);
            let (mut expected, mut game) = (Game::default(), Game::default());
            double_loop(&rows, &mut things, None, &mut expected);
            things.retain(|thing| thing.alive);

            let report = sweeper.step_with(&table, &mut game, |draft, _| {
                draft.update_where(|_, thing| drifts(thing), |_, thing| drift(thing))
            });
            assert_eq!((report.fired(), &game), (expected.firings.len(), &expected));
            report.died().for_each(|(id, _)| _ = mirror.remove(&id));
            report
                .spawned()
                .for_each(|(id, thing)| assert!(mirror.insert(id, thing.clone()).is_none()));
            report
                .changed()
                .for_each(|(id, thing)| assert!(mirror.insert(id, thing.clone()).is_some()));
            assert!(mirror.values().eq(&things));
            history.push((list.snapshot(), things.clone()));
            spawns = game.spawns;
        }
        for (snapshot, things) in history {
            assert!(
                snapshot.len() == things.len()
                    && snapshot.iter().map(|(_, thing)| thing).eq(&things)
            );
            assert!(things.iter().all(|thing| snapshot.get(EntityId(thing.name)) == Some(thing)));
        }
    }
}

/// Sweeps `things` as one list and as two, and returns how many rules fired.
fn check_sweeps(rows: &[Row], things: &[Thing], seed: u64) -> usize {
    let levels = VectorLevel::available();
    let table = table_of(rows, levels[seed as usize % levels.len()]);
    let mut total = 0;
    for split in [None, Some(things.len() / 2)] {
        let mut expected_things = things.to_vec();
        let mut expected = Game::default();
        double_loop(rows, &mut expected_things, split, &mut expected);

        let mut swept = things.to_vec();
        let mut game = Game::default();
        total += match split.map(|split| swept.split_at_mut(split)) {
            Some((from, to)) => table.pair(from, to, &mut game),
            None => table.resolve(&mut swept, &mut game),
        };
        assert_eq!((game, swept), (expected, expected_things));
    }
    total
}

/// A rule for each of some pairs of kinds, with one of `reaches`.
fn random_rows(rng: &mut Rng, reaches: &[Option<f32>], rarity: u64) -> Vec<Row> {
    let pairs = [(0, 0), (0, 1), (1, 0), (0, 1), (1, 1), (0, 2)];
    let row = |(number, (from, to)): (usize, (usize, usize))| Row {
        number,
        from: KINDS[from],
        to: KINDS[to],
        reach: reaches[rng.usize(..reaches.len())],
        swept: rng.u8(..3) > 0,
        is_verb: false,
        rarity,
    };
    pairs.into_iter().enumerate().map(row).collect()
}

/// It ends in a square of `side`, after a move of up to `speed` on each axis.
fn random_thing(rng: &mut Rng, name: u64, kind: Kind, side: i32, speed: i32) -> Thing {
    let at = [rng.i32(..).rem_euclid(side) as f32, rng.i32(..).rem_euclid(side) as f32, 0.0];
    let mut from = at;
    from[0] += rng.i32(-speed..=speed) as f32;
    from[1] += rng.i32(-speed..=speed) as f32;
    let radius = [0.13, 1.01, 1.01, 3.7][rng.usize(..4)];
    Thing { name, kind, at, from, radius, alive: true }
}

/// Shows that the worlds were busy enough to test something. The odd random table seldom fires.
fn assert_nearly_all_exceed(firings: &[usize], least: usize) {
    let quiet = firings.iter().filter(|&&count| count <= least).count();
    assert!(quiet <= firings.len() / 20, "too few firings: {firings:?}");
}

/// A pile has too many candidates for one batch, so later ones are listed after effects have moved
/// the actors.
#[test]
fn a_pile_fires_as_the_double_loop_does() {
    let mut firings = Vec::new();
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let rows = random_rows(&mut rng, &[None, None, Some(6.1), Some(f32::INFINITY)], 499);
        let speed = [0, 2, 40][seed as usize % 3];
        let mut things = Vec::new();
        for name in 0..900 {
            // The sparse stretch lets the batches grow again.
            let side = if (300..600).contains(&name) { 300 } else { 3 };
            let kind = KINDS[rng.usize(..5) / 2];
            things.push(random_thing(&mut rng, name, kind, side, speed));
        }
        if seed % 2 == 0 {
            things.sort_by_key(|thing| thing.kind as u8);
        }
        firings.push(check_sweeps(&rows, &things, seed));
    }
    assert_nearly_all_exceed(&firings, 50);
}

/// Long paths are joined in pieces, against others that are still, slow or as fast.
#[test]
fn long_paths_fire_as_the_double_loop_does() {
    let mut firings = Vec::new();
    for seed in seeds(18) {
        let mut rng = Rng::with_seed(seed);
        let rows = random_rows(&mut rng, &[None, None, Some(2.1)], 3);
        let others_speed = [0, 30, 600][seed as usize % 3];
        let offset = [0.0, -900_000.0][seed as usize % 2];
        let mut things = Vec::new();
        for name in 0..1200 {
            let kind = KINDS[[0, 1, 1, 1, 2][rng.usize(..5)]];
            let speed = if kind == Kind::Shot { 600 } else { others_speed };
            let mut thing = random_thing(&mut rng, name, kind, 400, speed);
            thing.at[0] += offset;
            thing.from[0] += offset;
            things.push(thing);
        }
        firings.push(check_sweeps(&rows, &things, seed));
    }
    assert_nearly_all_exceed(&firings, 200);
}

/// A press that looks at every actor. A thing's name is its index.
fn press_plainly(
    rows: &[Row],
    things: &mut [Thing],
    actor: usize,
    game: &mut Game,
) -> PressOutcome {
    let from = &things[actor];
    if !from.alive {
        return PressOutcome::NoActor;
    }
    let mut matches = Vec::new();
    for (target, to) in things.iter().enumerate().filter(|&(target, _)| target != actor) {
        for row in rows {
            if row.impact(from, to).is_some() && row.holds(from, to, game) {
                matches.push((Position::from(from.at).distance(to.at), target, row.number));
            }
        }
    }
    let nearest = matches.into_iter().min_by(|a, b| a.partial_cmp(b).unwrap());
    let Some((_, target, row)) = nearest else { return PressOutcome::NoMatch };
    let [from, to] = things.get_disjoint_mut([actor, target]).unwrap();
    rows[row].fire(from, to, game);
    PressOutcome::Performed(EntityId(target as u64))
}

/// Whole-number coordinates make many ties.
#[test]
fn presses_among_edits_find_what_a_look_at_every_actor_does() {
    const SIDE: i32 = 200;
    let mut performed = 0;
    for seed in seeds(24) {
        let mut rng = Rng::with_seed(seed);
        let reaches = [None, None, Some(6.1), Some(60.1), Some(f32::INFINITY)];
        let mut rows = random_rows(&mut rng, &reaches, [1, 7, 211][seed as usize % 3]);
        for row in &mut rows {
            row.is_verb = true;
        }
        let table = table_of(&rows, VectorLevel::best());
        let new_thing = |rng: &mut Rng, name: usize| {
            let kind = KINDS[rng.usize(..3)];
            let speed = [0, 2, 40][rng.usize(..3)];
            let mut thing = random_thing(rng, name as u64, kind, SIDE, speed);
            if rng.u8(..200) == 0 {
                thing.radius = 90.3;
            }
            thing
        };
        let (list, mut sweeper) = ActorList::new(4096).unwrap();
        let mut things: Vec<Thing> = (0..1500).map(|name| new_thing(&mut rng, name)).collect();
        for thing in &things {
            list.spawn(EntityId(thing.name), thing.clone()).unwrap();
        }
        for _ in 0..3 {
            let mut expected = Game::default();
            let mut presses = Vec::new();
            for _ in 0..500 {
                let actor = rng.usize(..things.len());
                let id = EntityId(actor as u64);
                match rng.u8(..8) {
                    0 => {
                        let thing = new_thing(&mut rng, things.len());
                        list.spawn(EntityId(thing.name), thing.clone()).unwrap();
                        things.push(thing);
                    }
                    1 if things[actor].alive => {
                        things[actor] = new_thing(&mut rng, actor);
                        list.spawn(id, things[actor].clone()).unwrap();
                    }
                    2 | 3 if things[actor].alive => {
                        let changed = new_thing(&mut rng, actor);
                        things[actor] = changed.clone();
                        list.update(id, move |thing| *thing = changed).unwrap();
                    }
                    4 => {
                        things[actor].alive = false;
                        list.kill(id).unwrap();
                    }
                    _ => {
                        let outcome = press_plainly(&rows, &mut things, actor, &mut expected);
                        presses.push((list.press(id, "use").unwrap(), outcome));
                    }
                }
            }
            let mut game = Game::default();
            let report = sweeper.step(&table, &mut game);
            for (press, outcome) in presses {
                assert_eq!(press.outcome(), Some(outcome));
            }
            assert_eq!(game, expected);
            let living = things.iter().filter(|thing| thing.alive);
            assert!(report.snapshot().iter().map(|(_, thing)| thing).eq(living));
            performed += report.fired();
        }
    }
    assert!(performed > 3_000, "{performed}");
}
