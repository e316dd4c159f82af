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

use std::ops::Range;
use std::time::Instant;

use compute::run::{Event, Resources};
use egui::Ui;

use super::files::Next;
use super::{Window, widgets};
use crate::diagnostics::recording::Recording;
use crate::diagnostics::{derivation, perfetto};
use crate::editor::Tone;
use crate::render::Usage;

/// The preset that is heavy enough to need many segments.
const DEMO: &str = "memory-demo";

/// What the panel asks of the window.
pub enum Wish {
    OpenDemo,
    SaveTrace(String),
}

impl Wish {
    pub fn grant(self, window: &mut Window) {
        match self {
            Self::OpenDemo => assets::preset(DEMO)
                .into_iter()
                .for_each(|demo| window.leave_for(Next::Preset(demo))),
            Self::SaveTrace(trace) => window.choose_new_file("json", |window, path| {
                let saved = format!("Saved {}. Open it at ui.perfetto.dev.", path.display());
                window.start_job(
                    "Saving the timeline",
                    move |_| crate::output::write_bytes(&path, trace.as_bytes()),
                    |window, ()| window.editor.tell(Tone::Plain, saved),
                );
            }),
        }
    }
}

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
    (Tab::WhatIf, "What if", "The same job, planned for well-known cards"),
];

#[derive(Default)]
pub struct Diagnostics {
    recording: Option<Recording>,
    tab: Tab,
    /// The worker whose plan is shown.
    worker: usize,
    timeline: timeline::Timeline,
    transfers: transfers::Transfers,
    queue: queue::Queue,
    what_if: what_if::WhatIf,
}

impl Diagnostics {
    pub fn observe(&mut self, event: &Event) {
        Recording::follow(&mut self.recording, event);
    }

    /// Notes that the batch of these seeds has been with the renderer from `since` until now.
    pub fn uploaded(&mut self, seeds: Range<usize>, since: Instant) {
        if let Some(recording) = &mut self.recording {
            recording.uploaded(seeds, since);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, resources: &mut Resources, usage: Usage) -> Option<Wish> {
        let Some(recording) = &self.recording else {
            widgets::note(ui, Tone::Plain, "Nothing has been planned yet.");
            controls::reset(ui, resources);
            return None;
        };
        self.worker = self.worker.min(recording.workers.len().saturating_sub(1));
        overview::choose_worker(ui, recording, &mut self.worker);
        let (device, plan) = recording.workers.get(self.worker)?;

        overview::heading(ui, device);
        overview::figures(ui, recording, plan);
        controls::budget(ui, recording, self.worker, resources);
        bars::budget(ui, device, plan);
        overview::segments(ui, recording, self.worker);
        let mut wish = overview::offer_demo(ui, plan).then_some(Wish::OpenDemo);
        widgets::fold(ui, "Grid and staging", false, |ui| {
            controls::tuning(ui, device, plan, resources)
        });

        widgets::segmented(ui, &mut self.tab, &TABS);
        ui.add_space(4.0);
        match self.tab {
            Tab::Plan => steps::show(ui, &derivation::steps(device, plan, resources.budget)),
            Tab::Memory => memory::show(ui, recording, self.worker, &usage),
            Tab::Timeline => {
                self.timeline.show(ui, recording);
                if ui.button("Export for Perfetto…").clicked() {
                    wish = Some(Wish::SaveTrace(perfetto::trace(recording)));
                }
                self.transfers.show(ui, device);
            }
            Tab::Queue => self.queue.show(ui, device),
            Tab::WhatIf => self.what_if.show(ui, &recording.started.workload, resources),
        }
        wish
    }
}
