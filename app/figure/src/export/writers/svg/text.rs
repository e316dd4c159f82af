//! Text as the outlines of its glyphs, under the same words in transparent type.
//!
//! librsvg and Inkscape ignore a font that is embedded in an SVG. Outlines look the same in every
//! viewer, and the words over them can be selected and searched.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::Result;

use super::attributes::{escaped, paint};
use super::numbers::{PathData, Rounded};
use crate::canvas::text::Outline;
use crate::canvas::{Align, Text};

/// Glyphs are defined with this many units to the em, to two decimals.
const EM: f32 = 10.0;

/// Numbers the glyphs of one file, so that each is written once.
#[derive(Default)]
pub struct Glyphs(HashMap<Outline, usize>);

impl Glyphs {
    pub fn element(&mut self, text: &Text, style: &str) -> Result<String> {
        let (layout, mut definitions, mut uses) = (text.layout(), String::new(), String::new());
        for (outline, origin, scale, colour) in layout.shapes() {
            let next = self.0.len();
            let number = *self.0.entry(outline.clone()).or_insert(next);
            if number == next {
                let path = outline.path().clone().mapped(|at| at * EM);
                write!(definitions, r#"<path id="g{number}" d="{}"/>"#, PathData(&path))?;
            }
            let fill = colour.map_or_else(String::new, |_| paint("fill", text.colour_of(colour)));
            let [x, y] = (origin * EM).to_array().map(Rounded);
            let place = match (scale * 1000.0).round() / 1000.0 {
                1.0 if y.0 == 0.0 => format!(r#"x="{x}""#),
                scale => format!(r#"transform="matrix({scale} 0 0 {scale} {x} {y})""#),
            };
            write!(uses, r##"<use xlink:href="#g{number}" {place}{fill}/>"##)?;
        }
        if !definitions.is_empty() {
            definitions = format!("<defs>{definitions}</defs>");
        }
        let [x, y] = text.on_baseline(0.0).to_array().map(Rounded);
        let turn = match text.angle {
            0.0 => String::new(),
            angle => format!(r#" transform="rotate({} {x} {y})""#, Rounded(angle.to_degrees())),
        };
        let anchor = match text.align {
            Align::Left => "",
            Align::Centre => r#" text-anchor="middle""#,
            Align::Right => r#" text-anchor="end""#,
        };
        let (left, scale) = (Rounded(x.0 - text.width() * text.align.fraction()), text.size / EM);
        let (size, width, words) =
            (Rounded(text.size), Rounded(text.width()), escaped(&layout.characters));
        let scale = (scale * 1e4).round() / 1e4;
        Ok(format!(
            r#"<g{style}{turn}>{definitions}<g fill-rule="nonzero" transform="matrix({scale} 0 0 {scale} {left} {y})">{uses}</g>
<text x="{x}" y="{y}" font-size="{size}"{anchor} textLength="{width}" fill-opacity="0">{words}</text></g>"#
        ))
    }
}
