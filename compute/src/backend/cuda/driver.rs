//! The few driver calls that the backend needs, wrapped in types that own what they allocate.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaModule, CudaStream, DriverError, result,
};
use cudarc::nvrtc::Ptx;
use kernels::layout::Ptr;

use super::properties::{check_capability, properties};
use crate::device::{Device, DeviceId};
use crate::device::{DeviceError, Result};

impl From<DriverError> for DeviceError {
    fn from(error: DriverError) -> Self {
        match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::OutOfMemory,
            code => Self::Failed(match error.error_string() {
                Ok(text) => text.to_string_lossy().into_owned(),
                Err(_) => format!("{code:?}"),
            }),
        }
    }
}

/// A device's context and its loaded kernels. They take some tenths of a second to make, so each
/// process makes them once and keeps them.
pub(crate) struct CudaDevice {
    context: Arc<CudaContext>,
    device: Device,
    pub capability: (i32, i32),
    /// Whether it launches grids whose blocks wait for each other.
    pub has_cooperative_launch: bool,
    /// By the address of their PTX.
    modules: Mutex<HashMap<usize, Arc<CudaModule>>>,
}

impl CudaDevice {
    pub fn open(ordinal: u32) -> Result<Arc<Self>> {
        static OPEN: Mutex<Vec<Arc<CudaDevice>>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(gpu) = open.iter().find(|gpu| gpu.device.id == DeviceId::Cuda(ordinal)) {
            return Ok(Arc::clone(gpu));
        }
        let unusable = |error| match error {
            DeviceError::OutOfMemory => DeviceError::GpuFull(ordinal),
            _ => DeviceError::Unavailable(format!("device {ordinal} didn't start: {error}")),
        };
        check_capability(ordinal)?;
        let gpu = Arc::new(Self::new(ordinal, properties(ordinal)?).map_err(unusable)?);
        open.push(Arc::clone(&gpu));
        Ok(gpu)
    }

    fn new(ordinal: u32, device: Device) -> Result<Self> {
        let context = CudaContext::new(ordinal as usize)?;
        // SAFETY: no `CudaSlice` is ever made, and those are all that the tracking serves.
        unsafe { context.disable_event_tracking() };
        let capability = context.compute_capability()?;
        let has_cooperative_launch =
            context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0;
        Ok(Self { context, device, capability, has_cooperative_launch, modules: Mutex::default() })
    }

    pub fn maps_host_memory(&self) -> bool {
        self.device.maps_host_memory
    }

    pub fn multiprocessors(&self) -> u32 {
        self.device.multiprocessors
    }

    pub fn describe(&self) -> Result<Device> {
        Ok(Device { free_bytes: self.context.mem_get_info()?.0 as u64, ..self.device.clone() })
    }

    /// One of `kernels::ptx`, which is loaded on first use.
    pub fn module(&self, ptx: &'static str) -> Result<Arc<CudaModule>> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let key = ptx.as_ptr() as usize;
        let module = match modules.get(&key) {
            Some(module) => Arc::clone(module),
            None => self.context.load_module(Ptx::from_src(ptx))?,
        };
        Ok(Arc::clone(modules.entry(key).or_insert(module)))
    }

    pub fn kernel(&self, ptx: &'static str, name: &str) -> Result<Kernel> {
        let module = self.module(ptx)?;
        self.context.bind_to_thread()?;
        Ok(Kernel(module.load_function(name)?))
    }

    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream(self.context.new_stream()?))
    }

    /// Its contents are whatever was there before.
    pub fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        self.context.bind_to_thread()?;
        // SAFETY: the context is current, and the memory is only ever read by kernels and copies.
        let address = unsafe { result::malloc_sync(bytes) }?;
        Ok(DeviceMemory { context: Arc::clone(&self.context), address, bytes })
    }

    /// Page-locked host memory, which kernels may also address. Write-combined memory bypasses the
    /// host's caches, which speeds uploads and slows the host's reads.
    pub fn allocate_pinned(&self, bytes: usize, is_write_combined: bool) -> Result<PinnedMemory> {
        self.context.bind_to_thread()?;
        let flags = if self.device.maps_host_memory { sys::CU_MEMHOSTALLOC_DEVICEMAP } else { 0 };
        let flags = flags | if is_write_combined { sys::CU_MEMHOSTALLOC_WRITECOMBINED } else { 0 };
        // SAFETY: the context is current.
        let memory = unsafe { result::malloc_host(bytes, flags) }.ok().and_then(NonNull::new);
        let start = memory.ok_or(DeviceError::PinningFailed)?.cast();
        Ok(PinnedMemory { context: Arc::clone(&self.context), start, words: bytes / 4 })
    }

    /// The address at which kernels reach a place in pinned memory.
    pub fn mapped<T, U>(&self, pinned: &mut [T]) -> Result<Ptr<U>> {
        self.context.bind_to_thread()?;
        let mut address = 0;
        // SAFETY: the driver only looks the pointer up, and refuses one that isn't pinned.
        unsafe { sys::cuMemHostGetDevicePointer_v2(&mut address, pinned.as_mut_ptr().cast(), 0) }
            .result()?;
        Ok(Ptr::new(address))
    }
}

pub(crate) struct Kernel(CudaFunction);

pub(crate) struct DeviceMemory {
    context: Arc<CudaContext>,
    address: u64,
    bytes: usize,
}

impl DeviceMemory {
    pub fn ptr<T>(&self) -> Ptr<T> {
        Ptr::new(self.address)
    }

    /// How many values of `T` it holds.
    pub fn capacity<T>(&self) -> usize {
        self.bytes / size_of::<T>()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: this owns the allocation, and freeing waits for the work that may use it. If it
        // fails the context is lost, and its memory with it.
        let _ =
            self.context.bind_to_thread().and_then(|()| unsafe { result::free_sync(self.address) });
    }
}

pub(crate) struct PinnedMemory {
    context: Arc<CudaContext>,
    start: NonNull<u32>,
    words: usize,
}

// SAFETY: it owns its memory as a `Box` would, and the driver frees it from any thread.
unsafe impl Send for PinnedMemory {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for PinnedMemory {}

impl Deref for PinnedMemory {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        // SAFETY: the driver gave this many words, and any bits are a valid `u32`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.words) }
    }
}

impl DerefMut for PinnedMemory {
    fn deref_mut(&mut self) -> &mut [u32] {
        // SAFETY: as for `deref`, and the borrow is unique.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.words) }
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let start = self.start.as_ptr().cast();
        // SAFETY: as for `DeviceMemory`.
        let _ = self.context.bind_to_thread().and_then(|()| unsafe { result::free_host(start) });
    }
}

/// Work that runs in order on the GPU, and apart from other streams.
pub(crate) struct Stream(Arc<CudaStream>);

/// Blocks in a launch, and threads in each.
#[derive(Clone, Copy)]
pub(crate) struct LaunchConfig {
    pub blocks: u32,
    pub threads: u32,
    /// Whether all blocks must be resident at once, because they wait for each other.
    pub cooperative: bool,
}

impl LaunchConfig {
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, threads, cooperative: false }
    }

    /// Enough blocks for a thread to each item.
    pub fn covering(items: u32, threads: u32) -> Self {
        Self::new(items.div_ceil(threads), threads)
    }
}

impl Stream {
    fn raw(&self) -> Result<sys::CUstream> {
        self.0.context().bind_to_thread()?;
        Ok(self.0.cu_stream())
    }

    /// Launches a kernel whose one parameter is a shared struct.
    ///
    /// # Safety
    /// `A` is that struct. Any host memory that it points to stays untouched until the kernel ends.
    pub unsafe fn launch<A: Pod>(
        &self,
        kernel: &Kernel,
        grid: LaunchConfig,
        mut arguments: A,
    ) -> Result {
        let launch = if grid.cooperative {
            result::launch_cooperative_kernel
        } else {
            result::launch_kernel
        };
        let mut parameters = [(&raw mut arguments).cast()];
        let (blocks, threads) = ((grid.blocks, 1, 1), (grid.threads, 1, 1));
        // SAFETY: the caller vouches for the parameter, which the driver copies before it returns.
        Ok(unsafe {
            launch(kernel.0.cu_function(), blocks, threads, 0, self.raw()?, &mut parameters)
        }?)
    }

    /// # Safety
    /// `from` stays alive and unchanged until the stream has passed this point.
    pub unsafe fn start_upload<T: Pod>(&self, to: Ptr<T>, from: &[T]) -> Result {
        // SAFETY: the caller keeps `from`, and the driver checks the device's range.
        Ok(unsafe { result::memcpy_htod_async(to.address(), from, self.raw()?) }?)
    }

    /// # Safety
    /// `to` stays alive and untouched until the stream has passed this point.
    pub unsafe fn start_download<T: Pod>(&self, to: &mut [T], from: Ptr<T>) -> Result {
        // SAFETY: the caller keeps `to`, and the driver checks the device's range.
        Ok(unsafe { result::memcpy_dtoh_async(to, from.address(), self.raw()?) }?)
    }

    /// Copies, and waits for the stream.
    pub fn upload<T: Pod>(&self, to: Ptr<T>, from: &[T]) -> Result {
        // SAFETY: the borrow lasts until the wait is over.
        unsafe { self.start_upload(to, from) }.and(self.synchronize())
    }

    /// Copies, and waits for the stream.
    pub fn download<T: Pod>(&self, to: &mut [T], from: Ptr<T>) -> Result {
        // SAFETY: the borrow lasts until the wait is over.
        unsafe { self.start_download(to, from) }.and(self.synchronize())
    }

    pub fn zero(&self, memory: &DeviceMemory) -> Result {
        // SAFETY: the range is exactly one allocation, which isn't freed while work on it is queued.
        Ok(unsafe { result::memset_d8_async(memory.address, 0, memory.bytes, self.raw()?) }?)
    }

    pub fn synchronize(&self) -> Result {
        Ok(self.0.synchronize()?)
    }

    /// Holds later work back until another stream has reached a event.
    pub fn wait_for(&self, event: &Event) -> Result {
        Ok(self.0.wait(&event.0)?)
    }

    /// Records an event after the work queued so far.
    pub fn record_event(&self) -> Result<Event> {
        Ok(Event(self.0.record_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT))?))
    }
}

pub(crate) struct Event(CudaEvent);

impl Event {
    pub fn is_complete(&self) -> Result<bool> {
        Ok(self.0.try_is_complete()?)
    }

    /// Waits for both events, and gives the GPU's own time between them.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<std::time::Duration> {
        Ok(std::time::Duration::from_secs_f32(earlier.0.elapsed_ms(&self.0)?.max(0.0) / 1e3))
    }
}
