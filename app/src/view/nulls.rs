//! Points where the field vanishes, and the lines that part its families there.

use compute::analysis;
use compute::field::Field;
use glam::Vec2;

use super::{DisplayList, Item, Layer, Path, Stage};

pub(super) fn draw(list: &mut DisplayList, stage: &Stage, field: &Field) {
    let (nulls, palette) = (analysis::nulls(field), stage.palette());
    if stage.layers.separatrices {
        let pen = stage.pen(palette.null, 1.3).dashed(6.0, 4.0);
        for line in analysis::separatrices(field, &nulls) {
            list.push(Layer::Separatrices, Item::stroke(stage.curve(&line), pen));
        }
    }
    let seen = nulls.iter().filter_map(|null| stage.view.project(null.at));
    for at in seen.map(|seen| seen.at).filter(|&at| stage.layers.nulls && stage.view.shows(at, 8.0))
    {
        let (radius, pen) = (5.5 * stage.style.emphasis(), stage.pen(palette.null, 1.4));
        let arm = |towards: Vec2| {
            Path::polyline([at - towards * radius * 0.38, at + towards * radius * 0.38])
        };
        list.push(
            Layer::Nulls,
            Item::Disc { centre: at, radius, fill: Some(palette.background), stroke: Some(pen) },
        );
        list.push(Layer::Nulls, Item::stroke(arm(Vec2::ONE).and(arm(Vec2::ONE.perp())), pen));
    }
}
