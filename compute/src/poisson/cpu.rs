//! The solver's stages on the CPU: plain loops over shifted slices, which the compiler turns into
//! the widest SIMD that the processor has.

use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::grid::{place, strides};
use super::levels::{Level, padded_len};
use super::multigrid::{Outcome, Stages};

/// Nodes in one task. Sums are taken over these in order, so threads never change a result.
const CHUNK: usize = 1 << 13;
/// Levels with fewer chunks than twice this stay on one thread.
const CHUNKS_A_TASK: usize = 2;

struct Vectors {
    right: Vec<f32>,
    estimate: Vec<f32>,
    spare: Vec<f32>,
}

pub(crate) struct CpuStages {
    levels: Arc<[Level]>,
    vectors: Vec<Vectors>,
    direction: Vec<f32>,
    /// It has no padding.
    solution: Vec<f64>,
}

impl CpuStages {
    pub fn new(levels: Arc<[Level]>) -> Self {
        let zeros = |level: &Level| vec![0.0; padded_len(level.size)];
        let vectors =
            |level| Vectors { right: zeros(level), estimate: zeros(level), spare: zeros(level) };
        let (direction, solution) = (zeros(&levels[0]), vec![0.0; levels[0].len()]);
        Self { vectors: levels.iter().map(vectors).collect(), direction, solution, levels }
    }
}

/// Runs `work` on each chunk of a level's nodes, with the chunk's place in the padded arrays, and
/// sums what it returns.
fn over_chunks(
    level: &Level,
    out: &mut [f32],
    work: impl Fn(usize, &mut [f32]) -> f32 + Sync,
) -> f64 {
    let simd = fearless_simd::Level::new();
    let chunks = out[level.span()].par_chunks_mut(CHUNK).enumerate().with_min_len(CHUNKS_A_TASK);
    let start = level.padding();
    let parts: Vec<f32> =
        chunks.map(|(k, out)| dispatch!(simd, _ => work(start + k * CHUNK, out))).collect();
    parts.into_iter().map(f64::from).sum()
}

/// What the stencil finds at one node.
struct Balance {
    value: f32,
    right: f32,
    /// The row of the matrix times the vector, as differences, which keep their digits.
    outflow: f32,
    diagonal: f32,
}

impl Balance {
    /// A node in metal has no row, and nothing to balance.
    #[inline(always)]
    fn correction(&self, unbalanced: f32) -> f32 {
        unbalanced / self.diagonal.max(f32::MIN_POSITIVE)
    }
}

#[inline(always)]
fn stencil(
    level: &Level,
    vectors: [&[f32]; 2],
    start: usize,
    out: &mut [f32],
    result: impl Fn(Balance) -> f32,
) {
    if level.is_flat() {
        stencil_in::<2>(level, vectors, start, out, result);
    } else {
        stencil_in::<3>(level, vectors, start, out, result);
    }
}

#[inline(always)]
fn stencil_in<const DIMENSIONS: usize>(
    level: &Level,
    [values, right]: [&[f32]; 2],
    start: usize,
    out: &mut [f32],
    result: impl Fn(Balance) -> f32,
) {
    let count = out.len();
    let arms = |axis: usize| {
        let axis = axis.min(DIMENSIONS - 1);
        let (stride, couplings) = (strides(level.size)[axis], &level.couplings[axis]);
        let (back, on) = (start - stride, start + stride);
        (
            &couplings[back..][..count],
            &values[back..][..count],
            &couplings[start..][..count],
            &values[on..][..count],
        )
    };
    let (x, y, z) = (arms(0), arms(1), arms(2));
    let (leaks, right, values) =
        (&level.leaks[start..][..count], &right[start..][..count], &values[start..][..count]);
    for i in 0..count {
        let value = values[i];
        let mut outflow = leaks[i] * value + x.0[i] * (value - x.1[i]) + x.2[i] * (value - x.3[i]);
        outflow += y.0[i] * (value - y.1[i]) + y.2[i] * (value - y.3[i]);
        let mut diagonal = leaks[i] + (x.0[i] + x.2[i]) + (y.0[i] + y.2[i]);
        if DIMENSIONS == 3 {
            outflow += z.0[i] * (value - z.1[i]) + z.2[i] * (value - z.3[i]);
            diagonal += z.0[i] + z.2[i];
        }
        out[i] = result(Balance { value, right: right[i], outflow, diagonal });
    }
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

/// `out = keep × out + scale × other`.
fn blend(level: &Level, out: &mut [f32], keep: f32, other: &[f32], scale: f32) {
    over_chunks(
        level,
        out,
        #[inline(always)]
        |start, out| {
            out.iter_mut()
                .zip(&other[start..])
                .for_each(|(out, other)| *out = keep * *out + scale * other);
            0.0
        },
    );
}

pub(super) fn add_scaled<T: Copy + Into<f64> + Sync>(out: &mut [f64], change: &[T], scale: f64) {
    let chunks =
        out.par_chunks_mut(CHUNK).zip(change.par_chunks(CHUNK)).with_min_len(CHUNKS_A_TASK);
    chunks.for_each(|(out, change)| {
        out.iter_mut().zip(change).for_each(|(out, change)| *out += scale * (*change).into());
    });
}

impl Stages for CpuStages {
    fn levels(&self) -> usize {
        self.levels.len()
    }

    fn bytes(&self) -> usize {
        let vectors = self.vectors.iter().flat_map(|own| [&own.right, &own.estimate, &own.spare]);
        let vectors = vectors.chain([&self.direction]).map(|array| size_of_val(&**array));
        vectors.chain(self.levels.iter().map(Level::bytes)).sum::<usize>()
            + size_of_val(&*self.solution)
    }

    fn begin(&mut self, residual: &[f32]) -> Outcome {
        self.vectors[0].right[self.levels[0].span()].copy_from_slice(residual);
        self.solution.fill(0.0);
        Ok(())
    }

    fn first_sweep(&mut self, level: usize, damping: f32) -> Outcome {
        let (level, Vectors { right, estimate, .. }) =
            (&self.levels[level], &mut self.vectors[level]);
        over_chunks(
            level,
            estimate,
            #[inline(always)]
            |start, out| {
                stencil(level, [right, right], start, out, |at| damping * at.correction(at.right));
                0.0
            },
        );
        Ok(())
    }

    fn sweep(&mut self, level: usize, damping: f32) -> Outcome {
        let (level, Vectors { right, estimate, spare }) =
            (&self.levels[level], &mut self.vectors[level]);
        over_chunks(
            level,
            spare,
            #[inline(always)]
            |start, out| {
                let relaxed =
                    |at: Balance| at.value + damping * at.correction(at.right - at.outflow);
                stencil(level, [estimate, right], start, out, relaxed);
                0.0
            },
        );
        std::mem::swap(estimate, spare);
        Ok(())
    }

    fn restrict(&mut self, level: usize) -> Outcome {
        let (fine, coarse) = (&self.levels[level], &self.levels[level + 1]);
        let (upper, lower) = self.vectors.split_at_mut(level + 1);
        let (Vectors { right, estimate, .. }, simd) = (&upper[level], fearless_simd::Level::new());
        let members = |axis: usize, cell: usize| {
            fine.children[axis][cell] as usize..fine.children[axis][cell + 1] as usize
        };
        let rows = lower[0].right[coarse.span()].par_chunks_mut(coarse.size[0]).enumerate();
        let scratch = || [0, 1].map(|_| vec![0.0; fine.size[0]]);
        rows.with_min_len(CHUNK / coarse.size[0] + 1).for_each_init(
            scratch,
            |[part, sums], (row, out)| {
                let [_, y, z] = place(coarse.size, row * coarse.size[0]);
                sums.fill(0.0);
                for (j, k) in members(2, z).flat_map(|k| members(1, y).map(move |j| (j, k))) {
                    let start = fine.padding() + fine.size[0] * (j + fine.size[1] * k);
                    dispatch!(simd, _ => {
                        stencil(fine, [estimate, right], start, part, |at| at.right - at.outflow);
                        sums.iter_mut().zip(&*part).for_each(|(sum, part)| *sum += part);
                    });
                }
                for (out, group) in out.iter_mut().zip(fine.children[0].windows(2)) {
                    let (first, last) = (group[0] as usize, group[1] as usize - 1);
                    *out = sums[first] + if last > first { sums[last] } else { 0.0 };
                }
            },
        );
        Ok(())
    }

    fn prolong(&mut self, level: usize) -> Outcome {
        let (fine, coarse) = (&self.levels[level], &self.levels[level + 1]);
        let (upper, lower) = self.vectors.split_at_mut(level + 1);
        let correction = &lower[0].estimate[coarse.span()];
        let rows = upper[level].estimate[fine.span()].par_chunks_mut(fine.size[0]).enumerate();
        rows.with_min_len(2 * CHUNK / fine.size[0] + 1).for_each(|(row, out)| {
            let [_, y, z] = place(fine.size, row * fine.size[0]);
            let (j, k) = (fine.parents[1][y] as usize, fine.parents[2][z] as usize);
            let parents = &correction[coarse.size[0] * (j + coarse.size[1] * k)..];
            out.iter_mut()
                .zip(&fine.parents[0])
                .for_each(|(out, &parent)| *out += parents[parent as usize]);
        });
        Ok(())
    }

    fn energy(&mut self) -> Outcome<f64> {
        let Vectors { right, estimate, .. } = &mut self.vectors[0];
        Ok(over_chunks(
            &self.levels[0],
            estimate,
            #[inline(always)]
            |start, out| dot(out, &right[start..]),
        ))
    }

    fn turn(&mut self, keep: f32) -> Outcome<f64> {
        let (level, Vectors { estimate, spare, .. }) = (&self.levels[0], &mut self.vectors[0]);
        blend(level, &mut self.direction, keep, estimate, 1.0);
        let direction = &self.direction;
        Ok(over_chunks(
            level,
            spare,
            #[inline(always)]
            |start, out| {
                stencil(level, [direction, direction], start, out, |at| at.outflow);
                dot(out, &direction[start..])
            },
        ))
    }

    fn advance(&mut self, step: f32) -> Outcome {
        let (level, Vectors { right, spare, .. }) = (&self.levels[0], &mut self.vectors[0]);
        add_scaled(&mut self.solution, &self.direction[level.span()], step.into());
        blend(level, right, 1.0, spare, -step);
        Ok(())
    }

    fn solution(&mut self, out: &mut [f64]) -> Outcome {
        out.copy_from_slice(&self.solution);
        Ok(())
    }
}
