//! The potential on an evenly spaced grid, as OpenDX, a Gaussian cube or a VTK image.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use compute::field::{Field, SampleArrays};
use compute::run::Cancel;
use compute::scene::{ChargeUnit, Lattice, PotentialUnit, Scene};
use glam::DVec3;
use rayon::prelude::*;

use super::points::{accuracy_for, sample_many, write_text};
use crate::document::Document;
use crate::formats::GridFormat;
use crate::{notation, output};

/// About 3 GB of OpenDX.
pub const MAX_GRID_NODES: usize = 1 << 28;
/// The atomic unit of length, in metres (CODATA 2022).
pub(crate) const BOHR: f64 = 5.291_772_105_44e-11;
/// The nodes that are sampled at a time.
const BLOCK: usize = 1 << 22;

/// Nodes that cover a scene with room to spare: 10 Å round a molecule, where the step is 0.5 Å unless
/// that gives over 20 million. Any other scene gets about a hundred a side, or its own grid's.
pub fn lattice_around(scene: &Scene, step: Option<f64>) -> Result<Lattice> {
    let (origin, steps, counts) = match (scene.potential.as_ref().map(|it| it.lattice()), step) {
        (Some(own), None) => return Ok(own),
        (Some(own), Some(step)) => {
            (own.origin, step, ((own.extent().max - own.origin) / step + 1.0 + 1e-9).floor())
        }
        (None, _) => {
            let (extent, angstrom) = (scene.extent(), scene.angstrom());
            let largest = scene.radii.iter().copied().reduce(f64::max);
            let margin = largest.map_or(extent.radius(), |radius| radius + 10.0 * angstrom);
            let sides = (extent.max - extent.min).max(DVec3::ZERO) + 2.0 * margin;
            let step = step.unwrap_or_else(|| match largest {
                Some(_) => (sides.element_product() / 2e7).cbrt().max(0.5 * angstrom),
                None => notation::round_step(sides.max_element() / 64.0),
            });
            let halves = scene.place((sides / step / 2.0).ceil());
            (((extent.centre() / step).round() - halves) * step, step, 2.0 * halves + 1.0)
        }
    };
    ensure!(
        counts.element_product() <= MAX_GRID_NODES as f64,
        "that step gives {:.2e} nodes, and the limit is {MAX_GRID_NODES}; give a longer one",
        counts.element_product()
    );
    Ok(Lattice {
        origin,
        steps: DVec3::splat(steps),
        counts: counts.to_array().map(|count| count as usize),
    })
}

/// The potential in volts at every node. `axes` lists them from the fastest to the slowest.
///
/// The programs that read grids take no NaN, so a node on a charge has the value half a step away.
fn potentials(
    lattice: Lattice,
    field: &Field,
    axes: [usize; 3],
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let node = |mut index: usize| {
        let mut indices = [0; 3];
        for axis in axes {
            (indices[axis], index) = (index % lattice.counts[axis], index / lattice.counts[axis]);
        }
        lattice.node(indices)
    };
    let (aside, count) = (DVec3::new(0.36, 0.48, 0.8) * lattice.steps / 2.0, lattice.nodes());
    let mut volts = vec![0.0; count];
    for (first, potentials) in (0..).step_by(BLOCK).zip(volts.chunks_mut(BLOCK)) {
        let points: Vec<_> = (first..first + potentials.len()).into_par_iter().map(node).collect();
        let arrays = SampleArrays { points: &points, fields: &mut [], potentials };
        field.sampler(accuracy_for(field, points.len())).fill(arrays, cancel)?;
        for (volts, at) in potentials.iter_mut().zip(points).filter(|(volts, _)| volts.is_nan()) {
            *volts = sample_many(field, &[at + aside])[0].map_or(0.0, |sample| sample.potential);
        }
    }
    Ok(volts)
}

/// Writes the file at `path`, in the format that its extension names.
pub fn write_grid(
    path: &Path,
    document: &Document,
    field: &Field,
    lattice: Lattice,
    cancel: &Cancel,
) -> Result<()> {
    let format = GridFormat::of(path)?;
    let axes = if format == GridFormat::Vti { [0, 1, 2] } else { [2, 1, 0] };
    let volts = potentials(lattice, field, axes, cancel)?;
    output::write(path, |out| match format {
        GridFormat::Dx => dx(document, lattice, &volts, out),
        GridFormat::Cube => cube(document, lattice, &volts, out),
        GridFormat::Vti => vti(lattice, &volts, out),
    })
}

/// In rows of `width`, with a new row after each `run`.
fn write_rows(
    out: &mut impl Write,
    volts: &[f64],
    unit: f64,
    width: usize,
    run: usize,
) -> Result<()> {
    write_text(out, volts.len(), |index, _, text| {
        let (place, value) = (index % run + 1, volts[index] / unit);
        let after = if place.is_multiple_of(width) || place == run { '\n' } else { ' ' };
        write!(text, "{value:.6e}{after}").expect("memory takes any text");
    })
}

/// Laid out as APBS writes it, since that is all that some readers know.
fn dx(document: &Document, lattice: Lattice, volts: &[f64], out: &mut impl Write) -> Result<()> {
    let Lattice { origin: DVec3 { x, y, z }, steps, counts: [nx, ny, nz] } = lattice;
    let [dx, dy, dz] = steps.to_array();
    let (solvent, count) = (document.scene.solvent, volts.len());
    let length = document.scene.units.length.symbol().replace('Å', "A").replace('µ', "u");
    write!(
        out,
        "# Potential from Fluxline, in kT/e at {} K. Lengths are in {length}.\n\
         object 1 class gridpositions counts {nx} {ny} {nz}\n\
         origin {x:e} {y:e} {z:e}\n\
         delta {dx:e} 0e0 0e0\ndelta 0e0 {dy:e} 0e0\ndelta 0e0 0e0 {dz:e}\n\
         object 2 class gridconnections counts {nx} {ny} {nz}\n\
         object 3 class array type double rank 0 items {count} data follows\n",
        solvent.temperature
    )?;
    write_rows(out, volts, solvent.thermal_voltage(), 3, count)?;
    Ok(out.write_all(
        b"attribute \"dep\" string \"positions\"\n\
          object \"regular positions regular connections\" class field\n\
          component \"positions\" value 1\n\
          component \"connections\" value 2\n\
          component \"data\" value 3\n",
    )?)
}

fn cube(document: &Document, lattice: Lattice, volts: &[f64], out: &mut impl Write) -> Result<()> {
    let scene = &document.scene;
    let bohrs = scene.units.length.metres() / BOHR;
    let in_bohrs = |at: DVec3| (at * bohrs).to_array().map(|part| format!(" {part:11.6}")).concat();
    writeln!(out, "Potential from Fluxline\nIn atomic units, with z running fastest")?;
    writeln!(out, "{:5}{}", scene.radii.len(), in_bohrs(lattice.origin))?;
    for (count, axis) in lattice.counts.into_iter().zip(DVec3::AXES) {
        writeln!(out, "{count:5}{}", in_bohrs(axis * lattice.steps))?;
    }
    for (index, atom) in scene.charges[..scene.radii.len()].iter().enumerate() {
        let number = document.element(index).unwrap_or(0);
        let q = atom.q * scene.units.charge.coulombs() / ChargeUnit::Elementary.coulombs();
        writeln!(out, "{number:5} {q:11.6}{}", in_bohrs(atom.at))?;
    }
    write_rows(out, volts, PotentialUnit::Hartree.volts(&scene.solvent), 6, lattice.counts[2])
}

fn vti(lattice: Lattice, volts: &[f64], out: &mut impl Write) -> Result<()> {
    let Lattice { origin: DVec3 { x, y, z }, steps, counts } = lattice;
    let [dx, dy, dz] = steps.to_array();
    let extent = counts.map(|count| format!("0 {}", count - 1)).join(" ");
    let order = if cfg!(target_endian = "little") { "LittleEndian" } else { "BigEndian" };
    write!(
        out,
        "<?xml version=\"1.0\"?>\n\
         <VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"{order}\" header_type=\"UInt64\">\n\
         <ImageData WholeExtent=\"{extent}\" Origin=\"{x:e} {y:e} {z:e}\" \
         Spacing=\"{dx:e} {dy:e} {dz:e}\">\n\
         <Piece Extent=\"{extent}\">\n<PointData Scalars=\"potential\">\n\
         <DataArray type=\"Float64\" Name=\"potential\" format=\"appended\" offset=\"0\"/>\n\
         </PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_"
    )?;
    out.write_all(&(size_of_val(volts) as u64).to_ne_bytes())?;
    out.write_all(bytemuck::cast_slice(volts))?;
    Ok(out.write_all(b"\n</AppendedData>\n</VTKFile>\n")?)
}
