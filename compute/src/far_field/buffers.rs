//! The size of a job's tree, and the arrays that it takes on any backend.

use kernels::far_field::{List, Site, TERMS};

use super::build::Size;
use crate::memory::buffer::{Buffer, Sizing};
use crate::workload::Workload;

pub(crate) fn size(workload: &Workload) -> Size {
    Size::new(workload.charges, workload.evaluations())
}

pub(crate) fn buffers(size: &Size) -> [Sizing; 6] {
    [
        Buffer::Children.array::<u32>(size.cells),
        Buffer::Lists.array::<List>(size.cells),
        Buffer::Expansions.array::<[f32; TERMS]>(size.cells),
        Buffer::Near.array::<u32>(size.near),
        Buffer::Sites.array::<Site>(size.cells),
        Buffer::Pending.array::<u32>(size.pending).times(2),
    ]
}
