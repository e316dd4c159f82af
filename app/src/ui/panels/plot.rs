//! The panel under the picture that plots a ruler or a body's surface charge.

use document::formats::{FileFormat, PlotFormat};
use document::notation::{number, si_to};
use document::plot::Plot;
use egui::{Align, Frame, Label, Layout, Margin, Panel, RichText, Ui};
use figure::canvas::text;
use figure::export::{Size, Unit};

use crate::ui::actions::export;
use crate::ui::state::AppState;
use crate::ui::theme::{self, Palette};
use crate::ui::widgets::{self, IconButton};
use crate::ui::{icons, plot};

const SIZES: [(&str, Size); 3] = [
    ("Column, 80 × 70 mm", Size { width: 80.0, height: 70.0, unit: Unit::Millimetre }),
    ("Page, 160 × 100 mm", Size { width: 160.0, height: 100.0, unit: Unit::Millimetre }),
    ("Slide, 1920 × 1080 px", Size { width: 1920.0, height: 1080.0, unit: Unit::Pixel }),
];

pub fn show(app: &mut AppState, ui: &mut Ui) {
    if !app.editor.instruments.plot.is_open {
        return;
    }
    let frame = Frame::new().fill(Palette::of(ui).panel).inner_margin(Margin::symmetric(10, 6));
    let tallest = (0.7 * ui.available_height()).max(180.0);
    let panel = Panel::bottom("plot").resizable(true).default_size(290.0);
    panel.size_range(180.0..=tallest).frame(frame).show(ui, |ui| {
        let answer = app.editor.instruments.plot.plot();
        let problem = answer.and_then(|it| it.as_ref().err()).map(ToString::to_string);
        let shown = answer.and_then(|it| it.as_ref().ok()).cloned();
        let hovered_id = ui.make_persistent_id("hovered");
        let hovered = ui.data(|data| data.get_temp(hovered_id)).flatten();
        ui.horizontal(|ui| header(app, ui, shown.as_ref(), hovered));
        let Some(shown) = shown else {
            let hint = match app.editor.draft.hides_answer() {
                true => "the plot is hidden with the answer",
                false => "select a ruler, a conductor or a dielectric to plot it",
            };
            let text = widgets::sentence(problem.as_deref().unwrap_or(hint)) + ".";
            return ui.centered_and_justified(|ui| _ = ui.weak(text)).inner;
        };
        let now = plot::show(ui, &shown, &app.editor.document().style, ui.available_size(), None);
        if now != hovered {
            ui.data_mut(|data| data.insert_temp(hovered_id, now));
            ui.request_repaint();
        }
    });
}

fn header(app: &mut AppState, ui: &mut Ui, plot: Option<&Plot>, hovered: Option<f64>) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        if ui.add(IconButton::new(icons::CLOSE, "Close the plot").height(24.0)).clicked() {
            app.editor.instruments.plot.is_open = false;
        }
        let Some(plot) = plot else { return };
        export_menu(app, ui, plot);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let title = RichText::new(text::characters(&plot.title)).font(theme::semibold(13.0));
            ui.add(Label::new(title).truncate());
            if let Some(row) = hovered.and_then(|x| plot.row_near(x)) {
                ui.add(Label::new(RichText::new(values_in(plot, row)).weak()).truncate());
            }
        });
    });
}

/// A button that offers to write a plot in each format and size.
pub fn export_menu(app: &mut AppState, ui: &mut Ui, plot: &Plot) {
    ui.menu_button("Export plot", |ui| {
        for &format in PlotFormat::ALL {
            let name = format.info().name;
            let mut offer = |ui: &mut Ui, name: &str, size| {
                if ui.button(name).clicked() {
                    export::plot(app, plot.clone(), format, size);
                }
            };
            if format == PlotFormat::Csv {
                offer(ui, name, SIZES[0].1);
            } else {
                ui.menu_button(name, |ui| SIZES.iter().for_each(|it| offer(ui, it.0, it.1)));
            }
        }
    });
}

/// The x and every curve's value in one row.
fn values_in(plot: &Plot, row: usize) -> String {
    let value = |k: usize| match &plot.columns[k] {
        column if column.takes_prefix => si_to(column.values[row], &column.unit, 4),
        column => format!("{} {}", number(column.values[row], 4), column.unit),
    };
    let curves = plot.graphs.iter().flat_map(|graph| &graph.curves);
    let values: Vec<_> =
        curves.map(|&k| format!("{} = {}", plot.columns[k].name, value(k))).collect();
    format!("At {}:  {}", value(0), values.join(",  "))
}
