//! Where lines start.
//!
//! Every line stands for the same flux, and all of them start on the sign of charge that has more.
//! The far field then carries that sign's lines outwards, so each line has one end on a seed and
//! none is traced twice. A scene with more negative charge is traced against the field, which also
//! finds its lines from infinity. Only in a nearly neutral scene do the bounds cut a few lines off
//! from every seed, and those get seeds of their own.

mod background;
mod bisection;
mod bodies;
mod counts;
mod fan;
mod incoming;
mod layout;
mod molecule;
mod offset_surface;
mod order;
mod orientation;
mod rake;
mod sequence;
mod settings;
mod sources;
mod space_charge;
mod spacing;
mod spatial;
mod starts;
mod surface;
mod symmetric;
mod volumes;

use glam::DVec3;

use crate::field::Field;

use crate::scene::{Model, Scene, SourceId};
use layout::Layout;
use sequence::Sequence;

pub use crate::lines::{Heading, LineField, Seed};
pub use rake::{MAX_RAKE_LINES, Rake, RakeKind};
pub use settings::{MAX_LINES, Seeding, SeedingError, SliceSpacing};

/// Where the lines of a field start: two seeds for each line that is pinned or on a rake, and then
/// the rest in an order of which every prefix is a fair sample.
pub fn seeds(field: &Field, seeding: &Seeding) -> Vec<Seed> {
    sequence(field, seeding).all(field)
}

/// The same seeds, most of which are yet to be made.
pub(crate) fn sequence(field: &Field, seeding: &Seeding) -> Sequence {
    let mut first = pinned(field, &seeding.given_points(field.scene().model));
    if let Some(flux) = molecule::PatchFlux::new(field, seeding) {
        first.extend(flux.seeds());
        return Sequence { first, ..Sequence::default() };
    }
    let spacing = match (field.scene().model, seeding.slice_spacing) {
        (Model::Slice, None) => spacing::choose(field.scene(), seeding),
        (Model::Slice, Some(spacing)) => spacing,
        _ => SliceSpacing::EqualAngles,
    };
    let layout = Layout::new(field, seeding, spacing);
    let incoming = incoming::seeds(&layout);
    layout.into_sequence(first, incoming)
}

/// Seeds that split one source's flux into `count` equal parts in space, whatever the model draws.
pub(crate) fn on_source(field: &Field, source: SourceId, count: usize) -> Vec<Seed> {
    Layout::of_source(field, source, count).into_seeds()
}

fn pinned(field: &Field, points: &[DVec3]) -> Vec<Seed> {
    let has_line = |at: &DVec3| field.electric_field(*at).is_some_and(|e| e != DVec3::ZERO);
    points
        .iter()
        .map(|&at| field.scene().place(at))
        .filter(has_line)
        .flat_map(Seed::both_ways)
        .collect()
}

impl Seeding {
    /// Chooses [`Seeding::slice_spacing`] if it is unset, so that no later edit of the scene
    /// switches it. Call it when a scene opens.
    pub fn resolve_spacing(&mut self, scene: &Scene) {
        self.slice_spacing = self.slice_spacing.or_else(|| Some(spacing::choose(scene, self)));
    }

    /// The lines for each unit of charge that these settings ask of a field. A symmetric scene may
    /// get the nearest value that its symmetry allows.
    pub fn density(&self, field: &Field) -> f64 {
        match molecule::PatchFlux::new(field, self) {
            Some(flux) => flux.density(),
            None => sources::Sources::new(field, self.field).density(self),
        }
    }
}
