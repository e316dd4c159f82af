//! Poisson's equation as a textbook has it, on a uniform grid.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::grid::{Axis, Grid};
use super::ladder::Ladder;
use super::leaks::{Leak, Leaks};
use super::pages::Pages;
use super::setting::Matter;
use super::size::{Size, TASK};

/// The most nodes that a uniform grid may have.
pub const MAX_NODES: usize = 1 << 30;

/// `f32` or `f64`.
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
    fn is_nan(self) -> bool {
        self.into().is_nan()
    }
}

impl Real for f32 {}
impl Real for f64 {}

/// At every free node, the node times its number of neighbours is their sum plus its source.
#[derive(Debug)]
pub struct Uniform<T> {
    pub(crate) size: Size,
    potential: Pages<T>,
    /// NaN at a held node.
    pub(crate) sources: Pages<T>,
}

/// What is known of one node of a [`Uniform`] grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node<T> {
    /// Its potential is fixed.
    Held(T),
    /// Its charge density times the square of the spacing, over the permittivity.
    Free(T),
}

impl<T: Real> Uniform<T> {
    /// A size of 1 along z makes it flat. Free nodes start at zero, and any on the edge are held there.
    ///
    /// # Panics
    /// If a side has under three nodes, or there are more than [`MAX_NODES`].
    pub fn new(sides: [usize; 3], node: impl Fn([usize; 3]) -> Node<T> + Sync) -> Self {
        let count = sides.iter().try_fold(1, |count: usize, side| count.checked_mul(*side));
        assert!(
            sides[0] >= 3 && sides[1] >= 3 && sides[2] != 0 && sides[2] != 2,
            "a grid needs three nodes a side"
        );
        let count =
            count.filter(|count| *count <= MAX_NODES).expect("the grid has too many nodes");
        let (size, zero, held) = (Size(sides), T::from(0.0), T::from(f32::NAN));
        let (mut potential, mut sources) = (Pages::zeros(count), Pages::zeros(count));
        let nodes = potential.par_iter_mut().zip(&mut *sources).enumerate().with_min_len(TASK);
        nodes.for_each(|(k, (potential, source))| {
            let place = size.place(k);
            let is_inner = (0..size.dimensions()).all(|d| (1..sides[d] - 1).contains(&place[d]));
            (*potential, *source) = match node(place) {
                Node::Held(potential) => (potential, held),
                Node::Free(source) => (zero, if is_inner { source } else { held }),
            };
        });
        Self { size, potential, sources }
    }

    /// The potential before any solver has touched it.
    pub fn start(&self) -> &[T] {
        &self.potential
    }

    /// The norm of what a potential leaves unbalanced, summed in f64.
    pub fn residual<U: Real>(&self, potential: &[U]) -> f64 {
        let columns = self.size.0[0];
        let of_row = |squares: &mut Vec<f64>, first: usize| {
            self.unbalanced(potential, first, squares, |flux| flux * flux);
            squares.iter().sum()
        };
        let rows =
            (0..self.size.len()).into_par_iter().step_by(columns).with_min_len(TASK / columns);
        let parts: Vec<f64> = rows.map_init(|| vec![0.0; columns], of_row).collect();
        parts.iter().sum::<f64>().sqrt()
    }

    /// Sets `out` to a function of what is unbalanced at each of a run of nodes, from `first` on.
    pub(super) fn unbalanced<U: Real, V: Copy>(
        &self,
        potential: &[U],
        first: usize,
        out: &mut [V],
        result: impl Fn(f64) -> V,
    ) {
        // The first and last slices are held, and every other node has all of its neighbours.
        let ([_, row, _], slice) =
            (self.size.strides(), self.size.strides()[self.size.dimensions() - 1]);
        let inner = first.max(slice)..(first + out.len()).min(self.size.len() - slice);
        out.fill(result(0.0));
        if inner.is_empty() {
            return;
        }
        let (count, depth) = (inner.len(), f64::from(self.size.dimensions() == 3));
        dispatch!(fearless_simd::Level::new(), _ => {
            let out = &mut out[inner.start - first..][..count];
            let sources = &self.sources[inner.start..][..count];
            let from = |first: usize| &potential[first..][..count];
            let sides = |stride: usize| (from(inner.start - stride), from(inner.start + stride));
            let (own, x, y, z) = (from(inner.start), sides(1), sides(row), sides(slice));
            for i in 0..count {
                let twice = 2.0 * own[i].into();
                let pull = |(back, on): (&[U], &[U])| back[i].into() + on[i].into() - twice;
                let flux = sources[i].into() + pull(x) + pull(y) + depth * pull(z);
                out[i] = result(if sources[i].is_nan() { 0.0 } else { flux });
            }
        });
    }

    /// Hands over its matrix, in the form that a scene's has.
    pub(super) fn with_ladder<R>(&self, take: impl FnOnce(&Ladder<'_>) -> R) -> R {
        let mut matter = Pages::zeros(self.size.len());
        self.size.for_runs(&mut matter, |first, out| {
            for (out, source) in out.iter_mut().zip(&self.sources[first..]) {
                *out = if source.is_nan() { Matter::FAR_EDGE } else { Matter::OPEN };
            }
        });
        let axis = |count: usize| match count {
            1 => Axis::single(),
            _ => Axis::through((0..count).map(|k| k as f64).collect()),
        };
        let grid = Grid { axes: self.size.0.map(axis) };
        let [_, rows, slices] = self.size.sliced(self.size.dimensions());
        let leaks = Leaks::new((0..slices).into_par_iter().map(|slice| {
            let mut leaks = Vec::new();
            (slice * rows..(slice + 1) * rows)
                .for_each(|row| add_leaks(self.size, &matter, row, &mut leaks));
            leaks
        }));
        take(&Ladder::new(&grid, &matter, vec![1.0], Default::default(), leaks))
    }
}

/// One for each side on which a free node of the row has a held neighbour.
fn add_leaks(size: Size, matter: &[Matter], row: usize, leaks: &mut Vec<Leak>) {
    let first = row * size.0[0];
    let own = &matter[first..][..size.0[0]];
    if !own.contains(&Matter::OPEN) {
        return;
    }
    for (axis, stride) in (0..).zip(&size.strides()[..size.dimensions()]) {
        for beside in [first - stride, first + stride].map(|first| &matter[first..][..own.len()]) {
            // Nearly every piece is like its neighbour, and comparing one whole is quick.
            let pieces = (first..).step_by(32).zip(own.chunks(32).zip(beside.chunks(32)));
            let bytes = bytemuck::cast_slice::<_, u8>;
            for (start, (own, beside)) in pieces.filter(|(_, (a, b))| bytes(a) != bytes(b)) {
                let pairs = (start as u32..).zip(own.iter().zip(beside));
                let leaking = pairs.filter(|(_, (own, beside))| own < beside);
                let reach = f32::INFINITY;
                leaks.extend(leaking.map(|(node, _)| Leak { node, axis, conductance: 1.0, reach }));
            }
        }
    }
}
