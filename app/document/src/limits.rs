//! The largest inputs that are accepted. Past one, the refusal comes before the work.

use anyhow::{Result, ensure};
use compute::scene::Scene;

use crate::document::Document;

/// The size of an input file.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
pub const MAX_CHARGES: usize = compute::run::MAX_CHARGES;
/// Keys, values, punctuation and blanks in a scene file: about 300,000 `[[charge]]` entries.
pub(crate) const MAX_SCENE_TOKENS: usize = 8_000_000;
/// The steps of a lecture.
pub const MAX_STEPS: usize = 1000;
/// Of each kind: probes, pinned lines, Gaussian surfaces, particles and rulers.
const MAX_INSTRUMENTS: usize = 1000;
/// In a title, a description or a caption.
const MAX_CHARACTERS: usize = 10_000;

fn check(count: usize, limit: usize, what: &str) -> Result<()> {
    ensure!(count <= limit, "there are more than the limit of {limit} {what}");
    Ok(())
}

pub(crate) fn check_charge_count(count: usize) -> Result<()> {
    check(count, MAX_CHARGES, "charges")
}

/// Every step is a whole document, so its charges count again even if it inherits them.
pub(crate) fn check_steps(steps: usize, charges_in_each: usize) -> Result<()> {
    check(steps, MAX_STEPS, "steps")?;
    check(steps * charges_in_each, MAX_CHARGES, "charges, counted over all steps")
}

pub(crate) fn check_text(text: &str) -> Result<()> {
    check(text.chars().count(), MAX_CHARACTERS, "letters in a title, description or caption")
}

/// Checks all but the document's steps.
pub(crate) fn check_document(document: &Document) -> Result<()> {
    let Document { title, description, probes, seeding, instruments, scene, .. } = document;
    check_text(title).and(check_text(description))?;
    for (count, what) in [
        (probes.len(), "probes"),
        (seeding.pinned.len(), "pinned lines"),
        (instruments.surfaces.len(), "Gaussian surfaces"),
        (instruments.particles.len(), "particles"),
        (instruments.rulers.len(), "rulers"),
    ] {
        check(count, MAX_INSTRUMENTS, what)?;
    }
    check_magnitudes(scene)
}

/// Refuses sizes at which the powers in Coulomb's law would overflow or vanish.
fn check_magnitudes(scene: &Scene) -> Result<()> {
    let (position, charge) = scene.sources().fold((0.0, 0.0), |(position, charge), source| {
        (source.at.abs().max_element().max(position), source.q.abs().max(charge))
    });
    let field = scene.background_field.abs().max_element();
    for (what, size) in [("coordinate", position), ("charge", charge), ("background field", field)]
    {
        ensure!(
            size == 0.0 || (1e-50..=1e50).contains(&size),
            "the largest {what} is {size:e}, outside the limits of 1e-50 to 1e50; use other units"
        );
    }
    Ok(())
}
