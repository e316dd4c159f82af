//! The edits that depend on the view, or that have something to tell the user.

use anyhow::{Context, Result};
use compute::scene::{Geometry, LengthUnit, Mesh, Model, Solid};
use document::objects::{Conductors, ObjectId, Role, add, profile_mut, remove_point, split_side};
use document::{Document, clipboard};
use glam::{DVec3, Vec2};

use super::picking::{Grip, Hit};
use super::placement::{PlaceFn, default_conductor};
use super::state::Editor;
use super::viewport::{is_visible, rounded, snap_step};
use crate::numbers;

/// Duplicating a selection again and again doubles it, and must stop before memory does.
const MAX_OBJECTS: usize = 20_000_000;

impl Editor {
    /// Makes the selection what a menu opened at this point of the canvas should act on.
    pub fn select_for_menu(&mut self, at: Vec2) {
        match self.picker().hit(at).map(Hit::object) {
            Some(Some(object)) if !self.draft.is_selected(object) => self.draft.select([object]),
            Some(_) => {}
            None => self.draft.select([]),
        }
    }

    /// Selects one object, and brings it into view.
    pub fn select_and_reveal(&mut self, object: ObjectId) {
        let position = object.position(self.document());
        self.draft.select([object]);
        self.viewport.reveal(&mut self.draft, position);
    }

    /// Draws only these atoms' lines, and turns to them. With none, it shows the whole molecule.
    pub fn show_site(&mut self, atoms: Vec<usize>) {
        let camera = self.document().camera_on(&atoms);
        self.draft.edit(|document| document.seeding.site = atoms);
        match camera {
            Some(to) => self.viewport.animate(&mut self.draft, |camera| *camera = to),
            None => self.viewport.fit(&mut self.draft),
        }
    }

    /// Moves the selection by grid steps, or by tenths of one, to the right, up and towards the
    /// viewer. Each of those is the scene's axis that looks most like it.
    pub fn nudge(&mut self, steps: DVec3, fine: bool) {
        let step = snap_step(&self.view()) / if fine { 10.0 } else { 1.0 };
        let nearest_axis = |direction: DVec3| {
            let axis = direction.abs().max_position();
            DVec3::AXES[axis] * direction[axis].signum()
        };
        let [right, up, _] = self.view().axes();
        let right = nearest_axis(right);
        let up = nearest_axis(up.reject_from_normalized(right));
        let shift = (right * steps.x + up * steps.y + right.cross(up) * steps.z) * step;
        let precision = step * 1e-6;
        let moved = shift.cmpne(DVec3::ZERO);
        self.draft.move_selection(|_, at| {
            DVec3::select(moved, (at + shift).map(|x| rounded(x, precision)), at)
        });
    }

    /// Copies the selection a little way off, and selects the copies.
    pub fn duplicate_selection(&mut self) {
        if ObjectId::count_all(self.document()) + self.draft.selection().len() > MAX_OBJECTS {
            let limit = numbers::count(MAX_OBJECTS, "object");
            return self.notices.warn([format!("Duplicating stops at {limit}.")]);
        }
        self.draft.finish_transition();
        let (originals, selection) = (self.document().clone(), self.draft.selection().to_vec());
        match self.add_copies(&originals, selection).context("cannot duplicate the selection") {
            Ok(()) => self.nudge(DVec3::new(1.0, -1.0, 0.0), false),
            Err(error) => self.notices.error(error),
        }
    }

    /// Adds copies of another document's objects, and selects them.
    fn add_copies(
        &mut self,
        from: &Document,
        objects: impl IntoIterator<Item = ObjectId>,
    ) -> Result<()> {
        let copies = self.draft.edit(|document| clipboard::add_copies(from, objects, document))?;
        self.draft.select(copies);
        Ok(())
    }

    /// Places an object with no pointer: in the middle of the view, or the first free spot beside.
    pub fn place_in_view(&mut self, place: PlaceFn) {
        let centre = self.viewport.size() / 2.0;
        let mut spots = (0..8u8).map(|step| centre + Vec2::X * 72.0 * f32::from(step));
        let free = spots.find(|&spot| !matches!(self.picker().hit(spot), Some(Hit::Mark(_))));
        let at = self.viewport.position_under(&self.draft, free.unwrap_or(centre));
        self.viewport.place(&mut self.draft, place, at);
    }

    /// Removes the profile's point at this point of the canvas, or adds one in the middle of the
    /// side there. Returns whether there was either.
    pub fn add_or_remove_point(&mut self, at: Vec2) -> bool {
        let Some(Hit::Grip(Grip::Handle(object, handle))) = self.picker().hit(at) else {
            return false;
        };
        let (change, index): (fn(&mut _, _), _) = match object.roles(self.document()).get(handle) {
            Some(Role::Point(index)) => (remove_point, *index),
            Some(Role::Bend(index)) => (split_side, *index),
            _ => return false,
        };
        let change =
            |solid: &mut Solid| profile_mut(solid).into_iter().for_each(|it| change(it, index));
        if let Err(problem) = self.draft.edit(|document| object.edit_solid(document, change)) {
            self.notices.warn([format!("That would give a shape that {problem}.")]);
        }
        true
    }

    /// Adds a conductor where its file puts it. An empty scene takes the usual unit of such files.
    pub fn import_mesh(&mut self, mesh: Mesh) -> Result<()> {
        self.draft.finish_interaction();
        let (mut grown, name) = (self.document().clone(), mesh.name().to_owned());
        let is_first = ObjectId::count_all(&grown) == 0;
        if is_first {
            (grown.scene.model, grown.scene.units.length) = (Model::ThreeD, LengthUnit::Millimetre);
        }
        let solid = Solid::new(Geometry::Mesh { mesh: mesh.into(), scale: 1.0 }, DVec3::ZERO);
        let mut part = Document::default();
        part.scene.units = grown.scene.units;
        let object = add::<Conductors>(&mut part, default_conductor(&grown.scene, solid));
        let added = clipboard::add_copies(&part, [object], &mut grown)
            .with_context(|| format!("cannot import {name}"))?;
        self.draft.edit(|document| *document = grown);
        self.draft.select(added);
        if is_first {
            self.viewport.set_orbit(&mut self.draft, true);
            self.draft.finish_transition();
        }
        self.viewport.fit(&mut self.draft);
        let unit = part.scene.units.length.symbol();
        self.notices
            .info(format!("Imported {name}, read in {unit}. Its Width or Scale changes that."));
        Ok(())
    }

    /// Switches the model, and turns to the view that suits it.
    pub fn set_model(&mut self, model: Model) {
        self.draft.edit(|document| document.scene.model = model);
        self.viewport.set_orbit(&mut self.draft, model == Model::ThreeD);
    }

    /// The selection as text that [`Self::paste`] and spreadsheets read.
    pub fn copied_text(&self) -> Result<String> {
        clipboard::write(self.document(), self.draft.selection())
    }

    /// Adds copied objects or a table's charges, in the scene's units, and selects them.
    pub fn paste(&mut self, text: &str) -> Result<()> {
        let opened = clipboard::read(text)?;
        let pasted = &opened.document;
        self.add_copies(pasted, ObjectId::all_from(pasted, 0)).context("cannot paste")?;
        let (view, added) = (self.view(), self.draft.selection());
        let message = if added.len() == pasted.scene.charges.len() {
            let (count, units) = (numbers::count(added.len(), "charge"), pasted.scene.units);
            let (length, size) = (units.length.symbol(), units.charge.symbol());
            format!("Pasted {count}, read in {length} and {size}.")
        } else {
            format!("Pasted {}.", numbers::count(added.len(), "object"))
        };
        if !added.iter().all(|object| is_visible(&view, object.position(self.document()))) {
            self.viewport.fit(&mut self.draft);
        }
        self.notices.info(message);
        self.notices.warn(opened.warnings);
        Ok(())
    }
}
