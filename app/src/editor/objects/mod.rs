//! The things on the canvas that can be selected, moved, duplicated and deleted.
//!
//! A new kind of object implements [`Item`] in a module of its own and joins [`KINDS`]. Picking,
//! dragging, snapping, the keyboard, undo and lecture transitions then work for it. Its tools and
//! its form are in `ui::objects`, and its drawing is in `view`.

mod bodies;
mod charges;
mod instruments;
mod markers;
mod shapes;

use std::any::TypeId;

use compute::scene::Model;
use glam::DVec3;

pub use bodies::{BodiesOf, Body, Clouds, Conductors, Dielectrics};
pub use charges::Charges;
pub use instruments::{GaussianSurfaces, Particles, Rulers};
pub use markers::{Pins, Probes};
pub use shapes::Shapes;

use crate::document::Document;

/// Every kind, in the order of the object list and the Tab key.
const KINDS: &[&dyn Kind] = &[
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

/// One kind of object: where the document keeps them, and what a hand can do to one.
pub trait Item: Sync + 'static {
    type Value: Clone + PartialEq;

    fn list(document: &Document) -> &[Self::Value];
    fn list_mut(document: &mut Document) -> &mut Vec<Self::Value>;
    /// What it is called, such as "Ring".
    fn noun(value: &Self::Value) -> &'static str;
    fn position(value: &Self::Value) -> DVec3;
    fn set_position(value: &mut Self::Value, to: DVec3);

    /// The value that best tells it from others of its kind, such as "+2 nC".
    fn detail(_value: &Self::Value, _document: &Document) -> String {
        String::new()
    }

    /// The curves by which it is picked and shown as selected. With none, it is a small mark.
    fn outline(_value: &Self::Value, _document: &Document) -> Outline {
        Outline::default()
    }

    /// Points that resize, turn or aim it when they are dragged.
    fn handles(_value: &Self::Value, _model: Model) -> Vec<DVec3> {
        Vec::new()
    }

    fn drag_handle(_value: &mut Self::Value, _handle: usize, _to: DVec3, _model: Model) {}

    /// Appends a copy of the object at `index`.
    fn duplicate(document: &mut Document, index: usize) {
        let copy = Self::list(document)[index].clone();
        Self::list_mut(document).push(copy);
    }

    /// Removes the objects at `indices`, which are sorted.
    fn remove(document: &mut Document, indices: &[usize]) {
        remove_from(Self::list_mut(document), indices);
    }

    /// Appends `value` to the document.
    fn add(document: &mut Document, value: Self::Value) -> ObjectId
    where
        Self: Sized,
    {
        Self::list_mut(document).push(value);
        ObjectId::of::<Self>(Self::list(document).len() - 1)
    }
}

fn remove_from<T>(list: &mut Vec<T>, indices: &[usize]) {
    let mut counter = 0..;
    let kept = |index| indices.binary_search(&index).is_err();
    list.retain(|_| counter.next().is_some_and(kept));
}

/// Polylines in the scene. A closed one repeats its first point.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub curves: Vec<Vec<DVec3>>,
    /// Whether a press inside a closed curve takes hold too, and not only one on the curve.
    pub solid: bool,
}

impl Outline {
    /// The closed curve of which `u` and `v` are conjugate radii.
    pub fn ellipse(centre: DVec3, u: DVec3, v: DVec3) -> Vec<DVec3> {
        let turn = |step: u8| (f64::from(step % 64) / 64.0 * std::f64::consts::TAU).sin_cos();
        (0..=64).map(turn).map(|(sin, cos)| centre + u * cos + v * sin).collect()
    }
}

/// [`Item`] with its value's type hidden.
trait Kind: Sync {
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

impl<T: Item> Kind for T {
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
    pub fn of<T: Item>(index: usize) -> Self {
        let kind = KINDS.iter().position(|kind| kind.identity() == TypeId::of::<T>());
        Self { kind: kind.expect("every kind of item is listed in KINDS"), index }
    }

    /// Its index, if it is of kind `T`.
    pub fn index_in<T: Item>(self) -> Option<usize> {
        (self.kind().identity() == TypeId::of::<T>()).then_some(self.index)
    }

    /// Another of the same kind.
    pub fn with_index(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn count_all(document: &Document) -> usize {
        KINDS.iter().map(|kind| kind.count(document)).sum()
    }

    /// The objects in order, from the one at `place` on. Skipping ahead takes no time.
    pub fn all_from(document: &Document, mut place: usize) -> impl Iterator<Item = Self> {
        KINDS.iter().enumerate().flat_map(move |(kind, objects)| {
            let count = objects.count(document);
            let first = place.min(count);
            place -= first;
            (first..count).map(move |index| Self { kind, index })
        })
    }

    /// Every object but the charges, of which there may be millions.
    pub fn all_but_charges(document: &Document) -> impl Iterator<Item = Self> {
        Self::all_from(document, document.scene.charges.len())
    }

    /// How many objects come before it.
    pub fn place(self, document: &Document) -> usize {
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

    fn kind(self) -> &'static dyn Kind {
        KINDS[self.kind]
    }
}
