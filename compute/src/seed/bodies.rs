//! The patches of conductors, each with the flux that leaves it.

use super::surface::{Patch, Surface};
use crate::bem::Response;
use crate::field::Field;
use crate::field::normal_field::{NormalField, normal_field};
use crate::lines::End;
use crate::scene::geometry::{Facet, Facets, PlacedSolid};
use crate::scene::{Model, SourceId};

pub(super) const OUTLINE_FACETS: usize = 384;
/// Facets across a surface, in a preview and otherwise.
const FACETS_ACROSS: [usize; 2] = [24, 48];
/// How far along a ground plane lines may start, in scene radii.
const PLANE_RADIUS: f64 = 200.0;
/// An outline is cut where it turns by more than about 30°.
const CORNER_COSINE: f64 = 0.87;

/// Outlines in the plane, or surfaces in space, as `model` says.
pub(super) fn surfaces(field: &Field, model: Model) -> Vec<Surface> {
    let Some(response) = field.response() else { return Vec::new() };
    let conductors = 0..field.scene().bodies.conductors.len();
    conductors.flat_map(|k| of_conductor(field, response, k, model)).collect()
}

/// The sign that a ground plane in a background field dictates: the one whose lines run towards it.
pub(super) fn sign_towards_plane(field: &Field) -> Option<f64> {
    let scene = field.scene();
    let up = scene.bodies.conductors[scene.bodies.plane()?].solid.scene_from_body().y_axis;
    Some(-up.dot(scene.place(scene.background_field))).filter(|down| *down != 0.0).map(f64::signum)
}

/// The field gives the distribution of the flux, and the solver's charge gives its total.
fn of_conductor(field: &Field, response: &Response, index: usize, model: Model) -> Vec<Surface> {
    let (scene, radius) = (field.scene(), field.extent().radius());
    let solid = PlacedSolid::new(&scene.bodies.conductors[index].solid, scene.model);
    let (focus, near, far) = (field.extent().centre(), radius / 2.0, PLANE_RADIUS * radius);
    let in_space = || {
        let across = FACETS_ACROSS[usize::from(!response.is_preview())];
        solid.faces(if solid.is_plane() { 2 * across } else { across }, focus, near, far)
    };
    let faces: Vec<Facets> = if model == Model::ThreeD {
        in_space()
    } else {
        let outlines = solid.outline_facets(OUTLINE_FACETS, focus, near, far);
        outlines.into_iter().map(|outline| vec![outline]).collect()
    };
    let (mut patches, is_inner) = measure(field, response, &solid, &faces);
    let parts = response.by_sign[index];
    if !solid.is_plane() {
        rescale(patches.iter_mut(), parts);
        if model == Model::Slice && is_inner.contains(&true) {
            // The plane cuts a different part of each wall's flux, so each takes its own from space.
            let (mut whole, is_inner_in_space) = measure(field, response, &solid, &in_space());
            rescale(whole.iter_mut(), parts);
            for wall in [false, true] {
                let on_wall = whole.iter().zip(&is_inner_in_space).filter(|it| *it.1 == wall);
                let parts = by_sign(on_wall.map(|it| it.0));
                rescale(
                    patches.iter_mut().zip(&is_inner).filter(|it| *it.1 == wall).map(|it| it.0),
                    parts,
                );
            }
        }
    } else if model == Model::Slice {
        let unit_flux = scene.unit_field() * scene.model.solid_angle();
        let uniform = scene.background_field.dot(solid.rotation.y_axis) / unit_flux;
        let found: f64 =
            patches.iter().map(|patch| (patch.charge - uniform * patch.along.length()).abs()).sum();
        let scale = Some((parts[0] + parts[1]) / found).filter(|it| it.is_finite()).unwrap_or(0.0);
        patches.iter_mut().for_each(|patch| patch.charge *= scale);
    }
    let (origin, mut patches) =
        (End::Source(SourceId::Conductor(index as u32)), patches.into_iter());
    let rows_of =
        |face: &Facets| face.iter().map(|row| patches.by_ref().take(row.len()).collect()).collect();
    let sheets: Vec<Vec<Vec<Patch>>> = faces.iter().map(rows_of).collect();
    if model == Model::ThreeD {
        return sheets.into_iter().map(|rows| Surface { origin, rows }).collect();
    }
    let rows = sheets.into_iter().flatten().flat_map(split_outline);
    rows.map(|row| Surface { origin, rows: vec![row] }).collect()
}

/// The free charge on each facet, and whether the facet is on the inner wall of a hollow body.
fn measure(
    field: &Field,
    response: &Response,
    solid: &PlacedSolid,
    faces: &[Facets],
) -> (Vec<Patch>, Vec<bool>) {
    let facets: Vec<Facet> = faces.iter().flatten().flatten().copied().collect();
    let unit_flux = field.scene().unit_field() * field.scene().model.solid_angle();
    let patch = |(facet, NormalField { at, outward }): (&Facet, _)| {
        let charge = outward * response.permittivity_at(at) * facet.size() / unit_flux;
        let is_inner = solid.inner.is_some() && facet.normal.dot(at - solid.centre) < 0.0;
        (Patch { centre: at, along: facet.along(), across: facet.across(), charge }, is_inner)
    };
    facets.iter().zip(normal_field(field, solid, &facets, 1.0)).map(patch).unzip()
}

/// The sizes of the positive and the negative charge.
fn by_sign<'a>(patches: impl Iterator<Item = &'a Patch>) -> [f64; 2] {
    patches.fold([0.0; 2], |[positive, negative], patch| {
        [positive + patch.charge.max(0.0), negative - patch.charge.min(0.0)]
    })
}

/// Scales the charge of each sign to the size wanted.
fn rescale<'a>(patches: impl Iterator<Item = &'a mut Patch>, wanted: [f64; 2]) {
    let patches: Vec<&mut Patch> = patches.filter(|patch| patch.charge != 0.0).collect();
    let found = by_sign(patches.iter().map(|patch| &**patch));
    for patch in patches {
        let side = usize::from(patch.charge < 0.0);
        patch.charge *= wanted[side] / found[side];
    }
}

/// Cuts an outline at its corners and where its charge changes sign. Each stretch then has its lines
/// centred on it.
fn split_outline(mut outline: Vec<Patch>) -> Vec<Vec<Patch>> {
    let joins = |a: &Patch, b: &Patch| {
        let is_straight =
            a.along.dot(b.along) > CORNER_COSINE * a.along.length() * b.along.length();
        is_straight && a.charge.signum() == b.charge.signum() && a.leads_to(b)
    };
    let count = outline.len();
    let before = |k: usize| &outline[(k + count - 1) % count];
    let start = (0..count).find(|&k| !joins(before(k), &outline[k])).unwrap_or_else(|| {
        // An unbroken loop opens where it is weakest, unless it is all but even.
        let density = |k: usize| {
            (before(k).charge + outline[k].charge).abs()
                / (before(k).along + outline[k].along).length()
        };
        let weakest = (0..count).min_by(|&a, &b| density(a).total_cmp(&density(b))).unwrap_or(0);
        if density(weakest) < 0.98 * density(0) { weakest } else { 0 }
    });
    outline.rotate_left(start);
    outline.chunk_by(joins).map(<[Patch]>::to_vec).collect()
}
