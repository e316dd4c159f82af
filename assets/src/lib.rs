//! Fluxline's presets, fonts and icon.

mod presets;

pub use presets::{PRESETS, Preset, preset};

/// Inter, under the SIL Open Font License: the text of the window and of every figure.
pub const FONT: &[u8] = include_bytes!("../fonts/Inter-Regular.otf");
pub const FONT_SEMIBOLD: &[u8] = include_bytes!("../fonts/Inter-SemiBold.otf");
/// Computer Modern, under the same licence: the serif face of figures.
pub const FONT_SERIF: &[u8] = include_bytes!("../fonts/FluxlineSerif-Regular.ttf");

/// The window's icon: `icon.svg` at 256 pixels.
pub const ICON_PNG: &[u8] = include_bytes!("../icon.png");
