//! The density look: the twin of density.wgsl, and nearly all of a dense picture's time.
//!
//! Setting a segment up costs as much as its pixels do, so here it happens once and not in each
//! band, for sixteen segments at a time. A segment is cut into runs that are no taller than a band, and
//! a run is listed only under the band of its top. It may reach into the next, so even bands are
//! drawn before odd ones. No multiply-add is fused, so every CPU draws the same picture.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};
use glam::{Vec3Swizzles, Vec4};
use rayon::prelude::*;

use super::common::{Page, prefetch, transmittance};
use super::flatten::{Segment, flatten};
use crate::builtins::{clamp, rounded};
use crate::layout::{DENSITY_UNIT, LineRecord, Uniforms, depth_key};

const LANES: usize = 16;
const MAX_COLUMNS: usize = 2 * LANES;
/// A run fits in this height, with the row above it and the row below.
const BAND_ROWS: usize = MAX_COLUMNS + 4;
const LINES_PER_TASK: usize = 4096;
/// The columns that are worked out before any is added to the canvas.
const QUEUED_COLUMNS: usize = 512;

/// Part of a segment, turned so that it advances by one column at a time.
#[derive(Clone, Copy)]
struct Run<const WORDS: usize> {
    column: u16,
    columns: u8,
    steep: bool,
    /// Each pair is a value in the first column, and its change to the next. This counts from the middle
    /// of the first row.
    y: [f32; 2],
    /// What a column adds, and then its red, green and blue if the canvas has words for them.
    values: [[f32; 2]; WORDS],
}

/// Each task's runs under each band. The lists are kept from page to page, since growing them anew
/// costs many page faults.
#[derive(Default)]
pub struct RunLists {
    plain: Vec<Vec<Vec<Run<1>>>>,
    coloured: Vec<Vec<Vec<Run<4>>>>,
}

pub fn draw(level: Level, u: &Uniforms, page: Page<'_>, canvas: &mut [u32], lists: &mut RunLists) {
    match u.coloured {
        0 => draw_words(level, u, page, canvas, &mut lists.plain),
        _ => draw_words(level, u, page, canvas, &mut lists.coloured),
    }
}

/// Lines add to the first `WORDS` of each pixel.
fn draw_words<const WORDS: usize>(
    level: Level,
    u: &Uniforms,
    page: Page<'_>,
    canvas: &mut [u32],
    tasks: &mut Vec<Vec<Vec<Run<WORDS>>>>,
) {
    let (canvas, occluders) = canvas.split_at_mut(u.canvas_words());
    let band_words = (u.size.x * u.words) as usize * BAND_ROWS;
    let lines = &page.lines[u.first as usize..][..u.count as usize];
    tasks.resize(2 * rayon::current_num_threads(), Vec::new());
    tasks
        .iter_mut()
        .for_each(|bands| bands.resize((u.size.y as usize).div_ceil(BAND_ROWS), Vec::new()));
    for round in lines.chunks(LINES_PER_TASK * tasks.len()) {
        tasks.iter_mut().flatten().for_each(Vec::clear);
        round.par_chunks(round.len().div_ceil(tasks.len())).zip(&mut *tasks).for_each(
            |(lines, bands)| dispatch!(level, simd => list_runs(simd, u, &page, lines, occluders, bands)),
        );
        for first in 0..2 {
            let pairs = canvas.get_mut(first * band_words..).unwrap_or_default();
            pairs.par_chunks_mut(2 * band_words).with_max_len(1).enumerate().for_each(
                |(pair, words)| {
                    let band = first + 2 * pair;
                    if tasks.iter().any(|bands| !bands[band].is_empty()) {
                        prefetch(words);
                    }
                    for runs in tasks.iter().map(|bands| &bands[band]) {
                        dispatch!(level, simd => deposit(simd, u, runs, words, band * BAND_ROWS));
                    }
                },
            );
        }
    }
}

#[inline(always)]
fn list_runs<S: Simd, const WORDS: usize>(
    simd: S,
    u: &Uniforms,
    page: &Page<'_>,
    lines: &[LineRecord],
    occluders: &[u32],
    bands: &mut [Vec<Run<WORDS>>],
) {
    // Apart, neither loop's branches wait on the other's divisions.
    let mut segments = Vec::new();
    for lines in lines.chunks(4) {
        for line in lines {
            if occluders.is_empty() {
                flatten(u, page, line, |segment| segments.push(segment));
            } else {
                flatten(u, page, line, |it| push_visible(u, occluders, it, &mut segments));
            }
        }
        let (whole, left) = segments.as_chunks();
        for sixteen in whole {
            cut(simd, u, sixteen, bands);
        }
        segments.drain(..segments.len() - left.len());
    }
    if let Some(&Segment { ends: [at, _], .. }) = segments.first() {
        let empty = Segment { ends: [at; 2], ..segments[0] };
        cut(simd, u, &std::array::from_fn(|k| *segments.get(k).unwrap_or(&empty)), bands);
    }
}

/// Adds the parts of a segment that can be seen, each as faint as what lies before it makes it.
#[inline(never)]
fn push_visible(u: &Uniforms, occluders: &[u32], segment: Segment, parts: &mut Vec<Segment>) {
    let ([a, b], [from, to], last) = (segment.ends, segment.colours, u.size.as_vec2() - 1.0);
    let steps = rounded(clamp((b - a).xy().abs().max_element() + 0.5, 1.0, 4096.0));
    let seen = |step: u32| {
        let at = a.lerp(b, (step as f32 + 0.5) / steps as f32);
        let [x, y] = [0, 1].map(|axis| rounded(clamp(at[axis] - 0.5, 0.0, last[axis])));
        transmittance(occluders[(y * u.size.x + x) as usize], depth_key(at.z))
    };
    let (mut start, mut fraction) = (0, seen(0));
    for step in 1..=steps {
        let next = if step < steps { seen(step) } else { -1.0 };
        if next != fraction {
            let ts = [start, step].map(|step| step as f32 / steps as f32);
            let colours = ts.map(|t| from.lerp(to, t) * Vec4::ONE.with_w(fraction));
            let part = Segment { ends: ts.map(|t| a.lerp(b, t)), colours, ..segment };
            parts.extend((fraction > 0.0).then_some(part));
            (start, fraction) = (step, next);
        }
    }
}

/// Lists the runs of some segments, which each have a lane of the vectors here.
#[inline(always)]
fn cut<S: Simd, const WORDS: usize>(
    simd: S,
    u: &Uniforms,
    segments: &[Segment; LANES],
    bands: &mut [Vec<Run<WORDS>>],
) {
    macro_rules! lanes {
        ($($field:tt)+) => {{
            let mut lanes = [0.0; LANES];
            for (lane, segment) in lanes.iter_mut().zip(segments) {
                *lane = segment.$($field)+;
            }
            f32x16::load_array(simd, lanes)
        }};
    }
    let [a, b] = [[lanes!(ends[0].x), lanes!(ends[0].y)], [lanes!(ends[1].x), lanes!(ends[1].y)]];
    let steep = (b[1] - a[1]).abs().simd_gt((b[0] - a[0]).abs());
    let size = [f32x16::splat(simd, u.size.x as f32), f32x16::splat(simd, u.size.y as f32)];
    let (ax, ay) = (steep.select(a[1], a[0]), steep.select(a[0], a[1]));
    let (bx, by) = (steep.select(b[1], b[0]), steep.select(b[0], b[1]));
    let (width, height) = (steep.select(size[1], size[0]), steep.select(size[0], size[1]));
    let per_column = (bx - ax).recip();
    let slope = (by - ay) * per_column;
    let per_row = slope.abs().simd_lt(1e-9).select(f32x16::splat(simd, 1e-9), slope).recip();
    let (above, below) = (ax - (ay + 0.5) * per_row, ax + (height + 0.5 - ay) * per_row);
    let (low, high) = (ax.min(bx).max(above.min(below)), ax.max(bx).min(above.max(below)));
    // A segment with no length, or with no finite ends, has no slope.
    let is_sound = slope.abs().simd_le(2.0);
    let (first, end) = (low.max(0.0).round_ties_even(), high.min(width).round_ties_even());
    let offset = first + 0.5 - ax;
    let t = (offset * per_column).max(0.0).min(1.0);

    let mut y = ay + slope * offset - 0.5;
    let (mut values, mut changes) = ([t; WORDS], [[0.0; LANES]; WORDS]);
    for word in 0..WORDS {
        let channel = (word + 3) % 4;
        let (mut from, mut to) = (lanes!(colours[0][channel]), lanes!(colours[1][channel]));
        if word == 0 {
            let length = (slope * slope + 1.0).sqrt() * DENSITY_UNIT;
            (from, to) = (from * length, to * length);
        }
        (values[word], changes[word]) =
            (from + (to - from) * t, ((to - from) * per_column).to_array());
    }
    let (mut column, steep_lanes, slopes) = (first, steep.to_bitmask(), slope.to_array());
    while let mut lanes @ 1.. = (column.simd_lt(end) & is_sound).to_bitmask() {
        let columns = (end - column).min(MAX_COLUMNS as f32);
        let top = steep.select(column, (y + slope.min(0.0) * (columns - 1.0) - 0.5).max(0.0));
        let band = ((top + 0.25) * (1.0 / BAND_ROWS as f32)).to_int::<i32x16<S>>().to_array();
        let place = column.to_int::<i32x16<S>>() | columns.to_int::<i32x16<S>>() << 16;
        let (place, ys, firsts) = (place.to_array(), y.to_array(), values.map(|it| it.to_array()));
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % LANES;
            lanes &= lanes - 1;
            if let Some(runs) = bands.get_mut(band[lane] as usize) {
                runs.push(Run {
                    column: place[lane] as u16,
                    columns: (place[lane] >> 16) as u8,
                    steep: steep_lanes >> lane & 1 == 1,
                    y: [ys[lane], slopes[lane]],
                    values: std::array::from_fn(|word| [firsts[word][lane], changes[word][lane]]),
                });
            }
        }
        (column, y) = (column + MAX_COLUMNS as f32, y + slope * MAX_COLUMNS as f32);
        for (value, change) in values.iter_mut().zip(changes) {
            *value += f32x16::load_array(simd, change) * MAX_COLUMNS as f32;
        }
    }
}

/// What some columns add to their upper or their lower row: each pixel's first word, and the amounts.
struct Additions<const WORDS: usize> {
    places: [i32; QUEUED_COLUMNS + MAX_COLUMNS],
    amounts: [[i32; QUEUED_COLUMNS + MAX_COLUMNS]; WORDS],
}

/// Shares each column's amount between its two nearest rows. `words` start at row `top`.
///
/// Every run works out its most columns, and the next overwrites those that it doesn't have. A loop over
/// its own would mispredict once for each.
#[inline(always)]
fn deposit<S: Simd, const WORDS: usize>(
    simd: S,
    u: &Uniforms,
    runs: &[Run<WORDS>],
    words: &mut [u32],
    top: usize,
) {
    let strides = [u.words, u.words * u.size.x].map(|words| words as i32);
    let skipped = strides[1].wrapping_mul(top as i32);
    let mut sides = [const { Additions::<WORDS> { places: [0; _], amounts: [[0; _]; _] } }; 2];
    let (mut queued, count) = (0, i32x16::from_fn(simd, |lane| lane as i32));
    for (index, run) in runs.iter().enumerate() {
        let axis = usize::from(run.steep);
        let (across, down, rows) = (strides[axis], strides[1 - axis], u.size[1 - axis] as f32);
        for first in (0..MAX_COLUMNS).step_by(LANES) {
            let along = (count + first as i32).to_float::<f32x16<S>>();
            let y = along * run.y[1] + run.y[0];
            let (row, amount) = (y.floor(), along * run.values[0][1] + run.values[0][0]);
            let column = count + (first as i32 + i32::from(run.column));
            let place = column * across + row.to_int::<i32x16<S>>() * down - skipped;
            let lower = amount * (y - row);
            let upper = (amount - lower, place, row.simd_ge(0.0) & row.simd_lt(rows));
            let lower = (lower, place + down, row.simd_ge(-1.0) & row.simd_lt(rows - 1.0));
            for (side, (amount, place, exists)) in sides.iter_mut().zip([upper, lower]) {
                let (slots, amount) =
                    (queued % QUEUED_COLUMNS + first, (amount.max(0.0) + 0.5).floor());
                exists
                    .select(place, i32x16::splat(simd, -1))
                    .store_slice(&mut side.places[slots..][..LANES]);
                for (word, [start, change]) in run.values.into_iter().enumerate() {
                    let added = if word == 0 {
                        amount
                    } else {
                        (along * change + start).max(0.0) * amount + 0.5
                    };
                    added
                        .to_int::<i32x16<S>>()
                        .store_slice(&mut side.amounts[word][slots..][..LANES]);
                }
            }
        }
        queued += usize::from(run.columns);
        if queued >= QUEUED_COLUMNS || index + 1 == runs.len() {
            for column in 0..std::mem::take(&mut queued).min(QUEUED_COLUMNS + MAX_COLUMNS) {
                for side in &sides {
                    let place = side.places[column] as u32 as usize;
                    if let Some(pixel) =
                        words.get_mut(place..).and_then(<[_]>::first_chunk_mut::<WORDS>)
                    {
                        for (word, amounts) in pixel.iter_mut().zip(&side.amounts) {
                            *word = word.wrapping_add(amounts[column] as u32);
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Mat4, UVec2, Vec2};

    use super::*;
    use crate::layout::{LOOK_DENSITY, LineRecord};

    #[test]
    fn a_line_leaves_its_visible_length_whichever_bands_and_edges_it_crosses() {
        let size = UVec2::new(301, 203);
        let (pixel_from_local, colour) = (Mat4::IDENTITY, Vec4::ONE);
        let u = Uniforms {
            pixel_from_local,
            colour,
            size,
            // The second is for charges.
            words: 2,
            look: LOOK_DENSITY,
            count: 1,
            ..Uniforms::default()
        };
        let lines = &[LineRecord { knots: 2, weight: 1.0, ..LineRecord::default() }];
        let mut lists = RunLists::default();
        for degrees in 0..360_u16 {
            let (along, half) =
                (Vec2::from_angle(f32::from(degrees).to_radians()), size.as_vec2() / 2.0);
            let span =
                &|_| [-3.0, -1.0, 1.0, 3.0].map(|by| (half + along * by * 100.0).extend(0.0));
            let [canvas, narrow] = [Level::new(), Level::baseline()].map(|level| {
                let mut canvas = vec![0; u.canvas_words()];
                let page = Page { lines, span, colours: &[], highlighted: &[] };
                draw(level, &u, page, &mut canvas, &mut lists);
                canvas
            });
            assert!(canvas == narrow, "{degrees}° depends on the width of the vectors");
            assert!(canvas[1..].iter().step_by(2).all(|&word| word == 0));
            let length = canvas.iter().sum::<u32>() as f32 / DENSITY_UNIT;
            let expected = 2.0 * (half / along.abs()).min_element();
            assert!(
                (length / expected - 1.0).abs() < 0.015,
                "{degrees}°: {length}, not {expected}"
            );
        }
    }
}
