//! Visits the pixels of a tile that each shape covers. The twin is wgsl/lit/raster.wgsl.

use std::ops::Range;

use glam::{Vec2, Vec4, Vec4Swizzles};

use super::sample::{NEAREST, OPAQUE, Sample};
use super::shapes::arrow::{Arrow, arrow_bounds, arrow_sample};
use super::shapes::disc::{Disc, disc_bounds, disc_sample, is_brought_forward};
use super::shapes::segment::{
    Segment, is_solid, segment_bounds, segment_sample, segment_slack, segment_span,
};
use super::shapes::triangle::{
    Corner, triangle_colour, triangle_depth, triangle_of, triangle_span,
};
use super::tile::{HEIGHT, Tile, WIDTH};
use crate::cpu::common::pixels_between;

#[inline(always)]
fn rows(origin: Vec2, top: f32, bottom: f32) -> Range<usize> {
    pixels_between(top - origin.y, bottom - origin.y, Vec2::new(0.0, HEIGHT as f32))
}

#[inline(always)]
fn columns(origin: Vec2, span: Vec2) -> Range<usize> {
    pixels_between(span.x - origin.x, span.y - origin.x, Vec2::new(0.0, WIDTH as f32))
}

#[inline(always)]
fn middle(origin: Vec2, column: usize, row: usize) -> Vec2 {
    origin + 0.5 + Vec2::new(column as i32 as f32, row as i32 as f32)
}

/// Gives `visit` each pixel's index, its middle and its limit.
#[inline(always)]
fn scan(
    tile: &mut Tile,
    bounds: Vec4,
    span: impl Fn(f32) -> Vec2,
    visit: impl Fn(&mut Tile, usize, Vec2, f32),
) {
    let origin = tile.origin;
    for row in rows(origin, bounds.y, bounds.w) {
        for column in columns(origin, span(middle(origin, 0, row).y)) {
            let pixel = row * WIDTH + column;
            visit(tile, pixel, middle(origin, column, row), tile.limit(pixel));
        }
    }
}

#[inline(always)]
fn fill(tile: &mut Tile, bounds: Vec4, sample: impl Fn(Vec2, f32) -> Sample) {
    let visit = |tile: &mut Tile, pixel, at, limit| {
        let Sample { colour, depth, .. } = sample(at, limit);
        if depth < limit {
            tile.add(pixel, depth, colour);
        }
    };
    scan(tile, bounds, |_| bounds.xz(), visit);
}

pub fn triangle(tile: &mut Tile, [mut a, mut b, mut c]: [&Corner; 3]) {
    if b.at.y < a.at.y {
        (a, b) = (b, a);
    }
    if c.at.y < b.at.y {
        (b, c) = (c, b);
    }
    if b.at.y < a.at.y {
        (a, b) = (b, a);
    }
    let (it, origin) = (triangle_of(*a, *b, *c), tile.origin);
    for row in rows(origin, a.at.y, c.at.y) {
        let span = columns(origin, triangle_span(it, middle(origin, 0, row).y));
        let first = middle(origin, span.start, row);
        let (mut depth, mut colour) = (triangle_depth(it, first), triangle_colour(it, first));
        for column in span {
            if depth < tile.limit(row * WIDTH + column) {
                tile.add(row * WIDTH + column, depth, colour);
            }
            (depth, colour) = (depth + it.depth_gradient.x, colour + it.colour_across);
        }
    }
}

pub fn segment(tile: &mut Tile, it: Segment) {
    let (lens, slack) = (tile.lens, segment_slack(it));
    let visit = |tile: &mut Tile, pixel, at, limit| match segment_sample(lens, it, at, limit) {
        sample if sample.depth >= limit => {}
        Sample { colour, depth, .. } if is_solid(it) && colour.w >= OPAQUE => {
            tile.add(pixel, depth, colour);
        }
        sample => tile.add_line(pixel, sample, it.line, slack),
    };
    scan(tile, segment_bounds(it), |y| segment_span(it, y), visit);
}

pub fn disc(tile: &mut Tile, it: Disc) {
    let lens = tile.lens;
    fill(tile, disc_bounds(it), |at, limit| disc_sample(lens, it, at, limit));
}

/// Makes the pixels where a ball is seen hide all dense lines.
pub fn bring_forward(tile: &mut Tile, it: Disc) {
    fill(tile, disc_bounds(it), |at, limit| {
        Sample(it.colour, if is_brought_forward(it, at, limit) { NEAREST } else { limit }, 0.0)
    });
}

pub fn arrow(tile: &mut Tile, it: Arrow) {
    let lens = tile.lens;
    fill(tile, arrow_bounds(it), |at, limit| arrow_sample(lens, it, at, limit));
}
