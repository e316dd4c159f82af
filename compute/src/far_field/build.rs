//! The rules of a tree's build, which both backends follow.

use kernels::far_field::{
    LIST_GRAIN, MAX_LEVEL, ROOT_LOW_XY, ROOT_LOW_Z, ROOT_SIDE, Site, TASK_ENTRIES, Usage,
};

use crate::device::DeviceError;

/// A ball of two sides' radius holds 33.5 cell centres on average, and never this many.
const MAX_NEAR_CELLS: u64 = 44;
/// The root and the multipole take the first eight slots, and the root's children the next.
pub(crate) const FIRST_LEVEL: std::ops::Range<u32> = 8..16;
pub(crate) const ROOT: Site = Site {
    centre: [
        ROOT_LOW_XY + ROOT_SIDE / 2.0,
        ROOT_LOW_XY + ROOT_SIDE / 2.0,
        ROOT_LOW_Z + ROOT_SIDE / 2.0,
    ],
    parent: 0,
};

/// The room that a tree gets. It follows from the job alone, and a tree that would outgrow it makes
/// do with longer lists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Size {
    charges: u64,
    /// A cell with more near charges than this splits.
    pub leaf_size: u32,
    pub cells: u64,
    /// Entries in the leaves' lists.
    pub near: u64,
    /// Entries in the lists of one level's splitting cells.
    pub pending: u64,
}

impl Size {
    /// Short lists repay a deeper tree only where each charge is asked about often.
    pub fn new(charges: u64, evaluations: f64) -> Self {
        let leaf_size: u32 = match evaluations / charges.max(1) as f64 {
            ..100.0 => 128,
            ..800.0 => 64,
            _ => 32,
        };
        let cells = (charges.saturating_mul(200) / u64::from(leaf_size)).saturating_add(4096);
        let near = charges.saturating_mul(76).saturating_add(cells.saturating_mul(4));
        Self { charges, leaf_size, cells, near, pending: charges.saturating_mul(MAX_NEAR_CELLS) }
    }

    pub fn tasks(&self) -> u64 {
        self.cells / 8 + self.spare_sums()
    }

    pub fn spare_sums(&self) -> u64 {
        self.pending / u64::from(TASK_ENTRIES) + 1
    }

    /// Whether `after` fits, and leaves room for all of the next level's cells to be leaves.
    fn admits(&self, before: &Usage, after: &Usage) -> bool {
        let next_entries = (8 * u64::from(after.pending)).min(self.charges * MAX_NEAR_CELLS);
        let next_padding = u64::from(after.cells - before.cells) * u64::from(LIST_GRAIN - 1);
        u64::from(after.cells) <= self.cells
            && u64::from(after.pending) <= self.pending
            && u64::from(after.near) + next_entries + next_padding <= self.near
    }
}

/// The cells of one level.
#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub number: u32,
    pub cells: std::ops::Range<u32>,
    pub side: f32,
    /// What the levels above have used. Its tasks are those that make this level.
    pub before: Usage,
}

/// The stages that make a level, on either backend. The root's list is in place before the first.
pub(crate) trait Builder {
    /// Counts the charges that are near each cell.
    fn count(&mut self, level: &Level) -> Result<(), DeviceError>;

    /// Decides which cells split and hands out room, starting from `usage`. It may be tried again.
    fn tally(&mut self, level: &Level, usage: Usage, leaf_size: u32) -> Result<Usage, DeviceError>;

    /// Writes each cell's list and expansion.
    fn expand(&mut self, level: &Level) -> Result<(), DeviceError>;
}

pub(crate) fn build(builder: &mut impl Builder, size: &Size) -> Result<(), DeviceError> {
    let tasks = (size.charges as u32).div_ceil(TASK_ENTRIES);
    let before = Usage { cells: FIRST_LEVEL.end, near: 0, pending: 0, tasks, spare_sums: 0 };
    let mut level = Level { number: 1, cells: FIRST_LEVEL, side: ROOT_SIDE / 2.0, before };
    let mut leaf_size = size.leaf_size;
    while !level.cells.is_empty() {
        builder.count(&level)?;
        if level.number == MAX_LEVEL {
            leaf_size = u32::MAX;
        }
        let fresh = Usage { pending: 0, tasks: 0, spare_sums: 0, ..level.before };
        let usage = loop {
            let usage = builder.tally(&level, fresh, leaf_size)?;
            if size.admits(&fresh, &usage) {
                break usage;
            }
            let no_room = || DeviceError::Failed("the far field outgrew its room".into());
            leaf_size = leaf_size.checked_add(leaf_size / 2).ok_or_else(no_room)?;
        };
        builder.expand(&level)?;
        let cells = level.cells.end..usage.cells;
        level = Level { number: level.number + 1, cells, side: level.side / 2.0, before: usage };
    }
    Ok(())
}
