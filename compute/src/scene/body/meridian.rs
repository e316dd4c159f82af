//! Every round shape as a profile turned about an axis.

use glam::{DMat3, DVec2, DVec3};

use super::profile::Profile;
use super::side::Side;
use super::solid::{Geometry, Solid};

/// The curve that sweeps out a round body's surface, with x the radius and y the height.
#[derive(Clone, Debug, PartialEq)]
pub struct Meridian {
    /// Takes axes in which the body is round about y to the body's own. Only a cylinder's differ.
    pub body_from_axis: DMat3,
    /// Each has the body on its left. None has zero length, and none lies along the axis.
    pub sides: Vec<Side>,
    /// Whether the sides are the body itself, with no inside.
    pub is_sheet: bool,
}

impl Solid {
    /// The profile of a sphere, cylinder, disc, torus, cone or revolved body, with its wall and
    /// without its cuts.
    pub fn meridian(&self) -> Option<Meridian> {
        let path = |points: &[(f64, f64)], is_open| {
            Profile { is_open, ..points.iter().copied().map(DVec2::from).collect() }.sides()
        };
        let ball = |radius: f64| Side::semicircle(DVec2::NEG_Y * radius, DVec2::Y * radius);
        let (mut body_from_axis, is_sheet) = (DMat3::IDENTITY, self.is_sheet());
        let mut sides = match self.geometry {
            Geometry::Sphere { radius } => {
                let cavity = self.wall.filter(|_| !is_sheet).map(|wall| ball(radius - wall));
                [ball(radius)].into_iter().chain(cavity.map(Side::reversed)).collect()
            }
            Geometry::Cylinder { radius, length } => {
                body_from_axis = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);
                let (bore, end) = (self.wall.map_or(0.0, |wall| radius - wall), length / 2.0);
                path(&[(bore, -end), (radius, -end), (radius, end), (bore, end)], is_sheet)
            }
            Geometry::Disc { radius } => path(&[(0.0, 0.0), (radius, 0.0)], true),
            Geometry::Torus { radius, tube_radius } => {
                let [inner, outer] = [-tube_radius, tube_radius].map(|by| DVec2::X * (radius + by));
                vec![Side::semicircle(inner, outer), Side::semicircle(outer, inner)]
            }
            Geometry::Cone { radius, top_radius, height } => {
                let end = height / 2.0;
                path(&[(0.0, -end), (radius, -end), (top_radius, end), (0.0, end)], false)
            }
            Geometry::Revolved { ref profile } => profile.sides(),
            _ => return None,
        };
        sides.retain(|side| side.from.x != 0.0 || side.to.x != 0.0 || side.turn != 0.0);
        Some(Meridian { body_from_axis, sides, is_sheet })
    }
}
