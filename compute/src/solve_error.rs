//! The errors of a solve.

use crate::device::DeviceError;
use crate::scene::SourceId;

pub(crate) type Result<T = ()> = std::result::Result<T, SolveError>;

/// Why a scene's bodies could not be solved. Indices count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// Two conductors at different potentials touch.
    #[error(
        "conductors {} and {} touch, but are held at {} V and {} V; move them apart or give them one potential",
        conductors[0] + 1, conductors[1] + 1, volts[0], volts[1]
    )]
    Shorted {
        /// Their indices among the scene's conductors.
        conductors: [usize; 2],
        /// Their potentials, in volts.
        volts: [f64; 2],
    },
    /// A floating conductor touches another conductor.
    #[error(
        "conductors {} and {} touch, so neither is isolated with a charge of its own; move them apart or give them one potential",
        conductors[0] + 1, conductors[1] + 1
    )]
    NotIsolated {
        /// Their indices among the scene's conductors.
        conductors: [usize; 2],
    },
    /// The capacitance matrix was asked for, but two conductors touch.
    #[error(
        "conductors {} and {} touch, so the capacitance between them has no finite value; move them apart",
        conductors[0] + 1, conductors[1] + 1
    )]
    NoCapacitance {
        /// Their indices among the scene's conductors.
        conductors: [usize; 2],
    },
    /// A point charge lies in or on metal.
    #[error(
        "charge {} is buried in the metal of conductor {}; move it out, or make the conductor hollow",
        charge + 1, conductor + 1
    )]
    BuriedCharge {
        /// Its index among the scene's charges.
        charge: usize,
        /// The index of the conductor.
        conductor: usize,
    },
    /// A charged shape intersects metal.
    #[error("shape {} runs into the metal of conductor {}; move them apart", shape + 1, conductor + 1)]
    BuriedShape {
        /// Its index among the scene's shapes.
        shape: usize,
        /// The index of the conductor.
        conductor: usize,
    },
    /// A point charge lies on a dielectric's surface, where its field is undefined.
    #[error("charge {} lies exactly on a dielectric's surface; move it to one side", charge + 1)]
    ChargeOnSurface {
        /// Its index among the scene's charges.
        charge: usize,
    },
    /// A body lies wholly under the ground plane.
    #[error("{0} is wholly under the ground plane; move it above")]
    UnderPlane(SourceId),
    /// The background field has a component along the ground plane.
    #[error(
        "the background field runs along the ground plane, which would short it; point it at right angles to the plane"
    )]
    FieldAlongPlane,
    /// A charged shape lies partly in one permittivity and partly in another, or along their interface.
    #[error(
        "shape {} crosses or lies on a dielectric's surface; move it to one side, or make it two shapes that meet there",
        shape + 1
    )]
    ShapeAcrossSurface {
        /// Its index among the scene's shapes.
        shape: usize,
    },
    /// A body is too small for single precision to trace lines to it.
    #[error("{0} is under 1e-5 of the size of the scene; enlarge it, or bring far objects closer")]
    TooSmall(SourceId),
    /// The bodies' surfaces could not be cut into panels, for the reason given.
    #[error("{0}")]
    Surface(String),
    /// The surfaces have too many faces.
    #[error(
        "the bodies have {panels} faces, and the limit is {limit}; use coarser meshes or fewer bodies"
    )]
    TooManyPanels {
        /// How many they have.
        panels: usize,
        /// The most that can be solved.
        limit: usize,
    },
    /// The residual did not reach the tolerance.
    #[error(
        "the solve for the bodies did not converge: in {iterations} iterations the residual fell only to {residual:.1e}; widen the narrowest gap, or bring the permittivities closer"
    )]
    NotConverged {
        /// The iterations that were run.
        iterations: usize,
        /// The smallest relative residual that was reached.
        residual: f64,
    },
    /// The GPU could not be used, for the reason given.
    #[error("the solve failed on the GPU: {0}")]
    Device(String),
    /// The caller cancelled the solve.
    #[error("the solve was cancelled")]
    Cancelled,
}

impl From<DeviceError> for SolveError {
    fn from(error: DeviceError) -> Self {
        Self::Device(error.to_string())
    }
}
