//! How much work a path through the field is worth.

use crate::field::Field;
use crate::cancel::Cancel;

/// A sketch takes so few steps that steps times charges stay below this.
const SKETCH_WORK: usize = 2_000_000;
const MIN_STEPS: usize = 16;

#[derive(Clone, Copy)]
pub enum Effort<'a> {
    /// Rough, and short among many charges, so that it can follow a drag.
    Sketch,
    /// It ends early only if it is cancelled.
    Full(&'a Cancel),
}

impl Effort<'_> {
    /// Yields once for each step that may be taken, out of `most` at full effort.
    pub(super) fn steps(self, field: &Field, most: usize) -> impl Iterator<Item = usize> {
        let of_sketch = (SKETCH_WORK / (field.scene().charges.len() + 1)).max(MIN_STEPS);
        (0..most).take_while(move |&step| match self {
            Self::Sketch => step < of_sketch,
            Self::Full(cancel) => !cancel.is_cancelled(),
        })
    }
}
