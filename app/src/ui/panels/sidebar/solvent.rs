//! What surrounds a molecule.

use compute::scene::{Medium, Solvent};
use document::notation::{number, rounded};
use egui::Ui;

use crate::editor::{Editor, Severity};
use crate::ui::widgets::{self, slider_in};

/// It shows nothing unless the scene is a molecule or a grid.
pub fn settings(ui: &mut Ui, editor: &mut Editor) {
    let scene = &editor.document().scene;
    if !scene.is_molecular() {
        return;
    }
    widgets::section(ui, "Medium");
    if let Some(grid) = &scene.potential {
        let text = format!("The field is that of {}, whose medium can't be changed.", grid.name());
        return widgets::small_print(ui, &text);
    }
    let is_high = editor
        .tracing
        .field()
        .and_then(|field| field.grid_field())
        .is_some_and(|it| it.needs_nonlinear());
    editor.draft.edit_part(|document| &mut document.scene.solvent, |solvent| form(ui, solvent));
    if is_high {
        let text = "The potential is well above kT/e, where the linear equation overstates it. The nonlinear one is under More about the medium.";
        widgets::note(ui, Severity::Info, text);
    }
}

fn form(ui: &mut Ui, solvent: &mut Solvent) {
    let media = [
        (Medium::Water, "Water", "Salt water outside the molecule's solvent-excluded surface."),
        (Medium::Vacuum, "Vacuum", "The bare charges, by Coulomb's law."),
    ];
    widgets::segmented(ui, &mut solvent.medium, &media);
    if solvent.medium == Medium::Vacuum {
        return;
    }
    slider_in(ui, "Salt (M)", &mut solvent.salt, "M", 0.0..=1.0, |salt| {
        (salt * 100.0).round() / 100.0
    });
    if solvent.salt > 0.0 {
        let length = number(solvent.debye_length() * 1e10, 3);
        widgets::small_print(ui, &format!("The Debye length is {length} Å."));
    }
    widgets::fold(ui, "More about the medium", false, |ui| {
        let Solvent { temperature, permittivity, solute_permittivity: solute, nonlinear, .. } =
            solvent;
        let (lowest, highest) = Solvent::PERMITTIVITIES.into_inner();
        slider_in(ui, "Kelvins", temperature, "K", Solvent::TEMPERATURES, f64::round);
        slider_in(ui, "Solvent's ε", permittivity, "", *solute..=highest, |it| {
            rounded(it, 2).max(*solute)
        });
        let solvents = *permittivity;
        slider_in(ui, "Solute's ε", solute, "", lowest..=solvents, |it| {
            rounded(it, 2).min(solvents)
        });
        widgets::switch(ui, "Nonlinear equation", nonlinear);
    });
}
