//! A curved quadrilateral, or in `2d` a curve, as a polynomial in local coordinates.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};

use super::legendre;
use super::polynomial::Polynomial;
use crate::scene::boundary::Material;
use crate::scene::{Extent, SourceId};

/// A panel's shape and what lies on either side. Its parameters run over [−1, 1].
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub body: SourceId,
    /// The material that the normal points into.
    pub front: Material,
    pub back: Material,
    pub position: Polynomial<DVec3>,
    pub is_curve: bool,
    /// A sphere and a box that hold it.
    pub centre: DVec3,
    pub radius: f64,
    pub extent: Extent,
    /// The largest derivative of the position by each parameter.
    pub speed: DVec2,
    /// Its greatest length along each parameter.
    pub length: DVec2,
    /// A right angle over the least angle between its coordinate lines.
    pub skew: f64,
}

/// The point of a panel that is nearest to a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foot {
    pub uv: DVec2,
    pub at: DVec3,
    pub distance: f64,
}

/// A quadrature node on a panel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfaceNode {
    pub uv: DVec2,
    pub at: DVec3,
    pub normal: DVec3,
    /// The area for each unit of the parameters' area.
    pub jacobian: f64,
    /// In the parameters' area.
    pub weight: f64,
}

/// The cross product of a surface's two tangents, or a curve's tangent turned clockwise.
pub(super) fn area_vector(position: &Polynomial<DVec3>, is_curve: bool, uv: DVec2) -> DVec3 {
    let [_, along_s, along_t] = position.with_slopes(uv);
    along_s.cross(if is_curve { DVec3::Z } else { along_t })
}

impl Panel {
    pub fn new(
        body: SourceId,
        [front, back]: [Material; 2],
        position: Polynomial<DVec3>,
        is_curve: bool,
    ) -> Self {
        const MARKS: [f64; 5] = [-1.0, -0.5, 0.0, 0.5, 1.0];
        let across: &[f64] = if is_curve { &[0.0] } else { &MARKS };
        let row = |&t: &f64| MARKS.map(|s| position.with_slopes(DVec2::new(s, t)));
        let grid: Vec<[[DVec3; 3]; 5]> = across.iter().map(row).collect();
        let (mut speed, mut length, mut cosine, mut sag) = (DVec2::ZERO, DVec2::ZERO, 0.0, 0.0);
        for (j, row) in grid.iter().enumerate() {
            let step = |i: usize| row[i][0].distance(row[i + 1][0]);
            length.x = length.x.max((0..4).map(step).sum());
            for (i, &[at, along_s, along_t]) in row.iter().enumerate() {
                speed = speed.max(DVec2::new(along_s.length(), along_t.length()));
                if (1..4).contains(&i) && (1..4).contains(&j) {
                    let here = along_s.normalize_or_zero().dot(along_t.normalize_or_zero());
                    cosine = here.abs().max(cosine);
                }
                // How far the surface may bulge between two marks.
                let bulge = |next: DVec3, tangent: DVec3| {
                    let chord = (next - at).normalize_or_zero();
                    tangent.reject_from_normalized(chord).length() / 4.0
                };
                let of_s = row.get(i + 1).map_or(0.0, |next| bulge(next[0], along_s));
                let of_t = grid.get(j + 1).map_or(0.0, |next| bulge(next[i][0], along_t));
                sag = (of_s + of_t).max(sag);
            }
        }
        for i in 0..5 {
            let steps = grid.windows(2).map(|pair| pair[0][i][0].distance(pair[1][i][0]));
            length.y = length.y.max(steps.sum());
        }
        let points = || grid.as_flattened().iter().map(|mark| mark[0]);
        let Extent { min, max } = Extent::of(points());
        let (centre, margin) = (min.midpoint(max), DVec3::splat(sag));
        let margin = if is_curve { margin.with_z(0.0) } else { margin };
        Self {
            body,
            front,
            back,
            is_curve,
            centre,
            radius: points().map(|at| at.distance(centre)).fold(0.0, f64::max) + sag,
            extent: Extent { min: min - margin, max: max + margin },
            speed,
            length,
            skew: (FRAC_PI_2 / f64::acos(cosine.min(1.0))).min(3.0),
            position,
        }
    }

    /// The index of the conductor whose surface it is.
    pub fn conductor(&self) -> Option<usize> {
        if let SourceId::Conductor(index) = self.body { Some(index as usize) } else { None }
    }

    /// Whether it is metal with a field on both sides.
    pub fn is_sheet(&self) -> bool {
        self.conductor().is_some() && !matches!(self.back, Material::Metal(_))
    }

    pub fn node(&self, uv: DVec2, weight: f64) -> SurfaceNode {
        let [at, along_s, along_t] = self.position.with_slopes(uv);
        let area = along_s.cross(if self.is_curve { DVec3::Z } else { along_t });
        let jacobian = area.length();
        SurfaceNode { uv, at, normal: area / jacobian, jacobian, weight }
    }

    /// The tensor Gauss rule with this many nodes along each parameter, with s running fastest.
    pub fn nodes(&self, [along_s, along_t]: [usize; 2]) -> impl Iterator<Item = SurfaceNode> {
        let across = if self.is_curve { &[[0.0, 1.0]] } else { legendre::gauss(along_t) };
        across.iter().flat_map(move |&[t, of_row]| {
            let node = move |&[s, weight]: &[f64; 2]| self.node(DVec2::new(s, t), weight * of_row);
            legendre::gauss(along_s).iter().map(node)
        })
    }

    /// The node at parameters that are kept off the sides, where a graded panel has no tangent.
    pub fn node_within(&self, uv: DVec2) -> SurfaceNode {
        const INSIDE: DVec2 = DVec2::splat(1.0 - 1e-4);
        self.node(uv.clamp(-INSIDE, INSIDE), 0.0)
    }

    /// Descends from `start` to the nearest point, by damped Gauss–Newton steps. It stops when a
    /// step is shorter than `accuracy` times the distance.
    pub fn foot(&self, target: DVec3, start: DVec2, accuracy: f64) -> Foot {
        let (mut uv, mut here) = (start, self.position.with_slopes(start));
        for _ in 0..40 {
            let (offset, mut step) = (target - here[0], gauss_newton_step(target, uv, here));
            let moved = (0..6).find_map(|_| {
                let next = (uv + step).clamp(DVec2::NEG_ONE, DVec2::ONE);
                step /= 3.0;
                let there = self.position.with_slopes(next);
                (target.distance_squared(there[0]) <= offset.length_squared())
                    .then_some((next, there))
            });
            let Some((next, there)) = moved else { break };
            let progress = there[0].distance(here[0]);
            (uv, here) = (next, there);
            if progress <= (accuracy * target.distance(here[0])).max(1e-15) {
                break;
            }
        }
        Foot { uv, at: here[0], distance: target.distance(here[0]) }
    }
}

/// A parameter that would leave the panel is held at its side.
fn gauss_newton_step(target: DVec3, uv: DVec2, [at, along_s, along_t]: [DVec3; 3]) -> DVec2 {
    let slope = DVec2::new((target - at).dot(along_s), (target - at).dot(along_t));
    let squares = DVec2::new(along_s.length_squared(), along_t.length_squared()) + 1e-200;
    let (mixed, apart) = (along_s.dot(along_t), slope / squares);
    let determinant = squares.x * squares.y - mixed * mixed;
    let together =
        DVec2::new(squares.y * slope.x - mixed * slope.y, squares.x * slope.y - mixed * slope.x)
            / determinant;
    let is_held = |axis: usize| uv[axis].abs() == 1.0 && together[axis] * uv[axis] > 0.0;
    let is_free = together.is_finite() && !is_held(0) && !is_held(1);
    // A step stops just short of a side at first, since a graded panel has no slope to leave it by.
    let room = |end: f64| {
        DVec2::select((end - uv).abs().cmpgt(DVec2::splat(1e-3)), (end - uv) * 0.9, end - uv)
    };
    if is_free { together } else { apart }.clamp(room(-1.0), room(1.0))
}
