//! Equipotential surfaces, by dual marching cubes (Schaefer and Warren) on an octree.
//!
//! The octree is fine only where a level may pass, and finer round each charge, down to the size of
//! its innermost surface. The potential is sampled in the middle of each leaf. The eight leaves round
//! a corner make one cube of the dual grid, so leaves of any sizes join with no cracks. Each vertex
//! is then moved along its edge until it lies on its level.

mod cases;
mod dual;
mod octree;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use self::dual::Edge;
use self::octree::Octree;
use super::grid::{quantile, round_step};
use super::map_sampler::MapSampler;
use crate::field::{Accuracy, Field};
use crate::scene::Ball;

/// How near a vertex comes to its level, as a fraction of that or of the step between levels.
const TOLERANCE: f64 = 1.5e-3;
const MAX_ITERATIONS: usize = 30;
/// About so many surfaces can be seen through one another.
const LEVELS: f64 = 5.0;
/// The same if each lies within the last.
const NESTED_LEVELS: f64 = 3.2;

/// All the surfaces at one potential.
#[derive(Clone, Debug)]
pub struct Isosurface {
    /// In volts.
    pub potential: f64,
    /// In scene coordinates.
    pub vertices: Vec<DVec3>,
    /// At each vertex, in V/m.
    pub fields: Vec<Vec3>,
    /// They run anticlockwise when seen from the lower potential.
    pub triangles: Vec<[u32; 3]>,
}

/// The potentials at points spread evenly through a ball, but for those in metal.
fn potentials(field: &Field, ball: Ball) -> Vec<f64> {
    const STRIDE: DVec3 = DVec3::new(0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9);
    let cube = (0..2000).map(|k| (STRIDE * f64::from(k) + 0.25).fract() * 2.0 - 1.0);
    let offsets = cube.filter(|it| it.length() < 1.0).flat_map(|it| [it, -it]);
    let points: Vec<DVec3> = offsets.map(|it| ball.centre + it * ball.radius).collect();
    let samples = field.sampler(Accuracy::Approximate).at_many(&points).into_iter().flatten();
    samples.filter(|it| it.field != DVec3::ZERO).map(|it| it.potential).collect()
}

/// A few round, evenly spaced potentials whose surfaces are large enough to be seen in a ball.
pub fn surface_levels(field: &Field, ball: Ball) -> Vec<f64> {
    let mut potentials = potentials(field, ball);
    if potentials.is_empty() {
        return Vec::new();
    }
    let [mut low, mut high] = [0.02, 0.98].map(|fraction| quantile(&mut potentials, fraction));
    if high - low <= 1e-5 * high.abs() {
        return Vec::new();
    }
    // Sampling must not tell the two signs of an antisymmetric scene apart.
    if (low + high).abs() < 0.15 * (high - low) {
        high = (high - low) / 2.0;
        low = -high;
    }
    let has_both_signs = low.abs().min(high.abs()) > 0.1 * (high - low) && low * high < 0.0;
    let step = round_step((high - low) / if has_both_signs { LEVELS } else { NESTED_LEVELS });
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(|k| k as f64 * step).collect()
}

/// Finds the equipotential surfaces of one field. All of its steps read one far field.
pub struct IsosurfaceFinder<'a> {
    sampler: MapSampler<'a>,
    depth: u32,
}

impl<'a> IsosurfaceFinder<'a> {
    /// Cells are at most 2^−`depth` of a ball's diameter wherever a surface passes.
    pub fn new(field: &'a Field, depth: u32) -> Self {
        Self { sampler: MapSampler::new(field, 40 << (2 * depth)), depth }
    }

    /// For surfaces that will be cut off where they enter a molecule. They run on smoothly under its
    /// surface, and no time goes on the potential among its atoms.
    pub fn outside_molecule(mut self) -> Self {
        self.sampler.skips_atoms = true;
        self
    }

    /// The surfaces at `levels` that lie in a ball, and a little beyond it. Vertices are within 0.5% of
    /// their level, or at zero, of the step between levels.
    pub fn surfaces(&self, ball: Ball, levels: &[f64]) -> Vec<Isosurface> {
        let (sampler, field) = (&self.sampler, self.sampler.field);
        let tree = Octree::new(sampler, ball, levels, self.depth);
        let metals = field.response().map(|response| response.conductors()).unwrap_or_default();
        let surface = |&potential: &f64| {
            let gaps = levels.iter().chain([&0.0]).map(|other| (other - potential).abs());
            let step = gaps.filter(|gap| *gap > 0.0).reduce(f64::min);
            let tolerance = TOLERANCE * step.unwrap_or_else(|| 0.1 * tree.typical_potential());
            // Metal is at its potential throughout, and must lie wholly on one side of the level.
            let is_of_metal =
                metals.iter().any(|it| (it.potential.value - potential).abs() < tolerance);
            let level = potential + if is_of_metal { 1.5 * tolerance } else { 0.0 };
            let (edges, triangles) = dual::contour(&tree, level);
            let (vertices, fields) = roots(sampler, &edges, level, tolerance).into_iter().unzip();
            Isosurface { potential, vertices, fields, triangles }
        };
        levels.par_iter().with_max_len(1).map(surface).collect()
    }

    /// Moves points that are near the surface at `level` onto it, along the field, by at most `reach`.
    pub fn onto_level(&self, points: &mut [DVec3], level: f64, reach: f64) {
        let metres = self.sampler.field.scene().units.length.metres();
        for _ in 0..2 {
            let samples = self.sampler.sample(points.len(), &|k| points[k]);
            for (point, sample) in points.iter_mut().zip(samples) {
                let step =
                    sample.map(|it| it.field * (it.potential - level) / it.field.length_squared());
                *point +=
                    step.map(|it| it / metres).filter(|it| it.length() < reach).unwrap_or_default();
            }
        }
    }
}

/// The point of each edge that has the potential `level`, with the field there. It is found by
/// Newton's method, or by bisection where that would leave the bracket.
fn roots(sampler: &MapSampler, edges: &[Edge], level: f64, tolerance: f64) -> Vec<(DVec3, Vec3)> {
    let metres = sampler.field.scene().units.length.metres();
    let mut found = vec![(DVec3::ZERO, Vec3::ZERO); edges.len()];
    let mut open: Vec<(usize, f64, [f64; 2])> =
        edges.iter().enumerate().map(|(k, edge)| (k, edge.guess, [0.0, 1.0])).collect();
    for _ in 0..MAX_ITERATIONS {
        let point = |k: usize, t: f64| edges[k].high.lerp(edges[k].low, t);
        let samples = sampler.sample(open.len(), &|k| point(open[k].0, open[k].1));
        let mut samples = samples.into_iter();
        open.retain_mut(|(k, t, bracket)| {
            let Some(sample) = samples.next().flatten() else {
                *t = t.midpoint(bracket[0]);
                return true;
            };
            let excess = sample.potential - level;
            found[*k] = (point(*k, *t), sample.field.as_vec3());
            bracket[usize::from(excess < 0.0)] = *t;
            let next = *t + excess / (sample.field.dot(edges[*k].low - edges[*k].high) * metres);
            let is_within = next > bracket[0] && next < bracket[1];
            *t = if is_within { next } else { bracket[0].midpoint(bracket[1]) };
            excess.abs() > tolerance
        });
        if open.is_empty() {
            break;
        }
    }
    found
}
