//! An octree of fitted expansions, built where a job will ask for the field often enough to repay
//! them. `kernels/cuda/bodies.cuh` has the CUDA version of reading it.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use glam::Vec3A;
use kernels::bodies::*;
use kernels::far_field::TERMS;

use super::edges::{EdgeCells, EdgeFitter, MIN_WORTH, WORDS_PER_FIT};
use super::expansion::{Expansions, evaluate};
use super::fit::{Content, Region, height};
use super::fold::{NO_FOLDS, folded, folded_lanes};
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
    /// The point through which mirror planes are sought, unless potentials are wanted too.
    pub centre: Option<Vec3A>,
    /// Whether the scene is known to be its own mirror image in z = 0, which its panels need not be.
    pub is_mirrored: bool,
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
    /// There are cells only on the upper sides of these planes.
    pub folds: Folds,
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
            folds: NO_FOLDS,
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
        let Demand { mut points, worth, capacity, is_for_lines, centre, edges, .. } = demand;
        let Demand { tolerance, others, device, is_mirrored, .. } = demand;
        let fitter = Fitter { tree, tolerance, with_potential: !is_for_lines, others, device };
        let mut folds =
            centre.map_or(NO_FOLDS, |centre| fitter.find_folds(centre, capacity, abandon));
        if is_mirrored && !tree.is_two_d {
            (folds.planes[2], folds.parities[2]) = (0.0, 1.0);
        }
        let (mut cells, mut half) = (Self { folds, ..Self::default() }, CELLS_SIDE / 2.0);
        points.iter_mut().for_each(|at| *at = folded(&folds, *at));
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
            folds,
            abandon,
        };
        cells.round_edges = of_edges.cells(edges, &mut points);
        let mut tasks = vec![Task { word: 0, centre, worth: points.len() as f32 * worth, points }];
        for level in 0..=MAX_CELL_LEVEL {
            let is_above =
                |at: Vec3A| at.dot(tree.mirror.normal.into()) + 1.75 * half > tree.mirror.height;
            tasks.retain(|task| (task.centre + half).cmpgt(folds.planes.into()).all());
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
    leaves: Leaves,
}

/// Each lane's last leaf.
struct Leaves {
    /// Its lowest corner and its side, on the finest grid.
    corners: [[u32; LANES]; 3],
    sides: [u32; LANES],
    words: [u32; LANES],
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
        let leaves =
            Leaves { corners: [[0; LANES]; 3], sides: [0; LANES], words: [CELL_DIRECT; LANES] };
        Self { tree, cells, terms: bytemuck::zeroed_box(), held: [u32::MAX; LANES], leaves }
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
        let (mut direct, mut terms, mut voids) =
            (Sums::zero(simd), splat(simd, 0.0), [None; LANES]);
        let distant = tree.distant(*at, live);
        let far = distant.as_ref().map_or(0, |distant| distant.0);
        let (at, signs) = &folded_lanes(&self.cells.folds, *at);
        let (words, own, halves) = self.find(*at, live & !far);
        let (kinds, held) = (words >> CELL_INDEX_BITS, u32x16::load_array_ref(simd, &self.held));
        let fitted = kinds.simd_eq(CELL_FIT).to_bitmask();
        for lane in lanes_of(fitted & words.simd_ne(held).to_bitmask()) {
            let count = if tree.is_two_d { 2 * PLANAR_TERMS } else { TERMS };
            let fit = &self.cells.fits[(words[lane] & CELL_INDEX) as usize][..count];
            self.terms.iter_mut().zip(fit).for_each(|(lanes, &term)| lanes[lane] = term);
            self.held[lane] = words[lane];
        }
        if is_map {
            for lane in lanes_of(fitted) {
                direct.potential[lane] = self.cells.potentials[(words[lane] & CELL_INDEX) as usize];
            }
            for lane in lanes_of(kinds.simd_eq(CELL_VOID).to_bitmask()) {
                voids[lane] = Some(words[lane] & CELL_INDEX);
            }
        }
        let mut rest = live & !far & !fitted;
        if rest != 0 && !self.cells.round_edges.edges.is_empty() {
            rest &= !self.cells.round_edges.read(at, rest, &mut direct.field);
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
                let (sample, size) =
                    tree.sample(point, (others.lane(lane) * signs.lane(lane)).into(), is_map);
                direct.field.set_lane(lane, sample.field.into());
                (direct.potential[lane], terms[lane]) = (sample.potential, size);
            }
        }
        let Sums { mut field, mut potential } = direct;
        if fitted != 0 {
            let (value, gradient) = evaluate(tree.is_two_d, &self.terms, &own);
            let (spread, is_fitted) =
                (Floats::load_array_ref(simd, &self.terms[0]), Mask::from_bitmask(simd, fitted));
            field = Vectors::select(is_fitted, own.mul_add(spread, gradient), field);
            let integral = own.dot(own).mul_sub(0.5, 1.0).mul_add(spread, value);
            potential = is_fitted.select(potential - halves * integral, potential);
        }
        field = Vectors { x: field.x * signs.x, y: field.y * signs.y, z: field.z * signs.z };
        if let Some((_, sums)) = distant {
            let is_far = Mask::from_bitmask(simd, far);
            field = Vectors::select(is_far, sums.field, field);
            potential = is_far.select(sums.potential, potential);
        }
        Readings { field, potential, terms, voids }
    }

    /// The word of the cell that holds each point, the point in its coordinates, and half its side.
    /// Any lane but these is summed directly.
    #[inline(always)]
    fn find<S: Simd>(
        &mut self,
        at: Vectors<S>,
        mut lanes: u64,
    ) -> (u32x16<S>, Vectors<S>, Floats<S>) {
        let (simd, Leaves { corners, sides, words }) = (at.x.simd, &mut self.leaves);
        let (at, axes) = ([at.x, at.y, at.z], self.tree.axes());
        let (mut keys, mut kept) = ([u32x16::splat(simd, 0); 3], lanes);
        for axis in 0..3 {
            let on_grid = (at[axis] - CELLS_LOW) * (axes[axis] * GRID / CELLS_SIDE);
            let is_within = on_grid.simd_ge(0.0) & on_grid.simd_lt(GRID);
            keys[axis] = is_within.select(on_grid, splat(simd, 0.0)).to_int();
            lanes &= is_within.to_bitmask();
            let from_corner = keys[axis] - u32x16::load_array_ref(simd, &corners[axis]);
            kept &= from_corner.simd_lt(u32x16::load_array_ref(simd, sides)).to_bitmask();
        }
        for lane in lanes_of(lanes & !kept) {
            let [x, y, z] = [keys[0][lane], keys[1][lane], keys[2][lane]];
            let (mut shift, mut word) = (MAX_CELL_LEVEL, self.cells.words[0]);
            while word >> CELL_INDEX_BITS == CELL_SPLIT {
                shift -= 1;
                let octant = (x >> shift & 1) + 2 * (y >> shift & 1) + 4 * (z >> shift & 1);
                word = self.cells.words[((word & CELL_INDEX) + octant) as usize];
            }
            for (corner, key) in corners.iter_mut().zip([x, y, z]) {
                corner[lane] = key >> shift << shift;
            }
            (sides[lane], words[lane]) = (1 << shift, word);
        }
        let unit = CELLS_SIDE / GRID;
        let half = u32x16::load_array_ref(simd, sides).to_float::<Floats<S>>() * (unit / 2.0);
        let mut within = at;
        for axis in 0..3 {
            let corner = u32x16::load_array_ref(simd, &corners[axis]).to_float::<Floats<S>>();
            within[axis] = (at[axis] - (corner * unit + half + CELLS_LOW)) * axes[axis] / half;
        }
        let within = Vectors { x: within[0], y: within[1], z: within[2] };
        let direct = u32x16::splat(simd, CELL_DIRECT);
        let mut words =
            Mask::from_bitmask(simd, lanes).select(u32x16::load_array_ref(simd, words), direct);
        for lane in lanes_of((words >> CELL_INDEX_BITS).simd_eq(CELL_CUT).to_bitmask()) {
            let cut = &self.cells.cuts[(words[lane] & CELL_INDEX) as usize];
            let height = height(cut, within.lane(lane).into()).0;
            let side = cut.sides[usize::from(height < 0.0)];
            words[lane] = if height.abs() > cut.margin { side } else { CELL_DIRECT };
        }
        (words, within, half)
    }
}
