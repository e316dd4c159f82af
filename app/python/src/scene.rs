//! A document that never changes, with its field once that is solved.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, ensure};
use compute::field::{Field, SampleArrays};
use compute::scene::Charge;
use document::{Document, import};
use fluxline::cli::embedded::{self, Caller, Flag};
use glam::DVec3;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArrayDyn, PyReadwriteArrayDyn,
};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::arrays::{of_vectors, rows};
use crate::lines::{Lines, Stream};
use crate::sampling;
use crate::task::{self, Task};

type Floats<'py> = PyReadonlyArrayDyn<'py, f64>;
type Samples<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<f64>>);

#[pyclass(frozen, eq, module = "fluxline._native")]
pub struct Scene {
    document: Arc<Document>,
    field: Arc<OnceLock<Arc<Field>>>,
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        self.document == other.document
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn empty() -> Self {
        Self::of(Document::default())
    }

    #[staticmethod]
    fn open(py: Python, input: PathBuf, flags: Vec<Flag>) -> PyResult<Self> {
        let is_known = input.exists() || input.to_str().and_then(assets::preset).is_some();
        task::call(py, move |caller| match embedded::open(&input, &flags, caller) {
            Err(error) if !is_known => {
                Err(io::Error::new(io::ErrorKind::NotFound, format!("{error:#}")).into())
            }
            opened => opened.map(Self::of),
        })
    }

    #[staticmethod]
    fn from_toml(py: Python, text: String) -> PyResult<Self> {
        task::call(py, move |_| Ok(Self::of(Document::from_toml(&text)?)))
    }

    /// With these arrays, and the scene file's keys that `keys` holds as JSON, in place of its own.
    fn replace(
        &self,
        py: Python,
        charges: Option<Floats>,
        radii: Option<Vec<f64>>,
        names: Option<Vec<String>>,
        keys: String,
    ) -> PyResult<Self> {
        let charge = |&[x, y, z, q]: &[f64; 4]| Charge { at: DVec3::new(x, y, z), q };
        let charges = charges.as_ref().map(rows).transpose()?;
        let charges = charges.map(|rows| py.detach(|| rows.iter().map(charge).collect()));
        let mut document = Document::clone(&self.document);
        task::call(py, move |_| {
            set_atoms(&mut document, charges, radii, names)?;
            import::with_keys(&document, serde_json::from_str(&keys)?).map(Self::of)
        })
    }

    fn to_toml(&self, py: Python) -> PyResult<String> {
        let document = Arc::clone(&self.document);
        task::call(py, move |_| Ok(document.to_commented_toml()))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let document = Arc::clone(&self.document);
        task::call(py, move |_| document.save(&embedded::scene_file(path)?))
    }

    /// Its title, model, units and counts of objects, as JSON.
    fn summary(&self) -> String {
        let Document { title, scene, .. } = &*self.document;
        let counts = [
            ("charge", scene.charges.len()),
            ("shape", scene.shapes.len()),
            ("conductor", scene.bodies.conductors.len()),
            ("dielectric", scene.bodies.dielectrics.len()),
            ("space charge", scene.bodies.space_charges.len()),
        ];
        json!({"title": title, "model": scene.model, "units": scene.units, "counts": counts})
            .to_string()
    }

    fn charges<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let charges = &self.document.scene.charges;
        let rows: Vec<_> = charges.iter().map(|&Charge { at, q }| [at.x, at.y, at.z, q]).collect();
        rows.into_flattened().into_pyarray(py).reshape([charges.len(), 4])
    }

    fn radii<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        let scene = &self.document.scene;
        PyArray1::from_iter(py, (0..scene.charges.len()).map(|index| scene.radius(index)))
    }

    fn names(&self) -> Vec<&str> {
        let name = |index| self.document.atom_name(index).unwrap_or_default();
        (0..self.document.scene.charges.len()).map(name).collect()
    }

    fn solve(&self, py: Python, flags: Vec<Flag>) -> PyResult<()> {
        self.call(py, None, move |caller| embedded::solve(&flags, caller).map(drop))
    }

    /// Writes the samples at `points` into each of the other arrays that is given.
    fn sample(
        &self,
        py: Python,
        points: Floats,
        mut fields: Option<PyReadwriteArrayDyn<f64>>,
        mut potentials: Option<PyReadwriteArrayDyn<f64>>,
        exact: bool,
    ) -> PyResult<()> {
        let points: &[DVec3] = rows(&points)?;
        let fields = fields.as_mut().map(|it| it.as_slice_mut()).transpose()?;
        let potentials = potentials.as_mut().map(|it| it.as_slice_mut()).transpose()?;
        if fields.as_ref().is_some_and(|it| it.len() != 3 * points.len())
            || potentials.as_ref().is_some_and(|it| it.len() != points.len())
        {
            return Err(PyValueError::new_err("the outputs do not fit the points"));
        }
        let fields = bytemuck::cast_slice_mut(fields.unwrap_or_default());
        let arrays = SampleArrays { points, fields, potentials: potentials.unwrap_or_default() };
        if self.field.get().is_none() {
            self.solve(py, Vec::new())?;
        }
        let field = self.field.get().ok_or_else(|| PyRuntimeError::new_err("it was not solved"))?;
        sampling::fill(py, field, arrays, exact)
    }

    fn at_charges<'py>(&self, py: Python<'py>) -> PyResult<Samples<'py>> {
        let samples = self.call(py, None, |caller| embedded::at_atoms(&[], caller))?;
        let (mut fields, mut potentials) =
            (vec![DVec3::ZERO; samples.len()], vec![0.0; samples.len()]);
        SampleArrays { points: &[], fields: &mut fields, potentials: &mut potentials }.set(samples);
        Ok((of_vectors(py, fields)?, potentials.into_pyarray(py)))
    }

    /// Runs a command on this scene, and gives its report as JSON.
    fn run(
        &self,
        py: Python,
        name: String,
        mut flags: Vec<Flag>,
        seeds: Option<Floats>,
    ) -> PyResult<String> {
        let seeds = seeds_of(seeds, &mut flags)?;
        self.call(py, seeds, move |caller| embedded::run(&name, &flags, caller))
    }

    fn trace<'py>(
        &self,
        py: Python<'py>,
        mut flags: Vec<Flag>,
        seeds: Option<Floats>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let seeds = seeds_of(seeds, &mut flags)?;
        self.call(py, seeds, move |caller| Lines::trace(&flags, caller))?.into_dict(py)
    }

    fn stream(&self, mut flags: Vec<Flag>, seeds: Option<Floats>) -> PyResult<Stream> {
        let (document, seeds) = (Document::clone(&self.document), seeds_of(seeds, &mut flags)?);
        let task = Task::spawn(move |caller, batches| {
            (caller.document, caller.seeds) = (Some(document), seeds);
            Lines::send_batches(&flags, caller, batches)
        })?;
        Ok(Stream(Mutex::new(Some(task))))
    }

    /// Runs the window until it is closed. A process can do so once, on its main thread.
    fn window(&self, py: Python) -> PyResult<()> {
        py.detach(|| embedded::window(Document::clone(&self.document)))
            .map_err(|error| PyRuntimeError::new_err(format!("{error:#}")))
    }
}

impl Scene {
    fn of(document: Document) -> Self {
        Self { document: Arc::new(document), field: Arc::default() }
    }

    /// Does `work` on this scene, and keeps the field if that solves it.
    fn call<Output: Send + 'static>(
        &self,
        py: Python,
        seeds: Option<Arc<[DVec3]>>,
        work: impl FnOnce(&mut Caller) -> Result<Output> + Send + 'static,
    ) -> PyResult<Output> {
        let (document, solved) = (Arc::clone(&self.document), Arc::clone(&self.field));
        task::call(py, move |caller| {
            caller.document = Some(Document::clone(&document));
            (caller.seeds, caller.field) = (seeds, solved.get().cloned());
            let output = work(caller);
            if let Some(field) = caller.field.take().filter(|it| **it.scene() == document.scene) {
                solved.get_or_init(|| field);
            }
            output
        })
    }
}

/// Seeds that are an array count as `--seeds` among the flags.
fn seeds_of(array: Option<Floats>, flags: &mut Vec<Flag>) -> PyResult<Option<Arc<[DVec3]>>> {
    let Some(array) = array else { return Ok(None) };
    flags.push(("seeds".into(), Some(embedded::IN_MEMORY.into())));
    Ok(Some(rows(&array)?.into()))
}

/// As many charges as before keep their labels, radii and names.
fn set_atoms(
    document: &mut Document,
    charges: Option<Vec<Charge>>,
    radii: Option<Vec<f64>>,
    names: Option<Vec<String>>,
) -> Result<()> {
    if let Some(charges) = charges {
        if charges.len() != document.scene.charges.len() {
            document.remove_charges(0..document.scene.charges.len());
        }
        document.scene.charges = Arc::new(charges);
    }
    let count = document.scene.charges.len();
    let lengths =
        [("radii", radii.as_ref().map(Vec::len)), ("names", names.as_ref().map(Vec::len))];
    for (what, given) in lengths.into_iter().filter_map(|(what, it)| Some((what, it?))) {
        ensure!(given == count, "there are {given} {what} for {count} charges");
    }
    for index in (0..count).filter(|_| radii.is_some() || names.is_some()) {
        let radius = radii.as_ref().map_or(document.scene.radius(index), |radii| radii[index]);
        let own = || document.atom_name(index).unwrap_or_default().to_owned();
        let name = names.as_ref().map_or_else(own, |names| names[index].clone());
        document.set_atom(index, radius, &name);
    }
    Ok(())
}
