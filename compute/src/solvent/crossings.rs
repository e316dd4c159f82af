//! Where the grid's edges cross the surface, and the Coulomb field of the atoms there.
//!
//! Potentials are those in a vacuum, in e/Å, and a flux is 4π for each e.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::atoms::{Atom, Core};
use super::level_set::nodes_within;
use crate::sample::Sample;

/// A crossing nearer to a node would only spoil the matrix's condition.
const MIN_FRACTION: f32 = 0.02;
/// Within this many steps of a face, a charge's flux is its exact solid angle.
const NEAR: f32 = 4.0;
/// The f32 field this many steps from a charge is too coarse to take that charge's part out of.
const TOO_NEAR: f64 = 0.25;

/// An edge from a node in the solute to one in the solvent.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    /// The one in the solute.
    pub node: u32,
    pub axis: u8,
    /// Whether the other is the next along the axis, or the one before.
    pub is_forward: bool,
    /// The part of the edge that is in the solute.
    pub fraction: f32,
    /// The Coulomb potential on the surface.
    pub potential: f32,
    /// Outwards, through the face between the nodes' cells.
    pub flux: f32,
}

impl Crossing {
    /// The node that is so many steps outwards.
    pub fn beyond(&self, steps: isize, core: &Core) -> usize {
        let stride = core.size.strides()[usize::from(self.axis)] as isize;
        (self.node as usize)
            .strict_add_signed(steps * if self.is_forward { stride } else { -stride })
    }

    pub fn outwards(&self) -> Vec3 {
        Vec3::AXES[usize::from(self.axis)] * if self.is_forward { 1.0 } else { -1.0 }
    }

    /// The point that is a fraction of the way along the edge, in steps.
    pub fn point(&self, fraction: f32, core: &Core) -> DVec3 {
        core.steps_to(self.node as usize).as_dvec3() + (self.outwards() * fraction).as_dvec3()
    }
}

/// Those of a layer's nodes, in their order, with no potential or flux yet.
pub(super) fn find(depth: &[f32], core: &Core, layer: usize) -> Vec<Crossing> {
    let (first, strides, mut found) = (layer * core.layer_len(), core.size.strides(), Vec::new());
    for node in first..first + core.layer_len() {
        // Further in, no neighbour can be outside.
        if depth[node] <= 0.0 || depth[node] > 2.0 * core.step {
            continue;
        }
        for (axis, stride) in (0..).zip(strides) {
            for (is_forward, other) in [(false, node - stride), (true, node + stride)] {
                if depth[other] <= 0.0 {
                    let along = [2 * node - other, node, other, 2 * other - node].map(|k| depth[k]);
                    let (node, fraction) = (node as u32, root(along).clamp(MIN_FRACTION, 1.0));
                    let (potential, flux) = (0.0, 0.0);
                    found.push(Crossing { node, axis, is_forward, fraction, potential, flux });
                }
            }
        }
    }
    found
}

/// Where a function falls to zero between the middle two of four values. It takes the smaller of
/// their curvatures, and none if they disagree, since the level set has creases.
fn root([before, inside, outside, after]: [f32; 4]) -> f32 {
    let (first, second) = (before - 2.0 * inside + outside, inside - 2.0 * outside + after);
    let curvature = first.min(second).max(0.0) + first.max(second).min(0.0);
    let slope = outside - inside - curvature / 2.0;
    2.0 * inside / ((slope * slope - 2.0 * curvature * inside).max(0.0).sqrt() - slope)
}

/// An atom's position in steps. It is never exactly on a cell's face.
pub(super) fn in_steps(atom: &Atom, core: &Core) -> DVec3 {
    (atom.at / core.step).as_dvec3() + 1e-9
}

/// Sets the potential and the flux of one layer's crossings. `coulomb` gives the atoms' field in
/// e/Å² and their potential, at points in ångströms.
///
/// The field at a face's middle gives the flux of distant charges. Near ones have their own solid
/// angles, so that the fluxes add up to the charge inside however close to the surface it is.
pub(super) fn add_coulomb(
    crossings: &mut [Crossing],
    atoms: &[Atom],
    core: &Core,
    coulomb: impl Fn(&[DVec3]) -> Vec<Sample>,
) {
    let Some(first) = crossings.first() else { return };
    let (step, height) = (f64::from(core.step), core.steps_to(first.node as usize).z * core.step);
    let from = atoms.partition_point(|atom| atom.at.z < height - NEAR * core.step);
    let to = atoms.partition_point(|atom| atom.at.z <= height + NEAR * core.step);
    let mut near = vec![NearCharges::default(); crossings.len()];
    for atom in atoms[from..to].iter().filter(|atom| atom.q != 0.0) {
        let ([columns, rows, _], charge) = (core.size.0, in_steps(atom, core));
        let in_layer = NEAR * NEAR - ((height - atom.at.z) / core.step).powi(2);
        for y in nodes_within(charge.y as f32, in_layer.max(0.0).sqrt(), 1.0, rows) {
            let in_row = (in_layer - (y as f32 - charge.y as f32).powi(2)).max(0.0).sqrt();
            let xs = nodes_within(charge.x as f32, in_row, 1.0, columns);
            let row = first.node as usize / core.layer_len() * core.layer_len() + y * columns;
            let start = crossings.partition_point(|it| (it.node as usize) < row + xs.start);
            let pairs = crossings[start..].iter().zip(&mut near[start..]);
            for (crossing, near) in pairs.take_while(|(it, _)| (it.node as usize) < row + xs.end) {
                let node = DVec3::new((crossing.node as usize - row) as f64, y as f64, 0.0);
                near.add(
                    crossing,
                    node.with_z(f64::from(height / core.step).round()) - charge,
                    atom.q.into(),
                );
            }
        }
    }
    let points =
        crossings.iter().flat_map(|it| [it.fraction, 0.5].map(|t| it.point(t, core) * step));
    let samples = coulomb(&points.collect::<Vec<_>>());
    let all = crossings.par_iter_mut().zip(near).zip(samples.par_chunks(2)).with_min_len(1 << 12);
    all.for_each(|((crossing, near), samples)| {
        let place = usize::from(!near.is_too_near);
        let of_all = samples[place].field.dot(crossing.outwards().as_dvec3()) * step * step;
        crossing.flux = (of_all - near.sampled[place] + near.exact) as f32;
        crossing.potential = samples[0].potential as f32;
    });
}

/// The flux through one face from the charges near it.
#[derive(Clone, Copy, Default)]
struct NearCharges {
    exact: f64,
    /// As the field would give it on the surface, and at the face's middle.
    sampled: [f64; 2],
    is_too_near: bool,
}

impl NearCharges {
    /// `offset` is from the charge to the crossing's node, in steps.
    fn add(&mut self, crossing: &Crossing, offset: DVec3, q: f64) {
        let [x, y] = [1, 2].map(|turn| offset[(usize::from(crossing.axis) + turn) % 3]);
        let (to_node, across) = (offset.dot(crossing.outwards().as_dvec3()), x * x + y * y);
        let heights = [to_node + f64::from(crossing.fraction), to_node + 0.5];
        for (sampled, z) in self.sampled.iter_mut().zip(heights) {
            let squared = across + z * z;
            *sampled += q * z / (squared * squared.sqrt());
        }
        self.is_too_near |= across + heights[1] * heights[1] < TOO_NEAR * TOO_NEAR;
        self.exact += q * solid_angle(x, y, heights[1]);
    }
}

/// Of a unit square with its middle at (x, y, z) and its normal along z.
fn solid_angle(x: f64, y: f64, z: f64) -> f64 {
    // Each corner gives the argument of a complex number, and their product needs one arctangent.
    let corner = |x: f64, y: f64| glam::DVec2::new(z.abs() * (x * x + y * y + z * z).sqrt(), x * y);
    let side = |x: f64| corner(x, y + 0.5).rotate(corner(x, 0.5 - y));
    let angle = side(x + 0.5).rotate(side(0.5 - x)).to_angle();
    // Only a square that lies over the point fills more than half of a hemisphere.
    let is_over = x.abs().max(y.abs()) < 0.5;
    (if angle < 0.0 && is_over { angle + std::f64::consts::TAU } else { angle }) * z.signum()
}
