//! What the window says when another program has changed the scene's file.

use egui::{Align2, Area, Id, Label, Rect, RichText, vec2};

use super::modal::{buttons, close_button, default_button, modal};
use crate::editor::Severity;
use crate::ui::actions::files;
use crate::ui::state::{AppState, Next, Saving};
use crate::ui::{theme, widgets};

/// Asks whose scene to keep. `saving` is the save that waits for the answer. Returns whether the
/// question stays open.
pub fn ask(app: &mut AppState, saving: Option<&Saving>) -> bool {
    if !app.editor.file.has_changed() {
        return false;
    }
    let (problem, next) = (app.editor.file.problem(), saving.and_then(|it| it.next.clone()));
    let mut answer: Option<fn(&mut AppState, Option<&Saving>)> = None;
    let stays_open = modal(&app.ctx, "The file has changed", 480.0, |ui| {
        let edits = if app.editor.has_edits() { ", and this window has edits too" } else { "" };
        ui.label(format!("Another program has changed “{}”{edits}.", app.editor.name()));
        if let Some(problem) = &problem {
            let cause = problem.lines().next().unwrap_or_default();
            widgets::note(ui, Severity::Warning, &widgets::sentence(cause));
        }
        widgets::small_print(ui, consequences(problem.is_none(), saving.is_some(), next.as_ref()));
        buttons(ui, |ui| {
            if default_button(ui, "Save as…").clicked() {
                answer = Some(files::save_beside);
            }
            close_button(ui, if saving.is_some() { "Cancel" } else { "Later" });
            if ui.button("Keep mine").clicked() {
                answer = Some(files::keep_own_scene);
            }
            if problem.is_none() && ui.button("Take the file’s").clicked() {
                answer = Some(|app, _| app.editor.take_file_scene());
            }
        });
    });
    // Until the change is settled it is only mentioned, as after a cancelled "Save as".
    app.editor.file.is_postponed = answer.is_some() || !stays_open;
    answer.inspect(|answer| answer(app, saving)).is_none() && stays_open
}

fn consequences(is_readable: bool, is_saving: bool, next: Option<&Next>) -> &'static str {
    match (is_readable && next.is_none(), is_saving) {
        (true, false) => {
            "Whichever you choose, Undo brings back the other. “Save as” keeps both, in two files."
        }
        (true, true) => {
            "“Keep mine” replaces the file. Whichever you choose, Undo brings back the other. \
             “Save as” keeps both, in two files."
        }
        (false, _) => {
            "“Keep mine” replaces what the file holds for good. “Save as” keeps both, in two files."
        }
    }
}

/// Says why the picture is not the file's, for as long as that is so.
pub fn banner(app: &mut AppState, canvas: Rect) {
    let (name, file) = (app.editor.name(), &mut app.editor.file);
    let (text, excerpt) = match file.problem() {
        _ if file.is_missing() => {
            (format!("“{name}” has been moved or deleted. Saving writes it again."), None)
        }
        Some(problem) => {
            let (cause, excerpt) = problem.split_once('\n').unzip();
            let cause = widgets::sentence(cause.unwrap_or(&problem));
            (
                format!("The picture shows the last scene that could be read.\n{cause}"),
                excerpt.map(String::from),
            )
        }
        None if file.is_postponed => (format!("Another program has changed “{name}”."), None),
        None => return,
    };
    let area = Area::new(Id::unique("file")).pivot(Align2::CENTER_TOP);
    area.fixed_pos(canvas.center_top() + vec2(0.0, 52.0)).show(&app.ctx, |ui| {
        ui.set_max_width((canvas.width() - 160.0).clamp(200.0, 560.0));
        theme::floating(ui.style()).inner_margin(10).show(ui, |ui| {
            ui.spacing_mut().interact_size.y = 18.0;
            ui.horizontal_top(|ui| {
                widgets::severity_icon(ui, Severity::Warning);
                ui.vertical(|ui| {
                    ui.add(Label::new(text).wrap());
                    if let Some(excerpt) = excerpt {
                        ui.add(Label::new(RichText::new(excerpt).monospace()).wrap());
                    }
                    if file.problem().is_none() && ui.link("Choose which to keep…").clicked() {
                        file.is_postponed = false;
                    }
                });
            });
        });
    });
}
