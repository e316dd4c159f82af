//! `fluxline animate`

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PathBufValueParser, TypedValueParser};
use compute::run::{Cancel, Event, Runner};
use document::formats::{AnimationFormat, FileFormat};
use figure::export::{Animation, Exporter, Motion, Progress, Size};

use super::exit::BadUsage;
use super::flags::JobArgs;
use super::picture::PictureArgs;
use super::progress::Reporter;
use super::render;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("A {} file, or a folder for numbered frames", AnimationFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| AnimationFormat::of(&path).map(|_| path)))]
    output: PathBuf,
    /// Turn the camera once. This is the default for a scene with no steps and no particles
    #[arg(long, group = "motion")]
    orbit: bool,
    /// Play the lecture's steps. This is the default for a scene that has any
    #[arg(long, group = "motion")]
    steps: bool,
    /// Follow the flight of the test particles
    #[arg(long, group = "motion")]
    flight: bool,
    /// How many frames in all [default: 4 seconds for each step, or else 6 seconds]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Frames in a second
    #[arg(long, value_name = "N", default_value_t = Animation::DEFAULT_FPS)]
    fps: u16,
    /// Width and height in pixels
    #[arg(long, default_value = "800x600")]
    size: Size,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    picture: PictureArgs,
}

pub fn run(args: Args) -> Result<()> {
    let options = args.picture.options(args.size);
    let (mut document, request) = args.job.open()?;
    let motions =
        [(args.orbit, Motion::Orbit), (args.steps, Motion::Steps), (args.flight, Motion::Flight)];
    let chosen = motions.into_iter().find_map(|(asked, motion)| asked.then_some(motion));
    let motion = chosen.unwrap_or_else(|| Motion::default_for(&document));
    let animation = Animation { motion, frames: args.frames, fps: args.fps };
    (animation.validate(AnimationFormat::of(&args.output)?, &document, &request, &options))
        .map_err(|error| BadUsage(error.to_string()))?;
    args.picture.apply(&mut document, &options);

    let (mut runner, cancel, reporter) = (Runner::new(), Cancel::new(), Reporter::default());
    let mut show = |progress: Progress| match progress {
        Progress::Tracing(Event::Started(_) | Event::Batch(_)) => {}
        Progress::Tracing(event) => reporter.observe(event),
        Progress::Drawing(fraction) => reporter.show("Animating", fraction),
    };
    let mut exporter = Exporter::new(&mut runner, &cancel, &mut show);
    let warnings = exporter.animate(&args.output, &document, &request, &options, &animation)?;
    drop(reporter);
    render::report(&args.job, &args.output, &options, &warnings)
}
