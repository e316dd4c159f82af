//! Where the plane z = 0 cuts a body.

use std::f64::consts::TAU;

use glam::{DMat3, DVec2, DVec3};

use super::placed_solid::PlacedSolid;
use super::primitive::Primitive;
use crate::scene::body::sides;

/// The sides of the polygon that stands for a circle.
const CIRCLE_SIDES: u32 = 192;

fn circle_directions() -> impl Iterator<Item = DVec2> {
    (0..CIRCLE_SIDES).map(|k| DVec2::from_angle(TAU * f64::from(k) / f64::from(CIRCLE_SIDES)))
}

impl PlacedSolid {
    /// Closed loops round the cross-section at z = 0, each with the body on its left. There are
    /// none if the body misses that plane, or is the ground plane.
    pub fn outlines(&self) -> Vec<Vec<DVec3>> {
        let outer = self.section_of(&self.outer);
        let loops = match &self.inner {
            Some(Primitive::Cylinder { radius, .. }) if self.rotation.z_axis.z.abs() < 1e-9 => {
                self.walls_of_tube_in_plane(&outer, *radius)
            }
            Some(inner) => {
                // A tube's bore is infinite, so it is cut to the tube's own length.
                let bore = match (inner, &self.outer) {
                    (
                        &Primitive::Cylinder { radius, .. },
                        &Primitive::Cylinder { half_length, .. },
                    ) => &Primitive::Cylinder { radius, half_length },
                    _ => inner,
                };
                vec![outer, self.section_of(bore).into_iter().rev().collect()]
            }
            None => vec![outer],
        };
        let lifted = |corners: Vec<DVec2>| corners.iter().map(|at| at.extend(0.0)).collect();
        loops.into_iter().filter(|corners| corners.len() >= 3).map(lifted).collect()
    }

    /// Loops that suggest the body from any side: its sections across each of its own axes.
    pub fn wireframe(&self) -> Vec<Vec<DVec3>> {
        let is_prism = matches!(self.outer, Primitive::Prism { .. });
        let across = |axis: usize| {
            let column = |step: usize| DVec3::AXES[(axis + step) % 3];
            let own_from_cut = DMat3::from_cols(column(1), column(2), column(0));
            let rotated =
                Self { centre: DVec3::ZERO, rotation: own_from_cut.transpose(), ..self.clone() };
            let placed = move |at: DVec3| self.centre + self.rotation * (own_from_cut * at);
            rotated.outlines().into_iter().map(move |it| it.into_iter().map(placed).collect())
        };
        (if is_prism { 2..3 } else { 0..3 }).flat_map(across).collect()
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

    fn section_of(&self, primitive: &Primitive) -> Vec<DVec2> {
        let centre = self.centre.truncate();
        let circle = |radius: f64| circle_directions().map(|out| centre + out * radius).collect();
        let is_upright = self.rotation.z_axis.z.abs() > 1.0 - 1e-12;
        let ends = |half: f64| [(DVec3::Z, half), (DVec3::NEG_Z, half)];
        match *primitive {
            Primitive::Sphere { radius } if radius > self.centre.z.abs() => {
                circle((radius * radius - self.centre.z * self.centre.z).sqrt())
            }
            Primitive::Cylinder { radius, half_length } if is_upright => {
                if half_length > self.centre.z.abs() { circle(radius) } else { Vec::new() }
            }
            Primitive::Cylinder { radius, half_length } => {
                let round = circle_directions().map(|out| (out.extend(0.0), radius));
                self.convex_section(primitive, round.chain(ends(half_length)))
            }
            Primitive::Box { half } => {
                let faces = DVec3::AXES.into_iter().zip(half.to_array());
                let faces = faces.flat_map(|(out, far)| [(out, far), (-out, far)]);
                self.convex_section(primitive, faces)
            }
            Primitive::Prism { ref corners, half_depth } if half_depth > self.centre.z.abs() => {
                let placed =
                    |corner: &DVec2| centre + (self.rotation * corner.extend(0.0)).truncate();
                let mut corners: Vec<_> = corners.iter().map(placed).collect();
                if self.rotation.z_axis.z < 0.0 {
                    corners.reverse();
                }
                corners
            }
            _ => Vec::new(),
        }
    }

    /// The section of the solid that lies behind every face, given as a normal and a distance.
    fn convex_section(
        &self,
        primitive: &Primitive,
        faces: impl Iterator<Item = (DVec3, f64)>,
    ) -> Vec<DVec2> {
        let support = |axis| primitive.support(self.rotation.row(axis));
        let far = 2.0 * support(0).max(support(1));
        let square = [(-far, -far), (far, -far), (far, far), (-far, far)].map(DVec2::from);
        let mut corners = faces.fold(square.to_vec(), |corners, (out, distance)| {
            let out = self.rotation * out;
            clip(&corners, out.truncate(), distance + out.z * self.centre.z)
        });
        corners.dedup_by(|a, b| a.distance(*b) < 1e-12 * far);
        corners.into_iter().map(|corner| corner + self.centre.truncate()).collect()
    }
}

/// The part of a convex polygon where `out · point ≤ limit` (Sutherland–Hodgman).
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
