//! Ctrl-C and other signals.

use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command};
use std::{io, thread};

use document::output;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Signals, SignalsInfo};
use signal_hook::low_level::emulate_default_handler;

/// Makes a signal to stop delete any half-written file, and then end the process as it would have.
pub fn discard_unfinished_files_on_exit() -> io::Result<()> {
    // Under `nohup` a hang-up is ignored, which a handler would undo. Such a run has no terminal.
    let hang_up = io::IsTerminal::is_terminal(&io::stderr()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        // With SIGXFSZ caught, a write past the limit on file size fails as on a full disk.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            output::discard_unfinished(|| {
                drop(emulate_default_handler(signal));
                process::exit(128 + signal)
            });
        }
    })?;
    Ok(())
}

/// Runs `command` to its end and passes signals on to it. Returns its status as a shell gives it.
pub fn run_and_forward(command: &mut Command) -> io::Result<i32> {
    /// Linux marks a signal from the terminal so, and has sent that to the child as well.
    const SI_KERNEL: i32 = 0x80;
    let caught = [SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught)?;
    let mut child = command.spawn()?;
    // Only now, so that under `nohup` the child still ignores hang-ups.
    signals.add_signal(SIGHUP)?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)));
        }
        let has_reached_child = |number, origin| origin == SI_KERNEL && number != SIGHUP;
        let for_child =
            signals.wait().filter(|info| !has_reached_child(info.si_signo, info.si_code));
        let named = for_child.filter_map(|info| Signal::from_named_raw(info.si_signo));
        for signal in named.filter(|&signal| signal != Signal::CHILD) {
            // The child is not reaped before the next turn, so its id is still its own.
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}
