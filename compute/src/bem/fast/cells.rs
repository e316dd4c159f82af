//! An octree of fitted expansions, built where a job will ask for the field often enough to repay
//! them. `kernels/cuda/bodies.cuh` has the CUDA version of reading it.

use fearless_simd::prelude::*;
use glam::{UVec3, Vec3A};
use kernels::bodies::*;
use kernels::far_field::TERMS;

use super::edges::{EdgeCells, EdgeFitter, EdgeReader, MIN_WORTH, WORDS_PER_FIT};
use super::expansion::{Expansions, evaluate};
use super::fit::{Content, Region, height};
use super::kernel::Sums;
use super::sampling::{DeviceSums, Fitter};
use super::tree::PatchTree;
use crate::simd::{Floats, LANES, Mask, Vectors, lanes_of, splat};

const GRID: f32 = (1 << MAX_CELL_LEVEL) as f32;
/// A cell is split if it repays this many fits.
const FITS_TO_SPLIT: f32 = 3.0;
/// The points are a sparse sample, so this much of a cell's demand is spread evenly over its parts.
const SPREAD: f32 = 0.35;

/// Where a job will ask for the field, and how accurately.
pub(crate) struct Demand<'a> {
    /// A sample of the points.
    pub points: Vec<Vec3A>,
    /// How many fits the evaluations that each point stands for would pay for.
    pub worth: f32,
    /// The most fits, cuts and groups of children, each.
    pub capacity: usize,
    /// As a fraction of the total field.
    pub tolerance: f32,
    /// Whether the field should carry on into metal, as lines need it to.
    pub is_for_lines: bool,
    /// Whether the field is its own mirror image in z = 0, so that cells on one side serve both.
    pub is_folded: bool,
    /// Those that may have cells of their own, which give no potential.
    pub edges: &'a [SharpEdge],
    /// The rest of the field at a point, in the patches' unit.
    pub others: &'a (dyn Fn(Vec3A) -> Vec3A + Sync),
    /// What does the sums in place of the CPU, for lines.
    pub device: Option<DeviceSums<'a>>,
}

#[derive(Debug)]
pub(crate) struct Cells {
    pub words: Vec<u32>,
    pub cuts: Vec<Cut>,
    pub fits: Vec<[f32; TERMS]>,
    potentials: Vec<f32>,
    /// For points that have no fit in the octree.
    pub round_edges: EdgeCells,
    /// Whether they must be read at |z|.
    pub is_folded: bool,
}

/// A cell that is still to be fitted or split.
struct Task {
    word: usize,
    centre: Vec3A,
    points: Vec<Vec3A>,
    worth: f32,
}

impl Default for Cells {
    /// Every point is summed directly.
    fn default() -> Self {
        Self {
            words: vec![CELL_DIRECT],
            cuts: vec![],
            fits: vec![],
            potentials: vec![],
            round_edges: EdgeCells::default(),
            is_folded: false,
        }
    }
}

impl Cells {
    /// The most that a device's copy takes.
    pub fn max_bytes(capacity: usize) -> usize {
        let of_edges = size_of::<[(SharpEdge, [u32; MAX_SECTORS]); MAX_EDGES]>();
        capacity * (size_of::<[u32; 8]>() + size_of::<Cut>() + size_of::<[f32; TERMS]>())
            + edge_capacity(capacity) * size_of::<([u32; WORDS_PER_FIT], [[f32; 3]; EDGE_TERMS])>()
            + if capacity > 0 { of_edges } else { 0 }
    }

    /// Level by level, until `abandon` says to stop.
    pub fn new(tree: &PatchTree, demand: Demand, abandon: &(dyn Fn() -> bool + Sync)) -> Self {
        let Demand { mut points, worth, capacity, is_for_lines, is_folded, edges, .. } = demand;
        let Demand { tolerance, others, device, .. } = demand;
        let fitter = Fitter { tree, tolerance, with_potential: !is_for_lines, others, device };
        let (mut cells, mut half) = (Self { is_folded, ..Self::default() }, CELLS_SIDE / 2.0);
        if is_folded {
            points.iter_mut().for_each(|at| at.z = at.z.abs());
        }
        let axes = tree.axes();
        let centre = axes * (CELLS_LOW + half);
        let (middle, reach) = (tree.nodes[0].centre.map(|it| it[0]), tree.nodes[0].reach[1][0][0]);
        points.retain(|at| {
            (*at - centre).abs().max_element() < half && at.distance(middle.into()) <= reach
        });
        let of_edges = EdgeFitter {
            fitter: &fitter,
            worth,
            capacity: edge_capacity(capacity),
            is_folded,
            abandon,
        };
        cells.round_edges = of_edges.cells(edges, &mut points);
        let mut tasks = vec![Task { word: 0, centre, worth: points.len() as f32 * worth, points }];
        for level in 0..=MAX_CELL_LEVEL {
            let is_above =
                |at: Vec3A| at.dot(tree.mirror.normal.into()) + 1.75 * half > tree.mirror.height;
            tasks.retain(|task| !is_folded || task.centre.z + half > 0.0);
            tasks.retain(|task| {
                task.worth >= 1.0 && (tree.mirror.end == 0 || is_above(task.centre))
            });
            let prepare = |task: usize| {
                let layout =
                    (!abandon()).then(|| fitter.layout(tasks[task].centre, half)).flatten();
                let places = layout.as_ref().map(|it| it.places(tasks[task].centre, half));
                ((&tasks[task], layout), places.unwrap_or_default())
            };
            let finish = |(task, layout): (&Task, Option<_>), sums| {
                let splits = task.worth >= FITS_TO_SPLIT && level < MAX_CELL_LEVEL;
                let content = layout.and_then(|layout| fitter.content(layout, half, sums));
                content
                    .ok_or_else(|| (splits && !abandon()).then(|| split(task, half, axes, worth)))
            };
            let outcomes = fitter.fit_all((0..tasks.len()).collect(), prepare, finish);
            let mut next = Vec::new();
            for (task, outcome) in tasks.iter().zip(outcomes) {
                cells.words[task.word] = match outcome {
                    Ok(content) if cells.fits.len().max(cells.cuts.len()) + 2 <= capacity => {
                        cells.push(content, is_for_lines)
                    }
                    Err(Some(children)) if cells.words.len() + 8 <= 8 * capacity => {
                        let first = cells.words.len();
                        cells.words.resize(first + children.len(), CELL_DIRECT);
                        next.extend(
                            children.into_iter().map(|it| Task { word: first + it.word, ..it }),
                        );
                        CELL_SPLIT << CELL_INDEX_BITS | first as u32
                    }
                    _ => CELL_DIRECT,
                };
            }
            (tasks, half) = (next, half / 2.0);
        }
        cells
    }

    fn push(&mut self, content: Content, is_for_lines: bool) -> u32 {
        let mut word = |region| match region {
            Region::Void(conductor) => CELL_VOID << CELL_INDEX_BITS | conductor,
            Region::Direct => CELL_DIRECT,
            Region::Fit(fit) => {
                self.fits.push(fit.terms);
                self.potentials.push(fit.potential);
                CELL_FIT << CELL_INDEX_BITS | (self.fits.len() - 1) as u32
            }
        };
        let (cut, sides) = match content {
            Content::Whole(region) => return word(region),
            Content::Cut(cut, sides) => (cut, sides.map(word)),
        };
        let is_void = |side: usize| is_for_lines && sides[side] >> CELL_INDEX_BITS == CELL_VOID;
        self.cuts.push(Cut {
            sides: [0, 1].map(|side| sides[side ^ usize::from(is_void(side))]),
            ..cut
        });
        CELL_CUT << CELL_INDEX_BITS | (self.cuts.len() - 1) as u32
    }
}

/// The most fits round edges. They have several times the samples and the terms of any other.
fn edge_capacity(capacity: usize) -> usize {
    (capacity as f32 / (2.0 * MIN_WORTH)) as usize
}

fn split(task: &Task, half: f32, axes: Vec3A, worth: f32) -> Vec<Task> {
    let count = if axes.z == 0.0 { 4 } else { 8 };
    let child = |word: usize| {
        let corner = Vec3A::from([0, 1, 2].map(|axis| (word >> axis & 1) as f32 - 0.5));
        Task { word, centre: task.centre + corner * axes * half, points: Vec::new(), worth: 0.0 }
    };
    let mut children: Vec<_> = (0..count).map(child).collect();
    for &at in &task.points {
        children[at.cmpge(task.centre).bitmask() as usize % count].points.push(at);
    }
    let spread = SPREAD * task.worth.min(task.points.len() as f32 * worth).min(40.0 * worth);
    let kept = 1.0 - spread / (task.points.len() as f32 * worth).max(1e-9);
    for child in &mut children {
        child.worth = child.points.len() as f32 * worth * kept + spread / count as f32;
    }
    children
}

/// Reads cells for sixteen points at a time, and remembers each lane's last expansion.
pub(crate) struct CellReader<'a> {
    tree: &'a PatchTree,
    cells: &'a Cells,
    terms: Box<Expansions>,
    held: [u32; LANES],
    /// Each lane's last leaf: a point in it on the finest grid, the bits that vary within it, and
    /// its word.
    leaves: [(UVec3, u32, u32); LANES],
    round_edges: Option<EdgeReader<'a>>,
}

/// What the patches give at sixteen points.
pub(crate) struct Readings<S: Simd> {
    pub field: Vectors<S>,
    pub potential: Floats<S>,
    /// The size of the terms that made the field, where it was summed.
    pub terms: Floats<S>,
    /// For maps, the conductor whose potential holds, where there is no field.
    pub voids: [Option<u32>; LANES],
}

impl<'a> CellReader<'a> {
    pub fn new(tree: &'a PatchTree, cells: &'a Cells) -> Self {
        let (terms, leaves) = (bytemuck::zeroed_box(), [(UVec3::MAX, 0, CELL_DIRECT); LANES]);
        let round_edges = EdgeReader::new(&cells.round_edges);
        Self { tree, cells, terms, held: [u32::MAX; LANES], leaves, round_edges }
    }

    /// `others` is the rest of the field, in the patches' unit. A map also gets potentials and voids.
    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        at: &Vectors<S>,
        others: &Vectors<S>,
        live: u64,
        is_map: bool,
    ) -> Readings<S> {
        let (simd, tree, axes) = (at.x.simd, self.tree, self.tree.axes());
        let (zero, mut own, mut fitted) = (splat(simd, 0.0), Vectors::zero(simd), 0);
        let (mut direct, mut terms, mut halves, mut voids) =
            (Sums::zero(simd), zero, zero, [None; LANES]);
        let distant = tree.distant(*at, live);
        let far = distant.as_ref().map_or(0, |distant| distant.0);
        for lane in lanes_of(live & !far) {
            let point = Vec3A::from(at.lane(lane)) * axes;
            let (word, within, half) = self.find(lane, point, axes);
            let index = (word & CELL_INDEX) as usize;
            if word >> CELL_INDEX_BITS == CELL_FIT {
                if std::mem::replace(&mut self.held[lane], word) != word {
                    let count = if tree.is_two_d { 2 * PLANAR_TERMS } else { TERMS };
                    let fit = &self.cells.fits[index][..count];
                    self.terms.iter_mut().zip(fit).for_each(|(lanes, &term)| lanes[lane] = term);
                }
                own.set_lane(lane, within.into());
                (halves[lane], fitted) = (half, fitted | 1 << lane);
                direct.potential[lane] = if is_map { self.cells.potentials[index] } else { 0.0 };
                continue;
            }
            voids[lane] = (is_map && word >> CELL_INDEX_BITS == CELL_VOID).then_some(index as u32);
        }
        let mut rest = live & !far & !fitted;
        if let Some(reader) = self.round_edges.as_mut().filter(|_| rest != 0) {
            rest &= !reader.read(at, rest, &mut direct.field);
        }
        for lane in lanes_of(rest) {
            let point = Vec3A::from(at.lane(lane)) * axes;
            let located = match voids[lane] {
                Some(conductor) => Err(conductor),
                None if is_map => tree.locate(point),
                None => Ok(point),
            };
            voids[lane] = located.err();
            if let Ok(point) = located {
                let (sample, size) = tree.sample(point, others.lane(lane).into(), is_map);
                direct.field.set_lane(lane, sample.field.into());
                (direct.potential[lane], terms[lane]) = (sample.potential, size);
            }
        }
        let Sums { mut field, mut potential } = direct;
        if let Some((_, sums)) = distant {
            let is_far = Mask::from_bitmask(simd, far);
            field = Vectors::select(is_far, sums.field, field);
            potential = is_far.select(sums.potential, potential);
        }
        if fitted != 0 {
            let (value, gradient) = evaluate(tree.is_two_d, &self.terms, &own);
            let (spread, is_fitted) =
                (Floats::load_array_ref(simd, &self.terms[0]), Mask::from_bitmask(simd, fitted));
            field = Vectors::select(is_fitted, own.mul_add(spread, gradient), field);
            let integral = own.dot(own).mul_sub(0.5, 1.0).mul_add(spread, value);
            potential = is_fitted.select(potential - halves * integral, potential);
        }
        Readings { field, potential, terms, voids }
    }

    /// The word of the cell that holds a point, the point in its coordinates, and half its side.
    #[inline(always)]
    fn find(&mut self, lane: usize, at: Vec3A, axes: Vec3A) -> (u32, Vec3A, f32) {
        let on_grid = (at - CELLS_LOW) * axes * (GRID / CELLS_SIDE);
        if !(on_grid.cmpge(Vec3A::ZERO) & on_grid.cmplt(Vec3A::splat(GRID))).all() {
            return (CELL_DIRECT, at, 0.0);
        }
        let (key, (last, mut shift, mut word)) = (on_grid.as_uvec3(), self.leaves[lane]);
        if ((key.x ^ last.x) | (key.y ^ last.y) | (key.z ^ last.z)) >> shift != 0 {
            (shift, word) = (MAX_CELL_LEVEL, self.cells.words[0]);
            while word >> CELL_INDEX_BITS == CELL_SPLIT {
                shift -= 1;
                let octant =
                    (key.x >> shift & 1) + 2 * (key.y >> shift & 1) + 4 * (key.z >> shift & 1);
                word = self.cells.words[((word & CELL_INDEX) + octant) as usize];
            }
            self.leaves[lane] = (key, shift, word);
        }
        let half = (1 << shift) as f32 * (CELLS_SIDE / 2.0 / GRID);
        let centre = ((key >> shift).as_vec3a() * 2.0 + 1.0) * half + CELLS_LOW;
        let within = (at - centre) * axes / half;
        if word >> CELL_INDEX_BITS == CELL_CUT {
            let cut = &self.cells.cuts[(word & CELL_INDEX) as usize];
            let height = height(cut, within).0;
            word = if height.abs() > cut.margin {
                cut.sides[usize::from(height < 0.0)]
            } else {
                CELL_DIRECT
            };
        }
        (word, within, half)
    }
}
