//! A validated scene with its bodies solved, and the superposition of its sources.

use std::sync::Arc;

use glam::DVec3;
use kernels::trace::GRAZING_COSINE;

use crate::bem::{Domain, Response, SolveError, Solver, Sources};
use crate::cancel::Cancel;
use crate::laws::{PlacedShape, direct_sum_f64, point_law};
use crate::local_charges::{LocalCharges, MAX_MERGED};
use crate::sample::Sample;
use crate::scene::neighbours::NeighbourIndex;
use crate::scene::{Extent, Frame, Model, Scene, SceneError, SourceId};
use crate::solvent::{GridField, SolvationError};

/// Why a scene has no field.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FieldError {
    /// The scene is invalid.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// Its bodies could not be solved.
    #[error(transparent)]
    Solve(#[from] SolveError),
    /// Its molecule could not be solved in its solvent.
    #[error(transparent)]
    Solvation(#[from] SolvationError),
}

/// A source on which a line can end, as seen from a point.
#[derive(Clone, Copy)]
pub(crate) struct NearestSource {
    /// From the point to the nearest part of the source.
    pub offset: DVec3,
    pub source: SourceId,
}

/// A valid scene with its bodies solved. Seeding, tracing and analysis share one.
///
/// [`Field::sampler`] gives its value at any point.
#[derive(Debug)]
pub struct Field {
    scene: Arc<Scene>,
    extent: Extent,
    unit_field: f64,
    shapes: Vec<PlacedShape>,
    /// Among bodies, the field of the sources with the bound charge that screens each.
    screened: Option<Arc<Field>>,
    response: Option<Arc<Response>>,
    grid: Option<Arc<GridField>>,
}

impl Field {
    /// Validates the scene and solves any bodies or solvent on the CPU, which takes up to a second or
    /// so for a few bodies or a protein.
    pub fn new(scene: Arc<Scene>) -> Result<Self, FieldError> {
        let mut bare = Self::without_bodies(scene)?;
        if bare.needs_grid_field() {
            return Ok(bare.with_grid_field_on_cpu()?);
        }
        if bare.scene.bodies.is_empty() {
            return Ok(bare);
        }
        let mut solver = bare.solver(false)?;
        while !solver.is_done() {
            solver.step(&Cancel::new())?;
        }
        Ok(bare.with_response(&solver))
    }

    /// Screens the sources, and sets up the solve for the bodies.
    pub(crate) fn solver(&mut self, is_for_capacitance: bool) -> Result<Solver, SolveError> {
        let domain = Domain::new(&self.scene, self.extent);
        let screened = Arc::new(Self::of_sources(Arc::new(domain.screened_sources()), self.extent));
        self.screened = Some(Arc::clone(&screened));
        Solver::new(domain, screened, is_for_capacitance)
    }

    pub(crate) fn with_response(&self, solver: &Solver) -> Self {
        let (scene, shapes, screened) =
            (Arc::clone(&self.scene), self.shapes.clone(), self.screened.clone());
        Self {
            scene,
            shapes,
            screened,
            response: solver.response().map(Arc::new),
            grid: None,
            ..*self
        }
    }

    /// The field whose charges and shapes are the ones to sum: each divided by the permittivity round it.
    pub(crate) fn sources(&self) -> &Self {
        self.screened.as_deref().unwrap_or(self)
    }

    /// The same field with coincident charges merged into the largest of them, as they are for the
    /// kernels. The others keep their numbers, with no charge. `None` if there is nothing to merge.
    pub(super) fn with_merged_charges(&self) -> Option<Self> {
        let all = Some(&self.scene.charges).filter(|all| all.len() <= MAX_MERGED)?;
        let NeighbourIndex { sites, charges, .. } = NeighbourIndex::new(&self.scene, self.extent);
        (sites.len() < all.len()).then(|| {
            let scene = Arc::new(Scene { charges, ..Scene::clone(&self.scene) });
            let screened =
                self.screened.as_ref().and_then(|it| it.with_merged_charges()).map(Arc::new);
            Self {
                scene,
                shapes: self.shapes.clone(),
                screened,
                response: self.response.clone(),
                grid: self.grid.clone(),
                ..*self
            }
        })
    }

    pub(crate) fn needs_grid_field(&self) -> bool {
        self.scene.potential.is_some() || self.scene.is_solvated() && !self.scene.charges.is_empty()
    }

    pub(crate) fn with_grid_field(&self, grid: Arc<GridField>) -> Self {
        let bare = Self::of_sources(Arc::clone(&self.scene), self.scene.outer_extent());
        Self { grid: Some(grid), ..bare }
    }

    /// The solution of the Poisson–Boltzmann equation, if the scene is a molecule in a solvent, or the
    /// potential that it was given.
    pub fn grid_field(&self) -> Option<&GridField> {
        self.grid.as_deref()
    }

    /// Whether it is a coarse first answer.
    pub(crate) fn is_preview(&self) -> bool {
        self.response().is_some_and(Response::is_preview)
            || self.grid_field().is_some_and(GridField::is_preview)
    }

    /// What the scene's bodies add, if it has any.
    pub fn response(&self) -> Option<&Response> {
        self.response.as_deref()
    }

    /// The field of the charges, the shapes and the background alone.
    pub(crate) fn without_bodies(scene: Arc<Scene>) -> Result<Self, SceneError> {
        scene.validate()?;
        let extent = scene.extent();
        scene.check_magnitudes(extent)?;
        Ok(Self::of_sources(scene, extent))
    }

    pub(crate) fn of_sources(scene: Arc<Scene>, extent: Extent) -> Self {
        let shapes = scene.shapes.iter().map(|it| PlacedShape::new(it, scene.model)).collect();
        Self {
            unit_field: scene.unit_field(),
            scene,
            extent,
            shapes,
            screened: None,
            response: None,
            grid: None,
        }
    }

    /// The scene that makes this field.
    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// The bounding box of every source, as [`Scene::extent`] gives it.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// The local coordinates in which its lines are traced.
    pub fn frame(&self) -> Frame {
        Frame::around(self.extent)
    }

    /// The point charges that a tracer sums. There are none where a grid has the field.
    pub(crate) fn traced_charges(&self) -> LocalCharges {
        let Some(grid) = &self.grid else { return self.local_charges() };
        let largest = grid.typical_charge(self.frame().scale);
        let empty = Scene { charges: Arc::default(), ..Scene::clone(&self.scene) };
        LocalCharges::new(empty.into(), self.extent, largest)
    }

    /// The point charges as the kernels take them.
    pub(crate) fn local_charges(&self) -> LocalCharges {
        let induced = self.response().map_or(0.0, |response| response.largest_charge(&self.scene));
        LocalCharges::new(Arc::clone(&self.sources().scene), self.extent, induced)
    }

    /// The f64 sum over the charges, the shapes and the background, on which every sampler builds.
    /// It is always inlined, so that a caller that ignores the potential takes no logarithms.
    #[inline(always)]
    pub(crate) fn sample_sources(&self, at: DVec3, without: Option<SourceId>) -> Sample {
        let charges = &self.scene.charges;
        let skipped = if let Some(SourceId::Charge(k)) = without { k as usize } else { usize::MAX };
        let (before, rest) = charges.split_at(skipped.min(charges.len()));
        let after = rest.get(1..).unwrap_or_default();
        let sum = match self.scene.model {
            _ if !self.uses_simd() => self.one_by_one(at, skipped),
            // SIMD has no logarithm in f64, so only the field is summed with it.
            Model::TwoD => Sample {
                field: direct_sum_f64::field_in_2d(before, at)
                    + direct_sum_f64::field_in_2d(after, at),
                ..self.one_by_one(at, skipped)
            },
            _ => direct_sum_f64::sum(before, at) + direct_sum_f64::sum(after, at),
        };
        self.in_si(sum) + self.sample_shapes(at, without) + self.sample_background(at)
    }

    #[inline(always)]
    fn one_by_one(&self, at: DVec3, skipped: usize) -> Sample {
        let (scene, mut sum) = (&*self.scene, Sample::default());
        for (index, charge) in scene.charges.iter().enumerate() {
            if charge.q != 0.0 && index != skipped {
                sum += point_law(scene.model, scene.place(at - charge.at)) * charge.q;
            }
        }
        sum
    }

    #[inline(always)]
    pub(crate) fn sample_shapes(&self, at: DVec3, without: Option<SourceId>) -> Sample {
        let shapes = self.charged_shapes().filter(|(id, _)| Some(*id) != without);
        self.in_si(shapes.fold(Sample::default(), |sum, (_, shape)| sum + shape.sample(at)))
    }

    #[inline(always)]
    pub(crate) fn sample_background(&self, at: DVec3) -> Sample {
        let field = self.scene.place(self.scene.background_field);
        Sample { field, potential: -field.dot(at) * self.scene.units.length.metres() }
    }

    #[inline(always)]
    pub(super) fn in_si(&self, sample: Sample) -> Sample {
        let potential = sample.potential * self.scene.units.length.metres();
        Sample { potential, ..sample } * self.unit_field
    }

    fn uses_simd(&self) -> bool {
        self.scene.charges.len() >= direct_sum_f64::MIN_CHARGES
    }

    pub(crate) fn shapes(&self) -> &[PlacedShape] {
        &self.shapes
    }

    /// A shape with no charge has no effect on anything.
    pub(crate) fn charged_shapes(&self) -> impl Iterator<Item = (SourceId, &PlacedShape)> {
        (0..).map(SourceId::Shape).zip(&self.shapes).filter(|(_, shape)| shape.q != 0.0)
    }

    /// Whether there are sources other than point charges and the background.
    pub fn is_extended(&self) -> bool {
        !self.shapes.is_empty() || self.response.is_some() || self.grid.is_some()
    }

    /// The shape that would first end a line with this heading. With a heading of zero that is the
    /// nearest one.
    pub(super) fn shape_ahead(&self, at: DVec3, heading: DVec3) -> Option<NearestSource> {
        let shapes = self.charged_shapes().map(|(id, shape)| (shape.offset_ahead(at, heading), id));
        let run = |offset| distance_ahead(offset, heading, GRAZING_COSINE);
        let first = shapes.min_by(|a, b| run(a.0).total_cmp(&run(b.0)));
        first.map(|(offset, source)| NearestSource { offset, source })
    }

    /// In metal the offset is zero.
    pub(crate) fn nearest_conductor(&self, at: DVec3) -> Option<NearestSource> {
        let (bodies, domain) = (self.response()?.local(), &*self.response()?.domain);
        let (end, offset) = bodies.tree.nearest_conductor(domain.local(at).as_vec3a())?;
        Some(NearestSource {
            offset: offset.as_dvec3() * domain.frame.scale,
            source: bodies.source(end)?,
        })
    }

    /// The nearest shape or conductor.
    pub(crate) fn nearest_surface(&self, at: DVec3) -> Option<NearestSource> {
        let both = self.shape_ahead(at, DVec3::ZERO).into_iter().chain(self.nearest_conductor(at));
        both.min_by(|a, b| a.offset.length().total_cmp(&b.offset.length()))
    }

    /// The nearest charge, shape or conductor, if there is any.
    pub(crate) fn nearest_source(&self, at: DVec3) -> Option<NearestSource> {
        let both = self.nearest_charge(at).into_iter().chain(self.nearest_surface(at));
        both.min_by(|a, b| a.offset.length().total_cmp(&b.offset.length()))
    }

    pub(super) fn nearest_charge(&self, at: DVec3) -> Option<NearestSource> {
        let charges = &self.scene.charges;
        let offset = |charge: DVec3| self.scene.place(charge - at);
        let nearest = if self.uses_simd() {
            direct_sum_f64::nearest(charges, at, self.scene.model == Model::TwoD)
        } else {
            let charged = charges.iter().zip(0..).filter(|(charge, _)| charge.q != 0.0);
            let each = charged.map(|(charge, k)| (offset(charge.at).length_squared(), k));
            each.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, k)| k)
        };
        nearest.map(|k| NearestSource {
            offset: offset(charges[k].at),
            source: SourceId::Charge(k as u32),
        })
    }

    /// The distance to [`Self::nearest_source`].
    pub(crate) fn clearance(&self, at: DVec3) -> Option<f64> {
        self.nearest_source(at).map(|nearest| nearest.offset.length())
    }
}

/// How far a line with this direction can run before it may meet the surface that `offset` leads to.
pub(super) fn distance_ahead(offset: DVec3, direction: DVec3, grazing: f32) -> f64 {
    offset.length() / offset.normalize_or_zero().dot(direction).max(grazing.into())
}

impl Sources for Field {
    fn scene(&self) -> &Scene {
        &self.scene
    }

    fn sample(&self, at: DVec3) -> Sample {
        self.sample_sources(at, None)
    }

    fn distance_to_charge(&self, at: DVec3) -> f64 {
        self.nearest_charge(at).map_or(f64::INFINITY, |nearest| nearest.offset.length())
    }
}
