//! The scene inside an exported figure, from which the figure reopens.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use flate2::read::ZlibDecoder;

/// The keyword of the iTXt chunk that holds a PNG's scene.
pub const PNG_KEYWORD: &str = "Fluxline scene";
/// The namespace of the element that holds an SVG's scene.
pub const SVG_NAMESPACE: &str = "urn:fluxline:scene";
/// The name of the attachment that holds a PDF's scene.
pub const PDF_ATTACHMENT: &str = "scene.toml";
/// The largest scene that a figure holds.
pub const MAX_BYTES: usize = 32 << 20;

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
    let find = |info: &png::Info| {
        info.utf8_text.iter().find(|chunk| chunk.keyword == PNG_KEYWORD).cloned()
    };
    if find(reader.info()).is_none() {
        // Some editors move text after the pixels.
        reader.finish()?;
    }
    let Some(mut chunk) = find(reader.info()) else { return Ok(None) };
    chunk.decompress_text_with_limit(MAX_BYTES)?;
    Ok(Some(chunk.get_text()?))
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
    use quick_xml::events::Event;
    use quick_xml::name::ResolveResult;

    let text = String::from_utf8_lossy(bytes);
    let mut reader = quick_xml::NsReader::from_str(&text);
    loop {
        match reader.read_resolved_event()? {
            (ResolveResult::Bound(space), Event::Start(tag)) if space.as_ref() == SVG_NAMESPACE => {
                let content = reader.read_text(tag.name())?.xml10_content();
                return Ok(Some(quick_xml::escape::unescape(&content)?.into_owned()));
            }
            (_, Event::Eof) => return Ok(None),
            _ => {}
        }
    }
}

/// What follows the first `mark`.
fn after<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    let start = bytes.windows(mark.len()).position(|window| window == mark)?;
    Some(&bytes[start + mark.len()..])
}
