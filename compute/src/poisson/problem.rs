//! One scene's solve, from its bodies to their [`Response`].

use std::sync::Arc;

use glam::DVec3;

use super::checks;
use super::context::SolverContext;
use super::cpu::cpu_stages;
use super::domain::{Domain, OuterBoundary};
use super::error::{Result, SolveError};
use super::footprint::Footprint;
use super::gridded::Gridded;
use super::huge_vec::HugeVec;
use super::refinement::{Convergence, IterativeRefinement};
use super::residual::Residual;
use super::response::{Response, SolvedConductor};
use super::shielding::flatten_shielded_regions;
use super::spacing::Spacing;
use super::state::State;
use super::system::System;
use super::tangential::{TangentialFlux, tangential_fluxes};
use crate::cancel::Cancel;
use crate::sample::Sample;
use crate::scene::{BoundaryCondition, Conductor, Scene, SourceId};

/// About the nodes of a preview in 2D and in 3D, besides those that reach to infinity.
const PREVIEW_NODES: [f64; 2] = [16e3, 70e3];

/// The field of a scene's charges, shapes and background alone, or `None` on a charge.
pub(crate) type SourceField<'a> = &'a (dyn Fn(DVec3) -> Option<Sample> + Sync);

/// The resolution and tolerance of a solve. Start from [`Quality::DEFAULT`] and set the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quality {
    /// The default grid's steps over this grid's. Time and memory go as its cube, or in `2d` its
    /// square.
    pub fineness: f64,
    /// The relative residual at which to stop.
    pub tolerance: f64,
}

impl Quality {
    /// Good to about 0.5% for smooth bodies, and 1% with edges or dielectrics.
    pub const DEFAULT: Self = Self { fineness: 1.0, tolerance: 1e-6 };

    /// The solve that gives this one its initial guess and its error estimate.
    pub(crate) fn coarser(self) -> Self {
        Self { fineness: self.fineness / 2.0, tolerance: self.tolerance * 10.0 }
    }
}

/// A scene whose bodies have been checked, ready to be solved on any of its grids.
pub(crate) struct Problem<'a> {
    pub scene: &'a Scene,
    pub domain: Arc<Domain>,
    sources: SourceField<'a>,
    /// A lone ground plane needs no grid, since its images are exact.
    spacing: Option<Spacing>,
}

/// A problem on one grid.
pub(crate) struct Discrete {
    pub system: System,
    pub tangential: Vec<TangentialFlux>,
    /// The total space charge, less any that lies in metal.
    space_charge: f64,
}

impl Discrete {
    pub fn refinement<'a>(&'a self, context: SolverContext<'a>) -> Result<IterativeRefinement<'a>> {
        let (residual, hierarchy) = rayon::join(
            || Residual::new(&self.system, &self.tangential),
            || self.system.hierarchy(),
        );
        Ok(IterativeRefinement {
            system: &self.system,
            tangential: &self.tangential,
            residual,
            stages: (context.load)(&hierarchy)?,
            context,
            cycles: 0,
            peak_bytes: 0,
        })
    }
}

impl<'a> Problem<'a> {
    pub fn new(scene: &'a Scene, sources: SourceField<'a>) -> Result<Self> {
        checks::check_supported(scene)?;
        let domain = Arc::new(Domain::new(scene));
        checks::check(scene, &domain)?;
        let spacing = (!domain.extent.is_empty()).then(|| Spacing::new(scene, &domain));
        Ok(Self { scene, domain, sources, spacing })
    }

    /// A solve that is quick enough to follow a drag, if a grid is needed at all.
    pub fn preview_quality(&self) -> Option<Quality> {
        let nodes = self.spacing.as_ref()?.grid(1.0).len() as f64;
        let fraction = PREVIEW_NODES[usize::from(!self.domain.is_two_d)] / nodes;
        let fineness = fraction.powf((self.domain.dimensions() as f64).recip()).min(0.5);
        Some(Quality { fineness, tolerance: 2e-4 })
    }

    /// The peak memory of a solve, found without running it.
    pub fn footprint(&self, quality: Quality) -> Footprint {
        let Some(spacing) = &self.spacing else { return Footprint::default() };
        Footprint::new(&spacing.grid(quality.fineness), self.scene, &self.domain)
    }

    pub fn discretise(
        &self,
        fineness: f64,
        context: SolverContext<'_>,
    ) -> Result<Option<Discrete>> {
        let Some(spacing) = &self.spacing else { return Ok(None) };
        let domain = &*self.domain;
        let sources = |at: DVec3| {
            let found = domain.with_images(domain.pose.scene(at), self.sources).unwrap_or_default();
            let field = domain.pose.scene_from_local.transpose_mul_vec3(found.field);
            Sample { field: field * domain.pose.scale * domain.metres, ..found }
        };
        let mut system = System::new(spacing.grid(fineness), &self.domain, &sources);
        if let Some(id) = checks::unresolved_body(self.scene, &system) {
            return Err(SolveError::Unresolved(id));
        }
        context.check_cancelled()?;
        let mut space_charge = 0.0;
        for (k, solid) in domain.space_charges.iter().enumerate() {
            let charge = self.scene.bodies.space_charges[k].charge;
            let kept = system.deposit_charge(solid, charge * domain.flux_per_charge);
            space_charge +=
                charge * kept.ok_or(SolveError::Unresolved(SourceId::SpaceCharge(k as u32)))?;
        }
        if domain.boundary == OuterBoundary::Neutral {
            system.boundary_flux = domain.weight(0) * self.source_charge() * domain.flux_per_charge;
        }
        let tangential = tangential_fluxes(&system, &sources);
        Ok(Some(Discrete { system, tangential, space_charge }))
    }

    fn source_charge(&self) -> f64 {
        let shapes = self.scene.shapes.iter().map(|shape| shape.q);
        self.scene.charges.iter().map(|charge| charge.q).chain(shapes).sum()
    }

    /// What is known of each conductor, as a potential against the datum or as a flux.
    fn conditions(&self) -> Vec<BoundaryCondition> {
        let local = |body: &Conductor| match body.boundary {
            BoundaryCondition::Fixed(volts) => BoundaryCondition::Fixed(volts - self.domain.datum),
            BoundaryCondition::Floating(charge) => {
                BoundaryCondition::Floating(charge * self.domain.flux_per_charge)
            }
        };
        self.scene.bodies.conductors.iter().map(local).collect()
    }

    /// Solves on one grid, starting from an earlier answer if it is of any use.
    pub fn solve(
        &self,
        quality: Quality,
        start: Option<&Response>,
        context: SolverContext<'_>,
    ) -> Result<Response> {
        let domain = &*self.domain;
        let mut response = Response {
            domain: Arc::clone(&self.domain),
            gridded: None,
            conductors: vec![SolvedConductor::default(); domain.conductors.len()],

            datum: domain.datum,
            convergence: Convergence::default(),
            planned_bytes: self.footprint(quality).total(context.staging_bytes),
            peak_bytes: 0,
            coarser: None,
        };
        let mut free_charge = self.source_charge();
        if let Some(discrete) = self.discretise(quality.fineness, context)? {
            let guess = start.and_then(|start| {
                start.gridded.as_ref()?.solution.interpolate(&start.domain, &discrete.system)
            });
            let potential = guess.unwrap_or_else(|| HugeVec::zeros(discrete.system.grid.len()));
            let mut state =
                State { potential, volts: vec![0.0; domain.conductors.len()], with_sources: true };
            let mut refinement = discrete.refinement(context)?;
            response.convergence =
                refinement.solve(&mut state, &self.conditions(), quality.tolerance)?;
            response.peak_bytes = refinement.peak_bytes as u64;
            drop(refinement);
            context.check_cancelled()?;
            free_charge += discrete.space_charge;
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
        context: SolverContext<'_>,
    ) -> Result<Response> {
        let fine = self.solve(quality, Some(&coarse), context)?;
        Ok(Response { coarser: Some(coarse), ..fine })
    }

    fn record(&self, response: &mut Response, discrete: Discrete, mut state: State) {
        let (domain, Discrete { system, tangential, .. }) = (&*self.domain, discrete);
        let walls = flatten_shielded_regions(&system, &mut state);
        for (k, flux) in state.outflows(&system) {
            response.conductors[k].by_sign[usize::from(flux < 0.0)] +=
                flux.abs() / domain.flux_per_charge;
        }
        let gridded = Gridded::new(system, &tangential, &state, walls);
        if domain.is_two_d && domain.boundary == OuterBoundary::Open {
            response.datum -= gridded.layers[0].base;
        }
        for (solved, volts) in response.conductors.iter_mut().zip(&state.volts) {
            (solved.potential, solved.charge) =
                (volts + response.datum, solved.by_sign[0] - solved.by_sign[1]);
        }
        response.gridded = Some(gridded);
    }

    /// Puts back exactly what the scene gave, and gives the plane the charge that balances the
    /// rest.
    fn restore_given(&self, response: &mut Response, free_charge: f64) {
        for (solved, body) in response.conductors.iter_mut().zip(&self.scene.bodies.conductors) {
            solved.is_floating = matches!(body.boundary, BoundaryCondition::Floating(_));
            match body.boundary {
                BoundaryCondition::Fixed(volts) => solved.potential = volts,
                BoundaryCondition::Floating(charge) => solved.charge = charge,
            }
        }
        if let OuterBoundary::Plane(plane) = self.domain.boundary {
            response.conductors[plane].charge = 0.0;
            let charge =
                -free_charge - response.conductors.iter().map(|solved| solved.charge).sum::<f64>();
            response.conductors[plane].charge = charge;
            response.conductors[plane].by_sign = [charge.max(0.0), (-charge).max(0.0)];
        }
    }
}

/// Solves coarsely and then finely, on the CPU.
pub(crate) fn solve(scene: &Scene, sources: SourceField<'_>, quality: Quality) -> Result<Response> {
    let (problem, cancel) = (Problem::new(scene, sources)?, &Cancel::new());
    let context =
        SolverContext { load: &|levels| Ok(cpu_stages(levels)), staging_bytes: 0, cancel };
    let coarse = problem.solve(quality.coarser(), None, context)?;
    problem.refine(quality, Arc::new(coarse), context)
}
