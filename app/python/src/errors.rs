//! Fluxline's errors and warnings as Python's.

use std::ffi::CString;
use std::io;

use compute::run::RunError;
use fluxline::cli::embedded::{self, UnknownFlag};
use pyo3::exceptions::{
    PyMemoryError, PyRuntimeError, PyTimeoutError, PyTypeError, PyUserWarning, PyValueError,
};
use pyo3::prelude::*;

pyo3::create_exception!(
    fluxline,
    FluxlineWarning,
    PyUserWarning,
    "What the `fluxline` command would print as a warning."
);

/// Warns at the line that called the package. Each of its public functions calls this module itself.
pub fn warn(py: Python, message: &str) -> PyResult<()> {
    let message = CString::new(message.replace('\0', " "))?;
    PyErr::warn(py, &py.get_type::<FluxlineWarning>(), &message, 2)
}

pub fn exception(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    if let Some(cause) = error.chain().find_map(|it| it.downcast_ref::<io::Error>()) {
        return io::Error::new(cause.kind(), message).into();
    }
    match error.downcast_ref() {
        _ if error.is::<UnknownFlag>() => PyTypeError::new_err(message),
        _ if embedded::status(&error) == embedded::NOT_GRANTED => PyTimeoutError::new_err(message),
        Some(RunError::Memory(_) | RunError::Refused(_)) => PyMemoryError::new_err(message),
        Some(RunError::NoCuda(_) | RunError::Failed(_)) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
