//! Each pass's kernel, copy and upload against time.

use std::time::Duration;

use document::notation::{round_step, si, si_to};
use egui::{
    Align2, Color32, Painter, Pos2, Rangef, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2,
};

use super::{bars, table};
use crate::diagnostics::recording::{Activity, Interval, Pass, Recording};
use crate::diagnostics::size;
use crate::numbers::count;
use crate::ui::theme::{self, Palette};
use crate::ui::widgets;

const NAME_WIDTH: f32 = 52.0;
const LANE_HEIGHT: f32 = 22.0;
const AXIS_HEIGHT: f32 = 18.0;
const MAX_ZOOM: f64 = 1000.0;

/// The part of the run that is in view.
pub struct Timeline {
    zoom: f64,
    /// Where the view starts, as a fraction of the run.
    start: f64,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { zoom: 1.0, start: 0.0 }
    }
}

/// Where times fall across the plot.
#[derive(Clone, Copy)]
struct Scale {
    across: Rangef,
    first_second: f64,
    seconds: f64,
}

impl Scale {
    fn x(self, second: f64) -> f32 {
        self.across.min + self.across.span() * ((second - self.first_second) / self.seconds) as f32
    }

    /// At least a hairline wide, however short.
    fn span(self, interval: &Interval) -> Rangef {
        let left = self.x(interval.start.as_secs_f64());
        Rangef::new(left, self.x(interval.end.as_secs_f64()).max(left + 0.8))
    }
}

fn colour(activity: Activity) -> Color32 {
    bars::colour_of(match activity {
        Activity::Kernel => "step log",
        Activity::Copy => "staging buffers",
        Activity::Upload => "tree cells",
    })
}

fn time(duration: Duration) -> String {
    si(duration.as_secs_f64(), "s")
}

impl Timeline {
    pub fn show(&mut self, ui: &mut Ui, recording: &Recording) {
        let lanes = recording.workers.len() * Activity::ALL.len();
        let size = vec2(ui.available_width(), lanes as f32 * LANE_HEIGHT + AXIS_HEIGHT);
        let (whole, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        let name = "Timeline of kernels, copies and uploads";
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let plot =
            whole.with_min_x(whole.left() + NAME_WIDTH).with_max_y(whole.bottom() - AXIS_HEIGHT);
        self.navigate(ui, &response, plot.x_range());

        let length = recording.length().as_secs_f64().max(1e-6);
        let scale = Scale {
            across: plot.x_range(),
            first_second: self.start * length,
            seconds: length / self.zoom,
        };
        axis(ui, plot, scale);
        let mut hovered = None;
        for lane in 0..lanes {
            let top = plot.top() + lane as f32 * LANE_HEIGHT;
            let rect = Rect::from_x_y_ranges(plot.x_range(), top + 2.0..=top + LANE_HEIGHT - 2.0);
            hovered = hovered.or(draw_lane(ui, recording, lane, rect, scale, response.hover_pos()));
        }
        if let Some(pass) = hovered {
            response.on_hover_ui_at_pointer(|ui| describe(ui, pass));
        }
        widgets::slider(ui, "Zoom", &mut self.zoom, 1.0..=MAX_ZOOM);
        totals(ui, recording);
    }

    fn navigate(&mut self, ui: &Ui, response: &Response, across: Rangef) {
        if let Some(pointer) = response.hover_pos() {
            let fraction = f64::from((pointer.x - across.min) / across.span());
            let zoom =
                (self.zoom * f64::from(ui.input(|input| input.zoom_delta()))).clamp(1.0, MAX_ZOOM);
            self.start += fraction / self.zoom - fraction / zoom;
            self.zoom = zoom;
        }
        self.start -= f64::from(response.drag_delta().x / across.span()) / self.zoom;
        self.start = self.start.min(1.0 - 1.0 / self.zoom).max(0.0);
        if response.double_clicked() {
            *self = Self::default();
        }
    }
}

fn axis(ui: &Ui, plot: Rect, scale: Scale) {
    let (palette, painter) = (Palette::of(ui), ui.painter());
    painter.rect_filled(plot, 3, palette.well);
    let step = round_step(scale.seconds / 2.5);
    let ticks = ((scale.first_second / step).ceil() as u64..).map(|tick| tick as f64 * step);
    for second in ticks.take_while(|&second| scale.x(second) <= plot.right()) {
        let x = scale.x(second);
        painter.vline(x, plot.y_range(), (1.0, palette.hover));
        if x < plot.right() - 18.0 {
            let (at, text) = (pos2(x, plot.bottom() + 3.0), si_to(second, "s", 5));
            painter.text(at, Align2::CENTER_TOP, text, theme::regular(10.5), palette.muted);
        }
    }
}

/// Returns the pass under the pointer.
fn draw_lane<'a>(
    ui: &Ui,
    recording: &'a Recording,
    lane: usize,
    rect: Rect,
    scale: Scale,
    pointer: Option<Pos2>,
) -> Option<&'a Pass> {
    let (worker, activity) =
        (lane / Activity::ALL.len(), Activity::ALL[lane % Activity::ALL.len()]);
    let name = match recording.workers.len() {
        1 => activity.name().to_owned(),
        _ => format!("{} {}", activity.name(), worker + 1),
    };
    let at = rect.left_center() - vec2(NAME_WIDTH, 0.0);
    ui.painter().text(at, Align2::LEFT_CENTER, name, theme::regular(11.5), Palette::of(ui).muted);

    let (painter, mut painted_to, mut hovered) = (ui.painter_at(rect), rect.left(), None);
    for pass in recording.passes_of(worker) {
        let Some(interval) = pass.interval(activity) else { continue };
        let block = Rect::from_x_y_ranges(scale.span(&interval), rect.y_range());
        if pointer.is_some_and(|pointer| block.expand(1.0).contains(pointer)) {
            hovered = Some(pass);
        }
        // Thousands of passes may fall on the same few pixels.
        if block.right() > painted_to + 0.4 && block.left() < rect.right() {
            draw_block(&painter, block, colour(activity), pass.timing.segment);
            painted_to = block.right();
        }
    }
    hovered
}

/// Alternate segments are lighter, so that one can be followed from lane to lane.
fn draw_block(painter: &Painter, block: Rect, colour: Color32, segment: u64) {
    let lightening = if segment % 2 == 1 { 0.3 } else { 0.0 };
    painter.rect_filled(block, 1, colour.lerp_to_gamma(Color32::WHITE, lightening));
    let number = (segment + 1).to_string();
    if block.width() > 4.0 + 7.0 * number.len() as f32 {
        let black = Color32::from_black_alpha(220);
        painter.text(block.center(), Align2::CENTER_CENTER, number, theme::semibold(10.5), black);
    }
}

fn describe(ui: &mut Ui, pass: &Pass) {
    let timing = &pass.timing;
    ui.set_max_width(220.0);
    ui.strong(format!("Segment {}", timing.segment + 1));
    widgets::readout(ui, &count(timing.seeds.len(), "line"), &size(timing.bytes));
    for activity in Activity::ALL {
        if let Some(interval) = pass.interval(activity) {
            let duration = interval.end.saturating_sub(interval.start);
            widgets::readout(ui, activity.name(), &time(duration));
        }
    }
}

fn totals(ui: &mut Ui, recording: &Recording) {
    table::header(ui, &format!("In {}", time(recording.length())), &["Busy", "Hidden"]);
    for activity in Activity::ALL {
        let hidden = recording.hidden(activity).filter(|_| activity != Activity::Kernel);
        let hidden = hidden.map_or(String::new(), |fraction| format!("{:.0}%", fraction * 100.0));
        let busy = time(recording.busy(activity));
        table::row(ui, Some(colour(activity)), activity.name(), &[&busy, &hidden]);
    }
    let copy = if recording.workers.iter().any(|worker| worker.device.is_gpu()) {
        "A copy brings lines from the GPU to a staging buffer"
    } else {
        "On the CPU a copy packs lines into a staging buffer"
    };
    let text = format!(
        "{copy}, and an upload hands them to the renderer. Either is hidden while a later kernel runs. \
         The gap at the start is seeding, planning, allocating and any tree. In a later gap, every \
         staging buffer is waiting for the window."
    );
    widgets::small_print(ui, &text);
}
