//! From straight segments to the canvas's words: the twin of lines.wgsl.

use std::ops::Range;

use fearless_simd::Level;
use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use super::common::{Band, LIGHT, Page, draw_in_bands, pack, pixels_between, unorm8};
use super::density::{self, RunLists};
use super::flatten::{Segment, flatten};
use crate::builtins::{clamp, rounded};
use crate::layout::{EDGE_DEPTH_BIAS, FULL_LIGHT, LOOK_SOLID, LOOK_STROKE, Uniforms, depth_key};

const LINES_PER_ROUND: usize = 1024;

/// Merges `u.count` lines of a page, from `u.first` on, into the canvas. Every `level` draws the same.
pub fn draw_lines(
    level: Level,
    u: &Uniforms,
    page: Page<'_>,
    canvas: &mut [u32],
    lists: &mut RunLists,
) {
    let draw = match u.look {
        LOOK_STROKE => stroke,
        LOOK_SOLID => solid,
        _ => return density::draw(level, u, page, canvas, lists),
    };
    draw_in_bands(
        u,
        canvas,
        page.lines,
        LINES_PER_ROUND,
        |line, bins| {
            flatten(u, &page, line, |segment| {
                let ([a, b], margin) = (segment.ends, segment.half_width + 1.0);
                bins.add(a.min(b).y - margin, a.max(b).y + margin, segment);
            });
        },
        |segment, band| draw(u, segment, band),
    );
}

/// A segment, turned so that x is its longer side and runs forwards.
struct Scan {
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

/// Four pixels of one column, near a segment.
struct Fragments {
    words: [usize; 4],
    /// How far along the segment each one's nearest point is, and how far it lies past that.
    t: Vec4,
    past_end: Vec4,
    dist: Vec4,
    opacity: [u32; 4],
}

impl Scan {
    #[inline(always)]
    fn new(u: &Uniforms, segment: &Segment, radius: f32, band: &Band<'_>) -> Option<Self> {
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

        let margin = radius * secant;
        let rise = if slope.abs() < 1e-9 { 1e-9 } else { slope };
        let crossings = start.x + (rows + Vec2::new(-margin, margin) - start.y) / rise;
        let low = (start.x - radius).max(crossings.min_element());
        let high = (end.x + radius).min(crossings.max_element());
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

    #[inline(always)]
    fn colour(&self, t: f32) -> Vec4 {
        self.colours[0] + (self.colours[1] - self.colours[0]) * t
    }

    /// Every column takes as many rows, so that no branch is mispredicted. That visits some pixels
    /// that the capsule misses and some twice, and a maximum minds neither.
    #[inline(always)]
    fn visit_capsule(&self, radius: f32, mut visit: impl FnMut(Fragments)) {
        let extent = self.step.x * self.secant;
        let (per_extent, thickness) = (extent.recip(), radius * self.secant);
        let direction = self.step.xy() * per_extent;
        let fours = rounded(clamp(thickness / 2.0 + 0.5, 1.0, self.rows.y));
        let (last_row, [from, to]) = (Vec4::splat(self.rows.y - 1.0), self.colours);
        for column in self.columns.clone() {
            let run = column as i32 as f32 + 0.5 - self.start.x;
            let top = self.start.y + self.slope * run - thickness;
            let mut next = rounded(clamp(top, self.rows.x, self.rows.y)) as f32
                + Vec4::new(0.0, 1.0, 2.0, 3.0);
            for _ in 0..fours {
                let rows = next.min(last_row);
                let rise = rows + (0.5 - self.start.y);
                let along = run * direction.x + rise * direction.y;
                let across = rise * direction.x - run * direction.y;
                let nearest = along.max(Vec4::ZERO).min(Vec4::splat(extent));
                let (t, past) = (nearest * per_extent, along - nearest);
                let dist = (across * across + past * past).map(f32::sqrt);
                let coverage = (radius - dist).max(Vec4::ZERO).min(Vec4::ONE);
                visit(Fragments {
                    words: rows.to_array().map(|row| self.word(column, rounded(row) as usize)),
                    opacity: (coverage * (from.w + (to.w - from.w) * t)).to_array().map(unorm8),
                    past_end: past * per_extent,
                    t,
                    dist,
                });
                next += 4.0;
            }
        }
    }

    fn line_lighting(&self, u: &Uniforms) -> f32 {
        let on_screen = if self.steep { self.step.yx() } else { self.step.xy() };
        let along = on_screen.extend(self.step.z * u.half_span).normalize();
        let (to_light, to_halfway) = (along.dot(LIGHT), along.dot((LIGHT - Vec3::Z).normalize()));
        let specular = (1.0 - to_halfway * to_halfway).max(0.1).powi(24);
        FULL_LIGHT * (0.4 + 0.6 * (1.0 - to_light * to_light)) + 0.6 * (1.0 - FULL_LIGHT) * specular
    }
}

#[inline(always)]
fn merge_max(word: &mut u32, opacity: u32, candidate: u32) {
    *word = std::hint::select_unpredictable(opacity == 0, 0, candidate).max(*word);
}

fn stroke(u: &Uniforms, segment: &Segment, band: &mut Band<'_>) {
    let radius = segment.half_width + 0.5;
    let Some(scan) = Scan::new(u, segment, radius, band) else { return };
    let [first, last] = scan.colours.map(|colour| pack(colour.with_w(0.0)));
    scan.visit_capsule(radius, |Fragments { words, t, opacity, .. }| {
        // The four lie across the line, where its colour hardly changes.
        let colour = if first == last { first } else { pack(scan.colour(t.y).with_w(0.0)) };
        for (word, opacity) in words.into_iter().zip(opacity) {
            merge_max(&mut band.words[word], opacity, opacity << 24 | colour);
        }
    });
}

fn solid(u: &Uniforms, segment: &Segment, band: &mut Band<'_>) {
    let radius = segment.half_width + 0.5;
    let Some(scan) = Scan::new(u, segment, radius, band) else { return };
    let light = scan.line_lighting(u);
    let (edge_bias, edge_shade) = (EDGE_DEPTH_BIAS / u.half_span, 0.3 / (radius * radius));
    scan.visit_capsule(radius, |Fragments { words, t, past_end, dist, opacity }| {
        let depth_bias = segment.depth_bias + (past_end * scan.step.z).abs() + edge_bias * dist;
        let keys = (scan.start.z + scan.step.z * t + depth_bias)
            .to_array()
            .map(|depth| depth_key(depth) << 16);
        let lights = (light * (1.0 - edge_shade * dist * dist)).to_array().map(unorm8);
        for lane in 0..4 {
            let word = keys[lane] | opacity[lane] << 8 | lights[lane];
            merge_max(&mut band.words[words[lane]], opacity[lane], word);
        }
        if u.coloured != 0 {
            let [r, g, b, _] =
                (scan.colour(t.y) * Vec4::new(31.0, 63.0, 31.0, 0.0)).to_array().map(rounded);
            for lane in 0..4 {
                let word = keys[lane] | r << 11 | g << 5 | b;
                merge_max(&mut band.words[words[lane] + 1], opacity[lane], word);
            }
        }
    });
}
