//! The field along a ground plane, from which the charge on any part of it follows.

use glam::DVec3;

use super::response::Response;
use crate::scene::geometry::PlacedSolid;

/// This many steps from a surface, the table is coarse enough to make the sum over charges worth
/// it.
const SUMMED_FROM: f64 = 10.0;

/// A ground plane in scene coordinates.
#[derive(Clone, Copy)]
pub(crate) struct GroundPlane {
    pub point: DVec3,
    /// The unit vector out of the metal.
    pub normal: DVec3,
}

/// In scene units. Both are infinite if there is no body.
pub(crate) struct NearestBody {
    pub distance: f64,
    pub radius: f64,
}

impl Response {
    pub(crate) fn ground_plane(&self) -> Option<GroundPlane> {
        let pose = &self.domain.pose;
        let plane = GroundPlane { point: pose.centre, normal: pose.scene_from_local.y_axis };
        self.domain.has_plane().then_some(plane)
    }

    /// The distance to the nearest body's surface other than a ground plane, and that body's
    /// radius. A face that lies on the plane is passed over, since the plane's field runs straight
    /// through it.
    pub(crate) fn nearest_body(&self, at: DVec3) -> NearestBody {
        let (domain, scale) = (&*self.domain, self.domain.pose.scale);
        let each = domain.surfaces().chain(&domain.space_charges).map(|solid| {
            let (at, radius) = (domain.local(at), solid.extent().radius());
            let nearest = solid.nearest(at);
            let is_foot = nearest.distance <= 0.0 && nearest.normal.y < -0.99;
            let distance = if is_foot { to_wall(solid, at) } else { nearest.distance.abs() };
            NearestBody { distance: distance * scale, radius: radius * scale }
        });
        let none = NearestBody { distance: f64::INFINITY, radius: f64::INFINITY };
        each.min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap_or(none)
    }

    /// D over the medium's permittivity at a point of the ground plane, where the sources and their
    /// images give `sources`.
    pub(crate) fn displacement(&self, at: DVec3, sources: DVec3) -> DVec3 {
        let (domain, local) = (&*self.domain, self.domain.local(at));
        if domain.conductors.iter().any(|solid| !solid.is_plane() && solid.contains(local)) {
            return DVec3::ZERO;
        }
        let region = domain.region_at(local);
        let summed = self.gridded.as_ref().filter(|gridded| {
            let is_clear = |solid: &PlacedSolid| {
                let nearest = solid.nearest(local);
                let foot = local - nearest.normal * nearest.distance;
                nearest.distance.abs() > SUMMED_FROM * gridded.solution.grid.spacing_at(foot)
            };
            domain.surfaces().chain(&domain.space_charges).all(is_clear)
        });
        let sample = match summed {
            Some(gridded) => gridded.layers[region].read(domain, local, false),
            None => self.interpolated(local, false),
        };
        let field = sources * domain.weight(region) + self.field_in_scene(sample.field);
        field * domain.permittivity(region)
    }
}

/// About how far a point on the ground inside a body is from that body's side.
fn to_wall(solid: &PlacedSolid, at: DVec3) -> f64 {
    let mut nearest = f64::INFINITY;
    for ray in [DVec3::X, DVec3::Z, DVec3::X + DVec3::Z, DVec3::X - DVec3::Z] {
        solid.crossings(at, ray.normalize(), |a, b| nearest = nearest.min(a.abs().min(b.abs())));
    }
    nearest
}
