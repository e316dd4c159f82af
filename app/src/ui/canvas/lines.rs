//! Hosts the renderer, whose textures egui paints between the layers of the display list.

use compute::lines::Batch;
use compute::platform::Instant;
use compute::run::Event;
use compute::workload::Workload;
use eframe::egui_wgpu::RenderState;
use eframe::wgpu::{FilterMode, TextureView};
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
    lines: Registered,
    lit: Registered,
}

/// One of the renderer's textures, and what egui calls it.
#[derive(Default)]
struct Registered(Option<(TextureView, TextureId)>);

impl Lines {
    pub fn new(context: &eframe::CreationContext) -> Self {
        let graphics = context.wgpu_render_state.as_ref().map(|state| {
            let gpu = Gpu::from_device(&state.adapter, state.device.clone(), state.queue.clone());
            let (lines, lit) = Default::default();
            Graphics { state: state.clone(), renderer: Renderer::new(&gpu), gpu, lines, lit }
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
        editor.notices.warn(graphics.gpu.take_error());
        let texture = graphics.lines.follow(&graphics.state, graphics.renderer.texture())?;
        Some(covering(texture, rect, editor, scale))
    }

    pub fn renderer(&mut self) -> Option<&mut Renderer> {
        self.graphics.as_mut().map(|graphics| &mut graphics.renderer)
    }

    /// The shape that shows the lit picture, if the renderer has drawn that.
    pub fn lit(&mut self, rect: Rect, editor: &Editor, scale: f32) -> Option<Shape> {
        let graphics = self.graphics.as_mut()?;
        let texture = graphics.lit.follow(&graphics.state, graphics.renderer.lit_texture())?;
        Some(covering(texture, rect, editor, scale))
    }
}

/// Shows a texture of the whole picture. Its texels must fall on pixels, or it blurs.
fn covering(texture: TextureId, rect: Rect, editor: &Editor, scale: f32) -> Shape {
    let size = (editor.view().size * scale).round() / scale;
    let target = Rect::from_min_size(rect.min.round_to_pixels(scale), egui::vec2(size.x, size.y));
    let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
    Shape::image(texture, target, whole, Color32::WHITE)
}

impl Registered {
    fn follow(&mut self, state: &RenderState, view: Option<&TextureView>) -> Option<TextureId> {
        if let Some((_, old)) = self.0.take_if(|(old, _)| Some(&*old) != view) {
            state.renderer.write().free_texture(&old);
        }
        let view = view?;
        let register = || {
            let mut painter = state.renderer.write();
            (view.clone(), painter.register_native_texture(&state.device, view, FilterMode::Linear))
        };
        Some(self.0.get_or_insert_with(register).1)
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
