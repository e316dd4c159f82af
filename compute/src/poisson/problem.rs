//! One scene's solve, from its bodies to their [`Response`].

use std::sync::Arc;

use glam::DVec3;

use super::balance::{Balancer, Convergence};
use super::footprint::Footprint;
use super::gridded::Gridded;
use super::multigrid::Outcome;
use super::pages::Pages;
use super::residual::Residual;
use super::response::{Response, Solved};
use super::setting::{Setting, Surroundings};
use super::shear::{Shear, shears};
use super::shielding::still_shielded_regions;
use super::spacing::Spacing;
use super::state::State;
use super::system::System;
use super::workshop::Workshop;
use super::{SolveError, checks};
use crate::sample::Sample;
use crate::scene::{BodyId, BoundaryCondition, Scene};

/// About the nodes of a preview in the plane and in space, besides those that reach to infinity.
const PREVIEW_NODES: [f64; 2] = [16e3, 70e3];

/// The field of a scene's charges, shapes and background alone, or `None` on a charge.
pub(crate) type Bare<'a> = &'a (dyn Fn(DVec3) -> Option<Sample> + Sync);

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quality {
    /// How many times finer than the default the grid is.
    pub fineness: f64,
    /// The relative residual at which to stop.
    pub tolerance: f64,
}

impl Quality {
    pub const DEFAULT: Self = Self { fineness: 1.0, tolerance: 1e-6 };

    /// The first guess for this one, and the yardstick for its error.
    pub fn coarser(self) -> Self {
        Self { fineness: self.fineness / 2.0, tolerance: self.tolerance * 10.0 }
    }
}

/// A scene whose bodies have been checked, ready to be solved on any of its grids.
pub(crate) struct Problem<'a> {
    pub scene: &'a Scene,
    pub setting: Arc<Setting>,
    bare: Bare<'a>,
    /// A lone ground plane needs no grid, since its images are exact.
    spacing: Option<Spacing>,
}

/// A problem on one grid.
pub(crate) struct Discrete {
    pub system: System,
    pub shears: Vec<Shear>,
    /// The charge of the clouds that is not lost in metal.
    cloud_charge: f64,
}

impl Discrete {
    pub fn balancer<'a>(
        &'a self,
        setting: &'a Setting,
        workshop: Workshop<'a>,
    ) -> Outcome<Balancer<'a>> {
        let (residual, ladder) = rayon::join(
            || Residual::new(&self.system, setting, &self.shears),
            || self.system.ladder(setting),
        );
        Ok(Balancer {
            system: &self.system,
            setting,
            shears: &self.shears,
            residual,
            stages: (workshop.load)(&ladder)?,
            is_cancelled: workshop.is_cancelled,
            cycles: 0,
            peak_bytes: 0,
        })
    }
}

impl<'a> Problem<'a> {
    pub fn new(scene: &'a Scene, bare: Bare<'a>) -> Outcome<Self> {
        let setting = Arc::new(Setting::new(scene));
        checks::check(scene, &setting)?;
        let spacing = (!setting.extent.is_empty()).then(|| Spacing::new(scene, &setting));
        Ok(Self { scene, setting, bare, spacing })
    }

    /// A solve that is quick enough to follow a drag, if a grid is needed at all.
    pub fn preview_quality(&self) -> Option<Quality> {
        let nodes = self.spacing.as_ref()?.grid(1.0).len() as f64;
        let share = PREVIEW_NODES[usize::from(!self.setting.is_flat)] / nodes;
        let fineness = share.powf((self.setting.dimensions() as f64).recip()).min(0.5);
        Some(Quality { fineness, tolerance: 2e-4 })
    }

    /// The most that a solve holds, found without doing any of it.
    pub fn footprint(&self, quality: Quality) -> Footprint {
        let Some(spacing) = &self.spacing else { return Footprint::default() };
        Footprint::new(&spacing.grid(quality.fineness), self.scene, &self.setting)
    }

    pub fn discretise(&self, fineness: f64, workshop: Workshop<'_>) -> Outcome<Option<Discrete>> {
        let Some(spacing) = &self.spacing else { return Ok(None) };
        let setting = &*self.setting;
        let sources = |at: DVec3| {
            let found = setting.with_images(setting.pose.scene(at), self.bare).unwrap_or_default();
            let field = setting.pose.scene_from_local.transpose_mul_vec3(found.field);
            Sample { field: field * setting.pose.scale * setting.metres, ..found }
        };
        let mut system = System::new(spacing.grid(fineness), setting, &sources);
        if let Some(id) = checks::unseen(self.scene, setting, &system) {
            return Err(SolveError::Unresolved(id));
        }
        workshop.go_on()?;
        let mut cloud_charge = 0.0;
        for (k, (hull, cloud)) in setting.space_charges.iter().zip(&self.scene.bodies.space_charges).enumerate() {
            let kept = system.load_cloud(hull, cloud.charge * setting.flux_per_charge);
            cloud_charge += cloud.charge * kept.ok_or(SolveError::Unresolved(BodyId::SpaceCharge(k)))?;
        }
        if setting.surroundings == Surroundings::Neutral {
            system.from_afar = setting.weight(0) * self.source_charge() * setting.flux_per_charge;
        }
        Ok(Some(Discrete { shears: shears(&system, setting, &sources), system, cloud_charge }))
    }

    fn source_charge(&self) -> f64 {
        let shapes = self.scene.shapes.iter().map(|shape| shape.q);
        self.scene.charges.iter().map(|charge| charge.q).chain(shapes).sum()
    }

    /// What is known of each conductor, as a potential against the datum or as a flux.
    pub fn held(&self) -> Vec<BoundaryCondition> {
        let local = |body: &crate::scene::Conductor| match body.held {
            BoundaryCondition::Fixed(volts) => BoundaryCondition::Fixed(volts - self.setting.datum),
            BoundaryCondition::Floating(charge) => BoundaryCondition::Floating(charge * self.setting.flux_per_charge),
        };
        self.scene.bodies.conductors.iter().map(local).collect()
    }

    /// Solves on one grid, starting from an earlier answer if it is of any use.
    pub fn solve(
        &self,
        quality: Quality,
        start: Option<&Response>,
        workshop: Workshop<'_>,
    ) -> Outcome<Response> {
        let setting = &*self.setting;
        let mut response = Response {
            setting: Arc::clone(&self.setting),
            gridded: None,
            conductors: vec![Solved::default(); setting.conductors.len()],
            is_isolated: self.held().iter().map(|held| matches!(held, BoundaryCondition::Floating(_))).collect(),
            datum: setting.datum,
            convergence: Convergence::default(),
            planned_bytes: self.footprint(quality).total(workshop.is_card),
            peak_bytes: 0,
            coarser: None,
        };
        let mut free_charge = self.source_charge();
        if let Some(discrete) = self.discretise(quality.fineness, workshop)? {
            let guess = start.and_then(|start| {
                start.gridded.as_ref()?.guess.onto(&start.setting, &discrete.system, setting)
            });
            let potential = guess.unwrap_or_else(|| Pages::zeros(discrete.system.grid.len()));
            let mut state =
                State { potential, volts: vec![0.0; setting.conductors.len()], with_sources: true };
            let mut balancer = discrete.balancer(setting, workshop)?;
            response.convergence = balancer.settle(&mut state, &self.held(), quality.tolerance)?;
            response.peak_bytes = balancer.peak_bytes as u64;
            drop(balancer);
            workshop.go_on()?;
            free_charge += discrete.cloud_charge;
            self.record(&mut response, discrete, state);
        }
        self.restore_given(&mut response, free_charge);
        Ok(response)
    }

    /// Solves from a coarser answer, and keeps that to judge the error by.
    pub fn refine(
        &self,
        quality: Quality,
        coarse: Arc<Response>,
        workshop: Workshop<'_>,
    ) -> Outcome<Response> {
        let fine = self.solve(quality, Some(&coarse), workshop)?;
        Ok(Response { coarser: Some(coarse), ..fine })
    }

    fn record(&self, response: &mut Response, discrete: Discrete, mut state: State) {
        let (setting, Discrete { system, shears, .. }) = (&*self.setting, discrete);
        let walls = still_shielded_regions(&system, setting, &mut state);
        for (k, flux) in state.outflows(&system) {
            response.conductors[k].parts[usize::from(flux < 0.0)] +=
                flux.abs() / setting.flux_per_charge;
        }
        let gridded = Gridded::new(system, setting, &shears, &state, walls);
        if setting.is_flat && setting.surroundings == Surroundings::Open {
            response.datum -= gridded.layers[0].base;
        }
        for (solved, volts) in response.conductors.iter_mut().zip(&state.volts) {
            (solved.potential, solved.charge) =
                (volts + response.datum, solved.parts[0] - solved.parts[1]);
        }
        response.gridded = Some(gridded);
    }

    /// Puts back exactly what the scene gave, and gives the plane the charge that balances the rest.
    fn restore_given(&self, response: &mut Response, free_charge: f64) {
        for (solved, body) in response.conductors.iter_mut().zip(&self.scene.bodies.conductors) {
            match body.held {
                BoundaryCondition::Fixed(volts) => solved.potential = volts,
                BoundaryCondition::Floating(charge) => solved.charge = charge,
            }
        }
        if let Surroundings::Plane(plane) = self.setting.surroundings {
            response.conductors[plane].charge = 0.0;
            let charge =
                -free_charge - response.conductors.iter().map(|solved| solved.charge).sum::<f64>();
            response.conductors[plane].charge = charge;
            response.conductors[plane].parts = [charge.max(0.0), (-charge).max(0.0)];
        }
    }
}
