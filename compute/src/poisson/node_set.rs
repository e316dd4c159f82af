//! A sorted set of a grid's nodes: a bit set with constant-time rank.

pub(crate) struct NodeSet {
    pub nodes: Vec<usize>,
    /// For each 64 nodes, a bit for each member, and how many members come before.
    words: Vec<(u64, usize)>,
}

impl NodeSet {
    pub fn new(limit: usize, members: impl Iterator<Item = usize>) -> Self {
        let (mut words, mut nodes) = (vec![(0u64, 0); limit / 64 + 1], Vec::new());
        members.for_each(|node| words[node / 64].0 |= 1 << (node % 64));
        for (k, (bits, before)) in words.iter_mut().enumerate() {
            *before = nodes.len();
            let mut rest = *bits;
            while rest != 0 {
                nodes.push(64 * k + rest.trailing_zeros() as usize);
                rest &= rest - 1;
            }
        }
        Self { nodes, words }
    }

    /// Sorts items by the member that each belongs to. Returns where each member's begin, and then
    /// the end, with the items.
    pub fn group<T: Copy + Default>(
        &self,
        items: impl Iterator<Item = (usize, T)> + Clone,
    ) -> (Vec<usize>, Vec<T>) {
        let mut starts = vec![0; self.nodes.len() + 1];
        items.clone().for_each(|(node, _)| starts[self.rank(node)] += 1);
        (1..starts.len()).for_each(|rank| starts[rank] += starts[rank - 1]);
        let mut grouped = vec![T::default(); starts[self.nodes.len()]];
        items.for_each(|(node, item)| {
            let start = &mut starts[self.rank(node)];
            *start -= 1;
            grouped[*start] = item;
        });
        (starts, grouped)
    }

    pub fn contains(&self, node: usize) -> bool {
        self.words[node / 64].0 >> (node % 64) & 1 != 0
    }

    /// How many members come before a node.
    #[inline]
    pub fn rank(&self, node: usize) -> usize {
        let (bits, before) = self.words[node / 64];
        before + (bits & ((1 << (node % 64)) - 1)).count_ones() as usize
    }
}
