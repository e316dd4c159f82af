//! A patch's box and its fixed quadrature rules, with the distance from which each one holds.

use fearless_simd::prelude::*;
use glam::{Mat3A, Vec2, Vec3A};
use kernels::bodies::{RULES, VOLUME};

use super::kernel::{Block, Law, Sums, cross, sum_of};
use super::near::horner;
use super::patch::Shape;
use super::product_rule::{OrthogonalPolynomials, Powers, ProductNode, gauss_legendre, powers};
use crate::bem::legendre;
use crate::simd::{Floats, LANES, Vectors, splat};

/// The error that a rule may have as a fraction of its patch's field: usually, and when strict.
const TOLERANCES: [f32; 2] = [1.5e-4, 1.5e-6];
/// The same for the faces of space charge, whose terms always cancel.
const VOLUME_TOLERANCES: [f32; 2] = [1e-5, 1.5e-6];
/// A patch that is more than each of these times as long as it is wide needs fewer nodes across it.
const SLENDER: [f32; 2] = [2.6, 6.5];
/// Each rule's nodes along a patch and across it, by how many of those it passes.
const NODES: [[[usize; 2]; RULES]; 3] = [
    [[4, 4], [8, 8], [16, 16], [32, 32]],
    [[4, 4], [8, 4], [16, 8], [32, 16]],
    [[8, 2], [8, 4], [16, 4], [32, 8]],
];
const VOLUME_NODES: [[[usize; 2]; RULES]; 3] =
    [NODES[0], [[4, 4], [8, 8], [16, 8], [32, 16]], [[4, 4], [8, 8], [16, 8], [32, 8]]];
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

impl OrientedBox {
    /// How far it extends from its centre along each of the scene's axes.
    pub fn reach(&self) -> Vec3A {
        self.axes.abs() * self.half
    }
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

/// The blocks of each of a patch's first `count` rules.
#[inline(always)]
pub(super) fn fixed_rules<S: Simd>(
    simd: S,
    shape: Shape,
    density: &[f32],
    count: usize,
) -> Vec<Vec<Block>> {
    let (patch, mut rules) = (shape.patch, Vec::with_capacity(count));
    if patch.terms_u == 1 {
        for rule in 0..count {
            rules.push(along_curve(simd, shape, density, 1 << rule));
        }
        return rules;
    }
    let (counts, terms) =
        (node_counts(shape), [patch.terms_s, patch.terms_t].map(|it| it as usize));
    let mut along: [Vec<Vec<ProductNode>>; 2] = Default::default();
    for (axis, along) in along.iter_mut().enumerate() {
        let (grading, is_graded) = (&patch.gradings[axis], patch.graded >> axis & 1 == 1);
        let counts = counts[..count].iter().map(|it| it[axis]);
        // Gauss–Legendre nodes do as well for a plain density of low degree.
        let is_fitted = |count: &usize| is_graded || terms[axis] > *count;
        let (mut polynomials, rows) = (None, rows_along(density, terms, axis));
        if let Some(most) = counts.clone().filter(is_fitted).max() {
            polynomials = Some(OrthogonalPolynomials::new(grading, &rows, most));
        }
        for count in counts {
            along.push(match polynomials.as_ref().filter(|_| is_fitted(&count)) {
                Some(polynomials) => polynomials.rule(simd, count),
                None => gauss_legendre(grading, count),
            });
        }
    }
    for (along_s, along_t) in along[0].iter().zip(&along[1]) {
        rules.push(over_surface(simd, shape, density, [along_s, along_t]));
    }
    rules
}

/// Along s and t, for each rule.
fn node_counts(shape: Shape) -> [[usize; 2]; RULES] {
    let jet = shape.jet(Vec2::ZERO);
    let (along_u, along_v) = (jet.u.length(), jet.v.length());
    let is_over = |&&ratio: &&f32| along_u.max(along_v) > ratio * along_u.min(along_v);
    let slenderness = SLENDER.iter().filter(is_over).count();
    // The weights of space charge are areas, which vary over a patch as its density does not.
    let counts = if shape.patch.kind == VOLUME { VOLUME_NODES } else { NODES }[slenderness];
    counts.map(|[long, short]| if along_u > along_v { [long, short] } else { [short, long] })
}

/// The density along one parameter, at a few values of the other.
fn rows_along(density: &[f32], terms: [usize; 2], axis: usize) -> [Powers; 3] {
    [-0.7, 0.0, 0.7].map(|across| {
        let (mut row, across) = (Powers::default(), powers(across, 1.0));
        for (t, of_t) in density.chunks_exact(terms[0]).enumerate() {
            for (s, &term) in of_t.iter().enumerate() {
                row[[s, t][axis]] += f64::from(term) * across[[t, s][axis]];
            }
        }
        row
    })
}

/// A block on each of `count` equal parts of the graded parameter.
#[inline(always)]
fn along_curve<S: Simd>(simd: S, shape: Shape, density: &[f32], count: usize) -> Vec<Block> {
    let (rule, half, mut blocks) = (legendre::gauss(LANES), (count as f32).recip(), Vec::new());
    let nodes = Floats::from_fn(simd, |lane| rule[lane][0] as f32);
    let weights = Floats::from_fn(simd, |lane| rule[lane][1] as f32);
    for block in 0..count {
        let t = (nodes + (2 * block + 1) as f32) * half - 1.0;
        let at = [splat(simd, 0.0), horner(&shape.patch.gradings[1], t)];
        add_nodes(&mut blocks, shape, at, horner(density, t) * weights * half);
    }
    blocks
}

/// The product of a rule along s and one along t.
#[inline(always)]
fn over_surface<S: Simd>(
    simd: S,
    shape: Shape,
    density: &[f32],
    [along_s, along_t]: [&[ProductNode]; 2],
) -> Vec<Block> {
    let (terms_s, mut blocks) = (shape.patch.terms_s as usize, Vec::new());
    let (mut nodes, mut filled) = ([[0.0; LANES]; 3], 0);
    for of_t in along_t {
        let mut row = Powers::default();
        for (terms, weight) in density.chunks_exact(terms_s).zip(of_t.weights) {
            row.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += weight * f64::from(term));
        }
        for of_s in along_s {
            let charge: f64 = row[..terms_s].iter().zip(&of_s.weights).map(|(a, b)| a * b).sum();
            [nodes[0][filled], nodes[1][filled], nodes[2][filled]] =
                [of_s.at, of_t.at, charge as f32];
            filled = (filled + 1) % LANES;
            if filled == 0 {
                let Vectors { x: u, y: v, z: charges } = Vectors::load(simd, nodes.each_ref());
                add_nodes(&mut blocks, shape, [u, v], charges);
            }
        }
    }
    blocks
}

/// Sixteen nodes at these plain parameters. Space charge has a second block, of their areas.
#[inline(always)]
fn add_nodes<S: Simd>(
    blocks: &mut Vec<Block>,
    Shape { patch, position }: Shape,
    [u, v]: [Floats<S>; 2],
    charges: Floats<S>,
) {
    let (simd, terms_u) = (u.simd, patch.terms_u as usize);
    let [mut at, mut along_u, mut along_v] = [Vectors::zero(simd); 3];
    for row in position.chunks_exact(terms_u).rev() {
        let [mut value, mut slope] = [Vectors::zero(simd); 2];
        for &[x, y, z, _] in row.iter().rev() {
            slope = slope.mul_add(u, value);
            value = value.mul_add(u, Vectors::splat(simd, [x, y, z]));
        }
        (along_v, along_u) = (along_v.mul_add(v, at), along_u.mul_add(v, slope));
        at = at.mul_add(v, value);
    }
    blocks.push(Block::new(at, charges));
    if patch.kind == VOLUME {
        let along_u = if terms_u == 1 { Vectors::splat(simd, [0.0, 0.0, -1.0]) } else { along_u };
        blocks.push(Block::new(cross(along_u, along_v) * charges, charges));
    }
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
/// compared with one that is finer both ways, at ever greater distances. The last has twice the nodes of the one before,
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
                for (sums, rule) in sums.iter_mut().zip([rule, (rule + 1).max(2).min(last)]) {
                    sums.add_blocks(law, is_volume, &rules[rule], at);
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
