//! SVG: one named group for each layer, Bézier paths and text that can be selected.

mod attributes;
mod image;
mod numbers;
mod padding;
mod text;

use std::io::Write;

use anyhow::Result;
use document::import::embedded::{self, SVG_NAMESPACE};

use self::attributes::{escaped, paint, pen};
use self::numbers::{PathData, Rounded};
use self::padding::padded;
use self::text::Glyphs;
use super::drawing::Drawing;
use crate::canvas::{Colour, Item, Path, arrowhead_corners};
use crate::export::options::Unit;

pub fn write(mut out: impl Write, drawing: &Drawing) -> Result<()> {
    let (size, canvas) = (drawing.options.size, drawing.options.canvas());
    let unit = if size.unit == Unit::Pixel { "" } else { size.unit.symbol() };
    let (width, height) = (Rounded(canvas.x), Rounded(canvas.y));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        concat!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" "#,
            r#"xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" "#,
            r#"width="{}{unit}" height="{}{unit}" viewBox="0 0 {} {}" fill="none" fill-rule="evenodd" "#,
            r#"stroke-linecap="round" stroke-linejoin="round" font-family="Inter, Helvetica, Arial, sans-serif">"#
        ),
        size.width,
        size.height,
        width,
        height,
        unit = unit
    )?;
    for (tag, text) in [("title", drawing.title), ("desc", drawing.description)] {
        if !text.is_empty() {
            writeln!(out, "<{tag}>{}</{tag}>", escaped(text))?;
        }
    }
    if let Some(scene) = drawing.scene {
        write_scene(&mut out, scene)?;
    }
    if drawing.background != Colour::TRANSPARENT {
        let fill = paint("fill", drawing.background);
        writeln!(out, r#"<rect id="paper" width="{width}" height="{height}"{fill}/>"#)?;
    }
    let mut glyphs = Glyphs::default();
    for group in &drawing.groups {
        let name = group.name;
        writeln!(out, r#"<g id="{name}" inkscape:label="{name}" inkscape:groupmode="layer">"#)?;
        write_items(&mut out, &group.items, &mut glyphs)?;
        writeln!(out, "</g>")?;
    }
    Ok(writeln!(out, "</svg>")?)
}

fn write_scene(out: &mut impl Write, scene: &str) -> Result<()> {
    write!(out, r#"<metadata><scene xmlns="{SVG_NAMESPACE}">"#)?;
    match &embedded::parts(scene)[..] {
        [whole] => write!(out, "{}", escaped(whole)),
        parts => parts.iter().try_for_each(|part| write!(out, "<part>{}</part>", escaped(part))),
    }?;
    Ok(writeln!(out, "</scene></metadata>")?)
}

/// Neighbours that are painted alike share a group, which holds their attributes once.
fn write_items(out: &mut impl Write, items: &[&Item], glyphs: &mut Glyphs) -> Result<()> {
    let styled: Vec<(String, &Item)> = items.iter().map(|&item| (attributes(item), item)).collect();
    for alike in styled.chunk_by(|a, b| a.0 == b.0) {
        if let [(style, item)] = alike {
            writeln!(out, "{}", element(item, style, glyphs)?)?;
            continue;
        }
        writeln!(out, "<g{}>", alike[0].0)?;
        for (_, item) in alike {
            writeln!(out, "{}", element(item, "", glyphs)?)?;
        }
        writeln!(out, "</g>")?;
    }
    Ok(())
}

fn attributes(item: &Item) -> String {
    match item {
        Item::Path { fill, stroke, .. } | Item::Disc { fill, stroke, .. } => {
            let fill = fill.map(|colour| paint("fill", colour));
            fill.into_iter().chain(stroke.map(pen)).collect()
        }
        Item::Arrowhead { colour, .. } => paint("fill", *colour),
        Item::Text(text) => paint("fill", text.colour),
        Item::Image { .. } => String::new(),
    }
}

fn element(item: &Item, style: &str, glyphs: &mut Glyphs) -> Result<String> {
    let path = |path: &Path| padded(format!(r#"<path{style} d="{}"/>"#, PathData(path)));
    Ok(match item {
        Item::Path { path: outline, .. } => path(outline),
        &Item::Arrowhead { at, direction, length, .. } => {
            path(&Path::polygon(arrowhead_corners(at, direction, length)))
        }
        Item::Disc { centre, radius, .. } => {
            let [x, y, radius] = [centre.x, centre.y, *radius].map(Rounded);
            format!(r#"<circle{style} cx="{x}" cy="{y}" r="{radius}"/>"#)
        }
        Item::Text(text) => glyphs.element(text, style)?,
        Item::Image { bitmap, min, max } => image::elements(bitmap, *min, *max)?,
    })
}
