//! The charge on bodies' surfaces, as colour and as rows of signs, sampled for the view.

mod facets;
mod scale;
mod section;
mod signs;

use compute::bem::Estimate;
use compute::field::Field;
use document::{estimates, notation};

use self::scale::Scale;
use self::section::Section;
use super::bodies::{BodyView, body_views, in_section};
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

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, field: &Field, keys: &mut Keys) {
    let bodies: Vec<BodyView> = body_views(ctx).filter(|it| it.id.has_surface_charge()).collect();
    let scale = if in_section(ctx) {
        let sections = Section::of_all(&bodies, field);
        let Some(scale) = Scale::new(sections.iter().flat_map(Section::samples)) else { return };
        if !ctx.is_print() {
            sections.iter().for_each(|section| section.draw_bands(list, scale));
        }
        signs::draw(list, ctx, field, &sections, scale);
        Some(scale).filter(|_| !ctx.is_print())
    } else {
        facets::draw(list, ctx, field, &bodies)
    };
    if let Some(scale) = scale.filter(|_| ctx.layers.notes) {
        scale.draw_key(list, ctx, keys);
    }
}
