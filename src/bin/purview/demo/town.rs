//! What a town has to hide behind: walls, a gate that opens and shuts, and smoke. A ward watches
//! over it for one team.

use purview::{Batch, Entity, EntityId, GroupId, Occluder, OccluderId, Result, Sight};

use super::piece::SURFACE;

/// From the centre of the keep to each of its walls.
const KEEP: f32 = 22.0;
const HALF_GATE: f32 = 7.0;
/// The gate is open for so many steps, and then shut for as many.
const GATE_STEPS: u64 = 60;
/// Each town has so many ids for its occluders.
const OCCLUDERS: u64 = 5;

pub struct Town {
    number: u64,
    centre: [f32; 2],
    gate: EntityId,
}

impl Town {
    pub fn found(
        batch: &mut Batch,
        number: u64,
        centre: [f32; 2],
        [gate, ward_id]: [EntityId; 2],
    ) -> Result<Self> {
        let town = Self { number, centre, gate };
        let keep = [
            [HALF_GATE, -KEEP],
            [KEEP, -KEEP],
            [KEEP, KEEP],
            [-KEEP, KEEP],
            [-KEEP, -KEEP],
            [-HALF_GATE, -KEEP],
        ];
        let west_ruin = [[-62.0, 30.0], [-62.0, -8.0], [-46.0, -24.0]];
        let east_ruin = [[46.0, 4.0], [46.0, 44.0], [18.0, 44.0]];
        for (part, corners) in (1..).zip([&keep[..], &west_ruin, &east_ruin]) {
            let walls = corners.windows(2).map(|ends| [town.at(ends[0]), town.at(ends[1])]);
            let walls = Occluder::walls(&Vec::from_iter(walls))?;
            batch.set_occluder(town.occluder(part), walls.in_scene(SURFACE));
        }
        let smoke = Occluder::cuboid(town.at([44.0, -36.0]), [12.0, 12.0, 12.0])?;
        batch.set_occluder(town.occluder(4), smoke.cover().in_scene(SURFACE));

        let team = GroupId(number % 2);
        let ward = Entity::at(town.at([0.0, 10.0])).with_kind("ward").only_for([team]);
        let towards_gate = Sight::new().reach([0.5; 3]).cone([0.0, -1.0, 0.0], 70.0, 6.0);
        batch.update_entity(ward_id, ward.spots_for(team, 60.0, towards_gate).in_scene(SURFACE));
        Ok(town)
    }

    pub fn work_gate(&self, batch: &mut Batch, step: u64) -> Result<()> {
        if !step.is_multiple_of(GATE_STEPS) {
            return Ok(());
        }
        let at = self.at([0.0, -KEEP]);
        let is_shut = (step / GATE_STEPS + self.number).is_multiple_of(2);
        if is_shut {
            // Occluders do not combine, so it reaches past the ends of the wall.
            let gate = Occluder::cuboid(at, [HALF_GATE + 5.0, 0.8, 12.0])?;
            batch.set_occluder(self.occluder(0), gate.in_scene(SURFACE));
        } else {
            batch.remove_occluder(self.occluder(0));
        }
        // The gate would otherwise hide its own entity.
        let gate = Entity::at(at).in_scene(SURFACE).sensed_within(f32::INFINITY);
        batch.update_entity(
            self.gate,
            gate.with_kind(if is_shut { "shut gate" } else { "open gate" }),
        );
        Ok(())
    }

    fn at(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [self.centre[0] + x, self.centre[1] + y]
    }

    fn occluder(&self, part: u64) -> OccluderId {
        OccluderId(OCCLUDERS * self.number + part)
    }
}
