//! A ball, with its sign.

use crate::builtins::*;
use crate::lit::camera::{Lens, project};
use crate::lit::sample::{Sample, missed};
use crate::lit::shading::{BALL_GLOSS, bulge, finished, lit};
use crate::shared::shared;

shared! {
    /// A ball's colour has a meaning, and so fades less than a line's.
    const BALL_CUE: f32 = 0.65;
    /// Below this radius in points a sign cannot be read.
    const MIN_SIGNED_RADIUS: f32 = 3.4;

    pub struct Disc {
        colour: Vec4,
        ink: Vec4,
        centre: Vec3,
        radius: f32,
        /// How far in depth its front is from its centre.
        height: f32,
        fade: f32,
        /// 1 for a plus, −1 for a minus, or 0.
        mark: f32,
    }

    pub fn disc_of(lens: Lens, centre: Vec4, radius: f32, colour: Vec4, mark: f32, ink: Vec4) -> Disc {
        let seen = project(lens, centre);
        let size = max(radius * seen.magnification, 0.5);
        let legible = select(0.0, mark, size >= MIN_SIGNED_RADIUS * lens.scale);
        return Disc(colour, ink, seen.at, size, size * seen.magnification, seen.fade * BALL_CUE, legible);
    }

    pub fn disc_bounds(it: Disc) -> Vec4 {
        let reach = it.radius + 0.5;
        return vec4f(it.centre.x - reach, it.centre.y - reach, it.centre.x + reach, it.centre.y + reach);
    }

    /// Whether it hides all dense lines at a pixel, so that none buries it.
    pub fn is_brought_forward(it: Disc, pixel: Vec2, limit: f32) -> bool {
        let is_within = length(pixel - xy(it.centre)) < it.radius;
        return is_within && it.colour.w == 1.0 && it.centre.z - it.height - 1.0 < limit;
    }

    /// The distance from the level bar of its sign.
    fn from_bar(it: Disc, offset: Vec2) -> f32 {
        return length(vec2f(max(abs(offset.x) - 0.46 * it.radius, 0.0), offset.y));
    }

    pub fn disc_sample(lens: Lens, it: Disc, pixel: Vec2, limit: f32) -> Sample {
        if it.centre.z - it.height >= limit {
            return missed();
        }
        let offset = pixel - xy(it.centre);
        let inside = it.radius + 0.5 - length(offset);
        let normal = bulge(offset / (it.radius + 0.5));
        let depth = it.centre.z - it.height * normal.z;
        if (inside <= 0.0) || (depth >= limit) {
            return missed();
        }
        let rim = min(0.09 * it.radius, 1.1 * lens.scale);
        let shade = 1.0 - 0.4 * saturate(1.0 + rim - inside) * min(rim, 1.0);
        let shaded = with_w(lit(it.colour, normal, BALL_GLOSS) * shade, it.colour.w);
        let colour = finished(shaded, lens.background, it.fade) * saturate(inside);
        if it.mark == 0.0 {
            return Sample(colour, depth, 0.0);
        }
        let level = from_bar(it, offset);
        let apart = select(level, min(level, from_bar(it, perp(offset))), it.mark > 0.0);
        return Sample(mix(colour, it.ink, saturate(0.105 * it.radius + 0.6 - apart)), depth, 0.0);
    }
}
