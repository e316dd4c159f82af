//! Point charges as discs whose area shows their size, and their labels.

use compute::scene::Charge;
use document::moved::Owner;
use document::view::Map;
use document::{Labels, notation};
use glam::{DVec3, Vec2};

use crate::canvas::{
    DisplayList, Float, Item, Layer, Occupancy, Path, Placing, Projected, Stroke, Text, footprint,
};
use crate::layers::context::{DrawContext, MAX_GLYPHS, has_glyphs};

/// Values are printed beside this many charges at most.
const MAX_VALUES: usize = 200;
const DEFAULT_RADIUS: f32 = 13.0;
/// Below this radius a sign cannot be read.
const MIN_SIGNED_RADIUS: f32 = 3.4;

/// How large the charges of one picture are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChargeGlyphs {
    largest_q: f64,
    largest_radius: f32,
}

impl ChargeGlyphs {
    pub fn new(ctx: &DrawContext) -> Self {
        let charges = &ctx.scene.charges;
        let sample = charges.iter().step_by(sample_stride(charges.len()));
        let sizes = sample.map(|charge| charge.q.abs()).filter(|&size| size > 0.0);
        let (min, max) =
            sizes.fold((f64::MAX, f64::MIN_POSITIVE), |(low, high), q| (low.min(q), high.max(q)));
        // Unequal charges lie either side of the default size.
        let spread_factor = (max / min).powf(0.25).clamp(1.0, 1.35) as f32;
        let count_factor = (6.0 / charges.len().clamp(6, 60) as f32).powf(0.16);
        let wanted = DEFAULT_RADIUS * spread_factor * count_factor * ctx.style.emphasis().sqrt();
        let available = (spacing(ctx) * ctx.view.points_per_length()) as f32 * 0.42;
        let largest_radius = wanted.min(available.max(1.5)) * ctx.style.charge_size;
        Self { largest_q: max, largest_radius }
    }

    /// In points, before perspective. The smallest charges keep a size that can be seen.
    pub fn radius(&self, q: f64) -> f32 {
        let min = if self.largest_q > f64::MIN_POSITIVE { 0.34 } else { 0.7 };
        self.largest_radius * ((q.abs() / self.largest_q).sqrt() as f32).clamp(min, 1.0)
    }

    /// The position and the charge of each that has a glyph.
    pub(crate) fn drawn(ctx: &DrawContext) -> impl Iterator<Item = (DVec3, f64)> {
        let charges = if has_glyphs(ctx.scene) { &ctx.scene.charges[..] } else { &[] };
        charges.iter().map(|charge| (ctx.scene.place(charge.at), charge.q))
    }

    /// The charges on the canvas, each with its index, its projection and its radius.
    pub(crate) fn visible(
        &self,
        ctx: &DrawContext,
    ) -> impl Iterator<Item = (usize, Projected, f32)> {
        let charges = &ctx.scene.charges;
        let drawn = if has_glyphs(ctx.scene) { &charges[..] } else { &[] };
        drawn.iter().enumerate().filter_map(|(index, charge)| {
            let (screen, radius) = self.project(ctx, charge)?;
            Some((index, screen, radius))
        })
    }

    /// The area that the charges occupy on the canvas.
    pub(crate) fn occupancy(&self, ctx: &DrawContext) -> Occupancy {
        let mut occupied = Occupancy::default();
        self.visible(ctx)
            .for_each(|(_, screen, radius)| occupied.add(screen.at.extend(0.0), radius));
        occupied
    }

    fn project(&self, ctx: &DrawContext, charge: &Charge) -> Option<(Projected, f32)> {
        let screen = ctx.view.project(ctx.scene.place(charge.at))?;
        let radius = self.radius(charge.q) * screen.magnification;
        ctx.view.contains(screen.at, radius).then_some((screen, radius))
    }
}

/// Charges that are too many for glyphs need a size only for their marks, and a small sample gives it.
fn sample_stride(count: usize) -> usize {
    if count <= MAX_GLYPHS { 1 } else { count / 500 }
}

/// The typical distance between neighbours. A handful of charges keep their size however close.
fn spacing(ctx: &DrawContext) -> f64 {
    let (scene, count) = (ctx.scene, ctx.scene.charges.len());
    if count < 8 {
        return f64::INFINITY;
    }
    let stride = sample_stride(count);
    let positions: Vec<_> =
        scene.charges.iter().step_by(stride).map(|c| scene.place(c.at)).collect();
    let mut nearest: Vec<f64> = (positions.iter().step_by(positions.len().div_ceil(24)))
        .map(|at| positions.iter().map(|other| at.distance_squared(*other)))
        .map(|squares| squares.filter(|&square| square > 0.0).fold(f64::INFINITY, f64::min))
        .collect();
    nearest.sort_by(f64::total_cmp);
    nearest[nearest.len() / 2].sqrt() / (stride as f64).cbrt()
}

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, glyphs: &ChargeGlyphs) {
    let mut visible: Vec<_> = glyphs.visible(ctx).collect();
    // Smaller charges go on top, so that none is wholly hidden by another in its place.
    visible.sort_by(|a, b| b.2.total_cmp(&a.2));
    for (index, screen, radius) in visible {
        // A rim in the background colour separates a disc from a map.
        if ctx.layers.map != Map::None {
            list.push(
                Layer::Charges,
                Item::dot(screen.at, radius * 1.1 + 0.6, ctx.palette().background),
            );
        }
        list.extend(Layer::Charges, glyph(ctx, ctx.scene.charges[index].q, screen, radius));
    }
}

/// A disc in the colour of `q`, with its sign.
pub fn glyph(
    ctx: &DrawContext,
    q: f64,
    screen: Projected,
    radius: f32,
) -> impl Iterator<Item = Item> {
    let (colour, [fill, ink]) = (ctx.sign_colour(q), ctx.charge_colours(q));
    let rim = Stroke::new(colour.mix(ctx.palette().foreground, 0.5), (radius * 0.1).min(1.2));
    let disc = Item::Disc { centre: screen.at, radius, fill: Some(fill), stroke: Some(rim) };
    let signed = q != 0.0 && radius >= MIN_SIGNED_RADIUS;
    let pen = Stroke::new(ink, radius * 0.2 + 0.2);
    [disc].into_iter().chain(signed.then(|| Item::stroke(sign(q, screen.at, radius * 0.48), pen)))
}

/// A plus or a minus whose arms are `arm` long.
pub fn sign(q: f64, at: Vec2, arm: f32) -> Path {
    let bar = |along: Vec2| Path::polyline([at - along * arm, at + along * arm]);
    if q > 0.0 { bar(Vec2::X).and(bar(Vec2::Y)) } else { bar(Vec2::X) }
}

/// The labels to be shown.
pub fn labels(ctx: &DrawContext, glyphs: &ChargeGlyphs, given: &Labels) -> Vec<Float> {
    let charges = &ctx.scene.charges;
    let named = given.iter().filter(|_| ctx.layers.labels);
    let mut wanted: Vec<(usize, String)> =
        named.take(MAX_GLYPHS).map(|(index, label)| (index, label.to_owned())).collect();
    let visible: Vec<_> = glyphs.visible(ctx).collect();
    if ctx.layers.values && visible.len() <= MAX_VALUES {
        let bare = visible.iter().filter(|(k, ..)| !ctx.layers.labels || given.get(*k).is_none());
        wanted.extend(bare.map(|&(index, ..)| (index, value(ctx, charges[index].q))));
    }
    let placed = wanted.into_iter().filter_map(|(index, label)| {
        let (screen, radius) = glyphs.project(ctx, charges.get(index)?)?;
        let placing = Placing::Beside { radius, towards: Vec2::Y };
        Some(Float::label(
            Owner("charge", index).name("label"),
            ctx.label(label, screen.at),
            placing,
        ))
    });
    placed.collect()
}

pub fn value(ctx: &DrawContext, q: f64) -> String {
    format!("{} {}", notation::signed(q, 3), notation::charge_unit(ctx.scene))
}

/// Moves `text` off the disc at its anchor, to the first free side, or else below.
pub fn beside(ctx: &DrawContext, occupied: &mut Occupancy, text: Text, radius: f32) -> Text {
    let clear = Vec2::new(text.width() / 2.0 + text.size * 0.3, text.size * 0.62) + radius + 0.7;
    let sides = [Vec2::Y, Vec2::NEG_Y, Vec2::X, Vec2::NEG_X];
    let candidates = sides.map(|side| Text { at: text.at + side * clear, ..text.clone() });
    let fits = |text: &&Text| {
        footprint(text)
            .all(|(at, r)| occupied.is_free(at.extend(0.0), r) && ctx.view.contains(at, -r))
    };
    let chosen = candidates.iter().find(fits).unwrap_or(&candidates[0]).clone();
    occupied.add_text(&chosen);
    chosen
}
