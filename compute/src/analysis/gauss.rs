//! Both sides of Gauss's law: the flux through a closed surface, and the charge within it.
//!
//! The flux is a numerical integral of the field, and never reads the charge. Fields add, so each
//! source is integrated alone, on panels that shrink towards wherever its field is rough. A charge
//! next to the surface then costs a few more panels and no accuracy.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::Enclosure;
use crate::field::Field;
use crate::scene::{Charge, Model};
use crate::shapes::{PlacedShape, on_circle, point_law};

/// Five-point Gauss-Legendre nodes and weights on the unit interval.
const RULE: [(f64, f64); 5] = [
    (0.046_910_077_030_668, 0.118_463_442_528_095),
    (0.230_765_344_947_158, 0.239_314_335_249_683),
    (0.5, 0.284_444_444_444_444),
    (0.769_234_655_052_842, 0.239_314_335_249_683),
    (0.953_089_922_969_332, 0.118_463_442_528_095),
];
/// The rule holds on a panel whose radius is at most this share of the way to a singularity.
const SMOOTH: f64 = 0.45;
/// The least panel beside a point charge, as a share of the surface's size.
const LEAST_BY_POINT: f64 = 1e-10;
/// The least panel beside a shape, as a share of the shape's size or the surface's.
const LEAST_BY_SHAPE: f64 = 5e-4;
const THREADS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaussReading {
    /// In V·m, or in `2d` in V.
    pub flux: f64,
    /// In the scene's unit of charge.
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
    let gross: f64 = scene.charges.iter().map(|charge| charge.q.abs()).sum();
    let of_shapes: f64 = scene.shapes.iter().map(|shape| shape.q.abs()).sum();
    let size = enclosure.half_size().max_element();
    let of_background =
        background.length() * if scene.model == Model::TwoD { size } else { size * size };
    let enclosed_charge = if charge.abs() > 1e-13 * (gross + of_shapes) { charge } else { 0.0 };
    GaussReading {
        flux: flux / whole_turn * scene.unit_flux(),
        enclosed_charge,
        flux_of_charge: enclosed_charge * scene.unit_flux(),
        resolution: (1e-6 * (gross + of_background) + 2e-4 * of_shapes) * scene.unit_flux(),
    }
}

/// A smooth part of a surface, as a map from the unit square. Points are taken from its centre.
#[derive(Clone, Copy)]
enum Face {
    /// A corner, two edges and the outward area. In `2d` the second edge is zero.
    Flat {
        corner: DVec3,
        edges: [DVec3; 2],
        area: DVec3,
    },
    Globe {
        radius: f64,
    },
    Hoop {
        radius: f64,
    },
    /// A sphere in a field that is symmetric about the x axis, which one meridian then stands for.
    Meridian {
        radius: f64,
    },
}

impl Face {
    /// A point, and the outward area there for each unit of the square.
    #[inline]
    fn at(self, place: DVec2) -> (DVec3, DVec3) {
        match self {
            Self::Flat { corner, edges, area } => {
                (corner + edges[0] * place.x + edges[1] * place.y, area)
            }
            Self::Hoop { radius } => {
                let at = on_circle(place.x) * radius;
                (at, at * TAU)
            }
            Self::Meridian { radius } => {
                let at = on_circle(place.x / 2.0) * radius;
                (at, at * (PI * TAU * at.y))
            }
            Self::Globe { radius } => {
                let (at, area) = Self::Meridian { radius }.at(place);
                let turn = on_circle(place.y);
                let turned =
                    |vector: DVec3| DVec3::new(vector.x, vector.y * turn.x, vector.y * turn.y);
                (turned(at), turned(area))
            }
        }
    }

    fn is_curve(self) -> bool {
        match self {
            Self::Flat { edges, .. } => edges[1] == DVec3::ZERO,
            Self::Globe { .. } => false,
            Self::Hoop { .. } | Self::Meridian { .. } => true,
        }
    }

    /// How many panels it takes for the rule to follow the face's own curvature.
    fn pieces(self) -> (u32, u32) {
        match self {
            Self::Flat { .. } => (1, 1),
            Self::Globe { .. } => (3, 6),
            Self::Hoop { .. } => (6, 1),
            Self::Meridian { .. } => (3, 1),
        }
    }
}

/// Where a panel lies.
struct Panel {
    centre: DVec3,
    /// The middles of its four edges.
    rim: [DVec3; 4],
    radius: f64,
}

struct Surface<'a> {
    enclosure: &'a Enclosure,
    model: Model,
}

impl Surface<'_> {
    fn faces(&self) -> Vec<Face> {
        let (is_loop, half) = (self.model == Model::TwoD, self.enclosure.half_size());
        if let Enclosure::Sphere { radius, .. } = *self.enclosure {
            return vec![if is_loop { Face::Hoop { radius } } else { Face::Globe { radius } }];
        }
        let axes = if is_loop { 2 } else { 3 };
        let face = |(axis, side): (usize, f64)| {
            let edge = |step: usize| DVec3::AXES[(axis + step) % axes] * half * 2.0;
            let edges = [edge(1), if is_loop { DVec3::ZERO } else { edge(2) }];
            let outward = DVec3::AXES[axis] * side;
            let area = edges[0].length() * if is_loop { 1.0 } else { edges[1].length() };
            Face::Flat {
                corner: outward * half - (edges[0] + edges[1]) / 2.0,
                edges,
                area: outward * area,
            }
        };
        (0..axes).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]).map(face).collect()
    }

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
            let is_cut = shape.is_sheet()
                && height(panel.centre).abs() < 1.2 * (tilt(0) + tilt(2))
                && shape.offset_to_surface(panel.centre).length() < panel.radius;
            panel.radius > least
                && (is_cut || panel.radius > SMOOTH * shape.distance_to_rim(panel.centre))
        };
        self.integrate(&self.faces(), &|point| shape.sample(point).field, &is_rough)
    }

    fn integrate(
        &self,
        faces: &[Face],
        field: &impl Fn(DVec3) -> DVec3,
        is_rough: &impl Fn(&Panel) -> bool,
    ) -> f64 {
        let of_face = |&face: &Face| {
            let (columns, rows) = face.pieces();
            let size = DVec2::new(columns.into(), rows.into()).recip();
            let corner = |k: u32| DVec2::new((k % columns).into(), (k / columns).into()) * size;
            (0..columns * rows)
                .map(|k| over_panel(face, corner(k), size, field, is_rough))
                .sum::<f64>()
        };
        faces.iter().map(of_face).sum()
    }
}

fn over_panel(
    face: Face,
    corner: DVec2,
    size: DVec2,
    field: &impl Fn(DVec3) -> DVec3,
    is_rough: &impl Fn(&Panel) -> bool,
) -> f64 {
    let at = |x: f64, y: f64| face.at(corner + size * DVec2::new(x, y));
    let centre = at(0.5, 0.5).0;
    let rim = [(0.0, 0.5), (1.0, 0.5), (0.5, 0.0), (0.5, 1.0)].map(|(x, y)| at(x, y).0);
    let sides = DVec2::new(rim[0].distance(rim[1]), rim[2].distance(rim[3]));
    if is_rough(&Panel { centre, rim, radius: sides.length() / 2.0 }) {
        let shift = size / 2.0 * if sides.x >= sides.y { DVec2::X } else { DVec2::Y };
        let half = |corner| over_panel(face, corner, size - shift, field, is_rough);
        return half(corner) + half(corner + shift);
    }
    let mut sum = 0.0;
    for &(y, row_weight) in if face.is_curve() { &[(0.5, 1.0)][..] } else { &RULE } {
        for (x, weight) in RULE {
            let (point, area) = at(x, y);
            // A node may fall on a charge that lies in the surface, and whose field runs along it.
            let flux = field(point).dot(area);
            sum += if flux.is_finite() { flux * weight * row_weight } else { 0.0 };
        }
    }
    sum * size.element_product()
}
