//! The spheres, circles and boxes among a scene's bodies and their cavities.

use glam::{DMat3, DVec3};

use super::mirror::Surface;
use crate::scene::geometry::PlacedSolid;
use crate::scene::{Geometry, Model, Solid};

/// A sphere or a box in its place. In `2d` it is a circle or a rectangle.
#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Round { centre: DVec3, radius: f64 },
    Cuboid { centre: DVec3, axes: DMat3, half: DVec3 },
}

impl Form {
    /// The outside of a body, unless a cut breaks through it.
    pub fn outside_of(solid: &Solid, model: Model) -> Option<Self> {
        let is_whole = solid.cuts.is_empty() || cavities(solid, model).len() == solid.cuts.len();
        Self::of(&solid.geometry, solid.origin(model), solid.scene_from_body(), model)
            .filter(|_| is_whole)
    }

    fn of(geometry: &Geometry, centre: DVec3, axes: DMat3, model: Model) -> Option<Self> {
        let (is_flat, is_upright) = (model == Model::TwoD, axes.z_axis.z.abs() > 1.0 - 1e-12);
        let cuboid = |size: DVec3| {
            let half = if is_flat { size.with_z(f64::INFINITY) } else { size } / 2.0;
            (!is_flat || is_upright).then_some(Self::Cuboid { centre, axes, half })
        };
        match *geometry {
            _ if is_flat && centre.z != 0.0 => None,
            Geometry::Sphere { radius } => Some(Self::Round { centre, radius }),
            Geometry::Cylinder { radius, .. } if is_flat && is_upright => {
                Some(Self::Round { centre, radius })
            }
            Geometry::Box { size } => cuboid(size),
            Geometry::Plate { width, depth } => cuboid(DVec3::new(width, 0.0, depth)),
            _ => None,
        }
    }

    /// The centre and the radius of the least ball that holds it.
    pub fn ball(self) -> (DVec3, f64) {
        match self {
            Self::Round { centre, radius } => (centre, radius),
            Self::Cuboid { centre, half, .. } => {
                (centre, DVec3::select(half.is_finite_mask(), half, DVec3::ZERO).length())
            }
        }
    }

    pub fn contains(self, at: DVec3) -> bool {
        match self {
            Self::Round { centre, radius } => at.distance(centre) < radius,
            Self::Cuboid { centre, axes, half } => {
                axes.transpose_mul_vec3(at - centre).abs().cmplt(half).all()
            }
        }
    }

    /// Its walls as seen from inside.
    pub fn walls(self) -> Vec<Surface> {
        match self {
            Self::Round { centre, radius } => vec![Surface::Round { centre, radius }],
            Self::Cuboid { centre, axes, half } => {
                let outward = (0..3).filter(|&k| half[k].is_finite());
                let outward = outward.flat_map(|k| [1.0, -1.0].map(|sign| (axes.col(k) * sign, k)));
                outward
                    .map(|(out, k)| Surface::Flat { at: centre + out * half[k], normal: -out })
                    .collect()
            }
        }
    }

    /// The face of a box that a point lies over, and the points of its edges that are nearest.
    pub fn face_under(self, point: DVec3) -> Option<(Surface, Vec<DVec3>)> {
        let Self::Cuboid { centre, axes, half } = self else { return None };
        let own = axes.transpose_mul_vec3(point - centre);
        let [up] = (0..3).filter(|&k| own[k].abs() > half[k]).collect::<Vec<_>>()[..] else {
            return None;
        };
        let on_side = |k: usize, sign: f64| axes.col(k) * (half[k] * sign - own[k]);
        let (at, normal) = (point + on_side(up, own[up].signum()), axes.col(up) * own[up].signum());
        let across = (0..3).filter(|&k| k != up && half[k].is_finite());
        let edges = across.flat_map(|k| [1.0, -1.0].map(|sign| at + on_side(k, sign)));
        Some((Surface::Flat { at, normal }, edges.collect()))
    }
}

/// The closed cavities in a body that have a simple form.
pub(super) fn cavities(solid: &Solid, model: Model) -> Vec<Form> {
    if let Some(wall) = solid.wall {
        let inset = |form| match form {
            Form::Round { centre, radius } => Form::Round { centre, radius: radius - wall },
            Form::Cuboid { centre, axes, half } => Form::Cuboid { centre, axes, half: half - wall },
        };
        let outer = Form::of(&solid.geometry, solid.origin(model), solid.scene_from_body(), model);
        return Vec::from_iter(outer.filter(|_| solid.cuts.is_empty()).map(inset));
    }
    let closed = |(k, cut): (usize, &Solid)| {
        let (centre, axes) = solid.scene_from_cut(cut, model);
        let form = Form::of(&cut.geometry, centre, axes, model).filter(|_| cut.wall.is_none())?;
        let mut rest = solid.clone();
        rest.cuts.remove(k);
        (-PlacedSolid::new(&rest, model).nearest(centre).distance > form.ball().1).then_some(form)
    };
    solid.cuts.iter().enumerate().filter_map(closed).collect()
}
