//! A window in a web page: what it starts with, and what passes between it and the browser.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use compute::platform::Instant;
use compute::run::Resources;
use document::formats::{FileFormat, InputFormat};
use document::{Document, markup, web_page};
use egui::{
    Context, Event, FullOutput, Key, OutputCommand, PointerButton, RawInput, ViewportCommand,
};

use super::host;
use super::kept::KeptWork;
use crate::editor::{Editor, Notices, Progress};
use crate::numbers::count;
use crate::ui::state::HostPage;
use crate::ui::state::file_dialog::{FileAnswer, FileRequest};
use crate::ui::state::preference::ThemePreference;
use crate::ui::window::Window;

const THEME_KEY: &str = "fluxline theme";
/// On a narrower page, such as an upright tablet's, the picture starts with all of the room.
const MIN_WIDTH_FOR_SIDEBAR: f32 = 900.0;

pub struct Page {
    pub window: Window,
    pub kept: KeptWork,
    /// For the next frame.
    pub events: Vec<Event>,
    is_pressed: bool,
    lines_shown_at: Option<Instant>,
}

impl Page {
    /// Opens the scene in a link's `fragment`, or else the page's `own`, or else the first preset.
    pub fn new(context: &eframe::CreationContext, own: Option<String>, fragment: &str) -> Self {
        let mut notices = Notices::default();
        let linked = web_page::linked_scene(fragment).map(|text| (text, "link"));
        let mut scenes = linked.into_iter().chain(own.map(|text| (Ok(text), "page")));
        let opened = scenes.find_map(|(text, place)| {
            let read = text.and_then(|text| Ok((Document::from_toml(&text)?, text)));
            let read = read.with_context(|| format!("cannot open the scene in this {place}"));
            read.map_err(|error| notices.error(error)).ok()
        });
        let (document, text) = opened.unwrap_or_else(|| {
            let text = assets::PRESETS[0].toml;
            (Document::from_toml(text).expect("presets are valid"), text.into())
        });

        let mut window = Window::new(context, document.clone(), None, Resources::default());
        let (app, mut kept) = (&mut window.app, KeptWork::new(&text));
        app.editor.notices = notices;
        app.page = Some(HostPage { document, address: host::address(), html: host::html });
        app.panels.hide_sidebar = host::width() < MIN_WIDTH_FOR_SIDEBAR;
        app.file_dialog = Arc::new(choose_file);
        app.theme = ThemePreference::new(host::load(THEME_KEY), |name| {
            anyhow::ensure!(host::store(THEME_KEY, name, true), "this browser stores nothing");
            Ok(())
        });
        let restored = kept.restore(&mut app.editor).context("your earlier work cannot be read");
        restored.unwrap_or_else(|error| app.editor.notices.error(error));
        Self { window, kept, events: Vec::new(), is_pressed: false, lines_shown_at: None }
    }
}

/// A page cannot choose a folder. An export goes by its suggested name, and a scene's is typed.
fn choose_file(request: &FileRequest) -> FileAnswer {
    let extensions = match request {
        FileRequest::Save { extension, .. } if *extension == InputFormat::Scene.extension() => {
            return FileAnswer::NoDialog;
        }
        FileRequest::Save { suggestion, .. } => return FileAnswer::Chosen(suggestion.clone()),
        FileRequest::Folder => return FileAnswer::Cancelled,
        FileRequest::Open => InputFormat::all_extensions(),
        FileRequest::Mesh => vec![InputFormat::Stl.extension()],
    };
    host::choose_files(&format!(".{}", extensions.join(",.")));
    FileAnswer::Later
}

/// What the canvas shows, for those who cannot see it.
fn description(editor: &Editor) -> String {
    let charges = count(editor.document().scene.charges.len(), "charge");
    let lines = match *editor.tracing.steady_progress(Duration::MAX) {
        Progress::Done { lines, .. } => count(lines, "field line"),
        _ => "no field lines yet".into(),
    };
    let mut text = format!("{}: {charges} and {lines}.", editor.name());
    if let Some((number, _)) = editor.lecture.current_step(&editor.draft) {
        let caption = markup::readable(editor.lecture.caption(&editor.draft).unwrap_or_default());
        let steps = editor.main_document().steps.len();
        text += &format!(" Step {} of {steps}. {caption}", number + 1);
    }
    text
}

impl eframe::App for Page {
    fn raw_input_hook(&mut self, _: &Context, input: &mut RawInput) {
        input.events.append(&mut self.events);
        input.events.retain(|event| match *event {
            // These also come as events of the clipboard.
            Event::Key { key: Key::X | Key::C | Key::V, pressed: true, modifiers, .. } => {
                !modifiers.command_only()
            }
            // A finger's press comes as a pointer event, and again as a touch event.
            Event::PointerButton { button: PointerButton::Primary, pressed, .. } => {
                std::mem::replace(&mut self.is_pressed, pressed) != pressed
            }
            Event::PointerGone | Event::WindowFocused(false) => {
                self.is_pressed = false;
                true
            }
            _ => true,
        });
    }

    fn logic(&mut self, ctx: &Context, frame: &mut eframe::Frame) {
        self.window.logic(ctx, frame);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.window.ui(ui, frame);
        if let Some(wait) = self.kept.follow(&mut self.window.app.editor) {
            ui.request_repaint_after(wait);
        }
    }

    /// Does what eframe leaves undone in a browser.
    fn output_hook(&mut self, _: &Context, output: &mut FullOutput) {
        for command in output.viewport_output.values_mut().flat_map(|it| it.commands.drain(..)) {
            match command {
                ViewportCommand::Title(title) => host::set_title(&title),
                ViewportCommand::Fullscreen(is_on) => host::set_fullscreen(is_on),
                ViewportCommand::RequestPaste => host::request_paste(),
                ViewportCommand::Close => host::fail("The browser took its graphics device away."),
                _ => {}
            }
        }
        // eframe's way to copy is closed to a page that is served over plain HTTP.
        output.platform_output.commands.retain(|command| {
            let OutputCommand::CopyText(text) = command else { return true };
            host::copy(text);
            false
        });
        let editor = &self.window.app.editor;
        let shown_at = editor.tracing.answered_at().or(self.lines_shown_at);
        let has_new_lines = std::mem::replace(&mut self.lines_shown_at, shown_at) != shown_at;
        let notices: Vec<_> = self.window.app.toasts.notices().map(|it| it.text.as_str()).collect();
        host::announce(&notices.join("\n"));
        host::end_frame(&description(editor), !self.window.is_idle(), has_new_lines);
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        self.window.clear_color(visuals)
    }

    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }
}
