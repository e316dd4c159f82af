//! An arrow's tip or a dimension's end that lies exactly on an object, or on a body's surface, moves
//! with that object.

use std::collections::HashMap;

use compute::scene::geometry::PlacedSolid;
use glam::DVec3;

use super::annotations::{AxisSets, Dimensions, LineStyles, Notes};
use super::id::ObjectId;
use crate::document::Document;

/// How near a surface an end lies to be on it, as a fraction of the body's reach.
const ON_SURFACE: f64 = 0.004;

/// One handle of an annotation, and the object that it lies on.
#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    annotation: ObjectId,
    handle: usize,
    target: ObjectId,
    /// From the target's position to the handle.
    offset: DVec3,
}

/// The handles of notes and dimensions that point at something, each with its number and place.
pub fn ends(document: &Document) -> impl Iterator<Item = (ObjectId, usize, DVec3)> {
    let annotations = &document.annotations;
    let notes = (0..annotations.notes.len()).map(|index| (ObjectId::of::<Notes>(index), 2));
    let dimensions = annotations.dimensions.iter().enumerate().map(|(index, dimension)| {
        (ObjectId::of::<Dimensions>(index), 2 + usize::from(dimension.vertex.is_some()))
    });
    notes.chain(dimensions).flat_map(|(object, count)| {
        let handles = object.handles(document).into_iter().take(count).enumerate();
        handles.map(move |(handle, at)| (object, handle, at))
    })
}

/// Whether ends can lie on it. They can on anything but notes, dimensions and line styles.
pub fn is_target(object: ObjectId) -> bool {
    let index = object.index_in::<Notes>().or(object.index_in::<Dimensions>());
    index.or(object.index_in::<LineStyles>()).is_none()
}

impl Attachment {
    /// Those that follow `moving`, which is sorted. An end stays if a like object stays under it.
    pub fn all(document: &Document, moving: &[ObjectId]) -> Vec<Self> {
        let key = |at: DVec3| (at + 0.0).to_array().map(f64::to_bits);
        let is_moving = |object: &ObjectId| moving.binary_search(object).is_ok();
        // A note with text leaves its tip behind when it moves.
        let is_left = |object: ObjectId| {
            let note = object.index_in::<Notes>().map(|index| &document.annotations.notes[index]);
            !is_moving(&object) || note.is_some_and(|note| !note.text.is_empty())
        };
        let ends: Vec<_> = ends(document).filter(|end| is_left(end.0)).collect();
        let mut under: HashMap<_, Vec<_>> =
            ends.iter().map(|end| (key(end.2), Vec::new())).collect();
        let objects = ObjectId::all_from(document, 0).take_while(|_| !ends.is_empty());
        for object in objects.filter(|&object| is_target(object)) {
            under.entry(key(object.position(document))).and_modify(|found| found.push(object));
        }
        let bodies = moving.iter().take_while(|_| !ends.is_empty());
        let surfaces: Vec<_> = bodies
            .filter_map(|&body| {
                let margin = ON_SURFACE * body.body().and(body.reach(document))?;
                Some((body, PlacedSolid::new(body.solid(document)?, document.scene.model), margin))
            })
            .collect();
        let attached = ends.iter().filter_map(|&(annotation, handle, at)| {
            // Axes are often centred on a charge, and then the ends belong to the charge.
            let found = &under[&key(at)];
            if found.is_empty() {
                let &(target, _, margin) = surfaces
                    .iter()
                    .find(|(_, solid, margin)| solid.nearest(at).distance.abs() <= *margin)?;
                // A length that has closed up must be able to open again.
                let others = annotation.handles(document);
                let is_closed = annotation.index_in::<Dimensions>().is_some()
                    && handle == 1
                    && others[0].distance(at) <= 2.0 * margin;
                let offset = at - target.position(document);
                return (!is_closed).then_some(Self { annotation, handle, target, offset });
            }
            let owners =
                found.iter().filter(|it| found.len() == 1 || it.index_in::<AxisSets>().is_none());
            let target = *owners.clone().next().filter(|_| owners.clone().all(is_moving))?;
            Some(Self { annotation, handle, target, offset: DVec3::ZERO })
        });
        attached.collect()
    }

    /// Puts the handle back on its object.
    pub fn follow(self, document: &mut Document) {
        let to = self.target.position(document) + self.offset;
        self.annotation.drag_handle(document, self.handle, to);
    }
}

/// Takes ends along with the objects that have moved since `before`, which has the same objects.
pub fn follow_moves(before: &Document, after: &mut Document) {
    if ends(before).next().is_none() {
        return;
    }
    let has_moved = |it: &ObjectId| is_target(*it) && it.position(before) != it.position(after);
    let mut moved: Vec<_> = ObjectId::all_from(before, 0).filter(has_moved).collect();
    moved.sort_unstable();
    Attachment::all(before, &moved).into_iter().for_each(|attachment| attachment.follow(after));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::Charges;
    use crate::{clipboard, parameter};

    const SCENE: &str = r#"
        charge = [{ q = 1, at = [0, 0] }, { q = 1, at = [3, 4], label = 'B' }]
        note = [{ text = '$5', at = [1, 1], arrow_to = [3, 4] }]
        dimension = [{ from = [0, 0], to = [3, 4] }, { from = [1, 0], to = [0, 2], vertex = [0, 0] }]
        axes = [{ lengths = [2, 1], ticks = true }]
        line_style = [{ near = [1, 2], look = "dashed" }]
        moved = { "charge 1 label" = [0, 1], "charge 2 label" = [2, 0], "dimension 2 label" = [3, 0] }
    "#;

    #[test]
    fn annotations_are_saved_and_measure_what_they_mark() {
        let document = Document::from_toml(SCENE).unwrap();
        assert_eq!(Document::from_toml(&document.to_toml()).unwrap(), document);
        assert_eq!(document.annotations.notes[0].text, r"\$5");
        let values = [0, 1].map(|index| ObjectId::of::<Dimensions>(index).detail(&document));
        assert_eq!(values, ["5 m", "90°"]);
    }

    #[test]
    fn ends_follow_their_charge_but_not_a_copy_of_it() {
        let (mut document, second) =
            (Document::from_toml(SCENE).unwrap(), ObjectId::of::<Charges>(1));
        let attachments = Attachment::all(&document, &[second]);
        second.set_position(&mut document, DVec3::X);
        attachments.iter().for_each(|attachment| attachment.follow(&mut document));
        let (note, length) = (&document.annotations.notes[0], &document.annotations.dimensions[0]);
        assert_eq!(
            [note.arrow_to.unwrap().0, length.to, length.from],
            [DVec3::X, DVec3::X, DVec3::ZERO]
        );
        let copies = clipboard::add_copies(&document.clone(), [second], &mut document).unwrap();
        assert!(Attachment::all(&document, &copies).is_empty());
    }

    #[test]
    fn ends_follow_a_swept_charge_and_the_face_of_a_swept_body() {
        let document = Document::from_toml(SCENE).unwrap();
        let swept = parameter::set(&document, "charge.2.at.x", 6.0).unwrap();
        assert_eq!(swept.annotations.dimensions[0].to, DVec3::new(6.0, 4.0, 0.0));

        let slab = "dielectric = [{ shape = 'box', size = [2, 1], at = [0.5, 0] }]
            dimension = [{ from = [-1, 0], to = [-0.5, 0] }]";
        let mut document = Document::from_toml(slab).unwrap();
        for x in [2.0, 0.0, 1.5] {
            document = parameter::set(&document, "dielectric.1.at.x", x).unwrap();
            let length = &document.annotations.dimensions[0];
            assert_eq!([length.from.x, length.to.x], [-1.0, x - 1.0]);
        }
    }

    #[test]
    fn a_moved_label_stays_with_its_object_when_others_come_and_go() {
        let mut document = Document::from_toml(SCENE).unwrap();
        ObjectId::remove_all(
            &mut document,
            &[ObjectId::of::<Charges>(0), ObjectId::of::<Dimensions>(0)],
        );
        clipboard::add_copies(&document.clone(), [ObjectId::of::<Charges>(0)], &mut document)
            .unwrap();
        let places: Vec<_> =
            document.annotations.moved.0.iter().map(|(name, at)| (&**name, at.x)).collect();
        assert_eq!(
            places,
            [("charge 1 label", 2.0), ("charge 2 label", 2.0), ("dimension 1 label", 3.0)]
        );
    }
}
