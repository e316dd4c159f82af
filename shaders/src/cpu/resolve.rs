//! The twin of resolve.wgsl.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{IVec2, UVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::common::{depth_of, fog_opacity, pack, transmittance, unpack};
use crate::builtins::rounded;
use crate::layout::{
    FULL_LIGHT, HALO_GAP, HALO_STRENGTH, LOOK_DENSITY, LOOK_SOLID, LOOK_STROKE, OCCLUSION_STRENGTH,
    RAMP_STOPS, Uniforms, depth_key,
};

/// Turns the canvas into premultiplied sRGB, in rows `u.image_stride` apart.
pub fn resolve(u: &Uniforms, canvas: &[u32], image: &mut [u32]) {
    let tones = Tones::new(u);
    let radii = [u.halo_radius, 1.0, u.occlusion_radius / 3.0, u.occlusion_radius];
    let rings = Rings(radii.map(|radius| Ring::new(u, radius)));
    let rows = canvas.par_chunks((u.size.x * u.words) as usize);
    image.par_chunks_mut(u.image_stride as usize).zip(rows).enumerate().with_min_len(16).for_each(
        |(y, (pixels, row))| {
            if u.look == LOOK_STROKE && u.words == 1 {
                pixels.iter_mut().zip(row).for_each(|(pixel, &word)| *pixel = stroke(word));
                return;
            }
            if u.look == LOOK_DENSITY && u.words == 1 {
                let pairs = pixels.iter_mut().zip(row);
                pairs.for_each(|(pixel, &word)| *pixel = tones.of(word).packed);
                return;
            }
            let words = row.chunks_exact(u.words as usize);
            for (x, (pixel, words)) in pixels.iter_mut().zip(words).enumerate() {
                *pixel =
                    resolve_pixel(u, &tones, &rings, canvas, IVec2::new(x as i32, y as i32), words);
            }
        },
    );
}

/// Premultiplies in integers, which the compiler can do for several pixels at once.
#[inline(always)]
fn stroke(word: u32) -> u32 {
    let scaled = |channels: u32| {
        let product = (channels & 0x00ff_00ff) * (word >> 24) + 0x0080_0080;
        ((product + (product >> 8 & 0x00ff_00ff)) >> 8) & 0x00ff_00ff
    };
    scaled(word) | scaled(word >> 8 | 0x00ff_0000) << 8
}

#[inline(always)]
fn resolve_pixel(
    u: &Uniforms,
    tones: &Tones,
    rings: &Rings,
    canvas: &[u32],
    pixel: IVec2,
    words: &[u32],
) -> u32 {
    let charge = if u.has_charges == 0 { 0 } else { words[words.len() - 1] };
    if words[0] | charge == 0 {
        return 0;
    }
    let occluder = canvas.get(u.canvas_words() + (pixel.y * u.size.x as i32 + pixel.x) as usize);
    let seen = |word: u32| occluder.map_or(1.0, |&occluder| transmittance(occluder, word >> 16));
    let line = match u.look {
        _ if words[0] == 0 => Vec4::ZERO,
        LOOK_STROKE => premultiplied(unpack(words[0])),
        LOOK_SOLID => premultiplied(solid(u, rings, canvas, pixel, words)) * seen(words[0]),
        _ => premultiplied(density(u, tones, words)),
    };
    let is_in_front = u.look == LOOK_STROKE || (u.look == LOOK_SOLID && charge > words[0]);
    if charge == 0 || (!is_in_front && line.w >= 1.0) {
        return pack(line.min(Vec4::ONE));
    }
    let charge = premultiplied(impostor_colour(u, rings, canvas, pixel, charge)) * seen(charge);
    let (front, back) = if is_in_front { (charge, line) } else { (line, charge) };
    pack((front + back * (1.0 - front.w)).min(Vec4::ONE))
}

#[inline(always)]
fn premultiplied(colour: Vec4) -> Vec4 {
    colour.with_w(1.0) * colour.w
}

fn opacity_of(word: u32) -> f32 {
    f32::from((word >> 8) as u8) * (1.0 / 255.0)
}

fn lit(colour: Vec3, word: u32) -> Vec3 {
    let light = f32::from(word as u8) / 255.0;
    let glare = (light - FULL_LIGHT).max(0.0) / (1.0 - FULL_LIGHT);
    (colour * (light / FULL_LIGHT).min(1.0)).lerp(Vec3::ONE, 0.7 * glare)
}

/// Eight pixels round another.
struct Ring {
    offsets: [IVec2; 8],
    /// The same in words, which serve away from the canvas's edges.
    strides: [isize; 8],
}

/// Those for a line's halo, and for a charge's outline and its ambient occlusion, near and far.
struct Rings([Ring; 4]);

impl Ring {
    fn new(u: &Uniforms, radius: f32) -> Self {
        let [straight, slanted] =
            [radius, radius * FRAC_1_SQRT_2].map(|radius| rounded(radius) as i32);
        let turns =
            [IVec2::X * straight, IVec2::splat(slanted)].map(|it| [it, it.perp(), -it, -it.perp()]);
        let offsets: [IVec2; 8] = std::array::from_fn(|k| turns[k / 4][k % 4]);
        let stride =
            |at: IVec2| (at.y as isize * u.size.x as isize + at.x as isize) * u.words as isize;
        Self { offsets, strides: offsets.map(stride) }
    }

    /// The mean opacity of those that are nearer than `level`, and their share.
    #[inline(always)]
    fn coverage(&self, u: &Uniforms, canvas: &[u32], pixel: IVec2, layer: u32, level: u32) -> Vec2 {
        let (last, reach) = (u.size.as_ivec2() - 1, self.offsets[0].x);
        let index = |at: IVec2| ((at.y as u32 * u.size.x + at.x as u32) * u.words + layer) as usize;
        let (mut opacity, mut count) = (0, 0);
        let mut add = |word: u32| {
            let is_nearer = u32::from(word >> 16 > level);
            (opacity, count) = (opacity + is_nearer * (word >> 8 & 0xff), count + is_nearer);
        };
        if pixel.min(last - pixel).min_element() >= reach {
            self.strides.iter().for_each(|&by| add(canvas[index(pixel).wrapping_add_signed(by)]));
        } else {
            self.offsets
                .iter()
                .for_each(|&by| add(canvas[index((pixel + by).clamp(IVec2::ZERO, last))]));
        }
        Vec2::new(opacity as f32 / 255.0, count as f32) / 8.0
    }
}

fn solid(u: &Uniforms, rings: &Rings, canvas: &[u32], pixel: IVec2, words: &[u32]) -> Vec4 {
    let colour = if u.coloured == 0 {
        u.colour.truncate()
    } else {
        let max_bits = UVec3::new(31, 63, 31);
        (UVec3::new(words[1] >> 11, words[1] >> 5, words[1]) & max_bits).as_vec3()
            / max_bits.as_vec3()
    };
    let level = depth_key(depth_of(words[0] >> 16) - HALO_GAP * u.halo_radius / u.half_span);
    let halo = HALO_STRENGTH * (2.0 * rings.0[0].coverage(u, canvas, pixel, 0, level).x).min(1.0);
    lit(colour, words[0]).extend(opacity_of(words[0]) * (1.0 - halo))
}

/// The tone curve and the ramp, worked out once for each leading bits of a density as an f32.
struct Tones(Vec<Tone>);

struct Tone {
    level: f32,
    ramp: Vec4,
    packed: u32,
}

impl Tones {
    /// Leaves 64 steps in each doubling, each well under one level of a colour.
    const DROPPED_BITS: u32 = 17;

    fn index(density: u32) -> u32 {
        ((density as f32 + 1.0).to_bits() - 1f32.to_bits()) >> Self::DROPPED_BITS
    }

    fn new(u: &Uniforms) -> Self {
        let tone = |index: u32| {
            let density = f32::from_bits((index << Self::DROPPED_BITS) + 1f32.to_bits()) - 1.0;
            let level = (u.tone_gain * (1.0 + density * u.tone_knee).log2()).min(1.0);
            let along = level * (RAMP_STOPS - 1) as f32;
            let stop = (along as u32).min(RAMP_STOPS - 2) as usize;
            let ramp = u.ramp[stop].lerp(u.ramp[stop + 1], along - stop as f32);
            Tone { level, ramp, packed: pack(premultiplied(ramp)) }
        };
        let count = if u.look == LOOK_DENSITY { Self::index(u32::MAX) + 1 } else { 0 };
        Self((0..count).map(tone).collect())
    }

    #[inline(always)]
    fn of(&self, density: u32) -> &Tone {
        &self.0[Self::index(density) as usize]
    }
}

#[inline(always)]
fn density(u: &Uniforms, tones: &Tones, words: &[u32]) -> Vec4 {
    let &Tone { level, ramp, .. } = tones.of(words[0]);
    if u.coloured == 0 {
        return ramp;
    }
    let mean = UVec3::from_slice(&words[1..]).as_vec3() / words[0] as f32;
    let colour = mean.lerp(u.core.truncate(), u.core.w * level * level * level);
    colour.extend(ramp.w * level.midpoint(1.0))
}

fn impostor_colour(u: &Uniforms, rings: &Rings, canvas: &[u32], pixel: IVec2, word: u32) -> Vec4 {
    let (Rings([_, outline, near, far]), layer) = (rings, u.words - 1);
    let depth = depth_of(word >> 16);
    let level = depth_key(depth - u.occlusion_radius / u.half_span);
    let covered = near.coverage(u, canvas, pixel, layer, level).y
        + far.coverage(u, canvas, pixel, layer, level).y;
    let shade = OCCLUSION_STRENGTH * covered / 2.0;
    let opacity = if outline.coverage(u, canvas, pixel, layer, 0).y == 1.0 {
        fog_opacity(u, depth)
    } else {
        opacity_of(word)
    };
    let paint = if word & 1 == 0 { u.positive } else { u.negative };
    (lit(paint.truncate(), word) * (1.0 - shade)).extend(opacity)
}
