//! Points where the field vanishes, and the lines that part its families there.

use compute::analysis;
use compute::field::Field;
use glam::Vec2;

use crate::canvas::{DisplayList, Item, Layer, Path};
use crate::layers::context::DrawContext;

pub fn draw(list: &mut DisplayList, ctx: &DrawContext, field: &Field) {
    let (nulls, palette) = (analysis::nulls(field), ctx.palette());
    if ctx.layers.separatrices {
        let pen = ctx.pen(palette.null, 1.3).dashed(6.0, 4.0);
        for line in analysis::separatrices(field, &nulls) {
            list.stroke(Layer::Separatrices, ctx.curve(&line), pen);
        }
    }
    let screen = nulls.iter().filter_map(|null| ctx.view.project(null.at));
    for at in
        screen.map(|screen| screen.at).filter(|&at| ctx.layers.nulls && ctx.view.contains(at, 8.0))
    {
        let (radius, pen) = (5.5 * ctx.style.emphasis(), ctx.pen(palette.null, 1.4));
        let arm = |towards: Vec2| {
            Path::polyline([at - towards * radius * 0.38, at + towards * radius * 0.38])
        };
        list.push(Layer::Nulls, Item::disc(at, radius, palette.background, pen));
        list.stroke(Layer::Nulls, arm(Vec2::ONE).and(arm(Vec2::ONE.perp())), pen);
    }
}
