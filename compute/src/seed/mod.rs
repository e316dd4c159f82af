//! Where lines start.

mod settings;

use glam::DVec3;

use crate::field::Field;
use crate::lines::End;

pub use settings::{MAX_LINES, Seeding, SeedingError, SliceSpacing};

/// The start of one traced line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seed {
    pub at: DVec3,
    /// What the line touches at this end.
    pub origin: End,
    pub heading: Heading,
}

/// Which way a line is traced. It is always stored running along the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Along,
    Against,
    /// Against the field, and dropped unless it comes from infinity: its source draws it otherwise.
    AgainstIfFromInfinity,
    /// Along the field, and dropped unless it goes to infinity: its sink draws it otherwise.
    AlongIfToInfinity,
}

impl Seed {
    /// A point that the user gave, from which a line runs along the field.
    pub fn given(at: DVec3) -> Self {
        Self { at, origin: End::Seed, heading: Heading::Along }
    }
}

impl Heading {
    pub fn is_against(self) -> bool {
        matches!(self, Self::Against | Self::AgainstIfFromInfinity)
    }
}

impl Seeding {
    /// Decides what an edit must never switch. Call it when a scene opens.
    pub fn settle(&mut self, _field: &Field) {
        self.slice_spacing.get_or_insert(SliceSpacing::EqualAngles);
    }
}

/// Where the lines of a field start.
pub fn seeds(field: &Field, seeding: &Seeding) -> Vec<Seed> {
    let (scene, radius) = (field.scene(), field.extent().radius() / 100.0);
    let mut seeds = Vec::new();
    for (index, charge) in scene.charges.iter().enumerate() {
        let count = (charge.q * seeding.per_unit_charge.unwrap_or(16.0)).round() as usize;
        seeds.extend((0..count).map(|k| {
            let (sin, cos) = (std::f64::consts::TAU * (k as f64 + 0.5) / count as f64).sin_cos();
            let at = scene.place(charge.at) + DVec3::new(cos, sin, 0.0) * radius;
            Seed { at, origin: End::Charge(index as u32), heading: Heading::Along }
        }));
    }
    seeds
}
