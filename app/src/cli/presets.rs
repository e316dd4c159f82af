//! `fluxline presets`

use anyhow::Result;
use assets::PRESETS;
use clap::builder::PossibleValuesParser;
use document::Document;
use serde_json::json;

use super::print;

#[derive(clap::Args)]
pub struct Args {
    /// Print this preset's scene file, to start your own from
    #[arg(value_parser = PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.name)))]
    #[arg(hide_possible_values = true, conflicts_with = "json")]
    name: Option<String>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(preset) = args.name.as_deref().and_then(assets::preset) {
        return print::text(preset.toml);
    }
    let (mut rows, mut entries) = (Vec::new(), Vec::new());
    for preset in PRESETS {
        let Document { title, description, .. } = Document::from_toml(preset.toml)?;
        entries.push(json!({"name": preset.name, "title": title, "description": description}));
        rows.push((preset.name, description));
    }
    if args.json { print::json(&entries) } else { print::text(&print::columns(&rows)) }
}
