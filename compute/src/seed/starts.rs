//! Which emitter an item belongs to, when the items of all are numbered in turn.

/// Among more emitters, a binary search would take longer than reading a bit vector's rank.
const MAX_SEARCHED: usize = 64;

#[derive(Default)]
pub(super) struct Starts {
    /// Each emitter's first item, and then the end of the last.
    pub items: Vec<u32>,
    /// For every 32 items, how many emitters start before them, and a bit for each that starts at one.
    ranks: Vec<[u32; 2]>,
}

impl Starts {
    /// No count may be zero.
    pub fn new(counts: Vec<u32>) -> Self {
        let (mut items, mut total, mut ranks) = (counts, 0, Vec::new());
        for count in &mut items {
            total += std::mem::replace(count, total);
        }
        if items.len() > MAX_SEARCHED {
            ranks.resize(total.div_ceil(32) as usize, [0u32; 2]);
            items.iter().for_each(|start| ranks[*start as usize / 32][1] |= 1 << (start % 32));
            for k in 1..ranks.len() {
                ranks[k][0] = ranks[k - 1][0] + ranks[k - 1][1].count_ones();
            }
        }
        items.push(total);
        Self { items, ranks }
    }

    pub fn total(&self) -> usize {
        self.items.last().map_or(0, |&end| end as usize)
    }

    #[inline]
    pub fn emitter(&self, item: usize) -> usize {
        let started = match self.ranks.get(item / 32) {
            Some([before, bits]) => (before + (bits << (31 - item % 32)).count_ones()) as usize,
            None => self.items.partition_point(|&start| start as usize <= item),
        };
        started - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_is_found_in_its_emitter() {
        for repeats in [1, MAX_SEARCHED] {
            let counts = [1, 30, 1, 1, 100, 31, 2].repeat(repeats);
            let starts = Starts::new(counts.clone());
            let owners = counts.iter().enumerate().flat_map(|(k, &count)| vec![k; count as usize]);
            assert!((0..starts.total()).map(|item| starts.emitter(item)).eq(owners));
        }
    }
}
