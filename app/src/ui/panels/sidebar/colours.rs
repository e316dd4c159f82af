//! The ramp and the ranges of the map and of coloured lines.

use document::Document;
use document::notation::rounded;
use document::view::{ColourRamp, Colours, Layers, LineColour};
use egui::Ui;
use figure::layers::{LineColours, coloured_by, thermal_voltage};

use crate::editor::Editor;
use crate::ui::widgets::{self, switch};

const RAMPS: [(ColourRamp, &str); 6] = [
    (ColourRamp::Auto, "As the theme"),
    (ColourRamp::BlueRed, "Blue to red"),
    (ColourRamp::PurpleOrange, "Purple to orange"),
    (ColourRamp::Heat, "Heat"),
    (ColourRamp::GreenBlue, "Green to blue"),
    (ColourRamp::Grey, "Grey"),
];

/// The changed colours, if they were changed. Nothing is shown while nothing is coloured.
pub fn form(ui: &mut Ui, editor: &Editor) -> Option<Colours> {
    let (scene, layers) = (&editor.document().scene, editor.document().layers);
    let (in_use, mut colours) = (coloured_by(scene, &layers), layers.colours);
    in_use.contains(&true).then(|| widgets::section(ui, "Colours"))?;
    widgets::choice(ui, "Ramp", &mut colours.ramp, &RAMPS);
    switch(ui, "Linear scale", &mut colours.linear).on_hover_text(
        "Equal steps of colour for equal steps of the value, and not for equal ratios.",
    );
    let quantities =
        [(LineColour::Potential, "potential", "V"), (LineColour::Strength, "strength", "V/m")];
    for ((quantity, name, unit), _) in quantities.into_iter().zip(in_use).filter(|it| it.1) {
        let range = colours.range_mut(quantity == LineColour::Potential);
        let mut is_fixed = range.is_some();
        switch(ui, &format!("Fix the range of {name}"), &mut is_fixed);
        *range = is_fixed.then(|| range.unwrap_or_else(|| usual_range(editor, quantity)));
        if let Some([low, high]) = range {
            let thermal = thermal_voltage(scene).filter(|_| quantity == LineColour::Potential);
            let (unit, size) = thermal.map_or((unit, 1.0), |volts| ("kT/e", volts));
            let scale = (*high - *low) / size;
            for (end, value) in [("Lowest", low), ("Highest", high)] {
                let mut shown = rounded(*value / size, 12);
                if widgets::number(ui, &format!("{end} {name}"), &mut shown, unit, scale) {
                    *value = shown * size;
                }
            }
        }
    }
    if let Some(message) = colours.validation_error() {
        widgets::refuse(ui, widgets::sentence(message));
        return None;
    }
    (colours != layers.colours).then_some(colours)
}

/// Round values that suit the whole scene.
fn usual_range(editor: &Editor, line_colour: LineColour) -> [f64; 2] {
    let document =
        Document { layers: Layers { line_colour, ..Layers::default() }, ..Document::default() };
    let range = editor.tracing.field().and_then(|field| LineColours::new(&document, field).range());
    let thermal = thermal_voltage(&editor.document().scene);
    let size = thermal.filter(|_| line_colour == LineColour::Potential).unwrap_or(1.0);
    range.map_or([0.0, 1.0], |ends| ends.map(|end| rounded(end / size, 2) * size))
}
