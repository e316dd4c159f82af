//! Projected shapes, and the pixels that each covers in a tile.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::shading::{finished, lit};
use super::tile::{HEIGHT, LineSample, Tile, WIDTH};
use crate::cpu::common::{clamp, pixels_between};

const TUBE_GLOSS: f32 = 0.3;
const BALL_GLOSS: f32 = 0.46;
/// A depth before all that can be seen.
const NEAREST: f32 = -1e6;
/// Below this radius in points a sign cannot be read.
const MIN_SIGNED_RADIUS: f32 = 3.4;

#[inline(always)]
fn rows(top: f32, bottom: f32) -> Range<usize> {
    pixels_between(top, bottom, Vec2::new(0.0, HEIGHT as f32))
}

#[inline(always)]
fn columns(left: f32, right: f32) -> Range<usize> {
    pixels_between(left, right, Vec2::new(0.0, WIDTH as f32))
}

#[inline(always)]
fn middle(column: usize, row: usize) -> Vec2 {
    Vec2::new(column as i32 as f32, row as i32 as f32) + 0.5
}

#[inline(always)]
fn saturate(value: f32) -> f32 {
    clamp(value, 0.0, 1.0)
}

/// The normal of a round surface, `offset` radii from its middle on screen.
#[inline(always)]
fn bulge(offset: Vec2) -> Vec3A {
    Vec3A::new(offset.x, -offset.y, (1.0 - offset.length_squared()).max(0.0).sqrt())
}

/// A shaded vertex.
#[derive(Clone, Copy, Default)]
pub struct Corner {
    /// Premultiplied.
    pub colour: Vec4,
    pub at: Vec3,
    /// The cosine between its normal and the way to the eye.
    pub facing: f32,
}

/// Each edge is followed downwards, so two triangles that share it agree on every pixel.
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
    let [p, q, r] = [a.at, b.at, c.at].map(|at| at - tile.origin.extend(0.0));
    let (u, v) = (q - p, r - p);
    let per_area = u.xy().perp_dot(v.xy()).recip();
    let (across, down) = (Vec2::new(v.y, -u.y) * per_area, Vec2::new(-v.x, u.x) * per_area);
    let (to_b, to_c) = (b.colour - a.colour, c.colour - a.colour);
    let [colour_x, colour_y] = [across, down].map(|it| to_b * it.x + to_c * it.y);
    let [depth_x, depth_y] = [across, down].map(|it| u.z * it.x + v.z * it.y);
    let long = v.x / v.y;
    for (top, bottom) in [(p, q), (q, r)] {
        let short = (bottom.x - top.x) / (bottom.y - top.y);
        for row in rows(top.y, bottom.y) {
            let y = middle(0, row).y;
            let (x0, x1) = (p.x + long * (y - p.y), top.x + short * (y - top.y));
            let span = if x0 < x1 { columns(x0, x1) } else { columns(x1, x0) };
            let from = middle(span.start, row) - p.xy();
            let mut depth = p.z + depth_x * from.x + depth_y * from.y;
            let mut colour = a.colour + colour_x * from.x + colour_y * from.y;
            for column in span {
                if tile.is_visible(row * WIDTH + column, depth) {
                    tile.add(row * WIDTH + column, depth, colour);
                }
                (depth, colour) = (depth + depth_x, colour + colour_x);
            }
        }
    }
}

/// A straight piece of a tube or an outline.
#[derive(Clone, Copy)]
pub struct Segment {
    /// Straight alpha.
    pub colours: [Vec4; 2],
    pub ends: [Vec3; 2],
    pub radii: [f32; 2],
    pub fades: [f32; 2],
    /// How far its halo reaches beyond it.
    pub halo: f32,
    /// See [`LineSample::line`].
    pub line: u32,
    pub is_lit: bool,
}

impl Segment {
    pub fn reach(&self) -> f32 {
        self.radii[0].max(self.radii[1]) + 0.5 + self.halo
    }

    pub fn draw(&self, tile: &mut Tile, background: Vec4) {
        let (start, step) = (self.ends[0] - tile.origin.extend(0.0), self.ends[1] - self.ends[0]);
        let (reach, length) = (self.reach(), step.xy().length().max(1e-3));
        let (onto, end) = (step.xy() / (length * length), start + step);
        let (min, max) = (start.xy().min(end.xy()) - reach, start.xy().max(end.xy()) + reach);
        // The rows cut the strip round its axis in spans of this half width.
        let is_level = step.y.abs() < 0.02;
        let (slope, half_span) = if is_level {
            (0.0, f32::MAX)
        } else {
            (step.x / step.y, reach * length / step.y.abs())
        };
        let slack = reach * (8.0 + 2.0 * step.z.abs() / length);
        let lerp = |[from, to]: [f32; 2], t: f32| from + (to - from) * t;
        for row in rows(min.y, max.y) {
            let axis = start.x + slope * (middle(0, row).y - start.y);
            for column in columns((axis - half_span).max(min.x), (axis + half_span).min(max.x)) {
                let (pixel, from) = (row * WIDTH + column, middle(column, row) - start.xy());
                let t = saturate(from.dot(onto));
                let (offset, radius) = (from - step.xy() * t, lerp(self.radii, t));
                let (distance, edge) = (offset.length(), radius.max(0.5) + 0.5);
                let (outer, mut depth) = (edge + self.halo, start.z + step.z * t);
                if distance >= outer || !tile.is_visible(pixel, depth - radius) {
                    continue;
                }
                let own = self.colours[0] + (self.colours[1] - self.colours[0]) * t;
                let mut colour = Vec4::ZERO;
                if distance < edge {
                    let normal = bulge(offset / edge);
                    let shaded = if self.is_lit { lit(own, normal, TUBE_GLOSS) } else { own };
                    // A line thinner than a pixel is drawn fainter instead.
                    let coverage = saturate(edge - distance) * (2.0 * radius).min(1.0);
                    colour = finished(shaded, background, lerp(self.fades, t)) * coverage;
                    depth -= radius * normal.z;
                }
                if self.halo == 0.0 && self.is_lit && colour.w >= 0.998 {
                    if tile.is_visible(pixel, depth) {
                        tile.add(pixel, depth, colour);
                    }
                } else {
                    // A faint line has a narrow halo.
                    let offset = (distance / outer + 1.0 - own.w).min(1.0) + distance * 1e-4;
                    tile.add_line(
                        pixel,
                        depth,
                        colour,
                        LineSample { line: self.line, offset, slack },
                    );
                }
            }
        }
    }
}

pub struct Disc {
    pub colour: Vec4,
    /// Whether it is a plus, and its colour.
    pub sign: Option<(bool, Vec4)>,
    pub centre: Vec3,
    pub radius: f32,
    pub magnification: f32,
    pub fade: f32,
}

impl Disc {
    /// Makes the pixels where it is seen hide all lines, so that none buries it.
    pub fn bring_forward(&self, tile: &mut Tile) {
        let (centre, height) = (self.centre.xy() - tile.origin, self.radius * self.magnification);
        for row in rows(centre.y - self.radius, centre.y + self.radius) {
            for column in columns(centre.x - self.radius, centre.x + self.radius) {
                let (pixel, is_within) =
                    (row * WIDTH + column, middle(column, row).distance(centre) < self.radius);
                if is_within
                    && self.colour.w == 1.0
                    && tile.is_visible(pixel, self.centre.z - height - 1.0)
                {
                    tile.add(pixel, NEAREST, self.colour);
                }
            }
        }
    }

    /// `scale` is the pixels in a point.
    pub fn draw(&self, tile: &mut Tile, background: Vec4, scale: f32) {
        let (centre, radius) = (self.centre.xy() - tile.origin, self.radius.max(0.5));
        let (reach, height) = (radius + 0.5, radius * self.magnification);
        let rim = (0.09 * radius).min(1.1 * scale);
        let sign = self.sign.filter(|_| radius >= MIN_SIGNED_RADIUS * scale);
        for row in rows(centre.y - reach, centre.y + reach) {
            for column in columns(centre.x - reach, centre.x + reach) {
                let (pixel, offset) = (row * WIDTH + column, middle(column, row) - centre);
                if !tile.is_visible(pixel, self.centre.z - height) {
                    continue;
                }
                let (inside, normal) = (reach - offset.length(), bulge(offset / reach));
                let depth = self.centre.z - height * normal.z;
                if inside <= 0.0 || !tile.is_visible(pixel, depth) {
                    continue;
                }
                let shade = 1.0 - 0.4 * saturate(1.0 + rim - inside) * rim.min(1.0);
                let shaded = (lit(self.colour, normal, BALL_GLOSS) * shade).with_w(self.colour.w);
                let mut colour = finished(shaded, background, self.fade) * saturate(inside);
                if let Some((is_plus, ink)) = sign {
                    let bar = |at: Vec2| at.with_x((at.x.abs() - 0.46 * radius).max(0.0)).length();
                    let upright = if is_plus { bar(offset.perp()) } else { f32::MAX };
                    let coverage = saturate(0.105 * radius + 0.6 - bar(offset).min(upright));
                    colour = colour.lerp(ink, coverage);
                }
                tile.add(pixel, depth, colour);
            }
        }
    }
}

/// A cone, which is seen as its base's ellipse and the two tangents to that from its tip.
pub struct Arrow {
    pub colour: Vec4,
    pub base: Vec3,
    pub tip: Vec3,
    pub radius: f32,
    pub fade: f32,
}

impl Arrow {
    pub fn bounds(&self) -> [Vec2; 2] {
        let (base, tip) = (self.base.xy(), self.tip.xy());
        [(base - self.radius).min(tip) - 1.0, (base + self.radius).max(tip) + 1.0]
    }

    pub fn draw(&self, tile: &mut Tile, background: Vec4) {
        let (radius, step) = (self.radius, self.tip - self.base);
        let (along, length) = (step.xy().normalize_or(Vec2::X), step.xy().length());
        let minor = (radius * step.z.abs() / step.length()).max(0.3);
        let spread = radius / (length * length - minor * minor).max(1e-6).sqrt();
        let (touch, secant) = (minor * minor / length, (1.0 + spread * spread).sqrt());
        let [min, max] = self.bounds().map(|corner| corner - tile.origin);
        for row in rows(min.y, max.y) {
            for column in columns(min.x, max.x) {
                let from = middle(column, row) + tile.origin - self.base.xy();
                let (u, v) = (from.dot(along), from.dot(along.perp()));
                let scaled = Vec2::new(u / minor, v / radius);
                let slope = (scaled / Vec2::new(minor, radius)).length().max(1e-9);
                let in_base =
                    saturate(0.5 + (1.0 - scaled.length()) * scaled.length().max(1e-3) / slope);
                let width = (length - u) * spread;
                let in_side =
                    saturate(0.5 + (width - v.abs()) / secant) * saturate(0.5 + u - touch);
                let coverage = if length > minor { (in_base + in_side).min(1.0) } else { in_base };
                let across = clamp(v / width.min(radius).max(0.5), -1.0, 1.0);
                let normal = bulge(along.perp() * (0.9 * across) + along * 0.25);
                let depth = self.base.z + step.z * saturate(u / length) - radius * normal.z;
                if coverage > 0.0 && tile.is_visible(row * WIDTH + column, depth) {
                    let side = lit(self.colour, normal, TUBE_GLOSS);
                    let seen_base = if step.z > 0.0 { in_base } else { 0.0 };
                    let shaded = side.lerp(lit(self.colour, bulge(-along * 0.8), 0.0), seen_base);
                    let colour = finished(shaded, background, self.fade) * coverage;
                    tile.add(row * WIDTH + column, depth, colour);
                }
            }
        }
    }
}
