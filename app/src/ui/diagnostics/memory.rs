//! Planned bytes beside measured ones, for the tracer and for the renderer.

use document::notation::si;
use egui::Ui;
use figure::render::RenderStats;

use super::{bars, table};
use crate::diagnostics::derivation::space_name;
use crate::diagnostics::recording::Recording;
use crate::diagnostics::size;
use crate::numbers::count;
use crate::ui::widgets;

const UNKNOWN: &str = "–";

pub fn show(ui: &mut Ui, recording: &Recording, worker: usize, stats: &RenderStats) {
    table::header(ui, "Allocation", &["Where", "Planned"]);
    for part in &recording.workers[worker].plan.allocations {
        let swatch = Some(bars::colour_of(part.name));
        table::row(ui, swatch, part.name, &[space_name(part.space), &size(part.bytes)]);
    }
    widgets::small_print(
        ui,
        "The step log is where the tracer writes knots, the stored points of lines, in the order that \
         it finds them. A staging buffer holds them sorted by line.",
    );
    tracer(ui, recording, worker);
    renderer(ui, stats);
}

fn tracer(ui: &mut Ui, recording: &Recording, worker: usize) {
    let shown = |bytes: Option<u64>| bytes.map_or(UNKNOWN.into(), size);
    table::header(ui, "Tracer", &["Planned", "Measured"]);
    let planned = recording.workers.iter().map(|worker| worker.plan.planned_bytes).sum();
    let peak = recording.finished.as_ref().map(|stats| stats.peak_bytes);
    let name = if recording.workers.len() > 1 { "Peak of all workers" } else { "Peak" };
    table::total(ui, name, &[&size(planned), &shown(peak)]);

    let staging = recording.workers[worker].plan.staging_bytes();
    let fullest = recording.passes_of(worker).map(|pass| pass.timing.bytes).max();
    let capacity = shown((staging > 0).then_some(staging));
    table::row(ui, None, "Fullest staging buffer", &[&capacity, &shown(fullest)]);
    let delivered = recording.passes.iter().map(|pass| pass.timing.bytes).sum();
    table::row(ui, None, "Lines that passed through", &["", &size(delivered)]);
    widgets::small_print(
        ui,
        "The peak is counted as buffers are allocated, and the plan is the allocator's only input. \
         The lines that pass through can be far larger than it.",
    );
}

fn renderer(ui: &mut Ui, stats: &RenderStats) {
    if stats.drawn_by.is_empty() {
        return;
    }
    table::header(ui, &format!("Renderer ({})", stats.drawn_by), &["Limit", "Measured"]);
    let kept = format!("{} kept", count(stats.lines_kept, "line"));
    table::row(ui, None, &kept, &[&size(stats.budget_bytes), &size(stats.line_bytes)]);
    if stats.charge_bytes > 0 {
        table::row(ui, None, "Charges", &["", &size(stats.charge_bytes)]);
    }
    table::row(ui, None, "Canvas and texture", &["", &size(stats.picture_bytes)]);
    if stats.lit_bytes > 0 {
        table::row(ui, None, "Lit picture", &[&size(stats.budget_bytes), &size(stats.lit_bytes)]);
    }
    let total = stats.line_bytes + stats.charge_bytes + stats.picture_bytes + stats.lit_bytes;
    table::total(ui, "Total", &["", &size(total)]);
    // Tubes belong to the lit picture, and have no such count.
    if stats.lines_drawn == 0 {
        return;
    }
    let text = format!(
        "The picture has {}, and its last frame took {}. Past the limit, lines are drawn and dropped, \
         and traced again when the camera stops.",
        count(stats.lines_drawn, "line"),
        si(stats.frame_time.as_secs_f64(), "s"),
    );
    widgets::small_print(ui, &text);
}
