//! Generates a scene's graded rectilinear grid from a sizing function on each axis.
//!
//! Each body, edge and nearby charge constrains the step over a range of each axis, and the step
//! grows linearly away from every constraint. Past a margin the steps grow geometrically.

use glam::DVec3;
use rayon::prelude::*;

use super::domain::Domain;
use super::grid::{Axis, Grid, locate};
use crate::scene::Scene;
use crate::scene::geometry::{PlacedSolid, Primitive};

/// How far past the bodies the spacing stays fine enough to read the field from, in local units.
pub(crate) const MARGIN: f64 = 1.2;
/// The ratio of one step to the last beyond the margin. Open space is then right to 1 part in 10⁴.
const OUTER_RATIO: f64 = 2.6;
/// How many of the charges nearest to a surface get finer spacing under them.
const MAX_REFINED_CHARGES: usize = 6;
/// The most corners of one outline that each get finer spacing.
const MAX_REFINED_CORNERS: usize = 16;

/// The tuning of one number of dimensions, at the default fineness.
struct Tuning {
    /// Steps across a round body.
    across: f64,
    /// How much longer each step is than the last, away from a constraint.
    growth: f64,
    /// The distance of the outer boundary, in local units.
    far: f64,
    max_nodes: f64,
}

const TUNING_2D: Tuning = Tuning { across: 160.0, growth: 0.04, far: 1000.0, max_nodes: 6e5 };
const TUNING_3D: Tuning = Tuning { across: 56.0, growth: 0.1, far: 6000.0, max_nodes: 3e6 };

/// A spacing that is wanted over a range of one axis.
#[derive(Clone, Copy)]
struct Constraint {
    from: f64,
    to: f64,
    step: f64,
}

/// A family of grids for one scene, alike but for their fineness.
pub(crate) struct Spacing {
    constraints: [Vec<Constraint>; 3],
    /// The planes of sheets that are square to each axis. A rim is placed far better by nodes that
    /// lie in its sheet than by edges that pass through it.
    sheets: [Vec<f64>; 3],
    /// The range of each axis that has steady growth.
    inner: [(f64, f64); 3],
    tuning: &'static Tuning,
    dimensions: usize,
    has_plane: bool,
    /// By how much every constraint is relaxed to keep the grid within its limit.
    coarsening: f64,
}

impl Spacing {
    pub fn new(scene: &Scene, domain: &Domain) -> Self {
        let (low, high) = (domain.extent.min - MARGIN, domain.extent.max + MARGIN);
        let start = |axis| if axis == 1 && domain.has_plane() { 0.0 } else { low[axis] };
        let mut spacing = Self {
            constraints: Default::default(),
            sheets: Default::default(),
            inner: [0, 1, 2].map(|axis| (start(axis), high[axis])),
            tuning: if domain.is_two_d { &TUNING_2D } else { &TUNING_3D },
            dimensions: domain.dimensions(),
            has_plane: domain.has_plane(),
            coarsening: 1.0,
        };
        let metals = domain.conductors.iter().filter(|solid| !solid.is_plane());
        metals.for_each(|solid| spacing.refine_body(solid, true));
        domain.interfaces().for_each(|solid| spacing.refine_body(solid, false));
        spacing.refine_gaps();
        spacing.refine_charges(scene, domain);
        for _ in 0..60 {
            if spacing.grid(1.0).len() as f64 <= spacing.tuning.max_nodes {
                break;
            }
            spacing.coarsening *= 1.1;
        }
        spacing
    }

    fn constrain(&mut self, axis: usize, from: f64, to: f64, step: f64) {
        self.constraints[axis].push(Constraint { from, to, step });
    }

    /// Metal may be thinner than a step, since the grid's edges find it wherever it crosses them.
    /// Anything else needs nodes inside it.
    fn refine_body(&mut self, solid: &PlacedSolid, is_metal: bool) {
        let (extent, across) = (solid.extent(), self.tuning.across);
        let mut sizes = (2.0 * solid.outer.half_size()).to_array();
        sizes.sort_by(f64::total_cmp);
        let longest = (extent.max - extent.min).max_element();
        let width = if self.dimensions == 2 { longest } else { sizes[1] };
        let thickest = if is_metal { f64::INFINITY } else { solid.thickness() / 5.0 };
        let is_round = matches!(solid.outer, Primitive::Sphere { .. });
        let at_edge = (width / (3.0 * across)).min(thickest);
        let corners = self.corners_of(solid);
        for axis in 0..self.dimensions {
            let (from, to, centre) = (extent.min[axis], extent.max[axis], solid.centre[axis]);
            let step = if let Some(own_axis) = facing_axis(solid, axis) {
                let inner = solid.inner.as_ref().map(|hollow| hollow.half_size()[own_axis]);
                let inner = inner.filter(|half| 2.0 * half < to - from);
                let inner = inner.into_iter().flat_map(|half| [centre - half, centre + half]);
                inner.chain([from, to]).for_each(|face| self.constrain(axis, face, face, at_edge));
                if is_metal && to - from < at_edge / 8.0 {
                    self.sheets[axis].push(centre);
                }
                (2.0 * (to - from) / across).max(at_edge)
            } else if is_round || !corners.is_empty() {
                corners.iter().for_each(|at| self.constrain(axis, at[axis], at[axis], at_edge));
                (width / across).min(thickest)
            } else {
                ((to - from).clamp(width, 8.0 * width) / (1.5 * across)).min(thickest)
            };
            self.constrain(axis, from, to, step);
        }
    }

    /// In 2D, a corner is a point, so it can be refined however the body is rotated.
    fn corners_of(&self, solid: &PlacedSolid) -> Vec<DVec3> {
        let corners = if self.dimensions == 2 { solid.outlines().concat() } else { Vec::new() };
        if corners.len() <= MAX_REFINED_CORNERS { corners } else { Vec::new() }
    }

    /// Puts a few steps between flat faces that are close, such as a capacitor's plates.
    fn refine_gaps(&mut self) {
        for constraints in &mut self.constraints {
            let faces: Vec<Constraint> =
                constraints.iter().filter(|face| face.from == face.to).copied().collect();
            for face in constraints.iter_mut().filter(|face| face.from == face.to) {
                let gaps = faces.iter().map(|other| (other.from - face.from).abs());
                let narrowest =
                    gaps.filter(|gap| *gap > face.step / 8.0).fold(f64::INFINITY, f64::min);
                face.step = face.step.min(narrowest / 4.0);
            }
        }
    }

    /// A charge induces a spot about as wide as its height above the surface.
    fn refine_charges(&mut self, scene: &Scene, domain: &Domain) {
        for solid in domain.surfaces() {
            let spots = scene.charges.par_iter().with_min_len(1 << 12).map(|charge| {
                let at = domain.local(charge.at);
                let nearest = solid.nearest(at);
                let foot = at - nearest.normal * nearest.distance;
                (charge.q.abs() / nearest.distance.powi(2), foot, nearest.distance.abs())
            });
            let radius = solid.extent().radius();
            let mut spots: Vec<_> = spots.filter(|spot| spot.0 > 0.0 && spot.2 < radius).collect();
            spots.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, foot, height) in spots.into_iter().take(MAX_REFINED_CHARGES) {
                let step = height.max(radius * 1e-4) * 3.5 / self.tuning.across;
                (0..self.dimensions)
                    .for_each(|d| self.constrain(d, foot[d] - height, foot[d] + height, step));
            }
        }
    }

    /// The grid whose steps are `1 / fineness` times the default.
    pub fn grid(&self, fineness: f64) -> Grid {
        let axis = |axis| {
            if axis < self.dimensions {
                Axis::through(self.nodes(axis, fineness))
            } else {
                Axis::single()
            }
        };
        Grid { axes: [0, 1, 2].map(axis) }
    }

    fn nodes(&self, axis: usize, fineness: f64) -> Vec<f64> {
        let growth = self.tuning.growth * self.coarsening.sqrt();
        let step_at = |at: f64| {
            let wanted = |d: &Constraint| {
                d.step * self.coarsening + growth * (d.from - at).max(at - d.to).max(0.0)
            };
            self.constraints[axis].iter().map(wanted).fold(f64::INFINITY, f64::min) / fineness
        };
        let mut nodes = spread(self.inner[axis], &self.sheets[axis], &step_at);
        let ratio = OUTER_RATIO.powf(fineness.powf(-0.35));
        extend(&mut nodes, ratio, self.tuning.far * fineness * fineness);
        if !(axis == 1 && self.has_plane) {
            nodes.reverse();
            extend(&mut nodes, ratio, self.tuning.far * fineness * fineness);
            nodes.reverse();
        }
        nodes
    }
}

/// Which of the body's own axes has flat faces that are square to an axis of the grid.
fn facing_axis(solid: &PlacedSolid, axis: usize) -> Option<usize> {
    let candidates = match solid.outer {
        Primitive::Box { .. } => 0..3,
        Primitive::Cylinder { .. } | Primitive::Prism { .. } => 2..3,
        _ => 0..0,
    };
    candidates.into_iter().find(|&own| solid.rotation.col(own)[axis].abs() > 1.0 - 1e-10)
}

/// Nodes from end to end of a range, with steps that follow `step_at` and a node at each anchor
/// that is far enough from the rest. Nothing here favours one direction, so a symmetric scene gets
/// a symmetric grid.
fn spread((from, to): (f64, f64), anchors: &[f64], step_at: &impl Fn(f64) -> f64) -> Vec<f64> {
    let (mut marks, mut pending) = (vec![(from, 0.0)], vec![to]);
    while let (Some(&(start, steps)), Some(&end)) = (marks.last(), pending.last()) {
        let step = step_at(start.midpoint(end));
        if end - start > step / 4.0 {
            pending.push(start.midpoint(end));
        } else {
            marks.push((end, steps + (end - start) / step));
            pending.pop();
        }
    }
    let (coordinates, steps): (Vec<f64>, Vec<f64>) = marks.into_iter().unzip();
    let mut stops = vec![from, to];
    let is_apart = |a: f64, b: f64| a == b || (a - b).abs() > step_at(a) / 2.0;
    let fits = |at: &f64| {
        (from..to).contains(at) && anchors.iter().chain([&from]).all(|other| is_apart(*at, *other))
    };
    stops.extend(anchors.iter().copied().filter(fits));
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    // With no anchor, an even count leaves a node on the middle plane.
    let multiple = if stops.len() == 2 { 2.0 } else { 1.0 };
    let mut nodes = vec![from];
    for pair in stops.windows(2) {
        let [first, last] = [pair[0], pair[1]].map(|at| interpolate(&coordinates, &steps, at));
        let count = multiple * ((last - first) / multiple - 1e-6).ceil().max(1.0);
        let inner = (1..count as u32).map(|k| first + (last - first) * f64::from(k) / count);
        nodes.extend(inner.map(|step| interpolate(&steps, &coordinates, step)).chain([pair[1]]));
    }
    nodes
}

fn interpolate(xs: &[f64], ys: &[f64], at: f64) -> f64 {
    let (i, fraction) = locate(xs, at);
    ys[i] + (ys[i + 1] - ys[i]) * fraction
}

/// Carries on past the last node, with steps that grow by a fixed ratio.
fn extend(nodes: &mut Vec<f64>, ratio: f64, far: f64) {
    while let [.., before, last] = nodes[..]
        && last.abs() < far
    {
        nodes.push(last + (last - before) * ratio);
    }
}
