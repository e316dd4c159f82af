//! A smooth, untrimmed piece of an interface.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::chart::Chart;
use super::curve::{Curve, Path};
use super::roots::{lerp, root};
use super::surface::Axes;
use crate::scene::source_id::SourceId;

/// What fills the space on one side of a patch. Numbers are indices among bodies of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Material {
    Medium,
    Dielectric(u32),
    Metal(u32),
}

/// What the surface does across a side of a patch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Smooth,
    /// The side is a single point.
    Collapsed,
    /// The free edge of a sheet.
    Rim,
    /// The normal turns by these radians, positive if the edge is convex seen from the front.
    Crease(f64),
    /// Three or more interfaces meet, or one meets the ground plane.
    Junction,
}

impl Side {
    /// Smooth, if the turn is only rounding error.
    pub(super) fn turning(turn: f64) -> Self {
        if turn.abs() < 1e-6 { Self::Smooth } else { Self::Crease(turn) }
    }

    /// As seen from the back.
    pub(super) fn reversed(self) -> Self {
        if let Self::Crease(turn) = self { Self::Crease(-turn) } else { self }
    }

    /// Whichever makes the field more singular.
    pub(super) fn sharper(self, other: Self) -> Self {
        let rank = |side| match side {
            Self::Smooth | Self::Collapsed => 0.0,
            Self::Crease(turn) => turn.max(-turn / 2.0),
            Self::Junction => 2.0 * PI,
            Self::Rim => 3.0 * PI,
        };
        if rank(other) > rank(self) { other } else { self }
    }
}

/// A line in a chart, or a curve along which one coordinate is monotonic.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub ends: [DVec2; 2],
    pub curve: Option<Curve>,
}

/// The region of a chart between two graphs over one of its coordinates.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub chart: Chart,
    pub axis: usize,
    pub bounds: [Graph; 2],
}

impl Cell {
    pub fn coordinates(&self, s: f64, t: f64) -> DVec2 {
        let Self { chart, axis, bounds } = self;
        // An ellipse's angle keeps the map far from the branch points of its height function.
        let by_angle = bounds.iter().enumerate().find_map(|(index, Graph { ends, curve })| {
            let curve = curve.as_ref().filter(|it| matches!(it.path, Path::Ellipse { .. }))?;
            let at = chart.place(curve, curve.parameter(s));
            Some((index, at, (at - ends[0])[*axis] / (ends[1] - ends[0])[*axis]))
        });
        let fraction = by_angle.map_or(s, |(.., fraction)| fraction);
        let on = |index: usize| match (&bounds[index], by_angle) {
            (_, Some((leader, at, _))) if leader == index => at,
            (Graph { ends, curve: None }, _) => ends[0].lerp(ends[1], fraction),
            (Graph { ends, curve: Some(curve) }, _) => {
                let value = lerp(ends[0][*axis], ends[1][*axis], fraction);
                chart.place(curve, chart.solve(curve, ends, *axis, value))
            }
        };
        on(0).lerp(on(1), t)
    }

    pub fn point(&self, s: f64, t: f64) -> DVec3 {
        self.chart.point(self.coordinates(s, t))
    }
}

/// A map from the unit square.
#[derive(Clone, Debug)]
pub(super) enum Map {
    /// Corners in order round it, from s = t = 0 along s.
    Bilinear([DVec3; 4]),
    /// The sixth of a sphere about z, by equal angles.
    Sextant(Axes, f64),
    Cell(Arc<Cell>),
    Curve(Curve),
}

impl Map {
    fn point(&self, s: f64, t: f64) -> DVec3 {
        match self {
            Self::Bilinear([a, b, c, d]) => a.lerp(*b, s).lerp(d.lerp(*c, s), t),
            Self::Sextant(axes, radius) => {
                let [x, y] = [s, t].map(|fraction| ((fraction - 0.5) * FRAC_PI_2).tan());
                axes.point(DVec3::new(x, y, 1.0).normalize() * *radius)
            }
            Self::Cell(cell) => cell.point(s, t),
            Self::Curve(curve @ Curve { path: Path::Marched(_), .. }) => {
                // Its own parameter has a kink at each node, so it goes by distance along its chord.
                let (start, chord) = (curve.point(0.0), curve.point(1.0) - curve.point(0.0));
                let miss =
                    |along| (curve.at(along) - start).dot(chord) / chord.length_squared() - s;
                curve.at(root(miss, (curve.from, -s), (curve.to, 1.0 - s))).with_z(0.0)
            }
            Self::Curve(curve) => curve.point(s).with_z(0.0),
        }
    }
}

/// What a part of a face separates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interface {
    pub body: SourceId,
    pub front: Material,
    pub back: Material,
    /// Whether the front is against the face's normal.
    pub is_reversed: bool,
}

/// A curved quadrilateral, or in `2d` a curve. ∂s × ∂t points to its front, as in `2d` does its
/// tangent turned clockwise.
#[derive(Clone, Debug)]
pub struct Patch {
    /// If this is a conductor, the patch is metal: a sheet, unless that metal is at its back.
    pub body: SourceId,
    pub front: Material,
    pub back: Material,
    /// At s = 0, s = 1, t = 0 and t = 1. In `2d` the last two are smooth.
    pub sides: [Side; 4],
    map: Map,
    is_reversed: bool,
}

impl Patch {
    /// The map and the order of the sides follow the face's normal.
    pub(super) fn new(interface: Interface, map: Map, mut sides: [Side; 4]) -> Self {
        let Interface { body, front, back, is_reversed } = interface;
        if is_reversed {
            sides.swap(0, 1);
        }
        Self { body, front, back, sides, map, is_reversed }
    }

    /// The same patch, facing the other way.
    pub(super) fn reversed(&self) -> Self {
        let [start, end, low, high] = self.sides.map(Side::reversed);
        let (front, back, sides) = (self.back, self.front, [end, start, low, high]);
        Self { front, back, sides, is_reversed: !self.is_reversed, ..self.clone() }
    }

    /// In scene coordinates, for s and t from 0 to 1. `2d` ignores t.
    pub fn point(&self, s: f64, t: f64) -> DVec3 {
        self.map.point(if self.is_reversed { 1.0 - s } else { s }, t)
    }
}
