//! A scene made ready to be asked for its field.

mod point_sampler;
mod reach;
pub(crate) mod sampler;

use std::sync::Arc;

use glam::DVec3;

use crate::lines::End;
use crate::poisson::{self, Care, Quality, Response};
use crate::scene::{Extent, Frame, Model, Scene, SceneError};
use crate::laws::{PlacedShape, direct_sum_f64, point_law};
pub use crate::sample::Sample;

/// How far a point is from the nearest thing on which a line can end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clearance {
    pub distance: f64,
    pub of: End,
}

/// A valid scene, with whatever has been worked out from it. Seeding, tracing and analysis share one.
#[derive(Debug)]
pub struct Field {
    scene: Arc<Scene>,
    extent: Extent,
    unit_field: f64,
    shapes: Vec<PlacedShape>,
    response: Option<Arc<Response>>,
}

impl Field {
    /// Any bodies are solved here, on the CPU, which takes up to a second or so.
    pub fn new(scene: Arc<Scene>) -> Result<Self, SceneError> {
        Self::with_quality(scene, Quality::DEFAULT)
    }

    /// The same with the bodies on a finer or coarser grid.
    pub fn with_quality(scene: Arc<Scene>, quality: Quality) -> Result<Self, SceneError> {
        let bare = Self::without_bodies(scene)?;
        if bare.scene.bodies.is_empty() {
            return Ok(bare);
        }
        let response = poisson::solve(&bare.scene, &|at| bare.sample(at), quality)?;
        Ok(bare.with_response(Arc::new(response)))
    }

    pub(crate) fn with_response(&self, response: Arc<Response>) -> Self {
        Self {
            scene: Arc::clone(&self.scene),
            shapes: self.shapes.clone(),
            response: Some(response),
            ..*self
        }
    }

    /// What the scene's bodies add, if it has any.
    pub fn response(&self) -> Option<&Response> {
        self.response.as_deref()
    }

    /// The field of the charges, the shapes and the background alone.
    pub(crate) fn without_bodies(scene: Arc<Scene>) -> Result<Self, SceneError> {
        scene.validate()?;
        let shapes =
            scene.shapes.iter().map(|shape| PlacedShape::new(shape, scene.model)).collect();
        Ok(Self {
            extent: scene.extent(),
            unit_field: scene.unit_field(),
            shapes,
            scene,
            response: None,
        })
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub fn frame(&self) -> Frame {
        Frame::around(self.extent)
    }

    /// How far from the frame's centre lines are followed by default.
    pub fn reach(&self) -> f64 {
        reach::in_radii(self) * self.extent.radius()
    }

    /// The exact sum over every source at a point in scene coordinates, or `None` on a charge.
    pub fn sample(&self, at: DVec3) -> Option<Sample> {
        self.sample_without(at, None)
    }

    /// The same without one of the scene's sources, to give what acts on that source.
    pub(crate) fn sample_without(&self, at: DVec3, without: Option<usize>) -> Option<Sample> {
        match self.response() {
            Some(response) => self.among_bodies(response, at, Care::Exact, without),
            None => self.of_sources(at, without).finite(),
        }
    }

    /// The same as [`Field::sample`], but with the bodies' part interpolated, which is far quicker.
    pub fn sample_quickly(&self, at: DVec3) -> Option<Sample> {
        match self.response() {
            Some(response) => self.among_bodies(response, at, Care::Quick, None),
            None => self.sample(at),
        }
    }

    /// How far a sample may be out, in the field's size and in the potential, for the grid's sake.
    pub fn uncertainty(&self, at: DVec3) -> Option<(f64, f64)> {
        let (response, here) = (self.response()?, self.sample(at)?);
        let on = |response: &Response| {
            self.among_bodies(response, at, Care::Exact, None).unwrap_or_default()
        };
        let field = response
            .estimate(here.field.length(), |response| (on(response).field - here.field).length());
        Some((field.error, response.estimate_potential(|response| on(response).potential).error))
    }

    /// A source that is left out still has its image in a ground plane.
    fn among_bodies(
        &self,
        response: &Response,
        at: DVec3,
        care: Care,
        without: Option<usize>,
    ) -> Option<Sample> {
        response.total(at, care, |point| {
            self.of_sources(point, without.filter(|_| point == at)).finite()
        })
    }

    /// The field alone, which is quicker.
    pub(crate) fn strength(&self, at: DVec3) -> Option<DVec3> {
        if self.response.is_some() {
            return self.sample_quickly(at).map(|sample| sample.field);
        }
        Some(self.of_sources(at, None).field).filter(|field| field.is_finite())
    }

    /// What the charges, the shapes and the background give. It is always inlined, so that a caller
    /// who wants no potential takes no logarithms.
    #[inline(always)]
    pub(crate) fn of_sources(&self, at: DVec3, without: Option<usize>) -> Sample {
        let (scene, mut sum) = (&*self.scene, Sample::default());
        if self.is_crowded() {
            let (before, rest) =
                scene.charges.split_at(without.unwrap_or(usize::MAX).min(scene.charges.len()));
            sum = direct_sum_f64::sum(before, at) + direct_sum_f64::sum(rest.get(1..).unwrap_or_default(), at);
        } else {
            for (index, charge) in scene.charges.iter().enumerate() {
                if charge.q != 0.0 && Some(index) != without {
                    sum += point_law(scene.model, scene.place(at - charge.at)) * charge.q;
                }
            }
        }
        let shape = without.and_then(|index| index.checked_sub(scene.charges.len()));
        self.in_si(sum) + self.of_shapes(at, shape) + self.of_background(at)
    }

    #[inline(always)]
    pub(crate) fn of_shapes(&self, at: DVec3, without: Option<usize>) -> Sample {
        let shapes = self.charged_shapes().filter(|(index, _)| Some(*index) != without);
        self.in_si(shapes.fold(Sample::default(), |sum, (_, shape)| sum + shape.sample(at)))
    }

    #[inline(always)]
    pub(crate) fn of_background(&self, at: DVec3) -> Sample {
        let field = self.scene.place(self.scene.background_field);
        Sample { field, potential: -field.dot(at) * self.scene.units.length.metres() }
    }

    #[inline(always)]
    fn in_si(&self, sample: Sample) -> Sample {
        let potential = sample.potential * self.scene.units.length.metres();
        Sample { potential, ..sample } * self.unit_field
    }

    fn is_crowded(&self) -> bool {
        self.scene.charges.len() >= direct_sum_f64::SMALLEST && self.scene.model != Model::TwoD
    }

    pub(crate) fn shapes(&self) -> &[PlacedShape] {
        &self.shapes
    }

    /// A shape with no charge has no effect on anything.
    pub(crate) fn charged_shapes(&self) -> impl Iterator<Item = (usize, &PlacedShape)> {
        self.shapes.iter().enumerate().filter(|(_, shape)| shape.q != 0.0)
    }

    /// Whether there are sources other than point charges and the background.
    pub fn is_extended(&self) -> bool {
        !self.shapes.is_empty() || self.response.is_some()
    }

    /// The field of the shapes in V/m.
    pub(crate) fn extended_field(&self, at: DVec3) -> DVec3 {
        self.of_shapes(at, None).field
    }

    /// The way to the surface that would first end a line with this heading. With a heading of zero
    /// that is the nearest one.
    pub(crate) fn nearest_surface(&self, at: DVec3, heading: DVec3) -> Option<(DVec3, End)> {
        let way = |(index, shape): (usize, &PlacedShape)| {
            (shape.offset_to_surface(at), End::Charge((self.scene.charges.len() + index) as u32))
        };
        let metal = self.response().and_then(|response| response.metal_ahead(at, heading));
        let run = |found: &(DVec3, End)| poisson::run_to(found.0, heading, kernels::trace::GRAZING);
        let shape = self
            .charged_shapes()
            .map(way)
            .min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()));
        shape
            .into_iter()
            .chain(metal.map(|(way, k)| (way, End::Body(k as u16))))
            .min_by(|a, b| run(a).total_cmp(&run(b)))
    }

    pub(crate) fn surface_clearance(&self, at: DVec3) -> Option<Clearance> {
        self.nearest_surface(at, DVec3::ZERO)
            .map(|(way, of)| Clearance { distance: way.length(), of })
    }

    /// The nearest charge or surface, if there is any.
    pub(crate) fn clearance(&self, at: DVec3) -> Option<Clearance> {
        let nearest = if self.is_crowded() {
            direct_sum_f64::nearest(&self.scene.charges, at)
        } else {
            let charged = self.scene.charges.iter().zip(0..).filter(|(charge, _)| charge.q != 0.0);
            let each = charged.map(|(own, k)| (self.scene.place(at - own.at).length_squared(), k));
            each.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let to_charge = nearest
            .map(|(squared, k)| Clearance { distance: squared.sqrt(), of: End::Charge(k as u32) });
        to_charge
            .into_iter()
            .chain(self.surface_clearance(at))
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
