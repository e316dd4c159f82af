//! Why a run stopped.

use crate::device::DeviceError;
use crate::job::RequestError;
use crate::memory::broker::Refusal;
use crate::memory::plan::TooLittleMemory;
use crate::scene::SceneError;
use crate::solve_error::SolveError;
use crate::solvent::SolvationError;

pub(super) type Result<T = (), E = RunError> = std::result::Result<T, E>;

/// Why a run stopped before its last line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The scene is not valid.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// Its bodies could not be solved.
    #[error(transparent)]
    Solve(SolveError),
    /// Its molecule could not be solved in its solvent.
    #[error(transparent)]
    Solvation(SolvationError),
    /// The seeds or the bounds are not valid.
    #[error(transparent)]
    Request(#[from] RequestError),
    /// The job does not fit its budget.
    #[error(transparent)]
    Memory(#[from] TooLittleMemory),
    /// The broker granted no lease.
    #[error(transparent)]
    Refused(Refusal),
    /// A GPU was asked for, and there is none that works.
    #[error("CUDA can't be used: {0}. The CPU backend needs no driver")]
    NoCuda(String),
    /// The GPU with this number is too full to hold a context.
    #[error(
        "device {0} has too little memory free to start on; close what is using it, or use the CPU"
    )]
    GpuFull(u32),
    /// The last device that could have done the work failed.
    #[error("tracing failed: {0}")]
    Failed(String),
    /// A solve that was delegated failed, for this reason.
    #[error("{0}")]
    Delegated(String),
    /// Its solve needs this many bytes, which no browser gives.
    #[error(
        "solving this scene takes up to {}, which is too much for a browser; open it in the desktop \
         program",
        bytesize::ByteSize(*.0)
    )]
    TooLargeForBrowser(u64),
    /// The caller cancelled it.
    #[error("cancelled")]
    Cancelled,
}

impl From<SolveError> for RunError {
    fn from(error: SolveError) -> Self {
        if error == SolveError::Cancelled { Self::Cancelled } else { Self::Solve(error) }
    }
}

impl From<SolvationError> for RunError {
    fn from(error: SolvationError) -> Self {
        match error {
            SolvationError::Solver(error) => error.into(),
            other => Self::Solvation(other),
        }
    }
}

impl From<Refusal> for RunError {
    fn from(refusal: Refusal) -> Self {
        if refusal == Refusal::Cancelled { Self::Cancelled } else { Self::Refused(refusal) }
    }
}

impl From<DeviceError> for RunError {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Unavailable(cause) => Self::NoCuda(cause),
            DeviceError::GpuFull(ordinal) => Self::GpuFull(ordinal),
            other => Self::Failed(other.to_string()),
        }
    }
}
