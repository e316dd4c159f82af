//! Exit statuses, and which error gets which.

use compute::memory::broker::Refusal;
use compute::run::RunError;

pub const FAILED: u8 = 1;
pub const BAD_USAGE: u8 = 2;
/// `EX_TEMPFAIL`: the same command may work later.
pub const NOT_GRANTED: u8 = 75;

/// Flags that are each valid but make no sense together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadUsage(pub String);

/// A flag that the command does not have.
#[derive(Debug, thiserror::Error)]
#[error("there is no option `{0}`")]
pub struct UnknownFlag(pub String);

pub fn status(error: &anyhow::Error) -> u8 {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Refusal::TimedOut(_)), _)
        | (_, Some(RunError::Refused(Refusal::TimedOut(_)) | RunError::GpuFull(_))) => NOT_GRANTED,
        _ if error.is::<BadUsage>() => BAD_USAGE,
        _ => FAILED,
    }
}
