//! `fluxline trace`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use compute::run::Stats;
use compute::scene::{Ball, Extent};
use document::formats::{FileFormat, LineFormat};
use document::line_data::{self, Progress, Region};
use document::output;
use glam::DVec3;
use serde::Serialize;

use super::caller::Caller;
use super::exit::BadUsage;
use super::flags::{JobArgs, numbers};
use super::progress::Reporter;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = format!("The file to write: {}", LineFormat::listed()))]
    #[arg(short, long, value_name = "OUT")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| LineFormat::of(&path).map(|_| path)))]
    output: PathBuf,
    /// Write counts, memory and times to this file as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Trace N times into memory first, and report those times
    #[arg(long, value_name = "N", default_value_t = 0)]
    repeat: u32,
    /// In a .vtp, keep only what lies in a ball, X,Y,Z,R, or in a box, X0,Y0,Z0,X1,Y1,Z1
    #[arg(long, value_name = "REGION", value_parser = region, allow_hyphen_values = true)]
    clip: Option<Region>,
    /// Write the paths of the test particles instead, as .csv
    #[arg(long, conflicts_with_all = ["stats", "repeat", "seeds", "shard", "clip"])]
    particles: bool,
    #[command(flatten)]
    job: JobArgs,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    stats: Stats,
    trace_seconds: Vec<f64>,
}

pub fn run(args: Args, caller: &mut Caller) -> Result<String> {
    if args.particles {
        return particles(&args, caller);
    }
    let can_clip = LineFormat::of(&args.output)? == LineFormat::Vtp;
    ensure!(can_clip || args.clip.is_none(), BadUsage("--clip needs a .vtp".into()));
    let (_, request) = args.job.open(caller)?;
    let reporter = Reporter::new(&caller.messages);
    let mut trace_seconds = Vec::new();
    for _ in 0..args.repeat {
        let start = Instant::now();
        caller.runner.run(&request, &caller.cancel, |event| reporter.observe(&event))?;
        trace_seconds.push(start.elapsed().as_secs_f64());
    }
    let show = |progress: Progress| match progress {
        Progress::Tracing(event) => reporter.observe(event),
        Progress::Writing(fraction) => reporter.show("Writing", fraction),
    };
    let stats = line_data::export_within(
        &args.output,
        args.clip,
        &mut caller.runner,
        &request,
        &caller.cancel,
        show,
    )?;
    drop(reporter);
    if stats.lines == 0 && request.shard.is_none() {
        caller.messages.warn("there are no field lines, so the file holds none");
    }
    if trace_seconds.is_empty() {
        trace_seconds.push(stats.seconds);
    }
    let report = Report { stats, trace_seconds };
    if let Some(path) = &args.stats {
        output::write_bytes(path, (serde_json::to_string_pretty(&report)? + "\n").as_bytes())?;
    }
    args.job.scene.json_if_asked(&report)
}

fn region(text: &str) -> Result<Region> {
    Ok(match numbers(text)?[..] {
        [x, y, z, radius] if radius > 0.0 => {
            Region::Ball(Ball { centre: DVec3::new(x, y, z), radius })
        }
        [a, b, c, x, y, z] => Region::Box(Extent::of([DVec3::new(a, b, c), DVec3::new(x, y, z)])),
        _ => anyhow::bail!("give a ball as X,Y,Z,R with R above zero, or a box as two corners"),
    })
}

fn particles(args: &Args, caller: &mut Caller) -> Result<String> {
    let is_table = LineFormat::of(&args.output)? == LineFormat::Csv;
    ensure!(is_table, BadUsage("particle paths are written as .csv".into()));
    let (document, field) = args.job.scene.open_field(caller)?;
    let warnings =
        line_data::export_particles(&args.output, &field, &document.instruments, &caller.cancel)?;
    caller.messages.warn_all(&warnings);
    let report =
        serde_json::json!({ "output": args.output.to_string_lossy(), "warnings": warnings });
    args.job.scene.json_if_asked(&report)
}
