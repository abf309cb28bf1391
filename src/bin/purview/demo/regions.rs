//! Which node should own each part of the arena.

use purview::Position;

/// An entity keeps its owner until it is this far past the border, so one that flies along a border
/// does not bounce between two.
const BAND: f32 = 3.0;

/// Strips of equal width, from west to east. The outer ones have no outer border.
pub struct Regions {
    count: usize,
    width: f32,
}

impl Regions {
    pub fn new(count: usize, side: f32) -> Self {
        Self { count, width: side / count as f32 }
    }

    pub fn at(&self, position: Position) -> usize {
        self.at_x(position.x())
    }

    /// The region that should take over an entity of `owner`'s, if it is past the band.
    pub fn heir(&self, owner: usize, position: Position) -> Option<usize> {
        let near = self.at_x(position.x() - BAND)..=self.at_x(position.x() + BAND);
        if near.contains(&owner) { None } else { Some(self.at(position)) }
    }

    fn at_x(&self, x: f32) -> usize {
        // The cast makes a negative number zero.
        ((x / self.width) as usize).min(self.count - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entity_changes_hands_only_past_the_band() {
        let regions = Regions::new(3, 300.0);
        let heir = |owner, x| regions.heir(owner, [x, 0.0].into());
        assert_eq!([heir(0, -50.0), heir(0, 102.0), heir(1, 98.0), heir(2, 350.0)], [None; 4]);
        assert_eq!([heir(0, 104.0), heir(1, 96.0), heir(0, 250.0)], [Some(1), Some(0), Some(2)]);
    }
}
