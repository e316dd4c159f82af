//! What every part of a run is given, and how it waits for memory.

use std::ops::ControlFlow;
use std::thread;
use std::time::Duration;

use super::error::{Result, RunError};
use super::event::Event;
use crate::backend;
use crate::cancel::Cancel;
use crate::device::{Device, DeviceId};
use crate::job::Resources;
use crate::memory::broker::{Amount, Broker, Client, Lease, Pool, Refusal};
use crate::platform::Instant;

/// A wait for the start-up lock of a GPU with free memory is shorter than this, and not reported.
const QUIET_STARTUP_WAIT: Duration = Duration::from_secs(1);
/// Making a context is slow even when it fails, so it is not retried more often than this.
const STARTUP_RETRY: Duration = Duration::from_millis(200);

pub(super) struct RunContext<'a> {
    pub resources: &'a Resources,
    pub cancel: &'a Cancel,
    pub is_interactive: bool,
    pub on_event: &'a mut dyn FnMut(Event),
}

impl RunContext<'_> {
    pub fn emit(&mut self, event: Event) {
        (self.on_event)(event);
    }

    pub fn check_cancel(&self) -> Result {
        if self.cancel.is_cancelled() { Err(RunError::Cancelled) } else { Ok(()) }
    }

    fn client(&self) -> Client {
        let name = if self.is_interactive { "Fluxline, interactive" } else { "Fluxline" };
        let Resources { wait: timeout, priority, .. } = *self.resources;
        Client { timeout, priority, ..Client::new(name) }
    }

    /// A lease that needs no wait, if there is one.
    pub fn try_lease(&mut self, device: &Device, bytes: u64) -> Option<Lease> {
        let pools = [Pool::new(&device.uuid, device.total_bytes)];
        let lease = Broker::common().try_lease(&self.client(), &pools, Amount::Bytes(bytes));
        lease.ok().map(|lease| self.report_notice(lease))
    }

    /// Queues for a lease. `is_wanted` can end the wait, which is reported once it outlasts `quiet`.
    ///
    /// The caller must hold no memory, or two clients could each wait for the other's.
    pub fn lease(
        &mut self,
        pool: Pool,
        amount: Amount,
        quiet: Duration,
        is_wanted: impl Fn() -> bool,
    ) -> Result<Lease, Refusal> {
        let (start, mut reported) = (Instant::now(), None);
        let lease = Broker::common().lease(&self.client(), &[pool], amount, |ahead| {
            if start.elapsed() >= quiet && reported.replace(ahead) != Some(ahead) {
                self.emit(Event::Waiting { ahead });
            }
            let goes_on = !self.cancel.is_cancelled() && is_wanted();
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        lease.map(|lease| self.report_notice(lease))
    }

    fn report_notice(&mut self, mut lease: Lease) -> Lease {
        lease.take_notice().into_iter().for_each(|notice| self.emit(Event::Notice(notice)));
        lease
    }

    /// Waits for the lock under which one process at a time makes its context on a GPU.
    ///
    /// A context takes hundreds of megabytes and cannot be leased: it lasts as long as its process,
    /// so an idle window's would keep an exclusive request waiting for ever. Without the lock, the
    /// contexts of waiting jobs would fill a GPU until none could run. If the lock never comes, the
    /// job may as well try without it.
    pub fn startup_lock(&mut self, gpu: DeviceId) -> Option<Lease> {
        let key = format!("start-{}", backend::identify(gpu).ok()?.uuid);
        self.lease(Pool::new(&key, 1), Amount::Exclusive, QUIET_STARTUP_WAIT, || true).ok()
    }

    /// Repeats `open` while a GPU is too full even for a context, for as long as the caller will wait.
    pub fn retry_while_gpu_is_full<T>(
        &mut self,
        mut open: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (start, mut waiting) = (Instant::now(), Some(Event::Waiting { ahead: 0 }));
        loop {
            match open(self) {
                Err(RunError::GpuFull(_)) if start.elapsed() < self.resources.wait => {}
                result => return result,
            }
            waiting.take().into_iter().for_each(|event| self.emit(event));
            self.check_cancel()?;
            thread::sleep(STARTUP_RETRY);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start_after(failures: usize, wait: Duration) -> (Result, usize) {
        let (resources, mut waits) = (&Resources { wait, ..Resources::default() }, 0);
        let (cancel, on_event) = (&Cancel::new(), &mut |_| waits += 1);
        let mut context = RunContext { resources, cancel, is_interactive: false, on_event };
        let mut attempts = std::iter::repeat_n(Err(RunError::GpuFull(0)), failures);
        (context.retry_while_gpu_is_full(|_| attempts.next().unwrap_or(Ok(()))), waits)
    }

    #[test]
    fn a_full_gpu_is_tried_again_until_the_wait_is_over() {
        assert_eq!(start_after(2, Duration::from_secs(60)), (Ok(()), 1));
        assert_eq!(start_after(1, Duration::ZERO), (Err(RunError::GpuFull(0)), 0));
    }
}
