//! The fonts inside a PDF, each subset to the glyphs in use.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Rect, Ref, Str};
use skrifa::raw::TableProvider;
use skrifa::{FontRef, Tag};
use subsetter::GlyphRemapper;

use super::file::{File, deflated};
use crate::canvas::text::Font;

const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
const CFF: Tag = Tag::new(b"CFF ");

/// PDF has no place for variable CFF outlines, and a font's licence may forbid embedding.
pub fn can_embed(font: &Font) -> bool {
    let is_restricted = font.tables.os2().is_ok_and(|os2| os2.fs_type() & 0xf == 2);
    !is_restricted && (font.tables.glyf().is_ok() || font.tables.table_data(CFF).is_some())
}

pub struct Subset {
    pub font: &'static Font,
    glyphs: GlyphRemapper,
    characters: BTreeMap<u16, String>,
}

impl Subset {
    pub fn new(font: &'static Font) -> Self {
        Self { font, glyphs: GlyphRemapper::new(), characters: BTreeMap::new() }
    }

    /// The code that shows a glyph, which stands for these characters.
    pub fn encode(&mut self, glyph: u16, characters: &str) -> [u8; 2] {
        let code = self.glyphs.remap(glyph);
        if !characters.is_empty() {
            self.characters.entry(code).or_insert_with(|| characters.to_owned());
        }
        code.to_be_bytes()
    }

    pub fn write(self, file: &mut File) -> Result<Ref> {
        let Self { font, glyphs, characters } = self;
        let [root, glyph_set, descriptor, program, to_unicode] = [(); 5].map(|()| file.reserve());
        let subset = subsetter::subset(font.data, font.index, &glyphs)
            .map_err(|error| anyhow!("cannot subset the font {}: {error}", font.name))?;
        let cff = FontRef::new(&subset).context("cannot read a font's subset")?.table_data(CFF);
        let (name, pdf) = (format!("{}+{}", tag(&subset), font.name), &mut file.pdf);
        let name = Name(name.as_bytes());
        pdf.type0_font(root)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyph_set)
            .to_unicode(to_unicode);

        let mut cid_font = pdf.cid_font(glyph_set);
        cid_font.base_font(name).system_info(IDENTITY).font_descriptor(descriptor);
        match cff {
            Some(_) => cid_font.subtype(CidFontType::Type0),
            None => {
                cid_font.subtype(CidFontType::Type2).cid_to_gid_map_predefined(Name(b"Identity"))
            }
        };
        let widths = glyphs.remapped_gids().map(|glyph| font.advance(glyph) * 1000.0);
        cid_font.widths().consecutive(0, widths);
        cid_font.finish();

        let (thousandths, metrics) = (|units| (font.ems(units) * 1000.0).round(), &font.metrics);
        let bounds = metrics.bounds.unwrap_or_default();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(thousandths);
        let mut description = pdf.font_descriptor(descriptor);
        (description.name(name).flags(FontFlags::SYMBOLIC))
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(metrics.italic_angle)
            .ascent(thousandths(metrics.ascent))
            .descent(thousandths(metrics.descent))
            .cap_height(thousandths(metrics.cap_height.unwrap_or(metrics.ascent)))
            .stem_v(88.0);
        if let Some(cff) = cff {
            description.font_file3(program);
            description.finish();
            pdf.stream(program, &deflated(cff.as_bytes())?)
                .filter(Filter::FlateDecode)
                .pair(Name(b"Subtype"), Name(b"CIDFontType0C"));
        } else {
            description.font_file2(program);
            description.finish();
            pdf.stream(program, &deflated(&subset)?)
                .filter(Filter::FlateDecode)
                .pair(Name(b"Length1"), subset.len() as i32);
        }

        let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        characters.iter().for_each(|(&code, text)| map.pair_with_multiple(code, text.chars()));
        pdf.stream(to_unicode, &deflated(&map.finish())?).filter(Filter::FlateDecode);
        Ok(root)
    }
}

/// Six capitals that tell subsets of one font apart, when several figures go into one paper.
fn tag(subset: &[u8]) -> String {
    let sum = simd_adler32::adler32(&subset);
    (0..6).map(|k| char::from(b'A' + (sum / 26u32.pow(k) % 26) as u8)).collect()
}
