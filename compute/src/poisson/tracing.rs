//! What a tracer asks of the bodies. `kernels/cuda/bodies.cuh` is its twin.

use glam::DVec3;
use kernels::trace::{FAINTEST_WEIGHT, GRAZING, GRAZING_AN_INTERFACE};

use super::response::Response;
use crate::scene::geometry::PlacedSolid;

/// What clouds do to a line at one point.
pub(crate) struct Absorption {
    /// How fast the field that steers lines converges, in V/m for each of the scene's lengths.
    pub sink: f64,
    /// A cloud that is the cause, as lines number it, and its size.
    pub body: u16,
    pub size: f64,
}

impl Response {
    /// The field at a point in scene coordinates is a positive multiple of `keep × sources + rest`,
    /// with the rest in V/m. The multiple leaves a charge's own field whole inside a dielectric.
    pub(crate) fn steer(&self, at: DVec3) -> (f64, DVec3) {
        let share = self.quick(self.setting.local(at), false);
        let (field, scale) =
            (self.field_in_scene(share.field), share.weight.max(FAINTEST_WEIGHT.into()).recip());
        let is_mirror_plane = self.setting.is_mirrored && at.z == 0.0;
        (share.weight * scale, if is_mirror_plane { field.with_z(0.0) } else { field } * scale)
    }

    /// `sign` is 1 for a line that is traced along the field, and −1 against it.
    pub(crate) fn absorption(&self, at: DVec3, sign: f64) -> Option<Absorption> {
        let (setting, at) = (&*self.setting, self.setting.local(at));
        let holding = (0..setting.space_charges.len()).filter(|&k| setting.space_charges[k].contains(at));
        let (mut density, mut cause) = (0.0, None);
        for k in holding {
            density -= sign * setting.cloud_densities[k];
            cause = if sign * setting.cloud_densities[k] < 0.0 { Some(k) } else { cause };
        }
        let (cloud, scale) = (cause.filter(|_| density > 0.0)?, setting.pose.scale);
        let weight = self.quick(at, false).weight.max(FAINTEST_WEIGHT.into());
        let divergence = density * setting.flux_per_charge / (scale * scale * setting.metres);
        Some(Absorption {
            sink: divergence / (setting.permittivity(setting.region_at(at)) * weight),
            body: (setting.conductors.len() + cloud) as u16,
            size: setting.space_charges[cloud].outer.half_size().truncate().max_element() * scale,
        })
    }

    /// A point on the ground plane, and the plane's normal.
    pub(crate) fn mirror(&self) -> Option<(DVec3, DVec3)> {
        let pose = &self.setting.pose;
        self.setting.has_plane().then_some((pose.centre, pose.scene_from_local.y_axis))
    }

    /// The way to the conductor that a line with this heading may reach first. It is zero in metal.
    pub(crate) fn metal_ahead(&self, at: DVec3, heading: DVec3) -> Option<(DVec3, usize)> {
        self.first_ahead(self.setting.conductors.iter(), at, heading, GRAZING, 0.0)
    }

    /// The same for the surfaces that a line crosses: those of dielectrics and clouds.
    pub(crate) fn interface_ahead(&self, at: DVec3, heading: DVec3) -> Option<DVec3> {
        let hulls =
            self.setting.dielectrics.iter().map(|(hull, _)| hull).chain(&self.setting.space_charges);
        Some(self.first_ahead(hulls, at, heading, GRAZING_AN_INTERFACE, f64::MIN)?.0)
    }

    fn first_ahead<'a>(
        &self,
        hulls: impl Iterator<Item = &'a PlacedSolid>,
        at: DVec3,
        heading: DVec3,
        grazing: f32,
        least_distance: f64,
    ) -> Option<(DVec3, usize)> {
        let pose = &self.setting.pose;
        let at = self.setting.local(at);
        let way = |(place, hull): (usize, &PlacedSolid)| {
            let nearest = hull.nearest(at);
            let way = pose.scene_from_local
                * nearest.normal
                * (-nearest.distance.max(least_distance) * pose.scale);
            (run_to(way, heading, grazing), way, place)
        };
        hulls
            .enumerate()
            .map(way)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, way, place)| (way, place))
    }
}

/// How far a line with this heading can run before it may meet the surface that `way` leads to.
pub(crate) fn run_to(way: DVec3, heading: DVec3, grazing: f32) -> f64 {
    way.length() / way.normalize_or_zero().dot(heading).max(grazing.into())
}
