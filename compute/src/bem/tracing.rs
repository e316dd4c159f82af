//! What a tracer asks of the bodies. `kernels/cuda/bodies.cuh` is its twin.

use glam::DVec3;
use kernels::trace::{GRAZING_COSINE, INTERFACE_GRAZING_COSINE};

use super::response::Response;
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
    /// What the bodies add to the field that lines follow, in V/m at a point in scene coordinates.
    pub(crate) fn tracer_field(&self, at: DVec3) -> DVec3 {
        let field =
            self.layer.sample(self.domain.local(at), 6.0).field * self.domain.volts_per_metre;
        if self.domain.is_mirrored && at.z == 0.0 { field.with_z(0.0) } else { field }
    }

    /// `sign` is 1 for a line that is traced along the field, and −1 against it.
    pub(crate) fn absorption(&self, at: DVec3, sign: f64) -> Option<Absorption> {
        let (domain, volumes) = (&*self.domain, &self.layer.problem.space_charges);
        let solids = &domain.interfaces[domain.scene.bodies.dielectrics.len()..];
        let (mut density, mut cause) = (0.0, None);
        for k in (0..volumes.len()).filter(|&k| solids[k].contains(at)) {
            density -= sign * volumes[k].density;
            cause = if sign * volumes[k].density < 0.0 { Some(k) } else { cause };
        }
        let body = cause.filter(|_| density > 0.0)?;
        let divergence =
            density * domain.solid_angle() * domain.volts_per_metre / domain.frame.scale;
        Some(Absorption {
            sink: divergence / self.permittivity_at(at),
            body: SourceId::SpaceCharge(body as u32),
            size: solids[body].extent().radius() / 1.5,
        })
    }

    /// The conductor that a line with this direction may reach first. In metal the offset is zero.
    pub(crate) fn conductor_ahead(&self, at: DVec3, direction: DVec3) -> Option<BodyAhead> {
        self.first_ahead(
            self.domain.conductors.iter().map(|it| &it.0),
            at,
            direction,
            GRAZING_COSINE,
            0.0,
        )
    }

    /// The same for the surfaces that a line crosses: those of dielectrics and space charges.
    pub(crate) fn interface_ahead(&self, at: DVec3, direction: DVec3) -> Option<DVec3> {
        let solids = self.domain.interfaces.iter();
        Some(self.first_ahead(solids, at, direction, INTERFACE_GRAZING_COSINE, f64::MIN)?.offset)
    }

    /// The offset to a conductor's surface from a point inside its metal.
    pub(crate) fn way_out(&self, conductor: usize, at: DVec3) -> Option<DVec3> {
        let nearest = self.domain.conductors[conductor].0.nearest(at);
        let offset = nearest.normal * -nearest.distance;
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
        let ahead = |(index, solid): (usize, &PlacedSolid)| {
            let nearest = solid.nearest(at);
            let offset = nearest.normal * -nearest.distance.max(min_distance);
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
