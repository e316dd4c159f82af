//! SVG: one named group for each layer, Bézier paths and real text.

mod image;
mod numbers;
mod padding;

use std::io::Write;

use anyhow::Result;
use document::import::embedded::{self, SVG_NAMESPACE};

use self::numbers::{PathData, Rounded};
use self::padding::padded;
use super::drawing::Drawing;
use crate::canvas::{Align, Colour, Item, Path, Stroke, Text, arrowhead_corners};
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
    for group in &drawing.groups {
        let name = group.name;
        writeln!(out, r#"<g id="{name}" inkscape:label="{name}" inkscape:groupmode="layer">"#)?;
        write_items(&mut out, &group.items)?;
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
fn write_items(out: &mut impl Write, items: &[&Item]) -> Result<()> {
    let styled: Vec<(String, &Item)> = items.iter().map(|&item| (attributes(item), item)).collect();
    for alike in styled.chunk_by(|a, b| a.0 == b.0) {
        if let [(style, item)] = alike {
            writeln!(out, "{}", element(item, style)?)?;
            continue;
        }
        writeln!(out, "<g{}>", alike[0].0)?;
        for (_, item) in alike {
            writeln!(out, "{}", element(item, "")?)?;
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
        Item::Text(text) => {
            let anchor = match text.align {
                Align::Left => "",
                Align::Centre => r#" text-anchor="middle""#,
                Align::Right => r#" text-anchor="end""#,
            };
            format!(r#"{} font-size="{}"{anchor}"#, paint("fill", text.colour), Rounded(text.size))
        }
        Item::Image { .. } => String::new(),
    }
}

fn element(item: &Item, style: &str) -> Result<String> {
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
        Item::Text(text) => text_element(text, style),
        Item::Image { bitmap, min, max } => image::elements(bitmap, *min, *max)?,
    })
}

fn text_element(text: &Text, style: &str) -> String {
    let [x, y] = text.on_baseline(0.0).to_array().map(Rounded);
    let turn = match text.angle {
        0.0 => String::new(),
        angle => format!(r#" transform="rotate({} {x} {y})""#, Rounded(angle.to_degrees())),
    };
    format!(r#"<text{style} x="{x}" y="{y}"{turn}>{}</text>"#, escaped(&text.text))
}

fn paint(name: &str, colour: Colour) -> String {
    let Colour([r, g, b, a]) = colour;
    let alpha = Rounded(colour.opacity());
    let opacity = if a == 255 { String::new() } else { format!(r#" {name}-opacity="{alpha}""#) };
    format!(r##" {name}="#{r:02x}{g:02x}{b:02x}"{opacity}"##)
}

fn pen(stroke: Stroke) -> String {
    let dash = stroke.dash.map_or_else(String::new, |[dash, gap]| {
        format!(r#" stroke-dasharray="{} {}" stroke-linecap="butt""#, Rounded(dash), Rounded(gap))
    });
    format!(r#"{} stroke-width="{}"{dash}"#, paint("stroke", stroke.colour), Rounded(stroke.width))
}

/// Text as XML content, less the characters that XML cannot hold at all.
fn escaped(text: &str) -> String {
    let is_forbidden =
        |character| matches!(character, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::partial_escape(text.replace(is_forbidden, "")).into_owned()
}
