//! The jobs that a page's Web Worker does.

use anyhow::{Context, Result};

use super::background::remote::serve;
use super::background::{Session, Solve, TaskContext};
use super::export::{ExportJob, ExportParticles};
use super::lecture::SeedGlide;
use super::live::{MeasureLoads, MeasureSweep, SolveCapacitance};
use super::preview::{Drawing, Thumbnails};

/// Runs the job in `message`, and gives the reply for the page.
pub fn reply(message: &[u8], session: &mut Session, task: &TaskContext) -> Result<Vec<u8>> {
    let kinds = [
        serve::<Solve>,
        serve::<ExportJob>,
        serve::<ExportParticles>,
        serve::<Drawing>,
        serve::<Thumbnails>,
        serve::<SeedGlide>,
        serve::<MeasureSweep>,
        serve::<MeasureLoads>,
        serve::<SolveCapacitance>,
    ];
    let reply = kinds.into_iter().find_map(|serve| serve(message, session, task));
    Ok(reply.context("the job is of no known kind")??)
}
