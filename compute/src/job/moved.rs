//! The job for one move of a drag, made from the job before the drag.

use std::sync::Arc;

use rayon::prelude::*;

use super::prepared::Job;
use crate::field::Field;
use crate::lines::{End, Seed, SeedList};
use crate::local_charges::{PARALLEL_GRAIN, TreeCharges};
use crate::scene::{Extent, Scene, SourceId};

impl Job {
    /// `None` unless `scene` differs from this job's only in the places of a few charges among many.
    /// Their seeds go with them.
    pub fn with_moved_charges(&self, scene: &Arc<Scene>) -> Option<Self> {
        let earlier = self.field.scene();
        let rest = |scene: &Scene| Scene { charges: Arc::default(), ..scene.clone() };
        if !earlier.bodies.is_empty() || earlier.is_on_grid() || rest(scene) != rest(earlier) {
            return None;
        }
        let moved = scene.moved_charges(earlier)?;
        let places = moved.iter().map(|&k| scene.place(scene.charges[k].at));
        let extent = self.field.extent().union(Extent::of(places));
        let charges = Arc::new(self.charges.moved_to(Arc::clone(scene), extent)?);
        let follow = |&seed: &Seed| match seed.origin {
            End::Source(SourceId::Charge(k)) if moved.contains(&(k as usize)) => {
                let [from, to] = [earlier, scene].map(|it| it.charges[k as usize].at);
                Seed { at: seed.at + scene.place(to - from), ..seed }
            }
            _ => seed,
        };
        let seeds = match &self.seeds {
            SeedList::Made(seeds) => SeedList::Made(Arc::new(
                seeds.par_iter().with_min_len(PARALLEL_GRAIN).map(follow).collect(),
            )),
            given => given.clone(),
        };
        Some(Self {
            field: Arc::new(Field::of_sources(Arc::clone(scene), extent)),
            tree: TreeCharges::new(&self.charges, &charges, &moved),
            charges,
            shapes: self.shapes.clone(),
            seeds,
            range: self.range.clone(),
            ..*self
        })
    }
}
