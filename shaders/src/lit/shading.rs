//! The one lighting model. Normals are in view axes: to the right, up, and towards the viewer.

use crate::builtins::*;
use crate::layout::{LIGHT_X, LIGHT_Y, LIGHT_Z};
use crate::shared::shared;

shared! {
    const LIGHT: Vec3 = vec3f(LIGHT_X, -LIGHT_Y, -LIGHT_Z);
    /// Halfway between the light and the viewer.
    const HALFWAY: Vec3 = vec3f(-0.268, 0.358, 0.894);
    const WHITE: Vec4 = Vec4::ONE;
    pub const MESH_GLOSS: f32 = 0.34;
    pub const TUBE_GLOSS: f32 = 0.3;
    pub const BALL_GLOSS: f32 = 0.46;

    fn squared(value: f32) -> f32 {
        return value * value;
    }

    /// The normal of a round surface, `offset` radii from its middle on screen.
    pub fn bulge(offset: Vec2) -> Vec3 {
        return vec3f(offset.x, -offset.y, sqrt(max(1.0 - dot(offset, offset), 0.0)));
    }

    /// Diffuse light that wraps round the terminator, so that no colour is lost in shade, and a
    /// Blinn–Phong highlight of strength `gloss`.
    pub fn lit(colour: Vec4, normal: Vec3, gloss: f32) -> Vec4 {
        let diffuse = 0.5 + 0.5 * dot(normal, LIGHT);
        let sheen = squared(squared(squared(max(dot(normal, HALFWAY), 0.0))));
        let white = gloss * (0.25 * sheen + 0.75 * squared(squared(sheen)));
        return with_w(mix(min(colour * (0.46 + 0.62 * diffuse), WHITE), WHITE, white), colour.w);
    }

    /// The opacity of a thin film whose normal has this cosine to the line of sight.
    pub fn slanted(opacity: f32, cosine: f32) -> f32 {
        let depth = opacity / max(1.0 - opacity, 1e-4) / (0.22 + 0.78 * abs(cosine));
        return depth / (1.0 + depth);
    }

    /// Premultiplied, after the depth cue.
    pub fn finished(colour: Vec4, background: Vec4, faded: f32) -> Vec4 {
        return with_w(mix(colour, background, faded), 1.0) * colour.w;
    }
}
