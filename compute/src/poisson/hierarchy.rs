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

use super::dirichlet::{DirichletTerm, DirichletTerms};
use super::domain::Material;
use super::grid::Grid;
use super::size::Size;

pub(crate) struct Hierarchy<'a> {
    /// Neighbours in one region are coupled by its permittivity, times their face over their step.
    pub material: &'a [Material],
    pub permittivities: Vec<f32>,
    /// Along each axis, each cell's width and the inverse of the step to the next node.
    pub widths: [Vec<f32>; 3],
    pub inverse_steps: [Vec<f32>; 3],
    /// Along each axis, the couplings that a surface has changed.
    pub cuts: [Vec<Patch>; 3],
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
    pub fn new(
        grid: &Grid,
        material: &'a [Material],
        permittivities: Vec<f32>,
        cuts: [Vec<Patch>; 3],
        dirichlet: DirichletTerms,
    ) -> Self {
        let axes = grid.axes.each_ref();
        Self {
            material,
            permittivities,
            widths: axes.map(|axis| axis.widths.iter().map(|width| *width as f32).collect()),
            inverse_steps: axes
                .map(|axis| axis.inverse_steps().iter().map(|x| *x as f32).collect()),
            cuts,
            levels: levels(grid, dirichlet),
        }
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

fn size_of_cells(cells: &[Cells; 3]) -> Size {
    Size(cells.each_ref().map(|cells| cells.widths.len()))
}

/// The cells of every level, finest first, each with its grouping into the next.
fn groupings(grid: &Grid) -> Vec<([Cells; 3], [Vec<u32>; 3])> {
    let mut cells =
        grid.axes.clone().map(|axis| Cells { centres: axis.nodes, widths: axis.widths });
    let widths = cells[..grid.dimensions()].iter().flat_map(|cells| &cells.widths);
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

/// The size of every level, finest first.
pub(crate) fn level_sizes(grid: &Grid) -> Vec<Size> {
    groupings(grid).iter().map(|(cells, _)| size_of_cells(cells)).collect()
}

fn levels(grid: &Grid, mut dirichlet: DirichletTerms) -> Vec<Level> {
    let levels = groupings(grid);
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
        dirichlet = dirichlet.coarsened(&children[grid.dimensions() - 1], |term| {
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
