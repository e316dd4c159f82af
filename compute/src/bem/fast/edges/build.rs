//! Chooses and fits the cells round edges, where a job will ask for the field often enough.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3A;
use kernels::bodies::*;
use rayon::prelude::*;

use super::chart::point;
use super::faces::{Bounds, survey};
use super::polynomial::{DESIGN, SAMPLES, Terms, tail};
use super::read::{EdgeCells, in_charts, in_half, in_sector};
use crate::bem::fast::fit;
use crate::bem::fast::sampling::{Fitter, Sampled};
use crate::simd::{LANES, Vectors, simd_level};

/// What one of these cells costs, in fits of the octree.
pub(crate) const MIN_WORTH: f32 = SAMPLES as f32 / fit::SAMPLES as f32;
/// The most words, for each of the most fits.
pub(crate) const WORDS_PER_FIT: usize = 8;
/// An edge gets cells if it repays this many.
const MIN_FITS: f32 = 3.0;
/// The points are a sparse sample, so each half of a cell is taken to hold this many more.
const PRIOR_POINTS: f32 = 8.0;
/// No fit is tried on a cell that spans more than this of τ, of the angle or of the last coordinate.
const MAX_SPAN: Vec3A = Vec3A::new(4.0, 2.4, 1.0);
/// Nor is one halved below this fraction of that to keep it off a surface. The octree does better there.
const MIN_SPAN: f32 = 0.1;
/// A fit's error falls as this power of its highest terms, since a rough field has many more.
const TAIL_POWER: f32 = 0.7;
/// The most times that a sector is halved.
const MAX_DEPTH: usize = 18;

pub(crate) struct EdgeFitter<'a> {
    pub fitter: &'a Fitter<'a>,
    /// How many fits the evaluations that each point stands for would pay for.
    pub worth: f32,
    /// The most fits.
    pub capacity: usize,
    /// Nothing is read under these planes.
    pub folds: Folds,
    pub abandon: &'a (dyn Fn() -> bool + Sync),
}

/// A cell that is still to be fitted or split.
struct Task {
    edge: usize,
    bounds: Bounds,
    depth: usize,
    /// The number of each point in it, with its coordinates.
    points: Vec<(usize, Vec3A)>,
    surfaces: Vec<Bounds>,
    worth: f32,
}

enum Cell {
    Direct,
    Fit(Box<Terms>, Vec<(usize, Vec3A)>),
    Split(usize, Box<[Cell; 2]>),
    Open(Task),
}

impl EdgeFitter<'_> {
    /// Removes the points that its cells serve.
    pub fn cells(&self, edges: &[SharpEdge], points: &mut Vec<Vec3A>) -> EdgeCells {
        let mut cells = EdgeCells::default();
        let surveyed = |(&(mut edge), points): (&SharpEdge, Vec<_>)| {
            let is_wanted =
                points.len() as f32 * self.worth >= MIN_FITS * MIN_WORTH && !(self.abandon)();
            let survey =
                || dispatch!(simd_level(), simd => survey(simd, self.fitter.tree, &mut edge));
            let surfaces = is_wanted.then(survey)??;
            Some((edge, surfaces))
        };
        let surfaces: Vec<_>;
        (cells.edges, surfaces) =
            edges.par_iter().zip(by_edge(edges, points)).filter_map(surveyed).unzip();
        let mut tasks = Vec::new();
        for (index, points) in by_edge(&cells.edges, points).into_iter().enumerate() {
            let edge = &mut cells.edges[index];
            edge.first_cell = tasks.len() as u32;
            for sector in 0..edge.sectors as usize {
                let within = |&(number, at, distance): &(usize, Vec3A, f32)| {
                    in_sector(edge, at, distance)
                        .filter(|it| it.0 == sector)
                        .map(|it| (number, it.1))
                };
                let points: Vec<_> = points.iter().filter_map(within).collect();
                let bounds = Bounds {
                    low: Vec3A::new(-1.0, edge.angles[sector], -1.0),
                    high: Vec3A::new(1.0, edge.angles[sector + 1], 1.0),
                };
                let (surfaces, worth) =
                    (within_bounds(&surfaces[index], bounds), points.len() as f32 * self.worth);
                tasks.push((
                    tasks.len(),
                    Task { edge: index, bounds, depth: 0, points, surfaces, worth },
                ));
            }
        }
        cells.words.resize(tasks.len(), CELL_DIRECT);
        let mut is_served = vec![false; points.len()];
        while !tasks.is_empty() && cells.fits.len() < self.capacity {
            let prepare = |(word, task): (usize, Task)| {
                let (cell, places) = self.prepare(&cells.edges, task);
                ((word, cell), Vec::from_iter(places))
            };
            let finish = |(word, cell), mut sums: Vec<Sampled>| match (cell, sums.pop()) {
                (Cell::Open(task), Some(sums)) => (word, self.fit(task, sums)),
                (cell, _) => (word, cell),
            };
            let mut outcomes = self.fitter.fit_all(std::mem::take(&mut tasks), prepare, finish);
            while let Some((word, cell)) = outcomes.pop() {
                match cell {
                    Cell::Fit(terms, points) if cells.fits.len() < self.capacity => {
                        cells.words[word] = CELL_FIT << CELL_INDEX_BITS | cells.fits.len() as u32;
                        cells.fits.push(*terms);
                        points.into_iter().for_each(|(number, _)| is_served[number] = true);
                    }
                    Cell::Split(axis, halves)
                        if cells.words.len() + 2 <= WORDS_PER_FIT * self.capacity =>
                    {
                        let first = cells.words.len();
                        cells.words[word] =
                            CELL_SPLIT << CELL_INDEX_BITS | (4 * first + axis) as u32;
                        cells.words.resize(first + 2, CELL_DIRECT);
                        outcomes.extend((first..).zip(*halves));
                    }
                    Cell::Open(task) => tasks.push((word, task)),
                    _ => {}
                }
            }
        }
        let mut is_served = is_served.into_iter();
        points.retain(|_| is_served.next() == Some(false));
        if cells.fits.is_empty() { EdgeCells::default() } else { cells }
    }

    /// Leaves a cell open, with its points, if a fit is worth trying.
    fn prepare(&self, edges: &[SharpEdge], task: Task) -> (Cell, Option<Vec<Vec3A>>) {
        let (edge, Bounds { low, high }) = (&edges[task.edge], task.bounds);
        let (tree, middle, half) = (self.fitter.tree, low.midpoint(high), (high - low) / 2.0);
        let centre = point(edge, middle);
        // Much of a chart is in metal, or is read in other charts.
        let is_unread = || {
            centre.cmplt(self.folds.planes.into()).any()
                || by_edge(edges, &[centre])[task.edge].is_empty()
                || tree.locate(centre).is_err()
        };
        let is_void = || task.surfaces.is_empty() && tree.locate(centre).is_err();
        if (self.abandon)() || task.points.is_empty() && is_unread() || is_void() {
            return (Cell::Direct, None);
        }
        let span = (high - low) * Vec3A::new(edge.max_along, 1.0, 1.0) / MAX_SPAN;
        if span.max_element() > 1.0 {
            return (self.split(task, &[span.max_position()]), None);
        }
        if !task.surfaces.is_empty() {
            let axis = task.clearest_axis(span);
            return (
                if span[axis] > MIN_SPAN { self.split(task, &[axis]) } else { Cell::Direct },
                None,
            );
        }
        let places: Vec<_> =
            DESIGN.points.iter().map(|at| point(edge, middle + *at * half)).collect();
        let is_under = |at: &Vec3A| at.dot(tree.mirror.normal.into()) < tree.mirror.height;
        if tree.mirror.end != 0 && places.iter().any(is_under) {
            return (self.split(task, &[span.max_position()]), None);
        }
        (Cell::Open(task), Some(places))
    }

    fn fit(&self, task: Task, Sampled { places, samples }: Sampled) -> Cell {
        let fields: Vec<_> = samples.iter().map(|it| it.field).collect();
        let total = |(at, field): (&Vec3A, &Vec3A)| (*field + (self.fitter.others)(*at)).length();
        let strengths: Vec<f32> = places.iter().zip(&fields).map(total).collect();
        let floor = strengths.iter().sum::<f32>() / (4 * SAMPLES) as f32;
        let (terms, misses) = DESIGN.fit(&fields);
        let errors =
            misses.iter().zip(strengths).map(|(miss, strength)| miss / strength.max(floor));
        let excess = errors.max_by(f32::total_cmp).unwrap_or(0.0).abs() / self.fitter.tolerance;
        if excess <= 1.0 {
            return Cell::Fit(Box::new(terms), task.points);
        }
        // Each try is costly, so a cell is halved as often as its highest terms say that it must be.
        let (mut axes, mut halvings) = (Vec::new(), [0; 3]);
        while axes.len() < 3
            && excess * (tail(&terms, halvings) / tail(&terms, [0; 3])).powf(TAIL_POWER) > 1.0
        {
            let after = |axis: usize| {
                tail(&terms, std::array::from_fn(|k| halvings[k] + i32::from(k == axis)))
            };
            let axis = Vec3A::from([0, 1, 2].map(after)).min_position();
            halvings[axis] += 1;
            axes.push(axis);
        }
        if axes.is_empty() { Cell::Direct } else { self.split(task, &axes) }
    }

    /// Halves a cell along each of these axes in turn, as far as that is repaid.
    fn split(&self, task: Task, axes: &[usize]) -> Cell {
        let Some((&axis, later)) = axes.split_first() else {
            return if task.worth >= MIN_WORTH { Cell::Open(task) } else { Cell::Direct };
        };
        if task.worth < 2.0 * MIN_WORTH || task.depth == MAX_DEPTH {
            return Cell::Direct;
        }
        let half = |side: usize| {
            let (bounds, points) = task.half(axis, side);
            let share = (points.len() as f32 + PRIOR_POINTS)
                / (task.points.len() as f32 + 2.0 * PRIOR_POINTS);
            let (surfaces, depth) = (within_bounds(&task.surfaces, bounds), task.depth + 1);
            self.split(
                Task { bounds, depth, points, surfaces, worth: share * task.worth, ..task },
                later,
            )
        };
        Cell::Split(axis, Box::new([0, 1].map(half)))
    }
}

impl Task {
    fn half(&self, axis: usize, side: usize) -> (Bounds, Vec<(usize, Vec3A)>) {
        let Bounds { mut low, mut high } = self.bounds;
        let middle = low[axis].midpoint(high[axis]);
        (if side == 0 { &mut high } else { &mut low })[axis] = middle;
        let within = |&(number, at): &(usize, Vec3A)| {
            Some(in_half(at, axis)).filter(|it| it.0 == side).map(|it| (number, it.1))
        };
        (Bounds { low, high }, self.points.iter().filter_map(within).collect())
    }

    /// The axis along which halving frees the most points of surfaces, or else the widest.
    fn clearest_axis(&self, span: Vec3A) -> usize {
        let freed = |axis: usize| {
            let clear = [0, 1].map(|side| self.half(axis, side));
            let clear =
                clear.iter().filter(|half| !self.surfaces.iter().any(|it| it.meets(&half.0)));
            clear.map(|half| half.1.len()).sum::<usize>() as f32
        };
        let freed = Vec3A::from([0, 1, 2].map(freed));
        // The last coordinate spans many factors of e.
        let scores =
            if freed.max_element() > 0.0 { freed } else { span * Vec3A::new(1.0, 1.0, 2.0) };
        scores.max_position()
    }
}

fn within_bounds(all: &[Bounds], bounds: Bounds) -> Vec<Bounds> {
    all.iter().filter(|it| it.meets(&bounds)).copied().collect()
}

/// The points in each edge's chart: their numbers, coordinates and distances from its line.
fn by_edge(edges: &[SharpEdge], points: &[Vec3A]) -> Vec<Vec<(usize, Vec3A, f32)>> {
    let mut all = vec![Vec::new(); edges.len()];
    if !edges.is_empty() {
        dispatch!(simd_level(), simd => assign(simd, edges, points, &mut all));
    }
    all
}

#[inline(always)]
fn assign<S: Simd>(
    simd: S,
    edges: &[SharpEdge],
    points: &[Vec3A],
    all: &mut [Vec<(usize, Vec3A, f32)>],
) {
    for (points, first) in points.chunks(LANES).zip((0..).step_by(LANES)) {
        let mut at = Vectors::zero(simd);
        points.iter().enumerate().for_each(|(lane, &point)| at.set_lane(lane, point.into()));
        let (nearest, charted, distances) = in_charts(edges, at, (1 << points.len()) - 1);
        for lane in (0..points.len()).filter(|&lane| charted.z[lane] < 1.0) {
            all[nearest[lane] as usize].push((
                first + lane,
                charted.lane(lane).into(),
                distances[lane],
            ));
        }
    }
}
