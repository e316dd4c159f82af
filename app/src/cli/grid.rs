//! `fluxline grid`

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use document::field_data;
use document::formats::{FileFormat, GridFormat};
use serde_json::json;

use super::flags::{self, SceneArgs};
use super::print;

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

pub fn run(args: Args) -> Result<()> {
    let document = args.scene.open()?;
    let lattice = field_data::lattice_around(&document.scene, args.step)?;
    field_data::write_grid(&args.output, &document, &*args.scene.solve(&document)?, lattice)?;
    let report =
        json!({"origin": lattice.origin, "steps": lattice.steps, "counts": lattice.counts});
    if args.scene.json { print::json(&report) } else { Ok(()) }
}
