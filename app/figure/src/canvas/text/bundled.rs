//! The fonts that are built in. Each is parsed when it is first needed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use document::view::Typeface;
use ratex_font::FontId;

use super::font::Font;

static SANS: LazyLock<Font> = LazyLock::new(|| parsed(assets::FONT));
static SERIF: LazyLock<Font> = LazyLock::new(|| parsed(assets::FONT_SERIF));

fn parsed(data: &'static [u8]) -> Font {
    Font::new(data, 0).expect("the built-in fonts are sound")
}

pub fn text(typeface: Typeface) -> &'static Font {
    match typeface {
        Typeface::Sans => &SANS,
        Typeface::Serif => &SERIF,
    }
}

/// One of KaTeX's fonts. RaTeX also has names for fonts that it leaves to its caller.
pub fn maths(id: FontId) -> Option<&'static Font> {
    static FONTS: LazyLock<Mutex<HashMap<FontId, Option<&Font>>>> = LazyLock::new(Mutex::default);
    let load = || match ratex_katex_fonts::ttf_bytes(&format!("KaTeX_{id}.ttf"))? {
        Cow::Borrowed(data) => Some(&*Box::leak(Box::new(parsed(data)))),
        Cow::Owned(data) => Some(&*Box::leak(Box::new(parsed(data.leak())))),
    };
    *FONTS.lock().unwrap().entry(id).or_insert_with(load)
}

/// The fonts that plain text is taken from, best first.
pub fn in_order(typeface: Typeface) -> impl Iterator<Item = &'static Font> {
    let signs = [FontId::MainRegular, FontId::Size1Regular, FontId::AmsRegular, FontId::MathItalic];
    let others = [Typeface::Sans, Typeface::Serif].into_iter().filter(move |&it| it != typeface);
    [text(typeface)].into_iter().chain(signs.into_iter().filter_map(maths)).chain(others.map(text))
}
