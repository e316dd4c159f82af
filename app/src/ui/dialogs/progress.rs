//! The progress of a background job, and the way to cancel it.

use egui::{ProgressBar, RichText};

use super::modal::{above_panels, buttons};
use crate::ui::state::AppState;
use crate::ui::theme::{self, Palette};

/// A job that ends sooner than this many seconds shows nothing.
const DELAY: f64 = 0.25;

pub fn show(AppState { ctx, job: running, .. }: &mut AppState) {
    let Some(job) = running else { return };
    let remaining = job.started + DELAY - ctx.time();
    if remaining > 0.0 {
        return ctx.request_repaint_after_secs(remaining as f32);
    }
    let shown = above_panels(ctx, "job", 40).show(ctx, |ui| {
        ui.set_width(320.0);
        ui.label(RichText::new(format!("{}…", job.title)).font(theme::semibold(14.0)));
        if let Some(done) = job.task.progress() {
            let bar = ProgressBar::new(done).desired_height(6.0).fill(Palette::of(ui).accent);
            ui.add(bar).accessible_name(&job.title);
        }
        let mut cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
        buttons(ui, |ui| cancelled |= ui.button("Cancel").clicked());
        cancelled
    });
    running.take_if(|_| shown.inner);
}
