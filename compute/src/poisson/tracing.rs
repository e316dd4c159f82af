//! What a tracer asks of the bodies. `kernels/cuda/bodies.cuh` is its twin.

use glam::DVec3;
use kernels::trace::{GRAZING_COSINE, INTERFACE_GRAZING_COSINE, MIN_SOURCE_WEIGHT};

use super::response::Response;
use super::response_sample::ResponseSample;
use crate::scene::SourceId;
use crate::scene::geometry::PlacedSolid;

/// What space charges do to a line at one point.
pub(crate) struct Absorption {
    /// How fast the field that lines follow converges, in V/m for each of the scene's lengths.
    pub sink: f64,
    /// A space charge that is the cause, as lines number it, and its size.
    pub body: SourceId,
    pub size: f64,
}

/// The nearest point of the body that a line may reach first.
pub(crate) struct BodyAhead {
    /// From the line's head to that point, in scene coordinates.
    pub offset: DVec3,
    /// Which of the bodies that were searched it is.
    pub index: usize,
}

impl Response {
    /// The field that lines follow at a point in scene coordinates is `weight × sources + field`,
    /// in V/m. It is a positive multiple of the true field, chosen to leave a charge's own field
    /// unscaled inside a dielectric. The potential is not meaningful.
    pub(crate) fn tracer_field(&self, at: DVec3) -> ResponseSample {
        let sample = self.interpolated(self.domain.local(at), false);
        let (field, scale) = (
            self.field_in_scene(sample.field),
            sample.weight.max(MIN_SOURCE_WEIGHT.into()).recip(),
        );
        let is_mirror_plane = self.domain.is_mirrored && at.z == 0.0;
        let field = if is_mirror_plane { field.with_z(0.0) } else { field };
        ResponseSample { field, ..sample }.scaled(scale)
    }

    /// `sign` is 1 for a line that is traced along the field, and −1 against it.
    pub(crate) fn absorption(&self, at: DVec3, sign: f64) -> Option<Absorption> {
        let (domain, at) = (&*self.domain, self.domain.local(at));
        let containing =
            (0..domain.space_charges.len()).filter(|&k| domain.space_charges[k].contains(at));
        let (mut density, mut cause) = (0.0, None);
        for k in containing {
            density -= sign * domain.charge_densities[k];
            cause = if sign * domain.charge_densities[k] < 0.0 { Some(k) } else { cause };
        }
        let (body, scale) = (cause.filter(|_| density > 0.0)?, domain.pose.scale);
        let weight = self.interpolated(at, false).weight.max(MIN_SOURCE_WEIGHT.into());
        let divergence = density * domain.flux_per_charge / (scale * scale * domain.metres);
        Some(Absorption {
            sink: divergence / (domain.permittivity(domain.region_at(at)) * weight),
            body: SourceId::SpaceCharge(body as u32),
            size: domain.space_charges[body].outer.half_size().truncate().max_element() * scale,
        })
    }

    /// The conductor that a line with this direction may reach first. In metal the offset is zero.
    pub(crate) fn conductor_ahead(&self, at: DVec3, direction: DVec3) -> Option<BodyAhead> {
        self.first_ahead(self.domain.conductors.iter(), at, direction, GRAZING_COSINE, 0.0)
    }

    /// The same for the surfaces that a line crosses: those of dielectrics and space charges.
    pub(crate) fn interface_ahead(&self, at: DVec3, direction: DVec3) -> Option<DVec3> {
        let solids = self.domain.interfaces();
        Some(self.first_ahead(solids, at, direction, INTERFACE_GRAZING_COSINE, f64::MIN)?.offset)
    }

    /// The offset to a conductor's surface from a point inside its metal.
    pub(crate) fn way_out(&self, conductor: usize, at: DVec3) -> Option<DVec3> {
        let pose = &self.domain.pose;
        let nearest = self.domain.conductors[conductor].nearest(self.domain.local(at));
        let offset = pose.scene_from_local * nearest.normal * (-nearest.distance * pose.scale);
        (nearest.distance < 0.0).then_some(offset)
    }

    fn first_ahead<'a>(
        &self,
        solids: impl Iterator<Item = &'a PlacedSolid>,
        at: DVec3,
        direction: DVec3,
        grazing: f32,
        min_distance: f64,
    ) -> Option<BodyAhead> {
        let pose = &self.domain.pose;
        let at = self.domain.local(at);
        let ahead = |(index, solid): (usize, &PlacedSolid)| {
            let nearest = solid.nearest(at);
            let offset = pose.scene_from_local
                * nearest.normal
                * (-nearest.distance.max(min_distance) * pose.scale);
            (distance_ahead(offset, direction, grazing), BodyAhead { offset, index })
        };
        solids.enumerate().map(ahead).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, body)| body)
    }
}

/// How far a line with this direction can run before it may meet the surface that `offset` leads
/// to.
pub(crate) fn distance_ahead(offset: DVec3, direction: DVec3, grazing: f32) -> f64 {
    offset.length() / offset.normalize_or_zero().dot(direction).max(grazing.into())
}
