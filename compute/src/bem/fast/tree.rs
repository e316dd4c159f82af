//! The patches in f32, in a tree with sixteen children to a node.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{DVec3, Mat3A, Vec3A, Vec3Swizzles};
use kernels::bodies::*;
use kernels::far_field::TERMS;
use rayon::prelude::*;

use super::expansion::{Expansions, Moments};
use super::kernel::Block;
use super::patch::Shape;
use super::rules::{self, OrientedBox};
use crate::bem::polynomial::Polynomial;
use crate::simd::{LANES, Vectors, simd_level};

/// Among more patches than each of these, all do without one more of their finest rules.
const MAX_FINELY_RULED: [usize; 2] = [768, 4096];
/// The usual patches in a leaf. It has room for twice as many, so that its box can be chosen to be small.
const LEAF_PATCHES: usize = LANES / 2;
/// The distances in radii at which a multipole starts to hold, usually and when strict: in 3D and 2D.
const MULTIPOLE_REACH: [[f32; 2]; 2] = [[3.3, 5.0], [1.9, 2.3]];

/// A boundary element in local units, as [`LocalPatch`] describes it.
pub(crate) struct PatchSource {
    pub position: Polynomial<DVec3>,
    /// The charge on each unit of s and t, or the density of the space charge behind it.
    pub density: Polynomial<f64>,
    pub gradings: [Option<[f64; GRADING_TERMS]>; 2],
    pub kind: u32,
    pub ends: [i32; 2],
    pub void_ends: [i32; 2],
    pub contrast: f64,
    /// In front and behind: the conductor whose potential holds there, if there is no field.
    pub voids: [Option<u32>; 2],
}

#[derive(Debug)]
pub(crate) struct PatchTree {
    pub is_two_d: bool,
    pub mirror: Mirror,
    pub nodes: Vec<PatchNode>,
    pub patches: Vec<LocalPatch>,
    pub positions: Vec<[f32; 4]>,
    pub densities: Vec<f32>,
    pub blocks: Vec<Block>,
    pub moments: Vec<Expansions>,
    pub volumes: Vec<ChargedVolume>,
    pub voids: Vec<[Option<u32>; 2]>,
    /// How many fixed rules each patch has.
    rules: usize,
}

/// A patch or a cluster, on its way into a node.
#[derive(Clone)]
struct Child {
    bounds: OrientedBox,
    radius: f32,
    reach: [[f32; RULES]; 2],
    gross: f32,
    kinds: u32,
    index: usize,
    /// A cluster's patches.
    members: Option<Vec<u32>>,
}

/// A cluster whose multipole is still to be summed, with its node and lane.
type Pending = (Child, usize, usize);

impl PatchTree {
    /// `volumes` are the ranges of `sources` that each close round a space charge. They come last.
    pub fn new(
        sources: &[PatchSource],
        volumes: &[Range<usize>],
        is_two_d: bool,
        mirror: Mirror,
    ) -> Self {
        let rules = RULES - MAX_FINELY_RULED.iter().filter(|&&most| sources.len() > most).count();
        let mut tree = Self {
            is_two_d,
            mirror,
            nodes: vec![PatchNode::zeroed()],
            patches: Vec::new(),
            positions: Vec::new(),
            densities: Vec::new(),
            blocks: Vec::new(),
            moments: Vec::new(),
            volumes: Vec::new(),
            voids: sources.iter().map(|source| source.voids).collect(),
            rules,
        };
        let prepare = |source| dispatch!(simd_level(), simd => prepare(simd, source, rules));
        let prepared: Vec<_> = sources.par_iter().with_min_len(32).map(prepare).collect();
        let mut children: Vec<_> = prepared.into_iter().map(|patch| tree.push(patch)).collect();
        let (mut pending, mut closed) = (Vec::new(), Vec::new());
        for range in volumes.iter().rev() {
            let whole = tree.cluster(&mut children.split_off(range.start), false, &mut pending);
            let (first, solid_angle) = (&sources[range.start], if is_two_d { 2.0 } else { 4.0 });
            tree.volumes.push(ChargedVolume {
                centre: whole.bounds.centre.into(),
                radius: whole.radius,
                size: whole.bounds.half.max_element(),
                node: whole.index as u32,
                divergence: (solid_angle * std::f64::consts::PI * first.density.coefficients[0])
                    as f32,
                end: first.ends[0],
            });
            closed.push(whole);
        }
        children.extend(closed);
        if !children.is_empty() {
            let whole = tree.cluster(&mut children, true, &mut pending);
            tree.fill(0, vec![whole], true, &mut pending);
        }
        let sum = |it: &Pending| dispatch!(simd_level(), simd => tree.multipole(simd, &it.0));
        let multipoles: Vec<_> = pending.par_iter().map(sum).collect();
        for ((_, node, lane), terms) in pending.into_iter().zip(multipoles) {
            let all = &mut tree.moments[tree.nodes[node].moments as usize];
            // The whole tree's fills every lane, for sixteen distant points at a time.
            let lanes = if node == 0 { 0..LANES } else { lane..lane + 1 };
            all.iter_mut().zip(terms).for_each(|(all, term)| all[lanes.clone()].fill(term));
        }
        tree
    }

    /// One along each axis that the field depends on.
    #[inline(always)]
    pub fn axes(&self) -> Vec3A {
        Vec3A::new(1.0, 1.0, f32::from(!self.is_two_d))
    }

    #[inline(always)]
    pub(super) fn shape(&self, index: usize) -> Shape<'_> {
        let patch = &self.patches[index];
        let count = (patch.terms_u * patch.terms_v) as usize;
        Shape { patch, position: &self.positions[patch.position as usize..][..count] }
    }

    #[inline(always)]
    pub(super) fn density(&self, patch: &LocalPatch) -> &[f32] {
        &self.densities[patch.density as usize..][..(patch.terms_s * patch.terms_t) as usize]
    }

    #[inline(always)]
    pub(super) fn rule(&self, patch: &LocalPatch, rule: usize) -> &[Block] {
        &self.blocks[patch.blocks[rule] as usize..patch.blocks[rule + 1] as usize]
    }

    fn push(&mut self, Prepared { patch, position, density, blocks, child }: Prepared) -> Child {
        self.patches.push(LocalPatch {
            position: self.positions.len() as u32,
            density: self.densities.len() as u32,
            blocks: patch.blocks.map(|start| start + self.blocks.len() as u32),
            ..patch
        });
        self.positions.extend(position);
        self.densities.extend(density);
        self.blocks.extend(blocks);
        Child { index: self.patches.len() - 1, ..child }
    }

    /// Makes a node of these. A part of a space charge's surface has no multipole, so those within
    /// this one have theirs only if `is_closed`.
    fn cluster(&mut self, all: &mut [Child], is_closed: bool, pending: &mut Vec<Pending>) -> Child {
        let low = all
            .iter()
            .fold(Vec3A::INFINITY, |low, it| low.min(it.bounds.centre - it.bounds.reach()));
        let high = all.iter().fold(low, |high, it| high.max(it.bounds.centre + it.bounds.reach()));
        let (centre, half) = (low.midpoint(high), (high - low) / 2.0);
        let furthest = |it: &Child| {
            let away = it.bounds.centre - centre;
            let corner = (it.bounds.axes.transpose() * away).abs() + it.bounds.half;
            corner.length().min(away.length() + it.radius)
        };
        let radius = all.iter().map(furthest).fold(0.0, f32::max).min(half.length());
        let members = |it: &Child| it.members.clone().unwrap_or_else(|| vec![it.index as u32]);
        let whole = Child {
            bounds: OrientedBox { centre, axes: Mat3A::IDENTITY, half },
            radius,
            reach: MULTIPOLE_REACH[usize::from(self.is_two_d)].map(|radii| [radii * radius; RULES]),
            gross: all.iter().map(|it| it.gross).sum(),
            kinds: all.iter().fold(0, |kinds, it| kinds | it.kinds),
            index: self.nodes.len(),
            members: Some(all.iter().flat_map(members).collect()),
        };
        self.nodes.push(PatchNode::zeroed());
        let mut parts = Vec::new();
        if all.len() <= LANES {
            parts.extend(all.chunks_mut(1));
        } else {
            let count = all.len().div_ceil(LEAF_PATCHES).min(LANES);
            // A part may exceed its share by a quarter, which keeps the tree shallow.
            let most = (5 * all.len() / (4 * count)).max(LANES);
            bisect(all, count, most, &mut parts);
        }
        let child = |part: &mut [Child]| match part {
            [only] => only.clone(),
            _ => self.cluster(part, is_closed, pending),
        };
        let children = parts.into_iter().map(child).collect();
        self.fill(whole.index, children, is_closed, pending);
        whole
    }

    fn fill(&mut self, index: usize, all: Vec<Child>, is_closed: bool, pending: &mut Vec<Pending>) {
        let node = &mut self.nodes[index];
        for (lane, child) in all.into_iter().enumerate() {
            for axis in 0..3 {
                node.centre[axis][lane] = child.bounds.centre[axis];
                node.half[axis][lane] = child.bounds.half[axis];
                (0..3).for_each(|k| node.axes[axis][k][lane] = child.bounds.axes.col(axis)[k]);
            }
            let is_open = child.members.is_some() && !is_closed;
            for (lanes, reach) in
                node.reach.as_flattened_mut().iter_mut().zip(child.reach.as_flattened())
            {
                lanes[lane] = if is_open { f32::INFINITY } else { *reach };
            }
            (node.radius[lane], node.gross[lane]) = (child.radius, child.gross);
            (node.child[lane], node.kinds[lane]) = (child.index as u32, child.kinds);
            *if child.members.is_some() { &mut node.clusters } else { &mut node.patches } |=
                1 << lane;
            if child.members.is_some() && is_closed {
                pending.push((child, index, lane));
            }
        }
        if node.clusters != 0 && is_closed {
            node.moments = self.moments.len() as u32;
            self.moments.push([[0.0; LANES]; TERMS]);
        }
    }

    #[inline(always)]
    fn multipole<S: Simd>(&self, simd: S, cluster: &Child) -> [f32; TERMS] {
        let mut moments = Moments::new(simd, self.is_two_d);
        for &member in cluster.members.iter().flatten() {
            let patch = &self.patches[member as usize];
            let shift =
                Vectors::splat(simd, (Vec3A::from(patch.centre) - cluster.bounds.centre).into());
            let (is_volume, rule) =
                (patch.kind == VOLUME, if self.is_two_d { 1 } else { self.rules.min(3) - 1 });
            for blocks in self.rule(patch, rule).chunks_exact(1 + usize::from(is_volume)) {
                let (at, charge) = blocks[0].load(simd);
                let weight =
                    if is_volume { blocks[1].load(simd).0.dot(at + shift) } else { charge };
                let scaled = (at + shift).mul_add(cluster.radius.recip(), Vectors::zero(simd));
                moments.add(is_volume, &scaled, &weight);
            }
        }
        moments.finish()
    }
}

/// Splits into `count` parts of at most `most` each, by the surface area heuristic.
fn bisect<'a>(all: &'a mut [Child], count: usize, most: usize, parts: &mut Vec<&'a mut [Child]>) {
    if count == 1 {
        return parts.push(all);
    }
    let (before, after, total) = (count / 2, count - count / 2, all.len());
    let splits =
        total.saturating_sub(after * most).max(before)..=(total - after).min(before * most);
    let best_along = |axis: usize| {
        let mut sorted: Vec<&OrientedBox> = all.iter().map(|it| &it.bounds).collect();
        sorted.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
        let (lower, upper) = (costs(sorted.iter().copied()), costs(sorted.into_iter().rev()));
        splits.clone().map(move |split| (lower[split - 1] + upper[total - split - 1], axis, split))
    };
    let best = (0..3).flat_map(best_along).min_by(|a, b| a.0.total_cmp(&b.0));
    let (_, axis, split) = best.expect("the parts have room for all");
    all.sort_by(|a, b| a.bounds.centre[axis].total_cmp(&b.bounds.centre[axis]));
    let (first, second) = all.split_at_mut(split);
    bisect(first, before, most, parts);
    bisect(second, after, most, parts);
}

/// For each prefix, its length times the area of its box. A margin keeps a flat box from costing nothing.
fn costs<'a>(boxes: impl Iterator<Item = &'a OrientedBox>) -> Vec<f32> {
    let (mut low, mut high) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
    let cost = |(it, count): (&OrientedBox, u32)| {
        (low, high) = (low.min(it.centre - it.reach()), high.max(it.centre + it.reach()));
        let sides = high - low + 0.05 * (high - low).max_element();
        sides.dot(sides.yzx()) * count as f32
    };
    boxes.zip(1..).map(cost).collect()
}

/// One patch's part of each array.
struct Prepared {
    patch: LocalPatch,
    position: Vec<[f32; 4]>,
    density: Vec<f32>,
    blocks: Vec<Block>,
    child: Child,
}

#[inline(always)]
fn prepare<S: Simd>(simd: S, source: &PatchSource, rules: usize) -> Prepared {
    let [[terms_u, terms_v], [terms_s, terms_t]] =
        [source.position.terms, source.density.terms].map(|terms| terms.map(|count| count as u32));
    let identity = std::array::from_fn(|k| f32::from(k == 1));
    let mut patch = LocalPatch {
        kind: source.kind,
        terms_u,
        terms_v,
        terms_s,
        terms_t,
        gradings: source.gradings.map(|all| all.map_or(identity, |all| all.map(|it| it as f32))),
        graded: u32::from(source.gradings[0].is_some())
            | u32::from(source.gradings[1].is_some()) << 1,
        ends: source.ends,
        void_ends: source.void_ends,
        contrast: source.contrast as f32,
        ..LocalPatch::zeroed()
    };
    let narrowed = |at: &DVec3| at.as_vec3().extend(0.0).to_array();
    let mut position: Vec<_> = source.position.coefficients.iter().map(narrowed).collect();
    let origin = source.position.coefficients[0];
    position[0] = [0.0; 4];
    let mut bounds = rules::bounding_box(Shape { patch: &patch, position: &position });
    bounds.centre = (origin + bounds.centre.as_dvec3()).as_vec3a();
    bounds.half += 2e-7 * bounds.centre.length();
    position[0] = narrowed(&(origin - bounds.centre.as_dvec3()));

    let (is_two_d, is_volume, half) = (terms_u == 1, source.kind == VOLUME, bounds.half);
    patch.centre = bounds.centre.into();
    patch.width = if is_two_d { half.x } else { half.x.min(half.y) };
    patch.skin =
        (patch.width / 50.0).min(MAX_SKIN).max(MIN_SKIN * bounds.centre.length().max(half.x));
    let density: Vec<_> = source.density.coefficients.iter().map(|&it| it as f32).collect();
    // One more rule than is kept shows how far the others hold.
    let shape = Shape { patch: &patch, position: &position };
    let all = rules::fixed_rules(simd, shape, &density, RULES.min(rules + 1));
    let gross = rules::gross(simd, &all[1], is_volume);
    let mut reach = rules::reaches(simd, &bounds, &all, (is_two_d, is_volume), gross + 1e-30);
    reach.iter_mut().for_each(|reach| reach[rules..].fill(f32::INFINITY));
    for (rule, blocks) in all[..rules].iter().enumerate() {
        patch.blocks[rule + 1] = patch.blocks[rule] + blocks.len() as u32;
    }
    let blocks = all[..rules].concat();
    let (radius, kinds) = (half.length(), source.kind);
    let gross = if is_volume { gross * radius } else { gross };
    let child = Child { bounds, radius, reach, gross, kinds, index: 0, members: None };
    Prepared { patch, position, density, blocks, child }
}
