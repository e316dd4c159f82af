//! Triangles on the molecular surface, by surface nets (Gibson, 1998): a vertex in each cell that the
//! surface crosses, and a quadrilateral round each edge that it crosses.

use std::f32::consts::PI;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::atoms::Core;
use crate::poisson::Size;
use crate::spline::Spline;

/// A larger surface is meshed on every second node, or on fewer still.
const MAX_VERTICES: usize = 600_000;
/// Openness is judged along so many directions, at these distances in ångströms.
const DIRECTIONS: u8 = 24;
const DISTANCES: [f32; 3] = [2.5, 5.5, 11.0];

/// A closed surface in scene coordinates.
#[derive(Debug)]
pub struct SurfaceMesh {
    /// They lie on the surface.
    pub vertices: Vec<SurfaceVertex>,
    /// They run anticlockwise when seen from the solvent.
    pub triangles: Vec<[u32; 3]>,
}

/// A corner of a [`SurfaceMesh`]'s triangles.
#[derive(Clone, Copy, Debug)]
pub struct SurfaceVertex {
    /// Its position.
    pub at: DVec3,
    /// The unit vector into the solvent.
    pub normal: Vec3,
    /// The share of its sky that no atom hides: 1 on a ridge, and less in a pocket.
    pub openness: f32,
}

/// Every `stride`th node of a core, and its last.
struct Nodes<'a> {
    core: &'a Core,
    depths: &'a [f32],
    stride: usize,
    size: Size,
}

impl SurfaceMesh {
    /// `spline` runs through the `depths` at a core's nodes.
    pub(super) fn new(core: &Core, depths: &[f32], spline: &Spline) -> Self {
        let is_crossed = |pair: &&[f32]| (pair[0] > 0.0) != (pair[1] > 0.0);
        let vertices = 3 * depths.par_windows(2).with_min_len(1 << 16).filter(is_crossed).count();
        let stride = (vertices / MAX_VERTICES).isqrt() + 1;
        let size = Size(core.size.0.map(|count| (count - 1).div_ceil(stride) + 1));
        let nodes = Nodes { core, depths, stride, size };
        let layers = (0..size.0[2] - 1).into_par_iter();
        let cells: Vec<(usize, u8)> = layers.flat_map_iter(|z| nodes.crossed_cells(z)).collect();

        let sky: Vec<Vec3> = (0..DIRECTIONS).map(direction).collect();
        let vertex = |&(cell, _): &(usize, u8)| {
            let (at, normal) = onto_surface(core, spline, nodes.mean_crossing(cell));
            SurfaceVertex { at, normal, openness: nodes.openness(at, normal, &sky) }
        };
        let faces = cells.par_iter().enumerate().flat_map_iter(|(own, &(cell, inside))| {
            let (cells, strides) = (&cells, size.strides());
            let axes = (0..3).filter(move |axis| inside & 1 != inside >> (1 << axis) & 1);
            axes.flat_map(move |axis| {
                let [u, v] = [1, 2].map(|turn| strides[(axis + turn) % 3]);
                let index = |by: usize| cells.partition_point(|it| it.0 < cell - by) as u32;
                let [b, c, d] =
                    if inside & 1 == 1 { [u, u + v, v] } else { [v, u + v, u] }.map(index);
                [[own as u32, b, c], [own as u32, c, d]]
            })
        });
        Self { triangles: faces.collect(), vertices: cells.par_iter().map(vertex).collect() }
    }
}

impl Nodes<'_> {
    fn in_core(&self, coords: [usize; 3]) -> [usize; 3] {
        [0, 1, 2].map(|axis| (coords[axis] * self.stride).min(self.core.size.0[axis] - 1))
    }

    /// A layer's cells that have corners on both sides, each with a bit for its corners inside.
    fn crossed_cells(&self, z: usize) -> Vec<(usize, u8)> {
        let ([columns, rows, _], mut cells) = (self.size.0, Vec::new());
        for y in 0..rows - 1 {
            let starts = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(j, k)| self.core.size.node(self.in_core([0, y + j, z + k])));
            let mut inside = 0u8;
            for x in 1..columns {
                let column = self.in_core([x, 0, 0])[0];
                let bit = |k: usize| u8::from(self.depths[starts[k] + column] > 0.0) << (2 * k + 1);
                inside = inside >> 1 & 0x55 | (0..4).map(bit).sum::<u8>();
                if inside != 0 && inside != u8::MAX {
                    cells.push((self.size.node([x - 1, y, z]), inside));
                }
            }
        }
        cells
    }

    /// Of the points at which the surface crosses a cell's edges, in the core's steps.
    fn mean_crossing(&self, cell: usize) -> Vec3 {
        let first = self.size.coords(cell);
        let corners: [_; 8] = std::array::from_fn(|k| {
            let coords = self.in_core([0, 1, 2].map(|axis| first[axis] + (k >> axis & 1)));
            (Vec3::from(coords.map(|it| it as f32)), self.depths[self.core.size.node(coords)])
        });
        let (mut sum, mut count) = (Vec3::ZERO, 0.0);
        for (k, bit) in (0..8).flat_map(|k| [1, 2, 4].map(|bit| (k, bit))) {
            let [(from, before), (to, after)] = [k, k | bit].map(|corner| corners[corner]);
            if (before > 0.0) != (after > 0.0) {
                (sum, count) = (sum + from.lerp(to, before / (before - after)), count + 1.0);
            }
        }
        sum / count
    }

    fn openness(&self, at: DVec3, normal: Vec3, sky: &[Vec3]) -> f32 {
        let (core, last) = (self.core, Vec3::from(self.core.size.0.map(|it| (it - 1) as f32)));
        let (at, rate) = (core.local_from_scene(at).as_vec3() + normal * 0.5, core.step.recip());
        let clear = |point: Vec3| {
            let coords = (point * rate + 0.5).min(last).as_uvec3().to_array();
            (0.4 - 0.5 * self.depths[core.size.node(coords.map(|it| it as usize))]).clamp(0.0, 1.0)
        };
        let (mut open, mut all) = (0.0, 0.0);
        for (towards, weight) in sky.iter().map(|it| (*it, it.dot(normal))).filter(|it| it.1 > 0.0)
        {
            let passed = DISTANCES.map(|distance| clear(at + towards * distance));
            (open, all) = (open + weight * passed.iter().product::<f32>(), all + weight);
        }
        open / all
    }
}

/// One of [`DIRECTIONS`] on a Fibonacci spiral.
fn direction(index: u8) -> Vec3 {
    let z = 1.0 - f32::from(2 * index + 1) / f32::from(DIRECTIONS);
    let round = glam::Vec2::from_angle(f32::from(index) * PI * (3.0 - 5f32.sqrt()));
    (round * (1.0 - z * z).sqrt()).extend(z)
}

/// The point of the surface beside one that is given in steps, and the normal there.
fn onto_surface(core: &Core, spline: &Spline, start: Vec3) -> (DVec3, Vec3) {
    let step = core.lattice().steps.x;
    let at = core.origin + start.as_dvec3() * step;
    let (depth, inwards) = spline.at(at);
    let at =
        at - (inwards * depth / inwards.length_squared().max(0.25)).clamp_length_max(step / 2.0);
    (at, -spline.at(at).1.normalize_or(DVec3::Z).as_vec3())
}
