//! The parts that are cut out of bodies. They are numbered through the whole scene.

use anyhow::{Context, Result};
use compute::scene::geometry::PlacedSolid;
use compute::scene::{Geometry, Model, Solid, SourceId};
use glam::DVec3;

use super::kind::Outline;
use super::solids;
use crate::document::Document;
use crate::notation::{round_step, rounded};

/// The kind of object that a cut is.
pub struct Cuts;

pub(super) fn count(document: &Document) -> usize {
    document.scene.bodies.solids().map(|(_, body)| body.cuts.len()).sum()
}

/// The body of the cut with this number, and its index among that body's cuts.
pub(super) fn locate(document: &Document, mut index: usize) -> Option<(SourceId, &Solid, usize)> {
    for (id, body) in document.scene.bodies.solids() {
        match index.checked_sub(body.cuts.len()) {
            Some(rest) => index = rest,
            None => return Some((id, body, index)),
        }
    }
    None
}

fn body_and_cut(document: &Document, index: usize) -> (&Solid, &Solid) {
    let (_, body, own) = locate(document, index).expect("the cut exists");
    (body, &body.cuts[own])
}

pub(super) fn get_mut(document: &mut Document, index: usize) -> Option<&mut Solid> {
    document.scene.bodies.solids_mut().flat_map(|body| &mut body.cuts).nth(index)
}

pub(super) fn in_scene(document: &Document, index: usize) -> Solid {
    let (body, cut) = body_and_cut(document, index);
    body.cut_in_scene(cut, document.scene.model)
}

pub(super) fn position(document: &Document, index: usize) -> DVec3 {
    document.scene.place(solids::middle(&in_scene(document, index)))
}

pub(super) fn set_position(document: &mut Document, index: usize, to: DVec3) {
    let shift = document.scene.place(to) - position(document, index);
    let (body, cut) = body_and_cut(document, index);
    let at = cut.at + body.scene_from_body().transpose() * shift;
    // The way through the scene's coordinates leaves noise in the last digits.
    let noise = 1e-13 * (to.abs().max_element() + at.abs().max_element());
    let at = at.map(|x| if x.abs() <= noise { 0.0 } else { rounded(x, 12) });
    get_mut(document, index).into_iter().for_each(|cut| cut.at = at);
}

pub(super) fn outline(document: &Document, index: usize) -> Outline {
    let far = || solids::reach(body_and_cut(document, index).0).unwrap_or(1.0);
    solids::outline(&in_scene(document, index), &document.scene, far)
}

pub(super) fn drag_handle(document: &mut Document, index: usize, handle: usize, to: DVec3) {
    let (before, (body, cut)) = (in_scene(document, index), body_and_cut(document, index));
    let after = solids::dragged(&before, handle, to, document.scene.model);
    let mut cut = cut.clone();
    solids::about_middle(&mut cut, |cut| {
        let turn =
            (after.rotation.z - before.rotation.z) * body.scene_from_body().z_axis.z.signum();
        if turn != 0.0 {
            cut.rotation.z =
                ((cut.rotation.z + turn + 180.0).rem_euclid(360.0) - 180.0).round() + 0.0;
        }
        cut.geometry = after.geometry;
    });
    if cut.problem_as_cut().is_none() {
        get_mut(document, index).into_iter().for_each(|old| *old = cut.clone());
    }
}

/// Appends a cut to a body, and returns its number.
pub(super) fn add(document: &mut Document, body: SourceId, cut: Solid) -> Option<usize> {
    let (bodies, mut count) = (&mut document.scene.bodies, 0);
    let position = bodies.solids().position(|(id, solid)| {
        count += solid.cuts.len();
        id == body
    })?;
    bodies.solids_mut().nth(position)?.cuts.push(cut);
    Some(count)
}

/// Adds a copy to the same body, which `to` must have too, and returns its number.
pub(super) fn copy(from: &Document, index: usize, to: &mut Document) -> Result<usize> {
    let copied = locate(from, index).and_then(|(id, body, own)| {
        to.scene
            .bodies
            .solids()
            .find(|(other, solid)| *other == id && solid.geometry == body.geometry)?;
        add(to, id, body.cuts[own].clone())
    });
    copied.context("a cut goes with its body; select the body, or duplicate the cut")
}

pub(super) fn remove(document: &mut Document, indices: &[usize]) {
    let mut numbers = 0..;
    for body in document.scene.bodies.solids_mut() {
        body.cuts.retain(|_| numbers.next().is_some_and(|k| indices.binary_search(&k).is_err()));
    }
}

/// A round cavity where the body is thickest, or a hole through one that is thin everywhere.
pub fn default_cut(body: &Solid, model: Model) -> Solid {
    let (placed, middle) = (PlacedSolid::new(body, model), body.origin(model) + body.to_middle());
    let extent = placed.extent();
    let half = ((extent.max - extent.min) / 2.0).with_z(0.0).max(DVec3::ZERO);
    let size = if half == DVec3::ZERO { 1.0 } else { half.max_element() };
    let steps = [0.0, 0.2, -0.2, 0.4, -0.4, 0.6, -0.6, 0.8, -0.8];
    let spots = steps
        .into_iter()
        .flat_map(|y| steps.map(|x| extent.centre() + half * DVec3::new(x, y, 0.0)));
    let depth = |at: &DVec3| (-placed.nearest(*at).distance / size * 1e3).round() as i64;
    let spot = spots.min_by_key(|at| -depth(at)).unwrap_or(middle);
    let radius = round_step((-0.4 * placed.nearest(spot).distance).max(0.12 * size));
    let at = body.scene_from_body().transpose() * (spot - middle);
    let at = at.map(|x| if x.abs() < 1e-3 * size { 0.0 } else { rounded(x, 3) });
    Solid::new(Geometry::Sphere { radius }, at)
}
