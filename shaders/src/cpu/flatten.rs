//! From a line's cubic spans to straight segments on screen: the twin of flatten.wgsl.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use super::common::{Page, fog_opacity, unpack};
use crate::builtins::{clamp, rounded};
use crate::layout::{
    DENSITY_TOLERANCE, DIMMED_DEPTH_BIAS, DIMMED_OPACITY, HIGHLIGHT_WIDTH, LOOK_DENSITY,
    LineRecord, MAX_SEGMENTS, NEAR, SEGMENTS_PAST_EYE, STROKE_TOLERANCE, Uniforms,
};

/// So many are measured before any is cut up, so that their square roots overlap in time.
const SPANS_AT_ONCE: usize = 16;

/// A straight piece of a line, in pixels, with depth as z.
#[derive(Clone, Copy)]
pub struct Segment {
    pub ends: [Vec3; 2],
    /// With the depth cue in their opacity.
    pub colours: [Vec4; 2],
    pub half_width: f32,
    pub depth_bias: f32,
}

#[derive(Clone, Copy)]
struct Pen {
    half_width: f32,
    opacity: f32,
    depth_bias: f32,
}

#[inline(always)]
pub fn flatten(u: &Uniforms, page: &Page<'_>, line: &LineRecord, mut take: impl FnMut(Segment)) {
    let Pen { half_width, opacity, depth_bias } = pen_for(u, page, line);
    let margin = if u.look == LOOK_DENSITY { 1.0 } else { half_width + 1.0 };
    let colour = |knot: usize| {
        let colour = if u.knot_colours == 0 { u.colour } else { unpack(page.colours[knot]) };
        colour.with_w(colour.w * opacity)
    };
    let (first_knot, count) = (line.first_knot as usize, line.knots as usize - 1);
    let mut spans = [([Vec4::ZERO; 4], 0); SPANS_AT_ONCE];
    for index in 0..count {
        let knot = first_knot + index;
        if index % SPANS_AT_ONCE == 0 {
            for (span, knot) in spans.iter_mut().zip(knot..first_knot + count) {
                let ([a, b, c, d], m) = ((page.span)(knot), &u.pixel_from_local);
                let place =
                    |at: Vec3| m.x_axis * at.x + m.y_axis * at.y + (m.z_axis * at.z + m.w_axis);
                let controls = [place(a), place(b), place(c), place(d)];
                *span = (controls, segments_for(u, controls, margin));
            }
        }
        let (controls, segments) = spans[index % SPANS_AT_ONCE];
        let (start_colour, end_colour) = (colour(knot), colour(knot + 1));
        let faded = |colour: Vec4, at: Vec3| colour * Vec4::ONE.with_w(fog_opacity(u, at.z));
        let (mut here, step) = (controls[0], (segments as i32 as f32).recip());
        let mut start = projected(here, here);
        let mut first = faded(start_colour, start);
        for segment in 1..segments + 1 {
            let t = segment as i32 as f32 * step;
            let next = bezier(controls, t);
            let end = projected(next, here);
            let last = faded(start_colour.lerp(end_colour, t), end);
            if here.w >= NEAR || next.w >= NEAR {
                if here.w < NEAR {
                    start = projected(here, next);
                    first = faded(start_colour.lerp(end_colour, t - step), start);
                }
                take(Segment {
                    ends: [start, end],
                    colours: [first, last],
                    half_width,
                    depth_bias,
                });
            }
            (here, start, first) = (next, end, last);
        }
    }
}

fn pen_for(u: &Uniforms, page: &Page<'_>, line: &LineRecord) -> Pen {
    let is_highlighted = |end| page.highlighted.binary_search(&end).is_ok();
    let (half_width, opacity, depth_bias) = if u.highlights == 0 {
        (u.half_width, 1.0, 0.0)
    } else if is_highlighted(line.source) || is_highlighted(line.sink) {
        (u.half_width * HIGHLIGHT_WIDTH, 1.0, 0.0)
    } else {
        (u.half_width, DIMMED_OPACITY, DIMMED_DEPTH_BIAS)
    };
    let strength = if u.look == LOOK_DENSITY { line.weight } else { (2.0 * half_width).min(1.0) };
    Pen { half_width: half_width.max(0.5), opacity: opacity * strength, depth_bias }
}

#[inline(always)]
fn segments_for(u: &Uniforms, controls: [Vec4; 4], margin: f32) -> u32 {
    let far_corner = u.size.as_vec2() + margin;
    let edges = Vec4::new(margin, margin, far_corner.x, far_corner.y);
    let [a, b, c, d] =
        controls.map(|point| edges * point.w + point.xyxy() * Vec4::new(1.0, 1.0, -1.0, -1.0));
    let distances = Vec4::from_array(controls.map(|point| point.w));
    let (min_w, max_w) = (distances.min_element(), distances.max_element());
    if a.max(b).max(c.max(d)).min_element() < 0.0 || max_w < NEAR {
        return 0;
    }
    if min_w < NEAR {
        return SEGMENTS_PAST_EYE;
    }
    let [a, b, c, d]: [Vec2; 4] = controls.map(|point| point.xy() / point.w);
    let bend = (a - 2.0 * b + c).length_squared().max((b - 2.0 * c + d).length_squared()).sqrt();
    let tolerance = if u.look == LOOK_DENSITY { DENSITY_TOLERANCE } else { STROKE_TOLERANCE };
    let needed = (0.75 * bend / tolerance).sqrt().max(8.0 * (max_w - min_w) / max_w);
    rounded(clamp(needed + 0.5, 1.0, MAX_SEGMENTS))
}

#[inline(always)]
fn bezier([a, b, c, d]: [Vec4; 4], t: f32) -> Vec4 {
    let s = 1.0 - t;
    a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t)
}

#[inline(always)]
fn projected(point: Vec4, other: Vec4) -> Vec3 {
    let is_too_near = point.w < NEAR;
    let clip =
        if is_too_near { point.lerp(other, (NEAR - point.w) / (other.w - point.w)) } else { point };
    (clip.xy() / clip.w).extend(clip.z)
}
