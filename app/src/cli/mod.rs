//! The command line, with one file for each command.

mod animate;
mod caller;
mod choices;
mod command;
#[cfg(windows)]
mod console;
mod devices;
pub mod embedded;
mod exit;
mod flags;
mod gauss;
mod grid;
mod info;
mod latency;
mod molecule_flags;
mod outputs;
mod picture;
mod plan;
mod plot;
mod presets;
mod print;
mod probe;
mod probe_many;
mod progress;
mod render;
mod reserve;
#[cfg(unix)]
mod signals;
mod sweep;
mod time_drawing;
mod trace;
mod window;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use caller::Caller;

/// Electric field lines: drag charges in a window, or trace and draw them from here.
#[derive(Parser)]
#[command(name = "fluxline", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Exit status: 0 done, 2 bad usage, 75 memory not granted in time, 1 any other failure."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Args,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Reporting(Box<command::Command>),
    /// Run any command under a memory lease
    Reserve(reserve::Args),
    /// Time a drag through the window's editor and renderer, with no display
    Latency(Box<latency::Args>),
    /// Time the renderer alone on a scene's lines, with no display
    TimeDrawing(Box<time_drawing::Args>),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(std::env::args_os()))
}

/// Runs a command line that begins with the program's name, and gives its exit status. It takes over
/// the process's signals, and bad usage or `--help` ends the process.
pub fn main_with(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    run(&Cli::command().get_matches_from(arguments)).unwrap_or_else(|error| {
        let status = exit::status(&error);
        print::error(&error);
        if status == exit::NOT_GRANTED {
            let hint = "`fluxline devices` shows who holds it, and --wait sets how long to queue";
            print::aside(hint);
        }
        status
    })
}

fn run(arguments: &ArgMatches) -> Result<u8> {
    let cli = Cli::from_arg_matches(arguments).unwrap_or_else(|error| error.exit());
    // `reserve` passes signals on instead.
    #[cfg(unix)]
    if !matches!(cli.command, Some(Command::Reserve(_))) {
        signals::discard_unfinished_files_on_exit()?;
    }
    if let Some((command, arguments)) = arguments.subcommand() {
        outputs::check(command, arguments)?;
    }
    let caller = &mut Caller::default();
    match cli.command {
        #[cfg(windows)]
        None => console::without_own(|| window::run(cli.window)),
        #[cfg(not(windows))]
        None => window::run(cli.window),
        Some(Command::Reporting(command)) => print::text(&command.run(caller)?),
        Some(Command::Latency(args)) => latency::run(*args, caller),
        Some(Command::Reserve(args)) => return reserve::run(args, caller),
        Some(Command::TimeDrawing(args)) => time_drawing::run(*args, caller),
        Some(Command::Completions { shell }) => completions(shell),
    }?;
    Ok(0)
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "fluxline", &mut script);
    print::text(&String::from_utf8(script)?)
}

#[test]
fn the_flags_are_consistent() {
    Cli::command().debug_assert();
}
