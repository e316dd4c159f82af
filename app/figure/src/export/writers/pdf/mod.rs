//! PDF: a page for each picture, with a layer that a viewer can switch for each of theirs.

mod file;
mod font;

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context, Result};
use document::import::embedded::PDF_ATTACHMENT;
use glam::Vec2;
use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::writers::Resources;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};

use self::file::{File, deflated};
use self::font::Subset;
use super::drawing::{Drawing, Inset};
use crate::canvas::text::Run;
use crate::canvas::{Bitmap, Colour, Group, Item, Path, Segment, Stroke, Text, arrowhead_corners};

/// The longest side of a page that Acrobat shows. A larger page is measured in larger units.
const MAX_PAGE_UNITS: f32 = 14_400.0;

pub fn write(out: impl Write, drawing: &Drawing) -> Result<()> {
    write_pages(out, std::slice::from_ref(drawing))
}

/// The first drawing gives the size, the title and the scene. Pages share fonts and layers.
pub fn write_pages(mut out: impl Write, drawings: &[Drawing]) -> Result<()> {
    let drawing = drawings.first().context("there are no pages")?;
    let [catalog, pages, shared, info] = [1, 2, 3, 4].map(Ref::new);
    let mut file = File { pdf: Pdf::new(), last: info };
    let points = (drawing.options.inches() * 72.0).as_vec2();
    let unit = (points.max_element() / MAX_PAGE_UNITS).ceil();
    let size = points / unit;
    let (mut painter, mut kids) = (Page::new(), Vec::new());
    for drawing in drawings {
        let (page, stream) = (file.reserve(), file.reserve());
        let content = deflated(&painter.content_of(drawing, size).finish())?;
        file.pdf.stream(stream, &content).filter(Filter::FlateDecode);
        let mut object = file.pdf.page(page);
        object.parent(pages).media_box(Rect::new(0.0, 0.0, size.x, size.y)).contents(stream);
        object.pair(Name(b"Resources"), shared);
        if unit > 1.0 {
            object.user_unit(unit);
        }
        kids.push(page);
    }
    let Page { fonts, images, opacities, layers, .. } = painter;
    let layers: Vec<Ref> = layers.iter().map(|name| write_layer(&mut file, name)).collect();
    let images: Vec<Ref> =
        images.iter().map(|image| write_image(&mut file, image)).collect::<Result<_>>()?;
    let fonts: Vec<Ref> =
        fonts.into_iter().map(|font| font.write(&mut file)).collect::<Result<_>>()?;
    let scene = drawing.scene.map(|scene| write_scene(&mut file, scene)).transpose()?;

    let mut pdf = file.pdf;
    let mut root = pdf.catalog(catalog);
    root.pages(pages);
    let mut properties = root.insert(Name(b"OCProperties")).dict();
    properties.insert(Name(b"OCGs")).array().items(layers.iter().copied());
    let mut defaults = properties.insert(Name(b"D")).dict();
    defaults.insert(Name(b"Order")).array().items(layers.iter().copied());
    defaults.finish();
    properties.finish();
    if let Some(scene) = scene {
        root.names().embedded_files().names().insert(Str(PDF_ATTACHMENT.as_bytes()), scene);
    }
    root.finish();
    pdf.document_info(info)
        .title(TextStr(drawing.title))
        .subject(TextStr(drawing.description))
        .creator(TextStr("Fluxline"));
    pdf.pages(pages).count(kids.len() as i32).kids(kids);

    let mut resources = pdf.indirect(shared).start::<Resources>();
    for (kind, prefix, objects) in
        [("Font", 'F', &fonts), ("Properties", 'L', &layers), ("XObject", 'I', &images)]
    {
        let mut named = resources.insert(Name(kind.as_bytes())).dict();
        for (index, &object) in objects.iter().enumerate() {
            named.pair(Name(format!("{prefix}{index}").as_bytes()), object);
        }
    }
    let mut states = resources.ext_g_states();
    for pair in opacities {
        let [fill, stroke] = pair.map(|alpha| f32::from(alpha) / 255.0);
        let mut state = states.insert(Name(opacity_name(pair).as_bytes())).dict();
        state.pair(Name(b"ca"), fill).pair(Name(b"CA"), stroke);
    }
    states.finish();
    resources.finish();
    Ok(out.write_all(&pdf.finish())?)
}

fn write_layer(file: &mut File, name: &str) -> Ref {
    let id = file.reserve();
    let mut layer = file.pdf.indirect(id).dict();
    layer.pair(Name(b"Type"), Name(b"OCG")).pair(Name(b"Name"), TextStr(name));
    id
}

fn write_image(file: &mut File, bitmap: &Bitmap) -> Result<Ref> {
    let mut plane = |samples: &[u8], space: Name, mask: Option<Ref>| -> Result<Ref> {
        let (id, samples) = (file.reserve(), deflated(samples)?);
        let mut image = file.pdf.image_xobject(id, &samples);
        image.width(bitmap.width as i32).height(bitmap.height as i32).bits_per_component(8);
        image.color_space_name(space).interpolate(true).filter(Filter::FlateDecode);
        if let Some(mask) = mask {
            image.s_mask(mask);
        }
        Ok(id)
    };
    let alphas: Vec<u8> = bitmap.pixels.iter().map(|colour| colour.0[3]).collect();
    let has_alpha = alphas.iter().any(|&alpha| alpha < 255);
    let mask = has_alpha.then(|| plane(&alphas, Name(b"DeviceGray"), None)).transpose()?;
    let colours: Vec<_> = bitmap.pixels.iter().map(|&Colour([r, g, b, _])| [r, g, b]).collect();
    plane(colours.as_flattened(), Name(b"DeviceRGB"), mask)
}

fn write_scene(file: &mut File, scene: &str) -> Result<Ref> {
    let (stream, entry, name) = (file.reserve(), file.reserve(), PDF_ATTACHMENT);
    file.pdf.embedded_file(stream, &deflated(scene.as_bytes())?).filter(Filter::FlateDecode);
    let mut spec = file.pdf.file_spec(entry);
    spec.path(Str(name.as_bytes())).unic_file(TextStr(name)).embedded_file(stream);
    Ok(entry)
}

fn opacity_name([fill, stroke]: [u8; 2]) -> String {
    format!("A{fill}_{stroke}")
}

/// A page's content, and the resources that all pages so far have named.
struct Page<'a> {
    content: Content,
    fonts: Vec<Subset>,
    images: Vec<&'a Bitmap>,
    layers: Vec<&'static str>,
    /// Each pair of fill and stroke opacities in use.
    opacities: BTreeSet<[u8; 2]>,
    /// What the graphics state holds now.
    opacity: [u8; 2],
    fill: Option<Colour>,
    stroke: Option<Stroke>,
}

impl<'a> Page<'a> {
    fn new() -> Self {
        let (fonts, images, layers, opacities, fill, stroke) = Default::default();
        let content = Content::new();
        Self { content, fonts, images, layers, opacities, opacity: [255; 2], fill, stroke }
    }

    fn content_of(&mut self, drawing: &Drawing<'a>, size: Vec2) -> Content {
        let canvas = drawing.options.canvas();
        let scale = size / canvas;
        self.content
            .transform([scale.x, 0.0, 0.0, -scale.y, 0.0, size.y])
            .set_line_join(LineJoinStyle::RoundJoin);
        if drawing.background != Colour::TRANSPARENT {
            self.path(&Path::rectangle(Vec2::ZERO, canvas), Some(drawing.background), None);
        }
        if let Some(Inset { corners: [min, max], around }) = &drawing.inset {
            self.group(around);
            self.outline(Path::rectangle(*min + 0.3, *max - 0.3)).clip_nonzero().end_path();
            self.content.transform([1.0, 0.0, 0.0, 1.0, min.x, min.y]);
        }
        drawing.groups.iter().for_each(|group| self.group(group));
        // Each page starts from the default graphics state.
        (self.opacity, self.fill, self.stroke) = ([255; 2], None, None);
        std::mem::replace(&mut self.content, Content::new())
    }

    fn group(&mut self, group: &Group<'a>) {
        let index = self.layers.iter().position(|name| *name == group.name).unwrap_or_else(|| {
            self.layers.push(group.name);
            self.layers.len() - 1
        });
        self.content
            .begin_marked_content_with_properties(Name(b"OC"))
            .properties_named(Name(format!("L{index}").as_bytes()));
        group.items.iter().for_each(|item| self.item(item));
        self.content.end_marked_content();
    }

    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Path { path, fill, stroke } => self.path(path, *fill, *stroke),
            &Item::Disc { centre, radius, fill, stroke } => {
                self.path(&Path::circle(centre, radius), fill, stroke)
            }
            &Item::Arrowhead { at, direction, length, colour } => {
                let path = Path::polygon(arrowhead_corners(at, direction, length));
                self.path(&path, Some(colour), None);
            }
            Item::Text(text) => self.text(text),
            Item::Image { bitmap, min, max } => {
                self.use_paint(None, None);
                let (name, size) = (format!("I{}", self.images.len()), max - min);
                self.content.save_state().transform([size.x, 0.0, 0.0, -size.y, min.x, max.y]);
                self.content.x_object(Name(name.as_bytes())).restore_state();
                self.images.push(bitmap);
            }
        }
    }

    fn use_paint(&mut self, fill: Option<Colour>, stroke: Option<Stroke>) {
        let components = |Colour([r, g, b, _]): Colour| {
            [r, g, b].map(|v| (f32::from(v) / 0.255).round() / 1000.0)
        };
        let opacity = [fill, stroke.map(|pen| pen.colour)]
            .map(|colour| colour.map_or(255, |colour| colour.0[3]));
        if std::mem::replace(&mut self.opacity, opacity) != opacity {
            self.content.set_parameters(Name(opacity_name(opacity).as_bytes()));
            self.opacities.insert(opacity);
        }
        if let Some(colour) = fill.filter(|&colour| self.fill.replace(colour) != Some(colour)) {
            let [r, g, b] = components(colour);
            self.content.set_fill_rgb(r, g, b);
        }
        if let Some(pen) = stroke.filter(|&pen| self.stroke.replace(pen) != Some(pen)) {
            let [r, g, b] = components(pen.colour);
            let cap =
                if pen.dash.is_some() { LineCapStyle::ButtCap } else { LineCapStyle::RoundCap };
            self.content.set_stroke_rgb(r, g, b).set_line_width(rounded(pen.width));
            self.content.set_line_cap(cap).set_dash_pattern(pen.dash.into_iter().flatten(), 0.0);
        }
    }

    fn path(&mut self, path: &Path, fill: Option<Colour>, stroke: Option<Stroke>) {
        if path.is_empty() {
            return;
        }
        self.use_paint(fill, stroke);
        let content = self.outline(path.clone());
        match (fill, stroke) {
            (Some(_), Some(_)) => content.fill_even_odd_and_stroke(),
            (Some(_), None) => content.fill_even_odd(),
            (None, Some(_)) => content.stroke(),
            (None, None) => content.end_path(),
        };
    }

    fn outline(&mut self, path: Path) -> &mut Content {
        let content = &mut self.content;
        for segment in path.mapped(|at| at.map(rounded)).0 {
            match segment {
                Segment::Move(to) => content.move_to(to.x, to.y),
                Segment::Line(to) => content.line_to(to.x, to.y),
                Segment::Cubic(a, b, to) => content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y),
                Segment::Close => content.close_path(),
            };
        }
        content
    }

    fn text(&mut self, text: &Text) {
        let (layout, place) = (text.layout(), text.canvas_from_layout());
        // One glyph may stand for different characters, or for none, so the words go in too. Readers
        // would reverse right-to-left words that were given in this way.
        let mut span = self.content.begin_marked_content_with_properties(Name(b"Span"));
        let mut properties = span.properties();
        if !layout.has_right_to_left {
            properties.actual_text(TextStr(&layout.characters));
        }
        properties.finish();
        span.finish();
        for (outline, colour) in &layout.rules {
            self.glyph_shape(outline.path().clone().mapped(place), text.colour_of(*colour));
        }
        for run in &layout.runs {
            if font::can_embed(run.font) {
                self.run(text, run, &layout.characters);
                continue;
            }
            for glyph in &run.glyphs {
                let path =
                    glyph.outline.path().clone().mapped(|at| place(glyph.at + at * run.size));
                self.glyph_shape(path, text.colour_of(run.colour));
            }
        }
        self.content.end_marked_content();
    }

    fn glyph_shape(&mut self, path: Path, colour: Colour) {
        if !path.is_empty() {
            self.use_paint(Some(colour), None);
            self.outline(path).fill_nonzero();
        }
    }

    fn run(&mut self, text: &Text, run: &Run, characters: &str) {
        self.use_paint(Some(text.colour_of(run.colour)), None);
        let index =
            self.fonts.iter().position(|subset| subset.font == run.font).unwrap_or_else(|| {
                self.fonts.push(Subset::new(run.font));
                self.fonts.len() - 1
            });
        let (place, along) = (text.canvas_from_layout(), Vec2::from_angle(text.angle));
        let name = format!("F{index}");
        self.content.begin_text().set_font(Name(name.as_bytes()), text.size * run.size);
        for level in run.glyphs.chunk_by(|a, b| a.at.y == b.at.y) {
            let (start, mut pen) = (place(level[0].at).map(rounded), level[0].at.x);
            self.content.set_text_matrix([along.x, along.y, along.y, -along.x, start.x, start.y]);
            let mut shown = self.content.show_positioned();
            let mut items = shown.items();
            for glyph in level {
                let kern = ((pen - glyph.at.x) / run.size * 1000.0).round();
                if kern != 0.0 {
                    items.adjust(kern);
                }
                items.show(Str(
                    &self.fonts[index].encode(glyph.id, &characters[glyph.bytes.clone()])
                ));
                pen += (run.font.advance(glyph.id) - kern / 1000.0) * run.size;
            }
        }
        self.content.end_text();
    }
}

fn rounded(value: f32) -> f32 {
    (value.clamp(-1e9, 1e9) * 100.0).round() / 100.0
}
