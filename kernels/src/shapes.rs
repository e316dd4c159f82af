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
        POINTLIKE_BEYOND: f32 = 1e4;
        /// Rounds of the arithmetic-geometric mean: enough at a millionth of a radius from a rim.
        AGM_ROUNDS: u32 = 7;
        /// Keeps a pole off the path of a disc's integral when a point is straight above the rim.
        MIN_INSET: f32 = 1e-10;
        /// In radii, where a disc's multipole series becomes more accurate than its closed form.
        DISC_SERIES_BEYOND: f32 = 3.5;
        /// In half sizes, where a plate's solid angle changes from one form to the other.
        PLATE_CLOSE: f32 = 2.0;
        /// The rounding noise in shapes' fields, as a fraction of them and as step-size control sees it.
        SHAPE_NOISE: f32 = 4e-7;
    }

    tables {
        /// A unit disc's multipole moments of even degree l, which are 2 Pₗ(0) / (l + 2).
        DISC_MOMENTS: [f32; 6] = [1.0, -1. / 4., 1. / 8., -5. / 64., 7. / 128., -21. / 512.];
    }

    /// One shape in local coordinates.
    struct LocalShape {
        at: [f32; 3],
        /// Its own axes.
        width: [f32; 3],
        depth: [f32; 3],
        axis: [f32; 3],
        /// Half its size along each of them, over the largest of those, which is `size`.
        half: [f32; 3],
        size: f32,
        /// The field of its charge as a point, at the distance `size`.
        strength: f32,
        form: u32,
        /// What a line that ends on it records.
        end: i32,
    }
}
