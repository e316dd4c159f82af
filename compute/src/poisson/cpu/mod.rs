//! Multigrid's stages on the CPU: plain loops over shifted slices, which the compiler turns into
//! the widest SIMD that the processor has.

mod jacobi;
mod matrix;
mod sweeper;

use fearless_simd::dispatch;
use rayon::prelude::*;

use self::jacobi::{Pass, Stencil};
use self::matrix::{Matrix, correction, restrict};
pub(crate) use self::sweeper::CpuSweeper;
use super::error::Result;
use super::hierarchy::{Hierarchy, Level};
use super::huge_vec::HugeVec;
use super::multigrid::{PieceReader, RowWriter, Stages};
use super::size::MIN_TASK;
use crate::simd::simd_level;

/// Nodes in one part of a sum. The parts are added in order, so threads never change a result.
const CHUNK: usize = MIN_TASK / 2;

pub(crate) fn cpu_stages(hierarchy: &Hierarchy<'_>) -> Box<dyn Stages> {
    match hierarchy.dimensions() {
        2 => Box::new(CpuStages::<2>::new(hierarchy)),
        _ => Box::new(CpuStages::<3>::new(hierarchy)),
    }
}

/// The vectors are padded as the matrix is.
struct LevelArrays<const D: usize> {
    /// Its size, and how its cells are grouped into the next level.
    layout: Level,
    matrix: Matrix<D>,
    rhs: HugeVec<f32>,
    estimate: HugeVec<f32>,
    scratch: HugeVec<f32>,
}

struct CpuStages<const D: usize> {
    levels: Vec<LevelArrays<D>>,
    direction: HugeVec<f32>,
    /// It has no padding.
    solution: HugeVec<f64>,
    /// Until the first step, what the solution holds counts as zero.
    has_advanced: bool,
}

impl<const D: usize> CpuStages<D> {
    fn new(hierarchy: &Hierarchy<'_>) -> Self {
        let level = |(matrix, layout): (Matrix<D>, &Level)| {
            let [rhs, estimate, scratch] =
                [(); 3].map(|()| HugeVec::zeros(layout.size.padded_len(D)));
            let (parents, children) = (layout.parents.clone(), layout.children.clone());
            let layout = Level { size: layout.size, parents, children, ..Level::default() };
            LevelArrays { layout, matrix, rhs, estimate, scratch }
        };
        let finest = hierarchy.levels[0].size;
        Self {
            levels: Matrix::all(hierarchy).into_iter().zip(&hierarchy.levels).map(level).collect(),
            direction: HugeVec::zeros(finest.padded_len(D)),
            solution: HugeVec::zeros(finest.len()),
            has_advanced: false,
        }
    }
}

/// Runs `work` on each chunk of an array, with the chunk's first index, and sums what it returns.
fn over_chunks<T: Send>(out: &mut [T], work: impl Fn(usize, &mut [T]) -> f32 + Sync) -> f64 {
    let simd = simd_level();
    let chunks = out.par_chunks_mut(CHUNK).enumerate().with_min_len(MIN_TASK / CHUNK);
    let parts: Vec<f32> =
        chunks.map(|(k, out)| dispatch!(simd, _ => work(k * CHUNK, out))).collect();
    parts.into_iter().map(f64::from).sum()
}

/// Calls `change` on each of `out` with the value at the same index of `with`.
pub(super) fn update<T: Send, U: Copy + Sync>(
    out: &mut [T],
    with: &[U],
    change: impl Fn(&mut T, U) + Sync,
) {
    over_chunks(
        out,
        #[inline(always)]
        |first, out| {
            out.iter_mut().zip(&with[first..]).for_each(|(out, with)| change(out, *with));
            0.0
        },
    );
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<32>(), b[..a.len()].as_chunks::<32>());
    let mut lanes = [0.0; 32];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..32 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    lanes.iter().sum::<f32>() + rest_a.iter().zip(rest_b).map(|(a, b)| a * b).sum::<f32>()
}

impl<const D: usize> Stages for CpuStages<D> {
    fn levels(&self) -> usize {
        self.levels.len()
    }

    fn begin(&mut self, residual: RowWriter<'_>) -> Result {
        let LevelArrays { layout: Level { size, .. }, rhs, .. } = &mut self.levels[0];
        size.for_runs(&mut rhs[size.span(D)], residual);
        self.has_advanced = false;
        Ok(())
    }

    fn smooth_and_restrict(&mut self, level: usize, [first_damping, damping]: [f32; 2]) -> Result {
        let (upper, lower) = self.levels.split_at_mut(level + 1);
        let LevelArrays { layout, matrix, rhs, estimate, scratch } = &mut upper[level];
        let (size, equations) = (layout.size, &matrix.with(rhs));
        // A sweep from zero needs no neighbours, so it needs no halo either.
        let start = row_writer(
            #[inline(always)]
            |first, out| {
                let unread = Stencil::in_array(rhs, size, first + size.padding(D), out.len());
                equations.rows(first, unread, out, |_, rhs, _, diagonal| {
                    first_damping * correction(rhs, diagonal)
                });
            },
        );
        Pass { size, equations, start, damping: &[damping] }
            .run(&mut estimate[size.span(D)], Some(&mut scratch[size.span(D)]));
        if let Some(next) = lower.first_mut() {
            let (coarse, rhs) = (next.layout.size, &mut next.rhs);
            restrict(layout, &scratch[size.span(D)], None, coarse, &mut rhs[coarse.span(D)]);
        }
        Ok(())
    }

    fn prolong_and_smooth(&mut self, level: usize, damping: [f32; 2]) -> Result {
        let (upper, lower) = self.levels.split_at_mut(level + 1);
        let LevelArrays { layout, matrix, rhs, estimate, scratch } = &mut upper[level];
        let (size, coarse, [xs, ys, zs]) = (layout.size, lower[0].layout.size, &layout.parents);
        let (own, corrections) = (&estimate[size.span(D)], &lower[0].estimate[coarse.span(D)]);
        let start = row_writer(
            #[inline(always)]
            |first, rows| {
                for (row, out) in rows.chunks_exact_mut(size.0[0]).enumerate() {
                    let first = first + row * size.0[0];
                    let [_, y, z] = size.coords(first);
                    let parents = &corrections[coarse.node([0, ys[y] as usize, zs[z] as usize])..];
                    for ((out, own), &x) in out.iter_mut().zip(&own[first..]).zip(xs) {
                        *out = own + parents[x as usize];
                    }
                }
            },
        );
        Pass { size, equations: &matrix.with(rhs), start, damping: &damping }
            .run(&mut scratch[size.span(D)], None);
        std::mem::swap(estimate, scratch);
        Ok(())
    }

    fn energy(&mut self) -> Result<f64> {
        let LevelArrays { rhs, estimate, .. } = &mut self.levels[0];
        Ok(over_chunks(
            estimate,
            #[inline(always)]
            |first, estimate| dot(estimate, &rhs[first..]),
        ))
    }

    fn update_direction(&mut self, beta: f32) -> Result<f64> {
        let LevelArrays { matrix, estimate, scratch, .. } = &mut self.levels[0];
        update(&mut self.direction, estimate, move |own, estimate| *own = beta * *own + estimate);
        let (size, direction) = (matrix.size, &*self.direction);
        Ok(over_chunks(
            &mut scratch[size.span(D)],
            #[inline(always)]
            |first, out| {
                let stencil =
                    Stencil::in_array(direction, size, first + size.padding(D), out.len());
                let centre = stencil.centre;
                matrix.with(direction).rows(first, stencil, out, |_, _, outflow, _| outflow);
                dot(out, centre)
            },
        ))
    }

    fn advance(&mut self, alpha: f32) -> Result {
        let LevelArrays { matrix, rhs, scratch, .. } = &mut self.levels[0];
        let direction = &self.direction[matrix.size.span(D)];
        if std::mem::replace(&mut self.has_advanced, true) {
            update(&mut self.solution, direction, move |own, by| {
                *own += f64::from(alpha) * f64::from(by)
            });
        } else {
            update(&mut self.solution, direction, move |own, by| {
                *own = f64::from(alpha) * f64::from(by)
            });
        }
        update(rhs, scratch, move |own, product| *own -= alpha * product);
        Ok(())
    }

    fn read_solution(&mut self, take: PieceReader<'_>) -> Result {
        if self.has_advanced {
            take(0, &self.solution);
        }
        Ok(())
    }
}

/// Gives a closure the signature of [`Pass::start`].
fn row_writer<F: Fn(usize, &mut [f32]) + Sync>(start: F) -> F {
    start
}
