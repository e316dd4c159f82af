//! A cone, which is seen as its base's ellipse and the two tangents to that from its tip.

use crate::builtins::*;
use crate::lit::camera::{Lens, is_before_eye, project};
use crate::lit::sample::{Sample, missed};
use crate::lit::shading::{TUBE_GLOSS, bulge, finished, lit};
use crate::shared::shared;

shared! {
    const MAX_ARROW_MAGNIFICATION: f32 = 3.0;

    pub struct Arrow {
        colour: Vec4,
        base: Vec3,
        arm: Vec3,
        /// The unit vector towards its tip on screen, and the distance to that.
        along: Vec2,
        extent: f32,
        /// The ellipse's semi-axes, along that vector and across it.
        radii: Vec2,
        /// The slope of each tangent.
        spread: f32,
        fade: f32,
    }

    pub fn is_arrow_seen(base: Vec4, tip: Vec4) -> bool {
        return is_before_eye(tip) && base.w * MAX_ARROW_MAGNIFICATION > 1.0;
    }

    pub fn arrow_of(lens: Lens, base: Vec4, tip: Vec4, radius: f32, colour: Vec4) -> Arrow {
        let seen = project(lens, base);
        let arm = project(lens, tip).at - seen.at;
        let extent = max(length(xy(arm)), 1e-6);
        let along = select(vec2f(1.0, 0.0), xy(arm) / extent, extent > 1e-6);
        let major = radius * seen.magnification;
        let minor = max(major * abs(arm.z) / max(length(arm), 1e-6), 0.3);
        let spread = major / sqrt(max(extent * extent - minor * minor, 1e-6));
        return Arrow(colour, seen.at, arm, along, extent, vec2f(minor, major), spread, seen.fade);
    }

    pub fn arrow_bounds(it: Arrow) -> Vec4 {
        let low = min(xy(it.base) - it.radii.y, xy(it.base + it.arm)) - 1.0;
        let high = max(xy(it.base) + it.radii.y, xy(it.base + it.arm)) + 1.0;
        return vec4f(low.x, low.y, high.x, high.y);
    }

    pub fn arrow_sample(lens: Lens, it: Arrow, pixel: Vec2, limit: f32) -> Sample {
        let at = vec2f(dot(pixel - xy(it.base), it.along), dot(pixel - xy(it.base), perp(it.along)));
        let scaled = length(at / it.radii);
        let gradient = max(length(at / (it.radii * it.radii)), 1e-9);
        let in_base = saturate(0.5 + (1.0 - scaled) * max(scaled, 1e-3) / gradient);
        let width = (it.extent - at.x) * it.spread;
        let touch = it.radii.x * it.radii.x / it.extent;
        let secant = sqrt(1.0 + it.spread * it.spread);
        let in_side = saturate(0.5 + (width - abs(at.y)) / secant) * saturate(0.5 + at.x - touch);
        let coverage = select(in_base, min(in_base + in_side, 1.0), it.extent > it.radii.x);
        let across = clamp(at.y / max(min(width, it.radii.y), 0.5), -1.0, 1.0);
        let normal = bulge(perp(it.along) * (0.9 * across) + it.along * 0.25);
        let depth = it.base.z + it.arm.z * saturate(at.x / it.extent) - it.radii.y * normal.z;
        if (coverage <= 0.0) || (depth >= limit) {
            return missed();
        }
        let side = lit(it.colour, normal, TUBE_GLOSS);
        let end = lit(it.colour, bulge(it.along * -0.8), 0.0);
        let shaded = mix(side, end, select(0.0, in_base, it.arm.z > 0.0));
        return Sample(finished(shaded, lens.background, it.fade) * coverage, depth, 0.0);
    }
}
