//! The field and the potential at an array of points.

use compute::field::{Accuracy, Field, SampleArrays};
use compute::run::Cancel;
use document::field_data::accuracy_for;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::task;

/// So few point-charge pairs end before anyone could press Ctrl-C, and are not worth a thread.
const MAX_UNWATCHED_PAIRS: usize = 1 << 21;
/// A point among shapes or bodies costs up to about this many pairs more.
const EXTENDED_PAIRS: usize = 1 << 17;

pub fn fill(py: Python, field: &Field, arrays: SampleArrays, exact: bool) -> PyResult<()> {
    task::refuse_after_fork()?;
    let count = arrays.points.len();
    let sampler = field.sampler(if exact { Accuracy::Exact } else { accuracy_for(field, count) });
    let each = field.scene().charges.len() + if field.is_extended() { EXTENDED_PAIRS } else { 1 };
    let filled = if count.saturating_mul(each) <= MAX_UNWATCHED_PAIRS {
        py.detach(|| sampler.fill(arrays, &Cancel::new()))
    } else {
        task::call_borrowing(py, |cancel| sampler.fill(arrays, cancel))?
    };
    filled.map_err(|error| PyValueError::new_err(error.to_string()))
}
