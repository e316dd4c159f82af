//! Gathers a chunk of a near list into rows of sixteen charges.

use fearless_simd::prelude::*;
use kernels::far_field::TASK_ENTRIES;
use kernels::trace::Source;

use crate::local_charges::PADDING;
use crate::simd::{Floats, LANES, Vectors, splat};

pub(super) const TASK_LEN: usize = TASK_ENTRIES as usize;
pub(super) const TASK_ROWS: usize = TASK_LEN / LANES;

/// Sixteen charges side by side, with their indexes. Unused lanes hold padding.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Row {
    values: [[f32; LANES]; 4],
    pub indexes: [u32; LANES],
}

impl Row {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> (Vectors<S>, Floats<S>) {
        let [x, y, z, q] = &self.values;
        (Vectors::load(simd, [x, y, z]), Floats::load_array_ref(simd, q))
    }
}

/// A chunk of a near list, as offsets from a point.
#[derive(Default)]
pub(super) struct Rows {
    rows: [Row; TASK_ROWS],
    count: usize,
}

impl Rows {
    /// Offsets are multiplied by `scale`. Each charge is copied whole, and the rows then transposed.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        sources: &[Source],
        entries: &[u32],
        from: Vectors<S>,
        scale: f32,
    ) {
        for (row, entries) in self.rows.iter_mut().zip(entries.chunks(LANES)) {
            let slots: &mut [Source; LANES] = bytemuck::cast_mut(&mut row.values);
            if entries.len() < LANES {
                slots.fill(PADDING);
            }
            for ((slot, own), &index) in slots.iter_mut().zip(&mut row.indexes).zip(entries) {
                (*slot, *own) = (sources[index as usize], index);
            }
        }
        self.count = entries.len().div_ceil(LANES);
        for row in &mut self.rows[..self.count] {
            let (Vectors { x: a, y: b, z: c }, d) = row.load(from.x.simd);
            let ((low_xz, low_yq), (high_xz, high_yq)) = (a.deinterleave(b), c.deinterleave(d));
            let ((x, z), (y, q)) = (low_xz.deinterleave(high_xz), low_yq.deinterleave(high_yq));
            let Vectors { x, y, z } = (Vectors { x, y, z } - from) * splat(q.simd, scale);
            row.values = [x.to_array(), y.to_array(), z.to_array(), q.to_array()];
        }
    }

    #[inline(always)]
    pub fn iter(&self) -> std::slice::Iter<'_, Row> {
        self.rows[..self.count].iter()
    }
}
