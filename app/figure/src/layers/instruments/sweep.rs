//! The card that plots a sweep's reading, with a mark at the swept number's present value.

use document::plot::Plot;
use document::{Document, parameter};

use super::readout::Readout;
use crate::layers::context::DrawContext;

pub fn card(ctx: &DrawContext, document: &Document, plot: &Plot) -> Readout {
    let (sweep, mut plot) = (&document.sweep, plot.clone());
    let is_swept =
        |value: &f64| (sweep.from.min(sweep.to)..=sweep.from.max(sweep.to)).contains(value);
    let now = parameter::get(document, &sweep.vary).ok().filter(is_swept);
    plot.marks.extend(now.map(|value| (value, document.swept_text(value))));
    let (title, colour) = (plot.title.clone(), ctx.palette().foreground);
    Readout { title, colour, rows: Vec::new(), plot: Some(plot) }
}
