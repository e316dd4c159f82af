//! A bounding volume hierarchy over boxes, split at the median of the longest axis.

use super::frame::Extent;

pub fn overlaps(a: &Extent, b: &Extent, margin: f64) -> bool {
    (a.min - b.max).max(b.min - a.max).max_element() <= margin
}

pub struct Bvh {
    /// Depth first. Each is its box, and its item or the index that follows its descendants.
    nodes: Vec<(Extent, Node)>,
}

enum Node {
    Leaf(usize),
    Branch(usize),
}

impl Bvh {
    pub fn new(extents: impl Iterator<Item = Extent>) -> Self {
        let mut tree = Self { nodes: Vec::new() };
        tree.add(&mut extents.enumerate().collect::<Vec<_>>());
        tree
    }

    fn add(&mut self, items: &mut [(usize, Extent)]) {
        if items.len() <= 1 {
            return self
                .nodes
                .extend(items.iter().map(|&(item, extent)| (extent, Node::Leaf(item))));
        }
        let centres = Extent::of(items.iter().map(|(_, extent)| extent.centre()));
        let (axis, half, index) =
            ((centres.max - centres.min).max_position(), items.len() / 2, self.nodes.len());
        let key = |(_, extent): &(usize, Extent)| extent.min[axis] + extent.max[axis];
        items.select_nth_unstable_by(half, |a, b| key(a).total_cmp(&key(b)));
        self.nodes.push((
            items.iter().fold(Extent::EMPTY, |all, item| all.union(item.1)),
            Node::Branch(0),
        ));
        self.add(&mut items[..half]);
        self.add(&mut items[half..]);
        self.nodes[index].1 = Node::Branch(self.nodes.len());
    }

    /// The items whose boxes pass a test, which every box round them must pass too.
    pub fn find(&self, test: impl Fn(&Extent) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let (extent, node) = self.nodes.get(next)?;
                next += 1;
                match (node, test(extent)) {
                    (Node::Leaf(item), true) => return Some(*item),
                    (Node::Branch(after), false) => next = *after,
                    _ => {}
                }
            }
        })
    }

    pub fn near(&self, extent: Extent, margin: f64) -> impl Iterator<Item = usize> {
        self.find(move |other| overlaps(&extent, other, margin))
    }

    /// The box round every item.
    pub fn extent(&self) -> Extent {
        self.nodes.first().map_or(Extent::EMPTY, |root| root.0)
    }

    /// The least value of any item, and that item. No value within a box is below its bound.
    pub fn minimum(
        &self,
        bound: impl Fn(&Extent) -> f64,
        value: impl Fn(usize) -> f64,
    ) -> (f64, usize) {
        let (mut best, mut pending) = ((f64::INFINITY, 0), Vec::with_capacity(32));
        pending.extend(self.nodes.first().map(|_| (f64::NEG_INFINITY, 0)));
        while let Some((least, index)) = pending.pop() {
            match self.nodes[index].1 {
                _ if least >= best.0 => {}
                Node::Leaf(item) => {
                    let found = (value(item), item);
                    best = if found.0 < best.0 { found } else { best };
                }
                Node::Branch(_) => {
                    let second = match self.nodes[index + 1].1 {
                        Node::Leaf(_) => index + 2,
                        Node::Branch(after) => after,
                    };
                    let [a, b] =
                        [index + 1, second].map(|child| (bound(&self.nodes[child].0), child));
                    pending.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
                }
            }
        }
        best
    }
}
