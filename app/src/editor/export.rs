//! An export's settings, and writing it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use compute::run::{Event, Resources};
use document::formats::{
    AnimationFormat, FigureFormat, FileFormat, LineFormat, MeshFormat, PageFormat,
};
use document::line_data::Region;
use document::page::{Page, Size};
use document::{Document, line_data, web_page};
use figure::canvas::View;
use figure::export::{
    Animation, Exporter, Motion, Options, Progress, check_handout, handout_options,
};
use figure::layers::{DrawContext, reach};
use serde::{Deserialize, Serialize};

use super::background::{Portable, Session, TaskContext, Urgency};
use super::state::Editor;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Figure(FigureFormat),
    Animation(AnimationFormat),
    Handout,
    Mesh(MeshFormat),
    Lines(LineFormat),
    Page(PageFormat),
}

impl Format {
    /// Empty for a folder.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Figure(format) => format.extension(),
            Self::Animation(format) => format.extension(),
            Self::Handout => FigureFormat::Pdf.extension(),
            Self::Mesh(format) => format.extension(),
            Self::Lines(format) => format.extension(),
            Self::Page(format) => format.extension(),
        }
    }

    /// The format of the same kind of export that a path's extension names.
    pub fn named_by(self, path: &Path) -> Option<Self> {
        let given = &path.extension()?.to_str()?.to_lowercase();
        match self {
            Self::Figure(_) => FigureFormat::from_extension(given).map(Self::Figure),
            Self::Animation(_) => AnimationFormat::from_extension(given).map(Self::Animation),
            Self::Mesh(_) => MeshFormat::from_extension(given).map(Self::Mesh),
            Self::Lines(_) => LineFormat::from_extension(given).map(Self::Lines),
            Self::Handout | Self::Page(_) => None,
        }
    }

    pub fn is_animation(self) -> bool {
        matches!(self, Self::Animation(_))
    }

    pub fn has_transparency(self) -> bool {
        match self {
            Self::Figure(_) => true,
            Self::Animation(format) => format.has_transparency(),
            Self::Handout | Self::Mesh(_) | Self::Lines(_) | Self::Page(_) => false,
        }
    }
}

/// What to export. How it looks is in the document.
#[derive(Clone, Serialize, Deserialize)]
pub struct Export {
    pub format: Format,
    pub motion: Motion,
    /// Left out, the motion runs at its natural pace.
    pub frames: Option<u32>,
    /// Whether the lines of a `.vtp` end where those of the picture do.
    pub is_clipped: bool,
}

impl Export {
    /// The format starts as it was last time.
    pub fn new(editor: &Editor, last: Option<&Self>) -> Self {
        let format = last.map_or(Format::Figure(FigureFormat::Png), |last| last.format);
        Self {
            format,
            motion: Motion::default_for(editor.main_document()),
            frames: None,
            is_clipped: false,
        }
    }

    /// Whether it is of the lecture's steps, which have views of their own.
    pub fn shows_steps(&self) -> bool {
        self.format == Format::Handout
            || (self.format.is_animation() && self.motion == Motion::Steps)
    }

    pub fn is_cropped(&self) -> bool {
        !self.shows_steps()
            && !matches!(self.format, Format::Mesh(_) | Format::Lines(_) | Format::Page(_))
    }

    pub fn animation(&self, document: &Document) -> Animation {
        let fps = document.export.fps.unwrap_or(Animation::DEFAULT_FPS);
        Animation { motion: self.motion, frames: self.frames, fps }
    }

    pub fn validate(&self, editor: &Editor) -> Result<()> {
        let (document, options) = self.picture(editor);
        match self.format {
            Format::Figure(_) => options.validate(),
            Format::Animation(format) => {
                self.motion.check(&document)?;
                self.animation(&document).validate(format, &document, &editor.request(), &options)
            }
            Format::Handout => check_handout(&document),
            Format::Page(_) => web_page::check_size(editor.main_document()),
            Format::Mesh(_) | Format::Lines(_) => Ok(()),
        }
    }

    /// What is exported, and on what page.
    pub fn picture(&self, editor: &Editor) -> (Document, Options) {
        let mut document = editor.document().clone();
        if self.shows_steps() {
            let theme = document.export.theme.or(Some(editor.draft.theme()));
            document = Document {
                export: Page { theme, ..document.export },
                ..editor.main_document().clone()
            };
        }
        let (mut document, hides_answer) = (document.for_export(), editor.draft.hides_answer());
        let answers = document.steps.iter_mut().filter(|step| hides_answer && !step.is_question());
        answers.for_each(|step| step.caption.clear());
        let options = match self.format {
            Format::Animation(format) => Animation::options(&document, format),
            Format::Handout => handout_options(&document),
            _ => Options::of(&document, Size::FIGURE),
        };
        (document, Options { hides_answer, ..options })
    }

    /// Everything but a web page, which needs no tracing.
    pub fn job(self, editor: &Editor, path: PathBuf) -> ExportJob {
        let ((document, options), resources) =
            (self.picture(editor), editor.tracing.resources.clone());
        ExportJob { export: self, path, document, options, resources }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ExportJob {
    export: Export,
    path: PathBuf,
    document: Document,
    options: Options,
    #[serde(skip)]
    resources: Resources,
}

impl Portable for ExportJob {
    /// Any warnings.
    type Output = Vec<String>;
    const URGENCY: Urgency = Urgency::High;

    /// Tracing counts as the first half of a figure's or a table's progress.
    fn run(self, Session { runner, .. }: &mut Session, task: &TaskContext) -> Result<Vec<String>> {
        let Self { export, path, document, options, .. } = &self;
        let request = &mut document.request();
        request.resources = self.resources.clone();
        let (mut seeds, mut done) = (0, 0);
        let mut report_tracing = |event: &Event| {
            match event {
                Event::Started(started) => seeds = started.seeds.len(),
                Event::Batch(batch) => done += batch.range().len(),
                _ => return,
            }
            task.report(done as f64 / seeds.max(1) as f64 / 2.0);
        };
        if let Format::Lines(_) = export.format {
            let report = |progress: line_data::Progress| match progress {
                line_data::Progress::Tracing(event) => report_tracing(event),
                line_data::Progress::Writing(fraction) => task.report(0.5 + fraction / 2.0),
            };
            let view = View::new(document.camera_for(options.canvas()), options.canvas());
            let is_clipped = export.is_clipped && export.format == Format::Lines(LineFormat::Vtp);
            let region =
                is_clipped.then(|| Region::Ball(reach(&DrawContext::new(document, &view))));
            line_data::export_within(path, region, runner, request, &task.cancel, report)?;
            return Ok(Vec::new());
        }
        let mut report = |progress: Progress| match (progress, export.format) {
            (Progress::Tracing(_), Format::Animation(_) | Format::Handout) => {}
            (Progress::Drawing(fraction), Format::Animation(_) | Format::Handout) => {
                task.report(fraction)
            }
            (Progress::Tracing(event), _) => report_tracing(event),
            (Progress::Drawing(fraction), _) => task.report(0.5 + fraction / 2.0),
        };
        let mut exporter = Exporter::new(runner, &task.cancel, &mut report);
        let animation = &export.animation(document);
        match export.format {
            Format::Animation(_) => exporter.animate(path, document, request, options, animation),
            Format::Handout => exporter.handout(path, document, request, options),
            Format::Mesh(_) => exporter.save_meshes(path, document, request, options),
            _ => exporter.save(path, document, request, options),
        }
    }
}

/// The paths of a document's test particles, as a table.
#[derive(Serialize, Deserialize)]
pub struct ExportParticles {
    pub path: PathBuf,
    pub document: Document,
    #[serde(skip)]
    pub resources: Resources,
}

impl Portable for ExportParticles {
    /// Any warnings.
    type Output = Vec<String>;
    const URGENCY: Urgency = Urgency::High;

    fn run(self, session: &mut Session, task: &TaskContext) -> Result<Vec<String>> {
        let Document { scene, instruments, .. } = self.document;
        let field = session.runner.field(&scene.into(), &self.resources, &task.cancel)?;
        line_data::export_particles(&self.path, &field, &instruments, &task.cancel)
    }
}
