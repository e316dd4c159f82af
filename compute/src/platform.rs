//! What differs between a desktop and a browser, which has no threads and little memory.

/// The standard library's, except in a browser, where that has no clock.
pub use web_time::Instant;

/// Whether this build runs in a web page.
pub const IS_BROWSER: bool = cfg!(target_family = "wasm");

/// The most point charges that a browser traces. Their far field is built in one step, which holds
/// up the page.
pub const BROWSER_CHARGES: usize = 50_000;
/// The most lines that a browser traces.
pub const BROWSER_LINES: usize = 2_000_000;
/// The memory that a browser plans for: half of what WebAssembly can address.
pub(crate) const BROWSER_BYTES: u64 = 2 << 30;

/// Follows a limit in a message, where the limit is a browser's.
pub const LIMIT_NOTE: &str =
    if IS_BROWSER { " in a browser (the desktop program takes more)" } else { "" };

/// The limit that holds in this build.
pub const fn limit(on_desktop: usize, in_browser: usize) -> usize {
    if IS_BROWSER { in_browser } else { on_desktop }
}
