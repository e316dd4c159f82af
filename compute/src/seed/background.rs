//! Seeds for the lines that a background field brings in, on a window far upstream of the scene.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use rayon::prelude::*;

use super::fan::in_rings;
use crate::field::Field;
use crate::laws::on_circle;
use crate::lines::{End, Heading, Seed};
use crate::scene::Model;
use crate::scene::neighbours::GRAIN;

/// How many of its own half widths upstream the window lies. The charges' field is negligible
/// there.
const UPSTREAM_DISTANCE: f64 = 30.0;
/// The window widens for the charges' own tube of flux, up to this many scene radii.
const MAX_TUBE: f64 = 50.0;

/// The background's flux through the window.
#[derive(Clone, Copy)]
pub(super) struct BackgroundFlux {
    /// The direction of tracing.
    direction: DVec3,
    half_width: f64,
    in_space: bool,
    /// The charge that makes as much flux as crosses a unit of the window's area or length.
    charge_density: f64,
}

/// Evenly spaced seeds across the background field.
pub(super) struct Window {
    pub centre: DVec3,
    left: DVec3,
    up: DVec3,
    spacing: f64,
    pub points: Vec<DVec3>,
}

impl BackgroundFlux {
    /// `charge` is what the sources emit in all, and `typical` what one of them does.
    pub fn new(field: &Field, sign: f64, charge: f64, typical: f64) -> Option<Self> {
        let (scene, radius) = (field.scene(), field.extent().radius());
        let background = scene.place(scene.background_field) / scene.unit_field();
        let (direction, magnitude) = (background.try_normalize()? * sign, background.length());
        // Far downstream, a charge's own lines fill a tube of this half width.
        let tube = |q: f64| match scene.model {
            Model::TwoD => PI * q / magnitude,
            Model::ThreeD | Model::Slice => 2.0 * (q / magnitude).sqrt(),
        };
        let (radii, charge_density) = match scene.model {
            Model::ThreeD => (1.25, magnitude / (2.0 * TAU)),
            Model::TwoD => (6.0, magnitude / TAU),
            // No spacing is true in a slice. This one is even, and fills a typical tube rightly.
            Model::Slice => (6.0, typical / (2.0 * tube(typical))),
        };
        let half_width = radii * radius + tube(charge).min(MAX_TUBE * radius);
        Some(Self { direction, half_width, in_space: scene.model == Model::ThreeD, charge_density })
    }

    /// The charge that makes as much flux as crosses the window.
    pub fn charge(&self) -> f64 {
        let half = self.half_width;
        self.charge_density * if self.in_space { PI * half * half } else { 2.0 * half }
    }

    /// A density that spaces lines readably, for a scene with no charge to go by.
    pub fn density(&self, radius: f64) -> f64 {
        let spacing = (radius / 6.0).log2().round().exp2();
        (self.charge_density * if self.in_space { (2.0 * spacing).powi(2) } else { spacing })
            .recip()
    }

    /// A lattice about the line through `middle`. A wider window only adds lines at its edge.
    pub fn window(&self, middle: DVec3, density: f64) -> Window {
        let per_line = (density * self.charge_density).recip();
        let spacing = if self.in_space { per_line.sqrt() } else { per_line };
        let centre = middle - self.direction * (UPSTREAM_DISTANCE * self.half_width);
        let left = DVec3::Z.cross(self.direction).normalize_or(DVec3::X);
        let up = self.direction.cross(left);
        let each_side = (self.half_width / spacing).round() as i64;
        let offsets = (-each_side..each_side).map(|k| (k as f64 + 0.5) * spacing);
        let offsets: Vec<f64> = offsets.collect();
        let heights = if self.in_space { &offsets[..] } else { &[0.0] };
        let row = |&height: &f64| {
            let across = offsets.iter().map(move |&offset| left * offset + up * height);
            across.filter(|at| !self.in_space || at.length() <= self.half_width)
        };
        let rows = heights.par_iter().with_min_len(GRAIN.isqrt());
        let points = rows.flat_map_iter(row).map(|at| centre + at).collect();
        Window { centre, left, up, spacing, points }
    }
}

impl Window {
    /// Moves its seeds into rings of equal flux, on so many meridians.
    pub fn arrange_in_rings(&mut self, meridians: usize) {
        let (count, centre) = (self.points.len().next_multiple_of(meridians), self.centre);
        let radius = self.spacing * (count as f64 / PI).sqrt();
        let point = |k| {
            let [fraction, turns] = in_rings(k, count, meridians);
            let across = on_circle(turns) * (radius * fraction.sqrt());
            centre + self.left * across.x + self.up * across.y
        };
        self.points = (0..count).map(point).collect();
    }

    pub fn seeds(&self, heading: Heading) -> Vec<Seed> {
        self.points
            .par_iter()
            .with_min_len(GRAIN)
            .map(|&at| Seed { at, origin: End::Infinity, heading, spread: 0 })
            .collect()
    }

    /// From one seed to the next in the plane.
    pub fn step(&self) -> DVec3 {
        self.left * self.spacing
    }

    pub fn lines_left_of_centre(&self, at: DVec3) -> f64 {
        (at - self.centre).dot(self.left) / self.spacing
    }
}
