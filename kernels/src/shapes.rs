//! Rods, rings, discs and plates as the tracer reads them.

use crate::layout::shared;

shared! {
    constants {
        /// Ends the list of shapes.
        FORM_NONE: u32 = 0;
        FORM_ROD: u32 = 1;
        FORM_RING: u32 = 2;
        FORM_DISC: u32 = 3;
        FORM_PLATE: u32 = 4;
        /// The `2d` model's rod, ring and disc.
        FORM_STRIP: u32 = 5;
        FORM_TUBE: u32 = 6;
        FORM_BAR: u32 = 7;

        /// Beyond this many half sizes a shape is treated as a point, which is then more accurate.
        POINTLIKE_BEYOND: f64 = 1e4;
        /// Where the arithmetic-geometric mean stops. The integral's error is about the square of
        /// this.
        AGM_TOLERANCE: f64 = 1e-8;
        /// Enough for a modulus as small as f64 holds. It also ends the loop on a rim, where that is zero.
        MAX_AGM_ITERATIONS: u32 = 16;
        /// Keeps a pole off the path of a disc's integral when a point is straight above the rim.
        MIN_INSET: f64 = 1e-10;
    }

    /// One shape in local coordinates.
    struct LocalShape {
        at: [f64; 3],
        /// Its own axes.
        width: [f64; 3],
        depth: [f64; 3],
        axis: [f64; 3],
        /// Half its size along each of them.
        half: [f64; 3],
        q: f64,
        form: u32,
        /// What a line that ends on it records.
        end: i32,
    }
}
