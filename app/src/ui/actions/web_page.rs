//! Exporting a web page, and the commands that a window has inside one.

use std::path::PathBuf;

use anyhow::Result;
use document::web_page;

use super::files;
use crate::ui::state::{AppState, Next};

/// Mail programs and course sites cut links that are longer than about this.
const LONG_LINK: usize = 8000;
/// The most that every browser opens.
const MAX_LINK: usize = 500_000;

/// Fails if there is no page to put a scene in.
pub fn check(app: &AppState) -> Result<()> {
    if app.page.is_some() { Ok(()) } else { web_page::find_empty().map(drop) }
}

pub fn export(app: &mut AppState, title: String, path: PathBuf) {
    let (document, own) = (app.editor.main_document().clone(), app.page.as_ref().map(|it| it.html));
    let done = format!("Exported {}", path.display());
    let work = move |_: &_| {
        let page = own.map_or_else(web_page::read_empty, |html| Ok(html()))?;
        web_page::save(&path, &page, &document)
    };
    app.start_job(title, work, |app, ()| app.editor.notices.info(done));
}

pub fn copy_link(AppState { page, editor, ctx, .. }: &mut AppState) {
    let Some(page) = page else { return };
    let link = format!("{}#{}", page.address, web_page::fragment(editor.main_document()));
    if link.len() > MAX_LINK {
        return editor.notices.error("This scene is too large for a link. Export a web page.");
    }
    editor.notices.info("A link to this scene is on the clipboard.");
    let warnings = [
        (
            link.starts_with("file:"),
            "This page is a file, so the link works only on this computer.",
        ),
        (link.len() > LONG_LINK, "The link is so long that other programs may cut it short."),
    ];
    editor.notices.warn(warnings.iter().filter(|it| it.0).map(|it| it.1.into()));
    ctx.copy_text(link);
}

/// Opens the scene that the page or its link holds.
pub fn start_again(app: &mut AppState) {
    if let Some(page) = &app.page {
        files::leave_for(app, Next::Document(Box::new(page.document.clone())));
    }
}
