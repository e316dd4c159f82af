//! A validated scene with its bodies solved, and the superposition of its sources.

use std::sync::Arc;

use glam::DVec3;
use kernels::trace::GRAZING_COSINE;

use crate::laws::{PlacedShape, direct_sum_f64, point_law};
use crate::local_charges::{LocalCharges, MAX_MERGED};
use crate::poisson::{self, Quality, Response, SolveError};
use crate::sample::Sample;
use crate::scene::neighbours::NeighbourIndex;
use crate::scene::{Charge, Extent, Frame, Model, Scene, SceneError, SourceId};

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
    response: Option<Arc<Response>>,
}

impl Field {
    /// Validates the scene and solves any bodies on the CPU, which takes up to a second or so.
    pub fn new(scene: Arc<Scene>) -> Result<Self, FieldError> {
        Self::with_quality(scene, Quality::DEFAULT)
    }

    /// The same with the bodies on a finer or coarser grid.
    pub fn with_quality(scene: Arc<Scene>, quality: Quality) -> Result<Self, FieldError> {
        let bare = Self::without_bodies(scene)?;
        if bare.scene.bodies.is_empty() {
            return Ok(bare);
        }
        let sources = |at| bare.sample_sources(at, None).finite();
        let response = poisson::solve(&bare.scene, &sources, quality)?;
        Ok(bare.with_response(Arc::new(response)))
    }

    pub(crate) fn with_response(&self, response: Arc<Response>) -> Self {
        let (scene, shapes) = (Arc::clone(&self.scene), self.shapes.clone());
        Self { scene, shapes, response: Some(response), ..*self }
    }

    /// The same field with coincident charges merged into the largest of them, as they are for the
    /// kernels. The others keep their numbers, with no charge. `None` if there is nothing to merge.
    pub(super) fn with_merged_charges(&self) -> Option<Self> {
        let all = Some(&self.scene.charges).filter(|all| all.len() <= MAX_MERGED)?;
        let sites = NeighbourIndex::new(&self.scene, self.extent).sites;
        (sites.len() < all.len()).then(|| {
            let mut charges: Vec<_> = all.iter().map(|&it| Charge { q: 0.0, ..it }).collect();
            for site in sites {
                charges[site.index as usize] = Charge { at: site.at, q: site.q };
            }
            let scene = Arc::new(Scene { charges: charges.into(), ..Scene::clone(&self.scene) });
            Self { scene, shapes: self.shapes.clone(), response: self.response.clone(), ..*self }
        })
    }

    /// What the scene's bodies add, if it has any.
    pub fn response(&self) -> Option<&Response> {
        self.response.as_deref()
    }

    /// The field of the charges, the shapes and the background alone.
    pub(crate) fn without_bodies(scene: Arc<Scene>) -> Result<Self, SceneError> {
        scene.validate()?;
        let (extent, unit_field) = (scene.extent(), scene.unit_field());
        scene.check_magnitudes(extent)?;
        let shapes = scene.shapes.iter().map(|it| PlacedShape::new(it, scene.model)).collect();
        Ok(Self { scene, extent, unit_field, shapes, response: None })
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

    /// The point charges as the kernels take them.
    pub(crate) fn local_charges(&self) -> LocalCharges {
        let induced = self.response().map_or(0.0, |response| response.largest_charge(&self.scene));
        LocalCharges::new(Arc::clone(&self.scene), self.extent, induced)
    }

    /// The f64 sum over the charges, the shapes and the background, on which every sampler builds.
    /// It is always inlined, so that a caller that ignores the potential takes no logarithms.
    #[inline(always)]
    pub(crate) fn sample_sources(&self, at: DVec3, without: Option<SourceId>) -> Sample {
        let (scene, mut sum) = (&*self.scene, Sample::default());
        let skipped = if let Some(SourceId::Charge(k)) = without { k as usize } else { usize::MAX };
        if self.uses_simd() {
            let (before, rest) = scene.charges.split_at(skipped.min(scene.charges.len()));
            let after = rest.get(1..).unwrap_or_default();
            sum = direct_sum_f64::sum(before, at) + direct_sum_f64::sum(after, at);
        } else {
            for (index, charge) in scene.charges.iter().enumerate() {
                if charge.q != 0.0 && index != skipped {
                    sum += point_law(scene.model, scene.place(at - charge.at)) * charge.q;
                }
            }
        }
        self.in_si(sum) + self.sample_shapes(at, without) + self.sample_background(at)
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
    fn in_si(&self, sample: Sample) -> Sample {
        let potential = sample.potential * self.scene.units.length.metres();
        Sample { potential, ..sample } * self.unit_field
    }

    fn uses_simd(&self) -> bool {
        self.scene.charges.len() >= direct_sum_f64::MIN_CHARGES && self.scene.model != Model::TwoD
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
        !self.shapes.is_empty() || self.response.is_some()
    }

    /// The shape or conductor that would first end a line with this heading. With a heading of zero
    /// that is the nearest one.
    pub(crate) fn nearest_surface(&self, at: DVec3, heading: DVec3) -> Option<NearestSource> {
        let shapes = self.charged_shapes().map(|(id, shape)| (shape.offset_ahead(at, heading), id));
        let metal = self.response().and_then(|response| response.conductor_ahead(at, heading));
        let conductor = metal.map(|it| (it.offset, SourceId::Conductor(it.index as u32)));
        let run = |offset| poisson::distance_ahead(offset, heading, GRAZING_COSINE);
        let first = shapes.chain(conductor).min_by(|a, b| run(a.0).total_cmp(&run(b.0)));
        first.map(|(offset, source)| NearestSource { offset, source })
    }

    /// The nearest charge, shape or conductor, if there is any.
    pub(crate) fn nearest_source(&self, at: DVec3) -> Option<NearestSource> {
        let both = self.nearest_charge(at).into_iter().chain(self.nearest_surface(at, DVec3::ZERO));
        both.min_by(|a, b| a.offset.length().total_cmp(&b.offset.length()))
    }

    pub(super) fn nearest_charge(&self, at: DVec3) -> Option<NearestSource> {
        let charges = &self.scene.charges;
        let offset = |charge: DVec3| self.scene.place(charge - at);
        let nearest = if self.uses_simd() {
            direct_sum_f64::nearest(charges, at)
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
