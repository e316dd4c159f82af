//! What the window does differently on macOS.

/// There, rfd offers no choice of filter. It allows the extensions of all filters together, and
/// takes `*` for one more extension.
pub const CAN_CHOOSE_FILTER: bool = !cfg!(target_os = "macos");

/// winit's default menu binds Cmd+Q to `terminate:`, which the window cannot refuse. With no menu
/// the keys reach the window's own Quit, which asks about unsaved work.
#[cfg(target_os = "macos")]
pub fn event_loop_hook() -> Option<eframe::EventLoopBuilderHook> {
    use winit::platform::macos::EventLoopBuilderExtMacOS;
    Some(Box::new(|builder| {
        builder.with_default_menu(false);
    }))
}

#[cfg(not(target_os = "macos"))]
pub fn event_loop_hook() -> Option<eframe::EventLoopBuilderHook> {
    None
}
