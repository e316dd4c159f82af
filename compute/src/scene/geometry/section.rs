//! Where the plane z = 0 cuts a body.

use std::f64::consts::TAU;

use glam::{DMat3, DVec2, DVec3};

use super::placed_solid::PlacedSolid;
use super::planar;
use super::primitive::Primitive;
use super::revolved::Curve;
use crate::scene::body::{Side, sides};

/// The sides of the polygon that stands for a circle.
const CIRCLE_SIDES: u32 = 192;

fn circle_directions(count: u32) -> impl Iterator<Item = DVec2> {
    (0..count).map(move |k| DVec2::from_angle(TAU * f64::from(k) / f64::from(count)))
}

impl PlacedSolid {
    /// Closed loops round the cross-section at z = 0, each with the body on its left. There are
    /// none if the body misses that plane, or is a plane itself.
    pub fn outlines(&self) -> Vec<Vec<DVec3>> {
        let lifted = |corners: Vec<DVec2>| corners.iter().map(|at| at.extend(0.0)).collect();
        self.loops(CIRCLE_SIDES).into_iter().map(lifted).collect()
    }

    pub(super) fn loops(&self, per_circle: u32) -> Vec<Vec<DVec2>> {
        if self.is_plane() {
            return Vec::new();
        }
        let loops = self.uncut_loops(per_circle, (DVec2::ZERO, 0.0));
        if self.cuts.is_empty() { loops } else { self.cut_loops(loops, per_circle) }
    }

    /// A plane's is drawn within a square of this middle and half side.
    pub(super) fn uncut_loops(
        &self,
        per_circle: u32,
        (middle, half): (DVec2, f64),
    ) -> Vec<Vec<DVec2>> {
        let mut loops = self.section_of(&self.outer, per_circle);
        match (&self.outer, &self.inner) {
            (Primitive::HalfSpace, _) => {
                let up = self.rotation.y_axis;
                loops.push(clip(&square(middle, half), up.truncate(), up.dot(self.centre)));
            }
            (_, Some(Primitive::Cylinder { radius, .. }))
                if self.rotation.z_axis.z.abs() < 1e-9 =>
            {
                loops = self.walls_of_tube_in_plane(&loops.concat(), *radius);
            }
            (outer, Some(inner)) => {
                // A tube's bore is infinite, so it is cut to the tube's own length.
                let bore = match (inner, outer) {
                    (
                        &Primitive::Cylinder { radius, .. },
                        &Primitive::Cylinder { half_length, .. },
                    ) => &Primitive::Cylinder { radius, half_length },
                    _ => inner,
                };
                loops.push(self.section_of(bore, per_circle).concat().into_iter().rev().collect());
            }
            _ => {}
        }
        loops.retain(|corners| corners.len() >= 3);
        loops
    }

    /// Loops that suggest the body from any side: its sections across each of its own axes.
    pub fn wireframe(&self) -> Vec<Vec<DVec3>> {
        let (axes, own_middle) = match &self.outer {
            Primitive::Prism { .. } => (2..3, DVec3::ZERO),
            Primitive::Mesh { mesh, scale } => (0..3, mesh.extent().centre() * scale),
            Primitive::Revolved(round) => {
                let heights = [DVec2::Y, DVec2::NEG_Y].map(|up| planar::support(&round.sides, up));
                (0..3, DVec3::Y * (heights[0] - heights[1]) / 2.0)
            }
            _ => (0..3, DVec3::ZERO),
        };
        let middle = self.centre + self.rotation * own_middle;
        let across = |axis: usize| {
            let column = |step: usize| self.rotation.col((axis + step) % 3);
            let frame = DMat3::from_cols(column(1), column(2), column(0));
            let mut turned = self.clone();
            let turn = |solid: &mut Self| {
                solid.centre = frame.transpose_mul_vec3(solid.centre - middle);
                solid.rotation = frame.transpose() * solid.rotation;
            };
            turn(&mut turned);
            turned.cuts.iter_mut().for_each(turn);
            let placed = move |at: DVec3| middle + frame * at;
            turned.outlines().into_iter().map(move |it| it.into_iter().map(placed).collect())
        };
        axes.flat_map(across).collect()
    }

    fn walls_of_tube_in_plane(&self, outer: &[DVec2], bore: f64) -> Vec<Vec<DVec2>> {
        let half_gap = (bore * bore - self.centre.z * self.centre.z).sqrt();
        if half_gap.is_nan() {
            return vec![outer.to_vec()];
        }
        let across = self.rotation.z_axis.truncate().perp();
        let wall = |out: DVec2| clip(outer, -out, -out.dot(self.centre.truncate()) - half_gap);
        vec![wall(across), wall(-across)]
    }

    fn section_of(&self, primitive: &Primitive, per_circle: u32) -> Vec<Vec<DVec2>> {
        let (centre, directions) = (self.centre.truncate(), || circle_directions(per_circle));
        let circle = |radius: f64| directions().map(|out| centre + out * radius).collect();
        let is_upright = self.rotation.z_axis.z.abs() > 1.0 - 1e-12;
        let ends = |half: f64| [(DVec3::Z, half), (DVec3::NEG_Z, half)];
        // The plane, in the primitive's own axes.
        let (normal, level) = (self.rotation.row(2), -self.centre.z);
        match *primitive {
            Primitive::Sphere { radius } if radius > level.abs() => {
                vec![circle((radius * radius - level * level).sqrt())]
            }
            Primitive::Cylinder { radius, half_length } if is_upright => {
                (half_length > level.abs()).then(|| circle(radius)).into_iter().collect()
            }
            Primitive::Cylinder { radius, half_length } => {
                let round = directions().map(|out| (out.extend(0.0), radius));
                vec![self.convex_section(primitive, round.chain(ends(half_length)))]
            }
            Primitive::Box { half } => {
                let faces = DVec3::AXES.into_iter().zip(half.to_array());
                let faces = faces.flat_map(|(out, far)| [(out, far), (-out, far)]);
                vec![self.convex_section(primitive, faces)]
            }
            Primitive::Prism { ref sides, half_depth } => {
                let loops = prism_section(sides, half_depth, (normal, level), per_circle);
                loops.into_iter().map(|points| self.in_plane(points, true)).collect()
            }
            Primitive::Revolved(ref round) => {
                let loops = |Curve { points, is_closed }| {
                    let points = self.in_plane(points, is_closed);
                    let Some(half) = round.sheet.filter(|_| points.len() > 1) else {
                        return vec![points];
                    };
                    let [right, mut left] =
                        [half, -half].map(|by| planar::offset(&points, is_closed, by));
                    left.reverse();
                    if is_closed { vec![right, left] } else { vec![[right, left].concat()] }
                };
                round.section(normal, level, per_circle).into_iter().flat_map(loops).collect()
            }
            Primitive::Mesh { ref mesh, scale } => {
                let scaled = |points: Vec<DVec3>| points.into_iter().map(|at| at * scale).collect();
                let loops = mesh.section(normal, level / scale).into_iter();
                loops.map(|points| self.in_plane(scaled(points), true)).collect()
            }
            Primitive::Sphere { .. } | Primitive::HalfSpace => Vec::new(),
        }
    }

    /// Points of the plane from the primitive's own axes, with no repeats.
    fn in_plane(&self, own: Vec<DVec3>, is_closed: bool) -> Vec<DVec2> {
        let mut points: Vec<DVec2> =
            own.into_iter().map(|at| (self.rotation * at).truncate()).collect();
        let gap = 1e-11 * self.outer.half_size().truncate().max_element();
        points.dedup_by(|a, b| a.distance(*b) <= gap);
        if is_closed && points.len() > 1 && points[0].distance(points[points.len() - 1]) <= gap {
            points.pop();
        }
        points.into_iter().map(|at| at + self.centre.truncate()).collect()
    }

    /// The section of the solid that lies behind every face, given as a normal and a distance.
    fn convex_section(
        &self,
        primitive: &Primitive,
        faces: impl Iterator<Item = (DVec3, f64)>,
    ) -> Vec<DVec2> {
        let support = |axis| primitive.support(self.rotation.row(axis));
        let far = 2.0 * support(0).max(support(1));
        let mut corners = faces.fold(square(DVec2::ZERO, far), |corners, (out, distance)| {
            let out = self.rotation * out;
            clip(&corners, out.truncate(), distance + out.z * self.centre.z)
        });
        corners.dedup_by(|a, b| a.distance(*b) < 1e-12 * far);
        corners.into_iter().map(|corner| corner + self.centre.truncate()).collect()
    }
}

/// Where the plane `normal · point = level` cuts a prism. Only a cut can be tilted.
fn prism_section(
    sides: &[Side],
    half_depth: f64,
    (normal, level): (DVec3, f64),
    per_circle: u32,
) -> Vec<Vec<DVec3>> {
    let slope = normal.truncate();
    if normal.z.abs() < 1e-6 {
        let (origin, along) = (slope * level, slope.perp());
        let rectangle = |(from, to): (f64, f64)| {
            let corners = [(from, -1.0), (to, -1.0), (to, 1.0), (from, 1.0)];
            corners.map(|(t, end)| (origin + along * t).extend(end * half_depth)).into()
        };
        return planar::crossings(sides, origin, along).into_iter().map(rectangle).collect();
    }
    let (corners, reach): (Vec<DVec2>, f64) = (
        sides.iter().flat_map(|side| side.flattened(per_circle)).collect(),
        half_depth * normal.z.abs(),
    );
    let mut corners = clip(&clip(&corners, slope, level + reach), -slope, reach - level);
    if normal.z < 0.0 {
        corners.reverse();
    }
    vec![corners.into_iter().map(|at| at.extend((level - slope.dot(at)) / normal.z)).collect()]
}

fn square(middle: DVec2, half: f64) -> Vec<DVec2> {
    [(-half, -half), (half, -half), (half, half), (-half, half)]
        .map(|corner| middle + DVec2::from(corner))
        .into()
}

pub(super) fn within_square(corners: Vec<DVec2>, middle: DVec2, half: f64) -> Vec<DVec2> {
    let outwards = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y].into_iter();
    outwards.fold(corners, |corners, out| clip(&corners, out, out.dot(middle) + half))
}

/// The part of a polygon where `out · point ≤ limit` (Sutherland–Hodgman). If that falls into
/// pieces, they are joined along the limit by sides that enclose nothing.
fn clip(corners: &[DVec2], out: DVec2, limit: f64) -> Vec<DVec2> {
    let mut kept = Vec::new();
    for (a, b) in sides(corners) {
        let (past_a, past_b) = (out.dot(a) - limit, out.dot(b) - limit);
        if past_a <= 0.0 {
            kept.push(a);
        }
        if (past_a < 0.0 && past_b > 0.0) || (past_a > 0.0 && past_b < 0.0) {
            kept.push(a.lerp(b, past_a / (past_a - past_b)));
        }
    }
    kept
}
