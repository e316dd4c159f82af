//! What shapes and bodies add to a step, lane by lane. The twins are under `EXTENDED` in
//! `kernels/cuda/step.cuh`.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use kernels::trace::*;

use super::heads::Heads;
use crate::simd::{Vectors, lanes_of};
use super::step::{Ending, Stepper};
use crate::laws::direct_sum_f32::FIELD_ALONE;
use crate::lines::{End, Knot};

impl Stepper<'_> {
    /// Adds the background, and any shapes and bodies.
    #[inline(always)]
    pub(super) fn whole_field<S: Simd>(
        &self,
        of_points: Vectors<S>,
        images: Option<Vectors<S>>,
        at: &Vectors<S>,
        live: u64,
    ) -> Vectors<S> {
        let mut field = of_points + Vectors::splat(at.x.simd, self.job.rules.background);
        if self.job.workload.extended {
            for lane in lanes_of(live) {
                let (at, image) = (at.lane(lane), images.map_or(Vec3::ZERO, |all| all.lane(lane)));
                let of_sources = field.lane(lane) + image + self.of_shapes(at);
                field.set_lane(lane, self.among_bodies(at, of_sources));
            }
        }
        field
    }

    /// The field of the sources' images in a ground plane. It comes before the sum at the points
    /// themselves, whose nearest charges the evaluator remembers.
    #[inline(always)]
    pub(super) fn images<S: Simd>(&mut self, at: &Vectors<S>, live: u64) -> Option<Vectors<S>> {
        let ((point, up), frame) = (self.job.field.response()?.mirror()?, self.job.charges.frame);
        let (height, up) = (((point - frame.centre).dot(up) / frame.scale) as f32, up.as_vec3());
        let normal = Vectors::splat(at.x.simd, up.into());
        let mirrored = normal.mul_add((at.dot(normal) - height) * -2.0, *at);
        let mut field = self.evaluator.sum::<S, FIELD_ALONE>(&mirrored).field;
        for lane in lanes_of(live) {
            let whole = field.lane(lane) + self.of_shapes(mirrored.lane(lane));
            field.set_lane(lane, -whole.reflect(up));
        }
        Some(field)
    }

    /// Brings a lane up to a dielectric's surface, and then lets one short step cross it whatever the
    /// error, since the line has a true corner there. Returns the surface's distance.
    #[inline(always)]
    pub(super) fn meet_interface<S: Simd>(&self, heads: &mut Heads<S>, lane: usize) -> f32 {
        let (at, direction) = (self.in_scene(heads.at.lane(lane)), heads.direction.lane(lane));
        let response = self.job.field.response();
        let Some(way) = response.and_then(|it| it.interface_ahead(at, direction.as_dvec3())) else {
            return f32::INFINITY;
        };
        let offset = self.local_way(way);
        let distance = offset.length();
        let ahead = distance / offset.normalize_or_zero().dot(direction).max(GRAZING_AN_INTERFACE);
        if distance <= SURFACE_SKIN {
            heads.noise[lane] = 1.0;
        }
        heads.step[lane] = heads.step[lane].min(approach(ahead).max(SURFACE_SKIN));
        heads.clearance[lane] = heads.clearance[lane].min(distance.max(SURFACE_SKIN));
        distance
    }

    /// Ends a lane on the nearest surface or keeps its next step short of it. Returns whether it
    /// ended, and the surface's distance.
    #[inline(always)]
    pub(super) fn meet_surface<S: Simd>(
        &mut self,
        heads: &mut Heads<S>,
        lane: usize,
    ) -> (bool, f32) {
        let (at, direction, sign) =
            (heads.at.lane(lane), heads.direction.lane(lane), heads.sign[lane]);
        let Some((way, end)) =
            self.job.field.nearest_surface(self.in_scene(at), direction.as_dvec3())
        else {
            return (false, f32::INFINITY);
        };
        let offset = self.local_way(way);
        let distance = offset.length();
        let toward = if distance > 0.0 { offset.dot(direction) / distance } else { 1.0 };
        let ahead = distance / toward.max(GRAZING);
        let reached = distance <= SURFACE_SKIN && toward > 0.0;
        if reached {
            let rest = if toward > GRAZING { direction * ahead } else { offset };
            let beyond = (distance > 0.0).then(|| Knot::new(at + rest, direction * sign));
            self.endings[lane] = Ending { end: end.pack(), beyond };
        }
        heads.step[lane] = heads.step[lane].min(approach(ahead).max(SURFACE_SKIN / 2.0));
        heads.clearance[lane] = heads.clearance[lane].min(distance.max(SURFACE_SKIN));
        (reached, distance)
    }

    /// The end of a stuck lane on a conductor, if one is close enough.
    #[inline(always)]
    pub(super) fn on_edge<S: Simd>(&self, heads: &Heads<S>, lane: usize) -> Option<Ending> {
        let (at, direction) = (heads.at.lane(lane), heads.direction.lane(lane).as_dvec3());
        let (way, end) = self.job.field.nearest_surface(self.in_scene(at), direction)?;
        let offset = self.local_way(way);
        let beyond = Knot::new(at + offset, offset.normalize_or(Vec3::X) * heads.sign[lane]);
        (matches!(end, End::Body(_)) && offset.length() < EDGE_REACH)
            .then(|| Ending { end: end.pack(), beyond: Some(beyond) })
    }

    /// Takes from a lane what clouds absorbed along its last step, and returns whether that was all
    /// it had. So lines end throughout a cloud, in proportion to its charge.
    #[inline(always)]
    pub(super) fn meet_cloud<S: Simd>(
        &mut self,
        heads: &mut Heads<S>,
        lane: usize,
        strength: f32,
        step: f32,
    ) -> bool {
        let (at, charges) = (self.in_scene(heads.at.lane(lane)), &self.job.charges);
        let found =
            self.job.field.response().and_then(|it| it.absorption(at, heads.sign[lane].into()));
        let sink = found
            .as_ref()
            .map_or(0.0, |found| found.sink * charges.frame.scale / charges.field_unit);
        let drain = sink as f32 / strength;
        heads.stamina[lane] -= (heads.drain[lane] + drain) * (step / 2.0);
        heads.drain[lane] = drain;
        let Some(cloud) = found else { return false };
        let due = heads.stamina[lane].min(DRAIN_IN_A_STEP) / drain;
        let across = (cloud.size / charges.frame.scale) as f32 * CLOUD_IN_A_STEP;
        heads.step[lane] = heads.step[lane].min(due.min(across).max(SURFACE_SKIN));
        self.endings[lane] = Ending { end: End::Body(cloud.body).pack(), beyond: None };
        heads.stamina[lane] <= DRAINED
    }

    fn of_shapes(&self, at: Vec3) -> Vec3 {
        (self.job.field.extended_field(self.in_scene(at)) / self.job.charges.field_unit).as_vec3()
    }

    /// The field of the sources at a point, with what any bodies make of it.
    fn among_bodies(&self, at: Vec3, of_sources: Vec3) -> Vec3 {
        self.job.field.response().map_or(of_sources, |response| {
            let (keep, rest) = response.steer(self.in_scene(at));
            of_sources * keep as f32 + (rest / self.job.charges.field_unit).as_vec3()
        })
    }

    fn in_scene(&self, at: Vec3) -> DVec3 {
        self.job.charges.frame.scene_from_local(at)
    }

    fn local_way(&self, way: DVec3) -> Vec3 {
        (way / self.job.charges.frame.scale).as_vec3()
    }
}

/// The longest step towards a surface that is so far ahead.
fn approach(ahead: f32) -> f32 {
    (ahead * APPROACH).min(FAR_APPROACH * ahead.max(1.0))
}
