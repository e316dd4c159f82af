//! From a line's cubic spans to straight segments on screen: the first half of lines.wgsl.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use super::common::{Page, clamp, fog_opacity, rounded, unpack};
use crate::layout::{
    DENSITY_TOLERANCE, DIMMED_DEPTH_BIAS, DIMMED_OPACITY, HIGHLIGHT_WIDTH, LOOK_DENSITY,
    LineRecord, MAX_SEGMENTS, NEAR, SEGMENTS_PAST_EYE, STROKE_TOLERANCE, Uniforms,
};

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
    for knot in line.first_knot as usize..(line.first_knot + line.knots - 1) as usize {
        let controls = (page.span)(knot).map(|point| u.pixel_from_local * point.extend(1.0));
        let segments = segments_for(u, controls, margin);
        let (start_colour, end_colour) = (colour(knot), colour(knot + 1));
        let (mut here, mut here_colour) = (controls[0], start_colour);
        for segment in 1..=segments {
            let t = segment as f32 / segments as f32;
            let (next, next_colour) = (bezier(controls, t), start_colour.lerp(end_colour, t));
            if here.w >= NEAR || next.w >= NEAR {
                let ends @ [a, b] = [projected(here, next), projected(next, here)];
                let faded = |colour: Vec4, depth| colour.with_w(colour.w * fog_opacity(u, depth));
                let colours = [faded(here_colour, a.z), faded(next_colour, b.z)];
                take(Segment { ends, colours, half_width, depth_bias });
            }
            (here, here_colour) = (next, next_colour);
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
