//! The layers of a picture in space.

use document::import::parse_number;
use document::view::{Axis, Cut, Layers, Levels, SurfaceColour};
use egui::Ui;

use crate::editor::Severity;
use crate::ui::widgets::{self, switch};

pub fn surfaces(ui: &mut Ui, layers: &mut Layers) {
    switch(ui, "Equipotential surfaces", &mut layers.equipotential_surfaces)
        .on_hover_text("At round potentials or your own, and through each probe.");
    if layers.equipotential_surfaces {
        switch(ui, "Solid", &mut layers.solid_surfaces);
        let colours = [
            (SurfaceColour::Potential, "By potential"),
            (SurfaceColour::Strength, "By field strength"),
        ];
        widgets::choice(ui, "Their colour", &mut layers.surface_colour, &colours);
    }
}

/// What is typed stays as it is for as long as it means the present levels, or is unfinished.
pub fn levels(ui: &mut Ui, levels: &mut Levels) {
    let id = ui.scope_id().with("levels");
    let typed = ui.data(|data| data.get_temp::<(String, Levels)>(id)).filter(|it| it.1 == *levels);
    let listed = || Vec::from_iter(levels.iter().map(|volts| format!("{volts:?}"))).join(", ");
    let mut text = typed.map_or_else(listed, |(text, _)| text);
    let is_changed = widgets::text_field(ui, "Levels (V)", &mut text, "Round ones");
    match parsed(&text) {
        Ok(new) if is_changed => *levels = new,
        Ok(_) => {}
        Err(problem) => widgets::note(ui, Severity::Warning, &widgets::sentence(&problem)),
    }
    ui.data_mut(|data| data.insert_temp(id, (text, *levels)));
}

fn parsed(text: &str) -> Result<Levels, String> {
    let words = text.split([',', ';', ' ']).filter(|word| !word.is_empty());
    let volts = words.map(parse_number).collect::<Result<Vec<f64>, _>>();
    volts.map_err(|_| "give volts with commas between them, such as -2, 0, 2")?.try_into()
}

pub fn view(ui: &mut Ui, layers: &mut Layers, can_cut: bool) {
    widgets::section(ui, "In space");
    let cuts = [
        (Cut::None, "Whole", ""),
        (Cut::Half, "Half", "Takes away all that lies before the plane."),
        (Cut::Wedge, "Wedge", "Takes away the nearest quarter."),
    ];
    if can_cut {
        widgets::segmented(ui, &mut layers.cut, &cuts);
        ui.add_space(2.0);
    }
    switch(ui, "Axes", &mut layers.axes);
    widgets::slider(ui, "Reach", &mut layers.reach, 0.3..=3.0);
}

pub fn plane(ui: &mut Ui, layers: &mut Layers, max_offset: f64, unit: &str) {
    let Layers { plane, cut, .. } = layers;
    widgets::section(ui, if *cut == Cut::None { "Plane of the maps" } else { "Plane of the cut" });
    let normals = [(Axis::Z, "xy", ""), (Axis::Y, "xz", ""), (Axis::X, "yz", "")];
    widgets::segmented(ui, &mut plane.normal, &normals);
    let offsets = [("Offset", &mut plane.offset), ("Other face", &mut plane.wedge_offset)];
    for (name, offset) in offsets.into_iter().take(if *cut == Cut::Wedge { 2 } else { 1 }) {
        let (name, range) = (format!("{name} ({unit})"), -max_offset..=max_offset);
        widgets::slider_in(ui, &name, offset, unit, range, |slid| slid);
    }
}
