//! Traced lines as NumPy arrays, whole or a batch at a time.

use std::sync::Mutex;

use anyhow::Result;
use compute::run::{Event, Stats};
use crossbeam_channel::Sender;
use document::Document;
use document::line_data::{self, LineArrays};
use fluxline::cli::embedded::{self, Caller, Flag};
use glam::{DVec3, Vec2};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

use crate::arrays::{of_vectors, rows};
use crate::task::{Task, lock};

pub struct Lines {
    arrays: LineArrays,
    model: Value,
    /// The corners of the cube that a square figure of the scene shows.
    view: [DVec3; 2],
    stats: Option<Stats>,
}

impl Lines {
    pub fn trace(flags: &[Flag], caller: &mut Caller) -> Result<Self> {
        let (document, request) = embedded::job(flags, caller)?;
        let observe = embedded::observer(&caller.messages);
        let (arrays, stats) =
            LineArrays::trace(&mut caller.runner, &request, &caller.cancel, observe)?;
        Ok(Self { stats: Some(stats), ..Self::maker(&document)(arrays) })
    }

    /// Tracing waits while a batch waits to be taken, so memory stays within the plan.
    pub fn send_batches(flags: &[Flag], caller: &mut Caller, batches: &Sender<Self>) -> Result<()> {
        let (document, request) = embedded::job(flags, caller)?;
        let (observe, lines) = (embedded::observer(&caller.messages), Self::maker(&document));
        caller.runner.run(&request, &caller.cancel, |event| {
            observe(&event);
            if let Event::Batch(batch) = event
                && batch.line_count() > 0
            {
                // This fails only if the stream is gone, and that cancels the run.
                drop(batches.send(lines(LineArrays::of_batch(&batch, &request.seeds))));
            }
        })?;
        Ok(())
    }

    fn maker(document: &Document) -> impl Fn(LineArrays) -> Self {
        let camera = document.camera_for(Vec2::splat(1000.0));
        let view = [camera.target - camera.half_span, camera.target + camera.half_span];
        move |arrays| Self { arrays, model: json!(document.scene.model), view, stats: None }
    }

    /// The arguments of Python's `Lines`, with `stats` as JSON.
    pub fn into_dict(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let (LineArrays { points, tangents, offsets, source, sink, index }, dict) =
            (self.arrays, PyDict::new(py));
        dict.set_item("points", of_vectors::<f64, _>(py, points)?)?;
        dict.set_item("tangents", of_vectors::<f32, _>(py, tangents)?)?;
        dict.set_item("offsets", offsets.into_pyarray(py))?;
        dict.set_item("source", source.into_pyarray(py))?;
        dict.set_item("sink", sink.into_pyarray(py))?;
        dict.set_item("index", index.into_pyarray(py))?;
        dict.set_item("model", self.model.as_str())?;
        dict.set_item("view", of_vectors::<f64, _>(py, self.view.into())?)?;
        dict.set_item("stats", json!(self.stats).to_string())?;
        Ok(dict)
    }
}

/// A trace that is under way.
#[pyclass(frozen, module = "fluxline._native")]
pub struct Stream(pub Mutex<Option<Task<Lines, ()>>>);

#[pymethods]
impl Stream {
    /// The next batch, or `None` after the last.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        // It is taken out, so that no lock is held while the interpreter's is released.
        let Some(task) = lock(&self.0).take() else { return Ok(None) };
        let Some(lines) = task.next(py)? else { return task.finish().map(|()| None) };
        *lock(&self.0) = Some(task);
        lines.into_dict(py).map(Some)
    }

    fn close(&self, py: Python) {
        let task = lock(&self.0).take();
        task.iter().for_each(|task| task.stop(py));
    }
}

type Polylines<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<i64>>);

/// The points and offsets of the polylines that follow these curves.
#[pyfunction]
pub fn polylines<'py>(
    py: Python<'py>,
    points: PyReadonlyArrayDyn<f64>,
    tangents: PyReadonlyArrayDyn<f32>,
    offsets: PyReadonlyArrayDyn<i64>,
) -> PyResult<Polylines<'py>> {
    let (points, tangents, offsets) = (rows(&points)?, rows(&tangents)?, rows(&offsets)?);
    let (points, offsets) = (py.detach(|| line_data::polylines(points, tangents, offsets)))
        .ok_or_else(|| PyValueError::new_err("the offsets do not fit the points and tangents"))?;
    Ok((of_vectors(py, points)?, offsets.into_pyarray(py)))
}
