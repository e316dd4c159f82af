//! The settings that replan the job as they change.

use std::cell::Cell;
use std::ops::RangeInclusive;

use bytesize::ByteSize;
use compute::device::Device;
use compute::memory::plan::{Budget, MAX_MULTIPLICITY, MAX_STAGING_DEPTH, Plan, Tuning, plan};
use compute::run::Resources;
use egui::{Slider, SliderClamping, Ui};

use crate::diagnostics::derivation::{transfer_explanation, transfer_name};
use crate::diagnostics::recording::Recording;
use crate::diagnostics::size;
use crate::diagnostics::transfers::MODES;
use crate::ui::widgets;

const VALUE_WIDTH: f32 = 84.0;
const MIN_BUDGET: u64 = 1 << 20;

/// A logarithmic slider from the least that the job can run in to all that the device has.
pub fn budget(ui: &mut Ui, recording: &Recording, worker: usize, resources: &mut Resources) {
    let device = &recording.workers[worker].device;
    let sharers =
        recording.workers.iter().filter(|other| other.device.id == device.id).count() as u64;
    let mut nothing = resources.tuning();
    nothing.budget = Budget::Bytes(0);
    let refusal = plan(device, &recording.started.workload, nothing).err();
    let min_bytes = refusal.map_or(0, |refusal| refusal.min_bytes * sharers).max(MIN_BUDGET);
    let range = min_bytes as f64..=device.total_bytes.max(min_bytes) as f64;

    widgets::section(ui, "Memory budget");
    let mut bytes = resources.budget.bytes(device) as f64;
    ui.horizontal(|ui| {
        let spacing = ui.spacing_mut();
        spacing.interact_size.x = VALUE_WIDTH;
        let beside = VALUE_WIDTH + 2.0 * spacing.item_spacing.x + 56.0;
        ui.spacing_mut().slider_width = ui.available_width() - beside;
        let refusal = Cell::new(None);
        let parse = |text: &str| {
            let typed = typed_budget(text, &range);
            refusal.set(typed.clone().err());
            typed.ok()
        };
        let slider = Slider::new(&mut bytes, range.clone())
            .logarithmic(true)
            .smart_aim(false)
            .clamping(SliderClamping::Edits)
            .update_while_editing(false)
            .custom_formatter(|bytes, _| size(bytes as u64))
            .custom_parser(parse);
        let (response, refusal) =
            (ui.name_inputs("Memory budget", |ui| ui.add(slider)), refusal.take());
        if response.changed() {
            resources.budget = Budget::Bytes(bytes.ceil() as u64);
        }
        if response.changed() || refusal.is_some() {
            widgets::record_edit(&response, refusal);
        }
        let automatic = egui::Button::selectable(resources.budget == Budget::Free, "Auto");
        let explanation = "Whatever is free now, less headroom for the display";
        if ui.add(automatic.frame_when_inactive(true)).on_hover_text(explanation).clicked() {
            resources.budget = Budget::Free;
        }
    });
}

fn typed_budget(text: &str, range: &RangeInclusive<f64>) -> Result<f64, String> {
    let bytes = typed_size(text).ok_or("Type a size, such as 64 MiB.")?;
    let [least, most] = [range.start(), range.end()].map(|bytes| size(*bytes as u64));
    // A limit is shown rounded, and typing what is shown must work.
    if range.contains(&bytes) || [&least, &most].contains(&&size(bytes as u64)) {
        return Ok(bytes);
    }
    Err(format!("This job can use from {least} to {most} on this device."))
}

/// A bare number is taken as mebibytes, since nobody means so few bytes.
fn typed_size(text: &str) -> Option<f64> {
    let bare = crate::numbers::parse(text).map(|number| number * (1 << 20) as f64);
    bare.or_else(|| Some(text.trim().parse::<ByteSize>().ok()?.0 as f64))
}

pub fn tuning(ui: &mut Ui, device: &Device, plan: &Plan, resources: &mut Resources) {
    let mut multiplicity = resources.multiplicity.unwrap_or(plan.multiplicity);
    if widgets::slider(ui, "Multiplicity", &mut multiplicity, 1..=MAX_MULTIPLICITY) {
        resources.multiplicity = Some(multiplicity);
    }
    widgets::slider(ui, "Staging", &mut resources.staging_depth, 1..=MAX_STAGING_DEPTH);
    let mut transfer = resources.transfer.unwrap_or(plan.capacity.transfer);
    let modes = MODES.map(|mode| (mode, transfer_name(mode), transfer_explanation(mode)));
    ui.add_enabled_ui(device.is_gpu(), |ui| {
        if widgets::property(ui, "Transfer", |ui| widgets::segmented(ui, &mut transfer, &modes)) {
            resources.transfer = Some(transfer);
        }
    });
    let transfer = if device.is_gpu() {
        transfer_explanation(transfer)
    } else {
        "The CPU writes host memory itself, so it has no transfer to choose."
    };
    let text = format!(
        "With one staging buffer, tracing waits while each batch is drawn. {transfer} None of these \
         settings changes a line."
    );
    widgets::small_print(ui, &text);
    reset(ui, resources);
}

pub fn reset(ui: &mut Ui, resources: &mut Resources) {
    if resources.tuning() != Tuning::default() && ui.button("Reset to the defaults").clicked() {
        let Tuning { budget, multiplicity, staging_depth, transfer, .. } = Tuning::default();
        (resources.budget, resources.transfer) = (budget, transfer);
        (resources.multiplicity, resources.staging_depth) = (multiplicity, staging_depth);
    }
}

#[test]
fn sizes_are_read_as_people_type_them() {
    assert_eq!(typed_size("64"), typed_size(" 64 MiB"));
    assert_eq!(typed_size("2GB"), Some(2e9));
    assert_eq!(typed_size("plenty"), None);
}
