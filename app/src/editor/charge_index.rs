//! A k-d tree of a large scene's charges, so that picking looks at only a few of them.

use std::sync::{Arc, Weak};

use compute::platform::Instant;
use compute::scene::{Charge, Extent, Model, Scene};
use glam::{DVec3, Vec3};

use super::background::{Wake, Worker};
use super::draft::Draft;

/// Up to this many charges, a plain pass over them is as quick.
const MAX_UNINDEXED: usize = 10_000;
const LEAF_CHARGES: usize = 24;

/// Builds a tree in the background after each finished edit.
pub struct ChargeIndex {
    builder: Worker<Scene, ChargeTree>,
    wanted: Option<Identity>,
    tree: Option<ChargeTree>,
}

pub struct ChargeTree {
    identity: Identity,
    pub extent: Extent,
    /// The largest radius of an atom.
    pub max_radius: f64,
    root: Node,
    order: Vec<u32>,
}

/// A list of charges can't change while anything refers to it, even weakly.
#[derive(Clone)]
struct Identity(Weak<Vec<Charge>>, Model);

/// A ball, measured from the middle of the extent, and the two halves of its charges.
struct Node {
    centre: Vec3,
    radius: f32,
    halves: Option<Box<[Node; 2]>>,
}

impl Identity {
    fn of(scene: &Scene) -> Self {
        Self(Arc::downgrade(&scene.charges), scene.model)
    }

    fn is_of(&self, scene: &Scene) -> bool {
        std::ptr::eq(self.0.as_ptr(), Arc::as_ptr(&scene.charges)) && self.1 == scene.model
    }
}

impl ChargeIndex {
    pub fn new(wake: &Wake) -> Self {
        let builder = Worker::new(Arc::clone(wake), |scene| Ok(ChargeTree::new(&scene)));
        Self { builder, wanted: None, tree: None }
    }

    pub fn is_busy(&self) -> bool {
        self.builder.is_busy()
    }

    /// `may_start` is false while the cores have more urgent work.
    pub(super) fn refresh(&mut self, draft: &Draft, may_start: bool) {
        let scene = &draft.document().scene;
        let is_wanted = self.wanted.as_ref().is_some_and(|it| it.is_of(scene));
        if may_start && !is_wanted && !draft.is_uncommitted() && scene.charges.len() > MAX_UNINDEXED
        {
            self.wanted = Some(Identity::of(scene));
            self.builder.submit(scene.clone());
        }
        if let Some(tree) = self.builder.take(Instant::now()) {
            self.tree = tree.ok();
        }
    }

    /// `None` until it is built.
    pub fn of(&self, scene: &Scene) -> Option<&ChargeTree> {
        self.tree.as_ref().filter(|tree| tree.identity.is_of(scene))
    }
}

impl ChargeTree {
    pub(super) fn new(scene: &Scene) -> Self {
        let (extent, count) = (scene.extent(), scene.charges.len());
        let local = |charge: &Charge| {
            ((scene.place(charge.at) - extent.centre()) / extent.radius()).as_vec3()
        };
        let mut points: Vec<(Vec3, u32)> = scene.charges.iter().map(local).zip(0..).collect();
        let (root, max_radius) =
            (Node::new(&mut points), (0..count).map(|k| scene.radius(k)).fold(0.0, f64::max));
        let order = points.iter().map(|point| point.1).collect();
        Self { identity: Identity::of(scene), extent, max_radius, root, order }
    }

    /// Some charges, among which are all of the least `rank`, by branch and bound. `bound` is given a
    /// ball's centre and radius, and no charge in it ranks lower. Either may rule its subject out.
    pub fn least<R: PartialOrd + Copy>(
        &self,
        bound: impl Fn(DVec3, f64) -> Option<R>,
        rank: impl Fn(usize) -> Option<R>,
    ) -> Vec<usize> {
        let (middle, scale) = (self.extent.centre(), self.extent.radius());
        let bound = |node: &Node| {
            bound(middle + node.centre.as_dvec3() * scale, f64::from(node.radius) * scale)
        };
        let (mut found, mut best) = (Vec::new(), None);
        let mut open = vec![(bound(&self.root), &self.root, &self.order[..])];
        while let Some((least, node, order)) = open.pop() {
            if least.is_none() || (best.is_some() && least > best) {
                continue;
            }
            let Some([first, second]) = node.halves.as_deref() else {
                for index in order.iter().map(|&index| index as usize) {
                    if let own @ Some(_) = rank(index)
                        && (best.is_none() || own <= best)
                    {
                        best = own;
                        found.push(index);
                    }
                }
                continue;
            };
            let (low, high) = order.split_at(order.len() / 2);
            let (a, b) = ((bound(first), first, low), (bound(second), second, high));
            open.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
        }
        found
    }
}

impl Node {
    fn new(points: &mut [(Vec3, u32)]) -> Self {
        let grow =
            |(min, max): (Vec3, Vec3), point: &(Vec3, u32)| (min.min(point.0), max.max(point.0));
        let (min, max) = points.iter().fold((Vec3::INFINITY, Vec3::NEG_INFINITY), grow);
        let halves = (points.len() > LEAF_CHARGES).then(|| {
            let (axis, middle) = ((max - min).max_position(), points.len() / 2);
            points.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
            let (low, high) = points.split_at_mut(middle);
            Box::new(rayon::join(|| Self::new(low), || Self::new(high)).into())
        });
        Self {
            centre: min.midpoint(max),
            radius: min.distance(max) / 2.0 + 4.0 * f32::EPSILON,
            halves,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_the_nearest_charge_and_looks_at_few_others() {
        let spread = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);
        let charge = |k: u32| Charge { at: (spread * f64::from(k)).fract() + 1e6, q: 1.0 };
        let scene = Scene::new(Model::ThreeD, (0..20_000).map(charge).collect());
        let (tree, looked_at) = (ChargeTree::new(&scene), std::cell::Cell::new(0));
        for point in [0.3, 0.77, -2.0].map(|it| DVec3::splat(1e6 + it)) {
            let distance = |k: &usize| scene.charges[*k].at.distance(point);
            let rank = |k| {
                looked_at.set(looked_at.get() + 1);
                Some(distance(&k))
            };
            let found = tree.least(|centre, radius| Some(centre.distance(point) - radius), rank);
            let nearest = (0..20_000).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            assert_eq!(found.last().copied(), nearest);
            assert!(looked_at.take() < 1000);
        }
    }
}
