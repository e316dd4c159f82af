//! `fluxline` with no command.

use std::path::PathBuf;

use anyhow::Result;
use document::import;

use super::flags::{Overrides, ResourceArgs};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// What the window opens: a scene file, a charge file, an exported figure or a preset's name
    input: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    resources: ResourceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let resources = args.resources.resources()?;
    let mut opened = import::open(args.input.clone().unwrap_or(assets::PRESETS[0].name.into()))?;
    args.overrides.apply(&mut opened.document);
    let path = args.input.filter(|_| opened.is_scene_file);
    ui::open(opened.document, path, opened.warnings, resources)
}
