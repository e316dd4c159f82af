//! A potential that another program found, on a grid.

use std::hash::{DefaultHasher, Hasher};

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Extent, Solvent};

/// The most nodes in a [`PotentialGrid`]: 512 along each side.
pub const MAX_POTENTIAL_NODES: usize = 1 << 27;
/// A cubic needs so many along each axis.
const MIN_NODES: usize = 4;
/// Within this, the squares of gradients stay inside f32's range.
const MAX_VALUE: f32 = 1e15;

/// What the values of a [`PotentialGrid`] are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PotentialUnit {
    /// kT/e, at the scene's temperature.
    #[serde(rename = "kT/e")]
    Thermal,
    /// The atomic unit.
    #[serde(rename = "hartree/e")]
    Hartree,
    /// The volt.
    #[serde(rename = "V")]
    Volt,
}

impl PotentialUnit {
    /// How many volts it is.
    pub fn volts(self, solvent: &Solvent) -> f64 {
        match self {
            Self::Thermal => solvent.thermal_voltage(),
            // CODATA 2022.
            Self::Hartree => 27.211_386_245_981,
            Self::Volt => 1.0,
        }
    }
}

/// Evenly spaced nodes, in scene coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// The lowest node.
    pub origin: DVec3,
    /// From one node to the next along each axis.
    pub steps: DVec3,
    /// The nodes along each axis.
    pub counts: [usize; 3],
}

impl Lattice {
    /// The node with these indices.
    pub fn node(&self, indices: [usize; 3]) -> DVec3 {
        self.origin + DVec3::from(indices.map(|index| index as f64)) * self.steps
    }

    /// How many nodes there are.
    pub fn nodes(&self) -> usize {
        self.counts.into_iter().fold(1, usize::saturating_mul)
    }

    /// The box round the nodes.
    pub fn extent(&self) -> Extent {
        Extent { min: self.origin, max: self.node(self.counts.map(|count| count - 1)) }
    }

    /// Checks that it can hold a potential.
    pub fn validate(&self) -> Result<(), PotentialError> {
        if self.counts.iter().any(|count| *count < MIN_NODES) {
            return Err(PotentialError::TooFewNodes(self.counts));
        }
        if self.nodes() > MAX_POTENTIAL_NODES {
            return Err(PotentialError::TooManyNodes);
        }
        let steps = self.steps.to_array();
        let is_resolved = (self.origin.abs() / self.steps).cmplt(DVec3::splat(1e9)).all()
            && self.steps.max_element() < 1e3 * self.steps.min_element();
        let is_sound = is_resolved && steps.iter().all(|step| *step > 0.0 && step.is_normal());
        if is_sound { Ok(()) } else { Err(PotentialError::BadSteps) }
    }
}

/// Why some values are no [`PotentialGrid`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PotentialError {
    /// These are its nodes along each axis.
    #[error("the grid has {} by {} by {} nodes, and needs at least {MIN_NODES} along each axis", .0[0], .0[1], .0[2])]
    TooFewNodes([usize; 3]),
    /// There are more than [`MAX_POTENTIAL_NODES`].
    #[error("the grid has more than the limit of {MAX_POTENTIAL_NODES} nodes")]
    TooManyNodes,
    /// The nodes can't be told apart, or are not in order.
    #[error(
        "the grid's steps must be above zero, within 1000 times each other, and over 1e-9 of its distance from the origin"
    )]
    BadSteps,
    /// The values are not one for each node.
    #[error("the grid has {nodes} nodes, but {values} values")]
    ValueCount {
        /// How many nodes there are.
        nodes: usize,
        /// How many values there are.
        values: usize,
    },
    /// A value is NaN or too large.
    #[error("a value of the grid is not a number from -1e15 to 1e15")]
    BadValue,
}

/// The potential at every node of a lattice. It takes the place of the field of a scene's charges.
#[derive(Clone)]
pub struct PotentialGrid {
    name: String,
    lattice: Lattice,
    unit: PotentialUnit,
    values: Vec<f32>,
    /// Stands for the values in comparisons, which a window makes on every frame.
    digest: u64,
}

impl PotentialGrid {
    /// In `values`, x runs fastest. `name` says where they are from.
    pub fn new(
        name: &str,
        lattice: Lattice,
        unit: PotentialUnit,
        values: Vec<f32>,
    ) -> Result<Self, PotentialError> {
        lattice.validate()?;
        if values.len() != lattice.nodes() {
            return Err(PotentialError::ValueCount {
                nodes: lattice.nodes(),
                values: values.len(),
            });
        }
        if !values.iter().all(|value| value.abs() <= MAX_VALUE) {
            return Err(PotentialError::BadValue);
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(bytemuck::cast_slice(&values));
        Ok(Self { name: name.into(), lattice, unit, values, digest: hasher.finish() })
    }

    /// Where it is from, such as a file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its nodes.
    pub fn lattice(&self) -> Lattice {
        self.lattice
    }

    /// What its values are in.
    pub fn unit(&self) -> PotentialUnit {
        self.unit
    }

    /// One for each node, with x running fastest.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

impl PartialEq for PotentialGrid {
    fn eq(&self, other: &Self) -> bool {
        (self.digest, self.lattice, self.unit, &self.name)
            == (other.digest, other.lattice, other.unit, &other.name)
    }
}

impl std::fmt::Debug for PotentialGrid {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct(&self.name).field("lattice", &self.lattice).finish_non_exhaustive()
    }
}
