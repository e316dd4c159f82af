//! Paints, pens and words as XML.

use super::numbers::Rounded;
use crate::canvas::{Colour, Stroke};

pub fn paint(name: &str, colour: Colour) -> String {
    let Colour([r, g, b, a]) = colour;
    let alpha = Rounded(colour.opacity());
    let opacity = if a == 255 { String::new() } else { format!(r#" {name}-opacity="{alpha}""#) };
    format!(r##" {name}="#{r:02x}{g:02x}{b:02x}"{opacity}"##)
}

pub fn pen(stroke: Stroke) -> String {
    let dash = stroke.dash.map_or_else(String::new, |[dash, gap]| {
        format!(r#" stroke-dasharray="{} {}" stroke-linecap="butt""#, Rounded(dash), Rounded(gap))
    });
    format!(r#"{} stroke-width="{}"{dash}"#, paint("stroke", stroke.colour), Rounded(stroke.width))
}

/// Text as XML content, less the characters that XML cannot hold at all.
pub fn escaped(text: &str) -> String {
    let is_forbidden =
        |character| matches!(character, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::partial_escape(text.replace(is_forbidden, "")).into_owned()
}
