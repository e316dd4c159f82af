//! An octree of samples of the potential, fine enough for the surfaces at some levels.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use crate::analysis::map_sampler::MapSampler;
use crate::field::{Accuracy, Field, Sample};
use crate::scene::{Ball, Charge, SourceId};

/// Every cell is split down to this depth.
const MIN_DEPTH: u32 = 4;
const MAX_DEPTH: u32 = 22;
/// Past this many cells no finer level is begun.
const MAX_CELLS: usize = 1_500_000;
/// Among more charges than this, their own small surfaces are not looked for.
const MAX_CHARGES: usize = 2000;
/// Round a charge, a cell's side is at most this fraction of its distance, at a depth of 5.
const ANGLE: f64 = 0.42;
/// A cell is split once more if its field differs from its parent's by this fraction.
const MAX_CHANGE: f64 = 0.3;
/// The tree lies this far off the ball's centre, in radii, so that no sample falls on a mirror.
const SHIFT: DVec3 = DVec3::new(0.003_71, 0.002_93, 0.004_19);

pub struct Cell {
    pub centre: DVec3,
    /// The least and greatest potential of the leaves in it. A leaf has its centre's.
    pub range: [f64; 2],
    /// Its children follow one another, in the order of their x, y and z bits. Zero for a leaf.
    pub first_child: u32,
}

pub struct Octree {
    pub cells: Vec<Cell>,
}

/// A charge, and the radius of the innermost surface round it.
#[derive(Clone, Copy)]
struct Core {
    at: DVec3,
    radius: f64,
}

/// What eight new cells have from their parent.
struct Family {
    field: DVec3,
    /// The cores that may call for a finer cell.
    cores: Range<usize>,
}

impl Octree {
    pub fn new(sampler: &MapSampler, ball: Ball, levels: &[f64], depth: u32) -> Self {
        let metres = sampler.field.scene().units.length.metres();
        let angle = ANGLE * 0.75f64.powi(depth as i32 - 5);
        let centre = ball.centre + SHIFT * ball.radius;
        let mut tree = Self { cells: vec![Cell { centre, range: [0.0; 2], first_child: 0 }] };
        let (mut cores, mut half) = (cores(sampler.field, levels), 1.08 * ball.radius);
        let (mut families, mut first) =
            (vec![Family { field: DVec3::ZERO, cores: 0..cores.len() }], 0);
        for level in 0..=MAX_DEPTH {
            let (new, end, diagonal) = (&tree.cells[first..], tree.cells.len(), half * 3f64.sqrt());
            let samples = match level {
                ..MIN_DEPTH => vec![None; new.len()],
                _ => sampler.sample(new.len(), &|k| new[k].centre),
            };
            let (may_split, near) = (end < MAX_CELLS && level < MAX_DEPTH, cores);
            let reach = (2.0 * half / angle).powi(2);
            cores = Vec::new();
            for (k, sample) in samples.into_iter().enumerate() {
                let (centre, parent) = (tree.cells[first + k].centre, k / 8);
                let Sample { field, potential } = sample.unwrap_or_default();
                tree.cells[first + k].range = [potential; 2];
                let change = 1.5 * diagonal * metres * field.length();
                let is_crossed = levels.iter().any(|level| (level - potential).abs() < change);
                let near = near[families[parent].cores.clone()].iter().filter(|core| {
                    2.0 * half > angle * core.radius && core.at.distance_squared(centre) < reach
                });
                let is_bent =
                    || field.distance(families[parent].field) > MAX_CHANGE * field.length();
                let is_wanted = is_crossed && (level < depth || level == depth && is_bent())
                    || near.clone().any(|it| is_crossed || it.at.distance(centre) < 1.5 * diagonal);
                let is_in_ball = centre.distance(ball.centre) < ball.radius + diagonal;
                if level < MIN_DEPTH || may_split && is_wanted && is_in_ball {
                    let start = cores.len();
                    cores.extend(near);
                    families.push(Family { field, cores: start..cores.len() });
                    tree.split(first + k, half / 2.0);
                }
            }
            families.drain(..(end - first).div_ceil(8));
            (first, half) = (end, half / 2.0);
            if families.is_empty() {
                break;
            }
        }
        tree.gather_ranges();
        tree
    }

    fn split(&mut self, index: usize, half: f64) {
        let centre = self.cells[index].centre;
        self.cells[index].first_child = self.cells.len() as u32;
        self.cells.extend((0..8).map(|k| {
            let offset = [1, 2, 4].map(|bit| if k & bit == 0 { -half } else { half });
            Cell { centre: centre + DVec3::from(offset), range: [0.0; 2], first_child: 0 }
        }));
    }

    fn gather_ranges(&mut self) {
        for index in (0..self.cells.len()).rev() {
            let first = self.cells[index].first_child as usize;
            if first != 0 {
                let ranges = self.cells[first..first + 8].iter().map(|child| child.range);
                self.cells[index].range =
                    ranges.fold([f64::MAX, f64::MIN], |[a, b], [c, d]| [a.min(c), b.max(d)]);
            }
        }
    }

    /// The mean size of the potential over the coarsest samples.
    pub fn typical_potential(&self) -> f64 {
        let (before, count) = ((8usize.pow(MIN_DEPTH) - 1) / 7, 8usize.pow(MIN_DEPTH));
        let sizes =
            self.cells[before..][..count].iter().map(|it| it.range[0].abs().min(it.range[1].abs()));
        sizes.sum::<f64>() / count as f64
    }
}

/// Close to a charge, the potential is its own plus a constant.
fn cores(field: &Field, levels: &[f64]) -> Vec<Core> {
    let scene = field.scene();
    if scene.charges.len() > MAX_CHARGES || field.grid_field().is_some() {
        return Vec::new();
    }
    let unit = scene.unit_field() * scene.units.length.metres();
    let core = |(index, charge): (usize, &Charge)| {
        let own = Some(SourceId::Charge(index as u32));
        let rest = field.sampler(Accuracy::Interpolated).at_without(charge.at, own);
        let rest = rest.map_or(0.0, |sample| sample.potential);
        let screening = field.response().map_or(1.0, |it| it.permittivity_at(charge.at));
        let steepest = levels.iter().map(|level| (level - rest) / charge.q).fold(0.0, f64::max);
        let radius = unit / (screening * steepest);
        (radius.is_finite() && radius > 0.0).then_some(Core { at: charge.at, radius })
    };
    scene.charges.par_iter().enumerate().with_min_len(32).filter_map(core).collect()
}
