//! What is always at the top of the panel: the device, three figures and the segments.

use compute::device::Device;
use compute::memory::plan::Plan;
use compute::run::WorkerPlan;
use document::notation::si;
use egui::{Align2, Color32, Frame, Label, Rect, RichText, Role, Sense, Ui, WidgetInfo, vec2};

use super::bars;
use crate::diagnostics::recording::Recording;
use crate::diagnostics::{derivation, size};
use crate::numbers::{count, grouped};
use crate::ui::theme::{self, Palette, RADIUS};
use crate::ui::widgets;

/// Segments that would be narrower than this share a cell.
const MIN_CELL_WIDTH: f32 = 3.0;
const NAME_WIDTH: f32 = 66.0;
const NUMBER_WIDTH: f32 = 38.0;

pub fn choose_worker(ui: &mut Ui, recording: &Recording, worker: &mut usize) {
    if recording.workers.len() > 1 {
        let name = |(number, it): (u32, &WorkerPlan)| format!("{number}: {}", it.device.name);
        let names: Vec<String> = (1..).zip(&recording.workers).map(name).collect();
        let options: Vec<_> = names.iter().map(String::as_str).enumerate().collect();
        widgets::choice(ui, "Worker", worker, &options);
    }
}

pub fn heading(ui: &mut Ui, device: &Device) {
    ui.add(Label::new(RichText::new(&device.name).font(theme::semibold(15.0))).truncate());
    ui.add_space(-4.0);
    widgets::small_print(ui, &derivation::device_line(device));
}

pub fn figures(ui: &mut Ui, recording: &Recording, plan: &Plan) {
    let rates = recording.throughput();
    let figures = [
        (size(plan.planned_bytes), "planned"),
        (rates.map_or("–".into(), |(lines, _)| si(lines, "")), "lines a second"),
        (rates.map_or("–".into(), |(_, bytes)| si(bytes, "B/s")), "of finished lines"),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (value, name)) in columns.iter_mut().zip(figures) {
            let tile = Frame::new().fill(Palette::of(ui).well).corner_radius(RADIUS);
            tile.inner_margin(vec2(9.0, 6.0)).show(ui, |ui| {
                ui.take_available_width();
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.add(Label::new(RichText::new(value).font(theme::semibold(15.0))).truncate());
                ui.add(Label::new(RichText::new(name).small().weak()).truncate());
            });
        }
    });
}

/// The split that memory forces, above the split that is run, where a cell fills as its lines arrive.
pub fn segments(ui: &mut Ui, recording: &Recording, worker: usize) {
    widgets::section(ui, "Segments");
    let (plan, progress) = (&recording.workers[worker].plan, recording.progress(worker));
    let forced = vec![1.0; plan.memory_segments as usize];
    let state = format!("Memory forces {}", count(forced.len(), "segment"));
    cells(ui, "By memory", &forced, bars::colour_of("staging buffers"), state);
    let done = progress.iter().filter(|&&fraction| fraction == 1.0).count();
    let state = format!("{done} of {} done", count(progress.len(), "segment"));
    cells(ui, "As run", &progress, Palette::of(ui).accent, state);
    match recording.waiting {
        Some(ahead) => {
            ui.label(format!("Waiting for memory, behind {}.", count(ahead, "other request")))
        }
        None => ui.label(derivation::summary(plan)),
    };
}

/// A named row with a cell for each of `fractions`, filled that far, and then their number.
fn cells(ui: &mut Ui, name: &str, fractions: &[f32], colour: Color32, state: String) {
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), 14.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::ProgressIndicator, true, &state));
    response.on_hover_text(state);
    let (palette, painter, font) = (Palette::of(ui), ui.painter(), theme::regular(11.5));
    painter.text(row.left_center(), Align2::LEFT_CENTER, name, font, palette.muted);
    let (number, font) = (grouped(fractions.len()), theme::semibold(11.5));
    let number = painter.text(row.right_center(), Align2::RIGHT_CENTER, number, font, palette.text);
    let right = (number.left() - 6.0).min(row.right() - NUMBER_WIDTH);
    let track = row.with_min_x(row.left() + NAME_WIDTH).with_max_x(right);

    let together = (fractions.len() as f32 * MIN_CELL_WIDTH / track.width()).ceil().max(1.0);
    let cells = fractions.chunks(together as usize);
    let pitch = track.width() / cells.len().max(1) as f32;
    let gap = if pitch > 12.0 { 2.0 } else { 1.0 };
    for (index, fractions) in cells.enumerate() {
        let corner = track.min + vec2(pitch * index as f32, 0.0);
        let cell = Rect::from_min_size(corner, vec2(pitch - gap, track.height()));
        let fraction = fractions.iter().sum::<f32>() / fractions.len() as f32;
        painter.rect_filled(cell, gap, palette.hover);
        if fraction > 0.0 {
            painter.rect_filled(
                cell.with_max_x(cell.left() + cell.width() * fraction),
                gap,
                colour,
            );
        }
    }
}

/// Points a job that teaches nothing about splitting to one that does. Returns whether to open it.
pub fn offer_demo(ui: &mut Ui, plan: &Plan) -> bool {
    let explanation = "A scene with so many lines that the budget decides how they are split";
    plan.grids_needed <= 1 && ui.link("Open the memory demo").on_hover_text(explanation).clicked()
}
