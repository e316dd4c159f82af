//! An export's settings, and writing it.

use std::path::Path;

use anyhow::Result;
use compute::run::{Event, Request, Runner};
use document::formats::{AnimationFormat, FigureFormat, FileFormat, LineFormat};
use document::view::Theme;
use document::{Document, line_data};
use figure::export::{Animation, Exporter, Motion, Options, Progress};
use glam::Vec2;

use super::background::TaskContext;
use super::state::Editor;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Figure(FigureFormat),
    Animation(AnimationFormat),
    Lines(LineFormat),
}

impl Format {
    /// Empty for a folder.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Figure(format) => format.extension(),
            Self::Animation(format) => format.extension(),
            Self::Lines(format) => format.extension(),
        }
    }

    pub fn is_animation(self) -> bool {
        matches!(self, Self::Animation(_))
    }

    /// The page that shows a canvas of this size.
    pub fn default_options(self, canvas: Vec2) -> Options {
        Options::of_canvas(canvas, if self.is_animation() { 1.0 } else { 2.0 })
    }
}

#[derive(Clone)]
pub struct Export {
    pub format: Format,
    pub options: Options,
    pub theme: Theme,
    pub animation: Animation,
}

impl Export {
    /// The page and the theme start as those on screen, and the format as it was last time.
    pub fn new(editor: &Editor, last: Option<&Self>) -> Self {
        let format = last.map_or(Format::Figure(FigureFormat::Png), |last| last.format);
        let options = format.default_options(editor.view().size);
        let animation = Animation::new(Motion::default_for(editor.main_document()));
        Self { format, options, theme: editor.draft.theme(), animation }
    }

    pub fn validate(&self, editor: &Editor) -> Result<()> {
        match self.format {
            Format::Figure(_) => self.options.validate(),
            Format::Animation(format) => {
                let (document, request) = (self.document(editor), editor.request());
                self.animation.validate(format, &document, &request, &self.options)
            }
            Format::Lines(_) => Ok(()),
        }
    }

    /// What is exported, in the chosen theme.
    pub fn document(&self, editor: &Editor) -> Document {
        let steps = self.format.is_animation() && self.animation.motion == Motion::Steps;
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
        if let Format::Lines(_) = self.format {
            let report = |progress: line_data::Progress| match progress {
                line_data::Progress::Tracing(event) => report_tracing(event),
                line_data::Progress::Writing(fraction) => task.report(0.5 + fraction / 2.0),
            };
            line_data::export(path, &mut runner, request, &task.cancel, report)?;
            return Ok(Vec::new());
        }
        let mut report = |progress: Progress| match (progress, self.format) {
            (Progress::Tracing(_), Format::Animation(_)) => {}
            (Progress::Drawing(fraction), Format::Animation(_)) => task.report(fraction),
            (Progress::Tracing(event), _) => report_tracing(event),
            (Progress::Drawing(fraction), _) => task.report(0.5 + fraction / 2.0),
        };
        let mut exporter = Exporter::new(&mut runner, &task.cancel, &mut report);
        let Self { options, animation, .. } = self;
        match self.format {
            Format::Animation(_) => exporter.animate(path, document, request, options, animation),
            _ => exporter.save(path, document, request, options),
        }
    }
}
