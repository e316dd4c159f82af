//! How a grid's nodes lie in an array.

use std::ops::Range;

use rayon::prelude::*;

/// The fewest nodes that are worth handing to another thread.
pub(crate) const MIN_TASK: usize = 1 << 14;

/// A node's index along each axis.
pub(crate) type Coords = [usize; 3];

/// The nodes along each axis. They are numbered with x running fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Size(pub [usize; 3]);

impl Size {
    pub fn len(self) -> usize {
        self.0.iter().product()
    }

    pub fn dimensions(self) -> usize {
        if self.0[2] == 1 { 2 } else { 3 }
    }

    pub fn strides(self) -> [usize; 3] {
        [1, self.0[0], self.0[0] * self.0[1]]
    }

    pub fn node(self, [x, y, z]: Coords) -> usize {
        x + self.0[0] * (y + self.0[1] * z)
    }

    #[inline]
    pub fn coords(self, node: usize) -> Coords {
        let row = node / self.0[0];
        [node % self.0[0], row % self.0[1], row / self.0[1]]
    }

    /// The columns and rows of each slice that Jacobi's tiles march through, and how many there
    /// are.
    pub fn sliced(self, dimensions: usize) -> [usize; 3] {
        if dimensions == 2 { [self.0[0], 1, self.0[1]] } else { self.0 }
    }

    /// The zeros before and after an array, in which the outermost nodes' neighbours can be read. A
    /// coarse level of a 3D grid may have one layer, and is still read in three dimensions.
    pub fn padding(self, dimensions: usize) -> usize {
        self.strides()[dimensions - 1].next_multiple_of(32)
    }

    pub fn padded_len(self, dimensions: usize) -> usize {
        self.len() + 2 * self.padding(dimensions)
    }

    /// The part of a padded array that is not padding.
    pub fn span(self, dimensions: usize) -> Range<usize> {
        self.padding(dimensions)..self.padding(dimensions) + self.len()
    }

    /// Divides whole rows of an array among threads, a run at a time. `work` is told where each
    /// begins.
    pub fn for_runs<T: Send>(self, rows: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        let run = MIN_TASK.next_multiple_of(self.0[0]);
        rows.par_chunks_mut(run).enumerate().for_each(|(k, out)| work(k * run, out));
    }

    /// The same, a row at a time.
    pub fn for_rows<T: Send>(self, rows: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        self.for_runs(rows, |first, run| {
            let rows = run.chunks_exact_mut(self.0[0]).enumerate();
            rows.for_each(|(row, out)| work(first + row * self.0[0], out));
        });
    }
}
