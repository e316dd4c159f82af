//! Legendre polynomials, and Gauss–Legendre rules: plain, or graded towards a singularity.

use std::f64::consts::PI;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use crate::simd::simd_level;

/// The most nodes in a plain rule, or on one side of a graded one.
pub(crate) const MAX_NODES: usize = 64;
/// Graded rules are kept for whole multiples of this in the sinh map's length.
const GRADING_STEP: f64 = 0.5;
const GRADINGS: usize = 56;

/// A node and its weight.
pub(crate) type Node = [f64; 2];

/// P₀ to P₇ as cubics in x², by rising powers. Those of odd degree also have a factor of x.
const TERMS: [[f64; 8]; 4] = [
    [1.0, 1.0, -0.5, -1.5, 0.375, 1.875, -0.3125, -2.1875],
    [0.0, 0.0, 1.5, 2.5, -3.75, -8.75, 6.5625, 19.6875],
    [0.0, 0.0, 0.0, 0.0, 4.375, 7.875, -19.6875, -43.3125],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 14.4375, 26.8125],
];

/// P₀(x) to P₇(x).
pub(crate) fn values(x: f64) -> [f64; 8] {
    dispatch!(simd_level(), simd => values_with(simd, x))
}

#[inline(always)]
pub(crate) fn values_with<S: Simd>(simd: S, x: f64) -> [f64; 8] {
    let mut sum = f64x8::from_slice(simd, &TERMS[3]);
    for terms in TERMS[..3].iter().rev() {
        sum = sum.mul_add(x * x, f64x8::from_slice(simd, terms));
    }
    let odd = f64x8::from_slice(simd, &[0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0]);
    (sum * odd.mul_add(x, -odd + 1.0)).to_array()
}

/// The rule with `count` nodes on [−1, 1], in rising order.
pub(crate) fn gauss(count: usize) -> &'static [Node] {
    static RULES: [OnceLock<Vec<Node>>; MAX_NODES + 1] = [const { OnceLock::new() }; _];
    RULES[count].get_or_init(|| (0..count).map(|k| gauss_node(count, k)).collect())
}

fn gauss_node(count: usize, k: usize) -> Node {
    let n = count as f64;
    let (mut x, mut slope) = (-(PI * (k as f64 + 0.75) / (n + 0.5)).cos(), 1.0);
    for _ in 0..6 {
        let (mut lower, mut value) = (1.0, x);
        for degree in (2..=count).map(|degree| degree as f64) {
            (lower, value) =
                (value, ((2.0 * degree - 1.0) * x * value - (degree - 1.0) * lower) / degree);
        }
        slope = n * (x * value - lower) / (x * x - 1.0);
        x -= value / slope;
    }
    [x, 2.0 / ((1.0 - x * x) * slope * slope)]
}

/// A rule on [0, 1] whose nodes are sinh(length × u) / sinh(length), for Gauss nodes u.
fn graded(grading: usize, count: usize) -> &'static [Node] {
    static RULES: [[OnceLock<Vec<Node>>; MAX_NODES + 1]; GRADINGS] =
        [const { [const { OnceLock::new() }; _] }; _];
    RULES[grading][count].get_or_init(|| {
        let length = (grading + 1) as f64 * GRADING_STEP;
        let node = |&[x, weight]: &Node| {
            let u = length * (x + 1.0) / 2.0;
            [u.sinh(), u.cosh() * length * weight / 2.0].map(|it| it / length.sinh())
        };
        gauss(count).iter().map(node).collect()
    })
}

/// The standard library's is several times slower, for digits that a count doesn't need.
#[inline(always)]
fn asinh(x: f64) -> f64 {
    (x + (x * x + 1.0).sqrt()).ln()
}

/// The nodes that a plain rule needs for a polynomial times a function that is singular `width` away.
#[inline(always)]
pub(crate) fn plain_count(width: f64, digits: f64) -> usize {
    ((1.15 * digits / asinh(width) + 4.0) as usize).clamp(7, MAX_NODES)
}

/// A quadrature rule on [−1, 1], in one or two parts. Each is a rule with an origin and a scale.
pub(crate) struct Rule([(&'static [Node], f64, f64); 2]);

impl Rule {
    /// The rule across a curve, which has no second parameter.
    pub const POINT: Self = Self::plain(&[[0.0, 1.0]]);

    pub const fn plain(nodes: &'static [Node]) -> Self {
        Self([(nodes, 0.0, 1.0), (&[], 0.0, 0.0)])
    }

    /// For a polynomial times a function that is singular `width` away from `centre` in the complex
    /// plane, by the sinh transformation of Johnston and Elliott (2005). `digits` is the accuracy.
    #[inline(always)]
    pub fn near(centre: f64, width: f64, digits: f64) -> Self {
        if width >= 0.7 {
            return Self::plain(gauss(plain_count(width, digits)));
        }
        let side = |reach: f64| {
            let length = asinh(reach.abs() / width);
            let grading = ((length / GRADING_STEP) as usize).min(GRADINGS - 1);
            let count = (((0.75 + 0.225 * length) * digits + 1.0) as usize).clamp(4, MAX_NODES);
            (if reach.abs() > 1e-14 { graded(grading, count) } else { &[] }, centre, reach)
        };
        Self([side(-1.0 - centre), side(1.0 - centre)])
    }

    pub fn count(&self) -> usize {
        self.0[0].0.len() + self.0[1].0.len()
    }

    /// Nodes past its end have no weight. They lie outside the interval, where no target can be.
    #[inline(always)]
    pub fn node(&self, index: usize) -> Node {
        let in_second = index.checked_sub(self.0[0].0.len());
        let (nodes, origin, scale) = self.0[usize::from(in_second.is_some())];
        let node = nodes.get(in_second.unwrap_or(index));
        node.map_or([1.01, 0.0], |[x, weight]| [origin + scale * x, scale.abs() * weight])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_are_orthogonal_under_the_rule() {
        for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (a, b))) {
            let product: f64 = gauss(8).iter().map(|&[x, w]| w * values(x)[a] * values(x)[b]).sum();
            let expected = if a == b { 2.0 / (2.0 * a as f64 + 1.0) } else { 0.0 };
            assert!((product - expected).abs() < 1e-13, "{a} {b}");
        }
    }

    #[test]
    fn a_graded_rule_integrates_a_sharp_peak() {
        for width in [3.0, 0.7, 0.3, 1e-2, 1e-5, 1e-9] {
            for centre in [-1.0, -0.3, 0.9999] {
                let rule = Rule::near(centre, width, 8.0);
                let peak = |k: usize| rule.node(k)[1] / (rule.node(k)[0] - centre).hypot(width);
                let exact = ((1.0 - centre) / width).asinh() + ((1.0 + centre) / width).asinh();
                let found: f64 = (0..rule.count()).map(peak).sum();
                assert!((found / exact - 1.0).abs() < 1e-7, "{width} {centre}");
            }
        }
    }
}
