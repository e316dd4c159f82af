//! Where one charge's flux goes, and the force on it.

use compute::analysis::FluxFraction;
use compute::lines::{Batch, End};
use compute::scene::{Scene, SourceId};
use document::Document;
use document::notation::{per_length, si};
use document::view::Map;
use glam::Vec2;

use super::readings::SourceReading;
use super::readout::{Readout, Row};
use crate::canvas::{DisplayList, Layer, Path, Text};
use crate::layers::context::DrawContext;
use crate::layers::lines::streamline;
use crate::layers::lines::tubes::Tubes;
use crate::layers::sources::charges::ChargeGlyphs;

pub const FORCE_TITLE: &str = "Force and energy";
/// Smaller fractions are listed together.
const MAX_LISTED: usize = 6;
const MAX_HIGHLIGHTED: usize = 500;
const FORCE_ARROW: f32 = 54.0;

/// Draws a source's lines again, in its own colour and heavier.
pub fn highlight(list: &mut DisplayList, ctx: &DrawContext, source: SourceId, batches: &[Batch]) {
    let Some(charge) = ctx.scene.source(source) else { return };
    let width = ctx.style.stroke_width(streamline::line_count(batches)) / ctx.style.emphasis();
    // A map has the charges' colours round them, and print has none, so weight must do alone.
    let pen = match ctx.layers.map != Map::None || ctx.is_print() {
        true => ctx.pen(ctx.palette().foreground, width + 1.6),
        false => ctx.pen(ctx.sign_colour(charge.q), width + 0.9),
    };
    let end = End::Source(source);
    let own =
        streamline::in_order(batches).filter(|(_, line)| line.source == end || line.sink == end);
    let tubes = ctx.is_lit().then(|| Tubes::new(ctx, batches));
    for (frame, line) in own.take(MAX_HIGHLIGHTED) {
        if let Some(tubes) = &tubes {
            let (radius, colours) =
                (tubes.radius + ctx.length(0.6), |at: &[_]| vec![pen.colour; at.len()]);
            list.curves.extend(tubes.of_line(frame, &line, radius, colours));
        } else {
            list.stroke(Layer::Highlights, streamline::path(ctx.view, frame, &line), pen);
        }
    }
}

pub(super) fn draw(
    list: &mut DisplayList,
    ctx: &DrawContext,
    document: &Document,
    reading: &SourceReading,
) -> [Option<Readout>; 2] {
    let (glyphs, q) = (ChargeGlyphs::new(ctx), charge_of(ctx.scene, reading.source));
    let colour = ctx.sign_colour(q).mix(ctx.palette().foreground, 0.15);
    // Where a source is on the canvas, and its glyph's radius.
    let locate = |source: SourceId| {
        let charge = ctx.scene.source(source)?;
        let radius = if let SourceId::Charge(_) = source { glyphs.radius(charge.q) } else { 3.0 };
        Some((charge.at, ctx.view.project(charge.at)?.at, radius))
    };
    for &FluxFraction { end, fraction } in reading.fractions.iter().take(MAX_LISTED) {
        if let End::Source(source) = end
            && let Some((_, at, radius)) = locate(source)
        {
            // A charge's own label is usually below it.
            let above = at - Vec2::Y * (radius + ctx.style.text_size());
            list.push(Layer::Labels, Text { colour, ..ctx.label(percent(fraction), above) });
        }
    }
    if let Some((at, screen, radius)) = locate(reading.source)
        && let Some(direction) = reading.force.and_then(|force| force.try_normalize())
    {
        let length =
            f64::from(radius + FORCE_ARROW * ctx.style.emphasis()) / ctx.view.points_per_length();
        let tip = ctx.view.project(at + direction * length).map(|tip| tip.at);
        if let Some(tip) = tip.filter(|tip| tip.distance(screen) > radius + 8.0) {
            let (direction, palette) = ((tip - screen).normalize(), ctx.palette());
            let halo = Path::polyline([screen + direction * (radius + 4.0), tip - direction * 4.0]);
            list.stroke(Layer::Particles, halo, ctx.pen(palette.background, 8.0));
            let pen = ctx.pen(palette.foreground, 3.2);
            list.extend(Layer::Particles, ctx.arrow(screen + direction * radius, tip, pen));
            let label = ctx.label("F", tip + direction * ctx.style.text_size() * 0.8);
            list.push(Layer::Labels, label);
        }
    }
    let readout = |title: String, rows: Vec<(String, String)>| {
        let rows: Vec<_> = rows.into_iter().map(|(name, value)| Row::new(name, value)).collect();
        (!rows.is_empty()).then_some(Readout { title, colour, rows, plot: None })
    };
    let title = format!("Flux of {}", name(document, End::Source(reading.source)));
    [
        readout(title, rows(document, reading)),
        readout(FORCE_TITLE.into(), force_rows(document, reading)),
    ]
}

/// The names and values of a reading's flux fractions.
pub fn rows(document: &Document, reading: &SourceReading) -> Vec<(String, String)> {
    let scene = &document.scene;
    let direction = if charge_of(scene, reading.source) < 0.0 { "From" } else { "To" };
    let (listed, rest) = reading.fractions.split_at(reading.fractions.len().min(MAX_LISTED));
    let row = |&FluxFraction { end, fraction }: &FluxFraction| {
        (format!("{direction} {}", name(document, end)), percent(fraction))
    };
    let mut rows: Vec<_> = listed.iter().map(row).collect();
    if !rest.is_empty() {
        let fraction = rest.iter().map(|part| part.fraction).sum();
        rows.push((format!("{direction} {} more", rest.len()), percent(fraction)));
    }
    rows
}

/// The names and values of a reading's force and energy.
pub fn force_rows(document: &Document, reading: &SourceReading) -> Vec<(String, String)> {
    let (scene, source) = (&document.scene, name(document, End::Source(reading.source)));
    let force = reading.force.map_or(f64::NAN, |force| force.length());
    let mut rows = vec![(format!("Force on {source}"), si(force, &per_length(scene, "N")))];
    let energy = reading.energy.map(|energy| si(energy, &per_length(scene, "J")));
    rows.extend(energy.map(|energy| ("Energy of the system".into(), energy)));
    rows
}

fn charge_of(scene: &Scene, source: SourceId) -> f64 {
    scene.source(source).map_or(0.0, |charge| charge.q)
}

fn percent(fraction: f64) -> String {
    if fraction < 0.005 { "<1%".into() } else { format!("{:.0}%", 100.0 * fraction) }
}

fn name(document: &Document, end: End) -> String {
    const MAX_LABEL_CHARACTERS: usize = 20;
    match end {
        End::Source(SourceId::Charge(k)) if let Some(label) = document.labels.get(k as usize) => {
            document::markup::truncated(label, MAX_LABEL_CHARACTERS)
        }
        End::Source(SourceId::Shape(k))
            if let Some(shape) = document.scene.shapes.get(k as usize) =>
        {
            format!("{} {}", shape.form.name(), k + 1)
        }
        End::Source(source) => source.to_string(),
        End::Infinity => "infinity".into(),
        End::Surface => "the molecule".into(),
        End::Solvent => "the salt".into(),
        End::Null => "a null".into(),
        End::Seed | End::GaveUp => "an unknown end".into(),
    }
}
