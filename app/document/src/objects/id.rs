//! Objects of every kind, addressed in one way.

use std::any::TypeId;

use compute::scene::Model;
use glam::DVec3;

use super::bodies::{Clouds, Conductors, Dielectrics};
use super::charges::Charges;
use super::instruments::{GaussianSurfaces, Particles, Rulers};
use super::kind::{ObjectKind, Outline};
use super::shapes::Shapes;
use crate::document::Document;

/// Every kind, in the order of the object list and the Tab key.
const KINDS: &[&dyn ErasedKind] = &[
    &Charges,
    &Shapes,
    &Conductors::KIND,
    &Dielectrics::KIND,
    &Clouds::KIND,
    &Pins,
    &Probes,
    &GaussianSurfaces,
    &Particles,
    &Rulers,
];

/// [`ObjectKind`] with its value's type hidden.
trait ErasedKind: Sync {
    fn identity(&self) -> TypeId;
    fn count(&self, document: &Document) -> usize;
    fn noun(&self, document: &Document, index: usize) -> &'static str;
    fn detail(&self, document: &Document, index: usize) -> String;
    fn position(&self, document: &Document, index: usize) -> DVec3;
    fn set_position(&self, document: &mut Document, index: usize, to: DVec3);
    fn outline(&self, document: &Document, index: usize) -> Outline;
    fn handles(&self, document: &Document, index: usize) -> Vec<DVec3>;
    fn drag_handle(&self, document: &mut Document, index: usize, handle: usize, to: DVec3);
    fn duplicate(&self, document: &mut Document, index: usize);
    fn remove(&self, document: &mut Document, indices: &[usize]);
}

impl<T: ObjectKind> ErasedKind for T {
    fn identity(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn count(&self, document: &Document) -> usize {
        T::list(document).len()
    }

    fn noun(&self, document: &Document, index: usize) -> &'static str {
        T::noun(&T::list(document)[index])
    }

    fn detail(&self, document: &Document, index: usize) -> String {
        T::detail(&T::list(document)[index], document)
    }

    fn position(&self, document: &Document, index: usize) -> DVec3 {
        document.scene.place(T::position(&T::list(document)[index]))
    }

    fn set_position(&self, document: &mut Document, index: usize, to: DVec3) {
        let flat = document.scene.model == Model::TwoD;
        let value = &mut T::list_mut(document)[index];
        // The depth that `2d` ignores is kept for when the model changes back.
        T::set_position(value, if flat { to.with_z(T::position(value).z) } else { to });
    }

    fn outline(&self, document: &Document, index: usize) -> Outline {
        T::outline(&T::list(document)[index], document)
    }

    fn handles(&self, document: &Document, index: usize) -> Vec<DVec3> {
        T::handles(&T::list(document)[index], document.scene.model)
    }

    fn drag_handle(&self, document: &mut Document, index: usize, handle: usize, to: DVec3) {
        let model = document.scene.model;
        T::drag_handle(&mut T::list_mut(document)[index], handle, to, model);
    }

    fn duplicate(&self, document: &mut Document, index: usize) {
        T::duplicate(document, index);
    }

    fn remove(&self, document: &mut Document, indices: &[usize]) {
        T::remove(document, indices);
    }
}

/// One object of a document. Removing objects renumbers those of the same kind after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    kind: usize,
    pub index: usize,
}

impl ObjectId {
    pub fn of<T: ObjectKind>(index: usize) -> Self {
        let kind = KINDS.iter().position(|kind| kind.identity() == TypeId::of::<T>());
        Self { kind: kind.expect("every kind of item is listed in KINDS"), index }
    }

    /// Appends an object of kind `T` to the document.
    pub fn add<T: ObjectKind>(document: &mut Document, value: T::Value) -> Self {
        T::list_mut(document).push(value);
        Self::of::<T>(T::list(document).len() - 1)
    }

    /// Its index, if it is of kind `T`.
    pub fn index_in<T: ObjectKind>(self) -> Option<usize> {
        (self.kind().identity() == TypeId::of::<T>()).then_some(self.index)
    }

    /// Another of the same kind.
    pub fn with_index(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn count_all(document: &Document) -> usize {
        KINDS.iter().map(|kind| kind.count(document)).sum()
    }

    /// The objects in order, from the one at `ordinal` on. Skipping ahead takes no time.
    pub fn all_from(document: &Document, mut ordinal: usize) -> impl Iterator<ObjectKind = Self> {
        KINDS.iter().enumerate().flat_map(move |(kind, objects)| {
            let count = objects.count(document);
            let first = ordinal.min(count);
            ordinal -= first;
            (first..count).map(move |index| Self { kind, index })
        })
    }

    /// Every object but the charges, of which there may be millions.
    pub fn all_but_charges(document: &Document) -> impl Iterator<ObjectKind = Self> {
        Self::all_from(document, document.scene.charges.len())
    }

    /// How many objects come before it.
    pub fn ordinal(self, document: &Document) -> usize {
        KINDS[..self.kind].iter().map(|kind| kind.count(document)).sum::<usize>() + self.index
    }

    pub fn exists_in(self, document: &Document) -> bool {
        self.index < self.kind().count(document)
    }

    pub fn noun(self, document: &Document) -> &'static str {
        self.kind().noun(document, self.index)
    }

    /// Its noun and number, such as "Charge 3".
    pub fn name(self, document: &Document) -> String {
        format!("{} {}", self.noun(document), self.index + 1)
    }

    pub fn detail(self, document: &Document) -> String {
        self.kind().detail(document, self.index)
    }

    pub fn position(self, document: &Document) -> DVec3 {
        self.kind().position(document, self.index)
    }

    pub fn set_position(self, document: &mut Document, to: DVec3) {
        self.kind().set_position(document, self.index, to);
    }

    pub fn outline(self, document: &Document) -> Outline {
        self.kind().outline(document, self.index)
    }

    pub fn handles(self, document: &Document) -> Vec<DVec3> {
        self.kind().handles(document, self.index)
    }

    pub fn drag_handle(self, document: &mut Document, handle: usize, to: DVec3) {
        self.kind().drag_handle(document, self.index, handle, to);
    }

    /// Adds a copy in the same place and returns that.
    pub fn duplicate(self, document: &mut Document) -> Self {
        self.kind().duplicate(document, self.index);
        self.with_index(self.kind().count(document) - 1)
    }

    /// Removes `objects`, which are sorted.
    pub fn remove_all(document: &mut Document, objects: &[Self]) {
        for of_one_kind in objects.chunk_by(|a, b| a.kind == b.kind) {
            let indices: Vec<_> = of_one_kind.iter().map(|object| object.index).collect();
            of_one_kind[0].kind().remove(document, &indices);
        }
    }

    fn kind(self) -> &'static dyn ErasedKind {
        KINDS[self.kind]
    }
}
