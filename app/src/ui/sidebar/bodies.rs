//! What the solver found: each conductor's state, the capacitance matrix and the grid.

use std::time::Instant;

use compute::poisson::{Estimate, Response};
use compute::run::{Cancel, Resources, Runner};
use compute::scene::Scene;
use egui::Ui;

use crate::editor::background::Worker;
use crate::editor::{Editor, Tone};
use crate::ui::relaxation::Relaxation;
use crate::ui::widgets;
use crate::view::estimates;

type Matrix = Vec<Vec<Estimate>>;

/// The capacitance matrix, which takes a solve for each conductor and so is found only on demand.
#[derive(Default)]
pub struct Capacitance {
    worker: Option<Worker<(Scene, Resources, Cancel), Matrix>>,
    /// The conductors and dielectrics that were last asked about.
    asked: Option<(Scene, Cancel)>,
    answer: Option<Result<Matrix, String>>,
}

impl Capacitance {
    fn of(&mut self, editor: &Editor, scene: &Scene) -> Option<&Result<Matrix, String>> {
        let worker = self.worker.get_or_insert_with(|| {
            let mut runner = Runner::new();
            Worker::new(
                editor.wake(),
                move |(scene, resources, cancel): (Scene, Resources, Cancel)| {
                    Ok(runner.capacitance(&scene, &resources, &cancel)?)
                },
            )
        });
        let earthed = compute::poisson::earthed(scene);
        if self.asked.as_ref().is_none_or(|(asked, _)| *asked != earthed) {
            let cancel = Cancel::new();
            self.asked
                .replace((earthed.clone(), cancel.clone()))
                .inspect(|(_, stale)| stale.cancel());
            self.answer = None;
            worker.submit((earthed, editor.resources().clone(), cancel));
        }
        if let Some(answer) = worker.take(Instant::now()).filter(|_| !worker.is_busy()) {
            self.answer = Some(answer.map_err(|error| error.to_string()));
        }
        self.answer.as_ref()
    }

    /// Stops work that a drag has made stale.
    fn give_way(&mut self) {
        if self.answer.is_none() {
            self.asked.take().inspect(|(_, cancel)| cancel.cancel());
        }
    }
}

pub fn show(
    ui: &mut Ui,
    editor: &Editor,
    capacitance: &mut Capacitance,
    relaxation: &mut Option<Relaxation>,
) {
    let Some(field) = editor.tracing().field() else { return };
    let (Some(response), scene) = (field.response(), field.scene()) else { return };
    widgets::section(ui, "Solution");
    for (reading, number) in response.conductors().into_iter().zip(1..) {
        widgets::readout(
            ui,
            &format!("Potential {number}"),
            &estimates::si(reading.potential, "V"),
        );
        widgets::readout(
            ui,
            &format!("Charge on {number}"),
            &estimates::charge(scene, reading.charge),
        );
    }
    if !scene.bodies.conductors.is_empty() {
        widgets::fold(ui, "Capacitance", false, |ui| {
            if response.is_preview() {
                capacitance.give_way();
                return widgets::small_print(ui, "Solving…");
            }
            matrix(ui, scene, capacitance.of(editor, scene));
        });
    }
    grid(ui, response);
    if ui
        .button("Watch it relax")
        .on_hover_text("Jacobi sweeps beside multigrid cycles, on this view.")
        .clicked()
    {
        *relaxation = Some(Relaxation::new(editor, field));
    }
}

fn matrix(ui: &mut Ui, scene: &Scene, answer: Option<&Result<Matrix, String>>) {
    let matrix = match answer {
        None => return widgets::small_print(ui, "Solving…"),
        Some(Err(error)) => return widgets::note(ui, Tone::Warning, error),
        Some(Ok(matrix)) => matrix,
    };
    for (i, row) in matrix.iter().enumerate() {
        for (j, entry) in row.iter().enumerate().skip(i) {
            widgets::readout(
                ui,
                &format!("C {}, {}", i + 1, j + 1),
                &estimates::capacitance(scene, *entry),
            );
        }
    }
    widgets::small_print(
        ui,
        "Maxwell's matrix: the charge on one conductor for each volt on the other, with the rest grounded.",
    );
}

fn grid(ui: &mut Ui, response: &Response) {
    let Some(size) = response.grid_size() else {
        return widgets::small_print(ui, "A lone ground plane is solved exactly, by images.");
    };
    let sides: Vec<_> = size.iter().filter(|side| **side > 1).map(usize::to_string).collect();
    let (sides, solve) = (sides.join(" × "), response.convergence());
    if response.is_preview() {
        return widgets::small_print(
            ui,
            &format!("A first answer on {sides} nodes. A finer grid follows."),
        );
    }
    let text = format!(
        "{sides} nodes, residual {:.0e}. Errors are judged from a grid half as fine.",
        solve.residual
    );
    widgets::small_print(ui, &text);
    if response.looseness() > estimates::LOOSEST {
        widgets::note(ui, Tone::Warning, &estimates::caution(response.looseness()));
    }
}
