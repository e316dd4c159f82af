//! The step budget for integrating a path through the field.

use crate::cancel::Cancel;
use crate::field::Field;

/// A preview takes so few steps that steps times charges stay below this.
const PREVIEW_WORK: usize = 2_000_000;
const MIN_STEPS: usize = 16;

/// How much work a line or a trajectory may take.
#[derive(Clone, Copy)]
pub enum Effort<'a> {
    /// A loose tolerance, and few steps among many charges, so that it keeps up with a drag.
    Preview,
    /// A tight tolerance. It ends early if it is cancelled.
    Full(&'a Cancel),
}

impl Effort<'_> {
    /// Yields once for each step that may be taken, out of `max` at full effort.
    pub(super) fn steps(self, field: &Field, max: usize) -> impl Iterator<Item = usize> {
        let of_preview = (PREVIEW_WORK / (field.scene().charges.len() + 1)).max(MIN_STEPS);
        (0..max).take_while(move |&step| match self {
            Self::Preview => step < of_preview,
            Self::Full(cancel) => !cancel.is_cancelled(),
        })
    }
}
