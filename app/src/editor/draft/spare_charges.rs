//! Reuses a drag's lists of charges, so that a move need not copy millions of them.

use std::sync::Arc;

use compute::scene::Charge;

/// The lists of earlier moves, which differ from the document's only in the charges that move.
#[derive(Default)]
pub(super) struct SpareCharges {
    moving: Vec<usize>,
    lists: Vec<Arc<Vec<Charge>>>,
}

impl SpareCharges {
    /// Swaps `charges` for an equal list that nothing else refers to, if there is one. The caller then
    /// changes only those in `moving`.
    pub fn make_unique(&mut self, charges: &mut Arc<Vec<Charge>>, moving: Vec<usize>) {
        if moving != self.moving {
            *self = Self { moving, lists: Vec::new() };
        }
        if self.moving.is_empty() || Arc::strong_count(charges) == 1 {
            return;
        }
        for spare in &mut self.lists {
            if let Some(list) = Arc::get_mut(spare) {
                self.moving.iter().for_each(|&index| list[index] = charges[index]);
                return std::mem::swap(spare, charges);
            }
        }
        self.lists.push(Arc::clone(charges));
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn a_list_is_reused_only_once_its_reader_has_finished() {
        let mut charges = Arc::new(vec![Charge { at: DVec3::ZERO, q: 1.0 }; 3]);
        let (mut spares, mut read, mut expected) =
            (SpareCharges::default(), None, charges.to_vec());
        for (step, index) in [1, 1, 1, 1, 1, 2, 2, 2, 2].into_iter().enumerate() {
            read.replace(Arc::clone(&charges));
            let before = expected.clone();
            spares.make_unique(&mut charges, vec![index]);
            Arc::make_mut(&mut charges)[index].at.x += step as f64;
            expected[index].at.x += step as f64;
            assert_eq!((&*charges, read.as_deref()), (&expected, Some(&before)));
            assert_eq!(spares.lists.len(), 1);
        }
    }
}
