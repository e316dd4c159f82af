//! A straight piece of a tube or an outline.

use super::triangle::Corner;
use crate::builtins::*;
use crate::lit::camera::{Lens, depth_in_view, fade, project_clipped};
use crate::lit::primitives::TubeKind;
use crate::lit::sample::{Sample, has_halo, missed};
use crate::lit::shading::{TUBE_GLOSS, bulge, finished, lit};
use crate::shared::shared;

shared! {
    const FIELD_LINE: u32 = TubeKind::FieldLine as u32;
    const STROKE: u32 = TubeKind::Stroke as u32;
    /// In points, like the next.
    const HALO_WIDTH: f32 = 2.0;
    /// How far a stroke is brought forward, so that the surface that it lies in does not hide it.
    pub const STROKE_BIAS: f32 = 2.5;
    /// A line that passes close by the eye would otherwise be drawn very wide.
    const MAX_LINE_MAGNIFICATION: f32 = 1.5;

    pub struct Pen {
        /// At the target's depth.
        radius: f32,
        /// A [`TubeKind`].
        kind: u32,
        /// A [`crate::lit::sample::line_id`].
        line: u32,
    }

    pub struct Segment {
        /// Straight alpha.
        start_colour: Vec4,
        end_colour: Vec4,
        start: Vec3,
        arm: Vec3,
        radii: Vec2,
        fades: Vec2,
        /// How far its halo reaches beyond it.
        halo: f32,
        line: u32,
        is_lit: bool,
    }

    /// Between two points in view, of which one at least is before the eye.
    pub fn segment_of(
        lens: Lens,
        start: Vec4,
        end: Vec4,
        start_colour: Vec4,
        end_colour: Vec4,
        pen: Pen,
    ) -> Segment {
        let a = project_clipped(lens, start, end);
        let b = project_clipped(lens, end, start);
        let bias = select(0.0, STROKE_BIAS * lens.scale + pen.radius, pen.kind == STROKE);
        let own = vec2f(a.magnification, b.magnification);
        let most = select(MAX_LINE_MAGNIFICATION, 1.0, pen.kind == STROKE);
        let is_limited = pen.kind == STROKE || pen.kind == FIELD_LINE;
        return Segment(
            start_colour,
            end_colour,
            with_z(a.at, a.at.z - bias),
            b.at - a.at,
            select(own, min(own, vec2f(most, most)), is_limited) * pen.radius,
            vec2f(a.fade, b.fade),
            select(0.0, HALO_WIDTH * lens.scale, has_halo(pen.line)),
            pen.line,
            pen.kind != STROKE,
        );
    }

    /// Where the normal turns away from the eye: on the edge from `a` to `b`, or else from `a` to `c`.
    fn turning_point(a: Corner, b: Corner, c: Corner) -> Vec3 {
        if (a.facing > 0.0) != (b.facing > 0.0) {
            return mix(a.at, b.at, a.facing / (a.facing - b.facing));
        }
        return mix(a.at, c.at, a.facing / (a.facing - c.facing));
    }

    /// The line across a triangle that has a silhouette.
    pub fn silhouette(lens: Lens, a: Corner, b: Corner, c: Corner, colour: Vec4, pen: Pen) -> Segment {
        // Two of the three edges are crossed, and these are different ones.
        let is_second_crossed = (b.facing > 0.0) != (c.facing > 0.0);
        let start = turning_point(a, b, c);
        let end = select(turning_point(c, a, b), turning_point(c, b, a), is_second_crossed);
        // The triangle is seen edge on, so its own nearest corner must not hide the line.
        let nearest = min(min(a.at.z, b.at.z), c.at.z);
        let faded = fade(lens.cue, depth_in_view(lens, nearest));
        return Segment(
            colour,
            colour,
            with_z(start, nearest - 4.0 * STROKE_BIAS * lens.scale),
            with_z(end - start, 0.0),
            vec2f(pen.radius, pen.radius),
            vec2f(faded, faded),
            0.0,
            pen.line,
            false,
        );
    }

    fn segment_reach(it: Segment) -> f32 {
        return max(it.radii.x, it.radii.y) + 0.5 + it.halo;
    }

    fn segment_length(it: Segment) -> f32 {
        return max(length(xy(it.arm)), 1e-3);
    }

    /// How far in depth another sample of the same stretch of its line may lie.
    pub fn segment_slack(it: Segment) -> f32 {
        return segment_reach(it) * (8.0 + 2.0 * abs(it.arm.z) / segment_length(it));
    }

    /// Whether an opaque sample of it is drawn as a surface's is.
    pub fn is_solid(it: Segment) -> bool {
        return it.halo == 0.0 && it.is_lit;
    }

    pub fn segment_bounds(it: Segment) -> Vec4 {
        let low = min(xy(it.start), xy(it.start + it.arm)) - segment_reach(it);
        let high = max(xy(it.start), xy(it.start + it.arm)) + segment_reach(it);
        return vec4f(low.x, low.y, high.x, high.y);
    }

    /// Where a row cuts the strip round its axis.
    pub fn segment_span(it: Segment, y: f32) -> Vec2 {
        let bounds = segment_bounds(it);
        if abs(it.arm.y) < 0.02 {
            return vec2f(bounds.x, bounds.z);
        }
        let axis = it.start.x + it.arm.x / it.arm.y * (y - it.start.y);
        let side = segment_reach(it) * segment_length(it) / abs(it.arm.y);
        return vec2f(max(axis - side, bounds.x), min(axis + side, bounds.z));
    }

    pub fn segment_sample(lens: Lens, it: Segment, pixel: Vec2, limit: f32) -> Sample {
        let onto = xy(it.arm) / (segment_length(it) * segment_length(it));
        let t = saturate(dot(pixel - xy(it.start), onto));
        let aside = pixel - xy(it.start) - xy(it.arm) * t;
        let apart = length(aside);
        let radius = mix(it.radii.x, it.radii.y, t);
        let edge = max(radius, 0.5) + 0.5;
        let depth = it.start.z + it.arm.z * t;
        if (apart >= edge + it.halo) || (depth - radius >= limit) {
            return missed();
        }
        let own = mix(it.start_colour, it.end_colour, t);
        // A faint line has a narrow halo.
        let offset = min(apart / (edge + it.halo) + 1.0 - own.w, 1.0) + apart * 1e-4;
        if apart >= edge {
            return Sample(vec4f(0.0, 0.0, 0.0, 0.0), depth, offset);
        }
        let normal = bulge(aside / edge);
        let shaded = select(own, lit(own, normal, TUBE_GLOSS), it.is_lit);
        // A line thinner than a pixel is drawn fainter instead.
        let coverage = saturate(edge - apart) * min(2.0 * radius, 1.0);
        let colour = finished(shaded, lens.background, mix(it.fades.x, it.fades.y, t)) * coverage;
        return Sample(colour, depth - radius * normal.z, offset);
    }
}
