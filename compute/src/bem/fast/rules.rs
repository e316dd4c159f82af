//! A patch's box and its fixed quadrature rules, with the distance from which each one holds.

use fearless_simd::prelude::*;
use glam::{Mat3A, Vec2, Vec3, Vec3A};
use kernels::bodies::{RULES, VOLUME};

use super::kernel::{Block, Law, Sums, cross, sum_of};
use super::near::{GAUSS, horner};
use super::patch::Shape;
use crate::simd::{Floats, LANES, Vectors, splat};

/// The error that a rule may have as a fraction of its patch's field: usually, and when strict.
const TOLERANCES: [f32; 2] = [1.5e-4, 1.5e-6];
/// The same for the faces of space charge, whose terms always cancel.
const VOLUME_TOLERANCES: [f32; 2] = [1e-5, 1.5e-6];
/// A patch this many times longer than it is wide needs only half the nodes across it.
const SLENDER: f32 = 2.6;
/// The directions in which rules are tried, along a box's axes. The last axis is the normal.
const PROBES: [[f32; 3]; 7] = [
    [0.0, 0.0, 1.0],
    [0.6, -0.6, -1.0],
    [-0.6, 0.6, 1.0],
    [1.0, 0.1, 0.0],
    [-1.0, -0.1, 0.0],
    [0.1, -1.0, 0.0],
    [-0.1, 1.0, 0.0],
];

#[derive(Clone, Copy)]
pub(super) struct OrientedBox {
    pub centre: Vec3A,
    pub axes: Mat3A,
    pub half: Vec3A,
}

/// Its sides follow the patch's longer direction and its normal.
pub(super) fn bounding_box(shape: Shape) -> OrientedBox {
    let (middle, is_curve) = (shape.jet(Vec2::ZERO), shape.patch.terms_u == 1);
    let is_long = !is_curve && middle.u.length_squared() > middle.v.length_squared();
    let along = if is_long { middle.u } else { middle.v }.normalize_or(Vec3A::X);
    let axes = Mat3A::from_cols(along, middle.normal().cross(along), middle.normal());
    let marks = |terms: u32| if terms > 2 { 6 } else { terms - 1 };
    let (along_u, along_v) = (marks(shape.patch.terms_u), marks(shape.patch.terms_v));
    let spacing = Vec2::new(2.0 / along_u.max(1) as f32, 2.0 / along_v.max(1) as f32);
    let (mut low, mut high, own) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, axes.transpose());
    for (i, j) in (0..=along_u).flat_map(|i| (0..=along_v).map(move |j| (i, j))) {
        let jet = shape.jet(Vec2::new(i as f32, j as f32) * spacing - 1.0);
        // How far the surface may bulge between marks.
        let sag = spacing * spacing / 7.0;
        let bulge = (own * jet.uu).abs() * sag.x + (own * jet.vv).abs() * sag.y;
        (low, high) = (low.min(own * jet.at - bulge), high.max(own * jet.at + bulge));
    }
    let half = (high - low) / 2.0;
    OrientedBox { centre: axes * (low + half), axes, half: half + 2e-6 * half.max_element() }
}

/// The blocks of one rule. Along a patch it has 4 × 2ʳᵘˡᵉ nodes, and along a curve four times that.
#[inline(always)]
pub(super) fn fixed_rule<S: Simd>(
    simd: S,
    shape: Shape,
    density: &[f32],
    rule: usize,
) -> Vec<Block> {
    let (patch, mut blocks) = (shape.patch, Vec::new());
    let (terms_u, terms_s) = (patch.terms_u as usize, patch.terms_s as usize);
    let node = |count: usize, k: usize| GAUSS[count * (count - 1) / 2 + k];
    let [along_s, along_t] = node_counts(shape, rule);
    let count = if terms_u == 1 { 1 << rule } else { along_s * along_t / LANES };
    for block in 0..count {
        let mut nodes = [Vec3::ZERO; LANES];
        for (lane, own) in nodes.iter_mut().enumerate() {
            let index = block * LANES + lane;
            let ([s, of_s], [t, of_t]) = if terms_u == 1 {
                let [t, weight] = node(LANES, lane);
                ([0.5, 0.5], [(block as f32 + t) / count as f32, weight / count as f32])
            } else {
                (node(along_s, index & (along_s - 1)), node(along_t, index >> along_s.ilog2()))
            };
            *own = Vec3::new(2.0 * s - 1.0, 2.0 * t - 1.0, 4.0 * of_s * of_t);
        }
        let lanes = [0, 1, 2].map(|axis| nodes.map(|node| node[axis]));
        let Vectors { x: s, y: t, z: weight } = Vectors::load(simd, lanes.each_ref());
        let (u, v) = (horner(&patch.gradings[0], s), horner(&patch.gradings[1], t));
        let [mut at, mut along_u, mut along_v] = [Vectors::zero(simd); 3];
        for row in shape.position.chunks_exact(terms_u).rev() {
            let [mut value, mut slope] = [Vectors::zero(simd); 2];
            for &[x, y, z, _] in row.iter().rev() {
                slope = slope.mul_add(u, value);
                value = value.mul_add(u, Vectors::splat(simd, [x, y, z]));
            }
            (along_v, along_u) = (along_v.mul_add(v, at), along_u.mul_add(v, slope));
            at = at.mul_add(v, value);
        }
        let mut charge = splat(simd, 0.0);
        for row in density.chunks_exact(terms_s).rev() {
            charge = charge.mul_add(t, horner(row, s));
        }
        blocks.push(Block::new(at, charge * weight));
        if patch.kind == VOLUME {
            let along_u =
                if terms_u == 1 { Vectors::splat(simd, [0.0, 0.0, -1.0]) } else { along_u };
            blocks.push(Block::new(cross(along_u, along_v) * (charge * weight), weight));
        }
    }
    blocks
}

/// Along s and t. A slender patch has fewer across it, but eight in any rule after the first.
fn node_counts(shape: Shape, rule: usize) -> [usize; 2] {
    let (jet, along) = (shape.jet(Vec2::ZERO), 4 << rule);
    let count = |own: Vec3A, other: Vec3A| {
        let halvings = [SLENDER, 2.0 * SLENDER].map(|ratio| other.length() > ratio * own.length());
        (along >> halvings.into_iter().filter(|&it| it).count()).max(along.min(8))
    };
    [count(jet.u, jet.v), count(jet.v, jet.u)]
}

/// The charge of both signs on a rule's nodes. For space charge it is the density times the area.
#[inline(always)]
pub(super) fn gross<S: Simd>(simd: S, blocks: &[Block], is_volume: bool) -> f32 {
    let mut sum: Floats<S> = splat(simd, 0.0);
    for block in blocks.iter().skip(is_volume.into()).step_by(1 + usize::from(is_volume)) {
        let (areas, charges) = block.load(simd);
        sum += if is_volume { areas.length() } else { charges.abs() };
    }
    sum_of(sum)
}

/// For each tolerance, the distance from the box at which each rule starts to hold. A rule is
/// compared with the next at ever greater distances. The last has twice the nodes of the one before,
/// so its Bernstein ellipse has the square root of that one's parameter.
#[inline(always)]
pub(super) fn reaches<S: Simd>(
    simd: S,
    bounds: &OrientedBox,
    rules: &[Vec<Block>],
    (is_two_d, is_volume): (bool, bool),
    gross: f32,
) -> [[f32; RULES]; 2] {
    let (law, size) = (Law { is_two_d, with_potential: false }, bounds.half.max_element());
    let (mut reaches, last) = ([[f32::INFINITY; RULES]; 2], rules.len() - 1);
    let mut distance = size / (1 << last) as f32 * if is_two_d { 0.5 } else { 2.0 };
    for rule in (0..last).rev() {
        let mut before = None::<f32>;
        while reaches[1][rule].is_infinite() && distance < 100.0 * size {
            let mut worst = 1e-9f32;
            for probe in PROBES.map(Vec3A::from) {
                if is_two_d && probe.y.abs() == 1.0 {
                    continue;
                }
                let probe = if is_two_d { probe.with_y(0.0) } else { probe };
                let at = bounds.axes * (probe * bounds.half + probe.trunc() * distance);
                let mut sums = [Sums::zero(simd); 2];
                for (sums, blocks) in sums.iter_mut().zip(&rules[rule..]) {
                    sums.add_blocks(law, is_volume, blocks, at);
                }
                worst = worst.max(sums[0].total().field.distance(sums[1].total().field) / gross);
            }
            let powers = i32::from(!is_two_d) + i32::from(!is_volume);
            let error =
                worst * (0..powers).fold(1.0, |product, _| product * (distance + size / 2.0));
            // Logarithms round worse than powers do.
            let error = if powers == 0 { error / 4.0 } else { error };
            for (reach, tolerance) in
                reaches.iter_mut().zip(if is_volume { VOLUME_TOLERANCES } else { TOLERANCES })
            {
                if error <= tolerance && reach[rule].is_infinite() {
                    // The bits of a float stand in for its logarithm, on any platform.
                    let below = |value: f32| (value.to_bits() - error.to_bits()) as f32;
                    let spare = before.map_or(0.0, |before| below(tolerance) / below(before));
                    reach[rule] = distance / (1.0 + spare);
                }
            }
            (before, distance) = (Some(error), distance * 2.0);
        }
        distance = (distance / 2.0).min(2.0 * reaches[0][rule]);
    }
    for reach in &mut reaches {
        reach[last - 1] = reach[last - 1].min(100.0 * size);
        let height = reach[last - 1] / size;
        let parameter = (height + (height * height + 1.0).sqrt()).sqrt();
        reach[last] = 0.55 * size * (parameter - 1.0 / parameter);
        (0..last).rev().for_each(|rule| reach[rule] = reach[rule].max(reach[rule + 1]));
    }
    // The two faces of a thin wall cancel to less than f32 can test a rule to. The next rule has
    // about the square of its error.
    if is_volume {
        reaches[1].rotate_right(1);
        reaches[1][0] = f32::INFINITY;
    }
    reaches
}
