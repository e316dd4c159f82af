//! The collocation matrix, as a hierarchical matrix.
//!
//! A block between two clusters that stand apart is kept as a product of thin factors, found by
//! adaptive cross approximation (Bebendorf 2000). Every other entry is kept as it is.

use std::collections::BTreeMap;
use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::cluster::{Cluster, gap};
use super::collocation::Collocation;
use super::dense::{Entries, add_scaled, dot};
use super::element::NodeCache;
use crate::cancel::Cancel;
use crate::simd::simd_level;
use crate::solve_error::{Result, SolveError};

/// The rows that must all agree with an approximation before it is accepted.
const CHECKS: usize = 4;
/// The most rows that one thread integrates together, a piece at a time, so that they share its nodes.
const MAX_BAND: usize = 64;

/// Consecutive rows, with all of their entries that are not in a low-rank block.
struct Strip {
    rows: Range<usize>,
    /// Runs of columns, each with where it starts in a row of `entries`.
    runs: Vec<(Range<usize>, usize)>,
    entries: Vec<Entries>,
    /// The low-rank blocks that hold the rest.
    far: Vec<usize>,
}

/// The sum of each of `left` times the transpose of its `right`.
struct LowRank {
    rows: Range<usize>,
    columns: Range<usize>,
    left: Vec<Entries>,
    right: Vec<Entries>,
}

pub(super) struct Matrix {
    strips: Vec<Strip>,
    far: Vec<LowRank>,
}

/// The blocks of a matrix, by the pieces of their rows and columns.
struct Partition<'a> {
    collocation: &'a Collocation<'a>,
    /// A cluster with fewer unknowns is too small to repay compression.
    min_size: usize,
    /// By a strip's first piece.
    near: BTreeMap<usize, Vec<Range<usize>>>,
    far: Vec<[Range<usize>; 2]>,
}

impl Partition<'_> {
    fn halves<'c>(&self, cluster: &'c Cluster) -> Option<&'c [Cluster; 2]> {
        let size = self.collocation.unknowns_of(cluster.panels.clone()).len();
        cluster.children.as_deref().filter(|_| size >= 2 * self.min_size)
    }

    fn divide(&mut self, rows: &Cluster, columns: &Cluster) {
        let size = |it: &Cluster| self.collocation.unknowns_of(it.panels.clone()).len();
        let is_apart =
            gap(rows.extent, columns.extent) > 0.4 * rows.diameter().min(columns.diameter());
        if is_apart && 2 * size(rows).min(size(columns)) >= self.min_size {
            return self.far.push([rows.panels.clone(), columns.panels.clone()]);
        }
        match (self.halves(rows), self.halves(columns)) {
            (Some(rows), Some(columns)) => {
                (0..4).for_each(|k| self.divide(&rows[k / 2], &columns[k % 2]));
            }
            (Some(halves), None) => halves.iter().for_each(|half| self.divide(half, columns)),
            (None, Some(halves)) => halves.iter().for_each(|half| self.divide(rows, half)),
            (None, None) => {
                self.near.entry(rows.panels.start).or_default().push(columns.panels.clone())
            }
        }
    }
}

impl Matrix {
    pub fn new(collocation: &Collocation, tree: &Cluster, cancel: &Cancel) -> Result<Self> {
        let digits = collocation.digits - 1.0;
        let min_size = (3.0 * digits * digits) as usize;
        let mut partition =
            Partition { collocation, min_size, near: BTreeMap::new(), far: Vec::new() };
        partition.divide(tree, tree);
        let unless_cancelled =
            || if cancel.is_cancelled() { Err(SolveError::Cancelled) } else { Ok(()) };
        let strip = |cluster: &Cluster| {
            unless_cancelled()?;
            let near = partition.near.get(&cluster.panels.start).cloned().unwrap_or_default();
            Ok(Strip::new(collocation, cluster.panels.clone(), near))
        };
        let compress = |[rows, columns]: &[Range<usize>; 2]| {
            unless_cancelled()?;
            Ok(LowRank::new(collocation, rows.clone(), columns.clone(), 0.1f64.powf(digits)))
        };
        let leaves = tree.cut(&|cluster| partition.halves(cluster).is_none());
        let (strips, far) = rayon::join(
            || leaves.into_par_iter().with_max_len(1).map(strip).collect::<Result<Vec<_>>>(),
            || partition.far.par_iter().with_max_len(1).map(compress).collect::<Result<Vec<_>>>(),
        );
        let (mut strips, far) = (strips?, far?);
        for (index, block) in far.iter().enumerate() {
            let first = strips.partition_point(|strip| strip.rows.start < block.rows.start);
            let within =
                strips[first..].iter_mut().take_while(|strip| strip.rows.end <= block.rows.end);
            within.for_each(|strip| strip.far.push(index));
        }
        Ok(Self { strips, far })
    }

    pub fn bytes(&self) -> usize {
        let near = self.strips.iter().flat_map(|strip| &strip.entries);
        let far = self.far.iter().flat_map(|block| block.left.iter().chain(&block.right));
        near.chain(far).map(Entries::bytes).sum()
    }

    /// A row and where these columns start in it, if they are kept entry by entry.
    pub fn stored(&self, row: usize, columns: Range<usize>) -> Option<(&Entries, usize)> {
        let strip = &self.strips[self.strips.partition_point(|strip| strip.rows.end <= row)];
        let (run, place) =
            strip.runs.get(strip.runs.partition_point(|run| run.0.end < columns.end))?;
        Some((
            &strip.entries[row - strip.rows.start],
            place + columns.start.checked_sub(run.start)?,
        ))
    }

    /// Its product with each vector.
    pub fn apply(&self, vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let project =
            |block: &LowRank| dispatch!(simd_level(), simd => block.project(simd, vectors));
        let amounts: Vec<Vec<f64>> = self.far.par_iter().with_min_len(4).map(project).collect();
        let of_strip = |strip| dispatch!(simd_level(), simd => self.apply_strip(simd, strip, vectors, &amounts));
        joined(self.strips.par_iter().map(of_strip).collect(), vectors.len())
    }

    /// `amounts` are each low-rank block's projections of the vectors.
    #[inline(always)]
    fn apply_strip<S: Simd>(
        &self,
        simd: S,
        strip: &Strip,
        vectors: &[Vec<f64>],
        amounts: &[Vec<f64>],
    ) -> Vec<Vec<f64>> {
        let gather = |x: &Vec<f64>| {
            strip.runs.iter().map(|run| &x[run.0.clone()]).collect::<Vec<_>>().concat()
        };
        let gathered: Vec<Vec<f64>> = vectors.iter().map(gather).collect();
        let mut products = vec![vec![0.0; strip.rows.len()]; vectors.len()];
        for (k, row) in strip.entries.iter().enumerate() {
            for (out, x) in products.iter_mut().zip(&gathered) {
                out[k] = row.dot(simd, 0, x);
            }
        }
        for &index in &strip.far {
            let (block, amounts) = (&self.far[index], amounts[index].chunks_exact(vectors.len()));
            for (left, amounts) in block.left.iter().zip(amounts) {
                for (out, &by) in products.iter_mut().zip(amounts) {
                    left.add_to(out, by, strip.rows.start - block.rows.start);
                }
            }
        }
        products
    }
}

/// Whole vectors, from each part's share of every vector.
pub(super) fn joined(parts: Vec<Vec<Vec<f64>>>, vectors: usize) -> Vec<Vec<f64>> {
    (0..vectors).map(|k| parts.iter().flat_map(|part| &part[k]).copied().collect()).collect()
}

impl Strip {
    fn new(collocation: &Collocation, pieces: Range<usize>, mut near: Vec<Range<usize>>) -> Self {
        near.sort_by_key(|run| run.start);
        let (mut runs, mut width) = (Vec::<(Range<usize>, usize)>::new(), 0);
        for columns in near.iter().map(|pieces| collocation.unknowns_of(pieces.clone())) {
            match runs.last_mut().filter(|run| run.0.end == columns.start) {
                Some(run) => run.0.end = columns.end,
                None => runs.push((columns.clone(), width)),
            }
            width += columns.len();
        }
        let rows = collocation.unknowns_of(pieces);
        let band = rows.len().div_ceil(rows.len().div_ceil(MAX_BAND));
        let of_rows = |first: usize| {
            let rows = first..rows.end.min(first + band);
            let mut entries: Vec<_> =
                rows.clone().map(|_| Entries::with_capacity(width, collocation.digits)).collect();
            let mut own = [0.0; 64];
            for piece in near.iter().cloned().flatten() {
                let (mut cache, count) =
                    (NodeCache::default(), collocation.pieces[piece].unknowns());
                for (row, entries) in rows.clone().zip(&mut entries) {
                    collocation.write(row, piece, &mut cache, &mut own);
                    entries.extend(&own[..count]);
                }
            }
            entries
        };
        let firsts = rows.clone().into_par_iter().step_by(band);
        let entries = firsts.flat_map_iter(of_rows).collect();
        Self { rows, runs, entries, far: Vec::new() }
    }
}

impl LowRank {
    /// Pivots on the largest entry of a row, and takes as its next row the largest of that column. A
    /// block may hold two kinds of equation, so scattered rows check the result.
    fn new(
        collocation: &Collocation,
        rows: Range<usize>,
        pieces: Range<usize>,
        tolerance: f64,
    ) -> Self {
        let (rows, columns) =
            (collocation.unknowns_of(rows), collocation.unknowns_of(pieces.clone()));
        // A small piece may carry a great density, so each column counts for a unit of charge.
        let area = |column| collocation.areas[collocation.piece_of(column)];
        let areas: Vec<f64> = columns.clone().map(area).collect();
        let (mut left, mut right) = (Vec::<Vec<f64>>::new(), Vec::<Vec<f64>>::new());
        // One integral gives a row's entries for all of a piece's basis functions.
        let mut of_pieces = BTreeMap::<usize, Vec<f64>>::new();
        let (mut is_used, mut next) = (vec![false; rows.len()], Some(0));
        let (mut norm_squared, mut checks, mut tried) = (0.0, 0, 0);
        while checks < CHECKS && left.len() < columns.len() {
            tried += 1;
            let scattered = (tried as f64 * 0.618_034 * rows.len() as f64) as usize;
            let mut unused = (scattered..scattered + rows.len()).map(|k| k % rows.len());
            let Some(i) = next.take().or_else(|| unused.find(|&k| !is_used[k])) else { break };
            is_used[i] = true;
            let mut row = vec![0.0; columns.len()];
            collocation.write_all(rows.start + i, pieces.clone(), &mut row);
            row.iter_mut().zip(&areas).for_each(|(entry, area)| *entry /= area);
            left.iter().zip(&right).for_each(|(u, v)| add_scaled(&mut row, -u[i], v));
            if dot(&row, &row) * rows.len() as f64 <= tolerance * tolerance * norm_squared {
                checks += 1;
                continue;
            }
            let j = largest(&row, |_| true).unwrap_or(0);
            let piece = collocation.piece_of(columns.start + j);
            let own = collocation.unknowns_of(piece..piece + 1);
            let entries = of_pieces.entry(piece).or_insert_with(|| {
                let mut entries = vec![0.0; rows.len() * own.len()];
                let each = rows.clone().zip(entries.chunks_exact_mut(own.len()));
                let mut cache = NodeCache::default();
                each.for_each(|(row, out)| collocation.write(row, piece, &mut cache, out));
                entries
            });
            let column = entries.iter().skip(columns.start + j - own.start).step_by(own.len());
            let (mut column, pivot): (Vec<f64>, f64) =
                (column.map(|entry| entry / areas[j]).collect(), row[j]);
            left.iter().zip(&right).for_each(|(u, v)| add_scaled(&mut column, -v[j], u));
            row.iter_mut().for_each(|entry| *entry /= pivot);
            norm_squared = f64::max(norm_squared, dot(&column, &column) * dot(&row, &row));
            (next, checks) = (largest(&column, |k| !is_used[k]), 0);
            left.push(column);
            right.push(row);
        }
        right
            .iter_mut()
            .flat_map(|row| row.iter_mut().zip(&areas))
            .for_each(|(it, area)| *it *= area);
        let kept = |all: Vec<Vec<f64>>| {
            all.into_iter().map(|it| Entries::new(it, collocation.digits)).collect()
        };
        Self { rows, columns, left: kept(left), right: kept(right) }
    }

    /// Each of `right` times each vector.
    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, vectors: &[Vec<f64>]) -> Vec<f64> {
        let mut amounts = Vec::with_capacity(self.right.len() * vectors.len());
        for right in &self.right {
            for x in vectors {
                amounts.push(right.dot(simd, 0, &x[self.columns.clone()]));
            }
        }
        amounts
    }
}

fn largest(values: &[f64], is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
    (0..values.len()).filter(|&k| is_allowed(k)).max_by_key(|&k| values[k].abs().to_bits())
}
