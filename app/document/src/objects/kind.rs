//! What each kind of object implements.

use compute::scene::{Model, Units};
use glam::DVec3;

use crate::document::Document;

/// One kind of object: where the document keeps them, and how one is picked, moved and resized.
pub trait ObjectKind: Sync + 'static {
    type Value: Clone + PartialEq;

    fn list(document: &Document) -> &[Self::Value];
    fn list_mut(document: &mut Document) -> &mut Vec<Self::Value>;
    /// What it is called, such as "Ring".
    fn noun(value: &Self::Value) -> &'static str;
    fn position(value: &Self::Value) -> DVec3;
    fn set_position(value: &mut Self::Value, to: DVec3);
    /// Restates its lengths and charges in other units.
    fn convert(value: &mut Self::Value, ratios: UnitRatios);

    /// The value that best distinguishes it from others of its kind, such as "+2 nC".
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

    /// Moves the handle at this index of [`Self::handles`].
    fn drag_handle(_value: &mut Self::Value, _handle: usize, _to: DVec3, _model: Model) {}

    /// Appends a copy of the object at `index` to another document.
    fn copy(from: &Document, index: usize, to: &mut Document) {
        Self::list_mut(to).push(Self::list(from)[index].clone());
    }

    /// Removes the objects at `indices`, which are sorted.
    fn remove(document: &mut Document, indices: &[usize]) {
        remove_from(Self::list_mut(document), indices);
    }
}

pub(super) fn remove_from<T>(list: &mut Vec<T>, indices: &[usize]) {
    let mut counter = 0..;
    let kept = |index| indices.binary_search(&index).is_err();
    list.retain(|_| counter.next().is_some_and(kept));
}

/// What lengths and charges are multiplied by to restate them in other units.
#[derive(Clone, Copy, Debug)]
pub struct UnitRatios {
    pub length: f64,
    pub charge: f64,
}

impl UnitRatios {
    pub fn between(from: Units, to: Units) -> Self {
        Self {
            length: from.length.metres() / to.length.metres(),
            charge: from.charge.coulombs() / to.charge.coulombs(),
        }
    }
}

/// Polylines in the scene. A closed one repeats its first point.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub curves: Vec<Vec<DVec3>>,
    /// Whether a press inside a closed curve picks it too, and not only one on the curve.
    pub solid: bool,
}

/// Implements an [`ObjectKind`]'s `Value`, `list` and `list_mut` for a field of the document.
macro_rules! stored_in {
    ($($list:ident).+: $value:ty) => {
        type Value = $value;

        fn list(document: &Document) -> &[$value] {
            &document.$($list).+
        }

        fn list_mut(document: &mut Document) -> &mut Vec<$value> {
            &mut document.$($list).+
        }
    };
}
pub(super) use stored_in;

/// Where the model puts a point: `2d` ignores its depth.
pub(super) fn placed(at: DVec3, model: Model) -> DVec3 {
    if model == Model::TwoD { at.with_z(0.0) } else { at }
}
