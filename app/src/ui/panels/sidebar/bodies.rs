//! What the solver found: each conductor's state, the capacitances, the forces and the error.

use compute::bem::{Estimate, Response};
use compute::field::Field;
use compute::scene::{Scene, TOLERANCES};
use document::estimates;
use document::notation::per_length;
use egui::Ui;

use crate::editor::{Editor, Loads, Severity};
use crate::ui::panels::relaxation::Relaxation;
use crate::ui::widgets::{self, readout};

/// Longer lists would slow every frame.
const MAX_LISTED: usize = 16;

pub fn show(ui: &mut Ui, editor: &mut Editor, relaxation: &mut Option<Relaxation>) {
    if editor.document().scene.bodies.is_empty() {
        return;
    }
    widgets::section(ui, "Solution");
    let field = editor.tracing.field().cloned();
    let solved = field.as_ref().and_then(|field| Some((field, field.response()?)));
    if let Some((field, response)) = solved {
        results(ui, editor, field, response);
    }
    // It stays when a solve is refused, which a larger tolerance may cure.
    let mut percent = 100.0 * editor.document().scene.bodies.tolerance;
    let (scale, (least, most)) = (percent, TOLERANCES.into_inner());
    if widgets::number_in(
        ui,
        "Tolerance",
        &mut percent,
        "%",
        scale,
        99.9999 * least..=100.0001 * most,
    ) {
        let tolerance = document::notation::rounded(percent / 100.0, 4).clamp(least, most);
        editor.draft.edit(|document| document.scene.bodies.tolerance = tolerance);
    }
    let Some((field, response)) = solved else { return };
    widgets::small_print(ui, &solver_text(response));
    let explanation = "Jacobi sweeps beside multigrid cycles, on this view.";
    if ui.button("Watch it relax").on_hover_text(explanation).clicked() {
        *relaxation = Some(Relaxation::new(editor, field));
    }
}

fn results(ui: &mut Ui, editor: &mut Editor, field: &Field, response: &Response) {
    let scene = field.scene();
    warn(ui, estimates::accuracy_warning(field));
    for (k, reading) in response.conductors().into_iter().enumerate().take(MAX_LISTED) {
        readout(ui, &format!("Potential {}", k + 1), &estimates::si(reading.potential, "V"));
        readout(ui, &format!("Charge on {}", k + 1), &estimates::charge(scene, reading.charge));
    }
    if scene.bodies.conductors.len() > MAX_LISTED {
        widgets::small_print(ui, "The command fluxline info lists the rest.");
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
        widgets::fold(ui, "Peak fields", false, |ui| peaks(ui, editor, scene));
    }
    widgets::fold(ui, "Forces and energy", false, |ui| match editor.instruments.loads.get() {
        Some(found) => loads(ui, scene, found),
        None => widgets::small_print(ui, "Solving…"),
    });
}

fn peaks(ui: &mut Ui, editor: &mut Editor, scene: &Scene) {
    let Some(peaks) = editor.instruments.peaks.get() else {
        return widgets::small_print(ui, "Solving…");
    };
    for (k, &peak) in peaks.iter().enumerate().take(MAX_LISTED) {
        readout(ui, &format!("On conductor {}", k + 1), &estimates::peak(scene, peak));
    }
}

fn loads(ui: &mut Ui, scene: &Scene, loads: &Loads) {
    for (body, load) in loads.on_bodies.iter().take(MAX_LISTED) {
        let [force, torque] = estimates::force_and_torque(scene, load);
        readout(ui, &format!("Force on {body}"), &force);
        readout(ui, &format!("Torque on {body}"), &torque);
    }
    match loads.energy {
        Some(energy) => readout(ui, "Energy", &estimates::si(energy, &per_length(scene, "J"))),
        None => {
            widgets::small_print(ui, &format!("No energy: {}.", estimates::why_no_energy(scene)))
        }
    }
    if loads.on_bodies.len() > MAX_LISTED {
        widgets::small_print(ui, "The command fluxline info --forces lists the rest.");
    }
}

fn warn(ui: &mut Ui, warning: Option<String>) {
    if let Some(warning) = warning {
        widgets::note(ui, Severity::Warning, &(widgets::sentence(&warning) + "."));
    }
}

fn matrix(ui: &mut Ui, scene: &Scene, answer: Option<&anyhow::Result<Vec<Vec<Estimate>>>>) {
    let matrix = match answer {
        None => return widgets::small_print(ui, "Solving…"),
        Some(Err(error)) => return widgets::note(ui, Severity::Warning, &error.to_string()),
        Some(Ok(matrix)) => matrix,
    };
    warn(ui, estimates::matrix_warning(scene, matrix));
    if let Some(between) = estimates::capacitance_between(scene, matrix) {
        readout(ui, "C between the two", &estimates::capacitance(scene, between));
    }
    for (i, row) in matrix.iter().enumerate().take(MAX_LISTED) {
        for (j, entry) in row.iter().enumerate().take(MAX_LISTED).skip(i) {
            let name = format!("C {}, {}", i + 1, j + 1);
            readout(ui, &name, &estimates::capacitance(scene, *entry));
        }
    }
    widgets::small_print(
        ui,
        "Maxwell's matrix: the charge on one conductor for each volt on the other, with the rest grounded.",
    );
    if matrix.len() > MAX_LISTED {
        widgets::small_print(ui, "The command fluxline info --capacitance gives all of it.");
    }
}

fn solver_text(response: &Response) -> String {
    match response.convergence().panels {
        0 => "Solved exactly, by images.".into(),
        panels if response.is_preview() => {
            format!("A first answer on {panels} panels. Finer ones follow.")
        }
        panels => {
            let percent = document::notation::number(100.0 * response.relative_error(), 1);
            format!("Solved on {panels} curved panels, to about {percent}%.")
        }
    }
}
