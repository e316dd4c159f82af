//! The extension module `fluxline._native`, which the Python package wraps.
//!
//! It converts arrays, errors and signals, and leaves everything else to the other crates.
//! `fluxline/_native.pyi` declares its types.

mod arrays;
mod errors;
mod lines;
mod sampling;
mod scene;
mod task;

use std::ffi::OsString;

use fluxline::cli::{self, embedded};
use pyo3::prelude::*;

/// Runs the `fluxline` command on these arguments, and gives its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::main_with(["fluxline".into()].into_iter().chain(arguments)))
}

/// Runs a command that takes no scene, and gives its report as JSON.
#[pyfunction]
fn run(py: Python, name: String) -> PyResult<String> {
    task::call(py, move |caller| embedded::run(&name, &[], caller))
}

/// Python may exit while a cancelled call is still in a step that can't be stopped.
#[pyfunction]
fn discard_unfinished_files() {
    // In a fork they are the parent's.
    if task::refuse_after_fork().is_ok() {
        document::output::discard_unfinished(|| ());
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    let at_exit = wrap_pyfunction!(discard_unfinished_files, module)?;
    module.py().import("atexit")?.call_method1("register", (at_exit,))?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("FluxlineWarning", module.py().get_type::<errors::FluxlineWarning>())?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<lines::Stream>()?;
    module.add_function(wrap_pyfunction!(lines::polylines, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
