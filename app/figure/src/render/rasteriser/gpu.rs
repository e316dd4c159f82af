//! Draws with the compute shaders.

use std::collections::HashMap;

use bytemuck::cast_slice;
use glam::UVec2;
use shaders::Stage;
use shaders::layout::{Impostor, LOOK_DENSITY, SAMPLE_SIDE, Uniforms};
use wgpu::Buffer;

use super::interface::{MAX_WORDS, PageId, Rasteriser};
use super::lit::{LitShaders, STAGES};
use crate::render::device::{Device, WORD};
use crate::render::gpu::{Gpu, RenderError};
use crate::render::page::Page;
use crate::render::solids::Drawing;
use crate::render::target::Target;

/// Enough to fill the largest GPUs. Fewer lines than this get several threads each.
const TARGET_THREADS: u32 = 1 << 19;
const MAX_LANES: u32 = 128;
/// About the spans of a line. Lanes beyond these share a span.
const TYPICAL_SPANS: u32 = 16;

pub struct GpuRasteriser {
    device: Device,
    canvas: Buffer,
    image: Buffer,
    samples: Buffer,
    highlighted: Buffer,
    pages: HashMap<PageId, StoredPage>,
    last_page: PageId,
    /// `None` while the picture is flat.
    lit: Option<LitShaders>,
    lit_budget_bytes: u64,
}

enum StoredPage {
    Lines { lines: Buffer, knots: Buffer, colours: Buffer, is_coloured: bool },
    Charges(Buffer),
}

impl GpuRasteriser {
    pub fn new(gpu: &Gpu, lit_budget_bytes: u64) -> Self {
        let device = Device::new(gpu);
        Self {
            canvas: device.storage("canvas", 0),
            image: device.storage("image", 0),
            samples: device.storage("samples", u64::from(SAMPLE_SIDE * SAMPLE_SIDE) * WORD),
            highlighted: device.storage("highlighted", 0),
            pages: HashMap::new(),
            last_page: PageId::default(),
            lit: None,
            lit_budget_bytes,
            device,
        }
    }

    /// Runs a stage on the uniforms, the canvas and its own `buffers`.
    fn dispatch(&self, stage: Stage, u: Uniforms, buffers: &[&Buffer], threads: u32) {
        self.device.commands().dispatch(stage, &u, &[&[&self.canvas], buffers].concat(), threads);
    }

    fn resolve(&mut self, u: &Uniforms) {
        let bytes = u64::from(u.image_stride) * u64::from(u.size.y) * WORD;
        self.device.resize(&mut self.image, "image", bytes);
        self.dispatch(Stage::Resolve, *u, &[&self.image], u.pixels() as u32);
    }

    /// Draws a lit picture, and returns what holds it.
    fn lit(&mut self, drawing: &Drawing) -> Option<(&Device, &LitShaders)> {
        if drawing.solids.0.is_empty() {
            self.lit = None;
            return None;
        }
        let device = Some(&self.device).filter(|device| device.has_compiled(&STAGES))?;
        let lit = self.lit.get_or_insert_with(|| LitShaders::new(device, self.lit_budget_bytes));
        lit.draw(device, drawing).then_some((device, lit))
    }
}

impl Rasteriser for GpuRasteriser {
    fn name(&self) -> &str {
        self.device.gpu.name()
    }

    fn can_hold(&self, size: UVec2) -> bool {
        let pixels = size.with_y(size.y.next_multiple_of(2)).as_u64vec2().element_product();
        pixels * MAX_WORDS * WORD <= self.device.max_buffer_bytes()
    }

    fn clear(&mut self, u: &Uniforms, highlighted: &[u32]) {
        let Self { device, canvas, .. } = self;
        device.resize(canvas, "canvas", (u.canvas_words() + u.occluder_words()) as u64 * WORD);
        device.commands().encoder().clear_buffer(canvas, 0, None);
        if !highlighted.is_empty() {
            [self.highlighted] = device.upload([("highlighted", cast_slice(highlighted))]);
        }
    }

    fn set_occluders(&mut self, u: &Uniforms, occluders: &[u32]) {
        let offset = u.canvas_words() as u64 * WORD;
        self.device.write([(&self.canvas, offset, cast_slice(occluders))]);
    }

    fn draw_occluders(&mut self, u: &Uniforms, drawing: &Drawing) -> bool {
        let (canvas, offset) = (self.canvas.clone(), u.canvas_words() as u64 * WORD);
        let Some((device, lit)) = self.lit(drawing) else { return false };
        let size = lit.occluders.size();
        device.commands().encoder().copy_buffer_to_buffer(&lit.occluders, 0, &canvas, offset, size);
        true
    }

    fn draw_lit(&mut self, drawing: &Drawing, target: &mut Target) -> bool {
        let Some((device, lit)) = self.lit(drawing) else { return false };
        device.present(&lit.image, target.sized(&device.gpu, drawing.camera.pixels()));
        true
    }

    fn compile_lit(&self) {
        self.device.compile(&STAGES);
    }

    fn lit_bytes(&self) -> u64 {
        self.lit.as_ref().map_or(0, LitShaders::bytes)
    }

    fn store(&mut self, page: &Page<'_>) -> PageId {
        let stored = match page {
            Page::Charges(impostors) => {
                let [impostors] = self.device.upload([("charges", cast_slice(impostors))]);
                StoredPage::Charges(impostors)
            }
            Page::Lines { lines, knots, colours } => {
                let is_coloured = !colours.is_empty();
                let [lines, knots, colours] = self.device.upload([
                    ("lines", cast_slice(lines)),
                    ("knots", cast_slice(knots)),
                    ("colours", cast_slice(colours)),
                ]);
                StoredPage::Lines { lines, knots, colours, is_coloured }
            }
        };
        self.pages.insert(self.last_page.advance(), stored);
        self.last_page
    }

    fn replace(&mut self, page: PageId, index: usize, impostor: Impostor) {
        if let StoredPage::Charges(impostors) = &self.pages[&page] {
            let offset = (index * size_of::<Impostor>()) as u64;
            self.device.gpu.queue.write_buffer(impostors, offset, bytemuck::bytes_of(&impostor));
        }
    }

    fn free(&mut self, page: PageId) {
        self.pages.remove(&page);
    }

    fn draw(&mut self, u: &Uniforms, page: PageId) {
        match &self.pages[&page] {
            StoredPage::Charges(impostors) => {
                self.dispatch(Stage::Charges, *u, &[impostors], u.count)
            }
            StoredPage::Lines { lines, knots, colours, is_coloured } => {
                let stage = if u.look == LOOK_DENSITY { Stage::Density } else { Stage::Lines };
                let lanes = (TARGET_THREADS / u.count.max(1)).clamp(1, MAX_LANES);
                let parts = (lanes / TYPICAL_SPANS).max(1);
                let u = Uniforms { lanes, parts, knot_colours: (*is_coloured).into(), ..*u };
                let buffers = [knots, lines, colours, &self.highlighted];
                self.dispatch(stage, u, &buffers, u.count * lanes);
            }
        }
    }

    fn is_async(&self) -> bool {
        true
    }

    fn wait(&self) {
        self.device.gpu.wait();
    }

    fn sample_density(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError> {
        self.dispatch(Stage::SampleDensity, *u, &[&self.samples], SAMPLE_SIDE * SAMPLE_SIDE);
        self.device.download(&self.samples)
    }

    fn read(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError> {
        self.resolve(u);
        self.device.download(&self.image)
    }

    fn present(&mut self, u: &Uniforms, _: &Gpu, texture: &wgpu::Texture) {
        self.resolve(u);
        self.device.present(&self.image, texture);
    }

    fn canvas_bytes(&self) -> u64 {
        [&self.canvas, &self.image, &self.samples].map(Buffer::size).iter().sum()
    }

    fn has_failed(&self) -> bool {
        self.device.has_failed()
    }
}
