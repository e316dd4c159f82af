//! What the instruments read in a field.

use compute::analysis::{self, Effort, FluxFraction, GaussReading, Trajectory};
use compute::field::Field;
use compute::lines::Batch;
use compute::run::Cancel;
use compute::scene::SourceId;
use document::instruments::{Instruments, Ruler, TestParticle};
use document::plot::{self, Plot};
use glam::DVec3;

/// Of each kind of instrument, only so many are read.
const MAX_READ: usize = 100;
/// Steps along a ruler in its plot.
const PLOT_STEPS: usize = 240;

/// In the order of the document's instruments.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    pub surfaces: Vec<GaussReading>,
    pub followed: Option<SourceReading>,
    pub trajectories: Vec<ParticleReading>,
    /// Of the whole flight, in seconds.
    pub duration: f64,
    pub rulers: Vec<Plot>,
}

/// Where one test particle goes.
#[derive(Clone, Debug)]
pub struct ParticleReading {
    pub trajectory: Trajectory,
    /// The field line through the launch point.
    pub field_line: Vec<DVec3>,
}

/// What one charge or shape does among the others.
#[derive(Clone, Debug)]
pub struct SourceReading {
    pub source: SourceId,
    pub fractions: Vec<FluxFraction>,
    pub force: Option<DVec3>,
    pub energy: Option<f64>,
}

impl Readings {
    /// A preview leaves out the followed source, which is slow to read among many.
    pub fn measure(instruments: &Instruments, field: &Field, effort: Effort) -> Self {
        let (paths, duration) = instruments.flights(field, effort);
        let with_line = |(trajectory, test): (_, &TestParticle)| ParticleReading {
            trajectory,
            field_line: analysis::line_through(field, test.particle.at, effort),
        };
        let trajectories = paths.into_iter().zip(&instruments.particles).map(with_line).collect();
        let surfaces =
            instruments.surfaces.iter().take(MAX_READ).filter(|_| field.grid_field().is_none());
        let along = |ruler: &Ruler| plot::along_ruler(field, ruler, PLOT_STEPS);
        Self {
            surfaces: surfaces.map(|surface| analysis::gauss(field, &surface.0)).collect(),
            followed: instruments.follow.source(field.scene()).and_then(|source| match effort {
                Effort::Preview => None,
                Effort::Full(cancel) => SourceReading::measure(field, source, cancel),
            }),
            trajectories,
            duration,
            rulers: instruments.rulers.iter().take(MAX_READ).map(along).collect(),
        }
    }
}

impl SourceReading {
    /// None if it is cancelled, or if the field is on a grid, where Coulomb's law gives no force.
    pub fn measure(field: &Field, source: SourceId, cancel: &Cancel) -> Option<Self> {
        if field.grid_field().is_some() {
            return None;
        }
        let reading = Self {
            source,
            fractions: analysis::flux_fractions(field, source, cancel),
            force: analysis::force_on(field, source),
            energy: analysis::energy(field, cancel),
        };
        (!cancel.is_cancelled()).then_some(reading)
    }
}

/// The lines of a picture, or the first of them.
#[derive(Clone, Copy)]
pub struct DrawnLines<'a> {
    pub batches: &'a [Batch],
    pub is_complete: bool,
}
