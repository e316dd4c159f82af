//! Integrals over a closed surface, on panels that are halved wherever the field is rough.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};

use super::Enclosure;
use crate::scene::Model;
use crate::shapes::on_circle;

/// Five-point Gauss-Legendre nodes and weights on the unit interval.
const RULE: [(f64, f64); 5] = [
    (0.046_910_077_030_668, 0.118_463_442_528_095),
    (0.230_765_344_947_158, 0.239_314_335_249_683),
    (0.5, 0.284_444_444_444_444),
    (0.769_234_655_052_842, 0.239_314_335_249_683),
    (0.953_089_922_969_332, 0.118_463_442_528_095),
];

/// A smooth part of a surface, as a map from the unit square. Points are taken from its centre.
#[derive(Clone, Copy)]
pub(super) enum Face {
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
pub(super) struct Panel {
    pub centre: DVec3,
    /// The middles of its four edges.
    pub rim: [DVec3; 4],
    pub radius: f64,
}

pub(super) struct Surface<'a> {
    pub enclosure: &'a Enclosure,
    pub model: Model,
}

impl Surface<'_> {
    pub fn faces(&self) -> Vec<Face> {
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

    /// The outward flux of `field`, which is given points relative to the surface's centre.
    pub fn integrate(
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
