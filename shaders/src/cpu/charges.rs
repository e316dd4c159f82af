//! The twin of charges.wgsl.

use glam::{Vec2, Vec4Swizzles};

use super::common::{Band, Bins, LIGHT, draw_in_bands, fog_opacity, pixels_between, unorm8};
use crate::builtins::clamp;
use crate::layout::{FULL_LIGHT, Impostor, NEAR, Uniforms, depth_key};

const CHARGES_PER_ROUND: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Disc {
    centre: Vec2,
    depth: f32,
    radius: f32,
    is_negative: bool,
}

/// Merges `u.count` charges, from `u.first` on, into the canvas.
pub fn draw_charges(u: &Uniforms, impostors: &[Impostor], canvas: &mut [u32]) {
    let bin = |impostor: &Impostor, bins: &mut Bins<Disc>| project(u, impostor, bins);
    draw_in_bands(u, canvas, impostors, CHARGES_PER_ROUND, bin, |disc, band| fill(u, disc, band));
}

fn project(u: &Uniforms, impostor: &Impostor, bins: &mut Bins<Disc>) {
    let clip = u.pixel_from_local * impostor.position.extend(1.0);
    if clip.w >= NEAR && impostor.size != 0.0 {
        let centre = clip.xy() / clip.w;
        let radius = (u.charge_radius * impostor.size.abs() / clip.w.max(0.5)).max(0.6) + 0.5;
        let disc = Disc { centre, depth: clip.z, radius, is_negative: impostor.size < 0.0 };
        bins.add(centre.y - radius, centre.y + radius, disc);
    }
}

fn fill(u: &Uniforms, &Disc { centre, depth, radius, is_negative }: &Disc, band: &mut Band<'_>) {
    let (inverse_radius, bulge, fog_opacity) =
        (radius.recip(), radius / u.half_span, fog_opacity(u, depth));
    let nearest = depth_key(depth - bulge) << 16 | 0xffff;
    let columns = pixels_between(centre.x - radius, centre.x + radius, band.columns);
    for y in pixels_between(centre.y - radius, centre.y + radius, band.rows) {
        for x in columns.clone() {
            let index = (y * u.size.x as usize + x + 1) * u.words as usize - 1;
            let word = &mut band.words[index - band.skipped];
            if nearest < *word {
                continue;
            }
            let offset = (Vec2::new(x as f32, y as f32) + 0.5 - centre) * inverse_radius;
            let opacity = unorm8(clamp(radius * (1.0 - offset.length()), 0.0, 1.0) * fog_opacity);
            if opacity != 0 {
                let normal = offset.extend(-(1.0 - offset.length_squared()).max(0.0).sqrt());
                let light = unorm8(FULL_LIGHT * (0.75 + 0.4 * normal.dot(LIGHT))) & 0xfe;
                let key = depth_key(depth + normal.z * bulge) << 16;
                *word = (key | opacity << 8 | light | u32::from(is_negative)).max(*word);
            }
        }
    }
}
