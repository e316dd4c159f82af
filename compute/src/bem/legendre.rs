//! Legendre polynomials, and Gauss–Legendre rules: plain, or graded towards a singularity.

use std::f64::consts::PI;
use std::sync::OnceLock;

/// The most nodes in a plain rule, or on one side of a graded one.
pub(crate) const MAX_NODES: usize = 64;
/// Graded rules are kept for whole multiples of this in the sinh map's length.
const GRADING_STEP: f64 = 0.5;
const GRADINGS: usize = 56;

/// A node and its weight.
pub(crate) type Node = [f64; 2];

/// P₀(x) to P₇(x).
#[inline(always)]
pub(crate) fn values(x: f64) -> [f64; 8] {
    let y = x * x;
    [
        1.0,
        x,
        1.5 * y - 0.5,
        (2.5 * y - 1.5) * x,
        (4.375 * y - 3.75) * y + 0.375,
        ((7.875 * y - 8.75) * y + 1.875) * x,
        ((14.4375 * y - 19.6875) * y + 6.5625) * y - 0.3125,
        (((26.8125 * y - 43.3125) * y + 19.6875) * y - 2.1875) * x,
    ]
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

/// A quadrature rule on [−1, 1]. Entries past its end have no weight.
pub(crate) struct Rule {
    pub nodes: [f64; 2 * MAX_NODES],
    pub weights: [f64; 2 * MAX_NODES],
    pub count: usize,
}

impl Rule {
    /// For a polynomial times a function that is singular `width` away from `centre` in the complex
    /// plane, by the sinh transformation of Johnston and Elliott (2005). `digits` is the accuracy.
    pub fn near(centre: f64, width: f64, digits: f64) -> Self {
        // The padding lies outside the interval, where no target can fall on it.
        let mut rule = Self { nodes: [1.01; _], weights: [0.0; _], count: 0 };
        if width >= 0.7 {
            let count = 1.15 * digits / width.asinh() + 4.0;
            rule.extend(gauss((count as usize).clamp(7, MAX_NODES)), 0.0, 1.0);
            return rule;
        }
        for reach in [-1.0 - centre, 1.0 - centre] {
            if reach.abs() > 1e-14 {
                let length = (reach.abs() / width).asinh();
                let grading = ((length / GRADING_STEP) as usize).min(GRADINGS - 1);
                let count = (0.75 + 0.225 * length) * digits + 1.0;
                rule.extend(graded(grading, (count as usize).clamp(4, MAX_NODES)), centre, reach);
            }
        }
        rule
    }

    fn extend(&mut self, nodes: &[Node], origin: f64, scale: f64) {
        for &[x, weight] in nodes {
            self.nodes[self.count] = origin + scale * x;
            self.weights[self.count] = scale.abs() * weight;
            self.count += 1;
        }
    }

    /// The rule across a curve, which has no second parameter.
    pub fn point() -> Self {
        let mut rule = Self { nodes: [0.0; _], weights: [0.0; _], count: 1 };
        rule.weights[0] = 1.0;
        rule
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
                let peak = |k: usize| rule.weights[k] / (rule.nodes[k] - centre).hypot(width);
                let exact = ((1.0 - centre) / width).asinh() + ((1.0 + centre) / width).asinh();
                let found: f64 = (0..rule.count).map(peak).sum();
                assert!((found / exact - 1.0).abs() < 1e-7, "{width} {centre}");
            }
        }
    }
}
