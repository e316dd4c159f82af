//! From straight segments to the canvas's words: the second half of lines.wgsl.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use super::Page;
use super::common::{
    Band, LAMP, byte, clamp, draw_in_bands, nearness, pack, pixels_between, unfaded,
};
use super::flatten::{Segment, flatten};
use crate::layout::{DENSITY_UNIT, EDGE_SETBACK, FULL_LIGHT, LOOK_INK, LOOK_SOLID, Uniforms};

const LINES_A_ROUND: usize = 1024;

/// Merges `u.count` lines of a page, from `u.first` on, into the canvas.
pub fn draw_lines(u: &Uniforms, page: Page<'_>, canvas: &mut [u32]) {
    let draw = match (u.look, u.coloured) {
        (LOOK_INK, _) => ink,
        (LOOK_SOLID, _) => solid,
        (_, 0) => deposit::<false>,
        _ => deposit::<true>,
    };
    draw_in_bands(
        u,
        canvas,
        page.lines,
        LINES_A_ROUND,
        |line, bins| flatten(u, &page, line, bins),
        |segment, band| draw(u, segment, band),
    );
}

/// A segment, turned so that x is its longer side and runs forwards.
struct Walk {
    start: Vec3,
    step: Vec3,
    colours: [Vec4; 2],
    steep: bool,
    slope: f32,
    secant: f32,
    columns: Range<usize>,
    rows: Vec2,
    stride: [usize; 2],
    skipped: usize,
}

/// A pixel near a segment.
struct Fragment {
    word: usize,
    /// How far along the segment its nearest point is, and how far the pixel lies past that.
    t: f32,
    past_end: f32,
    away: f32,
}

impl Walk {
    #[inline(always)]
    fn new(u: &Uniforms, segment: &Segment, reach: f32, band: &Band<'_>) -> Option<Self> {
        let ([mut start, mut end], mut colours) = (segment.ends, segment.colours);
        let (mut columns, mut rows) = (band.columns, band.rows);
        let mut stride = [u.words as usize, (u.words * u.size.x) as usize];
        let steep = (end.y - start.y).abs() > (end.x - start.x).abs();
        if steep {
            (start, end, columns, rows) = (start.yxz(), end.yxz(), rows, columns);
            stride.reverse();
        }
        if end.x < start.x {
            (start, end) = (end, start);
            colours.reverse();
        }
        let step = end - start;
        let slope = step.y / step.x;
        let secant = (1.0 + slope * slope).sqrt();

        let margin = (reach * secant).max(1.0);
        let rise = if slope.abs() < 1e-9 { 1e-9 } else { slope };
        let crossings = start.x + (rows + Vec2::new(-margin, margin) - start.y) / rise;
        let low = (start.x - reach).max(crossings.min_element());
        let high = (end.x + reach).min(crossings.max_element());
        let (columns, skipped) = (pixels_between(low, high, columns), band.skipped);
        (step.x > 1e-6 && !columns.is_empty()).then_some(Self {
            start,
            step,
            colours,
            steep,
            slope,
            secant,
            columns,
            rows,
            stride,
            skipped,
        })
    }

    #[inline(always)]
    fn word(&self, column: usize, row: usize) -> usize {
        column * self.stride[0] + row * self.stride[1] - self.skipped
    }

    /// The colour, the opacity that the depth cue leaves it, and the depth.
    #[inline(always)]
    fn at(&self, u: &Uniforms, t: f32) -> (Vec4, f32, f32) {
        let colour = self.colours[0] + (self.colours[1] - self.colours[0]) * t;
        let depth = self.start.z + self.step.z * t;
        (colour, colour.w * unfaded(u, depth), depth)
    }

    #[inline(always)]
    fn visit_capsule(&self, reach: f32, mut visit: impl FnMut(Fragment)) {
        let extent = self.step.x * self.secant;
        let (per_extent, thickness) = (extent.recip(), reach * self.secant);
        let direction = self.step.xy() * per_extent;
        for column in self.columns.clone() {
            let run = column as i32 as f32 + 0.5 - self.start.x;
            let middle = self.start.y + self.slope * run;
            for row in pixels_between(middle - thickness, middle + thickness, self.rows) {
                let offset = Vec2::new(run, row as i32 as f32 + 0.5 - self.start.y);
                let along = offset.dot(direction);
                let nearest = clamp(along, 0.0, extent);
                let away = (offset - direction * nearest).length();
                if away < reach {
                    let (t, past_end) = (nearest * per_extent, (along - nearest) * per_extent);
                    visit(Fragment { word: self.word(column, row), t, past_end, away });
                }
            }
        }
    }

    fn thread_light(&self, u: &Uniforms) -> f32 {
        let on_screen = if self.steep { self.step.yx() } else { self.step.xy() };
        let along = on_screen.extend(self.step.z * u.half_span).normalize();
        let (to_lamp, to_halfway) = (along.dot(LAMP), along.dot((LAMP - Vec3::Z).normalize()));
        let gloss = (1.0 - to_halfway * to_halfway).max(0.1).powi(24);
        FULL_LIGHT * (0.4 + 0.6 * (1.0 - to_lamp * to_lamp)) + 0.6 * (1.0 - FULL_LIGHT) * gloss
    }
}

#[inline(always)]
fn keep_greater(word: &mut u32, rival: u32) {
    *word = rival.max(*word);
}

fn ink(u: &Uniforms, segment: &Segment, band: &mut Band<'_>) {
    let reach = segment.half_width + 0.5;
    let Some(walk) = Walk::new(u, segment, reach, band) else { return };
    let plain = (walk.colours[0] == walk.colours[1]).then(|| pack(walk.colours[0].with_w(0.0)));
    walk.visit_capsule(reach, |Fragment { word, t, away, .. }| {
        let (colour, opacity, _) = walk.at(u, t);
        let opacity = byte(clamp(reach - away, 0.0, 1.0) * opacity);
        if opacity != 0 {
            let colour = plain.unwrap_or_else(|| pack(colour.with_w(0.0)));
            keep_greater(&mut band.words[word], opacity << 24 | colour);
        }
    });
}

fn solid(u: &Uniforms, segment: &Segment, band: &mut Band<'_>) {
    let reach = segment.half_width + 0.5;
    let Some(walk) = Walk::new(u, segment, reach, band) else { return };
    let light = walk.thread_light(u);
    let (edge_setback, edge_shade) = (EDGE_SETBACK / u.half_span, 0.3 / (reach * reach));
    walk.visit_capsule(reach, |Fragment { word, t, past_end, away }| {
        let (colour, opacity, depth) = walk.at(u, t);
        let setback = segment.setback + (past_end * walk.step.z).abs() + edge_setback * away;
        let key = nearness(depth + setback) << 16;
        if key | 0xffff < band.words[word] {
            return;
        }
        let opacity = byte(clamp(reach - away, 0.0, 1.0) * opacity);
        if opacity == 0 {
            return;
        }
        let light = byte(light * (1.0 - edge_shade * away * away));
        keep_greater(&mut band.words[word], key | opacity << 8 | light);
        if u.coloured != 0 {
            let bits = (colour * Vec4::new(31.0, 63.0, 31.0, 0.0) + 0.5).as_uvec4();
            keep_greater(&mut band.words[word + 1], key | bits.x << 11 | bits.y << 5 | bits.z);
        }
    });
}

fn deposit<const COLOURED: bool>(u: &Uniforms, segment: &Segment, band: &mut Band<'_>) {
    let Some(walk) = Walk::new(u, segment, 0.0, band) else { return };
    let (per_run, rows) = (walk.step.x.recip(), walk.rows.x as i32..walk.rows.y as i32);
    for column in walk.columns.clone() {
        let run = column as i32 as f32 + 0.5 - walk.start.x;
        let (colour, opacity, _) = walk.at(u, run * per_run);
        let amount = DENSITY_UNIT * walk.secant * opacity;
        let y = walk.start.y + walk.slope * run - 0.5;
        // The walk stays within two rows of the canvas, so this rounds down.
        let row = (y + 2.0) as i32 - 2;
        let lower = y - row as f32;
        for (row, share) in [(row, 1.0 - lower), (row.wrapping_add(1), lower)] {
            if !rows.contains(&row) {
                continue;
            }
            let (word, whole) = (walk.word(column, row as usize), (amount * share + 0.5) as i32);
            band.words[word] = band.words[word].wrapping_add_signed(whole);
            if COLOURED {
                let sums = (colour * whole as f32 + 0.5).as_ivec4().to_array();
                for (word, sum) in band.words[word + 1..word + 4].iter_mut().zip(sums) {
                    *word = word.wrapping_add_signed(sum);
                }
            }
        }
    }
}
