//! The selection, and the edits that act on it.

use compute::scene::SourceId;
use document::Document;
use document::instruments::Follow;
use document::objects::attachments::Attachment;
use document::objects::{Charges, ObjectId, ObjectKind, Shapes};
use glam::DVec3;

use super::state::Draft;

impl Draft {
    pub fn selection(&self) -> &[ObjectId] {
        &self.selection
    }

    pub fn is_selected(&self, object: ObjectId) -> bool {
        self.selection.binary_search(&object).is_ok()
    }

    /// Replaces the selection, and ends any gesture.
    pub fn select(&mut self, objects: impl IntoIterator<Item = ObjectId>) {
        self.in_gesture = false;
        let present = objects.into_iter().filter(|object| object.exists_in(self.document()));
        self.selection = present.collect();
        self.selection.sort();
        self.selection.dedup();
        ObjectId::drop_cuts_within(&mut self.selection, &self.document);
    }

    pub fn select_all(&mut self) {
        self.select(ObjectId::all_from(self.document(), 0).collect::<Vec<_>>());
    }

    pub fn toggle_selected(&mut self, object: ObjectId) {
        let added = (!self.is_selected(object)).then_some(object);
        let others = std::mem::take(&mut self.selection).into_iter().filter(|&kept| kept != object);
        self.select(others.chain(added));
    }

    /// The indices of the selected point charges.
    pub fn selected_charges(&self) -> impl Iterator<Item = usize> {
        self.selection.iter().map_while(|object| object.index_in::<Charges>())
    }

    /// The selection, if it is one charge or one shape.
    pub fn selected_source(&self) -> Option<SourceId> {
        let [only] = self.selection[..] else { return None };
        let charge = only.index_in::<Charges>().map(|index| SourceId::Charge(index as u32));
        charge.or_else(|| only.index_in::<Shapes>().map(|index| SourceId::Shape(index as u32)))
    }

    pub fn followed_source(&self) -> Option<SourceId> {
        self.document().instruments.follow.source(&self.document().scene)
    }

    /// Shows the selected source's flux in the picture, or else stops showing any.
    pub fn toggle_follow(&mut self) {
        let source =
            self.selected_source().filter(|&source| Some(source) != self.followed_source());
        self.edit(|document| document.instruments.follow = Follow::of(source));
    }

    /// Gives each selected object a new position from its index in the selection and its old one.
    pub fn move_selection(&mut self, destination: impl Fn(usize, DVec3) -> DVec3) {
        let mut attachments = self.attachments.take().filter(|_| self.in_gesture);
        let mut mover = std::mem::take(&mut self.charge_mover);
        self.edit_selection(|document, selection| {
            let attachments =
                attachments.get_or_insert_with(|| Attachment::all(document, selection));
            let mut places = Vec::new();
            for (index, object) in selection.iter().enumerate() {
                let to = destination(index, object.position(document));
                match object.index_in::<Charges>() {
                    Some(charge) => places.push((charge, to)),
                    None => object.set_position(document, to),
                }
            }
            mover.apply(&mut document.scene, &places);
            attachments.iter().for_each(|attachment| attachment.follow(document));
        });
        (self.attachments, self.charge_mover) = (attachments, mover);
    }

    pub(in crate::editor) fn edit_selection(
        &mut self,
        change: impl FnOnce(&mut Document, &mut Vec<ObjectId>),
    ) {
        self.finish_transition();
        if !self.selection.is_empty() {
            let mut selection = std::mem::take(&mut self.selection);
            self.edit(|document| change(document, &mut selection));
            self.selection = selection;
        }
    }

    pub fn can_resize(&self) -> bool {
        self.selection.last().is_some_and(|last| !last.handles(self.document()).is_empty())
    }

    /// Scales each selected object about its position.
    pub fn resize_selection(&mut self, factor: f64) {
        self.edit_selection(|document, selection| {
            selection.iter().for_each(|object| object.resize(document, factor));
        });
    }

    pub fn delete_selection(&mut self) {
        self.in_gesture = false;
        self.edit_selection(|document, selection| {
            ObjectId::remove_all(document, &std::mem::take(selection));
        });
    }

    /// Gives each selected charge a new value from its old one.
    pub fn change_selected_charges(&mut self, change: impl Fn(f64) -> f64) {
        if self.selected_charges().next().is_some() {
            self.edit_selection(|document, selection| {
                let charges = Charges::list_mut(document);
                for index in selection.iter().map_while(|object| object.index_in::<Charges>()) {
                    charges[index].q = change(charges[index].q) + 0.0;
                }
            });
        }
    }

    pub fn can_flip(&self) -> bool {
        self.selection.first().is_some_and(|first| {
            first.index_in::<Charges>().or(first.index_in::<Shapes>()).is_some()
        })
    }

    /// Reverses the sign of the selected charges and shapes, and of any label that starts with one.
    pub fn flip_selection(&mut self) {
        self.change_selected_charges(|q| -q);
        self.edit_selection(|document, selection| {
            for object in selection {
                if let Some(index) = object.index_in::<Shapes>() {
                    let q = &mut document.scene.shapes[index].q;
                    *q = 0.0 - *q;
                } else if let Some(index) = object.index_in::<Charges>()
                    && let Some(label) = document.labels.get(index).and_then(with_opposite_sign)
                {
                    document.labels.set(index, &label);
                }
            }
        });
    }
}

fn with_opposite_sign(label: &str) -> Option<String> {
    if let Some(formula) = label.strip_prefix('$') {
        return Some(format!("${}", with_opposite_sign(formula)?.replacen('−', "-", 1)));
    }
    let negative = label.strip_prefix('+').map(|rest| format!("−{rest}"));
    negative.or_else(|| label.strip_prefix(['−', '-']).map(|rest| format!("+{rest}")))
}
