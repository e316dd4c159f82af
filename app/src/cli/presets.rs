//! `fluxline presets`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use assets::PRESETS;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use document::formats::{FileFormat, InputFormat};
use document::{Document, output};
use serde_json::json;

use super::print;

#[derive(clap::Args)]
pub struct Args {
    /// Print this preset's scene file, to start your own from
    #[arg(value_parser = PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.name)))]
    #[arg(hide_possible_values = true, conflicts_with = "json")]
    name: Option<String>,
    /// Write the scene file here, and print nothing
    #[arg(short, long, value_name = "FILE", requires = "name", conflicts_with = "json")]
    #[arg(value_parser = PathBufValueParser::new().try_map(scene_file))]
    output: Option<PathBuf>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

/// Under any other name the file would not open again, and `-o a.png` was meant for `render`.
pub fn scene_file(path: PathBuf) -> Result<PathBuf> {
    let extension = InputFormat::Scene.extension();
    let is_scene = path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    ensure!(is_scene, "a scene file's name must end in .{extension}");
    Ok(path)
}

pub fn run(args: Args) -> Result<String> {
    if let Some(preset) = args.name.as_deref().and_then(assets::preset) {
        return match &args.output {
            Some(path) => output::write_bytes(path, preset.toml.as_bytes()).map(|()| String::new()),
            None => Ok(preset.toml.into()),
        };
    }
    let (mut rows, mut entries) = (Vec::new(), Vec::new());
    for preset in PRESETS {
        let Document { title, description, .. } = Document::from_toml(preset.toml)?;
        entries.push(json!({"name": preset.name, "title": title, "description": description}));
        rows.push((preset.name, description));
    }
    if args.json { print::as_json(&entries) } else { Ok(print::columns(&rows)) }
}
