//! Builds a document's display list, in parts that differ in what they need and what they cost.

use compute::field::Field;
use compute::lines::Batch;

use super::{DisplayList, Glyphs, Item, Layer, Stage, View, arrowheads, charges, grid, notes};
use crate::document::Document;

/// What needs the document alone, and is cheap enough for every frame.
pub fn quick(document: &Document, view: &View) -> DisplayList {
    let (stage, layers) = (&Stage::new(document, view), &document.layers);
    let (mut list, glyphs) = (DisplayList::default(), Glyphs::new(stage));
    if layers.grid {
        grid::draw(&mut list, stage);
    }
    if layers.charges {
        charges::draw(&mut list, stage, &glyphs);
    }
    for label in charges::labels(stage, &glyphs, &document.labels) {
        list.push(Layer::Labels, label);
    }
    if layers.scale_bar {
        grid::draw_scale_bar(&mut list, stage);
    }
    if layers.notes {
        notes::draw(&mut list, stage, &notes::cautions(stage));
    }
    notes::draw_hint(&mut list, stage);
    list
}

/// What samples the field.
pub fn of_field(_document: &Document, _view: &View, _field: &Field) -> DisplayList {
    DisplayList::default()
}

/// What is drawn on traced lines, but not the lines themselves.
pub fn of_lines(
    document: &Document,
    view: &View,
    _field: &Field,
    batches: &[Batch],
) -> DisplayList {
    let (stage, mut list) = (&Stage::new(document, view), DisplayList::default());
    if document.layers.lines && document.layers.arrowheads {
        let labels = charges::labels(stage, &Glyphs::new(stage), &document.labels);
        for head in arrowheads::place(stage, batches, &labels) {
            let Some(seen) = view.project(head.at) else { continue };
            let _ = head.source;
            let item = Item::Arrowhead {
                at: seen.at,
                direction: head.direction,
                length: head.length * seen.magnification,
                colour: stage.faded(stage.palette().line, seen.depth),
            };
            list.push_at_depth(Layer::Arrowheads, seen.depth, item);
        }
    }
    list
}
