//! A graphics device whose failures are reported instead of panicking.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use compute::platform::IS_BROWSER;

/// The storage buffers that the lit renderer binds. Any device with compute shaders should have them.
const STORAGE_BUFFERS: u32 = 8;
/// The memory budget on a discrete GPU, and on one that shares the host's memory.
const DISCRETE_BUDGET: u64 = 1 << 30;
pub(super) const INTEGRATED_BUDGET: u64 = 512 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RenderError {
    #[error(
        "no graphics adapter was found ({0}). Install a Vulkan, Metal, DirectX 12 or OpenGL driver"
    )]
    NoAdapter(String),
    #[error("the graphics device failed: {0}")]
    Device(String),
}

/// A wgpu device and its queue. Clones share them.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    has_compute: bool,
    /// Whether the shaders would beat their twins, which a software adapter's don't.
    prefers_shaders: bool,
    errors: Arc<Errors>,
}

#[derive(Debug, Default)]
struct Errors {
    count: AtomicU32,
    is_lost: AtomicBool,
    unreported: Mutex<Option<String>>,
}

impl Errors {
    /// Keeps the first message, since one failure sets off many more.
    fn record(&self, message: String) {
        self.count.fetch_add(1, Ordering::Relaxed);
        self.unreported.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(message);
    }
}

impl Gpu {
    /// Asks for the adapter's own limits, since the defaults are too small for a large canvas.
    pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor {
            label: Some("Fluxline"),
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    /// Takes over the handling of the device's errors and of its loss.
    pub fn from_device(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let errors = Arc::<Errors>::default();
        let (on_error, on_loss) = (Arc::clone(&errors), Arc::clone(&errors));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.record(error.to_string());
        }));
        device.set_device_lost_callback(move |_, cause| {
            on_loss.is_lost.store(true, Ordering::Relaxed);
            on_loss.record(format!("the device was lost. {cause}").trim_end().to_owned());
        });
        let flags = adapter.get_downlevel_capabilities().flags;
        let has_compute = flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
            && device.limits().max_storage_buffers_per_shader_stage >= STORAGE_BUFFERS;
        let info = adapter.get_info();
        let prefers_shaders = match std::env::var("FLUXLINE_DRAWING").as_deref() {
            Ok("shaders") => true,
            Ok("cpu") => false,
            _ => info.device_type != wgpu::DeviceType::Cpu,
        };
        Self { device, queue, info, has_compute, prefers_shaders, errors }
    }

    /// The most powerful adapter, with no window.
    pub fn headless() -> Result<Self, RenderError> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|error| RenderError::NoAdapter(error.to_string()))?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Self::descriptor(&adapter)))
                .map_err(|error| RenderError::Device(error.to_string()))?;
        Ok(Self::from_device(&adapter, device, queue))
    }

    /// Uses the shaders even on a software adapter.
    pub fn preferring_shaders(self) -> Self {
        Self { prefers_shaders: true, ..self }
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// Whether the device is gone for good, so that the window can show nothing more.
    pub fn is_lost(&self) -> bool {
        self.errors.is_lost.load(Ordering::Relaxed)
    }

    /// The first failure since this was last called, as a sentence for the user.
    pub fn take_error(&self) -> Option<String> {
        let cause = self.errors.unreported.lock().unwrap_or_else(PoisonError::into_inner).take();
        cause.map(|cause| RenderError::Device(cause).to_string())
    }

    pub(super) fn uses_shaders(&self) -> bool {
        // They need to wait for the device and to read from it within a frame, which no browser allows.
        !IS_BROWSER && self.has_compute && self.prefers_shaders
    }

    /// The memory that lines may take, and a lit picture as much again.
    pub(super) fn budget_bytes(&self) -> u64 {
        match self.info.device_type {
            wgpu::DeviceType::DiscreteGpu => DISCRETE_BUDGET,
            _ => INTEGRATED_BUDGET,
        }
    }

    pub(super) fn error_count(&self) -> u32 {
        self.errors.count.load(Ordering::Relaxed)
    }

    /// The error to return for work that a device error has invalidated.
    pub(super) fn failure(&self) -> RenderError {
        let cause = self.errors.unreported.lock().unwrap_or_else(PoisonError::into_inner).clone();
        RenderError::Device(cause.unwrap_or_else(|| "it gave no result".to_owned()))
    }

    /// Blocks until everything that was written or submitted has run.
    pub fn wait(&self) {
        self.queue.submit([]);
        // wgpu panics if the driver reports a loss during the wait, after telling our callback.
        let poll = AssertUnwindSafe(|| self.device.poll(wgpu::PollType::wait_indefinitely()));
        match panic::catch_unwind(poll) {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => self.errors.record(error.to_string()),
            Err(_) => self.errors.record("it stopped answering".to_owned()),
        }
    }

    #[cfg(test)]
    pub fn lose(&self) {
        self.device.destroy();
        self.wait();
    }
}
