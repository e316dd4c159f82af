//! The far field's octree, as both backends lay it out. `compute::far_field` describes the method.

use crate::layout::{Ptr, shared};
use crate::trace::Source;

shared! {
    constants {
        /// The highest degree in an expansion of the potential.
        DEGREE: usize = 7;
        /// Real coefficients in an expansion.
        TERMS: usize = (DEGREE + 1) * (DEGREE + 1);
        /// A charge is near a cell when it lies within this many side lengths of its centre.
        NEAR_RADIUS: f32 = 2.0;
        /// A splitting cell's near charges beyond this fraction of that radius are its *shell*. None
        /// is near any of its children.
        INNER_FRACTION: f32 = 0.75;
        /// An expansion of the shell needs this degree to be as accurate as the others.
        SHELL_DEGREE: usize = 11;
        SHELL_TERMS: usize = (SHELL_DEGREE + 1) * (SHELL_DEGREE + 1);
        /// The most of those terms that have one parity.
        TERMS_OF_PARITY: usize = 21;
        MAX_LEVEL: u32 = 20;
        ROOT_SIDE: f32 = 8.0;
        /// The root's lowest corner. In z it is off by a third, so that the plane z = 0 runs through
        /// cells at every level and not along their faces, where expansions are worst.
        ROOT_LOW_XY: f32 = -4.0;
        ROOT_LOW_Z: f32 = -4.0 + 43690.0 / 131_072.0;
        /// The slot that holds the multipole of all charges. The root is slot 0, and cells follow in eights.
        MULTIPOLE_CELL: u32 = 1;
        /// Near lists are padded to a multiple of this many entries.
        LIST_ALIGNMENT: u32 = 4;
        /// The entries of a parent's near list that one warp distributes among its children.
        TASK_ENTRIES: u32 = 512;
        BUILD_BLOCK: u32 = 128;
        /// A cluster's proxies form a grid with this many nodes along each axis.
        PROXY_NODES: usize = 4;
        PROXIES: u32 = (PROXY_NODES * PROXY_NODES * PROXY_NODES) as u32;
        /// A cluster is near a cell from this much further than a charge, since it has a size.
        CLUSTER_MARGIN: f32 = 1.05;
        /// Below this level, f32 would place proxies too coarsely.
        MAX_CLUSTER_LEVEL: u32 = 12;
    }

    tables {
        /// The Gauss-Legendre nodes, and the reciprocals of the products of their differences.
        NODE_POSITIONS: [f32; 4] = [-0.861_136_3, -0.339_981_04, 0.339_981_04, 0.861_136_3];
        NODE_WEIGHTS: [f32; 4] = [-0.927_567_5, 2.349_431_2, -2.349_431_2, 0.927_567_5];
    }

    /// The charges in one cell of the level that is chosen for proxies.
    struct Cluster align(16) {
        /// The cell's centre, or in `2d` the nearest point of the plane.
        centre: [f32; 3],
        /// Its first charge. The next cluster's ends it, and a distant one follows the last.
        first: u32,
    }

    /// A cell's range in an array of charge indexes.
    struct NearList align(8) {
        start: u32,
        count: u32,
    }

    /// What only the build needs to know of a cell.
    struct CellInfo align(16) {
        centre: [f32; 3],
        parent: u32,
    }

    /// What a lookup reads.
    struct FarField {
        /// Each cell's first child, or 0 for a leaf.
        children: Ptr<u32>,
        lists: Ptr<NearList>,
        expansions: Ptr<f32>,
        /// The leaves' near lists.
        near: Ptr<u32>,
        /// How many sources are summed besides. They follow the charge that pads near lists.
        corrections: u64,
    }

    /// The storage that a build has allocated so far.
    struct Usage {
        cells: u32,
        near: u32,
        /// These three are reset at each level.
        pending: u32,
        tasks: u32,
        partials: u32,
    }

    /// One warp's part of a cell's split.
    struct Task align(16) {
        parent: u32,
        /// Which chunk of `TASK_ENTRIES` in the parent's list.
        part: u32,
        /// Where the parent's parts after the first write their partial expansions.
        first_partial: u32,
        parts: u32,
    }

    /// The arguments for putting charges in their sorted order.
    struct GatherArgs {
        unsorted: Ptr<Source>,
        /// Null if each charge's own index is its id.
        unsorted_ids: Ptr<u32>,
        order: Ptr<u32>,
        sources: Ptr<Source>,
        ids: Ptr<u32>,
        count: u64,
    }

    /// The arguments of the kernels that find clusters and make their proxies.
    struct ClusterArgs {
        /// The charges' Morton codes, in order.
        codes: Ptr<u64>,
        sources: Ptr<Source>,
        /// A count for each level. The root's counts the clusters that have been listed.
        boundaries: Ptr<u32>,
        clusters: Ptr<Cluster>,
        proxies: Ptr<Source>,
        source_count: u32,
        level: u32,
        two_d: u32,
        padding: u32,
    }

    /// The arguments of the kernels that split one level's cells.
    struct SplitArgs {
        tree: FarField,
        /// The charges, or else the proxies of `clusters`.
        sources: Ptr<Source>,
        clusters: Ptr<Cluster>,
        cell_info: Ptr<CellInfo>,
        /// Each splitting cell's first task.
        first_tasks: Ptr<u32>,
        /// The near lists of the cells being split, and of those that the next level will split.
        pending: Ptr<u32>,
        next_pending: Ptr<u32>,
        tasks: Ptr<Task>,
        next_tasks: Ptr<Task>,
        /// For each task and child, its count of near charges; then their offset in the child's
        /// list.
        counts: Ptr<u32>,
        partials: Ptr<f32>,
        /// Each task's part of its cell's shell expansion.
        shells: Ptr<f32>,
        /// The members of `compute::far_field::Tables`.
        normalisation: Ptr<f32>,
        shifts: Ptr<f32>,
        shifted_terms: Ptr<u32>,
        parities: Ptr<u32>,
        usage: Ptr<Usage>,
        task_capacity: u32,
        source_count: u32,
        task_count: u32,
        /// The children being made, and their side.
        first_cell: u32,
        cell_count: u32,
        side: f32,
        inv_side: f32,
        /// A cell with more near charges than this splits.
        leaf_size: u32,
        two_d: u32,
        /// Whether the children list their clusters' charges in place of the proxies.
        opens_clusters: u32,
    }
}
