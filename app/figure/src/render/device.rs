//! Buffers, and the dispatch of the compute shaders.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};

use bytemuck::Pod;
use rayon::prelude::*;
use shaders::Stage;
use shaders::layout::{GROUPS_ACROSS, WORKGROUP};
use wgpu::{Buffer, BufferUsages};

use super::gpu::{Gpu, RenderError};

pub const WORD: u64 = size_of::<u32>() as u64;
/// Room for any stage's uniforms, at the alignment that any device asks for.
const UNIFORM_BYTES: usize = 512;
/// The dispatches in one submission.
const MAX_DISPATCHES: usize = 32;
/// A large upload is cut into pieces of this size, which several threads stage at once.
const STAGING_BYTES: usize = 1 << 20;
/// So many staging buffers are kept, since a driver takes longer to pin memory than to copy it.
const MAX_STAGING: usize = 96;

/// A [`Gpu`], with what it takes to run the shaders.
pub struct Device {
    pub gpu: Gpu,
    errors_before: u32,
    pipelines: Arc<Pipelines>,
    compiler: OnceCell<Option<JoinHandle<()>>>,
    uniforms: Buffer,
    staging: StagingPool,
}

/// In the order of [`Stage::ALL`], each compiled when first used.
#[derive(Default)]
struct Pipelines([OnceLock<wgpu::ComputePipeline>; Stage::ALL.len()]);

/// Mapped buffers that no copy is reading.
#[derive(Clone, Default)]
struct StagingPool(Arc<Mutex<Vec<Buffer>>>);

/// Work that starts when this is dropped, if not before.
pub struct Commands<'a> {
    device: &'a Device,
    encoder: Option<wgpu::CommandEncoder>,
    uniforms: Vec<u8>,
}

fn buffer(gpu: &Gpu, label: &str, size: u64, usage: BufferUsages) -> Buffer {
    let (label, mapped_at_creation) = (Some(label), usage.contains(BufferUsages::MAP_WRITE));
    let size = size.max(WORD);
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation })
}

impl StagingPool {
    fn buffers(&self) -> MutexGuard<'_, Vec<Buffer>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A buffer that begins with these bytes, unless the device has failed.
    fn filled(&self, gpu: &Gpu, bytes: &[u8]) -> Option<Buffer> {
        let (kept, usage) =
            (self.buffers().pop(), BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let staging = kept.unwrap_or_else(|| buffer(gpu, "staging", STAGING_BYTES as u64, usage));
        staging.get_mapped_range_mut(..).ok()?.slice(..bytes.len()).copy_from_slice(bytes);
        staging.unmap();
        Some(staging)
    }

    /// Takes a buffer back when the work that was submitted has run.
    fn recall(&self, staging: Buffer) {
        let pool = self.clone();
        staging.clone().map_async(wgpu::MapMode::Write, .., move |mapped| {
            if mapped.is_ok() && pool.buffers().len() < MAX_STAGING {
                pool.buffers().push(staging);
            }
        });
    }
}

impl Device {
    pub fn new(gpu: &Gpu) -> Self {
        let (errors_before, usage) =
            (gpu.error_count(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        Self {
            errors_before,
            pipelines: Arc::default(),
            compiler: OnceCell::new(),
            uniforms: buffer(gpu, "uniforms", (MAX_DISPATCHES * UNIFORM_BYTES) as u64, usage),
            staging: StagingPool::default(),
            gpu: gpu.clone(),
        }
    }

    /// Whether it has failed since this was made, so that what it holds can't be trusted.
    pub fn has_failed(&self) -> bool {
        self.gpu.error_count() != self.errors_before
    }

    /// The largest buffer that a shader can index.
    pub fn max_buffer_bytes(&self) -> u64 {
        let limits = self.gpu.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size).min(u32::MAX.into())
    }

    pub fn storage(&self, label: &str, size: u64) -> Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        buffer(&self.gpu, label, size, usage)
    }

    /// Gives a buffer this size. Its contents are lost if it had another.
    pub fn resize(&self, buffer: &mut Buffer, label: &str, size: u64) {
        if buffer.size() != size.max(WORD) {
            *buffer = self.storage(label, size);
        }
    }

    /// Makes a buffer of each labelled slice.
    pub fn upload<const N: usize>(&self, contents: [(&str, &[u8]); N]) -> [Buffer; N] {
        let buffers = contents.map(|(label, bytes)| self.storage(label, bytes.len() as u64));
        self.write(buffers.iter().zip(contents).map(|(buffer, (_, bytes))| (buffer, 0, bytes)));
        buffers
    }

    /// Starts to copy bytes to offsets in buffers. Waking the threads that stage them costs as much as
    /// copying megabytes, so it is done once for all.
    pub fn write<'a>(&self, writes: impl IntoIterator<Item = (&'a Buffer, u64, &'a [u8])>) {
        let (gpu, pool, mut pieces) = (&self.gpu, &self.staging, Vec::new());
        for (buffer, offset, bytes) in writes {
            if bytes.len() < STAGING_BYTES / 4 {
                gpu.queue.write_buffer(buffer, offset, bytes);
            } else {
                let offsets = (offset..).step_by(STAGING_BYTES);
                pieces.extend(bytes.chunks(STAGING_BYTES).zip(offsets).map(|it| (buffer, it)));
            }
        }
        let staged: Vec<_> =
            pieces.par_iter().map(|(_, (bytes, _))| pool.filled(gpu, bytes)).collect();
        let mut commands = self.commands();
        for (staging, (buffer, (bytes, offset))) in staged.iter().zip(pieces) {
            if let Some(staging) = staging {
                let size = bytes.len() as u64;
                commands.encoder().copy_buffer_to_buffer(staging, 0, buffer, offset, size);
            }
        }
        drop(commands);
        staged.into_iter().flatten().for_each(|staging| pool.recall(staging));
    }

    /// Waits for all that was submitted.
    pub fn download(&self, source: &Buffer) -> Result<Vec<u32>, RenderError> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let staging = buffer(&self.gpu, "download", source.size(), usage);
        self.commands().encoder().copy_buffer_to_buffer(source, 0, &staging, 0, source.size());
        // A failure to map shows below, where the range is asked for.
        staging.map_async(wgpu::MapMode::Read, .., |_| ());
        self.gpu.wait();
        match staging.get_mapped_range(..) {
            Ok(bytes) if !self.has_failed() => Ok(bytemuck::pod_collect_to_vec(&bytes[..])),
            _ => Err(self.gpu.failure()),
        }
    }

    /// Fills a texture from an image that has [`image_layout`].
    pub fn present(&self, image: &Buffer, texture: &wgpu::Texture) {
        let source = wgpu::TexelCopyBufferInfo { buffer: image, layout: image_layout(texture) };
        let (target, size) = (texture.as_image_copy(), texture.size());
        self.commands().encoder().copy_buffer_to_texture(source, target, size);
    }

    pub fn commands(&self) -> Commands<'_> {
        Commands { device: self, encoder: None, uniforms: Vec::new() }
    }

    pub fn compile(&self, stages: &[Stage]) {
        self.pipelines.compile(&self.gpu, stages);
    }

    /// The first call starts to compile them in the background. That takes a driver most of a second,
    /// until it has them in its cache.
    pub fn has_compiled(&self, stages: &'static [Stage]) -> bool {
        let is_ready = stages.iter().all(|&stage| self.pipelines.0[stage as usize].get().is_some());
        if !is_ready {
            let (pipelines, gpu) = (Arc::clone(&self.pipelines), self.gpu.clone());
            let compile = move || pipelines.compile(&gpu, stages);
            self.compiler.get_or_init(|| thread::Builder::new().spawn(compile).ok());
        }
        is_ready
    }
}

/// A driver may crash if the process ends while it is compiling.
impl Drop for Device {
    fn drop(&mut self) {
        self.compiler.take().flatten().map(JoinHandle::join);
    }
}

impl Pipelines {
    fn compile(&self, gpu: &Gpu, stages: &[Stage]) {
        for &stage in stages {
            self.get(gpu, stage);
        }
    }

    fn get(&self, gpu: &Gpu, stage: Stage) -> &wgpu::ComputePipeline {
        self.0[stage as usize].get_or_init(|| {
            let (device, label) = (&gpu.device, format!("{stage:?}"));
            let source = stage.source();
            let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(&label),
                source: wgpu::ShaderSource::Wgsl(source.into()),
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
}

impl Commands<'_> {
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        let device = &self.device.gpu.device;
        self.encoder.get_or_insert_with(|| device.create_command_encoder(&Default::default()))
    }

    /// Runs a stage on some uniforms and its `buffers`.
    pub fn dispatch<U: Pod>(&mut self, stage: Stage, u: &U, buffers: &[&Buffer], threads: u32) {
        const { assert!(size_of::<U>() <= UNIFORM_BYTES) };
        if self.uniforms.len() == MAX_DISPATCHES * UNIFORM_BYTES {
            self.submit();
        }
        let (device, offset) = (self.device, self.uniforms.len());
        self.uniforms.extend(bytemuck::bytes_of(u));
        self.uniforms.resize(offset + UNIFORM_BYTES, 0);

        let (pipeline, size) =
            (device.pipelines.get(&device.gpu, stage), wgpu::BufferSize::new(UNIFORM_BYTES as u64));
        let own = wgpu::BufferBinding { buffer: &device.uniforms, offset: offset as u64, size };
        let others = buffers.iter().map(|buffer| buffer.as_entire_binding());
        let bound = std::iter::once(wgpu::BindingResource::Buffer(own)).chain(others);
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let bindings = device.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &(0..).zip(bound).map(entry).collect::<Vec<_>>(),
        });
        let groups = threads.div_ceil(WORKGROUP).max(1);
        let mut pass = self.encoder().begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(groups.min(GROUPS_ACROSS), groups.div_ceil(GROUPS_ACROSS), 1);
    }

    fn submit(&mut self) {
        let Device { gpu, uniforms, .. } = self.device;
        if !self.uniforms.is_empty() {
            gpu.queue.write_buffer(uniforms, 0, &std::mem::take(&mut self.uniforms));
        }
        gpu.queue.submit(self.encoder.take().map(wgpu::CommandEncoder::finish));
    }
}

impl Drop for Commands<'_> {
    fn drop(&mut self) {
        self.submit();
    }
}

/// Pixels from one row of an image to the next.
pub fn image_stride(width: u32) -> u32 {
    width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / WORD as u32)
}

/// How the pixels for a texture lie in memory.
pub fn image_layout(texture: &wgpu::Texture) -> wgpu::TexelCopyBufferLayout {
    let bytes_per_row = Some(image_stride(texture.width()) * WORD as u32);
    wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None }
}
