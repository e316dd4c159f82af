//! A closed surface as faces to integrate over. Their points are taken from its centre.

use glam::DVec3;

use super::enclosure::Enclosure;
use super::quadrature::Face;
use crate::laws::on_circle;
use crate::scene::Model;

/// The sides of the prism that stands for a cylinder where a plane cuts it obliquely.
const PRISM_SIDES: u32 = 360;

impl Enclosure {
    pub(super) fn faces(&self, model: Model) -> Vec<Face> {
        let is_loop = model == Model::TwoD;
        match *self {
            Self::Sphere { radius, .. } if is_loop => vec![Face::Circle { radius }],
            Self::Sphere { radius, .. } => vec![Face::Sphere { radius }],
            Self::Box { size, .. } => {
                let sides = DVec3::AXES.map(|axis| axis * size);
                flat_faces(&sides[..if is_loop { 2 } else { 3 }])
            }
            Self::Cylinder { axis, radius, length, .. } if is_loop => {
                flat_faces(&[axis * length, axis.cross(DVec3::Z) * 2.0 * radius])
            }
            Self::Cylinder { axis, radius, length, .. } => {
                let radii = <[DVec3; 2]>::from(axis.any_orthonormal_pair()).map(|it| it * radius);
                let end = |normal| Face::Disc { centre: normal * length / 2.0, radii, normal };
                vec![end(axis), end(-axis), Face::Tube { radii, axis: axis * length }]
            }
        }
    }

    /// The part that lies inside of the plane that is `level` along its unit `normal`.
    pub(super) fn section(&self, model: Model, normal: DVec3, level: f64) -> Vec<Face> {
        let (centre, is_loop) = (normal * level, model == Model::TwoD);
        let (u, v) = match is_loop {
            true => (normal.cross(DVec3::Z), DVec3::ZERO),
            false => normal.any_orthonormal_pair(),
        };
        let square = |half: f64| [u + v, v - u, -u - v, u - v].map(|corner| centre + corner * half);
        let disc = |radius: f64| Face::Disc { centre, radii: [u * radius, v * radius], normal };
        // Each wall is an outward normal, and how far along that it stands.
        let within = |walls: &[(DVec3, f64)]| {
            let whole = square(2.0 * self.half_size().length()).to_vec();
            walls
                .iter()
                .fold(whole, |outline, &(out, reach)| clipped(&outline, |at| at.dot(out) - reach))
        };
        let outline = match *self {
            Self::Sphere { radius, .. } if radius <= level.abs() => Vec::new(),
            Self::Sphere { radius, .. } => {
                let radius = (radius * radius - level * level).sqrt();
                if !is_loop {
                    return vec![disc(radius)];
                }
                square(radius).to_vec()
            }
            Self::Box { size, .. } => {
                let walls =
                    |k: usize| [1.0, -1.0].map(|side| (DVec3::AXES[k] * side, size[k] / 2.0));
                within(&[0, 1, 2].map(walls).concat())
            }
            Self::Cylinder { axis, radius, length, .. } => {
                let across = axis.cross(if is_loop { DVec3::Z } else { normal });
                if across.length() < 1e-9 {
                    return Vec::from_iter((level.abs() < length / 2.0).then(|| disc(radius)));
                }
                let (across, sides) = (across.normalize(), if is_loop { 2 } else { PRISM_SIDES });
                let side = |k: u32| {
                    let DVec3 { x, y, .. } = on_circle(f64::from(k) / f64::from(sides));
                    (across * x + axis.cross(across) * y, radius)
                };
                let ends = [(axis, length / 2.0), (-axis, length / 2.0)];
                within(&Vec::from_iter((0..sides).map(side).chain(ends)))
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

/// The faces of a box with three `sides`, or the edges of a rectangle with two.
fn flat_faces(sides: &[DVec3]) -> Vec<Face> {
    let (count, is_loop) = (sides.len(), sides.len() == 2);
    let face = |k: usize, sign: f64| {
        let edges =
            [sides[(k + 1) % count], if is_loop { DVec3::ZERO } else { sides[(k + 2) % count] }];
        let area = edges[0].length() * if is_loop { 1.0 } else { edges[1].length() };
        let corner = (sides[k] * sign - edges[0] - edges[1]) / 2.0;
        Face::Flat { corner, edges, area: sides[k].normalize() * sign * area }
    };
    (0..count).flat_map(|k| [face(k, 1.0), face(k, -1.0)]).collect()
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
