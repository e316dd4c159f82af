//! A worker's way through the broker: no memory is allocated without a lease for the whole plan.

use std::ops::ControlFlow;

use crossbeam_channel::Sender;

use super::feed::Shared;
use super::worker::Assignment;
use super::{Budget, Event, Resources};
use crate::device::DeviceError;
use crate::device::Device;
use crate::memory::broker::{Amount, Broker, Client, Lease, Pool, Refusal};
use crate::memory::plan::{Tuning, plan};

/// Left on a card for the kernels, which are loaded after the plan's buffers.
const KERNEL_BYTES: u64 = 32 << 20;

/// How a run's workers queue.
pub(super) struct Terms {
    pub client: Client,
    /// Whether a smaller plan now is better than the whole plan later.
    is_flexible: bool,
}

impl Terms {
    /// A budget that the caller set is waited for, unless someone is watching the screen.
    pub fn new(resources: &Resources, is_interactive: bool) -> Self {
        let name = if is_interactive { "Fluxline, interactive" } else { "Fluxline" };
        let client =
            Client { timeout: resources.wait, priority: resources.priority, ..Client::new(name) };
        Self { client, is_flexible: is_interactive || resources.budget == Budget::Free }
    }
}

/// Whether waiting could free some of the device's memory.
pub(super) fn has_holders(device: &Device) -> bool {
    Broker::common().accounts(&device.uuid).is_ok_and(|accounts| !accounts.holders.is_empty())
}

impl Assignment {
    /// Leases the plan's memory, or replans within less. False means that the run ended during the wait.
    pub(super) fn admit(&mut self, shared: &Shared, events: &Sender<Event>) -> Result<bool, DeviceError> {
        let (device, needed) = (&self.plan.0, self.plan.1.planned_bytes);
        if self.worker.lease.as_ref().is_some_and(|lease| lease.bytes() >= needed) {
            return Ok(true);
        }
        // Buffers from the last run are kept if the new lease needs no wait. To wait while holding
        // memory could leave two clients each waiting for the other's.
        let at_once = self.worker.lease.as_ref().and_then(|_| {
            let pools = [Pool::new(&device.uuid, device.total_bytes)];
            Broker::common().try_lease(&shared.terms.client, &pools, Amount::Bytes(needed)).ok()
        });
        let mut lease = match at_once {
            Some(lease) => lease,
            None => {
                self.worker.release();
                match self.queue(shared, events) {
                    Err(Refusal::Cancelled) => return Ok(false),
                    outcome => outcome.map_err(DeviceError::Refused)?,
                }
            }
        };
        let mut news: Vec<_> = lease.take_notice().map(Event::Notice).into_iter().collect();
        if lease.bytes() < needed {
            self.tuning.budget = Budget::Bytes(lease.bytes());
            self.plan.1 =
                plan(&self.plan.0, &self.workload, self.tuning).map_err(|_| DeviceError::OutOfMemory)?;
            news.push(Event::Replanned { worker: self.number, plan: Box::new(self.plan.clone()) });
        }
        self.worker.lease = Some(lease);
        Ok(news.into_iter().all(|event| events.send(event).is_ok()))
    }

    fn queue(&self, shared: &Shared, events: &Sender<Event>) -> Result<Lease, Refusal> {
        let (device, most) = (&self.plan.0, self.plan.1.planned_bytes);
        let smallest =
            plan(device, &self.workload, Tuning { budget: Budget::Bytes(0), ..self.tuning });
        let least = smallest
            .err()
            .filter(|_| shared.terms.is_flexible)
            .map_or(most, |least| least.least_bytes);
        // The host's free memory is no hard limit, as a card's is, so there the accounts alone decide.
        let measure = || {
            let now = self.worker.backend.describe();
            now.map_or(device.free_bytes, |now| now.free_bytes).saturating_sub(KERNEL_BYTES)
        };
        let free_bytes = device.is_cuda().then_some::<&dyn Fn() -> u64>(&measure);
        let pools = [Pool { free_bytes, ..Pool::new(&device.uuid, device.total_bytes) }];
        let mut place = None;
        Broker::common().lease(
            &shared.terms.client,
            &pools,
            Amount::Between { least, most },
            |ahead| {
                let is_heard = place.replace(ahead) == Some(ahead)
                    || events.send(Event::Waiting { ahead }).is_ok();
                let is_wanted =
                    is_heard && !shared.cancel.is_cancelled() && !shared.queue.is_empty();
                if is_wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        )
    }
}
