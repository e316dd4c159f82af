//! Opens the window on the desktop.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow, ensure};
use compute::run::Resources;
use eframe::egui_wgpu::{SurfaceConfig, WgpuConfiguration, WgpuSetup, WgpuSetupCreateNew};

use super::Window;
use crate::document::Document;
use crate::editor::{Tone, background, recovery};
use crate::output;
use crate::render::Gpu;

/// Runs the window until it is closed. `file` is the scene file that saving may overwrite.
pub fn open(
    document: Document,
    file: Option<PathBuf>,
    warnings: Vec<String>,
    resources: Resources,
) -> Result<()> {
    background::leave_common_pool()?;
    let device_lost = Arc::new(AtomicBool::new(false));
    let create = |context: &eframe::CreationContext| {
        let mut window = Window::new(context, document, file, resources);
        window.device_lost = Arc::clone(&device_lost);
        warnings.into_iter().for_each(|warning| window.editor.tell(Tone::Warning, warning));
        if let Some(folder) = recovery::default_folder() {
            window.keep_work_safe_in(folder);
        }
        Ok(Box::new(window) as Box<dyn eframe::App>)
    };
    let outcome = eframe::run_native("Fluxline", options(), Box::new(create));
    // An export may still be running.
    output::discard_unfinished(|| ());
    ensure!(
        !device_lost.load(Ordering::Relaxed),
        "the graphics device was lost. Start Fluxline again, and it will offer any unsaved work back"
    );
    outcome.map_err(explain)
}

fn options() -> eframe::NativeOptions {
    let setup = WgpuSetupCreateNew {
        device_descriptor: Arc::new(Gpu::descriptor),
        ..WgpuSetupCreateNew::without_display_handle()
    };
    eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default()
            .with_app_id("fluxline")
            .with_icon(eframe::icon_data::from_png_bytes(assets::ICON_PNG).unwrap_or_default())
            .with_inner_size([1280.0, 800.0])
            .with_min_inner_size([640.0, 420.0])
            .with_drag_and_drop(true),
        wgpu_options: WgpuConfiguration {
            wgpu_setup: WgpuSetup::CreateNew(setup),
            surface: SurfaceConfig::LOW_LATENCY,
            ..WgpuConfiguration::default()
        },
        dithering: false,
        ..eframe::NativeOptions::default()
    }
}

fn explain(error: eframe::Error) -> anyhow::Error {
    const WITHOUT_WINDOW: &str = "`fluxline render INPUT -o figure.png` draws a figure without one";
    match error {
        eframe::Error::Wgpu(cause) => anyhow!(
            "no graphics adapter can draw the window. Install your card's Vulkan or OpenGL driver, \
             or Mesa's software one (mesa-vulkan-drivers); {WITHOUT_WINDOW}.\n({cause})"
        ),
        eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => anyhow!(
            "there is no display to open the window on. Run Fluxline in a desktop session, or \
             over `ssh -X`; {WITHOUT_WINDOW}."
        ),
        eframe::Error::AppCreation(cause) => anyhow!("the window could not be opened: {cause}"),
    }
}
