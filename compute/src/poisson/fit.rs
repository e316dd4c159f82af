//! The response close to a surface, by a moving least-squares fit of harmonic polynomials.
//!
//! It assumes that the potential is smooth within reach of the point, which fails beside an edge.
//! Beside a surface the nodes' errors are second-order but rough, so differences between them are
//! only first-order. A fit to some hundreds of nodes averages that away, and holds on the surface
//! itself.

use glam::{DVec2, DVec3};

use super::dense::solve_dense;
use super::domain::Domain;
use super::grid::locate;
use super::response_sample::ResponseSample;
use super::solution::GridSolution;
use crate::far_field::harmonics::recurrence;
use crate::scene::geometry::PlacedSolid;

/// The polynomial's degree, and how far its nodes reach, in steps. A higher degree or a shorter
/// reach follows the nodes' roughness, and the opposite misses the field's curves.
const DEGREE: usize = 5;
const REACH: f64 = 6.2;
/// A fit is refused, as beside an edge, if it misses by more than this fraction of one step's rise.
const MAX_MISFIT: f64 = 0.05;

/// The functions that are fitted around one point.
struct Basis<'a> {
    centre: DVec3,
    step: f64,
    is_two_d: bool,
    /// Inside these the potential bends away from a harmonic one with the depth.
    space_charges: Vec<&'a PlacedSolid>,
}

impl Basis<'_> {
    fn at(&self, point: DVec3) -> Vec<f64> {
        let offset = (point - self.centre) / self.step;
        let (mut values, mut azimuthal) = (Vec::with_capacity((DEGREE + 1).pow(2) + 1), DVec2::X);
        for m in 0..=DEGREE {
            let (mut before, mut height) = (0.0, 1.0);
            for n in m..=if self.is_two_d { m } else { DEGREE } {
                values.extend(&(azimuthal * height).to_array()[..1 + m.min(1)]);
                let [of_z, of_r2] = recurrence(n + 1, m);
                let next = of_z * offset.z * height + of_r2 * offset.length_squared() * before;
                (before, height) = (height, next);
            }
            azimuthal = azimuthal.rotate(offset.truncate());
        }
        let depth = |solid: &&PlacedSolid| solid.nearest(point).distance.min(0.0) / self.step;
        let depths = self.space_charges.iter().map(depth);
        values.extend(depths.flat_map(|depth| [depth * depth, depth.powi(3)]));
        values
    }
}

/// One node: the basis there, then its potential.
struct Sample {
    values: Vec<f64>,
    weight: f64,
}

pub(crate) fn fitted(solved: &GridSolution, domain: &Domain, at: DVec3) -> Option<ResponseSample> {
    let (grid, step) = (&solved.grid, solved.grid.spacing_at(at));
    let depth_in = |solid: &PlacedSolid| -solid.nearest(at).distance / step;
    let space_charges: Vec<_> =
        domain.space_charges.iter().filter(|solid| depth_in(solid) > -REACH).collect();
    if space_charges.iter().any(|solid| depth_in(solid) > 1.5) {
        return None;
    }
    let basis = Basis { centre: at, step, is_two_d: domain.is_two_d, space_charges };
    let samples = samples(solved, domain, &basis);
    let factors = least_squares(&samples)?;
    let value = |values: &[f64]| values.iter().zip(&factors).map(|(a, b)| a * b).sum::<f64>();
    let beside = |shift: DVec3| value(&basis.at(at + shift * step));
    let rise =
        DVec3::from_array(DVec3::AXES.map(|d| (beside(d * 1e-4) - beside(d * -1e-4)) / 2e-4));
    let squared_error = |Sample { values, weight }: &Sample| {
        weight * (value(values) - values[factors.len()]).powi(2)
    };
    let weights: f64 = samples.iter().map(|sample| sample.weight).sum();
    let misfit = (samples.iter().map(squared_error).sum::<f64>() / weights).sqrt();
    let cell =
        [0, 1, 2].map(|d| (locate(&grid.axes[d].nodes, at[d]).0 + 1).min(grid.axes[d].len() - 1));
    let (shortest, potential) = (grid.widths(cell).min_element().min(step), beside(DVec3::ZERO));
    let is_good = misfit < MAX_MISFIT * rise.length() * shortest / step
        && rise.length() > 1e-6 * potential.abs();
    let weight = domain.weight(domain.region_at(at));
    is_good.then(|| ResponseSample { weight, field: -rise / step, potential })
}

/// The nodes within reach from which the field runs smoothly to the centre.
fn samples(solved: &GridSolution, domain: &Domain, basis: &Basis<'_>) -> Vec<Sample> {
    let (grid, at) = (&solved.grid, basis.centre);
    let region = domain.region_at(at);
    let zone = domain.zone(region, at);
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let (i, fraction) = locate(&grid.axes[axis].nodes, at[axis]);
        let near =
            i.saturating_sub(REACH as usize)..grid.axes[axis].len().min(i + REACH as usize + 2);
        near.map(|node| (node, (node as f64 - i as f64 - fraction).powi(2))).collect::<Vec<_>>()
    });
    let rows = zs.iter().flat_map(|z| ys.iter().map(move |y| (y, z)));
    let sample = |[&(x, a), &(y, b), &(z, c)]: [&(usize, f64); 3]| {
        let (node, point) = (grid.node([x, y, z]), grid.position([x, y, z]));
        let weight = 1.0 - (a + b + c) / (REACH * REACH);
        let is_alike =
            || solved.material[node].region() == Some(region) && domain.zone(region, point) == zone;
        (weight > 0.0 && is_alike()).then(|| {
            let mut values = basis.at(point);
            values.push(solved.potential[node].into());
            Sample { values, weight }
        })
    };
    rows.flat_map(|(y, z)| xs.iter().map(move |x| [x, y, z])).filter_map(sample).collect()
}

/// The factor of each function, if there are samples enough to tell.
fn least_squares(samples: &[Sample]) -> Option<Vec<f64>> {
    let terms =
        Some(samples.first()?.values.len() - 1).filter(|terms| samples.len() >= 2 * terms)?;
    let mut rows = vec![vec![0.0; terms + 1]; terms];
    for Sample { values, weight } in samples {
        for (row, own) in rows.iter_mut().zip(values) {
            row.iter_mut().zip(values).for_each(|(sum, other)| *sum += weight * own * other);
        }
    }
    Some(solve_dense(rows))
}
