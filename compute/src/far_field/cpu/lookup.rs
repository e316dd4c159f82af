//! Evaluates the far field at sixteen points at once: L2P of each leaf's local expansion, plus P2P
//! over its near list. `kernels/cuda/lookup.cuh` is the CUDA version.
//!
//! Each lane caches its leaf's expansion and near list, transposed so that the arithmetic is the
//! same across lanes. That assumes several evaluations in one leaf, to repay the copy. A large tree
//! misses the cache at each new leaf, so what a leaf holds is prefetched.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};
use kernels::far_field::*;
use kernels::trace::{SCENE_RADIUS, Source};

use super::expansion::l2p;
use super::tree::Tree;
use crate::laws::direct_sum_f32::{FieldSum, WITH_POTENTIAL};
use crate::local_charges::{LocalCharges, PADDING};
use crate::simd::{ALL_LANES, Floats, LANES, Mask, Vectors, lanes_of, ln, prefetch, splat};

/// Near charges that a lane caches. A longer list is read a tile at a time.
const NEAR_TILE: usize = 256;
/// The slot of the first correction in a sum.
const FIRST_CORRECTION: u32 = 1 << 30;
const GRID: u32 = 1 << MAX_LEVEL;

type Row = [f32; LANES];

#[repr(C, align(64))]
pub struct Lookup<'a> {
    terms: [Row; TERMS],
    /// x, y, z and q of each lane's near charges, with padding past `filled`.
    near: [[Row; 4]; NEAR_TILE],
    /// Each leaf's centre, and the reciprocal of its side.
    leaf_boxes: [Row; 4],
    /// Each lane's last point on the finest grid, and the mask of the bits that its leaf's points share.
    leaf_keys: [[u32; LANES]; 4],
    /// Each leaf's ancestors, indexed by how many bits of a grid point vary within them.
    paths: [[u32; MAX_LEVEL as usize + 1]; LANES],
    leaves: [u32; LANES],
    lists: [NearList; LANES],
    longest: usize,
    filled: [usize; LANES],
    tree: &'a Tree,
    sources: &'a [Source],
    /// The sources that are summed besides the tree.
    corrections: Range<usize>,
    flat: bool,
    two_d: bool,
}

impl<'a> Lookup<'a> {
    pub fn new(
        tree: &'a Tree,
        sources: &'a [Source],
        corrections: Range<usize>,
        charges: &LocalCharges,
    ) -> Self {
        let [x, y, z] = PADDING.at;
        Self {
            terms: [[0.0; LANES]; TERMS],
            near: [[x, y, z, PADDING.q].map(|value| [value; LANES]); NEAR_TILE],
            leaf_boxes: [[0.0; LANES]; 4],
            leaf_keys: [[u32::MAX; LANES]; 4],
            paths: [[0; MAX_LEVEL as usize + 1]; LANES],
            leaves: [0; LANES],
            lists: [NearList { start: 0, count: 0 }; LANES],
            longest: 0,
            filled: [0; LANES],
            tree,
            sources,
            corrections,
            flat: charges.is_flat(),
            two_d: charges.is_two_d(),
        }
    }

    pub fn source_index(&self, lane: usize, slot: u32) -> u32 {
        match slot.checked_sub(FIRST_CORRECTION) {
            Some(correction) => self.corrections.start as u32 + correction,
            None => self.tree.near[(self.lists[lane].start + slot) as usize],
        }
    }

    #[inline(always)]
    pub fn sum<S: Simd, const MODE: u8>(&mut self, at: Vectors<S>) -> FieldSum<S> {
        let simd = at.x.simd;
        let at = if self.two_d { Vectors { z: splat(simd, 0.0), ..at } } else { at };
        let (outside, moved) = self.find_leaves(at);
        let [x, y, z, inv_side] = &self.leaf_boxes;
        let inv_side = Floats::load_array_ref(simd, inv_side);
        let mut local = (at - Vectors::load(simd, [x, y, z])) * inv_side;
        let mut cutoff = splat(simd, NEAR_RADIUS) / inv_side;
        let mut inv_distance = inv_side;
        if outside.any_true() {
            inv_distance = at.length().recip();
            // By the Kelvin transform, the multipole expansion evaluates as a local one.
            local = Vectors::select(outside, at * (inv_distance * inv_distance), local);
            cutoff = outside.select(at.length() - SCENE_RADIUS, cutoff);
        }
        let (value, gradient) = l2p(&self.terms, &local);
        let (mut field, mut potential) = (gradient * -(inv_side * inv_side), value * inv_side);
        if outside.any_true() {
            let (net, inversion) =
                (Floats::load_array_ref(simd, &self.terms[0]), inv_distance * inv_distance);
            let (radial, falloff) =
                if self.two_d { (net, inversion) } else { (value, inversion * inv_distance) };
            let outward = at * local.dot(gradient).mul_add(2.0, radial);
            field = Vectors::select(outside, (outward - gradient) * falloff, field);
            if MODE == WITH_POTENTIAL {
                let own = if self.two_d {
                    net.mul_add(ln(inv_distance) - 1.0, value)
                } else {
                    value * inv_distance
                };
                potential = outside.select(own, potential);
            }
        }
        if self.flat {
            field.z = at.z.simd_eq(0.0).select(splat(simd, 0.0), field.z);
        }
        if moved != 0 {
            self.load_tiles(moved, 0);
        }
        let mut sum = FieldSum { field, potential, ..FieldSum::new(cutoff) };
        match self.two_d {
            true => self.add_near::<S, MODE, true>(at, &mut sum),
            false => self.add_near::<S, MODE, false>(at, &mut sum),
        }
        sum
    }

    #[inline(always)]
    fn add_near<S: Simd, const MODE: u8, const TWO_D: bool>(
        &mut self,
        at: Vectors<S>,
        sum: &mut FieldSum<S>,
    ) {
        let simd = at.x.simd;
        let corrections = &self.sources[self.corrections.clone()];
        sum.add_sources::<MODE, TWO_D, false>(corrections, FIRST_CORRECTION as usize, at);
        let longest = self.longest;
        for first in (0..longest).step_by(NEAR_TILE) {
            if first > 0 {
                self.load_tiles(ALL_LANES, first);
            }
            let pairs = &self.near.as_chunks::<2>().0[..NEAR_TILE.min(longest - first).div_ceil(2)];
            for (index, pair) in pairs.iter().enumerate() {
                // Taking the two ways in turn keeps both the divider and the multipliers busy.
                for (odd, [x, y, z, q]) in pair.iter().enumerate() {
                    let (offset, q) =
                        (at - Vectors::load(simd, [x, y, z]), Floats::load_array_ref(simd, q));
                    sum.add::<MODE, TWO_D>(offset, q, first + 2 * index + odd, odd == 0);
                }
            }
        }
        if longest > NEAR_TILE {
            self.load_tiles(ALL_LANES, 0);
        }
    }

    /// Moves each lane to the leaf that holds its point. Returns the lanes that are outside the root, and
    /// those whose near list is yet to be loaded.
    #[inline(always)]
    fn find_leaves<S: Simd>(&mut self, at: Vectors<S>) -> (Mask<S>, u64) {
        let simd = at.x.simd;
        let low = Vectors::splat(simd, [ROOT_LOW_XY, ROOT_LOW_XY, ROOT_LOW_Z]);
        let on_grid = (at - low) * splat(simd, GRID as f32 / ROOT_SIDE);
        let axes = [on_grid.x, on_grid.y, on_grid.z];
        let mut inside = on_grid.x.simd_ge(0.0);
        for axis in axes {
            inside &= axis.simd_ge(0.0) & axis.simd_lt(GRID as f32);
        }
        let mut changed = u32x16::splat(simd, 0);
        for (axis, keys) in axes.into_iter().zip(&mut self.leaf_keys) {
            let point: i32x16<S> = inside.select(axis, splat(simd, GRID as f32)).to_int();
            changed |= point.cast_unsigned() ^ u32x16::load_array_ref(simd, keys);
            point.cast_unsigned().store_array(keys);
        }
        let moved = (changed & u32x16::load_array_ref(simd, &self.leaf_keys[3])).simd_ne(0);
        let moved = moved.to_bitmask();
        if moved != 0 {
            self.descend(moved, &changed.to_array());
            self.load_expansions(moved);
            let shared_bits = u32x16::load_array_ref(simd, &self.leaf_keys[3]);
            let side = (!shared_bits + 1).cast_signed().to_float::<Floats<S>>();
            for (axis, low) in [low.x, low.y, low.z].into_iter().enumerate() {
                let corner = u32x16::load_array_ref(simd, &self.leaf_keys[axis]) & shared_bits;
                let centre = side.mul_add(0.5, corner.cast_signed().to_float::<Floats<S>>());
                centre
                    .mul_add(ROOT_SIDE / GRID as f32, low)
                    .store_array(&mut self.leaf_boxes[axis]);
            }
            (splat(simd, GRID as f32 / ROOT_SIDE) / side).store_array(&mut self.leaf_boxes[3]);
        }
        (!inside, moved)
    }

    /// Finds the leaves of the lanes that have moved, each from the deepest cell that also holds its
    /// last point.
    #[inline(never)]
    fn descend(&mut self, moved: u64, changed_bits: &[u32; LANES]) {
        let (tree, [x, y, z, shared_bits]) = (self.tree, &mut self.leaf_keys);
        for lane in lanes_of(moved) {
            let (point, path) = ([x[lane], y[lane], z[lane]], &mut self.paths[lane]);
            let mut shift = (u32::BITS - changed_bits[lane].leading_zeros()).min(MAX_LEVEL);
            let mut cell = if point[0] == GRID { MULTIPOLE_CELL } else { path[shift as usize] };
            while let first_child @ 1.. = tree.children[cell as usize] {
                shift -= 1;
                let [x, y, z] = point.map(|axis| axis >> shift & 1);
                cell = first_child + x + 2 * y + 4 * z;
                path[shift as usize] = cell;
            }
            (self.leaves[lane], shared_bits[lane]) = (cell, u32::MAX << shift);
            prefetch(&tree.lists[cell as usize]);
            prefetch(&tree.expansions[cell as usize]);
        }
    }

    #[inline(never)]
    fn load_expansions(&mut self, lanes: u64) {
        let tree = self.tree;
        for lane in lanes_of(lanes) {
            let leaf = self.leaves[lane] as usize;
            let list = tree.lists[leaf];
            // A fixed length, since a loop over the list's own would mispredict.
            tree.near[list.start as usize..].first_chunk::<32>().into_iter().for_each(prefetch);
            self.lists[lane] = list;
            for (row, term) in self.terms.iter_mut().zip(&tree.expansions[leaf]) {
                row[lane] = *term;
            }
        }
        self.longest = self.lists.iter().fold(0, |most, list| list.count.max(most)) as usize;
    }

    #[inline(never)]
    fn load_tiles(&mut self, lanes: u64, first: usize) {
        lanes_of(lanes).for_each(|lane| self.load_tile(lane, first));
    }

    #[inline(always)]
    fn load_tile(&mut self, lane: usize, first: usize) {
        let (lane, sources) = (lane % LANES, self.sources);
        let NearList { start, count } = self.lists[lane];
        let list = &self.tree.near[start as usize..][..count as usize];
        let tile = list.get(first..).unwrap_or(&[]);
        let put = |rows: &mut [Row; 4], Source { at: [x, y, z], q }| {
            [rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]] = [x, y, z, q];
        };
        for (rows, &index) in self.near.iter_mut().zip(tile) {
            put(rows, sources[index as usize]);
        }
        let filled = tile.len().min(NEAR_TILE);
        let stale = filled..std::mem::replace(&mut self.filled[lane], filled).max(filled);
        self.near[stale].iter_mut().for_each(|rows| put(rows, PADDING));
    }
}
