//! What the instruments read in a field.

use compute::analysis::{self, Flight, GaussReading, Particle, Station};
use compute::field::Field;
use compute::lines::End;
use glam::DVec3;

use crate::document::instruments::{Instruments, Ruler};
use crate::view::format::round_step;

/// Steps along a ruler in its plot.
const PLOT_STEPS: usize = 240;
/// A flight with no set length lasts up to so many of its slowest particle's crossings.
const CROSSINGS: f64 = 8.0;

/// In the order of the document's instruments.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    pub surfaces: Vec<GaussReading>,
    pub followed: Option<SourceReading>,
    pub flights: Vec<Flown>,
    /// Of the whole flight, in seconds.
    pub duration: f64,
    pub profiles: Vec<Vec<Station>>,
}

#[derive(Clone, Debug)]
pub struct Flown {
    pub flight: Flight,
    /// The field line through the launch point.
    pub field_line: Vec<DVec3>,
}

/// What one charge or shape does among the others.
#[derive(Clone, Debug)]
pub struct SourceReading {
    pub source: usize,
    pub shares: Vec<(End, f64)>,
    pub force: Option<DVec3>,
    pub energy: Option<f64>,
}

impl Readings {
    pub fn take(instruments: &Instruments, field: &Field) -> Self {
        let particles = || instruments.particles.iter().map(|test| &test.particle);
        let crossing =
            particles().filter_map(|particle| particle.crossing_time(field)).reduce(f64::max);
        let natural = crossing.map_or(1.0, |seconds| round_step(CROSSINGS * seconds));
        let duration = instruments.flight.duration.unwrap_or(natural);
        let fly = |particle: &Particle| Flown {
            flight: particle.fly(field, duration),
            field_line: analysis::line_through(field, particle.at),
        };
        let along = |ruler: &Ruler| analysis::profile(field, ruler.from, ruler.to, PLOT_STEPS);
        Self {
            surfaces: instruments
                .surfaces
                .iter()
                .map(|surface| analysis::gauss(field, &surface.0))
                .collect(),
            followed: instruments
                .follow
                .source(field.scene())
                .map(|source| SourceReading::take(field, source)),
            flights: particles().map(fly).collect(),
            duration,
            profiles: instruments.rulers.iter().map(along).collect(),
        }
    }
}

impl SourceReading {
    pub fn take(field: &Field, source: usize) -> Self {
        Self {
            source,
            shares: analysis::flux_shares(field, source),
            force: analysis::force_on(field, source),
            energy: analysis::energy(field),
        }
    }
}
