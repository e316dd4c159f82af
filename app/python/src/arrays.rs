//! NumPy arrays as Rust's slices and vectors, with no copy either way.

use bytemuck::Pod;
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A C-ordered array's rows, such as its vectors.
pub fn rows<'a, T: Element + Pod, Row: Pod>(
    array: &'a PyReadonlyArrayDyn<T>,
) -> PyResult<&'a [Row]> {
    bytemuck::try_cast_slice(array.as_slice()?)
        .map_err(|_| PyValueError::new_err("the array has the wrong shape"))
}

/// The n×3 array that owns these vectors.
pub fn of_vectors<T: Element + Pod, Vector: Pod>(
    py: Python<'_>,
    vectors: Vec<Vector>,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let count = vectors.len();
    bytemuck::cast_vec::<_, T>(vectors).into_pyarray(py).reshape([count, 3])
}
