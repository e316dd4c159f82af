//! Fluxline's WGSL shaders.
