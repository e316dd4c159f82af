//! `fluxline time-drawing`

use anyhow::Result;
use document::notation::si;
use figure::render::{Gpu, benchmark};

use super::caller::Caller;
use super::flags::JobArgs;
use super::print;
use crate::diagnostics::size;
use crate::editor::background;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: JobArgs,
    /// Use the shaders even on a software adapter, where the window would use their CPU versions
    #[arg(long)]
    shaders: bool,
}

pub fn run(args: Args, caller: &Caller) -> Result<()> {
    background::leave_common_pool()?;
    let (document, request) = args.job.open(caller)?;
    let gpu = Gpu::headless()?;
    let gpu = if args.shaders { gpu.preferring_shaders() } else { gpu };
    let report = benchmark::measure(&gpu, &document, &request)?;
    if args.job.scene.json {
        return print::json(&report);
    }
    let time = |seconds| si(seconds, "s");
    print::text(&print::columns(&[
        ("Drawn at 1920×1080 by", report.drawn_by),
        ("Lines", format!("{} in {}", report.lines, size(report.line_bytes))),
        ("Uploading them", time(report.upload_seconds)),
        ("A frame while the camera moves", time(report.moving_frame_seconds)),
        ("  lines in it", report.moving_frame_lines.to_string()),
        ("From a move to the finished image", time(report.redraw_seconds)),
        ("3-pixel segments, density look", si(report.density_segments_per_second, "/s")),
        ("3-pixel segments, solid look", si(report.solid_segments_per_second, "/s")),
    ]))
}
