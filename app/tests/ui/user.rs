//! A window with a pointer and a keyboard.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use compute::run::{Backend, Resources};
use document::Document;
use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, HarnessBuilder};
use fluxline::editor::Editor;
use fluxline::ui::{FileAnswer, Window};
use glam::DVec3;

/// +1 at (−1, 0) and −1 at (1, 0).
pub const DIPOLE: &str = "[[charge]]\nq = 1\nat = [-1, 0]\n[[charge]]\nq = -1\nat = [1, 0]\n";

pub struct User(Harness<'static, Window>);

impl Deref for User {
    type Target = Harness<'static, Window>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for User {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

pub fn on_cpu() -> Resources {
    on_cpu_with(|_| ())
}

pub fn on_cpu_with(change: impl FnOnce(&mut Resources)) -> Resources {
    let mut resources = Resources::default();
    resources.backend = Backend::Cpu;
    change(&mut resources);
    resources
}

pub fn builder() -> HarnessBuilder<Window> {
    Harness::builder().with_size([1280.0, 800.0]).with_step_dt(0.1).with_render_cursor(false)
}

impl User {
    /// A window with no graphics device, in which all but the drawing of lines works.
    pub fn with_scene(toml: &str) -> Self {
        Self::with_document(Document::from_toml(toml).unwrap())
    }

    pub fn with_document(document: Document) -> Self {
        Self::of(builder(), document, on_cpu())
    }

    pub fn of(builder: HarnessBuilder<Window>, document: Document, resources: Resources) -> Self {
        let mut user =
            Self(builder.build_eframe(|context| Window::new(context, document, None, resources)));
        user.settle();
        user
    }

    pub fn editor(&self) -> &Editor {
        &self.state().app.editor
    }

    pub fn document(&self) -> &Document {
        self.editor().document()
    }

    /// Each charge as (x, y, q).
    pub fn charges(&self) -> Vec<(f64, f64, f64)> {
        self.document()
            .scene
            .charges
            .iter()
            .map(|charge| (charge.at.x, charge.at.y, charge.q))
            .collect()
    }

    pub fn selected(&self) -> Vec<String> {
        self.editor().draft.selection().iter().map(|object| object.name(self.document())).collect()
    }

    /// Runs frames until the picture is complete and no job runs.
    pub fn settle(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(120);
        let mut idle_frames = 0;
        while idle_frames < 3 {
            self.step();
            idle_frames = if self.state().is_idle() { idle_frames + 1 } else { 0 };
            assert!(Instant::now() < deadline, "the window never became idle");
            if idle_frames == 0 {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }

    /// Runs frames until something has happened in the background, and then settles.
    pub fn wait_until(&mut self, has_happened: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !has_happened(self) {
            assert!(Instant::now() < deadline, "it never happened");
            std::thread::sleep(Duration::from_millis(10));
            self.step();
        }
        self.settle();
    }

    /// Where a point of the scene is in the window.
    pub fn spot_of(&self, at: DVec3) -> Pos2 {
        let seen = self.editor().view().project(at).unwrap().at;
        self.state().canvas_rect().min + egui::vec2(seen.x, seen.y)
    }

    pub fn spot(&self, x: f64, y: f64) -> Pos2 {
        self.spot_of(DVec3::new(x, y, 0.0))
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool, modifiers: Modifiers) {
        self.hover_at(pos);
        self.event(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers,
        });
        self.step();
    }

    pub fn drag_with(&mut self, modifiers: Modifiers, from: Pos2, to: Pos2) {
        self.button(from, true, modifiers);
        for step in 1..=3 {
            self.hover_at(from.lerp(to, step as f32 / 3.0));
            self.step();
        }
        self.button(to, false, modifiers);
        self.settle();
    }

    /// Drags between two points of the plane z = 0.
    pub fn drag(&mut self, from: (f64, f64), to: (f64, f64)) {
        self.drag_with(Modifiers::NONE, self.spot(from.0, from.1), self.spot(to.0, to.1));
    }

    pub fn click_at(&mut self, x: f64, y: f64) {
        self.drag((x, y), (x, y));
    }

    pub fn click(&mut self, label: &str) {
        self.get_by_label(label).click();
        self.settle();
    }

    pub fn sees(&self, text: &str) -> bool {
        self.query_all_by_label_contains(text).next().is_some()
    }

    pub fn press(&mut self, keys: &[Key]) {
        keys.iter().for_each(|&key| self.chord(Modifiers::NONE, key));
    }

    pub fn chord(&mut self, modifiers: Modifiers, key: Key) {
        self.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces the text of the field that has the keyboard, and confirms it.
    pub fn type_in(&mut self, text: &str) {
        self.chord(Modifiers::COMMAND, Key::A);
        self.event(Event::Text(text.into()));
        self.press(&[Key::Enter]);
    }

    pub fn fill(&mut self, field: &str, text: &str) {
        self.get_by_role_and_label(egui::Role::SpinButton, field).focus();
        self.settle();
        self.type_in(text);
    }

    /// From now on, every file dialog is answered with `path`.
    pub fn will_choose(&mut self, path: Option<PathBuf>) {
        let answer = path.map_or(FileAnswer::Cancelled, FileAnswer::Chosen);
        self.state_mut().app.file_dialog = Arc::new(move |_| answer.clone());
    }
}
