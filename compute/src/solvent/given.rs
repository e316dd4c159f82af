//! The field of a potential that is given on a grid.

use std::sync::Arc;

use super::atoms::{Core, ION_RADIUS};
use super::continuation;
use super::grid_field::{GridField, Interior, is_covered};
use super::linear::Result;
use super::surface::MolecularSurface;
use crate::cancel::Cancel;
use crate::poisson::{HugeVec, Size, SolveError};
use crate::scene::{PotentialGrid, Scene};
use crate::spline::{Axis, Spline};

const GHOST_LAYERS: usize = 3;
/// About how many nodes are looked at to find the salt.
const SAMPLES: usize = 20_000;
/// The share of them that must agree on it to within a tenth.
const AGREEMENT: f64 = 0.6;

impl GridField {
    /// `given` is the scene's own.
    pub(crate) fn given(
        scene: &Arc<Scene>,
        given: &PotentialGrid,
        cancel: &Cancel,
    ) -> Result<Self> {
        let lattice = given.lattice();
        let core = (!scene.charges.is_empty()).then(|| Core::new(scene, false)).transpose()?;
        let surface =
            core.map(|core| Arc::new(MolecularSurface::new(core, &core.atoms(scene), cancel)));
        if cancel.is_cancelled() {
            return Err(SolveError::Cancelled.into());
        }
        let axes = [0, 1, 2].map(|axis| Axis::uniform(lattice.counts[axis], lattice.steps[axis]));
        let spline = |values| {
            Spline::through(lattice.origin, axes, given.unit().volts(&scene.solvent), values)
        };
        let whole = spline(HugeVec::copy_of(given.values()));
        let (potential, interior) = match &surface {
            Some(surface) => (spline(outside(given, surface)), Interior::Given(Some(whole))),
            None => (whole, Interior::Given(None)),
        };
        let kappa = surface.as_ref().map_or(0.0, |surface| screening(given, surface));
        Ok(Self {
            scene: Arc::clone(scene),
            potential,
            extent: lattice.extent(),
            kappa,
            surface,
            interior,
        })
    }
}

/// The values outside the molecule, continued under its surface. The peaks at its atoms would ripple
/// through a spline for several nodes.
fn outside(given: &PotentialGrid, surface: &MolecularSurface) -> HugeVec<f32> {
    let (lattice, size) = (given.lattice(), Size(given.lattice().counts));
    let mut values = HugeVec::copy_of(given.values());
    size.for_runs(&mut values, |first, run| {
        for (node, value) in (first..).zip(run) {
            if is_covered(surface, lattice.node(size.coords(node))) {
                *value = f32::NAN;
            }
        }
    });
    continuation::extend([values, HugeVec::zeros(size.len())], size, GHOST_LAYERS, |_| true)
}

/// The inverse of the Debye length, which no file states. Among ions the potential's Laplacian is its
/// square times the potential. It is zero unless the nodes there agree on one.
fn screening(given: &PotentialGrid, surface: &MolecularSurface) -> f64 {
    let (lattice, size) = (given.lattice(), Size(given.lattice().counts));
    let value = |node: usize| f64::from(given.values()[node]);
    let ratio = |node: usize| {
        let coords = size.coords(node);
        let is_inner = (0..3).all(|axis| (1..size.0[axis] - 1).contains(&coords[axis]));
        let height = -surface.depth(lattice.node(coords)).0 * surface.core.scale;
        let curvature = |(stride, step): (usize, f64)| {
            (value(node - stride) - 2.0 * value(node) + value(node + stride)) / (step * step)
        };
        let laplacian = size.strides().into_iter().zip(lattice.steps.to_array()).map(curvature);
        (is_inner && height > ION_RADIUS.into()).then(|| laplacian.sum::<f64>() / value(node))
    };
    // A golden-ratio sequence can't fall into step with the rows.
    let nodes = (0..SAMPLES as u32)
        .map(|k| ((u64::from(k.wrapping_mul(0x9e37_79b9)) * size.len() as u64) >> 32) as usize);
    let mut ratios: Vec<_> = nodes.filter_map(ratio).filter(|it| it.is_finite()).collect();
    ratios.sort_unstable_by(f64::total_cmp);
    let median = ratios.get(ratios.len() / 2).copied().unwrap_or_default();
    let agreeing = ratios.iter().filter(|it| (**it - median).abs() < 0.1 * median).count();
    if agreeing as f64 > AGREEMENT * ratios.len() as f64 { median.sqrt() } else { 0.0 }
}
