//! What the page's JavaScript and its Web Worker call.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use compute::platform::Instant;
use compute::run::Cancel;
use document::limits::MAX_FILE_BYTES;
use document::storage::{self, Files};
use eframe::egui_wgpu::{WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};
use figure::render::Gpu;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

use super::host;
use super::page::Page;
use crate::editor::background::remote::{self, Command};
use crate::editor::background::{Session, TaskContext, event_loop};
use crate::editor::web_worker;
use crate::ui::actions::files;

/// The event loop runs for as long as the browser last kept its thread, within these limits. With a
/// fixed share, slow frames would leave it almost none.
const TIME_SLICES: [Duration; 2] = [Duration::from_millis(6), Duration::from_millis(50)];

/// The program in a page.
#[wasm_bindgen]
pub struct Program {
    runner: eframe::WebRunner,
    /// When the event loop last stopped with work left to do.
    paused: Cell<Option<Instant>>,
}

#[wasm_bindgen]
impl Program {
    pub async fn start(
        canvas: HtmlCanvasElement,
        scene: Option<String>,
        fragment: String,
    ) -> Result<Program, JsValue> {
        let setup = WgpuSetupCreateNew {
            device_descriptor: Arc::new(Gpu::descriptor),
            ..WgpuSetupCreateNew::without_display_handle()
        };
        let wgpu_options =
            WgpuConfiguration { wgpu_setup: WgpuSetup::CreateNew(setup), ..Default::default() };
        let options = eframe::WebOptions { wgpu_options, dithering: false, ..Default::default() };
        let runner = eframe::WebRunner::new();
        let create = move |context: &eframe::CreationContext| {
            Ok(Box::new(Page::new(context, scene, &fragment)) as Box<dyn eframe::App>)
        };
        runner.start(canvas, options, Box::new(create)).await?;
        Ok(Self { runner, paused: Cell::default() })
    }

    fn with_page<T>(&self, act: impl FnOnce(&mut Page) -> T) -> Option<T> {
        let mut page = self.runner.app_mut::<Page>()?;
        page.window.app.ctx.request_repaint();
        Some(act(&mut page))
    }

    /// Does some background work. Returns the milliseconds until there is more, if there will be.
    #[wasm_bindgen(js_name = runTasks)]
    pub fn run_tasks(&self) -> Option<f64> {
        // Commands come first, since one may end a job that a step is waiting for.
        while let Some(command) = remote::with_queue(|queue| queue.next_command(Instant::now())) {
            match command {
                Command::Send(message) => host::send_to_worker(&message),
                Command::Stop => host::stop_worker(),
            }
        }
        let away = self.paused.get().map_or(Duration::ZERO, |since| since.elapsed());
        let next_step = event_loop::run_for(away.clamp(TIME_SLICES[0], TIME_SLICES[1]));
        self.paused.set(next_step.filter(Duration::is_zero).map(|_| Instant::now()));
        host::download_written();
        let next_command = remote::with_queue(|queue| queue.time_to_command(Instant::now()));
        next_step.into_iter().chain(next_command).min().map(|wait| wait.as_secs_f64() * 1e3)
    }

    #[wasm_bindgen(js_name = workerProgress)]
    pub fn worker_progress(&self, fraction: f64) {
        remote::with_queue(|queue| queue.report(fraction));
    }

    #[wasm_bindgen(js_name = workerReplied)]
    pub fn worker_replied(&self, reply: Vec<u8>) {
        remote::with_queue(|queue| queue.finish(Ok(reply)));
    }

    #[wasm_bindgen(js_name = workerFailed)]
    pub fn worker_failed(&self, cause: String) {
        remote::with_queue(|queue| queue.finish(Err(cause)));
    }

    /// How much of a file to read: enough to show that it is over the limit, if it is.
    #[wasm_bindgen(js_name = bytesToRead)]
    pub fn bytes_to_read(&self) -> f64 {
        MAX_FILE_BYTES as f64 + 1.0
    }

    /// Opens files that were picked or dropped: a scene with any meshes that it names, or a mesh.
    #[wasm_bindgen(js_name = openFiles)]
    pub fn open_files(&self, names: Vec<String>, contents: Vec<Uint8Array>, were_dropped: bool) {
        let named = |(name, bytes): (String, Uint8Array)| (name.into(), bytes.to_vec());
        let given: Files = names.into_iter().zip(contents).map(named).collect();
        let paths = given.keys().cloned().collect();
        storage::put(given);
        self.with_page(|page| {
            let app = &mut page.window.app;
            let Some(path) = files::scene_among(app, paths) else { return };
            match app.awaited_file.take().filter(|_| !were_dropped) {
                Some(then) => then(app, path),
                None => files::open_or_import(app, path),
            }
        });
    }

    pub fn paste(&self, text: String) {
        self.with_page(|page| page.events.push(egui::Event::Paste(text)));
    }

    pub fn warn(&self, text: String) {
        self.with_page(|page| page.window.app.editor.notices.warn([text]));
    }

    /// Stores the work at once. Returns whether leaving the page would lose any.
    #[wasm_bindgen(js_name = keepWork)]
    pub fn keep_work(&self) -> bool {
        self.with_page(|page| page.kept.store(&mut page.window.app.editor)) == Some(true)
    }

    /// Where the work is stored.
    #[wasm_bindgen(js_name = workKey)]
    pub fn work_key(&self) -> Option<String> {
        self.with_page(|page| page.kept.key().into())
    }
}

/// The program in the Web Worker.
#[wasm_bindgen]
#[derive(Default)]
pub struct JobServer(Session);

#[wasm_bindgen]
impl JobServer {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn reply(&mut self, message: &[u8]) -> Result<Vec<u8>, String> {
        let task = TaskContext::new(Cancel::new(), host::progress);
        let reply = web_worker::reply(message, &mut self.0, &task);
        host::download_written();
        reply.map_err(|error| format!("{error:#}"))
    }
}
