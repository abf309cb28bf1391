//! Interaction rules, on slices and on lists.

mod list;
mod oracle;
mod panics;
mod presses;
mod table;

use purview::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Shot,
    Rock,
    Ship,
}

#[derive(Clone, Debug, PartialEq)]
struct Thing {
    name: u64,
    kind: Kind,
    at: [f32; 3],
    from: [f32; 3],
    radius: f32,
    alive: bool,
}

fn thing(name: u64, kind: Kind, x: f32) -> Thing {
    Thing { name, kind, at: [x, 0.0, 0.0], from: [x, 0.0, 0.0], radius: 1.0, alive: true }
}

impl Actor for Thing {
    type Kind = Kind;

    fn kind(&self) -> Kind {
        self.kind
    }

    fn position(&self) -> Position {
        self.at.into()
    }

    fn previous_position(&self) -> Position {
        self.from.into()
    }

    fn radius(&self) -> f32 {
        self.radius
    }

    fn alive(&self) -> bool {
        self.alive
    }
}

/// The names of the pairs that fired.
type Hits = Vec<(u64, u64)>;

fn both_die(rule: Interaction<Thing, Hits>) -> Interaction<Thing, Hits> {
    rule.effect(|a, b, hits| {
        (a.alive, b.alive) = (false, false);
        hits.push((a.name, b.name));
    })
}
