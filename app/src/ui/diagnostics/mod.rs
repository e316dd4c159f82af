//! The diagnostics panel: how the job was fitted into memory, and how it then ran.

mod bars;
mod controls;
mod memory;
mod overview;
mod queue;
mod steps;
mod table;
mod timeline;
mod transfers;
mod what_if;

use compute::run::WorkerPlan;
use egui::{Frame, Panel, ScrollArea, Ui};
use figure::render::RenderStats;

use super::actions::files;
use super::state::{AppState, Next};
use super::theme::Palette;
use super::widgets;
use crate::diagnostics::recording::Recording;
use crate::diagnostics::{derivation, perfetto};
use crate::editor::Severity;

/// The preset that is heavy enough to need many segments.
const DEMO: &str = "memory-demo";
const NO_QUEUE: &str = "A page has its memory to itself, so nothing queues for it.";

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Plan,
    Memory,
    Timeline,
    Queue,
    WhatIf,
}

const TABS: [(Tab, &str, &str); 5] = [
    (Tab::Plan, "Plan", "From the budget to the segments, step by step"),
    (Tab::Memory, "Memory", "Planned bytes beside measured ones"),
    (Tab::Timeline, "Timeline", "Kernels, copies and uploads, and how they overlap"),
    (Tab::Queue, "Queue", "Who holds or waits for this device's memory"),
    (Tab::WhatIf, "What if", "The same job, planned for well-known GPUs"),
];

#[derive(Default)]
pub struct Diagnostics {
    tab: Tab,
    /// The worker whose plan is shown.
    worker: usize,
    timeline: timeline::Timeline,
    transfers: transfers::Transfers,
    queue: queue::Queue,
    what_if: what_if::WhatIf,
}

impl Diagnostics {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        app: &mut AppState,
        run: Option<&Recording>,
        stats: RenderStats,
    ) {
        let frame = Frame::new().fill(Palette::of(ui).panel);
        let panel = Panel::right("diagnostics").default_size(410.0).size_range(340.0..=640.0);
        let area = ScrollArea::vertical().auto_shrink(false).content_margin(14);
        panel.frame(frame).show(ui, |ui| area.show(ui, |ui| self.contents(ui, app, run, stats)));
    }

    fn contents(
        &mut self,
        ui: &mut Ui,
        app: &mut AppState,
        run: Option<&Recording>,
        stats: RenderStats,
    ) {
        let resources = &mut app.editor.tracing.resources;
        let Some(recording) = run else {
            widgets::note(ui, Severity::Info, "Nothing has been planned yet.");
            return controls::reset(ui, resources);
        };
        self.worker = self.worker.min(recording.workers.len().saturating_sub(1));
        overview::choose_worker(ui, recording, &mut self.worker);
        let Some(WorkerPlan { device, plan }) = recording.workers.get(self.worker) else { return };

        overview::heading(ui, device);
        overview::figures(ui, recording, plan);
        controls::budget(ui, recording, self.worker, resources);
        bars::budget(ui, device, plan);
        overview::segments(ui, recording, self.worker);
        let open_demo = overview::offer_demo(ui, plan);
        widgets::fold(ui, "Grid and staging", false, |ui| {
            controls::tuning(ui, device, plan, resources)
        });

        widgets::segmented(ui, &mut self.tab, &TABS);
        ui.add_space(4.0);
        match self.tab {
            Tab::Plan => steps::show(ui, &derivation::steps(device, plan, resources.budget)),
            Tab::Memory => memory::show(ui, recording, self.worker, &stats),
            Tab::Timeline => {
                self.timeline.show(ui, recording);
                if ui.button("Export for Perfetto…").clicked() {
                    save_trace(app, perfetto::trace(recording));
                }
                self.transfers.show(ui, device);
            }
            Tab::Queue if app.page.is_some() => widgets::small_print(ui, NO_QUEUE),
            Tab::Queue => self.queue.show(ui, device),
            Tab::WhatIf => self.what_if.show(ui, &recording.started.workload, resources),
        }
        if let Some(demo) = assets::preset(DEMO).filter(|_| open_demo) {
            files::leave_for(app, Next::Preset(demo));
        }
    }
}

fn save_trace(app: &mut AppState, trace: String) {
    files::choose_new(app, "json", |app, path| {
        let saved = format!("Saved {}. Open it at ui.perfetto.dev.", path.display());
        let write = move |_: &_| document::output::write_bytes(&path, trace.as_bytes());
        app.start_job("Saving the timeline", write, |app, ()| app.editor.notices.info(saved));
    });
}
