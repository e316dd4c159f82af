//! The twin of charges.wgsl.

use glam::{Vec2, Vec4Swizzles};

use super::common::{
    Band, Bins, LAMP, byte, clamp, draw_in_bands, nearness, pixels_between, unfaded,
};
use crate::layout::{FULL_LIGHT, Impostor, NEAR, Uniforms};

const CHARGES_A_ROUND: usize = 1 << 16;

#[derive(Clone, Copy)]
struct Disc {
    centre: Vec2,
    depth: f32,
    reach: f32,
    is_negative: bool,
}

/// Merges `u.count` charges, from `u.first` on, into the canvas.
pub fn draw_charges(u: &Uniforms, impostors: &[Impostor], canvas: &mut [u32]) {
    draw_in_bands(
        u,
        canvas,
        impostors,
        CHARGES_A_ROUND,
        |impostor, bins| project(u, impostor, bins),
        |disc, band| fill(u, disc, band),
    );
}

fn project(u: &Uniforms, impostor: &Impostor, bins: &mut Bins<Disc>) {
    let seen = u.pixel_from_local * impostor.position.extend(1.0);
    if seen.w >= NEAR {
        let centre = seen.xy() / seen.w;
        let reach = (u.charge_radius * impostor.size.abs() / seen.w.max(0.5)).max(0.6) + 0.5;
        let disc = Disc { centre, depth: seen.z, reach, is_negative: impostor.size < 0.0 };
        bins.add(centre.y - reach, centre.y + reach, disc);
    }
}

fn fill(u: &Uniforms, &Disc { centre, depth, reach, is_negative }: &Disc, band: &mut Band<'_>) {
    let (per_reach, bulge, unfaded) = (reach.recip(), reach / u.half_span, unfaded(u, depth));
    let nearest = nearness(depth - bulge) << 16 | 0xffff;
    let columns = pixels_between(centre.x - reach, centre.x + reach, band.columns);
    for y in pixels_between(centre.y - reach, centre.y + reach, band.rows) {
        for x in columns.clone() {
            let index = (y * u.size.x as usize + x + 1) * u.words as usize - 1;
            let word = &mut band.words[index - band.skipped];
            if nearest < *word {
                continue;
            }
            let offset = (Vec2::new(x as f32, y as f32) + 0.5 - centre) * per_reach;
            let opacity = byte(clamp(reach * (1.0 - offset.length()), 0.0, 1.0) * unfaded);
            if opacity != 0 {
                let normal = offset.extend(-(1.0 - offset.length_squared()).max(0.0).sqrt());
                let light = byte(FULL_LIGHT * (0.75 + 0.4 * normal.dot(LAMP))) & 0xfe;
                let key = nearness(depth + normal.z * bulge) << 16;
                *word = (key | opacity << 8 | light | u32::from(is_negative)).max(*word);
            }
        }
    }
}
