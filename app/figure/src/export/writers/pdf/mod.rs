//! PDF: one page, with a layer that a viewer can switch for each of the picture's.

mod file;
mod font;

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use document::import::embedded::PDF_ATTACHMENT;
use glam::Vec2;
use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};

use self::file::{File, deflated};
use self::font::Font;
use super::drawing::Drawing;
use crate::canvas::{Bitmap, Colour, Item, Path, Segment, Stroke, Text, arrowhead_corners};

const FONT: Name = Name(b"F");
/// The longest side of a page that Acrobat shows. A larger page is measured in larger units.
const MAX_PAGE_UNITS: f32 = 14_400.0;

pub fn write(mut out: impl Write, drawing: &Drawing) -> Result<()> {
    let [catalog, pages, page, stream, info] = [1, 2, 3, 4, 5].map(Ref::new);
    let mut file = File { pdf: Pdf::new(), last: info };
    let points = (drawing.options.inches() * 72.0).as_vec2();
    let unit = (points.max_element() / MAX_PAGE_UNITS).ceil();
    let size = points / unit;
    let Page { content, font, images, opacities, .. } = Page::of(drawing, size);
    file.pdf.stream(stream, &deflated(&content.finish())?).filter(Filter::FlateDecode);
    let layers: Vec<Ref> =
        drawing.groups.iter().map(|group| write_layer(&mut file, group.name)).collect();
    let images: Vec<Ref> =
        images.iter().map(|image| write_image(&mut file, image)).collect::<Result<_>>()?;
    let font = font.write(&mut file)?;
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
    pdf.pages(pages).kids([page]).count(1);

    let mut page_object = pdf.page(page);
    page_object.parent(pages).media_box(Rect::new(0.0, 0.0, size.x, size.y)).contents(stream);
    if unit > 1.0 {
        page_object.user_unit(unit);
    }
    let mut resources = page_object.resources();
    resources.fonts().pairs(font.map(|font| (FONT, font)));
    for (kind, prefix, objects) in
        [(Name(b"Properties"), 'L', &layers), (Name(b"XObject"), 'I', &images)]
    {
        let mut named = resources.insert(kind).dict();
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
    page_object.finish();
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

/// A page's content, and the resources that it names.
struct Page<'a> {
    content: Content,
    font: Font,
    images: Vec<&'a Bitmap>,
    /// Each pair of fill and stroke opacities in use.
    opacities: BTreeSet<[u8; 2]>,
    /// What the graphics state holds now.
    opacity: [u8; 2],
    fill: Option<Colour>,
    stroke: Option<Stroke>,
}

impl<'a> Page<'a> {
    fn of(drawing: &Drawing<'a>, size: Vec2) -> Self {
        let mut page = Self {
            content: Content::new(),
            font: Font::default(),
            images: Vec::new(),
            opacities: BTreeSet::new(),
            opacity: [255; 2],
            fill: None,
            stroke: None,
        };
        let canvas = drawing.options.canvas();
        let scale = size / canvas;
        page.content
            .transform([scale.x, 0.0, 0.0, -scale.y, 0.0, size.y])
            .set_line_join(LineJoinStyle::RoundJoin);
        if drawing.background != Colour::TRANSPARENT {
            page.path(&Path::rectangle(Vec2::ZERO, canvas), Some(drawing.background), None);
        }
        for (index, group) in drawing.groups.iter().enumerate() {
            let name = format!("L{index}");
            page.content
                .begin_marked_content_with_properties(Name(b"OC"))
                .properties_named(Name(name.as_bytes()));
            group.items.iter().for_each(|item| page.item(item));
            page.content.end_marked_content();
        }
        page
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
        let content = &mut self.content;
        for segment in path.clone().mapped(|at| at.map(rounded)).0 {
            match segment {
                Segment::Move(to) => content.move_to(to.x, to.y),
                Segment::Line(to) => content.line_to(to.x, to.y),
                Segment::Cubic(a, b, to) => content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y),
                Segment::Close => content.close_path(),
            };
        }
        match (fill, stroke) {
            (Some(_), Some(_)) => content.fill_even_odd_and_stroke(),
            (Some(_), None) => content.fill_even_odd(),
            (None, Some(_)) => content.stroke(),
            (None, None) => content.end_path(),
        };
    }

    fn text(&mut self, text: &Text) {
        self.use_paint(Some(text.colour), None);
        let (start, along) = (text.start().map(rounded), Vec2::from_angle(text.angle));
        let (codes, content) = (self.font.encode(&text.text), &mut self.content);
        // The text itself goes in too, so that characters that the font lacks can still be copied.
        content
            .begin_marked_content_with_properties(Name(b"Span"))
            .properties()
            .actual_text(TextStr(&text.text));
        content.begin_text().set_font(FONT, text.size);
        content.set_text_matrix([along.x, along.y, along.y, -along.x, start.x, start.y]);
        content.show(Str(&codes)).end_text().end_marked_content();
    }
}

fn rounded(value: f32) -> f32 {
    (value.clamp(-1e9, 1e9) * 100.0).round() / 100.0
}
