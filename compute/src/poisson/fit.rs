//! The response close to a surface, from a least-squares fit to the nodes round a point.
//!
//! Beside a surface the nodes' errors are second-order but rough, so differences between them are
//! only first-order. A harmonic polynomial through a hundred of them averages that away, and can be
//! trusted right on the surface.

use glam::DVec3;

use super::Share;
use super::dense::solve_dense;
use super::grid::locate;
use super::guess::Guess;
use super::setting::Setting;

/// How far the fit reaches, in nodes.
const REACH: f64 = 5.2;
/// A fit is refused, as beside an edge, if it misses by more than this share of one step's rise.
const WORST_MISS: f64 = 0.05;

/// The harmonic polynomials up to the fourth degree. The first nine are those of the plane.
fn harmonics(DVec3 { x, y, z }: DVec3) -> [f64; 25] {
    let (xx, yy, zz) = (x * x, y * y, z * z);
    let (rr, c2, s2) = (xx + yy, xx - yy, x * y);
    let (c3, s3) = (x * (xx - 3.0 * yy), y * (3.0 * xx - yy));
    let (p2, p3, p4) = (4.0 * zz - rr, z * (4.0 * zz - 3.0 * rr), 6.0 * zz - rr);
    [
        1.0,
        x,
        y,
        c2,
        s2,
        c3,
        s3,
        c2 * c2 - 4.0 * s2 * s2,
        c2 * s2,
        z,
        z * x,
        z * y,
        2.0 * zz - rr,
        z * c2,
        z * s2,
        x * p2,
        y * p2,
        z * (2.0 * zz - 3.0 * rr),
        z * c3,
        z * s3,
        c2 * p4,
        s2 * p4,
        x * p3,
        y * p3,
        8.0 * zz * zz - 24.0 * zz * rr + 3.0 * rr * rr,
    ]
}

pub(crate) fn fitted(solved: &Guess, setting: &Setting, at: DVec3) -> Option<Share> {
    let (grid, region) = (&solved.grid, setting.region_at(at));
    let (zone, step) = (setting.zone(region, at), grid.spacing_at(at));
    let clouds: Vec<_> =
        setting.clouds.iter().filter(|hull| hull.nearest(at).distance < REACH * step).collect();
    if clouds.iter().any(|hull| hull.nearest(at).distance < -1.5 * step) {
        return None;
    }
    // Inside a cloud the potential bends away from a harmonic one with the depth.
    let basis = |point: DVec3| -> Vec<f64> {
        let depths = clouds.iter().map(|hull| hull.nearest(point).distance.min(0.0) / step);
        let plain =
            harmonics((point - at) / step).into_iter().take(if setting.is_flat { 9 } else { 25 });
        plain.chain(depths.flat_map(|depth| [depth * depth, depth.powi(3)])).collect()
    };
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let (i, share) = locate(&grid.axes[axis].nodes, at[axis]);
        let near =
            i.saturating_sub(REACH as usize)..grid.axes[axis].len().min(i + REACH as usize + 2);
        near.map(|node| (node, (node as f64 - i as f64 - share).powi(2))).collect::<Vec<_>>()
    });
    let mut samples = Vec::new();
    for (&(x, a), &(y, b), &(z, c)) in zs
        .iter()
        .flat_map(|z| ys.iter().map(move |y| (y, z)))
        .flat_map(|(y, z)| xs.iter().map(move |x| (x, y, z)))
    {
        let (weight, node, point) =
            (1.0 - (a + b + c) / (REACH * REACH), grid.node([x, y, z]), grid.position([x, y, z]));
        if weight > 0.0
            && solved.matter[node].region() == Some(region)
            && setting.zone(region, point) == zone
        {
            samples.push((basis(point), f64::from(solved.potential[node]), weight));
        }
    }
    let terms = Some(samples.first()?.0.len()).filter(|terms| samples.len() >= 2 * terms)?;
    let mut rows = vec![vec![0.0; terms + 1]; terms];
    for (values, potential, weight) in &samples {
        for (row, own) in rows.iter_mut().zip(values) {
            row.iter_mut()
                .zip(values.iter().chain([potential]))
                .for_each(|(sum, other)| *sum += weight * own * other);
        }
    }
    let factors = solve_dense(rows);
    let value = |values: &[f64]| {
        values.iter().zip(&factors).map(|(value, factor)| value * factor).sum::<f64>()
    };
    let slope = |axis: DVec3| {
        (value(&basis(at + axis * (1e-4 * step))) - value(&basis(at - axis * (1e-4 * step)))) / 2e-4
    };
    let rise = DVec3::from_array(DVec3::AXES.map(slope));
    let misses = samples
        .iter()
        .map(|(values, potential, weight)| weight * (value(values) - potential).powi(2));
    let miss = (misses.sum::<f64>() / samples.iter().map(|sample| sample.2).sum::<f64>()).sqrt();
    let shortest =
        grid.widths([xs, ys, zs].map(|near| near[near.len() / 2].0)).min_element().min(step);
    let share =
        Share { weight: setting.weight(region), field: -rise / step, potential: value(&basis(at)) };
    (miss < WORST_MISS * rise.length() * shortest / step
        && rise.length() > 1e-6 * share.potential.abs())
    .then_some(share)
}
