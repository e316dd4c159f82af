//! `fluxline grid`

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use document::field_data;
use document::formats::{FileFormat, GridFormat};
use serde_json::json;

use super::caller::Caller;
use super::flags::{self, SceneArgs};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("The file to write: {}", GridFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| GridFormat::of(&path).map(|_| path)))]
    output: PathBuf,
    /// The distance between nodes, in the scene's unit of length [default: by the scene's size]
    #[arg(long, value_name = "H", value_parser = flags::positive)]
    step: Option<f64>,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let document = args.scene.open(caller)?;
    let lattice = field_data::lattice_around(&document.scene, args.step)?;
    let field = args.scene.solve(&document, caller)?;
    field_data::write_grid(&args.output, &document, &field, lattice, &caller.cancel)?;
    let report =
        json!({"origin": lattice.origin, "steps": lattice.steps, "counts": lattice.counts});
    args.scene.json_if_asked(&report)
}
