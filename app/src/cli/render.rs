//! `fluxline render`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use compute::run::{Cancel, Runner};
use document::formats::{FigureFormat, FileFormat};
use figure::export::{Exporter, Options, Progress, Size};

use super::exit::BadUsage;
use super::flags::JobArgs;
use super::picture::PictureArgs;
use super::print;
use super::progress::Reporter;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("The file to write: {}", FigureFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| FigureFormat::of(&path).map(|_| path)))]
    output: PathBuf,
    /// Width and height, in pixels or with a unit: 120x90mm (px, mm, cm, in, pt)
    #[arg(long, default_value = "1600x1200")]
    size: Size,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    picture: PictureArgs,
}

pub fn run(args: Args) -> Result<()> {
    let options = args.picture.options(args.size);
    options.validate().map_err(|error| BadUsage(error.to_string()))?;
    let (mut document, request) = args.job.open()?;
    args.picture.apply(&mut document, &options);
    let (mut runner, cancel, reporter) = (Runner::new(), Cancel::new(), Reporter::default());
    let mut show = |progress: Progress| match progress {
        Progress::Tracing(event) => reporter.observe(event),
        Progress::Drawing(fraction) => reporter.show("Drawing", fraction),
    };
    let mut exporter = Exporter::new(&mut runner, &cancel, &mut show);
    let warnings = exporter.save(&args.output, &document, &request, &options)?;
    drop(reporter);
    report(&args.job, &args.output, &options, &warnings)
}

pub fn report(job: &JobArgs, output: &Path, options: &Options, warnings: &[String]) -> Result<()> {
    warnings.iter().for_each(print::warning);
    let [width, height] = options.pixels().to_array();
    let report = serde_json::json!({ "output": output.to_string_lossy(), "width": width, "height": height, "warnings": warnings });
    if job.scene.json { print::json(&report) } else { Ok(()) }
}
