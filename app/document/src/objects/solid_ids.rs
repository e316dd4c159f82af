//! What can be asked of an object that is a body or a cut.

use anyhow::Result;
use compute::scene::Solid;

use super::bodies::{Conductors, Dielectrics, SpaceCharges};
use super::cuts::{self, Cuts};
use super::id::ObjectId;
use super::kind::UnitRatios;
use super::solids::{self, Role};
use crate::document::Document;

impl ObjectId {
    /// A cut's is in the axes of its body.
    pub fn solid(self, document: &Document) -> Option<&Solid> {
        let bodies = &document.scene.bodies;
        if let Some(index) = self.index_in::<Cuts>() {
            return cuts::locate(document, index).map(|(_, body, own)| &body.cuts[own]);
        }
        (self.index_in::<Conductors>().and_then(|k| Some(&bodies.conductors.get(k)?.solid)))
            .or_else(|| Some(&bodies.dielectrics.get(self.index_in::<Dielectrics>()?)?.solid))
            .or_else(|| Some(&bodies.space_charges.get(self.index_in::<SpaceCharges>()?)?.solid))
    }

    fn solid_mut(self, document: &mut Document) -> Option<&mut Solid> {
        if let Some(index) = self.index_in::<Cuts>() {
            return cuts::get_mut(document, index);
        }
        let position =
            document.scene.bodies.solids().position(|(id, _)| Some(id) == self.body())?;
        document.scene.bodies.solids_mut().nth(position)
    }

    /// Its solid in the scene's coordinates.
    pub fn solid_in_scene(self, document: &Document) -> Option<Solid> {
        let solid = self.solid(document)?;
        Some(self.index_in::<Cuts>().map_or_else(|| solid.clone(), |k| cuts::in_scene(document, k)))
    }

    /// Changes its solid, unless that gives it a new problem, as [`Solid::problem`] words it.
    pub fn edit_solid(
        self,
        document: &mut Document,
        change: impl FnOnce(&mut Solid),
    ) -> Result<(), &'static str> {
        let model = document.scene.model;
        let problem = |solid: &Solid| {
            if self.body().is_some() { solid.problem(model) } else { solid.problem_as_cut() }
        };
        let Some(solid) = self.solid_mut(document) else { return Ok(()) };
        let mut changed = solid.clone();
        change(&mut changed);
        if let Some(new) = problem(&changed).filter(|new| Some(*new) != problem(solid)) {
            return Err(new);
        }
        *solid = changed;
        Ok(())
    }

    /// No part of a body or a cut is further from its position. A plane has no such bound.
    pub fn reach(self, document: &Document) -> Option<f64> {
        solids::reach(self.solid(document)?)
    }

    /// What each handle of a body or a cut does.
    pub fn roles(self, document: &Document) -> Vec<Role> {
        let handles = self
            .solid_in_scene(document)
            .map(|it| solids::local_handles(&it, document.scene.model));
        handles.into_iter().flatten().map(|(role, _)| role).collect()
    }

    /// Scales it about its position: a solid as a whole, and anything else by its handles.
    pub fn resize(self, document: &mut Document, factor: f64) {
        if self.solid(document).is_some() {
            let scale =
                |solid: &mut Solid| solids::about_middle(solid, |solid| solid.scale(factor));
            // It fails only at the limits of size, where there is nothing to say.
            return self.edit_solid(document, scale).unwrap_or_default();
        }
        let (centre, handles) = (self.position(document), self.handles(document));
        for (number, handle) in handles.into_iter().enumerate() {
            self.drag_handle(document, number, centre.lerp(handle, factor));
        }
    }

    /// Adds a cut to a body, and returns it.
    pub fn add_cut(self, document: &mut Document, cut: Solid) -> Option<Self> {
        cuts::add(document, self.body()?, cut).map(Self::of::<Cuts>)
    }

    /// Leaves out each cut whose body is there too, since it goes wherever its body does.
    pub fn drop_cuts_within(objects: &mut Vec<Self>, document: &Document) {
        let bodies: Vec<_> = objects.iter().filter_map(|object| object.body()).collect();
        let body_of = |object: &Self| cuts::locate(document, object.index_in::<Cuts>()?);
        objects.retain(|object| body_of(object).is_none_or(|(body, ..)| !bodies.contains(&body)));
    }

    /// Adds copies of some objects, which are sorted, to another document, and returns them.
    pub(crate) fn copy_all(
        mut objects: Vec<Self>,
        from: &Document,
        to: &mut Document,
        ratios: UnitRatios,
    ) -> Result<Vec<Self>> {
        Self::drop_cuts_within(&mut objects, from);
        let copy = |object: Self| match object.index_in::<Cuts>() {
            Some(index) => cuts::copy(from, index, to).map(Self::of::<Cuts>),
            None => Ok(object.copy(from, to, ratios)),
        };
        objects.into_iter().map(copy).collect()
    }
}
