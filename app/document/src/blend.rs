//! The scenes between two lecture steps.

use std::sync::Arc;

use compute::scene::Charge;

use crate::document::Document;
use crate::objects::ObjectId;

/// With more charges than this, a transition only moves the camera: matching them is quadratic.
const MAX_CHARGES: usize = 500;

/// The picture a fraction `t` of the way from one step to the next.
///
/// Objects that both steps have are interpolated. Charges that only one has grow from nothing or
/// shrink to it, so the lines bend smoothly. Everything else is as in `to` from the start.
pub fn blend(from: &Document, to: &Document, t: f64) -> Document {
    if t <= 0.0 || t >= 1.0 {
        return if t <= 0.0 { from.clone() } else { to.clone() };
    }
    let mut blended = to.clone();
    if let Some((start, end)) = from.camera.zip(to.camera) {
        blended.camera = Some(start.lerp(end, t));
    }
    let (old, new) = (&from.scene, &to.scene);
    let comparable = old.model == new.model && old.units == new.units;
    if comparable && old.charges.len().max(new.charges.len()) <= MAX_CHARGES {
        blended.scene.background_field = old.background_field.lerp(new.background_field, t);
        blend_charges(from, &mut blended, t);
        ObjectId::all_but_charges(to)
            .for_each(|object| interpolate_object(object, from, &mut blended, t));
    }
    blended
}

fn blend_charges(from: &Document, blended: &mut Document, t: f64) {
    let matches = matches(from, blended);
    let charges = Arc::make_mut(&mut blended.scene.charges);
    for (charge, matched) in charges.iter_mut().zip(&matches) {
        let start = matched.map_or(Charge { q: 0.0, ..*charge }, |old| from.scene.charges[old]);
        if start != *charge {
            *charge =
                Charge { at: start.at.lerp(charge.at, t), q: start.q + (charge.q - start.q) * t };
        }
    }
    let removed =
        (0..).zip(from.scene.charges.iter()).filter(|(old, _)| !matches.contains(&Some(*old)));
    charges.extend(removed.map(|(_, charge)| Charge { q: charge.q * (1.0 - t), ..*charge }));
}

/// For each charge of `to`, the one of `from` that it continues: one in the same place, or else
/// one with the same label, or else one of the same size.
fn matches(from: &Document, to: &Document) -> Vec<Option<usize>> {
    let (old, new) = (&from.scene.charges, &to.scene.charges);
    let criteria: [&dyn Fn(usize, usize) -> bool; 3] = [
        &|i, j| old[i].at == new[j].at,
        &|i, j| from.labels.get(i).is_some() && from.labels.get(i) == to.labels.get(j),
        &|i, j| old[i].q == new[j].q,
    ];
    let (mut matches, mut free) = (vec![None; new.len()], vec![true; old.len()]);
    for is_match in criteria {
        for (j, matched) in matches.iter_mut().enumerate().filter(|(_, found)| found.is_none()) {
            *matched = (0..old.len()).find(|&i| free[i] && is_match(i, j));
            if let Some(i) = *matched {
                free[i] = false;
            }
        }
    }
    matches
}

/// Moves an object and its handles back towards where they were in `from`.
fn interpolate_object(object: ObjectId, from: &Document, blended: &mut Document, t: f64) {
    if !object.exists_in(from) || object.noun(from) != object.noun(blended) {
        return;
    }
    let (start, end) = (object.position(from), object.position(blended));
    let handles = object.handles(from).into_iter().zip(object.handles(blended));
    if start != end {
        object.set_position(blended, start.lerp(end, t));
    }
    for (handle, (old, new)) in handles.enumerate() {
        let resized = !(old - start).abs_diff_eq(new - end, (new - end).length() * 1e-9);
        if resized {
            object.drag_handle(blended, handle, old.lerp(new, t));
        }
    }
}

#[cfg(test)]
mod tests {
    use compute::scene::{Model, Scene};
    use glam::DVec3;

    use super::*;

    fn on_axis(charges: &[(f64, f64)]) -> Document {
        let charges = charges.iter().map(|&(x, q)| Charge { at: DVec3::X * x, q });
        Document::new(Scene::new(Model::Slice, charges.collect()))
    }

    #[test]
    fn charges_move_grow_and_fade() {
        let from = on_axis(&[(0.0, 1.0), (4.0, -2.0), (9.0, 3.0)]);
        let to = on_axis(&[(8.0, -2.0), (0.0, 5.0), (-3.0, -8.0)]);
        let quarter = on_axis(&[(5.0, -2.0), (0.0, 2.0), (-3.0, -2.0), (9.0, 2.25)]);
        assert_eq!(blend(&from, &to, 0.25), quarter);
        assert_eq!([blend(&from, &to, 0.0), blend(&from, &to, 1.0)], [from, to]);
    }

    #[test]
    fn other_objects_move_too() {
        let probe_at = |x| Document { probes: vec![DVec3::X * x], ..Document::default() };
        assert_eq!(blend(&probe_at(0.0), &probe_at(4.0), 0.25), probe_at(1.0));
    }
}
