//! Both sides of Gauss's law: the flux through a closed surface, and the charge within it.
//!
//! The flux is a numerical integral of the field, and never reads the charge. Fields add, so each
//! source is integrated alone, on panels that shrink towards wherever its field is rough. A charge
//! next to the surface then costs a few more panels and no accuracy.

mod bodies;
pub(super) mod enclosure;
mod faces;
mod quadrature;
mod terms;

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use crate::field::Field;
use crate::laws::{PlacedShape, Segment, point_law};
use crate::scene::{Charge, Extent, Model, Scene};
use enclosure::Enclosure;
use quadrature::{Face, MIN_BY_CUT, MIN_BY_POINT, Node, Panel, SMOOTH, integrate, nodes};
use terms::Terms;

/// The smallest panel beside a wire, as a fraction of the shape's size or the surface's.
const MIN_BY_WIRE: f64 = 5e-4;
/// The same beside a sheet's rim, where the field grows only as a logarithm.
const MIN_BY_RIM: f64 = 5e-3;
/// Fewer charges than this are always integrated one by one.
const MIN_CLUSTER: usize = 32;
/// A shape's charge is counted on so many segments across the surface, within these limits in all.
const SEGMENTS_ACROSS: f64 = 2048.0;
const SEGMENTS: [f64; 2] = [4096.0, 262_144.0];

/// Both sides of Gauss's law for one closed surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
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

/// Integrates the flux out of a closed surface and, independently, adds up the charge inside it.
pub fn gauss(field: &Field, enclosure: &Enclosure) -> GaussReading {
    let scene = field.scene();
    let enclosure = &enclosure.in_model(scene.model);
    let (points, shapes) = (of_points(scene, enclosure), of_shapes(field, enclosure));
    let (background, bodies) = (of_background(scene, enclosure), bodies::terms(field, enclosure));
    let Terms { flux, charge, gross } = Terms::sum(&[points, shapes, background, bodies]);
    let of_solve = field.response().map_or(0.0, |it| it.relative_error().min(0.1) * bodies.gross);
    let noise = 1e-13 * gross + if bodies.charge == 0.0 { 0.0 } else { of_solve };
    let enclosed_charge = if charge.abs() > noise { charge } else { 0.0 };
    let error = 1e-6 * (points.gross + background.gross) + 2e-4 * shapes.gross + of_solve;
    let [flux, flux_of_charge, resolution] =
        [flux, enclosed_charge, error].map(|charge| charge * scene.unit_flux());
    GaussReading { flux, enclosed_charge, flux_of_charge, resolution }
}

fn of_background(scene: &Scene, enclosure: &Enclosure) -> Terms {
    let field =
        scene.place(scene.background_field) / scene.unit_field() / scene.model.solid_angle();
    let size = enclosure.half_size().max_element();
    let flux = integrate(&enclosure.faces(scene.model), &|_| field, &|_| false);
    let area = if scene.model == Model::TwoD { size } else { size * size };
    Terms { flux, charge: 0.0, gross: field.length() * area }
}

fn of_points(scene: &Scene, enclosure: &Enclosure) -> Terms {
    let count = |part: &[Charge]| {
        let inside = |charge: &Charge| charge.q * enclosure.point_fraction(scene, charge.at);
        part.iter().map(|charge| DVec2::new(inside(charge), charge.q.abs())).sum::<DVec2>()
    };
    // Parts are added in order, so that the last digit doesn't depend on the number of threads.
    let parts: Vec<DVec2> = scene.charges.par_chunks(1 << 14).map(count).collect();
    let [charge, gross] = parts.into_iter().sum::<DVec2>().to_array();
    let (faces, mut charges) = (enclosure.faces(scene.model), scene.charges.to_vec());
    let flux = cluster_flux(scene, enclosure, &faces, &mut charges) / scene.model.solid_angle();
    Terms { flux, charge, gross }
}

/// A cluster is bisected until it is small or stands clear of the surface. It is then taken as one
/// charge: the rest of its multipole expansion sends no net flux through any closed surface.
fn cluster_flux(scene: &Scene, enclosure: &Enclosure, faces: &[Face], all: &mut [Charge]) -> f64 {
    let of_unit = |at: DVec3| {
        flux_of_point(scene.model, enclosure, faces, scene.place(at - enclosure.centre()))
    };
    if all.len() < MIN_CLUSTER {
        return all.iter().map(|charge| charge.q * of_unit(charge.at)).sum();
    }
    let extent = Extent::of(all.iter().map(|charge| scene.place(charge.at)));
    let sides = extent.max - extent.min;
    if enclosure.distance(scene, extent.centre()).abs() > 0.51 * sides.length() {
        return all.iter().map(|charge| charge.q).sum::<f64>() * of_unit(extent.centre());
    }
    let (axis, middle) = (sides.max_position(), all.len() / 2);
    all.select_nth_unstable_by(middle, |a, b| a.at[axis].total_cmp(&b.at[axis]));
    let (low, high) = all.split_at_mut(middle);
    let of_half = |half| cluster_flux(scene, enclosure, faces, half);
    let (low, high) = rayon::join(|| of_half(low), || of_half(high));
    low + high
}

/// In space the integral runs along one line: a sphere's meridian, or across a flat face's strips.
fn flux_of_point(model: Model, enclosure: &Enclosure, faces: &[Face], at: DVec3) -> f64 {
    let min_radius = MIN_BY_POINT * enclosure.half_size().max_element();
    let is_rough_by =
        |at| move |panel: &Panel| panel.radius > min_radius.max(SMOOTH * panel.centre.distance(at));
    let whole = |face, at| {
        integrate(&[face], &|point| point_law(model, point - at).field, &is_rough_by(at))
    };
    let of_face = |&face: &Face| match face {
        Face::Sphere { radius } => whole(Face::Meridian { radius }, DVec3::X * at.length()),
        Face::Flat { corner, edges: [across, along], area } if model != Model::TwoD => {
            let (length, direction) = (along.length(), along.normalize());
            let start = (corner - at).dot(direction);
            let corner = corner + direction * (-start).clamp(0.0, length);
            let line = Face::Flat { corner, edges: [across, DVec3::ZERO], area: area / length };
            let of_strip = |point: DVec3| {
                let offset = (point - at).reject_from_normalized(direction);
                let sine = |end: f64| end / (offset.length_squared() + end * end).sqrt();
                offset * ((sine(start + length) - sine(start)) / offset.length_squared())
            };
            integrate(&[line], &of_strip, &is_rough_by(at))
        }
        _ => whole(face, at),
    };
    faces.iter().map(of_face).sum()
}

fn of_shapes(field: &Field, enclosure: &Enclosure) -> Terms {
    let scene = field.scene();
    let of_shape = |shape: &PlacedShape| {
        let inside = |it: Segment| it.fraction * enclosure.segment_fraction(scene, it.from, it.to);
        let count = SEGMENTS_ACROSS * shape.size() / enclosure.half_size().max_element();
        let count = count.clamp(SEGMENTS[0], SEGMENTS[1]) as usize;
        let fraction: f64 = shape.segments(count).into_iter().map(inside).sum();
        DVec2::new(flux_of_shape(enclosure, shape) / scene.model.solid_angle(), fraction * shape.q)
    };
    let parts: Vec<DVec2> = field.shapes().par_iter().map(of_shape).collect();
    let [flux, charge] = parts.into_iter().sum::<DVec2>().to_array();
    Terms { flux, charge, gross: scene.shapes.iter().map(|shape| shape.q.abs()).sum() }
}

/// A shape's field is rough along a wire or a rim, and jumps across a sheet.
fn flux_of_shape(enclosure: &Enclosure, shape: &PlacedShape) -> f64 {
    let shape = PlacedShape { at: shape.at - enclosure.centre(), ..*shape };
    let size = shape.size().min(enclosure.half_size().max_element());
    let min_radius = match shape.model {
        Model::TwoD => MIN_BY_WIRE / 16.0,
        _ if shape.is_sheet() => MIN_BY_RIM,
        _ => MIN_BY_WIRE,
    };
    let height = |at: DVec3| if shape.is_sheet() { shape.own_from_scene(at).z } else { 1.0 };
    let is_rough = |panel: &Panel| {
        let is_cut = panel.radius > MIN_BY_CUT * size
            && panel.is_crossed_by(height)
            && shape.offset_to_surface(panel.centre).length() < panel.radius;
        is_cut
            || panel.radius > (min_radius * size).max(SMOOTH * shape.distance_to_rim(panel.centre))
    };
    let of_part =
        |part: &[Node]| part.iter().map(|node| node.flux(shape.sample(node.at).field)).sum::<f64>();
    let nodes = nodes(&enclosure.faces(shape.model), &is_rough, &height);
    nodes.par_chunks(1024).map(of_part).collect::<Vec<_>>().into_iter().sum()
}
