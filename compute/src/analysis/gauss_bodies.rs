//! What conductors, dielectrics and clouds add to the two sides of Gauss's law.
//!
//! The flux is that of D, over the medium's permittivity, and so the charge is the free charge: that
//! on conductors and in clouds counts, and that bound in dielectrics does not.

use glam::DVec3;

use super::Enclosure;
use super::quadrature::{Panel, Surface};
use crate::field::Field;
use crate::geometry::Hull;
use crate::poisson::Response;
use crate::seed;

/// The largest panel's radius as a share of the surface's size, and of a body's beside that body.
const COARSEST: f64 = 0.15;
/// The same where a body cuts the surface, and the field jumps.
const FINEST: f64 = 0.005;

/// The flux of all but the sources' own field, in the units of a unit charge's field.
pub(super) fn flux(field: &Field, response: &Response, surface: &Surface) -> f64 {
    let (scene, centre) = (field.scene(), surface.enclosure.centre());
    let size = surface.enclosure.half_size().max_element();
    let hulls: Vec<Hull> =
        scene.bodies.solids().map(|(_, solid)| Hull::new(solid, scene.model)).collect();
    let is_rough_by = |hull: &Hull, panel: &Panel| {
        let here = hull.nearest(centre + panel.centre);
        let size = if hull.is_plane() { size } else { size.min(hull.extent().radius()) };
        let is_across = |at: &DVec3| {
            // The middles of the edges, stretched, reach as far as the corners do.
            let there = hull.nearest(centre + panel.centre.lerp(*at, 2.0));
            there.distance * here.distance <= 0.0 || there.normal.dot(here.normal) < 0.0
        };
        let is_cut = here.distance.abs() < panel.radius && panel.rim.iter().any(is_across);
        let smooth =
            if is_cut { FINEST * size } else { (COARSEST * size).max(here.distance.abs() / 2.0) };
        panel.radius > smooth
    };
    let is_rough = |panel: &Panel| {
        panel.radius > COARSEST * size || hulls.iter().any(|hull| is_rough_by(hull, panel))
    };
    let added = |at: DVec3| {
        let at = scene.place(centre + at);
        let whole = field.strength(at).unwrap_or(DVec3::NAN) * response.permittivity_at(at);
        (whole - field.of_sources(at, None).field) / scene.unit_field()
    };
    surface.integrate(&surface.faces(), &added, &is_rough)
}

/// The charge of the bodies that lies inside, and the sum of its sizes anywhere near.
pub(super) fn charge(field: &Field, enclosure: &Enclosure) -> (f64, f64) {
    const STRIPS: [f64; 4] = [-0.375, -0.125, 0.125, 0.375];
    let (mut inside, mut gross) = (0.0, 0.0);
    for patch in seed::on_bodies(field).iter().flat_map(|surface| surface.rows.iter().flatten()) {
        let strip = |&across: &f64| {
            let middle = patch.centre + patch.across * across;
            enclosure.share_of_segment(
                field.scene(),
                middle - patch.along / 2.0,
                middle + patch.along / 2.0,
            )
        };
        inside += patch.charge * STRIPS.iter().map(strip).sum::<f64>() / STRIPS.len() as f64;
        let is_near =
            patch.centre.distance(enclosure.centre()) < 3.0 * enclosure.half_size().length();
        gross += if is_near { patch.charge.abs() } else { 0.0 };
    }
    (inside, gross)
}
