//! The twin of sample_density.wgsl.

use crate::layout::{SAMPLE_SIDE, Uniforms};

/// The first word of each of a grid of pixels.
pub fn sample_density(u: &Uniforms, canvas: &[u32]) -> Vec<u32> {
    let middle = |cell: u32, pixels: u32| (2 * cell + 1) * pixels / (2 * SAMPLE_SIDE);
    (0..SAMPLE_SIDE * SAMPLE_SIDE)
        .map(|index| {
            let (x, y) =
                (middle(index % SAMPLE_SIDE, u.size.x), middle(index / SAMPLE_SIDE, u.size.y));
            canvas[((y * u.size.x + x) * u.words) as usize]
        })
        .collect()
}
