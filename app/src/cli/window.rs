//! `fluxline` with no command.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::flags::{Overrides, ResourceArgs};
use crate::editor::Source;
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
    let reader = move |path: &Path| args.overrides.open(path);
    let input = args.input.unwrap_or(assets::PRESETS[0].name.into());
    let (opened, source) = Source::open(&input, Arc::new(reader))?;
    ui::open(opened.document, source, opened.warnings, resources)
}
