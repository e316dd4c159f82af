//! The system's fonts. Listing them is slow, so it waits for a character that no built-in font has.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use fontique::{
    Collection, CollectionOptions, FallbackKey, GenericFamily, QueryFamily, QueryStatus, Script,
    SourceCache,
};
use unicode_script::UnicodeScript;

use super::font::Font;

struct SystemFonts {
    collection: Collection,
    sources: SourceCache,
    /// Every family's name, sorted so that the choice is the same on each run.
    families: Vec<String>,
    /// By the file's identity and the font's index in it.
    loaded: HashMap<(u64, u32), Option<&'static Font>>,
    found: HashMap<char, Option<&'static Font>>,
}

static FONTS: LazyLock<Mutex<SystemFonts>> = LazyLock::new(|| {
    let mut collection = Collection::new(CollectionOptions { shared: false, system_fonts: true });
    let mut families: Vec<_> = collection.family_names().map(str::to_owned).collect();
    families.sort();
    let (sources, loaded, found) = Default::default();
    Mutex::new(SystemFonts { collection, sources, families, loaded, found })
});

/// The font that the system prefers for a character's script, or else any that has the character.
pub fn font_for(character: char) -> Option<&'static Font> {
    let fonts = &mut *FONTS.lock().unwrap();
    if let Some(&known) = fonts.found.get(&character) {
        return known;
    }
    let script = Script::parse(character.script().short_name()).ok();
    let found = fonts.search(character, script).or_else(|| fonts.search(character, None));
    fonts.found.insert(character, found);
    found
}

impl SystemFonts {
    /// Looks among the usual fonts for a script. With none, it looks in every family.
    fn search(&mut self, character: char, script: Option<Script>) -> Option<&'static Font> {
        let mut query = self.collection.query(&mut self.sources);
        if let Some(script) = script {
            query.set_families([GenericFamily::SansSerif]);
            query.set_fallbacks(FallbackKey::new(script, None));
        } else {
            query.set_families(self.families.iter().map(|name| QueryFamily::Named(name)));
        }
        let mut found = None;
        query.matches_with(|font| {
            if font.charmap().and_then(|charmap| charmap.map(character)).is_some() {
                let loaded = self.loaded.entry((font.blob.id(), font.index)).or_insert_with(|| {
                    let data = Box::leak(Box::new(font.blob.clone())).data();
                    Some(&*Box::leak(Box::new(Font::new(data, font.index)?)))
                });
                found = loaded.filter(|font| font.glyph(character).is_some());
            }
            if found.is_some() { QueryStatus::Stop } else { QueryStatus::Continue }
        });
        found
    }
}
