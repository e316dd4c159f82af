//! The built-in font inside a PDF, subset to the characters in use.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Name, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::GlyphId;

use super::file::{File, deflated};
use crate::canvas::text::{FACE, advance, glyph};

/// Six capitals and a plus sign mark a subset.
const NAME: Name = Name(b"FLUXLN+Inter-Regular");
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

#[derive(Default)]
pub struct Font {
    glyphs: Option<GlyphRemapper>,
    characters: BTreeMap<u16, char>,
}

impl Font {
    /// The codes that show `text`.
    pub fn encode(&mut self, text: &str) -> Vec<u8> {
        let glyphs = self.glyphs.get_or_insert_with(GlyphRemapper::new);
        let codes = text.chars().flat_map(|character| {
            let code = glyphs.remap(glyph(character).0);
            self.characters.entry(code).or_insert(character);
            code.to_be_bytes()
        });
        codes.collect()
    }

    /// Writes the font, if any text used it.
    pub fn write(self, file: &mut File) -> Result<Option<Ref>> {
        let Some(glyphs) = self.glyphs else { return Ok(None) };
        let [font, glyph_set, descriptor, program, to_unicode] = [(); 5].map(|()| file.reserve());
        let pdf = &mut file.pdf;
        pdf.type0_font(font)
            .base_font(NAME)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyph_set)
            .to_unicode(to_unicode);
        let widths = glyphs.remapped_gids().map(|glyph| advance(GlyphId(glyph)) * 1000.0);
        (pdf.cid_font(glyph_set).subtype(CidFontType::Type0).base_font(NAME))
            .system_info(IDENTITY)
            .font_descriptor(descriptor)
            .widths()
            .consecutive(0, widths);

        let thousandths =
            |units: i16| (f32::from(units) * 1000.0 / f32::from(FACE.units_per_em())).round();
        let bounds = FACE.global_bounding_box();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(thousandths);
        (pdf.font_descriptor(descriptor).name(NAME).flags(FontFlags::SYMBOLIC))
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(thousandths(FACE.ascender()))
            .descent(thousandths(FACE.descender()))
            .cap_height(thousandths(FACE.capital_height().unwrap_or(FACE.ascender())))
            .stem_v(88.0)
            .font_file3(program);

        let subset = subsetter::subset(assets::FONT, 0, &glyphs)
            .map_err(|error| anyhow!("cannot subset the font: {error}"))?;
        let outlines =
            ttf_parser::RawFace::parse(&subset, 0)?.table(ttf_parser::Tag::from_bytes(b"CFF "));
        let outlines = deflated(outlines.ok_or_else(|| anyhow!("the font has no outlines"))?)?;
        pdf.stream(program, &outlines)
            .filter(Filter::FlateDecode)
            .pair(Name(b"Subtype"), Name(b"CIDFontType0C"));

        let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.characters.into_iter().for_each(|(code, character)| map.pair(code, character));
        pdf.stream(to_unicode, &deflated(&map.finish())?).filter(Filter::FlateDecode);
        Ok(Some(font))
    }
}
