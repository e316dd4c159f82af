//! About what the sources of a lit picture cover, for labels and legends to keep off.

use compute::scene::Extent;

use crate::canvas::{DisplayList, Layer};
use crate::layers::context::DrawContext;
use crate::layers::sources::bodies::body_views;
use crate::layers::sources::charges::{self, ChargeGlyphs};

pub(super) fn footprints(ctx: &DrawContext) -> DisplayList {
    let mut list = DisplayList::default();
    if ctx.is_lit() {
        charges::draw(&mut list, ctx, &ChargeGlyphs::new(ctx));
        let pen = ctx.pen(ctx.palette().foreground, 1.0);
        for shape in &ctx.scene.shapes {
            list.stroke(Layer::Shapes, ctx.polygon(shape.in_model(ctx.scene.model).outline()), pen);
        }
        for body in body_views(ctx).filter(|body| !body.placed.is_plane()) {
            let Extent { min, max } = body.placed.extent();
            list.fill(
                Layer::Bodies,
                ctx.polygon([min, max, min.with_y(max.y), max.with_y(min.y)]),
                pen.colour,
            );
        }
    }
    list
}
