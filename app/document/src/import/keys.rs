//! A scene file's keys as values that a program made, and not as text.

use std::path::Path;

use anyhow::{Result, anyhow};
use toml::Table;

use crate::document::Document;
use crate::limits;
use crate::scene_file::{SceneFileError, VERSION};

/// `base` with these keys in place of its own, checked as a file would be. Its model and its units are
/// those that a file with these keys would have. Meshes are named from the working folder.
pub fn with_keys(base: &Document, mut keys: Table) -> Result<Document> {
    limits::check_charge_count(base.scene.charges.len())?;
    keys.insert("version".into(), (VERSION as i64).into());
    let read_mesh = |name: &str| super::read_mesh(Path::new(name), name);
    let read = base.with_scene_file(&toml::to_string(&keys)?, Default::default(), &read_mesh);
    let mut document = read.map_err(|error| match error {
        // Nobody has seen the text, so its line numbers would not help.
        SceneFileError::At { problem, excerpt, .. } => {
            anyhow!("{problem}, at `{}`", excerpt.lines().next().unwrap_or_default().trim())
        }
        SceneFileError::PastLimit(error) => error,
        other => other.into(),
    })?;
    document.source_text.clone_from(&base.source_text);
    if !keys.contains_key("export") {
        document.export = base.export;
    }
    if !keys.contains_key("step") {
        document.steps.clone_from(&base.steps);
    }
    Ok(document)
}
