//! Which conductors touch.

use glam::{DMat3, DVec3};

use super::curve::GENERIC;
use super::materials::Materials;
use crate::scene::frame::Extent;
use crate::scene::source_id::SourceId;

/// The pairs of conductors that share one of some points, in order.
pub fn contacts(materials: &Materials, points: &[DVec3]) -> Vec<[u32; 2]> {
    let (mut pairs, mut near) = (std::collections::BTreeSet::new(), Vec::new());
    for &at in points {
        near.clear();
        near.extend(materials.bodies_near(at).filter_map(|body| match materials.bodies[body].id {
            SourceId::Conductor(index) => Some((index, body)),
            _ => None,
        }));
        if near.len() > 1 {
            near.retain(|(_, body)| touches(materials, *body, at));
            pairs.extend(
                near.iter().flat_map(|a| near.iter().filter(|b| a.0 < b.0).map(|b| [a.0, b.0])),
            );
        }
    }
    pairs.into_iter().collect()
}

/// Whether a point is in a body or on its surface.
fn touches(materials: &Materials, body: usize, at: DVec3) -> bool {
    let (parts, margin) = (&materials.bodies[body].parts, 2.0 * materials.tolerance);
    let is_on = |is_chosen: &dyn Fn(usize) -> bool| {
        materials
            .faces_near(Extent::of([at]), is_chosen)
            .any(|face| materials.faces[face].0.holds(at, margin))
    };
    if !materials.is_inside(parts.start, at, None) && !is_on(&|part| part == parts.start) {
        return false;
    }
    if !is_on(&|part| part != parts.start && parts.contains(&part)) {
        return !materials.is_cut_away(body, at, None);
    }
    // The mouth of a flush cut is on both surfaces, yet has no metal near it.
    let turn = DMat3::from_axis_angle(DVec3::new(1.0, GENERIC, 0.3).normalize(), GENERIC);
    let steps = (0..27).map(|k| DVec3::from_array([k % 3, k / 3 % 3, k / 9].map(f64::from)) - 1.0);
    let is_sheet = materials.parts[parts.start].part.is_sheet;
    steps.filter(|step| *step != DVec3::ZERO).map(|step| at + turn * step * 2.0 * margin).any(
        |near| {
            if is_sheet {
                !materials.is_cut_away(body, near, None)
            } else {
                materials.fills(body, near, None)
            }
        },
    )
}
