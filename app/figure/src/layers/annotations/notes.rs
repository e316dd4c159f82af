//! Text on the picture: caveats, the hint on an empty scene, and a lecture's caption.

use compute::analysis::{MAX_SOURCES_SEARCHED, MAX_SOURCES_WITH_SEPARATRICES};
use compute::scene::{Charge, Model, Scene};
use document::{Document, markup};
use glam::{DVec3, Vec2};

use crate::canvas::text::{self, Paragraph};
use crate::canvas::{Align, DisplayList, Item, Layer, Path, Text, View};
use crate::layers::context::{DrawContext, MARGIN, has_glyphs};

/// Warnings against misreading the picture.
pub fn caveats(document: &Document, view: &View) -> Vec<String> {
    let (scene, layers) = (&document.scene, &document.layers);
    let mut caveats: Vec<String> =
        line_caveats(&DrawContext::new(document, view)).into_iter().map(Into::into).collect();
    if layers.lines && !document.seeding.site.is_empty() {
        caveats.insert(0, format!("Only the lines of {}.", markup::escape(&document.site_name())));
    }
    match &scene.potential {
        Some(grid) => {
            caveats.insert(0, format!("The potential is from {}.", markup::escape(grid.name())))
        }
        None if scene.is_molecular() => caveats.insert(0, format!("In {}.", scene.solvent)),
        None => {}
    }
    let [coloured, _] = layers.coloured_by();
    let shows_volts = coloured || layers.equipotentials || !document.probes.is_empty();
    let sources = scene.charges.len() + scene.shapes.len();
    if shows_volts && scene.model == Model::TwoD && sources > 0 && scene.bodies.is_empty() {
        let unit = scene.units.length.symbol();
        caveats.push(format!("In 2D each charge's potential is taken as zero 1 {unit} from it."));
    }
    for (is_on, name, max) in [
        (layers.nulls, "Nulls", MAX_SOURCES_SEARCHED),
        (layers.separatrices, "Separatrices", MAX_SOURCES_WITH_SEPARATRICES),
    ] {
        if is_on && sources > max {
            caveats.push(format!("{name} are not drawn among more than {max} charges."));
        }
    }
    caveats
}

fn line_caveats(ctx: &DrawContext) -> Vec<&'static str> {
    let (scene, layers) = (&ctx.thinned_scene(), ctx.layers);
    let mut caveats = Vec::new();
    let extent = scene.extent();
    if !layers.lines || extent.is_empty() {
        return caveats;
    }
    let flat = scene.is_mirrored();
    if scene.model == Model::Slice {
        let [_, coloured] = layers.coloured_by();
        caveats.push(if coloured {
            "Slice of a 3D field: colour shows its strength, and line density does not."
        } else {
            "Slice of a 3D field: line density does not show strength."
        });
    }
    match scene.model {
        _ if ctx.view.is_orbit() => {}
        Model::Slice if !flat => caveats.push("Lines leave the plane, and are shown projected."),
        Model::ThreeD => {
            caveats.push("3D lines projected onto the plane: they only seem to cross.")
        }
        Model::Slice | Model::TwoD => {}
    }
    caveats
}

/// Draws notes in the bottom left corner.
pub fn draw(list: &mut DisplayList, ctx: &DrawContext, notes: &[String]) {
    let (size, canvas) = (ctx.style.text_size() * 0.82, ctx.view.size);
    let max_width = canvas.x - 2.0 * MARGIN;
    let model = ctx.text("", Vec2::ZERO, size, ctx.palette().muted).aligned(Align::Left);
    let lines = notes.iter().flat_map(|note| text::wrap(note, &model, max_width.max(120.0)));
    for (row, line) in lines.rev().enumerate() {
        let at = Vec2::new(MARGIN, canvas.y - size * (1.1 + 1.24 * row as f32));
        let note = Text { text: line, at, ..model.clone() };
        list.push(Layer::Notes, note.with_background(ctx.text_background()));
    }
}

/// Says why there is nothing to see, if there is no field.
pub fn draw_hint(list: &mut DisplayList, ctx: &DrawContext) {
    let scene = ctx.scene;
    if scene.background_field == DVec3::ZERO && has_no_sources(scene) {
        let (size, muted) = (ctx.style.text_size() * 1.25, ctx.palette().muted);
        let (hint, drop) = match scene.charges.len() {
            0 => ("There is no field yet. Add a charge to see its lines.", 0.0),
            _ => ("There is no field: these charges are zero, or cancel.", 0.15),
        };
        let at = ctx.view.size * Vec2::new(0.5, 0.5 + drop);
        let hint = ctx.text(hint, at, size, muted).with_background(ctx.text_background());
        list.push(Layer::Caption, hint);
    }
}

fn has_no_sources(scene: &Scene) -> bool {
    let cancels = |charge: &Charge| {
        let together =
            scene.charges.iter().filter(|other| scene.place(other.at - charge.at) == DVec3::ZERO);
        charge.q == 0.0
            || together.map(|other| other.q).sum::<f64>().abs() <= charge.q.abs() * 1e-12
    };
    let only_charges = Scene { charges: Default::default(), ..scene.clone() }.extent().is_empty();
    only_charges && has_glyphs(scene) && scene.charges.iter().all(cancels)
}

/// Draws a lecture step's caption at the foot of the picture, above the notes.
pub fn draw_caption(list: &mut DisplayList, ctx: &DrawContext, caption: &str, opacity: f32) {
    let (size, palette) = (ctx.style.text_size() * 1.25, ctx.palette());
    let model = ctx.text("", Vec2::ZERO, size, palette.foreground.mul_alpha(opacity));
    let paragraph = Paragraph::balanced(caption, &model, ctx.view.size.x * 0.9);
    if paragraph.lines.is_empty() {
        return;
    }
    let half = paragraph.size / 2.0 + Vec2::new(0.8, 0.45) * size;
    let middle = Vec2::new(ctx.view.centre().x, ctx.view.size.y - MARGIN - size * 1.6 - half.y);
    let [fill, border] = [palette.background, palette.grid].map(|colour| colour.mul_alpha(opacity));
    let panel = Path::rounded_rectangle(middle - half, middle + half, 7.0);
    list.push(Layer::Caption, Item::outlined(panel, fill, ctx.pen(border, 1.0)));
    list.extend(Layer::Caption, paragraph.moved(middle).lines);
}
