//! Solved bodies as the tracers read them, in local units. `compute::bem::fast` gives the method.

use crate::layout::{Ptr, shared};

shared! {
    constants {
        /// The kinds of patch, as bits: a conductor's surface, a dielectric's, or a space charge's.
        METAL: u32 = 1;
        INTERFACE: u32 = 2;
        VOLUME: u32 = 4;
        ANY_KIND: u32 = 7;

        /// The most terms of a patch's polynomials in one parameter, and of its gradings.
        MAX_PATCH_TERMS: usize = 12;
        GRADING_TERMS: usize = 6;
        /// The most fixed rules of a patch. Each has twice the nodes of the last along its length.
        RULES: usize = 4;
        /// The most nodes in a Gauss rule. That of n nodes starts at n(n − 1)/2 in the table.
        MAX_GAUSS_NODES: u32 = 32;
        /// The complex coefficients of an expansion in 2D.
        PLANAR_TERMS: usize = 16;
        /// The most levels in the tree, with those of a space charge's surface.
        MAX_TREE_DEPTH: usize = 12;
        /// A sum is done again with strict rules if its terms are this many times the total field.
        MAX_CANCELLATION: f32 = 20.0;
        /// The rounding noise in a sum, as a fraction of its terms and as step-size control sees it.
        PATCH_NOISE: f32 = 3e-8;
        /// The most that this adds to the error that a step is allowed.
        MAX_BODY_NOISE: f32 = 0.02;

        /// A near rule's nodes are evenly spread in u, where the parameter goes as sinh u. It is
        /// split at the singularity if it has this length of u on either side, and in all this along
        /// a row or this across the rows.
        MIN_SPLIT_SIDE: f32 = 0.7;
        MIN_SPLIT_ALONG: f32 = 4.2;
        MIN_SPLIT_ACROSS: f32 = 6.5;
        /// Sixteen rows serve at most this length of u. More is cut into at most this many parts.
        MAX_ROWS_LENGTH: f32 = 13.0;
        MAX_ROWS_PARTS: f32 = 4.0;
        /// A singularity further than this from a patch, in its parameters, is taken to be so far.
        MAX_POLE_HEIGHT: f32 = 2.0;
        /// Along a row a rule has this many nodes, and these more for each unit of u.
        ROW_NODES: f32 = 4.0;
        ROW_NODES_PER_LENGTH: f32 = 1.0;
        /// What grading multiplies the length of u by, and what a strict rule does.
        GRADED_LENGTH: f32 = 1.5;
        STRICT_LENGTH: f32 = 1.5;
        /// A ray that passes a patch's side by this much of its parameter still meets it.
        SEAM_OVERLAP: f32 = 2e-5;

        /// A cell's word holds its kind above this many bits of an index.
        CELL_INDEX_BITS: u32 = 29;
        CELL_INDEX: u32 = (1 << CELL_INDEX_BITS) - 1;
        /// The kinds of cell: one that is summed directly, one with children, one with an
        /// expansion, one that a face cuts in two, and one with no field.
        CELL_DIRECT: u32 = 0;
        CELL_SPLIT: u32 = 1;
        CELL_FIT: u32 = 2;
        CELL_CUT: u32 = 3;
        CELL_VOID: u32 = 4;
        /// The root cell. It is off by a third, so that no axis runs along the faces of cells.
        CELLS_SIDE: f32 = 16.0;
        CELLS_LOW: f32 = -8.0 + 43690.0 / 131_072.0;
        MAX_CELL_LEVEL: u32 = 18;

        /// The most edges that have cells, and the most sectors round one.
        MAX_EDGES: usize = 128;
        MAX_SECTORS: usize = 5;
        /// The total degree of the polynomial in such a cell, and its terms.
        EDGE_DEGREE: usize = 6;
        EDGE_TERMS: usize = (EDGE_DEGREE + 1) * (EDGE_DEGREE + 2) * (EDGE_DEGREE + 3) / 6;
        /// An edge's chart starts this far from it and from its ends, and stops where w is this.
        MIN_EDGE_DISTANCE: f32 = 4e-5;
        MIN_END_DISTANCE: f32 = 5e-4;
        MAX_TANGENT: f32 = 2.0;
        /// In choosing the nearest edge, the squared distance past its end counts for this much.
        PAST_END_WEIGHT: f32 = 1.1;
        /// This near the face between two sectors, the side is in doubt.
        SECTOR_MARGIN: f32 = 2.2e-6;

        /// A step covers this fraction of the way to the surface that it is aimed at.
        SURFACE_APPROACH: f32 = 0.96;
        /// The rest is one span if it is under this fraction of the line's stride,
        MAX_SPAN: f32 = 0.15;
        /// and on metal if the line is within an angle of the normal that has this sine.
        MAX_LANDING_SINE: f32 = 0.1;
        /// A hop is refused if the line ends up this far off its expected direction, in radians.
        MAX_HOP_MISS: f32 = 0.04;
        /// That angle times its length may also be at most this many times the error of a stride.
        HOP_TOLERANCE: f32 = 3.0;
        /// A hop across a face runs along it for at most this fraction of the stride.
        MAX_GLANCE: f32 = 0.02;
        /// A line's stride is its last step, or this fraction of its stride before that.
        STRIDE_MEMORY: f32 = 0.3;
        /// The most skin that a patch has. A line within twice its skin has reached it.
        MAX_SKIN: f32 = 2e-5;
        /// The least, as a fraction of the distance from the origin.
        MIN_SKIN: f32 = 6e-7;
        /// Lines crowd into a dielectric's corner, closer than f32 can follow. One whose steps shrink
        /// to a skin within this many of it hops on by twice as many.
        CORNER_SKINS: f32 = 8.0;
        /// The least of that distance, as a fraction of the distance from the origin. Any nearer to a
        /// corner, the rounding of a point turns the field by more than a step may err.
        MIN_CORNER: f32 = 4e-5;
        /// The solve's error can make a sink there too. After this many crossings in one place, each
        /// hop is twice as long as the last, up to this length.
        USUAL_CROSSINGS: u32 = 5;
        MAX_CORNER_HOP: f32 = 2e-3;
        /// A line that stalls within this many skins of metal ends on it. Where the surface charge
        /// changes sign, a null lies on the surface.
        STALL_SKINS: f32 = 25.0;
        /// Over one step, space charge changes the field by at most this many times its magnitude.
        MAX_FIELD_CHANGE: f32 = 2.0;
    }

    /// A boundary element. Its position is a polynomial in (u, v), and its charge a polynomial in
    /// (s, t), which the gradings take to u and v. A curve runs along v.
    struct LocalPatch {
        /// What positions are measured from.
        centre: [f32; 3],
        kind: u32,
        /// Where its coefficients start in each array, and how many there are along each parameter.
        position: u32,
        terms_u: u32,
        terms_v: u32,
        density: u32,
        terms_s: u32,
        terms_t: u32,
        /// The coefficients of u(s) and of v(t), and a bit for each that isn't the identity.
        gradings: [[f32; GRADING_TERMS]; 2],
        graded: u32,
        /// The first block of each fixed rule, and the end of the last.
        blocks: [u32; RULES + 1],
        /// The end of a line that stops on it, as it comes from the front and from the back.
        ends: [i32; 2],
        /// The end of a line that starts on each side, if there is no field there.
        void_ends: [i32; 2],
        /// The logarithm of the permittivity behind it over that in front.
        contrast: f32,
        /// Half its smaller side, and how far off it a line stands just before and after crossing.
        width: f32,
        skin: f32,
    }

    /// Sixteen children of the tree, each a patch or a cluster in an oriented box.
    struct PatchNode {
        centre: [[f32; 16]; 3],
        axes: [[[f32; 16]; 3]; 3],
        half: [[f32; 16]; 3],
        /// Usual and then strict: the distance from a patch's box at which each rule starts to hold.
        /// For a cluster, the first is that from its centre at which its multipole does.
        reach: [[[f32; 16]; RULES]; 2],
        radius: [f32; 16],
        /// The charge of both signs together.
        gross: [f32; 16],
        /// The index of a patch or a node.
        child: [u32; 16],
        /// The kinds of patch in each child.
        kinds: [u32; 16],
        /// A bit for each child that is a patch, and for each that is a cluster.
        patches: u32,
        clusters: u32,
        /// Which set of sixteen multipoles is its clusters'.
        moments: u32,
        padding: [u32; 13],
    }

    /// A closed surface round uniform space charge.
    struct ChargedVolume {
        centre: [f32; 3],
        radius: f32,
        /// About half its width.
        size: f32,
        node: u32,
        /// Of the field inside.
        divergence: f32,
        end: i32,
    }

    /// A face that cuts a cell, as a quadric in the cell's coordinates that is positive in front.
    struct Cut {
        constant: f32,
        linear: [f32; 3],
        squares: [f32; 3],
        /// Of yz, zx and xy.
        products: [f32; 3],
        /// Within this of zero, the side is in doubt.
        margin: f32,
        /// The cells in front and behind.
        sides: [u32; 2],
    }

    /// A straight or circular edge, with the chart that its cells lie in.
    struct SharpEdge {
        /// Its middle, or its circle's centre.
        origin: [f32; 3],
        /// One of these is zero.
        half_length: f32,
        radius: f32,
        /// The last runs along it, or is its circle's axis.
        axes: [[f32; 3]; 3],
        /// The chart's greatest distance from the edge, and its greatest τ.
        reach: f32,
        max_along: f32,
        /// The sides of its sectors, in rising order round a whole turn.
        angles: [f32; MAX_SECTORS + 1],
        sectors: u32,
        /// The word of its first sector.
        first_cell: u32,
    }

    /// A ground plane, in which everything has an image.
    struct Mirror {
        normal: [f32; 3],
        height: f32,
        /// The end of a line on it, or 0 if there is no plane.
        end: i32,
    }

    /// Planes at right angles to the axes, under which the bodies' field is read at the mirrored point.
    struct Folds {
        /// Each one's place on its axis, or −∞.
        planes: [f32; 3],
        /// 1 if the charges mirror each other, and −1 if they are opposite.
        parities: [f32; 3],
    }

    /// The uniform field that a dielectric half-space adds under its surface, in the tracer's unit.
    struct HalfSpace {
        normal: [f32; 3],
        height: f32,
        field: [f32; 3],
    }

    struct Bodies {
        /// The first has the whole tree as its one child.
        nodes: Ptr<PatchNode>,
        patches: Ptr<LocalPatch>,
        positions: Ptr<[f32; 4]>,
        densities: Ptr<f32>,
        /// Sixteen nodes of a fixed rule each, as x, y, z and charge. On a space charge, a second
        /// block has their vector weights.
        blocks: Ptr<f32>,
        /// Sixteen multipoles to a set, one after another.
        moments: Ptr<f32>,
        gauss: Ptr<[f32; 2]>,
        volumes: Ptr<ChargedVolume>,
        cells: Ptr<u32>,
        cuts: Ptr<Cut>,
        /// An expansion for each fitted cell, with the field's divergence as its first term.
        fits: Ptr<f32>,
        edges: Ptr<SharpEdge>,
        edge_cells: Ptr<u32>,
        edge_fits: Ptr<f32>,
        edge_count: u32,
        folds: Folds,
        volume_count: u32,
        is_two_d: u32,
        /// Whether the scene is its own mirror image in z = 0.
        is_mirrored: u32,
        /// The tracer's unit of field in one of the patches'.
        field_scale: f32,
        mirror: Mirror,
        half_space: HalfSpace,
        padding: u32,
    }

    /// The arguments of `sum_panels`.
    struct PanelSums {
        bodies: Ptr<Bodies>,
        /// Each has a 1 last if its sum must be strict, and becomes its field and the size of the terms.
        points: Ptr<[f32; 4]>,
        count: u64,
    }
}
