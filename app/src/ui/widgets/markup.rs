//! Fields for labels, notes and captions, which mark any bad maths as it is typed.

use document::markup::{self, Kind};
use egui::text::{LayoutJob, TextFormat};
use egui::{Margin, Response, Stroke, TextBuffer, TextEdit, Ui};
use figure::canvas::text::maths_errors;

use super::fields::property;
use super::number_box::{select_all, take_focus_request};
use super::text::note;
use crate::editor::Severity;
use crate::ui::theme::{self, Palette};

/// A field of one line, beside its name. Returns whether the text changed.
pub fn label_field(ui: &mut Ui, name: &str, text: &mut String, placeholder: &str) -> bool {
    let response = property(ui, name, |ui| field(ui, name, text, placeholder, false));
    explain_error(ui, text);
    response.changed()
}

/// A field of any number of lines, across the panel.
pub fn markup_area(ui: &mut Ui, name: &str, text: &mut String, placeholder: &str) -> Response {
    let response = field(ui, name, text, placeholder, true);
    explain_error(ui, text);
    response
}

fn field(ui: &mut Ui, name: &str, text: &mut String, hint: &str, is_multiline: bool) -> Response {
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
        let mut job = highlighted(text.as_str(), &Palette::of(ui));
        job.wrap.max_width = if is_multiline { width } else { f32::INFINITY };
        job.break_on_newline = is_multiline;
        ui.painter().layout_job(job)
    };
    let edit = if is_multiline { TextEdit::multiline(text) } else { TextEdit::singleline(text) };
    let edit = edit.hint_text(hint).desired_rows(1).desired_width(f32::INFINITY);
    let response = ui.add(edit.margin(Margin::symmetric(8, 5)).layouter(&mut layouter));
    if take_focus_request(ui, name) {
        response.request_focus();
        select_all(ui, response.id, text);
    }
    response.accessible_name(name)
}

/// Formulas are in the accent colour, and their faults are underlined.
fn highlighted(text: &str, palette: &Palette) -> LayoutJob {
    let (mut job, errors) = (LayoutJob::default(), maths_errors(text));
    let format = |colour| TextFormat::simple(theme::regular(13.0), colour);
    let fault = TextFormat { underline: Stroke::new(1.5, palette.error), ..format(palette.error) };
    job.append("", 0.0, format(palette.text));
    for span in markup::spans(text) {
        let usual = format(if span.kind == Kind::Plain { palette.text } else { palette.accent });
        let error = errors.iter().find(|error| span.bytes.contains(&error.bytes.start));
        let wrong = error.map_or(span.bytes.end..span.bytes.end, |error| error.bytes.clone());
        job.append(&text[span.bytes.start..wrong.start], 0.0, usual.clone());
        job.append(&text[wrong.clone()], 0.0, fault.clone());
        job.append(&text[wrong.end..span.bytes.end], 0.0, usual);
    }
    job
}

fn explain_error(ui: &mut Ui, text: &str) {
    // The scope keeps the identities of later fields the same, with or without a message.
    ui.scope(|ui| {
        if let Some(error) = maths_errors(text).first() {
            note(ui, Severity::Error, &format!("{}.", error.message.trim_end_matches('.')));
        }
    });
}
