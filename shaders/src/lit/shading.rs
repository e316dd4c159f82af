//! The one lighting model. Normals are in view axes: to the right, up, and towards the viewer.

use glam::{Vec3A, Vec4};

use super::mesh::Rgba;
use crate::cpu::common::unpack;
use crate::layout::{LIGHT_X, LIGHT_Y, LIGHT_Z};

const LIGHT: Vec3A = Vec3A::new(LIGHT_X, -LIGHT_Y, -LIGHT_Z);
/// Halfway between the light and the viewer.
const HALFWAY: Vec3A = Vec3A::new(-0.268, 0.358, 0.894);

#[inline(always)]
pub fn straight(colour: Rgba) -> Vec4 {
    unpack(u32::from_le_bytes(colour))
}

/// Diffuse light that wraps round the terminator, so that no colour is lost in shade, and a
/// Blinn–Phong highlight of strength `gloss`.
#[inline(always)]
pub fn lit(colour: Vec4, normal: Vec3A, gloss: f32) -> Vec4 {
    let diffuse = 0.5 + 0.5 * normal.dot(LIGHT);
    let mut highlight = normal.dot(HALFWAY).max(0.0);
    highlight *= highlight;
    highlight *= highlight;
    let sheen = highlight * highlight;
    let white = gloss * (0.25 * sheen + 0.75 * (sheen * sheen) * (sheen * sheen));
    let shaded = (colour * (0.46 + 0.62 * diffuse)).min(Vec4::ONE);
    shaded.lerp(Vec4::ONE, white).with_w(colour.w)
}

/// The opacity of a thin film whose normal has this cosine to the line of sight.
#[inline(always)]
pub fn slanted(opacity: f32, cosine: f32) -> f32 {
    let depth = opacity / (1.0 - opacity).max(1e-4) / (0.22 + 0.78 * cosine.abs());
    depth / (1.0 + depth)
}

/// Premultiplied, after the depth cue.
#[inline(always)]
pub fn finished(colour: Vec4, background: Vec4, fade: f32) -> Vec4 {
    colour.lerp(background, fade).with_w(1.0) * colour.w
}
