//! Traces a request: a [`Request`] goes in, and [`Event`]s come out.
//!
//! A run is one loop over its [`Stage`]s. Each stage solves any bodies, seeds, plans, and then traces
//! pass by pass. [`Runner::run`] goes through all of it, with a host thread for each worker.
//! [`Runner::step`] does one piece at a time on the caller's thread.
//!
//! A worker is a device with a plan, a lease and a ring of staging buffers. Workers take segments
//! from one queue. If one fails, its lines return to the queue for the others, or for the CPU.

mod context;
mod delegate;
mod error;
mod event;
mod pool;
mod runner;
mod solve;
mod solvent;
mod stages;
#[cfg(test)]
mod tests;
mod tracing;
mod warm_up;
mod worker;

pub use delegate::{Delegate, SolveRequest, Solved};
pub use error::RunError;
pub use event::{Event, Stage, Started, Stats, WorkerPlan};
pub(crate) use runner::PREVIEW_PAUSE;
pub use runner::Runner;
pub use stages::Run;

pub use crate::backend::{LaneUse, SegmentTiming};
pub use crate::cancel::Cancel;
pub use crate::job::{
    Backend, MAX_CHARGES, MAX_LINES, MAX_REBUILT_CHARGES, Request, RequestError, Resources, Seeds,
    Shard,
};
pub use crate::memory::plan::{Budget, Transfer};
