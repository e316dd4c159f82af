//! The charge on bodies' surfaces, as colour and as rows of signs, sampled for the view.

mod painting;
mod scale;
mod section;
mod signs;

use compute::bem::Estimate;
use compute::field::Field;
use document::{estimates, notation};

pub use self::painting::paint;
use self::scale::Scale;
use self::section::Section;
use super::bodies::{BodyView, body_views};
use crate::canvas::DisplayList;
use crate::layers::context::DrawContext;
use crate::layers::keys::Keys;

/// Labels each conductor with its potential and its charge.
pub fn draw_values(list: &mut DisplayList, ctx: &DrawContext, field: &Field) {
    let readings = field.response().map(|response| response.conductors()).unwrap_or_default();
    for (body, reading) in body_views(ctx).zip(readings) {
        let shown =
            |estimate| Estimate::exact(notation::rounded(estimates::rounded_value(estimate), 3));
        let volts = estimates::si(shown(reading.potential), "V");
        let text = format!("{volts}, {}", estimates::charge(ctx.scene, shown(reading.charge)));
        let row = f32::from(ctx.layers.labels && !body.solid.label.is_empty());
        list.float(body.label("values", text, row));
    }
}

/// On the bodies' cross-sections.
pub fn draw(list: &mut DisplayList, ctx: &DrawContext, field: &Field, keys: &mut Keys) {
    let bodies: Vec<BodyView> = body_views(ctx).filter(|it| it.id.has_surface_charge()).collect();
    let sections = Section::of_all(&bodies, field);
    let Some(scale) = Scale::new(sections.iter().flat_map(Section::samples), scale::CLIPPED) else {
        return;
    };
    if !ctx.is_print() {
        sections.iter().for_each(|section| section.draw_bands(list, scale));
    }
    signs::draw(list, ctx, field, &sections, scale);
    if !ctx.is_print() {
        scale.draw_key(list, ctx, keys);
    }
}
