//! The scene inside an exported figure, from which the figure reopens.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::ZlibDecoder;
use png::text_metadata::ITXtChunk;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::name::ResolveResult;

/// The keyword of the iTXt chunk that holds a PNG's scene, or the start of each part's.
const PNG_KEYWORD: &str = "Fluxline scene";
/// The namespace of the element that holds an SVG's scene.
pub const SVG_NAMESPACE: &str = "urn:fluxline:scene";
/// The name of the attachment that holds a PDF's scene.
pub const PDF_ATTACHMENT: &str = "scene.toml";
/// The largest scene that a figure holds.
pub const MAX_BYTES: usize = 32 << 20;

/// Pillow refuses a PNG with over 1 MiB of text in a chunk, and libxml2 an SVG with 10 MB in a node.
const MAX_PART_BYTES: usize = 1_000_000;

/// Starts a comment on a scene's first line, which names the flags that the scene has no keys for.
pub const LOST_FLAGS: &str = "# Drawn with ";

/// Says so if `scene` will not give the lines of the figure that held it.
pub(super) fn lost_flags_warning(scene: &str) -> Option<String> {
    let flags = scene.lines().next()?.strip_prefix(LOST_FLAGS)?;
    Some(format!("the figure has other lines than its scene: it was drawn with {flags}"))
}

/// A scene in pieces that other programs accept. Most scenes are one piece.
pub fn parts(mut scene: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while !scene.is_empty() {
        let (part, rest) = scene.split_at(scene.floor_char_boundary(MAX_PART_BYTES));
        parts.push(part);
        scene = rest;
    }
    parts
}

/// The keyword of a part's chunk, counted from 1. Editors keep only one chunk with each keyword.
pub fn png_keyword(number: usize, count: usize) -> String {
    if count == 1 { PNG_KEYWORD.into() } else { format!("{PNG_KEYWORD} {number}/{count}") }
}

/// The scene file inside a PNG, SVG or PDF, if it has one.
pub fn scene(bytes: &[u8]) -> Result<Option<String>> {
    let scene = match bytes.first_chunk() {
        Some(b"\x89PNG") => in_png(bytes),
        Some(b"%PDF") => in_pdf(bytes),
        _ => in_svg(bytes),
    };
    scene.context("the figure is damaged or cut short")
}

fn in_png(bytes: &[u8]) -> Result<Option<String>> {
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info()?;
    if !matches!(png_parts(reader.info()), Ok(Some(_))) {
        // Some editors move text after the pixels.
        reader.finish()?;
    }
    let Some(chunks) = png_parts(reader.info())? else { return Ok(None) };
    let mut scene = String::new();
    for mut chunk in chunks {
        chunk.decompress_text_with_limit(MAX_BYTES.saturating_sub(scene.len()))?;
        scene += &chunk.get_text()?;
    }
    Ok(Some(scene))
}

/// The chunks that hold the scene, in order.
fn png_parts(info: &png::Info) -> Result<Option<Vec<ITXtChunk>>> {
    let count =
        info.utf8_text.iter().find_map(|chunk| match chunk.keyword.strip_prefix(PNG_KEYWORD)? {
            "" => Some(1),
            numbers => numbers.split_once('/')?.1.parse().ok(),
        });
    let Some(count) = count else { return Ok(None) };
    ensure!(count <= MAX_BYTES / MAX_PART_BYTES + 1, "its scene is larger than the limit");
    let parts = (1..=count).map(|number| {
        let keyword = png_keyword(number, count);
        let chunk = info.utf8_text.iter().find(|chunk| chunk.keyword == keyword);
        chunk.cloned().with_context(|| format!("part {number} of its scene is missing"))
    });
    parts.collect::<Result<_>>().map(Some)
}

fn in_pdf(bytes: &[u8]) -> Result<Option<String>> {
    let attachment = after(bytes, PDF_ATTACHMENT.as_bytes()).and_then(|_| {
        // The stream's type, and not the catalogue's list of `/EmbeddedFiles`.
        std::iter::successors(after(bytes, b"/EmbeddedFile"), |rest| after(rest, b"/EmbeddedFile"))
            .find(|rest| !rest.starts_with(b"s"))
    });
    let Some(attachment) = attachment else {
        ensure!(after(bytes, b"%%EOF").is_some(), "it has no end");
        return Ok(None);
    };
    let data = after(attachment, b"stream").context("its scene has no contents")?;
    let mut scene = String::new();
    ZlibDecoder::new(data.trim_ascii_start())
        .take(MAX_BYTES as u64 + 1)
        .read_to_string(&mut scene)?;
    ensure!(scene.len() <= MAX_BYTES, "its scene is larger than {} MiB", MAX_BYTES >> 20);
    Ok(Some(scene))
}

/// Editors keep the element, but may give its namespace a prefix.
fn in_svg(bytes: &[u8]) -> Result<Option<String>> {
    let text = str::from_utf8(bytes).context("it is not UTF-8")?;
    let mut reader = quick_xml::NsReader::from_str(text);
    loop {
        match reader.read_resolved_event()? {
            (ResolveResult::Bound(space), Event::Start(tag)) if space.as_ref() == SVG_NAMESPACE => {
                return svg_text(&reader.read_text(tag.name())?.xml10_content()).map(Some);
            }
            (_, Event::Eof) => return Ok(None),
            _ => {}
        }
    }
}

/// The scene in an element's content, which is text or else an element for each part.
fn svg_text(content: &str) -> Result<String> {
    if !content.contains('<') {
        return Ok(unescape(content)?.into_owned());
    }
    let (mut reader, mut scene) = (quick_xml::Reader::from_str(content), String::new());
    loop {
        match reader.read_event()? {
            Event::Start(part) => {
                scene += &unescape(&reader.read_text(part.name())?.xml10_content())?
            }
            Event::Text(blank) if blank.xml10_content().trim().is_empty() => {}
            Event::Eof => return Ok(scene),
            _ => bail!("another program has rewritten its scene"),
        }
    }
}

/// What follows the first `mark`.
fn after<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    let start = bytes.windows(mark.len()).position(|window| window == mark)?;
    Some(&bytes[start + mark.len()..])
}
