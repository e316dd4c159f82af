//! `fluxline render`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use document::formats::{FigureFormat, FileFormat, MeshFormat, PageFormat};
use document::web_page;
use figure::export::{Exporter, Options, Progress, Size, handout_options};

use super::caller::Caller;
use super::exit::BadUsage;
use super::flags::JobArgs;
use super::picture::PictureArgs;
use super::progress::Reporter;
use super::sweep::SweepArgs;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("The file to write: {}, the 3D picture as {}, or a web page as {}", FigureFormat::listed(), MeshFormat::listed(), PageFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(output))]
    output: PathBuf,
    /// Write the lecture as a PDF, with a step and its caption on each page
    #[arg(long, conflicts_with_all = ["size", "dpi", "text_size", "line_width", "transparent"])]
    handout: bool,
    /// The size of a handout's pages: a4, letter, or as in 210x148mm [default: a4]
    #[arg(long, value_name = "SIZE", requires = "handout", value_parser = paper)]
    paper: Option<Size>,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    swept: SweepArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let is_pdf = matches!(FigureFormat::of(&args.output), Ok(FigureFormat::Pdf));
    ensure!(is_pdf || !args.handout, BadUsage("a handout is a .pdf".into()));
    let (mut document, request) = args.job.open(caller)?;
    args.swept.apply(&mut document)?;
    let mut document = args.picture.applied_to(&document, Size::FIGURE)?;
    document.export.paper = args.paper.or(document.export.paper);
    if PageFormat::of(&args.output).is_some() {
        web_page::save(&args.output, &web_page::read_empty()?, &document)?;
        let report = serde_json::json!({ "output": args.output.to_string_lossy(), "warnings": [] });
        return args.job.scene.json_if_asked(&report);
    }
    let options = if args.handout {
        handout_options(&document)
    } else {
        Options::of(&document, Size::FIGURE)
    };
    options.validate().map_err(|error| BadUsage(error.to_string()))?;
    let reporter = Reporter::new(&caller.messages);
    let mut show = |progress: Progress| match progress {
        Progress::Tracing(event) => reporter.observe(event),
        Progress::Drawing(fraction) => reporter.show("Drawing", fraction),
    };
    let mut exporter = Exporter::new(&mut caller.runner, &caller.cancel, &mut show);
    let warnings = match args.handout {
        true => exporter.handout(&args.output, &document, &request, &options)?,
        false if MeshFormat::of(&args.output).is_some() => {
            exporter.save_meshes(&args.output, &document, &request, &options)?
        }
        false => exporter.save(&args.output, &document, &request, &options)?,
    };
    drop(reporter);
    caller.messages.warn_all(&warnings);
    report(&args.job, &args.output, &options, &warnings)
}

fn output(path: PathBuf) -> Result<PathBuf> {
    if MeshFormat::of(&path).is_none() && PageFormat::of(&path).is_none() {
        let (meshes, pages) = (MeshFormat::listed(), PageFormat::listed());
        FigureFormat::of(&path).map_err(|error| {
            anyhow::anyhow!("{error}, a mesh's in {meshes}, and a web page's in {pages}")
        })?;
    }
    Ok(path)
}

fn paper(text: &str) -> Result<Size, &'static str> {
    match text.to_lowercase().as_str() {
        "a4" => Ok(Size::A4),
        "letter" => Ok(Size::LETTER),
        size => size.parse(),
    }
}

pub fn report(
    job: &JobArgs,
    output: &Path,
    options: &Options,
    warnings: &[String],
) -> Result<String> {
    let [width, height] = options.pixels().to_array();
    let report = serde_json::json!({ "output": output.to_string_lossy(), "width": width, "height": height, "warnings": warnings });
    job.scene.json_if_asked(&report)
}
