//! Closes the console that Windows opens for a program that is started by a double click.
//!
//! Fluxline is a console program, since shells neither wait for any other kind nor get its status.

#![allow(unsafe_code)]

use std::io::{self, IsTerminal};
use std::os::windows::io::RawHandle;
use std::ptr;

use anyhow::Result;

const STD_INPUT_HANDLE: u32 = -10i32 as u32;
const STD_OUTPUT_HANDLE: u32 = -11i32 as u32;
const STD_ERROR_HANDLE: u32 = -12i32 as u32;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetConsoleProcessList(ids: *mut u32, capacity: u32) -> u32;
    fn FreeConsole() -> i32;
    fn SetStdHandle(stream: u32, handle: RawHandle) -> i32;
}

/// Runs `window`, first closing the console if it was opened for this process alone. An error is
/// then shown in a message box.
pub fn without_own(window: impl FnOnce() -> Result<()>) -> Result<()> {
    if !is_own() {
        return window();
    }
    close();
    window().inspect_err(|error| {
        rfd::MessageDialog::new()
            .set_level(rfd::MessageLevel::Error)
            .set_title("Fluxline")
            .set_description(format!("{error:#}"))
            .show();
    })
}

/// A shell is attached to its console too, and a program that starts this one redirects its streams.
fn is_own() -> bool {
    let mut ids = [0; 2];
    // SAFETY: `ids` has room for as many as the call is told.
    let attached = unsafe { GetConsoleProcessList(ids.as_mut_ptr(), ids.len() as u32) };
    let streams =
        [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()];
    attached == 1 && streams == [true; 3]
}

fn close() {
    // Left set, the closed handles would make starting a process fail, or come to name other files.
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the standard library takes a null handle as a stream that is absent.
        unsafe { SetStdHandle(stream, ptr::null_mut()) };
    }
    // SAFETY: nothing holds the console's handles: the standard library asks for them at each use.
    unsafe { FreeConsole() };
}
