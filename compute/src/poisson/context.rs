//! Where a scene's solve runs, and how it is cancelled.

use super::error::{Result, SolveError};
use super::hierarchy::Hierarchy;
use super::multigrid::Stages;
use crate::cancel::Cancel;

#[derive(Clone, Copy)]
pub(crate) struct SolverContext<'a> {
    /// Builds a hierarchy's matrices on the device that will solve with them.
    pub load: &'a dyn Fn(&Hierarchy<'_>) -> Result<Box<dyn Stages>>,

    pub cancel: &'a Cancel,
}

impl SolverContext<'_> {
    pub fn check_cancelled(self) -> Result {
        if self.cancel.is_cancelled() { Err(SolveError::Cancelled) } else { Ok(()) }
    }
}
