//! The solvent-excluded surface, as a level set on the grid.
//!
//! A point is in the solute if no place that the probe's centre can reach is within the probe's
//! radius of it. The nearest such place is on an exposed part of a sphere or on an arc of the
//! accessible surface, so its distance is exact. A buried cavity is water if the probe fits.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;
use rayon::prelude::*;

use super::accessible::{AccessibleSurface, Arc, CellList, Sphere};
use super::atoms::{Atom, Core, ION_RADIUS, PROBE_RADIUS};
use crate::cancel::Cancel;
use crate::poisson::HugeVec;
use crate::simd::{Floats, LANES, Vectors, simd_level, splat};

/// The layers that a thread takes at a time.
const SLAB: usize = 4;
/// The depth is exact to this many steps under the surface, and constant further in.
const BAND: f32 = 2.5;

/// Each node's distance under the solvent-excluded surface, which is negative in the solvent. Where
/// the probe's centre can go it is measured from the atoms, until the nodes are wholly among ions.
///
/// It is incomplete if it was cancelled.
pub(super) fn depths(
    atoms: &[Atom],
    cells: &CellList,
    core: &Core,
    cancel: &Cancel,
) -> HugeVec<f32> {
    let AccessibleSurface { spheres, arcs } = AccessibleSurface::new(atoms, cells, cancel);
    let (step, reach) = (core.step, PROBE_RADIUS + BAND * core.step);
    let of_arc = |arc: &Arc| {
        (arc.centre + arc.middle * (arc.radius * arc.cos), arc.radius * arc.sin + reach)
    };
    let ((atoms, spheres), arcs) = rayon::join(
        || {
            let atoms =
                in_slabs(atoms, core, |atom| (atom.at, atom.radius + ION_RADIUS + step / 2.0));
            (atoms, in_slabs(&spheres, core, |sphere| (sphere.centre, sphere.radius)))
        },
        || in_slabs(&arcs, core, of_arc),
    );
    let mut depth = HugeVec::zeros(core.size.len());
    let slabs = depth.par_chunks_mut(SLAB * core.layer_len());
    slabs.with_max_len(1).enumerate().filter(|_| !cancel.is_cancelled()).for_each(|(k, depth)| {
        let slab = Slab { core, first: k * SLAB };
        dispatch!(simd_level(), simd => {
        // First, the depth in the atoms themselves.
        depth.fill(-ION_RADIUS - step / 2.0);
        for &(atom, bounds) in &atoms[k] {
            slab.update(simd, depth, bounds, #[inline(always)] |at, depth| {
                let distance = (at - Vectors::splat(simd, atom.at.into())).length();
                depth.max(splat(simd, atom.radius) - distance)
            });
        }
        let is_inside = |depth: &f32| if *depth > -PROBE_RADIUS { reach * reach } else { 0.0 };
        let mut squared: Vec<f32> = depth.iter().map(is_inside).collect();
        for &(sphere, bounds) in &spheres[k] {
            slab.update(simd, &mut squared, bounds, #[inline(always)] |at, squared| {
                squared.min(squared_to_sphere(sphere, at))
            });
        }
        for &(arc, bounds) in &arcs[k] {
            slab.update(simd, &mut squared, bounds, #[inline(always)] |at, squared| {
                squared.min(squared_to_arc(arc, at))
            });
        }
        for (depth, squared) in depth.iter_mut().zip(squared) {
            let excluded = squared.max(0.0).sqrt() - PROBE_RADIUS;
            *depth = if *depth > -PROBE_RADIUS { excluded } else { *depth };
        }
        });
    });
    depth
}

/// The squared distance along a radius to the sphere, or infinity if that part of it is hidden.
#[inline(always)]
fn squared_to_sphere<S: Simd>(sphere: &Sphere, at: Vectors<S>) -> Floats<S> {
    let simd = at.x.simd;
    let offset = at - Vectors::splat(simd, sphere.centre.into());
    let (distance, mut hidden) = (offset.length(), splat(simd, -1.0));
    for cap in &sphere.hidden {
        let along = offset.dot(Vectors::splat(simd, cap.axis.into()));
        hidden = hidden.max(distance.mul_add(-cap.cos, along));
    }
    let gap = distance - sphere.radius;
    hidden.simd_lt(0.0).select(gap * gap, splat(simd, f32::INFINITY))
}

#[inline(always)]
fn squared_to_arc<S: Simd>(arc: &Arc, at: Vectors<S>) -> Floats<S> {
    let simd = at.x.simd;
    let offset = at - Vectors::splat(simd, arc.centre.into());
    let x = offset.dot(Vectors::splat(simd, arc.middle.into()));
    let y = offset.dot(Vectors::splat(simd, arc.tangent.into())).abs();
    // The offset's part in the direction of the nearest point, which is either abreast or an end.
    let is_abreast = (y * arc.cos).simd_lt(x * arc.sin);
    let along = is_abreast.select(x.mul_add(x, y * y).sqrt(), x.mul_add(arc.cos, y * arc.sin));
    along.mul_add(-2.0 * arc.radius, offset.dot_plus(offset, arc.radius * arc.radius))
}

/// A centre and a radius.
type Ball = (Vec3, f32);

/// For each slab, the items whose bounds reach it.
fn in_slabs<'a, T>(
    items: &'a [T],
    core: &Core,
    bounds: impl Fn(&T) -> Ball,
) -> Vec<Vec<(&'a T, Ball)>> {
    let mut slabs = vec![Vec::new(); core.size.0[2].div_ceil(SLAB)];
    for item in items {
        let ball @ (centre, radius) = bounds(item);
        let layers = nodes_within(centre.z, radius, core.step, core.size.0[2]);
        for slab in &mut slabs[layers.start / SLAB..layers.end.div_ceil(SLAB)] {
            slab.push((item, ball));
        }
    }
    slabs
}

/// Those of an axis's `count` nodes that are within `reach` of a coordinate.
#[inline(always)]
pub(super) fn nodes_within(at: f32, reach: f32, step: f32, count: usize) -> std::ops::Range<usize> {
    let end = (((at + reach) / step + 1.0) as usize).min(count);
    (((at - reach) / step + 1.0) as usize).min(end)..end
}

struct Slab<'a> {
    core: &'a Core,
    first: usize,
}

impl Slab<'_> {
    /// Changes the values at the nodes in a ball, and at some others beside it.
    #[inline(always)]
    fn update<S: Simd>(
        &self,
        simd: S,
        values: &mut [f32],
        (centre, radius): Ball,
        change: impl Fn(Vectors<S>, Floats<S>) -> Floats<S>,
    ) {
        let ([columns, rows, layers], step) = (self.core.size.0, self.core.step);
        let lanes = Floats::from_slice(simd, &std::array::from_fn::<_, LANES, _>(|k| k as f32));
        let reached = nodes_within(centre.z, radius, step, layers);
        for z in reached.start.max(self.first)..reached.end.min(self.first + SLAB) {
            let height = z as f32 * step;
            let in_layer = (radius * radius - (height - centre.z).powi(2)).max(0.0).sqrt();
            let xs = nodes_within(centre.x, in_layer, step, columns);
            for y in nodes_within(centre.y, in_layer, step, rows) {
                let row = &mut values[columns * (y + rows * (z - self.first))..][..columns];
                let (y, z) = (splat(simd, y as f32 * step), splat(simd, height));
                for x in xs.clone().step_by(LANES) {
                    let x = x.min(columns - LANES);
                    let (at, values) =
                        (Vectors { x: (lanes + x as f32) * step, y, z }, &mut row[x..][..LANES]);
                    values.copy_from_slice(change(at, Floats::from_slice(simd, values)).as_slice());
                }
            }
        }
    }
}
