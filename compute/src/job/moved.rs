//! The job for one move of a drag, made from the job before the drag.

use std::sync::Arc;

use super::prepared::Job;
use crate::field::Field;
use crate::lines::{End, Seed, SeedList};
use crate::local_charges::{MAX_MERGED, TreeCharges};
use crate::scene::{Extent, Scene, SourceId};

impl Job {
    /// `None` unless `scene` differs from this job's only in the places of a few charges among many.
    /// Their seeds go with them.
    pub fn with_moved_charges(&self, scene: &Arc<Scene>) -> Option<Self> {
        let earlier = self.field.scene();
        if !self.can_keep_far_field() || !scene.is_alike_but_for_charges(earlier) {
            return None;
        }
        let moved = scene.moved_charges(earlier)?;
        let places = moved.iter().map(|&k| scene.place(scene.charges[k].at));
        let extent = self.field.extent().union(Extent::of(places));
        let charges = Arc::new(self.charges.moved_to(Arc::clone(scene), extent)?);
        let shift = |&k: &usize| {
            let by = scene.place(scene.charges[k].at - earlier.charges[k].at);
            (End::Source(SourceId::Charge(k as u32)), by)
        };
        let shifts: Vec<_> = moved.iter().map(shift).collect();
        let seeds = match self.seeds.clone() {
            SeedList::Made(len, maker) => SeedList::cached(len, move |index| {
                let seed = maker.seed(index);
                let own = shifts.iter().find(|(origin, _)| *origin == seed.origin);
                own.map_or(seed, |(_, by)| Seed { at: seed.at + *by, ..seed })
            }),
            given => given,
        };
        Some(Self {
            field: Arc::new(Field::of_sources(Arc::clone(scene), extent)),
            tree: TreeCharges::new(&self.charges, &charges, &moved),
            charges,
            shapes: self.shapes.clone(),
            seeds,
            range: self.range.clone(),
            keeps_far_field: true,
            ..*self
        })
    }

    /// Shares the far field of `earlier`, if only the places of the seeds have changed since.
    pub fn with_moved_seeds(self, earlier: &Self) -> Self {
        let is_alike =
            self.workload == earlier.workload && self.field.scene() == earlier.field.scene();
        if !(self.can_keep_far_field() && is_alike) {
            return self;
        }
        let charges = Arc::clone(&earlier.charges);
        Self {
            tree: TreeCharges::new(&charges, &charges, &[]),
            charges,
            keeps_far_field: true,
            ..self
        }
    }

    fn can_keep_far_field(&self) -> bool {
        let scene = self.field.scene();
        scene.charges.len() > MAX_MERGED && scene.bodies.is_empty() && !scene.is_on_grid()
    }
}
