//! The work in a page, kept in the browser's storage so that it survives a reload.

use std::time::Duration;

use anyhow::Result;
use compute::platform::Instant;
use document::import::Opened;
use document::{Document, web_page};
use serde::{Deserialize, Serialize};

use super::host;
use crate::editor::Editor;

/// Work is stored no more often than this, since a large scene takes a while.
const PERIOD: Duration = Duration::from_secs(1);

#[derive(PartialEq, Serialize, Deserialize)]
struct Work<Scene> {
    scene: Scene,
    is_unsaved: bool,
    /// The step on show, during a lecture.
    step: Option<usize>,
}

impl<Scene> Work<Scene> {
    fn with<T>(&self, scene: T) -> Work<T> {
        Work { scene, is_unsaved: self.is_unsaved, step: self.step }
    }
}

pub struct KeptWork {
    key: String,
    stored: Option<Work<Document>>,
    stored_at: Instant,
    has_failed: bool,
    /// The step of a lecture that is still to be resumed.
    step: Option<usize>,
}

impl KeptWork {
    /// Work belongs to an address and to the scene there, so a lesson that is replaced opens afresh.
    pub fn new(scene: &str) -> Self {
        let key = format!("fluxline {:08x} {}", crc32fast::hash(scene.as_bytes()), host::address());
        Self { key, stored: None, stored_at: Instant::now(), has_failed: false, step: None }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// Puts any work that was kept in the place of the editor's scene.
    pub fn restore(&mut self, editor: &mut Editor) -> Result<()> {
        let Some(text) = host::load(&self.key) else { return Ok(()) };
        let work: Work<String> = serde_json::from_str(&text)?;
        let document = Document::from_toml(&web_page::unpack(&work.scene)?)?;
        if work.is_unsaved {
            editor.restore((document, None));
            editor.notices.info("Your changes are back. File › Start again discards them.");
        } else {
            editor.open(Opened::new(document), None);
        }
        self.step = work.step;
        Ok(())
    }

    /// Call it after each frame. Returns how soon it needs another.
    pub fn follow(&mut self, editor: &mut Editor) -> Option<Duration> {
        // A step is framed for the canvas, whose size the first frame has only now decided.
        if let Some(step) = self.step.take() {
            editor.lecture.start(&mut editor.draft, &editor.viewport, Some(step));
            return Some(Duration::ZERO);
        }
        let is_moving = editor.draft.in_gesture() || editor.needs_update();
        if is_moving || self.is_current(editor) {
            return None;
        }
        let wait = PERIOD.checked_sub(self.stored_at.elapsed());
        if wait.is_none() {
            self.store(editor);
        }
        wait
    }

    /// Returns whether leaving the page would lose work.
    pub fn store(&mut self, editor: &mut Editor) -> bool {
        if !self.is_current(editor) {
            let work = work_in(editor);
            let packed = web_page::pack(&editor.file.to_save(work.scene).to_commented_toml());
            let text = serde_json::to_string(&work.with(packed)).expect("it has a JSON form");
            let has_failed = !host::store(&self.key, &text, work.is_unsaved);
            (self.stored, self.stored_at) = (Some(work.with(work.scene.clone())), Instant::now());
            let is_news = has_failed && !self.has_failed && editor.has_unsaved_work();
            self.has_failed = has_failed && (self.has_failed || is_news);
            let warning = "This browser cannot keep your work through a reload. Save it as a file.";
            editor.notices.warn(is_news.then(|| warning.into()));
        }
        self.has_failed && editor.has_unsaved_work()
    }

    fn is_current(&self, editor: &Editor) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.with(&stored.scene) == work_in(editor))
    }
}

fn work_in(editor: &Editor) -> Work<&Document> {
    let step = editor.lecture.current_step(&editor.draft).map(|(number, _)| number);
    Work { scene: editor.main_document(), is_unsaved: editor.has_unsaved_work(), step }
}
