//! What a backend does.

use super::pass_queue::{BatchSink, PassQueue, SharedJob};
use crate::device::{Device, Result};
use crate::memory::plan::Plan;

/// One device's tracer. A worker allocates, loads a job, and then traces any number of times.
pub(crate) trait Backend: Send {
    /// The device as it stands now.
    fn describe(&self) -> Result<Device>;

    /// Allocates the plan's buffers, and counts their bytes as it goes. On failure it holds none.
    fn allocate(&mut self, plan: &Plan) -> Result<u64>;

    fn release(&mut self);

    /// Copies the scene in and builds any tree. It may stop early, and then returns false, if the
    /// job is cancelled or other workers take all of its seeds.
    fn load(&mut self, shared: &SharedJob) -> Result<bool>;

    /// Traces passes until the queue gives no more.
    fn trace(&mut self, passes: &mut PassQueue, sink: BatchSink) -> Result;
}
