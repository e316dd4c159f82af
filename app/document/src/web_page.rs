//! A scene inside the web page that runs it, or inside a link to such a page.
//!
//! `app/web` builds the empty page. Its scene is a JSON string in an element that no browser runs,
//! with every `<` escaped, so nothing in a scene can end the element or open another.

use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use compute::platform::{BROWSER_CHARGES, BROWSER_LINES};
use compute::run::Seeds;
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use crate::document::Document;
use crate::output;

/// The name of the empty page.
const FILE_NAME: &str = "fluxline.html";
/// The environment variable that gives the empty page's path.
const PATH_VARIABLE: &str = "FLUXLINE_WEB_PAGE";
/// Where the empty page is looked for, from the program's folder: beside it, in a Unix prefix, in a
/// macOS bundle, and in Cargo's target folder.
const FOLDERS: [&str; 4] = [".", "../share/fluxline", "../Resources", "../web"];

/// The largest scene file that a page or a link holds.
const MAX_BYTES: usize = 32 << 20;

const SCENE: [&str; 2] = [r#"<script id="scene" type="application/json">"#, "</script>"];
const TITLE: [&str; 2] = ["<title>", "</title>"];
const VERSION: [&str; 2] = [r#"<meta name="generator" content="Fluxline "#, "\""];

/// The path of the empty page that came with this program.
pub fn find_empty() -> Result<PathBuf> {
    if let Some(path) = env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()) {
        let path = PathBuf::from(path);
        ensure!(path.is_file(), "{PATH_VARIABLE} names {}, which is not a file", path.display());
        return Ok(path);
    }
    let program = env::current_exe().and_then(fs::canonicalize).unwrap_or_default();
    let paths = FOLDERS.map(|folder| output::folder_of(&program).join(folder).join(FILE_NAME));
    paths.into_iter().find(|path| path.is_file()).with_context(|| {
        format!(
            "this build lacks the empty web page, {FILE_NAME}. To make one in the source folder, run \
             `rustup target add wasm32-unknown-unknown` and then \
             `cargo run --manifest-path app/web/Cargo.toml`. Or take it from a release, and put it \
             beside the program or give its path in {PATH_VARIABLE}"
        )
    })
}

/// The text of the empty page that came with this program.
pub fn read_empty() -> Result<String> {
    let path = find_empty()?;
    let read = || {
        let page = fs::read_to_string(&path)?;
        let (found, own) = (&page[between(&page, VERSION)?], env!("CARGO_PKG_VERSION"));
        ensure!(found == own, "it is of Fluxline {found}, and this is {own}");
        Ok(page)
    };
    read().with_context(|| format!("cannot use the empty web page {}", path.display()))
}

/// Refuses a scene that a browser would.
pub fn check_size(document: &Document) -> Result<()> {
    for document in [document].into_iter().chain(document.steps.iter().map(|it| &it.document)) {
        let charges = document.scene.charges.len();
        ensure!(
            charges <= BROWSER_CHARGES,
            "a web page takes up to {BROWSER_CHARGES} charges, and this scene has {charges}"
        );
        let lines = match &document.request().seeds {
            Seeds::Automatic(seeding) => seeding.lines_asked_for(&document.scene) as usize,
            Seeds::Given { points, .. } => points.len(),
            Seeds::BothWays(points) => 2 * points.len(),
            _ => 0,
        };
        ensure!(
            lines <= BROWSER_LINES,
            "a web page takes up to {BROWSER_LINES} lines, and this scene has {lines}"
        );
    }
    Ok(())
}

/// Writes `page`, with `document` in the place of any scene that it has.
pub fn save(path: &Path, page: &str, document: &Document) -> Result<()> {
    let page = filled(page, document)?;
    output::write(path, |out| Ok(out.write_all(page.as_bytes())?))
}

fn filled(page: &str, document: &Document) -> Result<String> {
    check_size(document)?;
    let text = document.to_toml();
    ensure!(
        text.len() <= MAX_BYTES,
        "a web page takes a scene of up to {} MiB, and this one has {} MiB",
        MAX_BYTES >> 20,
        text.len().div_ceil(1 << 20)
    );
    Document::from_toml(&text).context("the scene cannot be exported until this is put right")?;
    let title = if document.title.is_empty() { "Fluxline" } else { &document.title };
    let mut page = page.to_owned();
    let json = serde_json::to_string(&text)?.replace('<', r"\u003c");
    page.replace_range(between(&page, SCENE)?, &json);
    page.replace_range(between(&page, TITLE)?, &quick_xml::escape::partial_escape(title));
    Ok(page)
}

/// The scene file inside a page.
pub fn scene(page: &str) -> Result<String> {
    let scene: Option<String> =
        serde_json::from_str(&page[between(page, SCENE)?]).context("the scene in it is damaged")?;
    scene.context("it is the empty page, and holds no scene")
}

fn between(page: &str, [before, after]: [&str; 2]) -> Result<Range<usize>> {
    let start = page.find(before).context("it is not a page that Fluxline made")? + before.len();
    Ok(start..start + page[start..].find(after).context("it is cut short")?)
}

/// A scene file compressed into letters that a link can hold.
pub fn pack(scene: &str) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    let bytes = encoder.write_all(scene.as_bytes()).and_then(|()| encoder.finish());
    URL_SAFE_NO_PAD.encode(bytes.expect("a vector takes any write"))
}

/// Undoes [`pack`].
pub fn unpack(packed: &str) -> Result<String> {
    const DAMAGED: &str = "it is damaged or cut short";
    let (bytes, mut scene) = (URL_SAFE_NO_PAD.decode(packed).ok().context(DAMAGED)?, String::new());
    let mut decoder = ZlibDecoder::new(&bytes[..]).take(MAX_BYTES as u64 + 1);
    decoder.read_to_string(&mut scene).ok().context(DAMAGED)?;
    ensure!(scene.len() <= MAX_BYTES, "its scene is larger than {} MiB", MAX_BYTES >> 20);
    Ok(scene)
}

/// The part of a link after its `#` that opens `document`.
pub fn fragment(document: &Document) -> String {
    format!("scene={}", pack(&document.to_toml()))
}

/// The scene file that a link's fragment holds or names, unless it is some other fragment.
pub fn linked_scene(fragment: &str) -> Option<Result<String>> {
    match fragment.split_once('=')? {
        ("scene", packed) => Some(unpack(packed)),
        ("preset", name) => {
            let preset = assets::preset(name).map(|preset| preset.toml.to_owned());
            Some(preset.with_context(|| format!("there is no preset named {name}")))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use compute::scene::{Charge, Model, Scene};
    use glam::DVec3;

    use super::*;

    const EMPTY: &str = include_str!("../../web/page/page.html");

    fn lesson() -> Document {
        Document::from_toml(assets::preset("lesson-gauss").unwrap().toml).unwrap()
    }

    #[test]
    fn markup_in_a_scene_adds_no_tag_to_the_page_and_comes_back_whole() {
        let text = "</script></title><!-- <script>alert(1)</script> & \u{2028}";
        let mut document = Document { title: text.into(), ..lesson() };
        document.steps[0].caption = format!("{text}{}", SCENE[0]);
        let page = filled(EMPTY, &document).unwrap();
        assert_eq!(page.matches('<').count(), EMPTY.matches('<').count());
        assert_eq!(scene(&page).unwrap(), document.to_toml());
        assert_eq!(filled(&page, &lesson()).unwrap(), filled(EMPTY, &lesson()).unwrap());
    }

    #[test]
    fn a_page_with_no_scene_says_why() {
        let why = |page: &str| scene(page).unwrap_err().to_string();
        assert!(why(EMPTY).contains("empty page"));
        assert!(why("<html></html>").contains("not a page that Fluxline made"));
        assert!(why(SCENE[0]).contains("cut short"));
    }

    #[test]
    fn a_scene_that_no_browser_would_open_is_refused() {
        let charges = (0..=BROWSER_CHARGES).map(|k| Charge { at: DVec3::X * k as f64, q: 1.0 });
        let crowded = Document::new(Scene::new(Model::ThreeD, charges.collect()));
        assert!(filled(EMPTY, &crowded).unwrap_err().to_string().contains("charges"));
        let mut dense = lesson();
        dense.steps[0].document.seeding = compute::seed::Seeding::with_total(BROWSER_LINES + 1);
        assert!(filled(EMPTY, &dense).unwrap_err().to_string().contains("lines"));
    }

    #[test]
    fn a_link_gives_its_scene_back_or_is_refused_at_any_length() {
        let link = fragment(&lesson());
        assert_eq!(linked_scene(&link).unwrap().unwrap(), lesson().to_toml());
        for end in "scene=".len()..link.len() {
            assert!(linked_scene(&link[..end]).unwrap().is_err(), "{end}");
        }
        assert!(linked_scene("preset=dipole").unwrap().is_ok());
        assert!(linked_scene("preset=none").unwrap().is_err());
        assert!(linked_scene("chapter-2").is_none());
    }
}
