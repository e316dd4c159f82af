//! The response close to a surface, from a least-squares fit to the nodes round a point.
//!
//! Beside a surface the nodes' errors are second-order but rough, so differences between them are
//! only first-order. A harmonic polynomial through some hundreds of them averages that away, and can
//! be trusted right on the surface.

use glam::{DVec2, DVec3};

use super::Share;
use super::dense::solve_dense;
use super::grid::locate;
use super::guess::Guess;
use super::setting::Setting;
use crate::far_field::harmonics::recurrence;
use crate::scene::geometry::PlacedSolid;

/// The polynomial's degree, and how far its nodes reach, in steps. A higher degree or a shorter reach
/// follows the nodes' roughness, and the opposite misses the field's curves.
const DEGREE: usize = 5;
const REACH: f64 = 6.2;
/// A fit is refused, as beside an edge, if it misses by more than this share of one step's rise.
const WORST_MISS: f64 = 0.05;

/// The functions that are fitted round one point.
struct Basis<'a> {
    centre: DVec3,
    step: f64,
    is_flat: bool,
    /// Inside these the potential bends away from a harmonic one with the depth.
    clouds: Vec<&'a PlacedSolid>,
}

impl Basis<'_> {
    fn at(&self, point: DVec3) -> Vec<f64> {
        let offset = (point - self.centre) / self.step;
        let (mut values, mut round) = (Vec::with_capacity((DEGREE + 1).pow(2) + 1), DVec2::X);
        for m in 0..=DEGREE {
            let (mut before, mut height) = (0.0, 1.0);
            for n in m..=if self.is_flat { m } else { DEGREE } {
                values.extend(&(round * height).to_array()[..1 + m.min(1)]);
                let [of_z, of_r2] = recurrence(n + 1, m);
                let next = of_z * offset.z * height + of_r2 * offset.length_squared() * before;
                (before, height) = (height, next);
            }
            round = round.rotate(offset.truncate());
        }
        let depths =
            self.clouds.iter().map(|hull| hull.nearest(point).distance.min(0.0) / self.step);
        values.extend(depths.flat_map(|depth| [depth * depth, depth.powi(3)]));
        values
    }
}

/// One node: the basis there, then its potential.
struct Sample {
    values: Vec<f64>,
    weight: f64,
}

pub(crate) fn fitted(solved: &Guess, setting: &Setting, at: DVec3) -> Option<Share> {
    let (grid, step) = (&solved.grid, solved.grid.spacing_at(at));
    let depth_in = |hull: &PlacedSolid| -hull.nearest(at).distance / step;
    let clouds: Vec<_> = setting.space_charges.iter().filter(|hull| depth_in(hull) > -REACH).collect();
    if clouds.iter().any(|hull| depth_in(hull) > 1.5) {
        return None;
    }
    let basis = Basis { centre: at, step, is_flat: setting.is_flat, clouds };
    let samples = samples(solved, setting, &basis);
    let factors = least_squares(&samples)?;
    let value = |values: &[f64]| values.iter().zip(&factors).map(|(a, b)| a * b).sum::<f64>();
    let beside = |shift: DVec3| value(&basis.at(at + shift * step));
    let rise =
        DVec3::from_array(DVec3::AXES.map(|d| (beside(d * 1e-4) - beside(d * -1e-4)) / 2e-4));
    let squared_miss = |Sample { values, weight }: &Sample| {
        weight * (value(values) - values[factors.len()]).powi(2)
    };
    let weights: f64 = samples.iter().map(|sample| sample.weight).sum();
    let miss = (samples.iter().map(squared_miss).sum::<f64>() / weights).sqrt();
    let cell =
        [0, 1, 2].map(|d| (locate(&grid.axes[d].nodes, at[d]).0 + 1).min(grid.axes[d].len() - 1));
    let (shortest, potential) = (grid.widths(cell).min_element().min(step), beside(DVec3::ZERO));
    let is_good = miss < WORST_MISS * rise.length() * shortest / step
        && rise.length() > 1e-6 * potential.abs();
    is_good.then(|| Share {
        weight: setting.weight(setting.region_at(at)),
        field: -rise / step,
        potential,
    })
}

/// The nodes within reach from which the field runs smoothly to the centre.
fn samples(solved: &Guess, setting: &Setting, basis: &Basis<'_>) -> Vec<Sample> {
    let (grid, at) = (&solved.grid, basis.centre);
    let region = setting.region_at(at);
    let zone = setting.zone(region, at);
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let (i, share) = locate(&grid.axes[axis].nodes, at[axis]);
        let near =
            i.saturating_sub(REACH as usize)..grid.axes[axis].len().min(i + REACH as usize + 2);
        near.map(|node| (node, (node as f64 - i as f64 - share).powi(2))).collect::<Vec<_>>()
    });
    let rows = zs.iter().flat_map(|z| ys.iter().map(move |y| (y, z)));
    let sample = |[&(x, a), &(y, b), &(z, c)]: [&(usize, f64); 3]| {
        let (node, point) = (grid.node([x, y, z]), grid.position([x, y, z]));
        let weight = 1.0 - (a + b + c) / (REACH * REACH);
        let is_alike =
            || solved.matter[node].region() == Some(region) && setting.zone(region, point) == zone;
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
