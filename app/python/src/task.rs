//! Runs work on another thread, so that this one can release the interpreter's lock and see Ctrl-C.

use std::process;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use compute::run::{Cancel, Runner};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use fluxline::cli::embedded::{Caller, Messages};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::{exception, warn};

/// How often a waiting call looks for a signal.
const POLL: Duration = Duration::from_millis(20);
/// How long cancelled work is given to clean up. A step that can't be cancelled then ends by itself.
const GRACE: Duration = Duration::from_secs(1);

/// Kept between calls, since making a CUDA context takes longer than many jobs. It holds no lease.
static IDLE_RUNNER: Mutex<Option<Runner>> = Mutex::new(None);

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A forked process has none of its parent's threads, so work that it gave them would never end.
pub fn refuse_after_fork() -> PyResult<()> {
    static FIRST_USER: OnceLock<u32> = OnceLock::new();
    if *FIRST_USER.get_or_init(process::id) == process::id() {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(
        "fluxline can't run in a fork of a process that has used it; start workers with \
         multiprocessing.get_context(\"spawn\")",
    ))
}

/// Work that hands over any number of items, one at a time, and then a result. Dropping it cancels it.
pub struct Task<Item, Output> {
    items: Receiver<Item>,
    warnings: Receiver<String>,
    cancel: Cancel,
    thread: Option<JoinHandle<Result<Output>>>,
}

impl<Item: Send + 'static, Output: Send + 'static> Task<Item, Output> {
    pub fn spawn(
        work: impl FnOnce(&mut Caller, &Sender<Item>) -> Result<Output> + Send + 'static,
    ) -> PyResult<Self> {
        refuse_after_fork()?;
        let ((sender, items), (messages, warnings)) = (bounded(0), unbounded());
        let runner = lock(&IDLE_RUNNER).take().unwrap_or_default();
        let mut caller =
            Caller { runner, messages: Messages::Channel(messages), ..Caller::default() };
        let cancel = caller.cancel.clone();
        let thread = builder().spawn(move || {
            let output = work(&mut caller, &sender);
            caller.runner.release();
            *lock(&IDLE_RUNNER) = Some(caller.runner);
            output
        })?;
        Ok(Self { items, warnings, cancel, thread: Some(thread) })
    }

    /// `None` once the work is over, when [`Self::finish`] says how it went.
    pub fn next(&self, py: Python) -> PyResult<Option<Item>> {
        let pass_on = || self.warnings.try_iter().try_for_each(|message| warn(py, &message));
        wait(py, &self.items, pass_on).inspect_err(|_| self.stop(py))
    }

    pub fn finish(mut self) -> PyResult<Output> {
        match self.thread.take().map(JoinHandle::join) {
            Some(Ok(output)) => output.map_err(exception),
            _ => Err(crashed()),
        }
    }

    /// Cancels the work, and waits for it to give back its memory and delete its unfinished files.
    pub fn stop(&self, py: Python) {
        self.cancel.cancel();
        let (items, deadline) = (&self.items, Instant::now() + GRACE);
        py.detach(|| while items.recv_deadline(deadline).is_ok() {});
    }
}

impl<Item, Output> Drop for Task<Item, Output> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

pub fn call<Output: Send + 'static>(
    py: Python,
    work: impl FnOnce(&mut Caller) -> Result<Output> + Send + 'static,
) -> PyResult<Output> {
    let task = Task::<(), _>::spawn(|caller, _| work(caller))?;
    task.next(py)?;
    task.finish()
}

/// For work that borrows its arrays. It must stop soon once it is cancelled, since this waits for it.
pub fn call_borrowing<Output: Send>(
    py: Python,
    work: impl FnOnce(&Cancel) -> Output + Send,
) -> PyResult<Output> {
    let (cancel, (sender, result)) = (&Cancel::new(), bounded(1));
    thread::scope(|scope| {
        let thread = builder().spawn_scoped(scope, move || sender.send(work(cancel)).is_ok())?;
        let output = wait(py, &result, || Ok(()));
        cancel.cancel();
        drop(py.detach(|| thread.join()));
        output?.ok_or_else(crashed)
    })
}

/// With the stack that the commands have on a program's main thread.
fn builder() -> thread::Builder {
    thread::Builder::new().name("fluxline".into()).stack_size(8 << 20)
}

/// The next item, or `None` if the sender is gone. `poll` is called often, and before it returns.
fn wait<Item: Send>(
    py: Python,
    items: &Receiver<Item>,
    poll: impl Fn() -> PyResult<()>,
) -> PyResult<Option<Item>> {
    loop {
        let received = py.detach(|| items.recv_timeout(POLL));
        poll()?;
        match received {
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
            received => return Ok(received.ok()),
        }
    }
}

fn crashed() -> PyErr {
    PyRuntimeError::new_err("Fluxline crashed, which is a bug; standard error says where")
}
