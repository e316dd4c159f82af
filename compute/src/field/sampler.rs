//! Evaluating a field at points, with a stated accuracy.

use glam::DVec3;
use kernels::bodies::PATCH_NOISE;
use rayon::prelude::*;

use super::batch_sampler::BatchSampler;
use super::scene_field::Field;
use crate::bem::Layer;
use crate::sample::{Accuracy, Sample};
use crate::scene::SourceId;

/// Evaluates a [`Field`] at points in scene coordinates. [`Field::sampler`] makes one, at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Sampler<'a> {
    field: &'a Field,
    /// The bodies' charge, if it is not that of the last pass.
    layer: Option<&'a Layer>,
    accuracy: Accuracy,
}

/// The estimated error that the solve for the bodies leaves in a [`Sample`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Uncertainty {
    /// Of the field's magnitude, in V/m.
    pub field: f64,
    /// In volts.
    pub potential: f64,
}

impl<'a> Sampler<'a> {
    /// The same with the bodies' charge from another pass of the solve.
    pub(crate) fn on(self, layer: &'a Layer) -> Self {
        Self { layer: Some(layer), ..self }
    }

    /// The field and the potential at a point, or `None` on a charge.
    pub fn at(self, point: DVec3) -> Option<Sample> {
        self.at_without(point, None)
    }

    /// The same at each of many points, on every core.
    pub fn at_many(self, points: &[DVec3]) -> Vec<Option<Sample>> {
        if self.accuracy != Accuracy::Approximate {
            return points.par_iter().map(|&point| self.at(point)).collect();
        }
        BatchSampler::new(self.field, points.len()).sample(points.len(), &|k| points[k])
    }

    /// As [`Self::at_many`] at [`Accuracy::Approximate`], for about `total` points that come in parts.
    pub fn in_parts(self, total: usize) -> impl Fn(&[DVec3]) -> Vec<Option<Sample>> {
        let sampler = BatchSampler::new(self.field, total);
        move |points| sampler.sample(points.len(), &|k| points[k])
    }

    /// Leaves out one charge or shape, to give what acts on it. Its image in a ground plane stays.
    pub(crate) fn at_without(self, point: DVec3, without: Option<SourceId>) -> Option<Sample> {
        let sources = |at, without| self.field.sources().sample_sources(at, without).finite();
        if let Some(grid) = self.field.grid_field() {
            return grid.total(point, without.is_some(), || sources(point, without));
        }
        let Some(response) = self.field.response() else { return sources(point, without) };
        let incident =
            |at| response.domain.incident(at, sources(at, without)?, |at| sources(at, None));
        response.total(self.layer.unwrap_or(&response.layer), point, self.accuracy, incident)
    }
}

impl Field {
    /// Gives the field and the potential at any points, with the error and the cost of `accuracy`.
    pub fn sampler(&self, accuracy: Accuracy) -> Sampler<'_> {
        Sampler { field: self, layer: None, accuracy }
    }

    /// The field alone at [`Accuracy::Interpolated`], for integrators. Without bodies it skips the
    /// potential's logarithms.
    pub(crate) fn electric_field(&self, at: DVec3) -> Option<DVec3> {
        if self.response().is_some() || self.grid_field().is_some() {
            return Some(self.sampler(Accuracy::Interpolated).at(at)?.field);
        }
        Some(self.sample_sources(at, None).field).filter(|field| field.is_finite())
    }

    /// What acts on the bodies' surfaces: the sources' field, with that of their images.
    pub(crate) fn incident_field(&self, at: DVec3) -> Option<DVec3> {
        let Some(response) = self.response() else { return self.electric_field(at) };
        let sources = |at| self.sources().sample_sources(at, None).finite();
        Some(response.domain.incident(at, sources(at)?, sources)?.field)
    }

    /// The field that lines follow, and the rounding noise in it. It is [`Self::electric_field`], but
    /// with no test for metal.
    pub(crate) fn tracer_field(&self, at: DVec3) -> Option<(DVec3, f64)> {
        if let Some(grid) = self.grid_field() {
            return Some((grid.at(at).field, 0.0));
        }
        let incident = self.incident_field(at)?;
        let Some(response) = self.response() else { return Some((incident, 0.0)) };
        let (domain, bodies) = (&*response.domain, response.local());
        let (own, terms) =
            bodies.tree.sample(domain.local(at).as_vec3a(), bodies.in_own_unit(incident), false);
        let field = incident + bodies.in_si(own).field;
        let noise = f64::from(terms * PATCH_NOISE) * bodies.field_unit;
        Some((if domain.is_mirrored && at.z == 0.0 { field.with_z(0.0) } else { field }, noise))
    }

    /// The likely error of an [`Accuracy::Exact`] sample, from its change since the pass before the last. It is
    /// `None` on a charge, and in a scene with no bodies.
    pub fn uncertainty(&self, at: DVec3) -> Option<Uncertainty> {
        let exact = self.sampler(Accuracy::Exact);
        let (response, here) = (self.response()?, exact.at(at)?);
        let coarse = response.coarser().and_then(|layer| exact.on(layer).at(at)).unwrap_or(here);
        let volts = (here.potential - response.domain.datum()).abs().max(response.typical_volts());
        let on_metal = response.metal_at(at).and_then(|it| response.domain.fixed_potential(it));
        Some(Uncertainty {
            field: response.error(2.0 * here.field.length(), |coarser| {
                let nearby = response.layer.change_near(coarser, response.domain.local(at));
                let nearby = if here.field == DVec3::ZERO {
                    0.0
                } else {
                    nearby * response.domain.volts_per_metre
                };
                coarse.field.distance(here.field).hypot(nearby)
            }),
            potential: response
                .error(on_metal.map_or(volts, |_| 0.0), |_| coarse.potential - here.potential),
        })
    }
}
