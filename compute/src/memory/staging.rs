//! The ring of staging buffers in which batches reach the caller. When all are in use, tracing
//! waits, which is the back-pressure that bounds memory.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use kernels::trace::LineSummary;

use super::model::PassCapacity;
use crate::cancel::Cancel;
use crate::lines::{Knot, Storage};

/// How soon a wait for a buffer notices that its run was cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(2);

/// Host memory of any kind, aligned for knots.
pub(crate) type HostMemory = Box<dyn DerefMut<Target = [u32]> + Send + Sync>;

pub(crate) struct StagingRing {
    free: Receiver<HostMemory>,
    recycler: Sender<HostMemory>,
    knots: usize,
    lines: usize,
}

impl StagingRing {
    pub fn new(buffers: Vec<HostMemory>, capacity: &PassCapacity) -> Self {
        let (recycler, free) = crossbeam_channel::bounded(buffers.len());
        for buffer in buffers {
            recycler.send(buffer).expect("the ring holds its own receiver");
        }
        Self { free, recycler, knots: capacity.knots() as usize, lines: capacity.lines as usize }
    }

    /// Waits for a free buffer, unless the run is cancelled first.
    pub fn take(&self, cancel: &Cancel) -> Option<StagingBuffer> {
        while !cancel.is_cancelled() {
            // A stepped run always finds one free, which matters where there is no clock to wait by.
            if let Ok(memory) =
                self.free.try_recv().or_else(|_| self.free.recv_timeout(CANCEL_CHECK))
            {
                return Some(self.wrap(memory));
            }
        }
        None
    }

    pub fn try_take(&self) -> Option<StagingBuffer> {
        self.free.try_recv().ok().map(|memory| self.wrap(memory))
    }

    fn wrap(&self, memory: HostMemory) -> StagingBuffer {
        let knot_words = self.knots * size_of::<Knot>() / 4;
        let summary_words = self.lines * size_of::<LineSummary>() / 4;
        StagingBuffer {
            memory: Some(memory),
            recycler: self.recycler.clone(),
            knot_words,
            summary_words,
        }
    }
}

/// A buffer that is in use: space for summaries, then for knots. It goes back to its ring when dropped.
pub(crate) struct StagingBuffer {
    memory: Option<HostMemory>,
    recycler: Sender<HostMemory>,
    knot_words: usize,
    summary_words: usize,
}

impl StagingBuffer {
    pub fn parts_mut(&mut self) -> (&mut [Knot], &mut [LineSummary]) {
        let (summary_words, knot_words) = (self.summary_words, self.knot_words);
        let (summaries, knots) = self.words_mut().split_at_mut(summary_words);
        (bytemuck::cast_slice_mut(&mut knots[..knot_words]), bytemuck::cast_slice_mut(summaries))
    }

    /// All of the summaries and the first so many knots, for one copy to fill.
    pub fn prefix_mut(&mut self, knots: usize) -> &mut [u32] {
        let words = self.summary_words + knots * size_of::<Knot>() / 4;
        &mut self.words_mut()[..words]
    }

    fn words_mut(&mut self) -> &mut [u32] {
        self.memory.as_mut().map_or(&mut [], |memory| &mut ***memory)
    }

    fn words(&self) -> &[u32] {
        self.memory.as_deref().map_or(&[], Deref::deref)
    }
}

impl Storage for StagingBuffer {
    fn knots(&self) -> &[Knot] {
        bytemuck::cast_slice(&self.words()[self.summary_words..][..self.knot_words])
    }

    fn summaries(&self) -> &[LineSummary] {
        bytemuck::cast_slice(&self.words()[..self.summary_words])
    }
}

impl Drop for StagingBuffer {
    fn drop(&mut self) {
        // If a new plan has replaced the ring, the buffer is simply freed.
        self.memory.take().map(|memory| self.recycler.try_send(memory));
    }
}
