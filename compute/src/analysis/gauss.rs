//! Both sides of Gauss's law: the flux through a closed surface, and the charge within it.
//!
//! The flux is a numerical integral of the field, and never reads the charge. Fields add, so each
//! source is integrated alone, on panels that shrink towards wherever its field is rough. A charge
//! next to the surface then costs a few more panels and no accuracy.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::quadrature::{Face, Panel, Surface};
use super::{Enclosure, gauss_bodies};
use crate::field::Field;
use crate::scene::{Charge, Model};
use crate::shapes::{PlacedShape, point_law};

/// The rule holds on a panel whose radius is at most this share of the way to a singularity.
const SMOOTH: f64 = 0.45;
/// The least panel beside a point charge, as a share of the surface's size.
const LEAST_BY_POINT: f64 = 1e-10;
/// The least panel beside a shape, as a share of the shape's size or the surface's.
const LEAST_BY_SHAPE: f64 = 5e-4;
/// The same where a sheet cuts the surface at a glancing angle.
const LEAST_BY_CUT: f64 = 2e-3;
/// About how far out a solved charge may be, as a share of it.
const SOLVED: f64 = 3e-3;
const THREADS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaussReading {
    /// In V·m, or in `2d` in V. Within a dielectric the field counts εᵣ times, as in D.
    pub flux: f64,
    /// The free charge, in the scene's unit.
    pub enclosed_charge: f64,
    /// That charge over the permittivity, in the flux's unit.
    pub flux_of_charge: f64,
    /// A smaller flux than this is the integral's own error.
    pub resolution: f64,
}

pub fn gauss(field: &Field, enclosure: &Enclosure) -> GaussReading {
    let scene = field.scene();
    let surface = Surface { enclosure, model: scene.model };
    let of_part = |part: &[Charge]| {
        let of_charge = |charge: &Charge| {
            let flux = surface.flux_of_point(scene.place(charge.at - enclosure.centre()));
            DVec2::new(flux, enclosure.share_of_point(scene, charge.at)) * charge.q
        };
        part.iter().map(of_charge).sum::<DVec2>()
    };
    let of_shape = |shape: &PlacedShape| {
        let inside = |(from, to, share)| share * enclosure.share_of_segment(scene, from, to);
        let share: f64 = shape.threads(THREADS).into_iter().map(inside).sum();
        DVec2::new(surface.flux_of_shape(shape), share * shape.q)
    };
    // Parts are added in order, so that the last digit doesn't depend on the number of threads.
    let mut parts: Vec<DVec2> = scene.charges.par_chunks(256).map(of_part).collect();
    parts.par_extend(field.shapes().par_iter().map(of_shape));
    let [flux, charge] = parts.into_iter().sum::<DVec2>().to_array();

    let whole_turn = if scene.model == Model::TwoD { TAU } else { 2.0 * TAU };
    let background = scene.place(scene.background_field) / scene.unit_field();
    let flux = flux + surface.integrate(&surface.faces(), &|_| background, &|_| false);
    let (flux, (on_bodies, near_bodies)) = match field.response() {
        Some(response) => (
            flux + gauss_bodies::flux(field, response, &surface),
            gauss_bodies::charge(field, enclosure),
        ),
        None => (flux, (0.0, 0.0)),
    };
    let charge = charge + on_bodies;
    let gross: f64 = scene.charges.iter().map(|charge| charge.q.abs()).sum();
    let of_shapes: f64 = scene.shapes.iter().map(|shape| shape.q.abs()).sum();
    let size = enclosure.half_size().max_element();
    let of_background =
        background.length() * if scene.model == Model::TwoD { size } else { size * size };
    let enclosed_charge = if charge.abs() > 1e-13 * (gross + of_shapes) + SOLVED * near_bodies {
        charge
    } else {
        0.0
    };
    let smooth = if field.response().is_some() { 1e-3 } else { 1e-6 };
    GaussReading {
        flux: flux / whole_turn * scene.unit_flux(),
        enclosed_charge,
        flux_of_charge: enclosed_charge * scene.unit_flux(),
        resolution: (smooth * (gross + of_background) + 2e-4 * of_shapes + SOLVED * near_bodies)
            * scene.unit_flux(),
    }
}

impl Surface<'_> {
    fn flux_of_point(&self, at: DVec3) -> f64 {
        let (faces, at) = match *self.enclosure {
            Enclosure::Sphere { radius, .. } if self.model != Model::TwoD => {
                (vec![Face::Meridian { radius }], DVec3::X * at.length())
            }
            _ => (self.faces(), at),
        };
        let least = LEAST_BY_POINT * self.enclosure.half_size().max_element();
        let is_rough = |panel: &Panel| panel.radius > least.max(SMOOTH * panel.centre.distance(at));
        self.integrate(&faces, &|point| point_law(self.model, point - at).field, &is_rough)
    }

    /// A shape's field is rough along a wire or a rim, and jumps across a sheet.
    fn flux_of_shape(&self, shape: &PlacedShape) -> f64 {
        let shape = PlacedShape { at: shape.at - self.enclosure.centre(), ..*shape };
        let size = shape.size().min(self.enclosure.half_size().max_element());
        let least = size * LEAST_BY_SHAPE / if self.model == Model::TwoD { 16.0 } else { 1.0 };
        let is_rough = |panel: &Panel| {
            let height = |at: DVec3| shape.own_from_scene(at).z;
            let tilt =
                |edge: usize| (height(panel.rim[edge]) - height(panel.rim[edge + 1])).abs() / 2.0;
            // Only the part of the jump that crosses the surface matters, and at a right angle none does.
            let normal = (panel.rim[1] - panel.rim[0]).cross(panel.rim[3] - panel.rim[2]);
            let slant = normal.normalize_or_zero().dot(shape.scene_from_own.z_axis).abs();
            let is_cut = shape.is_sheet()
                && panel.radius * (slant + 0.05) > LEAST_BY_CUT * size
                && height(panel.centre).abs() < 1.2 * (tilt(0) + tilt(2))
                && shape.offset_to_surface(panel.centre).length() < panel.radius;
            panel.radius > least
                && (is_cut || panel.radius > SMOOTH * shape.distance_to_rim(panel.centre))
        };
        self.integrate(&self.faces(), &|point| shape.sample(point).field, &is_rough)
    }
}
