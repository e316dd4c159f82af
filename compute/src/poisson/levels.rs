//! The matrix, and the ladder of coarser ones that multigrid climbs.
//!
//! A coarse cell is one or two finer cells along each axis, and only the narrowest cells are paired.
//! A Jacobi sweep smooths the error along a cell's short sides alone, which are then exactly the
//! sides that get coarser, so long thin cells slow nothing down. Coarse conductances are sums of fine
//! ones, which carries thin plates and jumps in permittivity to every level with no geometry.

use rayon::prelude::*;

use super::grid::{Grid, place, strides};

/// A conductance from a node to a held potential.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leak {
    pub node: usize,
    pub axis: usize,
    pub conductance: f32,
    /// The size of what it leaks to. A leak weakens as cells widen, but only until they are this
    /// wide: a small conductor that faded from the coarse levels would leave them almost singular.
    pub reach: f64,
}

/// One matrix. Every array has [`Level::padding`] zeros at each end, so that a node's neighbours
/// can be read without a test.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub size: [usize; 3],
    /// From each node to the next along each axis. A flat level has none along z.
    pub couplings: [Vec<f32>; 3],
    pub leaks: Vec<f32>,
    /// Along each axis, the cell of the next level that each cell belongs to.
    pub parents: [Vec<u32>; 3],
    /// Along each axis, where the cells of each cell of the next level begin, and then the end.
    pub children: [Vec<u32>; 3],
}

impl Level {
    pub fn empty(size: [usize; 3]) -> Self {
        let zeros = |is_used: bool| vec![0.0; if is_used { padded_len(size) } else { 0 }];
        let couplings = [zeros(true), zeros(true), zeros(size[2] > 1)];
        Self {
            size,
            couplings,
            leaks: zeros(true),
            parents: Default::default(),
            children: Default::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.size.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.couplings.iter().chain([&self.leaks]).map(|array| size_of_val(&**array)).sum()
    }

    pub fn is_flat(&self) -> bool {
        self.size[2] == 1
    }

    pub fn padding(&self) -> usize {
        padding(self.size)
    }

    /// The part of an array that is not padding.
    pub fn span(&self) -> std::ops::Range<usize> {
        self.padding()..self.padding() + self.len()
    }

    pub fn couplings_mut(&mut self, axis: usize) -> &mut [f32] {
        let span = self.span();
        &mut self.couplings[axis][span]
    }

    fn add_leaks(&mut self, leaks: &[Leak]) {
        let padding = self.padding();
        leaks.iter().for_each(|leak| self.leaks[padding + leak.node] += leak.conductance);
    }
}

fn padding(size: [usize; 3]) -> usize {
    strides(size)[if size[2] == 1 { 1 } else { 2 }].next_multiple_of(32)
}

pub(crate) fn padded_len(size: [usize; 3]) -> usize {
    size.iter().product::<usize>() + 2 * padding(size)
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
}

/// The cells of every level, finest first, each with its grouping into the next.
fn ladder(grid: &Grid) -> Vec<([Cells; 3], [Vec<u32>; 3])> {
    let mut cells =
        grid.axes.clone().map(|axis| Cells { centres: axis.nodes, widths: axis.widths });
    let widths = cells[..grid.dimensions()].iter().flat_map(|cells| &cells.widths);
    let mut widest =
        1.5 * widths.copied().filter(|width| *width > 0.0).fold(f64::INFINITY, f64::min);
    let mut rungs = Vec::new();
    loop {
        let count: usize = cells.iter().map(|cells| cells.widths.len()).product();
        if count == 1 {
            rungs.push((cells, Default::default()));
            return rungs;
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
        rungs.push((std::mem::replace(&mut cells, coarser), groups));
    }
}

/// The size of every level, finest first.
pub(crate) fn level_sizes(grid: &Grid) -> Vec<[usize; 3]> {
    ladder(grid).iter().map(|(cells, _)| [0, 1, 2].map(|axis| cells[axis].widths.len())).collect()
}

/// Every level, finest first and down to a single cell.
pub(crate) fn levels(grid: &Grid, finest: Level, mut leaks: Vec<Leak>) -> Vec<Level> {
    let (rungs, mut levels, mut level) = (ladder(grid), Vec::new(), finest);
    level.add_leaks(&leaks);
    for pair in rungs.windows(2) {
        let ((fine, groups), (coarse, _)) = (&pair[0], &pair[1]);
        level.children = groups.clone();
        level.parents = [0, 1, 2].map(|axis| {
            let members = groups[axis].windows(2).zip(0..);
            members.flat_map(|(group, parent)| (group[0]..group[1]).map(move |_| parent)).collect()
        });
        let mut next = Level::empty([0, 1, 2].map(|axis| coarse[axis].widths.len()));
        for axis in 0..if next.is_flat() { 2 } else { 3 } {
            couple(&level, &mut next, axis, &fine[axis], &coarse[axis]);
        }
        for leak in &mut leaks {
            let from = place(level.size, leak.node);
            let to = [0, 1, 2].map(|axis| level.parents[axis][from[axis]] as usize);
            let axis = leak.axis;
            let (was, is) = (fine[axis].widths[from[axis]], coarse[axis].widths[to[axis]]);
            leak.conductance *= (was.min(leak.reach) / is.min(leak.reach)) as f32;
            leak.node = to[0] + next.size[0] * (to[1] + next.size[1] * to[2]);
        }
        next.add_leaks(&leaks);
        levels.push(std::mem::replace(&mut level, next));
    }
    levels.push(level);
    levels
}

/// Sums the conductances that cross each coarse face, and scales them to the longer distance.
fn couple(level: &Level, next: &mut Level, axis: usize, fine: &Cells, coarse: &Cells) {
    let (size, couplings) = (next.size, &level.couplings[axis][level.span()]);
    let shortening = |cell: usize| {
        let across = level.children[axis][cell + 1] as usize;
        let distance = |cells: &Cells, i: usize| Some(cells.centres.get(i)? - cells.centres[i - 1]);
        distance(fine, across).zip(distance(coarse, cell + 1)).map_or(0.0, |(a, b)| (a / b) as f32)
    };
    let shortening: Vec<f32> = (0..size[axis]).map(shortening).collect();
    let members = |along: usize, cell: usize| {
        let end = level.children[along][cell + 1] as usize;
        if along == axis { end - 1..end } else { level.children[along][cell] as usize..end }
    };
    next.couplings_mut(axis).par_chunks_mut(size[0]).enumerate().with_min_len(64).for_each(
        |(row, out)| {
            let [_, y, z] = place(size, row * size[0]);
            for (j, k) in members(2, z).flat_map(|k| members(1, y).map(move |j| (j, k))) {
                let fine_row = &couplings[level.size[0] * (j + level.size[1] * k)..];
                for (x, out) in out.iter_mut().enumerate() {
                    *out +=
                        fine_row[members(0, x)].iter().sum::<f32>() * shortening[[x, y, z][axis]];
                }
            }
        },
    );
}
