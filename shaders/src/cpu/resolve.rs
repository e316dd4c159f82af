//! The twin of resolve.wgsl.

use glam::{IVec2, UVec3, Vec3, Vec4};
use rayon::prelude::*;

use super::common::{depth_of, nearness, pack, unpack};
use crate::layout::{
    FULL_LIGHT, HALO_GAP, HALO_STRENGTH, LOOK_INK, LOOK_SOLID, RAMP_STOPS, SHADE_REACH,
    SHADE_STRENGTH, Uniforms,
};

/// Turns the canvas into premultiplied sRGB, in rows `u.image_stride` apart.
pub fn resolve(u: &Uniforms, canvas: &[u32], image: &mut [u32]) {
    let rows = canvas.par_chunks((u.size.x * u.words) as usize);
    image.par_chunks_mut(u.image_stride as usize).zip(rows).enumerate().with_min_len(16).for_each(
        |(y, (pixels, row))| {
            if u.look == LOOK_INK && u.words == 1 {
                pixels.iter_mut().zip(row).for_each(|(pixel, &word)| *pixel = ink(word));
                return;
            }
            let words = row.chunks_exact(u.words as usize);
            for (x, (pixel, words)) in pixels.iter_mut().zip(words).enumerate() {
                *pixel = resolve_pixel(u, canvas, IVec2::new(x as i32, y as i32), words);
            }
        },
    );
}

/// Premultiplies in integers, which the compiler can do for several pixels at once.
#[inline(always)]
fn ink(word: u32) -> u32 {
    let scaled = |channels: u32| {
        let product = (channels & 0x00ff_00ff) * (word >> 24) + 0x0080_0080;
        ((product + (product >> 8 & 0x00ff_00ff)) >> 8) & 0x00ff_00ff
    };
    scaled(word) | scaled(word >> 8 | 0x00ff_0000) << 8
}

#[inline(always)]
fn resolve_pixel(u: &Uniforms, canvas: &[u32], pixel: IVec2, words: &[u32]) -> u32 {
    let charge = if u.has_charges == 0 { 0 } else { words[words.len() - 1] };
    let line = match u.look {
        _ if words[0] | charge == 0 => return 0,
        _ if words[0] == 0 => Vec4::ZERO,
        LOOK_INK => premultiplied(unpack(words[0])),
        LOOK_SOLID => premultiplied(solid(u, canvas, pixel, words)),
        _ => premultiplied(density(u, words)),
    };
    pack(if charge == 0 { line } else { with_charge(u, line, words[0], charge) }.min(Vec4::ONE))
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

fn covered(u: &Uniforms, canvas: &[u32], pixel: IVec2, radius: f32, depth: f32) -> f32 {
    let level = nearness(depth);
    let (straight, slanted) =
        ((radius + 0.5) as i32, (radius * std::f32::consts::FRAC_1_SQRT_2 + 0.5) as i32);
    let last = u.size.as_ivec2() - 1;
    let mut sum = 0;
    for offset in [IVec2::X * straight, IVec2::splat(slanted)] {
        for offset in [offset, offset.perp(), -offset, -offset.perp()] {
            let at = (pixel + offset).max(IVec2::ZERO).min(last).as_uvec2();
            let word = canvas[((at.y * u.size.x + at.x) * u.words) as usize];
            sum += u32::from(word >> 16 > level) * (word >> 8 & 0xff);
        }
    }
    sum as f32 / (8.0 * 255.0)
}

fn solid(u: &Uniforms, canvas: &[u32], pixel: IVec2, words: &[u32]) -> Vec4 {
    let colour = if u.coloured == 0 {
        u.ink.truncate()
    } else {
        let most = UVec3::new(31, 63, 31);
        (UVec3::new(words[1] >> 11, words[1] >> 5, words[1]) & most).as_vec3() / most.as_vec3()
    };
    let (depth, gap) = (depth_of(words[0] >> 16), HALO_GAP * u.halo_radius / u.half_span);
    let ring = |radius, depth| covered(u, canvas, pixel, radius, depth);
    let halo = HALO_STRENGTH * (2.0 * ring(u.halo_radius, depth - gap)).min(1.0);
    let shade = SHADE_STRENGTH * ring(SHADE_REACH * u.halo_radius, depth - 2.0 * gap);
    (lit(colour, words[0]) * (1.0 - shade)).extend(opacity_of(words[0]) * (1.0 - halo))
}

#[inline(always)]
fn density(u: &Uniforms, words: &[u32]) -> Vec4 {
    let amount = words[0] as f32;
    let tone = (u.tone_gain * (1.0 + amount * u.tone_knee).log2()).min(1.0);
    let place = tone * (RAMP_STOPS - 1) as f32;
    let stop = (place as u32).min(RAMP_STOPS - 2) as usize;
    let ramp = u.ramp[stop].lerp(u.ramp[stop + 1], place - stop as f32);
    if u.coloured == 0 {
        return ramp;
    }
    let mean = UVec3::from_slice(&words[1..]).as_vec3() / amount;
    let colour = mean.lerp(u.core.truncate(), u.core.w * tone * tone * tone);
    colour.extend(ramp.w * tone.midpoint(1.0))
}

fn with_charge(u: &Uniforms, line: Vec4, line_word: u32, word: u32) -> Vec4 {
    let paint = if word & 1 == 0 { u.positive } else { u.negative };
    let charge = premultiplied(lit(paint.truncate(), word).extend(opacity_of(word)));
    let is_in_front = u.look == LOOK_INK || (u.look == LOOK_SOLID && word > line_word);
    let (front, back) = if is_in_front { (charge, line) } else { (line, charge) };
    front + back * (1.0 - front.w)
}
