//! Slow solves that a stepped runner has done elsewhere, as a page does in its Web Worker.

use std::sync::Arc;
use std::task::Poll;

use serde::{Deserialize, Serialize};

use crate::bem::PassSolution;
use crate::cancel::Cancel;
use crate::job::Resources;
use crate::scene::Scene;
use crate::solvent::GridField;

/// A solve for [`Runner::solve`](super::Runner::solve) to do.
#[derive(Clone, Debug, PartialEq)]
pub struct SolveRequest {
    /// It has bodies, or is a molecule in a solvent.
    pub scene: Arc<Scene>,
    /// Whether a molecule's coarse grid will do.
    pub wants_preview: bool,
    /// The memory that it may take.
    pub resources: Resources,
}

/// The slow part of a solve. Its serialised form suits only the same build of this crate.
#[derive(Serialize, Deserialize)]
pub struct Solved(pub(super) Solution);

#[derive(Serialize, Deserialize)]
pub(super) enum Solution {
    /// The panels are left out, since they are quick to make again.
    Passes(Vec<PassSolution>),
    Grid(Arc<GridField>),
}

/// Passes solves on to another runner.
pub trait Delegate: Send {
    /// Starts a solve in the place of any other. It is no longer wanted once `cancel` is set.
    fn start(&mut self, request: SolveRequest, cancel: &Cancel);

    /// The result of the solve that was started last, once.
    fn poll(&mut self) -> Poll<Result<Solved, String>>;
}
