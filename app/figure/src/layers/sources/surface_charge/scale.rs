//! From surface charge to colour.

use document::notation;
use glam::Vec2;

use crate::canvas::{Colour, DisplayList, Layer, Path};
use crate::layers::context::DrawContext;
use crate::layers::keys::Keys;
use crate::layers::sources::bodies::metal;

/// Shades on each side of zero.
const SHADES: f64 = 12.0;
/// The density has no bound at an edge, so this fraction of the charge may be left off the scale.
pub const CLIPPED: f64 = 0.12;
/// A lit body often has its densest charge on a side that is turned away.
pub const CLIPPED_IF_LIT: f64 = 0.3;
/// A peak that is no more than so many times above that is kept on it.
const MAX_PEAK: f64 = 1.4;
/// Beside the scene's densest charge, this fraction of it is the solver's error.
const NOISE: f64 = 1e-3;
/// Charge under this fraction of the scale has no colour to speak of.
const FAINT: f64 = 0.01;

/// The charge density on a piece of a surface, in C/m².
#[derive(Clone, Copy)]
pub struct Density {
    pub value: f64,
    pub size: f64,
    pub is_seen: bool,
}

#[derive(Clone, Copy)]
pub struct Scale {
    /// The density that gets the full colour.
    full: f64,
    is_clipped: bool,
    /// Whether any negative and any positive charge is seen.
    signs: [bool; 2],
}

/// The value that is exceeded by a fraction of the charge.
pub fn nearly_densest(pieces: impl Iterator<Item = Density>, clipped: f64) -> Option<f64> {
    let mut parts: Vec<_> = pieces.map(|it| (it.value.abs(), it.value.abs() * it.size)).collect();
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = clipped * parts.iter().map(|part| part.1).sum::<f64>();
    parts.into_iter().find_map(|(density, charge)| {
        left -= charge;
        (left < 0.0).then_some(density)
    })
}

impl Scale {
    /// The scale that suits the pieces that are seen, unless they have no charge.
    pub fn new(pieces: impl Iterator<Item = Density> + Clone, clipped: f64) -> Option<Self> {
        let seen = pieces.clone().filter(|piece| piece.is_seen);
        let noise = NOISE * nearly_densest(pieces, clipped)?;
        let dense = nearly_densest(seen.clone(), clipped).filter(|&dense| dense > noise)?;
        let peak = seen.clone().map(|piece| piece.value.abs()).fold(0.0, f64::max);
        let is_clipped = peak > MAX_PEAK * dense;
        let full =
            if is_clipped { notation::rounded(dense, 2) } else { notation::rounded(peak, 3) };
        let signs = [-1.0, 1.0].map(|sign| seen.clone().any(|it| sign * it.value > FAINT * full));
        Some(Self { full, is_clipped, signs })
    }

    pub fn is_noise(self, density: f64) -> bool {
        density.abs() < NOISE * self.full
    }

    /// From −1 to 1. The power law lets a weak charge show beside a strong one.
    fn depth(self, density: f64) -> f64 {
        (density.abs() / self.full).min(1.0).powf(0.7).copysign(density)
    }

    /// The same in whole shades.
    pub fn shade(self, density: f64) -> f64 {
        (self.depth(density) * SHADES).round() / SHADES
    }

    pub fn tint(self, ctx: &DrawContext, density: f64) -> Colour {
        Self::of_shade(ctx, self.shade(density))
    }

    /// As [`Self::tint`], with no steps.
    pub fn smooth_tint(self, ctx: &DrawContext, density: f64) -> Colour {
        Self::of_shade(ctx, self.depth(density))
    }

    fn of_shade(ctx: &DrawContext, shade: f64) -> Colour {
        let colour =
            if ctx.is_print() { ctx.charge_colours(shade)[0] } else { ctx.sign_colour(shade) };
        colour.mul_alpha(shade.abs() as f32)
    }

    pub fn draw_key(self, list: &mut DisplayList, ctx: &DrawContext, keys: &mut Keys) {
        let beyond = if self.is_clipped { " and beyond" } else { "" };
        let (range, from, to) = match self.signs {
            [true, false] => (format!("0 to {}", notation::si(-self.full, "C/m²")), 0.0, -1.0),
            [false, true] => (format!("0 to +{}", notation::si(self.full, "C/m²")), 0.0, 1.0),
            _ => (format!("± {}", notation::si(self.full, "C/m²")), -1.0, 1.0),
        };
        let start = keys.add(list, 64.0, &format!("Surface charge, {range}{beyond}"));
        for step in 0..=8_u8 {
            let corner = start + Vec2::new(f32::from(step) * 7.0, -4.0);
            let tint = self.tint(ctx, self.full * (from + (to - from) * f64::from(step) / 8.0));
            let Colour([r, g, b, _]) = tint;
            let colour = metal(ctx).mix(Colour([r, g, b, 255]), tint.opacity());
            list.fill(Layer::Legend, Path::rectangle(corner, corner + Vec2::new(7.3, 8.0)), colour);
        }
    }
}
