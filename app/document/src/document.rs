//! Everything that is saved, as one value that is cheap to clone and to compare.

use std::sync::Arc;

use compute::lines::Heading;
use compute::run::{Request, Seeds};
use compute::scene::{Charge, Scene};
use compute::seed::Seeding;
use glam::{DVec3, Vec2};

use crate::annotations::Annotations;
use crate::instruments::{Follow, Instruments};
use crate::labels::Labels;
use crate::motion::{Sweep, Timing};
use crate::page::{Crop, Page, Size};
use crate::trace::Trace;
use crate::view::{Camera, Layers, Style};

/// A scene with its seeding, instruments, camera, style, layers and lecture steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub title: String,
    /// A sentence on what the scene shows.
    pub description: String,
    pub scene: Scene,
    pub labels: Labels,
    /// One for each of the scene's radii, such as "CA LYS A 27", with single blanks between words.
    pub atom_names: Arc<Vec<Box<str>>>,
    /// How many lines there are, and the points that one is pinned through.
    pub seeding: Seeding,
    pub trace: Trace,
    /// Points at which the field and potential are shown.
    pub probes: Vec<DVec3>,
    pub instruments: Instruments,
    pub annotations: Annotations,
    /// Left out, the view frames the scene.
    pub camera: Option<Camera>,
    pub style: Style,
    pub layers: Layers,
    pub sweep: Sweep,
    /// As a step of a lecture.
    pub timing: Timing,
    /// A step has none of its own.
    pub export: Page,
    pub steps: Vec<Step>,
    pub source_text: SourceText,
}

/// One step of a lecture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub caption: String,
    /// The whole document at this step. It has no steps of its own.
    pub document: Document,
}

impl Step {
    pub fn is_question(&self) -> bool {
        self.caption.trim_end().ends_with(['?', '？', '؟'])
    }
}

/// The text that a document was read from, kept for its comments and layout. It does not affect the
/// document's equality: any two compare equal.
#[derive(Clone, Debug, Default)]
pub struct SourceText(pub(crate) Option<Arc<str>>);

impl PartialEq for SourceText {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Document {
    pub fn new(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }

    /// The saved camera, or else one that frames the scene on a canvas of this size.
    pub fn camera_for(&self, canvas: Vec2) -> Camera {
        self.camera.unwrap_or_else(|| Camera::framing(&self.scene, canvas))
    }

    /// What its page shows: the page's theme and crop take the place of its own theme and camera.
    pub fn for_export(&self) -> Self {
        let mut document = self.clone();
        if let Some(theme) = document.export.theme.take() {
            document.style.theme = theme;
            document.steps.iter_mut().for_each(|step| step.document.style.theme = theme);
        }
        if let Some(Crop { target, half_span }) = document.export.crop.take() {
            document.camera = Some(Camera { target, half_span, ..self.camera_for_page() });
        }
        document
    }

    /// The saved camera, or else one that frames the scene on a figure's page.
    pub fn camera_for_page(&self) -> Camera {
        self.camera_for(self.export.size.unwrap_or(Size::FIGURE).shape())
    }

    /// Gives every step these times, where they are given.
    pub fn time_steps(&mut self, hold: Option<f64>, glide: Option<f64>) {
        let steps = self.steps.iter_mut().map(|step| &mut step.document.timing);
        for timing in steps.chain([&mut self.timing]) {
            *timing =
                Timing { hold: hold.unwrap_or(timing.hold), glide: glide.unwrap_or(timing.glide) };
        }
    }

    /// The run that gives this document's lines, with default resources.
    pub fn request(&self) -> Request {
        let mut request = Request::new(self.scene.clone());
        request.seeds = match &self.trace.seeds {
            Some(points) if self.trace.both_ways => Seeds::BothWays(Arc::clone(&points.0)),
            Some(points) => Seeds::Given { points: Arc::clone(&points.0), heading: Heading::Along },
            None => Seeds::Automatic(self.seeding.clone()),
        };
        (request.bounds, request.capture_radius) = (self.trace.bounds, self.trace.capture_radius);
        request
    }

    /// Appends a charge and returns its index. An empty label is no label.
    pub fn add_charge(&mut self, charge: Charge, label: &str) -> usize {
        let index = self.scene.charges.len();
        Arc::make_mut(&mut self.scene.charges).push(charge);
        self.labels.set(index, label);
        index
    }

    /// The name that a molecule's file gives a charge.
    pub fn atom_name(&self, index: usize) -> Option<&str> {
        self.atom_names.get(index).map(|name| &**name).filter(|name| !name.is_empty())
    }

    /// Makes a charge an atom. Any plain charges before it become atoms with no radius or name.
    pub fn set_atom(&mut self, index: usize, radius: f64, name: &str) {
        let (radii, names) =
            (Arc::make_mut(&mut self.scene.radii), Arc::make_mut(&mut self.atom_names));
        radii.resize(radii.len().max(index + 1), 0.0);
        names.resize(radii.len(), Box::default());
        radii[index] = radius;
        names[index] = name.split_whitespace().collect::<Vec<_>>().join(" ").into();
    }

    /// Removes charges by index. Those after them move down, and keep their labels, radii and names.
    pub fn remove_charges(&mut self, indices: impl IntoIterator<Item = usize>) {
        let mut removed: Vec<usize> = indices.into_iter().collect();
        removed.sort_unstable();
        removed.dedup();
        remove_sorted(&mut self.scene.charges, &removed);
        remove_sorted(&mut self.scene.radii, &removed);
        remove_sorted(&mut self.atom_names, &removed);
        self.labels.renumber(&removed);
        let site = self.seeding.site.iter();
        self.seeding.site =
            site.filter_map(|atom| Some(atom - removed.binary_search(atom).err()?)).collect();
        self.annotations.moved.renumber("charge", &removed);
        let followed = &mut self.instruments.follow.charge;
        *followed = Follow::renumbered(*followed, &removed);
    }
}

fn remove_sorted<T: Clone>(list: &mut Arc<Vec<T>>, removed: &[usize]) {
    let (mut pending, mut indices) = (removed.iter().copied().peekable(), 0..);
    Arc::make_mut(list).retain(|_| {
        let index = indices.next();
        pending.next_if(|&next| Some(next) == index).is_none()
    });
}
