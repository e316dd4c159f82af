//! Fluxline's presets, fonts and icon.
