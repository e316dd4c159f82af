//! What is given: the domain, the fixed charges and the conductors' potentials.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::checks;
use super::domain::{Domain, Sources};
use super::grading::Edges;
use super::panel::{Panel, SurfaceNode};
use super::piece::{GradedPatch, Piece};
use super::space_charge::{self, ChargedVolume, Face};
use crate::sample::Sample;
use crate::scene::SourceId;
use crate::scene::boundary::{Material, Patch, boundary};
use crate::solve_error::{Result, SolveError};

/// To which fields are integrated for numbers that people read.
pub(crate) const EXACT_DIGITS: f64 = 9.0;

/// From this many panels on, a solve can afford only low orders.
pub(super) const MANY_PANELS: usize = 1500;

/// One set of potentials for the conductors: above the datum, and zero for an isolated one.
#[derive(Debug)]
pub(super) struct Load {
    pub potentials: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct Problem {
    pub domain: Arc<Domain>,
    pub sources: Arc<dyn Sources>,
    pub space_charges: Vec<ChargedVolume>,
    /// Whether any patch faces a space with no field.
    pub has_shielding: bool,
    pub(super) loads: Vec<Load>,
    pub(super) is_for_capacitance: bool,
    /// The screened charge of the sources and space charges in each dielectric, and outside them all.
    pub(super) charge_in: Vec<f64>,
    pub(super) charge_in_medium: f64,
    /// Whether panels cover all of each dielectric's surface, and carry all of its charge.
    pub(super) is_enclosed: Vec<bool>,
}

impl Problem {
    /// With the coarsest pieces of its surfaces.
    pub(super) fn new(
        domain: Domain,
        sources: Arc<dyn Sources>,
        is_for_capacitance: bool,
    ) -> Result<(Self, Vec<Piece>)> {
        let scene = Arc::clone(&domain.scene);
        checks::check_above_ground(&domain)?;
        checks::check_sources_and_sizes(&domain)?;
        let surfaces = boundary(&scene).map_err(|error| SolveError::Surface(error.to_string()))?;
        checks::check_contacts(&domain, &surfaces.contacts, is_for_capacitance)?;

        let has_uniform_charge = domain.field_of_half_space() != DVec3::ZERO;
        let mut is_enclosed = vec![!has_uniform_charge; scene.bodies.dielectrics.len()];
        let half_space = scene.bodies.half_space().inspect(|&index| is_enclosed[index] = false);
        let half_space = half_space.map(|index| SourceId::Dielectric(index as u32));
        let mut is_charged = |patch: &Patch| {
            let is_charged = matches!(patch.body, SourceId::Conductor(_))
                || domain.permittivity(patch.front) != domain.permittivity(patch.back)
                || (has_uniform_charge && Some(patch.body) == half_space);
            for material in [patch.front, patch.back] {
                if let Material::Dielectric(index) = material {
                    is_enclosed[index as usize] &= is_charged || patch.front == patch.back;
                }
            }
            is_charged
        };
        let patches: Vec<Patch> =
            surfaces.interfaces.into_iter().filter(|it| is_charged(it)).collect();
        let edges = if patches.len() < MANY_PANELS { Edges::Graded } else { Edges::Weighted };
        let pieces = |patch| GradedPatch::pieces(patch, &scene, domain.frame, edges);
        let pieces = patches.into_par_iter().with_min_len(4).flat_map_iter(pieces).collect();

        let mut problem = Self {
            space_charges: space_charge::volumes(&domain, surfaces.space_charges)?,
            loads: loads(&domain, is_for_capacitance),
            domain: Arc::new(domain),
            sources,
            has_shielding: false,
            is_for_capacitance,
            charge_in: vec![0.0; is_enclosed.len()],
            charge_in_medium: 0.0,
            is_enclosed,
        };
        problem.count_fixed_charges();
        Ok((problem, pieces))
    }

    fn count_fixed_charges(&mut self) {
        let (domain, screened) = (&*self.domain, self.sources.scene());
        let material =
            |at| if self.charge_in.is_empty() { Material::Medium } else { domain.material_at(at) };
        let points = screened.charges.iter().map(|it| (material(it.at), it.q));
        let shapes = screened.shapes.iter().map(|it| (domain.material_of(it), it.q));
        let volumes =
            self.faces().map(|it| (it.piece.panel().back, it.volume() * it.screened_density));
        let (mut charge_in, mut in_medium) = (self.charge_in.clone(), 0.0);
        for (material, charge) in points.chain(shapes).chain(volumes) {
            match material {
                Material::Dielectric(index) => charge_in[index as usize] += charge,
                _ => in_medium += charge,
            }
        }
        (self.charge_in, self.charge_in_medium) = (charge_in, in_medium);
    }

    /// Those of every space charge.
    pub fn faces(&self) -> impl Iterator<Item = &Face> {
        self.space_charges.iter().flat_map(|volume| &volume.faces)
    }

    /// A field in the solver's units at a local point, with that of its image in any ground plane.
    pub fn with_image(&self, at: DVec3, direct: impl Fn(DVec3) -> Sample) -> Sample {
        let Some(ground) = self.domain.local_ground() else { return direct(at) };
        let image = direct(ground.mirrored(at));
        direct(at) + Sample { field: image.field.reflect(ground.normal), ..image } * -1.0
    }

    /// The space charges' own field, with no image.
    pub fn of_space_charges(&self, at: DVec3, digits: f64) -> Sample {
        self.faces().fold(Sample::default(), |sum, face| sum + face.sample(at, digits))
    }

    /// [`Domain::incident`] at a local point, in the solver's units. It is zero on a charge.
    pub fn of_sources(&self, at: DVec3) -> Sample {
        let (domain, at) = (&*self.domain, self.domain.in_scene(at));
        let whole =
            domain.incident(at, self.sources.sample(at), |image| Some(self.sources.sample(image)));
        domain.in_solver_units(whole.and_then(Sample::finite).unwrap_or_default())
    }

    /// The field of everything but the panels at a node, as the mean of its two sides, and
    /// [`Self::uniform_density`] there.
    pub fn incident_on(&self, panel: &Panel, node: &SurfaceNode) -> (Sample, f64) {
        let in_space = self.with_image(node.at, |at| self.of_space_charges(at, EXACT_DIGITS));
        let (mut sample, density) =
            (self.of_sources(node.at) + in_space, self.uniform_density(panel));
        if let Some(plane) = self.domain.half_space.filter(|_| density != 0.0) {
            let half = self.domain.field_of_half_space() / self.domain.volts_per_metre / 2.0;
            sample.field +=
                if plane.height(self.domain.in_scene(node.at)) < 0.0 { -half } else { half };
        }
        (sample, density)
    }

    /// The uniform charge that a background field binds on a half-space, if the panel lies in its
    /// surface. The panels carry only the rest.
    pub fn uniform_density(&self, panel: &Panel) -> f64 {
        let (domain, Some(plane)) = (&*self.domain, self.domain.half_space) else { return 0.0 };
        let height = |at| plane.height(domain.in_scene(at)).abs() / domain.frame.scale;
        let lies_in_it =
            panel.nodes([2, 2]).all(|node| height(node.at) < 1e-7 * (1.0 + panel.radius));
        let jump = -domain.field_of_half_space().dot(plane.normal) / domain.volts_per_metre;
        if lies_in_it { jump / domain.solid_angle() } else { 0.0 }
    }
}

/// The scene's own potentials, or one unit on each conductor in turn. Where nothing escapes to
/// infinity one conductor is left out, since the rest give its column.
fn loads(domain: &Domain, is_for_capacitance: bool) -> Vec<Load> {
    let conductors = 0..domain.conductors.len();
    let load =
        |of: &dyn Fn(usize) -> f64| Load { potentials: conductors.clone().map(of).collect() };
    if !is_for_capacitance {
        let above_datum = |volts: f64| (volts - domain.datum()) / domain.volts;
        return vec![load(&|index| domain.fixed_potential(index).map_or(0.0, above_datum))];
    }
    let driven = conductors.clone().filter(|&index| Some(index) != domain.reference());
    driven.map(|driven| load(&|index| f64::from(index == driven))).collect()
}
