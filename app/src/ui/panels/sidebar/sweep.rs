//! Choosing the number that a scene sweeps, its range, and the reading that is plotted against it.

use document::motion::{Reading, Sweep};
use document::notation::round_step;
use document::objects::Charges;
use document::{Document, parameter};
use egui::Ui;

use crate::editor::Severity;
use crate::ui::panels::plot::export_menu;
use crate::ui::state::AppState;
use crate::ui::widgets;

pub fn show(app: &mut AppState, ui: &mut Ui) {
    let is_set = app.editor.document().sweep.is_set();
    widgets::fold(ui, "Sweep a number", is_set, |ui| form(app, ui));
}

fn form(app: &mut AppState, ui: &mut Ui) {
    let (editor, document) = (&app.editor, app.editor.document());
    let (mut sweep, selected) = (document.sweep.clone(), editor.draft.selection().first());
    let mut paths = parameter::paths(document, selected.and_then(|it| it.index_in::<Charges>()));
    paths.extend((sweep.is_set() && !paths.contains(&sweep.vary)).then(|| sweep.vary.clone()));
    if let Some(object) = selected {
        let own = format!("{}.{}.", object.list(), object.index + 1);
        paths.sort_by_key(|path| !path.starts_with(&own));
    }
    let names: Vec<_> = paths.iter().map(|path| parameter::name(path)).collect();
    let named = paths.into_iter().zip(names.iter().map(String::as_str));
    let numbers: Vec<_> = [(String::new(), "None")].into_iter().chain(named).collect();
    if widgets::choice(ui, "Number", &mut sweep.vary, &numbers) {
        let reach = round_step(editor.view().camera.half_span / 2.0);
        sweep = with_usual_range(document, sweep, reach).unwrap_or_default();
    }
    if sweep.is_set() {
        range_and_reading(ui, document, &mut sweep);
    } else {
        let about = "It gets a slider, also in a lecture, and a reading can be plotted against it.";
        widgets::small_print(ui, about);
    }
    if sweep != document.sweep {
        app.editor.draft.edit(|document| document.sweep = sweep);
    }
    let live = &app.editor.instruments.sweep;
    if let Some(problem) = live.problem() {
        widgets::note(ui, Severity::Warning, &widgets::sentence(problem));
    }
    if live.is_busy() {
        widgets::small_print(ui, "Measuring…");
    } else if let Some(plot) = live.plot().cloned() {
        export_menu(app, ui, &plot);
    }
}

fn range_and_reading(ui: &mut Ui, document: &Document, sweep: &mut Sweep) {
    let unit = parameter::unit(document, &sweep.vary);
    let scale = Some((sweep.to - sweep.from).abs()).filter(|it| it.is_normal()).unwrap_or(1.0);
    widgets::label_field(ui, "Name", &mut sweep.label, &parameter::name(&sweep.vary));
    widgets::number(ui, "From", &mut sweep.from, &unit, scale);
    widgets::number(ui, "To", &mut sweep.to, &unit, scale);
    let mut readings = Reading::all_in(document);
    readings.extend(sweep.reading.filter(|chosen| !readings.contains(chosen)));
    let titles: Vec<_> = readings.iter().map(|reading| reading.title()).collect();
    let named = readings.into_iter().map(Some).zip(titles.iter().map(String::as_str));
    let readings: Vec<_> = [(None, "Nothing")].into_iter().chain(named).collect();
    widgets::choice(ui, "Plot", &mut sweep.reading, &readings);
    if sweep.reading.is_some() {
        widgets::number_in(ui, "Points", &mut sweep.points, "", 50.0, Sweep::POINTS);
    }
}

/// A range round the number's present value. A position goes `reach` each way.
fn with_usual_range(document: &Document, sweep: Sweep, reach: f64) -> Option<Sweep> {
    let now = parameter::get(document, &sweep.vary).ok()?;
    let has = |key: &str| sweep.vary.split('.').any(|part| part == key);
    let (from, to) = match now {
        _ if ["at", "probes", "from", "to", "points"].into_iter().any(has) => {
            (now - reach, now + reach)
        }
        _ if has("rotation") => (now, now + 90.0),
        _ if has("permittivity") => (1.0, (2.0 * now).max(5.0)),
        0.0 => (-1.0, 1.0),
        _ if ["q", "charge", "potential", "background_field"].into_iter().any(has) => {
            (0.0, 2.0 * now)
        }
        _ => (0.5 * now, 1.5 * now),
    };
    Some(Sweep { from, to, label: String::new(), ..sweep })
}
