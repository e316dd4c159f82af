//! A scene's point charges as the kernels take them: in f32, in local coordinates, with |q| ≤ 1.

use std::sync::{Arc, Weak};

use glam::Vec3;
use kernels::trace::{FAR_AWAY, Source};
use rayon::prelude::*;

use crate::scene::neighbours::{NeighbourIndex, Site};
use crate::scene::{Charge, Extent, Frame, Model, Scene};

/// Up to this many, coincident charges are merged and empty ones dropped. The tracer copes without
/// that, at a few more steps a line, and in a large scene the search would cost more than it saves.
pub(crate) const MAX_MERGED: usize = 4096;
pub(crate) const PADDING: Source = Source { at: [FAR_AWAY; 3], q: 0.0 };
/// Fewer items than this aren't worth another thread.
pub(crate) const PARALLEL_GRAIN: usize = 1 << 13;

pub(crate) struct LocalCharges {
    scene: Arc<Scene>,
    extent: Extent,
    pub frame: Frame,
    /// The V/m in a local field of 1.
    pub field_unit: f64,
    local_from_q: f64,
    /// Each merged charge under the scene's index of its largest member.
    merged: Option<Vec<(Source, u32)>>,
}

/// The charges that a far field is built from, and the sources that turn its field into a job's own.
///
/// Fields add, so a charge that has moved takes two: itself, and its opposite where it was.
pub(crate) struct TreeCharges {
    pub charges: Arc<LocalCharges>,
    pub corrections: Vec<Source>,
    /// The scene's index of each correction.
    pub ids: Vec<u32>,
}

impl TreeCharges {
    /// `moved` lists the sources in which `now` differs from `charges`.
    pub fn new(charges: &Arc<LocalCharges>, now: &LocalCharges, moved: &[usize]) -> Self {
        let pair =
            |&k: &usize| [now.source(k), Source { q: -now.source(k).q, ..charges.source(k) }];
        let ids = moved.iter().flat_map(|&k| [now.id(k); 2]).collect();
        Self {
            charges: Arc::clone(charges),
            corrections: moved.iter().flat_map(pair).collect(),
            ids,
        }
    }

    /// Corrections follow the charges and the one that pads near lists.
    pub fn first_correction(&self) -> usize {
        self.charges.len() + 1
    }

    /// Whether `loaded` refers to these charges.
    pub fn are(&self, loaded: &Weak<LocalCharges>) -> bool {
        std::ptr::eq(loaded.as_ptr(), Arc::as_ptr(&self.charges))
    }
}

impl LocalCharges {
    /// `largest_induced` is the most charge of one sign on any body, in the scene's unit.
    pub fn new(scene: Arc<Scene>, extent: Extent, largest_induced: f64) -> Self {
        let frame = Frame::around(extent);
        let falloff = if scene.model == Model::TwoD { frame.scale } else { frame.scale.powi(2) };
        let field_of_q = scene.unit_field() / falloff;
        let of_shapes = scene.shapes.iter().map(|shape| shape.q.abs());
        let largest = of_shapes.fold(scene.largest_charge(), f64::max);
        let largest =
            largest.max(scene.background_field.length() / field_of_q).max(largest_induced);
        // Scaling by a power of two is exact.
        let q_unit = if largest > 0.0 { largest.log2().ceil().exp2() } else { 1.0 };
        let (field_unit, local_from_q) = (field_of_q * q_unit, q_unit.recip());
        let mut charges = Self { scene, extent, frame, field_unit, local_from_q, merged: None };
        charges.merged = (charges.len() <= MAX_MERGED).then(|| charges.merge());
        charges
    }

    /// The same charges in other places, within `extent`, unless that changes the frame. None may
    /// have been merged.
    pub fn moved_to(&self, scene: Arc<Scene>, extent: Extent) -> Option<Self> {
        let moved = Self { scene, extent, merged: None, ..*self };
        let is_alike = Frame::around(extent) == self.frame && moved.is_flat() == self.is_flat();
        is_alike.then_some(moved)
    }

    pub fn len(&self) -> usize {
        self.merged.as_ref().map_or(self.scene.charges.len(), Vec::len)
    }

    #[inline]
    pub fn source(&self, index: usize) -> Source {
        match &self.merged {
            Some(merged) => merged[index].0,
            None => self.localised(&self.scene.charges[index]),
        }
    }

    /// The scene's index of each source, where they differ.
    pub fn merged_ids(&self) -> Option<Vec<u32>> {
        Some(self.merged.as_ref()?.iter().map(|(_, id)| *id).collect())
    }

    #[inline]
    pub fn id(&self, index: usize) -> u32 {
        self.merged.as_ref().map_or(index as u32, |merged| merged[index].1)
    }

    /// Fills `sources` with the charges and then with padding.
    pub fn write(&self, sources: &mut [Source]) {
        let (real, padding) = sources.split_at_mut(self.len());
        let slots = real.par_iter_mut().with_min_len(PARALLEL_GRAIN).enumerate();
        slots.for_each(|(index, source)| *source = self.source(index));
        padding.fill(PADDING);
    }

    pub fn write_ids(&self, ids: &mut [u32]) {
        let slots = ids[..self.len()].par_iter_mut().with_min_len(PARALLEL_GRAIN).enumerate();
        slots.for_each(|(index, id)| *id = self.id(index));
    }

    pub fn background(&self) -> Vec3 {
        (self.scene.place(self.scene.background_field) / self.field_unit).as_vec3()
    }

    pub fn is_two_d(&self) -> bool {
        self.scene.model == Model::TwoD
    }

    /// Whether every source lies in the local plane z = 0.
    pub fn is_flat(&self) -> bool {
        self.extent.min.z == self.frame.centre.z && self.extent.max.z == self.frame.centre.z
    }

    #[inline]
    fn localised(&self, charge: &Charge) -> Source {
        let at = self.frame.local_from_scene(self.scene.place(charge.at));
        Source { at: at.into(), q: (charge.q * self.local_from_q) as f32 }
    }

    fn merge(&self) -> Vec<(Source, u32)> {
        let mut sites = NeighbourIndex::new(&self.scene, self.extent).sites;
        // The scene's order, so that a drag doesn't change the order of summing.
        sites.sort_unstable_by_key(|site| site.index);
        let source = |Site { at, q, index }| (self.localised(&Charge { at, q }), index);
        sites.into_iter().map(source).collect()
    }
}
