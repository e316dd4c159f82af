//! A window that notes when it shows its first lines, and then drags its own view round.

use std::time::Instant;

use egui::{Event, Modifiers, PointerButton, vec2};

use crate::ui::window::Window;

#[derive(Default)]
pub struct Times {
    pub shown: Option<Instant>,
    /// When each frame of the drag began.
    pub frames: Vec<Instant>,
}

pub struct Timed<'a> {
    pub window: Window,
    /// How many frames the drag lasts.
    pub turns: usize,
    pub times: &'a mut Times,
}

impl eframe::App for Timed<'_> {
    fn raw_input_hook(&mut self, _: &egui::Context, input: &mut egui::RawInput) {
        let frames = &mut self.times.frames;
        if self.times.shown.is_none() || (frames.is_empty() && !self.window.is_idle()) {
            return;
        }
        let pos =
            self.window.canvas_rect().right_center() + vec2(-6.0 - 5.0 * frames.len() as f32, 90.0);
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        input.events.push(Event::PointerMoved(pos));
        input.events.extend(frames.is_empty().then_some(Event::PointerButton {
            pos,
            button,
            pressed: true,
            modifiers,
        }));
        frames.push(Instant::now());
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        // The frame that drew them has been presented by the time that the next begins.
        if self.window.app.editor.tracing.is_current() {
            self.times.shown.get_or_insert_with(Instant::now);
            if self.turns == 0 || self.times.frames.len() > self.turns {
                ui.send_viewport_cmd(egui::ViewportCommand::Close);
            }
        }
        self.window.ui(ui, frame);
        if self.window.app.editor.tracing.is_current() {
            ui.request_repaint();
        }
    }
}
