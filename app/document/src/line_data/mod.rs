//! Traced lines as data files.
//!
//! Every format needs totals before its first byte, and lines in seed order, while batches come in
//! any order and must be dropped at once. So a run goes to a spool on disk as it arrives, and a
//! writer then reads that back in order. Memory holds a few bytes a line, whatever the file's size.

mod arrays;
mod csv;
mod npz;
mod particles;
mod polyline;
mod region;
mod spool;
mod viewers;
mod vtp;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use compute::run::{Cancel, Event, Request, Runner, Stats};

use self::spool::{Reader, Spool};
use crate::formats::LineFormat;
use crate::output;

pub(crate) use self::npz::begin_array;
pub(crate) use self::spool::write_values;

pub use self::arrays::{LineArrays, polylines};
pub use self::particles::export_particles;
pub use self::region::Region;

/// How far an export has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Tracing(&'a Event),
    /// The fraction of the file that is written, from 0 to 1.
    Writing(f64),
}

/// Traces `request` into the file at `path`, in the format that its extension names.
pub fn export(
    path: &Path,
    runner: &mut Runner,
    request: &Request,
    cancel: &Cancel,
    progress: impl FnMut(Progress),
) -> Result<Stats> {
    export_within(path, None, runner, request, cancel, progress)
}

/// As [`export`], with only the parts of lines that lie in a region. That needs a `.vtp`.
pub fn export_within(
    path: &Path,
    region: Option<Region>,
    runner: &mut Runner,
    request: &Request,
    cancel: &Cancel,
    mut progress: impl FnMut(Progress),
) -> Result<Stats> {
    let (format, mut field) = (LineFormat::of(path)?, None);
    ensure!(region.is_none() || format == LineFormat::Vtp, "only a .vtp can be clipped");
    output::write(path, |out| {
        // Beside the output, since the system's temporary folder is often held in memory.
        let scratch = output::scratch_folder(path)?;
        let mut spool = Spool::new(&scratch, &request.seeds)?;
        let mut spooled = Ok(());
        let stats = runner.run(request, cancel, |event| {
            progress(Progress::Tracing(&event));
            if let Event::Started(started) = &event {
                field = Some(Arc::clone(&started.field));
            }
            if let (Event::Batch(batch), Ok(())) = (&event, &spooled) {
                spooled = spool.push(batch).inspect_err(|_| cancel.cancel());
            }
        });
        spooled?;
        let stats = stats?;
        let mut on_progress = |fraction| progress(Progress::Writing(fraction));
        let mut reader = Reader::new(spool, cancel, &mut on_progress);
        match format {
            LineFormat::Npz => npz::write(&mut reader, out),
            LineFormat::Vtp => {
                let field = field.context("tracing never started")?;
                vtp::write(&mut reader, out, &field, region, &scratch)
            }
            LineFormat::Csv => csv::write(&mut reader, out),
            LineFormat::PyMol => viewers::pymol(&mut reader, out),
            LineFormat::ChimeraX => viewers::chimerax(&mut reader, out),
            LineFormat::Vmd => viewers::vmd(&mut reader, out),
        }?;
        Ok(stats)
    })
}
