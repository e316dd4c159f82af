//! Builds a document's display list, in parts that differ in what they need and what they cost.

use std::sync::Arc;

use compute::analysis::{Grid, MapSampler};
use compute::field::Field;
use compute::lines::Batch;
use document::Document;
use document::view::{LineColour, Map};
use glam::Vec2;

use super::annotations::colour_scale::ColourScale;
use super::annotations::{axes, grid, marks, notes, residues};
use super::context::DrawContext;
use super::field::map_plane::MapPlane;
use super::field::{arrow_grid, equipotentials, extremes, map, nulls};
use super::instruments::probes;
use super::keys::Keys;
use super::lines::colours::LineColours;
use super::lines::styles::StyledLines;
use super::lines::{arrowheads, strokes};
use super::placement::expected_labels;
use super::sources::charges::{self, ChargeGlyphs};
use super::sources::{bodies, images, peaks, shapes, surface_charge};
use crate::canvas::{DisplayList, Float, Layer, Placing, View};

/// The layers that need only the document, and are cheap enough for every frame.
pub fn scene_layers(document: &Document, view: &View) -> DisplayList {
    let (ctx, layers) = (&DrawContext::new(document, view), &document.layers);
    let (mut list, glyphs) = (DisplayList::default(), ChargeGlyphs::new(ctx));
    if layers.grid {
        grid::draw(&mut list, ctx);
        list.float_layer(Layer::Legend, "compass");
    }
    bodies::draw(&mut list, ctx);
    if layers.axes && view.is_orbit() {
        axes::draw(&mut list, ctx);
    }
    if layers.charges && !ctx.is_lit() {
        charges::draw(&mut list, ctx, &glyphs);
        document.scene.shapes.iter().for_each(|shape| shapes::draw(&mut list, ctx, shape));
    }
    charges::labels(ctx, &glyphs, &document.labels).into_iter().for_each(|label| list.float(label));
    if layers.labels {
        residues::draw(&mut list, ctx, document);
    }
    for rake in document.seeding.rakes.iter().filter(|_| layers.lines) {
        let mut outline = rake.shape().in_model(ctx.scene.model).outline();
        outline.extend((outline.len() > 2).then_some(outline[0]));
        ctx.draw_curve(&mut list, Layer::Highlights, &outline, ctx.pen(ctx.palette().accent, 2.2));
    }
    marks::draw(&mut list, ctx, &glyphs, &document.annotations);
    document.probes.iter().for_each(|&at| probes::draw_marker(&mut list, ctx, at));
    if layers.scale_bar {
        grid::draw_scale_bar(&mut list, ctx);
        list.float_layer(Layer::Legend, "scale bar");
    }
    if layers.notes {
        notes::draw(&mut list, ctx, &notes::caveats(document, view));
        let placing = if view.is_orbit() { Placing::Legend } else { Placing::Footer };
        let content = list.take_layer(Layer::Notes);
        list.float(Float::new("cautions".into(), content, Vec2::ZERO, placing));
    }
    notes::draw_hint(&mut list, ctx);
    list
}

/// The layers that sample the field, finely enough for the screen.
pub fn field_layers(document: &Document, view: &View, field: &Field) -> DisplayList {
    // A large canvas or many sources make sampling slow, and a drag cannot wait.
    let for_canvas = (view.size.element_product() / 50_000.0).sqrt().max(4.0);
    let for_sources = (document.scene.charges.len() as f32 / 40.0).powf(0.25).clamp(1.0, 1.8);
    let detail = Detail { step: for_canvas * for_sources, fitted: false };
    field_layers_with(document, view, field, detail)
}

/// The quality of the layers on the map plane.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    /// The points between the samples of a map.
    pub step: f32,
    /// Whether equipotentials are a few Béziers, which take time to fit, or polylines.
    pub fitted: bool,
}

/// As [`field_layers`], in any detail.
pub(crate) fn field_layers_with(
    document: &Document,
    view: &View,
    field: &Field,
    detail: Detail,
) -> DisplayList {
    let (ctx, layers) = (&DrawContext::new(document, view), &document.layers);
    let mut list = DisplayList::default();
    let has_nulls = layers.nulls || layers.separatrices;
    let null_marks = if has_nulls { nulls::draw(&mut list, ctx, field) } else { Vec::new() };
    // A lit picture has its planes and its cautions from `space::Sampled`.
    let mut keys = Keys::new(ctx);
    if !ctx.is_lit() {
        if layers.uses_plane() {
            let scales = &mut PlaneScales::default();
            draw_on_plane(&mut list, ctx, document, field, &null_marks, detail, scales);
            float_legend(&mut list, ctx, "map legend");
        }
        keys.add_cautions(&mut list, document, field);
    }
    if layers.values {
        surface_charge::draw_values(&mut list, ctx, field);
    }
    if layers.surface_charge && bodies::in_section(ctx) {
        surface_charge::draw(&mut list, ctx, field, &mut keys);
    }
    if layers.images {
        // Beside charges that are named and have no values, the author names the images too.
        let has_values = layers.values || !layers.labels || document.labels.iter().next().is_none();
        images::draw(&mut list, ctx, field, &mut keys, has_values);
    }
    if layers.peaks {
        peaks::draw(&mut list, ctx, field);
    }
    keys.add_panel(&mut list);
    float_legend(&mut list, ctx, if ctx.is_lit() { "second key" } else { "key" });
    for (index, &at) in document.probes.iter().enumerate() {
        probes::draw_reading(&mut list, ctx, field, index, at);
    }
    list.float_labels();
    list
}

/// Makes what is in the legend's layer a float, or drops it if legends are off.
pub(super) fn float_legend(list: &mut DisplayList, ctx: &DrawContext, name: &str) {
    list.retain(Layer::Legend, |_| ctx.layers.legends);
    list.float_layer(Layer::Legend, name);
}

/// What the first plane of a picture decides for any other.
#[derive(Default)]
pub(super) struct PlaneScales {
    colours: Option<ColourScale>,
    levels: Option<equipotentials::Levels>,
}

/// The view looks straight at the plane.
pub(super) fn draw_on_plane(
    list: &mut DisplayList,
    ctx: &DrawContext,
    document: &Document,
    field: &Field,
    null_marks: &[Vec2],
    Detail { step, fitted }: Detail,
    scales: &mut PlaneScales,
) {
    let (layers, plane, glyphs) = (ctx.layers, MapPlane::new(ctx), ChargeGlyphs::new(ctx));
    let mut occupied = glyphs.occupancy(ctx);
    // Notes can't give way, and a label needs some room round its charge or body.
    let mut texts = DisplayList::default();
    charges::labels(ctx, &glyphs, &document.labels)
        .into_iter()
        .for_each(|label| texts.float(label));
    marks::draw(&mut texts, ctx, &glyphs, &document.annotations);
    if bodies::in_section(ctx) {
        bodies::draw_labels(&mut texts, ctx);
        if layers.values {
            surface_charge::draw_values(&mut texts, ctx, field);
        }
    }
    texts.texts(Layer::Labels).for_each(|text| occupied.add_text(text));
    nulls::reserve(&mut occupied, list, ctx, null_marks);
    if layers.arrow_grid {
        arrow_grid::draw(list, ctx, &plane, field, &occupied);
    }
    if layers.map != Map::None || layers.equipotentials {
        let nodes = plane.nodes(f64::from(step) / ctx.view.points_per_length());
        let sampler = &MapSampler::new(field, nodes.columns * nodes.rows);
        let grid = Grid::sample_with(sampler, nodes);
        map::draw(list, ctx, field, &plane, &grid, &mut scales.colours);
        if layers.equipotentials {
            document.probes.iter().for_each(|&at| probes::reserve(&mut occupied, ctx, at));
            equipotentials::draw(list, ctx, sampler, &grid, occupied, fitted, &mut scales.levels);
            equipotentials::draw_through(list, ctx, field, &grid.plane, &document.probes);
        }
    }
}

/// Arrowheads, connectors and the lines' colour bar. For dense lines `batches` may be empty.
/// Arrowheads keep clear of the labels in the lists that it goes `among`.
pub fn line_decorations(
    document: &Document,
    view: &View,
    field: &Arc<Field>,
    batches: &[Batch],
    among: &[&DisplayList],
) -> DisplayList {
    let (ctx, layers) = (&DrawContext::new(document, view), &document.layers);
    let mut list = DisplayList::default();
    if !layers.lines {
        return list;
    }
    let (colours, styled) =
        (LineColours::new(document, field), StyledLines::new(document, batches));
    if !ctx.is_lit() {
        strokes::draw_connectors(&mut list, ctx, &colours, &styled, batches);
    }
    if layers.arrowheads && !ctx.is_lit() {
        let labels = among.iter().flat_map(|list| expected_labels(list, document, view));
        let labels = Vec::from_iter(labels);
        arrowheads::draw(&mut list, ctx, &colours, &styled, batches, &labels);
    }
    if let Some(scale) = colours.scale {
        let is_strength = layers.line_colour == LineColour::Strength;
        let extremes = extremes::on_lines(field, &MapPlane::new(ctx), is_strength, &scale);
        scale.draw_bar(&mut list, ctx, extremes, usize::from(layers.map != Map::None));
        float_legend(&mut list, ctx, "line legend");
    }
    list
}

/// The lines of a flat picture, as strokes.
pub fn line_strokes(
    document: &Document,
    view: &View,
    field: &Arc<Field>,
    batches: &[Batch],
) -> DisplayList {
    let mut list = DisplayList::default();
    let (ctx, colours) = (DrawContext::new(document, view), LineColours::new(document, field));
    strokes::draw(&mut list, &ctx, &colours, &StyledLines::new(document, batches), batches);
    list
}
