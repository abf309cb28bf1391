//! Reads the faces of a Wavefront OBJ as one mesh.

use purview::Occluder;
use tobj::{LoadError, LoadOptions};

use crate::Failure;

pub fn parse(text: &str) -> Result<Occluder, Failure> {
    let options = LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let mut unread = text.as_bytes();
    let no_materials = |_: &_| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut unread, &options, no_materials)
        .map_err(|error| describe(error, &text[..text.len() - unread.len()]))?;

    let mut vertices = Vec::new();
    let mut triangles = Vec::new();
    for tobj::Model { mesh, .. } in &models {
        let first = vertices.len() as u32;
        vertices.extend_from_slice(mesh.positions.as_chunks().0);
        let (faces, _) = mesh.indices.as_chunks::<3>();
        triangles.extend(faces.iter().map(|face| face.map(|index| first + index)));
    }
    if triangles.is_empty() {
        return Err(
            "it is neither an OBJ with faces nor a tile map that starts with \"type\"".into()
        );
    }
    Ok(Occluder::mesh(&vertices, &triangles)?)
}

/// `read` is the text up to where the loader stopped.
fn describe(error: LoadError, read: &str) -> String {
    match error {
        // The loader finds these only at the end of an object.
        LoadError::FaceVertexOutOfBounds => {
            "a face names a vertex that the file does not have".into()
        }
        LoadError::FaceTexCoordOutOfBounds
        | LoadError::FaceNormalOutOfBounds
        | LoadError::FaceColorOutOfBounds
        | LoadError::InvalidPolygon => error.to_string(),
        _ => format!("line {}: {error}", read.lines().count()),
    }
}
