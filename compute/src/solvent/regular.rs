//! The second of the two problems: the regular part of the potential, which is all of it in the
//! solvent. Its only source is the flux that reaches the cavity's wall.
//!
//! That part has a like gradient on both sides of the surface, so nearly all of its flux is in the
//! solvent, whose permittivity is far larger. An edge therefore takes the arithmetic mean of the two
//! permittivities, which is of second order for an insulating wall. The usual harmonic mean is of first.

use std::f32::consts::PI;

use kernels::poisson::Patch;
use rayon::prelude::*;

use super::atoms::{ION_RADIUS, VOLTS};
use super::cavity::Cavity;
use super::domain::Domain;
use super::linear::{Result, SolvationError, solve};
use crate::poisson::{Hierarchy, HugeVec, SolverContext};
use crate::scene::Solvent;
use crate::spline::{Axis, Spline};

const TOLERANCE: f64 = 4e-4;
/// Newton's iteration ends when no potential among ions changes by more than this many kT/e.
const NEWTON_TOLERANCE: f32 = 0.03;
const MAX_NEWTON_STEPS: usize = 40;
/// Indices among the permittivities.
const SOLVENT: u16 = 0;
const SOLUTE: u16 = 1;

/// The regular part of the potential, in volts and scene coordinates, and the sum of the atoms'
/// charges times it, in e²/Å.
///
/// By reciprocity that sum is taken over the wall's charges, where the potential is most accurate.
pub(super) fn potential(
    cavity: &Cavity,
    domain: &Domain,
    solvent: &Solvent,
    on: SolverContext,
) -> Result<(Spline, f64)> {
    let system = System::new(cavity, domain, solvent);
    let mut values = system.solve(None, on)?;
    if solvent.nonlinear && solvent.salt > 0.0 {
        values = system.solve_nonlinear(values, (VOLTS / solvent.thermal_voltage()) as f32, on)?;
    }
    for FaceNode { node, inner, decay, .. } in &system.faces {
        values[*node as usize] = values[*inner as usize] * decay;
    }
    let parts = system.sources.par_chunks(1 << 14).zip(values.par_chunks(1 << 14));
    let parts = parts.map(|(fluxes, values)| {
        let pairs = fluxes.iter().zip(values).filter(|(flux, _)| **flux != 0.0);
        pairs.map(|(flux, value)| f64::from(flux * value / (4.0 * PI))).sum::<f64>()
    });
    // Parts are added in order, so that the sum doesn't depend on the number of threads.
    let (work, core) = (parts.collect::<Vec<_>>().iter().sum(), &cavity.surface.core);
    let axes = domain.axes.map(|axis| Axis { step: axis.step / core.scale, ..axis });
    Ok((Spline::through(core.origin, axes, VOLTS, values), work))
}

/// A node on the grid's faces, beyond which the potential decays as a point charge's.
struct FaceNode {
    node: u32,
    /// The nearest node that is not on a face.
    inner: u32,
    /// Its potential over that one's.
    decay: f32,
    /// Between the two. It is zero on the grid's edges.
    conductance: f32,
}

fn faces(domain: &Domain) -> Vec<FaceNode> {
    let sides @ [columns, rows, layers] = domain.size.0;
    let face_node = |coords: [usize; 3]| {
        let inner = [0, 1, 2].map(|axis| coords[axis].clamp(1, sides[axis] - 2));
        let decay = domain.decay(domain.position(inner), domain.position(coords)) as f32;
        let mut apart = (0..3).filter(|&axis| coords[axis] != inner[axis]);
        let conductance = match (apart.next(), apart.next()) {
            (Some(axis), None) => domain.conductance(coords.min(inner), axis),
            _ => 0.0,
        };
        let [node, inner] = [coords, inner].map(|it| domain.size.node(it) as u32);
        FaceNode { node, inner, decay, conductance }
    };
    let of_row = |row: usize| {
        let (y, z) = (row % rows, row / rows);
        let is_inner = (1..rows - 1).contains(&y) && (1..layers - 1).contains(&z);
        (0..columns).step_by(if is_inner { columns - 1 } else { 1 }).map(move |x| [x, y, z])
    };
    (0..rows * layers)
        .into_par_iter()
        .with_min_len(64)
        .flat_map_iter(of_row)
        .map(face_node)
        .collect()
}

struct System<'a> {
    domain: &'a Domain,
    permittivities: [f32; 2],
    material: HugeVec<u16>,
    cuts: [Vec<Patch>; 3],
    /// The flux that the ions in each cell take up, for each unit of a weak potential.
    screening: HugeVec<f32>,
    faces: Vec<FaceNode>,
    sources: HugeVec<f32>,
}

impl<'a> System<'a> {
    fn new(cavity: &Cavity, domain: &'a Domain, solvent: &Solvent) -> Self {
        let (size, core) = (domain.size, &cavity.surface.core);
        let permittivities =
            [solvent.permittivity, solvent.solute_permittivity].map(|it| it as f32);
        let margins = domain.coords_of([0; 3]);
        // The nodes of the core that lie in a row of the whole grid.
        let in_core = |first: usize| {
            let [_, y, z] = size.coords(first);
            let (y, z) = (y.checked_sub(margins[1])?, z.checked_sub(margins[2])?);
            let start = core.size.node([0, y, z]);
            (y < core.size.0[1] && z < core.size.0[2]).then(|| start..start + core.size.0[0])
        };
        let (mut material, mut screening) =
            (HugeVec::zeros(size.len()), HugeVec::zeros(size.len()));
        size.for_rows(&mut material, |first, row| {
            let depths = &cavity.surface.depths[in_core(first).unwrap_or_default()];
            for (out, depth) in row[margins[0]..].iter_mut().zip(depths) {
                *out = if *depth > 0.0 { SOLUTE } else { SOLVENT };
            }
        });
        size.for_rows(&mut screening, |first, row| {
            let ([_, y, z], [xs, ys, zs]) = (size.coords(first), &domain.widths);
            let factor = solvent.permittivity * domain.kappa.powi(2) * ys[y] * zs[z];
            row.iter_mut().zip(xs).for_each(|(out, x)| *out = (factor * x) as f32);
            let depths = &cavity.surface.depths[in_core(first).unwrap_or_default()];
            for (out, depth) in row[margins[0]..].iter_mut().zip(depths) {
                *out *= (0.5 - (depth + ION_RADIUS) / core.step).clamp(0.0, 1.0);
            }
        });
        let faces = faces(domain);
        let nodes = &mut *material;
        faces.iter().for_each(|it| nodes[it.node as usize] = Hierarchy::NO_UNKNOWN);
        let (sources, mut cuts) = (spread(cavity, domain), [const { Vec::new() }; 3]);
        cuts.par_iter_mut().enumerate().for_each(|(axis, out)| {
            *out = cut_couplings(cavity, domain, permittivities, axis);
        });
        Self { domain, permittivities, material, cuts, screening, faces, sources }
    }

    /// With the ions' charge linearised about a potential in kT/e, or else about zero. The number
    /// beside that potential is the kT/e in one e/Å.
    fn solve(&self, about: Option<(&[f32], f32)>, on: SolverContext) -> Result<HugeVec<f32>> {
        let mut diagonal = HugeVec::zeros(self.screening.len());
        self.domain.size.for_runs(&mut diagonal, |first, out| {
            out.copy_from_slice(&self.screening[first..][..out.len()]);
            if let Some((about, _)) = about {
                out.iter_mut().zip(&about[first..]).for_each(|(out, u)| *out *= u.cosh());
            }
        });
        for it in &self.faces {
            diagonal[it.inner as usize] +=
                self.permittivities[0] * it.conductance * (1.0 - it.decay);
        }
        let [nodes, widths] = self.domain.cells();
        let hierarchy = Hierarchy {
            permittivities: self.permittivities.into(),
            inverse_steps: self.domain.inverse_steps.clone(),
            cuts: self.cuts.clone(),
            ..Hierarchy::screened(nodes, widths, &self.material, &diagonal)
        };
        let rhs = |first: usize, out: &mut [f32]| {
            out.copy_from_slice(&self.sources[first..][..out.len()]);
            if let Some((about, thermal)) = about {
                for ((out, u), ions) in
                    out.iter_mut().zip(&about[first..]).zip(&self.screening[first..])
                {
                    *out += ions * (u * u.cosh() - u.sinh()) / thermal;
                }
            }
        };
        solve(&hierarchy, &rhs, TOLERANCE, on)
    }

    /// Newton's method, from the linear equation's solution. `thermal` is the kT/e in one e/Å.
    fn solve_nonlinear(
        &self,
        mut values: HugeVec<f32>,
        thermal: f32,
        on: SolverContext,
    ) -> Result<HugeVec<f32>> {
        let mut about = vec![0.0f32; values.len()];
        for _ in 0..MAX_NEWTON_STEPS {
            let nodes =
                about.par_iter_mut().zip(&*values).zip(&*self.screening).with_min_len(1 << 14);
            let changes = nodes.filter(|(_, ions)| **ions > 0.0).map(|((about, value), _)| {
                let (old, new) = (*about, value * thermal);
                // A rise is taken only as far as gives the ions the charge that the linearised
                // equation gave them. A whole one would overshoot by an exponential.
                let by_charge = (old.sinh() + old.cosh() * (new - old)).asinh();
                *about = if (by_charge - old).abs() < (new - old).abs() { by_charge } else { new };
                (new - old).abs()
            });
            if changes.reduce(|| 0.0, f32::max) < NEWTON_TOLERANCE {
                return Ok(values);
            }
            values = self.solve(Some((&about, thermal)), on)?;
        }
        Err(SolvationError::NotConverged)
    }
}

/// The couplings along one axis that are partly in the solvent and partly in the solute.
fn cut_couplings(
    cavity: &Cavity,
    domain: &Domain,
    [solvent, solute]: [f32; 2],
    axis: usize,
) -> Vec<Patch> {
    let (core, depth) = (&cavity.surface.core, &*cavity.surface.depths);
    let (stride, columns) = (core.size.strides()[axis], core.size.0[0]);
    let of_layer = |layer: usize| {
        let mut cuts = Vec::new();
        for first in (layer * core.layer_len()..(layer + 1) * core.layer_len()).step_by(columns) {
            let [x, y, z] = domain.coords_of(core.size.coords(first));
            let edges = depth[first..][..columns - 1].iter().zip(&depth[first + stride..]);
            for (x, (own, next)) in (x..).zip(edges) {
                if (own + next).abs() < core.step || (*own > 0.0) != (*next > 0.0) {
                    let wet = (0.5 - (own + next) / (2.0 * core.step)).clamp(0.0, 1.0);
                    let value =
                        (solute + wet * (solvent - solute)) * domain.conductance([x, y, z], axis);
                    cuts.push(Patch { node: domain.size.node([x, y, z]) as u32, value });
                }
            }
        }
        cuts
    };
    (0..core.size.0[2] - 1).into_par_iter().flat_map_iter(of_layer).collect()
}

/// The right-hand side: each source's flux, shared linearly among the nodes round it.
fn spread(cavity: &Cavity, domain: &Domain) -> HugeVec<f32> {
    let mut rhs = HugeVec::zeros(domain.size.len());
    let (core, [_, row, layer]) = (&cavity.surface.core, domain.size.strides());
    let [left, front, below] = domain.coords_of([0; 3]);
    let layers = rhs.par_chunks_mut(layer).skip(below).take(core.size.0[2]).enumerate();
    layers.for_each(|(z, nodes)| {
        for &(at, q) in core.round_layer(&cavity.sources, z) {
            let flux = 4.0 * PI * q * (1.0 - (at.z - z as f32).abs());
            if (at.z - z as f32).abs() >= 1.0 {
                continue;
            }
            let first = left + at.x as usize + row * (front + at.y as usize);
            let [xs, ys] = [at.x, at.y].map(f32::fract).map(|t| [(0, 1.0 - t), (1, t)]);
            for (j, y) in ys {
                xs.into_iter().for_each(|(i, x)| nodes[first + i + j * row] += flux * x * y);
            }
        }
    });
    rhs
}
