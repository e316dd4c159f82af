//! A panel with a charge density, and the quadrature that integrates a kernel over it.
//!
//! A distant target sees 8 × 8 fixed nodes, and a nearer one a larger Gauss rule, which the targets
//! after it can share. Within about the panel's size, each parameter gets a rule that is
//! graded towards the nearest point, down to the target's distance. The same rule serves a target
//! on the panel, since the kernels that are integrated there are only weakly singular.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use glam::{DVec2, DVec3};

use super::legendre::{self, MAX_NODES, Rule};
use super::panel::{Foot, Panel};
use super::polynomial::{MAX_TERMS, Polynomial, Value};
use crate::sample::Sample;
use crate::simd::{simd_level, vectorized};

/// In `2d` the potential of a charge is zero this many local units away. That is wider than any
/// body, so that no single layer has a potential of zero on itself.
pub(crate) const LOG_RADIUS: f64 = 16.0;

type Lanes = [f64; 8];
/// Eight nodes along s, as x, y, z and charge.
type Row = [Lanes; 4];

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub panel: Arc<Panel>,
    /// The charge on each unit of the parameters' area.
    pub density: Polynomial<f64>,
    fixed: Vec<Row>,
}

/// Where a kernel is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub at: DVec3,
    /// With a direction it is that component of the field, and otherwise the potential.
    pub along: Option<DVec3>,
    /// Its parameters, if it lies on the panel.
    pub on_panel: Option<DVec2>,
}

/// The nodes of a product of two rules.
#[derive(Default)]
struct Nodes {
    /// The Legendre polynomials at each s and at each t.
    of_s: Vec<Lanes>,
    of_t: Vec<Lanes>,
    /// For each eight values of s, a row for each t.
    rows: Vec<Row>,
}

/// What the integrals over one element keep from one target to the next.
#[derive(Default)]
pub(super) struct NodeCache {
    /// Plain Gauss rules, each with its counts along s and t.
    plain: Vec<([usize; 2], Nodes)>,
    /// The last target's own rule.
    graded: Nodes,
}

impl Element {
    pub fn new(panel: Arc<Panel>, density: Polynomial<f64>) -> Self {
        let across = if panel.is_curve { &[[0.0, 1.0]] } else { legendre::gauss(8) };
        let row = |&[t, of_row]: &[f64; 2]| {
            let mut row = Row::default();
            for (k, &[s, weight]) in legendre::gauss(8).iter().enumerate() {
                let uv = DVec2::new(s, t);
                [row[0][k], row[1][k], row[2][k]] = panel.position.at(uv).to_array();
                row[3][k] = density.at(uv) * weight * of_row;
            }
            row
        };
        Self { fixed: across.iter().map(row).collect(), panel, density }
    }

    /// The fixed nodes, as their parameters, positions and charges.
    pub fn nodes(&self) -> impl Iterator<Item = (DVec2, DVec3, f64)> {
        let rule = legendre::gauss(8);
        self.fixed.iter().zip(rule).flat_map(move |([x, y, z, charge], &[t, _])| {
            let t = if self.panel.is_curve { 0.0 } else { t };
            (0..8)
                .map(move |k| (DVec2::new(rule[k][0], t), DVec3::new(x[k], y[k], z[k]), charge[k]))
        })
    }

    pub fn charge(&self) -> f64 {
        self.fixed.iter().flat_map(|row| row[3]).sum()
    }

    /// The point of the panel that is nearest to `at`.
    pub fn foot(&self, at: DVec3) -> Foot {
        self.panel.foot(at, dispatch!(simd_level(), simd => self.nearest_node(simd, at)).0, 1e-7)
    }

    /// Its parameters and its distance.
    #[inline(always)]
    fn nearest_node<S: Simd>(&self, simd: S, at: DVec3) -> (DVec2, f64) {
        let (mut least, mut rows) = (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, 0.0));
        for (j, row) in self.fixed.iter().enumerate() {
            let squared = offsets(simd, at, row).1;
            rows = squared.simd_lt(least).select(f64x8::splat(simd, j as f64), rows);
            least = least.min(squared);
        }
        let squared = least.reduce_min();
        let lane = least.simd_eq(squared).to_bitmask().trailing_zeros() as usize % 8;
        let rule = legendre::gauss(8);
        let t = if self.panel.is_curve { 0.0 } else { rule[rows[lane] as usize][0] };
        (DVec2::new(rule[lane][0], t), squared.sqrt())
    }

    /// The field and the potential at a point off the panel, to about this many digits.
    pub fn sample(&self, at: DVec3, digits: f64) -> Sample {
        dispatch!(simd_level(), simd => self.sample_with(simd, at, digits))
    }

    #[inline(always)]
    fn sample_with<S: Simd>(&self, simd: S, at: DVec3, digits: f64) -> Sample {
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        self.integrate(
            simd,
            Target { at, along: None, on_panel: None },
            digits,
            &mut NodeCache::default(),
            #[inline(always)]
            |_, _, rows| {
                for row in rows {
                    let ([x, y, z], squared, charge) = offsets(simd, at, row);
                    let (potential, field) = if self.panel.is_curve {
                        (log_kernel(squared) * charge, charge / squared)
                    } else {
                        let inverse = inverse_root(squared);
                        (charge * inverse, charge * inverse * inverse * inverse)
                    };
                    sums[0] = x.mul_add(field, sums[0]);
                    sums[1] = y.mul_add(field, sums[1]);
                    sums[2] = z.mul_add(field, sums[2]);
                    sums[3] += potential;
                }
            },
        );
        let [x, y, z, potential] = sums.map(|lanes| lanes.as_slice().iter().sum());
        Sample { field: DVec3::new(x, y, z), potential }
    }

    /// Adds `sign` times what the density times each Legendre product gives at a target: by the
    /// degree in t, and then in s.
    pub(super) fn add_moments(
        &self,
        target: Target,
        digits: f64,
        sign: f64,
        cache: &mut NodeCache,
        moments: &mut [Lanes],
    ) {
        dispatch!(simd_level(), simd => self.moments_with(simd, target, digits, sign, cache, moments));
    }

    #[inline(always)]
    fn moments_with<S: Simd>(
        &self,
        simd: S,
        target: Target,
        digits: f64,
        sign: f64,
        cache: &mut NodeCache,
        moments: &mut [Lanes],
    ) {
        let (zero, is_curve) = (f64x8::splat(simd, 0.0), self.panel.is_curve);
        self.integrate(
            simd,
            target,
            digits,
            cache,
            #[inline(always)]
            |of_s, of_t, rows| {
                let mut sums = [zero; 8];
                for (row, of_t) in rows.iter().zip(of_t) {
                    let ([x, y, z], squared, charge) = offsets(simd, target.at, row);
                    let kernel = match target.along {
                        None if is_curve => log_kernel(squared) * charge,
                        None => charge * inverse_root(squared),
                        Some(along) => {
                            let height = x.mul_add(along.x, y.mul_add(along.y, z * along.z));
                            let inverse = inverse_root(squared);
                            let falloff = inverse * inverse;
                            height * charge * if is_curve { falloff } else { falloff * inverse }
                        }
                    };
                    for degree in 0..8 {
                        sums[degree] = kernel.mul_add(of_t[degree], sums[degree]);
                    }
                }
                for (moment, sum) in moments.iter_mut().zip(sums) {
                    let (mut total, sum) = (f64x8::from_slice(simd, moment), sum * sign);
                    for (of_s, &lane) in of_s.iter().zip(sum.as_slice()) {
                        total = f64x8::from_slice(simd, of_s).mul_add(lane, total);
                    }
                    moment.copy_from_slice(total.as_slice());
                }
            },
        );
    }

    /// Visits the rule's nodes, eight values of s at a time: with the Legendre polynomials at those
    /// values and at each t, and a row for each t.
    #[inline(always)]
    fn integrate<S: Simd>(
        &self,
        simd: S,
        target: Target,
        digits: f64,
        cache: &mut NodeCache,
        mut visit: impl FnMut(&[Lanes], &[Lanes], &[Row]),
    ) {
        let panel = &*self.panel;
        let reach = panel.radius + 0.2 * digits * panel.speed.max_element();
        if target.at.distance_squared(panel.centre) > reach * reach {
            return visit(&*AT_FIXED_NODES, &*AT_FIXED_NODES, &self.fixed);
        }
        let Nodes { of_s, of_t, rows } = self.near_nodes(simd, target, digits, cache);
        for (of_s, rows) in of_s.chunks_exact(8).zip(rows.chunks_exact(of_t.len())) {
            visit(of_s, of_t, rows);
        }
    }

    #[inline(always)]
    fn near_nodes<'c, S: Simd>(
        &self,
        simd: S,
        target: Target,
        digits: f64,
        cache: &'c mut NodeCache,
    ) -> &'c Nodes {
        let panel = &*self.panel;
        let (uv, distance) = match target.on_panel {
            Some(uv) => (uv, self.innermost(uv, target, digits)),
            None => match self.nearest_node(simd, target.at) {
                (_, distance) if distance > 0.5 * panel.speed.max_element() => {
                    return self.plain_nodes(simd, 0.9 * distance, digits, cache);
                }
                (uv, _) => {
                    let foot = panel.foot(target.at, uv, 0.1);
                    (foot.uv, foot.distance.max(1e-13))
                }
            },
        };
        let rules = self.graded_rules(uv, distance, digits);
        vectorized!(simd, self.place_nodes(simd, rules, &mut cache.graded));
        &cache.graded
    }

    /// Counts are rounded up, so that many targets have the same.
    #[inline(always)]
    fn plain_nodes<'c, S: Simd>(
        &self,
        simd: S,
        distance: f64,
        digits: f64,
        cache: &'c mut NodeCache,
    ) -> &'c Nodes {
        let (panel, digits) = (&*self.panel, self.skewed(digits));
        let count = |axis: usize| legendre::plain_count(distance / panel.speed[axis], digits);
        let along_t = if panel.is_curve { 1 } else { count(1).next_multiple_of(2) };
        let counts = [count(0).next_multiple_of(8), along_t];
        let index = cache.plain.iter().position(|it| it.0 == counts).unwrap_or(cache.plain.len());
        if index == cache.plain.len() {
            let [along_s, along_t] = counts.map(|count| Rule::plain(legendre::gauss(count)));
            let rules = [along_s, if panel.is_curve { Rule::POINT } else { along_t }];
            let mut nodes = Nodes::default();
            vectorized!(simd, self.place_nodes(simd, rules, &mut nodes));
            cache.plain.push((counts, nodes));
        }
        &cache.plain[index].1
    }

    #[inline(always)]
    fn place_nodes<S: Simd>(&self, simd: S, [along_s, along_t]: [Rule; 2], out: &mut Nodes) {
        let (panel, Nodes { of_s, of_t, rows }) = (&*self.panel, out);
        of_s.clear();
        of_t.clear();
        rows.clear();
        of_s.reserve(along_s.count().next_multiple_of(8));
        of_t.reserve(along_t.count());
        rows.reserve(along_s.count().div_ceil(8) * along_t.count());
        for k in 0..along_t.count() {
            of_t.push(legendre::values_with(simd, along_t.node(k)[0]));
        }
        for first in (0..along_s.count()).step_by(8) {
            let (mut nodes, mut weights) = ([0.0; 8], [0.0; 8]);
            for k in 0..8 {
                [nodes[k], weights[k]] = along_s.node(first + k);
                of_s.push(legendre::values_with(simd, nodes[k]));
            }
            let s = f64x8::from_slice(simd, &nodes);
            let (position, density) = (&panel.position, &self.density);
            let in_t = [
                in_t(position, s, |it| it.x),
                in_t(position, s, |it| it.y),
                in_t(position, s, |it| it.z),
            ];
            let charges = self::in_t(density, s, |it| it);
            let weights = f64x8::from_slice(simd, &weights);
            for k in 0..along_t.count() {
                let [t, weight] = along_t.node(k);
                let t = f64x8::splat(simd, t);
                let [mut x, mut y, mut z, mut charge] = [f64x8::splat(simd, 0.0); 4];
                for power in (0..position.terms[1]).rev() {
                    x = x.mul_add(t, in_t[0][power]);
                    y = y.mul_add(t, in_t[1][power]);
                    z = z.mul_add(t, in_t[2][power]);
                }
                for &term in charges[..density.terms[1]].iter().rev() {
                    charge = charge.mul_add(t, term);
                }
                let charge = charge * weights * weight;
                rows.push([x.to_array(), y.to_array(), z.to_array(), charge.to_array()]);
            }
        }
    }

    /// The digits that a rule along one parameter must have.
    fn skewed(&self, digits: f64) -> f64 {
        (digits * self.panel.skew).min(MAX_NODES as f64 / 3.0)
    }

    /// For a target at this distance from the point with these parameters.
    #[inline(always)]
    fn graded_rules(&self, uv: DVec2, distance: f64, digits: f64) -> [Rule; 2] {
        let panel = &*self.panel;
        let rule = |axis: usize| {
            let [first, second, third] =
                panel.position.taylor(uv, axis).map(|it| distance / it.size());
            let width = first.min(second.sqrt());
            let width = if third < width.powi(3) { third.cbrt() } else { width };
            // Past the panel's own width, its fastest part may be as near as the foot.
            let width = width.min((distance / panel.speed[axis]).max(0.7));
            Rule::near(uv[axis], width, self.skewed(digits))
        };
        [rule(0), if panel.is_curve { Rule::POINT } else { rule(1) }]
    }

    /// The distance from a target on the panel within which the rule need not be graded. On a curve
    /// the field's kernel is bounded.
    fn innermost(&self, uv: DVec2, target: Target, digits: f64) -> f64 {
        let [_, along_s, along_t] = self.panel.position.with_slopes(uv);
        let (speed, is_field) = (along_s.length(), target.along.is_some());
        match self.panel.is_curve {
            true if is_field => speed / 2.0,
            true => speed * 0.1f64.powf(digits - 2.0),
            false => speed.min(along_t.length()) * 0.1f64.powf(digits / 2.0 + 0.5),
        }
    }
}

static AT_FIXED_NODES: std::sync::LazyLock<[Lanes; 8]> = std::sync::LazyLock::new(|| {
    std::array::from_fn(|k| legendre::values(legendre::gauss(8)[k][0]))
});

/// A polynomial's coefficient of each power of t, at eight values of s.
#[inline(always)]
fn in_t<S: Simd, T: Value>(
    polynomial: &Polynomial<T>,
    s: f64x8<S>,
    component: impl Fn(T) -> f64,
) -> [f64x8<S>; MAX_TERMS] {
    let mut terms = [f64x8::splat(s.simd, 0.0); MAX_TERMS];
    for (sum, row) in terms.iter_mut().zip(polynomial.rows()) {
        for &term in row.iter().rev() {
            *sum = sum.mul_add(s, component(term));
        }
    }
    terms
}

/// From each node to a point, with the squares of those offsets and the nodes' charges.
#[inline(always)]
fn offsets<S: Simd>(simd: S, to: DVec3, row: &Row) -> ([f64x8<S>; 3], f64x8<S>, f64x8<S>) {
    let x = f64x8::splat(simd, to.x) - f64x8::from_slice(simd, &row[0]);
    let y = f64x8::splat(simd, to.y) - f64x8::from_slice(simd, &row[1]);
    let z = f64x8::splat(simd, to.z) - f64x8::from_slice(simd, &row[2]);
    ([x, y, z], x.mul_add(x, y.mul_add(y, z.mul_add(z, 1e-60))), f64x8::from_slice(simd, &row[3]))
}

/// 1/√x to 10⁻¹⁵, by two corrections of the fast inverse square root. Many CPUs take several times
/// as long over a square root and a division.
#[inline(always)]
fn inverse_root<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let mut estimate = x.to_array();
    for lane in &mut estimate {
        *lane = f64::from_bits(0x5fe6_eb50_c7b5_37a9_u64.wrapping_sub(lane.to_bits() >> 1));
    }
    let root = f64x8::from_slice(x.simd, &estimate);
    let miss = (-x * root).mul_add(root, 1.0);
    let root = (root * miss).mul_add(miss.mul_add(0.3125, 0.375).mul_add(miss, 0.5), root);
    let miss = (-x * root).mul_add(root, 1.0);
    (root * miss).mul_add(miss.mul_add(0.375, 0.5), root)
}

/// ln(`LOG_RADIUS` / r) from r², to 10⁻¹².
#[inline(always)]
fn log_kernel<S: Simd>(squared: f64x8<S>) -> f64x8<S> {
    let (mut mantissa, mut exponent) = (Lanes::default(), Lanes::default());
    for (k, square) in squared.as_slice().iter().enumerate() {
        let bits = square.to_bits() as i64;
        let power = (bits - std::f64::consts::FRAC_1_SQRT_2.to_bits() as i64) >> 52;
        (mantissa[k], exponent[k]) =
            (f64::from_bits((bits - (power << 52)) as u64), f64::from(power as i32));
    }
    let mantissa = f64x8::from_slice(squared.simd, &mantissa);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = f64x8::splat(squared.simd, 0.0);
    for odd in [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series.mul_add(ratio * ratio, -1.0 / odd);
    }
    let exponent = f64x8::from_slice(squared.simd, &exponent);
    exponent.mul_add(-std::f64::consts::LN_2 / 2.0, ratio.mul_add(series, LOG_RADIUS.ln()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::SourceId;
    use crate::scene::boundary::Material;

    fn uniform(is_curve: bool, shape: impl Fn(DVec2) -> DVec3) -> Element {
        let position = Polynomial::fit(is_curve, 1e-13, shape);
        let panel = Panel::new(SourceId::Conductor(0), [Material::Medium; 2], position, is_curve);
        let density = Polynomial::fit(is_curve, 1e-13, |uv| panel.node(uv, 0.0).jacobian);
        Element::new(Arc::new(panel), density)
    }

    /// The potential of a uniform rectangle with a corner under the point.
    fn of_corner(x: f64, y: f64, height: f64) -> f64 {
        let r = DVec3::new(x, y, height).length();
        x * (y / x.hypot(height)).asinh() + y * (x / y.hypot(height)).asinh()
            - height * (x * y).atan2(height * r)
    }

    #[test]
    fn a_slender_graded_rectangle_has_its_exact_potential_at_any_distance() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in [1.0, 1e-3] {
            let shape = |uv: DVec2| DVec3::new(width * ((uv.x + 1.0) / 2.0).powi(3), uv.y, 0.0);
            let element = uniform(false, shape);
            let exact = |at: DVec3| {
                let along = |x| of_corner(x, 1.0 - at.y, at.z) - of_corner(x, -1.0 - at.y, at.z);
                along(width - at.x) - along(-at.x)
            };
            for _ in 0..300 {
                let mut signed = || 2.0 * random.f64() - 1.0;
                let uv = DVec2::new(signed(), signed()) * 0.99;
                let offset = DVec3::new(signed(), signed(), signed().abs());
                let at = shape(uv) + offset * 10f64.powf(3.5 * signed() - 2.5);
                for (digits, tolerance) in [(8.0, 5e-6), (11.0, 5e-7)] {
                    let error = element.sample(at, digits).potential / exact(at) - 1.0;
                    assert!(error.abs() < tolerance, "{width} at {at}: {error}");
                }

                let mut moments = [Lanes::default()];
                let on = Target { at: shape(uv), along: None, on_panel: Some(uv) };
                element.add_moments(on, 8.0, 1.0, &mut NodeCache::default(), &mut moments);
                assert!((moments[0][0] / exact(on.at) - 1.0).abs() < 1e-6, "{width} on {uv}");
            }
        }
    }

    #[test]
    fn a_strip_in_2d_has_its_exact_field_and_potential() {
        let element = uniform(true, |uv| DVec3::X * uv.x);
        for at in [DVec3::new(0.3, 1e-6, 0.0), DVec3::new(1.001, 0.01, 0.0), DVec3::Y * 9.0] {
            let primitive =
                |x: f64| x - x * (x.hypot(at.y) / LOG_RADIUS).ln() - at.y * (x / at.y).atan();
            let angle = ((1.0 - at.x) / at.y).atan() + ((1.0 + at.x) / at.y).atan();
            let found = element.sample(at, 8.0);
            assert!(
                (found.potential - primitive(1.0 - at.x) + primitive(-1.0 - at.x)).abs() < 1e-7
            );
            assert!((found.field.y - angle).abs() < 1e-6, "{at}");
        }
    }
}
