//! Lines that start on a surface, wherever flux leaves it.

use glam::{DVec2, DVec3};

use super::fan::{GOLDEN_TURN, in_rings};
use crate::lines::End;

/// A small parallelogram just outside a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Patch {
    pub centre: DVec3,
    /// The edge that runs along its row.
    pub along: DVec3,
    /// The edge that runs towards the next row. It is zero in a plane figure.
    pub across: DVec3,
    /// The flux that leaves through it, as the charge that makes so much.
    pub charge: f64,
}

/// A square of a solved panel's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PanelCell {
    pub element: usize,
    /// Its middle, and half its side.
    pub uv: DVec2,
    pub half: f64,
    /// How far along the panel's normal its seeds lie, in local units.
    pub height: f64,
}

impl Patch {
    /// The part between these fractions of the way along it.
    pub fn part(&self, from: f64, to: f64) -> Self {
        let centre = self.centre + self.along * (from.midpoint(to) - 0.5);
        Self { centre, along: self.along * (to - from), charge: self.charge * (to - from), ..*self }
    }

    /// Whether `next` follows it along an outline, with no break.
    pub fn leads_to(&self, next: &Self) -> bool {
        let gap = (next.centre - next.along / 2.0).distance(self.centre + self.along / 2.0);
        gap < 1.5 * (self.along.length() + next.along.length())
    }
}

/// A sheet of patches. In a plane figure it is an outline: one row, in order. A body in space has
/// one row, in no order.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Surface {
    pub origin: End,
    pub rows: Vec<Vec<Patch>>,
    /// On a body in space, the curved piece that each patch stands for.
    pub cells: Vec<PanelCell>,
}

impl Surface {
    pub fn new(origin: End, rows: Vec<Vec<Patch>>) -> Self {
        Self { origin, rows, cells: Vec::new() }
    }

    pub fn patches(&self) -> impl Iterator<Item = &Patch> + Clone {
        self.rows.iter().flatten()
    }

    /// The flux that leaves when `sign` is 1, or that arrives when it is −1.
    pub fn emitted(&self, sign: f64) -> f64 {
        self.patches().map(|patch| (sign * patch.charge).max(0.0)).sum()
    }
}

/// Places points on a surface in proportion to its flux, by inverse transform sampling.
pub(super) struct SurfaceSampler {
    pub surface: Surface,
    /// Running totals of flux: over the rows, and within each.
    over_rows: Vec<f64>,
    within_rows: Vec<Vec<f64>>,
    count: usize,
    columns: Option<Columns>,
}

/// How many columns the points of a lattice stand in.
#[derive(Clone, Copy)]
pub(super) enum Columns {
    /// Round an axis, with the first at the start of each row.
    Meridians(usize),
    /// Across a sheet, each in the middle of its strip.
    Strips(usize),
}

impl SurfaceSampler {
    /// A few lines read best as a lattice, in `columns`.
    pub fn new(surface: Surface, sign: f64, count: usize, columns: Option<Columns>) -> Self {
        let within = |row: &Vec<Patch>| prefix_sums(row.iter().map(|p| (sign * p.charge).max(0.0)));
        let within_rows: Vec<_> = surface.rows.iter().map(within).collect();
        let over_rows = prefix_sums(within_rows.iter().map(|totals| totals[totals.len() - 1]));
        Self { surface, over_rows, within_rows, count, columns }
    }

    /// Equal steps of flux over the rows, and golden-ratio steps within them.
    pub fn point(&self, k: usize) -> DVec3 {
        let even = |k: usize, count: usize| (k as f64 + 0.5) / count as f64;
        let golden = (0.5 + k as f64 * GOLDEN_TURN).fract();
        let (across, along) = match self.columns {
            Some(Columns::Meridians(count)) => in_rings(k, self.count, count).into(),
            Some(Columns::Strips(count)) => {
                (in_rings(k, self.count, count)[0], even(k % count, count))
            }
            None if self.surface.rows.len() == 1 => (golden, even(k, self.count)),
            None => (even(k, self.count), golden),
        };
        self.at(across, along)
    }

    /// The point at these fractions of the flux: over the rows, and along the row.
    pub fn at(&self, across: f64, along: f64) -> DVec3 {
        let (row, across) = locate(&self.over_rows, across);
        let (column, along) = locate(&self.within_rows[row], along);
        let patch = &self.surface.rows[row][column];
        patch.centre + patch.along * (along - 0.5) + patch.across * (across - 0.5)
    }
}

/// Zero, and then the total after each part.
fn prefix_sums(parts: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut totals = vec![0.0];
    parts.for_each(|part| totals.push(totals[totals.len() - 1] + part));
    totals
}

/// Inverts a cumulative sum: the part in which a fraction of the total is reached, and how far
/// through it.
fn locate(totals: &[f64], fraction: f64) -> (usize, f64) {
    let target = (fraction * totals[totals.len() - 1]).max(f64::MIN_POSITIVE);
    let end = totals.partition_point(|&total| total < target).clamp(1, totals.len() - 1);
    (end - 1, (target - totals[end - 1]) / (totals[end] - totals[end - 1]))
}
