//! A closed surface as faces to integrate over. Their points are taken from its centre.

use glam::DVec3;

use super::enclosure::Enclosure;
use super::quadrature::Face;
use crate::scene::Model;

impl Enclosure {
    pub(super) fn faces(&self, model: Model) -> Vec<Face> {
        let (is_loop, half) = (model == Model::TwoD, self.half_size());
        if let Self::Sphere { radius, .. } = *self {
            return vec![if is_loop { Face::Circle { radius } } else { Face::Sphere { radius } }];
        }
        let axes = if is_loop { 2 } else { 3 };
        let face = |(axis, side): (usize, f64)| {
            let edge = |step: usize| DVec3::AXES[(axis + step) % axes] * half * 2.0;
            let edges = [edge(1), if is_loop { DVec3::ZERO } else { edge(2) }];
            let outward = DVec3::AXES[axis] * side;
            let area = edges[0].length() * if is_loop { 1.0 } else { edges[1].length() };
            let corner = outward * half - (edges[0] + edges[1]) / 2.0;
            Face::Flat { corner, edges, area: outward * area }
        };
        (0..axes).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]).map(face).collect()
    }

    /// The part that lies inside of the plane that is `level` along its unit `normal`.
    pub(super) fn section(&self, model: Model, normal: DVec3, level: f64) -> Vec<Face> {
        let (centre, is_loop) = (normal * level, model == Model::TwoD);
        let (u, v) = match is_loop {
            true => (normal.cross(DVec3::Z), DVec3::ZERO),
            false => normal.any_orthonormal_pair(),
        };
        let square = |half: f64| [u + v, v - u, -u - v, u - v].map(|corner| centre + corner * half);
        let outline = match *self {
            Self::Sphere { radius, .. } if radius <= level.abs() => Vec::new(),
            Self::Sphere { radius, .. } => {
                let radius = (radius * radius - level * level).sqrt();
                if !is_loop {
                    return vec![Face::Disc { centre, radii: [u * radius, v * radius], normal }];
                }
                square(radius).to_vec()
            }
            Self::Box { size, .. } => {
                let walls = (0..3).flat_map(|axis| [1.0, -1.0].map(|side| (axis, side)));
                walls.fold(square(size.length()).to_vec(), |outline, (axis, side)| {
                    clipped(&outline, |at| at[axis] * side - size[axis] / 2.0)
                })
            }
        };
        let Some((&first, rest)) = outline.split_first() else { return Vec::new() };
        if is_loop {
            let (from, to) = outline.iter().fold((f64::MAX, f64::MIN), |(from, to), at| {
                (from.min(at.dot(u)), to.max(at.dot(u)))
            });
            let (edges, area) = ([u * (to - from), DVec3::ZERO], normal * (to - from));
            return vec![Face::Flat { corner: centre + u * from, edges, area }];
        }
        let triangle = |far: &[DVec3]| Face::Triangle { corners: [first, far[0], far[1]], normal };
        rest.windows(2).map(triangle).collect()
    }
}

/// The part of a convex polygon on which a linear function is not above zero.
fn clipped(outline: &[DVec3], beyond: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let sides = outline.iter().zip(outline.iter().cycle().skip(1));
    let kept = sides.flat_map(|(&from, &to)| {
        let (a, b) = (beyond(from), beyond(to));
        [(a <= 0.0).then_some(from), (a * b < 0.0).then(|| from.lerp(to, a / (a - b)))]
    });
    kept.flatten().collect()
}
