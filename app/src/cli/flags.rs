//! The flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use compute::device::DeviceId;
use compute::field::Field;
use compute::memory::plan::{MAX_MULTIPLICITY, MAX_STAGING_DEPTH};
use compute::run::{Backend, Budget, Request, Resources, Shard, Transfer};
use compute::scene::{ChargeUnit, LengthUnit, Model};
use compute::seed::LineField;
use document::import::{self, Opened, StatedUnits};
use document::trace::SeedPoints;
use document::{Document, estimates};
use glam::DVec3;
use serde::Serialize;

use super::caller::Caller;
pub use super::choices::one_of;
use super::exit::BadUsage;
use super::molecule_flags::MoleculeArgs;
use super::print;

/// A scene, and where to work on it.
#[derive(clap::Args)]
pub struct SceneArgs {
    /// A scene file, a charge file, a figure that Fluxline exported, or a preset's name
    pub input: PathBuf,
    #[command(flatten)]
    pub overrides: Overrides,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub resources: ResourceArgs,
}

impl SceneArgs {
    pub fn open(&self, caller: &Caller) -> Result<Document> {
        let opened = match &caller.document {
            Some(document) => self.overrides.applied_to(document.clone()),
            None => self.overrides.open(&self.input),
        }?;
        caller.messages.warn_all(&opened.warnings);
        Ok(opened.document)
    }

    pub fn open_field(&self, caller: &mut Caller) -> Result<(Document, Arc<Field>)> {
        let document = self.open(caller)?;
        let field = self.solve(&document, caller)?;
        Ok((document, field))
    }

    pub fn solve(&self, document: &Document, caller: &mut Caller) -> Result<Arc<Field>> {
        let (scene, resources) = (Arc::new(document.scene.clone()), self.resources.resources()?);
        let field = match caller.field.take().filter(|field| *field.scene() == scene) {
            Some(field) => field,
            None => caller.runner.field(&scene, &resources, &caller.cancel)?,
        };
        caller.messages.warn_all(estimates::accuracy_warning(&field));
        if field.grid_field().is_some_and(|it| it.needs_nonlinear()) {
            caller.messages.warn(
                "the potential among the ions is well above kT/e, where the linear equation overstates it; --nonlinear solves the full one",
            );
        }
        Ok(Arc::clone(caller.field.insert(field)))
    }

    /// The report for `--json`. Without that flag it is empty.
    pub fn json_if_asked(&self, report: &impl Serialize) -> Result<String> {
        if self.json { print::as_json(report) } else { Ok(String::new()) }
    }
}

/// Reads a file of points, in the document's unit.
pub fn open_points(path: &Path, document: &Document, caller: &Caller) -> Result<Vec<DVec3>> {
    let (points, warnings) = import::open_points(path, document.scene.units.length)?;
    caller.messages.warn_all(warnings.iter().map(|text| format!("{}: {text}", path.display())));
    Ok(points)
}

/// What the command line changes in a scene.
#[derive(clap::Args)]
pub struct Overrides {
    /// Use this model, whatever the scene says
    #[arg(long, value_parser = one_of(&[("3d", Model::ThreeD), ("slice", Model::Slice), ("2d", Model::TwoD)]))]
    model: Option<Model>,
    /// About this many lines in all
    #[arg(long, value_name = "N", value_parser = count)]
    lines: Option<usize>,
    /// Among dielectrics, draw the lines of E (all charge) or of D (free charge)
    #[arg(long, value_parser = one_of(&[("E", LineField::E), ("D", LineField::D)]))]
    field: Option<LineField>,
    /// The relative accuracy to solve conductors and dielectrics to, from 1e-6 to 0.1 [default: the scene's, or 1e-3]
    #[arg(long, value_name = "T", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// The unit of length of an input that states none: km, m, cm, mm, um, nm, A or pm
    #[arg(long, value_name = "U", value_parser = import::parse_length_unit)]
    length_unit: Option<LengthUnit>,
    /// The unit of charge of an input that states none: C, mC, uC, nC, pC or e
    #[arg(long, value_name = "U", value_parser = import::parse_charge_unit)]
    charge_unit: Option<ChargeUnit>,
    #[command(flatten)]
    molecule: MoleculeArgs,
}

impl Overrides {
    /// Opens a file or a preset, with these changes.
    pub fn open(&self, input: &Path) -> Result<Opened> {
        let given = StatedUnits { length: self.length_unit, charge: self.charge_unit };
        self.change(import::open_in_units(input, given)?)
    }

    fn applied_to(&self, document: Document) -> Result<Opened> {
        let has_no_units = self.length_unit.is_none() && self.charge_unit.is_none();
        ensure!(has_no_units, BadUsage("units are given when a scene is made or loaded".into()));
        self.change(Opened::new(document))
    }

    fn change(&self, mut opened: Opened) -> Result<Opened> {
        self.apply(&mut opened.document);
        self.molecule.apply(&mut opened)?;
        Ok(opened)
    }

    fn apply(&self, document: &mut Document) {
        document.scene.model = self.model.unwrap_or(document.scene.model);
        document.scene.bodies.tolerance = self.tolerance.unwrap_or(document.scene.bodies.tolerance);
        document.seeding.total = self.lines.or(document.seeding.total);
        document.trace.seeds.take_if(|_| self.lines.is_some());
        document.seeding.field = self.field.unwrap_or(document.seeding.field);
        document.steps.iter_mut().for_each(|step| self.apply(&mut step.document));
    }
}

/// A scene, and which lines to trace in it.
#[derive(clap::Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub scene: SceneArgs,
    /// Start one line at each point of this table, workbook or .npy file (m×3)
    #[arg(long, value_name = "FILE", conflicts_with = "lines")]
    seeds: Option<PathBuf>,
    /// Trace each of those points against the field too, which gives two lines for each
    #[arg(long, requires = "seeds")]
    both_ways: bool,
    /// End a line this close to a charge
    #[arg(long, value_name = "R", value_parser = positive)]
    capture_radius: Option<f64>,
    /// End a line this far from the origin
    #[arg(long, value_name = "R", value_parser = positive)]
    bounds: Option<f64>,
    /// Do the Kth of N shares of the lines or frames, K from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl JobArgs {
    pub fn open(&self, caller: &Caller) -> Result<(Document, Request)> {
        let (resources, mut document) =
            (self.scene.resources.resources()?, self.scene.open(caller)?);
        let seeds = match (&caller.seeds, &self.seeds) {
            (None, Some(path)) => Some(open_points(path, &document, caller)?.into()),
            (given, _) => given.clone(),
        };
        let seeds = seeds.map(SeedPoints);
        // They go into the scene, so that a figure reopens with the same lines.
        let steps = document.steps.iter_mut().map(|step| &mut step.document.trace);
        for trace in steps.chain([&mut document.trace]) {
            trace.seeds = seeds.clone().or(trace.seeds.take());
            trace.both_ways = if seeds.is_some() { self.both_ways } else { trace.both_ways };
            trace.bounds = self.bounds.or(trace.bounds);
            trace.capture_radius = self.capture_radius.or(trace.capture_radius);
        }
        let mut request = document.request();
        (request.shard, request.resources) = (self.shard, resources);
        Ok((document, request))
    }
}

const RESOURCES: &str = "Devices and memory";

#[derive(clap::Args)]
pub struct ResourceArgs {
    /// `auto` picks what is fastest for the job
    #[arg(long, help_heading = RESOURCES, default_value = "auto")]
    #[arg(value_parser = one_of(&[("auto", Backend::Auto), ("cuda", Backend::Cuda), ("cpu", Backend::Cpu)]))]
    backend: Backend,
    /// The workers that share the job, such as 0,1,cpu. An entry may repeat
    #[arg(long, help_heading = RESOURCES, value_name = "LIST", value_delimiter = ',')]
    devices: Vec<DeviceId>,
    /// Working memory for each device: 64MiB, 2GB, or 50% of its total [default: what is free]
    #[arg(long, help_heading = RESOURCES, value_name = "SIZE", value_parser = budget)]
    memory: Option<Budget>,
    #[command(flatten)]
    queue: QueueArgs,
    /// Blocks for each multiprocessor in a grid
    #[arg(long, help_heading = RESOURCES, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_MULTIPLICITY.into()))]
    multiplicity: Option<u32>,
    /// Staging buffers for each worker
    #[arg(long, help_heading = RESOURCES, value_name = "N", default_value_t = Resources::default().staging_depth)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_STAGING_DEPTH.into()))]
    staging_depth: u32,
    /// How lines reach host memory from a GPU [default: by the GPU's properties]
    #[arg(long, help_heading = RESOURCES, value_name = "MODE", value_parser = one_of(TRANSFERS))]
    transfer: Option<Transfer>,
}

const TRANSFERS: &[(&str, Transfer)] = &[
    ("pinned", Transfer::Pinned),
    ("pageable", Transfer::Pageable),
    ("zero-copy", Transfer::ZeroCopy),
];

impl ResourceArgs {
    pub fn resources(&self) -> Result<Resources> {
        let excluded = |&id: &DeviceId| {
            self.backend == if id == DeviceId::Cpu { Backend::Cuda } else { Backend::Cpu }
        };
        let message = "--devices names a device that --backend rules out; leave out --backend";
        ensure!(!self.devices.iter().any(excluded), BadUsage(message.into()));
        let mut resources = Resources::default();
        (resources.backend, resources.devices) = (self.backend, self.devices.clone());
        (resources.budget, resources.transfer) = (self.memory.unwrap_or_default(), self.transfer);
        (resources.multiplicity, resources.staging_depth) = (self.multiplicity, self.staging_depth);
        (resources.wait, resources.priority) = (self.queue.wait, self.queue.priority);
        Ok(resources)
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct QueueArgs {
    /// How long to queue for memory
    #[arg(long, help_heading = RESOURCES, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub wait: Duration,
    /// The position in that queue: a lower number goes first
    #[arg(long, help_heading = RESOURCES, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    pub priority: i32,
}

pub fn budget(text: &str) -> Result<Budget> {
    const FORMS: &str = "give a size such as 64MiB, 2GB or 50%";
    Ok(match text.trim().strip_suffix('%') {
        Some(percent) => Budget::ShareOfTotal(positive(percent).context(FORMS)? / 100.0),
        None => Budget::Bytes(text.parse::<ByteSize>().ok().context(FORMS)?.0),
    })
}

/// Finite numbers with commas between them.
pub fn numbers(text: &str) -> Result<Vec<f64>> {
    text.split(',').map(|part| import::parse_number(part.trim())).collect()
}

pub fn point(text: &str) -> Result<DVec3> {
    match numbers(text)?[..] {
        [x, y] => Ok(DVec3::new(x, y, 0.0)),
        [x, y, z] => Ok(DVec3::new(x, y, z)),
        _ => anyhow::bail!("a point is X,Y,Z or X,Y"),
    }
}

pub fn positive(text: &str) -> Result<f64> {
    Some(import::parse_number(text.trim())?)
        .filter(|&number| number > 0.0)
        .context("it must be above zero")
}

fn tolerance(text: &str) -> Result<f64> {
    let number = import::parse_number(text.trim())?;
    ensure!(compute::scene::TOLERANCES.contains(&number), "it must lie between 1e-6 and 0.1");
    Ok(number)
}

/// A whole number, also as `1e6` or `1_000_000`.
fn count(text: &str) -> Result<usize> {
    let number = import::parse_number(&text.replace('_', ""))?;
    ensure!(number >= 0.0 && number.fract() == 0.0, "it must be a whole number");
    Ok(number as usize)
}

fn seconds(text: &str) -> Result<Duration> {
    Duration::try_from_secs_f64(import::parse_number(text)?)
        .context("it must be zero or more seconds")
}
