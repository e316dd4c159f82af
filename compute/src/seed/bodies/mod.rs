//! The surfaces of conductors and dielectrics, with the charge from which lines start on them.
//!
//! That is read from the solved panels, which are already small wherever it varies quickly.

mod face;
mod ground;
mod outline;
mod section;

use glam::DVec3;
use rayon::prelude::*;

use super::surface::{Patch, Surface};
use crate::field::Field;
use crate::lines::{End, LineField};
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Model, SourceId};
use face::Face;
use outline::Stroke;

pub(super) use ground::{of_ground_plane, sign_towards_plane};

/// About this many cells cover all faces in space, in a preview and otherwise.
const CELLS: [usize; 2] = [3000, 16_000];
/// The same for the pieces of all outlines in `2d`.
const PIECES: usize = 1500;

/// Outlines in the plane, or in `3d` one surface for each body. The ground plane is left out.
pub(super) fn surfaces(field: &Field, lines: LineField) -> Vec<Surface> {
    let Some(response) = field.response() else { return Vec::new() };
    let faces = face::of_scene(field, response, lines);
    let budget = CELLS[usize::from(!response.is_preview())];
    let across = (budget / faces.len().max(1)).isqrt().clamp(2, 16);
    let along = (PIECES / faces.len().max(1)).clamp(4, 48);
    let of_body = |faces: &[Face]| {
        let origin = End::Source(faces[0].body());
        let strokes = match field.scene().model {
            Model::ThreeD => {
                let cells = faces.par_iter().flat_map_iter(|face| face.cells(across));
                let (patches, cells) = cells.unzip();
                return vec![Surface { origin, rows: vec![patches], cells }];
            }
            Model::TwoD => faces.iter().map(|face| section::of_curve(face, along)).collect(),
            Model::Slice => in_slice(field, faces),
        };
        outline::stretches(strokes).into_iter().map(|row| Surface::new(origin, vec![row])).collect()
    };
    let bodies: Vec<&[Face]> = faces.chunk_by(|a, b| a.body() == b.body()).collect();
    bodies.into_par_iter().flat_map_iter(of_body).collect()
}

/// The cut through one body. A slice conserves no flux, so the cut only says how the charge is
/// spread. Its total is the body's, and the walls of cavities have their own.
fn in_slice(field: &Field, faces: &[Face]) -> Vec<Stroke> {
    let metal = match faces[0].body() {
        SourceId::Conductor(k) => Some(&field.scene().bodies.conductors[k as usize].solid),
        _ => None,
    };
    let metal = metal.map(|solid| PlacedSolid::new(solid, Model::Slice));
    let of_face = |face: &Face| {
        let whole = by_sign(face.cells(2).map(|(patch, _)| patch));
        (metal.as_ref().is_some_and(|it| is_enclosed(face, it)), whole, section::of_surface(face))
    };
    let mut cut: Vec<(bool, [f64; 2], Vec<Stroke>)> = faces.par_iter().map(of_face).collect();
    for wall in [false, true] {
        let on_wall = || cut.iter().filter(|it| it.0 == wall);
        let whole = [0, 1].map(|sign| on_wall().map(|it| it.1[sign]).sum::<f64>());
        let found =
            by_sign(on_wall().flat_map(|it| &it.2).flat_map(|it| it.patches.iter().copied()));
        let strokes = cut.iter_mut().filter(|it| it.0 == wall).flat_map(|it| &mut it.2);
        for patch in strokes.flat_map(|it| &mut it.patches).filter(|it| it.charge != 0.0) {
            let sign = usize::from(patch.charge < 0.0);
            patch.charge *= whole[sign] / found[sign];
        }
    }
    cut.into_iter().flat_map(|it| it.2).collect()
}

/// Whether a face looks onto its own body, straight ahead and to either side of the slice.
fn is_enclosed(face: &Face, body: &PlacedSolid) -> bool {
    let (at, outward) = face.middle();
    [0.0, 0.7, -0.7].into_iter().all(|tilt| {
        let mut is_hit = false;
        body.crossings(at, (outward + DVec3::Z * tilt).normalize(), |from, _| is_hit |= from > 0.0);
        is_hit
    })
}

/// The sizes of the positive and the negative charge.
fn by_sign(patches: impl Iterator<Item = Patch>) -> [f64; 2] {
    patches.fold([0.0; 2], |[positive, negative], patch| {
        [positive + patch.charge.max(0.0), negative - patch.charge.min(0.0)]
    })
}
