//! The field of a patch at a point close to it. `kernels/cuda/near.cuh` is the CUDA version.
//!
//! Each parameter is mapped by a + b sinh u, where a ± ib is the kernel's singularity (Johnston and
//! Elliott's transformation). Lanes are rows of constant t, and each row finds its own singularity
//! in s. Offsets are built up from the nearest point, by divided differences, so that f32 holds
//! them to the same relative precision at any distance.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};
use glam::Vec3A;
use kernels::bodies::*;

use super::kernel::{Law, Sums, cross};
use super::patch::{Shape, vector};
use crate::bem::legendre;
use crate::simd::{Floats, LANES, Vectors, ln, splat, vectorized};

/// Every Gauss rule's nodes and weights on [0, 1].
pub(crate) static GAUSS: LazyLock<Vec<[f32; 2]>> = LazyLock::new(|| {
    let nodes = (1..=MAX_GAUSS_NODES as usize).flat_map(legendre::gauss);
    nodes.map(|[at, weight]| [(at + 1.0) as f32 / 2.0, *weight as f32 / 2.0]).collect()
});

fn gauss(count: usize) -> &'static [[f32; 2]] {
    &GAUSS[count * (count - 1) / 2..][..count]
}

/// One parameter's grading, about the point that offsets are measured from.
struct Axis {
    /// That point's graded parameter, and its plain one.
    graded: f32,
    plain: f32,
    /// The grading's Taylor coefficients there from the first degree on, if there is a grading.
    taylor: Option<[f32; GRADING_TERMS - 1]>,
}

/// A sinh map in each lane, and its range of u.
#[derive(Clone, Copy)]
struct Map<S: Simd> {
    centre: Floats<S>,
    height: Floats<S>,
    low: Floats<S>,
    high: Floats<S>,
}

impl Axis {
    #[inline(always)]
    fn new<S: Simd>(simd: S, patch: &LocalPatch, axis: usize, plain: f32) -> Self {
        if patch.graded >> axis & 1 == 0 {
            return Self { graded: plain, plain, taylor: None };
        }
        let mut terms = patch.gradings[axis];
        let marks = Floats::from_fn(simd, |lane| lane as f32);
        let (mut graded, mut spacing) = (-1.0, 2.0);
        for _ in 0..4 {
            spacing /= LANES as f32;
            let below = horner(&terms, marks.mul_add(spacing, graded)).simd_lt(plain);
            graded += (below.to_bitmask() >> 1).count_ones() as f32 * spacing;
        }
        for first in 0..GRADING_TERMS - 1 {
            (first..GRADING_TERMS - 1).rev().for_each(|k| terms[k] += terms[k + 1] * graded);
        }
        let [plain, taylor @ ..] = terms;
        Self { graded, plain, taylor: Some(taylor) }
    }

    /// The change of the plain parameter for a change of the graded one.
    #[inline(always)]
    fn shift<S: Simd>(&self, by: Floats<S>) -> Floats<S> {
        match &self.taylor {
            Some(taylor) => horner(taylor, by) * by,
            None => by,
        }
    }

    /// The map for a singularity at `real` + i `imaginary` in the plain parameter. Newton's method
    /// takes that through the grading.
    #[inline(always)]
    fn map<S: Simd>(&self, real: Floats<S>, imaginary: Floats<S>) -> Map<S> {
        let (mut x, mut y) = (real, imaginary);
        if let Some(taylor) = &self.taylor {
            let size = real.mul_add(real, imaginary * imaginary).sqrt();
            let cube = (size / (taylor[2].abs() + 1e-9)).to_bits().to_float::<Floats<S>>() / 3.0;
            let root = Floats::from_bits(cube.to_int::<u32x16<S>>() + 0x2a51_067f);
            let by_square = (size / (taylor[1].abs() + 1e-9)).sqrt();
            let reach = (size / (taylor[0].abs() + 1e-9)).min(by_square).min(root).min(1.0);
            (x, y) = (reach * 0.7f32.copysign(taylor[1]), reach * 0.7);
            for _ in 0..3 {
                let zero = splat(x.simd, 0.0);
                let (mut value, mut slope) = ([zero + taylor[4], zero], [zero; 2]);
                for term in [taylor[3], taylor[2], taylor[1], taylor[0], 0.0] {
                    slope = complex_mul_add(slope, [x, y], value);
                    value = complex_mul_add(value, [x, y], [zero + term, zero]);
                }
                let miss = [real - value[0], imaginary - value[1]];
                let step = complex_mul_add(miss, [slope[0], -slope[1]], [zero; 2]);
                let scale = slope[0].mul_add(slope[0], slope[1].mul_add(slope[1], 1e-30)).recip();
                x += (step[0] * scale).min(reach * 2.0).max(reach * -2.0);
                y = (y + (step[1] * scale).min(reach)).max(y * 0.3);
            }
        }
        let centre = x.max(-1.0 - self.graded).min(1.0 - self.graded);
        let height = (y + (x - centre).abs()).max(1e-7).min(MAX_POLE_HEIGHT);
        let low = -asinh((centre + (1.0 + self.graded)) / height);
        Map { centre, height, low, high: asinh((-centre + (1.0 - self.graded)) / height) }
    }

    /// How much harder than plain a unit of u is.
    fn difficulty(&self, is_strict: bool) -> f32 {
        let strictness = if is_strict { STRICT_LENGTH } else { 1.0 };
        if self.taylor.is_some() { GRADED_LENGTH * strictness } else { strictness }
    }
}

impl<S: Simd> Map<S> {
    /// The ends of the one or two ranges of u that each take a Gauss rule.
    #[inline(always)]
    fn pieces(&self, longest: f32) -> ([Floats<S>; 3], usize) {
        let length = self.high - self.low;
        let is_within = self.high.min(-self.low).simd_gt(MIN_SPLIT_SIDE);
        if (is_within & length.simd_gt(longest)).any_true() {
            ([self.low, splat(length.simd, 0.0), self.high], 2)
        } else {
            ([self.low, self.high, self.high], 1)
        }
    }

    /// The change of the graded parameter and its derivative, from eᵘ and e⁻ᵘ.
    #[inline(always)]
    fn at(&self, rising: Floats<S>, falling: Floats<S>) -> (Floats<S>, Floats<S>) {
        let half = self.height * 0.5;
        ((rising - falling).mul_add(half, self.centre), (rising + falling) * half)
    }
}

/// Adds a patch's part for a target at `at` from its centre.
#[inline(never)]
pub(super) fn add_near<S: Simd>(
    sums: &mut Sums<S>,
    law: Law,
    (shape, density): (Shape, &[f32]),
    at: Vec3A,
    is_strict: bool,
) {
    let (simd, patch, foot) = (sums.potential.simd, shape.patch, shape.foot(at));
    vectorized!(simd, {
        let inner = Axis::new(simd, patch, 0, foot.uv.x);
        let outer = Axis::new(simd, patch, 1, foot.uv.y);
        // The column through the foot: its first term becomes the offset from the target, and the
        // others the quotient by v − v₀.
        let (terms_u, terms_v) = (patch.terms_u as usize, patch.terms_v as usize);
        let mut column = [Vec3A::ZERO; MAX_PATCH_TERMS + 1];
        for k in (0..terms_v).rev() {
            let row = shape.position[k * terms_u..][..terms_u].iter();
            let value = row.rfold(Vec3A::ZERO, |sum, term| sum * inner.plain + vector(term));
            column[k] = column[k + 1] * outer.plain + value;
        }
        let height = foot.offset.length() / (foot.jet.v.length() + 1e-20);
        let map = outer.map(splat(simd, foot.uv.y - outer.plain), splat(simd, height));
        // Shear brings the singularities of a row's ends nearer to the real axis.
        let shear = foot.jet.u.normalize_or_zero().dot(foot.jet.v.normalize_or_zero()).abs();
        let difficulty = outer.difficulty(is_strict) * (1.0 + 2.0 * shear * shear.sqrt());
        let (ends, pieces) = map.pieces(MIN_SPLIT_ACROSS / difficulty);
        let parts = ends[..=pieces].windows(2).flat_map(|ends| {
            let (low, length) = (ends[0][0], ends[1][0] - ends[0][0]);
            let count =
                (length * difficulty / MAX_ROWS_LENGTH).min(MAX_ROWS_PARTS - 1.0) as u32 + 1;
            let length = length / count as f32;
            (0..count).map(move |part| (low + length * part as f32, length))
        });
        let rule = gauss(LANES);
        let nodes = Floats::from_fn(simd, |lane| rule[lane][0]);
        let weights = Floats::from_fn(simd, |lane| rule[lane][1]);
        for (low, length) in parts {
            let rising = exp(nodes.mul_add(length, low));
            let (shift, slope) = map.at(rising, rising.recip());
            let (t, along) = (shift + outer.graded, outer.shift(shift));
            let (v, weight) = (along + outer.plain, slope * weights * length);
            let mut quotient = Vectors::zero(simd);
            for &term in column[1..terms_v].iter().rev() {
                quotient = quotient.mul_add(v, Vectors::splat(simd, term.into()));
            }
            let offset = quotient.mul_add(along, Vectors::splat(simd, (column[0] - at).into()));
            let rows = Rows { shape, density, offset, t, v, weight };
            match (law.is_two_d, patch.kind == VOLUME) {
                (true, false) => sums.add_charges(law, offset, horner(density, t) * weight),
                (true, true) => {
                    let area = cross(Vectors::splat(simd, [0.0, 0.0, -1.0]), rows.term(0).1);
                    sums.add_areas(law, offset, area * (weight * density[0]));
                }
                (false, false) if terms_u == 2 => {
                    rows.add::<2, false>(sums, law, &inner, is_strict)
                }
                (false, false) => rows.add::<MAX_PATCH_TERMS, false>(sums, law, &inner, is_strict),
                (false, true) => rows.add::<MAX_PATCH_TERMS, true>(sums, law, &inner, is_strict),
            }
        }
    });
}

/// A row of constant t in each lane.
struct Rows<'a, S: Simd> {
    shape: Shape<'a>,
    density: &'a [f32],
    /// From the target to the row's point at u₀.
    offset: Vectors<S>,
    t: Floats<S>,
    v: Floats<S>,
    weight: Floats<S>,
}

impl<S: Simd> Rows<'_, S> {
    /// The coefficient of a power of u, and its derivative by v.
    #[inline(always)]
    fn term(&self, power: usize) -> (Vectors<S>, Vectors<S>) {
        let (simd, patch) = (self.v.simd, self.shape.patch);
        let (mut value, mut slope) = (Vectors::zero(simd), Vectors::zero(simd));
        for row in (0..patch.terms_v as usize).rev() {
            let [x, y, z, _] = self.shape.position[row * patch.terms_u as usize + power];
            slope = slope.mul_add(self.v, value);
            value = value.mul_add(self.v, Vectors::splat(simd, [x, y, z]));
        }
        (value, slope)
    }

    /// The position has at most `TERMS` terms in u.
    #[inline(always)]
    fn add<const TERMS: usize, const IS_VOLUME: bool>(
        &self,
        sums: &mut Sums<S>,
        law: Law,
        axis: &Axis,
        strict: bool,
    ) {
        let (simd, patch, law) = (self.v.simd, self.shape.patch, Law { is_two_d: false, ..law });
        let terms_u = if TERMS == 2 { TERMS } else { patch.terms_u as usize };
        let terms_s = patch.terms_s as usize;
        // Each row's quotient by u − u₀, its derivative by v, and its charge.
        let mut quotient = [Vectors::zero(simd); TERMS];
        let mut across = [Vectors::zero(simd); TERMS];
        let mut charges = [splat(simd, 0.0); MAX_PATCH_TERMS];
        for power in (1..terms_u).rev() {
            quotient[power - 1] = quotient[power].mul_add(axis.plain, self.term(power).0);
        }
        if IS_VOLUME {
            for (power, term) in across[..terms_u].iter_mut().enumerate() {
                *term = self.term(power).1;
            }
        }
        for (power, charge) in charges[..terms_s].iter_mut().enumerate() {
            for row in (0..patch.terms_t as usize).rev() {
                *charge = charge.mul_add(self.t, self.density[row * terms_s + power]);
            }
            *charge *= self.weight;
        }
        let (quotient, charges) = (&quotient[..terms_u - 1], &charges[..terms_s]);

        let mut nearest = splat(simd, 0.0);
        let (mut offset, mut tangent) = self.point(quotient, axis, nearest);
        for _ in 0..if terms_u > 2 { 2 } else { 1 } {
            nearest -= offset.dot(tangent) / tangent.dot_plus(tangent, 1e-30);
            nearest = nearest.max(-1.0 - axis.plain).min(1.0 - axis.plain);
            (offset, tangent) = self.point(quotient, axis, nearest);
        }
        let height = (offset.dot(offset) / tangent.dot_plus(tangent, 1e-30)).sqrt().min(8.0);
        let (map, difficulty) = (axis.map(nearest, height), axis.difficulty(strict));
        let ((ends, pieces), mut total) = (map.pieces(MIN_SPLIT_ALONG / difficulty), *sums);
        for ends in ends[..=pieces].windows(2) {
            let length = ends[1] - ends[0];
            let for_length = length.reduce_max() * difficulty * ROW_NODES_PER_LENGTH;
            let count = (ROW_NODES + for_length) as usize + terms_u.max(terms_s) / 3;
            let pairs = count.div_ceil(2).clamp(1, MAX_GAUSS_NODES as usize / 2);
            // Nodes lie in pairs about the middle, and each pair shares an exponential.
            let middle = exp(length.mul_add(0.5, ends[0]));
            let inverse = middle.recip();
            for &[node, weight] in &gauss(2 * pairs)[pairs..] {
                let rising = exp(length * (node - 0.5));
                let falling = rising.recip();
                let pair = [
                    map.at(middle * rising, inverse * falling),
                    map.at(middle * falling, inverse * rising),
                ];
                let s = [pair[0].0 + axis.graded, pair[1].0 + axis.graded];
                let mut charge = [charges[terms_s - 1]; 2];
                for &term in charges[..terms_s - 1].iter().rev() {
                    charge = [charge[0].mul_add(s[0], term), charge[1].mul_add(s[1], term)];
                }
                for k in 0..2 {
                    let (along, charge) =
                        (axis.shift(pair[k].0), charge[k] * (pair[k].1 * (length * weight)));
                    let (offset, tangent) = self.point(quotient, axis, along);
                    if IS_VOLUME {
                        let by_v = with_slope(&across[..terms_u], along + axis.plain).0;
                        total.add_areas(law, offset, cross(tangent, by_v) * charge);
                    } else {
                        total.add_charges(law, offset, charge);
                    }
                }
            }
        }
        *sums = total;
    }

    /// The offset from the target at u₀ + `along`, and its derivative.
    #[inline(always)]
    fn point(
        &self,
        terms: &[Vectors<S>],
        axis: &Axis,
        along: Floats<S>,
    ) -> (Vectors<S>, Vectors<S>) {
        let (quotient, slope) = with_slope(terms, along + axis.plain);
        (quotient.mul_add(along, self.offset), slope.mul_add(along, quotient))
    }
}

#[inline(always)]
fn with_slope<S: Simd>(terms: &[Vectors<S>], x: Floats<S>) -> (Vectors<S>, Vectors<S>) {
    let (mut value, mut slope) = (terms[terms.len() - 1], Vectors::zero(x.simd));
    for &term in terms[..terms.len() - 1].iter().rev() {
        (slope, value) = (slope.mul_add(x, value), value.mul_add(x, term));
    }
    (value, slope)
}

#[inline(always)]
pub(super) fn horner<S: Simd>(terms: &[f32], x: Floats<S>) -> Floats<S> {
    let mut sum = splat(x.simd, terms[terms.len() - 1]);
    for &term in terms[..terms.len() - 1].iter().rev() {
        sum = sum.mul_add(x, term);
    }
    sum
}

/// `a × b + base`, in complex numbers.
#[inline(always)]
pub(super) fn complex_mul_add<S: Simd>(
    a: [Floats<S>; 2],
    b: [Floats<S>; 2],
    base: [Floats<S>; 2],
) -> [Floats<S>; 2] {
    let real = a[0].mul_add(b[0], (-a[1]).mul_add(b[1], base[0]));
    [real, a[0].mul_add(b[1], a[1].mul_add(b[0], base[1]))]
}

/// For an argument of zero or more.
#[inline(always)]
fn asinh<S: Simd>(x: Floats<S>) -> Floats<S> {
    ln(x + x.mul_add(x, 1.0).sqrt())
}

/// To about 10⁻⁷, for an argument well within ±80.
#[inline(always)]
fn exp<S: Simd>(x: Floats<S>) -> Floats<S> {
    let whole = (x * std::f32::consts::LOG2_E).round_ties_even();
    let rest = whole.mul_add(-std::f32::consts::LN_2, x);
    let high = rest.mul_add(0.001_381_461, 0.008_368_71).mul_add(rest, 0.041_668_39);
    let low = high.mul_add(rest, 0.166_665_21).mul_add(rest, 0.499_999_94);
    let series = low.mul_add(rest, 1.0).mul_add(rest, 1.0);
    Floats::from_bits(series.to_bits() + (whole.to_int::<i32x16<S>>() << 23).cast_unsigned())
}
