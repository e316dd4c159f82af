//! The built-in scenes, which are ordinary scene files.

/// A scene file with the name that opens it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preset {
    pub name: &'static str,
    pub toml: &'static str,
}

macro_rules! presets {
    ($($name:literal,)+) => {
        &[$(Preset { name: $name, toml: include_str!(concat!("../presets/", $name, ".toml")) }),+]
    };
}

/// Every preset, in the gallery's order. The window opens on the first.
pub const PRESETS: &[Preset] = presets![
    "welcome",
    "single-charge",
    "dipole",
    "like-charges",
    "unequal-charges",
    "quadrupole",
    "capacitor",
    "charge-in-field",
    "line-charges",
    "plate-capacitor",
    "capacitor-with-slab",
    "grounded-sphere",
    "ground-plane",
    "faraday-cage",
    "off-centre-cavity",
    "lightning-rod",
    "corona-ring",
    "coaxial-cable",
    "dielectric-sphere",
    "random-charges",
    "charged-plates",
    "rod-and-charge",
    "gauss-law",
    "rutherford",
    "orbit",
    "dipole-3d",
    "ring",
    "salt-crystal",
    "memory-demo",
    "lesson-superposition",
    "lesson-gauss",
    "lesson-conductors",
    "lesson-images",
    "lesson-dielectrics",
];

pub fn preset(name: &str) -> Option<Preset> {
    PRESETS.iter().copied().find(|preset| preset.name == name)
}
