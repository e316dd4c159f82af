//! Packs solved bodies in the layout that `kernels/cuda/bodies.cuh` reads.

use std::borrow::Cow;

use bytemuck::Pod;
use kernels::bodies::Bodies;
use kernels::layout::Ptr;

use crate::bem::{Cells, GAUSS};
use crate::job::Job;

/// How many of the tracer's direct sums take as long as one fit.
pub(super) const SUMS_PER_FIT: f64 = 120.0;
const ALIGNMENT: usize = 256;
const ROUNDING: usize = 1 << 20;

/// The arrays of one allocation, each with its offset in bytes. The header is at the start.
pub(super) struct Upload<'a> {
    base: Ptr<u8>,
    pub end: usize,
    pub parts: Vec<(usize, Cow<'a, [u8]>)>,
}

/// What the job's bodies take on the device, with as many cells as it may have.
pub(super) fn planned_bytes(job: &Job) -> u64 {
    let without_cells = pack(job, &Cells::default(), Ptr::NULL).map(|upload| upload.end);
    let cells = Cells::max_bytes(job.cell_capacity(SUMS_PER_FIT)) + 6 * ALIGNMENT;
    // The size is rounded up, so that the moves of a drag have one plan and keep its buffers.
    let rounded = |bytes: usize| bytes.next_multiple_of(ROUNDING);
    without_cells.map_or(0, |bytes| rounded(bytes + cells) as u64)
}

/// The job's solved bodies, if it has any, for device memory at `base`.
pub(super) fn pack<'a>(job: &'a Job, cells: &'a Cells, base: Ptr<u8>) -> Option<Upload<'a>> {
    let (bodies, field_unit) = (job.field.response()?.local(), job.charges.field_unit);
    let (tree, end) = (&bodies.tree, size_of::<Bodies>().next_multiple_of(ALIGNMENT));
    let mut upload = Upload { base, end, parts: Vec::new() };
    // Each lane reads a multipole of its own.
    let by_lane = tree
        .moments
        .iter()
        .flat_map(|set| (0..16).flat_map(move |lane| set.iter().map(move |it| it[lane])));
    let header = Bodies {
        nodes: upload.borrow(&tree.nodes),
        patches: upload.borrow(&tree.patches),
        positions: upload.borrow(&tree.positions),
        densities: upload.borrow(&tree.densities),
        blocks: upload.borrow(&tree.blocks).cast(),
        moments: upload.add(by_lane.flat_map(f32::to_ne_bytes).collect::<Vec<_>>().into()),
        gauss: upload.borrow(&GAUSS),
        volumes: upload.borrow(&tree.volumes),
        cells: upload.borrow(&cells.words),
        cuts: upload.borrow(&cells.cuts),
        fits: upload.borrow(&cells.fits).cast(),
        edges: upload.borrow(&cells.round_edges.edges),
        edge_cells: upload.borrow(&cells.round_edges.words),
        edge_fits: upload.borrow(&cells.round_edges.fits).cast(),
        edge_count: cells.round_edges.edges.len() as u32,
        folds: cells.folds,
        volume_count: tree.volumes.len() as u32,
        is_two_d: tree.is_two_d.into(),
        is_mirrored: job.is_mirrored().into(),
        field_scale: (bodies.field_unit / field_unit) as f32,
        mirror: tree.mirror,
        half_space: bodies.half_space(field_unit),
        padding: 0,
    };
    upload.parts.push((0, bytemuck::bytes_of(&header).to_vec().into()));
    Some(upload)
}

impl<'a> Upload<'a> {
    fn borrow<T: Pod>(&mut self, array: &'a [T]) -> Ptr<T> {
        self.add(bytemuck::cast_slice(array).into())
    }

    /// Returns the address that the array will have.
    fn add<T>(&mut self, bytes: Cow<'a, [u8]>) -> Ptr<T> {
        let offset = self.end;
        self.end = (offset + bytes.len()).next_multiple_of(ALIGNMENT);
        self.parts.extend((!bytes.is_empty()).then_some((offset, bytes)));
        self.base.offset(offset).cast()
    }
}
