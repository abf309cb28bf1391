//! Reads the faces of a Wavefront OBJ as one mesh.

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use purview::Occluder;
use tobj::{LoadError, LoadOptions};

use crate::Failure;
use crate::trace::LARGEST_COORDINATE;

pub fn parse(text: &str) -> Result<Occluder, Failure> {
    let shape = only_the_shape(text);
    let options = LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let mut unread = shape.as_bytes();
    let no_materials = |_: &_| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut unread, &options, no_materials)
        .map_err(|error| describe(error, &shape[..shape.len() - unread.len()]))?;
    let Some(tobj::Model { mesh, .. }) =
        models.first().filter(|only| !only.mesh.indices.is_empty())
    else {
        return Err(
            "it is neither an OBJ with faces nor a tile map that starts with \"type\"".into()
        );
    };

    let (vertices, _) = mesh.positions.as_chunks::<3>();
    // The library would name the vertex by the loader's number for it, which is not the file's.
    let is_valid = |vertex: &&[f32; 3]| {
        vertex.iter().all(|value| f64::from(value.abs()) <= LARGEST_COORDINATE)
    };
    if let Some(vertex) = vertices.iter().find(|vertex| !is_valid(vertex)) {
        return Err(format!("a vertex is at {vertex:?}, but must be within ±1e9").into());
    }
    Ok(Occluder::mesh(vertices, &triangles_of(mesh))?)
}

/// Leaves only the positions of vertices and the faces, each on the line where it was. The loader
/// would refuse a comment after one, or a fault in a texture or a colour.
fn only_the_shape(text: &str) -> String {
    let mut shape = String::new();
    for line in text.lines() {
        let statement = line.split_once('#').map_or(line, |(statement, _comment)| statement);
        let kept = match statement.split_whitespace().next() {
            Some("v") => 4,
            Some("f") => usize::MAX,
            _ => 0,
        };
        for word in statement.split_whitespace().take(kept) {
            shape.push_str(word.split_once('/').map_or(word, |(vertex, _texture)| vertex));
            shape.push(' ');
        }
        shape.push('\n');
    }
    shape
}

/// The loader would cut each face into a fan, which fills in the doorway of a concave one.
fn triangles_of(mesh: &tobj::Mesh) -> Vec<[u32; 3]> {
    if mesh.face_arities.is_empty() {
        return mesh.indices.as_chunks().0.to_vec();
    }
    let (vertices, _) = mesh.positions.as_chunks::<3>();
    let mut triangles = Vec::new();
    let (mut earcut, mut flat, mut ears) = (Earcut::new(), Vec::new(), Vec::<usize>::new());
    let mut later_faces = &mesh.indices[..];
    for &corners in &mesh.face_arities {
        let face = later_faces.split_off(..corners as usize).expect("each face has its indexes");
        let outline =
            Vec::from_iter(face.iter().map(|&index| vertices[index as usize].map(f64::from)));
        if project3d_to_2d(&outline, outline.len(), &mut flat) {
            earcut.earcut(flat.iter().copied(), &[], &mut ears);
            triangles.extend(
                ears.as_chunks().0.iter().map(|ear: &[_; 3]| ear.map(|corner| face[corner])),
            );
        }
    }
    triangles
}

/// `read` is the text up to where the loader stopped.
fn describe(error: LoadError, read: &str) -> String {
    match error {
        // The loader finds this only at the end of the file.
        LoadError::FaceVertexOutOfBounds => {
            "a face names a vertex that the file does not have".into()
        }
        _ => format!("line {}: {error}", read.lines().count()),
    }
}
