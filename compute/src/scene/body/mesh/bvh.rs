//! A bounding volume hierarchy over triangles, split at the median of the longest axis.

use glam::DVec3;

use crate::scene::frame::Extent;

const LEAF_SIZE: usize = 4;

/// Node k has the children 2k + 1 and 2k + 2, which share its triangles in halves.
pub(super) struct Bvh {
    boxes: Vec<Extent>,
    order: Vec<u32>,
}

fn halves(node: usize, triangles: &[u32]) -> [(usize, &[u32]); 2] {
    let (low, high) = triangles.split_at(triangles.len() / 2);
    [(2 * node + 1, low), (2 * node + 2, high)]
}

impl Bvh {
    pub fn new(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        fn build(boxes: &mut [Extent], node: usize, order: &mut [u32], own: &[Extent]) {
            if order.len() <= LEAF_SIZE {
                let all = order.iter().map(|&k| own[k as usize]);
                return boxes[node] = all.fold(Extent::EMPTY, Extent::union);
            }
            let centre = |k: &u32| own[*k as usize].centre();
            let centres = Extent::of(order.iter().map(centre));
            let (axis, middle) = ((centres.max - centres.min).max_position(), order.len() / 2);
            order
                .select_nth_unstable_by(middle, |a, b| centre(a)[axis].total_cmp(&centre(b)[axis]));
            let (low, high) = order.split_at_mut(middle);
            build(boxes, 2 * node + 1, low, own);
            build(boxes, 2 * node + 2, high, own);
            boxes[node] = boxes[2 * node + 1].union(boxes[2 * node + 2]);
        }
        let extent = |corners: &[u32; 3]| Extent::of(corners.map(|k| vertices[k as usize]));
        let own: Vec<Extent> = triangles.iter().map(extent).collect();
        let mut order: Vec<u32> = (0..triangles.len() as u32).collect();
        let mut boxes = vec![Extent::EMPTY; 2 * own.len().div_ceil(LEAF_SIZE).next_power_of_two()];
        build(&mut boxes, 0, &mut order, &own);
        Self { boxes, order }
    }

    pub fn extent(&self) -> Extent {
        self.boxes[0]
    }

    /// Visits the triangles of every leaf whose box, like all those above it, is wanted.
    pub fn visit(&self, is_wanted: impl Fn(&Extent) -> bool, mut visit: impl FnMut(u32)) {
        let mut pending = Vec::with_capacity(32);
        pending.push((0, &self.order[..]));
        while let Some((node, triangles)) = pending.pop() {
            match triangles.len() {
                _ if !is_wanted(&self.boxes[node]) => {}
                ..=LEAF_SIZE => triangles.iter().copied().for_each(&mut visit),
                _ => pending.extend(halves(node, triangles)),
            }
        }
    }

    /// The least value of any triangle, and that triangle. No value within a box is below its bound.
    pub fn minimum(
        &self,
        bound: impl Fn(&Extent) -> f64,
        value: impl Fn(u32) -> f64,
    ) -> (f64, u32) {
        let (mut best, mut pending) = ((f64::INFINITY, 0), Vec::with_capacity(32));
        pending.push((f64::NEG_INFINITY, 0, &self.order[..]));
        while let Some((least, node, triangles)) = pending.pop() {
            match triangles.len() {
                _ if least >= best.0 => {}
                ..=LEAF_SIZE => {
                    let values = triangles.iter().map(|&triangle| (value(triangle), triangle));
                    best = values.fold(best, |best, it| if it.0 < best.0 { it } else { best });
                }
                _ => {
                    let [a, b] = halves(node, triangles)
                        .map(|(node, triangles)| (bound(&self.boxes[node]), node, triangles));
                    pending.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
                }
            }
        }
        best
    }
}
