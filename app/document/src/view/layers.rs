//! Which layers a picture shows.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::colours::Colours;
use super::levels::Levels;
use super::style::size_factor;

/// A scene file's `[layers]` table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layers {
    pub lines: bool,
    pub arrowheads: bool,
    pub line_colour: LineColour,
    pub map: Map,
    pub equipotentials: bool,
    pub equipotential_labels: bool,
    /// In the `3d` model.
    pub equipotential_surfaces: bool,
    /// The potentials of surfaces and contours. Left empty, they are round numbers.
    pub levels: Levels,
    pub surface_colour: SurfaceColour,
    /// Whether equipotential surfaces are opaque.
    pub solid_surfaces: bool,
    pub arrow_grid: bool,
    /// Each charge's own arrow at a probe, beside their sum.
    pub probe_parts: bool,
    pub nulls: bool,
    pub separatrices: bool,
    pub charges: bool,
    /// The charge on conductors and dielectrics, as colour.
    pub surface_charge: bool,
    /// That of a molecule in water, or in a given potential.
    pub molecular_surface: bool,
    /// That of a small molecule.
    pub dipole_moment: bool,
    /// Image charges, where the method of images applies.
    pub images: bool,
    /// The strongest field on each conductor, at its place.
    pub peaks: bool,
    /// The labels that charges were given.
    pub labels: bool,
    /// Its value beside each charge that has no label.
    pub values: bool,
    pub grid: bool,
    pub scale_bar: bool,
    /// Warnings about what the picture does not mean.
    pub notes: bool,
    /// Colour bars, and the key to other marks.
    pub legends: bool,
    /// The instruments' readings.
    pub cards: bool,
    pub colours: Colours,
    /// Where maps, equipotentials and the arrow grid lie in the `3d` model.
    pub plane: Plane,
    /// What is taken away before that plane, in an orbit view.
    pub cut: Cut,
    /// The x, y and z axes through the origin, with their scales, in an orbit view.
    pub axes: bool,
    /// A factor on how far out lines and surfaces are drawn in an orbit view.
    #[serde(deserialize_with = "size_factor")]
    pub reach: f32,
}

impl Default for Layers {
    fn default() -> Self {
        Self {
            lines: true,
            arrowheads: true,
            line_colour: LineColour::Plain,
            map: Map::None,
            equipotentials: false,
            equipotential_labels: true,
            equipotential_surfaces: false,
            levels: Levels::default(),
            surface_colour: SurfaceColour::Potential,
            solid_surfaces: false,
            arrow_grid: false,
            probe_parts: false,
            nulls: false,
            separatrices: false,
            charges: true,
            surface_charge: true,
            molecular_surface: true,
            dipole_moment: true,
            images: false,
            peaks: false,
            labels: true,
            values: false,
            grid: false,
            scale_bar: false,
            notes: true,
            legends: true,
            cards: true,
            colours: Colours::default(),
            plane: Plane::default(),
            cut: Cut::None,
            axes: false,
            reach: 1.0,
        }
    }
}

impl Layers {
    /// Whether the map or the lines are coloured by the potential, and whether by the strength.
    pub fn coloured_by(&self) -> [bool; 2] {
        [(Map::Potential, LineColour::Potential), (Map::Strength, LineColour::Strength)]
            .map(|(map, lines)| self.map == map || (self.lines && self.line_colour == lines))
    }

    /// Whether any layer lies on the plane.
    pub fn uses_plane(&self) -> bool {
        self.map != Map::None || self.equipotentials || self.arrow_grid
    }
}

/// What field lines are coloured by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum LineColour {
    #[default]
    Plain,
    Strength,
    Potential,
    Source,
}

/// The quantity that is shown as a colour map behind the lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Map {
    #[default]
    None,
    Potential,
    Strength,
}

/// What equipotential surfaces are coloured by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum SurfaceColour {
    #[default]
    Potential,
    Strength,
}

/// What is taken away on the viewer's side, to show the inside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Cut {
    #[default]
    None,
    /// All that lies before the plane.
    Half,
    /// The quarter between the plane and a second one at right angles to it.
    Wedge,
}

/// A plane square to one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plane {
    pub normal: Axis,
    /// How far along its normal it lies from the middle of the scene.
    pub offset: f64,
    /// The same for the second face of a wedge.
    pub wedge_offset: f64,
}

impl Plane {
    /// The offset of the first face or the second.
    pub fn offset_mut(&mut self, face: usize) -> &mut f64 {
        if face == 0 { &mut self.offset } else { &mut self.wedge_offset }
    }

    /// The second face of a wedge. The two meet along x, z or y, for a first normal of z, y or x.
    pub fn second_face(self) -> Self {
        let normal = match self.normal {
            Axis::Z => Axis::Y,
            Axis::Y => Axis::X,
            Axis::X => Axis::Z,
        };
        Self { normal, offset: self.wedge_offset, wedge_offset: 0.0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axis {
    X,
    Y,
    #[default]
    Z,
}

impl Axis {
    /// Two unit vectors across this axis, then the axis itself, in right-handed order.
    pub fn basis(self) -> [DVec3; 3] {
        match self {
            Self::X => [DVec3::NEG_Z, DVec3::Y, DVec3::X],
            Self::Y => [DVec3::X, DVec3::NEG_Z, DVec3::Y],
            Self::Z => [DVec3::X, DVec3::Y, DVec3::Z],
        }
    }
}
