//! Objects of every kind, addressed in one way.

use std::any::TypeId;

use compute::scene::{Model, SourceId};
use glam::DVec3;

use super::annotations::{AxisSets, Dimensions, LineStyles, Notes};
use super::bodies::{Conductors, Dielectrics, SpaceCharges};
use super::charges::Charges;
use super::cuts::{self, Cuts};
use super::instruments::{GaussianSurfaces, Particles, Rulers};
use super::kind::{ObjectKind, Outline, UnitRatios};
use super::markers::{Pins, Probes};
use super::rakes::Rakes;
use super::shapes::Shapes;
use super::solids;
use crate::document::Document;
use crate::moved::Owner;

/// Every kind, in the order of the object list and the Tab key.
const KINDS: &[Vtable] = &[
    Vtable::of::<Charges>(),
    Vtable::of::<Shapes>(),
    Vtable::of::<Conductors>(),
    Vtable::of::<Dielectrics>(),
    Vtable::of::<SpaceCharges>(),
    CUTS,
    Vtable::of::<Pins>(),
    Vtable::of::<Rakes>(),
    Vtable::of::<Probes>(),
    Vtable::of::<GaussianSurfaces>(),
    Vtable::of::<Particles>(),
    Vtable::of::<Rulers>(),
    Vtable::of::<Notes>(),
    Vtable::of::<Dimensions>(),
    Vtable::of::<AxisSets>(),
    Vtable::of::<LineStyles>(),
];

/// The scene file's lists, by which moved labels and sweeps name their objects.
const LISTS: [(&str, TypeId); 12] = [
    ("charge", TypeId::of::<Charges>()),
    ("shape", TypeId::of::<Shapes>()),
    ("conductor", TypeId::of::<Conductors>()),
    ("dielectric", TypeId::of::<Dielectrics>()),
    ("space_charge", TypeId::of::<SpaceCharges>()),
    ("probes", TypeId::of::<Probes>()),
    ("particle", TypeId::of::<Particles>()),
    ("gauss", TypeId::of::<GaussianSurfaces>()),
    ("ruler", TypeId::of::<Rulers>()),
    ("note", TypeId::of::<Notes>()),
    ("dimension", TypeId::of::<Dimensions>()),
    ("axes", TypeId::of::<AxisSets>()),
];

/// Cuts lie within their bodies, and so have no list of their own.
const CUTS: Vtable = Vtable {
    identity: TypeId::of::<Cuts>(),
    count: cuts::count,
    noun: |_, _| "Cut",
    detail: |document, index| {
        cuts::locate(document, index).map_or(String::new(), |(body, ..)| format!("in {body}"))
    },
    position: cuts::position,
    set_position: cuts::set_position,
    outline: cuts::outline,
    handles: |document, index| {
        solids::handles(&cuts::in_scene(document, index), document.scene.model)
    },
    drag_handle: cuts::drag_handle,
    copy: |_, _, _, _| unreachable!("a cut is copied into its body"),
    remove: cuts::remove,
};

/// An [`ObjectKind`] with its value's type erased. Objects are given by their index.
struct Vtable {
    identity: TypeId,
    count: fn(&Document) -> usize,
    noun: fn(&Document, usize) -> &'static str,
    detail: fn(&Document, usize) -> String,
    position: fn(&Document, usize) -> DVec3,
    set_position: fn(&mut Document, usize, DVec3),
    outline: fn(&Document, usize) -> Outline,
    handles: fn(&Document, usize) -> Vec<DVec3>,
    drag_handle: fn(&mut Document, usize, usize, DVec3),
    copy: fn(&Document, usize, &mut Document, UnitRatios),
    remove: fn(&mut Document, &[usize]),
}

impl Vtable {
    const fn of<T: ObjectKind>() -> Self {
        Self {
            identity: TypeId::of::<T>(),
            count: |document| T::list(document).len(),
            noun: |document, index| T::noun(&T::list(document)[index]),
            detail: |document, index| T::detail(&T::list(document)[index], document),
            position: |document, k| document.scene.place(T::position(&T::list(document)[k])),
            set_position: |document, index, to| {
                let flat = document.scene.model == Model::TwoD;
                let value = &mut T::list_mut(document)[index];
                // The depth that `2d` ignores is kept for when the model changes back.
                T::set_position(value, if flat { to.with_z(T::position(value).z) } else { to });
            },
            outline: |document, index| T::outline(&T::list(document)[index], document),
            handles: |document, index| T::handles(&T::list(document)[index], document.scene.model),
            drag_handle: |document, index, handle, to| {
                let model = document.scene.model;
                T::drag_handle(&mut T::list_mut(document)[index], handle, to, model);
            },
            copy: |from, index, to, ratios| {
                T::copy(from, index, to);
                T::list_mut(to).last_mut().into_iter().for_each(|copy| T::convert(copy, ratios));
            },
            remove: T::remove,
        }
    }
}

/// One object of a document. Removing objects renumbers those of the same kind after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    kind: usize,
    pub index: usize,
}

impl ObjectId {
    /// The object of kind `T` at `index`.
    pub fn of<T: 'static>(index: usize) -> Self {
        let kind = KINDS.iter().position(|kind| kind.identity == TypeId::of::<T>());
        Self { kind: kind.expect("every kind of item is listed in KINDS"), index }
    }

    /// Its index, if it is of kind `T`.
    pub fn index_in<T: 'static>(self) -> Option<usize> {
        (self.kind().identity == TypeId::of::<T>()).then_some(self.index)
    }

    /// The body that it is, if it is one.
    pub fn body(self) -> Option<SourceId> {
        let index = self.index as u32;
        (self.index_in::<Conductors>().map(|_| SourceId::Conductor(index)))
            .or(self.index_in::<Dielectrics>().map(|_| SourceId::Dielectric(index)))
            .or(self.index_in::<SpaceCharges>().map(|_| SourceId::SpaceCharge(index)))
    }

    /// The object that the label or card of this name belongs to.
    pub fn owning(name: &str) -> Option<Self> {
        let (Owner(key, index), _) = Owner::of(name)?;
        let (_, identity) = LISTS.iter().find(|list| list.0 == key)?;
        Some(Self { kind: KINDS.iter().position(|kind| kind.identity == *identity)?, index })
    }

    /// The key of the scene file's list that holds it, or nothing if no label or sweep can name it.
    pub fn list(self) -> &'static str {
        LISTS.iter().find(|list| list.1 == self.kind().identity).map_or("", |list| list.0)
    }

    /// Another of the same kind.
    pub fn with_index(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn count_all(document: &Document) -> usize {
        KINDS.iter().map(|kind| (kind.count)(document)).sum()
    }

    /// The objects in order, from the one at `ordinal` on. Skipping ahead takes no time.
    pub fn all_from(document: &Document, mut ordinal: usize) -> impl Iterator<Item = Self> {
        KINDS.iter().enumerate().flat_map(move |(kind, objects)| {
            let count = (objects.count)(document);
            let first = ordinal.min(count);
            ordinal -= first;
            (first..count).map(move |index| Self { kind, index })
        })
    }

    /// Every object but the charges, of which there may be millions.
    pub fn all_but_charges(document: &Document) -> impl Iterator<Item = Self> {
        Self::all_from(document, document.scene.charges.len())
    }

    /// How many objects come before it.
    pub fn ordinal(self, document: &Document) -> usize {
        KINDS[..self.kind].iter().map(|kind| (kind.count)(document)).sum::<usize>() + self.index
    }

    pub fn exists_in(self, document: &Document) -> bool {
        self.index < (self.kind().count)(document)
    }

    /// See [`ObjectKind::noun`].
    pub fn noun(self, document: &Document) -> &'static str {
        (self.kind().noun)(document, self.index)
    }

    /// Its noun and number, such as "Charge 3", or an atom's name, such as "CA LYS A 27" or "O 3".
    pub fn name(self, document: &Document) -> String {
        match self.index_in::<Charges>().and_then(|index| document.atom_name(index)) {
            Some(in_residue) if in_residue.contains(' ') => in_residue.to_owned(),
            element => format!("{} {}", element.unwrap_or(self.noun(document)), self.index + 1),
        }
    }

    /// See [`ObjectKind::detail`].
    pub fn detail(self, document: &Document) -> String {
        (self.kind().detail)(document, self.index)
    }

    pub fn position(self, document: &Document) -> DVec3 {
        (self.kind().position)(document, self.index)
    }

    pub fn set_position(self, document: &mut Document, to: DVec3) {
        (self.kind().set_position)(document, self.index, to);
    }

    /// See [`ObjectKind::outline`].
    pub fn outline(self, document: &Document) -> Outline {
        (self.kind().outline)(document, self.index)
    }

    /// See [`ObjectKind::handles`].
    pub fn handles(self, document: &Document) -> Vec<DVec3> {
        (self.kind().handles)(document, self.index)
    }

    pub fn drag_handle(self, document: &mut Document, handle: usize, to: DVec3) {
        (self.kind().drag_handle)(document, self.index, handle, to);
    }

    /// Adds a copy in the same place to another document, and returns that.
    pub(crate) fn copy(self, from: &Document, to: &mut Document, ratios: UnitRatios) -> Self {
        (self.kind().copy)(from, self.index, to, ratios);
        let copy = self.with_index((self.kind().count)(to) - 1);
        let [original, duplicate] = [self, copy].map(|it| Owner(it.list(), it.index));
        to.annotations.moved.copy(&from.annotations.moved, original, duplicate);
        copy
    }

    /// Removes `objects`, which are sorted.
    pub fn remove_all(document: &mut Document, objects: &[Self]) {
        // Cuts go before bodies, whose removal would renumber them.
        for of_one_kind in objects.chunk_by(|a, b| a.kind == b.kind).rev() {
            let indices: Vec<_> = of_one_kind.iter().map(|object| object.index).collect();
            (of_one_kind[0].kind().remove)(document, &indices);
            let list = of_one_kind[0].list();
            // `Document::remove_charges` sees to the charges' own labels.
            if list != "charge" {
                document.annotations.moved.renumber(list, &indices);
            }
            document.sweep.renumber(list, &indices);
        }
    }

    fn kind(self) -> &'static Vtable {
        &KINDS[self.kind]
    }
}

/// Appends an object of kind `T` to the document.
pub fn add<T: ObjectKind>(document: &mut Document, value: T::Value) -> ObjectId {
    T::list_mut(document).push(value);
    ObjectId::of::<T>(T::list(document).len() - 1)
}
