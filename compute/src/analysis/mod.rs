//! What can be measured in a field besides its lines. Points are in scene coordinates, and fields,
//! potentials and fluxes are SI.

mod charge_of_runs;
mod contours;
mod dipole;
mod effort;
mod energy;
mod field_line;
mod forces;
mod gauss;
mod grid;
mod images;
mod interaction;
mod isosurface;
mod map_sampler;
mod nulls;
mod outline_charge;
mod peak;
mod probe;
mod profile;
mod solver_comparison;
mod surface_charge;
mod trajectory;

pub use charge_of_runs::WholeSurfaces;
pub use contours::{Contour, equipotential_through, equipotentials};
pub use dipole::dipole_moment;
pub use effort::Effort;
pub use energy::{energy, energy_estimate};
pub use field_line::line_through;
pub use forces::{Load, force_estimate, forces};
pub use gauss::enclosure::{Crossing, Enclosure};
pub use gauss::{GaussReading, gauss};
pub use grid::{Grid, Plane};
pub use images::{Images, MAX_CHARGES_FOR_IMAGES, NoImages, Region, image_charges};
pub use interaction::{
    FluxFraction, MAX_CHARGES_FOR_ENERGY, field_contributions, flux_fractions, force_on,
};
pub use isosurface::{Isosurface, IsosurfaceFinder, surface_levels};
pub use map_sampler::MapSampler;
pub use nulls::{MAX_SOURCES_SEARCHED, MAX_SOURCES_WITH_SEPARATRICES, Null, nulls, separatrices};
pub use outline_charge::{ChargedFacet, outline_charge};
pub use peak::Peak;
pub use probe::{Probe, probe};
pub use profile::{ProfileSample, profile};
pub use solver_comparison::{ResidualRecord, SolverComparison, SolverProgress};
pub use surface_charge::{SurfaceCharge, surface_charge};
pub use trajectory::{Energy, Particle, State, Trajectory};
