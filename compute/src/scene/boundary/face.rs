//! A bounded part of a surface, as one shape has it before anything trims it.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::chart::Chart;
use super::curve::{Curve, GENERIC};
use super::patch::Side;
use super::surface::{Axes, Generator, Segment, Surface};
use crate::scene::bvh::overlaps;
use crate::scene::frame::Extent;
use crate::scene::geometry::encloses;

#[derive(Clone, Debug)]
pub enum Outline {
    /// Loops in the chart's plane, with the face on their left.
    Loops(Vec<Segment>),
    /// The chart's meridian, swept from 0 to this angle.
    Swept(f64),
}

#[derive(Clone, Debug)]
pub struct Face {
    /// Its normal points out of the shape.
    pub surface: Surface,
    pub chart: Chart,
    pub outline: Outline,
    /// For each segment of the loops, or for u = 0, the last u, v = 0 and v = 1.
    pub sides: Vec<Side>,
    pub extent: Extent,
}

/// An edge of a face, which lies to its left.
pub struct Edge {
    pub curve: Curve,
    /// A surface through the edge, perpendicular to the face.
    pub limit: Surface,
    pub side: Side,
}

/// The box whose reach along each unit vector is given, from an origin.
fn supported(origin: DVec3, support: impl Fn(DVec3) -> f64) -> Extent {
    let reach = |sign: f64| DVec3::from_array(DVec3::AXES.map(|axis| support(axis * sign)));
    Extent { min: origin - reach(-1.0), max: origin + reach(1.0) }
}

impl Face {
    pub fn flat(axes: Axes, loops: Vec<Segment>, sides: Vec<Side>) -> Self {
        let extent = if loops.iter().all(|segment| segment.turn == 0.0) {
            Extent::of(loops.iter().map(|segment| axes.point(segment.from.extend(0.0))))
        } else {
            supported(axes.origin, |along| {
                let (along, length) = axes.components(along).truncate().normalize_and_length();
                length * loops.iter().map(|it| it.support(along)).fold(f64::MIN, f64::max)
            })
        };
        let (surface, chart) = (Surface::plane(axes), Chart::flat(axes));
        Self { surface, chart, outline: Outline::Loops(loops), sides, extent }
    }

    pub fn swept(axes: Axes, meridian: Segment, angle: f64, sides: [Side; 4]) -> Self {
        let surface = Surface::revolved(axes, Generator::of(&meridian));
        let extent = supported(axes.origin, |along| {
            let along = axes.components(along);
            meridian.support(DVec2::new(along.truncate().length(), along.z))
        });
        let chart = Chart { middle: angle / 2.0, ..Chart::round(axes, meridian) };
        let mut face =
            Self { surface, chart, outline: Outline::Swept(angle), sides: sides.to_vec(), extent };
        if angle < TAU {
            face.extent = face
                .edges()
                .iter()
                .map(|edge| edge.curve.extent())
                .fold(Extent::EMPTY, Extent::union);
        }
        face
    }

    /// The diagonal of its box.
    pub fn size(&self) -> f64 {
        self.extent.min.distance(self.extent.max)
    }

    /// Some point of it, which may be on an edge.
    pub fn any_point(&self) -> DVec3 {
        self.chart.point(match &self.outline {
            Outline::Loops(loops) => loops[0].point(GENERIC),
            Outline::Swept(angle) => DVec2::new(angle * GENERIC, GENERIC),
        })
    }

    /// The points at which it meets its axis.
    pub fn poles(&self) -> impl Iterator<Item = DVec3> {
        let ends = self.chart.meridian.into_iter().flat_map(|it| [it.from, it.to]);
        ends.filter(|end| end.x == 0.0).map(|end| self.chart.axes.point(DVec3::Z * end.y))
    }

    pub fn edges(&self) -> Vec<Edge> {
        self.edges_among(|_| true)
    }

    /// Leaving out some that are far from a box, as a mesh's face may have thousands.
    pub fn edges_near(&self, extent: &Extent, margin: f64) -> Vec<Edge> {
        self.edges_among(|other| overlaps(extent, other, margin))
    }

    fn edges_among(&self, is_wanted: impl Fn(&Extent) -> bool) -> Vec<Edge> {
        let axes = self.chart.axes;
        let (angle, meridian) = match (&self.outline, self.chart.meridian) {
            (Outline::Swept(angle), Some(meridian)) => (*angle, meridian),
            (Outline::Swept(_), None) => return Vec::new(),
            (Outline::Loops(loops), _) => {
                let is_near = |(it, _): &(&Segment, &Side)| {
                    it.turn != 0.0
                        || is_wanted(&Extent::of(
                            [it.from, it.to].map(|end| axes.point(end.extend(0.0))),
                        ))
                };
                let edge = |(segment, &side): (&Segment, &Side)| Edge {
                    curve: Curve::segment(&axes, segment),
                    limit: extruded(axes, segment),
                    side,
                };
                return loops.iter().zip(&self.sides).filter(is_near).map(edge).collect();
            }
        };
        let mut edges = Vec::new();
        for (end, side) in [(0.0, self.sides[2]), (1.0, self.sides[3])] {
            let at = meridian.point(end);
            if at.x > 0.0 {
                let centre = axes.moved(DVec3::Z * at.y);
                let curve = match end {
                    0.0 => Curve::circle(centre, at.x).part(0.0, angle),
                    _ => Curve::circle(centre.inverted(), at.x).part(-angle, 0.0),
                };
                let limit =
                    Surface::revolved(axes, Generator::Line { at, normal: meridian.tangent(end) });
                edges.push(Edge { curve, limit, side });
            }
        }
        if angle < TAU {
            for (at, segment, side) in
                [(0.0, meridian.reversed(), self.sides[0]), (angle, meridian, self.sides[1])]
            {
                let plane =
                    Axes::about(axes.origin, axes.radial(at).cross(axes.z), axes.radial(at));
                edges.push(Edge {
                    curve: Curve::segment(&plane, &segment),
                    limit: Surface::plane(plane),
                    side,
                });
            }
        }
        edges
    }

    /// Whether a point of its surface is within its edges, or within a margin of them.
    pub fn covers(&self, at: DVec3, margin: f64) -> bool {
        let place = self.chart.coordinates(at);
        match &self.outline {
            Outline::Loops(loops) => {
                let is_near = |it: &Segment| {
                    let (chord, offset) = (it.to - it.from, place - it.from);
                    let is_far = it.turn == 0.0
                        && chord.perp_dot(offset).powi(2)
                            > margin * margin * chord.length_squared();
                    !is_far && it.point(it.nearest(place)).distance(place) <= margin
                };
                encloses(loops, place) || (margin > 0.0 && loops.iter().any(is_near))
            }
            Outline::Swept(angle) => {
                let beyond =
                    (-place).max(place - DVec2::new(*angle, 1.0)) * self.chart.scale(place);
                beyond.y <= margin && (*angle >= TAU || beyond.x <= margin)
            }
        }
    }

    /// Whether a point lies on it.
    pub fn holds(&self, at: DVec3, tolerance: f64) -> bool {
        self.surface.distance(at).abs() <= tolerance && self.covers(at, tolerance)
    }

    /// The parameters at which a curve meets it or, if it lies on its surface, meets its edges.
    pub fn cuts(&self, curve: &Curve, tolerance: f64) -> Vec<f64> {
        if curve.lies_on(&self.surface, tolerance) {
            return self.exits(curve, tolerance);
        }
        let mut found = curve.crossings(&self.surface, tolerance);
        found.retain(|along| self.covers(curve.at(*along), 2.0 * tolerance));
        found
    }

    /// The parameters at which a curve on its surface meets its edges.
    pub fn exits(&self, curve: &Curve, tolerance: f64) -> Vec<f64> {
        // A meridian of a pointed surface leaves it at the tip.
        let tips =
            self.poles().filter(|_| !self.surface.is_plane() && self.surface.sphere().is_none());
        let mut found: Vec<_> = tips.filter_map(|tip| curve.passes(tip, 4.0 * tolerance)).collect();
        for edge in self
            .edges_near(&curve.extent(), 4.0 * tolerance)
            .iter()
            .filter(|edge| !curve.lies_on(&edge.limit, tolerance))
        {
            let is_on_edge =
                |along: &f64| edge.curve.passes(curve.at(*along), 4.0 * tolerance).is_some();
            found.extend(curve.crossings(&edge.limit, tolerance).into_iter().filter(is_on_edge));
        }
        found
    }
}

/// The surface that a segment in the xy plane sweeps along z.
fn extruded(axes: Axes, segment: &Segment) -> Surface {
    match Generator::of(segment) {
        Generator::Line { at, normal } => Surface::plane(Axes::about(
            axes.point(at.extend(0.0)),
            axes.vector(normal.extend(0.0)),
            axes.z,
        )),
        Generator::Circle { centre, radius, .. } => {
            let wall = Generator::Line { at: DVec2::X * radius, normal: DVec2::X };
            Surface::revolved(axes.moved(centre.extend(0.0)), wall)
        }
    }
}
