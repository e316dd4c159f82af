//! What holds for the scene as a whole.

use compute::scene::{ChargeUnit, LengthUnit, Model};
use compute::seed::{LineField, Seeding, SliceSpacing};
use document::notation;
use egui::{Label, RichText, Ui};

use crate::editor::{Editor, Severity};
use crate::numbers;
use crate::ui::objects::Fields;
use crate::ui::theme;
use crate::ui::widgets::{self, number_in, text_field};

pub fn about(ui: &mut Ui, editor: &Editor) {
    let document = editor.document();
    let title = if document.title.is_empty() { editor.name() } else { document.title.clone() };
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(title).font(theme::semibold(16.0))).wrap());
    if !document.description.is_empty() {
        widgets::small_print(ui, &document.description);
    }
    if editor.lecture.has_picture_outside_steps() {
        let text = "This lesson was saved with a picture that is in no step. It is under Steps.";
        widgets::small_print(ui, text);
    }
}

pub fn settings(ui: &mut Ui, editor: &mut Editor) {
    model(ui, editor);
    lines(ui, editor);
    ui.add_space(6.0);
    let has_background = editor.document().scene.background_field != glam::DVec3::ZERO;
    widgets::fold(ui, "Background field", has_background, |ui| background(ui, editor));
    let has_medium = editor.document().scene.bodies.medium != 1.0;
    widgets::fold(ui, "Surrounding medium", has_medium, |ui| {
        let form = |value: &mut _| number_in(ui, "Its permittivity", value, "ε₀", 5.0, 1.0..=1e6);
        editor.draft.edit_part(|document| &mut document.scene.bodies.medium, form);
    });
    widgets::fold(ui, "Title and units", false, |ui| title_and_units(ui, editor));
}

fn model(ui: &mut Ui, editor: &mut Editor) {
    widgets::section(ui, "Model");
    let mut model = editor.document().scene.model;
    let models = [
        (Model::Slice, "Slice", "Point charges, with the lines that lie in their plane."),
        (Model::TwoD, "2D", "Endless line charges through the screen, whose field falls as 1/r."),
        (Model::ThreeD, "3D", "Point charges, with lines in all directions."),
    ];
    if widgets::segmented(ui, &mut model, &models) {
        editor.set_model(model);
    }
    let note = match model {
        Model::Slice => {
            "A flat cut through a 3D field. Each line is exact, but their density does not show \
             strength: colour them by strength for that."
        }
        Model::TwoD => {
            "Each charge is an endless line through the screen. Line density shows the field's strength."
        }
        Model::ThreeD => {
            "Each line carries the same flux, so the number through an area shows the field's strength."
        }
    };
    widgets::note(ui, Severity::Info, note);
}

fn lines(ui: &mut Ui, editor: &mut Editor) {
    widgets::section(ui, "Field lines");
    given_starts_and_ends(ui, editor);
    if editor.document().trace.seeds.is_some() {
        return;
    }
    let field = editor.tracing.field().cloned();
    let scene = &editor.document().scene;
    let (many, slice) = (scene.charges.len() > 200, scene.model == Model::Slice);
    let no_sources = scene.sources().next().is_none();
    let per_unit = format!("Lines per {}", notation::charge_unit(scene));
    let has_dielectric = !scene.bodies.dielectrics.is_empty();
    let traced = editor.tracing.line_count();
    let usual = document::objects::Charges::default_magnitude(scene);
    let form = |seeding: &mut Seeding| {
        if many || no_sources || seeding.total.is_some() {
            let mut total = seeding.total.unwrap_or(traced);
            if widgets::slider(ui, "Lines in all", &mut total, 10..=2_000_000) {
                seeding.total = Some(total);
            }
        } else {
            let automatic = || field.map_or(1.0 / usual, |field| seeding.density(&field));
            let mut density = seeding.per_unit_charge.unwrap_or_else(automatic);
            let max = if slice { 256.0 } else { 1e6 };
            let whole_lines = |density: f64| (density * usual).round() / usual;
            let range = 1.0 / usual..=max / usual;
            if widgets::slider_in(ui, &per_unit, &mut density, "", range, whole_lines) {
                seeding.per_unit_charge = Some(density);
            }
        }
        if has_dielectric {
            let fields = [
                (
                    LineField::D,
                    "Lines of D",
                    "They carry free charge, and run unbroken through a dielectric.",
                ),
                (
                    LineField::E,
                    "Lines of E",
                    "They carry all charge, so some end on a dielectric's faces.",
                ),
            ];
            widgets::segmented(ui, &mut seeding.field, &fields);
        }
        if slice {
            let mut spacing = seeding.slice_spacing.unwrap_or(SliceSpacing::EqualAngles);
            let by_flux = "True counts for charges in a row, with few lines near their axis.";
            let spacings = [
                (SliceSpacing::EqualAngles, "Equal angles", "The textbook look."),
                (SliceSpacing::EqualFlux, "Equal flux", by_flux),
            ];
            if widgets::segmented(ui, &mut spacing, &spacings) {
                seeding.slice_spacing = Some(spacing);
            }
        }
    };
    editor.draft.edit_part(|document| &mut document.seeding, form);
}

/// Says what the scene's `[trace]` table holds, and offers to drop it.
fn given_starts_and_ends(ui: &mut Ui, editor: &mut Editor) {
    let (trace, unit) = (&editor.document().trace, editor.document().scene.units.length.symbol());
    let length = |length| format!("{} {unit}", notation::number(length, 4));
    let rules = [
        trace
            .seeds
            .as_ref()
            .map(|it| format!("start at {}", numbers::count(it.0.len(), "given point"))),
        trace.bounds.map(|it| format!("end {} from the origin", length(it))),
        trace.capture_radius.map(|it| format!("end {} from a charge", length(it))),
    ];
    let rules = Vec::from_iter(rules.into_iter().flatten());
    if !rules.is_empty() {
        widgets::small_print(ui, &format!("Lines {}.", rules.join(", and ")));
        if ui.button("Draw the usual lines").clicked() {
            editor.draft.edit(|document| document.trace = Default::default());
        }
    }
}

fn background(ui: &mut Ui, editor: &mut Editor) {
    let (fields, scene) = (Fields::of(editor), &editor.document().scene);
    let span = editor.view().camera.half_span;
    // Dragging across the field spans the strength of a unit charge at the edge of the view.
    let scale = scene.unit_field() / if fields.model == Model::TwoD { span } else { span * span };
    let form = |field: &mut _| fields.vector(ui, "Uniform field", field, "V/m", scale * 2.0);
    editor.draft.edit_part(|document| &mut document.scene.background_field, form);
}

fn title_and_units(ui: &mut Ui, editor: &mut Editor) {
    let title = |text: &mut _| text_field(ui, "Title", text, "Untitled");
    editor.draft.edit_part(|document| &mut document.title, title);
    let description = |text: &mut _| text_field(ui, "Description", text, "What it shows");
    editor.draft.edit_part(|document| &mut document.description, description);
    let lengths: Vec<_> = LengthUnit::ALL.iter().map(|&unit| (unit, unit.symbol())).collect();
    let length = |unit: &mut _| widgets::choice(ui, "Length unit", unit, &lengths);
    editor.draft.edit_part(|document| &mut document.scene.units.length, length);
    let charges: Vec<_> = ChargeUnit::ALL.iter().map(|&unit| (unit, unit.symbol())).collect();
    let charge = |unit: &mut _| widgets::choice(ui, "Charge unit", unit, &charges);
    editor.draft.edit_part(|document| &mut document.scene.units.charge, charge);
    widgets::small_print(ui, "Changing a unit keeps the numbers, and so rescales the scene.");
}
