//! Progress bars, which show only on a terminal.

use compute::run::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print;

/// A bar of `length` steps that clears itself when dropped.
pub fn bar(length: u64, doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4} left");
    ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}

/// Shows a run's progress, its notices and its position in the queue for memory.
pub struct Reporter(ProgressBar);

impl Default for Reporter {
    fn default() -> Self {
        Self(bar(1, "Tracing"))
    }
}

impl Reporter {
    pub fn observe(&self, event: &Event) {
        match event {
            Event::Started(started) => self.0.update(|bar| {
                bar.set_len(started.seeds.len() as u64);
                bar.set_pos(0);
            }),
            Event::Batch(batch) => self.0.inc(batch.range().len() as u64),
            Event::Waiting { ahead } => self.0.suspend(|| waiting(*ahead)),
            Event::Notice(notice) => self.0.suspend(|| print::warning(notice)),
            _ => {}
        }
    }

    /// Turns the bar over to work that follows the run, of which `fraction` is done.
    pub fn show(&self, doing: &'static str, fraction: f64) {
        const STEPS: u64 = 1000;
        if self.0.message() != doing {
            self.0.reset();
            self.0.set_length(STEPS);
            self.0.set_message(doing);
        }
        self.0.set_position((fraction * STEPS as f64) as u64);
    }
}

pub fn waiting(ahead: usize) {
    print::aside(format_args!("waiting for memory: number {} in the queue", ahead + 1));
}
