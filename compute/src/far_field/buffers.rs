//! The capacity of a job's tree, and the arrays that it takes on any backend.

use kernels::far_field::{CellInfo, Cluster, NearList, PROXIES, TERMS};
use kernels::trace::Source;

use super::build::Capacity;
use crate::memory::buffer::{Buffer, Sizing};
use crate::workload::Workload;

pub(crate) fn capacity(workload: &Workload) -> Capacity {
    let capacity = Capacity::new(workload.charges, workload.evaluations(), workload.two_d);
    if workload.is_sampling { capacity.for_sampling() } else { capacity }
}

pub(crate) fn buffers(capacity: &Capacity) -> [Sizing; 8] {
    [
        Buffer::Children.array::<u32>(capacity.cells),
        Buffer::Lists.array::<NearList>(capacity.cells),
        Buffer::Expansions.array::<[f32; TERMS]>(capacity.cells),
        Buffer::Near.array::<u32>(capacity.near),
        Buffer::CellInfo.array::<CellInfo>(capacity.cells),
        Buffer::Pending.array::<u32>(capacity.pending).times(2),
        Buffer::Clusters.array::<Cluster>(capacity.clusters() + 1),
        Buffer::Proxies.array::<Source>(capacity.clusters() * u64::from(PROXIES) + 1),
    ]
}
