//! Covers the part of a face that has one interface with patches.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::chart::{Chart, quarters};
use super::curve::{Curve, GENERIC};
use super::face::{Face, Outline};
use super::patch::{Cell, Interface, Map, Patch, Side};
use super::polygon::polygon_patches;
use super::roots::spaced;
use super::surface::{Axes, Segment, Surface};
use super::sweep::{Rectangle, Sweep};

/// The least angle between a sphere's pole and a curve that does not follow its coordinate lines.
const POLE_CLEARANCE: f64 = 0.3;

/// A curve on a region's edge.
pub struct Limit {
    pub curve: Curve,
    /// Shared by the parts of one curve.
    pub source: usize,
    pub side: Side,
    /// Whether the region is to its left, and to its right.
    pub is_beside: [bool; 2],
}

pub struct Region<'a> {
    pub face: &'a Face,
    pub interface: Interface,
    pub limits: Vec<Limit>,
    /// Points at which other faces are tangent to it.
    pub touches: &'a [DVec3],
    pub tolerance: f64,
}

impl Region<'_> {
    /// `contains` tests a point of the face's surface. On failure it gives the place.
    pub fn patches(&self, contains: impl Fn(DVec3) -> bool) -> Result<Vec<Patch>, DVec3> {
        let (surface, mut patches) = (&self.face.surface, Vec::new());
        if self.touches.is_empty() {
            if let Some(radius) = surface.sphere().filter(|_| self.limits.is_empty()) {
                return Ok(self.sextants(radius));
            }
            if let Some(patches) = self.polygon() {
                return Ok(patches);
            }
        }
        for (cell, sides) in self.cells()? {
            let samples =
                [(GENERIC, 0.53), (0.13, 0.21), (0.88, 0.83)].map(|(s, t)| cell.point(s, t));
            let votes = samples.iter().filter(|at| contains(**at)).count();
            // Surfaces that are tangent count as coincident over this distance.
            let blur = 16.0 * (self.tolerance * self.face.size()).sqrt();
            let is_wide = || {
                cell.point(0.0, 0.5)
                    .distance(cell.point(1.0, 0.5))
                    .min(cell.point(0.5, 0.0).distance(cell.point(0.5, 1.0)))
                    > blur
            };
            if votes % 3 != 0 && is_wide() {
                return Err(samples[0]);
            }
            if votes >= 2 {
                patches.push(self.patch(cell, sides));
            }
        }
        Ok(patches)
    }

    fn patch(&self, cell: Cell, mut sides: [Side; 4]) -> Patch {
        for (bound, side) in cell.bounds.iter().zip(&mut sides[2..]) {
            if bound.ends.iter().all(|end| cell.chart.scale(*end).x <= self.tolerance)
                && cell.chart.meridian.is_some()
                && cell.axis == 0
            {
                *side = Side::Collapsed;
            }
        }
        for (end, side) in sides[..2].iter_mut().enumerate() {
            if cell.chart.meridian.is_some()
                && cell.axis == 1
                && cell.chart.scale(cell.bounds[0].ends[end]).x <= self.tolerance
            {
                *side = Side::Collapsed;
            }
        }
        let is_reversed = self.interface.is_reversed != (cell.axis == 1);
        Patch::new(Interface { is_reversed, ..self.interface }, Map::Cell(Arc::new(cell)), sides)
    }

    fn is_outward(&self) -> bool {
        self.face.chart.meridian.is_none_or(|meridian| meridian.turn > 0.0)
    }

    fn sextants(&self, radius: f64) -> Vec<Patch> {
        let Axes { origin, x, y, z } = self.face.surface.axes;
        let interface = Interface {
            is_reversed: self.interface.is_reversed == self.is_outward(),
            ..self.interface
        };
        let turned = [(x, y, z), (y, z, x), (z, x, y)].map(|(x, y, z)| Axes { origin, x, y, z });
        let all = turned.into_iter().flat_map(|axes| [axes, axes.inverted()]);
        all.map(|axes| Patch::new(interface, Map::Sextant(axes, radius), [Side::Smooth; 4]))
            .collect()
    }

    fn polygon(&self) -> Option<Vec<Patch>> {
        let edge = |Limit { curve, side, is_beside, .. }: &Limit| {
            let ends = is_beside.map(|is_beside| curve.point(if is_beside { 0.0 } else { 1.0 }));
            (curve.is_line() && is_beside[0] != is_beside[1]).then_some((ends, *side))
        };
        let edges = self
            .limits
            .iter()
            .map(edge)
            .collect::<Option<_>>()
            .filter(|_| self.face.surface.is_plane())?;
        let maps = polygon_patches(edges, &self.face.surface.axes, self.tolerance)?;
        Some(
            maps.into_iter()
                .map(|(corners, sides)| Patch::new(self.interface, Map::Bilinear(corners), sides))
                .collect(),
        )
    }

    /// Whether a curve is a parallel or a meridian of a plane or a sphere about an axis.
    fn follows(&self, curve: &Curve, axes: &Axes) -> bool {
        let points = [0.0, GENERIC, 0.8, 1.0].map(|fraction| curve.point(fraction));
        let (first, out) =
            (axes.meridional(points[1]), axes.local(points[1]).truncate().normalize_or_zero());
        points.iter().all(|at| axes.meridional(*at).distance(first) <= self.tolerance)
            || points
                .iter()
                .all(|at| out.perp_dot(axes.local(*at).truncate()).abs() <= self.tolerance)
    }

    /// Polar if every limit then follows a coordinate line, and otherwise square to the most limits.
    fn plane_chart(&self) -> Chart {
        let (own, curves) =
            (self.face.surface.axes, || self.limits.iter().map(|limit| &limit.curve));
        if let Some((centre, ..)) = curves().find_map(Curve::as_circle) {
            let axes = Axes { origin: self.face.surface.project(centre), ..own };
            if curves().all(|curve| self.follows(curve, &axes)) {
                let radius =
                    curves().map(|it| it.point(0.0).distance(axes.origin)).fold(0.0, f64::max);
                let radial = curves()
                    .find(|curve| curve.is_line())
                    .map(|curve| curve.point(GENERIC) - axes.origin);
                let axes = Axes::about(axes.origin, axes.z, radial.unwrap_or(axes.x));
                return Chart::round(axes, Segment::line(DVec2::X * radius, DVec2::ZERO));
            }
        }
        let chords: Vec<_> =
            curves().filter(|it| it.is_line()).map(|it| it.point(1.0) - it.point(0.0)).collect();
        let longest =
            chords.iter().copied().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let square_length = |axes: &Axes| {
            let sizes = chords.iter().map(|chord| axes.components(*chord).truncate().abs());
            sizes
                .filter(|size| size.min_element() <= self.tolerance)
                .map(DVec2::max_element)
                .sum::<f64>()
        };
        let turned = longest.map(|chord| Axes::about(own.origin, own.z, chord));
        Chart::flat(
            turned.filter(|axes| square_length(axes) > 1.001 * square_length(&own)).unwrap_or(own),
        )
    }

    /// About the axis that the most limits follow, among those whose poles the rest avoid.
    fn sphere_chart(&self, radius: f64) -> (Chart, f64) {
        let own = self.face.surface.axes;
        let circles =
            self.limits.iter().filter_map(|limit| Some(limit.curve.as_circle()?.1)).take(8);
        let touches = self.touches.iter().map(|at| (at - own.origin).normalize()).take(1);
        let spiral = (0..24).map(|k| {
            let height = (f64::from(k) + 0.5) / 24.0;
            own.radial(2.4 * f64::from(k)) * (1.0 - height * height).sqrt() + own.z * height
        });
        let mut best = (own, f64::MIN);
        for (index, axis) in
            touches.chain([own.z]).chain(circles).chain([own.x, own.y]).chain(spiral).enumerate()
        {
            let axes = Axes::about(own.origin, axis, own.x);
            let oblique: Vec<_> = self
                .limits
                .iter()
                .map(|it| &it.curve)
                .filter(|it| !self.follows(it, &axes))
                .collect();
            let points =
                oblique.iter().flat_map(|curve| curve.samples().map(|along| curve.at(along)));
            let clearance =
                points.map(|at| axes.meridional(at).x / radius).fold(POLE_CLEARANCE, f64::min);
            let score = if clearance < POLE_CLEARANCE {
                clearance - 1.0
            } else {
                1.0 / (1.0 + oblique.len() as f64)
            };
            if score > best.1 {
                best = (axes, score);
            }
            if best.1 == 1.0 || (best.1 > 0.0 && index >= 10) {
                break;
            }
        }
        if best.0.z == own.z {
            return (self.face.chart, TAU);
        }
        let meridian = Segment { from: DVec2::NEG_Y * radius, to: DVec2::Y * radius, turn: PI };
        (Chart::round(best.0, if self.is_outward() { meridian } else { meridian.reversed() }), TAU)
    }

    /// Cells that together hold the region, each either in it or out of it.
    fn cells(&self) -> Result<Vec<(Cell, [Side; 4])>, DVec3> {
        let (face, tolerance) = (self.face, self.tolerance);
        let (chart, angle) = match (face.surface.sphere(), &face.outline) {
            (Some(radius), _) => self.sphere_chart(radius),
            (_, Outline::Swept(angle)) if !face.surface.is_plane() => (face.chart, *angle),
            _ => (self.plane_chart(), TAU),
        };
        let divide = |sweep: &mut Sweep, curves: &[(Curve, &Limit)], tiles: &[Rectangle]| {
            let strokes = curves.iter().flat_map(|(curve, limit)| {
                sweep.strokes(curve, limit.source, limit.side, tolerance)
            });
            let (strokes, chart): (Vec<_>, _) = (strokes.collect(), sweep.chart);
            let off_axis = self.touches.iter().map(|at| chart.coordinates(*at));
            let corners: Vec<_> = off_axis
                .filter(|at| chart.meridian.is_none() || chart.scale(*at).x > tolerance)
                .collect();
            let whole = [Sweep::bounds(&strokes)];
            let tiles = if tiles.is_empty() { &whole } else { tiles };
            tiles.iter().try_for_each(|tile| {
                sweep.divide(*tile, &strokes, &corners, 0).map_err(|at| chart.point(at))
            })
        };
        let mut sweep =
            Sweep { chart, tolerance: DVec2::splat(4.0 * tolerance), cells: Vec::new() };
        let Some(meridian) = chart.meridian else {
            let curves: Vec<_> =
                self.limits.iter().map(|limit| (limit.curve.clone(), limit)).collect();
            return divide(&mut sweep, &curves, &[]).map(|()| sweep.cells);
        };
        sweep.tolerance /= DVec2::new(meridian.support(DVec2::X), meridian.length());
        let angles: Vec<_> = spaced(0.0, angle, quarters(angle)).collect();
        let fractions: Vec<_> = spaced(0.0, 1.0, quarters(meridian.turn)).collect();

        // Limits are split between the sectors, so that the angle is continuous along each part.
        let axes = chart.axes;
        let seams = angles[..if angle == TAU { 2 } else { angles.len() }].iter();
        let seams: Vec<_> = seams
            .map(|at| {
                Surface::plane(Axes::about(axes.origin, axes.radial(*at).cross(axes.z), axes.z))
            })
            .collect();
        let mut parts = Vec::new();
        for limit @ Limit { curve, .. } in &self.limits {
            let crossed = seams.iter().filter(|seam| !curve.lies_on(seam, tolerance));
            let cuts = crossed.flat_map(|seam| curve.crossings(seam, tolerance)).collect();
            parts.extend(curve.split(cuts, tolerance).into_iter().map(|part| (part, limit)));
        }
        for sector in angles.windows(2) {
            sweep.chart.middle = sector[0].midpoint(sector[1]);
            let reach = (sector[1] - sector[0]) / 2.0 + 1e-3;
            let is_within = |(curve, _): &&(Curve, &Limit)| {
                (sweep.chart.coordinates(curve.point(0.5)).x - sweep.chart.middle).abs() <= reach
            };
            let within: Vec<_> = parts.iter().filter(is_within).cloned().collect();
            let tiles: Vec<_> = fractions
                .windows(2)
                .map(|it| [0, 1].map(|k| DVec2::new(sector[k], it[k])))
                .collect();
            divide(&mut sweep, &within, &tiles)?;
        }
        Ok(sweep.cells)
    }
}
