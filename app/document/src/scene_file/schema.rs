//! The keys of a scene file, and how a lecture step inherits from the one before.

use compute::scene::{Conductor, Dielectric, Model, Scene, Solvent, SpaceCharge};
use compute::seed::Seeding;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::bodies::BodyTables;
use super::camera::SavedCamera;
use super::charges::{self, ChargeEntry, ChargeTable};
use super::meshes::{self, MeshTable, ReadMesh};
use super::migration;
use super::potential::SavedPotential;
use super::shapes::ShapeEntries;
use super::syntax::{self, SceneFileError, VERSION};
use crate::annotations::{Axes, Dimension, LineStyle, Note};
use crate::document::{Document, SourceText, Step};
use crate::instruments::{FlightClock, Follow, GaussianSurface, Ruler, TestParticle};
use crate::limits;
use crate::motion::{Sweep, Timing};
use crate::moved::Moved;
use crate::page::Page;
use crate::point::{Point, Points};
use crate::stated_units::StatedUnits;
use crate::trace::Trace;
use crate::view::{Layers, Style};

/// Declares the file from one table of `key: Type => place.in.document`.
///
/// A key that is left out keeps its value from the base: the default document for a scene, and the
/// step before for a lecture step. Only keys that differ from the base are written.
macro_rules! scene_file {
    ($($key:ident: $kind:ty => $($field:ident).+,)+) => {
        #[derive(Default, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct SceneFile {
            version: Option<u64>,
            caption: Option<String>,
            model: Option<Model>,
            $($key: Option<$kind>,)+
            trace: Option<Trace>,
            charge_table: Option<ChargeTable>,
            charge: Option<Vec<ChargeEntry>>,
            potential: Option<SavedPotential>,
            export: Option<Page>,
            step: Option<Vec<SceneFile>>,
            mesh: Option<Vec<MeshTable>>,
        }

        impl SceneFile {
            fn plain_changes(base: &Document, document: &Document) -> Self {
                Self {
                    $($key: changed(&base.$($field).+, &document.$($field).+).map(Into::into),)+
                    ..Self::default()
                }
            }

            fn plain_keys(document: &Document) -> Self {
                Self { $($key: Some(document.$($field).+.clone().into()),)+ ..Self::default() }
            }

            fn apply_plain_keys(self, document: &mut Document) {
                $(if let Some(value) = self.$key {
                    document.$($field).+ = value.into();
                })+
            }
        }
    };
}

scene_file! {
    title: String => title,
    description: String => description,
    background_field: Point => scene.background_field,
    permittivity: f64 => scene.bodies.medium,
    solvent: Solvent => scene.solvent,
    tolerance: f64 => scene.bodies.tolerance,
    probes: Points => probes,
    units: StatedUnits => scene.units,
    lines: Seeding => seeding,
    shape: ShapeEntries => scene.shapes,
    conductor: BodyTables<Conductor> => scene.bodies.conductors,
    dielectric: BodyTables<Dielectric> => scene.bodies.dielectrics,
    space_charge: BodyTables<SpaceCharge> => scene.bodies.space_charges,
    gauss: Vec<GaussianSurface> => instruments.surfaces,
    particle: Vec<TestParticle> => instruments.particles,
    ruler: Vec<Ruler> => instruments.rulers,
    note: Vec<Note> => annotations.notes,
    dimension: Vec<Dimension> => annotations.dimensions,
    axes: Vec<Axes> => annotations.axes,
    line_style: Vec<LineStyle> => annotations.line_styles,
    moved: Moved => annotations.moved,
    flight: FlightClock => instruments.flight,
    follow: Follow => instruments.follow,
    camera: SavedCamera => camera,
    style: Style => style,
    layers: Layers => layers,
    sweep: Sweep => sweep,
    timing: Timing => timing,
}

fn changed<T: Clone + PartialEq>(old: &T, new: &T) -> Option<T> {
    (old != new).then(|| new.clone())
}

impl SceneFile {
    fn changes(base: &Document, document: &Document) -> Self {
        let same_charges = charges::are_same(base, document);
        let (charge, charge_table) =
            if same_charges { (None, None) } else { charges::to_tables(document) };
        Self {
            model: changed(&base.scene.model, &document.scene.model),
            trace: changed(&base.trace, &document.trace),
            charge,
            charge_table,
            potential: changed(&base.scene.potential, &document.scene.potential)
                .map(SavedPotential::of),
            ..Self::plain_changes(base, document)
        }
    }

    /// `model` gives the scene's model if this file does not.
    fn applied_to(
        mut self,
        base: &Document,
        model: fn(&Scene) -> Model,
    ) -> Result<Document, SceneFileError> {
        if self.caption.is_some() || self.step.is_some() || self.export.is_some() {
            let message =
                "a `caption` belongs in a [[step]], and a step holds no steps and no [export]";
            return Err(SceneFileError::Invalid(message.into()));
        }
        if self.mesh.is_some() {
            return Err(SceneFileError::Invalid("a [[mesh]] belongs to the whole scene".into()));
        }
        let (mut document, named_model) = (base.clone(), self.model);
        let (table, entries) = (self.charge_table.take(), self.charge.take());
        if table.is_some() || entries.is_some() {
            charges::read(&mut document, table.unwrap_or_default(), entries.unwrap_or_default())?;
        }
        document.trace = self.trace.take().unwrap_or(document.trace);
        if let Some(potential) = self.potential.take() {
            document.scene.potential = potential.read()?;
        }
        self.apply_plain_keys(&mut document);
        document.scene.model = named_model.unwrap_or_else(|| model(&document.scene));
        document.scene.validate()?;
        limits::check_document(&document)?;
        let errors = [
            document.instruments.validation_error(&document.scene),
            document.layers.colours.validation_error(),
            document.trace.validation_error(),
        ];
        if let Some(message) = errors.into_iter().flatten().next() {
            return Err(SceneFileError::Invalid(message.into()));
        }
        Ok(document)
    }
}

/// The model of a scene that names none: a slice if everything lies in the plane.
pub fn inferred_model(scene: &Scene) -> Model {
    let charges = scene.charges.iter().map(|charge| charge.at);
    let bodies = scene.bodies.solids().map(|(_, solid)| solid.at);
    let mut positions = charges.chain(scene.shapes.iter().map(|shape| shape.at)).chain(bodies);
    if !scene.is_on_grid() && positions.all(|at| at.z == 0.0) {
        Model::Slice
    } else {
        Model::ThreeD
    }
}

impl Document {
    pub fn from_toml(text: &str) -> Result<Self, SceneFileError> {
        Self::from_toml_in_units(text, StatedUnits::default())
    }

    /// With the units of a scene that states none. One that states others is refused.
    pub(crate) fn from_toml_in_units(
        text: &str,
        given: StatedUnits,
    ) -> Result<Self, SceneFileError> {
        Self::from_scene_file(text, given, &meshes::no_files)
    }

    /// As [`Self::from_toml_in_units`], for a scene that may name the files of meshes.
    pub(crate) fn from_scene_file(
        text: &str,
        given: StatedUnits,
        read_mesh: ReadMesh,
    ) -> Result<Self, SceneFileError> {
        Self::default().with_scene_file(text, given, read_mesh)
    }

    /// With the keys that the file has in place of its own.
    pub(crate) fn with_scene_file(
        &self,
        text: &str,
        given: StatedUnits,
        read_mesh: ReadMesh,
    ) -> Result<Self, SceneFileError> {
        let mut file: SceneFile = syntax::parse(text)?;
        let mesh_tables = file.mesh.take().unwrap_or_default();
        let mut step_files = file.step.take().unwrap_or_default();
        let of_steps = step_files.iter_mut().filter_map(|step| step.units.as_mut());
        for units in [file.units.get_or_insert_default()].into_iter().chain(of_steps) {
            let completed = units.completed_by(given);
            *units = completed.map_err(|error| SceneFileError::Invalid(error.to_string()))?;
        }
        let (count, version) = (step_files.len(), file.version.unwrap_or(1));
        let export = file.export.take().unwrap_or_default();
        if let Some(message) = export.validation_error() {
            return Err(SceneFileError::Invalid(message.into()));
        }
        let document = file.applied_to(self, inferred_model)?;
        let mut steps: Vec<Step> = Vec::new();
        for (number, mut step) in (1..).zip(step_files) {
            let base = steps.last().map_or(&document, |before| &before.document);
            let caption = step.caption.take().unwrap_or_default();
            limits::check_steps(count, base.scene.charges.len())
                .and(limits::check_text(&caption))?;
            let document = (step.applied_to(base, |inherited| inherited.model))
                .map_err(|error| SceneFileError::Invalid(format!("step {number}: {error}")))?;
            steps.push(Step { caption, document });
        }
        let source_text = SourceText(text.contains('#').then(|| text.into()));
        let mut document = Self { export, steps, source_text, ..document };
        meshes::load(&mut document, &mesh_tables, read_mesh)?;
        if version == 1 {
            migration::from_version_1(&mut document);
        }
        Ok(document)
    }

    /// The scene file of this document, without the comments of the file that it came from.
    pub fn to_toml(&self) -> String {
        let bases = [self].into_iter().chain(self.steps.iter().map(|step| &step.document));
        let steps = self.steps.iter().zip(bases).map(|(step, base)| SceneFile {
            caption: Some(step.caption.clone()),
            ..SceneFile::changes(base, &step.document)
        });
        let file = SceneFile {
            version: Some(VERSION),
            model: Some(self.scene.model),
            mesh: meshes::tables(self),
            export: changed(&Page::default(), &self.export),
            step: (!self.steps.is_empty()).then(|| steps.collect()),
            ..SceneFile::changes(&Self::default(), self)
        };
        toml::to_string(&file).expect("every saved type has a TOML form")
    }
}

/// A document as the values of its scene file, for code that treats every number alike.
impl Document {
    /// Every key but the charges, `[trace]`, `[potential]` and the steps, even at its default. Each
    /// body has a `rotation` of three angles.
    pub(crate) fn values(&self) -> Table {
        let file = SceneFile::plain_keys(self);
        let mut values = Table::try_from(file).expect("every saved type has a TOML form");
        for list in ["conductor", "dielectric", "space_charge"] {
            values.get_mut(list).into_iter().for_each(complete_rotations);
        }
        values
    }

    /// With these keys replaced, as a lecture step would replace them. Their meshes are this
    /// document's or the `other`'s.
    pub(crate) fn with_values(
        &self,
        mut values: Table,
        other: &Self,
    ) -> Result<Self, SceneFileError> {
        values.insert("version".into(), (VERSION as i64).into());
        let invalid = |error: toml::de::Error| SceneFileError::Invalid(error.message().into());
        let file: SceneFile = values.try_into().map_err(invalid)?;
        let mut document = file.applied_to(self, |scene| scene.model)?;
        meshes::attach(&mut document, |file, copy| {
            let mut known = self.meshes().into_iter().chain(other.meshes());
            let mesh = known.find(|mesh| mesh.name() == file && meshes::copy_name(mesh) == copy);
            mesh.cloned().ok_or_else(|| anyhow::anyhow!("the scene has no mesh {file}"))
        })?;
        Ok(document)
    }
}

fn complete_rotations(bodies: &mut Value) {
    for body in bodies.as_array_mut().into_iter().flatten().filter_map(Value::as_table_mut) {
        let rotation = body.entry("rotation").or_insert(0.0.into());
        if let Value::Float(about_z) = *rotation {
            *rotation = vec![0.0, 0.0, about_z].into();
        }
        body.get_mut("cut").into_iter().for_each(complete_rotations);
    }
}
