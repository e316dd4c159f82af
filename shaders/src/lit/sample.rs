//! What a shape adds to one pixel, and the rules by which those of several shapes combine.

use super::camera::{Lens, depth_in_view};
use crate::builtins::*;
use crate::layout::depth_key;
use crate::shared::shared;

shared! {
    /// Depths behind and before all that can be seen.
    pub const FAR: f32 = 1e30;
    pub const NEAREST: f32 = -1e6;
    /// The opacity from which a sample hides what is behind it.
    pub const OPAQUE: f32 = 0.998;
    /// A halo interrupts lines that lie this many points behind it, and fully at twice that. Lines
    /// that nearly touch, as they do round a charge, stay whole.
    const HALO_GAP_POINTS: f32 = 7.0;

    pub struct Sample {
        /// Premultiplied.
        colour: Vec4,
        depth: f32,
        /// For a line, the distance from its middle, over that of its halo's edge.
        offset: f32,
    }

    pub fn missed() -> Sample {
        return Sample(vec4f(0.0, 0.0, 0.0, 0.0), FAR, 0.0);
    }

    /// Even for a line that has a halo and suffers others', and odd for any other.
    pub fn line_id(index: u32, is_haloed: bool) -> u32 {
        return select(2 * index + 1, 2 * index, is_haloed);
    }

    pub fn has_halo(line: u32) -> bool {
        return (line & 1) == 0;
    }

    /// How much is left of a line that lies so far `behind` a sample of a halo.
    pub fn past_halo(lens: Lens, behind: f32, offset: f32) -> f32 {
        let apart = saturate(behind / (HALO_GAP_POINTS * lens.scale) - 1.0);
        return 1.0 - apart * min(4.0 * (1.0 - offset), 1.0);
    }

    fn occluder_key(lens: Lens, z: f32) -> u32 {
        if z >= FAR {
            return 0;
        }
        return depth_key(depth_in_view(lens, z));
    }

    /// The word that [`crate::layout::Uniforms::has_occluders`] describes.
    pub fn occluder(lens: Lens, opaque: f32, clear: f32, opacity: f32) -> u32 {
        let keys = (occluder_key(lens, opaque) << 16) | (occluder_key(lens, clear) & 0xffe0);
        return keys | rounded(saturate(opacity) * 31.0);
    }
}
