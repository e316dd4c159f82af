//! Fits a new window on its screen.

use egui::{Vec2, ViewportCommand, vec2};
use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::monitor::MonitorHandle;

pub const PREFERRED_SIZE: Vec2 = vec2(1280.0, 800.0);
pub const MIN_SIZE: Vec2 = vec2(640.0, 420.0);
/// Room for a title bar, and for a panel or a dock at any edge. winit can't say what they take.
const MARGINS: Vec2 = vec2(160.0, 200.0);

/// Centres the window before it is first shown. On a screen that is too small for the preferred
/// size it is also maximised, since the desktop alone knows just how much is free.
pub fn fit(context: &eframe::CreationContext) {
    let Some(window) = context.winit_window() else { return };
    // Wayland names no monitor until the window is on one.
    let smallest = || window.available_monitors().min_by_key(|it| points(it).y as u32);
    let monitor = window.current_monitor().or_else(smallest);
    let Some(monitor) = monitor.filter(|it| points(it).min_elem() > MARGINS.max_elem()) else {
        return;
    };
    let (screen, corner) = (points(&monitor), monitor.position());
    let size = size_on(screen);
    if size != PREFERRED_SIZE {
        let logical = |size: Vec2| LogicalSize::new(size.x, size.y);
        window.set_min_inner_size(Some(logical(MIN_SIZE.min(size))));
        // eframe learns of the new size from the event or the window, so the answer is not needed.
        let _ = window.request_inner_size(logical(size));
        context.egui_ctx.send_viewport_cmd(ViewportCommand::Maximized(true));
    }
    let inset = (screen - size) / 2.0 * monitor.scale_factor() as f32;
    let (x, y) = (corner.x + inset.x as i32, corner.y + inset.y as i32);
    window.set_outer_position(PhysicalPosition::new(x, y));
}

fn points(monitor: &MonitorHandle) -> Vec2 {
    let size = monitor.size().to_logical(monitor.scale_factor());
    vec2(size.width, size.height)
}

/// The scene is framed at this size. A short screen narrows it too, so that maximising then shows
/// no less of the scene.
fn size_on(screen: Vec2) -> Vec2 {
    let room = screen - MARGINS;
    let scale = (room / PREFERRED_SIZE).min_elem().min(1.0);
    (PREFERRED_SIZE * scale).max(MIN_SIZE).min(room).floor()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_leaves_room_for_a_title_bar_and_panels_on_any_screen() {
        for (width, height) in [(640, 480), (1024, 600), (1280, 800), (1366, 768), (1080, 1920)] {
            let screen = vec2(width as f32, height as f32);
            let spare = (screen - size_on(screen)) / 2.0;
            assert!(spare.x >= 72.0 && spare.y >= 37.0 + 48.0, "{screen:?}");
        }
        assert_eq!(size_on(vec2(1920.0, 1080.0)), PREFERRED_SIZE);
    }
}
