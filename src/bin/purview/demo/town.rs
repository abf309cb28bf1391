//! What a town has to hide behind: walls, a gate that opens and shuts, and smoke. A ward watches
//! over it for one team.

use purview::{Batch, Entity, EntityId, GroupId, Occluder, OccluderId, Result, Sight, Zone};

use super::piece::SURFACE;

/// From the centre of the keep to each of its walls.
const KEEP: f32 = 22.0;
const GATE: [f32; 2] = [0.0, -KEEP];
const HALF_GATE: f32 = 7.0;
/// The gate is open for so many steps, and then shut for as many.
const GATE_STEPS: u64 = 60;
/// Each town has so many ids for its occluders.
const OCCLUDERS: u64 = 5;

pub struct Town {
    name: &'static str,
    number: u64,
    centre: [f32; 2],
    radius: f32,
    gate: EntityId,
    ward: EntityId,
}

impl Town {
    pub fn new(
        name: &'static str,
        number: u64,
        centre: [f32; 2],
        radius: f32,
        [gate, ward]: [EntityId; 2],
    ) -> Self {
        Self { name, number, centre, radius, gate, ward }
    }

    /// Writes its zone, and the occluders that never change.
    pub fn build(&self, batch: &mut Batch) -> Result<()> {
        batch.register_zone(self.name, Zone::circular(self.centre, self.radius));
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
            let walls = corners.windows(2).map(|ends| [self.at(ends[0]), self.at(ends[1])]);
            let walls = Occluder::walls(&Vec::from_iter(walls))?;
            batch.set_occluder(self.occluder(part), walls.in_scene(SURFACE));
        }
        let smoke = Occluder::cuboid(self.at([44.0, -36.0]), [12.0, 12.0, 12.0])?;
        batch.set_occluder(self.occluder(4), smoke.cover().in_scene(SURFACE));
        Ok(())
    }

    pub fn ward(&self) -> (EntityId, Entity) {
        let team = GroupId(self.number % 2);
        let ward = Entity::at(self.at([0.0, 10.0])).with_kind("ward").only_for([team]);
        let towards_gate = Sight::new().reach([0.5; 3]).cone([0.0, -1.0, 0.0], 70.0, 6.0);
        (self.ward, ward.spots_for(team, 60.0, towards_gate).in_scene(SURFACE))
    }

    /// Whether every town's gate opens or shuts in this step.
    pub fn do_gates_move(step: u64) -> bool {
        step.is_multiple_of(GATE_STEPS)
    }

    /// Sets or removes the gate's occluder, as it is in this step.
    pub fn work_gate(&self, batch: &mut Batch, step: u64) -> Result<()> {
        if self.is_gate_shut(step) {
            // Occluders do not combine, so it reaches past the ends of the wall.
            let gate = Occluder::cuboid(self.at(GATE), [HALF_GATE + 5.0, 0.8, 12.0])?;
            batch.set_occluder(self.occluder(0), gate.in_scene(SURFACE));
        } else {
            batch.remove_occluder(self.occluder(0));
        }
        Ok(())
    }

    /// The gate's entity, as it is in this step.
    pub fn gate(&self, step: u64) -> (EntityId, Entity) {
        let kind = if self.is_gate_shut(step) { "shut gate" } else { "open gate" };
        // The gate would otherwise hide its own entity.
        let gate = Entity::at(self.at(GATE)).in_scene(SURFACE).sensed_within(f32::INFINITY);
        (self.gate, gate.with_kind(kind))
    }

    fn is_gate_shut(&self, step: u64) -> bool {
        (step / GATE_STEPS + self.number).is_multiple_of(2)
    }

    fn at(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [self.centre[0] + x, self.centre[1] + y]
    }

    fn occluder(&self, part: u64) -> OccluderId {
        OccluderId(OCCLUDERS * self.number + part)
    }
}
