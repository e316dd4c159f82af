//! Plain text to glyphs: a font for each character, and then kerning, marks and joining.

use std::ops::Range;

use document::view::Typeface;
use glam::Vec2;
use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use ratex_font::font_and_metric_for_mathematical_alphanumeric;
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use super::font::Font;
use super::layout::Layout;
use super::{bundled, system};
use crate::canvas::colour::Colour;

/// The font that shows a character: a built-in one if possible, and otherwise one of the system's.
pub fn font_for(character: char, typeface: Typeface) -> Option<&'static Font> {
    let built_in = bundled::in_order(typeface).find(|font| font.glyph(character).is_some());
    built_in.or_else(|| system::font_for(character))
}

/// The font for a character, and the code that it has there. KaTeX's fonts keep letters such as 𝐄
/// at the codes of plain ones.
pub(super) fn resolve(character: char, typeface: Typeface) -> (&'static Font, char) {
    let styled = font_and_metric_for_mathematical_alphanumeric(character.into())
        .and_then(|(id, code)| bundled::maths(id).zip(char::from_u32(code)))
        .filter(|(font, code)| font.glyph(*code).is_some());
    styled.unwrap_or_else(|| {
        (font_for(character, typeface).unwrap_or(bundled::text(typeface)), character)
    })
}

/// Joiners, direction marks and variation selectors, which the shaper needs no glyph for.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{e0000}'..='\u{e0fff}')
}

/// Characters of one font and one script, each with its place in the line.
struct Item {
    font: &'static Font,
    script: Option<Script>,
    codes: Vec<(char, usize)>,
    end: usize,
}

fn itemise(line: &str, bytes: Range<usize>, typeface: Typeface) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    for (offset, cluster) in line[bytes.clone()].grapheme_indices(true) {
        // A mark is placed well only if it comes from the same font as its letter.
        let visible = || cluster.chars().filter(|&character| !is_invisible(character));
        let shared = visible().nth(1).and_then(|_| {
            let mut fonts = visible().map(|character| resolve(character, typeface).0);
            fonts.find(|font| visible().all(|character| font.glyph(character).is_some()))
        });
        for (index, character) in cluster.char_indices() {
            let (font, code) = match (shared, items.last()) {
                (Some(font), _) => (font, character),
                (None, last) if is_invisible(character) => {
                    (last.map_or(bundled::text(typeface), |item| item.font), character)
                }
                (None, _) => resolve(character, typeface),
            };
            let script = Some(character.script())
                .filter(|script| !matches!(script, Script::Common | Script::Inherited));
            let at = bytes.start + offset + index;
            let end = at + character.len_utf8();
            match items.last_mut() {
                Some(item)
                    if item.font == font && item.script.zip(script).is_none_or(|(a, b)| a == b) =>
                {
                    item.codes.push((code, at));
                    (item.script, item.end) = (item.script.or(script), end);
                }
                _ => items.push(Item { font, script, codes: vec![(code, at)], end }),
            }
        }
    }
    items
}

/// Appends some bytes of the layout's characters, which all run in one direction.
pub(super) fn shape(
    layout: &mut Layout,
    bytes: Range<usize>,
    is_right_to_left: bool,
    typeface: Typeface,
    colour: Option<Colour>,
) {
    let mut items = itemise(&layout.characters, bytes, typeface);
    let direction = if is_right_to_left {
        items.reverse();
        Direction::RightToLeft
    } else {
        Direction::LeftToRight
    };
    for Item { font, codes, end, .. } in items {
        let mut buffer = Buffer::new();
        codes.iter().for_each(|&(code, at)| buffer.push(code.into(), at as u32));
        buffer.set_content_type(Some(harfrust::ContentType::Unicode));
        buffer.set_direction(direction);
        buffer.guess_segment_properties();
        if harfrust::shape(&ShaperFont::new(&font.shaper), &mut buffer, ShapeOptions::new())
            .is_err()
        {
            layout.missing = layout.missing.or(Some(codes[0].0));
            continue;
        }
        let mut starts: Vec<_> =
            buffer.glyph_infos().iter().map(|it| it.cluster as usize).collect();
        starts.sort_unstable();
        let mut previous = None;
        for (info, position) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            let start = info.cluster as usize;
            let next = starts.get(starts.partition_point(|&other| other <= start));
            let is_first = previous.replace(start) != Some(start);
            let bytes = start..if is_first { next.copied().unwrap_or(end) } else { start };
            let offset = Vec2::new(position.x_offset as f32, -position.y_offset as f32);
            let at = Vec2::X * layout.width + offset * font.ems(1.0);
            layout.push((font, 1.0, colour), info.glyph_id as u16, at, bytes);
            layout.width += font.ems(position.x_advance as f32);
        }
    }
}
