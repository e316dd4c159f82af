//! Each pass's kernel, copy, upload and lane use against time.

use std::time::Duration;

use compute::run::{LaneUse, WorkerPlan};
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
const TRACK_HEIGHT: f32 = 22.0;
const AXIS_HEIGHT: f32 = 18.0;
const MAX_ZOOM: f64 = 1000.0;
/// How many passes are in view at first: few enough to tell apart.
const OPENING_PASSES: usize = 4;
/// A worker has a track for each activity, and then one for lane use.
const TRACKS: usize = Activity::ALL.len() + 1;

#[derive(Default)]
pub struct Timeline {
    /// Where the user has moved the view, if at all.
    chosen: Option<View>,
}

/// The part of the run that is in view.
#[derive(Clone, Copy, PartialEq)]
struct View {
    zoom: f64,
    /// Where it starts, as a fraction of the run.
    start: f64,
}

impl View {
    const WHOLE: Self = Self { zoom: 1.0, start: 0.0 };

    fn opening(recording: &Recording, length: f64) -> Self {
        if recording.passes.len() <= OPENING_PASSES {
            return Self::WHOLE;
        }
        let first = recording.first_passes(OPENING_PASSES);
        let (start, end) = (first.start.as_secs_f64(), first.end.as_secs_f64());
        let start = (start - 0.03 * (end - start)).max(0.0);
        Self { zoom: (length / (end - start)).floor().clamp(1.0, MAX_ZOOM), start: start / length }
    }

    fn navigate(&mut self, ui: &Ui, response: &Response, across: Rangef) {
        let pinch = ui.input(|input| input.zoom_delta());
        if let Some(pointer) = response.hover_pos().filter(|_| pinch != 1.0) {
            let fraction = f64::from((pointer.x - across.min) / across.span());
            let zoom = (self.zoom * f64::from(pinch)).clamp(1.0, MAX_ZOOM);
            self.start += fraction / self.zoom - fraction / zoom;
            self.zoom = zoom;
        }
        self.start -= f64::from(response.drag_delta().x / across.span()) / self.zoom;
    }

    fn within_run(self) -> Self {
        Self { start: self.start.min(1.0 - 1.0 / self.zoom).max(0.0), ..self }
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
        let tracks = recording.workers.len() * TRACKS;
        let size = vec2(ui.available_width(), tracks as f32 * TRACK_HEIGHT + AXIS_HEIGHT);
        let (whole, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        let name = "Timeline of kernels, copies and uploads";
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let plot =
            whole.with_min_x(whole.left() + NAME_WIDTH).with_max_y(whole.bottom() - AXIS_HEIGHT);
        let length = recording.length().as_secs_f64().max(1e-6);
        let shown = self.chosen.unwrap_or_else(|| View::opening(recording, length)).within_run();
        let scale = Scale {
            across: plot.x_range(),
            first_second: shown.start * length,
            seconds: length / shown.zoom,
        };
        axis(ui, plot, scale);
        let mut hovered = None;
        for track in 0..tracks {
            let top = plot.top() + track as f32 * TRACK_HEIGHT;
            let rect = Rect::from_x_y_ranges(plot.x_range(), top + 2.0..=top + TRACK_HEIGHT - 2.0);
            hovered =
                hovered.or(draw_track(ui, recording, track, rect, scale, response.hover_pos()));
        }

        let mut view = shown;
        view.navigate(ui, &response, plot.x_range());
        widgets::slider(ui, "Zoom", &mut view.zoom, 1.0..=MAX_ZOOM);
        if response.double_clicked() {
            self.chosen = (shown != View::WHOLE).then_some(View::WHOLE);
        } else if view != shown {
            self.chosen = Some(view);
        }
        if let Some(pass) = hovered {
            response.on_hover_ui_at_pointer(|ui| describe(ui, pass));
        }
        totals(ui, recording);
        lane_totals(ui, recording);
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
fn draw_track<'a>(
    ui: &Ui,
    recording: &'a Recording,
    track: usize,
    rect: Rect,
    scale: Scale,
    pointer: Option<Pos2>,
) -> Option<&'a Pass> {
    let (worker, activity) = (track / TRACKS, Activity::ALL.get(track % TRACKS).copied());
    let name = numbered(recording, worker, activity.map_or("Lanes", Activity::name));
    let at = rect.left_center() - vec2(NAME_WIDTH, 0.0);
    ui.painter().text(at, Align2::LEFT_CENTER, name, theme::regular(11.5), Palette::of(ui).muted);

    let (painter, mut painted_to, mut hovered) = (ui.painter_at(rect), rect.left(), None);
    for pass in recording.passes_of(worker) {
        let Some(interval) = pass.interval(activity.unwrap_or(Activity::Kernel)) else { continue };
        let block = Rect::from_x_y_ranges(scale.span(&interval), rect.y_range());
        if pointer.is_some_and(|pointer| block.expand(1.0).contains(pointer)) {
            hovered = Some(pass);
        }
        // Thousands of passes may fall on the same few pixels.
        if block.right() > painted_to + 0.4 && block.left() < rect.right() {
            match activity {
                Some(activity) => {
                    draw_block(&painter, block, colour(activity), pass.timing.segment)
                }
                None => draw_lane_use(&painter, block, pass.timing.lane_use),
            }
            painted_to = block.right();
        }
    }
    hovered
}

fn numbered(recording: &Recording, worker: usize, name: &str) -> String {
    if recording.workers.len() == 1 { name.to_owned() } else { format!("{name} {}", worker + 1) }
}

/// A bar as high as the share of lanes that were active.
fn draw_lane_use(painter: &Painter, block: Rect, lanes: LaneUse) {
    if let Some(share) = lanes.share() {
        let colour = lanes_colour();
        painter.rect_filled(block, 1, colour.gamma_multiply(0.25));
        painter.rect_filled(
            block.with_min_y(block.bottom() - block.height() * share as f32),
            1,
            colour,
        );
    }
}

fn lanes_colour() -> Color32 {
    bars::colour_of("line state")
}

fn active_lanes(lanes: LaneUse) -> Option<String> {
    Some(format!("{:.1} of {}", lanes.mean_active()?, lanes.width))
}

/// Alternate segments are lighter, so that one can be followed from track to track.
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
    if let Some(active) = active_lanes(timing.lane_use) {
        widgets::readout(ui, "Active lanes", &active);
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

fn lane_totals(ui: &mut Ui, recording: &Recording) {
    table::header(ui, "Lane use", &["Active", "Share"]);
    for (worker, WorkerPlan { device, .. }) in recording.workers.iter().enumerate() {
        let lanes = recording.lane_use(worker);
        let name = numbered(recording, worker, if device.is_gpu() { "Warp" } else { "Vector" });
        let active = active_lanes(lanes).unwrap_or("–".into());
        let share = lanes.share().map_or("–".into(), |share| format!("{:.0}%", share * 100.0));
        table::row(ui, Some(lanes_colour()), &name, &[&active, &share]);
    }
    widgets::small_print(
        ui,
        "A GPU's warp, like a CPU's vector, steps one line in each of its lanes at once. A lane whose \
         line ends takes the next one, so lanes idle only as a pass runs out of lines. Small passes \
         waste the most.",
    );
}
