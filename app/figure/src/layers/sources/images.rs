//! Image charges, as dashed rings that cannot be taken for real ones.

use compute::analysis::{Images, Region, image_charges};
use compute::field::Field;
use compute::scene::{Charge, SourceId};
use document::notation;
use glam::Vec2;

use super::charges::{self, ChargeGlyphs};
use crate::canvas::{DisplayList, Item, Layer, Occupancy, Text};
use crate::layers::context::DrawContext;
use crate::layers::keys::Keys;

/// Of a series, so many of the largest have their values beside them.
const MAX_LABELLED: usize = 8;
/// An image below this fraction of the largest is within the solver's error, and is not drawn.
const NEGLIGIBLE: f64 = 1e-3;
const RADIUS: f32 = 11.0;

pub fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    field: &Field,
    keys: &mut Keys,
    has_values: bool,
) {
    let sets = match image_charges(field) {
        Ok(sets) if !sets.is_empty() => sets,
        none => {
            let reason = none.err().map_or("this scene needs none".into(), |it| it.to_string());
            keys.add(list, 0.0, &format!("No image charges: {reason}."));
            return;
        }
    };
    let mut painter = Painter::new(list, ctx, &sets);
    for set in &sets {
        painter.set(set, sets.len() > 1, has_values || sets.len() > 1);
    }
    let is_off_canvas = painter.is_off_canvas;
    let places: Vec<String> = sets.iter().map(|set| place(set.region)).collect();
    let mut words = match &places[..] {
        [place] => format!("Image charges are not real. They stand in for the bodies, for the field {place}."),
        _ => "Image charges are not real. They stand in for the bodies, each for the field where it says.".into(),
    };
    for (applies, more) in [
        (sets.iter().any(|set| set.is_approximate), " Wide faces are taken as endless."),
        (sets.iter().any(|set| set.is_truncated), " The series goes on."),
        (is_off_canvas, " Some lie outside the picture."),
    ] {
        words += if applies { more } else { "" };
    }
    let centre = keys.add(list, 12.0, &words) + Vec2::X * 6.0;
    let stroke = Some(ctx.pen(ctx.palette().muted, 1.2).dashed(2.6, 2.0));
    list.push(Layer::Legend, Item::Disc { centre, radius: 5.5, fill: None, stroke });
}

fn place(region: Region) -> String {
    match region {
        Region::Outside => "outside".into(),
        Region::Within(SourceId::Conductor(_)) => "in the cavity".into(),
        Region::Within(_) => "in the dielectric".into(),
    }
}

struct Painter<'a> {
    list: &'a mut DisplayList,
    ctx: &'a DrawContext<'a>,
    occupied: Occupancy,
    largest: f64,
    is_off_canvas: bool,
}

impl<'a> Painter<'a> {
    fn new(list: &'a mut DisplayList, ctx: &'a DrawContext<'a>, sets: &[Images]) -> Self {
        let mut occupied = ChargeGlyphs::new(ctx).occupancy(ctx);
        list.texts(Layer::Labels).for_each(|text| occupied.add_text(text));
        let all = sets.iter().flat_map(|set| &set.charges).chain(ctx.scene.charges.iter());
        let largest = all.map(|charge| charge.q.abs()).fold(0.0, f64::max);
        Self { list, ctx, occupied, largest, is_off_canvas: false }
    }

    fn set(&mut self, set: &Images, names_region: bool, has_values: bool) {
        let ctx = self.ctx;
        let suffix = if names_region { format!(", {}", place(set.region)) } else { String::new() };
        let mut images = set.charges.clone();
        images.retain(|image| image.q.abs() > NEGLIGIBLE * self.largest);
        images.sort_by(|a, b| b.q.abs().total_cmp(&a.q.abs()));
        let mut labels = Vec::new();
        for Charge { at, q } in images {
            let radius = RADIUS * ((q.abs() / self.largest).sqrt() as f32).max(0.45);
            let Some(at) = self.on_canvas(at) else { continue };
            // The terms of a series crowd together, and the first stands for those under it.
            if self.occupied.is_free(at.extend(0.0), 0.0) {
                self.ring(at, radius, q, true);
                labels.push((format!("image {}{suffix}", charges::value(ctx, q)), at, radius));
            }
        }
        labels.truncate(MAX_LABELLED);
        for &Charge { at, q } in &set.seen_through {
            let Some(at) = self.on_canvas(at) else { continue };
            let radius = ChargeGlyphs::new(ctx).radius(q) + 7.0;
            self.ring(at, radius, q, false);
            labels.push((format!("acts as {}{suffix}", charges::value(ctx, q)), at, radius));
        }
        if let Some((centre, moment)) = set.dipole
            && let Some(at) = self.on_canvas(centre)
        {
            let ahead =
                ctx.view.project(centre + moment.normalize() / ctx.view.points_per_length());
            let arm = ahead.map_or(Vec2::X, |it| (it.at - at).normalize_or(Vec2::X)) * 0.7 * RADIUS;
            [1.0, -1.0]
                .into_iter()
                .for_each(|q| self.ring(at + arm * q as f32, 0.7 * RADIUS, q, true));
            let (size, unit) =
                (notation::number(moment.length(), 3), document::estimates::dipole_unit(ctx.scene));
            labels.push((format!("image dipole {size} {unit}"), at, 1.4 * RADIUS));
        }
        for (words, at, radius) in labels.into_iter().filter(|_| has_values) {
            let text = Text { size: 0.9 * ctx.style.text_size(), ..ctx.label(words, at) };
            let text = charges::beside(ctx, &mut self.occupied, text, radius);
            self.list.push(Layer::Labels, text);
        }
    }

    fn on_canvas(&mut self, at: glam::DVec3) -> Option<Vec2> {
        let at =
            self.ctx.view.project(at).map(|it| it.at).filter(|&at| self.ctx.view.contains(at, 0.0));
        self.is_off_canvas |= at.is_none();
        at
    }

    fn ring(&mut self, centre: Vec2, radius: f32, q: f64, is_signed: bool) {
        let (ctx, colour) = (self.ctx, self.ctx.sign_colour(q));
        let period = std::f32::consts::TAU * radius / radius.clamp(6.0, 14.0).round();
        let stroke = Some(ctx.pen(colour, 1.5).dashed(0.58 * period, 0.42 * period));
        let fill = is_signed.then_some(ctx.palette().background);
        // It covers the end of a dimension that runs to it.
        self.list.push(Layer::Labels, Item::Disc { centre, radius, fill, stroke });
        if is_signed {
            self.list.stroke(
                Layer::Labels,
                charges::sign(q, centre, 0.45 * radius),
                ctx.pen(colour, 1.5),
            );
        }
        self.occupied.add(centre.extend(0.0), radius);
    }
}
