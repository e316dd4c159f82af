//! The first of the two problems: the atoms' field in a cavity whose wall is at zero potential.
//!
//! That is their Coulomb field plus a harmonic function, which has no singularities and so can be
//! on the grid. The wall is where it really is between the nodes (Gibou, Fedkiw, Cheng and Kang,
//! 2002). Nothing here depends on the permittivities or the salt.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::atoms::{Atom, Core, ION_RADIUS, VOLTS};
use super::continuation;
use super::crossings::{self, Crossing};
use super::linear::{Result, solve};
use super::surface::MolecularSurface;
use crate::poisson::{Hierarchy, HugeVec, SolverContext};
use crate::sample::Sample;
use crate::spline::Spline;

/// The flux through the wall is a difference of nearly equal potentials, so this is tight.
const TOLERANCE: f64 = 2e-5;
/// The layers of nodes outside the wall to which the harmonic function is continued.
const GHOST_LAYERS: usize = 4;

/// The atoms' field in e/Å² and their potential in a vacuum, at points in ångströms.
pub(super) type Coulomb<'a> = &'a (dyn Fn(&[DVec3]) -> Vec<Sample> + Sync);

/// A molecule's shape on a grid, and the field in it.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Cavity {
    pub(super) surface: Arc<MolecularSurface>,
    /// The harmonic part of the potential in a vacuum, in volts and scene coordinates.
    pub(super) harmonic: Spline,
    /// The flux through the wall as charges in e, at points in steps. They add up to the molecule's.
    /// Each layer of nodes has its own, which lie within a step of it.
    pub(super) sources: Vec<Vec<(Vec3, f32)>>,
}

impl Cavity {
    pub(super) fn new(
        core: Core,
        atoms: &[Atom],
        coulomb: Coulomb,
        on: SolverContext,
    ) -> Result<Self> {
        let surface = Arc::new(MolecularSurface::new(core, atoms, on.cancel));
        let (depths, cancel) = (&*surface.depths, on.cancel);
        on.check_cancelled()?;
        let of_layer = |layer| {
            let mut found = crossings::find(depths, &core, layer);
            if !cancel.is_cancelled() {
                crossings::add_coulomb(&mut found, atoms, &core, coulomb);
            }
            found
        };
        let layers: Vec<_> =
            (0..core.size.0[2]).into_par_iter().with_max_len(1).map(of_layer).collect();
        on.check_cancelled()?;
        let harmonic = solve_harmonic(&core, depths, &layers, on)?;

        let source = |it: &Crossing| {
            let slope = (harmonic[it.node as usize] + it.potential) / it.fraction;
            let charge = f64::from(it.flux + core.step * slope) / (4.0 * PI);
            (it.point(it.fraction, &core).as_vec3(), charge as f32)
        };
        let mut sources: Vec<Vec<_>> =
            layers.par_iter().map(|layer| layer.iter().map(source).collect()).collect();
        // An atom that is too small for the grid to find is a charge in the solvent.
        for atom in atoms {
            let at = crossings::in_steps(atom, &core);
            let coords = at.round().to_array().map(|index| index as usize);
            if depths[core.size.node(coords)] <= 0.0 {
                sources[coords[2]].push((at.as_vec3(), atom.q));
            }
        }
        restore_net_charge(&mut sources, atoms);
        let harmonic = extrapolated(harmonic, &core, depths, &layers);
        // A harmonic function is its own mean, so its values serve as a spline's coefficients.
        let harmonic =
            Spline { origin: core.origin, axes: core.axes(), unit: VOLTS, coefficients: harmonic };
        Ok(Self { surface, harmonic, sources })
    }
}

/// The far field has the net charge alone, so what the sums have lost of it is put back.
fn restore_net_charge(sources: &mut [Vec<(Vec3, f32)>], atoms: &[Atom]) {
    let net: f64 = atoms.iter().map(|atom| f64::from(atom.q)).sum();
    let sums = sources.par_iter().map(|layer| layer.iter().map(|it| f64::from(it.1)).sum());
    let lost = net - sums.collect::<Vec<f64>>().iter().sum::<f64>();
    let share = (lost / sources.iter().map(Vec::len).sum::<usize>() as f64) as f32;
    sources.par_iter_mut().for_each(|layer| layer.iter_mut().for_each(|it| it.1 += share));
}

/// The harmonic function that cancels the Coulomb potential on the wall.
fn solve_harmonic(
    core: &Core,
    depth: &[f32],
    layers: &[Vec<Crossing>],
    on: SolverContext,
) -> Result<HugeVec<f32>> {
    let mut material = HugeVec::zeros(depth.len());
    core.size.for_runs(&mut material, |first, run| {
        for (out, depth) in run.iter_mut().zip(&depth[first..]) {
            *out = if *depth > 0.0 { 0 } else { Hierarchy::NO_UNKNOWN };
        }
    });
    let hierarchy = Hierarchy::uniform(core.size, &material, |layer| {
        layers[layer].iter().map(|it| (it.node, it.axis, it.fraction.recip())).collect()
    });
    let rhs = |first: usize, out: &mut [f32]| {
        out.fill(0.0);
        let end = first + out.len();
        for layer in &layers[first / core.layer_len()..end.div_ceil(core.layer_len())] {
            let before = |node| layer.partition_point(|it| (it.node as usize) < node);
            for it in &layer[before(first)..before(end)] {
                out[it.node as usize - first] -= it.potential / it.fraction;
            }
        }
    };
    solve(&hierarchy, &rhs, TOLERANCE, on)
}

/// Continues a function linearly through the wall, so that it can be interpolated up to there.
fn extrapolated(
    values: HugeVec<f32>,
    core: &Core,
    depth: &[f32],
    layers: &[Vec<Crossing>],
) -> HugeVec<f32> {
    let (size, len) = (core.size, core.layer_len());
    let mut next = HugeVec::zeros(values.len());
    // The nodes just outside take the wall's value. Those further out are unknown, as NaN.
    next.par_chunks_mut(len).enumerate().for_each(|(layer, out)| {
        let (first, mut weights) = (layer * len, vec![0.0; len]);
        for it in core.round_layer(layers, layer) {
            let Some(node) = it.beyond(1, core).checked_sub(first).filter(|k| *k < len) else {
                continue;
            };
            // A crossing close to its node gives a poor slope, and little weight.
            let (inside, weight) = (values[it.node as usize], it.fraction * it.fraction);
            out[node] += weight * (inside - (inside + it.potential) / it.fraction);
            weights[node] += weight;
        }
        for (k, (out, weight)) in out.iter_mut().zip(weights).enumerate() {
            *out = if depth[first + k] > 0.0 { values[first + k] } else { *out / weight };
        }
    });
    // The depth levels off among the ions, where nothing is read.
    let reach = -(GHOST_LAYERS as f32 * core.step).min(ION_RADIUS + 0.49 * core.step);
    continuation::extend([next, values], size, GHOST_LAYERS - 1, |node| depth[node] > reach)
}
