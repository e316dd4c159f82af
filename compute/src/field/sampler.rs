//! Evaluating a field at points, with a stated accuracy.

use glam::DVec3;
use rayon::prelude::*;

use super::batch_sampler::BatchSampler;
use super::scene_field::Field;
use crate::poisson::Response;
use crate::sample::{Accuracy, Sample};
use crate::scene::SourceId;

/// Evaluates a [`Field`] at points in scene coordinates. [`Field::sampler`] makes one, at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Sampler<'a> {
    field: &'a Field,
    response: Option<&'a Response>,
    accuracy: Accuracy,
}

/// The estimated error that the bodies' grid leaves in a [`Sample`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Uncertainty {
    /// Of the field's magnitude, in V/m.
    pub field: f64,
    /// In volts.
    pub potential: f64,
}

impl Sampler<'_> {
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

    /// Leaves out one charge or shape, to give what acts on it. Its image in a ground plane stays.
    pub(crate) fn at_without(self, point: DVec3, without: Option<SourceId>) -> Option<Sample> {
        let sources = |at, without| self.field.sample_sources(at, without).finite();
        let Some(response) = self.response else { return sources(point, without) };
        response.total(point, self.accuracy, |at| sources(at, without.filter(|_| at == point)))
    }
}

impl Field {
    /// Gives the field and the potential at any points, with the error and the cost of `accuracy`.
    pub fn sampler(&self, accuracy: Accuracy) -> Sampler<'_> {
        Sampler { field: self, response: self.response(), accuracy }
    }

    /// The field alone at [`Accuracy::Interpolated`], for integrators. Without bodies it skips the
    /// potential's logarithms.
    pub(crate) fn electric_field(&self, at: DVec3) -> Option<DVec3> {
        if self.response().is_some() {
            return Some(self.sampler(Accuracy::Interpolated).at(at)?.field);
        }
        Some(self.sample_sources(at, None).field).filter(|field| field.is_finite())
    }

    /// The field that lines follow: a positive multiple of [`Self::electric_field`], which carries
    /// on a little way into metal.
    pub(crate) fn tracer_field(&self, at: DVec3) -> Option<DVec3> {
        let Some(response) = self.response() else { return self.electric_field(at) };
        let sources = response.domain.with_images(at, |at| self.sample_sources(at, None).finite());
        let total = response.tracer_field(at);
        Some(sources?.field * total.weight + total.field)
    }

    /// The likely error of an [`Accuracy::Exact`] sample, from its change on a coarser grid. It is
    /// `None` on a charge, and in a scene with no bodies.
    pub fn uncertainty(&self, at: DVec3) -> Option<Uncertainty> {
        let exact = self.sampler(Accuracy::Exact);
        let (response, here) = (self.response()?, exact.at(at)?);
        let on = |it: &Response| Sampler { response: Some(it), ..exact }.at(at).unwrap_or_default();
        let field =
            response.estimate(here.field.length(), |it| (on(it).field - here.field).length());
        let potential = response.estimate_potential(|it| on(it).potential);
        Some(Uncertainty { field: field.error, potential: potential.error })
    }
}
