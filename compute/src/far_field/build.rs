//! The octree's capacity and level-by-level build, which both backends follow.

use std::cmp::Ordering;

use kernels::far_field::*;

use crate::device::{DeviceError, Result};

/// A ball of two sides' radius holds 33.5 cell centres on average, and never this many.
const MAX_NEAR_CELLS: u64 = 44;
/// Outside a neutral cloud, a twentieth of the samples would be off by over 10⁻³ at `NEAR_RADIUS`.
/// This radius more than halves that error. Its ball holds 47.7 centres on average, and at most 57.
const SAMPLING_RADIUS: f32 = 2.25;
const MAX_SAMPLING_CELLS: u64 = 60;
const MAX_LEAF_SIZE: u32 = 256;
/// At the next level the plane z = 0 runs along the faces of cells, and so passes through none.
const MAX_LEVEL_IN_PLANE: u32 = 18;
/// The proxies of a larger cluster would spoil the weak field outside a neutral cloud.
const MIN_CLUSTER_LEVEL: u32 = 6;
/// With fewer charges for each proxy, the upper levels cost more than another level saves.
const MIN_CHARGES_PER_PROXY: u64 = 3;
/// The clusters in one cell can be near any of the 5³ cells round it, each of which then splits.
const CELLS_PER_OCCUPIED_CELL: u64 = 8 * 125;
/// The root and the multipole take the first eight slots, and the root's children the next.
pub(crate) const FIRST_LEVEL: std::ops::Range<u32> = 8..16;
pub(crate) const ROOT: CellInfo = {
    let (xy, z) = (ROOT_LOW_XY + ROOT_SIDE / 2.0, ROOT_LOW_Z + ROOT_SIDE / 2.0);
    CellInfo { centre: [xy, xy, z], parent: 0 }
};

/// The storage that a tree gets. It depends on the job alone, and a tree that would exceed it uses
/// longer near lists instead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capacity {
    /// A charge is near a cell within this many sides of its centre. Only the CPU's build reads it.
    pub near_radius: f32,
    charges: u64,
    max_level: u32,
    /// A cell with more near charges than this splits.
    pub leaf_size: u32,
    pub cells: u64,
    /// Entries in the leaves' lists.
    pub near: u64,
    /// Entries in the lists of one level's splitting cells.
    pub pending: u64,
}

impl Capacity {
    /// Short lists repay a deeper tree only if there are many evaluations per charge.
    pub fn new(charges: u64, evaluations: f64, two_d: bool) -> Self {
        let leaf_size: u32 = match evaluations / charges.max(1) as f64 {
            ..6.0 => MAX_LEAF_SIZE,
            ..50.0 => 128,
            ..200.0 => 64,
            ..2000.0 => 32,
            _ => 20,
        };
        let cells = (charges.saturating_mul(200) / u64::from(leaf_size)).saturating_add(4096);
        let near = charges.saturating_mul(76).saturating_add(cells.saturating_mul(4));
        let pending = charges.saturating_mul(MAX_NEAR_CELLS);
        let max_level = if two_d { MAX_LEVEL_IN_PLANE } else { MAX_LEVEL };
        Self { near_radius: NEAR_RADIUS, charges, max_level, leaf_size, cells, near, pending }
    }

    /// With wider near lists. Sorted points read each list many times, so lists can be longer too.
    pub fn for_sampling(self) -> Self {
        let widened = |entries: u64| (entries / MAX_NEAR_CELLS).saturating_mul(MAX_SAMPLING_CELLS);
        Self {
            near_radius: SAMPLING_RADIUS,
            leaf_size: (2 * self.leaf_size).min(MAX_LEAF_SIZE),
            near: widened(self.near),
            pending: widened(self.pending),
            ..self
        }
    }

    pub fn tasks(&self) -> u64 {
        self.cells / 8 + self.partials()
    }

    pub fn partials(&self) -> u64 {
        self.pending / u64::from(TASK_ENTRIES) + 1
    }

    pub fn clusters(&self) -> u64 {
        self.charges / (u64::from(PROXIES) * MIN_CHARGES_PER_PROXY)
    }

    /// The deepest level that is worth having clusters in, and their number. Cells split for as long as
    /// any proxy is near, and must leave half of the room to the levels below.
    fn cluster_level(&self, boundaries: &Boundaries) -> Option<(u32, u32)> {
        let occupied = |level: u32| 1 + boundaries[1..=level as usize].iter().sum::<u32>();
        let suits = |&level: &u32| {
            let above: u64 = (0..level - 1).map(|level| u64::from(occupied(level))).sum();
            u64::from(occupied(level)) <= self.clusters()
                && above * CELLS_PER_OCCUPIED_CELL <= self.cells / 2
        };
        let level = (MIN_CLUSTER_LEVEL..=MAX_CLUSTER_LEVEL).rfind(suits)?;
        Some((level, occupied(level)))
    }

    /// Whether `after` fits, even if all of the next level's cells become leaves.
    fn fits(&self, before: &Usage, after: &Usage) -> bool {
        let next_entries = (8 * u64::from(after.pending)).min(self.pending);
        let next_padding = u64::from(after.cells - before.cells) * u64::from(LIST_ALIGNMENT - 1);
        u64::from(after.cells) <= self.cells
            && u64::from(after.pending) <= self.pending
            && u64::from(after.near) + next_entries + next_padding <= self.near
    }
}

/// For each level, how many charges start a new cell there, and at no level above, in Morton order.
pub(crate) type Boundaries = [u32; MAX_CLUSTER_LEVEL as usize + 1];

/// What the lists that make a level hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Entries {
    Proxies,
    /// Proxies, whose clusters the level opens.
    LastProxies,
    Charges,
}

/// The cells of one level.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub number: u32,
    pub cells: std::ops::Range<u32>,
    pub side: f32,
    pub entries: Entries,
    /// What the levels above have used. Its tasks are those that make this level.
    pub before: Usage,
}

/// The stages of a build, on either backend. The charges are in Morton order before the first.
pub(crate) trait Builder {
    fn count_boundaries(&mut self) -> Result<Boundaries>;

    /// Lists the `count` clusters of a level in order, and interpolates each to its proxies.
    fn make_proxies(&mut self, level: u32, count: u32) -> Result;

    /// Lists all `count` entries under the root, whose children are `level`, and makes the multipole
    /// expansion (P2M). The other stages then make each level.
    fn init_root(&mut self, level: &Level, count: u32) -> Result;

    /// Counts the charges that are near each cell.
    fn count_near(&mut self, level: &Level) -> Result;

    /// Decides which cells split and allocates their lists and children, starting from `usage`. It
    /// may be retried with a larger `leaf_size`.
    fn allocate_cells(&mut self, level: &Level, usage: Usage, leaf_size: u32) -> Result<Usage>;

    /// Writes each cell's near list and local expansion (P2L, then L2L).
    fn expand(&mut self, level: &Level) -> Result;
}

pub(crate) fn build(builder: &mut impl Builder, capacity: &Capacity) -> Result {
    let (cluster_level, count) = match capacity.cluster_level(&builder.count_boundaries()?) {
        Some((level, count)) => {
            builder.make_proxies(level, count).map(|()| (level, count * PROXIES))?
        }
        None => (0, capacity.charges as u32),
    };
    let new_level = |number: u32, cells, before| {
        let entries = match (number + 1).cmp(&cluster_level) {
            Ordering::Less => Entries::Proxies,
            Ordering::Equal => Entries::LastProxies,
            Ordering::Greater => Entries::Charges,
        };
        Level { number, cells, side: ROOT_SIDE / (1 << number) as f32, entries, before }
    };
    let tasks = count.div_ceil(TASK_ENTRIES);
    let of_root = Usage { cells: FIRST_LEVEL.end, near: 0, pending: 0, tasks, partials: 0 };
    let (mut level, mut leaf_size) = (new_level(1, FIRST_LEVEL, of_root), capacity.leaf_size);
    builder.init_root(&level, count)?;
    while !level.cells.is_empty() {
        builder.count_near(&level)?;
        if level.number == capacity.max_level {
            leaf_size = u32::MAX;
        }
        let fresh = Usage { pending: 0, tasks: 0, partials: 0, ..level.before };
        let usage = loop {
            // No leaf may list proxies.
            let longest = if level.entries == Entries::Proxies { 0 } else { leaf_size };
            let usage = builder.allocate_cells(&level, fresh, longest)?;
            if capacity.fits(&fresh, &usage) {
                break usage;
            }
            let overflow =
                || DeviceError::Failed("the far field outgrew its planned memory".into());
            leaf_size = leaf_size.checked_add(leaf_size / 2).ok_or_else(overflow)?;
        };
        builder.expand(&level)?;
        level = new_level(level.number + 1, level.cells.end..usage.cells, usage);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The level of the clusters, if `occupied` gives each level's count of cells that hold a charge.
    fn cluster_level(charges: u32, occupied: impl Fn(u32) -> u32) -> Option<u32> {
        let count = |level: usize| occupied(level as u32).min(charges);
        let boundaries = std::array::from_fn(|level| count(level) - count(level.saturating_sub(1)));
        let capacity = Capacity::new(charges.into(), 70.0 * f64::from(charges), false);
        capacity.cluster_level(&boundaries).map(|(level, _)| level)
    }

    #[test]
    fn clusters_are_as_small_as_repays_and_fits() {
        let unit_cube = |level: u32| 8u32.saturating_pow(level.saturating_sub(3));
        assert_eq!(cluster_level(50_000, unit_cube), None);
        assert_eq!(cluster_level(1 << 17, unit_cube), Some(6));
        assert_eq!(cluster_level(1 << 20, unit_cube), Some(7));
        assert_eq!(cluster_level(1 << 20, |_| 1), Some(MAX_CLUSTER_LEVEL));
        // Round each of a few thousand stray charges, cells would split at every level.
        assert_eq!(cluster_level(1 << 20, |level| unit_cube(level).min(3000)), Some(8));
    }
}
