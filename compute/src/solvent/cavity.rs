//! The first of the two problems: the atoms' field in a cavity whose wall is at zero potential.
//!
//! That is their Coulomb field plus a harmonic function, which has no singularities and so can be
//! on the grid. The wall is where it really is between the nodes (Gibou, Fedkiw, Cheng and Kang,
//! 2002). Nothing here depends on the permittivities or the salt.

use std::f64::consts::PI;

use glam::DVec3;
use rayon::prelude::*;

use super::atoms::{Atom, Core};
use super::crossings::{self, Crossing};
use super::linear::{Result, solve};
use super::surface;
use crate::poisson::{Hierarchy, SolverContext};
use crate::sample::Sample;
use crate::spline::{Axis, Spline};

/// The flux through the wall is a difference of nearly equal potentials, so this is tight.
const TOLERANCE: f64 = 2e-5;
/// The layers of nodes outside the wall to which the harmonic function is continued.
const GHOST_LAYERS: usize = 4;

/// The atoms' field in e/Å² and their potential in a vacuum, at points in ångströms.
pub(super) type Coulomb<'a> = &'a (dyn Fn(&[DVec3]) -> Vec<Sample> + Sync);

/// A molecule's shape on a grid, and the field in it.
pub(crate) struct Cavity {
    pub core: Core,
    /// The distance under the surface, at the nodes and between them.
    pub(super) depths: Vec<f32>,
    pub depth: Spline,
    /// The harmonic part of the potential in a vacuum, in e/Å.
    pub(super) harmonic: Spline,
    /// The flux through the wall as charges in e, at points in steps. They add up to the molecule's.
    pub(super) sources: Vec<(glam::Vec3, f32)>,
    /// How many of them are on the wall. They come first.
    pub(super) on_surface: usize,
}

impl Cavity {
    pub(super) fn new(
        core: Core,
        atoms: &[Atom],
        coulomb: Coulomb,
        on: SolverContext,
    ) -> Result<Self> {
        let (depths, cancel) = (surface::depths(atoms, &core, on.cancel), on.cancel);
        on.check_cancelled()?;
        let of_layer = |layer| {
            let mut found = crossings::find(&depths, &core, layer);
            if !cancel.is_cancelled() {
                crossings::add_coulomb(&mut found, atoms, &core, coulomb);
            }
            found
        };
        let layers: Vec<_> = (0..core.size.0[2]).into_par_iter().map(of_layer).collect();
        on.check_cancelled()?;
        let crossings = layers.concat();
        let mut harmonic = solve_harmonic(&core, &depths, &layers, &crossings, on)?;

        let source = |it: &Crossing| {
            let slope = (harmonic[it.node as usize] + it.potential) / it.fraction;
            let charge = f64::from(it.flux + core.step * slope) / (4.0 * PI);
            (it.point(it.fraction, &core).as_vec3(), charge as f32)
        };
        // An atom that is too small for the grid to find is a charge in the solvent.
        let strays = atoms.par_iter().filter_map(|atom| {
            let at = crossings::in_steps(atom, &core);
            let node = core.size.node(at.round().to_array().map(|index| index as usize));
            (depths[node] <= 0.0).then_some((at.as_vec3(), atom.q))
        });
        let mut sources: Vec<_> = crossings.par_iter().map(source).chain(strays).collect();
        // The far field has the net charge alone, so what the sums have lost of it is put back.
        let net: f64 = atoms.iter().map(|atom| f64::from(atom.q)).sum();
        let lost = net - sources.iter().map(|source| f64::from(source.1)).sum::<f64>();
        let share = (lost / sources.len() as f64) as f32;
        sources.iter_mut().for_each(|source| source.1 += share);
        extrapolate(&mut harmonic, &core, &depths, &crossings);
        let axes = core.size.0.map(|count| Axis::uniform(count, core.step.into()));
        // A harmonic function is its own mean, so its values serve as a spline's coefficients.
        let harmonic = Spline { axes, coefficients: harmonic };
        let depth = Spline::through(axes, depths.clone());
        Ok(Self { core, depths, depth, harmonic, sources, on_surface: crossings.len() })
    }
}

/// The harmonic function that cancels the Coulomb potential on the wall. `crossings` are those of
/// all `layers`.
fn solve_harmonic(
    core: &Core,
    depth: &[f32],
    layers: &[Vec<Crossing>],
    crossings: &[Crossing],
    on: SolverContext,
) -> Result<Vec<f32>> {
    let of_node = |depth: &f32| if *depth > 0.0 { 0 } else { Hierarchy::NO_UNKNOWN };
    let material: Vec<u16> = depth.par_iter().with_min_len(1 << 14).map(of_node).collect();
    let hierarchy = Hierarchy::uniform(core.size, &material, |layer| {
        layers[layer].iter().map(|it| (it.node, it.axis, it.fraction.recip())).collect()
    });
    let rhs = |first: usize, out: &mut [f32]| {
        out.fill(0.0);
        let before = |node| crossings.partition_point(|it| (it.node as usize) < node);
        for it in &crossings[before(first)..before(first + out.len())] {
            out[it.node as usize - first] -= it.potential / it.fraction;
        }
    };
    solve(&hierarchy, &rhs, TOLERANCE, on)
}

/// Continues a function linearly through the wall, so that it can be interpolated up to there.
fn extrapolate(values: &mut [f32], core: &Core, depth: &[f32], crossings: &[Crossing]) {
    let nodes = values.par_iter_mut().zip(depth).with_min_len(1 << 14);
    nodes.for_each(|(value, depth)| *value = if *depth > 0.0 { *value } else { f32::NAN });
    // A crossing close to its node gives a poor slope, and little weight.
    let ghost = |it: &Crossing| {
        let (inside, weight) = (values[it.node as usize], it.fraction * it.fraction);
        (it.beyond(1, core), weight * (inside - (inside + it.potential) / it.fraction), weight)
    };
    let mut ghosts: Vec<_> = crossings.par_iter().map(ghost).collect();
    let strides = core.size.strides().map(|stride| stride as isize);
    for layer in 1..=GHOST_LAYERS {
        ghosts.par_sort_by_key(|ghost| ghost.0);
        let mut front = Vec::new();
        for same in ghosts.chunk_by(|a, b| a.0 == b.0) {
            let (sum, weight) =
                same.iter().fold((0.0, 0.0), |all, it| (all.0 + it.1, all.1 + it.2));
            values[same[0].0] = sum / weight;
            front.push(same[0].0);
        }
        let values = &*values;
        let onward = |&node: &usize| {
            strides.into_iter().flat_map(|stride| [-stride, stride]).filter_map(move |stride| {
                let next = node.checked_add_signed(stride)?;
                values.get(next).filter(|next| next.is_nan())?;
                let behind =
                    values.get(node.checked_add_signed(-stride)?).filter(|it| !it.is_nan());
                Some(behind.map_or((next, 1e-3 * values[node], 1e-3), |behind| {
                    (next, 2.0 * values[node] - behind, 1.0)
                }))
            })
        };
        if layer < GHOST_LAYERS {
            ghosts = front.par_iter().flat_map_iter(onward).collect();
        }
    }
    let nodes = values.par_iter_mut().with_min_len(1 << 14);
    nodes.for_each(|value| *value = if value.is_nan() { 0.0 } else { *value });
}
