//! Poisson's equation on a uniform grid, by the standard 5- or 7-point finite differences.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use super::huge_vec::HugeVec;
use super::size::{MIN_TASK, Size};
use crate::simd::simd_level;

/// The most nodes that a uniform grid may have.
pub const MAX_NODES: usize = 1 << 30;

/// The material of a free node.
const FREE: u16 = 0;

/// The precision of a grid: `f32` or `f64`.
pub trait Real:
    bytemuck::Pod
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Send
    + Sync
{
    /// Whether it is not a number.
    fn is_nan(self) -> bool {
        self.into().is_nan()
    }
}

impl Real for f32 {}
impl Real for f64 {}

/// A Poisson problem on a uniform grid in two or three dimensions.
///
/// At every free node, the potential times the number of neighbours equals the sum of their
/// potentials plus the node's source. Arrays of nodes have x running fastest, then y.
#[derive(Debug)]
pub struct UniformGrid<T> {
    pub(crate) size: Size,
    potential: HugeVec<T>,
    /// NaN at a fixed node.
    pub(crate) sources: HugeVec<T>,
}

/// What is known of one node of a [`UniformGrid`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node<T> {
    /// A Dirichlet condition: the potential is this value.
    Fixed(T),
    /// An unknown with this source: the charge density times the square of the spacing, over the
    /// permittivity.
    Free(T),
}

impl<T: Real> UniformGrid<T> {
    /// Calls `node` with each node's x, y and z index. A side of 1 along z makes the grid 2D. Free
    /// nodes start at zero, and any on the boundary are fixed at zero.
    ///
    /// # Panics
    /// If a side has under three nodes, or there are more than [`MAX_NODES`].
    pub fn new(sides: [usize; 3], node: impl Fn([usize; 3]) -> Node<T> + Sync) -> Self {
        let count = sides.iter().try_fold(1, |count: usize, side| count.checked_mul(*side));
        assert!(
            sides[0] >= 3 && sides[1] >= 3 && sides[2] != 0 && sides[2] != 2,
            "a grid needs three nodes a side"
        );
        let count = count.filter(|count| *count <= MAX_NODES).expect("the grid has too many nodes");
        let (size, zero, fixed) = (Size(sides), T::from(0.0), T::from(f32::NAN));
        let (mut potential, mut sources) = (HugeVec::zeros(count), HugeVec::zeros(count));
        let nodes = potential.par_iter_mut().zip(&mut *sources).enumerate().with_min_len(MIN_TASK);
        nodes.for_each(|(k, (potential, source))| {
            let coords = size.coords(k);
            let is_inner = (0..size.dimensions()).all(|d| (1..sides[d] - 1).contains(&coords[d]));
            (*potential, *source) = match node(coords) {
                Node::Fixed(potential) => (potential, fixed),
                Node::Free(source) => (zero, if is_inner { source } else { fixed }),
            };
        });
        Self { size, potential, sources }
    }

    /// The potential before any solver has touched it.
    pub fn initial_potential(&self) -> &[T] {
        &self.potential
    }

    /// The 2-norm of a potential's residual over the free nodes, summed in f64.
    ///
    /// # Panics
    /// Unless `potential` has one value for each node.
    pub fn residual<U: Real>(&self, potential: &[U]) -> f64 {
        assert_eq!(potential.len(), self.size.len(), "the potential needs one value for each node");
        let columns = self.size.0[0];
        let of_row = |squares: &mut Vec<f64>, first: usize| {
            self.map_residuals(potential, first, squares, |flux| flux * flux);
            squares.iter().sum()
        };
        let rows =
            (0..self.size.len()).into_par_iter().step_by(columns).with_min_len(MIN_TASK / columns);
        let parts: Vec<f64> = rows.map_init(|| vec![0.0; columns], of_row).collect();
        parts.iter().sum::<f64>().sqrt()
    }

    /// Sets `out` to a function of the residual at each of a run of nodes, from `first` on.
    pub(super) fn map_residuals<U: Real, V: Copy>(
        &self,
        potential: &[U],
        first: usize,
        out: &mut [V],
        result: impl Fn(f64) -> V,
    ) {
        // The first and last slices are fixed, and every other node has all of its neighbours.
        let ([_, row, _], slice) =
            (self.size.strides(), self.size.strides()[self.size.dimensions() - 1]);
        let inner = first.max(slice)..(first + out.len()).min(self.size.len() - slice);
        out.fill(result(0.0));
        if inner.is_empty() {
            return;
        }
        let (count, depth) = (inner.len(), f64::from(self.size.dimensions() == 3));
        dispatch!(simd_level(), _ => {
            let out = &mut out[inner.start - first..][..count];
            let sources = &self.sources[inner.start..][..count];
            let from = |first: usize| &potential[first..][..count];
            let sides = |stride: usize| (from(inner.start - stride), from(inner.start + stride));
            let (own, x, y, z) = (from(inner.start), sides(1), sides(row), sides(slice));
            for i in 0..count {
                let twice = 2.0 * own[i].into();
                let second = |(prev, next): (&[U], &[U])| prev[i].into() + next[i].into() - twice;
                let flux = sources[i].into() + second(x) + second(y) + depth * second(z);
                out[i] = result(if sources[i].is_nan() { 0.0 } else { flux });
            }
        });
    }

    /// Calls `take` with the grid's multigrid hierarchy.
    pub(super) fn with_hierarchy<R>(&self, take: impl FnOnce(&Hierarchy<'_>) -> R) -> R {
        let mut material = HugeVec::zeros(self.size.len());
        self.size.for_runs(&mut material, |first, out| {
            for (out, source) in out.iter_mut().zip(&self.sources[first..]) {
                *out = if source.is_nan() { Hierarchy::NO_UNKNOWN } else { FREE };
            }
        });
        let [_, rows, _] = self.size.sliced(self.size.dimensions());
        take(&Hierarchy::uniform(self.size, &material, |slice| {
            let (rows, mut terms) = (slice * rows..(slice + 1) * rows, Vec::new());
            rows.for_each(|row| add_terms(self.size, &material, row, &mut terms));
            terms
        }))
    }
}

/// Adds a Dirichlet term for each side on which a free node of the row has a fixed neighbour.
fn add_terms(size: Size, material: &[u16], row: usize, terms: &mut Vec<(u32, u8, f32)>) {
    let first = row * size.0[0];
    let own = &material[first..][..size.0[0]];
    if !own.contains(&FREE) {
        return;
    }
    for (axis, stride) in (0..).zip(&size.strides()[..size.dimensions()]) {
        for beside in [first - stride, first + stride].map(|at| &material[at..][..own.len()]) {
            // Nearly every piece is like its neighbour, and comparing one whole is quick.
            let pieces = (first..).step_by(32).zip(own.chunks(32).zip(beside.chunks(32)));
            let bytes = bytemuck::cast_slice::<_, u8>;
            for (start, (own, beside)) in pieces.filter(|(_, (a, b))| bytes(a) != bytes(b)) {
                let pairs = (start as u32..).zip(own.iter().zip(beside));
                let on_boundary = pairs.filter(|(_, (own, beside))| own < beside);
                terms.extend(on_boundary.map(|(node, _)| (node, axis, 1.0)));
            }
        }
    }
}
