//! A binary tree of bounding boxes, whose every node is a run of panels.

use std::ops::Range;

use glam::DVec3;

use crate::scene::Extent;

/// The most panels in a leaf.
const LEAF: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub panels: Range<usize>,
    pub extent: Extent,
    pub children: Option<Box<[Cluster; 2]>>,
}

/// The distance between two boxes.
pub(crate) fn gap(a: Extent, b: Extent) -> f64 {
    (a.min - b.max).max(b.min - a.max).max(DVec3::ZERO).length()
}

impl Cluster {
    /// Sorts the items, by halving them across their widest spread.
    pub fn sorting<T>(items: &mut [T], extent_of: &impl Fn(&T) -> Extent) -> Self {
        Self::from(0, items, extent_of)
    }

    fn from<T>(first: usize, items: &mut [T], extent_of: &impl Fn(&T) -> Extent) -> Self {
        let extent = items.iter().map(extent_of).fold(Extent::EMPTY, Extent::union);
        let panels = first..first + items.len();
        let children = (items.len() > LEAF).then(|| {
            let centres = Extent::of(items.iter().map(|item| extent_of(item).centre()));
            let axis = (centres.max - centres.min).max_position();
            let along = |item: &T| extent_of(item).centre()[axis];
            items.sort_by(|a, b| along(a).total_cmp(&along(b)));
            let (low, high) = items.split_at_mut(items.len() / 2);
            let middle = first + low.len();
            Box::new([Self::from(first, low, extent_of), Self::from(middle, high, extent_of)])
        });
        Self { panels, extent, children }
    }

    pub fn diameter(&self) -> f64 {
        self.extent.min.distance(self.extent.max)
    }

    /// The largest clusters that are small enough, in order.
    pub fn cut(&self, is_small: &impl Fn(&Self) -> bool) -> Vec<&Self> {
        match self.children.as_deref().filter(|_| !is_small(self)) {
            Some(children) => children.iter().flat_map(|child| child.cut(is_small)).collect(),
            None => vec![self],
        }
    }

    /// Visits the panels of each leaf within `reach` of a box, nearer halves first. A visit gives the
    /// reach from then on.
    pub fn search(
        &self,
        from: Extent,
        mut reach: f64,
        visit: &mut impl FnMut(usize) -> f64,
    ) -> f64 {
        if self.panels.is_empty() || gap(self.extent, from) > reach {
            return reach;
        }
        let Some([a, b]) = self.children.as_deref() else {
            self.panels.clone().for_each(|panel| reach = visit(panel));
            return reach;
        };
        let (near, far) = if gap(a.extent, from) <= gap(b.extent, from) { (a, b) } else { (b, a) };
        let reach = near.search(from, reach, visit);
        far.search(from, reach, visit)
    }
}
