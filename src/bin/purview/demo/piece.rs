//! The things in the arena.

use purview::{Actor, Entity, GroupId, PlayerId, Position, SceneId};

pub const SURFACE: SceneId = SceneId(1);
/// An instance on the same coordinates as one corner of the surface.
pub const CAVE: SceneId = SceneId(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Pilot,
    Shot,
    Rock,
    Drone,
    Ore,
    /// Only its own team sees it.
    Beacon,
}

#[derive(Clone)]
pub struct Piece {
    pub kind: Kind,
    pub scene: SceneId,
    pub team: GroupId,
    pub at: [f32; 2],
    pub speed: [f32; 2],
    /// The steps that it has left, if they are numbered.
    pub fuel: Option<u32>,
}

pub fn team_of(player: PlayerId) -> GroupId {
    GroupId(player.0 % 2)
}

impl Piece {
    pub fn entity(&self) -> Entity {
        let entity = Entity::at(self.at).in_scene(self.scene);
        match self.kind {
            Kind::Pilot => entity
                .with_kind(if self.team == GroupId(0) { "red pilot" } else { "blue pilot" })
                .with_boost(2.0)
                .with_body([0.0; 3], [1.0; 3])
                .sensed_within(8.0),
            Kind::Shot => entity.with_kind("shot"),
            Kind::Rock => entity.with_kind("rock"),
            Kind::Drone => entity.with_kind("drone"),
            Kind::Ore => entity.with_kind("ore").visible_within(30.0),
            Kind::Beacon => entity.with_kind("team beacon").only_for([self.team]),
        }
    }
}

impl Actor for Piece {
    type Kind = Kind;

    fn kind(&self) -> Kind {
        self.kind
    }

    fn position(&self) -> Position {
        self.at.into()
    }

    fn previous_position(&self) -> Position {
        [self.at[0] - self.speed[0], self.at[1] - self.speed[1]].into()
    }

    fn radius(&self) -> f32 {
        if self.kind == Kind::Rock { 2.0 } else { 0.3 }
    }

    fn alive(&self) -> bool {
        self.fuel != Some(0)
    }
}
