//! What the picture shows, and how.

use compute::scene::Model;
use document::view::{Cut, Layers, LineColour, Look, Map, Style, Typeface};
use egui::Ui;
use figure::layers::has_sticks;

use super::space;
use crate::editor::Editor;
use crate::ui::widgets::{self, switch};

pub fn show(ui: &mut Ui, editor: &mut Editor) {
    let scene = &editor.document().scene;
    let (in_space, unit) = (scene.model == Model::ThreeD, scene.units.length.symbol());
    let max_offset = editor.tracing.field().map_or(1.0, |field| field.extent().radius()) * 1.5;
    let is_orbit = editor.viewport.is_orbit(&editor.draft);
    let (has_surface, is_small) =
        (scene.is_on_grid() && !scene.charges.is_empty(), has_sticks(scene));
    ui.spacing_mut().item_spacing.y = 4.0;
    let form = |layers: &mut Layers| {
        molecule(ui, layers, has_surface, is_small);
        lines(ui, layers);
        field(ui, layers);
        if in_space {
            space::surfaces(ui, layers);
        }
        if layers.equipotentials || (in_space && layers.equipotential_surfaces) {
            space::levels(ui, &mut layers.levels);
        }
        if is_orbit {
            space::view(ui, layers, in_space);
        }
        if in_space && (layers.uses_plane() || layers.cut != Cut::None) {
            space::plane(ui, layers, max_offset, unit);
        }
    };
    editor.draft.edit_part(|document| &mut document.layers, form);
    if let Some(colours) = super::colours::form(ui, editor) {
        editor.draft.edit(|document| document.layers.colours = colours);
    }
    editor.draft.edit_part(|document| &mut document.layers, |layers| annotations(ui, layers));
    editor.draft.edit_part(|document| &mut document.style, |style| look(ui, style, is_orbit));
    super::places::of_picture(ui, editor);
}

fn molecule(ui: &mut Ui, layers: &mut Layers, has_surface: bool, is_small: bool) {
    if has_surface || is_small {
        widgets::section(ui, "Molecule");
    }
    if has_surface {
        switch(ui, "Molecular surface", &mut layers.molecular_surface)
            .on_hover_text("Coloured by potential. Without it, the atoms show.");
    }
    if is_small {
        switch(ui, "Dipole moment", &mut layers.dipole_moment);
    }
}

fn lines(ui: &mut Ui, layers: &mut Layers) {
    widgets::section(ui, "Lines");
    switch(ui, "Field lines", &mut layers.lines);
    ui.add_enabled_ui(layers.lines, |ui| {
        switch(ui, "Arrowheads", &mut layers.arrowheads);
        let colours = [
            (LineColour::Plain, "Plain"),
            (LineColour::Strength, "By field strength"),
            (LineColour::Potential, "By potential"),
            (LineColour::Source, "By source"),
        ];
        widgets::choice(ui, "Colour", &mut layers.line_colour, &colours);
    });
}

fn field(ui: &mut Ui, layers: &mut Layers) {
    widgets::section(ui, "Field");
    let maps = [
        (Map::None, "No map", ""),
        (Map::Potential, "Potential", "Colours the plane by its potential in volts."),
        (Map::Strength, "Strength", "Colours the plane by the field's strength in V/m."),
    ];
    widgets::segmented(ui, &mut layers.map, &maps);
    ui.add_space(2.0);
    switch(ui, "Equipotentials", &mut layers.equipotentials);
    ui.add_enabled_ui(layers.equipotentials, |ui| {
        switch(ui, "Their voltages", &mut layers.equipotential_labels);
    });
    switch(ui, "Arrow grid", &mut layers.arrow_grid);
    switch(ui, "Sum at probes", &mut layers.probe_parts)
        .on_hover_text("Each charge's own arrow at a probe, among up to eight charges.");
    switch(ui, "Null points", &mut layers.nulls)
        .on_hover_text("Marks each point where the field is zero.");
    switch(ui, "Separatrices", &mut layers.separatrices).on_hover_text(
        "The lines through null points, which divide one family of lines from the next.",
    );
}

fn annotations(ui: &mut Ui, layers: &mut Layers) {
    widgets::section(ui, "Charges and notes");
    switch(ui, "Charges", &mut layers.charges);
    switch(ui, "Surface charge", &mut layers.surface_charge)
        .on_hover_text("The charge on conductors and dielectrics.");
    switch(ui, "Image charges", &mut layers.images).on_hover_text(
        "The charges that would give the same field in place of a plane or a sphere.",
    );
    switch(ui, "Peak fields", &mut layers.peaks)
        .on_hover_text("Where the field on each conductor is strongest, and how strong.");
    switch(ui, "Labels", &mut layers.labels);
    switch(ui, "Values", &mut layers.values)
        .on_hover_text("Each unlabelled charge's size, beside it.");
    switch(ui, "Grid", &mut layers.grid);
    switch(ui, "Scale bar", &mut layers.scale_bar);
    switch(ui, "Legends", &mut layers.legends)
        .on_hover_text("Colour bars, and the key to other marks.");
    switch(ui, "Cards", &mut layers.cards)
        .on_hover_text("The readings of instruments, and a sweep's plot.");
    switch(ui, "Cautions", &mut layers.notes)
        .on_hover_text("Notes on what the picture does not mean.");
}

fn look(ui: &mut Ui, style: &mut Style, is_orbit: bool) {
    widgets::section(ui, "Look");
    let looks = [
        (Look::Auto, "Auto", "Flat strokes for few lines, and one of the others for many."),
        (Look::Solid, "Solid", "Lit lines with halos, that hide what is behind them."),
        (Look::Density, "Density", "Faint lines that add up, for very many."),
    ];
    widgets::segmented(ui, &mut style.look, &looks);
    widgets::slider(ui, "Line width", &mut style.line_width, 0.5..=6.0);
    widgets::slider(ui, "Charge size", &mut style.charge_size, 0.25..=3.0);
    if is_orbit {
        widgets::slider(ui, "Depth fade", &mut style.depth_fade, 0.1..=5.0);
    }
    let typefaces = [
        (None, "As the theme"),
        (Some(Typeface::Sans), "Sans serif"),
        (Some(Typeface::Serif), "Serif"),
    ];
    widgets::choice(ui, "Typeface", &mut style.typeface, &typefaces);
}
