//! The level that a replay's players look through, and the flags that describe their eyes and bodies.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use purview::{Entity, EntityId, InterestManager, Occluder, Player, PlayerId, Sight};

use super::{obj, tile_map};
use crate::Failure;

/// The largest mesh that the library takes fits in less.
const MOST_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[command(next_help_heading = "Line of sight")]
pub struct SightOptions {
    /// Hide what is behind this level: a Wavefront OBJ, or a tile map in the Moving AI format
    #[arg(long, value_name = "FILE")]
    occluders: Option<PathBuf>,
    /// Where the eye is, from a player's position [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::<3>, allow_hyphen_values = true, requires = "occluders")]
    eye_offset: Option<[f32; 3]>,
    /// How far the eye can move before the next view lands [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::<3>, allow_hyphen_values = true, requires = "occluders")]
    eye_reach: Option<[f32; 3]>,
    /// Where the centre of the body is, from an entity's position [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::<3>, allow_hyphen_values = true, requires = "occluders")]
    body_offset: Option<[f32; 3]>,
    /// Half of the box that holds wherever the body can be [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::<3>, allow_hyphen_values = true, requires = "occluders")]
    body_half_size: Option<[f32; 3]>,
    /// The width of a tile, in the trace's units [default: 1]
    #[arg(long, value_name = "DISTANCE", requires = "occluders")]
    tile_size: Option<f32>,
    /// Where the first tile of the first row starts [default: 0,0]
    #[arg(long, value_name = "X,Y", value_parser = parse::<2>, allow_hyphen_values = true, requires = "occluders")]
    tile_origin: Option<[f32; 2]>,
    /// Lay the tiles in x and z, for a trace in which y is up
    #[arg(long, requires = "occluders")]
    tiles_in_xz: bool,
}

fn parse<const N: usize>(text: &str) -> Result<[f32; N], Failure> {
    let numbers =
        text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<_>, _>>()?;
    numbers.try_into().map_err(|_| format!("it must be {N} numbers, with commas between").into())
}

pub struct Scenery {
    pub occluder: Occluder,
    sight: Sight,
    body_offset: [f32; 3],
    body_half_size: [f32; 3],
    pub warning: Option<String>,
}

impl SightOptions {
    pub fn file(&self) -> Option<&Path> {
        self.occluders.as_deref()
    }

    /// `None` without `--occluders`.
    pub fn load(&self) -> Result<Option<Scenery>, Failure> {
        let Some(path) = &self.occluders else { return Ok(None) };
        let (occluder, warning) =
            self.read(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        let sight = Sight::new().offset(self.eye_offset.unwrap_or_default());
        let scenery = Scenery {
            occluder,
            sight: sight.reach(self.eye_reach.unwrap_or_default()),
            body_offset: self.body_offset.unwrap_or_default(),
            body_half_size: self.body_half_size.unwrap_or_default(),
            warning,
        };
        scenery.check_boxes()?;
        Ok(Some(scenery))
    }

    /// With a warning, if the flags are unlikely to suit it.
    fn read(&self, path: &Path) -> Result<(Occluder, Option<String>), Failure> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err("it is larger than the limit of 1 GiB".into());
        }
        // This goes by a byte order mark if there is one. Only comments and names are not ASCII.
        let (text, ..) = UTF_8.decode(&bytes);

        if tile_map::is_one(&text) {
            let map = tile_map::parse(&text)?;
            let (origin, size) =
                (self.tile_origin.unwrap_or_default(), self.tile_size.unwrap_or(1.0));
            let tiles = Occluder::tiles(origin, size, map.width, &map.is_opaque)?;
            return Ok((if self.tiles_in_xz { tiles.in_xz() } else { tiles }, None));
        }
        if self.tile_size.is_some() || self.tile_origin.is_some() || self.tiles_in_xz {
            return Err("it is not a tile map, so the flags for tiles do not apply".into());
        }
        let warning = "without --eye-offset and --body-offset, whatever stands on a floor is level \
                       with it, and may be hidden by it";
        let is_lifted = self.eye_offset.is_some() && self.body_offset.is_some();
        Ok((obj::parse(&text)?, (!is_lifted).then(|| warning.into())))
    }
}

impl Scenery {
    pub fn with_body(&self, entity: Entity) -> Entity {
        entity.with_body(self.body_offset, self.body_half_size)
    }

    pub fn with_sight(&self, player: Player) -> Player {
        player.with_sight(self.sight)
    }

    /// The library checks boxes as they are written, which would be after a long trace was read.
    fn check_boxes(&self) -> Result<(), Failure> {
        let (manager, _resolver) = InterestManager::builder().build()?;
        let body = manager.update_entity(EntityId(0), self.with_body(Entity::at([0.0, 0.0])));
        let eye = manager.register_player(PlayerId(0), self.with_sight(Player::default()));
        let Err(error) = body.and(eye) else { return Ok(()) };
        let message = error.to_string();
        Err(message.split_once(": ").map_or(&*message, |(_subject, cause)| cause).into())
    }
}
