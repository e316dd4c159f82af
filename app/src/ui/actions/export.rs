//! Exports, and copying the picture, as background jobs.

use std::path::PathBuf;
use std::sync::Arc;

use document::formats::{FileFormat, PlotFormat};
use document::objects::Rulers;
use document::plot::{Plot, Subject};
use figure::export::{Options, Size, save_plot};

use super::{files, web_page};
use crate::editor::export::{Export, ExportParticles, Format};
use crate::editor::preview::Drawing;
use crate::ui::paint::colour_image;
use crate::ui::state::AppState;
use crate::ui::state::file_dialog::FileRequest;

/// Asks for a path, and exports to it. A name such as `x.pdf` overrides the choice of SVG.
pub fn start(app: &mut AppState, export: Export) {
    let extension = export.format.extension();
    if extension.is_empty() {
        return files::choose(app, FileRequest::Folder, |app, path| write(app, export, path));
    }
    let suggestion = app.editor.file.suggest_path(app.editor.main_document(), extension);
    files::choose(app, FileRequest::Save { suggestion, extension }, move |app, path| match export
        .format
        .named_by(&path)
    {
        Some(format) => write(app, Export { format, ..export }, path),
        None => files::with_extension(app, path, extension, |app, path| write(app, export, path)),
    });
}

fn write(app: &mut AppState, export: Export, path: PathBuf) {
    let title = format!("Exporting {}", path.file_name().unwrap_or_default().display());
    if let Format::Page(_) = export.format {
        return web_page::export(app, title, path);
    }
    let job = export.job(&app.editor, path.clone());
    app.start_portable_job(title, job, |app, warnings| report(app, (warnings, path)));
}

/// Exports the selected ruler, or else the first.
pub fn ruler(app: &mut AppState) {
    let selected = app.editor.draft.selection().iter().find_map(|id| id.index_in::<Rulers>());
    let rulers = &app.editor.document().instruments.rulers;
    let Some(&ruler) = rulers.get(selected.unwrap_or(0)) else { return };
    files::choose_new(app, PlotFormat::Csv.extension(), move |app, path| {
        let Some(field) = app.editor.tracing.field().map(Arc::clone) else { return };
        let work =
            move |_: &_| Subject::Ruler(ruler).measure(&field)?.save_csv(&path).map(|()| path);
        app.start_job("Exporting the ruler", work, |app, path| report(app, (Vec::new(), path)));
    });
}

pub fn particles(app: &mut AppState) {
    let (document, resources) = (app.editor.document().clone(), app.editor.request().resources);
    files::choose_new(app, PlotFormat::Csv.extension(), move |app, path| {
        let job = ExportParticles { path: path.clone(), document, resources };
        app.start_portable_job("Exporting the particles", job, |app, warnings| {
            report(app, (warnings, path))
        });
    });
}

/// Asks for a path, and writes a plot to it in the theme on screen.
pub fn plot(app: &mut AppState, plot: Plot, format: PlotFormat, size: Size) {
    let document = app.editor.document().clone();
    files::choose_new(app, format.extension(), move |app, path| {
        let work =
            move |_: &_| Ok((save_plot(&path, &plot, &document, &Options::new(size))?, path));
        app.start_job("Exporting the plot", work, report);
    });
}

fn report(app: &mut AppState, (warnings, path): (Vec<String>, PathBuf)) {
    app.editor.notices.info(format!("Exported {}", path.display()));
    app.editor.notices.warn(warnings);
}

pub fn copy_picture(app: &mut AppState) {
    let (document, resources) = (app.editor.document().clone(), app.editor.request().resources);
    let options = Options::of_canvas(app.editor.view().size, app.ctx.pixels_per_point().max(2.0));
    let options = Options { hides_answer: app.editor.draft.hides_answer(), ..options };
    let drawing = Drawing { document, options, resources };
    app.start_portable_job("Copying the picture", drawing, |app, bitmap| {
        app.ctx.copy_image(colour_image(&bitmap));
        app.editor.notices.info("The picture is on the clipboard.");
    });
}
