//! `fluxline` with no command.

use std::path::PathBuf;

use anyhow::Result;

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
    let opened =
        args.overrides.open(args.input.as_deref().unwrap_or(assets::PRESETS[0].name.as_ref()))?;
    let path = args.input.filter(|_| opened.is_scene_file);
    ui::open(opened.document, path, opened.warnings, resources)
}
