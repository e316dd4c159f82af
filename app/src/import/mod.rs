//! Reads whatever a user names as input: a scene, a charge file, an exported figure or a preset.

use std::path::Path;

use anyhow::{Context, Result};

use crate::document::Document;

/// A document, and what the user should be told about how it was read.
#[derive(Clone, Debug)]
pub struct Opened {
    pub document: Document,
    pub warnings: Vec<String>,
    /// Whether it came from a scene file, which saving may therefore overwrite.
    pub is_scene_file: bool,
}

/// Opens the file at `input`, or else the preset of that name.
pub fn open(input: impl AsRef<Path>) -> Result<Opened> {
    let path = input.as_ref();
    if let Some(preset) = path.to_str().and_then(assets::preset).filter(|_| !path.is_file()) {
        let document = Document::from_toml(preset.toml)?;
        return Ok(Opened { document, warnings: Vec::new(), is_scene_file: false });
    }
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    Ok(Opened { document: Document::from_toml(&text)?, warnings: Vec::new(), is_scene_file: true })
}
