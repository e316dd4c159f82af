//! An export's settings, and writing it.

use std::path::Path;

use anyhow::Result;
use compute::run::{Event, Request, Runner};

use super::background::TaskContext;
use super::state::Editor;
use crate::document::Document;
use crate::export::{Animation, Container, Exporter, Motion, Options, Progress};
use crate::line_data;
use crate::view::Theme;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Figure,
    Animation,
    Data,
}

/// A format's extension, which is empty for a folder, its name, and what it is good for.
pub type Format = (&'static str, &'static str, &'static str);

impl Kind {
    /// Pixels for each point of the canvas.
    pub fn default_scale(self) -> f32 {
        if self == Self::Animation { 1.0 } else { 2.0 }
    }

    pub fn formats(self) -> [Format; 3] {
        match self {
            Self::Figure => [
                ("png", "PNG", "Pixels, for slides and the web. It opens again in Fluxline."),
                (
                    "svg",
                    "SVG",
                    "Curves and real text, grouped by layer. It opens again in Fluxline.",
                ),
                (
                    "pdf",
                    "PDF",
                    "Curves and real text, for print and LaTeX. It opens again in Fluxline.",
                ),
            ],
            Self::Animation => [
                ("gif", "GIF", "Plays everywhere, in 256 colours."),
                ("png", "Animated PNG", "Plays in browsers, in full colour."),
                ("", "Frames", "Numbered PNG files in a folder, for a video editor."),
            ],
            Self::Data => [
                ("csv", "CSV", "A table of points along each line, for spreadsheets."),
                ("vtp", "VTP", "Polylines for ParaView and VTK."),
                ("npz", "NPZ", "The exact cubic knots, as NumPy arrays."),
            ],
        }
    }
}

#[derive(Clone)]
pub struct Export {
    pub kind: Kind,
    pub extension: &'static str,
    pub options: Options,
    pub theme: Theme,
    pub animation: Animation,
}

impl Export {
    /// The page and the theme start as those on screen, and the format as it was last time.
    pub fn new(editor: &Editor, last: Option<&Self>) -> Self {
        let (kind, extension) = last.map_or((Kind::Figure, "png"), |it| (it.kind, it.extension));
        let options = Options::of_canvas(editor.view().size, kind.default_scale());
        let animation = Animation::new(Motion::best_for(editor.main_document()));
        Self { kind, extension, options, theme: editor.draft.theme(), animation }
    }

    pub fn validate(&self, editor: &Editor) -> Result<()> {
        match self.kind {
            Kind::Figure => self.options.validate(),
            Kind::Animation => {
                let path = Path::new("animation").with_extension(self.extension);
                let (document, request) = (self.document(editor), editor.request());
                self.animation.validate(Container::of(&path)?, &document, &request, &self.options)
            }
            Kind::Data => Ok(()),
        }
    }

    /// What is exported, in the chosen theme.
    pub fn document(&self, editor: &Editor) -> Document {
        let steps = self.kind == Kind::Animation && self.animation.motion == Motion::Steps;
        let mut document = if steps { editor.main_document() } else { editor.document() }.clone();
        document.style.theme = self.theme;
        document.steps.iter_mut().for_each(|step| step.document.style.theme = self.theme);
        document
    }

    /// Returns any warnings. Tracing counts as the first half of a figure's or a table's progress.
    pub fn write(
        &self,
        path: &Path,
        document: &Document,
        request: &Request,
        task: &TaskContext,
    ) -> Result<Vec<String>> {
        let (mut runner, mut seeds, mut done) = (Runner::new(), 0, 0);
        let mut report_tracing = |event: &Event| {
            match event {
                Event::Started(started) => seeds = started.seeds.len(),
                Event::Batch(batch) => done += batch.range().len(),
                _ => return,
            }
            task.report(done as f64 / seeds.max(1) as f64 / 2.0);
        };
        if self.kind == Kind::Data {
            let report = |progress: line_data::Progress| match progress {
                line_data::Progress::Tracing(event) => report_tracing(event),
                line_data::Progress::Writing(fraction) => task.report(0.5 + fraction / 2.0),
            };
            line_data::export(path, &mut runner, request, &task.cancel, report)?;
            return Ok(Vec::new());
        }
        let mut report = |progress: Progress| match (progress, self.kind) {
            (Progress::Tracing(_), Kind::Animation) => {}
            (Progress::Drawing(fraction), Kind::Animation) => task.report(fraction),
            (Progress::Tracing(event), _) => report_tracing(event),
            (Progress::Drawing(fraction), _) => task.report(0.5 + fraction / 2.0),
        };
        let mut exporter = Exporter::new(&mut runner, &task.cancel, &mut report);
        let Self { options, animation, .. } = self;
        match self.kind {
            Kind::Animation => exporter.animate(path, document, request, options, animation),
            _ => exporter.save(path, document, request, options),
        }
    }
}
