//! Opens the window on the desktop.

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use compute::run::Resources;
use document::{Document, output};
use eframe::egui_wgpu::{SurfaceConfig, WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};
use figure::render::Gpu;

use super::timed::{Timed, Times};
use super::{file_dialog, macos, screen};
use crate::editor::{Source, background, recovery};
use crate::ui::window::Window;

/// A window that fails sooner than this would only fail again, and is not reopened.
const MIN_UPTIME: Duration = Duration::from_secs(10);

/// Runs the window until it is closed. `source` is the scene file that saving may overwrite.
pub fn open(
    document: Document,
    source: Option<Source>,
    warnings: Vec<String>,
    resources: Resources,
) -> Result<()> {
    background::leave_common_pool()?;
    let (device_lost, began) = (Arc::new(AtomicBool::new(false)), Instant::now());
    let create = |context: &eframe::CreationContext| {
        screen::fit(context);
        let mut window = Window::new(context, document, source, resources);
        window.device_lost = Arc::clone(&device_lost);
        window.app.file_dialog = Arc::new(file_dialog::system_dialog);
        window.app.editor.notices.warn(warnings);
        recovery::default_folder().into_iter().for_each(|at| window.autosave_in(at));
        theme_file().into_iter().for_each(|at| window.remember_theme_in(at));
        Ok(Box::new(window) as Box<dyn eframe::App>)
    };
    // egui's painter panics if the device is lost in the middle of a frame.
    let run = || eframe::run_native("Fluxline", options(|| ()), Box::new(create));
    let outcome = catch_unwind(AssertUnwindSafe(run));
    // An export may still be running.
    output::discard_unfinished(|| ());
    match outcome {
        Ok(outcome) if !device_lost.load(Ordering::Relaxed) => outcome.map_err(explain),
        _ => reopen(began.elapsed()),
    }
}

fn theme_file() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("fluxline").join("theme"))
}

/// A new process gets a new device, and offers back the work that this one autosaved.
fn reopen(uptime: Duration) -> Result<()> {
    const FAILED: &str = "the window failed or lost its graphics device. Start Fluxline again, \
                          and it will offer any unsaved work back";
    ensure!(uptime > MIN_UPTIME, FAILED);
    let again =
        env::current_exe().and_then(|own| Command::new(own).args(env::args_os().skip(1)).spawn());
    again.map(drop).context(FAILED)
}

/// Opens a window, and closes it once it has shown its first lines and been turned for so many
/// frames. Returns the time from when the graphics device was asked for until those lines, and that
/// of each frame.
pub fn time_window(
    document: Document,
    resources: Resources,
    turns: usize,
) -> Result<(Duration, Vec<Duration>)> {
    background::leave_common_pool()?;
    let (asked, mut times) = (Arc::new(OnceLock::new()), Times::default());
    let note = Arc::clone(&asked);
    let create = |context: &eframe::CreationContext| {
        let window = Window::new(context, document, None, resources);
        Ok(Box::new(Timed { window, turns, times: &mut times }) as Box<dyn eframe::App>)
    };
    let options = options(move || note.set(Instant::now()).unwrap_or(()));
    eframe::run_native("Fluxline", options, Box::new(create)).map_err(explain)?;
    let (shown, asked) = times.shown.zip(asked.get()).context("the window was closed too soon")?;
    Ok((shown - *asked, times.frames.windows(2).map(|pair| pair[1] - pair[0]).collect()))
}

/// `on_device_request` is called as the graphics device is asked for.
fn options(on_device_request: impl Fn() + Send + Sync + 'static) -> eframe::NativeOptions {
    let setup = WgpuSetupCreateNew {
        device_descriptor: Arc::new(move |adapter| {
            on_device_request();
            Gpu::descriptor(adapter)
        }),
        ..WgpuSetupCreateNew::without_display_handle()
    };
    eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default()
            .with_app_id("fluxline")
            .with_icon(eframe::icon_data::from_png_bytes(assets::ICON_PNG).unwrap_or_default())
            .with_inner_size(screen::PREFERRED_SIZE)
            .with_min_inner_size(screen::MIN_SIZE)
            .with_drag_and_drop(true),
        wgpu_options: WgpuConfiguration {
            wgpu_setup: WgpuSetup::CreateNew(setup),
            surface: SurfaceConfig::LOW_LATENCY,
            ..WgpuConfiguration::default()
        },
        dithering: false,
        system_font_fallback: false,
        event_loop_builder: macos::event_loop_hook(),
        ..eframe::NativeOptions::default()
    }
}

fn explain(error: eframe::Error) -> anyhow::Error {
    const WITHOUT_WINDOW: &str = "`fluxline render INPUT -o figure.png` draws a figure without one";
    match error {
        eframe::Error::Wgpu(cause) => anyhow!(
            "no graphics adapter can draw the window. Install your GPU's Vulkan or OpenGL driver, \
             or Mesa's software one (mesa-vulkan-drivers); {WITHOUT_WINDOW}.\n({cause})"
        ),
        eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => anyhow!(
            "there is no display to open the window on. Run Fluxline in a desktop session, or \
             over `ssh -X`; {WITHOUT_WINDOW}."
        ),
        eframe::Error::AppCreation(cause) => anyhow!("the window could not be opened: {cause}"),
    }
}
