//! The job, planned for cards that aren't there.

use compute::memory::plan::plan;
use compute::run::Resources;
use compute::workload::Workload;
use egui::Ui;

use super::{bars, overview, steps};
use crate::diagnostics::cards::{CARDS, CAUTION};
use crate::diagnostics::{derivation, size};
use crate::editor::Tone;
use crate::editor::numbers::count;
use crate::ui::{icons, widgets};

#[derive(Default)]
pub struct WhatIf {
    card: usize,
}

impl WhatIf {
    pub fn show(&mut self, ui: &mut Ui, workload: &Workload, resources: &Resources) {
        widgets::note(ui, Tone::Warning, CAUTION);
        let plans = CARDS.map(|card| plan(&card.device(), workload, resources.tuning()));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (index, (card, plan)) in CARDS.iter().zip(&plans).enumerate() {
                let detail = plan.as_ref().map_or("too little memory".into(), |plan| {
                    format!(
                        "{} in {}",
                        count(plan.segments as usize, "segment"),
                        size(plan.planned_bytes)
                    )
                });
                let icon = (icons::GAUGE, None);
                if widgets::list_row(ui, icon, card.name, &detail, index == self.card).clicked() {
                    self.card = index;
                }
            }
        });
        ui.separator();
        let device = CARDS[self.card].device();
        overview::heading(ui, &device);
        match &plans[self.card] {
            Ok(plan) => {
                bars::budget(ui, &device, plan);
                ui.add_space(4.0);
                steps::show(ui, &derivation::steps(&device, plan, resources.budget));
            }
            Err(refusal) => widgets::note(ui, Tone::Error, &format!("No plan: {refusal}.")),
        }
    }
}
