//! Messages that appear over the picture and go by themselves. Errors wait to be dismissed.

use egui::{Align2, Area, Context, Id, Label, Margin, Order, Rect, Ui, vec2};

use super::widgets::{self, IconButton};
use super::{icons, theme};
use crate::editor::{Notice, Severity};

const MAX_SHOWN: usize = 4;

#[derive(Default)]
pub struct Toasts {
    /// Each with the time at which it goes.
    shown: Vec<(Notice, f64)>,
}

impl Toasts {
    /// Returns whether there were any.
    pub fn dismiss(&mut self) -> bool {
        !std::mem::take(&mut self.shown).is_empty()
    }

    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.shown.iter().map(|(notice, _)| notice)
    }

    pub fn show(&mut self, ctx: &Context, canvas: Rect, arrivals: Vec<Notice>) {
        widgets::show_refusal(ctx);
        let now = ctx.time();
        for notice in arrivals {
            let seconds = match notice.severity {
                Severity::Info => 4.0,
                Severity::Warning => 12.0,
                Severity::Error => f64::INFINITY,
            };
            self.shown.retain(|(old, _)| *old != notice);
            self.shown.push((notice, now + seconds));
        }
        self.shown.retain(|&(_, until)| now < until);
        self.shown.drain(..self.shown.len().saturating_sub(MAX_SHOWN));
        let Some(soonest) = self.shown.iter().map(|&(_, until)| until).reduce(f64::min) else {
            return;
        };
        if soonest.is_finite() {
            ctx.request_repaint_after_secs((soonest - now) as f32);
        }
        let area =
            Area::new(Id::unique("toasts")).order(Order::Foreground).pivot(Align2::CENTER_BOTTOM);
        area.fixed_pos(canvas.center_bottom() - vec2(0.0, 40.0)).show(ctx, |ui| {
            let width = (canvas.width() - 160.0).clamp(200.0, 520.0);
            self.shown.retain(|(notice, _)| !toast(ui, notice, width));
        });
    }
}

/// Returns whether it was dismissed.
fn toast(ui: &mut Ui, notice: &Notice, width: f32) -> bool {
    let margin = Margin { left: 12, right: 8, top: 9, bottom: 8 };
    let shown = theme::floating(ui.style()).inner_margin(margin).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        let row = ui.horizontal_top(|ui| {
            widgets::severity_icon(ui, notice.severity);
            let label = Label::new(widgets::sentence(&notice.text)).wrap();
            ui.allocate_ui(vec2(width, 0.0), |ui| ui.add(label));
            ui.add(IconButton::new(icons::CLOSE, "Dismiss").height(18.0)).clicked()
        });
        row.inner
    });
    shown.inner
}
