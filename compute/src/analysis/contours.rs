//! Equipotentials on a plane.
//!
//! Marching squares finds which curves there are and that they close. Their points are then moved
//! onto the true curve, and more are added where it bends, so a coarse grid gives smooth contours
//! and two that cross at a saddle meet there.

use glam::DVec3;
use rayon::prelude::*;

use super::grid::{Grid, Plane};
use super::map_sampler::MapSampler;
use crate::field::dormand_prince::{OdeState, Step, step_factor};
use crate::field::tracer::polyline;
use crate::field::{Accuracy, Field, Sample};

/// Corners sharper than this, in radians, get a new point on each side.
const SHARP: f64 = 0.12;
const REFINEMENTS: usize = 4;

/// One connected piece of an equipotential.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contour {
    /// In volts.
    pub potential: f64,
    /// A closed contour does not repeat its first point.
    pub points: Vec<DVec3>,
    /// An open one ends at the plane's edge.
    pub closed: bool,
}

/// The contours of a grid at each of `levels`.
pub fn equipotentials(sampler: &MapSampler, grid: &Grid, levels: &[f64]) -> Vec<Contour> {
    let mut levels = levels.to_vec();
    levels.sort_by(f64::total_cmp);
    let values = finite_potentials(grid);
    let cuts = cuts(&grid.plane, &values, &levels);
    let of_level = |(cuts, &level)| chain(cuts, level, &grid.plane, &values);
    let mut contours: Vec<Contour> =
        cuts.into_par_iter().zip(&levels).flat_map_iter(of_level).collect();

    let mut added: Vec<Vec<usize>> =
        contours.iter().map(|c| (0..c.points.len()).collect()).collect();
    project_to_levels(sampler, &grid.plane, &mut contours, &added, 1);
    for _ in 0..REFINEMENTS {
        added = contours.iter_mut().map(|contour| contour.split_bends(&grid.plane)).collect();
        project_to_levels(sampler, &grid.plane, &mut contours, &added, 3);
    }
    contours.retain(|contour| contour.points.len() >= if contour.closed { 3 } else { 2 });
    contours
}

/// The potentials, with a node that lies on a charge taking a neighbour's.
fn finite_potentials(grid: &Grid) -> Vec<f32> {
    let values = &grid.potential;
    let beside =
        |node: usize| if node.is_multiple_of(grid.plane.columns) { node + 1 } else { node - 1 };
    let filled = |node: usize| {
        let tries = [beside(node), node + grid.plane.columns];
        tries.into_iter().filter_map(|node| values.get(node).copied()).find(|v| v.is_finite())
    };
    let value = |(node, &value): (usize, &f32)| {
        if value.is_finite() { value } else { filled(node).unwrap_or(0.0) }
    };
    values.iter().enumerate().map(value).collect()
}

/// An edge of the grid: twice its first node, plus one if it runs to the next row.
type Edge = usize;

/// For each level, the edges at which it enters and leaves each cell, with the high side on its left.
fn cuts(plane: &Plane, values: &[f32], levels: &[f64]) -> Vec<Vec<(Edge, Edge)>> {
    // A node is mostly in the band of the one before it.
    let mut band = 0;
    let passed = |&value: &f32| {
        let is_passed = |level: &f64| *level <= f64::from(value);
        if levels.get(band).is_some_and(is_passed) || !levels[..band].last().is_none_or(is_passed) {
            band = levels.partition_point(is_passed);
        }
        band
    };
    let bands: Vec<usize> = values.iter().map(passed).collect();
    let (mut cuts, columns) = (vec![Vec::new(); levels.len()], plane.columns);
    for row in 1..plane.rows {
        for first in (row - 1) * columns..(row * columns).saturating_sub(1) {
            let corners = [first, first + 1, first + columns + 1, first + columns];
            let edges = [2 * first, 2 * first + 3, 2 * (first + columns), 2 * first + 1];
            let [a, b, c, d] = corners.map(|node| bands[node]);
            for level in a.min(b).min(c).min(d)..a.max(b).max(c).max(d) {
                let high = |corner: usize| bands[corners[corner % 4]] > level;
                let middle = corners.iter().map(|&node| f64::from(values[node])).sum::<f64>() / 4.0;
                // In a saddle cell, cut off the corners that the middle does not side with.
                let stride = if middle >= levels[level] { 1 } else { 3 };
                for entry in (0..4).filter(|&side| high(side) && !high(side + 1)) {
                    let mut sides = (1..4).map(|k| (entry + k * stride) % 4);
                    let exit = sides.find(|&side| !high(side) && high(side + 1));
                    cuts[level].extend(exit.map(|exit| (edges[entry], edges[exit])));
                }
            }
        }
    }
    cuts
}

/// Joins one level's cuts end to end.
fn chain(mut cuts: Vec<(Edge, Edge)>, level: f64, plane: &Plane, values: &[f32]) -> Vec<Contour> {
    cuts.sort_unstable();
    let next = |cut: &(Edge, Edge)| cuts.binary_search_by_key(&cut.1, |cut| cut.0).ok();
    let next: Vec<Option<usize>> = cuts.iter().map(next).collect();
    let mut follows = vec![false; cuts.len()];
    next.iter().flatten().for_each(|&cut| follows[cut] = true);
    let crossing = |edge: Edge| {
        let (from, to) = (edge / 2, edge / 2 + if edge % 2 == 1 { plane.columns } else { 1 });
        let [start, end] = [from, to].map(|node| f64::from(values[node]));
        plane.node(from).lerp(plane.node(to), (level - start) / (end - start))
    };
    let (mut used, mut contours) = (vec![false; cuts.len()], Vec::new());
    // Open contours go first, from their beginnings. What is left is closed.
    for first in (0..cuts.len()).filter(|&cut| !follows[cut]).chain(0..cuts.len()) {
        if used[first] {
            continue;
        }
        let closed = follows[first];
        let mut points = if closed { Vec::new() } else { vec![crossing(cuts[first].0)] };
        let mut current = Some(first);
        while let Some(cut) = current.filter(|&cut| !used[cut]) {
            used[cut] = true;
            points.push(crossing(cuts[cut].1));
            current = next[cut];
        }
        points.dedup_by(|a, b| a.distance(*b) < 0.02 * plane.cell_size());
        contours.push(Contour { potential: level, points, closed });
    }
    contours
}

impl Contour {
    /// Adds the middle of each side that has a sharp corner, and returns the new points' indices.
    fn split_bends(&mut self, plane: &Plane) -> Vec<usize> {
        let old = std::mem::take(&mut self.points);
        let sides = if self.closed { old.len() } else { old.len().saturating_sub(1) };
        let side = |k: usize| old[(k + 1) % old.len()] - old[k % old.len()];
        let is_sharp = |corner: usize| {
            let (before, after) = (side(corner + old.len() - 1), side(corner));
            let min_dot = SHARP.cos() * (before.length_squared() * after.length_squared()).sqrt();
            (self.closed || (1..sides).contains(&corner)) && before.dot(after) < min_dot
        };
        let (mut points, mut added) = (Vec::with_capacity(old.len()), Vec::new());
        for (k, &point) in old.iter().enumerate() {
            points.push(point);
            let is_long = k < sides && side(k).length() > 0.15 * plane.cell_size();
            if is_long && (is_sharp(k) || is_sharp(k + 1)) {
                added.push(points.len());
                points.push(point + side(k) / 2.0);
            }
        }
        self.points = points;
        added
    }
}

/// Moves the chosen points onto their levels by Newton's method.
fn project_to_levels(
    sampler: &MapSampler,
    plane: &Plane,
    contours: &mut [Contour],
    chosen: &[Vec<usize>],
    rounds: usize,
) {
    let indices =
        || chosen.iter().enumerate().flat_map(|(c, points)| points.iter().map(move |&p| (c, p)));
    let (normal, longest) = (plane.normal(), 0.6 * plane.cell_size());
    for _ in 0..rounds {
        let points: Vec<DVec3> = indices().map(|(c, p)| contours[c].points[p]).collect();
        for ((c, p), sample) in indices().zip(sampler.sample(points.len(), &|k| points[k])) {
            let contour = &mut contours[c];
            let step = sample
                .map(|sample| towards_level(sampler.field, sample, contour.potential, normal));
            contour.points[p] += step.filter(|step| step.length() < longest).unwrap_or_default();
        }
    }
}

fn towards_level(field: &Field, sample: Sample, level: f64, normal: DVec3) -> DVec3 {
    let downhill =
        sample.field.reject_from_normalized(normal) * field.scene().units.length.metres();
    downhill * ((sample.potential - level) / downhill.length_squared())
}

/// The equipotential through a point of a plane, followed until it closes or is far from the plane's
/// nodes. It needs no grid, so it may be of any size.
pub fn equipotential_through(field: &Field, plane: &Plane, point: DVec3) -> Option<Contour> {
    let mut contour = walk(field, plane, point, 1.0)?;
    if !contour.closed {
        let backwards = walk(field, plane, point, -1.0)?.points;
        contour.points.splice(..0, backwards.into_iter().skip(1).rev());
    }
    Some(contour)
}

/// Integrates at right angles to the field, in one sense, until the curve closes or leaves.
fn walk(field: &Field, plane: &Plane, start: DVec3, sense: f64) -> Option<Contour> {
    let potential = field.sampler(Accuracy::Interpolated).at(start)?.potential;
    let normal = plane.normal() * sense;
    let heading =
        |[at]: [DVec3; 1]| Some([field.electric_field(at)?.cross(normal).try_normalize()?]);
    let diagonal = plane.node((plane.columns * plane.rows).max(1) - 1) - plane.origin;
    let bounds = 4.0 * diagonal.length() + start.distance(plane.origin);
    let clearance = |at| field.clearance(at).unwrap_or(bounds).min(bounds);
    let mut ode = OdeState { value: [start], rate: heading([start])? };
    let (first_tangent, mut step) = (ode.rate[0], clearance(start) / 10.0);
    let mut knots = vec![ode];
    for _ in 0..5000 {
        let from = ode.value[0];
        // The start lies within a step, straight ahead.
        let to_start = start - from;
        if knots.len() > 3 && to_start.length() <= step && ode.rate[0].dot(first_tangent) > 0.9 {
            let alignment =
                to_start.normalize_or(first_tangent).dot((ode.rate[0] + first_tangent).normalize());
            if alignment > 0.999 {
                knots.push(knots[0]);
                let mut points = polyline(&knots);
                points.pop();
                return Some(Contour { potential, points, closed: true });
            }
        }
        if from.distance(start) > bounds || step < 1e-9 * clearance(from) {
            break;
        }
        let Some(Step { next, error: [error] }) = ode.advance(step, heading) else { break };
        let error = error / (1e-8 * step.max(clearance(from) / 100.0));
        if error <= 1.0 {
            ode = next;
            knots.push(next);
        }
        step = (step * step_factor(error))
            .min(0.2 * clearance(ode.value[0]).max(plane.cell_size() / 100.0));
    }
    Some(Contour { potential, points: polyline(&knots), closed: false })
}
