//! The teaching instruments: what they read, and how they are drawn.
//!
//! Readings depend on the field alone and may be slow, so they are measured separately from
//! drawing, which is fast enough for every frame of an orbit or a flight.

pub mod flux;
pub mod gauss;
mod particles;
pub(super) mod probes;
mod readings;
mod readout;
mod ruler;
mod sweep;

use document::Document;
use document::moved::Owner;
use document::plot::Plot;

use self::readout::add_card;
use super::context::DrawContext;
use crate::canvas::{DisplayList, View};

pub use readings::{DrawnLines, ParticleReading, Readings, SourceReading};

/// Draws the instruments with no readings, as when the answer is hidden.
pub fn draw_unread(document: &Document, view: &View) -> DisplayList {
    let no_lines = DrawnLines { batches: &[], is_complete: false };
    draw(document, view, &Readings::default(), None, no_lines)
}

/// Draws every instrument of a document. Readings that lag behind it are used as far as they go.
pub fn draw(
    document: &Document,
    view: &View,
    readings: &Readings,
    sweep: Option<&Plot>,
    lines: DrawnLines,
) -> DisplayList {
    let (ctx, instruments) = (&DrawContext::new(document, view), &document.instruments);
    let mut list = DisplayList::default();
    let lines = Some(lines).filter(|_| document.layers.lines);
    let number = |index: usize, count: usize| (count > 1).then_some(index + 1);

    let readout = sweep.map(|plot| sweep::card(ctx, document, plot));
    add_card(&mut list, ctx, "sweep card".into(), readout);
    for (index, surface) in instruments.surfaces.iter().enumerate() {
        let (number, reading) =
            (number(index, instruments.surfaces.len()), readings.surfaces.get(index));
        let readout = gauss::draw(&mut list, ctx, &surface.0, number, reading, lines);
        add_card(&mut list, ctx, Owner("gauss", index).name("card"), readout);
    }
    if let Some(source) = instruments.follow.source(&document.scene) {
        flux::highlight(&mut list, ctx, source, lines.map_or(&[], |lines| lines.batches));
        let reading = readings.followed.as_ref().filter(|reading| reading.source == source);
        let drawn = reading.map(|reading| flux::draw(&mut list, ctx, document, reading));
        for (name, readout) in
            ["flux card", "force card"].into_iter().zip(drawn.into_iter().flatten())
        {
            add_card(&mut list, ctx, name.into(), readout);
        }
    }
    let readout = particles::draw(&mut list, ctx, instruments, readings);
    add_card(&mut list, ctx, "particle card".into(), readout);
    for (index, ruler) in instruments.rulers.iter().enumerate() {
        let (number, plot) = (number(index, instruments.rulers.len()), readings.rulers.get(index));
        let readout = ruler::draw(&mut list, ctx, ruler, number, plot);
        add_card(&mut list, ctx, Owner("ruler", index).name("card"), readout);
    }
    list.float_labels();
    list
}
