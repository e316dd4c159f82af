//! What the solver found: each conductor's state, the capacitance matrix and the grid.

use compute::bem::{Estimate, Response};
use compute::scene::Scene;
use document::estimates;
use egui::Ui;

use crate::editor::{Editor, Severity};
use crate::ui::panels::relaxation::Relaxation;
use crate::ui::widgets::{self, readout};

pub fn show(ui: &mut Ui, editor: &mut Editor, relaxation: &mut Option<Relaxation>) {
    let Some(field) = editor.tracing.field() else { return };
    let (Some(response), scene) = (field.response(), field.scene()) else { return };
    widgets::section(ui, "Solution");
    for (reading, number) in response.conductors().into_iter().zip(1..) {
        readout(ui, &format!("Potential {number}"), &estimates::si(reading.potential, "V"));
        readout(ui, &format!("Charge on {number}"), &estimates::charge(scene, reading.charge));
    }
    if !scene.bodies.conductors.is_empty() {
        widgets::fold(ui, "Capacitance", false, |ui| {
            if let Some(reason) = estimates::why_no_capacitance(scene) {
                return widgets::small_print(ui, &format!("Undefined: {reason}."));
            }
            if response.is_preview() {
                editor.capacitance.cancel_pending();
                return widgets::small_print(ui, "Solving…");
            }
            let resources = &editor.tracing.resources;
            matrix(ui, scene, editor.capacitance.of(scene, resources, &editor.wake));
        });
    }
    grid(ui, response);
    let explanation = "Jacobi sweeps beside multigrid cycles, on this view.";
    if ui.button("Watch it relax").on_hover_text(explanation).clicked() {
        *relaxation = Some(Relaxation::new(editor, field));
    }
}

fn matrix(ui: &mut Ui, scene: &Scene, answer: Option<&anyhow::Result<Vec<Vec<Estimate>>>>) {
    let matrix = match answer {
        None => return widgets::small_print(ui, "Solving…"),
        Some(Err(error)) => return widgets::note(ui, Severity::Warning, &error.to_string()),
        Some(Ok(matrix)) => matrix,
    };
    for (i, row) in matrix.iter().enumerate() {
        for (j, entry) in row.iter().enumerate().skip(i) {
            let name = format!("C {}, {}", i + 1, j + 1);
            readout(ui, &name, &estimates::capacitance(scene, *entry));
        }
    }
    widgets::small_print(
        ui,
        "Maxwell's matrix: the charge on one conductor for each volt on the other, with the rest grounded.",
    );
}

fn grid(ui: &mut Ui, response: &Response) {
    let panels = response.convergence().panels;
    if response.is_preview() {
        let text = format!("A first answer on {panels} panels. Finer ones follow.");
        return widgets::small_print(ui, &text);
    }
    let text = format!("Solved on {panels} curved panels.");
    widgets::small_print(ui, &text);
    if response.relative_error() > estimates::WARNING_THRESHOLD {
        widgets::note(
            ui,
            Severity::Warning,
            &estimates::accuracy_warning(response.relative_error()),
        );
    }
}
