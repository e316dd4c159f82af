//! Progress bars, which show only on a terminal.

use std::cell::Cell;

use compute::run::Event;
use document::estimates;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::caller::Messages;

/// A bar of `length` steps that clears itself when dropped.
pub fn bar(length: u64, doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4} left");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}

/// Shows a run's progress, its notices and its position in the queue for memory.
pub struct Reporter {
    bar: ProgressBar,
    messages: Messages,
    /// An animation solves many scenes, and one warning of their error is enough.
    has_warned: Cell<bool>,
}

impl Reporter {
    pub fn new(messages: &Messages) -> Self {
        let bar = match messages {
            Messages::Terminal => bar(1, "Tracing"),
            Messages::Channel(_) => ProgressBar::hidden(),
        };
        Self { bar, messages: messages.clone(), has_warned: Cell::new(false) }
    }

    pub fn observe(&self, event: &Event) {
        match event {
            Event::Started(started) => {
                self.bar.update(|bar| {
                    bar.set_len(started.seeds.len() as u64);
                    bar.set_pos(0);
                });
                if let Some(warning) = estimates::accuracy_warning(&started.field)
                    && !self.has_warned.replace(true)
                {
                    self.bar.suspend(|| self.messages.warn(warning));
                }
            }
            Event::Batch(batch) => self.bar.inc(batch.range().len() as u64),
            Event::Waiting { ahead } => self.bar.suspend(|| self.messages.waiting(*ahead)),
            Event::Notice(notice) => self.bar.suspend(|| self.messages.warn(notice)),
            _ => {}
        }
    }

    /// Turns the bar over to work that follows the run, of which `fraction` is done.
    pub fn show(&self, doing: &'static str, fraction: f64) {
        const STEPS: u64 = 1000;
        if self.bar.message() != doing {
            self.bar.reset();
            self.bar.set_length(STEPS);
            self.bar.set_message(doing);
        }
        self.bar.set_position((fraction * STEPS as f64) as u64);
    }
}
