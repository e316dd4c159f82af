//! One long job, with its progress.

use std::sync::Arc;
use std::thread;

use anyhow::Result;
use compute::platform::IS_BROWSER;
use compute::run::Cancel;
use crossbeam_channel::{Receiver, bounded};

use super::context::{TaskContext, Wake, catching_panics};
use super::event_loop::Registered;
use super::portable::{Portable, Session};
use super::remote::Call;

/// One long job, such as an export. Dropping it cancels it.
pub struct Task<Output> {
    output: Receiver<Result<Output>>,
    context: Arc<TaskContext>,
    step: Option<Registered>,
}

impl<Output: Send + 'static> Task<Output> {
    /// In a browser `work` holds up the page, so anything slow must be [portable](Self::portable).
    pub fn spawn(
        wake: Wake,
        work: impl FnOnce(&TaskContext) -> Result<Output> + Send + 'static,
    ) -> Self {
        let (mut task, finish) = Self::new(wake);
        let context = Arc::clone(&task.context);
        let run = move || finish(catching_panics(|| work(&context)));
        if IS_BROWSER {
            let mut run = Some(run);
            task.step = Some(Registered::new(move |_| {
                run.take()?();
                None
            }));
        } else {
            thread::spawn(run);
        }
        task
    }

    /// The task's output is `map` of the job's.
    pub fn portable<P: Portable>(
        wake: Wake,
        job: P,
        map: impl FnOnce(P::Output) -> Output + Send + 'static,
    ) -> Self {
        if !IS_BROWSER {
            return Self::spawn(wake, |task| job.run(&mut Session::default(), task).map(map));
        }
        let (mut task, finish) = Self::new(wake);
        let (call, mut map) = (Call::new(&job, Arc::clone(&task.context)), Some(map));
        task.step = Some(Registered::new(move |_| {
            finish(call.take()?.map(map.take()?));
            None
        }));
        task
    }

    /// A task that waits for a call of the function that comes with it.
    fn new(wake: Wake) -> (Self, impl Fn(Result<Output>) + Send) {
        let ((sender, output), on_progress) = (bounded(1), Arc::clone(&wake));
        let context = Arc::new(TaskContext::new(Cancel::new(), move |_| on_progress()));
        let finish = move |output| {
            sender.try_send(output).ok();
            wake();
        };
        (Self { output, context, step: None }, finish)
    }

    /// The fraction that is done, once the task has reported any.
    pub fn progress(&self) -> Option<f32> {
        self.context.progress()
    }

    pub fn take(&self) -> Option<Result<Output>> {
        self.output.try_recv().ok()
    }
}

impl<Output> Drop for Task<Output> {
    fn drop(&mut self) {
        self.context.cancel.cancel();
    }
}
