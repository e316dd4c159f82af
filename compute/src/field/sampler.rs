//! Evaluating a field at points, with a stated accuracy.

use glam::DVec3;
use kernels::bodies::PATCH_NOISE;
use rayon::prelude::*;

use super::arrays::{SampleArrays, SampleError};
use super::batch_sampler::BatchSampler;
use super::few_charges;
use super::scene_field::Field;
use crate::bem::Layer;
use crate::cancel::Cancel;
use crate::sample::{Accuracy, Sample};
use crate::scene::SourceId;

/// The points that a thread takes at a time where each may be slow, and among a few charges.
const SLOW_GRAIN: usize = 16;
const QUICK_GRAIN: usize = 16 * few_charges::TILE;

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

    /// As [`Self::at_many`], into the caller's arrays. Up to sixteen points stay on this thread.
    pub fn fill(self, arrays: SampleArrays, cancel: &Cancel) -> Result<(), SampleError> {
        let count = arrays.points.len();
        if self.accuracy == Accuracy::Approximate {
            let sampler = BatchSampler::unless_cancelled(self.field, count, cancel);
            arrays.in_parts(sampler.part_len(), cancel, &|part| {
                let points = part.points;
                part.set(sampler.sample(points.len(), &|k| points[k]));
            })
        } else if count > SLOW_GRAIN && few_charges::suits(self.field) {
            arrays.in_parts(QUICK_GRAIN, cancel, &|part| few_charges::fill(self.field, part))
        } else {
            arrays.in_parts(SLOW_GRAIN, cancel, &|part| {
                let points = part.points;
                part.set(points.iter().map(|&point| self.at(point)));
            })
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Charge, Model, Scene};

    fn random_points(count: usize, seed: u64) -> Vec<DVec3> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..count).map(|_| DVec3::from_array([(); 3].map(|()| random.f64()))).collect()
    }

    fn field_of(model: Model, charges: usize) -> Field {
        let charge = |(at, k): (DVec3, i32)| Charge { at, q: f64::from(k % 5 - 1) };
        let charges = random_points(charges, 1).into_iter().zip(0..).map(charge).collect();
        let scene = Scene { background_field: DVec3::ONE, ..Scene::new(model, charges) };
        Field::new(scene.into()).unwrap()
    }

    #[test]
    fn arrays_hold_what_a_list_of_samples_does() {
        let cases = [(8, Accuracy::Exact), (70, Accuracy::Exact), (70, Accuracy::Approximate)];
        for model in [Model::ThreeD, Model::TwoD] {
            for (charges, accuracy) in cases {
                let (field, mut points) = (field_of(model, charges), random_points(2501, 2));
                // On a charge, and on one of zero.
                points[70..72].copy_from_slice(&random_points(2, 1));
                let (sampler, points) = (field.sampler(accuracy), &points[..]);
                let (fields, potentials) = (&mut [DVec3::ZERO; 2501], &mut [0.0; 2501]);
                let cancel = Cancel::new();
                sampler
                    .fill(SampleArrays { points, fields, potentials: &mut [] }, &cancel)
                    .unwrap();
                sampler
                    .fill(SampleArrays { points, fields: &mut [], potentials }, &cancel)
                    .unwrap();
                let sample = |k: usize| Sample { field: fields[k], potential: potentials[k] };
                let found: Vec<_> = (0..points.len()).map(|k| sample(k).finite()).collect();
                assert_eq!(found, sampler.at_many(points));
                assert!(fields[70].is_nan() && potentials[70].is_nan() && found[71].is_some());
            }
        }
    }

    #[test]
    fn points_outside_a_neutral_cloud_are_within_the_stated_error() {
        let mut random = fastrand::Rng::with_seed(3);
        let charge = |at| Charge { at, q: random.f64() - 0.5 };
        let charges = random_points(30_000, 1).into_iter().map(charge).collect();
        let field = Field::new(Scene::new(Model::ThreeD, charges).into()).unwrap();
        let points: Vec<_> = random_points(200_000, 2).iter().map(|at| 3.0 * at - 1.0).collect();
        let found = field.sampler(Accuracy::Approximate).at_many(&points);
        let exact = field.sampler(Accuracy::Exact).at_many(&points[..2000]);
        let close = found.iter().flatten().zip(exact.iter().flatten()).filter(|(found, exact)| {
            found.field.distance(exact.field) < 1e-3 * exact.field.length()
        });
        assert!(close.count() >= 1950);
    }

    #[test]
    fn filling_names_the_first_bad_point_and_can_be_cancelled() {
        let (field, mut points) = (field_of(Model::ThreeD, 8), random_points(5000, 2));
        (points[3100].y, points[4900].x) = (f64::NAN, f64::INFINITY);
        let fill = |cancel| {
            let arrays = SampleArrays { points: &points, fields: &mut [], potentials: &mut [] };
            field.sampler(Accuracy::Exact).fill(arrays, cancel)
        };
        let cancel = Cancel::new();
        assert_eq!(fill(&cancel), Err(SampleError::NotFinite(3100)));
        cancel.cancel();
        assert_eq!(fill(&cancel), Err(SampleError::Cancelled));
    }
}
