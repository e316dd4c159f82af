//! What the page's JavaScript does for the program. None of it calls back before it returns.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    /// The page's URL without its fragment.
    pub fn address() -> String;
    /// The page's text, as it was loaded.
    pub fn html() -> String;
    /// In points.
    pub fn width() -> f32;
    /// Opens the browser's file picker for these extensions.
    #[wasm_bindgen(js_name = chooseFiles)]
    pub fn choose_files(accepted: &str);
    pub fn download(name: &str, bytes: &[u8]);
    pub fn copy(text: &str);
    #[wasm_bindgen(js_name = requestPaste)]
    pub fn request_paste();

    /// What was stored under `key`, by this tab or else by any.
    pub fn load(key: &str) -> Option<String>;
    /// Stores a value for this tab, and if `is_lasting` for later ones too. Returns whether it could.
    pub fn store(key: &str, value: &str, is_lasting: bool) -> bool;

    #[wasm_bindgen(js_name = setTitle)]
    pub fn set_title(title: &str);
    #[wasm_bindgen(js_name = setFullscreen)]
    pub fn set_fullscreen(is_on: bool);
    /// Has screen readers say the messages that are on show.
    pub fn announce(text: &str);
    /// Describes the canvas to screen readers, and has the event loop run.
    #[wasm_bindgen(js_name = endFrame)]
    pub fn end_frame(description: &str, is_busy: bool, has_new_lines: bool);
    /// Replaces the picture with the reason that the program cannot go on.
    pub fn fail(reason: &str);

    #[wasm_bindgen(js_name = sendToWorker)]
    pub fn send_to_worker(message: &[u8]);
    #[wasm_bindgen(js_name = stopWorker)]
    pub fn stop_worker();
    /// In the Web Worker.
    pub fn progress(fraction: f64);
}

/// Offers each file that has been written as a download.
pub fn download_written() {
    for (path, bytes) in document::storage::take_written() {
        download(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes);
    }
}
