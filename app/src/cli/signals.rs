//! Ctrl-C and its kin.

use std::{io, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::output;

/// Makes a signal to stop delete any half-written file, and then end the process as it would have.
pub fn discard_unfinished_files_on_exit() -> io::Result<()> {
    // Under `nohup` a hang-up is ignored, which a handler would undo. Such a run has no terminal.
    let hang_up = io::IsTerminal::is_terminal(&io::stderr()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        if let Some(signal) = signals.forever().next() {
            output::discard_unfinished(|| {
                drop(emulate_default_handler(signal));
                process::exit(128 + signal)
            });
        }
    })?;
    Ok(())
}
