//! The job, planned for GPUs that aren't there.

use compute::memory::plan::{Budget, plan};
use compute::run::Resources;
use compute::workload::Workload;
use egui::Ui;

use super::{bars, overview, steps};
use crate::diagnostics::gpu_models::{CAUTION, GPU_MODELS};
use crate::diagnostics::{derivation, size};
use crate::editor::Severity;
use crate::numbers::count;
use crate::ui::{icons, widgets};

#[derive(Default)]
pub struct WhatIf {
    gpu: usize,
}

impl WhatIf {
    pub fn show(&mut self, ui: &mut Ui, workload: &Workload, resources: &mut Resources) {
        widgets::note(ui, Severity::Warning, CAUTION);
        let plans = GPU_MODELS.map(|gpu| plan(&gpu.device(), workload, resources.tuning()));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (index, (gpu, plan)) in GPU_MODELS.iter().zip(&plans).enumerate() {
                let detail = match plan {
                    Ok(plan) => {
                        let segments = count(plan.segments as usize, "segment");
                        format!("{segments} in {}", size(plan.planned_bytes))
                    }
                    Err(refusal) => {
                        format!("needs {}", size(derivation::enough(refusal.min_bytes)))
                    }
                };
                let icon = (icons::GAUGE, None);
                if widgets::list_row(ui, icon, gpu.name, &detail, index == self.gpu).clicked() {
                    self.gpu = index;
                }
            }
        });
        ui.separator();
        let device = GPU_MODELS[self.gpu].device();
        overview::heading(ui, &device);
        match &plans[self.gpu] {
            Ok(plan) => {
                bars::budget(ui, &device, plan);
                ui.add_space(4.0);
                steps::show(ui, &derivation::steps(&device, plan, resources.budget));
            }
            Err(refusal) => {
                ui.label(derivation::refusal(&device, workload, resources.tuning(), *refusal));
                let enough = derivation::enough(refusal.min_bytes);
                let offer = format!("Set the budget to {}", size(enough));
                if enough <= device.total_bytes && ui.button(offer).clicked() {
                    resources.budget = Budget::Bytes(enough);
                }
            }
        }
    }
}
