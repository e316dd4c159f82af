//! The button that measures the three transfer modes, and its results.

use std::sync::Arc;

use compute::device::Device;
use document::notation::si;
use egui::{Button, ProgressBar, Ui};

use super::bars::{self, Part};
use crate::diagnostics::derivation::{transfer_explanation, transfer_name};
use crate::diagnostics::transfers::{METHOD, Measurement, measure};
use crate::editor::Severity;
use crate::editor::background::Task;
use crate::ui::theme::Palette;
use crate::ui::widgets;

const ON_CPU: &str = "This job runs on the CPU, and only a CUDA device transfers.";

#[derive(Default)]
pub struct Transfers {
    task: Option<Task<Vec<Measurement>>>,
    outcome: Option<anyhow::Result<Vec<Measurement>>>,
}

impl Transfers {
    pub fn show(&mut self, ui: &mut Ui, device: &Device) {
        if let Some(outcome) = self.task.as_ref().and_then(Task::take) {
            (self.task, self.outcome) = (None, Some(outcome));
        }
        widgets::section(ui, "Transfer modes");
        if let Some(task) = &self.task {
            ui.add(ProgressBar::new(task.progress().unwrap_or(0.0)).text("Measuring"));
        } else if ui.add_enabled(device.is_gpu(), Button::new("Measure all three")).clicked() {
            let (ctx, id) = (ui.ctx().clone(), device.id);
            self.task =
                Some(Task::spawn(Arc::new(move || ctx.request_repaint()), move |context| {
                    Ok(measure(id, &context.cancel, |fraction| context.report(fraction))?)
                }));
        }
        match &self.outcome {
            Some(Ok(measurements)) => results(ui, measurements),
            Some(Err(error)) => widgets::note(ui, Severity::Error, &format!("{error:#}")),
            None if device.is_gpu() => widgets::small_print(ui, METHOD),
            None => widgets::small_print(ui, ON_CPU),
        }
    }
}

fn results(ui: &mut Ui, measurements: &[Measurement]) {
    let rates = measurements.iter().filter_map(|measurement| measurement.bytes_per_second);
    let (best, colour) = (rates.fold(0.0, f64::max), Palette::of(ui).accent);
    for &Measurement { transfer, bytes_per_second } in measurements {
        let rate = bytes_per_second.map_or("not available".into(), |rate| si(rate, "B/s"));
        widgets::readout(ui, transfer_name(transfer), &rate);
        let name = transfer_explanation(transfer).to_owned();
        let part = Part { name, amount: bytes_per_second.unwrap_or(0.0), colour };
        bars::stacked(ui, 8.0, best, &[part]);
    }
    widgets::small_print(ui, METHOD);
}
