//! Draws with the compute shaders.

use std::collections::HashMap;

use glam::UVec2;
use rayon::prelude::*;
use shaders::Stage;
use shaders::layout::{Impostor, SAMPLE_SIDE, Uniforms, WORKGROUP};
use wgpu::{Buffer, BufferUsages};

use super::interface::{MAX_WORDS, PageId, Rasteriser, image_layout};
use crate::render::gpu::{Gpu, RenderError};
use crate::render::page::Page;

const WORD: u64 = size_of::<u32>() as u64;
/// Enough to fill the largest GPUs. Fewer lines than this get several threads each.
const TARGET_THREADS: u32 = 1 << 19;
const MAX_LANES: u32 = 128;
/// About the spans of a line. Lanes beyond these share a span.
const TYPICAL_SPANS: u32 = 16;
/// Well under the 65,535 that every device allows.
const GROUPS_ACROSS: u32 = 1024;
/// Uploads are cut into pieces that several threads stage at once.
const UPLOAD_BYTES: usize = 2 << 20;

pub struct GpuRasteriser {
    gpu: Gpu,
    errors_before: u32,
    /// In the order of [`Stage::ALL`], each compiled when first used.
    pipelines: [std::cell::OnceCell<wgpu::ComputePipeline>; Stage::ALL.len()],
    uniforms: Buffer,
    canvas: Buffer,
    image: Buffer,
    samples: Buffer,
    highlighted: Buffer,
    pages: HashMap<PageId, StoredPage>,
    last_page: PageId,
}

enum StoredPage {
    Lines { lines: Buffer, knots: Buffer, colours: Option<Buffer> },
    Charges(Buffer),
}

fn buffer(gpu: &Gpu, label: &str, size: u64, usage: BufferUsages) -> Buffer {
    let usage = usage | BufferUsages::COPY_DST;
    let (label, size) = (Some(label), size.max(WORD));
    let descriptor = wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false };
    gpu.device.create_buffer(&descriptor)
}

fn storage(gpu: &Gpu, label: &str, size: u64) -> Buffer {
    buffer(gpu, label, size, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
}

fn upload<T: bytemuck::Pod>(gpu: &Gpu, label: &str, values: &[T]) -> Buffer {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    let buffer = storage(gpu, label, bytes.len() as u64);
    bytes.par_chunks(UPLOAD_BYTES).enumerate().for_each(|(index, piece)| {
        gpu.queue.write_buffer(&buffer, (index * UPLOAD_BYTES) as u64, piece);
    });
    buffer
}

impl GpuRasteriser {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            errors_before: gpu.error_count(),
            pipelines: Default::default(),
            uniforms: buffer(gpu, "uniforms", size_of::<Uniforms>() as u64, BufferUsages::UNIFORM),
            canvas: storage(gpu, "canvas", 0),
            image: storage(gpu, "image", 0),
            samples: storage(gpu, "samples", u64::from(SAMPLE_SIDE * SAMPLE_SIDE) * WORD),
            highlighted: storage(gpu, "highlighted", 0),
            pages: HashMap::new(),
            last_page: PageId::default(),
            gpu: gpu.clone(),
        }
    }

    fn pipeline(&self, stage: Stage) -> &wgpu::ComputePipeline {
        self.pipelines[stage as usize].get_or_init(|| {
            let (device, label) = (&self.gpu.device, format!("{stage:?}"));
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(&label),
                source: wgpu::ShaderSource::Wgsl(stage.source().into()),
            });
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&label),
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        })
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Runs a stage on the uniforms, the canvas and its own `buffers`.
    fn dispatch(&self, stage: Stage, u: Uniforms, buffers: &[&Buffer], threads: u32) {
        let groups = threads.div_ceil(WORKGROUP).max(1);
        let u = Uniforms { groups_across: groups.min(GROUPS_ACROSS), ..u };
        self.gpu.queue.write_buffer(&self.uniforms, 0, bytemuck::bytes_of(&u));

        let pipeline = self.pipeline(stage);
        let bound = [&self.uniforms, &self.canvas].into_iter().chain(buffers.iter().copied());
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(bound.map(Buffer::as_entire_binding)).map(entry).collect();
        let bindings = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bindings, &[]);
            pass.dispatch_workgroups(u.groups_across, groups.div_ceil(u.groups_across), 1);
        });
    }

    fn resolve(&mut self, u: &Uniforms) {
        let bytes = u64::from(u.image_stride) * u64::from(u.size.y) * WORD;
        if self.image.size() != bytes {
            self.image = storage(&self.gpu, "image", bytes);
        }
        self.dispatch(Stage::Resolve, *u, &[&self.image], u.pixels() as u32);
    }

    fn download(&self, source: &Buffer) -> Result<Vec<u32>, RenderError> {
        let staging = buffer(&self.gpu, "download", source.size(), BufferUsages::MAP_READ);
        self.submit(|encoder| encoder.copy_buffer_to_buffer(source, 0, &staging, 0, source.size()));
        // A failure to map shows below, where the range is asked for.
        staging.map_async(wgpu::MapMode::Read, .., |_| ());
        self.wait();
        match staging.get_mapped_range(..) {
            Ok(bytes) if !self.has_failed() => Ok(bytemuck::pod_collect_to_vec(&bytes[..])),
            _ => Err(self.gpu.failure()),
        }
    }
}

impl Rasteriser for GpuRasteriser {
    fn name(&self) -> &str {
        self.gpu.name()
    }

    fn can_hold(&self, size: UVec2) -> bool {
        let limits = self.gpu.device.limits();
        let max = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size);
        size.as_u64vec2().element_product() * MAX_WORDS * WORD <= max.min(u32::MAX.into())
    }

    fn clear(&mut self, u: &Uniforms, highlighted: &[u32], occluders: &[u32]) {
        let bytes = (u.canvas_words() + occluders.len()) as u64 * WORD;
        if self.canvas.size() == bytes {
            self.submit(|encoder| encoder.clear_buffer(&self.canvas, 0, None));
        } else {
            self.canvas = storage(&self.gpu, "canvas", bytes);
        }
        if !occluders.is_empty() {
            let offset = u.canvas_words() as u64 * WORD;
            self.gpu.queue.write_buffer(&self.canvas, offset, bytemuck::cast_slice(occluders));
        }
        if !highlighted.is_empty() {
            self.highlighted = upload(&self.gpu, "highlighted", highlighted);
        }
    }

    fn store(&mut self, page: &Page<'_>) -> PageId {
        let gpu = &self.gpu;
        let stored = match page {
            Page::Charges(impostors) => StoredPage::Charges(upload(gpu, "charges", impostors)),
            Page::Lines { lines, knots, colours } => StoredPage::Lines {
                lines: upload(gpu, "lines", lines),
                knots: upload(gpu, "knots", knots),
                colours: (!colours.is_empty()).then(|| upload(gpu, "colours", colours)),
            },
        };
        // Starts the copy now, so that staging memory doesn't pile up until the next frame.
        gpu.queue.submit([]);
        self.pages.insert(self.last_page.advance(), stored);
        self.last_page
    }

    fn replace(&mut self, page: PageId, index: usize, impostor: Impostor) {
        if let StoredPage::Charges(impostors) = &self.pages[&page] {
            let offset = (index * size_of::<Impostor>()) as u64;
            self.gpu.queue.write_buffer(impostors, offset, bytemuck::bytes_of(&impostor));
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
            StoredPage::Lines { lines, knots, colours } => {
                let lanes = (TARGET_THREADS / u.count.max(1)).clamp(1, MAX_LANES);
                let parts = (lanes / TYPICAL_SPANS).max(1);
                let u = Uniforms { lanes, parts, knot_colours: colours.is_some().into(), ..*u };
                // Something must be bound where the colours go, though it is never read.
                let buffers = [knots, lines, colours.as_ref().unwrap_or(lines), &self.highlighted];
                self.dispatch(Stage::Lines, u, &buffers, u.count * lanes);
            }
        }
    }

    fn is_async(&self) -> bool {
        true
    }

    fn wait(&self) {
        self.gpu.wait();
    }

    fn sample_density(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError> {
        self.dispatch(Stage::SampleDensity, *u, &[&self.samples], SAMPLE_SIDE * SAMPLE_SIDE);
        self.download(&self.samples)
    }

    fn read(&mut self, u: &Uniforms) -> Result<Vec<u32>, RenderError> {
        self.resolve(u);
        self.download(&self.image)
    }

    fn present(&mut self, u: &Uniforms, _: &Gpu, texture: &wgpu::Texture) {
        self.resolve(u);
        let source = wgpu::TexelCopyBufferInfo { buffer: &self.image, layout: image_layout(u) };
        self.submit(|encoder| {
            encoder.copy_buffer_to_texture(source, texture.as_image_copy(), texture.size());
        });
    }

    fn canvas_bytes(&self) -> u64 {
        [&self.canvas, &self.image, &self.samples].map(Buffer::size).iter().sum()
    }

    fn has_failed(&self) -> bool {
        self.gpu.error_count() != self.errors_before
    }
}
