//! The largest inputs that are accepted. Past one, the refusal comes before the work.

use anyhow::{Result, ensure};
use compute::scene::Scene;

pub const MAX_FILE_BYTES: u64 = 2 << 30;
pub const MAX_CHARGES: usize = compute::run::MOST_CHARGES;
/// Keys, values, punctuation and blanks in a scene file: about 300,000 `[[charge]]` entries.
pub const MAX_SCENE_TOKENS: usize = 8_000_000;
pub const MAX_STEPS: usize = 1000;

/// Refuses sizes at which the powers in Coulomb's law would overflow or vanish.
pub fn check_magnitudes(scene: &Scene) -> Result<()> {
    let (place, charge) = scene.sources().fold((0.0, 0.0), |(place, charge), source| {
        (source.at.abs().max_element().max(place), source.q.abs().max(charge))
    });
    let field = scene.background_field.abs().max_element();
    for (what, size) in [("coordinate", place), ("charge", charge), ("background field", field)] {
        ensure!(
            size == 0.0 || (1e-50..=1e50).contains(&size),
            "the largest {what} is {size:e}, outside the limits of 1e-50 to 1e50; use other units"
        );
    }
    Ok(())
}
