//! The multigrid hierarchy: a compact description of the matrix on every level, from which the
//! device that solves builds the arrays.
//!
//! Coarsening is by pairwise aggregation, with semi-coarsening. It assumes a rectilinear grid and a
//! symmetric 5- or 7-point stencil. A coarse cell is one or two finer cells along each axis, and
//! only the narrowest cells are paired. A Jacobi sweep smooths the error along a cell's short sides
//! alone, which are then exactly the sides that get coarser, so long thin cells slow nothing down.
//! Coarse conductances are sums of fine ones, which carries thin plates and jumps in permittivity
//! to every level with no geometry.

pub(crate) use kernels::poisson::Patch;

use rayon::prelude::*;

use super::dirichlet::{DirichletTerm, DirichletTerms};
use super::size::Size;

pub(crate) struct Hierarchy<'a> {
    /// Each node's index among the permittivities, or [`Self::NO_UNKNOWN`]. Neighbours of one
    /// material are coupled by its permittivity, times their face over their step.
    pub material: &'a [u16],
    pub permittivities: Vec<f32>,
    /// Along each axis, each cell's width and the inverse of the step to the next node.
    pub widths: [Vec<f32>; 3],
    pub inverse_steps: [Vec<f32>; 3],
    /// Along each axis, the couplings that a surface has changed.
    pub cuts: [Vec<Patch>; 3],
    /// What each node adds to the diagonal, in a hierarchy that has no Dirichlet terms. A coarser
    /// level has its sums.
    pub diagonal: Option<&'a [f32]>,
    /// Finest first, and down to a single cell.
    pub levels: Vec<Level>,
}

/// One level, and how it is grouped into the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    pub size: Size,
    /// What fixed potentials add to the diagonal.
    pub dirichlet: Vec<Patch>,
    /// Along each axis, the cell of the next level that each cell belongs to.
    pub parents: [Vec<u32>; 3],
    /// Along each axis, where the cells of each cell of the next level begin, and then the end.
    pub children: [Vec<u32>; 3],
    /// Along each axis, what scales a sum of couplings to the next level's longer step.
    pub step_ratios: [Vec<f32>; 3],
}

impl<'a> Hierarchy<'a> {
    /// The material of a node with no equation. Every node on the grid's edge must have it.
    pub const NO_UNKNOWN: u16 = u16::MAX;

    /// The Laplacian on a grid of unit steps, over the nodes of material 0. `terms` lists the
    /// Dirichlet terms of a 2D grid's row or a 3D grid's layer, each as node, axis and conductance.
    pub fn uniform(
        size: Size,
        material: &'a [u16],
        terms: impl Fn(usize) -> Vec<(u32, u8, f32)> + Sync,
    ) -> Self {
        let term = |(node, axis, conductance)| DirichletTerm {
            node,
            axis,
            conductance,
            radius: f32::INFINITY,
        };
        let slices = (0..size.sliced(size.dimensions())[2]).into_par_iter();
        let dirichlet =
            DirichletTerms::new(slices.map(|slice| terms(slice).into_iter().map(term).collect()));
        Self::on_cells(size.0.map(Cells::uniform), material, dirichlet)
    }

    /// A screened equation in 3D, on nodes at any spacing. The end nodes' cells have no width.
    pub fn screened(
        nodes: [&[f64]; 3],
        widths: [&[f64]; 3],
        material: &'a [u16],
        diagonal: &'a [f32],
    ) -> Self {
        let layers = (0..nodes[2].len()).into_par_iter();
        let none = DirichletTerms::new(layers.map(|_| Vec::new()));
        Self { diagonal: Some(diagonal), ..Self::on_cells(cells_of(nodes, widths), material, none) }
    }

    fn on_cells(cells: [Cells; 3], material: &'a [u16], dirichlet: DirichletTerms) -> Self {
        let inverse_steps = |cells: &Cells| {
            let steps = cells.centres.windows(2).map(|pair| (pair[1] - pair[0]).recip() as f32);
            steps.chain([0.0]).collect()
        };
        Self {
            material,
            permittivities: vec![1.0],
            widths: cells.each_ref().map(|it| it.widths.iter().map(|x| *x as f32).collect()),
            inverse_steps: cells.each_ref().map(inverse_steps),
            cuts: Default::default(),
            diagonal: None,
            levels: levels(cells, dirichlet),
        }
    }

    /// The memory that multigrid takes on its device for a 3D grid of such cells.
    pub fn bytes(nodes: [&[f64]; 3], widths: [&[f64]; 3]) -> u64 {
        /// The lists of parents and children, and the partial sums.
        const SMALL_ARRAYS: usize = 1 << 18;
        let levels = groupings(cells_of(nodes, widths));
        let padded: Vec<_> = levels.iter().map(|it| size_of_cells(&it.0).padded_len(3)).collect();
        // A level has three couplings, a diagonal and three vectors. The finest has two more.
        (28 * padded.iter().sum::<usize>() + 12 * padded[0] + SMALL_ARRAYS) as u64
    }

    /// Every level is relaxed as the finest is, even one that has come down to a single layer.
    pub fn dimensions(&self) -> usize {
        self.levels[0].size.dimensions()
    }
}

/// The cells along one axis of a level.
#[derive(Clone)]
struct Cells {
    centres: Vec<f64>,
    widths: Vec<f64>,
}

impl Cells {
    fn uniform(count: usize) -> Self {
        let width = |k| if count > 1 && (k == 0 || k + 1 == count) { 0.0 } else { 1.0 };
        Self {
            centres: (0..count).map(|k| k as f64).collect(),
            widths: (0..count).map(width).collect(),
        }
    }

    /// Where each group begins, and then the end, when neighbours pair up to at most `widest`.
    fn groups(&self, widest: f64) -> Vec<u32> {
        let (mut starts, mut next) = (vec![0], 0);
        while next < self.widths.len() {
            let pairs =
                self.widths.get(next + 1).is_some_and(|other| self.widths[next] + other <= widest);
            next += 1 + usize::from(pairs);
            starts.push(next as u32);
        }
        starts
    }

    fn merged(&self, starts: &[u32]) -> Self {
        let cell = |group: &[u32]| {
            let members = group[0] as usize..group[1] as usize;
            let width: f64 = self.widths[members.clone()].iter().sum();
            let moment: f64 = members.clone().map(|i| self.centres[i] * self.widths[i]).sum();
            (if width > 0.0 { moment / width } else { self.centres[members.start] }, width)
        };
        let (centres, widths) = starts.windows(2).map(cell).unzip();
        Self { centres, widths }
    }

    /// The step across the far face of each group, over the step between the merged cells there.
    fn step_ratios(&self, starts: &[u32], merged: &Self) -> Vec<f32> {
        let step = |cells: &Self, i: usize| Some(cells.centres.get(i)? - cells.centres[i - 1]);
        let ratio = |cell: usize| Some(step(self, starts[cell] as usize)? / step(merged, cell)?);
        (1..starts.len()).map(|cell| ratio(cell).unwrap_or(0.0) as f32).collect()
    }
}

fn cells_of(nodes: [&[f64]; 3], widths: [&[f64]; 3]) -> [Cells; 3] {
    [0, 1, 2].map(|axis| Cells { centres: nodes[axis].to_vec(), widths: widths[axis].to_vec() })
}

fn size_of_cells(cells: &[Cells; 3]) -> Size {
    Size(cells.each_ref().map(|cells| cells.widths.len()))
}

/// The cells of every level, finest first, each with its grouping into the next.
fn groupings(mut cells: [Cells; 3]) -> Vec<([Cells; 3], [Vec<u32>; 3])> {
    let widths = cells[..size_of_cells(&cells).dimensions()].iter().flat_map(|cells| &cells.widths);
    let mut widest =
        1.5 * widths.copied().filter(|width| *width > 0.0).fold(f64::INFINITY, f64::min);
    let mut levels = Vec::new();
    loop {
        let count = size_of_cells(&cells).len();
        if count == 1 {
            levels.push((cells, Default::default()));
            return levels;
        }
        widest *= 2.0;
        // A level that is hardly smaller than the last would cost as much and add little.
        let groups = loop {
            let groups = [0, 1, 2].map(|axis| cells[axis].groups(widest));
            if 10 * groups.iter().map(|starts| starts.len() - 1).product::<usize>() <= 7 * count {
                break groups;
            }
            widest *= 1.2;
        };
        let coarser = [0, 1, 2].map(|axis| cells[axis].merged(&groups[axis]));
        levels.push((std::mem::replace(&mut cells, coarser), groups));
    }
}

fn levels(cells: [Cells; 3], mut dirichlet: DirichletTerms) -> Vec<Level> {
    let last_axis = size_of_cells(&cells).dimensions() - 1;
    let levels = groupings(cells);
    let level = |(k, (fine, children)): (usize, &([Cells; 3], [Vec<u32>; 3]))| {
        let mut level =
            Level { size: size_of_cells(fine), dirichlet: dirichlet.sums(), ..Level::default() };
        let Some((coarse, _)) = levels.get(k + 1) else { return level };
        level.step_ratios =
            [0, 1, 2].map(|axis| fine[axis].step_ratios(&children[axis], &coarse[axis]));
        level.parents = children.each_ref().map(|starts| {
            let groups = starts.windows(2).zip(0..);
            groups.flat_map(|(group, parent)| (group[0]..group[1]).map(move |_| parent)).collect()
        });
        level.children.clone_from(children);
        dirichlet = dirichlet.coarsened(&children[last_axis], |term| {
            let (from, axis) = (level.size.coords(term.node as usize), usize::from(term.axis));
            let to = [0, 1, 2].map(|axis| level.parents[axis][from[axis]] as usize);
            let (before, after) = (fine[axis].widths[from[axis]], coarse[axis].widths[to[axis]]);
            let ratio = (before as f32).min(term.radius) / (after as f32).min(term.radius);
            let node = size_of_cells(coarse).node(to) as u32;
            DirichletTerm { node, conductance: term.conductance * ratio, ..term }
        });
        level
    };
    levels.iter().enumerate().map(level).collect()
}
