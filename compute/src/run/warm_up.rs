//! Starts the first GPU in the background, while the CPU serves a stream of jobs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use crate::backend;

#[derive(Default)]
pub(super) struct WarmUp {
    thread: OnceLock<JoinHandle<()>>,
    is_done: Arc<AtomicBool>,
}

impl WarmUp {
    /// Whether the first GPU would take a job at once. The first call starts it.
    pub fn is_done(&self) -> bool {
        if !cfg!(feature = "cuda") {
            return false;
        }
        self.thread.get_or_init(|| {
            let is_done = Arc::clone(&self.is_done);
            thread::spawn(move || is_done.store(backend::preload_gpu(), Ordering::Relaxed))
        });
        self.is_done.load(Ordering::Relaxed)
    }
}

/// A process must not exit while the driver is starting.
impl Drop for WarmUp {
    fn drop(&mut self) {
        self.thread.take().map(JoinHandle::join);
    }
}
