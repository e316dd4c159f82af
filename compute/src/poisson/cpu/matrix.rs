//! The matrix of each level, built from a [`Hierarchy`].

use fearless_simd::dispatch;

use super::jacobi::{Equations, NodeResidual, Stencil};
use crate::poisson::hierarchy::{Hierarchy, Level, Patch};
use crate::poisson::huge_vec::HugeVec;
use crate::poisson::size::Size;
use crate::simd::simd_level;

/// Every array has [`Size::padding`] zeros at each end, so that a node's neighbours can be read
/// without a test.
pub(super) struct Matrix<const D: usize> {
    pub size: Size,
    /// From each node to the next along each axis.
    couplings: [HugeVec<f32>; D],
    dirichlet: HugeVec<f32>,
}

impl<const D: usize> Matrix<D> {
    /// Finest first.
    pub fn all(hierarchy: &Hierarchy<'_>) -> Vec<Self> {
        let couple = |axis, out: &mut [f32]| assemble(hierarchy, axis, out);
        let copy = |out: &mut [f32]| {
            hierarchy.diagonal.inspect(|all| out.copy_from_slice(all));
        };
        let mut matrices = vec![Self::new(&hierarchy.levels[0], couple, copy)];
        for (level, [fine, coarse]) in hierarchy.levels.array_windows().enumerate() {
            let (finer, span) = (&matrices[level], || fine.size.span(D));
            let couple = |axis: usize, out: &mut [f32]| {
                restrict(fine, &finer.couplings[axis][span()], Some(axis), coarse.size, out);
            };
            let sum = |out: &mut [f32]| {
                if hierarchy.diagonal.is_some() {
                    restrict(fine, &finer.dirichlet[span()], None, coarse.size, out);
                }
            };
            matrices.push(Self::new(coarse, couple, sum));
        }
        matrices
    }

    fn new(
        level: &Level,
        couple: impl Fn(usize, &mut [f32]),
        diagonal: impl Fn(&mut [f32]),
    ) -> Self {
        let filled = |fill: &dyn Fn(&mut [f32])| {
            let mut array = HugeVec::zeros(level.size.padded_len(D));
            fill(&mut array[level.size.span(D)]);
            array
        };
        Self {
            size: level.size,
            couplings: std::array::from_fn(|axis| filled(&|out| couple(axis, out))),
            dirichlet: filled(&|out| {
                diagonal(out);
                patch(out, &level.dirichlet);
            }),
        }
    }

    /// The equations that have a right-hand side, which is padded too.
    pub fn with<'a>(&'a self, rhs: &'a [f32]) -> LevelEquations<'a, D> {
        LevelEquations { matrix: self, rhs }
    }
}

pub(super) struct LevelEquations<'a, const D: usize> {
    matrix: &'a Matrix<D>,
    rhs: &'a [f32],
}

impl<const D: usize> LevelEquations<'_, D> {
    /// As [`Equations::apply`], with `result` given the node's value, its right-hand side, its row
    /// times the values, and its diagonal.
    #[inline(always)]
    pub fn rows(
        &self,
        first: usize,
        stencil: Stencil<'_, f32, D>,
        out: &mut [f32],
        result: impl Fn(f32, f32, f32, f32) -> f32,
    ) {
        let (matrix, count) = (self.matrix, out.len());
        let (first, strides) = (first + matrix.size.padding(D), matrix.size.strides());
        let (dirichlet, rhs) = (&matrix.dirichlet[first..][..count], &self.rhs[first..][..count]);
        let (stencil, mut prev, mut next) = (stencil.of_len(count), [dirichlet; D], [dirichlet; D]);
        for axis in 0..D {
            prev[axis] = &matrix.couplings[axis][first - strides[axis]..][..count];
            next[axis] = &matrix.couplings[axis][first..][..count];
        }
        for i in 0..count {
            // Taking differences first avoids cancellation.
            let value = stencil.centre[i];
            let (mut outflow, mut diagonal) = (dirichlet[i] * value, dirichlet[i]);
            for axis in 0..D {
                outflow += prev[axis][i] * (value - stencil.prev[axis][i])
                    + next[axis][i] * (value - stencil.next[axis][i]);
                diagonal += prev[axis][i] + next[axis][i];
            }
            out[i] = result(value, rhs[i], outflow, diagonal);
        }
    }
}

impl<const D: usize> Equations<f32, D> for LevelEquations<'_, D> {
    #[inline(always)]
    fn apply(
        &self,
        first: usize,
        stencil: Stencil<'_, f32, D>,
        out: &mut [f32],
        result: impl Fn(NodeResidual<f32>) -> f32,
    ) {
        self.rows(first, stencil, out, |value, rhs, outflow, diagonal| {
            let residual = rhs - outflow;
            result(NodeResidual { value, residual, correction: correction(residual, diagonal) })
        });
    }
}

/// A node in metal has no row, and no residual.
#[inline(always)]
pub(super) fn correction(residual: f32, diagonal: f32) -> f32 {
    residual / diagonal.max(f32::MIN_POSITIVE)
}

fn patch(array: &mut [f32], patches: &[Patch]) {
    patches.iter().for_each(|patch| array[patch.node as usize] = patch.value);
}

/// The finest level's couplings along one axis.
fn assemble(hierarchy: &Hierarchy<'_>, axis: usize, couplings: &mut [f32]) {
    let (size, simd) = (hierarchy.levels[0].size, simd_level());
    let [xs, ys, zs] = [0, 1, 2]
        .map(|d| if d == axis { &hierarchy.inverse_steps[d] } else { &hierarchy.widths[d] });
    size.for_rows(couplings, |first, out| {
        // The last slice is on the grid's edge, and has no unknowns.
        let Some(next) = hierarchy.material.get(first + size.strides()[axis]..) else { return };
        let ([_, y, z], own) = (size.coords(first), &hierarchy.material[first..][..out.len()]);
        let mut start = 0;
        for run in own.chunk_by(|a, b| a == b) {
            if let Some(permittivity) = hierarchy.permittivities.get(usize::from(run[0])) {
                let factor = permittivity * ys[y] * zs[z];
                let nodes =
                    out[start..][..run.len()].iter_mut().zip(&xs[start..]).zip(&next[start..]);
                dispatch!(simd, _ => nodes.for_each(|((out, x), next)| {
                    *out = if *next == run[0] { factor * x } else { 0.0 };
                }));
            }
            start += run.len();
        }
    });
    patch(couplings, &hierarchy.cuts[axis]);
}

/// Sums an array of one level into one of the next: over each cell, or over its far face along an
/// axis.
pub(super) fn restrict(
    fine: &Level,
    from: &[f32],
    face: Option<usize>,
    coarse: Size,
    to: &mut [f32],
) {
    let members = |axis: usize, cell: usize| {
        let end = fine.children[axis][cell + 1] as usize;
        if face == Some(axis) { end - 1..end } else { fine.children[axis][cell] as usize..end }
    };
    let (columns, simd) = (fine.size.0[0], simd_level());
    coarse.for_runs(to, |first, rows| {
        let mut sums = vec![0.0; columns];
        for (row, out) in rows.chunks_exact_mut(coarse.0[0]).enumerate() {
            let [_, y, z] = coarse.coords(first + row * coarse.0[0]);
            sums.fill(0.0);
            for (j, k) in members(2, z).flat_map(|k| members(1, y).map(move |j| (j, k))) {
                let parts = sums.iter_mut().zip(&from[fine.size.node([0, j, k])..]);
                dispatch!(simd, _ => parts.for_each(|(sum, part)| *sum += part));
            }
            for (out, group) in out.iter_mut().zip(fine.children[0].windows(2)) {
                let (first, last) = (group[0] as usize, group[1] as usize - 1);
                *out = sums[last] + if last > first && face != Some(0) { sums[first] } else { 0.0 };
            }
            match face {
                Some(0) => out.iter_mut().zip(&fine.step_ratios[0]).for_each(|(to, by)| *to *= by),
                Some(axis) => {
                    let by = fine.step_ratios[axis][[y, z][axis - 1]];
                    out.iter_mut().for_each(|out| *out *= by);
                }
                None => {}
            }
        }
    });
}
