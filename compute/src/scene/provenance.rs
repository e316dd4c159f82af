//! Which drag a list of charges came from.

use std::sync::{Arc, Weak};

use super::charge::Charge;

pub(super) type List = Arc<Vec<Charge>>;

/// Which of a scene's charges a [`ChargeMover`](super::ChargeMover) has moved. It lapses when they are
/// changed in any other way, because a list that is referred to, even weakly, can't change in place.
#[derive(Clone, Debug, Default)]
pub struct Provenance(Option<(Weak<Vec<Charge>>, Arc<Drag>)>);

/// A run of moves of the same charges.
#[derive(Debug, Default)]
pub(super) struct Drag {
    before: Weak<Vec<Charge>>,
    pub moving: Vec<usize>,
}

impl Provenance {
    pub(super) fn new(list: &List, drag: &Arc<Drag>) -> Self {
        Self(Some((Arc::downgrade(list), Arc::clone(drag))))
    }

    pub(super) fn drag_of(&self, list: &List) -> Option<&Arc<Drag>> {
        let (own, drag) = self.0.as_ref()?;
        std::ptr::eq(own.as_ptr(), Arc::as_ptr(list)).then_some(drag)
    }
}

impl Drag {
    pub fn new(before: &List, moving: Vec<usize>) -> Self {
        Self { before: Arc::downgrade(before), moving }
    }

    pub fn began_with(&self, list: &List) -> bool {
        std::ptr::eq(self.before.as_ptr(), Arc::as_ptr(list))
    }
}
