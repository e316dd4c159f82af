//! `fluxline animate`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use compute::run::Event;
use document::formats::{AnimationFormat, FileFormat};
use document::import::parse_number;
use document::motion::Timing;
use figure::export::{Animation, Exporter, Motion, Progress};

use super::caller::Caller;
use super::exit::BadUsage;
use super::flags::JobArgs;
use super::picture::PictureArgs;
use super::progress::Reporter;
use super::render;
use super::sweep::SweepArgs;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("A {} file, or a folder for numbered frames", AnimationFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| AnimationFormat::of(&path).map(|_| path)))]
    output: PathBuf,
    /// Turn the camera once. This is the default for a scene with no steps, sweep or particles
    #[arg(long, group = "motion")]
    orbit: bool,
    /// Play the lecture's steps. This is the default for a scene that has any
    #[arg(long, group = "motion")]
    steps: bool,
    /// Run the swept number through its range. This is the default with a sweep and no steps
    #[arg(long, group = "motion")]
    sweep: bool,
    /// Follow the flight of the test particles
    #[arg(long, group = "motion")]
    flight: bool,
    /// How long to stay on each step [default: as the scene says, or 2.5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    hold: Option<f64>,
    /// How long to take from one step to the next [default: as the scene says, or 1.5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    glide: Option<f64>,
    /// How many frames in all [default: the steps' holds and glides, or else 6 seconds]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Frames in a second [default: as the scene says, or 25]
    #[arg(long, value_name = "N")]
    fps: Option<u16>,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    swept: SweepArgs,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    let (mut document, request) = args.job.open(caller)?;
    args.swept.apply(&mut document)?;
    document.time_steps(args.hold, args.glide);
    let document = args.picture.applied_to(&document, Animation::DEFAULT_SIZE)?;
    let format = AnimationFormat::of(&args.output)?;
    let mut options = Animation::options(&document, format);
    options.transparent |= args.picture.transparent;
    let motions = [
        (args.orbit, Motion::Orbit),
        (args.steps, Motion::Steps),
        (args.flight, Motion::Flight),
        (args.sweep || args.swept.is_given(), Motion::Sweep),
    ];
    let chosen = motions.into_iter().find_map(|(asked, motion)| asked.then_some(motion));
    let motion = chosen.unwrap_or_else(|| Motion::default_for(&document));
    let is_timed = args.hold.or(args.glide).is_some();
    let advice =
        "--hold and --glide time a lecture's steps; --frames sets the length of other motions";
    ensure!(motion == Motion::Steps || !is_timed, BadUsage(advice.into()));
    let fps = args.fps.or(document.export.fps).unwrap_or(Animation::DEFAULT_FPS);
    let animation = Animation { motion, frames: args.frames, fps };
    (animation.validate(format, &document, &request, &options))
        .map_err(|error| BadUsage(error.to_string()))?;

    let reporter = Reporter::new(&caller.messages);
    let mut show = |progress: Progress| match progress {
        Progress::Tracing(Event::Started(_) | Event::Batch(_)) => {}
        Progress::Tracing(event) => reporter.observe(event),
        Progress::Drawing(fraction) => reporter.show("Animating", fraction),
    };
    let mut exporter = Exporter::new(&mut caller.runner, &caller.cancel, &mut show);
    let warnings = exporter.animate(&args.output, &document, &request, &options, &animation)?;
    drop(reporter);
    caller.messages.warn_all(&warnings);
    render::report(&args.job, &args.output, &options, &warnings)
}

fn seconds(text: &str) -> Result<f64> {
    let seconds = parse_number(text)?;
    ensure!(Timing::SECONDS.contains(&seconds), "it must be from 0 to {}", Timing::SECONDS.end());
    Ok(seconds)
}
