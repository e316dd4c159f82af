//! The field along a ground plane, from which the charge on any part of it follows.

use glam::DVec3;

use super::response::Response;
use crate::scene::geometry::PlacedSolid;

/// This many steps from a surface, the table is coarse enough to make the sum over charges worth it.
const SUMMED_FROM: f64 = 10.0;

impl Response {
    /// The distance to the nearest body's surface other than a ground plane, and that body's radius.
    /// A face that lies on the plane is passed over, since the plane's field runs straight through it.
    pub(crate) fn nearest_body(&self, at: DVec3) -> (f64, f64) {
        let (setting, scale) = (&*self.setting, self.setting.pose.scale);
        let each = setting.surfaces().chain(&setting.space_charges).map(|hull| {
            let (at, radius) = (setting.local(at), hull.extent().radius());
            let nearest = hull.nearest(at);
            let is_foot = nearest.distance <= 0.0 && nearest.normal.y < -0.99;
            let distance = if is_foot { to_wall(hull, at) } else { nearest.distance.abs() };
            (distance * scale, radius * scale)
        });
        each.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, f64::INFINITY))
    }

    /// D over the medium's permittivity at a point of the ground plane, where the sources and their
    /// images give `bare`.
    pub(crate) fn displacement(&self, at: DVec3, bare: DVec3) -> DVec3 {
        let (setting, local) = (&*self.setting, self.setting.local(at));
        if setting.conductors.iter().any(|hull| !hull.is_plane() && hull.contains(local)) {
            return DVec3::ZERO;
        }
        let region = setting.region_at(local);
        let summed = self.gridded.as_ref().filter(|gridded| {
            let is_clear = |hull: &PlacedSolid| {
                let nearest = hull.nearest(local);
                let foot = local - nearest.normal * nearest.distance;
                nearest.distance.abs() > SUMMED_FROM * gridded.guess.grid.spacing_at(foot)
            };
            setting.surfaces().chain(&setting.space_charges).all(is_clear)
        });
        let share = match summed {
            Some(gridded) => gridded.layers[region].read(setting, local, false),
            None => self.quick(local, false),
        };
        let field = bare * setting.weight(region) + self.field_in_scene(share.field);
        field * setting.permittivity(region)
    }
}

/// About how far a point on the ground inside a body is from that body's side.
fn to_wall(hull: &PlacedSolid, at: DVec3) -> f64 {
    let mut least = f64::INFINITY;
    for way in [DVec3::X, DVec3::Z, DVec3::X + DVec3::Z, DVec3::X - DVec3::Z] {
        hull.crossings(at, way.normalize(), |from, to| least = least.min(from.abs().min(to.abs())));
    }
    least
}
