//! Where traced lines go.

use compute::lines::Batch;
use compute::run::Event;
use compute::workload::Workload;
use figure::canvas::Colour;
use figure::render::Renderer;

/// Whatever draws the lines.
pub trait LineSink {
    /// Sees every event of every run.
    fn observe(&mut self, event: &Event);
    /// Drops the lines that it has, to make way for those of this job.
    fn begin(&mut self, workload: Workload);
    /// Takes lines, with a colour for each knot unless they are plain.
    fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>);
    /// Whether it can take another batch in this frame.
    fn wants_more(&self) -> bool;
}

impl LineSink for Renderer {
    fn observe(&mut self, _: &Event) {}

    fn begin(&mut self, workload: Workload) {
        Renderer::begin(self, workload);
    }

    fn push(&mut self, batch: &Batch, colours: Option<&[Colour]>) {
        Renderer::push(self, batch, colours);
    }

    fn wants_more(&self) -> bool {
        Renderer::has_capacity(self)
    }
}
