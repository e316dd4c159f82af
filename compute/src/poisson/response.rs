//! What the bodies add to the field, once it is solved.

use std::sync::Arc;

use glam::DVec3;
use kernels::bodies::{PROXIES_FROM, TABLE_UNTIL};

use super::domain::Domain;
use super::estimate::Estimate;
use super::fit::fitted;
use super::gridded::Gridded;
use super::refinement::Convergence;
use super::response_sample::ResponseSample;
use crate::sample::{Accuracy, Sample};
use crate::scene::Scene;

/// Between these distances from a surface, in grid steps, sums take over from local fits.
const SUMMED: (f64, f64) = (6.0, 8.0);

/// One conductor's solved state, in volts and the scene's unit of charge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SolvedConductor {
    pub potential: f64,
    pub charge: f64,
    /// The positive charge on it, and the size of the negative.
    pub by_sign: [f64; 2],
    /// Whether its charge was given, and not its potential.
    pub is_floating: bool,
}

impl SolvedConductor {
    /// The charge of both signs together.
    fn gross(&self) -> f64 {
        self.by_sign[0] + self.by_sign[1]
    }
}

/// One conductor's solved state. Whichever value the scene gave has no error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConductorReading {
    /// In volts.
    pub potential: Estimate,
    /// The net charge, in the scene's unit of charge.
    pub charge: Estimate,
}

/// The solved response of a scene's bodies to its sources.
#[derive(Debug)]
pub struct Response {
    pub(crate) domain: Arc<Domain>,
    pub(crate) gridded: Option<Gridded>,
    pub(crate) conductors: Vec<SolvedConductor>,

    /// The potential that the grid's zero stands for.
    pub(crate) datum: f64,
    pub(crate) convergence: Convergence,
    /// The memory that the solve was allowed, and what its arrays took at their peak.
    pub(crate) planned_bytes: u64,
    pub(crate) peak_bytes: u64,
    /// The answer on a grid half as fine, which errors are estimated from.
    pub(crate) coarser: Option<Arc<Response>>,
}

impl Response {
    /// How the solve on the finest grid ended.
    pub fn convergence(&self) -> Convergence {
        self.convergence
    }

    /// The nodes along each axis of the grid. A lone ground plane needs no grid.
    pub fn grid_size(&self) -> Option<[usize; 3]> {
        self.gridded.as_ref().map(|gridded| gridded.solution.grid.size().0)
    }

    /// Whether this is a first answer on a coarse grid, with no estimate of its error.
    pub fn is_preview(&self) -> bool {
        self.gridded.is_some() && self.coarser.is_none()
    }

    pub(crate) fn coarsest(&self) -> &Self {
        self.coarser.as_deref().unwrap_or(self)
    }

    /// The most charge of one sign on any body.
    pub(crate) fn largest_charge(&self, scene: &Scene) -> f64 {
        let of_space_charges = scene.bodies.space_charges.iter().map(|body| body.charge.abs());
        let of_conductors = self.conductors.iter().flat_map(|solved| solved.by_sign);
        of_conductors.chain(of_space_charges).fold(0.0, f64::max)
    }

    /// A figure that `of` reads from a response, with its error. `scale` is its natural size.
    pub(crate) fn estimate(&self, scale: f64, of: impl Fn(&Self) -> f64) -> Estimate {
        if self.gridded.is_none() {
            return Estimate::exact(of(self));
        }
        Estimate::from_grids(of(self), self.coarser.as_deref().map(&of), scale, &self.domain)
    }

    /// Every conductor's potential and charge, in the scene's order. A ground plane's charge is
    /// what the other charges induce on it.
    pub fn conductors(&self) -> Vec<ConductorReading> {
        let reading = |(k, solved): (usize, &SolvedConductor)| {
            let [mut potential, mut charge] =
                [solved.potential, solved.charge].map(Estimate::exact);
            if solved.is_floating {
                potential = self.estimate_potential(|it| it.conductors[k].potential);
            } else {
                charge = self.estimate(solved.gross(), |it| it.conductors[k].charge);
            }
            ConductorReading { potential, charge }
        };
        self.conductors.iter().enumerate().map(reading).collect()
    }

    /// The largest likely error in any conductor's charge, as a fraction of the largest charge on
    /// one, with both signs counted. It is infinite for a preview.
    pub fn relative_charge_error(&self) -> f64 {
        let gross = |it: &Self, k: usize| it.conductors[k].gross();
        let finite =
            || (0..self.conductors.len()).filter(|&k| !self.domain.conductors[k].is_plane());
        let largest = finite().map(|k| gross(self, k)).fold(f64::MIN_POSITIVE, f64::max);
        finite().map(|k| self.estimate(0.0, |it| gross(it, k)).error / largest).fold(0.0, f64::max)
    }

    /// The energy in joules, or in `2d` joules a metre, that dielectrics add to that of point
    /// charges in an unbounded medium like the one around them: a molecule's solvation energy. It
    /// is `None` if anything else makes a field, or the charges lie in different media.
    pub fn reaction_energy(&self, scene: &Scene) -> Option<Estimate> {
        let domain = &*self.domain;
        let is_alone = scene.shapes.is_empty()
            && scene.background_field == DVec3::ZERO
            && domain.conductors.is_empty()
            && domain.space_charges.is_empty();
        let regions = (0..domain.regions()).filter(|&region| domain.weight(region) > 0.0).count();
        let energy = |it: &Self| {
            let each = scene.charges.iter().map(|charge| {
                charge.q * (it.interpolated(domain.local(charge.at), true).potential + it.datum)
            });
            each.sum::<f64>() * scene.units.charge.coulombs() / 2.0
        };
        (is_alone && regions == 1).then(|| self.estimate(energy(self).abs(), energy))
    }

    /// The index of the conductor whose metal contains a point in scene coordinates.
    pub fn metal_at(&self, at: DVec3) -> Option<usize> {
        let at = self.domain.local(at);
        self.domain.conductors.iter().position(|solid| solid.contains(at))
    }

    /// The potential of a point that is in metal, or that metal shields wholly.
    fn metal_potential(&self, at: DVec3) -> Option<f64> {
        let shield = || {
            let walls = Some(&self.gridded.as_ref()?.walls)
                .filter(|walls| walls.iter().any(Option::is_some))?;
            walls[self.domain.region_at(self.domain.local(at))]?.material.conductor()
        };
        self.metal_at(at).or_else(shield).map(|conductor| self.conductors[conductor].potential)
    }

    /// As [`Self::estimate`] for a potential, which may be near zero among larger ones.
    pub(crate) fn estimate_potential(&self, of: impl Fn(&Self) -> f64) -> Estimate {
        let others = self.gridded.as_ref().map_or(0.0, |gridded| 0.1 * gridded.volts);
        self.estimate((of(self) - self.datum).abs().max(others), of)
    }

    /// The permittivity at a point in scene coordinates, relative to the medium's.
    pub fn permittivity_at(&self, at: DVec3) -> f64 {
        self.domain.permittivity(self.domain.region_at(self.domain.local(at)))
    }

    /// The whole field and potential at a point in scene coordinates. `sources` gives those of the
    /// charges, shapes and background alone: it is asked at that point, and at its mirror image in
    /// a ground plane.
    pub(crate) fn total(
        &self,
        at: DVec3,
        accuracy: Accuracy,
        sources: impl Fn(DVec3) -> Option<Sample>,
    ) -> Option<Sample> {
        self.total_of(at, accuracy, || self.domain.with_images(at, sources))
    }

    /// The same, where `sources` gives the sources' part at the point with that of their images.
    pub(crate) fn total_of(
        &self,
        at: DVec3,
        accuracy: Accuracy,
        sources: impl FnOnce() -> Option<Sample>,
    ) -> Option<Sample> {
        if let Some(potential) = self.metal_potential(at) {
            return Some(Sample { field: DVec3::ZERO, potential });
        }
        let local = self.domain.local(at);
        let sample = if accuracy == Accuracy::Exact {
            self.exact(local)
        } else {
            self.interpolated(local, true)
        };
        let own = if sample.weight == 0.0 { Sample::default() } else { sources()? };
        let field = own.field * sample.weight + self.field_in_scene(sample.field);
        let is_mirror_plane = self.domain.is_mirrored && at.z == 0.0;
        let potential = own.potential * sample.weight + sample.potential + self.datum;
        Some(Sample { field: if is_mirror_plane { field.with_z(0.0) } else { field }, potential })
    }

    /// Joins what the sources give at a point to what they give at its mirror image.
    pub(crate) fn with_images(
        &self,
        at: DVec3,
        own: Option<Sample>,
        mirrored: Option<Sample>,
    ) -> Option<Sample> {
        let is_first = std::cell::Cell::new(true);
        self.domain.with_images(at, |_| if is_first.replace(false) { own } else { mirrored })
    }

    /// A local field in V/m along the scene's axes.
    pub(crate) fn field_in_scene(&self, field: DVec3) -> DVec3 {
        self.domain.pose.scene_from_local * field / (self.domain.pose.scale * self.domain.metres)
    }

    /// From the table near the bodies and the proxy charges far off, in local units.
    pub(crate) fn interpolated(&self, at: DVec3, with_potential: bool) -> ResponseSample {
        let domain = &*self.domain;
        let exterior = |sample| ResponseSample { weight: domain.weight(0), ..sample };
        let Some(gridded) = &self.gridded else { return exterior(ResponseSample::default()) };
        let beyond = (domain.extent.min - at).max(at - domain.extent.max).max_element();
        ResponseSample::blend(
            (beyond - f64::from(PROXIES_FROM)) / f64::from(TABLE_UNTIL - PROXIES_FROM),
            || gridded.table.read(at, domain.zone(domain.region_at(at), at)),
            || exterior(gridded.proxies.read(domain, at, with_potential)),
        )
    }

    /// From a local fit near a surface and the equivalent charges elsewhere, in local units.
    fn exact(&self, at: DVec3) -> ResponseSample {
        let (domain, Some(gridded)) = (&*self.domain, &self.gridded) else {
            return self.interpolated(at, true);
        };
        let in_steps = |solid: &crate::scene::geometry::PlacedSolid, is_filled: bool| {
            let nearest = solid.nearest(at);
            let distance = if is_filled { nearest.distance } else { nearest.distance.abs() };
            distance / gridded.solution.grid.spacing_at(at - nearest.normal * nearest.distance)
        };
        let clearances = domain.surfaces().map(|solid| in_steps(solid, false));
        let clearance = clearances
            .chain(domain.space_charges.iter().map(|solid| in_steps(solid, true)))
            .fold(f64::INFINITY, f64::min);
        let region = domain.region_at(at);
        ResponseSample::blend(
            (clearance - SUMMED.0) / (SUMMED.1 - SUMMED.0),
            || fitted(&gridded.solution, domain, at).unwrap_or_else(|| self.interpolated(at, true)),
            || ResponseSample {
                weight: domain.weight(region),
                ..gridded.layers[region].read(domain, at, true)
            },
        )
    }
}
