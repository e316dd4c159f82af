//! Hosts the line renderer, whose texture egui paints between the layers of the display list.

use compute::lines::Batch;
use compute::platform::Instant;
use compute::run::Event;
use compute::workload::Workload;
use eframe::egui_wgpu::RenderState;
use eframe::wgpu::FilterMode;
use egui::emath::GuiRounding;
use egui::{Color32, Pos2, Rect, Shape, TextureId};
use figure::canvas::Colour;
use figure::render::{Gpu, RenderStats, Renderer};

use crate::diagnostics::recording::Recording;
use crate::editor::{Editor, LineSink};

pub struct Lines {
    /// A window always has one. Tests of everything but the lines run without.
    graphics: Option<Graphics>,
    /// The latest run, for the diagnostics panel.
    pub recording: Option<Recording>,
    /// Whether the last frame left lines undrawn.
    pub unfinished: bool,
}

struct Graphics {
    state: RenderState,
    gpu: Gpu,
    renderer: Renderer,
    texture: Option<TextureId>,
}

impl Lines {
    pub fn new(context: &eframe::CreationContext) -> Self {
        let graphics = context.wgpu_render_state.as_ref().map(|state| {
            let gpu = Gpu::from_device(&state.adapter, state.device.clone(), state.queue.clone());
            Graphics { state: state.clone(), renderer: Renderer::new(&gpu), gpu, texture: None }
        });
        Self { graphics, recording: None, unfinished: false }
    }

    pub fn device_is_lost(&self) -> bool {
        self.graphics.as_ref().is_some_and(|graphics| graphics.gpu.is_lost())
    }

    pub fn stats(&self) -> RenderStats {
        self.graphics.as_ref().map(|graphics| graphics.renderer.stats()).unwrap_or_default()
    }

    /// Brings the lines up to date, and returns the shape that shows them in `rect`.
    pub fn draw(&mut self, ctx: &egui::Context, rect: Rect, editor: &mut Editor) -> Option<Shape> {
        let graphics = self.graphics.as_mut()?;
        let scale = ctx.pixels_per_point();
        let drawn = editor.draw_lines(&mut graphics.renderer, scale);
        self.unfinished = drawn.unfinished || drawn.retrace;
        if self.unfinished {
            ctx.request_repaint();
        }
        if drawn.new_texture {
            graphics.register_texture();
        }
        editor.notices.warn(graphics.gpu.take_error());
        // Texels must fall on pixels, or the lines blur.
        let size = (editor.view().size * scale).round() / scale;
        let target =
            Rect::from_min_size(rect.min.round_to_pixels(scale), egui::vec2(size.x, size.y));
        let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
        Some(Shape::image(graphics.texture?, target, whole, Color32::WHITE))
    }
}

impl Graphics {
    fn register_texture(&mut self) {
        let (device, mut painter) = (&self.state.device, self.state.renderer.write());
        if let Some(old) = self.texture.take() {
            painter.free_texture(&old);
        }
        let register = |view| painter.register_native_texture(device, view, FilterMode::Linear);
        self.texture = self.renderer.texture().map(register);
    }
}

impl LineSink for Lines {
    fn observe(&mut self, event: &Event) {
        Recording::follow(&mut self.recording, event);
    }

    fn begin(&mut self, workload: Workload) {
        if let Some(graphics) = &mut self.graphics {
            graphics.renderer.begin(workload);
        }
    }

    fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>) {
        if let Some(graphics) = &mut self.graphics {
            let started = Instant::now();
            graphics.renderer.push(batch, colours);
            self.recording.iter_mut().for_each(|run| run.uploaded(batch.range(), started));
        }
    }

    fn wants_more(&self) -> bool {
        self.graphics.as_ref().is_none_or(|graphics| graphics.renderer.has_capacity())
    }
}
