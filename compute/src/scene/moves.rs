//! Moves a few charges among millions, without copying or comparing the rest.

use std::sync::Arc;

use glam::DVec3;

use super::Scene;
use super::provenance::{Drag, List, Provenance};

/// Makes the scenes of a drag. It reuses the lists of earlier moves once nothing reads them, and frees
/// them when it is dropped.
#[derive(Debug, Default)]
pub struct ChargeMover {
    drag: Arc<Drag>,
    earlier: Vec<List>,
}

impl ChargeMover {
    /// Puts the charge with each index at its place.
    pub fn apply(&mut self, scene: &mut Scene, places: &[(usize, DVec3)]) {
        if places.is_empty() {
            return;
        }
        let moving: Vec<usize> = places.iter().map(|place| place.0).collect();
        let own = scene.provenance.drag_of(&scene.charges);
        if !own.is_some_and(|own| Arc::ptr_eq(own, &self.drag) && own.moving == moving) {
            *self = Self { drag: Arc::new(Drag::new(&scene.charges, moving)), earlier: Vec::new() };
        }
        scene.provenance = Provenance::default();
        if Arc::strong_count(&scene.charges) > 1 {
            match self.earlier.iter_mut().find(|list| Arc::strong_count(list) == 1) {
                Some(unread) => std::mem::swap(unread, &mut scene.charges),
                None => self.earlier.push(Arc::clone(&scene.charges)),
            }
        }
        let charges = Arc::make_mut(&mut scene.charges);
        places.iter().for_each(|&(index, at)| charges[index].at = at);
        scene.provenance = Provenance::new(&scene.charges, &self.drag);
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Charge, Model};
    use super::*;

    #[test]
    fn moves_among_other_edits_give_what_plain_edits_do() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut plain = vec![Charge { at: DVec3::ZERO, q: 1.0 }; 4];
        let (mut scene, mut mover) =
            (Scene::new(Model::ThreeD, plain.clone()), ChargeMover::default());
        let (mut readers, mut index) = (Vec::new(), 0);
        for _ in 0..2000 {
            match random.u8(..12) {
                0 => index = random.usize(..4),
                1 => {
                    let other = random.usize(..4);
                    plain[other].q += 1.0;
                    Arc::make_mut(&mut scene.charges)[other].q += 1.0;
                }
                2..5 => readers.push((scene.clone(), plain.clone())),
                5..7 => readers.retain(|_| random.bool()),
                _ => {
                    plain[index].at.x = random.u8(..3).into();
                    mover.apply(&mut scene, &[(index, plain[index].at)]);
                }
            }
            assert_eq!(*scene.charges, plain);
            for (earlier, expected) in &readers {
                let unrelated = Scene::new(Model::ThreeD, expected.clone());
                assert_eq!((&*earlier.charges, scene == *earlier), (expected, plain == *expected));
                assert_eq!(scene.moved_charges(earlier), scene.moved_charges(&unrelated));
            }
        }
    }

    #[test]
    fn a_drag_that_is_read_one_move_behind_has_two_lists() {
        let mut scene = Scene::new(Model::ThreeD, vec![Charge { at: DVec3::ZERO, q: 1.0 }; 4]);
        let mut mover = ChargeMover::default();
        for step in 1..10 {
            let read = scene.clone();
            mover.apply(&mut scene, &[(2, DVec3::X * f64::from(step))]);
            assert_eq!((mover.earlier.len(), scene.dragged_since(&read)), (1, Some(&[2][..])));
        }
    }
}
