//! The field on a plane.

use glam::{DVec2, DVec3, Vec3};

use super::map_sampler::MapSampler;
use crate::field::{Accuracy, Field, Sample};
use crate::scene::SourceId;

/// A rectangle of evenly spaced nodes, whose two steps are at right angles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// The first node.
    pub origin: DVec3,
    /// From one column to the next.
    pub step_u: DVec3,
    /// From one row to the next.
    pub step_v: DVec3,
    /// The nodes in each row.
    pub columns: usize,
    /// The nodes in each column.
    pub rows: usize,
}

impl Plane {
    /// The point at a column and a row, which need not be whole.
    pub fn point(&self, index: DVec2) -> DVec3 {
        self.origin + self.step_u * index.x + self.step_v * index.y
    }

    pub(super) fn normal(&self) -> DVec3 {
        self.step_u.cross(self.step_v).normalize_or(DVec3::Z)
    }

    pub(super) fn cell_size(&self) -> f64 {
        self.step_u.length().max(self.step_v.length())
    }

    pub(crate) fn node(&self, index: usize) -> DVec3 {
        self.point(DVec2::new((index % self.columns) as f64, (index / self.columns) as f64))
    }
}

/// Samples on a plane, row by row. They are NaN on a charge.
#[derive(Clone, Debug)]
pub struct Grid {
    /// Where the samples are.
    pub plane: Plane,
    /// In volts.
    pub potential: Vec<f32>,
    /// In V/m.
    pub field: Vec<Vec3>,
    /// The length of a cell in metres.
    cell_metres: f64,
}

impl Grid {
    /// Samples every node, at [`Accuracy::Approximate`].
    pub fn sample(field: &Field, plane: Plane) -> Self {
        Self::sample_with(&MapSampler::new(field, plane.columns * plane.rows), plane)
    }

    /// The same through a sampler that serves other batches too.
    pub fn sample_with(sampler: &MapSampler, plane: Plane) -> Self {
        let samples = sampler.sample(plane.columns * plane.rows, &|node| plane.node(node));
        let narrow = |sample: Option<Sample>| {
            sample.map_or((f32::NAN, Vec3::NAN), |at| (at.potential as f32, at.field.as_vec3()))
        };
        let (potential, fields) = samples.into_iter().map(narrow).unzip();
        let cell_metres = plane.cell_size() * sampler.field.scene().units.length.metres();
        Self { plane, potential, field: fields, cell_metres }
    }

    /// Round, evenly spaced potentials, of which `about` span most of the plane. More follow on
    /// towards the charges. A plane that is itself an equipotential has none.
    pub fn levels(&self, about: usize) -> Vec<f64> {
        // An odd stride, so as not to pick the same few columns of every row.
        let stride = (self.potential.len() / 4096) | 1;
        let nodes = self.potential.iter().zip(&self.field).step_by(stride);
        let (mut potentials, mut fields): (Vec<f64>, Vec<f64>) = nodes
            // Conductors, and what they shield, would bunch the levels round their own potential.
            .filter(|(potential, field)| potential.is_finite() && **field != Vec3::ZERO)
            .map(|(&potential, field)| (f64::from(potential), field.as_dvec3().length()))
            .unzip();
        if potentials.is_empty() {
            return Vec::new();
        }
        let [lowest, low, high, highest] =
            [0.002, 0.02, 0.98, 0.998].map(|fraction| quantile(&mut potentials, fraction));
        let noise = 1e-2 * quantile(&mut fields, 0.5) * self.cell_metres;
        if high - low <= noise.max(1e-5 * high.abs()) {
            return Vec::new();
        }
        let step = round_step((high - low) / about.max(1) as f64);
        let margin = step * about as f64 / 4.0;
        let first = (lowest.max(low - margin) / step).floor() as i64;
        let last = (highest.min(high + margin) / step).ceil() as i64;
        (first..=last).map(|k| k as f64 * step).collect()
    }
}

impl Field {
    /// The exact field and potential at one of the scene's point charges, without its own. It is
    /// `None` if there is no such charge, or another is in the same place.
    pub fn at_charge(&self, index: usize) -> Option<Sample> {
        let (at, own) = (self.scene().charges.get(index)?.at, SourceId::Charge(index as u32));
        self.sampler(Accuracy::Exact).at_without(at, Some(own))
    }
}

pub(super) fn quantile(values: &mut [f64], fraction: f64) -> f64 {
    let index = (fraction * (values.len() - 1) as f64).round() as usize;
    *values.select_nth_unstable_by(index, f64::total_cmp).1
}

/// The nearest of 1, 2 and 5 times a power of ten.
pub(super) fn round_step(step: f64) -> f64 {
    let decade = 10f64.powf(step.log10().floor());
    let mantissa = match step / decade {
        ..1.4 => 1.0,
        ..3.2 => 2.0,
        ..7.1 => 5.0,
        _ => 10.0,
    };
    decade * mantissa
}
