//! Fluxline's presets, fonts and icon.

mod presets;

pub use presets::{PRESETS, Preset, preset};
